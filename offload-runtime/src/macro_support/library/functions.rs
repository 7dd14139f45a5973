//! Free functions of `std`.

use std::cmp::Ordering;
use std::iter::{FromFn, Once, Repeat, RepeatN, RepeatWith, Successors, Zip};
use std::ops::RangeBounds;

use crate::Offload;
use crate::data::number::Primitive;

/// The start of a range, its end, and whether that is included. Only a stand-in calls it.
pub fn ends<T, R: RangeBounds<T>>(_: R) -> (T, T, bool) {
    crate::__rt::dead()
}

/// `value as U`. Only a stand-in calls it.
pub fn as_number<T: Primitive, U: Primitive>(_: T) -> U {
    crate::__rt::dead()
}

offload_macros::device_library! {
    #[native(as_number::<u8, u8>)]
    #[typed]
    fn as_number<T: Primitive, U: Primitive>(value: T) -> U { intrinsic::cast_to_result(value) }

    #[native(ends::<u8, std::ops::Range<u8>>)]
    fn ends<T, R: RangeBounds<T>>(range: R) -> (T, T, bool) { range.both_ends() }

    #[native(core::mem::swap::<u8>)]
    fn swap<T>(a: &mut T, b: &mut T) { (*a, *b) = (*b, *a); }

    #[native(core::mem::replace::<u8>)]
    fn replace<T>(place: &mut T, value: T) -> T { let before = *place; *place = value; before }

    #[native(core::mem::take::<u8>)]
    #[typed]
    fn take<T: Primitive>(place: &mut T) -> T { let before = *place; *place = intrinsic::zeroed(); before }

    #[native(core::iter::once::<u8>)]
    fn once<T>(value: T) -> Once<T> { [value].into_items() }

    #[native(core::iter::repeat::<u8>)]
    fn repeat<T: Copy>(value: T) -> Repeat<T> { intrinsic::clones_as_copy(&value); Indexed { source: Constant { value: value }, start: 0, end: !0 } }

    #[native(core::iter::repeat_n::<u8>)]
    fn repeat_n<T: Copy>(value: T, count: usize) -> RepeatN<T> { intrinsic::clones_as_copy(&value); Indexed { source: Constant { value: value }, start: 0, end: count } }

    #[native(core::iter::repeat_with::<u8, fn() -> u8>)]
    fn repeat_with<T, F: FnMut() -> T>(f: F) -> RepeatWith<F> { FromFn { f: move || Some(f()) } }

    #[native(core::iter::from_fn::<u8, fn() -> Option<u8>>)]
    fn iter_from_fn<T, F: FnMut() -> Option<T>>(f: F) -> FromFn<F> { FromFn { f: f } }

    #[native(core::iter::successors::<u8, fn(&u8) -> Option<u8>>)]
    fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, after: F) -> Successors<T, F> {
        Successors { upcoming: first, after: after }
    }

    #[native(core::mem::drop::<u8>)]
    fn drop<T>(value: T) {}

    #[native(core::hint::black_box::<u8>)]
    fn black_box<T>(value: T) -> T { value }

    #[native(core::cmp::min::<u8>)]
    fn min<T: Ord>(a: T, b: T) -> T { if intrinsic::is_integer(a) { intrinsic::min(a, b) } else { intrinsic::ord_min(a, b) } }

    #[native(core::cmp::max::<u8>)]
    fn max<T: Ord>(a: T, b: T) -> T { if intrinsic::is_integer(a) { intrinsic::max(a, b) } else { intrinsic::ord_max(a, b) } }

    #[native(core::cmp::min_by::<u8, fn(&u8, &u8) -> Ordering>)]
    fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T { if order(&a, &b).is_le() { a } else { b } }

    #[native(core::cmp::max_by::<u8, fn(&u8, &u8) -> Ordering>)]
    fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T { if order(&a, &b).is_gt() { a } else { b } }

    #[native(core::convert::identity::<u8>)]
    fn identity<T>(value: T) -> T { value }

    #[native(core::iter::zip::<[u8; 0], [u8; 0]>)]
    fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> { intrinsic::into_iter(a).zip(b) }

    #[native(core::array::from_fn::<usize, 0, fn(usize) -> usize>)]
    #[typed]
    fn from_fn<T: Offload, const N: usize, F: FnMut(usize) -> T>(f: F) -> [T; N];
}
