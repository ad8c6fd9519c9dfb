//! The folders that the user gave with `--search-dir`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;
use walkdir::WalkDir;

use super::elf::Elf;

/// For each folder. Past this, files are still found by their recorded path and under `.build-id`.
const MAX_LISTED: usize = 200_000;

pub(super) struct SearchDirs<'a> {
    pub roots: &'a [PathBuf],
    by_name: OnceLock<HashMap<OsString, Vec<PathBuf>>>,
    by_build_id: OnceLock<HashMap<Vec<u8>, Vec<PathBuf>>>,
}

impl<'a> SearchDirs<'a> {
    pub fn new(roots: &'a [PathBuf]) -> SearchDirs<'a> {
        SearchDirs { roots, by_name: OnceLock::new(), by_build_id: OnceLock::new() }
    }

    /// The recorded path under each folder, as with perf's `--symfs`.
    pub fn by_path(&self, recorded: &str) -> impl Iterator<Item = PathBuf> {
        self.roots.iter().map(move |root| root.join(recorded.trim_start_matches('/')))
    }

    fn listing(&self) -> &HashMap<OsString, Vec<PathBuf>> {
        self.by_name.get_or_init(|| {
            let mut listing: HashMap<_, Vec<_>> = HashMap::default();
            let entries = self.roots.iter().flat_map(|root| {
                WalkDir::new(root).same_file_system(true).sort_by_file_name().into_iter().take(MAX_LISTED)
            });
            for entry in entries.flatten().filter(|entry| !entry.file_type().is_dir()) {
                listing.entry(entry.file_name().to_owned()).or_default().push(entry.into_path());
            }
            listing
        })
    }

    pub fn by_name(&self, recorded: &str) -> impl Iterator<Item = PathBuf> {
        Path::new(recorded).file_name().into_iter().flat_map(|name| self.listing().get(name)).flatten().cloned()
    }

    /// Opens every file once, so this comes last.
    pub fn by_build_id(&self, id: &[u8]) -> impl Iterator<Item = PathBuf> {
        let key = |id: &[u8]| id.iter().take(8).copied().collect::<Vec<u8>>();
        std::iter::once(key(id)).flat_map(move |wanted| {
            let index = self.by_build_id.get_or_init(|| {
                let mut paths: Vec<_> = self.listing().values().flatten().collect();
                paths.sort();
                let mut index: HashMap<_, Vec<_>> = HashMap::default();
                for elf in paths.into_iter().filter_map(|path| Elf::open(path)) {
                    elf.build_id().inspect(|id| index.entry(key(id)).or_default().push(elf.path.clone()));
                }
                index
            });
            index.get(&wanted).into_iter().flatten().cloned()
        })
    }
}
