//! Programs of several processes, under `mpirun` or Slurm.
//!
//! In any build, each [`Rank`] takes a GPU by its number on its node, or its share of the cores.
//! The feature `mpi` adds `run`, `share` and `Tally::reduce_over`, and re-exports the `mpi` crate.

#[cfg(feature = "mpi")]
mod job;

#[cfg(feature = "mpi")]
pub use job::{run, share};
#[cfg(feature = "mpi")]
pub use mpi;

pub use crate::device::Rank;
