//! The bits of a number of any type, for the library's own generic loops.

use crate::data::number::Primitive;

pub enum Bits {}

impl Bits {
    /// With zeros above them.
    #[inline(always)]
    pub fn of<T: Primitive>(number: T) -> u64 {
        number.__to_word() & (u64::MAX >> (64 - T::__SCALAR.bits()))
    }
}
