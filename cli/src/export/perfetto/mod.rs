//! One timeline as a Perfetto trace: intervals as slices, counters, and samples with their stacks.

mod packets;
mod samples;
mod slices;

use std::io::Write;

use foldhash::HashMap;
use indexmap::IndexSet;
use tracelake_queries::Session;

use self::packets::{COUNTER, Event, Interned, NEEDS_STATE, Name, Packet, Process, STATE_CLEARED, Thread, Track};
use super::each_batch;
use crate::columns::{integers, numbers, texts};
use crate::error::{Error, Result};

struct Trace<'a> {
    out: &'a mut dyn Write,
    bytes: Vec<u8>,
    /// Added to each time, since the format has none below zero.
    shift: i64,
    tracks: u64,
    folders: HashMap<String, u64>,
    processes: HashMap<i64, u64>,
    /// By thread: its track and its process.
    threads: HashMap<i64, (u64, i64)>,
    /// The ids that do not fit the format's, such as those that stand for labels.
    odd_ids: IndexSet<i64>,
}

pub fn write(out: &mut dyn Write, session: &Session) -> Result<()> {
    let mut starts = Vec::new();
    each_batch(session, "SELECT timeline, coalesce(ts, 0) AS ts FROM chosen.timelines ORDER BY timeline", |rows| {
        starts.extend(
            integers(rows, "timeline")?.values().iter().copied().zip(integers(rows, "ts")?.values().iter().copied()),
        );
        Ok(())
    })?;
    let [(_, start)] = starts[..] else {
        let all: Vec<_> = starts.iter().take(20).map(|(timeline, _)| timeline.to_string()).collect();
        return Err(Error::Usage(format!(
            "a trace has one clock, so choose one timeline with --filter timeline=N; there are: {}",
            all.join(", ")
        )));
    };
    let (folders, processes, threads, odd_ids) = Default::default();
    let mut trace = Trace {
        out,
        bytes: Vec::new(),
        shift: start.min(0).saturating_neg(),
        tracks: 0,
        folders,
        processes,
        threads,
        odd_ids,
    };
    trace.put(Packet { flags: STATE_CLEARED, ..Packet::default() })?;
    each_batch(session, "SELECT tid, pid, process, thread FROM _export_threads", |rows| {
        let (tids, pids, processes, threads) =
            (integers(rows, "tid")?, integers(rows, "pid")?, texts(rows, "process")?, texts(rows, "thread")?);
        let mut names = processes.iter().zip(&threads).enumerate();
        names.try_for_each(|(row, (process, thread))| {
            trace.add_thread(tids.value(row), pids.value(row), process, thread).map(drop)
        })
    })?;
    slices::write(&mut trace, session)?;
    write_counters(&mut trace, session)?;
    samples::write(&mut trace, session)
}

fn write_counters(trace: &mut Trace<'_>, session: &Session) -> Result<()> {
    let mut tracks = HashMap::<String, u64>::default();
    each_batch(session, "SELECT track, ts, value FROM _export_counters", |rows| {
        let (names, times, values) = (texts(rows, "track")?, integers(rows, "ts")?, numbers(rows, "value")?);
        for row in 0..rows.num_rows() {
            let name = names.value(row);
            if !tracks.contains_key(name) {
                let parent = Some(trace.folder("Counters")?);
                tracks.insert(
                    name.to_owned(),
                    trace.track(Track {
                        name: Some(name.to_owned()),
                        parent,
                        counter: Some(()),
                        ..Track::default()
                    })?,
                );
            }
            trace.event(
                times.value(row),
                Event { kind: COUNTER, track: tracks[name], value: Some(values.value(row)), ..Event::default() },
                None,
            )?;
        }
        Ok(())
    })
}

impl Trace<'_> {
    fn put(&mut self, packet: Packet) -> Result<()> {
        self.bytes.clear();
        prost::encoding::message::encode(1, &Packet { sequence: 1, ..packet }, &mut self.bytes);
        Ok(self.out.write_all(&self.bytes)?)
    }

    fn at(&self, ts: i64) -> Packet {
        Packet { ts: Some(ts.saturating_add(self.shift).max(0) as u64), flags: NEEDS_STATE, ..Packet::default() }
    }

    fn event(&mut self, ts: i64, event: Event, interned: Option<Box<Interned>>) -> Result<()> {
        self.put(Packet { event: Some(event), interned, ..self.at(ts) })
    }

    fn track(&mut self, track: Track) -> Result<u64> {
        self.tracks += 1;
        self.put(Packet { track: Some(Box::new(Track { id: self.tracks, ..track })), ..Packet::default() })?;
        Ok(self.tracks)
    }

    fn folder(&mut self, name: &str) -> Result<u64> {
        if !self.folders.contains_key(name) {
            let track = self.track(Track { name: Some(name.to_owned()), ..Track::default() })?;
            self.folders.insert(name.to_owned(), track);
        }
        Ok(self.folders[name])
    }

    fn small_id(&mut self, id: i64) -> i32 {
        i32::try_from(id)
            .ok()
            .filter(|id| *id >= 0)
            .unwrap_or_else(|| (1 << 30) + self.odd_ids.insert_full(id).0 as i32)
    }

    fn add_thread(&mut self, tid: i64, pid: i64, process: Option<&str>, thread: Option<&str>) -> Result<(u64, i64)> {
        let ids = (self.small_id(pid), self.small_id(tid));
        if !self.processes.contains_key(&pid) {
            let track = self.track(Track {
                process: Some(Process { pid: ids.0, name: process.map(str::to_owned) }),
                ..Track::default()
            })?;
            self.processes.insert(pid, track);
        }
        let track = self.track(Track {
            thread: Some(Thread { pid: ids.0, tid: ids.1, name: thread.map(str::to_owned) }),
            ..Track::default()
        })?;
        self.threads.insert(tid, (track, pid));
        Ok((track, pid))
    }

    fn thread(&mut self, tid: i64) -> Result<(u64, i64)> {
        self.threads.get(&tid).copied().map_or_else(|| self.add_thread(tid, tid, None, None), Ok)
    }
}

/// Texts that are sent once, and then go by a number.
#[derive(Default)]
struct Names(IndexSet<String, foldhash::fast::RandomState>);

impl Names {
    /// With what to send, if it is new.
    fn id(&mut self, text: &str) -> (u64, Option<Name>) {
        match self.0.get_index_of(text) {
            Some(index) => (index as u64 + 1, None),
            None => {
                let id = self.0.insert_full(text.to_owned()).0 as u64 + 1;
                (id, Some(Name { id, text: text.to_owned() }))
            }
        }
    }
}
