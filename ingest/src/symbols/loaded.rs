//! The binaries that were loaded last. The runs of a batch mostly share theirs, and loading one can cost more than a small run.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::binary::Binary;
use super::elf::Elf;

const KEPT: usize = 32;
const MAX_KEPT_FILE_BYTES: usize = 16 << 20;

/// The path, build id and length of a file and of its debug file.
type Key = Vec<(PathBuf, Vec<u8>, usize)>;

static LOADED: Mutex<VecDeque<(Key, Arc<Binary>)>> = Mutex::new(VecDeque::new());

pub(super) fn binary(main: Elf, debug: Option<Elf>) -> Arc<Binary> {
    let identify = |elf: &Elf| {
        let id = elf.build_id().filter(|_| elf.bytes.len() <= MAX_KEPT_FILE_BYTES)?;
        Some((elf.path.clone(), id.to_vec(), elf.bytes.len()))
    };
    let Some(key) = [&main].into_iter().chain(&debug).map(identify).collect::<Option<Key>>() else {
        return Arc::new(Binary::new(main, debug));
    };
    let loaded = || LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, binary)) = loaded().iter().find(|(known, _)| *known == key) {
        return binary.clone();
    }
    let binary = Arc::new(Binary::new(main, debug));
    let mut loaded = loaded();
    loaded.truncate(KEPT - 1);
    loaded.push_front((key, binary.clone()));
    binary
}
