//! Spellings that people reach for, and that need more of the library than their plainest form.

use std::cmp::{Ordering, Reverse};
use std::num::{TryFromIntError, Wrapping};
use std::ops::{Add, BitOr, RangeInclusive};

use offload::prelude::*;

use crate::digits;

agree_with_native!(
    functions_as_values,
    capitals_for_variables,
    a_generator_that_may_be_unsized,
    wrappers_of_std,
    late_and_nested_coercions,
    searches_in_a_flattened_iterator,
    folds_that_fail,
    more_iterators,
    more_slice_methods,
    more_integer_methods,
    a_newtype_with_conversions,
    operators_of_an_associated_type,
);

#[offload]
fn square(x: f64) -> f64 {
    x * x
}

#[offload]
fn twice(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    f(f(x))
}

#[offload]
#[allow(clippy::needless_borrows_for_generic_args)]
fn functions_as_values(seed: u32) -> ([f64; 4], u32) {
    let x = f64::from(seed);
    let named = square;
    let results = [twice(f64::sqrt, x), twice(Id::halve, x), twice(&square, x), named(x)];
    (results, [3, seed].into_iter().fold(0, Ord::max))
}

#[offload]
#[allow(non_snake_case)]
fn capitals_for_variables(N: u32) -> u32 {
    let (Re, Pr) = (N + 1, 2);
    let T: u32 = Re * Pr;
    [1, 2].iter().map(|&X| X * T).sum()
}

#[offload]
trait Generator {
    fn draw(&mut self) -> u32;
}

#[offload]
impl Generator for Wrapping<u32> {
    fn draw(&mut self) -> u32 {
        *self = *self * Wrapping(747_796_405) + Wrapping(2_891_336_453);
        *self ^= *self >> 35;
        (!*self - (-*self << 3)).0
    }
}

#[offload]
fn roll<G: Generator + ?Sized>(generator: &mut G) -> u32 {
    generator.draw() % 6
}

#[offload]
fn a_generator_that_may_be_unsized(seed: u32) -> [u32; 4] {
    let mut generator = Wrapping(seed);
    std::array::from_fn(|_| roll(&mut generator))
}

#[offload]
fn around(centre: u32) -> RangeInclusive<u32> {
    centre.saturating_sub(1)..=centre + 1
}

#[offload]
fn wrappers_of_std(seed: u32) -> ([i32; 6], u32) {
    let mut sorted = digits(seed);
    sorted.sort_by_key(|&digit| Reverse(digit));
    (sorted, around(seed).sum::<u32>() + around(seed).end())
}

#[offload]
#[allow(clippy::needless_late_init)]
fn late_and_nested_coercions(seed: u32) -> [i32; 3] {
    let (short, long) = (digits::<2>(seed), digits::<3>(seed + 1));
    let late: &[i32];
    if seed < 9 {
        late = &short;
    } else {
        late = &long;
    }
    let both: [&[i32]; 2] = [&short, &long];
    let pair: (&[i32], i32) = if seed < 20 { (&short, 1) } else { (&long, 2) };
    [late.iter().sum(), both[seed as usize % 2].iter().sum(), pair.0[1] + pair.1]
}

#[offload]
fn searches_in_a_flattened_iterator(seed: u32) -> ([Option<i32>; 4], Option<usize>, [bool; 2]) {
    let rows = [digits::<3>(seed), digits(seed + 1)];
    let cells = || rows.iter().flat_map(|row| &row[..seed as usize % 4]).copied();
    (
        [cells().max(), cells().min_by_key(|x| x.abs()), cells().find(|&x| x > 2), cells().nth(3)],
        cells().position(|x| x < 0),
        [cells().any(|x| x == 1), cells().all(|x| x < 5)],
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
struct Negative;

#[offload]
impl From<TryFromIntError> for Negative {
    fn from(_: TryFromIntError) -> Negative {
        Negative
    }
}

#[offload]
fn folds_that_fail(seed: u32) -> (Result<u8, Negative>, Option<()>) {
    let values = digits::<3>(seed);
    (
        values.iter().try_fold(0, |sum, &value| Ok(sum + u8::try_from(value)?)),
        values.iter().try_for_each(|&value| (value < 6).then_some(())),
    )
}

#[offload]
fn more_iterators(seed: u32) -> [i32; 5] {
    let values = digits::<7>(seed);
    let (mut rest, mut rises) = (values.iter().peekable(), 0);
    while let Some(value) = rest.next() {
        rises += i32::from(rest.peek().is_some_and(|next| *next > value));
        rest.next_if(|next| *next == value);
    }
    let mut state = values[0];
    let counted = std::iter::from_fn(|| {
        state += 1;
        (state < 5).then_some(state)
    });
    [
        rises,
        counted.sum(),
        values.chunks_exact(3).remainder()[0] + values.iter().skip(seed as usize).len() as i32,
        std::iter::repeat_n(values[1], 3).rfold(0, |sum, value| 2 * sum + value),
        values.iter().rfind(|&&value| value > 3).map_or(0, |&value| value),
    ]
}

#[offload]
fn more_slice_methods(seed: u32) -> (i32, [i32; 7], bool) {
    let (mut values, mut other) = (digits::<7>(seed), digits::<2>(seed + 1));
    let median = *digits::<7>(seed).select_nth_unstable(3).1;
    values.copy_within(1..4, seed as usize % 5);
    values[5..].swap_with_slice(&mut other);
    (median, values, other.is_sorted_by(|a, b| a > b))
}

#[offload]
fn more_integer_methods(seed: u32) -> ([i8; 2], [(u8, bool); 2], Option<char>) {
    let (a, b) = ((seed * 53) as u8, (seed * 91) as i8);
    (
        [b.saturating_add_unsigned(a), b.saturating_sub_unsigned(a)],
        [a.overflowing_add_signed(b), a.overflowing_shl(seed)],
        char::from_u32(seed << 11),
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Offload)]
struct Id(u32);

#[offload]
impl Id {
    fn halve(x: f64) -> f64 {
        x / 2.0
    }

    fn position(self, side: Ordering) -> u32 {
        self.0 + u32::from(side.is_lt())
    }

    fn at_least(self, least: impl Into<Id>) -> Id {
        self.max(least.into())
    }
}

#[offload]
impl BitOr<u32> for Id {
    type Output = Masked;

    fn bitor(self, mask: u32) -> Self::Output {
        Self::Output { bits: self.0 | mask }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
struct Masked {
    bits: u32,
}

#[offload]
fn a_newtype_with_conversions(seed: u32) -> Masked {
    Id(seed).at_least(Id(7)) | Id(16).position(Ordering::Less)
}

#[offload]
trait Field {
    type Value: Add<Output = Self::Value>;

    fn at(&self, x: u32) -> Self::Value;

    fn mirrored(&self, x: u32) -> Self::Value {
        self.at(x) + self.at(100 - x)
    }
}

#[offload]
impl Field for Id {
    type Value = u32;

    fn at(&self, x: u32) -> u32 {
        self.0 * x * x
    }
}

#[offload]
fn operators_of_an_associated_type(seed: u32) -> u32 {
    Id(3).mirrored(seed)
}
