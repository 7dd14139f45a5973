//! The arrays and views of `ndarray`, which have the device type of `Array`.

pub mod rows;

use std::ops::{Index, IndexMut};
use std::slice::{Iter, IterMut};

use ndarray::iter::{AxisIter, IndexedIter, IndexedIterMut, Lanes};
use ndarray::{
    ArrayBase, ArrayView, ArrayView1, Data, DataMut, Dim, Dimension, Ix1, Ix2, Ix3, NdIndex,
    RawData,
};

use crate::__rt::{Callee, Elements, Flat, Flattened, Indexing, Overload, Probe, op};
use crate::Real;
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

macro_rules! with_a_number {
    ($($op:ident $name:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Primitive, S: RawData<Elem = T>, D> Overload<op::$op, T> for ArrayBase<S, D> {
            fn __probe() -> Probe {
                Probe::Callee(Callee::Library { class: "Array", name: stringify!($name), result: None })
            }
        }
    )*};
}

with_a_number!(AddAssign add_to_each, SubAssign subtract_from_each, MulAssign multiply_each, DivAssign divide_each);

offload_macros::device_library! {
    impl<S: RawData, const N: usize> NdArrays for ArrayBase<S, Dim<[usize; N]>> as Array {
        fn len(&self) -> usize;
        fn is_empty(&self) -> bool;
        fn shape(&self) -> [usize; N];
        fn iter(&self) -> Iter<'_, S::Elem>;
        fn iter_mut(&mut self) -> IterMut<'_, S::Elem> { self.cells.iter_mut() }
        fn fill(&mut self, value: S::Elem) where S::Elem: Copy { self.cells.fill(value) }
        fn mapv_inplace<F: FnMut(S::Elem) -> S::Elem>(&mut self, f: F) where S::Elem: Primitive { for cell in self.cells.iter_mut() { *cell = f(*cell); } }
        #[typed] fn sum(&self) -> S::Elem where S::Elem: Primitive { intrinsic::zeroed().add_in_eights(self.len(), |k| self.cells[k]) }
        #[typed(S::Elem)] fn mean(&self) -> Option<S::Elem> where S::Elem: Real {
            let total = intrinsic::zeroed().add_in_eights(self.len(), |k| self.cells[k]);
            (!self.is_empty()).then(|| total / intrinsic::cast_like(self.len(), total))
        }
        fn get<I: NdIndex<Dim<[usize; N]>>>(&self, index: I) -> Option<&S::Elem> where Dim<[usize; N]>: Dimension;
        fn view(&self) -> ArrayView<'_, S::Elem, Dim<[usize; N]>>;
        fn fold<'a, B, F: FnMut(B, &'a S::Elem) -> B>(&'a self, start: B, f: F) -> B where S::Elem: 'a { self.cells.iter().fold(start, f) }
        fn map_inplace<F: FnMut(&mut S::Elem)>(&mut self, f: F) { self.cells.iter_mut().for_each(f) }
    }

    impl<S: RawData> NdVolumes for ArrayBase<S, Ix3> as Array {
        fn dim(&self) -> (usize, usize, usize) { intrinsic::tuple_of(intrinsic::header(&self.shape)) }
    }

    impl<S: RawData> NdVectors for ArrayBase<S, Ix1> as Array {
        fn indexed_iter(&self) -> IndexedIter<'_, S::Elem, Ix1> { self.cells.iter().enumerate() }
        fn indexed_iter_mut(&mut self) -> IndexedIterMut<'_, S::Elem, Ix1> { self.cells.iter_mut().enumerate() }
        #[typed] fn dot<O: RawData<Elem = S::Elem>>(&self, other: &ArrayBase<O, Ix1>) -> S::Elem where S::Elem: Primitive {
            assert!(self.len() == other.len(), "assertion failed: self.len() == rhs.len()");
            intrinsic::zeroed().add_in_eights(self.len(), |k| self.cells[k] * other.cells[k])
        }
    }

    impl Array {
        fn add_to_each(&mut self, term: T) { self.mapv_inplace(|cell| cell + term) }
        fn subtract_from_each(&mut self, term: T) { self.mapv_inplace(|cell| cell - term) }
        fn multiply_each(&mut self, factor: T) { self.mapv_inplace(|cell| cell * factor) }
        fn divide_each(&mut self, divisor: T) { self.mapv_inplace(|cell| cell / divisor) }
    }

    impl<S: RawData> Matrices for ArrayBase<S, Ix2> as Array {
        fn nrows(&self) -> usize { intrinsic::header(&self.shape)[0] }
        fn ncols(&self) -> usize { intrinsic::header(&self.shape)[1] }
        fn dim(&self) -> (usize, usize);
        fn rows(&self) -> Lanes<'_, S::Elem, Ix1> { self.outer_iter() }
        fn outer_iter(&self) -> AxisIter<'_, S::Elem, Ix1> { (0..self.nrows()).map(move |index| self.row(index)) }
        fn row(&self, index: usize) -> ArrayView1<'_, S::Elem> {
            assert!(index < self.nrows(), "index out of bounds: the len is {} but the index is {index} on axis 0", self.nrows());
            self.cells[index * self.ncols()..index * self.ncols() + self.ncols()].view()
        }
    }
}
