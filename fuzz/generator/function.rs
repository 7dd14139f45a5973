//! Grows one well-typed function from the grammar.

use fastrand::Rng;

use crate::grammar::{Group, Piece, Rule};
use crate::literal::{literal, open_number};
use crate::ty::{Bindings, Ty};

/// Few, so that they often shadow one another, and awkward for a C++ back end.
const NAMES: [&str; 20] = [
    "a",
    "b",
    "x",
    "int",
    "class",
    "new",
    "double",
    "this",
    "template",
    "auto",
    "args",
    "threadIdx",
    "v1",
    "v1_a",
    "__x",
    "r#type",
    "größe",
    "α",
    "β",
    "长度",
];

pub const REFILL: &str = "#[offload(refill)] ";

/// As many as a case has words.
const MAX_PARAMETERS: usize = 4;

#[derive(Clone)]
pub struct Variable {
    name: &'static str,
    pub ty: Ty,
    /// Of a local, that it may be assigned. Of a parameter, that it is.
    is_mutable: bool,
}

pub struct Function {
    pub source: String,
    pub parameters: Vec<Variable>,
    pub returns_option: bool,
}

struct Builder<'a> {
    rng: &'a mut Rng,
    groups: &'a [Group],
    /// Added as expressions need them.
    parameters: Vec<Variable>,
    locals: Vec<Variable>,
    /// Within a pure expression, how many locals are outside it.
    frozen: Option<usize>,
    returns_option: bool,
    /// The function is a single rule, so a literal operand would leave little to test.
    is_bare: bool,
}

/// One use of a rule.
struct Choice<'a> {
    rule: &'a Rule,
    bindings: Bindings,
    place: String,
}

/// A function whose outermost expression comes from `root`. It returns a digest of that
/// expression's value and of every parameter that it assigned.
pub fn generate(
    name: &str,
    groups: &[Group],
    root: (&Group, &Rule),
    size: usize,
    rng: &mut Rng,
) -> Function {
    let (returns_option, is_bare) = (root.0.tries || rng.u8(..5) == 0, size == 1);
    let (parameters, locals, frozen) = Default::default();
    let mut this = Builder { rng, groups, parameters, locals, frozen, returns_option, is_bare };
    let mut bindings = Bindings::default();
    let mut ty = bindings.resolve(&root.1.result, this.rng);
    let choice = this.applicable(root.1, &ty).expect("a new function has room for a place");
    let mut body = this.apply(choice, &ty, size);
    if ty.head == "unit" {
        (body, ty) = (format!("{{ {body} true }}"), Ty::named("bool"));
    } else if !ty.is_value() {
        let items = if ty.head == "Slice" { ".iter().copied()" } else { "" };
        let item = digest("item", &ty.parts[0]);
        body = format!("{body}{items}.fold(0u64, |all, item| all << 7 ^ all >> 57 ^ {item} ^ 1)");
        ty = Ty::named("u64");
    }
    let assigned = this.parameters.iter().filter(|parameter| parameter.is_mutable);
    let digests = assigned.map(|parameter| digest(parameter.name, &parameter.ty));
    let result = combine([digest("out", &ty)].into_iter().chain(digests));
    let declare = |Variable { name, ty, is_mutable }: &Variable| {
        format!("{}{name}: {ty}", if *is_mutable { "mut " } else { "" })
    };
    let inputs = this.parameters.iter().map(declare).chain(["rules_: &Rules".into()]);
    let inputs = inputs.collect::<Vec<_>>().join(", ");
    let (output, wrap) = if returns_option { ("Option<u64>", "Some") } else { ("u64", "") };
    let source = format!("fn {name}({inputs}) -> {output} {{ let out = {body}; WRAP{result} }}");
    Function { source: source.replace("WRAP", wrap), parameters: this.parameters, returns_option }
}

/// A `u64` that depends on every bit of the value, those of a NaN aside.
fn digest(place: &str, ty: &Ty) -> String {
    let inner = |index: usize| digest("part", &ty.parts[index]);
    match ty.head {
        "f32" | "f64" => format!("({}_bits({place}) as u64)", ty.head),
        "Shape" => format!("({place}.digest() as u64)"),
        "Option" => format!("(match {place} {{ Some(part) => {}, None => 0xbad }})", inner(0)),
        "Result" => {
            format!("(match {place} {{ Ok(part) => {}, Err(part) => !{} }})", inner(0), inner(1))
        }
        _ if ty.is_scalar() => format!("({place} as u64)"),
        _ => {
            let parts = ty.projections().into_iter();
            combine(parts.map(|(suffix, part)| digest(&format!("{place}{suffix}"), part)))
        }
    }
}

fn combine(digests: impl Iterator<Item = String>) -> String {
    let shifted = |(position, digest)| match position {
        0 => digest,
        _ => format!("{digest} << {position}u32"),
    };
    format!("({})", digests.enumerate().map(shifted).collect::<Vec<_>>().join(" ^ "))
}

/// The place itself, and all the places within it.
fn places(place: String, ty: &Ty) -> Vec<(String, Ty)> {
    let parts = ty.projections().into_iter();
    let mut all: Vec<_> =
        parts.flat_map(|(suffix, part)| places(format!("{place}{suffix}"), part)).collect();
    all.push((place, ty.clone()));
    all
}

impl<'a> Builder<'a> {
    /// An expression made of about `size` rules.
    fn expression(&mut self, ty: &Ty, size: usize) -> String {
        if size == 0 && ty.head != "unit" {
            return self.leaf(ty);
        }
        let allowed = |group: &&Group| {
            (!group.exits || self.frozen.is_none()) && (!group.tries || self.returns_option)
        };
        let groups = self.groups.iter().filter(allowed);
        let tickets: Vec<_> = groups.flat_map(|group| vec![group; group.weight]).collect();
        for _ in 0..20 {
            let group = tickets[self.rng.usize(..tickets.len())];
            let fits = |rule: &Rule| size > 0 || matches!(rule.pieces[0], Piece::Place(_));
            if let Some(choice) = self.choose(group, ty, fits) {
                return self.apply(choice, ty, size);
            }
        }
        if ty.head == "unit" { String::new() } else { self.leaf(ty) }
    }

    fn choose(
        &mut self,
        group: &'a Group,
        ty: &Ty,
        fits: impl Fn(&Rule) -> bool,
    ) -> Option<Choice<'a>> {
        let gives = |rule: &&Rule| fits(rule) && Bindings::default().unify(&rule.result, ty);
        let rule = self.rng.choice(group.rules.iter().filter(gives).collect::<Vec<_>>())?;
        self.applicable(rule, ty)
    }

    /// `None` if the rule needs a place and there is none to be had.
    fn applicable(&mut self, rule: &'a Rule, ty: &Ty) -> Option<Choice<'a>> {
        let mut bindings = Bindings::default();
        bindings.unify(&rule.result, ty);
        let place = match rule.pieces.iter().find(|piece| matches!(piece, Piece::Place(_))) {
            Some(Piece::Place(pattern)) => self.place(pattern, &mut bindings)?,
            _ => String::new(),
        };
        Some(Choice { rule, bindings, place })
    }

    fn apply(&mut self, choice: Choice, ty: &Ty, size: usize) -> String {
        let Choice { rule, mut bindings, place } = choice;
        let is_hole = |index: &usize| matches!(rule.pieces[*index], Piece::Hole { .. });
        let holes: Vec<_> = (0..rule.pieces.len()).filter(is_hole).collect();
        let shares: Vec<_> = (1..size).filter_map(|_| self.rng.choice(&holes)).collect();
        let mut names = NAMES;
        self.rng.shuffle(&mut names);
        let name = |letter: char| names[letter as usize % names.len()];
        let mut text = String::new();
        for (index, piece) in rule.pieces.iter().enumerate() {
            text += &match piece {
                Piece::Text(character) => character.to_string(),
                Piece::Name(letter) => name(*letter).into(),
                Piece::Place(_) => place.clone(),
                Piece::TypeName(ty) => bindings.resolve(ty, self.rng).to_string(),
                Piece::OpenNumber(ty) => open_number(&bindings.resolve(ty, self.rng), self.rng),
                Piece::Hole { ty, is_pure, sees } => {
                    let (outer, frozen) = (self.locals.len(), self.frozen);
                    self.frozen = is_pure.then_some(outer).or(frozen);
                    self.locals.extend(sees.iter().map(|binder| Variable {
                        name: name(binder.letter),
                        ty: bindings.resolve(&binder.ty, self.rng),
                        is_mutable: binder.is_mutable,
                    }));
                    let ty = bindings.resolve(ty, self.rng);
                    let size = shares.iter().filter(|share| ***share == index).count();
                    let expression = self.expression(&ty, size);
                    self.locals.truncate(outer);
                    self.frozen = frozen;
                    expression
                }
            };
        }
        // A directive cannot stand within the arguments of a macro.
        if rule.pieces.windows(2).any(|pair| matches!(pair, [Piece::Text('!'), Piece::Text('(')])) {
            text = text.replace(REFILL, "");
        }
        if ty.head == "unit" { text } else { format!("({text})") }
    }

    fn is_shadowed(&self, name: &str, from: usize) -> bool {
        self.locals[from..].iter().any(|local| local.name == name)
    }

    /// The places in the locals in scope that pass `wanted`, which also gets the local's position.
    fn local_places(&self, wanted: impl Fn(usize, &Variable) -> bool) -> Vec<(String, Ty)> {
        let visible = self.locals.iter().enumerate().filter(|&(index, local)| {
            local.ty.is_value() && !self.is_shadowed(local.name, index + 1) && wanted(index, local)
        });
        visible.flat_map(|(_, local)| places(local.name.into(), &local.ty)).collect()
    }

    /// A parameter in scope, which may be a new one.
    fn parameter(&mut self, ty: &Ty) -> Option<&mut Variable> {
        let fits = |index: &usize| {
            self.parameters[*index].ty == *ty && !self.is_shadowed(self.parameters[*index].name, 0)
        };
        let known: Vec<_> = (0..self.parameters.len()).filter(fits).collect();
        if self.parameters.len() == MAX_PARAMETERS
            || (!known.is_empty() && !self.is_bare && self.rng.u8(..4) == 0)
        {
            return Some(&mut self.parameters[self.rng.choice(known)?]);
        }
        let is_free =
            |name: &&str| !self.parameters.iter().chain(&self.locals).any(|v| v.name == *name);
        let name = self.rng.choice(NAMES.into_iter().filter(is_free).collect::<Vec<_>>())?;
        self.parameters.push(Variable { name, ty: ty.clone(), is_mutable: false });
        self.parameters.last_mut()
    }

    fn place(&mut self, pattern: &Ty, bindings: &mut Bindings) -> Option<String> {
        let first = self.frozen.unwrap_or(0);
        let mut found = self.local_places(|index, local| local.is_mutable && index >= first);
        found.retain(|(_, ty)| bindings.clone().unify(pattern, ty));
        if let Some((place, ty)) = self.rng.choice(found) {
            bindings.unify(pattern, &ty);
            return Some(place);
        }
        if self.frozen.is_some() {
            return None;
        }
        if pattern.head == "V" {
            bindings.unify(pattern, &Ty::random("A", self.rng));
        }
        let ty = bindings.resolve(pattern, self.rng);
        let parameter = self.parameter(&ty)?;
        parameter.is_mutable = true;
        Some(parameter.name.into())
    }

    fn leaf(&mut self, ty: &Ty) -> String {
        let mut found = self.local_places(|_, _| true);
        found.retain(|(_, known)| known == ty || (known.is_scalar() && ty.is_scalar()));
        if self.rng.u8(..3) > 0
            && let Some((place, known)) = self.rng.choice(found)
        {
            return self.convert(&place, &known, ty);
        }
        let is_table = ty.head == "Slice" && ty.parts[0].head == "i32";
        if ty.is_scalar() && !self.is_bare && self.rng.u8(..8) == 0 {
            return literal(ty, self.rng);
        }
        if (ty.is_scalar() || is_table)
            && let Some(parameter) = self.parameter(ty)
        {
            return parameter.name.into();
        }
        if !ty.is_scalar() {
            let leaves = self.groups.iter().find(|group| group.is_leaf).expect("a leaf group");
            let choice = self.choose(leaves, ty, |_| true).expect("every type has a leaf rule");
            return self.apply(choice, ty, 0);
        }
        match self.rng.choice(&self.parameters).cloned() {
            Some(other) if other.ty.is_scalar() && !self.is_shadowed(other.name, 0) => {
                self.convert(other.name, &other.ty, ty)
            }
            _ => literal(ty, self.rng),
        }
    }

    fn convert(&mut self, place: &str, from: &Ty, to: &Ty) -> String {
        match (from.head, to.head) {
            _ if from == to => place.into(),
            (_, "bool") => format!("({place} > {})", open_number(from, self.rng)),
            ("bool", _) => format!("({place} as u8 as {to})"),
            _ => format!("({place} as {to})"),
        }
    }
}
