//! The traits of the `num-traits` crate, as bounds of generic code.
//!
//! The macro adds each of these to a type parameter that has the bound of the same name. No shadow
//! imports them, so they give siblings to that parameter alone, and win over those that all types have.

use crate::__rt::{Overload, op};
use crate::data::number::{IsFloat, Number, Operand};
use crate::{Offload, Real, foreign, offload};

pub trait HasZero: Offload + PartialEq + Sized {
    const __NOUGHT: Self;
}

pub trait HasOne: Offload + PartialEq + Sized {
    const __UNIT: Self;
}

impl<T: Number> HasZero for T {
    const __NOUGHT: T = T::__ZERO;
}

impl<T: Number> HasOne for T {
    const __UNIT: T = T::__ONE;
}

/// Declares a trait that every type has which meets its bounds and has these operators on devices.
macro_rules! bounds {
    ($($name:ident: [$($bound:tt)*] $($op:ident)*;)*) => {$(
        pub trait $name: $($bound)* $(+ Overload<op::$op, Self> + for<'a> Overload<op::$op, &'a Self>)* {}
        impl<T> $name for T where Self: $($bound)* $(+ Overload<op::$op, T> + for<'a> Overload<op::$op, &'a T>)* {}
    )*};
}

bounds! {
    Zero: [Offload + Zeros<Self>] Add AddAssign;
    One: [Offload + Ones<Self>] Mul MulAssign;
    Num: [Zero + One + Overload<op::Neg, Self>] Sub SubAssign Div DivAssign Rem RemAssign;
    ToPrimitive: [Castable + CastsOut<Self>];
    NumCast: [ToPrimitive + Casts<Self>];
    Float: [IsFloat + Zeros<Self> + Ones<Self> + NumCast + Limits<Self>];
}

/// A cast is `None` if the value does not fit. It goes by way of the widest type of its kind.
#[offload]
pub trait Castable: Operand + Offload + Copy {
    fn checked_into<T: Castable>(self) -> Option<T>;
    fn checked_from_float(value: f64) -> Option<Self>;
    fn checked_from_signed(value: i64) -> Option<Self>;
    fn checked_from_unsigned(value: u64) -> Option<Self>;
}

macro_rules! castable {
    ([$($ty:ident)*] $way:ident: |$value:ident| $float:expr, $signed:expr, $unsigned:expr) => {$(
        #[offload]
        #[allow(clippy::unnecessary_cast, reason = "for one of the types")]
        impl Castable for $ty {
            fn checked_into<T: Castable>(self) -> Option<T> { T::$way(self as _) }
            fn checked_from_float($value: f64) -> Option<Self> { if $float { Some($value as $ty) } else { None } }
            fn checked_from_signed($value: i64) -> Option<Self> { if $signed { Some($value as $ty) } else { None } }
            fn checked_from_unsigned($value: u64) -> Option<Self> { if $unsigned { Some($value as $ty) } else { None } }
        }
    )*};
}

/// Both limits of an integer type are a power of two, or zero, so a float holds them exactly.
#[offload]
fn fits(value: f64, least: i64, greatest: u64) -> bool {
    least as f64 <= value.trunc() && value < (greatest / 2 + 1) as f64 * 2.0
}

macro_rules! integers {
    ($($ty:ident)*; $way:ident) => {
        castable!([$($ty)*] $way: |value| fits(value, Self::MIN as i64, Self::MAX as u64),
            Self::MIN as i64 <= value && (value < 0 || value as u64 <= Self::MAX as u64), value <= Self::MAX as u64);
    };
}

castable!([f32 f64] checked_from_float: |value| true, true, true);
integers!(i8 i16 i32 i64 isize; checked_from_signed);
integers!(u8 u16 u32 u64 usize; checked_from_unsigned);

foreign! {
    #![implement_offload]

    // SAFETY: each body computes what the crate's function does for these types.
    #[bound(Zeros)]
    unsafe impl<T> T where T: HasZero {
        fn zero() -> T { T::__NOUGHT }
        fn is_zero(&self) -> bool { *self == T::__NOUGHT }
    }

    #[bound(Ones)]
    unsafe impl<T> T where T: HasOne {
        fn one() -> T { T::__UNIT }
        fn is_one(&self) -> bool { *self == T::__UNIT }
    }

    #[bound(Casts)]
    unsafe impl<T> T where T: Castable {
        fn from<S: Castable>(value: S) -> Option<T> { value.checked_into() }
    }

    #[bound(CastsOut)]
    unsafe impl<T> T where T: Castable {
        fn to_f32(&self) -> Option<f32> { self.checked_into() }
        fn to_f64(&self) -> Option<f64> { self.checked_into() }
        fn to_i32(&self) -> Option<i32> { self.checked_into() }
        fn to_i64(&self) -> Option<i64> { self.checked_into() }
        fn to_u32(&self) -> Option<u32> { self.checked_into() }
        fn to_u64(&self) -> Option<u64> { self.checked_into() }
        fn to_usize(&self) -> Option<usize> { self.checked_into() }
    }

    #[bound(Limits)]
    unsafe impl<T> T where T: Real {
        fn infinity() -> T { T::INFINITY }
        fn neg_infinity() -> T { T::NEG_INFINITY }
        fn nan() -> T { T::NAN }
        fn neg_zero() -> T { -T::ZERO }
        fn epsilon() -> T { T::EPSILON }
        fn max_value() -> T { T::MAX }
        fn min_value() -> T { T::MIN }
        fn min_positive_value() -> T { T::MIN_POSITIVE }
    }
}
