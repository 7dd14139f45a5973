//! The little that each type of vector needs for itself. All else is generic, to keep the build short.

use glam::*;

use super::components::{HasZ, Loose, OfSize, Vector};
use super::vector_operators::{conversions, operators, shifts};
use super::{Vec4Fields, describe};
use crate::__rt::partials::summed_by_fields;
use crate::{foreign, offload};

/// `make` is what constructs it from its fields.
macro_rules! vector {
    (
        $ty:ident $function:ident $number:ident $len:tt [$($f:ident $at:tt)*]
        [$make:ident $($build:ident)?] [$two:ident $three:ident $four:ident] $mask:ident
    ) => {
        foreign! {
            #![implement_offload]
            unsafe impl $ty { fn new($($f: $number),*) -> $ty { $make { $($f),* } $(.$build())? } }
            unsafe fn glam::$function($($f: $number),*) -> $ty { $make { $($f),* } $(.$build())? }
            unsafe impl Index<usize> for $ty {
                fn index(&self, index: usize) -> $number { match index { $($at => self.$f,)* _ => panic!("index out of bounds") } }
            }
            unsafe impl IndexMut<usize> for $ty {
                fn index_mut(&mut self, index: usize) -> &mut $number { match index { $($at => &mut self.$f,)* _ => panic!("index out of bounds") } }
            }
        }

        #[offload]
        impl Vector for $ty {
            type Number = $number;
            type Two = $two;
            type Three = $three;
            type Four = $four;
            type Mask = $mask;

            const LEN: usize = $len;
            const IS_PACKED: bool = matches!(stringify!($ty).as_bytes(), b"Vec4" | b"Vec3A");

            fn of(mut component: impl FnMut(usize) -> $number) -> $ty { $ty::new($(component($at)),*) }
            fn zip(self, other: $ty, mut f: impl FnMut($number, $number) -> $number) -> $ty { $ty::new($(f(self.$f, other.$f)),*) }
        }

        impl OfSize<$len> for $ty {}
        operators!($ty $number);
        conversions!($ty $number $len);
    };
}

/// The three sizes of one number type.
macro_rules! loose {
    ($number:ident: $two:ident $vec2:ident, $three:ident $vec3:ident, $four:ident $($vec4:ident)?) => {
        describe!([x y] $two of $number; [x y z] $three of $number;);
        vector!($two $vec2 $number 2 [x 0 y 1] [$two] [$two $three $four] BVec2);
        vector!($three $vec3 $number 3 [x 0 y 1 z 2] [$three] [$two $three $four] BVec3);
        impl Loose for $two {}
        impl Loose for $three {}
        impl HasZ for $three {}
        impl HasZ for $four {}
        $(
            describe!([x y z w] $four of $number;);
            vector!($four $vec4 $number 4 [x 0 y 1 z 2 w 3] [$four] [$two $three $four] BVec4);
            impl Loose for $four {}
        )?
    };
}

macro_rules! integers {
    ($($number:ident: $two:ident $vec2:ident, $three:ident $vec3:ident, $four:ident $vec4:ident;)*) => {$(
        loose!($number: $two $vec2, $three $vec3, $four $vec4);
        shifts!($two by IVec2 UVec2; $three by IVec3 UVec3; $four by IVec4 UVec4;);
    )*};
}

loose!(f32: Vec2 vec2, Vec3 vec3, Vec4);
vector!(Vec4 vec4 f32 4 [x 0 y 1 z 2 w 3] [Vec4Fields build] [Vec2 Vec3 Vec4] BVec4A);
vector!(Vec3A vec3a f32 3 [x 0 y 1 z 2] [Vec3 to_vec3a] [Vec2 Vec3A Vec4] BVec3A);
impl HasZ for Vec3A {}
loose!(f64: DVec2 dvec2, DVec3 dvec3, DVec4 dvec4);

integers! {
    i8: I8Vec2 i8vec2, I8Vec3 i8vec3, I8Vec4 i8vec4;
    u8: U8Vec2 u8vec2, U8Vec3 u8vec3, U8Vec4 u8vec4;
    i16: I16Vec2 i16vec2, I16Vec3 i16vec3, I16Vec4 i16vec4;
    u16: U16Vec2 u16vec2, U16Vec3 u16vec3, U16Vec4 u16vec4;
    i32: IVec2 ivec2, IVec3 ivec3, IVec4 ivec4;
    u32: UVec2 uvec2, UVec3 uvec3, UVec4 uvec4;
    i64: I64Vec2 i64vec2, I64Vec3 i64vec3, I64Vec4 i64vec4;
    u64: U64Vec2 u64vec2, U64Vec3 u64vec3, U64Vec4 u64vec4;
    isize: ISizeVec2 isizevec2, ISizeVec3 isizevec3, ISizeVec4 isizevec4;
    usize: USizeVec2 usizevec2, USizeVec3 usizevec3, USizeVec4 usizevec4;
}
