//! The functions of vectors that name their components.

use glam::*;

use super::Vec4Fields;
use super::components::arc;
use crate::foreign;

/// `casts` has the vectors of the same size.
macro_rules! any_size {
    ($ty:ident $function:ident $number:ident $len:literal [$($f:ident)*] [$make:ident $($build:ident)?] $casts:tt) => {
        foreign! {
            #![implement_offload]
            unsafe impl $ty {
                fn new($($f: $number),*) -> $ty { $make { $($f),* } $(.$build())? }
                fn splat(value: $number) -> $ty { $make { $($f: value),* } $(.$build())? }
                fn from_array([$($f),*]: [$number; $len]) -> $ty { $make { $($f),* } $(.$build())? }
                fn from_slice(numbers: &[$number]) -> $ty { let [$($f),*] = std::array::from_fn(|at| numbers[at]); $make { $($f),* } $(.$build())? }
                fn to_array(&self) -> [$number; $len] { [$(self.$f),*] }
                fn with_x(mut self, x: $number) -> $ty { self.x = x; self }
                fn with_y(mut self, y: $number) -> $ty { self.y = y; self }
            }
            unsafe fn glam::$function($($f: $number),*) -> $ty { $make { $($f),* } $(.$build())? }
        }
        any_size!(@casts $ty [$($f)*] $casts);
    };
    (@casts $ty:ident $fields:tt [$($cast:tt)*]) => { $(any_size!(@cast $ty $fields $cast);)* };
    (@cast $ty:ident [$($f:ident)*] ($name:ident $to:ident $number:ident $make:ident $($build:ident)?)) => {
        foreign! { #![implement_offload] unsafe impl $ty { fn $name(self) -> $to { $make { $($f: self.$f as $number),* } $(.$build())? } } }
    };
}

macro_rules! comparisons {
    ($($mask:ident $fields:tt: $($ty:ident)*;)*) => { $($(comparisons!(@one $mask $fields $ty);)* comparisons!(@mask $mask $fields);)* };
    (@one $mask:ident [$($f:ident)*] $ty:ident) => {
        foreign! {
            #![implement_offload]
            unsafe impl $ty {
                fn cmpeq(self, b: $ty) -> $mask { $mask { $($f: self.$f == b.$f),* } }
                fn cmpne(self, b: $ty) -> $mask { $mask { $($f: self.$f != b.$f),* } }
                fn cmplt(self, b: $ty) -> $mask { $mask { $($f: self.$f < b.$f),* } }
                fn cmple(self, b: $ty) -> $mask { $mask { $($f: self.$f <= b.$f),* } }
                fn cmpgt(self, b: $ty) -> $mask { $mask { $($f: self.$f > b.$f),* } }
                fn cmpge(self, b: $ty) -> $mask { $mask { $($f: self.$f >= b.$f),* } }
                fn select(mask: $mask, a: $ty, b: $ty) -> $ty { $ty { $($f: if mask.$f { a.$f } else { b.$f }),* } }
            }
        }
    };
    (@mask $mask:ident [$($f:ident)*]) => {
        foreign! {
            #![implement_offload]
            unsafe impl $mask {
                fn new($($f: bool),*) -> $mask { $mask { $($f),* } }
                fn any(self) -> bool { $(self.$f)||* }
                fn all(self) -> bool { $(self.$f)&&* }
            }
        }
    };
}

// Not `Vec4`, whose mask is a register too.
comparisons! {
    BVec2 [x y]: Vec2 DVec2 IVec2 UVec2;
    BVec3 [x y z]: Vec3 DVec3 IVec3 UVec3;
    BVec4 [x y z w]: DVec4 IVec4 UVec4;
}

macro_rules! of_one_number {
    ($($number:ident: $two:ident $vec2:ident, $three:ident $vec3:ident, $four:ident $vec4:ident $make:tt;)*) => {$(
        any_size!($two $vec2 $number 2 [x y] [$two] [(as_vec2 Vec2 f32 Vec2) (as_dvec2 DVec2 f64 DVec2) (as_ivec2 IVec2 i32 IVec2) (as_uvec2 UVec2 u32 UVec2)]);
        any_size!($three $vec3 $number 3 [x y z] [$three] [(as_vec3 Vec3 f32 Vec3) (as_dvec3 DVec3 f64 DVec3) (as_ivec3 IVec3 i32 IVec3) (as_uvec3 UVec3 u32 UVec3)]);
        any_size!($four $vec4 $number 4 [x y z w] $make [(as_vec4 Vec4 f32 Vec4Fields build) (as_dvec4 DVec4 f64 DVec4) (as_ivec4 IVec4 i32 IVec4) (as_uvec4 UVec4 u32 UVec4)]);

        foreign! {
            #![implement_offload]

            unsafe impl $two {
                fn extend(self, z: $number) -> $three { $three { x: self.x, y: self.y, z } }
                fn yx(self) -> $two { $two { x: self.y, y: self.x } }
            }

            unsafe impl $three {
                fn extend(self, w: $number) -> $four { $four::new(self.x, self.y, self.z, w) }
                fn truncate(self) -> $two { $two { x: self.x, y: self.y } }
                fn xy(self) -> $two { $two { x: self.x, y: self.y } }
                fn xz(self) -> $two { $two { x: self.x, y: self.z } }
                fn yz(self) -> $two { $two { x: self.y, y: self.z } }
                fn yzx(self) -> $three { $three { x: self.y, y: self.z, z: self.x } }
                fn zxy(self) -> $three { $three { x: self.z, y: self.x, z: self.y } }
                fn xzy(self) -> $three { $three { x: self.x, y: self.z, z: self.y } }
                fn yxz(self) -> $three { $three { x: self.y, y: self.x, z: self.z } }
                fn zyx(self) -> $three { $three { x: self.z, y: self.y, z: self.x } }
                fn with_z(self, z: $number) -> $three { $three { z, ..self } }
                fn cross(self, b: $three) -> $three {
                    $three { x: self.y * b.z - b.y * self.z, y: self.z * b.x - b.z * self.x, z: self.x * b.y - b.x * self.y }
                }
            }

            unsafe impl $four {
                fn truncate(self) -> $three { $three { x: self.x, y: self.y, z: self.z } }
                fn xyz(self) -> $three { $three { x: self.x, y: self.y, z: self.z } }
                fn xy(self) -> $two { $two { x: self.x, y: self.y } }
                fn with_z(mut self, z: $number) -> $four { self.z = z; self }
                fn with_w(mut self, w: $number) -> $four { self.w = w; self }
            }

            unsafe impl From<($two, $number)> for $three { fn from((v, z): ($two, $number)) -> $three { v.extend(z) } }
            unsafe impl From<($three, $number)> for $four { fn from((v, w): ($three, $number)) -> $four { v.extend(w) } }
        }
    )*};
}

any_size!(Vec3A vec3a f32 3 [x y z] [Vec3 to_vec3a] [(as_dvec3 DVec3 f64 DVec3) (as_ivec3 IVec3 i32 IVec3) (as_uvec3 UVec3 u32 UVec3)]);

of_one_number! {
    f32: Vec2 vec2, Vec3 vec3, Vec4 vec4 [Vec4Fields build];
    f64: DVec2 dvec2, DVec3 dvec3, DVec4 dvec4 [DVec4];
    i32: IVec2 ivec2, IVec3 ivec3, IVec4 ivec4 [IVec4];
    u32: UVec2 uvec2, UVec3 uvec3, UVec4 uvec4 [UVec4];
}

macro_rules! in_the_plane {
    ($($ty:ident $number:ident),*) => {
        foreign! {
            #![implement_offload]
            $(unsafe impl $ty {
                fn perp(self) -> $ty { $ty { x: -self.y, y: self.x } }
                fn perp_dot(self, b: $ty) -> $number { self.x * b.y - self.y * b.x }
                fn rotate(self, b: $ty) -> $ty { $ty { x: self.x * b.x - self.y * b.y, y: self.y * b.x + self.x * b.y } }
            })*
        }
    };
}

in_the_plane!(Vec2 f32, DVec2 f64, IVec2 i32);

macro_rules! signed_integers {
    ($($ty:ident [$($f:ident)*])*) => {
        foreign! {
            #![implement_offload]
            $(unsafe impl $ty {
                fn abs(self) -> $ty { $ty { $($f: self.$f.abs()),* } }
                fn signum(self) -> $ty { $ty { $($f: self.$f.signum()),* } }
                fn rem_euclid(self, b: $ty) -> $ty { $ty { $($f: self.$f.rem_euclid(b.$f)),* } }
                fn div_euclid(self, b: $ty) -> $ty { $ty { $($f: self.$f.div_euclid(b.$f)),* } }
            })*
        }
    };
}

signed_integers!(IVec2 [x y] IVec3 [x y z] IVec4 [x y z w]);

macro_rules! floats {
    ($($number:ident $two:ident $three:ident $four:ident;)*) => {
        foreign! {
            #![implement_offload]
            $(
                unsafe impl $two {
                    fn mul_add(self, a: $two, b: $two) -> $two { $two { x: self.x.mul_add(a.x, b.x), y: self.y.mul_add(a.y, b.y) } }
                    fn from_angle(angle: $number) -> $two { $two { x: angle.cos(), y: angle.sin() } }
                    fn to_angle(self) -> $number { self.y.atan2(self.x) }
                    fn angle_to(self, b: $two) -> $number { arc(self.dot(b) / (self.length() * b.length())) * self.perp_dot(b).signum() }
                }

                unsafe impl $three {
                    fn mul_add(self, a: $three, b: $three) -> $three { self.xy().mul_add(a.xy(), b.xy()).extend(self.z.mul_add(a.z, b.z)) }
                    fn angle_between(self, b: $three) -> $number { arc(self.dot(b) / (self.length() * b.length())) }
                    fn any_orthogonal_vector(self) -> $three {
                        let $three { x, y, z } = self;
                        if x.abs() > y.abs() { $three { x: -z, y: 0.0, z: x } } else { $three { x: 0.0, y: z, z: -y } }
                    }
                    fn any_orthonormal_vector(self) -> $three { self.any_orthonormal_pair().1 }
                    // The basis of Duff and others, 2017.
                    fn any_orthonormal_pair(self) -> ($three, $three) {
                        let ($three { x, y, z }, side) = (self, self.z.signum());
                        let scale = -1.0 / (side + z);
                        let mixed = x * y * scale;
                        let first = $three { x: 1.0 + side * x * x * scale, y: side * mixed, z: -side * x };
                        (first, $three { x: mixed, y: side + y * y * scale, z: -y })
                    }
                }

                unsafe impl $four {
                    fn mul_add(self, a: $four, b: $four) -> $four { self.xyz().mul_add(a.xyz(), b.xyz()).extend(self.w.mul_add(a.w, b.w)) }
                }
            )*
        }
    };
}

floats! {
    f32 Vec2 Vec3 Vec4;
    f64 DVec2 DVec3 DVec4;
}
