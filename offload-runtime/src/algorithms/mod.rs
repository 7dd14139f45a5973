//! The loops that the library runs for itself. They are written as a user would write them.

mod offsets;
mod sort;

pub use offsets::OffsetChecker;
