//! pprof's `profile.proto`. The profile is written field by field, so that its samples can be streamed.

use std::io::Write;

use arrow::array::{Array, AsArray, RecordBatch};
use flate2::write::GzEncoder;
use foldhash::HashMap;
use indexmap::IndexSet;
use prost::Message;
use prost::encoding::{message, string};
use tracelake_queries::Session;

use super::each_batch;
use crate::block_on;
use crate::columns::{integers, stacks, texts};
use crate::error::Result;

// The fields of `Profile`.
const SAMPLE_TYPE: u32 = 1;
const SAMPLE: u32 = 2;
const MAPPING: u32 = 3;
const LOCATION: u32 = 4;
const FUNCTION: u32 = 5;
const STRING: u32 = 6;

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = 1)]
    kind: u64,
    #[prost(uint64, tag = 2)]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = 1)]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = 2)]
    values: Vec<i64>,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 5)]
    file: u64,
    /// With this, pprof does not look for the binary.
    #[prost(bool, tag = 7)]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 2)]
    mapping: u64,
    #[prost(uint64, tag = 3)]
    address: u64,
    /// Innermost first.
    #[prost(message, repeated, tag = 4)]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = 1)]
    function: u64,
    #[prost(int64, tag = 2)]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 2)]
    name: u64,
    #[prost(uint64, tag = 4)]
    file: u64,
}

#[derive(Default)]
struct Tables {
    strings: IndexSet<String, foldhash::fast::RandomState>,
    /// The strings of each one's name and file.
    functions: IndexSet<(u64, u64), foldhash::fast::RandomState>,
    mappings: IndexSet<u64>,
}

impl Tables {
    fn string(&mut self, text: &str) -> u64 {
        self.strings.get_index_of(text).unwrap_or_else(|| self.strings.insert_full(text.to_owned()).0) as u64
    }

    fn line(&mut self, name: u64, (file, line): (u64, i64)) -> Line {
        Line { function: self.functions.insert_full((name, file)).0 as u64 + 1, line }
    }
}

pub fn shown_event(events: &RecordBatch) -> Result<String> {
    let names = texts(events, "event")?;
    let shown = names.iter().zip(events["shown"].as_boolean()).find(|(_, is_shown)| *is_shown == Some(true));
    Ok(shown.and_then(|(name, _)| name).unwrap_or_default().to_owned())
}

pub fn write(out: &mut dyn Write, session: &Session) -> Result<()> {
    let (mut out, mut bytes, mut tables) =
        (GzEncoder::new(out, flate2::Compression::fast()), Vec::new(), Tables::default());
    tables.string("");
    let is_timed = block_on(session.view("_stack_sums", None))?["dur"].null_count() == 0;
    let event = shown_event(&block_on(session.view("sampled_events", None))?)?;
    for (kind, unit) in [("samples", "count"), if is_timed { ("cpu", "nanoseconds") } else { (&event, "count") }] {
        message::encode(SAMPLE_TYPE, &ValueType { kind: tables.string(kind), unit: tables.string(unit) }, &mut bytes);
    }

    let mut used = IndexSet::<_, foldhash::fast::RandomState>::default();
    each_batch(session, "SELECT source, locations, samples, dur, weight FROM _weighted_stacks", |rows| {
        let (sources, samples) = (integers(rows, "source")?, integers(rows, "samples")?);
        let weights = integers(rows, if is_timed { "dur" } else { "weight" })?;
        for (row, stack) in stacks(rows).enumerate() {
            let locations =
                stack.iter().map(|location| used.insert_full((sources.value(row), *location)).0 as u64 + 1).collect();
            message::encode(
                SAMPLE,
                &Sample { locations, values: vec![samples.value(row), weights.value(row)] },
                &mut bytes,
            );
        }
        Ok(out.write_all(&std::mem::take(&mut bytes))?)
    })?;

    // By location: each inlined function, with the place of its call.
    let mut inlined: HashMap<_, Vec<_>> = HashMap::default();
    let query = "SELECT source, location, function, coalesce(call_file, '') AS file, coalesce(call_line, 0) AS line FROM chosen.inlined_frames ORDER BY depth";
    each_batch(session, query, |rows| {
        let (sources, locations, lines) =
            (integers(rows, "source")?, integers(rows, "location")?, integers(rows, "line")?);
        let (functions, files) = (texts(rows, "function")?, texts(rows, "file")?);
        for row in 0..rows.num_rows() {
            let call = (tables.string(functions.value(row)), (tables.string(files.value(row)), lines.value(row)));
            inlined.entry((sources.value(row), locations.value(row))).or_default().push(call);
        }
        Ok(())
    })?;
    let query = "SELECT source, location, function, module, address, coalesce(file, '') AS file, coalesce(line, 0) AS line FROM chosen.locations";
    each_batch(session, query, |rows| {
        let (sources, locations, numbers) =
            (integers(rows, "source")?, integers(rows, "location")?, integers(rows, "line")?);
        let (functions, modules, files) = (texts(rows, "function")?, texts(rows, "module")?, texts(rows, "file")?);
        for (row, address) in integers(rows, "address")?.values().iter().enumerate() {
            let key = (sources.value(row), locations.value(row));
            let Some(index) = used.get_index_of(&key) else { continue };
            let (mut place, mut lines) = ((tables.string(files.value(row)), numbers.value(row)), Vec::new());
            for (function, call) in inlined.remove(&key).unwrap_or_default() {
                lines.push(tables.line(function, std::mem::replace(&mut place, call)));
            }
            let (function, module) = (tables.string(functions.value(row)), tables.string(modules.value(row)));
            lines.push(tables.line(function, place));
            let mapping = tables.mappings.insert_full(module).0 as u64 + 1;
            message::encode(
                LOCATION,
                &Location { id: index as u64 + 1, mapping, address: *address as u64, lines },
                &mut bytes,
            );
        }
        Ok(out.write_all(&std::mem::take(&mut bytes))?)
    })?;

    (1..)
        .zip(&tables.mappings)
        .for_each(|(id, &file)| message::encode(MAPPING, &Mapping { id, file, has_functions: true }, &mut bytes));
    (1..)
        .zip(&tables.functions)
        .for_each(|(id, &(name, file))| message::encode(FUNCTION, &Function { id, name, file }, &mut bytes));
    tables.strings.iter().for_each(|text| string::encode(STRING, text, &mut bytes));
    out.write_all(&bytes)?;
    Ok(out.try_finish()?)
}
