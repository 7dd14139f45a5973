//! The operators, sums and conversions of vectors.
//!
//! A blanket impl for all vectors would overlap with that for numbers. So each body belongs to a *way*,
//! an empty type such as `Both<V>`, and each vector's own impls only lead there.

use std::marker::PhantomData;
use std::ops::{Neg, Shl, Shr};

use glam::*;

use super::components::{IntVector, Loose, OfSize, Vector, converted, each, extended};
use crate::data::number::Number;
use crate::{Int, foreign};

/// Every operand is a vector.
pub struct Both<V>(PhantomData<V>);
/// There is a number on the right, or on the left.
pub struct Right<V>(PhantomData<V>);
pub struct Left<V>(PhantomData<V>);
/// Each component is shifted by that of another vector.
pub struct Pairwise<V>(PhantomData<V>);

/// The conversions.
pub struct FromParts<V>(PhantomData<V>);
pub struct IntoParts<V>(PhantomData<V>);
pub struct Widened<V>(PhantomData<V>);

/// Implements an operator as the way implements it for some right operand.
macro_rules! lead {
    ($([$($generics:tt)*] $op:ty: $left:ty, $right:ty => $way:ident<$ty:ty> $(for $its:ty)?;)*) => {$(
        super::vector_operators::lead!(
            @one [$($generics)*] $op, $left, $right, super::vector_operators::$way<$ty>,
            $($its,)? super::vector_operators::$way<$ty>,
        );
    )*};
    (@one [$($generics:tt)*] $op:ty, $left:ty, $right:ty, $way:ty, $its:ty, $($otherwise:ty,)?) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::__rt::Overload<$op, $right> for $left where $way: $crate::__rt::Overload<$op, $its> {
            fn __probe() -> $crate::__rt::Probe {
                <$way as $crate::__rt::Overload<$op, $its>>::__probe()
            }
        }
    };
}

macro_rules! operators {
    (@with_references $left:ident $right:ident $way:ident $ty:ident) => {
        super::vector_operators::lead! {
            [Op] Op: $left, $right => $way<$ty>;
            [Op] Op: &$left, $right => $way<$ty>;
            [Op] Op: $left, &$right => $way<$ty>;
            [Op] Op: &$left, &$right => $way<$ty>;
        }
    };
    ($ty:ident $number:ident) => {
        operators!(@with_references $ty $ty Both $ty);
        operators!(@with_references $ty $number Right $ty);
        operators!(@with_references $number $ty Left $ty);
        super::vector_operators::lead! {
            [] crate::__rt::op::Sum: $ty, $ty => Both<$ty> for $ty;
            ['a] crate::__rt::op::Sum: $ty, &'a $ty => Both<$ty> for &'a $ty;
            [] crate::__rt::op::Product: $ty, $ty => Both<$ty> for $ty;
            ['a] crate::__rt::op::Product: $ty, &'a $ty => Both<$ty> for &'a $ty;
        }
    };
}

macro_rules! shifts {
    ($($ty:ident by $signed:ident $unsigned:ident;)*) => { $(shifts!(@ops $ty $signed $unsigned Shl Shr ShlAssign ShrAssign);)* };
    (@ops $ty:ident $signed:ident $unsigned:ident $($op:ident)*) => {
        super::vector_operators::lead! {$(
            [S: crate::Int] crate::__rt::op::$op: $ty, S => Right<$ty> for S;
            [] crate::__rt::op::$op: $ty, $signed => Pairwise<$ty> for $signed;
            [] crate::__rt::op::$op: $ty, $unsigned => Pairwise<$ty> for $unsigned;
        )*}
    };
}

/// Both ways with an array and with a tuple, and from a shorter vector with a number.
macro_rules! conversions {
    ($ty:ident $n:ident 2) => { conversions!($ty: [$n; 2], ($n, $n)); };
    ($ty:ident $n:ident 3) => { conversions!($ty: [$n; 3], ($n, $n, $n); (<$ty as Vector>::Two, $n)); };
    ($ty:ident $n:ident 4) => { conversions!($ty: [$n; 4], ($n, $n, $n, $n); (<$ty as Vector>::Three, $n)); };
    ($ty:ident: $($parts:ty),* $(; $shorter:ty)?) => {
        super::vector_operators::lead! {
            $(
                [] crate::__rt::op::From: $ty, $parts => FromParts<$ty> for $parts;
                [] crate::__rt::op::From: $parts, $ty => IntoParts<$ty> for $parts;
            )*
            $([] crate::__rt::op::From: $ty, $shorter => Widened<$ty> for $shorter;)?
        }
    };
}

pub(super) use {conversions, lead, operators, shifts};

macro_rules! widenings {
    ($($($ty:ident)* <- $sources:tt;)*) => { $($(widenings!(@one $ty $sources);)*)* };
    (@one $ty:ident [$($from:ident)*]) => { lead! { $([] crate::__rt::op::From: $ty, $from => Widened<$ty> for $from;)* } };
}

widenings! {
    DVec2 <- [Vec2 IVec2 UVec2];
    I64Vec2 <- [IVec2 UVec2];
    U64Vec2 <- [UVec2];
    IVec2 <- [I8Vec2 I16Vec2];
    IVec2 UVec2 <- [U8Vec2 U16Vec2];
    DVec3 <- [Vec3 IVec3 UVec3];
    I64Vec3 <- [IVec3 UVec3];
    U64Vec3 <- [UVec3];
    IVec3 <- [I8Vec3 I16Vec3];
    IVec3 UVec3 <- [U8Vec3 U16Vec3];
    DVec4 <- [Vec4 IVec4 UVec4];
    I64Vec4 <- [IVec4 UVec4];
    U64Vec4 <- [UVec4];
    IVec4 <- [I8Vec4 I16Vec4];
    IVec4 UVec4 <- [U8Vec4 U16Vec4];
}

macro_rules! by_components {
    ($($bound:ident: $($trait:ident $name:ident $op:tt),*;)*) => {
        foreign! {
            #![implement_offload]
            $($(
                unsafe impl<V: $bound> $trait for Both<V> { fn $name(a: V, b: V) -> V { a.zip(b, |a, b| a $op b) } }
                unsafe impl<V: $bound> $trait for Right<V> { fn $name(a: V, b: V::Number) -> V { a.zip(a, |a, _| a $op b) } }
                unsafe impl<V: $bound> $trait for Left<V> { fn $name(a: V::Number, b: V) -> V { b.zip(b, |b, _| a $op b) } }
            )*)*
        }
    };
}

// In one register glam computes `%` by other rules.
by_components! {
    Vector: Add add +, Sub sub -, Mul mul *, Div div /;
    Loose: Rem rem %;
    IntVector: BitAnd bitand &, BitOr bitor |, BitXor bitxor ^;
}

macro_rules! folds_and_shifts {
    ($($fold:ident $all:ident $start:ident $op:tt, $shift:ident $name:ident $by:tt;)*) => {
        foreign! {
            #![implement_offload]
            $(
                unsafe impl<V: Vector> $fold<V> for Both<V> {
                    fn $all<I: Iterator<Item = V>>(items: I) -> V { items.fold(V::of(|_| V::Number::$start), |all, item| all $op item) }
                }
                unsafe impl<'a, V: Vector> $fold<&'a V> for Both<V> {
                    fn $all<I: Iterator<Item = &'a V>>(items: I) -> V { items.fold(V::of(|_| V::Number::$start), |all, item| all $op *item) }
                }
                unsafe impl<V: IntVector, S: Int> $shift<S> for Right<V> where V::Number: $shift<S, Output = V::Number> {
                    fn $name(v: V, count: S) -> V { each(v, |a| a $by count) }
                }
                unsafe impl<V: IntVector, W: IntVector> $shift<W> for Pairwise<V> where V::Number: $shift<W::Number, Output = V::Number> {
                    fn $name(v: V, counts: W) -> V { V::of(|at| v[at] $by counts[at]) }
                }
            )*
        }
    };
}

folds_and_shifts! {
    Sum sum __ZERO +, Shl shl <<;
    Product product __ONE *, Shr shr >>;
}

macro_rules! tuples {
    ($($len:literal: $($part:ident $number:ident $at:literal),*;)*) => {
        foreign! {
            #![implement_offload]
            $(
                unsafe impl<V: OfSize<$len, Number = T>, T: Number> From<($($number),*)> for FromParts<V> {
                    fn from(($($part),*): ($($number),*)) -> V { V::of(|at| [$($part),*][at]) }
                }
                unsafe impl<V: OfSize<$len, Number = T>, T: Number> From<($($number),*)> for IntoParts<V> {
                    fn from(v: V) -> ($($number),*) { ($(v[$at]),*) }
                }
            )*
        }
    };
}

tuples! {
    2: x T 0, y T 1;
    3: x T 0, y T 1, z T 2;
    4: x T 0, y T 1, z T 2, w T 3;
}

foreign! {
    #![implement_offload]

    unsafe impl<V: Vector> Neg for Both<V> where V::Number: Neg<Output = V::Number> { fn neg(v: V) -> V { each(v, |a| -a) } }
    unsafe impl<V: IntVector> Not for Both<V> { fn not(v: V) -> V { each(v, |a| !a) } }

    unsafe impl<V: Vector<Number = T>, T: Number, const N: usize> From<[T; N]> for FromParts<V> {
        fn from(all: [T; N]) -> V { V::of(|at| all[at]) }
    }
    unsafe impl<V: Vector<Number = T>, T: Number, const N: usize> From<[T; N]> for IntoParts<V> {
        fn from(v: V) -> [T; N] { std::array::from_fn(|at| v[at]) }
    }
    unsafe impl<V: Vector, W: Vector> From<W> for Widened<V> { fn from(v: W) -> V { converted(v) } }
    unsafe impl<V: Vector<Number = T>, W: Vector<Number = T>, T: Number> From<(W, T)> for Widened<V> {
        fn from((v, last): (W, T)) -> V { extended(v, last) }
    }
}
