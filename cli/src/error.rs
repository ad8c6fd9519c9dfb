use std::io;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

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
    #[error("{0}")]
    Usage(String),
}

impl Error {
    pub fn is_usage(&self) -> bool {
        matches!(self, Error::Usage(_)) || matches!(self, Error::Query(error) if error.is_usage())
    }

    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Error::Output(cause) if cause.kind() == io::ErrorKind::BrokenPipe)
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
