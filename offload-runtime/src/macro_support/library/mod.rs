//! The methods of `std` and of this crate, as devices run them.
//!
//! Each signature lets a shadow type-check as the real method does. Each body is inlined by
//! lowering, and typed from its arguments alone: a bare number takes the type of the other operand,
//! or else `usize`. `intrinsic::` functions are in `lower/intrinsic.rs`, or else in the prelude.

/// Describes another crate's enum whose variants have no fields.
#[cfg(any(feature = "glam", feature = "rand"))]
macro_rules! plain_enum {
    ($ty:ident: $($variant:ident)*) => {
        impl crate::__rt::Known for $ty {
            type AsKnown = Self;
        }

        // SAFETY: the two functions and the description list the variants in one order.
        unsafe impl crate::Offload for $ty {
            const __PLAIN: bool = true;

            fn __describe() -> crate::__rt::Shape {
                use crate::__rt::Impl::{Derived, Unknown};
                const ALL: &[$ty] = &[$($ty::$variant),*];
                let _lists_all = |value: Self| match value { $($ty::$variant)|* => () };
                crate::__rt::declare::<Self>([Derived, Unknown, Unknown, Derived, Unknown, Unknown], true);
                crate::__rt::Shape::of_enum::<Self>(
                    stringify!($ty),
                    vec![$((stringify!($variant), $ty::$variant as i128, Vec::new())),*],
                    |value, _| {
                        // SAFETY: it is given the address of a value of this type.
                        let value = unsafe { *value.cast::<Self>() };
                        ALL.iter().position(|&one| one == value).expect("all are listed")
                    },
                    // SAFETY: it is given room for one.
                    |variant, _, to| unsafe { to.cast::<Self>().write_unaligned(ALL[variant]) },
                )
            }
        }
    };
}

mod closures;
mod collections;
#[cfg(feature = "num-complex")]
mod complex;
mod defaults;
mod enums;
pub mod functions;
#[cfg(feature = "glam")]
mod glam;
mod iterators;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
pub mod ndarray;
#[cfg(any(feature = "nalgebra", feature = "num-traits"))]
pub mod num_traits;
mod numbers;
mod objects;
#[cfg(feature = "rand")]
mod rand;
mod shared;
mod traits;
mod wrappers;

pub use closures::{Code, offer_closure};

use crate::lower::tree::Library;

pub const LIBRARY: Library = &[
    closures::FUNCTIONS,
    collections::FUNCTIONS,
    iterators::FUNCTIONS,
    enums::FUNCTIONS,
    shared::FUNCTIONS,
    traits::FUNCTIONS,
    functions::FUNCTIONS,
    numbers::FUNCTIONS,
    objects::FUNCTIONS,
    wrappers::FUNCTIONS,
    #[cfg(feature = "ndarray")]
    ndarray::FUNCTIONS,
    #[cfg(feature = "ndarray")]
    ndarray::rows::FUNCTIONS,
    #[cfg(feature = "rand")]
    rand::FUNCTIONS,
];

impl<T: crate::data::number::IsFloat> numbers::Floats<T> for super::ValueOf<T> {}

/// The traits that give types their siblings. A shadow imports them, without their names.
pub mod methods {
    pub use super::closures::Codes as _;
    pub use super::collections::{
        Arrays as _, ArraysAsSlices as _, Grids as _, InclusiveRanges as _, Ranges as _,
        Slices as _, VectorsAsSlices as _,
    };
    #[cfg(feature = "num-complex")]
    pub use super::complex::*;
    pub use super::defaults::*;
    pub use super::enums::{
        Options as _, OptionsOfOptions as _, OptionsOfRefs as _, Orderings as _, Results as _,
    };
    #[cfg(feature = "glam")]
    pub use super::glam::methods::*;
    pub use super::iterators::{
        ExactChunks as _, ExactSizeIterators as _, IntoIterators as _, Iterators as _,
        Peekables as _,
    };
    #[cfg(feature = "nalgebra")]
    pub use super::nalgebra::methods::*;
    #[cfg(feature = "ndarray")]
    pub use super::ndarray::{
        Matrices as _, NdArrays as _, NdVectors as _, NdVolumes as _, rows::WrittenRows as _,
    };
    #[cfg(feature = "num-traits")]
    pub use super::num_traits::functions::*;
    pub use super::numbers::{
        Bools as _, Bytes as _, F32s as _, F64s as _, Floats as _, Ints as _, Reals as _,
    };
    pub use super::objects::{BoxedObjects as _, SharedObjects as _};
    #[cfg(feature = "rand")]
    pub use super::rand::stand_ins::*;
    pub use super::shared::{
        Appends as _, Atomics as _, Counters as _, Patterns as _, Reducers as _, Sections as _,
        Tallies as _,
    };
    pub use super::traits::{
        Chars as _, Clones as _, Conversions as _, Equalities as _, Letters as _,
        Orders as __Orders, PartialOrders as _, Texts as _,
    };
}
