//! The three containers: a file with a header and sections, a pipe's stream, and a folder.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::attr::Attr;
use super::features::DIRECTORY_FORMAT;
use super::scan::Scan;
use crate::bytes::{Bytes, Order};
use crate::diagnostics::Trouble;
use crate::error::{Fault, Place, Result};
use crate::input::Input;
use crate::sink::Sink;

const PIPE_HEADER_BYTES: u64 = 16;
const FILE_HEADER_BYTES: u64 = 104;
/// For all that comes before the records, and for all that follows them.
const MAX_SECTION_BYTES: usize = 256 << 20;

pub(super) fn has_magic(head: &[u8]) -> bool {
    [b"PERFILE2", b"2ELIFREP", b"PERFFILE"].iter().any(|magic| head.starts_with(*magic))
}

/// Whether this is a `data.N` of `perf record --threads`, which is read with the `data` beside it.
pub(crate) fn is_thread_file(path: &Path) -> bool {
    let is_numbered = path.extension().is_some_and(|ending| ending.as_encoded_bytes().iter().all(u8::is_ascii_digit));
    is_numbered && path.file_stem().is_some_and(|stem| stem == "data") && path.with_extension("").is_file()
}

pub(super) fn scan(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<Scan> {
    let cut = || Fault::damaged(Place::Byte(0), "the file ends inside its header");
    let order = if input.head.starts_with(b"2") { Order::Big } else { Order::Little };
    let file = input.plain_file.take().map(Arc::new);
    let mut scan = Scan::new(order, sink.scratch_folder);
    if order.read(&input.head).at(8).and_then(|mut size| size.u64()).ok_or_else(cut)? == PIPE_HEADER_BYTES {
        read_section(input, PIPE_HEADER_BYTES, 0)?;
        scan.read_records(input, file.as_ref(), PIPE_HEADER_BYTES, sink)?;
    } else {
        let header = Header::parse(order.read(&input.head)).ok_or_else(cut)?;
        let front = read_section(input, header.data_offset, 0)?;
        header
            .read_attrs(order.read(&front), &mut scan)
            .ok_or_else(|| Fault::damaged(Place::Byte(0), "the header describes no events"))?;
        // perf fills in the size when it ends, so a recording that was killed has none.
        let limit = if header.data_size == 0 { u64::MAX } else { header.data_size };
        let end = scan.read_records(&mut input.by_ref().take(limit), file.as_ref(), header.data_offset, sink)?;
        let is_directory = header.features().any(|feature| feature == DIRECTORY_FORMAT);
        if header.data_size == 0 || end - header.data_offset < limit {
            let cause = "perf did not finish it, so its build ids, host and event names are missing";
            sink.diagnostics.note(Trouble::Truncated, Place::Byte(end), cause);
        } else {
            header.read_features(order.read(&read_section(input, u64::MAX, end)?), end, &mut scan, sink);
        }
        for path in if is_directory { thread_files(&input.path)? } else { Vec::new() } {
            let file = Arc::new(File::open(path)?);
            scan.read_records(&mut file.as_ref(), Some(&file), 0, sink)?;
        }
    }
    scan.finish(sink);
    match scan.events.attrs.is_empty() {
        true => Err(Fault::damaged(Place::Byte(0), "the stream describes no events")),
        false => Ok(scan),
    }
}

fn read_section(input: &mut Input<'_>, length: u64, at: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.take(length.min(MAX_SECTION_BYTES as u64 + 1)).read_to_end(&mut bytes)? > MAX_SECTION_BYTES {
        return Err(Fault::too_large(Place::Byte(at), "the header", MAX_SECTION_BYTES));
    }
    Ok(bytes)
}

fn thread_files(header: &Path) -> Result<Vec<PathBuf>> {
    let header = header.canonicalize()?;
    let entries = fs::read_dir(header.parent().unwrap_or(&header))?.map(|entry| entry.map(|entry| entry.path()));
    let mut paths: Vec<_> = entries.collect::<Result<_, _>>()?;
    paths.retain(|path| is_thread_file(path) && path.is_file());
    paths.sort();
    if paths.is_empty() {
        let cause =
            "this is the header of a recording made with --threads, and its data.N files are not beside it".to_owned();
        return Err(Fault::Unreadable {
            place: Place::Byte(0),
            cause,
            remedy: "import the whole folder, uncompressed",
        });
    }
    Ok(paths)
}

struct Header {
    attr_size: u64,
    attrs_offset: u64,
    attrs_size: u64,
    data_offset: u64,
    data_size: u64,
    feature_bits: Vec<u64>,
}

impl Header {
    fn parse(file: Bytes<'_>) -> Option<Header> {
        let mut bytes = file.at(8)?;
        let (size, attr_size, attrs_offset, attrs_size) = (bytes.u64()?, bytes.u64()?, bytes.u64()?, bytes.u64()?);
        let (data_offset, data_size) = (bytes.u64()?, bytes.u64()?);
        let mut feature_bits: Vec<u64> =
            if size < FILE_HEADER_BYTES { Vec::new() } else { bytes.at(16)?.take(32)?.u64s().collect() };
        // The bitmap is of `long`s, so a 32-bit big-endian writer swaps halves. Bit 3, the host, is always set.
        if file.order == Order::Big && feature_bits.first().is_some_and(|bits| bits & 8 == 0) {
            feature_bits.iter_mut().for_each(|bits| *bits = bits.rotate_left(32));
        }
        Some(Header { attr_size, attrs_offset, attrs_size, data_offset, data_size, feature_bits })
    }

    fn features(&self) -> impl Iterator<Item = u64> {
        (0..self.feature_bits.len() as u64 * 64)
            .filter(|bit| self.feature_bits[(bit / 64) as usize] >> (bit % 64) & 1 != 0)
    }

    fn read_attrs(&self, front: Bytes<'_>, scan: &mut Scan) -> Option<()> {
        let mut table = front.at(self.attrs_offset)?.take(self.attrs_size)?;
        let mut id_bytes_left = front.rest.len() as u64;
        loop {
            let attr = Attr::parse(table.take(self.attr_size.checked_sub(16)?)?)?;
            let (offset, size) = (table.u64()?, table.u64()?);
            id_bytes_left = id_bytes_left.checked_sub(size)?;
            scan.events.add(attr, front.at(offset)?.take(size)?);
            if table.rest.is_empty() {
                return Some(());
            }
        }
    }

    /// `tail` is all that follows the records, which end at `origin`.
    fn read_features(&self, tail: Bytes<'_>, origin: u64, scan: &mut Scan, sink: &mut Sink<'_>) {
        let mut table = tail;
        for feature in self.features() {
            let section = table
                .u64()
                .zip(table.u64())
                .and_then(|(offset, size)| tail.at(offset.checked_sub(origin)?)?.take(size));
            let cause = format!("its header section {feature} is not whole");
            match section.map(|section| scan.features.read(feature, section)) {
                Some(Some(())) => {}
                Some(None) => sink.diagnostics.note(Trouble::BadRecord, Place::Byte(origin), cause),
                None => sink.diagnostics.note(Trouble::Truncated, Place::Byte(origin + tail.rest.len() as u64), cause),
            }
        }
    }
}
