//! The ways in which `rand` draws a value from a generator's words.

use super::{long_word, word};
use crate::{Offload, offload};

#[offload]
#[diagnostic::on_unimplemented(
    message = "offloaded code cannot draw a `{Self}`",
    note = "draw numbers or `bool`s, and build it from those"
)]
pub trait Drawn: Offload + Sized {
    fn drawn<G>(generator: &mut G) -> Self;
}

#[offload]
#[diagnostic::on_unimplemented(message = "offloaded code cannot draw a `{Self}` from a range")]
pub trait DrawnBetween: Offload + PartialOrd + Copy {
    /// The range is not empty.
    fn between<G>(generator: &mut G, low: Self, high: Self, is_inclusive: bool) -> Self;
}

#[offload]
impl Drawn for bool {
    fn drawn<G>(generator: &mut G) -> bool {
        word(generator) >> 31 == 1
    }
}

#[offload]
impl<T: Drawn, const N: usize> Drawn for [T; N] {
    fn drawn<G>(generator: &mut G) -> [T; N] {
        std::array::from_fn(|_| T::drawn(generator))
    }
}

macro_rules! tuples {
    ($($($part:ident)*;)*) => {$(
        #[offload]
        impl<$($part: Drawn),*> Drawn for ($($part,)*) {
            fn drawn<G>(generator: &mut G) -> Self { ($($part::drawn(generator),)*) }
        }
    )*};
}

tuples!(A B; A B C; A B C D;);

/// A multiple of the float's epsilon in 0..1 for a range, and otherwise of half that.
macro_rules! floats {
    ($($ty:ident $draw:ident $bits:literal $kept:literal;)*) => {$(
        #[offload]
        impl Drawn for $ty {
            fn drawn<G>(generator: &mut G) -> $ty {
                ($draw(generator) >> const { $bits - $kept - 1 }) as $ty / const { (2u64 << $kept) as $ty }
            }
        }

        #[offload]
        impl DrawnBetween for $ty {
            fn between<G>(generator: &mut G, low: $ty, high: $ty, _: bool) -> $ty {
                assert!((high - low).is_finite(), "called `Result::unwrap()` on an `Err` value: NonFinite");
                ($draw(generator) >> const { $bits - $kept }) as $ty / const { (1u64 << $kept) as $ty } * (high - low) + low
            }
        }
    )*};
}

floats!(f32 word 32 23; f64 long_word 64 52;);

#[offload]
pub fn high_product_32(a: u32, b: u32) -> u32 {
    ((a as u64).wrapping_mul(b as u64) >> 32) as u32
}

#[offload]
pub fn high_product_64(left: u64, right: u64) -> u64 {
    let (a, b, c, d) = (left >> 32, left & 0xffffffff, right >> 32, right & 0xffffffff);
    let middle = a.wrapping_mul(d).wrapping_add(b.wrapping_mul(d) >> 32);
    let other_middle = b.wrapping_mul(c).wrapping_add(middle & 0xffffffff);
    a.wrapping_mul(c).wrapping_add(middle >> 32).wrapping_add(other_middle >> 32)
}

macro_rules! integers {
    ($($below:ident $word:ident $draw:ident $high:ident: $($ty:ident $unsigned:ident),*;)*) => {$(
        /// Canon's method: the high half of a product, with a carry from one more draw if that can
        /// matter. `count` is not zero.
        #[offload]
        fn $below<G>(generator: &mut G, draw: $word, count: $word) -> $word {
            let (offset, rest) = ($high(draw, count), draw.wrapping_mul(count));
            let carries = rest > count.wrapping_neg() && rest.overflowing_add($high($draw(generator), count)).1;
            offset.wrapping_add(carries as $word)
        }

        $(
            #[offload]
            #[allow(clippy::unnecessary_cast, reason = "for one of the types")]
            impl Drawn for $ty {
                fn drawn<G>(generator: &mut G) -> $ty { $draw(generator) as $ty }
            }

            #[offload]
            #[allow(clippy::unnecessary_cast, reason = "for one of the types")]
            impl DrawnBetween for $ty {
                fn between<G>(generator: &mut G, low: $ty, high: $ty, is_inclusive: bool) -> $ty {
                    let count = high.wrapping_sub(low).wrapping_add(is_inclusive as $ty) as $unsigned as $word;
                    let draw = $draw(generator);
                    if count == 0 { draw as $ty } else { low.wrapping_add($below(generator, draw, count) as $ty) }
                }
            }
        )*
    )*};
}

integers! {
    below_32 u32 word high_product_32: u8 u8, i8 u8, u16 u16, i16 u16, u32 u32, i32 u32;
    below_64 u64 long_word high_product_64: u64 u64, i64 u64;
}

/// As on a 32-bit machine, if the range allows.
#[offload]
impl DrawnBetween for usize {
    fn between<G>(generator: &mut G, low: usize, high: usize, is_inclusive: bool) -> usize {
        match high >> 32 {
            0 => u32::between(generator, low as u32, high as u32, is_inclusive) as usize,
            _ => u64::between(generator, low as u64, high as u64, is_inclusive) as usize,
        }
    }
}
