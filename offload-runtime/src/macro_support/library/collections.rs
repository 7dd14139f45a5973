//! Slices, arrays, `Array` and ranges.

use std::cmp::Ordering;
use std::ops::{Range, RangeBounds, RangeInclusive};
use std::slice::{
    Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, SliceIndex, Windows,
};

use crate::data::Lookup;
use crate::{Array, Offload, View, ViewMut};

/// `Array` and its views, which are one type on a device.
pub trait Gridded {
    type Cell;
    type Shape;
    type View<'v>
    where
        Self: 'v;
}

/// What `get` takes.
pub trait IndexOf<G> {
    type Found: ?Sized;
}

macro_rules! gridded {
    ($($ty:ty),*) => {$(
        impl<T, const N: usize> Gridded for $ty {
            type Cell = T;
            type Shape = [usize; N];
            type View<'v> = View<'v, T, N> where Self: 'v;
        }

        impl<T, const N: usize, I: Lookup<T, N>> IndexOf<$ty> for I {
            type Found = I::Output;
        }
    )*};
}

gridded!(Array<T, N>, View<'_, T, N>, ViewMut<'_, T, N>);

offload_macros::device_library! {
    impl<T> Slices for [T] as slice {
        fn len(&self) -> usize;
        fn is_empty(&self) -> bool { self.len() == 0 }
        fn as_slice(&self) -> &[T] { &self[..] }
        fn as_mut_slice(&mut self) -> &mut [T] { &mut self[..] }
        fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output> {
            if intrinsic::is_number(index) { return if index < self.len() { Some(intrinsic::element(self, index)) } else { None }; }
            if index.fits(self.len()) { Some(&self[index]) } else { None }
        }
        fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> {
            if intrinsic::is_number(index) { return if index < self.len() { Some(intrinsic::element(self, index)) } else { None }; }
            if index.fits(self.len()) { Some(&mut self[index]) } else { None }
        }
        fn view(&self) -> View<'_, T> { Array { cells: self, shape: [self.len()] } }
        fn split_first(&self) -> Option<(&T, &[T])> { Some((self.first()?, &self[1..])) }
        fn split_last(&self) -> Option<(&T, &[T])> { Some((self.last()?, &self[..self.len() - 1])) }
        fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> { Some((self.first_mut()?, &mut self[1..])) }
        fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> { Some((self.last_mut()?, &mut self[..self.len() - 1])) }
        fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> { (mid <= self.len()).then(|| self.split_at(mid)) }
        fn starts_with(&self, start: &[T]) -> bool { start.len() <= self.len() && &self[..start.len()] == start }
        fn ends_with(&self, end: &[T]) -> bool { end.len() <= self.len() && &self[self.len() - end.len()..] == end }
        fn is_sorted(&self) -> bool { self.windows(2).all(|pair| pair[0] <= pair[1]) }
        fn is_sorted_by<F: FnMut(&T, &T) -> bool>(&self, before: F) -> bool { self.windows(2).all(|pair| before(&pair[0], &pair[1])) }
        fn rotate_left(&mut self, mid: usize) {
            assert!(mid <= self.len(), "assertion failed: mid <= self.len()");
            self[..mid].reverse();
            self[mid..].reverse();
            self.reverse();
        }
        fn rotate_right(&mut self, k: usize) {
            assert!(k <= self.len(), "assertion failed: k <= self.len()");
            self.rotate_left(self.len() - k);
        }
        fn sort(&mut self) where T: Ord { self.insertion_sort(|a, b| a < b) }
        fn sort_unstable(&mut self) where T: Ord { self.sort() }
        fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, order: F) { self.insertion_sort(|a, b| order(a, b).is_lt()) }
        fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, order: F) { self.sort_by(order) }
        fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) { self.insertion_sort(|a, b| key(a) < key(b)) }
        fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) { self.sort_by_key(key) }
        fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T]) where T: Ord { self.sort(); self.around(index) }
        fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, index: usize, order: F) -> (&mut [T], &mut T, &mut [T]) {
            self.sort_by(order);
            self.around(index)
        }
        fn select_nth_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, index: usize, key: F) -> (&mut [T], &mut T, &mut [T]) {
            self.sort_by_key(key);
            self.around(index)
        }
        fn first(&self) -> Option<&T> { self.get(0) }
        fn last(&self) -> Option<&T> { self.get(self.len().wrapping_sub(1)) }
        fn first_mut(&mut self) -> Option<&mut T> { self.get_mut(0) }
        fn last_mut(&mut self) -> Option<&mut T> { self.get_mut(self.len().wrapping_sub(1)) }
        fn split_at(&self, mid: usize) -> (&[T], &[T]) {
            assert!(mid <= self.len(), "mid > len");
            (&self[..mid], &self[mid..])
        }
        fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
            assert!(mid <= self.len(), "mid > len");
            (&mut self[..mid], &mut self[mid..])
        }
        fn iter(&self) -> Iter<'_, T> { Indexed { source: Elements { slice: self }, start: 0, end: self.len() } }
        fn iter_mut(&mut self) -> IterMut<'_, T> { Indexed { source: Elements { slice: self }, start: 0, end: self.len() } }
        fn windows(&self, size: usize) -> Windows<'_, T> {
            assert!(size != 0, "window size must be non-zero");
            Indexed { source: Pieces { slice: self, size: size, step: 1 }, start: 0, end: (self.len() + 1).max(size) - size }
        }
        fn chunks(&self, size: usize) -> Chunks<'_, T> { Pieces { slice: self, size: size, step: size }.chunks(true) }
        fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> { Pieces { slice: self, size: size, step: size }.chunks(true) }
        fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> { Pieces { slice: self, size: size, step: size }.chunks(false) }
        fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
            Pieces { slice: self, size: size, step: size }.chunks(false)
        }
        fn swap(&mut self, a: usize, b: usize) {
            let (first, second) = (self[a], self[b]);
            self[a] = second;
            self[b] = first;
        }
        fn reverse(&mut self) { for i in 0..self.len() / 2 { self.swap(i, self.len() - 1 - i); } }
        fn fill(&mut self, value: T) where T: Copy { intrinsic::clones_as_copy(&value); for i in 0..self.len() { *intrinsic::element(self, i) = value; } }
        fn copy_from_slice(&mut self, source: &[T]) where T: Copy {
            let (to, from) = (self.len(), source.len());
            assert!(to == from, "copy_from_slice: source slice length ({from}) does not match destination slice length ({to})");
            for i in 0..to { *intrinsic::element(self, i) = *intrinsic::element(source, i); }
        }
        fn clone_from_slice(&mut self, source: &[T]) where T: Copy { intrinsic::clones_as_copy(source); self.copy_from_slice(source) }
        fn fill_with<F: FnMut() -> T>(&mut self, f: F) { for cell in self { *cell = f(); } }
        fn swap_with_slice(&mut self, other: &mut [T]) {
            assert!(self.len() == other.len(), "destination and source slices have different lengths");
            for (a, b) in self.iter_mut().zip(other.iter_mut()) { (*a, *b) = (*b, *a); }
        }
        fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, to: usize) where T: Copy {
            let (from, end) = source.checked_bounds(self.len());
            assert!(to <= self.len() - (end - from), "dest is out of bounds");
            for step in 0..end - from {
                let k = if to <= from { step } else { end - from - 1 - step };
                *intrinsic::element(self, to + k) = *intrinsic::element(self, from + k);
            }
        }
        fn contains(&self, wanted: &T) -> bool { self.iter().any(|element| element == wanted) }
        fn partition_point<P: FnMut(&T) -> bool>(&self, before: P) -> usize {
            match self.binary_search_by(|element| if before(element) { Less } else { Greater }) {
                Ok(index) | Err(index) => index,
            }
        }
        fn binary_search(&self, wanted: &T) -> Result<usize, usize> {
            self.binary_search_by_key(wanted, |element| element)
        }
        fn binary_search_by_key<'a, K: Ord, F: FnMut(&'a T) -> K>(&'a self, wanted: &K, key: F) -> Result<usize, usize> where T: 'a {
            self.binary_search_by(|element| match intrinsic::total_order(&key(element), wanted) { -1 => Less, 0 => Equal, _ => Greater })
        }
        fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&'a self, order: F) -> Result<usize, usize> where T: 'a {
            let (mut base, mut size) = (0, self.len());
            if size == 0 { return Err(0); }
            while size > 1 {
                let half = size / 2;
                if order(intrinsic::element(self, base + half)) != Greater { base += half; }
                size -= half;
            }
            match order(intrinsic::element(self, base)) {
                Equal => Ok(base),
                Less => Err(base + 1),
                _ => Err(base),
            }
        }
    }

    // `std` has these on the container itself, where lookup finds them before the slice's.
    impl<T> VectorsAsSlices for Vec<T> as slice {
        fn len(&self) -> usize;
        fn is_empty(&self) -> bool;
        fn as_slice(&self) -> &[T];
        fn as_mut_slice(&mut self) -> &mut [T];
    }

    impl<T, const N: usize> ArraysAsSlices for [T; N] as slice {
        fn as_slice(&self) -> &[T];
        fn as_mut_slice(&mut self) -> &mut [T];
    }

    impl slice {
        fn insertion_sort(&mut self, less: F) {
            for end in 1..self.len() {
                let mut at = end;
                while at > 0 && less(intrinsic::element(&*self, at), intrinsic::element(&*self, at - 1)) {
                    self.swap(at, at - 1);
                    at -= 1;
                }
            }
        }
        fn around(&mut self, index: usize) {
            let len = self.len();
            assert!(index < len, "partition_at_index index {index} greater than length of slice {len}");
            (&mut self[..index], &mut self[index], &mut self[index + 1..])
        }
        fn item_at(&self, counter: usize) { &self[counter] }
    }

    impl<T, const N: usize> Arrays for [T; N] as array {
        #[typed] fn map<F: FnMut(T) -> U, U: Offload>(self, f: F) -> [U; N] {
            intrinsic::from_fn(|index| f(*intrinsic::element(&self, index)))
        }
    }

    impl array {
        fn into_items(self) { Indexed { source: Values { array: self }, start: 0, end: self.len() } }
    }

    impl number {
        // The order in which `nalgebra` and `ndarray` add: eight running sums, and then the rest.
        fn add_in_eights(self, count: usize, term: F) {
            let (zero, whole) = (intrinsic::cast_like(0, self), count / 8);
            let mut sums = [zero, zero, zero, zero, zero, zero, zero, zero];
            for round in 0..whole { for lane in 0..8 { sums[lane] = sums[lane] + term(8 * round + lane); } }
            let mut total = self;
            for lane in 0..4 { total = total + (sums[lane] + sums[lane + 4]); }
            for k in 8 * whole..count { total = total + term(k); }
            total
        }
    }

    impl<G: Gridded> Grids for G as Array {
        fn len(&self) -> usize { self.cells.len() }
        fn is_empty(&self) -> bool { self.cells.len() == 0 }
        fn shape(&self) -> G::Shape { intrinsic::header(&self.shape) }
        fn view(&self) -> G::View<'_> { Array { cells: &*self.cells, shape: self.shape() } }
        fn as_slice(&self) -> &[G::Cell] { &*self.cells }
        fn iter(&self) -> Iter<'_, G::Cell> { self.cells.iter() }
        fn windows(&self, size: usize) -> Windows<'_, G::Cell> { self.cells.windows(size) }
        fn chunks(&self, size: usize) -> Chunks<'_, G::Cell> { self.cells.chunks(size) }
        fn chunks_exact(&self, size: usize) -> ChunksExact<'_, G::Cell> { self.cells.chunks_exact(size) }
        fn get<I: IndexOf<G>>(&self, index: I) -> Option<&I::Found> {
            if intrinsic::is_number(index) { return self.cells.get(index); }
            if intrinsic::fits_shape(index, self.shape()) { Some(&self[index]) } else { None }
        }
        fn slice<R: RangeBounds<usize>>(&self, range: R) -> G::View<'_> {
            let mut shape = self.shape();
            let (start, end) = range.checked_bounds(shape[0]);
            let mut row: usize = 1;
            for axis in 1..shape.len() { row = row.wrapping_mul(shape[axis]); }
            shape[0] = end - start;
            Array { cells: &self.cells[start.wrapping_mul(row)..end.wrapping_mul(row)], shape }
        }
    }

    impl<T> Ranges for Range<T> as Range {
        fn contains(&self, item: &T) -> bool { self.start <= *item && *item < self.end }
        fn is_empty(&self) -> bool { !(self.start < self.end) }
    }

    impl<T> InclusiveRanges for RangeInclusive<T> as RangeInclusive {
        fn start(&self) -> &T { &self.start }
        fn end(&self) -> &T { &self.end }
        fn contains(&self, item: &T) -> bool { self.start <= *item && *item <= self.end }
        fn is_empty(&self) -> bool { !(self.start <= self.end) }
    }

    impl Range {
        fn both_ends(self) { (self.start, self.end, false) }
        fn len(&self) { intrinsic::unsigned(self.end.max(self.start).wrapping_sub(self.start)) as usize }
        fn fits(self, len: usize) { self.start <= self.end && self.end <= len }
        fn into_items(self) { Indexed { source: Counting { first: self.start }, start: 0, end: self.len() } }
        fn next(&mut self) { if self.start < self.end { self.start += 1; Some(self.start - 1) } else { None } }
        fn next_back(&mut self) { if self.start < self.end { self.end -= 1; Some(self.end) } else { None } }
        fn checked_bounds(self, len: usize) {
            let (start, end) = (self.start, self.end);
            assert!(start <= len, "range start index {start} out of range for slice of length {len}");
            assert!(end <= len, "range end index {end} out of range for slice of length {len}");
            assert!(start <= end, "slice index starts at {start} but ends at {end}");
            (start, end)
        }
    }

    impl RangeInclusive {
        fn both_ends(self) { (self.start, self.end, true) }
        fn fits(self, len: usize) { self.end < len && self.start <= self.end + 1 }
        fn into_items(self) {
            let below = (self.start..self.end).len();
            Indexed { source: Counting { first: self.start }, start: 0, end: if self.start <= self.end { below.saturating_add(1) } else { 0 } }
        }
        fn next(&mut self) {
            let item = self.start;
            if item > self.end { return None; }
            if item < self.end { self.start += 1; } else { (self.start, self.end) = (item | 1, item & !intrinsic::cast_like(1, item)); }
            Some(item)
        }
        fn checked_bounds(self, len: usize) {
            let (start, end) = (self.start, self.end);
            assert!(start <= len, "range start index {start} out of range for slice of length {len}");
            assert!(end < len, "range end index {end} out of range for slice of length {len}");
            (start..end + 1).checked_bounds(len)
        }
    }

    impl RangeFrom {
        fn fits(self, len: usize) { self.start <= len }
        fn into_items(self) { Indexed { source: Counting { first: self.start }, start: 0, end: !0 } }
        fn next(&mut self) { self.start += 1; Some(self.start - 1) }
        fn checked_bounds(self, len: usize) { (self.start..len).checked_bounds(len) }
    }

    impl RangeTo {
        fn both_ends(self) { (self.end ^ self.end, self.end, false) }
        fn fits(self, len: usize) { self.end <= len }
        fn checked_bounds(self, len: usize) { (0..self.end).checked_bounds(len) }
    }

    impl RangeToInclusive {
        fn both_ends(self) { (self.end ^ self.end, self.end, true) }
        fn fits(self, len: usize) { self.end < len }
        fn checked_bounds(self, len: usize) { (0..=self.end).checked_bounds(len) }
    }

    impl RangeFull {
        fn fits(self, len: usize) { true }
        fn checked_bounds(self, len: usize) { (0, len) }
    }
}
