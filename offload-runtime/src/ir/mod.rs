//! The typed form of one loop. Every expression is flattened into assignments, and control flow is
//! structured, so the order of evaluation is explicit.
//!
//! Lowering gives a [`Kernel`] whose body is one iteration. The passes turn that into a [`Program`],
//! whose kernels' bodies are what one thread runs.

mod build;
mod copy;
mod kernel;
mod lang;
mod math;
mod place;
mod print;
mod program;
mod rvalue;
#[cfg(test)]
pub mod samples;
mod scan;
#[cfg(test)]
pub mod scan_samples;
mod stmt;
mod target;
mod team;
#[cfg(test)]
pub mod team_samples;
mod team_scan;
mod term;
#[cfg(test)]
pub mod tile_samples;
mod ty;
mod verify;

use std::fmt;

pub use build::{Build, Builder};
pub use copy::Copier;
pub use kernel::*;
pub use lang::{LangItem, TallyField};
pub use math::Math;
pub use place::{Path, Place, Proj, Root, Space, Step};
pub use program::*;
pub use rvalue::*;
pub use scan::{Scan, Scanned};
pub use stmt::*;
pub use target::{Target, TeamChunks};
pub use team::*;
pub use team_scan::{ScanBody, TeamScan};
pub use term::{Arithmetic, Term};
pub use ty::{Field, Kind, Origin, Record, Scalar, Ty};

/// A position in the user's source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
}

impl Location {
    #[track_caller]
    pub fn caller() -> Location {
        let caller = std::panic::Location::caller();
        Location { file: caller.file(), line: caller.line(), column: caller.column() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Why a loop cannot be run faithfully. It is the program's fault, so it ends in a panic.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub at: Location,
    pub message: String,
}
