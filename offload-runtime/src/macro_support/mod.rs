//! What the macros' output calls. None of it is public API.

#![allow(missing_docs)]

mod bits;
mod directive;
mod field;
pub mod foreign;
pub mod inlined;
mod library;
mod native;
pub mod partials;
mod probe;
mod region;
pub mod scan;
pub mod target;
pub mod team;

pub use bits::Bits;
pub use directive::*;
pub use field::NumbersInField;
pub use foreign::{seen, seen_ref};
#[cfg(feature = "ndarray")]
pub use library::ndarray::rows::RowsMut;
#[cfg(any(feature = "nalgebra", feature = "num-traits"))]
pub use library::num_traits;
pub use library::{Code, functions, methods, offer_closure};
pub use native::*;
pub use offload_macros::offload;
pub use partials::{
    Reducer, imagine, imagine_located, imagine_merged, reduce_identity, reduce_merge,
};
pub use probe::*;
pub use region::*;

pub use crate::data::far::Reminder;
pub use crate::data::local::{AnySkipped, Rooms, Settled, Skipped, Space, stays_in_place};
pub use crate::data::objects::Concrete;
pub use crate::data::region::{Reached, Region};
pub use crate::data::shape::{FieldInfo, Known, Offload, Shape, shape_of};
pub use crate::error::or_panic;
pub use crate::launch::cpu::{ActiveCall, Buffers, Cpu};
pub use crate::launch::{Captured, Directive, Options, Request};
pub use crate::lower::tree::{Callee, MethodList, Probe};
