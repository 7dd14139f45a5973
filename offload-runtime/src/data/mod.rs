//! Host data on devices: describing it, copying it deeply, and knowing where it is current.

mod append;
mod arc;
mod array;
mod atomic;
mod builtin;
pub mod cells;
pub mod far;
pub mod foreign;
mod images;
pub mod inline;
pub mod local;
pub mod mapper;
pub mod marshal;
#[cfg(feature = "ndarray")]
mod ndarray;
pub mod number;
pub mod objects;
pub mod plan;
pub mod region;
pub mod residency;
pub mod shape;
mod tally;
mod threads;
mod view;

pub use append::Append;
pub use array::Array;
pub use atomic::Atomic;
pub use shape::Offload;
pub use tally::Tally;
pub use view::{AsView, AsViewMut, Lookup, View, ViewMut};
