//! What a `Uniform` keeps for each type of number, and how it draws from that.

use rand::distr::uniform::{Error, SampleUniform};

use super::draws::{high_product_32, high_product_64};
use super::{long_word, word};
use crate::{Offload, offload};

plain_enum!(Error: EmptyRange NonFinite);

#[offload]
#[diagnostic::on_unimplemented(message = "offloaded code cannot draw a `{Self}` from a range")]
pub trait Ranged: SampleUniform + Offload + Copy {
    /// It is laid out as the crate's sampler of this type.
    type State: Copy;

    fn prepared(low: Self, high: Self, is_inclusive: bool) -> Result<Self::State, Error>;
    fn drawn_by<G>(state: Self::State, generator: &mut G) -> Self;
}

macro_rules! floats {
    ($($ty:ident $draw:ident $bits:literal $kept:literal;)*) => {$(
        #[offload]
        impl Ranged for $ty {
            /// The start and the scale.
            type State = [$ty; 2];

            fn prepared(low: $ty, high: $ty, is_inclusive: bool) -> Result<[$ty; 2], Error> {
                if low.is_finite() && high.is_finite() && (low > high || low == high && !is_inclusive) {
                    return Err(Error::EmptyRange);
                }
                let (width, largest) = (high - low, 1.0 - $ty::EPSILON);
                if !width.is_finite() {
                    return Err(Error::NonFinite);
                }
                let mut scale = if is_inclusive { width / largest } else { width };
                while scale * largest + low > high {
                    scale = $ty::from_bits(scale.to_bits() - 1);
                }
                Ok([low, scale])
            }

            fn drawn_by<G>([low, scale]: [$ty; 2], generator: &mut G) -> $ty {
                ($draw(generator) >> const { $bits - $kept }) as $ty / const { (1u64 << $kept) as $ty } * scale + low
            }
        }
    )*};
}

floats!(f32 word 32 23; f64 long_word 64 52;);

macro_rules! integers {
    ($($word:ident $draw:ident $high:ident: $($ty:ident $unsigned:ident),*;)*) => {$($(
        #[offload]
        #[allow(clippy::unnecessary_cast, reason = "for one of the types")]
        impl Ranged for $ty {
            /// The start, the number of values (0 for all), and the least remainder that is accepted.
            type State = [$ty; 3];

            fn prepared(low: $ty, high: $ty, is_inclusive: bool) -> Result<[$ty; 3], Error> {
                if low > high || low == high && !is_inclusive {
                    return Err(Error::EmptyRange);
                }
                let count = high.wrapping_sub(low).wrapping_add(is_inclusive as $ty) as $unsigned as $word;
                Ok([low, count as $ty, count.wrapping_neg().checked_rem(count).unwrap_or(0) as $ty])
            }

            // Lemire's method.
            fn drawn_by<G>([low, count, least]: [$ty; 3], generator: &mut G) -> $ty {
                let (count, least) = (count as $unsigned as $word, least as $unsigned as $word);
                loop {
                    let draw = $draw(generator);
                    if draw.wrapping_mul(count) >= least {
                        return if count == 0 { draw as $ty } else { low.wrapping_add($high(draw, count) as $ty) };
                    }
                }
            }
        }
    )*)*};
}

integers! {
    u32 word high_product_32: u8 u8, i8 u8, u16 u16, i16 u16, u32 u32, i32 u32;
    u64 long_word high_product_64: u64 u64, i64 u64;
}

/// That of a `u64`, or of a `u32` if the range allows.
#[derive(Clone, Copy, Offload)]
#[repr(C)]
pub struct OfUsize {
    state: [u64; 3],
    is_wide: bool,
}

#[offload]
impl Ranged for usize {
    type State = OfUsize;

    fn prepared(low: usize, high: usize, is_inclusive: bool) -> Result<OfUsize, Error> {
        let wide = u64::prepared(low as u64, high as u64, is_inclusive)?;
        let last = high - !is_inclusive as usize;
        if last >> 32 != 0 {
            return Ok(OfUsize { state: wide, is_wide: true });
        }
        let state = u32::prepared(low as u32, last as u32, true)?.map(u64::from);
        Ok(OfUsize { state, is_wide: false })
    }

    fn drawn_by<G>(OfUsize { state, is_wide }: OfUsize, generator: &mut G) -> usize {
        match is_wide {
            true => u64::drawn_by(state, generator) as usize,
            false => u32::drawn_by(state.map(|word| word as u32), generator) as usize,
        }
    }
}
