use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
    #[error("{0}: no result here; make one with `tracelake import INPUT -r {0}`")]
    NoResult(PathBuf),
    #[error("no result (r000, r001, …) in this folder; name one with -r, or make one with `tracelake import`")]
    NoNumberedResult,
    #[error("{0}: holds something other than a result; give -r a new or empty folder")]
    Occupied(PathBuf),
    #[error("{path}: the result has format version {found}, and this tracelake reads up to {known}; upgrade tracelake")]
    NewerFormat { path: PathBuf, found: u64, known: u64 },
    #[error("{path}: the result is damaged: {cause}; restore it, or import the raw files into a new folder")]
    Damaged { path: PathBuf, cause: String },
    #[error("{0}: its times do not fit in 64 bits of nanoseconds once aligned; check --offset and --clock")]
    TimeOverflow(String),
    #[error("{table} has more than {limit} different fields, which is past the limit")]
    TooManyColumns { table: String, limit: usize },
    #[error("cannot write or read Parquet: {0}")]
    Parquet(#[from] parquet::errors::ParquetError),
    #[error("cannot build a table: {0}")]
    Arrow(#[from] arrow::error::ArrowError),
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
