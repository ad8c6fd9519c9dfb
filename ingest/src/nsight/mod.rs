//! The SQLite files that `nsys export` writes.
//!
//! They also hold the recording's environment, keys included. So no table is copied whole: a string is fetched only when
//! an event refers to it.

mod cpu;
mod database;
mod gpu;
mod ranges;

use std::collections::BTreeMap;
use std::io;

use tracelake_schema::tables::Thread;
use tracelake_schema::{Clock, Span};

use self::database::Database;
use crate::error::Result;
use crate::formats::Format;
use crate::input::Input;
use crate::sink::Sink;

pub(crate) const FORMAT: Format = Format {
    name: "nsight",
    title: "Nsight Systems' SQLite",
    recognises: |head| head.starts_with(b"SQLite format 3\0"),
    read,
};

/// What the readers of its tables have in common.
struct Export<'a> {
    database: &'a Database,
    /// Those that any event is about, with their names.
    threads: BTreeMap<Owner, Option<String>>,
    span: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    pid: i64,
    tid: i64,
}

impl Owner {
    fn of(global_id: i64) -> Owner {
        Owner { pid: global_id >> 24 & 0xff_ffff, tid: global_id & 0xff_ffff }
    }
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    // SQLite reads only files that have a name.
    let mut copy =
        (input.plain_file.is_none()).then(|| tempfile::NamedTempFile::new_in(sink.scratch_folder)).transpose()?;
    copy.as_mut().map(|copy| io::copy(input, copy)).transpose()?;
    let database = Database::open(copy.as_ref().map_or(&input.path, |copy| copy.path()))?;
    let mut export = Export { database: &database, threads: BTreeMap::new(), span: None };
    let has_gpu_work = gpu::read(&mut export, sink)?;
    ranges::read(&mut export, sink)?;
    export.span.filter(|_| has_gpu_work).inspect(|span| sink.covers("gpu", *span));
    cpu::read(&mut export, sink)?;
    export.write_threads(sink)?;
    describe(&database, sink)
}

impl Export<'_> {
    /// The interval's start and length, if it has both ends.
    fn interval(&mut self, start: Option<i64>, end: Option<i64>) -> Option<(i64, i64)> {
        let span = Some(Span { start: start?, end: end? }).filter(|span| span.start <= span.end)?;
        span.add_to(&mut self.span);
        Some((span.start, span.dur()))
    }

    fn thread(&mut self, global_id: Option<i64>) -> Option<Owner> {
        let owner = Owner::of(global_id?);
        self.threads.entry(owner).or_default();
        Some(owner)
    }

    fn write_threads(mut self, sink: &mut Sink<'_>) -> Result<()> {
        let (database, mut processes) = (self.database, BTreeMap::new());
        database.each("ThreadNames", &["globalTid", "nameId"], "", sink, |row, _| {
            if let Some(name) = self.threads.get_mut(&Owner::of(row.int(0).unwrap_or(0))) {
                *name = database.string(row.int(1)).map(|name| name.to_string());
            }
        })?;
        database.each("PROCESSES", &["globalPid", "name"], "", sink, |row, _| {
            let program = row.text(1).and_then(|name| Some(name.split(' ').next()?.rsplit('/').next()?.to_owned()));
            processes.extend(row.int(0).map(|id| Owner::of(id).pid).zip(program));
        })?;
        for (&Owner { pid, tid }, name) in &self.threads {
            let process = processes.get(&pid).map(String::as_str);
            sink.rows.push(Thread {
                pid: Some(pid),
                tid,
                process,
                thread: name.as_deref(),
                leader: pid,
                target: false,
            });
        }
        Ok(())
    }
}

fn describe(database: &Database, sink: &mut Sink<'_>) -> Result<()> {
    const FACTS: [(&str, &str); 4] = [
        ("CpuDescription", "cpu"),
        ("CpuCores", "cpus"),
        ("CpuArchitecture", "architecture"),
        ("NvDriverVersion", "gpu driver"),
    ];
    database.each("TARGET_INFO_SYSTEM_ENV", &["name", "value"], "", sink, |row, sink| {
        let Some((key, value)) = row.text(0).zip(row.text(1)) else { return };
        match FACTS.iter().find(|(known, _)| *known == key) {
            Some((_, name)) => sink.platform_fact(name, None, &value),
            None if key == "Hostname" => sink.recording.host = Some(value.into_owned()),
            None => {}
        }
    })?;
    database.each("TARGET_INFO_GPU", &["id", "name"], "", sink, |row, sink| {
        row.int(0).zip(row.text(1)).inspect(|(id, name)| sink.platform_fact("gpu", Some(&id.to_string()), name));
    })?;
    // These options of the export move the zero of its times to where the file does not say.
    let mut is_moved = false;
    for table in ["META_DATA_EXPORT", "EXPORT_META_DATA"] {
        database.each(table, &["name", "value"], "", sink, |row, _| {
            let moves = row
                .text(0)
                .is_some_and(|name| matches!(&*name, "EXPORT_PARAM_TIME_NORMALIZE" | "EXPORT_PARAM_TIME_SHIFT"));
            is_moved |= moves && row.text(1).is_some_and(|value| !matches!(&*value, "false" | "0" | ""));
        })?;
    }
    sink.recording.resolution_ns = 1;
    database.each("TARGET_INFO_SESSION_START_TIME", &["utcEpochNs"], "", sink, |row, sink| {
        if let Some(start) = row.int(0).filter(|_| !is_moved) {
            (sink.base_ns, sink.recording.clock) = (start, Clock::Utc);
        }
    })
}
