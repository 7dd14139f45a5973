//! What the output of `foreign!` calls. See `README.md`.

pub mod probes;

use std::any::type_name;

use super::{Callee, Offload, Probe, ty};
pub use crate::data::foreign::{Described, Foreign, Holds, Seen};
pub use crate::lower::foreign::{Access, declare_access};

/// What `foreign!` imports into its module, and whoever imports all of that has too.
pub mod scope {
    pub use super::probes::{self as __foreign_probes, HoldForeign as _};
}

/// The probes of code that has not imported that.
pub mod otherwise {
    pub use crate::__rt as __probes;
}

#[inline(always)]
pub fn seen<T>(pointer: *const T) -> *const T {
    pointer
}

#[inline(always)]
pub fn seen_ref<T>(value: &T) -> &T {
    value
}

/// [`Overload`](super::Overload) or [`Indexing`](super::Indexing), in a form that a user's crate may
/// implement for any type: `Tag` is a type of its own.
pub trait StandIn<Tag, Op, Right: ?Sized> {
    fn __probe() -> Probe;
}

/// # Safety
/// What the manual asks of the `unsafe` items beside the call holds.
pub const unsafe fn promise() {}

pub const fn assert_fits<Real, Mirror>() {
    assert!(
        size_of::<Real>() == size_of::<Mirror>() && align_of::<Real>() >= align_of::<Mirror>(),
        "these fields do not have the size or the alignment of the type that they describe"
    );
}

pub fn of_mirror<Mirror: Offload>(name: &'static str) -> Callee {
    Callee::Library { class: "any", name, result: Some(ty::<Mirror>()) }
}

#[track_caller]
pub fn only_in_stand_ins<T>() -> T {
    panic!(
        "only the body of a stand-in can turn a type into its mirror or back, as in `{}`",
        type_name::<T>()
    )
}
