//! The types and functions that generated code uses.

use std::ops::Add;

use offload::prelude::*;

/// One call: the number of a function, or 0 for none, and the bits of its arguments.
#[derive(Offload, Clone, Copy, Default)]
pub struct Case {
    pub function: u32,
    pub words: [u64; 4],
}

#[offload]
impl Case {
    pub fn singles(self) -> [f32; 4] {
        self.words.map(|word| f32::from_bits(word as u32))
    }

    pub fn doubles(self) -> [f64; 4] {
        self.words.map(f64::from_bits)
    }
}

pub const TABLE: [i64; 5] = [3, -1, i64::MIN, 1 << 40, 0];

#[derive(Offload, Clone, Copy)]
pub enum Level {
    Low = -3,
    High = 300,
}

#[derive(Offload, Clone, Copy, PartialEq, PartialOrd)]
pub struct Pair<A, B> {
    pub first: A,
    pub second: B,
}

#[offload]
impl<A: Offload, B: Offload> Pair<A, B> {
    pub fn flipped(self) -> Pair<B, A> {
        Pair { first: self.second, second: self.first }
    }
}

#[offload]
impl<I: Int, F: Real> Add for Pair<I, F> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Pair { first: self.first.wrapping_add(other.first), second: self.second + other.second }
    }
}

#[derive(Offload, Clone, Copy, PartialEq, PartialOrd)]
pub enum Shape {
    Dot,
    Circle(f32),
    Tile { side: i16, solid: bool },
}

#[offload]
impl Shape {
    pub fn area(&self) -> f32 {
        match *self {
            Shape::Circle(radius) => std::f32::consts::PI * radius * radius,
            Shape::Tile { side, solid: true } => f32::from(side * side),
            _ => 0.0,
        }
    }

    pub fn digest(self) -> u64 {
        match self {
            Shape::Dot => 1,
            Shape::Circle(radius) => f32_bits(radius) << 2,
            Shape::Tile { side, solid } => (side as u64) << 3 | (solid as u64) << 2 | 2,
        }
    }
}

#[offload]
pub fn shape(kind: u8, radius: f32, side: i16) -> Shape {
    match kind % 4 {
        0 => Shape::Dot,
        1 => Shape::Circle(radius),
        other => Shape::Tile { side, solid: other == 2 },
    }
}

/// Gives every NaN the same sign and payload.
#[offload]
pub fn settled<F: Real>(x: F) -> F {
    if x.is_nan() { F::NAN } else { x }
}

#[offload]
pub fn f32_bits(x: f32) -> u64 {
    settled(x).to_bits().into()
}

/// Rotated, because a digest shifts the top bits of its parts away.
#[offload]
pub fn f64_bits(x: f64) -> u64 {
    settled(x).to_bits().rotate_left(12)
}

#[offload]
pub fn choose<T: Offload>(first: bool, a: T, b: T) -> T {
    if first { a } else { b }
}

#[offload]
pub fn twice<T: Offload>(start: T, step: impl Fn(T) -> T) -> T {
    step(step(start))
}

#[offload]
pub fn horner<F: Real, const N: usize>(x: F, coefficients: [F; N]) -> F {
    coefficients.iter().fold(F::ZERO, |sum, &coefficient| sum * x + coefficient)
}

#[offload]
pub fn mix<I: Int>(a: I, b: I) -> I {
    (a ^ b >> 1).wrapping_mul(I::MAX / I::from_usize(5)).rotate_left(3).midpoint(b)
}

#[offload]
pub fn bump<I: Int>(counter: &mut I) -> I {
    *counter = counter.wrapping_add(I::ONE);
    *counter
}

/// One call at each level, with work before it and after it.
#[offload]
pub fn nest<T: Offload + Copy>(
    depth: u8,
    start: T,
    down: &impl Fn(T) -> T,
    up: &impl Fn(T, T) -> T,
) -> T {
    if depth == 0 { start } else { up(start, nest(depth - 1, down(start), down, up)) }
}

/// Calls in a loop, which pass on a reference into their caller.
#[offload]
pub fn visit<T: Offload + Copy>(depth: u8, node: &T, child: &mut impl FnMut(T, u8) -> T) {
    for number in 0..depth {
        visit(depth - 1, &child(*node, number), child);
    }
}

#[offload]
pub trait Rule {
    fn apply(&self, word: u64) -> u64;

    fn inner(&self) -> Option<&dyn Rule> {
        None
    }
}

pub type Rules = [Box<dyn Rule>];

#[offload]
impl Rule for u16 {
    fn apply(&self, word: u64) -> u64 {
        word * u64::from(*self)
    }
}

#[offload]
impl Rule for Vec<i8> {
    fn apply(&self, word: u64) -> u64 {
        self[word as usize % 4] as u64
    }
}

#[offload]
impl Rule for [Box<dyn Rule>; 2] {
    fn apply(&self, word: u64) -> u64 {
        self.iter().fold(word, |word, rule| rule.apply(word) ^ (word >> 9))
    }

    fn inner(&self) -> Option<&dyn Rule> {
        Some(&*self[1])
    }
}

/// Four objects. One can overflow, one can index out of bounds, and two hold others.
pub fn rules() -> Vec<Box<dyn Rule>> {
    let both = |pair: [Box<dyn Rule>; 2]| Box::new(pair);
    let (scale, table) = (|by: u16| Box::new(by), || Box::new(vec![7i8, -1, 0]));
    vec![scale(3), table(), both([table(), scale(0)]), both([scale(1), both([scale(2), table()])])]
}
