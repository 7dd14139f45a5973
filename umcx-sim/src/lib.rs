//! A Monte Carlo photon transport simulator that reads MCX's input files.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod compare;
pub mod config;
mod error;
pub mod input;
pub mod output;
#[cfg(feature = "mpi")]
mod ranks;
mod results;
mod transport;

pub use compare::{Comparison, compare};
pub use config::Config;
pub use error::{Error, Result};
#[cfg(feature = "mpi")]
pub use ranks::simulate_over;
pub use results::{Columns, Detections, Results, Volume};
pub use transport::simulate;
