//! Shared bytes, mapped from a file or held in memory.

use std::fs::File;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, UncheckedAdvice};

#[derive(Clone)]
pub(crate) struct Blob {
    owner: Arc<Owner>,
    range: Range<usize>,
}

enum Owner {
    File(Mmap),
    Memory(Vec<u8>),
}

impl Deref for Owner {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Owner::File(map) => map,
            Owner::Memory(bytes) => bytes,
        }
    }
}

impl Blob {
    /// Only a regular file: a recording could name a pipe or a device.
    pub fn map(path: &Path) -> Option<Blob> {
        let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
        // SAFETY: the mapping is only read, and all reads check their bounds. Like perf and
        // debuggers, we rely on binaries not being shortened while they are read.
        let map = unsafe { Mmap::map(&file) }.ok()?;
        Some(Blob { range: 0..map.len(), owner: Arc::new(Owner::File(map)) })
    }

    /// Takes the pages read so far out of this process's memory. They come back if read again.
    pub fn release_pages(&self) {
        if let Owner::File(map) = &*self.owner {
            // SAFETY: the mapping is of a file and never written, so its content stays the same.
            let _ = unsafe { map.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
    }

    /// `part` is copied unless it lies within this blob.
    pub fn share(&self, part: &[u8]) -> Blob {
        let start = (part.as_ptr() as usize).wrapping_sub(self.owner.as_ptr() as usize);
        match start.checked_add(part.len()).filter(|&end| end <= self.owner.len()) {
            Some(end) => Blob { owner: self.owner.clone(), range: start..end },
            None => part.to_vec().into(),
        }
    }
}

impl Default for Blob {
    fn default() -> Blob {
        Vec::new().into()
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Blob {
        Blob { range: 0..bytes.len(), owner: Arc::new(Owner::Memory(bytes)) }
    }
}

impl Deref for Blob {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.owner[self.range.clone()]
    }
}
