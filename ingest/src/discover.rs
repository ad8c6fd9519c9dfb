//! Expands the folders among the inputs into their files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracelake_schema::ResultDir;
use walkdir::WalkDir;

use crate::collection::Collection;
use crate::{Error, Fault, perf};

/// The folder of a result in which `collect` keeps what it recorded.
pub const RAW_FOLDER: &str = "raw";

pub(crate) struct Candidate {
    pub path: PathBuf,
    /// Found in a folder, where files of other kinds are to be expected.
    pub may_skip: bool,
    pub collection: Option<Arc<Collection>>,
}

pub(crate) fn candidates(inputs: &[PathBuf]) -> Result<Vec<Candidate>, Error> {
    let mut found = Vec::new();
    for input in inputs {
        if input != Path::new("-") && input.metadata().map_err(|cause| Fault::Io(cause).of(input))?.is_dir() {
            let raw = Some(input.join(RAW_FOLDER)).filter(|raw| raw.is_dir() && ResultDir::is_result(input));
            walk(raw.as_ref().unwrap_or(input), &mut found)?;
        } else {
            found.push(Candidate { path: input.clone(), may_skip: false, collection: None });
        }
    }
    Ok(found)
}

/// The files that an import of `input` would look at.
pub fn files_in(input: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(candidates(&[input.to_owned()])?.into_iter().map(|candidate| candidate.path).collect())
}

fn walk(folder: &Path, found: &mut Vec<Candidate>) -> Result<(), Error> {
    let (mut entries, mut collection) = (WalkDir::new(folder).sort_by_file_name().into_iter(), None::<Arc<Collection>>);
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|cause| Fault::Io(cause.into()).of(folder))?;
        let (path, is_hidden) =
            (entry.path(), entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b"."));
        collection.take_if(|collection| !path.starts_with(&collection.folder));
        if entry.file_type().is_dir() || entry.depth() == 0 {
            if is_hidden || ResultDir::is_result(path) || collection.as_ref().is_some_and(|own| own.is_aside(path)) {
                entries.skip_current_dir();
            } else {
                collection = Collection::find(path).map(Arc::new).or(collection);
            }
        // Follows a link to a file; opens no pipe or device.
        } else if !is_hidden && path.is_file() && !perf::is_thread_file(path) {
            found.push(Candidate { path: entry.into_path(), may_skip: true, collection: collection.clone() });
        }
    }
    Ok(())
}
