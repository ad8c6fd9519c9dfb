//! The text that programs write to `trace_marker`, in the form that Android's atrace defined, and in Media SDK's.

use foldhash::HashMap;
use tracelake_schema::tables::{Counter, Task};
use tracelake_schema::time::parse_scaled;
use tracelake_schema::{Anchor, Clock, Recording, Rows};

use super::signal::Context;
use crate::media;
use crate::open_tasks::OpenTasks;

/// Between the writer's reading of its clock and the kernel's of its own.
const WRITE_DELAY_NS: i64 = 100_000;
const MILLISECOND: i64 = 1_000_000;
const MAX_ANCHORS: usize = 16;

/// Small enough to travel in a signal with no box around it.
#[derive(Debug, PartialEq)]
pub(crate) enum Marker {
    Begin {
        pid: Option<i32>,
        name: Box<str>,
    },
    End,
    /// Media SDK begins or ends handing a packet to the driver.
    Packet {
        name: Box<str>,
        begins: bool,
    },
    Start(Box<Async>),
    Finish(Box<Async>),
    Counter {
        pid: Option<i32>,
        name: Box<str>,
        value: f64,
    },
    ClockSync {
        clock: Clock,
        reading: i64,
        error_ns: i64,
    },
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Async {
    pid: Option<i32>,
    name: String,
    cookie: String,
}

impl Marker {
    pub(super) fn parse(text: &str) -> Option<Marker> {
        if let Some(reading) = text.strip_prefix("trace_event_clock_sync: ") {
            let (clock, scale, error_ns, number) = match reading.split_once('=')? {
                ("parent_ts", seconds) => (Clock::Mono, 9, WRITE_DELAY_NS, seconds),
                ("realtime_ts", milliseconds) => (Clock::Utc, 6, MILLISECOND, milliseconds),
                _ => return None,
            };
            return Some(Marker::ClockSync { clock, reading: parse_scaled(number.as_bytes(), scale)?, error_ns });
        }
        if let Some(packet) = text.strip_prefix("msdk_v1: A|") {
            let [action, codec, edge, ..] = packet.split('|').collect::<Vec<_>>()[..] else { return None };
            return Some(Marker::Packet { name: format!("{action} {codec}").into(), begins: edge == "PACKET_START" });
        }
        let mut parts = text.splitn(3, '|');
        let (letter, pid, rest) = (parts.next()?, parts.next().and_then(|pid| pid.parse().ok()), parts.next());
        let asynchronous = || {
            rest?
                .rsplit_once('|')
                .map(|(name, cookie)| Box::new(Async { pid, name: name.into(), cookie: cookie.into() }))
        };
        match letter {
            "B" => Some(Marker::Begin { pid, name: rest?.into() }),
            "E" => Some(Marker::End),
            "S" => asynchronous().map(Marker::Start),
            "F" => asynchronous().map(Marker::Finish),
            "C" => {
                // Chrome adds its category after the value.
                let (name, after) = rest?.split_once('|')?;
                let value = after.split('|').find_map(|part| part.parse().ok())?;
                Some(Marker::Counter { pid, name: name.into(), value })
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Markers {
    /// For each thread, the process and name of its open tasks.
    open: OpenTasks<i32, (Option<i64>, Box<str>)>,
    packets: OpenTasks<i32, Box<str>>,
    started: HashMap<Box<Async>, i64>,
    unpaired: u64,
}

impl Markers {
    pub fn feed(&mut self, context: &Context, marker: Marker, rows: &mut Rows, recording: &mut Recording) {
        let since =
            |ts: i64| Task { ts, dur: context.ts.saturating_sub(ts).max(0), role: "annotation", ..Task::default() };
        match marker {
            Marker::Begin { pid, name } => self.open.begin(context.tid, context.ts, (pid.map(i64::from), name)),
            Marker::End => {
                if let Some((ts, _, (pid, name))) = self.open.end(&context.tid, context.ts, |_| true) {
                    rows.push(Task { pid, tid: Some(context.tid.into()), name: &name, kind: "task", ..since(ts) });
                }
            }
            Marker::Packet { name, begins: true } => self.packets.begin(context.tid, context.ts, name),
            Marker::Packet { name, begins: false } => {
                if let Some((ts, ..)) = self.packets.end(&context.tid, context.ts, |open| *open == name) {
                    recording.has_media = true;
                    let (pid, tid) = (context.pid.map(i64::from), Some(context.tid.into()));
                    let (domain, role) = (Some(media::DOMAIN), media::role(&name));
                    rows.push(Task { pid, tid, domain, name: &name, kind: "task", role, ..since(ts) });
                }
            }
            Marker::Start(key) => self.unpaired += u64::from(self.started.insert(key, context.ts).is_some()),
            Marker::Finish(key) => match self.started.remove(&key) {
                Some(ts) => rows.push(Task {
                    pid: key.pid.map(i64::from),
                    domain: Some(&key.name),
                    name: &key.name,
                    kind: "frame",
                    ..since(ts)
                }),
                None => self.unpaired += 1,
            },
            Marker::Counter { pid, name, value } => {
                let pid = pid.map(i64::from);
                rows.push(Counter { ts: context.ts, name: &name, value, kind: "level", pid, ..Counter::default() });
            }
            Marker::ClockSync { clock, reading, error_ns } if recording.anchors.len() < MAX_ANCHORS => {
                recording.anchors.push(Anchor { ts: context.ts, clock, reading, error_ns });
            }
            Marker::ClockSync { .. } => {}
        }
    }

    pub fn forget(&mut self) {
        self.open.forget();
        self.packets.forget();
        self.unpaired += self.started.drain().count() as u64;
    }

    pub fn unpaired(&self) -> u64 {
        self.unpaired + self.open.unpaired + self.packets.unpaired
    }
}
