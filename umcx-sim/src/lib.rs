//! A Monte Carlo photon transport simulator that reads MCX's input files.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod compare;
pub mod config;
mod cores;
mod error;
pub mod input;
mod layout;
pub mod output;
mod packing;
#[cfg(feature = "mpi")]
mod ranks;
mod results;
mod seed;
mod several_devices;
mod transport;

pub use compare::{Comparison, compare};
pub use config::Config;
pub use error::{Error, Result};
#[cfg(feature = "mpi")]
pub use ranks::simulate_over;
pub use results::{Columns, Detections, Maps, Results, Volume, Waypoint};
pub use several_devices::{choose_devices, simulate_on};
pub use transport::simulate;
