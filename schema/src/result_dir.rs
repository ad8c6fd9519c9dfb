//! A result, opened for reading.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use arrow::datatypes::SchemaRef;

use crate::error::At;
use crate::manifest::MANIFEST;
use crate::rows::stored_schema;
use crate::{Error, Manifest, Result, tables};

#[derive(Clone, Debug)]
pub struct ResultDir {
    path: PathBuf,
    manifest: Manifest,
}

impl ResultDir {
    pub fn open(path: &Path) -> Result<ResultDir> {
        let manifest = Manifest::read(path)?.ok_or_else(|| Error::NoResult(path.to_owned()))?;
        for file in &manifest.files {
            let found = fs::metadata(file.path(path));
            if !found.is_ok_and(|found| found.is_file() && found.len() == file.bytes) {
                let cause = format!("{}/{} is missing or has changed", file.table, file.name);
                return Err(Error::Damaged { path: path.to_owned(), cause });
            }
        }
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

    /// Whether writing to this absolute path would change the manifest or a table.
    pub fn owns(&self, path: &Path) -> bool {
        path == self.path.join(MANIFEST)
            || self.manifest.files.iter().any(|file| path.starts_with(self.path.join(&file.table)))
    }

    pub fn has_rows(&self, table: &str) -> bool {
        self.manifest.files_of(table).next().is_some()
    }

    /// The names of the kernel events that have a table.
    pub fn events(&self) -> BTreeSet<&str> {
        self.manifest.files.iter().filter_map(|file| file.table.strip_prefix(tables::EVENT_PREFIX)).collect()
    }

    /// The schema that all files of a table share.
    pub fn schema(&self, table: &str) -> Option<SchemaRef> {
        let layout = match tables::find(table) {
            Some(table) => table.layout(),
            None => self.manifest.files_of(table).next()?.layout(),
        };
        Some(stored_schema(&layout))
    }
}
