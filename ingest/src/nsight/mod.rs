//! The SQLite files that `nsys export` writes.
//!
//! They also hold the recording's environment, keys included. So no table is copied whole: a string is fetched only when
//! an event refers to it.

mod cpu;
mod database;
mod gpu;
mod ranges;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::{io, thread};

use tracelake_schema::tables::Thread;
use tracelake_schema::{Clock, Rows, Span};

use self::database::{Database, Row};
use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::formats::Format;
use crate::input::Input;
use crate::pipeline;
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
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    /// Those that any event is about.
    threads: BTreeSet<Owner>,
    span: Option<Span>,
}

/// What one core makes of some rows of a table.
#[derive(Default)]
struct Part {
    rows: Rows,
    diagnostics: Diagnostics,
    seen: Seen,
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
    input.while_hashing(|| read_tables(&database, sink))
}

fn read_tables(database: &Database, sink: &mut Sink<'_>) -> Result<()> {
    describe(database, sink)?;
    let (mut export, path) = (Export { database, seen: Seen::default() }, &database.path);
    let (has_gpu_work, domains) = thread::scope(|scope| {
        // This looks at every range, on one core.
        let domains = scope.spawn(|| ranges::domains(path));
        (gpu::read(&mut export, sink), domains.join().unwrap_or_else(|panic| resume_unwind(panic)))
    });
    let has_gpu_work = has_gpu_work?;
    ranges::read(&mut export, &domains?, sink)?;
    export.seen.span.filter(|_| has_gpu_work).inspect(|span| sink.covers("gpu", *span));
    cpu::read(&mut export, sink)?;
    export.write_threads(sink)
}

impl Seen {
    /// The interval's start and length, if it has both ends.
    fn interval(&mut self, start: Option<i64>, end: Option<i64>) -> Option<(i64, i64)> {
        let span = Some(Span { start: start?, end: end? }).filter(|span| span.start <= span.end)?;
        span.add_to(&mut self.span);
        Some((span.start, span.dur()))
    }

    fn thread(&mut self, global_id: Option<i64>) -> Option<Owner> {
        let owner = Owner::of(global_id?);
        self.threads.insert(owner);
        Some(owner)
    }
}

impl Export<'_> {
    /// Reads a table on all cores, and returns what `take` does, in the order of the rows.
    fn in_parts<Kept: Send>(
        &mut self,
        table: &str,
        columns: &[&str],
        sink: &mut Sink<'_>,
        take: impl Fn(&Database, Row<'_>, &mut Part) -> Option<Kept> + Sync,
    ) -> Result<Vec<Kept>> {
        if !self.database.has(table) {
            return Ok(Vec::new());
        }
        let (path, mut all, mut damage) = (&self.database.path, Vec::new(), None);
        let mut endings = Database::open(path)?.into_parts_of(table);
        let read = |ending: String| {
            let (database, mut part, mut kept) = (Database::open(path)?, Part::default(), Vec::new());
            let outcome = database.scan(table, columns, &ending, |row| {
                kept.extend(take(&database, row, &mut part));
                true
            });
            Ok((part, kept, outcome.err()))
        };
        pipeline::run(
            || Ok(endings.next()),
            read,
            |(mut part, kept, cause)| {
                damage = damage.take().or(cause);
                all.extend(kept);
                self.seen.threads.extend(part.seen.threads);
                part.seen.span.inspect(|span| span.add_to(&mut self.seen.span));
                sink.diagnostics.absorb(part.diagnostics, 0);
                Ok(sink.writer.write(&mut part.rows)?)
            },
        )?;
        damage.inspect(|cause| database::note_damage(table, cause, sink));
        Ok(all)
    }

    fn write_threads(self, sink: &mut Sink<'_>) -> Result<()> {
        let (database, mut names, mut processes) = (self.database, BTreeMap::new(), BTreeMap::new());
        database.each("ThreadNames", &["globalTid", "nameId"], "", sink, |row, _| {
            if let Some(owner) = row.int(0).map(Owner::of).filter(|owner| self.seen.threads.contains(owner)) {
                names.insert(owner, database.string(row.int(1)));
            }
        })?;
        database.each("PROCESSES", &["globalPid", "name"], "", sink, |row, _| {
            let program = row.text(1).and_then(|name| Some(name.split(' ').next()?.rsplit('/').next()?.to_owned()));
            processes.extend(row.int(0).map(|id| Owner::of(id).pid).zip(program));
        })?;
        for owner @ Owner { pid, tid } in self.seen.threads {
            let process = processes.get(&pid).map(String::as_str);
            sink.rows.push(Thread {
                pid: Some(pid),
                tid,
                process,
                thread: names.get(&owner).and_then(Option::as_deref),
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
            sink.recording.clock = Clock::Utc;
            sink.set_base(start);
        }
    })
}
