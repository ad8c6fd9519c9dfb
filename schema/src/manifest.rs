//! `manifest.json`: the list of what a result holds.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::rows::Columns;
use crate::{Error, Result, Source, tables};

pub const FORMAT_VERSION: u64 = 1;
pub(crate) const MANIFEST: &str = "manifest.json";
const FORMAT: &str = "tracelake";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    format_version: u64,
    /// Counts commits. It is part of each file's name, so that a name never stands for two contents.
    pub(crate) generation: u64,
    pub sources: Vec<Source>,
    pub files: Vec<DataFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataFile {
    pub table: String,
    pub name: String,
    /// None for the files that each commit derives: `sources`, `timelines` and those of empty tables.
    pub source: Option<i64>,
    pub rows: u64,
    pub bytes: u64,
    /// Only for the tables of kernel events; the others are fixed by the format version.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) columns: Columns,
}

impl DataFile {
    pub fn path(&self, result: &Path) -> PathBuf {
        result.join(&self.table).join(&self.name)
    }

    pub(crate) fn layout(&self) -> Columns {
        tables::find(&self.table).map_or_else(|| self.columns.clone(), |table| table.layout())
    }
}

impl Default for Manifest {
    fn default() -> Manifest {
        Manifest {
            format: FORMAT.to_owned(),
            format_version: FORMAT_VERSION,
            generation: 0,
            sources: Vec::new(),
            files: Vec::new(),
        }
    }
}

impl Manifest {
    /// None if the folder has no manifest of ours.
    pub(crate) fn read(result: &Path) -> Result<Option<Manifest>> {
        /// The part that every format version shares.
        #[derive(Deserialize)]
        struct Label {
            format: Option<String>,
            format_version: Option<u64>,
        }

        let path = result.join(MANIFEST);
        let text = match fs::metadata(&path) {
            Ok(found) if found.is_file() => fs::read(&path).at(&path)?,
            Err(cause) if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Err(cause).at(&path);
            }
            _ => return Ok(None),
        };
        let damaged = |cause: String| Error::Damaged { path: path.clone(), cause };
        let label: Label = serde_json::from_slice(&text).map_err(|cause| damaged(cause.to_string()))?;
        if label.format.as_deref() != Some(FORMAT) {
            return Ok(None);
        }
        if let Some(found) = label.format_version.filter(|&found| found > FORMAT_VERSION) {
            return Err(Error::NewerFormat { path: result.to_owned(), found, known: FORMAT_VERSION });
        }
        let manifest: Manifest = serde_json::from_slice(&text).map_err(|cause| damaged(cause.to_string()))?;
        match manifest.files.iter().find(|file| !is_plain_name(&file.table) || !is_plain_name(&file.name)) {
            Some(file) => Err(damaged(format!("{}/{} is not a path inside it", file.table, file.name))),
            None => Ok(Some(manifest)),
        }
    }

    pub(crate) fn write(&self, result: &Path) -> Result<()> {
        let path = result.join(MANIFEST);
        let text = serde_json::to_vec(self).map_err(std::io::Error::other).at(&path)?;
        fs::write(&path, text).at(&path)
    }

    pub fn files_of<'a>(&'a self, table: &'a str) -> impl Iterator<Item = &'a DataFile> {
        self.files.iter().filter(move |file| file.table == table && file.rows > 0)
    }

    pub fn source(&self, id: i64) -> Option<&Source> {
        self.sources.iter().find(|source| source.id == id)
    }
}

pub(crate) fn is_plain_name(name: &str) -> bool {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(plain)
}
