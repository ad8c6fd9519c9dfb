//! `intel_gpu_top`'s JSON and CSV. Neither has timestamps: time is the sum of the periods, from zero.

use jiter::{Jiter, JsonValue};
use memchr::memmem;
use tracelake_schema::Rows;
use tracelake_schema::tables::Counter;

use crate::chunks::{Chunks, text_of};
use crate::csv;
use crate::diagnostics::Trouble;
use crate::error::{Fault, Place, Result};
use crate::formats::Format;
use crate::input::Input;
use crate::json::{is_unfinished, member, members, number, text};
use crate::lines::{cells, each_line};
use crate::power::measure;
use crate::sink::Sink;

pub(crate) const JSON: Format =
    Format { name: "intel-gpu-top-json", title: "intel_gpu_top's JSON", recognises: is_json, read: read_json };
pub(crate) const CSV: Format =
    Format { name: "intel-gpu-top-csv", title: "intel_gpu_top's CSV", recognises: is_csv, read: read_csv };

const FIRST_HEADING: &str = "freq mhz req";

fn is_json(head: &[u8]) -> bool {
    sample_starts(head).next().is_some_and(|at| matches!(head[..at].trim_ascii(), b"" | b"["))
        && memmem::find(head, b"\"engines\"").is_some()
}

/// The brackets and commas round the samples may each be missing, so a sample is found by its first key.
fn sample_starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memmem::find_iter(bytes, "\"period\"")
        .filter_map(|key| bytes[..key].trim_ascii_end().strip_suffix(b"{").map(<[u8]>::len))
}

#[derive(Clone, Copy, Default)]
struct Period {
    ts: i64,
    dur: i64,
}

impl Period {
    fn next(self, dur: i64) -> Option<Period> {
        let ts = self.ts + self.dur;
        (dur >= 0 && ts.checked_add(dur).is_some()).then_some(Period { ts, dur })
    }

    fn reading<'a>(self, name: &'a str, value: f64, unit: Option<&'a str>) -> Counter<'a> {
        let Period { ts, dur } = self;
        let label = match name {
            "power GPU" => Some("gpu"),
            "power Package" => Some("package"),
            _ => None,
        };
        let measure = label.and(Some(measure::POWER));
        Counter {
            ts,
            dur: Some(dur),
            name,
            scope: Some("gpu"),
            value,
            unit,
            kind: "level",
            measure,
            label,
            ..Counter::default()
        }
    }
}

fn read_json(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let mut chunks = Chunks::new(input, |bytes| sample_starts(bytes).last().filter(|at| *at > 0));
    let mut period = Period::default();
    sink.recording.has_power = true;
    while let Some(chunk) = chunks.next()? {
        for at in sample_starts(&chunk.bytes) {
            let place = Place::Byte(chunk.offset + at as u64);
            match Jiter::new(&chunk.bytes[at..]).with_allow_inf_nan().next_value() {
                Ok(sample) => match add_sample(&sample, period, &mut sink.rows) {
                    Some(next) => period = next,
                    None => sink.diagnostics.note(Trouble::BadRecord, place, "its period is missing or out of range"),
                },
                Err(error) => {
                    let trouble = if is_unfinished(&error) { Trouble::Truncated } else { Trouble::BadRecord };
                    sink.diagnostics.note(trouble, place, error.error_type);
                }
            }
        }
        sink.flush()?;
    }
    Ok(())
}

fn add_sample(sample: &JsonValue<'_>, before: Period, rows: &mut Rows) -> Option<Period> {
    let period = before.next((number(member(member(sample, "period")?, "duration")?)? * 1e6).round() as i64)?;
    let mut add_group = |group: &str, values: &JsonValue<'_>, pid: Option<i64>| {
        let unit = member(values, "unit").and_then(text);
        for (key, value) in members(values).filter_map(|(key, value)| Some((key, number(value)?))) {
            let name = if matches!(key, "value" | "count") { group.to_owned() } else { format!("{group} {key}") };
            rows.push(Counter { pid, ..period.reading(&name, value, unit.as_deref()) });
        }
    };
    for (group, values) in members(sample) {
        match group {
            "period" => {}
            "engines" => members(values).for_each(|(engine, values)| add_group(engine, values, None)),
            "clients" => {
                for (_, client) in members(values) {
                    let pid = member(client, "pid").and_then(number).map_or(-1, |pid| pid as i64);
                    let engines = member(client, "engine-classes").into_iter().flat_map(members);
                    engines.for_each(|(engine, values)| add_group(engine, values, Some(pid)));
                }
            }
            _ => add_group(group, values, None),
        }
    }
    Some(period)
}

fn is_csv(head: &[u8]) -> bool {
    text_of(head).lines().take(16).any(|line| separator_of_header(line).is_some())
}

fn separator_of_header(line: &str) -> Option<char> {
    let lower = line.to_lowercase();
    lower.trim_start_matches([' ', '"']).strip_prefix(FIRST_HEADING)?.trim_start_matches([' ', '"']).chars().next()
}

/// The name that the JSON gives a column, and its unit.
fn column(heading: &str) -> (String, Option<&'static str>) {
    let lower = heading.to_lowercase();
    let (name, unit) = match lower.split_whitespace().collect::<Vec<_>>()[..] {
        ["freq", "mhz", "req"] => ("frequency requested".to_owned(), "MHz"),
        ["freq", "mhz", "act"] => ("frequency actual".to_owned(), "MHz"),
        ["irq", "/s"] => ("interrupts".to_owned(), "irq/s"),
        ["rc6", "%"] => ("rc6".to_owned(), "%"),
        ["power", "w", "gpu"] => ("power GPU".to_owned(), "W"),
        ["power", "w", "pkg"] => ("power Package".to_owned(), "W"),
        ["imc", "mib/s", "rd"] => ("imc-bandwidth reads".to_owned(), "MiB/s"),
        ["imc", "mib/s", "wr"] => ("imc-bandwidth writes".to_owned(), "MiB/s"),
        [engine, measure @ ("%" | "se" | "wa")] => {
            let (class, instance) = engine.split_at(engine.find('/').unwrap_or(engine.len()));
            let classes = [
                ("rcs", "Render/3D"),
                ("bcs", "Blitter"),
                ("vcs", "Video"),
                ("vecs", "VideoEnhance"),
                ("ccs", "Compute"),
            ];
            let spelled =
                |table: &[(&str, &'static str)], short| table.iter().find(|(key, _)| *key == short).map(|pair| pair.1);
            let measure = spelled(&[("se", "sema"), ("wa", "wait")], measure).unwrap_or("busy");
            (format!("{}{instance} {measure}", spelled(&classes, class).unwrap_or(class)), "%")
        }
        _ => return (heading.to_owned(), None),
    };
    (name, Some(unit))
}

fn read_csv(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let dur = sink.options.period_ns.ok_or(Fault::NeedsPeriod("record with -J"))?;
    sink.recording.has_power = true;
    let (mut columns, mut separator, mut period) = (Vec::new(), ',', Period::default());
    each_line(input, sink, |line, place, sink| {
        if let Some(found) = separator_of_header(line) {
            (separator, columns) = (found, cells(line, found).filter(|cell| !cell.is_empty()).map(column).collect());
            return;
        }
        if columns.is_empty() || line.starts_with('#') || cells(line, separator).all(str::is_empty) {
            return;
        }
        let value = |cell: &str| csv::number::read(cell, None, separator as u8).ok().flatten();
        let values: Option<Vec<f64>> = cells(line, separator).filter(|cell| !cell.is_empty()).map(value).collect();
        // A damaged row still took its time.
        let next = period.next(dur);
        period = next.unwrap_or(period);
        match values.filter(|values| values.len() == columns.len() && next.is_some()) {
            Some(values) => (columns.iter().zip(values))
                .for_each(|((name, unit), value)| sink.rows.push(period.reading(name, value, *unit))),
            None => sink.diagnostics.note(Trouble::BadRecord, place, "it has not one number for each heading"),
        }
    })
}
