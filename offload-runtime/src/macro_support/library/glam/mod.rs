//! The vectors, quaternions and matrices of the `glam` crate, with its order of operations on x86-64.
//!
//! The promise of each `unsafe` stand-in in this folder is that its body computes what glam's function
//! does. `tests/crates` compares them, bit for bit.

mod affine;
mod aligned;
mod components;
mod euler;
mod masks;
mod matrices;
mod operators;
mod quaternions;
mod sizes;
mod swizzles;
mod types;
mod vector_operators;
mod vectors;

use glam::*;

use crate::__rt::partials::{Numbers, Summed, summed_by_fields};
use crate::foreign;
use crate::ir::BinaryOp;

pub mod methods {
    pub use super::affine::*;
    pub use super::aligned::*;
    pub use super::euler::*;
    pub use super::masks::*;
    pub use super::matrices::*;
    pub use super::quaternions::*;
    pub use super::sizes::*;
    pub use super::swizzles::*;
    pub use super::types::*;
    pub use super::vectors::*;
}

macro_rules! describe {
    ($($fields:tt $($ty:ident $(as $mirror:ident)? of $part:ident),*;)*) => {
        $($(describe!(@one $ty $(as $mirror)?, $part, $fields);)*)*
    };
    (@one $ty:ident $(as $mirror:ident)?, $part:ident, [$($field:ident)*]) => {
        foreign! {
            #![implement_offload]
            // SAFETY: glam compares and clones these types by their parts. It lays those out in order,
            // as its `AsRef<[_; N]>` impls rely on.
            #[derive(PartialEq, Clone, Default)]
            unsafe struct $ty $(as $mirror)? { $($field: $part),* }
        }
        summed_by_fields!([] $ty, $part, $($field)*);
    };
}

use describe;

// A type with a mirror is one SIMD register on the host.
describe! {
    [x y z w] Vec4 as Vec4Fields of f32;
    [x y z w] Quat as QuatFields of f32, DQuat of f64;
    [x_axis y_axis] Mat2 as Mat2Fields of Vec2, DMat2 of DVec2;
    [x_axis y_axis z_axis] Mat3 of Vec3, DMat3 of DVec3;
    [x_axis y_axis z_axis w_axis] Mat4 of Vec4, DMat4 of DVec4;
}

foreign! {
    #![implement_offload]

    // SAFETY: glam derives these.
    #[derive(PartialEq, Clone, Default)] unsafe struct BVec2 { x: bool, y: bool }
    #[derive(PartialEq, Clone, Default)] unsafe struct BVec3 { x: bool, y: bool, z: bool }
    #[derive(PartialEq, Clone, Default)] unsafe struct BVec4 { x: bool, y: bool, z: bool, w: bool }

    // SAFETY: they have no public fields.
    #[derive(PartialEq, Clone)] #[device_only("compare inside the loop")]
    unsafe struct BVec3A as BVec3AFields { x: bool, y: bool, z: bool }
    #[derive(PartialEq, Clone)] #[device_only("compare inside the loop")]
    unsafe struct BVec4A as BVec4AFields { x: bool, y: bool, z: bool, w: bool }

    // SAFETY: it is one register, whose last lane takes part in no result.
    #[derive(Clone, Default)] unsafe struct Vec3A as Vec3AFields { x: f32, y: f32, z: f32, _unused: f32 }

    // SAFETY: glam compares and clones these by their parts.
    #[derive(PartialEq, Clone, Default)] unsafe struct Mat3A { x_axis: Vec3A, y_axis: Vec3A, z_axis: Vec3A }
    #[derive(PartialEq, Clone, Default)] unsafe struct Affine3A { matrix3: Mat3A, translation: Vec3A }
    #[derive(PartialEq, Clone, Default)] unsafe struct Affine2 { matrix2: Mat2, translation: Vec2 }
}

#[diagnostic::do_not_recommend]
impl Numbers for Vec3A {
    const HAS_FLOATS: bool = true;

    #[inline(always)]
    fn starting(&self, op: BinaryOp) -> Self {
        self.to_vec3().starting(op).into()
    }

    #[inline(always)]
    fn merge(&mut self, op: BinaryOp, other: &Self) {
        let mut total = self.to_vec3();
        total.merge(op, &other.to_vec3());
        *self = total.into();
    }
}

#[diagnostic::do_not_recommend]
impl Summed for Vec3A {}
