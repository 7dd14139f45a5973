//! The vectors, quaternions and matrices of the `glam` crate, with its order of operations on x86-64.

pub mod transforms;
pub mod vectors;

use glam::*;

use crate::__rt::partials::summed_by_fields;
use crate::__rt::{FieldInfo, Indexing, Known, Overload, Probe, Shape, op};
use crate::Offload;
use crate::data::number::Operand;
use crate::ir::Origin;

pub mod methods {
    pub use super::transforms::{
        Invertibles as _, Matrices as _, Matrices2 as _, Matrices3 as _, Matrices4 as _,
        Quaternions as _, QuaternionsAsVectors as _, Rotations3 as _,
    };
    pub use super::vectors::{
        FloatVectors as _, FloatVectors2 as _, RoundedVectors as _, Vectors as _, Vectors2 as _,
        Vectors3 as _, Vectors4 as _,
    };
}

/// Gives a type the shape of consecutive parts. The name is that of its `f32` form.
macro_rules! consecutive {
    ($name:literal [$($field:ident)*] $($ty:ident of $part:ident),*) => {
        consecutive!(@each $name [$(stringify!($field)),*] $($ty $part)*);
        consecutive!(@sum [$($field)*] $($ty $part)*);
    };
    (@sum $fields:tt) => {};
    (@sum [$($field:ident)*] $ty:ident $part:ident $($more:ident)*) => {
        summed_by_fields!([] $ty, $part, $($field)*);
        consecutive!(@sum [$($field)*] $($more)*);
    };
    (@each $name:literal $fields:tt $($ty:ident $part:ident)*) => {$(
        impl Known for $ty {
            type __Same = Self;
        }

        impl Operand for $ty {
            const __COMPOSITE: bool = true;
        }

        const _: () = assert!(size_of::<$ty>() == $fields.len() * size_of::<$part>());

        // SAFETY: glam lays these types out as their parts in order, as its `AsRef<[_; N]>` impls
        // rely on, and the assertion leaves no room for anything else.
        unsafe impl Offload for $ty {
            const __PLAIN: bool = true;

            fn __describe() -> Shape {
                let field = |(index, name)| FieldInfo::new::<$part>(name, index * size_of::<$part>(), false);
                let fields = $fields.into_iter().enumerate().map(field);
                Shape::of_builtin::<Self>($name, Origin::Library, fields.collect())
            }

            unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
                // SAFETY: both point to this many consecutive parts.
                unsafe { <[$part; $fields.len()]>::__copy_relaxed(from.cast(), to.cast()) }
            }
        }
    )*};
}

consecutive!("Vec2" [x y] Vec2 of f32, DVec2 of f64, IVec2 of i32, UVec2 of u32);
consecutive!("Vec3" [x y z] Vec3 of f32, DVec3 of f64, IVec3 of i32, UVec3 of u32);
consecutive!("Vec4" [x y z w] Vec4 of f32, DVec4 of f64, IVec4 of i32, UVec4 of u32);
consecutive!("Quat" [x y z w] Quat of f32, DQuat of f64);
consecutive!("Mat2" [x_axis y_axis] Mat2 of Vec2, DMat2 of DVec2);
consecutive!("Mat3" [x_axis y_axis z_axis] Mat3 of Vec3, DMat3 of DVec3);
consecutive!("Mat4" [x_axis y_axis z_axis w_axis] Mat4 of Vec4, DMat4 of DVec4);

/// The types that go with a vector.
pub trait Vector: Offload + Sized {
    type Number: Offload;
    type Array: Offload;
    /// With one component fewer, and one more.
    type Shorter: Offload;
    type Longer: Offload;
}

/// A vector with `N` components.
pub trait Components<const N: usize>: Vector {}

/// `From`, both ways, between a vector and other arrangements of its numbers.
macro_rules! conversions {
    ($vector:ty: $($other:ty),*) => {$(
        conversions!($vector => $other);
        conversions!($other => $vector);
    )*};
    ($from:ty => $to:ty) => {
        #[diagnostic::do_not_recommend]
        impl Overload<op::From, $from> for $to {
            fn __probe() -> Probe {
                Probe::Composite
            }
        }
    };
}

macro_rules! vectors {
    ($($number:ident: $two:ident $three:ident $four:ident),*) => {$(
        vectors!(@one $number, $two, 2, (), $three);
        vectors!(@one $number, $three, 3, $two, $four);
        vectors!(@one $number, $four, 4, $three, ());
        conversions!($two: [$number; 2], ($number, $number));
        conversions!($three: [$number; 3], ($number, $number, $number), ($two, $number));
        conversions!($four: [$number; 4], ($number, $number, $number, $number), ($three, $number));
    )*};
    (@one $number:ty, $ty:ty, $len:literal, $shorter:ty, $longer:ty) => {
        impl Vector for $ty {
            type Number = $number;
            type Array = [$number; $len];
            type Shorter = $shorter;
            type Longer = $longer;
        }

        impl Components<$len> for $ty {}

        #[diagnostic::do_not_recommend]
        impl Indexing<op::Index, usize> for $ty {}
    };
}

vectors!(f32: Vec2 Vec3 Vec4, f64: DVec2 DVec3 DVec4, i32: IVec2 IVec3 IVec4, u32: UVec2 UVec3 UVec4);

/// The types that go with a matrix or a quaternion.
pub trait Transform: Offload + Sized {
    type Number: Offload;
    type Column: Offload;
    type Array: Offload;
    type Vec3: Offload;
    type Quat: Offload;
}

/// A matrix with `N` columns.
pub trait Columns<const N: usize>: Transform {}

macro_rules! transforms {
    ($($number:ident $vec3:ident $quat:ident: $($ty:ident $column:ident $len:literal),*;)*) => {$($(
        impl Transform for $ty {
            type Number = $number;
            type Column = $column;
            type Array = [$number; size_of::<$ty>() / size_of::<$number>()];
            type Vec3 = $vec3;
            type Quat = $quat;
        }

        impl Columns<$len> for $ty {}
    )*)*};
}

transforms! {
    f32 Vec3 Quat: Mat2 Vec2 2, Mat3 Vec3 3, Mat4 Vec4 4, Quat Vec4 0;
    f64 DVec3 DQuat: DMat2 DVec2 2, DMat3 DVec3 3, DMat4 DVec4 4, DQuat DVec4 0;
}

macro_rules! groups {
    ($($(#[$doc:meta])* $group:ident: $base:ident = $($ty:ident)*;)*) => {$(
        $(#[$doc])*
        pub trait $group: $base {}
        $(impl $group for $ty {})*
    )*};
}

groups! {
    FloatVector: Vector = Vec2 Vec3 Vec4 DVec2 DVec3 DVec4;
    /// Not `Vec4`, which glam rounds by other rules.
    RoundedVector: Vector = Vec2 Vec3 DVec2 DVec3 DVec4;
    Quaternion: Transform = Quat DQuat;
    Matrix: Transform = Mat2 Mat3 Mat4 DMat2 DMat3 DMat4;
    Invertible: Transform = Mat2 Mat3 DMat2 DMat3;
    /// A matrix that can turn a point in space.
    Rotation3: Transform = Mat3 Mat4 DMat3 DMat4;
}
