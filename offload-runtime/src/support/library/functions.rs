//! Free functions of `std`.

use std::iter::Zip;

use crate::{Int, Offload};

offload_macros::device_library! {
    #[native(core::mem::swap::<u8>)]
    fn swap<T>(a: &mut T, b: &mut T) { (*a, *b) = (*b, *a); }

    #[native(core::mem::replace::<u8>)]
    fn replace<T>(place: &mut T, value: T) -> T { let before = *place; *place = value; before }

    #[native(core::mem::drop::<u8>)]
    fn drop<T>(value: T) {}

    #[native(core::hint::black_box::<u8>)]
    fn black_box<T>(value: T) -> T { value }

    #[native(core::cmp::min::<u8>)]
    fn min<T: Int>(a: T, b: T) -> T;

    #[native(core::cmp::max::<u8>)]
    fn max<T: Int>(a: T, b: T) -> T;

    #[native(core::iter::zip::<[u8; 0], [u8; 0]>)]
    fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> { intrinsic::into_iter(a).zip(b) }

    #[native(core::array::from_fn::<usize, 0, fn(usize) -> usize>)]
    #[typed]
    fn from_fn<T: Offload, const N: usize, F: FnMut(usize) -> T>(f: F) -> [T; N];
}
