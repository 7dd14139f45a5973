//! The arrays and views of `ndarray`, which have the device type of `Array`.

use ndarray::{ArrayBase, Dim, Ix2, RawData};

use crate::__rt::{Elements, Flattened, Indexing};

impl<Op, P, S: RawData, D> Indexing<Op, P> for ArrayBase<S, D> {}

impl<S: RawData, D> Elements for ArrayBase<S, D> {
    type Numbering = Flattened;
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
