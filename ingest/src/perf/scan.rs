//! The first pass over the records.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use tracelake_schema::Span;
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::attr::{Attr, Events, has};
use super::features::{self, Features};
use super::records::{HEADER_BYTES, Header, MISC_VARIANT, Sideband, Trailer, kind};
use super::store::Store;
use crate::bytes::{Bytes, Order};
use crate::chunks::text_of;
use crate::diagnostics::Trouble;
use crate::error::{Fault, Place, Result};
use crate::sink::Sink;

const BLOCK_BYTES: usize = 2 << 20;
const MAX_RECORD_BYTES: usize = 64 << 20;

pub(super) struct Scan {
    pub order: Order,
    pub events: Events,
    pub features: Features,
    pub sideband: Vec<(i64, Sideband)>,
    pub store: Store,
    pub latest_ts: i64,
    /// perf counts losses where they happen, and newer versions sum them again at the end.
    lost_in_place: u64,
    lost_in_sum: u64,
    /// The parts so far of a record that simpleperf has split.
    split: Vec<u8>,
}

/// Records arriving in pieces: those of a file, or those inside its compressed records.
#[derive(Default)]
struct Stream<'a> {
    file: Option<&'a Arc<File>>,
    buffer: Vec<u8>,
    /// The position of `buffer`.
    origin: u64,
    /// The rest of a payload that follows its record.
    to_skip: u64,
    /// Damage has hidden where the next record begins.
    is_lost: bool,
    is_inner: bool,
    inner: Option<Box<(Decoder<'static>, Stream<'static>)>>,
}

impl Scan {
    pub fn new(order: Order, scratch_folder: &Path) -> Scan {
        Scan {
            order,
            events: Events::default(),
            features: Features::default(),
            sideband: Vec::new(),
            store: Store::new(scratch_folder.to_owned()),
            latest_ts: 0,
            lost_in_place: 0,
            lost_in_sum: 0,
            split: Vec::new(),
        }
    }

    /// Returns the position of the end.
    pub fn read_records(
        &mut self,
        reader: &mut dyn Read,
        file: Option<&Arc<File>>,
        origin: u64,
        sink: &mut Sink<'_>,
    ) -> Result<u64> {
        let mut stream = Stream { file, origin, ..Stream::default() };
        loop {
            stream.buffer.reserve(BLOCK_BYTES);
            if reader.take(BLOCK_BYTES as u64).read_to_end(&mut stream.buffer)? == 0 {
                break;
            }
            self.walk(&mut stream, sink)?;
        }
        let end = stream.origin + stream.buffer.len() as u64;
        let mut is_cut = stream.to_skip > 0 || !stream.buffer.is_empty() && !stream.is_lost;
        if let Some(mut inner) = stream.inner {
            self.walk(&mut inner.1, sink)?;
            is_cut |= !inner.1.buffer.is_empty();
        }
        if is_cut {
            sink.diagnostics.note(Trouble::Truncated, Place::Byte(end), "the last record is not whole");
        }
        Ok(end)
    }

    pub fn finish(&self, sink: &mut Sink<'_>) {
        sink.diagnostics.count(Trouble::LostSamples, self.lost_in_place.max(self.lost_in_sum));
    }

    /// Uses up the whole records in the stream's buffer.
    fn walk(&mut self, stream: &mut Stream<'_>, sink: &mut Sink<'_>) -> Result<()> {
        let buffer = std::mem::take(&mut stream.buffer);
        let mut at = 0;
        loop {
            let skipped = stream.to_skip.min((buffer.len() - at) as u64);
            stream.to_skip -= skipped;
            at += skipped as usize;
            while stream.is_lost && buffer.len() - at >= HEADER_BYTES {
                stream.is_lost = !self.starts_records(&buffer[at..]);
                at += usize::from(stream.is_lost);
            }
            let (length, earliest) = self.read_run(&buffer[at..], stream.origin + at as u64, stream, sink)?;
            if let Some(earliest) = earliest {
                self.store.add(&buffer[at..at + length], stream.file, stream.origin + at as u64, earliest)?;
            }
            at += length;
            if buffer.len() - at < HEADER_BYTES || stream.to_skip == 0 && !stream.is_lost {
                break;
            }
        }
        stream.buffer = buffer;
        stream.buffer.drain(..at);
        stream.origin += at as u64;
        Ok(())
    }

    /// After damage: whether a few records in a row begin here.
    fn starts_records(&self, mut bytes: &[u8]) -> bool {
        for step in 0..4 {
            let Some(header) = Header::parse(self.order.read(bytes)) else { return step > 0 };
            let is_likely =
                header.is_plausible() && header.kind < kind::SIMPLEPERF && (step > 0 || header.size > HEADER_BYTES);
            match bytes.get(header.size..) {
                Some(rest) if is_likely => bytes = rest,
                _ => return is_likely && step > 0,
            }
        }
        true
    }

    /// Reads records up to the first break in them. Returns their length and, if the second pass
    /// needs any of them, the earliest time.
    fn read_run(
        &mut self,
        bytes: &[u8],
        origin: u64,
        stream: &mut Stream<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(usize, Option<i64>)> {
        let (mut at, mut earliest) = (0, None::<i64>);
        while let Some(header) = Header::parse(self.order.read(&bytes[at..])).filter(|_| stream.to_skip == 0) {
            let place = Place::Byte(origin + at as u64);
            if !header.is_plausible() {
                // Where stdout and stderr share a pipe, perf's status lines follow the records.
                if !bytes[at..].starts_with(b"[ perf record:") {
                    sink.diagnostics.note(
                        Trouble::BadRecord,
                        place,
                        "no record begins here; reading goes on at the next one",
                    );
                }
                stream.is_lost = true;
                break;
            }
            let mut body = self.order.read(bytes.get(at + HEADER_BYTES..).unwrap_or_default());
            let size = header.size + header.payload(body) as usize;
            if size > MAX_RECORD_BYTES {
                return Err(Fault::too_large(place, "a record", MAX_RECORD_BYTES));
            }
            let Some(body) = body.take((size - HEADER_BYTES) as u64) else { break };
            match header.kind {
                kind::SAMPLE | kind::SWITCH | kind::SWITCH_CPU_WIDE | kind::EXIT | kind::LOST => {
                    let ts = self.note_time(header, body);
                    earliest = Some(earliest.map_or(ts, |earliest| earliest.min(ts)));
                }
                kind::COMPRESSED => self.decompress(body.rest, stream, place, sink)?,
                kind::COMPRESSED2 => {
                    self.decompress({ body }.counted(8).map_or(&[], |data| data.rest), stream, place, sink)?
                }
                kind::AUXTRACE => stream.to_skip = { body }.u64().unwrap_or(0),
                _ => {}
            }
            if header.kind != kind::SAMPLE && self.read_other(header, body, sink).is_none() {
                sink.diagnostics.note(
                    Trouble::BadRecord,
                    place,
                    format!("a record of type {} is too short", header.kind),
                );
            }
            at += size;
        }
        Ok((at, earliest))
    }

    #[inline]
    fn note_time(&mut self, header: Header, body: Bytes<'_>) -> i64 {
        if header.kind != kind::SAMPLE {
            return self.trailer(body).and_then(|trailer| trailer.ts).unwrap_or(self.latest_ts);
        }
        let Some(attr) = self.events.of_sample(body).map(|index| &mut self.events.attrs[index]) else {
            return self.latest_ts;
        };
        let ts = body
            .at(attr.bytes_of(has::IDENTIFIER | has::IP | has::TID))
            .and_then(|mut time| time.u64())
            .filter(|_| attr.has(has::TIME));
        let ts = ts.and_then(|ts| i64::try_from(ts).ok()).unwrap_or(self.latest_ts);
        Span::at(ts).add_to(&mut attr.span);
        self.latest_ts = self.latest_ts.max(ts);
        ts
    }

    pub fn trailer(&self, body: Bytes<'_>) -> Option<Trailer> {
        Trailer::parse(body, self.events.of_other_record(body)?)
    }

    fn read_other(&mut self, header: Header, mut body: Bytes<'_>, sink: &mut Sink<'_>) -> Option<()> {
        const NAME_UPDATE: u64 = 2;
        match header.kind {
            kind::MMAP | kind::MMAP2 if header.misc & MISC_VARIANT != 0 => {}
            kind::MMAP | kind::MMAP2 | kind::COMM | kind::FORK => {
                let ts = self.trailer(body).and_then(|trailer| trailer.ts).unwrap_or(self.latest_ts);
                self.sideband.push((ts, Sideband::parse(header, body)?));
            }
            kind::LOST => self.lost_in_place = self.lost_in_place.saturating_add(body.at(8)?.u64()?),
            kind::LOST_SAMPLES => self.lost_in_sum = self.lost_in_sum.saturating_add(body.u64()?),
            kind::THROTTLE => sink.diagnostics.count(Trouble::Throttled, 1),
            kind::ATTR => {
                let size = body.at(4)?.u32()?;
                self.events.add(Attr::parse(body.take(size.into())?)?, body);
            }
            kind::TRACING_DATA => {
                self.features.read(features::TRACING_DATA, body.at((header.size - HEADER_BYTES) as u64)?)?
            }
            kind::BUILD_ID => self.features.read_build_id(header.misc, body)?,
            kind::AUXTRACE => sink.diagnostics.unused("hardware trace buffers", 1),
            kind::EVENT_UPDATE => {
                if let (NAME_UPDATE, Some(index)) = (body.u64()?, self.events.with_id(body.u64()?)) {
                    self.features.event_names.insert(index, body.text().into_owned());
                }
            }
            kind::TIME_CONV => self.features.tsc_scale = Some([body.u64()?, body.u64()?, body.u64()?]),
            kind::FEATURE => self.features.read(body.u64()?, body)?,
            kind::SIMPLEPERF_KALLSYMS => self.features.kallsyms = Some(text_of(body.counted(4)?.rest).into_owned()),
            kind::SIMPLEPERF_TRACING_DATA => self.features.read(features::TRACING_DATA, body.counted(4)?)?,
            kind::SIMPLEPERF_EVENT_IDS => {
                for _ in 0..body.u64()? {
                    let (index, id) = (body.u64()?, body.u64()?);
                    self.events.add_id(id, index as usize);
                }
            }
            kind::SIMPLEPERF_SPLIT if self.split.len() < MAX_RECORD_BYTES => self.split.extend(body.rest),
            kind::SIMPLEPERF_SPLIT_END => {
                let joined = std::mem::take(&mut self.split);
                let joined = self.order.read(&joined);
                self.read_other(Header::parse(joined)?, joined.at(HEADER_BYTES as u64)?, sink)?;
            }
            _ => {}
        }
        Some(())
    }

    /// All compressed records of a file form one zstd stream, and records cross their edges.
    fn decompress(&mut self, data: &[u8], stream: &mut Stream<'_>, place: Place, sink: &mut Sink<'_>) -> Result<()> {
        let (decoder, inner) = match &mut stream.inner {
            Some(inner) => &mut **inner,
            None if stream.is_inner => return Err(Fault::damaged(place, "compressed records are nested")),
            none => &mut **none.insert(Box::new((Decoder::new()?, Stream { is_inner: true, ..Stream::default() }))),
        };
        let mut input = InBuffer::around(data);
        loop {
            inner.buffer.reserve(BLOCK_BYTES / 4);
            let filled = inner.buffer.len();
            let outcome: io::Result<_> = decoder.run(&mut input, &mut OutBuffer::around_pos(&mut inner.buffer, filled));
            if let Err(cause) = outcome {
                sink.diagnostics.note(Trouble::BadRecord, place, format!("cannot decompress: {cause}"));
                return Ok(());
            }
            let is_drained = input.pos() == data.len() && inner.buffer.len() < inner.buffer.capacity();
            if inner.buffer.len() >= BLOCK_BYTES {
                self.walk(inner, sink)?;
            }
            if is_drained {
                return Ok(());
            }
        }
    }
}
