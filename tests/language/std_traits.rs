//! The user's impls of the traits of `std`.

use std::cmp::Ordering;
use std::iter::Sum;

use offload::prelude::*;
use offload_tests::{assert_panics, on_copying_devices};

use crate::digits;

agree_with_native!(
    derived_comparisons,
    marked_comparisons,
    conversions,
    clones,
    own_iterator_and_sum
);
on_copying_devices!(an_unmarked_comparison_is_refused, a_comparison_with_another_type_is_refused);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
// A list may be split.
#[derive(Offload)]
enum Reading<T> {
    Missing,
    Value(T, bool),
}

#[offload]
fn derived_comparisons(seed: u32) -> ([bool; 6], Option<Ordering>) {
    let read = |x: i32| match x {
        ..0 => Reading::Missing,
        0 | 1 => Reading::Value(f32::NAN, true),
        _ => Reading::Value((x / 3) as f32, x % 2 == 0),
    };
    let [a, b] = digits(seed).map(read);
    ([a == b, a != b, a < b, a <= b, a > b, a >= b], a.partial_cmp(&b))
}

/// Ordered by its distance alone, and backwards.
#[derive(Clone, Copy, Debug, Eq, Offload)]
struct Candidate {
    id: usize,
    distance: i32,
}

#[offload]
impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.distance == other.distance
    }
}

#[offload]
impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[offload]
impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        other.distance.cmp(&self.distance)
    }
}

#[offload]
fn marked_comparisons(seed: u32) -> ([bool; 4], [usize; 3]) {
    let distances = digits::<4>(seed);
    let mut all @ [a, b, c, _] =
        [0, 1, 2, 3].map(|id| Candidate { id, distance: distances[id] / 3 });
    let tests = [a == b, a < b, Some((a, 1)) >= Some((c, 2)), all[1..].contains(&a)];
    let best = all.iter().max().unwrap().id;
    all.sort();
    (tests, [best, all[0].id, std::cmp::min(b, c).id])
}

// #[derive(PartialEq)]
#[derive(Clone, Copy, Offload)]
struct Angle(u32);

impl PartialEq for Angle {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 360 == other.0 % 360
    }
}

impl PartialEq<u32> for Angle {
    fn eq(&self, other: &u32) -> bool {
        self.0 % 360 == *other
    }
}

#[offload]
fn an_unmarked_comparison_is_refused() {
    assert_panics(&["impl PartialEq for Angle", "#[offload]", "std_traits.rs"], || {
        let mut turns = 0;
        #[offload(reduction(+: turns))]
        for degrees in 0..720 {
            turns += ([Angle(degrees)] == [Angle(0)]) as u32;
        }
        turns
    });
}

#[offload]
fn a_comparison_with_another_type_is_refused() {
    assert_panics(&["cannot compare a `Angle` with a `u32`"], || {
        let mut turns = 0;
        #[offload(reduction(+: turns))]
        for degrees in 0..720 {
            turns += (Angle(degrees) == degrees) as u32;
        }
        turns
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
struct Pair<T>(T, T);

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
enum Fault {
    Negative(i32),
    Odd,
}

#[offload]
impl<T: Copy> From<[T; 2]> for Pair<T> {
    fn from([a, b]: [T; 2]) -> Self {
        Pair(b, a)
    }
}

#[offload]
impl From<Pair<i32>> for f64 {
    fn from(pair: Pair<i32>) -> f64 {
        f64::from(pair.0) / 4.0
    }
}

#[offload]
impl From<i32> for Fault {
    fn from(value: i32) -> Self {
        Self::Negative(value)
    }
}

#[offload]
impl TryFrom<i32> for Pair<u8> {
    type Error = Fault;
    fn try_from(value: i32) -> Result<Self, Self::Error> {
        let size = u8::try_from(value).map_err(|_| value)?;
        if size % 2 == 1 { Err(Fault::Odd) } else { Ok(Pair(size / 2, size / 2)) }
    }
}

#[offload]
fn conversions(seed: u32) -> (Pair<i32>, f64, Result<Pair<u8>, Fault>) {
    let pair = Pair::from(digits(seed));
    (pair, pair.into(), pair.1.try_into())
}

#[derive(Debug, PartialEq, Offload)]
struct Generation(u32);

#[offload]
impl Clone for Generation {
    fn clone(&self) -> Self {
        Generation(self.0 + 1)
    }
}

#[derive(Clone, Offload)]
struct Cell {
    genes: [i32; 2],
    parents: [Option<Generation>; 2],
}

#[offload]
fn clones(seed: u32) -> (i32, u32) {
    let cell = Cell { genes: digits(seed), parents: [None, Some(Generation(seed))] };
    let child = cell.clone();
    let grandchild = Clone::clone(&child);
    (
        child.genes[0] + cell.genes[1],
        grandchild.parents.iter().flatten().map(|parent| parent.0).sum(),
    )
}

#[derive(Offload)]
struct Collatz(u32);

#[offload]
impl Iterator for Collatz {
    type Item = u32;
    fn next(&mut self) -> Option<Self::Item> {
        self.0 = match self.0 {
            0 | 1 => return None,
            n if n % 2 == 0 => n / 2,
            n => 3 * n + 1,
        };
        Some(self.0)
    }
}

#[offload]
impl<T: Int> Sum for Pair<T> {
    fn sum<I: Iterator<Item = Self>>(pairs: I) -> Self {
        pairs.fold(Pair(T::ZERO, T::ZERO), |a, b| Pair(a.0 + b.0, a.1.max(b.1)))
    }
}

#[offload]
fn own_iterator_and_sum(seed: u32) -> (Pair<u32>, Option<u32>, u32) {
    let (mut orbit, mut steps) = (Collatz(seed), 0);
    let odd = orbit.find(|n| n % 2 == 1);
    for _ in orbit {
        steps += 1;
    }
    (Collatz(seed).map(|n| Pair(1, n)).sum(), odd, steps)
}
