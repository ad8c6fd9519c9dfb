//! Reads any part of the file, and undoes version 7's compression.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::bytes::{Bytes, Order};
use crate::error::{Fault, Place, Result};
use crate::input::Input;

/// For a section or chunk, before and after decompression.
pub(super) const MAX_SECTION_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, Default)]
pub(super) enum Compression {
    #[default]
    None,
    Zstd,
    Zlib,
}

pub(super) struct Container {
    file: File,
    pub length: u64,
    pub order: Order,
    pub compression: Compression,
}

impl Container {
    /// A stream is copied first: the file's index is at its end.
    pub fn open(input: &mut Input<'_>, scratch_folder: &Path) -> Result<Container> {
        let file = match input.plain_file.take() {
            Some(file) => file,
            None => {
                let mut copy = io::BufWriter::with_capacity(1 << 20, tempfile::tempfile_in(scratch_folder)?);
                io::copy(input, &mut copy)?;
                copy.into_inner().map_err(io::IntoInnerError::into_error)?
            }
        };
        Ok(Container { length: file.metadata()?.len(), file, order: Order::Little, compression: Compression::None })
    }

    /// As much of the range as the file has.
    pub fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let length = length.min(self.length.saturating_sub(offset));
        if length > MAX_SECTION_BYTES as u64 {
            return Err(Fault::too_large(Place::Byte(offset), "a section", MAX_SECTION_BYTES));
        }
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    /// Whether the section at `offset` is compressed, and its length. None if the file ends before it.
    pub fn section_header(&self, offset: u64) -> Result<Option<(bool, u64)>> {
        let header = self.read(offset, 16)?;
        let field = |at| self.order.read(&header).at(at);
        Ok(field(2).and_then(|mut flags| Some((flags.u16()? & 1 != 0, field(8)?.u64()?))))
    }

    pub fn section(&self, offset: u64) -> Result<Option<Vec<u8>>> {
        let Some((is_compressed, length)) = self.section_header(offset)? else { return Ok(None) };
        let stored = self.read(offset + 16, length)?;
        if (stored.len() as u64) < length || !is_compressed {
            return Ok(Some(stored).filter(|stored| stored.len() as u64 == length));
        }
        let mut content = Vec::new();
        self.decompress(&mut self.order.read(&stored), offset, &mut content).map(|()| Some(content))
    }

    /// Takes one chunk: its two lengths, then its data.
    pub fn decompress(&self, chunks: &mut Bytes<'_>, offset: u64, out: &mut Vec<u8>) -> Result<()> {
        let place = Place::Byte(offset);
        let chunk = chunks
            .u32()
            .zip(chunks.u32())
            .and_then(|(stored, length)| Some((chunks.take(stored.into())?.rest, length as usize)));
        let (data, length) = chunk.ok_or_else(|| Fault::damaged(place, "a compressed chunk is not whole"))?;
        if out.len() + length > MAX_SECTION_BYTES {
            return Err(Fault::too_large(place, "a decompressed chunk", MAX_SECTION_BYTES));
        }
        let start = out.len();
        out.resize(start + length, 0);
        let outcome = match self.compression {
            Compression::Zlib => flate2::bufread::ZlibDecoder::new(data).read_exact(&mut out[start..]),
            _ => zstd::bulk::decompress_to_buffer(data, &mut out[start..]).map(drop),
        };
        outcome.map_err(|cause| Fault::damaged(place, format!("cannot decompress: {cause}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zlib_chunk_is_inflated() {
        // `zlib.compress(b"tracing" * 3)` in Python.
        let data = b"\x78\x9c\x2b\x29\x4a\x4c\xce\xcc\x4b\x2f\x41\xa1\x00\x60\x72\x08\xb9";
        let chunk = [&(data.len() as u32).to_be_bytes()[..], &21u32.to_be_bytes(), data].concat();
        let file = Container {
            file: tempfile::tempfile().unwrap(),
            length: 0,
            order: Order::Big,
            compression: Compression::Zlib,
        };
        let mut out = Vec::new();
        file.decompress(&mut Order::Big.read(&chunk), 0, &mut out).unwrap();
        assert_eq!(out, b"tracing".repeat(3));
    }
}
