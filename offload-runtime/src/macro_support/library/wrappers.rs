//! `Wrapping` and `Reverse`. Lowering itself turns the order of a `Reverse` round.

use std::cmp::Reverse;
use std::mem::offset_of;
use std::num::Wrapping;

use crate::__rt::{Callee, FieldInfo, Known, Overload, Probe, Shape, op};
use crate::ir::Origin;
use crate::{Int, Offload};

macro_rules! wrappers {
    ($($name:ident),*) => {$(
        impl<T> Known for $name<T> {
            type AsKnown = Self;
        }

        // SAFETY: the offset is rustc's.
        unsafe impl<T: Offload> Offload for $name<T> {
            const __PLAIN: bool = T::__PLAIN;
            const __INTERIOR: bool = T::__INTERIOR;

            fn __describe() -> Shape {
                let field = FieldInfo::new::<T>("0", offset_of!(Self, 0), false);
                Shape::of_builtin::<Self>(stringify!($name), Origin::Library, vec![field])
            }

            unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
                // SAFETY: both point to such a wrapper.
                unsafe { T::__copy_relaxed(&raw const (*from).0, &raw mut (*to).0) }
            }
        }
    )*};
}

wrappers!(Wrapping, Reverse);

macro_rules! operators {
    ($right:ty: $($op:ident $name:ident),*) => {$(
        impl<T: Int> Overload<op::$op, $right> for Wrapping<T> {
            fn __probe() -> Probe {
                Probe::Callee(Callee::Library { class: "Wrapping", name: stringify!($name), result: None })
            }
        }
    )*};
}

operators!(Wrapping<T>: Add add, Sub sub, Mul mul, BitAnd and, BitOr or, BitXor xor, Neg neg, Not not,
    AddAssign add_assign, SubAssign sub_assign, MulAssign mul_assign,
    BitAndAssign and_assign, BitOrAssign or_assign, BitXorAssign xor_assign);
operators!(usize: Shl shl, Shr shr, ShlAssign shl_assign, ShrAssign shr_assign);

offload_macros::device_library! {
    impl Wrapping {
        fn add(self, other: Self) { Wrapping(self.0.wrapping_add(other.0)) }
        fn sub(self, other: Self) { Wrapping(self.0.wrapping_sub(other.0)) }
        fn mul(self, other: Self) { Wrapping(self.0.wrapping_mul(other.0)) }
        fn and(self, other: Self) { Wrapping(self.0 & other.0) }
        fn or(self, other: Self) { Wrapping(self.0 | other.0) }
        fn xor(self, other: Self) { Wrapping(self.0 ^ other.0) }
        fn shl(self, count: usize) { Wrapping(self.0.wrapping_shl(count as u32)) }
        fn shr(self, count: usize) { Wrapping(self.0.wrapping_shr(count as u32)) }
        fn neg(self) { Wrapping(self.0.wrapping_neg()) }
        fn not(self) { Wrapping(!self.0) }
        fn add_assign(&mut self, other: Self) { *self = self.add(other) }
        fn sub_assign(&mut self, other: Self) { *self = self.sub(other) }
        fn mul_assign(&mut self, other: Self) { *self = self.mul(other) }
        fn and_assign(&mut self, other: Self) { *self = self.and(other) }
        fn or_assign(&mut self, other: Self) { *self = self.or(other) }
        fn xor_assign(&mut self, other: Self) { *self = self.xor(other) }
        fn shl_assign(&mut self, count: usize) { *self = self.shl(count) }
        fn shr_assign(&mut self, count: usize) { *self = self.shr(count) }
    }
}
