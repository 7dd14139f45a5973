//! What lets one body serve the vectors of every size and number type.

use std::ops::{Add, Div, Mul, Sub};

use glam::*;

use crate::data::number::Number;
use crate::{Offload, Real, offload};

#[offload]
pub trait Vector:
    Offload
    + Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Mul<<Self as Vector>::Number, Output = Self>
    + Div<<Self as Vector>::Number, Output = Self>
{
    type Number: Number;

    /// It is one SIMD register on the host, so glam takes its components in another order.
    const IS_PACKED: bool;

    /// That register has a lane to spare.
    const IS_PADDED: bool;

    fn zip(self, other: Self, f: impl FnMut(Self::Number, Self::Number) -> Self::Number) -> Self;

    /// From the first component to the last.
    fn fold<T>(self, start: T, f: impl FnMut(T, Self::Number) -> T) -> T;

    /// The same, starting with the first.
    fn reduce(self, f: impl FnMut(Self::Number, Self::Number) -> Self::Number) -> Self::Number;

    /// For four components, the first with the second or else the third, and the other two.
    fn in_pairs(
        self,
        is_crossed: bool,
        f: impl FnMut(Self::Number, Self::Number) -> Self::Number,
    ) -> Self::Number;
}

pub trait FloatVector: Vector<Number: Real> {}

impl<V: Vector<Number: Real>> FloatVector for V {}

#[offload]
pub fn each<V: Vector>(vector: V, mut f: impl FnMut(V::Number) -> V::Number) -> V {
    vector.zip(vector, |a, _| f(a))
}

macro_rules! vectors {
    ($($fields:tt $pairs:tt: $($ty:ident $number:ident),*;)*) => { $($(vectors!(@one $ty $number $fields $pairs);)*)* };
    (@one $ty:ident $number:ident [$first:ident $($field:ident)*] [$v:ident $crossed:ident $f:ident: $pairs:expr]) => {
        #[offload]
        impl Vector for $ty {
            type Number = $number;

            const IS_PACKED: bool = matches!(stringify!($ty).as_bytes(), b"Vec4" | b"Vec3A");
            const IS_PADDED: bool = matches!(stringify!($ty).as_bytes(), b"Vec3A");

            fn zip(self, other: Self, mut f: impl FnMut($number, $number) -> $number) -> Self {
                $ty::new(f(self.$first, other.$first), $(f(self.$field, other.$field)),*)
            }

            fn fold<T>(self, start: T, mut f: impl FnMut(T, $number) -> T) -> T {
                let total = f(start, self.$first);
                $(let total = f(total, self.$field);)*
                total
            }

            fn reduce(self, mut f: impl FnMut($number, $number) -> $number) -> $number {
                let total = self.$first;
                $(let total = f(total, self.$field);)*
                total
            }

            fn in_pairs(self, $crossed: bool, mut $f: impl FnMut($number, $number) -> $number) -> $number {
                let $v = self;
                $pairs
            }
        }
    };
}

vectors! {
    [x y] [v _is_crossed f: f(v.x, v.y)]: Vec2 f32, DVec2 f64, IVec2 i32, UVec2 u32;
    [x y z] [v _is_crossed f: { let first = f(v.x, v.y); f(first, v.z) }]: Vec3 f32, Vec3A f32, DVec3 f64, IVec3 i32, UVec3 u32;
    [x y z w] [v is_crossed f: {
        let (a, b) = if is_crossed { (f(v.x, v.z), f(v.y, v.w)) } else { (f(v.x, v.y), f(v.z, v.w)) };
        f(a, b)
    }]: Vec4 f32, DVec4 f64, IVec4 i32, UVec4 u32;
}

/// The angle of a cosine that may be a little out of range. For an `f32` glam has the polynomial
/// of Abramowitz and Stegun, 4.4.46.
#[offload]
pub fn arc<T: Real>(cosine: T) -> T {
    const TERMS: [f64; 8] = [
        -0.0012624911,
        0.0066700901,
        -0.0170881256,
        0.0308918810,
        -0.0501743046,
        0.0889789874,
        -0.2145988016,
        1.5707963050,
    ];
    if const { size_of::<T>() == 8 } {
        return cosine.clamp(-T::ONE, T::ONE).acos();
    }
    let size = if cosine.abs() > T::ONE { T::ONE } else { cosine.abs() };
    let terms: [T; 8] = std::array::from_fn(|at| T::from_f64(TERMS[at]));
    let [first, rest @ ..] = terms;
    let angle = rest.iter().fold(first, |sum, &term| sum * size + term) * (T::ONE - size).sqrt();
    if cosine >= T::ZERO { angle } else { T::PI - angle }
}
