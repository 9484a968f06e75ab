//! The one error type of the library.

use std::path::{Path, PathBuf};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job failed. Each message is complete, and says how to mend the cause where that is known.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input is malformed, unsupported or past a limit.
    #[error("{0}")]
    Invalid(String),
    /// A mesh file is whole, and holds nothing.
    #[error("the file holds no geometry, so it has no triangles")]
    NoGeometry,
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// No adapter could be opened, or the device failed.
    #[error("{0}")]
    Gpu(String),
    /// Another error, with the file that it concerns.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong with it.
        cause: Box<Error>,
    },
}

impl Error {
    /// An [`Error::Invalid`] with this message.
    pub fn invalid(message: impl ToString) -> Self {
        Self::Invalid(message.to_string())
    }

    /// Names the file that this error concerns.
    pub fn in_file(self, path: &Path) -> Self {
        Self::File { path: path.to_owned(), cause: Box::new(self) }
    }
}

/// Runs `work` and names `path` in its error.
pub fn in_file<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| error.in_file(path))
}

/// Returns an [`Error::Invalid`] with a formatted message.
#[doc(hidden)]
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::Error::Invalid(format!($($message)+))) };
}

/// Returns an [`Error::Invalid`] unless the condition holds. A comparison with NaN does not hold.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => $crate::bail!($($message)+),
        }
    };
}
