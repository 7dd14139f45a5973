//! Finds where two devices part, tests `independent` and `private`, and shows where time goes.
//!
//! Each tool has an environment variable, which needs no change to the program, and a function
//! here, which applies to the loops that the calling thread runs inside a closure.
//!
//! ```
//! use offload::prelude::*;
//! use offload::tools::Diff;
//!
//! #[offload]
//! fn square(x: &mut [f32]) {
//!     #[offload(map(tofrom: x))]
//!     for i in 0..x.len() {
//!         x[i] *= x[i];
//!     }
//! }
//!
//! let report = Diff::between(Device::cpu(), Device::current()).run(|| square(&mut [1.5, 2.5]));
//! report.assert_clean();
//! ```

mod compare;
mod diff;
mod environment;
mod expectation;
mod json;
mod leaves;
mod nvtx;
mod observe;
mod probe;
mod profile;
mod races;
mod report;
mod saved;
mod session;
mod snapshot;
mod subject;
mod tolerance;
mod trace;

pub use diff::Diff;
pub(crate) use observe::Tools;
pub use profile::{LoopProfile, Profile, Transfers, dump, profile};
pub use races::check_races;
pub use report::{Difference, DifferenceKind, Iteration, Mismatch, Race, RaceKind, Report};
pub use saved::save;
pub(crate) use session::only_timed;
pub use tolerance::Tolerance;
pub use trace::trace;
