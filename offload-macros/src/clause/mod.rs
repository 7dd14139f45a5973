//! Directives: the `#[offload(..)]` attributes inside a function.

mod advice;
mod attributes;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, Meta, Result, Token};

use self::advice::did_you_mean;
pub use self::attributes::*;
use crate::Errors;
use crate::place::{self, FieldPath};
use crate::scope::Arguments;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    To,
    ToFrom,
    Alloc,
}

#[derive(Clone)]
pub struct Mapped {
    pub direction: Direction,
    pub path: FieldPath,
    pub section: Option<syn::ExprRange>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Mul,
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    MinLoc,
    MaxLoc,
    Merge,
}

const OPERATORS: [(&str, Operator); 12] = [
    ("+", Operator::Add),
    ("*", Operator::Mul),
    ("min", Operator::Min),
    ("max", Operator::Max),
    ("&", Operator::BitAnd),
    ("|", Operator::BitOr),
    ("^", Operator::BitXor),
    ("&&", Operator::And),
    ("||", Operator::Or),
    ("minloc", Operator::MinLoc),
    ("maxloc", Operator::MaxLoc),
    ("merge", Operator::Merge),
];

impl Operator {
    pub fn symbol(self) -> &'static str {
        OPERATORS[self as usize].0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Host,
    HostMut,
    Device,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Loop,
    Data,
    Update,
    Refill,
    Team,
    Target,
}

#[derive(Default)]
pub struct Directive {
    /// Every clause's name, as written.
    pub clauses: Vec<Ident>,
    pub maps: Vec<Mapped>,
    pub present: Vec<FieldPath>,
    pub independent: Vec<FieldPath>,
    pub specialize: Vec<FieldPath>,
    pub private: Vec<Expr>,
    pub reductions: Vec<(Operator, Expr)>,
    /// Those of the reductions that are scans.
    pub scans: Vec<Expr>,
    pub updates: Vec<(Update, FieldPath)>,
    pub collapse: Option<usize>,
    pub dynamic: bool,
    pub device: Option<Expr>,
    pub condition: Option<Expr>,
    pub threads: Option<Expr>,
    pub team_size: Option<Expr>,
    pub span: Option<Span>,
}

const FLAGS: [&str; 8] =
    ["data", "refill", "team", "target", "nowait", "fallible", "fast_math", "reproducible"];

/// The other clauses, each with an example of its arguments.
const WITH_ARGUMENTS: [(&str, &str); 14] = [
    ("map", "tofrom: a, b"),
    ("present", "a, b"),
    ("reduction", "+: sum"),
    ("scan", "+: total"),
    ("private", "scratch"),
    ("collapse", "2"),
    ("independent", "out"),
    ("device", "Device::cpu()"),
    ("if", "n > 1000"),
    ("schedule", "dynamic"),
    ("threads", "256"),
    ("team_size", "32"),
    ("specialize", "n"),
    ("update", "host: a"),
];

/// The error for a clause whose arguments are not of its form.
fn malformed(name: &Ident, at: Span) -> Error {
    let message = match WITH_ARGUMENTS.iter().find(|(known, _)| name == known) {
        Some((_, example)) => format!("`{name}` is written as in `{name}({example})`"),
        None => format!("`{name}` takes no arguments"),
    };
    Error::new(at, message)
}

impl Directive {
    /// Several attributes on one statement make one directive.
    pub fn parse(attributes: &[Attribute], errors: &mut Errors) -> Directive {
        let span = attributes.first().map(|attribute| attribute.pound_token.span);
        let mut directive = Directive { span, ..Directive::default() };
        for attribute in attributes {
            match &attribute.meta {
                Meta::Path(_) => {}
                Meta::List(list) => {
                    let parser = |input: ParseStream| directive.clauses(input, errors);
                    let parsed = list.parse_args_with(parser);
                    errors.keep(parsed);
                }
                Meta::NameValue(_) => errors.add(attribute, "write `#[offload(clause, ..)]`"),
            }
        }
        let allowed: &[&str] = match directive.kind() {
            Kind::Refill => &["refill"],
            Kind::Team => &["team", "reduction", "scan", "collapse", "independent"],
            Kind::Update => &["update"],
            Kind::Data => &["data", "map", "device", "if", "fallible"],
            Kind::Target => &[
                "target",
                "map",
                "present",
                "independent",
                "specialize",
                "device",
                "if",
                "threads",
                "nowait",
                "fallible",
                "fast_math",
                "reproducible",
            ],
            Kind::Loop => return directive,
        };
        for clause in
            directive.clauses.iter().filter(|clause| !allowed.iter().any(|name| clause == name))
        {
            let remedy = match (directive.kind(), clause.to_string().as_str()) {
                (Kind::Target, "reduction" | "scan" | "collapse" | "team") => {
                    "put it on a `team` loop inside"
                }
                (Kind::Target, "private") => "declare the variable inside",
                (Kind::Target, _) => "remove it",
                _ => "put it on the parallel loop",
            };
            errors.add(clause, format!("`{clause}` does not go with `{}`; {remedy}", allowed[0]));
        }
        directive
    }

    pub fn find(&self, name: &str) -> Option<&Ident> {
        self.clauses.iter().find(|clause| *clause == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn kind(&self) -> Kind {
        let kinds = [
            ("refill", Kind::Refill),
            ("data", Kind::Data),
            ("update", Kind::Update),
            ("target", Kind::Target),
            ("team", Kind::Team),
        ];
        kinds.iter().find(|(name, _)| self.has(name)).map_or(Kind::Loop, |&(_, kind)| kind)
    }

    pub fn span(&self) -> Span {
        self.span.unwrap_or_else(Span::call_site)
    }

    /// Reports at most one error between two commas.
    fn clauses(&mut self, input: ParseStream, errors: &mut Errors) -> Result<()> {
        while !input.is_empty() {
            if errors.keep(self.next_clause(input)).is_none() {
                while !input.is_empty() && !input.peek(Token![,]) {
                    input.parse::<TokenTree>()?;
                }
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(())
    }

    fn next_clause(&mut self, input: ParseStream) -> Result<()> {
        let expected = "expected a clause, as in `#[offload(map(tofrom: a), reduction(+: sum))]`";
        let name = input.call(Ident::parse_any).map_err(|e| Error::new(e.span(), expected))?;
        let (word, known) = (name.to_string(), WITH_ARGUMENTS.map(|clause| clause.0));
        let is_flag = FLAGS.contains(&&*word);
        if !is_flag && !known.contains(&&*word) {
            let advice = advice::instead_of(&word, known.into_iter().chain(FLAGS));
            return Err(Error::new(name.span(), format!("`{word}` is not a clause; {advice}")));
        }
        let has_arguments = input.peek(syn::token::Paren);
        let parsed = match (is_flag, has_arguments) {
            (true, false) if !input.peek(Token![=]) => Ok(()),
            (false, true) => self.arguments(&name, input.parse()?),
            _ => Err(malformed(&name, name.span())),
        };
        self.clauses.push(name);
        parsed
    }

    fn arguments(&mut self, name: &Ident, group: proc_macro2::Group) -> Result<()> {
        let word = name.to_string();
        if group.stream().is_empty() {
            return Err(malformed(name, name.span()));
        }
        let expression = |tokens| syn::parse2(tokens).map_err(|e| malformed(name, e.span()));
        let tokens = group.stream();
        let singles = ["collapse", "device", "if", "schedule", "threads", "team_size"];
        if singles.contains(&&*word) && self.has(&word) {
            return Err(Error::new(name.span(), format!("`{word}` is given twice; keep one")));
        }
        match word.as_str() {
            "map" => self.map(tokens)?,
            "present" => self.present.extend(paths(tokens)?),
            "independent" => self.independent.extend(paths(tokens)?),
            "specialize" => self.specialize.extend(paths(tokens)?),
            "private" => self.private.extend(whole_places(tokens)?),
            "reduction" | "scan" => {
                let (symbol, span, rest) = labelled(tokens, &format!("{word}(+: sum)"))?;
                let Some(&(_, operator)) = OPERATORS.iter().find(|known| known.0 == symbol) else {
                    let advice = match symbol.as_str() {
                        "-" | "sum" => "write `+`, which also allows `-=`".into(),
                        _ => did_you_mean(&symbol, OPERATORS.map(|known| known.0)),
                    };
                    return Err(Error::new(span, format!("`{symbol}` is not a {word}; {advice}")));
                };
                let places = whole_places(rest)?;
                if word == "scan" {
                    if matches!(operator, Operator::MinLoc | Operator::MaxLoc) {
                        let message = "a scan keeps a value and its position by `merge`, with a type of your own";
                        return Err(Error::new(span, message));
                    }
                    self.scans.extend(places.iter().cloned());
                }
                self.reductions.extend(places.into_iter().map(|place| (operator, place)));
            }
            "update" => self.update(tokens)?,
            "collapse" => match syn::parse2::<syn::LitInt>(tokens)
                .and_then(|depth| depth.base10_parse())
            {
                Ok(depth @ 1..=4) => self.collapse = Some(depth),
                _ => return Err(Error::new(group.span(), "`collapse` takes a number from 1 to 4")),
            },
            "schedule" => match tokens.to_string().as_str() {
                kind @ ("static" | "dynamic") => self.dynamic = kind == "dynamic",
                _ => {
                    return Err(Error::new(
                        group.span(),
                        "write `schedule(dynamic)` or `schedule(static)`; batches are sized for you",
                    ));
                }
            },
            "device" => self.device = Some(expression(tokens)?),
            "if" => self.condition = Some(expression(tokens)?),
            "team_size" => self.team_size = Some(expression(tokens)?),
            _ => self.threads = Some(expression(tokens)?),
        }
        Ok(())
    }

    fn map(&mut self, tokens: TokenStream) -> Result<()> {
        let (word, span, rest) = labelled(tokens, "map(tofrom: a)")?;
        let direction = match word.as_str() {
            "to" => Direction::To,
            "tofrom" | "from" => Direction::ToFrom,
            "alloc" => Direction::Alloc,
            _ => {
                let advice = match word.split(',').next() {
                    Some("always" | "close" | "delete" | "release") => {
                        "leave it out: data moves when it is stale, and is freed when its loop or region ends".into()
                    }
                    Some("present") => "write `present(a)`".into(),
                    _ => did_you_mean(&word, ["to", "from", "tofrom", "alloc"]),
                };
                return Err(Error::new(span, format!("`{word}` is not a direction; {advice}")));
            }
        };
        for place in places(rest)? {
            let section = match place::bare(&place) {
                Expr::Index(index) => match place::bare(&index.index) {
                    Expr::Range(_) if place::is_indexed(&index.expr) => {
                        let message = "only the outermost buffer can have a section; borrow the row before the loop";
                        return Err(Error::new_spanned(&index.index, message));
                    }
                    Expr::Range(range) => Some(range.clone()),
                    _ => None,
                },
                _ => None,
            };
            self.maps.extend(FieldPath::before_index(&place).map(|path| Mapped {
                direction,
                path,
                section,
            }));
        }
        Ok(())
    }

    fn update(&mut self, tokens: TokenStream) -> Result<()> {
        let (side, span, rest) = labelled(tokens, "update(host: a)")?;
        let forms = Error::new(
            span,
            "write `update(host: a)`, `update(host: mut a)` or `update(device: a)`",
        );
        if side != "host" && side != "device" {
            return Err(forms);
        }
        let item = |input: ParseStream| {
            Ok((input.parse::<Option<Token![mut]>>()?, input.parse::<Expr>()?))
        };
        let list = |input: ParseStream| input.parse_terminated(item, Token![,]);
        for (mutable, place) in list.parse2(rest).map_err(|_| forms)? {
            let Some(path) = FieldPath::before_index(&place).filter(|_| !place::is_indexed(&place))
            else {
                let message = "`update` takes whole variables; to move a part, use `Array::read` and `Array::write`";
                return Err(Error::new_spanned(place, message));
            };
            let host = if mutable.is_some() { Update::HostMut } else { Update::Host };
            self.updates.push((if side == "host" { host } else { Update::Device }, path));
        }
        Ok(())
    }
}

/// Splits `label: rest`.
fn labelled(tokens: TokenStream, example: &str) -> Result<(String, Span, TokenStream)> {
    let (span, tokens) = (tokens.span(), Vec::from_iter(tokens));
    match tokens.iter().position(|token| matches!(token, TokenTree::Punct(p) if p.as_char() == ':'))
    {
        Some(colon @ 1..) if colon + 1 < tokens.len() => {
            let label = tokens[..colon].iter().map(ToString::to_string).collect();
            Ok((label, tokens[0].span(), tokens[colon + 1..].iter().cloned().collect()))
        }
        _ => Err(Error::new(span, format!("expected a form such as `{example}`"))),
    }
}

fn places(tokens: TokenStream) -> Result<Vec<Expr>> {
    for token in tokens.clone() {
        if let TokenTree::Group(group) = token
            && group.delimiter() == Delimiter::Bracket
            && syn::parse2::<Expr>(group.stream()).is_err()
            && group
                .stream()
                .into_iter()
                .any(|t| matches!(t, TokenTree::Punct(p) if p.as_char() == ':'))
        {
            let message = "a section is a Rust range of bounds, not a start and a length: write \
                           `a[start..start + len]`, or just `a` for all of it";
            return Err(Error::new(group.span(), message));
        }
    }
    let places = Vec::from_iter(Arguments::parse_terminated.parse2(tokens.clone()).map_err(|_| {
        let message = "expected variables with commas between them; each direction or operator takes a clause of its own, as in `map(to: a, b), map(tofrom: c)`";
        Error::new_spanned(tokens, message)
    })?);
    match places.iter().find(|place| place::root(place).is_none()) {
        Some(other) => Err(Error::new_spanned(
            other,
            "expected a variable or a part of one, such as `a`, `self.rho` or `*total`",
        )),
        None => Ok(places),
    }
}

/// Places without sections.
fn whole_places(tokens: TokenStream) -> Result<Vec<Expr>> {
    let places = places(tokens)?;
    for place in &places {
        if let Expr::Index(index) = place::bare(place)
            && let Expr::Range(range) = place::bare(&index.index)
        {
            let message = "only `map` takes a section; name the whole variable, or borrow the part before the loop";
            return Err(Error::new_spanned(range, message));
        }
    }
    Ok(places)
}

fn paths(tokens: TokenStream) -> Result<Vec<FieldPath>> {
    Ok(whole_places(tokens)?.iter().filter_map(FieldPath::before_index).collect())
}
