//! Compares one variable's contents on two sides, number by number.

use super::leaves::{Leaf, leaves, route_name};
use super::report::{DifferenceKind, Mismatch};
use super::snapshot::Piece;
use super::tolerance::{Tolerance, epsilon};
use crate::data::shape::Contents;
use crate::ir::{Path, Scalar};

/// A piece, and what it holds on each side.
pub type Pair<'a> = (&'a Piece, [&'a Contents; 2]);

/// A mismatch, and the position of its number.
#[derive(Clone)]
pub struct Located {
    pub mismatch: Mismatch,
    pub position: Option<(Path, Vec<usize>)>,
}

pub struct Outcome {
    pub kind: DifferenceKind,
    pub differing: usize,
    pub cells: usize,
    pub first: Located,
    pub worst: Located,
}

/// One number that is beyond the tolerance.
#[derive(Clone, Copy)]
struct Deviation<'a> {
    piece: &'a Piece,
    cell: usize,
    leaf: &'a Leaf,
    sides: [&'a [u8]; 2],
}

/// Runs of this many cells are first compared as bytes.
const RUN: usize = 1024;
/// How far rounding or a missing item may move an item of a sorted list.
const DRIFT: usize = 64;

/// The largest finite float on the first side.
fn scale(pairs: &[Pair], leaves: &[Leaf]) -> f64 {
    let mut scale = 0.0;
    for leaf in leaves.iter().filter(|leaf| leaf.scalar.is_float()) {
        for cell in pairs.iter().flat_map(|(piece, [a, _])| a.bytes.chunks(piece.cell.size)) {
            let size = leaf.value(cell).abs();
            if size > scale && size.is_finite() {
                scale = size;
            }
        }
    }
    scale
}

/// The largest finite distance between two floats at the same position.
pub fn largest_distance(piece: &Piece, [a, b]: [&Contents; 2]) -> f64 {
    let (size, mut leaves) = (piece.cell.size.max(1), leaves(piece.cell));
    let cells = |side| match piece.is_list {
        true => sorted(side, size, &leaves),
        false => side.chunks(size).collect(),
    };
    let (a, b) = (cells(&a.bytes), cells(&b.bytes));
    leaves.retain(|leaf| leaf.scalar.is_float());
    let within = |(a, b)| leaves.iter().map(move |leaf| (leaf.value(a) - leaf.value(b)).abs());
    a.into_iter()
        .zip(b)
        .flat_map(within)
        .filter(|distance| distance.is_finite())
        .fold(0.0, f64::max)
}

/// The pairs are pieces of one variable. `tolerance` gets a float type and the variable's scale.
pub fn compare(pairs: &[Pair], tolerance: &dyn Fn(Scalar, f64) -> Tolerance) -> Option<Outcome> {
    if pairs.iter().all(|(_, [a, b])| a == b) {
        return None;
    }
    // Items with no bytes all count as dropped.
    let (size, leaves) = (pairs[0].0.cell.size.max(1), leaves(pairs[0].0.cell));
    let scale = scale(pairs, &leaves);
    let (single, double) = (tolerance(Scalar::F32, scale), tolerance(Scalar::F64, scale));
    let agrees = |leaf: &Leaf, a: &[u8], b: &[u8]| match leaf.scalar {
        Scalar::F32 => single.accepts(leaf.scalar, leaf.value(a), leaf.value(b)),
        Scalar::F64 => double.accepts(leaf.scalar, leaf.value(a), leaf.value(b)),
        _ => leaf.bits(a) == leaf.bits(b),
    };
    let cells = pairs.iter().map(|(_, [a, _])| a.bytes.len() / size).sum();
    let (mut differing, mut found) = (0, None::<(Deviation, Deviation)>);
    for &(piece, [a, b]) in pairs {
        let unequal: Box<dyn Iterator<Item = (usize, [&[u8]; 2])>> = if piece.is_list {
            let pushes = [a, b].map(|side| side.bytes.len() / size + side.dropped);
            if pushes[0] != pushes[1] {
                return Some(unequal_lists(piece, pushes, cells));
            }
            // Which items a full list keeps is unspecified.
            let items = [a, b].map(|side| if side.dropped == 0 { &side.bytes[..] } else { &[] });
            let same = |a: &[u8], b: &[u8]| leaves.iter().all(|leaf| agrees(leaf, a, b));
            Box::new(unmatched(items.map(|bytes| sorted(bytes, size, &leaves)), same).enumerate())
        } else {
            let runs = a.bytes.chunks(RUN * size).zip(b.bytes.chunks(RUN * size)).enumerate();
            Box::new(runs.filter(|(_, (a, b))| a != b).flat_map(|(run, (a, b))| {
                (run * RUN..).zip(a.chunks(size).zip(b.chunks(size)).map(<[_; 2]>::from))
            }))
        };
        for (cell, sides @ [a, b]) in unequal.filter(|(_, [a, b])| a != b) {
            let mut deviations = leaves.iter().filter(|leaf| !agrees(leaf, a, b)).peekable();
            differing += usize::from(deviations.peek().is_some());
            for deviation in deviations.map(|leaf| Deviation { piece, cell, leaf, sides }) {
                let (_, worst) = found.get_or_insert((deviation, deviation));
                if deviation.severity() > worst.severity() {
                    *worst = deviation;
                }
                // The fields of different variants have nothing to do with each other.
                if deviation.leaf.tag_of.is_some() {
                    break;
                }
            }
        }
    }
    let (first, worst) = found?;
    Some(Outcome {
        kind: worst.kind(scale),
        differing,
        cells,
        first: first.locate(),
        worst: worst.locate(),
    })
}

fn unequal_lists(piece: &Piece, pushes: [usize; 2], cells: usize) -> Outcome {
    let cell = format!("the number of pushes to {}", piece.at.name);
    let mismatch =
        Mismatch { cell, values: pushes.map(|count| count.to_string()), ..Mismatch::default() };
    let (first, differing) = (Located { mismatch, position: None }, pushes[0].abs_diff(pushes[1]));
    Outcome { kind: DifferenceKind::Real, differing, cells, worst: first.clone(), first }
}

/// By integers first, which rounding does not reorder.
fn sorted<'a>(bytes: &'a [u8], size: usize, leaves: &[Leaf]) -> Vec<&'a [u8]> {
    let mut keys = Vec::from_iter(leaves);
    keys.sort_by_key(|leaf| leaf.scalar.is_float());
    let mut items = Vec::from_iter(bytes.chunks(size));
    items.sort_by_cached_key(|item| Vec::from_iter(keys.iter().map(|leaf| leaf.rank(item))));
    items
}

/// The items of two sorted lists that have no partner, paired up in order.
fn unmatched(
    [mut a, b]: [Vec<&[u8]>; 2],
    same: impl Fn(&[u8], &[u8]) -> bool,
) -> impl Iterator<Item = [&[u8]; 2]> {
    let (mut b, mut next) = (Vec::from_iter(b.into_iter().map(Some)), 0usize);
    a.retain(|item| {
        let mut near = (next..next + DRIFT).chain((next.saturating_sub(DRIFT)..next).rev());
        let partner = near
            .find(|&index| b.get(index).copied().flatten().is_some_and(|other| same(item, other)));
        next = partner.unwrap_or(next) + 1;
        partner.and_then(|index| b[index].take()).is_none()
    });
    a.into_iter().zip(b.into_iter().flatten()).map(<[_; 2]>::from)
}

impl Deviation<'_> {
    fn values(&self) -> [f64; 2] {
        self.sides.map(|cell| self.leaf.value(cell))
    }

    fn distance(&self) -> f64 {
        match self.leaf.scalar.is_float() {
            true => (self.values()[0] - self.values()[1]).abs(),
            false => self.steps() as f64,
        }
    }

    fn steps(&self) -> u64 {
        self.leaf.rank(self.sides[0]).abs_diff(self.leaf.rank(self.sides[1])) as u64
    }

    /// NaN is worst, then whatever cannot be rounding, then the distance.
    fn severity(&self) -> (bool, bool, u64) {
        let distance = self.distance();
        (
            distance.is_nan(),
            !self.leaf.scalar.is_float(),
            if distance.is_nan() { 0 } else { distance.to_bits() },
        )
    }

    fn kind(&self, scale: f64) -> DifferenceKind {
        let (distance, scalar) = (self.distance(), self.leaf.scalar);
        match scalar.is_float() && distance <= epsilon(scalar).sqrt() * scale {
            _ if distance.is_nan() => DifferenceKind::NanAgainstNumber,
            true if self.piece.is_combined => DifferenceKind::ReductionOrder,
            true => DifferenceKind::Rounding,
            false => DifferenceKind::Real,
        }
    }

    fn locate(&self) -> Located {
        let (Deviation { piece, cell, leaf, sides }, [a, b]) = (*self, self.values());
        let absolute = Some(self.distance()).filter(|d| d.is_finite() && !leaf.is_restricted());
        let mismatch = Mismatch {
            cell: piece.cell_name(cell) + &route_name(piece.cell, &leaf.steps, &leaf.indices),
            values: sides.map(|cell| leaf.display(cell)),
            absolute,
            relative: absolute.map(|distance| distance / a.abs().max(b.abs())),
            ulps: (leaf.scalar.is_float() && !self.distance().is_nan()).then(|| self.steps()),
            iteration: None,
        };
        let path = leaf.steps.iter().fold(piece.path.clone(), |path, step| path.join(*step));
        let position = (path, [piece.indices(cell), leaf.indices.clone()].concat());
        Located { mismatch, position: (!piece.is_list && !piece.is_combined).then_some(position) }
    }
}
