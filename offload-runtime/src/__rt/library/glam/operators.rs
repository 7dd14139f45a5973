//! The operators that go part by part, indexing, sums and conversions.

use glam::*;

use super::{Mat2Fields, QuatFields, Vec4Fields};
use crate::{Int, foreign};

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
    ($ty:ident $number:ident [$($f:ident)*] $make:tt (shift $trait:ident $name:ident $op:tt)) => {
        foreign! {
            #![implement_offload]
            unsafe impl<S: Int> $trait<S> for $ty where $number: std::ops::$trait<S, Output = $number> {
                fn $name(self, count: S) -> $ty { $ty { $($f: self.$f $op count),* } }
            }
        }
    };
    ($ty:ident $number:ident $fields:tt $make:tt (all $($operator:tt)*)) => {
        operator!($ty $number $fields $make (both $($operator)*));
        operator!($ty $number $fields $make (right $($operator)*));
        operator!($ty $number $fields $make (left $($operator)*));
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
    operator [(all Add add +) (all Sub sub -) (all Mul mul *) (all Div div /) (all Rem rem %) (fold Sum sum ZERO +) (fold Product product ONE *)]:
    [x y] Vec2 f32, DVec2 f64, IVec2 i32, UVec2 u32;
    [x y z] Vec3 f32, DVec3 f64, IVec3 i32, UVec3 u32;
    [x y z w] DVec4 f64, IVec4 i32, UVec4 u32;
}

// Not `%`, which glam computes by other rules here.
for_each! {
    operator [(all Add add +) (all Sub sub -) (all Mul mul *) (all Div div /) (fold Sum sum ZERO +) (fold Product product ONE *)]:
    [x y z] Vec3A f32 by Vec3.to_vec3a;
    [x y z w] Vec4 f32 by Vec4Fields.build;
}

for_each! {
    operator [(unary Neg neg -)]:
    [x y] Vec2 f32, DVec2 f64, IVec2 i32;
    [x y z] Vec3 f32, Vec3A f32 by Vec3.to_vec3a, DVec3 f64, IVec3 i32;
    [x y z w] Vec4 f32 by Vec4Fields.build, DVec4 f64, IVec4 i32;
}

for_each! {
    operator [
        (unary Not not !) (both BitAnd bitand &) (both BitOr bitor |) (both BitXor bitxor ^)
        (right BitAnd bitand &) (right BitOr bitor |) (right BitXor bitxor ^) (shift Shl shl <<) (shift Shr shr >>)
    ]:
    [x y] IVec2 i32, UVec2 u32;
    [x y z] IVec3 i32, UVec3 u32;
    [x y z w] IVec4 i32, UVec4 u32;
}

for_each! {
    operator [(unary Not not !) (both BitAnd bitand &) (both BitOr bitor |) (both BitXor bitxor ^)]:
    [x y] BVec2 bool;
    [x y z] BVec3 bool;
    [x y z w] BVec4 bool;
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
    [x_axis y_axis z_axis] Mat3 f32, DMat3 f64;
    [x_axis y_axis z_axis w_axis] Mat4 f32, DMat4 f64;
}

/// A shift of each component by that of another vector.
macro_rules! shifts {
    ($($fields:tt $signed:ident $unsigned:ident;)*) => {$(
        shifts!(@one $fields $signed by $signed $unsigned);
        shifts!(@one $fields $unsigned by $signed $unsigned);
    )*};
    (@one $fields:tt $ty:ident by $($counts:ident)*) => { $(shifts!(@pair $fields $ty $counts);)* };
    (@pair [$($f:ident)*] $ty:ident $counts:ident) => {
        foreign! {
            #![implement_offload]
            unsafe impl Shl<$counts> for $ty { fn shl(self, b: $counts) -> $ty { $ty { $($f: self.$f << b.$f),* } } }
            unsafe impl Shr<$counts> for $ty { fn shr(self, b: $counts) -> $ty { $ty { $($f: self.$f >> b.$f),* } } }
        }
    };
}

shifts! {
    [x y] IVec2 UVec2;
    [x y z] IVec3 UVec3;
    [x y z w] IVec4 UVec4;
}

/// Indexing, and `From` both ways with an array and with a tuple.
macro_rules! by_position {
    ($ty:ident $number:ident [$len:literal: $($f:ident $at:tt)*] [$make:ident $($build:ident)?] ()) => {
        by_position!($ty $number [$len: $($f $at $number)*] [$make $($build)?]);
    };
    ($ty:ident $number:ident [$len:literal: $($f:ident $at:tt $part:ident)*] [$make:ident $($build:ident)?]) => {
        foreign! {
            #![implement_offload]
            unsafe impl Index<usize> for $ty {
                fn index(&self, index: usize) -> $number { match index { $($at => self.$f,)* _ => panic!("index out of bounds") } }
            }
            unsafe impl IndexMut<usize> for $ty {
                fn index_mut(&mut self, index: usize) -> &mut $number { match index { $($at => &mut self.$f,)* _ => panic!("index out of bounds") } }
            }
            unsafe impl From<[$number; $len]> for $ty { fn from([$($f),*]: [$number; $len]) -> $ty { $make { $($f),* } $(.$build())? } }
            unsafe impl From<($($part),*)> for $ty { fn from(($($f),*): ($($part),*)) -> $ty { $make { $($f),* } $(.$build())? } }
            unsafe impl From<$ty> for [$number; $len] { fn from(v: $ty) -> Self { [$(v.$f),*] } }
            unsafe impl From<$ty> for ($($part),*) { fn from(v: $ty) -> Self { ($(v.$f),*) } }
        }
    };
}

for_each! {
    by_position [()]:
    [2: x 0 y 1] Vec2 f32, DVec2 f64, IVec2 i32, UVec2 u32;
    [3: x 0 y 1 z 2] Vec3 f32, Vec3A f32 by Vec3.to_vec3a, DVec3 f64, IVec3 i32, UVec3 u32;
    [4: x 0 y 1 z 2 w 3] Vec4 f32 by Vec4Fields.build, DVec4 f64, IVec4 i32, UVec4 u32;
}

macro_rules! widenings {
    ($($ty:ident $cast:ident: $($from:ident)*;)*) => {
        foreign! { #![implement_offload] $($(unsafe impl From<$from> for $ty { fn from(v: $from) -> $ty { v.$cast() } })*)* }
    };
}

widenings! {
    DVec2 as_dvec2: Vec2 IVec2 UVec2;
    DVec3 as_dvec3: Vec3 IVec3 UVec3;
    DVec4 as_dvec4: Vec4 IVec4 UVec4;
}
