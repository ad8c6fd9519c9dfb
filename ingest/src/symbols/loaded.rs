//! What was loaded last. The runs of a batch mostly share their binaries and kernel, and loading those can cost more than a small run.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::binary::Binary;
use super::elf::Elf;

pub(super) struct Loaded<Key, Value, const KEPT: usize>(Mutex<VecDeque<(Key, Value)>>);

impl<Key: PartialEq, Value: Clone, const KEPT: usize> Loaded<Key, Value, KEPT> {
    pub const fn new() -> Self {
        Loaded(Mutex::new(VecDeque::new()))
    }

    pub fn get(&self, key: Key, load: impl FnOnce() -> Value) -> Value {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = entries().iter().find(|(known, _)| *known == key) {
            return value.clone();
        }
        let (value, mut entries) = (load(), entries());
        entries.truncate(KEPT - 1);
        entries.push_front((key, value.clone()));
        value
    }
}

/// A file's path, build id and length.
type Identity = (PathBuf, Vec<u8>, usize);

pub(super) fn binary(main: Elf, debug: Option<Elf>) -> Arc<Binary> {
    static BINARIES: Loaded<Vec<Identity>, Arc<Binary>, 32> = Loaded::new();
    let identify = |elf: &Elf| {
        let id = elf.build_id().filter(|_| elf.is_small())?;
        Some((elf.path.clone(), id.to_vec(), elf.bytes.len()))
    };
    let key = [&main].into_iter().chain(&debug).map(identify).collect();
    let load = || Arc::new(Binary::new(main, debug));
    match key {
        Some(key) => BINARIES.get(key, load),
        None => load(),
    }
}
