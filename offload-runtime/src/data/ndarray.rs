//! The arrays and views of `ndarray`. A loop sees one as it does a view of a plain slice.

use std::ptr::null_mut;

use ndarray::{ArrayBase, ArrayView, ArrayViewMut, Dim, Dimension, RawData};

use super::array::Array;
use super::cells::{Grid, Indexable};
use super::shape::{Extent, Known, Offload, PointerKind, Shape};
use super::view::describe_array;

type Axes<const N: usize> = Dim<[usize; N]>;

impl<S: RawData, const N: usize> Indexable<N> for ArrayBase<S, Axes<N>>
where
    Axes<N>: Dimension,
{
    type Cell = S::Elem;

    /// The launch refuses an array in any other order before a cell is reached through this.
    #[inline(always)]
    unsafe fn grid(this: *const Self) -> Grid<S::Elem, N> {
        // SAFETY: `this` points to a live array, and the borrow covers its header, not its cells.
        let array = unsafe { &*this };
        Grid::new(array.as_ptr().cast_mut(), std::array::from_fn(|axis| array.shape()[axis]))
    }
}

impl<S: RawData, D> Known for ArrayBase<S, D> {
    type AsKnown = Self;
}

/// `empty` shows where the type keeps its shape, which is a private field.
fn describe<S: RawData<Elem: Offload>, const N: usize>(
    kind: PointerKind,
    empty: ArrayBase<S, Axes<N>>,
) -> Shape
where
    Axes<N>: Dimension,
{
    const { assert!(N > 0 && S::Elem::__PLAIN, "a mapped ndarray has axes, and holds plain data") };
    let offset = empty.shape().as_ptr().addr().wrapping_sub((&raw const empty).addr());
    assert!(offset < size_of_val(&empty), "a fixed number of axes is kept inline");
    describe_array::<ArrayBase<S, Axes<N>>, S::Elem, N>(kind, offset, |array| {
        // SAFETY: the caller passes the address of such an array.
        let array = unsafe { &*array.cast::<ArrayBase<S, Axes<N>>>() };
        match array.is_standard_layout() {
            true => Extent::on_host(array.as_ptr().cast_mut().cast(), array.len()),
            false => Extent::on_host(null_mut(), 0),
        }
    })
}

macro_rules! mapped {
    ($($array:ty: $kind:expr, $empty:expr;)*) => {$(
        // SAFETY: `describe` reads this type, and the kind says whether its cells may be written.
        unsafe impl<T: Offload, const N: usize> Offload for $array
        where
            Axes<N>: Dimension,
        {
            const __PLAIN: bool = false;
            fn __describe() -> Shape {
                let empty: Result<Self, _> = $empty;
                describe($kind, empty.expect("no cells fit a shape of zeros"))
            }
        }
    )*};
}

mapped! {
    ndarray::Array<T, Axes<N>>: PointerKind::Resident, Self::from_shape_vec(Axes::default(), Vec::new());
    ArrayView<'_, T, Axes<N>>: PointerKind::Viewed(false), Self::from_shape(Axes::default(), &[]);
    ArrayViewMut<'_, T, Axes<N>>: PointerKind::Viewed(true), Self::from_shape(Axes::default(), &mut []);
}

/// An array in row-major order keeps its memory. Any other is rearranged into new memory.
impl<T: Offload, const N: usize> From<ndarray::Array<T, Axes<N>>> for Array<T, N>
where
    Axes<N>: Dimension,
{
    fn from(array: ndarray::Array<T, Axes<N>>) -> Self {
        let (shape, len) = (std::array::from_fn(|axis| array.shape()[axis]), array.len());
        if !array.is_standard_layout() {
            return Array::from_vec(shape, array.into_iter().collect());
        }
        // Slicing leaves the cells that it cut off in the vector.
        let (mut elements, start) = array.into_raw_vec_and_offset();
        elements.drain(..start.unwrap_or(0));
        elements.truncate(len);
        Array::from_vec(shape, elements)
    }
}

/// Brings the host up to date, and hands its memory over.
impl<T: Offload, const N: usize> From<Array<T, N>> for ndarray::Array<T, Axes<N>>
where
    Axes<N>: Dimension,
{
    fn from(array: Array<T, N>) -> Self {
        let mut shape = Axes::default();
        shape.slice_mut().copy_from_slice(&array.shape());
        Self::from_shape_vec(shape, array.into_vec()).expect("the shape is the array's own")
    }
}
