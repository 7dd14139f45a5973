//! Why a run could not be made or saved.

use std::path::PathBuf;

/// Why a run could not be made or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is missing, malformed, out of range or not supported.
    #[error("{key}: {problem}")]
    Invalid {
        /// The setting as an input file spells it, such as `Domain.Media[2].mua`.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The device is missing or out of memory.
    #[error(transparent)]
    Device(#[from] offload::Error),
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// An [`Error::Invalid`].
    pub fn invalid(key: impl Into<String>, problem: impl Into<String>) -> Self {
        Error::Invalid { key: key.into(), problem: problem.into() }
    }

    /// An [`Error::File`].
    pub fn file(path: impl Into<PathBuf>, cause: std::io::Error) -> Self {
        Error::File { path: path.into(), cause }
    }
}

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;
