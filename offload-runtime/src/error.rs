//! Failures of the environment.

use std::fmt;

/// Why a device could not be opened or used.
///
/// A loop marked `fallible` returns this by `?`; any other loop panics with its message. A fault
/// of the program, such as an index out of bounds, is always a panic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The text does not name a device.
    #[non_exhaustive]
    UnknownDevice {
        /// What was given.
        name: String,
    },
    /// The device, or something that it needs, is missing; or an `OFFLOAD_*` setting cannot be used.
    #[non_exhaustive]
    Unavailable {
        /// What is missing, and how to get it.
        reason: String,
    },
    /// A buffer does not fit on the device. What the loop had taken is freed; host data is intact.
    #[non_exhaustive]
    OutOfMemory {
        /// The variable or field.
        name: String,
        /// The size asked for.
        bytes: usize,
    },
    /// The driver or the device compiler failed.
    #[non_exhaustive]
    Device {
        /// What it reported.
        message: String,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::UnknownDevice { name } => {
                write!(f, "`{name}` is not a device; use auto, cpu, cuda, cuda:N or emu")
            }
            Error::Unavailable { reason } => f.write_str(reason),
            Error::OutOfMemory { name, bytes } => write!(
                f,
                "out of device memory: `{name}` needs {bytes} bytes; map a section of it, drop \
                 arrays that are no longer needed, or run the loop on the CPU"
            ),
            Error::Device { message } => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

/// For callers that are not `fallible`.
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// The message of a panic, unless its payload is not text.
pub fn panic_text(payload: &(dyn std::any::Any + Send)) -> Option<&str> {
    payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied())
}
