//! Directives: the `#[offload(..)]` attributes inside a function.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, Meta, Result, Token};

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
    pub updates: Vec<(Update, FieldPath)>,
    pub collapse: Option<usize>,
    pub dynamic: bool,
    pub device: Option<Expr>,
    pub condition: Option<Expr>,
    pub threads: Option<Expr>,
    pub span: Option<Span>,
}

const FLAGS: [&str; 6] = ["data", "refill", "nowait", "fallible", "fast_math", "reproducible"];
const WITH_ARGUMENTS: [&str; 12] = [
    "map",
    "present",
    "reduction",
    "private",
    "collapse",
    "independent",
    "device",
    "if",
    "schedule",
    "threads",
    "specialize",
    "update",
];

/// What OpenMP and OpenACC users write, and what to write here.
const HABITS: [(&[&str], &str); 14] = [
    (
        &["copyin", "to"],
        "write `map(to: ..)`, or nothing: what the loop reads is mapped by default",
    ),
    (&["copy", "copyout", "tofrom", "from"], "write `map(tofrom: ..)`"),
    (&["create", "alloc"], "write `map(alloc: ..)` on a `data` region"),
    (
        &["firstprivate"],
        "leave it out; for a copy that each iteration changes, write `let mut x = x;` in the body",
    ),
    (&["lastprivate"], "compute the last iteration's value after the loop, or use a `reduction`"),
    (
        &["shared", "default", "defaultmap"],
        "leave it out: what the loop reads is shared, and what it writes needs `map(tofrom: ..)`",
    ),
    (
        &[
            "target",
            "teams",
            "distribute",
            "parallel",
            "for",
            "simd",
            "loop",
            "kernels",
            "gang",
            "worker",
            "vector",
        ],
        "leave it out: `#[offload]` on a `for` loop already runs it in parallel on the device",
    ),
    (&["num_threads", "thread_limit", "vector_length"], "write `threads(n)`"),
    (
        &["num_teams", "num_gangs", "num_workers", "dist_schedule"],
        "leave it out: the grid is chosen for you",
    ),
    (&["async", "depend"], "write `nowait`; whatever needs the data waits for it"),
    (&["atomic", "critical"], "use an `Atomic`, a `Tally` or a `reduction`"),
    (
        &["routine", "declare", "seq"],
        "put a bare `#[offload]` on the function, and no directive on an inner loop",
    ),
    (&["enter", "exit"], "use a `data` region, or an `Array` for data that outlives one function"),
    (&["deviceptr", "is_device_ptr", "use_device_ptr"], "use an `Array` or a `View`"),
];

pub fn is_offload(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "offload")
}

/// Removes the `#[offload]` attributes from a list, and returns them.
pub fn take(attributes: &mut Vec<Attribute>) -> Vec<Attribute> {
    attributes.extract_if(.., |attribute| is_offload(attribute)).collect()
}

pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> String {
    let distance = |name: &&str| strsim::damerau_levenshtein(&word.to_lowercase(), name);
    match known
        .clone()
        .into_iter()
        .min_by_key(distance)
        .filter(|name| distance(name) <= 1 + word.len() / 4)
    {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected one of `{}`", known.into_iter().collect::<Vec<_>>().join("`, `")),
    }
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
                    let parsed = parser.parse2(list.tokens.clone());
                    errors.keep(parsed);
                }
                Meta::NameValue(_) => errors.add(attribute, "write `#[offload(clause, ..)]`"),
            }
        }
        let allowed: &[&str] = match directive.kind() {
            Kind::Refill => &["refill"],
            Kind::Update => &["update"],
            Kind::Data => &["data", "map", "device", "if", "fallible"],
            Kind::Loop => return directive,
        };
        for clause in
            directive.clauses.iter().filter(|clause| !allowed.iter().any(|name| clause == name))
        {
            errors.add(
                clause,
                format!(
                    "`{clause}` does not go with `{}`; put it on the parallel loop",
                    allowed[0]
                ),
            );
        }
        directive
    }

    pub fn has(&self, name: &str) -> bool {
        self.clauses.iter().any(|clause| clause == name)
    }

    pub fn kind(&self) -> Kind {
        let kinds = [("refill", Kind::Refill), ("data", Kind::Data), ("update", Kind::Update)];
        kinds.iter().find(|(name, _)| self.has(name)).map_or(Kind::Loop, |&(_, kind)| kind)
    }

    pub fn span(&self) -> Span {
        self.span.unwrap_or_else(Span::call_site)
    }

    fn clauses(&mut self, input: ParseStream, errors: &mut Errors) -> Result<()> {
        while !input.is_empty() {
            let name = input
                .call(Ident::parse_any)
                .map_err(|e| Error::new(e.span(), "expected a clause"))?;
            let arguments = match input.peek(syn::token::Paren) {
                true => Some(input.parse::<proc_macro2::Group>()?),
                false => None,
            };
            if input.peek(Token![=]) {
                return Err(input.error(format!("write `{name}(..)`")));
            }
            input.parse::<Option<Token![,]>>()?;
            let parsed = self.clause(&name, arguments);
            errors.keep(parsed);
            self.clauses.push(name);
        }
        Ok(())
    }

    fn clause(&mut self, name: &Ident, arguments: Option<proc_macro2::Group>) -> Result<()> {
        let word = name.to_string();
        let fail = |message: String| Err(Error::new(name.span(), message));
        let group = match (arguments, FLAGS.contains(&&*word), WITH_ARGUMENTS.contains(&&*word)) {
            (None, true, _) => return Ok(()),
            (Some(_), true, _) => return fail(format!("`{word}` takes no arguments")),
            (Some(group), _, true) if !group.stream().is_empty() => group,
            (_, _, true) => return fail(format!("write `{word}(..)` with its arguments")),
            _ => {
                let habit = HABITS
                    .iter()
                    .find(|(names, _)| names.contains(&&*word))
                    .map(|habit| habit.1.into());
                let advice = habit.unwrap_or_else(|| {
                    did_you_mean(&word, WITH_ARGUMENTS.into_iter().chain(FLAGS))
                });
                return fail(format!("`{word}` is not a clause; {advice}"));
            }
        };
        let tokens = group.stream();
        if ["collapse", "device", "if", "schedule", "threads"].contains(&&*word) && self.has(&word)
        {
            return fail(format!("`{word}` is given twice"));
        }
        match word.as_str() {
            "map" => self.map(tokens)?,
            "present" => self.present.extend(paths(tokens)?),
            "independent" => self.independent.extend(paths(tokens)?),
            "specialize" => self.specialize.extend(paths(tokens)?),
            "private" => self.private.extend(places(tokens)?),
            "reduction" => {
                let (symbol, span, rest) = labelled(tokens, "reduction(+: sum)")?;
                let Some(&(_, operator)) = OPERATORS.iter().find(|known| known.0 == symbol) else {
                    let advice = match symbol.as_str() {
                        "-" | "sum" => "write `+`, which also allows `-=`".into(),
                        _ => did_you_mean(&symbol, OPERATORS.map(|known| known.0)),
                    };
                    return Err(Error::new(
                        span,
                        format!("`{symbol}` is not a reduction; {advice}"),
                    ));
                };
                self.reductions.extend(places(rest)?.into_iter().map(|place| (operator, place)));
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
            "device" => self.device = Some(syn::parse2(tokens)?),
            "if" => self.condition = Some(syn::parse2(tokens)?),
            _ => self.threads = Some(syn::parse2(tokens)?),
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
                let advice = did_you_mean(&word, ["to", "from", "tofrom", "alloc"]);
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
        if side != "host" && side != "device" {
            return Err(Error::new(
                span,
                "write `update(host: a)`, `update(host: mut a)` or `update(device: a)`",
            ));
        }
        let item = |input: ParseStream| {
            Ok((input.parse::<Option<Token![mut]>>()?, input.parse::<Expr>()?))
        };
        let list = |input: ParseStream| input.parse_terminated(item, Token![,]);
        for (mutable, place) in list.parse2(rest)? {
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
    let places = Vec::from_iter(Arguments::parse_terminated.parse2(tokens)?);
    match places.iter().find(|place| place::root(place).is_none()) {
        Some(other) => Err(Error::new_spanned(
            other,
            "expected a variable or a part of one, such as `a`, `self.rho` or `*total`",
        )),
        None => Ok(places),
    }
}

fn paths(tokens: TokenStream) -> Result<Vec<FieldPath>> {
    Ok(places(tokens)?.iter().filter_map(FieldPath::before_index).collect())
}

/// The attributes of the expressions that may carry a directive.
pub fn attributes_of(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    Some(match expr {
        Expr::ForLoop(e) => &mut e.attrs,
        Expr::While(e) => &mut e.attrs,
        Expr::Loop(e) => &mut e.attrs,
        Expr::Block(e) => &mut e.attrs,
        Expr::If(e) => &mut e.attrs,
        Expr::Match(e) => &mut e.attrs,
        Expr::Call(e) => &mut e.attrs,
        Expr::MethodCall(e) => &mut e.attrs,
        Expr::Macro(e) => &mut e.attrs,
        Expr::Path(e) => &mut e.attrs,
        Expr::Index(e) => &mut e.attrs,
        Expr::Field(e) => &mut e.attrs,
        Expr::Unary(e) => &mut e.attrs,
        Expr::Assign(e) => &mut e.attrs,
        Expr::Binary(e) => &mut e.attrs,
        _ => return None,
    })
}

/// Removes every directive from code, which leaves the serial program.
pub fn strip(block: &mut syn::Block) {
    struct Strip;
    impl syn::visit_mut::VisitMut for Strip {
        fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
            take(attributes);
        }
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    }
    syn::visit_mut::VisitMut::visit_block_mut(&mut Strip, block);
}

/// Whether code has a directive other than `refill`, which makes its function a host function.
pub fn has_directives(block: &syn::Block) -> bool {
    struct Search(bool);
    impl syn::visit::Visit<'_> for Search {
        fn visit_attribute(&mut self, attribute: &Attribute) {
            let is_refill =
                matches!(&attribute.meta, Meta::List(list) if list.tokens.to_string() == "refill");
            self.0 |= is_offload(attribute) && !is_refill;
        }
        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search(false);
    syn::visit::Visit::visit_block(&mut search, block);
    search.0
}
