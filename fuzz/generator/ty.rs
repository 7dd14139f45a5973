//! Types, and the variables that stand for them in the grammar.

use std::collections::HashMap;
use std::fmt;

use fastrand::Rng;

const SIGNED: [&str; 5] = ["i8", "i16", "i32", "i64", "isize"];
const UNSIGNED: [&str; 5] = ["u8", "u16", "u32", "u64", "usize"];
const FLOATS: [&str; 2] = ["f32", "f64"];

#[derive(Clone, PartialEq)]
pub struct Ty {
    pub head: &'static str,
    pub parts: Vec<Ty>,
}

impl Ty {
    pub fn named(head: &'static str) -> Ty {
        Ty { head, parts: Vec::new() }
    }

    /// Reads a type such as `Tuple<I,bool>` off the front of `text`.
    pub fn parse(text: &mut &'static str) -> Ty {
        let end = text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len());
        let mut ty = Ty::named(&text[..end]);
        *text = &text[end..];
        if text.starts_with('<') {
            while !text.starts_with('>') {
                *text = &text[1..];
                ty.parts.push(Ty::parse(text));
            }
            *text = &text[1..];
        }
        ty
    }

    pub fn is_signed(&self) -> bool {
        SIGNED.contains(&self.head)
    }

    pub fn is_int(&self) -> bool {
        self.is_signed() || UNSIGNED.contains(&self.head)
    }

    pub fn is_float(&self) -> bool {
        FLOATS.contains(&self.head)
    }

    pub fn is_scalar(&self) -> bool {
        self.is_int() || self.is_float() || self.head == "bool"
    }

    /// Whether a variable can hold it.
    pub fn is_value(&self) -> bool {
        !matches!(self.head, "unit" | "none" | "Slice" | "Iter" | "Exact")
    }

    pub fn bits(&self) -> u32 {
        self.head[1..].parse().unwrap_or(64)
    }

    /// The parts that a place expression reaches, each with its suffix.
    pub fn projections(&self) -> Vec<(&'static str, &Ty)> {
        let suffixes: &[&str] = match self.head {
            "Tuple" => &[".0", ".1"],
            "Pair" => &[".first", ".second"],
            "Array" => &["[0]", "[1]", "[2]"],
            _ => &[],
        };
        suffixes.iter().copied().zip(self.parts.iter().cycle()).collect()
    }

    fn is_variable(&self) -> bool {
        self.head.len() == 1
    }

    fn is_in_class(&self, variable: &str) -> bool {
        match variable {
            "I" | "J" => self.is_int(),
            "S" => self.is_signed(),
            "U" => self.is_int() && !self.is_signed(),
            "F" => self.is_float(),
            "N" | "M" => self.is_int() || self.is_float(),
            "A" | "B" => self.is_scalar(),
            _ => self.is_value(),
        }
    }

    /// A type that `variable` may stand for.
    pub fn random(variable: &str, rng: &mut Rng) -> Ty {
        loop {
            let (head, parts) = match rng.u8(..20) {
                0..5 => (SIGNED[rng.usize(..5)], 0),
                5..10 => (UNSIGNED[rng.usize(..5)], 0),
                10..14 => (FLOATS[rng.usize(..2)], 0),
                14..16 => ("bool", 0),
                16 => ("Option", 1),
                17 => ("Array", 1),
                _ => [("Tuple", 2), ("Pair", 2), ("Result", 2), ("Shape", 0)][rng.usize(..4)],
            };
            let class = if rng.u8(..8) == 0 { "T" } else { "A" };
            if Ty::named(head).is_in_class(variable) {
                return Ty { head, parts: (0..parts).map(|_| Ty::random(class, rng)).collect() };
            }
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.head, &self.parts[..]) {
            ("Tuple", [a, b]) => write!(f, "({a}, {b})"),
            ("Array", [element]) => write!(f, "[{element}; 3]"),
            ("Slice", [element]) => write!(f, "&[{element}]"),
            (head, [a, b]) => write!(f, "{head}<{a}, {b}>"),
            (head, [part]) => write!(f, "{head}<{part}>"),
            (head, _) => f.write_str(head),
        }
    }
}

/// What the type variables of one use of a rule stand for.
#[derive(Clone, Default)]
pub struct Bindings(HashMap<&'static str, Ty>);

impl Bindings {
    pub fn unify(&mut self, pattern: &Ty, ty: &Ty) -> bool {
        if !pattern.is_variable() {
            let mut parts = pattern.parts.iter().zip(&ty.parts);
            return pattern.head == ty.head && parts.all(|(pattern, ty)| self.unify(pattern, ty));
        }
        if !ty.is_in_class(pattern.head) {
            return false;
        }
        if matches!(pattern.head, "S" | "U") {
            let width = (0..5).find(|&k| [SIGNED[k], UNSIGNED[k]].contains(&ty.head));
            let width = width.expect("an integer");
            self.0.entry("S").or_insert(Ty::named(SIGNED[width]));
            self.0.entry("U").or_insert(Ty::named(UNSIGNED[width]));
        }
        self.0.entry(pattern.head).or_insert(ty.clone()) == ty
    }

    /// The pattern with its variables replaced. Those still open are settled at random.
    pub fn resolve(&mut self, pattern: &Ty, rng: &mut Rng) -> Ty {
        if !pattern.is_variable() {
            let parts = pattern.parts.iter().map(|part| self.resolve(part, rng)).collect();
            return Ty { head: pattern.head, parts };
        }
        if !self.0.contains_key(pattern.head) {
            self.unify(pattern, &Ty::random(pattern.head, rng));
        }
        self.0[pattern.head].clone()
    }
}
