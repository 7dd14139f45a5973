//! `Numbers`, as the derive asks it of each field. rustc does not look into a bound that has a lifetime
//! until the impl is used, so types may contain each other through an alias of a `Vec`.

use super::partials::{BinaryOp, Numbers};

pub trait NumbersInField<'any>: Sized {
    const HAS_FLOATS: bool;

    fn starting(field: &Self, op: BinaryOp) -> Self;
    fn merge(field: &mut Self, op: BinaryOp, other: &Self);
}

impl<T: Numbers> NumbersInField<'_> for T {
    const HAS_FLOATS: bool = <T as Numbers>::HAS_FLOATS;

    #[inline(always)]
    fn starting(field: &T, op: BinaryOp) -> T {
        Numbers::starting(field, op)
    }

    #[inline(always)]
    fn merge(field: &mut T, op: BinaryOp, other: &T) {
        Numbers::merge(field, op, other);
    }
}
