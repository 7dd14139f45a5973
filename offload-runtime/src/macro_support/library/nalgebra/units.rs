//! Vectors and quaternions of length 1. Their other methods come through `Deref`.

use nalgebra::{SVector, Unit};

use super::normed::Normed;
use super::{UnitVector, matrix};
use crate::data::number::{InStandIns, IsFloat};
use crate::{Offload, foreign};

foreign! {
    #![implement_offload]

    unsafe impl<V: Normed> Unit<V> where Unit<V>: Offload {
        fn new_unchecked(value: V) -> Self { value.wrapped() }
        fn new_normalize(value: V) -> Self { value.divided(value.square().sqrt()).wrapped() }
        fn new_and_get(value: V) -> (Self, V::Number) { let length = value.square().sqrt(); (value.divided(length).wrapped(), length) }
        fn try_new(value: V, least: V::Number) -> Option<Self> { (value.square() > least * least).then(|| value.divided(value.square().sqrt()).wrapped()) }
        fn as_ref(&self) -> &V { V::within(self) }
        fn into_inner(self) -> V { *V::within(&self) }
    }

    unsafe impl<T: IsFloat, const N: usize> SVector<T, N> {
        fn x_axis() -> UnitVector<T, N> { axis(0) }
        fn y_axis() -> UnitVector<T, N> { axis(1) }
        fn z_axis() -> UnitVector<T, N> { axis(2) }
    }

    unsafe impl<T: IsFloat, const N: usize> Neg for UnitVector<T, N> { fn neg(self) -> Self { (-self.into_inner()).wrapped() } }
}

#[crate::offload]
fn axis<T: IsFloat, const N: usize>(along: usize) -> UnitVector<T, N> {
    matrix::<T, N, 1>(|r, _| if r == along { T::ONE } else { T::ZERO }).wrapped()
}
