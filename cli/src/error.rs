use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

const MOST_NAMED: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Import(#[from] tracelake_ingest::Error),
    #[error(transparent)]
    Result(#[from] tracelake_schema::Error),
    #[error(transparent)]
    Query(#[from] tracelake_queries::Error),
    #[error("{path}: {cause}")]
    File { path: PathBuf, cause: io::Error },
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error(transparent)]
    Collect(#[from] tracelake_collect::Error),
    #[error("{0}")]
    Usage(String),
    #[error("there are no samples to export. {0}")]
    NothingToExport(&'static str),
    #[error("past a threshold: {0}")]
    Crossed(String),
    #[error("the application's status was {0}")]
    Application(u8),
    #[error("these runs failed: {}{}", .0[..MOST_NAMED.min(.0.len())].join(", "), if .0.len() > MOST_NAMED { ", …" } else { "" })]
    RunsFailed(Vec<String>),
    #[error("tracelake has a bug; please report it, with the message above")]
    Bug,
}

impl Error {
    /// The process's exit status.
    pub fn status(&self) -> u8 {
        match self {
            Error::Usage(_) | Error::Collect(tracelake_collect::Error::Usage(_)) => 2,
            Error::Query(error) if error.is_usage() => 2,
            Error::Crossed(_) => 3,
            Error::Application(status) => *status,
            _ => 1,
        }
    }

    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Error::Output(cause) if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// Names the file that an I/O error is about.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File { path: path.to_owned(), cause })
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(error: arrow::error::ArrowError) -> Error {
        match error {
            arrow::error::ArrowError::IoError(_, cause) => Error::Output(cause),
            other => Error::Query(other.into()),
        }
    }
}

impl From<parquet::errors::ParquetError> for Error {
    fn from(error: parquet::errors::ParquetError) -> Error {
        Error::Output(error.into())
    }
}
