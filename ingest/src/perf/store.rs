//! Remembers where the first pass saw samples, so that the second can read them again.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Block {
    file: Arc<File>,
    offset: u64,
    pub length: usize,
    /// Its position in the stream, for messages.
    pub origin: u64,
    earliest: i64,
    /// The earliest time in any block that follows.
    pub horizon: Option<i64>,
}

pub(super) struct Store {
    scratch_folder: PathBuf,
    /// Holds a copy of what came from a pipe or was compressed, with its length.
    spool: Option<(Arc<File>, u64)>,
    blocks: Vec<Block>,
}

impl Store {
    pub fn new(scratch_folder: PathBuf) -> Store {
        Store { scratch_folder, spool: None, blocks: Vec::new() }
    }

    /// `records` are at `origin` in `file`, if there is one.
    pub fn add(&mut self, records: &[u8], file: Option<&Arc<File>>, origin: u64, earliest: i64) -> io::Result<()> {
        let (file, offset) = match (file, &mut self.spool) {
            (Some(file), _) => (file.clone(), origin),
            (None, spool) => {
                let (file, length) = match spool {
                    Some(spool) => spool,
                    None => spool.insert((Arc::new(tempfile::tempfile_in(&self.scratch_folder)?), 0)),
                };
                file.write_all(records)?;
                *length += records.len() as u64;
                (file.clone(), *length - records.len() as u64)
            }
        };
        self.blocks.push(Block { file, offset, length: records.len(), origin, earliest, horizon: None });
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.blocks.iter().map(|block| block.length as u64).sum()
    }

    /// In order of time, few events wait to be merged, even if each CPU has a file of its own.
    pub fn blocks(&self, by_time: bool) -> Vec<Block> {
        let mut blocks = self.blocks.clone();
        if by_time {
            blocks.sort_by_key(|block| block.earliest);
        }
        let mut horizon = None;
        for block in blocks.iter_mut().rev() {
            block.horizon = horizon;
            horizon = Some(block.earliest.min(horizon.unwrap_or(i64::MAX)));
        }
        blocks
    }

    pub fn load(&self, block: &Block) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; block.length];
        block.file.read_exact_at(&mut bytes, block.offset).map(|()| bytes)
    }
}
