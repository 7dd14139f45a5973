//! The traits of the `num-traits` crate, as bounds of generic code.
//!
//! The macro adds each of these to a type parameter that has the bound of the same name. No shadow
//! imports them, so they give siblings to that parameter alone, and win over those that all types have.

use crate::Offload;
use crate::data::number::{IsFloat, Operand, Primitive};

/// A number, or a struct of numbers such as a `Complex`.
pub trait Arithmetic: Operand + Offload + Sized {}

impl<T: Operand + Offload> Arithmetic for T {}

pub trait Zero: Arithmetic + Zeros<Self> {}
pub trait One: Arithmetic + Ones<Self> {}
pub trait Num: Zero + One {}
pub trait NumCast: Arithmetic + Casts<Self> + CastsOut<Self> {}
pub trait Float: IsFloat + Num + NumCast + Limits<Self> {}

impl<T: Arithmetic> Zero for T {}
impl<T: Arithmetic> One for T {}
impl<T: Arithmetic> Num for T {}
impl<T: Primitive> NumCast for T {}
impl<T: IsFloat + Primitive> Float for T {}

offload_macros::device_library! {
    impl<T: Arithmetic> Zeros for T as any {
        #[typed] fn zero() -> T { intrinsic::zeroed() }
        #[typed(T)] fn is_zero(&self) -> bool { self == intrinsic::zeroed() }
    }

    impl<T: Arithmetic> Ones for T as any {
        #[typed] fn one() -> T { intrinsic::convert(1u8) }
        #[typed(T)] fn is_one(&self) -> bool { self == intrinsic::convert(1u8) }
    }

    impl<T: Arithmetic> Casts for T as Casts {
        #[typed(T)] fn from<S: Primitive>(value: S) -> Option<T> { value.checked_cast(intrinsic::zeroed()) }
    }

    impl<T: Arithmetic> CastsOut for T as any {
        fn to_f32(&self) -> Option<f32> { Some(*self as f32) }
        fn to_f64(&self) -> Option<f64> { Some(*self as f64) }
        fn to_i32(&self) -> Option<i32> { self.checked_cast(0i32) }
        fn to_i64(&self) -> Option<i64> { self.checked_cast(0i64) }
        fn to_u32(&self) -> Option<u32> { self.checked_cast(0u32) }
        fn to_u64(&self) -> Option<u64> { self.checked_cast(0u64) }
        fn to_usize(&self) -> Option<usize> { self.checked_cast(0usize) }
    }

    impl<T: IsFloat> Limits for T as float {
        #[typed] fn infinity() -> T { intrinsic::cast_to_result(1e999) }
        #[typed] fn neg_infinity() -> T { intrinsic::cast_to_result(-1e999) }
        #[typed] fn nan() -> T { intrinsic::cast_to_result(1e999) * 0.0 }
        #[typed] fn neg_zero() -> T { -intrinsic::zeroed() }
        #[typed] fn epsilon() -> T { intrinsic::cast_to_result(1).next_up() - 1.0 }
        #[typed] fn max_value() -> T { intrinsic::cast_to_result(1e999).next_down() }
        #[typed] fn min_value() -> T { intrinsic::cast_to_result(-1e999).next_up() }
        #[typed] fn min_positive_value() -> T { intrinsic::zeroed().least_normal() }
    }

    impl number {
        fn checked_cast(self, like: T) {
            if !intrinsic::is_integer(like) { return Some(intrinsic::cast_like(self, like)); }
            if intrinsic::is_integer(self) { return Narrowing { to: like }.of(self).ok(); }
            // Both limits are powers of two, or zero, so the float holds them exactly.
            let (least, half) = (intrinsic::least(like), intrinsic::greatest(like) / 2 + 1);
            let fits = intrinsic::cast_like(least, self) <= self.trunc() && self < intrinsic::cast_like(half, self) * 2.0;
            fits.then_some(intrinsic::cast_like(self, like))
        }
    }
}
