//! Sums of products of atoms, modulo 2^64.

use std::collections::BTreeMap;

/// A value that is not looked into.
pub type Atom = usize;

/// The coefficient of each product, whose atoms are sorted. None is 0.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct Polynomial(BTreeMap<Vec<Atom>, i64>);

/// Beyond these, a product becomes an atom.
const MAX_TERMS: usize = 64;
const MAX_DEGREE: usize = 8;

impl Polynomial {
    pub fn constant(value: i64) -> Polynomial {
        Polynomial::default().with(Vec::new(), value)
    }

    pub fn atom(atom: Atom) -> Polynomial {
        Polynomial::default().with(vec![atom], 1)
    }

    fn with(mut self, product: Vec<Atom>, coefficient: i64) -> Polynomial {
        match self.0.remove(&product).unwrap_or(0).wrapping_add(coefficient) {
            0 => {}
            sum => _ = self.0.insert(product, sum),
        }
        self
    }

    /// `self + scale * other`.
    pub fn plus(&self, scale: i64, other: &Polynomial) -> Polynomial {
        other.0.iter().fold(self.clone(), |sum, (product, c)| {
            sum.with(product.clone(), c.wrapping_mul(scale))
        })
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let degree = |of: &Polynomial| of.0.keys().map(Vec::len).max().unwrap_or(0);
        if self.0.len() * other.0.len() > MAX_TERMS || degree(self) + degree(other) > MAX_DEGREE {
            return None;
        }
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        Some(pairs.fold(Polynomial::default(), |sum, ((left, a), (right, b))| {
            let mut product = [&left[..], right].concat();
            product.sort_unstable();
            sum.with(product, a.wrapping_mul(*b))
        }))
    }

    /// What varies, and the constant.
    pub fn split(&self) -> (Polynomial, i64) {
        let mut varying = self.clone();
        let constant = varying.0.remove(&[][..]).unwrap_or(0);
        (varying, constant)
    }

    pub fn as_constant(&self) -> Option<i64> {
        let (varying, constant) = self.split();
        varying.0.is_empty().then_some(constant)
    }

    /// The greatest power of two that it is sure to be a multiple of.
    pub fn even_divisor(&self) -> i64 {
        1 << self.0.values().fold(1 << 62, |all, coefficient| all | coefficient).trailing_zeros()
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.keys().flatten().copied()
    }

    /// What it gains when an atom gains 1, if it is linear in that.
    pub fn slope(&self, atom: Atom) -> Polynomial {
        self.0.iter().fold(Polynomial::default(), |slope, (product, &coefficient)| {
            match product.iter().position(|factor| *factor == atom) {
                Some(at) => slope.with([&product[..at], &product[at + 1..]].concat(), coefficient),
                None => slope,
            }
        })
    }

    /// With each atom replaced, unless that gets too large.
    pub fn substituted(&self, by: &impl Fn(Atom) -> Polynomial) -> Option<Polynomial> {
        self.0.iter().try_fold(Polynomial::default(), |sum, (product, &coefficient)| {
            let product = product
                .iter()
                .try_fold(Polynomial::constant(1), |all, &atom| all.times(&by(atom)))?;
            Some(sum.plus(coefficient, &product))
        })
    }
}
