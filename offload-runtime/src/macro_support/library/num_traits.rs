//! The traits of the `num-traits` crate, as bounds of generic code.
//!
//! The macro adds each of these to a type parameter that has the bound of the same name. No shadow
//! imports them, so they give siblings to that parameter alone, and win over those that all types have.
//! Each implies the crate's trait, so a call of a user's namesake is ambiguous, and never taken for it.

pub use std::convert::identity as as_it_is;

pub use num_traits as of_the_crate;

pub use super::numbers::Floats;
use crate::__rt::functions::as_number;
use crate::__rt::{Call, Found, Overload, op};
use crate::data::number::{IsFloat, Number, Operand, Primitive};
use crate::{Int, Offload, Real, foreign, offload};

/// The call of a function of `T` that gives an `R`.
type CallOf<T, R, F, Kind, N> = Call<R, F, (), Found<Kind, T, (), N>>;

pub fn makes<T, F, Kind, N>(call: CallOf<T, T, F, Kind, N>) -> CallOf<T, T, F, Kind, N> {
    call
}

pub fn may_make<T, F, Kind, N>(
    call: CallOf<T, Option<T>, F, Kind, N>,
) -> CallOf<T, Option<T>, F, Kind, N> {
    call
}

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
    Zero: [num_traits::Zero + Offload + Zeros<Self>] Add AddAssign;
    One: [num_traits::One + Offload + Ones<Self>] Mul MulAssign;
    Num: [Zero + One + Overload<op::Neg, Self>] Sub SubAssign Div DivAssign Rem RemAssign;
    NumAssign: [Num];
    Signed: [num_traits::Signed + Num + Signs<Self>];
    ToPrimitive: [num_traits::ToPrimitive + Castable + CastsOut<Self>];
    FromPrimitive: [num_traits::FromPrimitive + Offload + CastsIn<Self>];
    NumCast: [num_traits::NumCast + ToPrimitive + Casts<Self>];
    PrimInt: [num_traits::PrimInt + Number + Zeros<Self> + Ones<Self> + NumCast + Bits<Self>];
    Float: [num_traits::Float + IsFloat + Zeros<Self> + Ones<Self> + NumCast + Limits<Self>];
}

#[cfg(feature = "nalgebra")]
bounds! {
    RealField: [nalgebra::RealField + IsFloat + Zeros<Self> + Ones<Self> + FromPrimitive + Fields<Self>];
}

pub trait AsPrimitive<U: Primitive>:
    num_traits::AsPrimitive<U> + Primitive + Coerces<Self, U>
{
}

impl<T: num_traits::AsPrimitive<U> + Primitive, U: Primitive> AsPrimitive<U> for T {}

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

#[offload]
pub trait HasSign: Number {
    fn size(self) -> Self;
    fn sign(self) -> Self;
    /// -1, 0 or 1. A float is on the side of its sign bit.
    fn side(self) -> i8;
}

macro_rules! signs {
    ($($ty:ident)*: |$value:ident| $side:expr) => {$(
        #[offload]
        #[allow(clippy::unnecessary_cast, reason = "for one of the types")]
        impl HasSign for $ty {
            fn size(self) -> $ty { self.abs() }
            fn sign(self) -> $ty { self.signum() }
            fn side(self) -> i8 { let $value = self; $side }
        }
    )*};
}

signs!(f32 f64: |value| if value.is_sign_negative() { -1 } else { 1 });
signs!(i8 i16 i32 i64 isize: |value| value.signum() as i8);

/// Where `Bits` is in scope, these calls would be ambiguous.
#[offload]
mod of_integers {
    use crate::Int;

    pub fn power<T: Int>(value: T, n: u32) -> T {
        value.pow(n)
    }

    pub fn ones<T: Int>(value: T) -> u32 {
        value.count_ones()
    }

    pub fn zeros_at_the_ends<T: Int>(value: T) -> (u32, u32) {
        (value.leading_zeros(), value.trailing_zeros())
    }
}

/// The crate's free functions, which a shadow imports.
pub mod functions {
    use super::Castable;
    // Under its own name the macros would take it for a user's bound.
    use num_traits::NumCast as Converts;

    crate::foreign! {
        #![implement_offload]

        // SAFETY: it is `NumCast::from`.
        unsafe fn num_traits::cast<T: Castable + Converts, U: Castable + Converts>(value: T) -> Option<U> { value.checked_into() }
    }
}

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
        fn to_i8(&self) -> Option<i8> { self.checked_into() }
        fn to_i16(&self) -> Option<i16> { self.checked_into() }
        fn to_isize(&self) -> Option<isize> { self.checked_into() }
        fn to_u8(&self) -> Option<u8> { self.checked_into() }
        fn to_u16(&self) -> Option<u16> { self.checked_into() }
        fn to_i32(&self) -> Option<i32> { self.checked_into() }
        fn to_i64(&self) -> Option<i64> { self.checked_into() }
        fn to_u32(&self) -> Option<u32> { self.checked_into() }
        fn to_u64(&self) -> Option<u64> { self.checked_into() }
        fn to_usize(&self) -> Option<usize> { self.checked_into() }
    }

    #[bound(CastsIn)]
    unsafe impl<T> T where T: Castable {
        fn from_f32(value: f32) -> Option<T> { value.checked_into() }
        fn from_f64(value: f64) -> Option<T> { value.checked_into() }
        fn from_i32(value: i32) -> Option<T> { value.checked_into() }
        fn from_i64(value: i64) -> Option<T> { value.checked_into() }
        fn from_isize(value: isize) -> Option<T> { value.checked_into() }
        fn from_u8(value: u8) -> Option<T> { value.checked_into() }
        fn from_u32(value: u32) -> Option<T> { value.checked_into() }
        fn from_u64(value: u64) -> Option<T> { value.checked_into() }
        fn from_usize(value: usize) -> Option<T> { value.checked_into() }
    }

    #[bound(Coerces)]
    unsafe impl<T, U> T where T: Primitive, U: Primitive {
        fn as_(self) -> U { as_number(self) }
    }

    #[bound(Signs)]
    unsafe impl<T> T where T: HasSign {
        fn abs(&self) -> T { self.size() }
        fn signum(&self) -> T { self.sign() }
        fn is_positive(&self) -> bool { self.side() > 0 }
        fn is_negative(&self) -> bool { self.side() < 0 }
    }

    #[bound(Bits)]
    unsafe impl<T> T where T: Int {
        fn max_value() -> T { T::MAX }
        fn min_value() -> T { T::MIN }
        fn pow(self, n: u32) -> T { of_integers::power(self, n) }
        fn count_ones(self) -> u32 { of_integers::ones(self) }
        fn leading_zeros(self) -> u32 { of_integers::zeros_at_the_ends(self).0 }
        fn trailing_zeros(self) -> u32 { of_integers::zeros_at_the_ends(self).1 }
    }

    #[bound(Fields)]
    unsafe impl<T> T where T: Real {
        fn pi() -> T { T::PI }
        fn two_pi() -> T { T::PI + T::PI }
        fn frac_pi_2() -> T { T::PI / (T::ONE + T::ONE) }
        fn default_epsilon() -> T { T::EPSILON }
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
