//! The operators of quaternions and matrices that go part by part, and their sums.

use glam::*;

use super::{Mat2Fields, QuatFields};
use crate::foreign;

/// Applies a rule to each type. `make` is what constructs it from its fields.
macro_rules! for_each {
    ($rule:ident $arguments:tt: $($fields:tt $($ty:ident $number:ident $(by $mirror:ident.$build:ident)?),*;)*) => {
        $($(for_each!(@make $rule $arguments $ty $number $fields $($mirror $build)?);)*)*
    };
    (@make $rule:ident [$($argument:tt)*] $ty:ident $number:ident $fields:tt) => { $($rule!($ty $number $fields [$ty] $argument);)* };
    (@make $rule:ident [$($argument:tt)*] $ty:ident $number:ident $fields:tt $mirror:ident $build:ident) => { $($rule!($ty $number $fields [$mirror $build] $argument);)* };
}

/// Which operands an operator takes: one, two of the type, or a number on the right or on the left.
macro_rules! operator {
    ($ty:ident $number:ident [$($f:ident)*] [$make:ident $($build:ident)?] (unary $trait:ident $name:ident $op:tt)) => {
        foreign! { #![implement_offload] unsafe impl $trait for $ty { fn $name(self) -> $ty { $make { $($f: $op self.$f),* } $(.$build())? } } }
    };
    ($ty:ident $number:ident [$($f:ident)*] [$make:ident $($build:ident)?] (both $trait:ident $name:ident $op:tt)) => {
        foreign! { #![implement_offload] unsafe impl $trait for $ty { fn $name(self, b: $ty) -> $ty { $make { $($f: self.$f $op b.$f),* } $(.$build())? } } }
    };
    ($ty:ident $number:ident [$($f:ident)*] [$make:ident $($build:ident)?] (right $trait:ident $name:ident $op:tt)) => {
        foreign! { #![implement_offload] unsafe impl $trait<$number> for $ty { fn $name(self, b: $number) -> $ty { $make { $($f: self.$f $op b),* } $(.$build())? } } }
    };
    ($ty:ident $number:ident [$($f:ident)*] [$make:ident $($build:ident)?] (left $trait:ident $name:ident $op:tt)) => {
        foreign! { #![implement_offload] unsafe impl $trait<$ty> for $number { fn $name(self, b: $ty) -> $ty { $make { $($f: self $op b.$f),* } $(.$build())? } } }
    };
    ($ty:ident $number:ident $fields:tt $make:tt (fold $trait:ident $name:ident $start:ident $op:tt)) => {
        foreign! {
            #![implement_offload]
            unsafe impl $trait for $ty {
                fn $name<I: Iterator<Item = $ty>>(items: I) -> $ty { let mut all = $ty::$start; for item in items { all = all $op item; } all }
            }
            unsafe impl<'a> $trait<&'a $ty> for $ty {
                fn $name<I: Iterator<Item = &'a $ty>>(items: I) -> $ty { let mut all = $ty::$start; for item in items { all = all $op *item; } all }
            }
        }
    };
}

for_each! {
    operator [(unary Neg neg -) (both Add add +) (both Sub sub -) (right Mul mul *) (right Div div /) (fold Product product IDENTITY *)]:
    [x y z w] Quat f32 by QuatFields.build, DQuat f64;
}

for_each! {
    operator [
        (unary Neg neg -) (both Add add +) (both Sub sub -) (right Mul mul *) (left Mul mul *) (right Div div /)
        (fold Sum sum ZERO +) (fold Product product IDENTITY *)
    ]:
    [x_axis y_axis] Mat2 f32 by Mat2Fields.build, DMat2 f64;
    [x_axis y_axis z_axis] Mat3 f32, Mat3A f32, DMat3 f64;
    [x_axis y_axis z_axis w_axis] Mat4 f32, DMat4 f64;
}
