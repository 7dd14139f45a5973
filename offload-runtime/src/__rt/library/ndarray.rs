//! The arrays and views of `ndarray`, which have the device type of `Array`.

use std::ops::{Index, IndexMut};

use ndarray::{ArrayBase, Data, DataMut, Dim, Dimension, Ix2, RawData};

use crate::__rt::{Elements, Flat, Flattened, Indexing};
use crate::data::cells::{Indexable, Position};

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
    }

    impl<S: RawData> Matrices for ArrayBase<S, Ix2> as Array {
        fn nrows(&self) -> usize { intrinsic::header(&self.shape)[0] }
        fn ncols(&self) -> usize { intrinsic::header(&self.shape)[1] }
    }
}
