//! Kernel tracepoints, from whichever format they came in.
//!
//! On any thread, a reader pushes [`Event`]s into a [`Batch`]: each becomes a row of its own table,
//! and a small `Signal`. [`Trace`] takes the batches and passes the signals, in order of time,
//! to the trackers, which pair them into intervals.

mod batch;
mod block;
mod event_table;
mod gaps;
mod gpu;
mod interrupts;
mod known;
mod markers;
mod merge;
mod power;
mod scheduler;
mod signal;
mod sleep;
mod threads;
mod trace;

use tracelake_schema::Value;

pub(crate) use self::batch::Batch;
pub(crate) use self::block::Device;
pub(crate) use self::signal::{Context, UNKNOWN_CPU, What};
pub(crate) use self::trace::Trace;

/// The name under which text written to `trace_marker` is stored.
pub(crate) const MARKER_EVENT: &str = "tracing_mark_write";

/// Whether the trackers use this event.
pub(crate) fn is_known(event: &str) -> bool {
    known::Known::of(event, false).is_some()
}

/// By an event's `common_flags`: in a hard or soft interrupt, or an NMI.
pub(crate) fn is_in_interrupt(flags: u8) -> bool {
    flags & (0x08 | 0x10 | 0x40) != 0
}

/// How much of one CPU's events to decode at a time. That much of every CPU may be in memory.
pub(crate) fn run_bytes(cpus: usize) -> u64 {
    ((16 << 20) / cpus.max(1) as u64).clamp(16 << 10, 512 << 10)
}

pub(crate) type Field<'a> = (&'a str, Value<'a>);

pub(crate) struct Event<'a> {
    pub context: Context,
    /// The name of the thread on the CPU, if the recording has it.
    pub comm: Option<&'a str>,
    pub name: &'a str,
    pub fields: &'a [Field<'a>],
}

/// Why an event is left out.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("its name is not that of an event")]
    Name,
    #[error("the recording does not describe its event")]
    Undescribed,
    #[error("it lacks fields that this event always has")]
    Fields,
    #[error("it is past the limit of {0} kinds of event")]
    TooManyKinds(usize),
}
