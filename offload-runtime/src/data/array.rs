//! An array that knows which side holds its current contents.

use std::hint::assert_unchecked;
use std::mem::{ManuallyDrop, MaybeUninit, offset_of};
use std::ops::{Index, IndexMut, RangeBounds};

use super::cells::{Grid, Indexable, Position};
use super::far;
use super::local::{Rooms, Settled};
use super::residency::{Blank, Residency};
use super::shape::{Known, Offload, PointerKind, Shape};
use super::view::{View, ViewMut, describe_array, host_methods};
use crate::device::Device;

/// A dense row-major array of `N` dimensions that is copied only when the other side asks for it.
///
/// `map` moves it only if the device's copy is stale, and leaves a result where it was computed.
/// Host access brings the host up to date first, so stale data cannot be read. Its elements are
/// plain data, which is copied bit for bit and never dropped, or [`Atomic`](crate::Atomic)s.
///
/// A shape is a `[usize; N]`. An index is that too, or a tuple of up to four. For one dimension both
/// may be a `usize`, and an index may be a range.
///
/// ```
/// use offload::prelude::*;
///
/// let mut rho = Array::<f32, 2>::zeros([3, 4]);
/// rho[[2, 1]] = 1.5;
/// assert_eq!(rho.as_slice()[9], 1.5);
/// ```
pub struct Array<T, const N: usize = 1> {
    /// Initialised whenever the residency has had the host current.
    cells: Vec<MaybeUninit<T>>,
    shape: [usize; N],
    residency: Box<Residency>,
    /// `Nothing`, except in the copy of the header that a task of a loop makes.
    settled: Settled,
}

/// The shape of an array, or an index of the same form.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the shape of an array of {N} dimensions",
    note = "write `[usize; N]`, or a `usize` for one dimension"
)]
pub trait IntoShape<const N: usize> {
    fn into_shape(self) -> [usize; N];
    fn from_index(index: [usize; N]) -> Self;
}

impl<const N: usize> IntoShape<N> for [usize; N] {
    fn into_shape(self) -> [usize; N] {
        self
    }

    fn from_index(index: [usize; N]) -> Self {
        index
    }
}

impl IntoShape<1> for usize {
    fn into_shape(self) -> [usize; 1] {
        [self]
    }

    fn from_index([index]: [usize; 1]) -> Self {
        index
    }
}

#[track_caller]
pub(super) fn count<const N: usize>(shape: [usize; N]) -> usize {
    let count = shape.iter().try_fold(1usize, |count, &len| count.checked_mul(len.max(1)));
    assert!(count.is_some(), "an array of shape {shape:?} has too many elements");
    shape.iter().product()
}

/// # Safety
/// The two types have one layout, and the elements are valid as `B`.
unsafe fn retype<A, B>(vec: Vec<A>) -> Vec<B> {
    let mut vec = ManuallyDrop::new(vec);
    // SAFETY: the parts are a `Vec`'s, which is not dropped, and the allocation's layout is the same.
    unsafe { Vec::from_raw_parts(vec.as_mut_ptr().cast(), vec.len(), vec.capacity()) }
}

impl<T, const N: usize> Array<T, N> {
    /// The number of elements. It never transfers.
    #[inline]
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// The length of each axis. It never transfers.
    #[inline]
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }
}

impl<T: Offload, const N: usize> Array<T, N> {
    fn new(cells: Vec<MaybeUninit<T>>, shape: [usize; N], blank: Option<Blank>) -> Self {
        const { assert!(T::__PLAIN, "an Array holds plain data: no Vec, reference or skipped field") };
        Array {
            cells,
            shape,
            residency: Box::new(Residency::new(blank)),
            settled: Settled::Nothing,
        }
    }

    /// All zeros (of an enum, the first variant). It is filled on the side that first uses it.
    #[track_caller]
    pub fn zeros(shape: impl IntoShape<N>) -> Self {
        let shape = shape.into_shape();
        Array::new(Box::new_uninit_slice(count(shape)).into_vec(), shape, Some(Blank::Zeros))
    }

    /// Takes the row-major elements, with no copy.
    ///
    /// # Panics
    /// If their number does not match the shape.
    #[track_caller]
    pub fn from_vec(shape: impl IntoShape<N>, elements: Vec<T>) -> Self {
        let (shape, len) = (shape.into_shape(), elements.len());
        assert!(
            count(shape) == len,
            "an array of shape {shape:?} cannot be made from {len} elements"
        );
        // SAFETY: `MaybeUninit<T>` has the layout of `T`.
        Array::new(unsafe { retype(elements) }, shape, None)
    }

    /// Computes each element on the host from its index, which has the form of the shape.
    #[track_caller]
    pub fn from_fn<S: IntoShape<N>>(shape: S, mut element: impl FnMut(S) -> T) -> Self {
        let shape = shape.into_shape();
        let mut index = [0; N];
        let at = |_| {
            let own = index;
            for (counter, len) in index.iter_mut().zip(shape).rev() {
                *counter = if *counter + 1 < len { *counter + 1 } else { 0 };
                if *counter != 0 {
                    break;
                }
            }
            element(S::from_index(own))
        };
        Array::from_vec(shape, (0..count(shape)).map(at).collect())
    }

    /// The row-major elements, brought up to date, with no further copy.
    #[track_caller]
    pub fn into_vec(self) -> Vec<T> {
        self.update_host();
        // SAFETY: the host copy is current.
        unsafe { retype(self.cells) }
    }

    /// A borrow that leaves the data where it is.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T, N> {
        // SAFETY: only a launch says what is settled.
        unsafe { self.view_with(self.settled()) }
    }

    /// # Safety
    /// What is settled holds for every use of the result.
    #[inline(always)]
    unsafe fn view_with(&self, settled: Settled) -> View<'_, T, N> {
        // SAFETY: the residency tracks these cells.
        unsafe { View::new(Self::grid(self), Some(&self.residency)).with(settled) }
    }

    /// By its mark, or by what the thread was told. The optimiser needs to know only one of the two.
    #[inline(always)]
    fn settled(&self) -> Settled {
        let is_told_bounds = far::told() == Settled::Bounds;
        // SAFETY: a launch that has told its threads of the bounds marks no array with less.
        unsafe { assert_unchecked(!(is_told_bounds & (self.settled == Settled::Residency))) };
        if is_told_bounds { Settled::Bounds } else { self.settled }
    }

    /// An exclusive borrow that leaves the data where it is.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, N> {
        // SAFETY: `self` is borrowed exclusively.
        unsafe { ViewMut::new(self.view()) }
    }

    /// Frees the array's memory on a device, after fetching the contents if they are only there.
    #[track_caller]
    pub fn release_device(&mut self, device: Device) {
        if self.residency.away().is_some_and(|memory| memory.device == device) {
            self.update_host();
        }
        self.residency.release(device);
    }

    host_methods!();
}

impl<T: Offload> Array<T> {
    /// Changes the elements as a `Vec`, on the host.
    #[track_caller]
    fn edit<R>(&mut self, edit: impl FnOnce(&mut Vec<T>) -> R) -> R {
        self.as_mut_slice();
        self.shape = [0];
        // SAFETY: the host copy is current. If `edit` panics the array is left empty.
        let mut elements = unsafe { retype(std::mem::take(&mut self.cells)) };
        let result = edit(&mut elements);
        self.shape = [elements.len()];
        // SAFETY: `MaybeUninit<T>` has the layout of `T`.
        self.cells = unsafe { retype(elements) };
        result
    }

    /// Appends an element, on the host.
    #[track_caller]
    pub fn push(&mut self, value: T) {
        self.edit(|elements| elements.push(value));
    }

    /// Removes the last element, on the host.
    #[track_caller]
    pub fn pop(&mut self) -> Option<T> {
        self.edit(Vec::pop)
    }

    /// As [`Vec::resize`], on the host.
    #[track_caller]
    pub fn resize(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        self.edit(|elements| elements.resize(len, value));
    }

    /// As [`Vec::truncate`], on the host.
    #[track_caller]
    pub fn truncate(&mut self, len: usize) {
        self.edit(|elements| elements.truncate(len));
    }

    /// Removes every element, with no transfer.
    pub fn clear(&mut self) {
        *self = Array::default();
    }
}

impl<T: Offload> From<Vec<T>> for Array<T> {
    fn from(elements: Vec<T>) -> Self {
        Array::from_vec(elements.len(), elements)
    }
}

impl<T: Offload, const LEN: usize> From<[T; LEN]> for Array<T> {
    fn from(elements: [T; LEN]) -> Self {
        Vec::from(elements).into()
    }
}

impl<T: Offload, const N: usize> From<Array<T, N>> for Vec<T> {
    fn from(array: Array<T, N>) -> Self {
        array.into_vec()
    }
}

impl<T: Offload> Extend<T> for Array<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, more: I) {
        self.edit(|elements| elements.extend(more));
    }
}

impl<T: Offload> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

impl<'a, T: Offload, const N: usize> From<&'a Array<T, N>> for View<'a, T, N> {
    fn from(array: &'a Array<T, N>) -> Self {
        array.view()
    }
}

impl<'a, T: Offload, const N: usize> From<&'a mut Array<T, N>> for ViewMut<'a, T, N> {
    fn from(array: &'a mut Array<T, N>) -> Self {
        array.view_mut()
    }
}

impl<T: Offload, const N: usize> IntoIterator for Array<T, N> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    #[track_caller]
    fn into_iter(self) -> Self::IntoIter {
        self.into_vec().into_iter()
    }
}

impl<T: Offload, const N: usize> Default for Array<T, N> {
    fn default() -> Self {
        Array::zeros([0; N])
    }
}

/// The copy is made where the data is.
impl<T: Offload + Clone, const N: usize> Clone for Array<T, N> {
    fn clone(&self) -> Self {
        if T::__INTERIOR {
            return Array::from_vec(self.shape, self.to_vec());
        }
        let mut copy = Array::zeros(self.shape);
        if !self.residency.is_zeros() {
            copy.view_mut().assign(self.view());
        }
        copy
    }
}

impl<T: Offload + PartialEq, const N: usize> PartialEq for Array<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.as_slice() == other.as_slice()
    }
}

impl<T: Offload + Eq, const N: usize> Eq for Array<T, N> {}

impl<T: Offload + std::fmt::Debug, const N: usize> std::fmt::Debug for Array<T, N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl<T: Offload, const N: usize, I: Position<T, N>> Index<I> for Array<T, N> {
    type Output = I::Output;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        // SAFETY: only a launch says what is settled. On the host, the first arm has no other case in it.
        unsafe {
            match self.settled() {
                Settled::Nothing => self.view_with(Settled::Nothing).cell(index),
                settled => self.view_with(settled).cell(index),
            }
        }
    }
}

impl<T: Offload, const N: usize, I: Position<T, N>> IndexMut<I> for Array<T, N> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        self.view_mut().into_cell(index)
    }
}

impl<T, const N: usize> Indexable<N> for Array<T, N> {
    type Cell = T;

    #[inline(always)]
    unsafe fn grid(this: *const Self) -> Grid<T, N> {
        // SAFETY: `this` points to a live array, and the borrow covers its header, not its cells.
        let array = unsafe { &*this };
        Grid::new(array.cells.as_ptr().cast_mut().cast(), array.shape)
    }

    #[inline(always)]
    unsafe fn is_current(this: *const Self) -> bool {
        // SAFETY: `this` points to a live array, and the borrow covers its header.
        unsafe { &*this }.residency.host_is_current()
    }
}

impl<T, const N: usize> Known for Array<T, N> {
    type AsKnown = Self;
}

// SAFETY: the function reads an `Array`, and the offset is rustc's.
unsafe impl<T: Offload, const N: usize> Offload for Array<T, N> {
    const __PLAIN: bool = false;
    #[inline(always)]
    unsafe fn __settle(copy: *mut Self, _: Rooms, settled: Settled) {
        // SAFETY: the header is the task's own copy, and `settled` holds for every use of it.
        unsafe { (*copy).settled = settled }
    }
    fn __describe() -> Shape {
        // SAFETY: the caller passes the address of such an array.
        let open = |array: *const u8| unsafe { &*array.cast::<Self>() }.view().run().extent;
        describe_array::<Self, T, N>(PointerKind::Resident, offset_of!(Self, shape), open)
    }
}
