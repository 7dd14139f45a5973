//! Comparisons of vectors, and the masks that they give.

use glam::*;

use super::components::{Mask, Vector, over};
use super::{BVec3AFields, BVec4AFields};
use crate::{foreign, offload};

/// `fields` is the mask itself, or its mirror.
macro_rules! masks {
    ($($ty:ident $len:literal [$($f:ident $at:tt)*] $fields:ident $(by $of:ident $build:ident)?;)*) => {$(
        #[offload]
        impl Mask for $ty {
            const LEN: usize = $len;

            fn of(mut lane: impl FnMut(usize) -> bool) -> $ty { $fields { $($f: lane($at)),* } $(.$build())? }
            fn lane(self, at: usize) -> bool {
                let fields = &self;
                $(let fields = $fields::$of(fields);)?
                match at { $($at => fields.$f,)* _ => panic!("index out of bounds") }
            }
        }

        foreign! {
            #![implement_offload]
            unsafe impl $ty { fn new($($f: bool),*) -> $ty { $fields { $($f),* } $(.$build())? } }
            unsafe impl Not for $ty { fn not(self) -> $ty { joined(self, self, |a, _| !a) } }
            unsafe impl BitAnd for $ty { fn bitand(self, other: $ty) -> $ty { joined(self, other, |a, b| a & b) } }
            unsafe impl BitOr for $ty { fn bitor(self, other: $ty) -> $ty { joined(self, other, |a, b| a | b) } }
            unsafe impl BitXor for $ty { fn bitxor(self, other: $ty) -> $ty { joined(self, other, |a, b| a ^ b) } }
        }
    )*};
}

masks! {
    BVec2 2 [x 0 y 1] BVec2;
    BVec3 3 [x 0 y 1 z 2] BVec3;
    BVec4 4 [x 0 y 1 z 2 w 3] BVec4;
    BVec3A 3 [x 0 y 1 z 2] BVec3AFields by of build;
    BVec4A 4 [x 0 y 1 z 2 w 3] BVec4AFields by of build;
}

#[offload]
fn joined<M: Mask>(a: M, b: M, f: impl Fn(bool, bool) -> bool) -> M {
    M::of(|at| f(a.lane(at), b.lane(at)))
}

foreign! {
    #![implement_offload]

    unsafe impl<M: Mask> M {
        fn any(self) -> bool { over(M::LEN, false, |any, at| any | self.lane(at)) }
        fn all(self) -> bool { over(M::LEN, true, |all, at| all & self.lane(at)) }
        fn bitmask(self) -> u32 { over(M::LEN, 0, |bits, at| bits | (self.lane(at) as u32) << at) }
        fn test(self, index: usize) -> bool { self.lane(index) }
    }

    unsafe impl<V: Vector> V {
        fn cmpeq(self, other: V) -> V::Mask { V::Mask::of(|at| self[at] == other[at]) }
        fn cmpne(self, other: V) -> V::Mask { V::Mask::of(|at| self[at] != other[at]) }
        fn cmplt(self, other: V) -> V::Mask { V::Mask::of(|at| self[at] < other[at]) }
        fn cmple(self, other: V) -> V::Mask { V::Mask::of(|at| self[at] <= other[at]) }
        fn cmpgt(self, other: V) -> V::Mask { V::Mask::of(|at| self[at] > other[at]) }
        fn cmpge(self, other: V) -> V::Mask { V::Mask::of(|at| self[at] >= other[at]) }
        fn select(mask: V::Mask, a: V, b: V) -> V { V::of(|at| if mask.lane(at) { a[at] } else { b[at] }) }
    }
}
