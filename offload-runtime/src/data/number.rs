//! The primitives, and the bounds that generic arithmetic uses.

use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::num::TryFromIntError;
use std::ops::*;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::shape::{Form, Known, Offload, Shape};
use crate::ir::{BinaryOp, Scalar, Ty};

/// An operand of a built-in operator: a primitive, or a reference to one.
pub trait Operand {}

/// `f32` or `f64`, with no method that could clash with those of another crate's trait.
#[diagnostic::on_unimplemented(
    message = "offloaded code needs `f32` or `f64` here, not a `{Self}`"
)]
pub trait IsFloat: Number + Neg<Output = Self> {
    #[doc(hidden)]
    const __EPSILON: Self;
    #[doc(hidden)]
    const __INFINITY: Self;
}

impl<T: Operand> Operand for &T {}

/// A number, `bool` or `char`. Outside the crate it cannot be named, so it seals the public traits.
#[diagnostic::on_unimplemented(
    message = "offloaded code needs a number here, not a `{Self}`",
    note = "bound a generic type by `Real` or `Int`; to reduce a type of your own, use `reduction(merge: ..)`"
)]
pub trait Primitive:
    Offload + Operand + Copy + PartialOrd + Default + Debug + Display + Send + Sync + 'static
{
    /// What a `Tally` of this type sums in.
    /// The 64-bit type of the same kind, in which a `Tally` keeps its sums.
    type Wide: Primitive;
    /// What `to_le_bytes` gives.
    #[doc(hidden)]
    type __Bytes: Offload;
    #[doc(hidden)]
    const __SCALAR: Scalar;

    #[doc(hidden)]
    fn __to_word(self) -> u64;
    #[doc(hidden)]
    fn __from_word(word: u64) -> Self;
    #[doc(hidden)]
    fn __widen(self) -> Self::Wide;
    #[doc(hidden)]
    fn __narrow(wide: Self::Wide) -> Self;
    /// An operator of the IR, so integers wrap.
    #[doc(hidden)]
    fn __combine(self, op: BinaryOp, other: Self) -> Self;

    /// # Safety
    /// For these three: the cell is valid, and whatever else accesses it meanwhile is atomic.
    #[doc(hidden)]
    unsafe fn __load_relaxed(cell: *const Self) -> Self;
    /// # Safety
    /// See [`load_relaxed`](Self::__load_relaxed).
    #[doc(hidden)]
    unsafe fn __store_relaxed(cell: *mut Self, value: Self);
    /// # Safety
    /// See [`load_relaxed`](Self::__load_relaxed).
    #[doc(hidden)]
    unsafe fn __update_relaxed(
        cell: *mut Self,
        update: impl Fn(Self) -> Option<Self>,
    ) -> Result<Self, Self>;
}

macro_rules! primitive {
    ($ty:ident, $scalar:ident, $atomic:ident, $wide:ident, $to_word:expr, $from_word:expr, $narrow:expr, $combine:expr) => {
        impl Known for $ty {
            type AsKnown = $ty;
        }

        impl Operand for $ty {}

        // SAFETY: the scalar has this type's size and bit patterns.
        unsafe impl Offload for $ty {
            const __PLAIN: bool = true;
            fn __describe() -> Shape {
                Shape {
                    mirrored: true,
                    ..Shape::converted::<Self>(Scalar::$scalar.into(), Form::Scalar)
                }
            }
            #[inline]
            unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
                // SAFETY: both cells are valid, and under `independent` every access to them is atomic.
                unsafe { Self::__store_relaxed(to, Self::__load_relaxed(from)) }
            }
        }

        #[allow(clippy::redundant_closure_call)]
        impl Primitive for $ty {
            type Wide = $wide;
            type __Bytes = [u8; size_of::<$ty>()];
            const __SCALAR: Scalar = Scalar::$scalar;

            #[inline]
            fn __to_word(self) -> u64 {
                ($to_word)(self)
            }
            #[inline]
            fn __from_word(word: u64) -> Self {
                ($from_word)(word)
            }
            #[inline]
            fn __widen(self) -> $wide {
                self as $wide
            }
            #[inline]
            fn __narrow(wide: $wide) -> Self {
                ($narrow)(wide)
            }
            #[inline(always)]
            fn __combine(self, op: BinaryOp, other: Self) -> Self {
                ($combine)(self, op, other)
            }
            #[inline]
            unsafe fn __load_relaxed(cell: *const Self) -> Self {
                // SAFETY: the atomic type has this type's size and alignment.
                let cell = unsafe { $atomic::from_ptr(cell.cast_mut().cast()) };
                Self::__from_word(cell.load(Relaxed).into())
            }
            #[inline]
            unsafe fn __store_relaxed(cell: *mut Self, value: Self) {
                // SAFETY: the atomic type has this type's size and alignment.
                unsafe { $atomic::from_ptr(cell.cast()) }.store(value.__to_word() as _, Relaxed)
            }
            #[inline]
            unsafe fn __update_relaxed(
                cell: *mut Self,
                update: impl Fn(Self) -> Option<Self>,
            ) -> Result<Self, Self> {
                let value = |bits| Self::__from_word(u64::from(bits));
                // SAFETY: the atomic type has this type's size and alignment.
                let cell = unsafe { $atomic::from_ptr(cell.cast()) };
                cell.fetch_update(Relaxed, Relaxed, |bits| {
                    Some(update(value(bits))?.__to_word() as _)
                })
                .map(value)
                .map_err(value)
            }
        }
    };
}

primitive!(
    bool,
    Bool,
    AtomicU8,
    bool,
    u64::from,
    |word| word != 0,
    |wide| wide,
    |a: bool, op, b: bool| match op {
        BinaryOp::BitAnd | BinaryOp::Min => a & b,
        BinaryOp::BitOr | BinaryOp::Max => a | b,
        _ => a ^ b,
    }
);
primitive!(
    char,
    Char,
    AtomicU32,
    char,
    u64::from,
    |word| char::from_u32(word as u32).unwrap_or_default(),
    |wide| wide,
    |a: char, op, b: char| if op == BinaryOp::Min { a.min(b) } else { a.max(b) }
);

/// What [`Real`] and [`Int`] share.
#[diagnostic::on_unimplemented(
    message = "offloaded code needs a number here, not a `{Self}`",
    note = "bound a generic type by `Real` or `Int`; to reduce a type of your own, use `reduction(merge: ..)`"
)]
pub trait Number:
    Primitive
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
{
    #[doc(hidden)]
    const __ZERO: Self;
    #[doc(hidden)]
    const __ONE: Self;
}

/// Declares methods that every type of a class has, or implements them by the inherent ones.
macro_rules! forward {
    (declare $like:ident: $(fn $name:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("As [`", stringify!($like), "::", stringify!($name), "`].")]
        fn $name(self, $($arg: $ty),*) -> $result;
    )*};
    (never_run: $(fn $name:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        fn $name(self, $(_: $ty),*) -> $result {
            unreachable!("only the shadow of a stand-in calls it")
        }
    )*};
    (implement $this:ident: $(fn $name:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        #[track_caller]
        fn $name(self, $($arg: $ty),*) -> $result {
            $this::$name(self, $($arg),*)
        }
    )*};
}

macro_rules! real_methods {
    ($($how:tt)*) => {
        forward! { $($how)*:
            fn abs() -> Self; fn signum() -> Self; fn copysign(sign: Self) -> Self; fn recip() -> Self;
            fn floor() -> Self; fn ceil() -> Self; fn round() -> Self; fn round_ties_even() -> Self;
            fn trunc() -> Self; fn fract() -> Self; fn mul_add(a: Self, b: Self) -> Self;
            fn div_euclid(rhs: Self) -> Self; fn rem_euclid(rhs: Self) -> Self;
            fn min(other: Self) -> Self; fn max(other: Self) -> Self; fn clamp(min: Self, max: Self) -> Self;
            fn sqrt() -> Self; fn cbrt() -> Self; fn hypot(other: Self) -> Self;
            fn powi(n: i32) -> Self; fn powf(n: Self) -> Self;
            fn exp() -> Self; fn exp2() -> Self; fn exp_m1() -> Self;
            fn ln() -> Self; fn log(base: Self) -> Self; fn log2() -> Self; fn log10() -> Self; fn ln_1p() -> Self;
            fn sin() -> Self; fn cos() -> Self; fn tan() -> Self; fn sin_cos() -> (Self, Self);
            fn asin() -> Self; fn acos() -> Self; fn atan() -> Self; fn atan2(other: Self) -> Self;
            fn sinh() -> Self; fn cosh() -> Self; fn tanh() -> Self;
            fn asinh() -> Self; fn acosh() -> Self; fn atanh() -> Self;
            fn to_degrees() -> Self; fn to_radians() -> Self;
            fn is_nan() -> bool; fn is_finite() -> bool; fn is_infinite() -> bool;
            fn is_sign_positive() -> bool; fn is_sign_negative() -> bool;
            fn is_normal() -> bool; fn is_subnormal() -> bool;
            fn midpoint(other: Self) -> Self; fn next_up() -> Self; fn next_down() -> Self;
        }
    };
}

/// What [`Real`] has, for the bodies of stand-ins. Those ask only for [`IsFloat`], so that they also
/// serve a type parameter that has its methods from another crate's trait.
#[allow(dead_code, reason = "it serves optional features")]
pub(crate) trait InStandIns: IsFloat {
    const ZERO: Self = Self::__ZERO;
    const ONE: Self = Self::__ONE;
    const EPSILON: Self = Self::__EPSILON;
    const INFINITY: Self = Self::__INFINITY;

    real_methods!(never_run);
}

impl<T: IsFloat> InStandIns for T {}

/// `f32` or `f64`, for generic code: the operators, the maths methods, and conversions.
///
/// It is sealed, and implies `Offload + Copy + PartialOrd + Default + Debug + Display + Send + Sync`,
/// `Sum`, `Product`, and `+ - * / %` with their assigning forms.
pub trait Real: Number + IsFloat + Neg<Output = Self> + From<f32> + Into<f64> {
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// As [`f64::EPSILON`].
    const EPSILON: Self;
    /// As [`f64::INFINITY`].
    const INFINITY: Self;
    /// As [`f64::NEG_INFINITY`].
    const NEG_INFINITY: Self;
    /// As [`f64::NAN`].
    const NAN: Self;
    /// As [`f64::MIN`].
    const MIN: Self;
    /// As [`f64::MAX`].
    const MAX: Self;
    /// As [`f64::MIN_POSITIVE`].
    const MIN_POSITIVE: Self;
    /// π.
    const PI: Self;

    /// `value as Self`.
    fn from_f64(value: f64) -> Self;
    /// `value as Self`.
    fn from_usize(value: usize) -> Self;
    /// `self as f64`.
    fn to_f64(self) -> f64;
    /// As [`f64::total_cmp`].
    fn total_cmp(&self, other: &Self) -> std::cmp::Ordering;

    real_methods!(declare f64);
}

macro_rules! conversions {
    ($ty:ident) => {
        #[inline]
        fn from_f64(value: f64) -> Self {
            value as $ty
        }
        #[inline]
        fn from_usize(value: usize) -> Self {
            value as $ty
        }
        #[inline]
        fn to_f64(self) -> f64 {
            self as f64
        }
    };
}

macro_rules! reals {
    ($($ty:ident $scalar:ident $atomic:ident),*) => {$(
        primitive!($ty, $scalar, $atomic, f64, |x: $ty| u64::from(x.to_bits()), |word| $ty::from_bits(word as _),
            |wide| wide as $ty, |a: $ty, op, b: $ty| match op {
                BinaryOp::Add => a + b,
                BinaryOp::Sub => a - b,
                BinaryOp::Mul => a * b,
                BinaryOp::Min => a.min(b),
                _ => a.max(b),
            });

        impl Number for $ty {
            const __ZERO: Self = 0.0;
            const __ONE: Self = 1.0;
        }

        impl IsFloat for $ty {
            const __EPSILON: Self = Self::EPSILON;
            const __INFINITY: Self = Self::INFINITY;
        }

        impl Real for $ty {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: Self = $ty::EPSILON;
            const INFINITY: Self = $ty::INFINITY;
            const NEG_INFINITY: Self = $ty::NEG_INFINITY;
            const NAN: Self = $ty::NAN;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
            const PI: Self = std::$ty::consts::PI;

            conversions!($ty);
            real_methods!(implement $ty);

            #[inline]
            fn total_cmp(&self, other: &Self) -> std::cmp::Ordering {
                $ty::total_cmp(self, other)
            }
        }
    )*};
}

reals!(f32 F32 AtomicU32, f64 F64 AtomicU64);

macro_rules! int_methods {
    ($($how:tt)*) => {
        forward! { $($how)*:
            fn wrapping_add(rhs: Self) -> Self; fn wrapping_sub(rhs: Self) -> Self;
            fn wrapping_mul(rhs: Self) -> Self; fn wrapping_neg() -> Self;
            fn wrapping_shl(rhs: u32) -> Self; fn wrapping_shr(rhs: u32) -> Self;
            fn saturating_add(rhs: Self) -> Self; fn saturating_sub(rhs: Self) -> Self;
            fn saturating_mul(rhs: Self) -> Self;
            fn checked_add(rhs: Self) -> Option<Self>; fn checked_sub(rhs: Self) -> Option<Self>;
            fn checked_mul(rhs: Self) -> Option<Self>; fn checked_div(rhs: Self) -> Option<Self>;
            fn div_euclid(rhs: Self) -> Self; fn rem_euclid(rhs: Self) -> Self; fn pow(exp: u32) -> Self;
            fn count_ones() -> u32; fn count_zeros() -> u32;
            fn leading_zeros() -> u32; fn trailing_zeros() -> u32;
            fn rotate_left(n: u32) -> Self; fn rotate_right(n: u32) -> Self;
            fn swap_bytes() -> Self; fn reverse_bits() -> Self; fn midpoint(other: Self) -> Self;
            fn isqrt() -> Self; fn ilog2() -> u32; fn ilog10() -> u32;
        }
    };
}

/// An integer type of up to 64 bits, for generic code: the operators, the common methods, and
/// conversions.
///
/// It is sealed, and implies `Offload + Copy + PartialOrd + Default + Debug + Display + Send + Sync`,
/// `Sum`, `Product`, and `+ - * / %` with their assigning forms.
pub trait Int:
    Number
    + Ord
    + std::hash::Hash
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// As [`i32::MIN`].
    const MIN: Self;
    /// As [`i32::MAX`].
    const MAX: Self;
    /// As [`i32::BITS`].
    const BITS: u32;
    /// The unsigned type of the same width.
    type Unsigned: Int;
    /// The signed type of the same width.
    type Signed: Int;

    /// `value as Self`.
    fn from_f64(value: f64) -> Self;
    /// `value as Self`.
    fn from_usize(value: usize) -> Self;
    /// `value as Self`.
    fn from_i64(value: i64) -> Self;
    /// `self as f64`.
    fn to_f64(self) -> f64;
    /// `self as usize`.
    fn to_usize(self) -> usize;
    /// `self as i64`.
    fn to_i64(self) -> i64;
    /// As [`i32::abs_diff`].
    fn abs_diff(self, other: Self) -> Self::Unsigned;

    int_methods!(declare i32);
}

macro_rules! ints {
    ($($ty:ident $unsigned:ident $signed:ident $scalar:ident $atomic:ident $wide:ident),*) => {$(
        primitive!($ty, $scalar, $atomic, $wide, |x| x as $unsigned as u64, |word| word as $ty, |wide| wide as $ty,
            |a: $ty, op, b: $ty| match op {
                BinaryOp::Add => a.wrapping_add(b),
                BinaryOp::Sub => a.wrapping_sub(b),
                BinaryOp::Mul => a.wrapping_mul(b),
                BinaryOp::BitAnd => a & b,
                BinaryOp::BitOr => a | b,
                BinaryOp::BitXor => a ^ b,
                BinaryOp::Min => a.min(b),
                _ => a.max(b),
            });

        impl Number for $ty {
            const __ZERO: Self = Self::ZERO;
            const __ONE: Self = Self::ONE;
        }

        impl Int for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;
            const BITS: u32 = $ty::BITS;
            type Unsigned = $unsigned;
            type Signed = $signed;

            conversions!($ty);
            int_methods!(implement $ty);

            #[inline]
            fn from_i64(value: i64) -> Self {
                value as $ty
            }
            #[inline]
            fn to_usize(self) -> usize {
                self as usize
            }
            #[inline]
            fn to_i64(self) -> i64 {
                self as i64
            }
            #[inline]
            fn abs_diff(self, other: Self) -> $unsigned {
                $ty::abs_diff(self, other)
            }
        }
    )*};
}

ints!(
    u8 u8 i8 U8 AtomicU8 u64, u16 u16 i16 U16 AtomicU16 u64, u32 u32 i32 U32 AtomicU32 u64,
    u64 u64 i64 U64 AtomicU64 u64, usize usize isize U64 AtomicU64 u64,
    i8 u8 i8 I8 AtomicU8 i64, i16 u16 i16 I16 AtomicU16 i64, i32 u32 i32 I32 AtomicU32 i64,
    i64 u64 i64 I64 AtomicU64 i64, isize usize isize I64 AtomicU64 i64
);

impl Known for TryFromIntError {
    type AsKnown = Self;
}

// SAFETY: its fields are private, so devices see an enum whose one variant is rebuilt on the host.
unsafe impl Offload for TryFromIntError {
    const __PLAIN: bool = true;
    fn __describe() -> Shape {
        let form = Form::Enum {
            fields: Vec::new(),
            inspect: |_, _| 0,
            // SAFETY: the caller passes room for the value.
            build: |_, _, to| unsafe { to.cast::<Self>().write(u8::try_from(-1).unwrap_err()) },
        };
        Shape::converted::<Self>(Ty::try_from_int_error(), form)
    }
}
