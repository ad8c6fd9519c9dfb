//! The second pass: one block of records into samples and kernel events.

use foldhash::HashMap;
use tracelake_schema::perf_event;

use super::attr::{flag, has};
use super::frames::Frames;
use super::history::History;
use super::records::{HEADER_BYTES, Header, MISC_PREEMPTED, MISC_VARIANT, kind};
use super::sample::RawSample;
use super::scan::Scan;
use crate::bytes::Bytes;
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::Place;
use crate::kernel::{Batch, Context, UNKNOWN_CPU, What};
use crate::profile::{Sample, SampleBatch};
use crate::symbols::{self, Finder};
use crate::tracepoints::Decoder;

pub(super) struct Decoding<'a> {
    scan: &'a Scan,
    history: &'a History,
    finder: &'a Finder<'a>,
    pub is_system_wide: bool,
    /// `sched_switch` from every CPU tells more than perf's own switch records, so those are passed over.
    has_every_switch: bool,
    follows_switch_records: bool,
}

#[derive(Default)]
pub(super) struct Decoded {
    pub samples: SampleBatch<symbols::Place>,
    pub events: Batch,
    pub counts: Vec<Count>,
    pub diagnostics: Diagnostics,
}

/// A counter's value, as a sample read it.
pub(super) struct Count {
    sample: usize,
    event: u32,
    /// The event's id and, if each thread has its own count, the thread.
    counter: (u64, Option<i32>),
    value: u64,
}

impl<'a> Decoding<'a> {
    pub fn new(scan: &'a Scan, history: &'a History, finder: &'a Finder<'a>) -> Decoding<'a> {
        let attrs = &scan.events.attrs;
        let is_system_wide = attrs.iter().any(|attr| attr.has(has::CPU)) && history.knows_init();
        let has_every_switch = is_system_wide
            && attrs.iter().any(|attr| attr.name.starts_with("sched:sched_switch") && attr.has(has::RAW));
        let follows_switch_records = !has_every_switch && attrs.iter().any(|attr| attr.flag(flag::CONTEXT_SWITCH));
        Decoding { scan, history, finder, is_system_wide, has_every_switch, follows_switch_records }
    }

    pub fn decode(&self, block: &[u8]) -> Decoded {
        let mut decoder = BlockDecoder {
            of: self,
            out: Decoded::default(),
            frames: Frames::new(self.history, self.finder),
            tracepoints: Decoder::new(&self.scan.features.tracepoints),
            event_names: HashMap::default(),
        };
        decoder.out.samples.frames.reserve(block.len() / 8);
        decoder.out.samples.samples.reserve(block.len() / 128);
        let mut rest = self.scan.order.read(block);
        while let Some((header, body)) = Header::parse(rest)
            .and_then(|header| Some((header, rest.take(header.size as u64)?.at(HEADER_BYTES as u64)?)))
        {
            if header.kind != kind::SAMPLE {
                rest.take(header.payload(body).into());
                decoder.other(header, body);
            } else if let Err(cause) = decoder.sample(header, body) {
                let at = block.len() - rest.rest.len() - header.size;
                decoder.out.diagnostics.note(Trouble::BadRecord, Place::Byte(at as u64), cause);
            }
        }
        if !self.has_every_switch {
            decoder.out.events.keep_only_departures();
        }
        decoder.out
    }
}

struct BlockDecoder<'a> {
    of: &'a Decoding<'a>,
    out: Decoded,
    frames: Frames<'a>,
    tracepoints: Decoder<'a>,
    event_names: HashMap<usize, u32>,
}

impl<'a> BlockDecoder<'a> {
    #[inline]
    fn sample(&mut self, header: Header, body: Bytes<'a>) -> Result<(), String> {
        let Decoding { scan, history, .. } = self.of;
        let index = scan.events.of_sample(body).ok_or("a sample of no known event")?;
        let attr = &scan.events.attrs[index];
        let raw = RawSample::parse(body, attr).ok_or("a sample is shorter than its fields")?;
        // `--off-cpu` dates its sums at the end of time.
        let ts = raw.ts.map_or(0, |ts| i64::try_from(ts).unwrap_or(scan.latest_ts));
        let when = if raw.ts.is_some() { ts } else { i64::MAX - 1 };
        let (pid, tid) = raw.thread.unzip();
        let (user, comm) = (self.frames.user_layout(pid, when), tid.and_then(|tid| history.name(tid, when)));

        let event = self.event_name(index);
        let samples = &mut self.out.samples;
        let leaf = self.frames.place(if header.is_in_kernel() { self.frames.kernel } else { user }, raw.ip, samples);
        let first_frame = samples.frames.len();
        let truncated = self.frames.append(&raw, attr, user, samples);
        if samples.frames.len() == first_frame {
            samples.frames.push(leaf);
        }
        let period = raw.period.unwrap_or_else(|| attr.default_period()).try_into().unwrap_or(0);
        let (frames, sample) = (first_frame..samples.frames.len(), samples.samples.len());
        let comm_text = comm.map(|comm| samples.intern(comm));
        samples.samples.push(Sample {
            ts,
            dur: attr.dur(period),
            period,
            cpu: raw.cpu,
            pid,
            tid,
            comm: comm_text,
            event,
            leaf,
            frames,
            truncated,
        });
        for &(id, value) in &raw.counts {
            if let Some(member) = scan.events.with_id(id) {
                let (event, counter) = (self.event_name(member), (id, tid.filter(|_| attr.flag(flag::INHERIT))));
                self.out.counts.push(Count { sample, event, counter, value });
            }
        }

        let context = Context {
            ts,
            cpu: raw.cpu.unwrap_or(UNKNOWN_CPU),
            tid: tid.unwrap_or(0),
            pid,
            stack: Some(sample as u32),
            in_interrupt: false,
        };
        match raw.tracepoint.filter(|_| attr.is_tracepoint()) {
            // A cut file has lost its descriptions, which is reported once, as the cut.
            Some(_) if scan.features.tracepoints.is_empty() => {}
            Some(record) => {
                self.tracepoints.push(record, context, comm, &mut self.out.events).map_err(|cause| cause.to_string())?
            }
            None if self.of.follows_switch_records => {
                self.out.events.signal(
                    context,
                    if perf_event::is_departure(&attr.name) { What::Leaving(None) } else { What::Seen },
                );
            }
            None => {}
        }
        Ok(())
    }

    fn event_name(&mut self, index: usize) -> u32 {
        *self
            .event_names
            .entry(index)
            .or_insert_with(|| self.out.samples.intern(&self.of.scan.events.attrs[index].name))
    }

    fn other(&mut self, header: Header, body: Bytes<'_>) {
        let what = match header.kind {
            kind::LOST => What::Lost,
            _ if !self.of.follows_switch_records => return,
            kind::SWITCH | kind::SWITCH_CPU_WIDE if header.misc & MISC_VARIANT == 0 => What::SwitchIn,
            kind::SWITCH | kind::SWITCH_CPU_WIDE => What::SwitchOut { preempted: header.misc & MISC_PREEMPTED != 0 },
            kind::EXIT => What::Exit,
            _ => return,
        };
        if let Some((trailer, ts)) = self.of.scan.trailer(body).and_then(|trailer| Some((trailer, trailer.ts?))) {
            let context = Context {
                ts,
                cpu: trailer.cpu.unwrap_or(UNKNOWN_CPU),
                tid: trailer.tid,
                pid: Some(trailer.pid),
                ..Context::default()
            };
            self.out.events.signal(context, what);
        }
    }
}

/// A count is a running total; its increase since the last reading is the period.
pub(super) fn take_increases(
    counts: &[Count],
    readings: &mut HashMap<(u64, Option<i32>), u64>,
    batch: &mut SampleBatch<symbols::Place>,
) {
    for count in counts {
        let before = readings.insert(count.counter, count.value).unwrap_or(0);
        let increase = count.value.saturating_sub(before).try_into().unwrap_or(0);
        if batch.samples[count.sample].event == count.event {
            batch.samples[count.sample].period = increase;
        } else if increase > 0 {
            batch.group_reads.push((count.sample, count.event, increase));
        }
    }
}
