//! The functions that only vectors of one size have.

use glam::*;

use super::components::{FloatVector, HasZ, OfSize, Vector, arc, converted, extended};
use crate::data::number::Number;
use crate::{Real, foreign, offload};

macro_rules! casts {
    ($($len:literal: $($name:ident $ty:ident),*;)*) => {
        foreign! { #![implement_offload] $(unsafe impl<V: OfSize<$len>> V { $(fn $name(self) -> $ty { converted(self) })* })* }
    };
}

casts! {
    2: as_vec2 Vec2, as_dvec2 DVec2, as_i8vec2 I8Vec2, as_u8vec2 U8Vec2, as_i16vec2 I16Vec2,
        as_u16vec2 U16Vec2, as_ivec2 IVec2, as_uvec2 UVec2, as_i64vec2 I64Vec2, as_u64vec2 U64Vec2,
        as_isizevec2 ISizeVec2, as_usizevec2 USizeVec2;
    3: as_vec3 Vec3, as_dvec3 DVec3, as_i8vec3 I8Vec3, as_u8vec3 U8Vec3, as_i16vec3 I16Vec3,
        as_u16vec3 U16Vec3, as_ivec3 IVec3, as_uvec3 UVec3, as_i64vec3 I64Vec3, as_u64vec3 U64Vec3,
        as_isizevec3 ISizeVec3, as_usizevec3 USizeVec3, as_vec3a Vec3A;
    4: as_vec4 Vec4, as_dvec4 DVec4, as_i8vec4 I8Vec4, as_u8vec4 U8Vec4, as_i16vec4 I16Vec4,
        as_u16vec4 U16Vec4, as_ivec4 IVec4, as_uvec4 UVec4, as_i64vec4 I64Vec4, as_u64vec4 U64Vec4,
        as_isizevec4 ISizeVec4, as_usizevec4 USizeVec4;
}

#[offload]
pub(super) fn with<V: Vector>(vector: V, position: usize, value: V::Number) -> V {
    V::of(|at| if at == position { value } else { vector[at] })
}

#[offload]
fn three<V: Vector>(x: V::Number, y: V::Number, z: V::Number) -> V {
    V::of(|at| {
        if at == 0 {
            x
        } else if at == 1 {
            y
        } else {
            z
        }
    })
}

/// It turns one component towards another.
#[offload]
fn turned<V: FloatVector>(v: V, from: usize, to: usize, angle: V::Number) -> V {
    let (sine, cosine) = angle.sin_cos();
    with(with(v, from, v[from] * cosine - v[to] * sine), to, v[from] * sine + v[to] * cosine)
}

foreign! {
    #![implement_offload]

    unsafe impl<V: OfSize<N>, const N: usize> V {
        fn from_array(all: [V::Number; N]) -> V { V::of(|at| all[at]) }
        fn to_array(&self) -> [V::Number; N] { std::array::from_fn(|at| self[at]) }
        fn write_to_slice(self, numbers: &mut [V::Number]) { numbers[..N].copy_from_slice(&std::array::from_fn::<_, N, _>(|at| self[at])); }
    }

    unsafe impl<V: HasZ> V { fn with_z(self, z: V::Number) -> V { with(self, 2, z) } }

    unsafe impl<V: OfSize<2>> V {
        fn extend(self, z: V::Number) -> V::Three { extended(self, z) }
        fn perp_dot(self, b: V) -> V::Number { self[0] * b[1] - self[1] * b[0] }
        fn rotate(self, b: V) -> V { V::of(|at| if at == 0 { self[0] * b[0] - self[1] * b[1] } else { self[1] * b[0] + self[0] * b[1] }) }
    }

    unsafe impl<V: OfSize<2, Number = T>, T: Number + std::ops::Neg<Output = T>> V {
        fn perp(self) -> V { V::of(|at| if at == 0 { -self[1] } else { self[0] }) }
    }

    unsafe impl<V: OfSize<3>> V {
        fn extend(self, w: V::Number) -> V::Four { extended(self, w) }
        fn truncate(self) -> V::Two { converted(self) }
        fn cross(self, b: V) -> V { V::of(|at| self[(at + 1) % 3] * b[(at + 2) % 3] - b[(at + 1) % 3] * self[(at + 2) % 3]) }
    }

    unsafe impl<V: OfSize<4>> V {
        fn truncate(self) -> V::Three { converted(self) }
        fn with_w(self, w: V::Number) -> V { with(self, 3, w) }
    }

    unsafe impl<V: OfSize<4, Number = T>, T: Real> V {
        fn project(self) -> V::Three { V::Three::of(|at| self[at] / self[3]) }
    }

    unsafe impl<V: OfSize<3, Number = T>, T: Real> V {
        fn rotate_x(self, angle: T) -> V { turned(self, 1, 2, angle) }
        fn rotate_y(self, angle: T) -> V { turned(self, 2, 0, angle) }
        fn rotate_z(self, angle: T) -> V { turned(self, 0, 1, angle) }
        fn any_orthogonal_vector(self) -> V {
            let (x, y, z) = (self[0], self[1], self[2]);
            if x.abs() > y.abs() { three(-z, T::ZERO, x) } else { three(T::ZERO, z, -y) }
        }
        fn any_orthonormal_vector(self) -> V { basis(self).1 }
        fn any_orthonormal_pair(self) -> (V, V) { basis(self) }
    }
}

/// That of Duff and others, 2017.
#[offload]
fn basis<V: Vector<Number = T>, T: Real>(v: V) -> (V, V) {
    let (x, y, z, side) = (v[0], v[1], v[2], v[2].signum());
    let scale = -T::ONE / (side + z);
    let mixed = x * y * scale;
    let first = three(T::ONE + side * x * x * scale, side * mixed, -side * x);
    (first, three(mixed, side + y * y * scale, -y))
}

macro_rules! angles {
    ($($number:ident $quat:ident $two:ident $($three:ident)*;)*) => {
        foreign! {
            #![implement_offload]
            $(
                unsafe impl $two {
                    fn from_angle(angle: $number) -> $two { $two { x: angle.cos(), y: angle.sin() } }
                    fn to_angle(self) -> $number { self.y.atan2(self.x) }
                    fn angle_to(self, b: $two) -> $number { arc(self.dot(b) / (self.length() * b.length())) * self.perp_dot(b).signum() }
                    fn rotate_angle(self, angle: $number) -> $two { self.rotate($two::from_angle(angle)) }
                    fn rotate_towards(self, goal: $two, most: $number) -> $two {
                        let left = self.angle_to(goal);
                        self.rotate_angle(most.clamp(left.abs() - std::$number::consts::PI, left.abs()) * left.signum())
                    }
                }

                $(unsafe impl $three {
                    fn angle_between(self, b: $three) -> $number { arc(self.dot(b) / (self.length() * b.length())) }
                    fn rotate_axis(self, axis: $three, angle: $number) -> $three { $quat::from_axis_angle(converted(axis), angle) * self }
                    fn rotate_towards(self, goal: $three, most: $number) -> $three {
                        let left = self.angle_between(goal);
                        let axis = self.cross(goal).normalize_or(self.any_orthogonal_vector().normalize());
                        self.rotate_axis(axis, most.clamp(left - std::$number::consts::PI, left))
                    }
                })*
            )*
        }
    };
}

angles! {
    f32 Quat Vec2 Vec3 Vec3A;
    f64 DQuat DVec2 DVec3;
}
