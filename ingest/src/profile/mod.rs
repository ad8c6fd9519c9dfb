//! Samples, stacks and code addresses, from whichever format they came in.
//!
//! On any thread, a reader gathers a [`SampleBatch`], in which frames are indices into the batch's own
//! list of places. [`Profile`] numbers places and stacks across the source, and writes the rows.

mod functions;
mod named;

use std::hash::Hash;
use std::ops::Range;

use arrow::datatypes::ToByteSlice;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use tracelake_schema::Rows;
use tracelake_schema::tables::{self, GroupRead, InlinedFrame, Location, Stack};

use xxhash_rust::xxh3::xxh3_128;

pub(crate) use self::functions::Functions;
pub(crate) use self::named::{NamedBatch, NamedProfile};
use crate::recent::Recent;
use crate::symbols::SourceFrame;

pub(crate) const UNKNOWN: &str = "[unknown]";
const ROWS_AT_ONCE: usize = 64 * 1024;
/// A stack that has not turned up among this many distinct ones is stored again.
const REMEMBERED_STACKS: usize = 900_000;

/// 96 bits of a hash: enough that no two collide.
type Digest = (u32, u32, u32);

#[inline]
fn digest(bytes: &[u8], kind: u32) -> Digest {
    let hash = xxh3_128(bytes);
    (hash as u32, (hash >> 32) as u32, (hash >> 64) as u32 ^ kind)
}

#[inline]
fn intern(texts: &mut IndexSet<String, RandomState>, text: &str) -> u32 {
    texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.to_owned()).0) as u32
}

#[derive(Default)]
pub(crate) struct Sample {
    pub ts: i64,
    pub dur: Option<i64>,
    pub period: i64,
    pub cpu: Option<u32>,
    pub pid: Option<i32>,
    pub tid: Option<i32>,
    /// Indices into `SampleBatch::texts`.
    pub comm: Option<u32>,
    pub event: u32,
    /// Index into `SampleBatch::places`.
    pub leaf: u32,
    /// Range of `SampleBatch::frames`.
    pub frames: Range<usize>,
    pub truncated: bool,
}

pub(crate) struct SampleBatch<Place> {
    pub places: Vec<Place>,
    pub frames: Vec<u32>,
    pub samples: Vec<Sample>,
    /// The sample, the event, and its increase.
    pub group_reads: Vec<(usize, u32, i64)>,
    texts: IndexSet<String, RandomState>,
}

impl<Place> Default for SampleBatch<Place> {
    fn default() -> Self {
        SampleBatch {
            places: Vec::new(),
            frames: Vec::new(),
            samples: Vec::new(),
            group_reads: Vec::new(),
            texts: IndexSet::default(),
        }
    }
}

impl<Place> SampleBatch<Place> {
    pub fn intern(&mut self, text: &str) -> u32 {
        intern(&mut self.texts, text)
    }

    pub fn text(&self, index: u32) -> &str {
        &self.texts[index as usize]
    }

    pub fn add_place(&mut self, place: Place) -> u32 {
        self.places.push(place);
        self.places.len() as u32 - 1
    }
}

pub(crate) struct Profile<Place> {
    pub functions: Functions,
    locations: HashMap<Place, i64>,
    stacks: Recent<Digest, u32>,
    next_stack: u32,
}

impl<Place> Default for Profile<Place> {
    fn default() -> Self {
        Profile {
            functions: Functions::default(),
            locations: HashMap::default(),
            stacks: Recent::new(REMEMBERED_STACKS),
            next_stack: 0,
        }
    }
}

impl<Place: Hash + Eq> Profile<Place> {
    /// Writes the batch's rows, and returns each sample's stack. `name` is asked once for each new place.
    pub fn add(
        &mut self,
        mut batch: SampleBatch<Place>,
        mut name: impl FnMut(&Place, &mut Functions) -> usize,
        rows: &mut Rows,
    ) -> Vec<u32> {
        // Each table is first probed in a loop of its own, in which the cache misses overlap.
        let known: Vec<_> = batch.places.iter().map(|place| self.locations.get(place).copied()).collect();
        let mut number = |place| {
            *self.locations.entry(place).or_insert_with_key(|place| {
                let function = name(place, &mut self.functions);
                self.functions.add_location(function)
            })
        };
        let locations: Vec<i64> =
            batch.places.drain(..).zip(known).map(|(place, known)| known.unwrap_or_else(|| number(place))).collect();
        let frames: Vec<i64> = batch.frames.iter().map(|&place| locations[place as usize]).collect();
        let stacks = self.stacks(&batch.samples, &frames, rows);
        let mut reads = batch.group_reads.iter().peekable();
        rows.expect::<tables::Sample<'_>>(batch.samples.len());
        for (index, sample) in batch.samples.iter().enumerate() {
            let location = locations[sample.leaf as usize];
            self.functions.add_sample(location);
            let (function, module) = self.functions.of(location);
            let (ts, stack, comm) = (sample.ts, stacks[index].into(), sample.comm.map(|comm| batch.text(comm)));
            let (cpu, pid, tid) = (sample.cpu.map(i64::from), sample.pid.map(i64::from), sample.tid.map(i64::from));
            let (dur, event, period) = (sample.dur, batch.text(sample.event), sample.period);
            rows.push(tables::Sample {
                ts,
                dur,
                cpu,
                pid,
                tid,
                comm,
                event,
                period,
                function,
                module,
                location,
                stack,
            });
            while let Some(&(_, event, period)) = reads.next_if(|(of, ..)| *of == index) {
                rows.push(GroupRead {
                    ts,
                    cpu,
                    pid,
                    tid,
                    comm,
                    event: batch.text(event),
                    period,
                    function,
                    module,
                    location,
                    stack,
                });
            }
        }
        stacks
    }

    fn stacks(&mut self, samples: &[Sample], frames: &[i64], rows: &mut Rows) -> Vec<u32> {
        let key = |sample: &Sample| digest(frames[sample.frames.clone()].to_byte_slice(), sample.truncated.into());
        let keys: Vec<_> = samples.iter().map(key).collect();
        let known: Vec<_> = keys.iter().map(|key| self.stacks.get(key).copied()).collect();
        let mut add = |sample: &Sample, key| {
            self.stacks.get(&key).copied().unwrap_or_else(|| {
                let stack = self.next_stack;
                self.next_stack += 1;
                self.stacks.insert(key, stack);
                rows.push(Stack {
                    stack: stack.into(),
                    locations: &frames[sample.frames.clone()],
                    truncated: sample.truncated,
                });
                stack
            })
        };
        samples
            .iter()
            .zip(keys)
            .zip(known)
            .map(|((sample, key), known)| known.unwrap_or_else(|| add(sample, key)))
            .collect()
    }

    /// Ends the adding of samples. The order is arbitrary.
    pub fn take_locations(&mut self) -> Vec<(Place, i64)> {
        self.stacks = Recent::new(0);
        std::mem::take(&mut self.locations).into_iter().collect()
    }

    /// `frames` is the source code at the address, innermost first.
    pub fn write_location(&self, location: i64, address: u64, frames: &[SourceFrame], rows: &mut Rows) {
        let (function, module) = self.functions.of(location);
        let innermost = frames.first();
        rows.push(Location {
            location,
            function,
            module,
            address: address as i64,
            inlined: innermost.filter(|_| frames.len() > 1).map(|frame| &*frame.function),
            file: innermost.and_then(|frame| frame.file.as_deref()),
            line: innermost.and_then(|frame| frame.line),
        });
        for (depth, (callee, caller)) in (0..).zip(frames.iter().zip(frames.iter().skip(1))) {
            rows.push(InlinedFrame {
                location,
                depth,
                function: &callee.function,
                call_file: caller.file.as_deref(),
                call_line: caller.line,
            });
        }
    }
}
