//! A result, opened for reading.

use std::path::{Path, PathBuf};

use crate::error::At;
use crate::{Error, Manifest, Result};

#[derive(Clone, Debug)]
pub struct ResultDir {
    path: PathBuf,
    manifest: Manifest,
}

impl ResultDir {
    pub fn open(path: &Path) -> Result<ResultDir> {
        let manifest = Manifest::read(path)?.ok_or_else(|| Error::NoResult(path.to_owned()))?;
        manifest.files.iter().try_for_each(|file| file.check(path))?;
        Ok(ResultDir { path: path.canonicalize().at(path)?, manifest })
    }

    pub fn is_result(path: &Path) -> bool {
        matches!(Manifest::read(path), Ok(Some(_)) | Err(Error::NewerFormat { .. }))
    }

    /// Absolute.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }
}
