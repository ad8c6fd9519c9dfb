//! `manifest.json`: the list of what a result holds.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use arrow::datatypes::SchemaRef;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::rows::{Columns, merge_columns, stored_schema};
use crate::{Error, Result, Source, tables};

pub const FORMAT_VERSION: u64 = 1;
pub const MANIFEST: &str = "manifest.json";
const FORMAT: &str = "tracelake";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    format_version: u64,
    /// Counts commits. It is part of each file's name, so that a name never stands for two contents.
    pub(crate) generation: u64,
    pub sources: Vec<Source>,
    pub files: Vec<DataFile>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// For `batch`: stands for the inputs and options that it was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<String>,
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

    /// That it is there, with its size, and is no pipe or device.
    pub fn check(&self, result: &Path) -> Result<()> {
        match fs::metadata(self.path(result)).is_ok_and(|found| found.is_file() && found.len() == self.bytes) {
            true => Ok(()),
            false => Err(Error::Damaged {
                path: result.to_owned(),
                cause: format!("{}/{} is missing or has changed", self.table, self.name),
            }),
        }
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
            labels: BTreeMap::new(),
            recipe: None,
        }
    }
}

impl Manifest {
    /// None if the folder has no manifest of ours.
    pub fn read(result: &Path) -> Result<Option<Manifest>> {
        let path = result.join(MANIFEST);
        match fs::metadata(&path) {
            Ok(found) if found.is_file() => Manifest::parse(&fs::read(&path).at(&path)?, result),
            Err(cause) if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Err(cause).at(&path)
            }
            _ => Ok(None),
        }
    }

    /// None if it is another program's. `result` is for messages.
    pub fn parse(text: &[u8], result: &Path) -> Result<Option<Manifest>> {
        /// The part that every format version shares.
        #[derive(Deserialize)]
        struct Label {
            format: Option<String>,
            format_version: Option<u64>,
        }

        let damaged = |cause: String| Error::Damaged { path: result.join(MANIFEST), cause };
        let manifest = serde_json::from_slice::<Manifest>(text);
        let label = match &manifest {
            Ok(whole) => Label { format: Some(whole.format.clone()), format_version: Some(whole.format_version) },
            Err(_) => serde_json::from_slice(text).map_err(|cause| damaged(cause.to_string()))?,
        };
        if label.format.as_deref() != Some(FORMAT) {
            return Ok(None);
        }
        if let Some(found) = label.format_version.filter(|&found| found > FORMAT_VERSION) {
            return Err(Error::NewerFormat { path: result.to_owned(), found, known: FORMAT_VERSION });
        }
        let manifest = manifest.map_err(|cause| damaged(cause.to_string()))?;
        match manifest.files.iter().find(|file| !is_plain_name(&file.table) || !is_plain_name(&file.name)) {
            Some(file) => Err(damaged(format!("{}/{} is not a path inside it", file.table, file.name))),
            None => Ok(Some(manifest)),
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("its maps have text for keys")
    }

    /// The names of the kernel events that have a table.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter_map(|file| file.table.strip_prefix(tables::EVENT_PREFIX))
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

/// The schema that holds the rows of all these files of a table. None for a kernel event that none of them has.
pub fn table_schema<'a>(table: &str, files: impl Iterator<Item = &'a DataFile>) -> Option<SchemaRef> {
    let layout = tables::find(table).map(|table| table.layout()).or_else(|| {
        files.map(DataFile::layout).reduce(|mut merged, other| {
            merge_columns(&mut merged, &other);
            merged
        })
    });
    Some(stored_schema(&layout?))
}
