//! The order of numbers of any type, as that of unsigned integers.

use crate::__rt::Bits;
use crate::data::number::Number;
use crate::prelude::*;

/// The bits to flip in a number with no sign, and in one with a sign.
#[inline(always)]
fn flips<T: Number>() -> [u64; 2] {
    let (ty, sign) = (T::__SCALAR, 1 << (T::__SCALAR.bits() - 1));
    match (ty.is_float(), ty.is_signed()) {
        (true, _) => [sign, sign | (sign - 1)],
        (_, true) => [sign; 2],
        _ => [0; 2],
    }
}

/// An integer that is ordered as the number is.
#[inline(always)]
pub fn rank<T: Number>(number: T) -> u64 {
    let bits = Bits::of(number);
    bits ^ flips::<T>()[(bits >> (T::__SCALAR.bits() - 1)) as usize]
}

/// The last number in the order. Each of its digits is the greatest.
pub fn greatest<T: Number>() -> T {
    T::__from_word(!flips::<T>()[0])
}

/// One byte of [`rank`].
#[derive(Clone, Copy, PartialEq, Offload)]
pub struct Digit {
    shift: u32,
    /// What the byte is flipped by, and what more if the number has this bit.
    flip: u32,
    flip_if_negative: u32,
    /// It is 0 for integers, so a kernel that is specialised on it has no test.
    pub sign: u64,
}

impl Digit {
    pub fn new<T: Number>(byte: usize) -> Digit {
        let shift = 8 * byte as u32;
        let [flip, other] = flips::<T>().map(|all| (all >> shift) as u32);
        let sign = u64::from(T::__SCALAR.is_float()) << (T::__SCALAR.bits() - 1);
        Digit { shift, flip, flip_if_negative: flip ^ other, sign }
    }
}

#[offload]
impl Digit {
    pub fn of<T: Number>(self, number: T) -> usize {
        let bits = Bits::of(number);
        let more = if bits & self.sign == 0 { 0 } else { self.flip_if_negative };
        (bits.wrapping_shr(self.shift) as u32 ^ self.flip ^ more) as u8 as usize
    }
}

/// The bits that are set in any of some keys, and those that are set in all of them.
pub type Spread = (u64, u64);

#[offload]
pub fn spread_of<T: Number>(keys: View<T>) -> Spread {
    let (mut any, mut all) = (0, u64::MAX);
    #[offload(reduction(|: any), reduction(&: all))]
    for i in 0..keys.len() {
        let bits = Bits::of(keys[i]);
        any |= bits;
        all &= bits;
    }
    (any, all)
}

#[offload]
pub fn joined(spreads: View<Spread>) -> Spread {
    let (mut any, mut all) = (0, u64::MAX);
    #[offload(reduction(|: any), reduction(&: all))]
    for spread in spreads.iter() {
        any |= spread.0;
        all &= spread.1;
    }
    (any, all)
}

/// The bytes of [`rank`] in which some keys differ, the lowest first. No other needs a pass.
pub fn telling_digits<T: Number>((any, all): Spread) -> Vec<Digit> {
    let (differing, [flip, other]) = (any & !all, flips::<T>());
    // With both signs among them, floats that agree in a byte are flipped apart.
    let has_both_signs = differing >> (T::__SCALAR.bits() - 1) != 0;
    let differing = if has_both_signs { differing | (flip ^ other) } else { differing };
    let bytes = (0..size_of::<T>()).filter(|byte| (differing >> (8 * byte)) as u8 != 0);
    bytes.map(Digit::new::<T>).collect()
}
