//! Finds the runs under a folder, with the labels that their paths give them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tracelake_ingest::{files_in, is_recording};
use xxhash_rust::xxh3::Xxh3;

use crate::args::parse_label;
use crate::error::{At, Result};

/// Links may lead round in a circle.
const MAX_DEPTH: usize = 16;

pub struct Job {
    /// Its path under the folder of runs.
    pub name: String,
    pub path: PathBuf,
    pub labels: BTreeMap<String, String>,
}

/// `lake` is passed over, should it be among the runs.
pub fn jobs(folder: &Path, labels: BTreeMap<String, String>, lake: &Path) -> Result<Vec<Job>> {
    let (mut jobs, top) = (Vec::new(), Job { name: String::new(), path: folder.canonicalize().at(folder)?, labels });
    descend(&top, &lake.canonicalize().unwrap_or_default(), &mut jobs)?;
    Ok(jobs)
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        .at(folder)?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}

fn descend(parent: &Job, lake: &Path, jobs: &mut Vec<Job>) -> Result<()> {
    for path in entries(&parent.path)?.into_iter().filter(|path| path != lake) {
        let (own, is_folder) = (path.file_name().unwrap_or_default().display().to_string(), path.is_dir());
        let stated: Vec<_> = own.split(',').filter(|_| is_folder).filter_map(|part| parse_label(part).ok()).collect();
        let holds_runs = !stated.is_empty() && parent.name.matches('/').count() < MAX_DEPTH && holds_runs(&path);
        let name = if parent.name.is_empty() { own } else { format!("{}/{own}", parent.name) };
        let job = Job { name, path, labels: parent.labels.clone().into_iter().chain(stated).collect() };
        if holds_runs {
            descend(&job, lake, jobs)?;
        } else if is_folder || is_recording(&job.path) {
            jobs.push(job);
        }
    }
    Ok(())
}

/// A folder with a recording directly in it is a run itself, whatever folders it has.
fn holds_runs(folder: &Path) -> bool {
    let paths = entries(folder).unwrap_or_default();
    paths.iter().any(|path| path.is_dir())
        && !tracelake_schema::ResultDir::is_result(folder)
        && !paths.iter().any(|path| is_recording(path))
}

impl Job {
    /// A text that changes whenever its files, its labels or the `options` do; and the size of the files.
    pub fn recipe(&self, options: &str) -> Result<(String, u64)> {
        let (mut hash, mut bytes) = (Xxh3::new(), 0);
        hash.update(format!("{options} {:?}", self.labels).as_bytes());
        for path in files_in(&self.path)? {
            let file = path.metadata().at(&path)?;
            let name = path.strip_prefix(&self.path).unwrap_or(&path);
            hash.update(format!("{name:?} {} {} {}", file.len(), file.mtime(), file.mtime_nsec()).as_bytes());
            bytes += file.len();
        }
        Ok((format!("{:032x}", hash.digest128()), bytes))
    }
}
