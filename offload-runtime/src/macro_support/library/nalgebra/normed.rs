//! What a `Unit` can hold. One impl has to serve both, as `Unit::new_normalize` does not say which is meant.

use nalgebra::{Quaternion, SVector, Unit};

use super::matrices::dot;
use super::{Direction, Versor, matrix};
use crate::data::number::IsFloat;
use crate::{Offload, offload};

#[offload]
pub trait Normed: Offload + Copy {
    type Number: IsFloat;

    fn square(self) -> Self::Number;
    fn divided(self, length: Self::Number) -> Self;
    fn wrapped(self) -> Unit<Self>;
    fn within(unit: &Unit<Self>) -> &Self;
}

#[offload]
impl<T: IsFloat, const N: usize> Normed for SVector<T, N> {
    type Number = T;

    fn square(self) -> T {
        dot(&self, &self)
    }

    fn divided(self, length: T) -> Self {
        matrix(|r, _| self[r] / length)
    }

    fn wrapped(self) -> Unit<Self> {
        Direction { value: self }.build()
    }

    fn within(unit: &Unit<Self>) -> &Self {
        &Direction::of(unit).value
    }
}

#[offload]
impl<T: IsFloat> Normed for Quaternion<T> {
    type Number = T;

    fn square(self) -> T {
        self.coords.square()
    }

    fn divided(self, length: T) -> Self {
        Quaternion { coords: self.coords.divided(length) }
    }

    fn wrapped(self) -> Unit<Self> {
        Versor { value: self }.build()
    }

    fn within(unit: &Unit<Self>) -> &Self {
        &Versor::of(unit).value
    }
}
