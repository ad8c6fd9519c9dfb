//! Expands the folders among the inputs into their files.

use std::path::{Path, PathBuf};

use tracelake_schema::ResultDir;
use walkdir::{DirEntry, WalkDir};

use crate::{Error, Fault, perf};

pub(crate) struct Candidate {
    pub path: PathBuf,
    /// Found in a folder, where files of other kinds are to be expected.
    pub may_skip: bool,
}

pub(crate) fn candidates(inputs: &[PathBuf]) -> Result<Vec<Candidate>, Error> {
    let mut found = Vec::new();
    for input in inputs {
        if input != Path::new("-") && input.metadata().map_err(|cause| Fault::Io(cause).of(input))?.is_dir() {
            for entry in WalkDir::new(input).sort_by_file_name().into_iter().filter_entry(is_wanted) {
                let entry = entry.map_err(|cause| Fault::Io(cause.into()).of(input))?;
                // Follows a link to a file; opens no pipe or device.
                if entry.path().is_file() && !perf::is_thread_file(entry.path()) {
                    found.push(Candidate { path: entry.into_path(), may_skip: true });
                }
            }
        } else {
            found.push(Candidate { path: input.clone(), may_skip: false });
        }
    }
    Ok(found)
}

fn is_wanted(entry: &DirEntry) -> bool {
    let hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    !(hidden || entry.file_type().is_dir() && ResultDir::is_result(entry.path()))
}
