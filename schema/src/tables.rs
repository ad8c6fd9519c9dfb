//! The fixed tables. The comments here are the text of `docs/tables.md`.

use crate::column::{Cell, ColumnBuilder};
use crate::rows::{Column, Row, Table, tables};

/// Kernel events have a table each, named with this prefix.
pub const EVENT_PREFIX: &str = "ftrace.";

/// A location's number, shifted right by this, is its function's.
pub const FUNCTION_SHIFT: u32 = 32;

/// Whether a column holds a point in time, which moves when its source is aligned.
pub(crate) fn is_time(table: &str, column: &str) -> bool {
    column == "ts" || (column.ends_with("_ts") && !table.starts_with(EVENT_PREFIX))
}

pub fn find(name: &str) -> Option<&'static Table> {
    ALL.iter().copied().find(|table| table.name == name)
}

tables! {
    /// One row per input.
    "sources": SourceRow<'a> {
        /// Where the input was when it was imported; `-` for standard input.
        path: &'a str,
        /// The reader that took it.
        format: &'a str,
        /// The host that it states, else `--host`, else the result's only host.
        host: Option<&'a str>,
        /// Its rank in a distributed job.
        rank: Option<i64>,
        /// The clock that it was recorded on.
        clock: &'a str,
        /// Whether it is on its host's reference clock.
        aligned: bool,
        /// How far off its times may be from that clock; null if that is not known.
        align_error_ns: Option<i64>,
        /// The fact that ties it to its timeline.
        link: &'a str,
        /// What was added to its recorded times.
        shift_ns: i64,
        /// Where two sources recorded the same thing, views take the one with the lower number.
        precedence: i64,
        /// Its first row.
        ts: Option<i64>,
        /// From there to the end of its last row.
        dur: Option<i64>,
        /// Its size as stored.
        bytes: i64,
    }

    /// One row per timeline: a group of sources on one host whose clocks are linked. `source` is the one that sets the clock.
    "timelines": Timeline<'a> {
        /// The machine.
        host: Option<&'a str>,
        /// The clock that `ts` is on, in every table.
        clock: &'a str,
        /// The first row of any of its sources: the zero of `--time-filter`.
        ts: Option<i64>,
        /// From there to the end of the last row.
        dur: Option<i64>,
    }

    /// One row per kind of trouble in a source; for `no_symbols`, one per module.
    "diagnostics": Diagnostic<'a> {
        /// `truncated`, `bad_record`, `unsupported`, `lost_events`, `lost_samples`, `throttled`, `unpaired` or `no_symbols`.
        kind: &'a str,
        /// How many records, intervals or samples it concerns.
        count: i64,
        /// What happened, where first, and the remedy.
        message: &'a str,
    }

    /// One row per stretch of time in which a source recorded a kind of data without loss. Outside them, no rows does not mean no activity.
    "coverage": Coverage<'a> {
        /// The start.
        ts: i64,
        /// The length.
        dur: i64,
        /// `samples`, `scheduler`, `block`, `interrupts`, `power`, `gpu` or `media`; or `paused`, for time that views leave out.
        kind: &'a str,
    }

    /// One row per thread that a source saw.
    "threads": Thread<'a> {
        /// Its process; null if the source does not record that.
        pid: Option<i64>,
        /// The thread.
        tid: i64,
        /// The last name of its process, or of its `leader`.
        process: Option<&'a str>,
        /// Its last name.
        thread: Option<&'a str>,
        /// `pid` if known; else the thread from which it descends by forks with no exec between.
        leader: i64,
        /// Whether the collector launched it or was attached to it.
        target: bool,
    }

    /// One row per perf sample.
    "samples": Sample<'a> {
        /// When it was taken.
        ts: i64,
        /// The CPU time that it stands for. Only one event of a source has it: a clock if there is one, else `cycles` (estimated from the sampling rate).
        dur: Option<i64>,
        /// The CPU, if recorded.
        cpu: Option<i64>,
        /// The process.
        pid: Option<i64>,
        /// The thread.
        tid: Option<i64>,
        /// The thread's name at the time.
        comm: Option<&'a str>,
        /// The event, as perf names it.
        event: &'a str,
        /// How many of the event it stands for.
        period: i64,
        /// The demangled symbol that holds the address, or `[unknown]`.
        function: &'a str,
        /// The file's base name; `[kernel.kallsyms]` for the kernel.
        module: &'a str,
        /// The sampled address: a row of `locations` with the same `source`.
        location: i64,
        /// A row of `stacks` with the same `source`.
        stack: i64,
    }

    /// One row per other event whose count a sample read (`perf record -e '{cycles,instructions}:S'`). Reports treat these as samples.
    "group_reads": GroupRead<'a> {
        /// As in `samples`.
        ts: i64,
        /// As in `samples`.
        cpu: Option<i64>,
        /// As in `samples`.
        pid: Option<i64>,
        /// As in `samples`.
        tid: Option<i64>,
        /// As in `samples`.
        comm: Option<&'a str>,
        /// The event that was read.
        event: &'a str,
        /// Its increase since the last reading.
        period: i64,
        /// As in `samples`.
        function: &'a str,
        /// As in `samples`.
        module: &'a str,
        /// As in `samples`.
        location: i64,
        /// As in `samples`.
        stack: i64,
    }

    /// One row per call stack.
    "stacks": Stack<'a> {
        /// Its number within the source.
        stack: i64,
        /// Rows of `locations`, innermost first.
        locations: &'a [i64],
        /// Whether its outer frames are known to be missing.
        truncated: bool,
    }

    /// One row per function that any stack holds.
    "functions": Function<'a> {
        /// Its number within the source.
        function_id: i64,
        /// As in `samples`.
        function: &'a str,
        /// As in `samples`.
        module: &'a str,
    }

    /// One row per code address.
    "locations": Location<'a> {
        /// Its number within the source. `location >> 32` is its `function_id`.
        location: i64,
        /// As in `samples`.
        function: &'a str,
        /// As in `samples`.
        module: &'a str,
        /// The offset in the module's file; for the kernel and generated code, the address. For a caller it lies inside the call instruction.
        address: i64,
        /// The innermost function inlined there.
        inlined: Option<&'a str>,
        /// The source file of the innermost code.
        file: Option<&'a str>,
        /// Its line.
        line: Option<i64>,
    }

    /// One row per call that was inlined at a code address.
    "inlined_frames": InlinedFrame<'a> {
        /// A row of `locations`.
        location: i64,
        /// 0 for the innermost.
        depth: i64,
        /// The function that was inlined.
        function: &'a str,
        /// The source file of the call.
        call_file: Option<&'a str>,
        /// Its line.
        call_line: Option<i64>,
    }

    /// One row per spell of a thread in one scheduler state. Idle tasks have none.
    "thread_states": ThreadState<'a> {
        /// The start.
        ts: i64,
        /// The length.
        dur: i64,
        /// The CPU, while `running`.
        cpu: Option<i64>,
        /// The process, if recorded.
        pid: Option<i64>,
        /// The thread.
        tid: i64,
        /// `running`, `runnable`, `sleeping` or `blocked` (uninterruptible).
        state: &'a str,
        /// Whether an edge of the trace cuts it.
        clipped: bool,
        /// The thread that ended this wait, if a thread did.
        waker_tid: Option<i64>,
        /// The interrupt handler that ended this wait, if one did.
        waker_irq: Option<&'a str>,
        /// The stack with which it left the CPU, if recorded.
        stack: Option<i64>,
    }

    /// One row per run of an interrupt handler.
    "interrupts": Interrupt<'a> {
        /// The entry.
        ts: i64,
        /// From entry to exit, with any handlers nested in it.
        dur: i64,
        /// The CPU.
        cpu: i64,
        /// `hard`, `soft` or `vector`.
        kind: &'a str,
        /// The interrupt, softirq or vector number.
        irq: i64,
        /// The handler.
        name: &'a str,
    }

    /// One row per completed block request.
    "io_requests": IoRequest<'a> {
        /// Its last issue to the device.
        ts: i64,
        /// From then to its completion.
        dur: i64,
        /// From when it was asked for to `ts`, if recorded.
        queue_ns: Option<i64>,
        /// Major and minor number, as in `254,16`.
        device: &'a str,
        /// `read`, `write`, `flush`, `discard` or `other`.
        op: &'a str,
        /// The first sector; null for a flush.
        sector: Option<i64>,
        /// The sectors completed, times 512.
        bytes: i64,
        /// The process that asked, if recorded.
        pid: Option<i64>,
        /// The thread that asked, not the worker that issued.
        tid: i64,
        /// The stack that asked, if recorded.
        stack: Option<i64>,
        /// Whether a stacked device passed it on to a lower one, which has a row for it too.
        forwarded: bool,
    }

    /// One row per kernel, copy, fill or packet on a device.
    "gpu_tasks": GpuTask<'a> {
        /// The start on the device.
        ts: i64,
        /// The length.
        dur: i64,
        /// The start of the call that launched it.
        submit_ts: Option<i64>,
        /// When it left the driver's queue for the device, if recorded.
        handed_ts: Option<i64>,
        /// The device's number or address.
        device: &'a str,
        /// The stream or engine.
        engine: &'a str,
        /// `kernel`, `collective`, `copy`, `fill` or `packet`.
        kind: &'a str,
        /// As recorded.
        name: &'a str,
        /// A kernel's grid and block, or its global and local size.
        work_size: Option<&'a str>,
        /// The size of a copy or fill.
        bytes: Option<i64>,
        /// The process that launched it.
        pid: Option<i64>,
        /// The thread that launched it.
        tid: Option<i64>,
        /// False where `dur` is only an upper bound.
        measured: bool,
    }

    /// One row per CPU-side interval.
    "tasks": Task<'a> {
        /// The start.
        ts: i64,
        /// The length.
        dur: i64,
        /// The process.
        pid: Option<i64>,
        /// The thread; null for a frame, and for a task that is tied to none.
        tid: Option<i64>,
        /// The trace's category; for a frame, its name.
        domain: Option<&'a str>,
        /// As recorded.
        name: &'a str,
        /// `task` or `frame`.
        kind: &'a str,
        /// `annotation` (the user's own), `operator`, `function` (Python), `call` (to a GPU or media API), `wait` (a call that waits for the GPU) or `idle` (a media worker's loop).
        role: &'a str,
        /// The id of the asynchronous media job that it submits, runs or waits for.
        job: Option<i64>,
    }

    /// One row per reading of a counter.
    "counters": Counter<'a> {
        /// When it was read; with `dur`, the start of the time that it covers.
        ts: i64,
        /// The time that it covers, if any.
        dur: Option<i64>,
        /// The counter.
        name: &'a str,
        /// The part of the machine that it is about.
        scope: Option<&'a str>,
        /// As recorded.
        value: f64,
        /// The unit, if stated.
        unit: Option<&'a str>,
        /// `level`, `cumulative` or `delta`.
        kind: &'a str,
        /// The process, if it has one.
        pid: Option<i64>,
        /// The thread, if it has one.
        tid: Option<i64>,
        /// For the power views: `power`, `temperature`, `idle`, `os_idle`, `frequency`, `wakeups` or `battery`.
        measure: Option<&'a str>,
        /// With those: the energy domain, idle state, MHz, cause or quantity.
        label: Option<&'a str>,
        /// The time over which the sensor averages, if it does.
        averaged_ns: Option<i64>,
    }

    /// One row per spell in an idle state, at a frequency, suspended, or with a wakelock held.
    "power_states": PowerState<'a> {
        /// The start.
        ts: i64,
        /// The length.
        dur: i64,
        /// The part of the machine, as in `cpu0`.
        scope: &'a str,
        /// `idle`, `frequency`, `suspend` or `wakelock`.
        kind: &'a str,
        /// The idle state's index (`unknown` if it was entered before the trace began), the frequency in kHz, the step of the suspend, or the wakelock.
        state: &'a str,
        /// Whether an edge of the trace cuts it.
        clipped: bool,
    }

    /// One row per untimed figure or fact.
    "metrics": Metric<'a> {
        /// `platform` for facts about the machine; `unused` for counts of records that no table takes; else the title of a tool's table.
        section: &'a str,
        /// The part of the machine that it is about.
        scope: Option<&'a str>,
        /// What it is.
        name: &'a str,
        /// The figure.
        value: Option<f64>,
        /// Its unit.
        unit: Option<&'a str>,
        /// The fact, where it is not a number.
        text: Option<&'a str>,
    }
}
