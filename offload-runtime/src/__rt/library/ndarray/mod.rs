//! The arrays and views of `ndarray`, which have the device type of `Array`.

pub mod rows;

use std::ops::{Index, IndexMut};
use std::slice::{Iter, IterMut};

use ndarray::{ArrayBase, ArrayView1, Data, DataMut, Dim, Dimension, Ix2, RawData};

use crate::__rt::{Elements, Flat, Flattened, Indexing};
use crate::data::cells::{Indexable, Position};
use crate::data::number::Primitive;

impl<Op, P, S: RawData, D> Indexing<Op, P> for ArrayBase<S, D> {}

impl<S: RawData, D> Elements for ArrayBase<S, D> {
    type Numbering = Flattened;
}

/// How a loop's header reaches the cells, in row-major order.
impl<S: Data, D: Dimension, I: Position<S::Elem, 1>> Index<Flat<I>> for ArrayBase<S, D> {
    type Output = I::Output;

    fn index(&self, index: Flat<I>) -> &I::Output {
        let cells = self.as_slice().expect("a launch refuses any other order");
        // SAFETY: the cells are borrowed, and the position is checked.
        unsafe { &*<[S::Elem]>::grid(cells).locate(index) }
    }
}

impl<S: DataMut, D: Dimension, I: Position<S::Elem, 1>> IndexMut<Flat<I>> for ArrayBase<S, D> {
    fn index_mut(&mut self, index: Flat<I>) -> &mut I::Output {
        let cells = self.as_slice_mut().expect("a launch refuses any other order");
        // SAFETY: the cells are borrowed exclusively, and the position is checked.
        unsafe { &mut *<[S::Elem]>::grid(std::ptr::from_mut(cells)).locate(index) }
    }
}

offload_macros::device_library! {
    impl<S: RawData, const N: usize> NdArrays for ArrayBase<S, Dim<[usize; N]>> as Array {
        fn len(&self) -> usize;
        fn is_empty(&self) -> bool;
        fn shape(&self) -> [usize; N];
        fn iter(&self) -> Iter<'_, S::Elem>;
        fn iter_mut(&mut self) -> IterMut<'_, S::Elem> { self.cells.iter_mut() }
        fn fill(&mut self, value: S::Elem) where S::Elem: Copy { self.cells.fill(value) }
        fn mapv_inplace<F: FnMut(S::Elem) -> S::Elem>(&mut self, f: F) where S::Elem: Primitive { for cell in self.cells.iter_mut() { *cell = f(*cell); } }
        #[typed] fn sum(&self) -> S::Elem where S::Elem: Primitive { self.cells.sum_in_eights(intrinsic::zeroed()) }
    }

    impl<S: RawData> Matrices for ArrayBase<S, Ix2> as Array {
        fn nrows(&self) -> usize { intrinsic::header(&self.shape)[0] }
        fn ncols(&self) -> usize { intrinsic::header(&self.shape)[1] }
        fn dim(&self) -> (usize, usize) { (self.nrows(), self.ncols()) }
        fn row(&self, index: usize) -> ArrayView1<'_, S::Elem> {
            assert!(index < self.nrows(), "index out of bounds: the len is {} but the index is {index} on axis 0", self.nrows());
            self.cells[index * self.ncols()..index * self.ncols() + self.ncols()].view()
        }
    }
}
