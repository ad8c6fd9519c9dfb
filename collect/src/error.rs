use std::io;
use std::path::PathBuf;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    /// A check on the target failed, or a collector did not start.
    #[error("{0}")]
    Refused(String),
    #[error("cannot run {program}: {cause}")]
    Program { program: String, cause: io::Error },
    #[error("cannot reach {target}: {cause}; --print-commands writes a script to run there")]
    Unreachable { target: String, cause: String },
    #[error("cannot fetch the recording from {target}: {cause}; it is in {folder} there: copy it, and import it")]
    Stranded { target: String, folder: String, cause: String },
    #[error("no collection is running into {0}")]
    NotRunning(PathBuf),
    #[error("the collection was stopped before it began")]
    NeverBegan,
    #[error(transparent)]
    Io(#[from] io::Error),
}
