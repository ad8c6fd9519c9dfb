//! turbostat's tables: one for each interval, with a summary row and a row for each CPU.

use std::collections::BTreeMap;

use tracelake_schema::tables::Counter;
use tracelake_schema::time::parse_scaled;
use tracelake_schema::{Clock, Rows};

use super::measure;
use crate::chunks::text_of;
use crate::diagnostics::Trouble;
use crate::error::{Fault, Result};
use crate::formats::Format;
use crate::input::Input;
use crate::lines::each_line;
use crate::sink::Sink;

pub(crate) const FORMAT: Format = Format { name: "turbostat", title: "turbostat", recognises, read };

const TIME: &str = "Time_Of_Day_Seconds";
const IDS: [&str; 10] = [TIME, "usec", "Package", "Die", "Node", "L3", "Core", "CPU", "APIC", "X2APIC"];
const SYSTEM: &str = "system";

fn recognises(head: &[u8]) -> bool {
    text_of(head).lines().any(is_header)
}

fn is_header(line: &str) -> bool {
    let is_own =
        |word: &str| ["Busy%", "Bzy_MHz", "Avg_MHz", "PkgWatt", "CorWatt", "Pkg_J", "PkgTmp", "CPU%c1"].contains(&word);
    line.split_whitespace().any(is_own) && !line.contains([':', '=', '"', '-'])
}

#[derive(Default)]
struct Table {
    titles: Vec<String>,
    /// Rows are short: a core's columns are only on its first CPU, and a package's on its first.
    rows: Vec<Vec<Option<f64>>>,
    end: Option<i64>,
    /// From the `N sec` line of a run round a command.
    dur: Option<i64>,
}

#[derive(Default)]
struct Log {
    current: Table,
    /// The first table states no length, so it waits for the second's.
    first: Option<Table>,
    last_end: Option<i64>,
    stated_dur: Option<i64>,
    lacks_period: bool,
}

fn read(input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let mut log = Log::default();
    sink.recording.has_power = true;
    each_line(input, sink, |line, place, sink| {
        if is_header(line) {
            log.end_table(sink);
            log.current.titles = line.split_whitespace().map(str::to_owned).collect();
        } else if let Some(ns) =
            line.trim().strip_suffix(" sec").and_then(|seconds| parse_scaled(seconds.as_bytes(), 9))
        {
            log.end_table(sink);
            log.stated_dur = Some(ns).filter(|ns| *ns > 0);
        } else if !log.current.titles.is_empty()
            && line.trim_start().starts_with(|first: char| first == '-' || first.is_ascii_digit())
            && log.add_row(line, sink).is_none()
        {
            sink.diagnostics.note(Trouble::BadRecord, place, "its cells do not fit the header");
        }
    })?;
    log.end_table(sink);
    if log.lacks_period || log.first.is_some() {
        return Err(Fault::NeedsPeriod("record two intervals or more with --enable Time_Of_Day_Seconds"));
    }
    Ok(())
}

impl Log {
    fn add_row(&mut self, line: &str, sink: &mut Sink<'_>) -> Option<()> {
        let line = line.trim_end().replace(',', ".");
        let cells: Vec<_> = if line.contains('\t') {
            line.split('\t').map(str::trim).collect()
        } else {
            line.split_whitespace().collect()
        };
        let number = |cell: &&str| match *cell {
            "" | "-" => Some(None),
            _ => cell.parse().ok().map(|value: f64| Some(value).filter(|value| value.is_finite())),
        };
        let row = cells
            .iter()
            .map(number)
            .collect::<Option<Vec<_>>>()
            .filter(|row| row.len() <= self.current.titles.len())?;
        // With --Summary there is one header, and each row is an interval.
        let is_summary =
            |table: &Table, row| table.id(row, "CPU").or(table.id(row, "Core")).or(table.id(row, "Package")).is_none();
        if !self.current.rows.is_empty()
            && is_summary(&self.current, &row)
            && is_summary(&self.current, &self.current.rows[0].clone())
        {
            self.end_table(sink);
        }
        let table = &mut self.current;
        if table.rows.is_empty() {
            let time = table.titles.iter().position(|title| title == TIME).and_then(|column| cells.get(column));
            (table.end, table.dur) =
                (time.and_then(|time| parse_scaled(time.as_bytes(), 9)).filter(|ns| *ns > 0), self.stated_dur.take());
        }
        table.rows.push(row);
        Some(())
    }

    fn end_table(&mut self, sink: &mut Sink<'_>) {
        if self.current.rows.is_empty() {
            return;
        }
        let table =
            Table { titles: self.current.titles.clone(), rows: std::mem::take(&mut self.current.rows), ..self.current };
        let since_last = table.end.zip(self.last_end).map(|(end, last)| end - last).filter(|dur| *dur > 0);
        let dur = table.dur.or(since_last).or(sink.options.period_ns);
        if table.end.is_some() {
            sink.recording.clock = Clock::Utc;
        }
        let end = table.end.or_else(|| self.last_end.unwrap_or(0).checked_add(dur?));
        self.last_end = end;
        match end.zip(dur) {
            Some((end, dur)) => {
                if let Some(first) = self.first.take() {
                    first.write(first.end.unwrap_or(end) - dur, dur, &mut sink.rows);
                }
                table.write(end - dur, dur, &mut sink.rows);
            }
            None if end.is_some() => self.first = Some(table),
            None => self.lacks_period = true,
        }
    }
}

/// What a column is about.
struct Meaning {
    part: Part,
    unit: Option<&'static str>,
    kind: &'static str,
    measure: Option<(&'static str, Option<String>)>,
}

enum Part {
    Cpu,
    Core,
    Package,
}

impl Table {
    fn id(&self, row: &[Option<f64>], title: &str) -> Option<f64> {
        *row.get(self.titles.iter().position(|own| own == title)?)?
    }

    fn meaning(&self, title: &str) -> Meaning {
        let level = |part, unit, measure| Meaning { part, unit, kind: "level", measure };
        let idle = |state: String| Some((measure::IDLE, Some(state)));
        let domains = [("Pkg", "package"), ("Cor", "core"), ("GFX", "gpu"), ("RAM", "dram"), ("Sys", "platform")];
        let power = |prefix: &str| {
            domains
                .iter()
                .find(|(own, _)| *own == prefix)
                .map(|(_, domain)| (measure::POWER, Some((*domain).to_owned())))
        };
        let has = |title: &str| self.titles.iter().any(|own| own == title);
        let is_state = |name: &str| {
            name == "POLL" || name.starts_with('C') && name[1..].starts_with(|next: char| next.is_ascii_digit())
        };
        match title.split_once('%') {
            Some(("CPU", "c1")) => level(Part::Cpu, Some("%"), idle("CC1".to_owned())),
            Some(("CPU", state)) if state.starts_with('c') => {
                level(Part::Core, Some("%"), idle(format!("C{}", state.to_uppercase())))
            }
            Some(("Pkg" | "Pk", state)) | Some(("GFX", state @ "rc6")) => {
                level(Part::Package, Some("%"), idle(state.to_uppercase()))
            }
            Some((state, "")) if is_state(state) => {
                level(Part::Cpu, Some("%"), Some((measure::OS_IDLE, Some(state.to_owned()))))
            }
            Some(("Busy", "")) => level(Part::Cpu, Some("%"), None),
            Some(_) => level(Part::Package, Some("%"), None),
            None if title.ends_with("Watt") => level(Part::Package, Some("W"), power(title.trim_end_matches("Watt"))),
            None if title.ends_with("_J") => {
                let prefix = title.trim_end_matches("_J");
                Meaning {
                    kind: "delta",
                    ..level(Part::Package, Some("J"), power(prefix).filter(|_| !has(&format!("{prefix}Watt"))))
                }
            }
            None if title.ends_with("Tmp") => level(
                if title == "CoreTmp" { Part::Core } else { Part::Package },
                Some("°C"),
                Some((measure::TEMPERATURE, None)),
            ),
            None if title.ends_with("_MHz") => level(Part::Cpu, Some("MHz"), None),
            None if title.ends_with("MHz") => level(Part::Package, Some("MHz"), None),
            // Each entry into an idle state ends in a wakeup, for a cause that turbostat does not know.
            None if is_state(title) && !title.ends_with(['+', '-']) => Meaning {
                kind: "delta",
                ..level(Part::Cpu, None, Some((measure::WAKEUPS, Some("unknown".to_owned()))))
            },
            None if ["IRQ", "SMI", "NMI"].contains(&title) => Meaning { kind: "delta", ..level(Part::Cpu, None, None) },
            None => level(Part::Cpu, None, None),
        }
    }

    fn scope(&self, row: &[Option<f64>], part: &Part) -> Option<String> {
        let (cpu, core, package) = (self.id(row, "CPU"), self.id(row, "Core"), self.id(row, "Package"));
        cpu.or(core).or(package)?;
        let package = format!("package{}", package.unwrap_or(0.0));
        Some(match (part, cpu, core) {
            (Part::Package, ..) | (_, None, None) => package,
            (Part::Cpu, Some(cpu), _) | (_, Some(cpu), None) => format!("cpu{cpu}"),
            (_, _, Some(core)) => format!("{package}/core{core}"),
        })
    }

    fn write(&self, ts: i64, dur: i64, rows: &mut Rows) {
        let has_parts = self.rows.iter().any(|row| self.scope(row, &Part::Cpu).is_some());
        let reading = Counter { ts, dur: Some(dur), ..Counter::default() };
        for (column, name) in self.titles.iter().enumerate().filter(|(_, title)| !IDS.contains(&title.as_str())) {
            let Meaning { part, unit, kind, measure } = self.meaning(name);
            // AMD gives each core's watts; they add up to the package's core domain.
            let mut values: BTreeMap<String, f64> = BTreeMap::new();
            for row in &self.rows {
                if let Some(Some(value)) = row.get(column) {
                    let sum = values.entry(self.scope(row, &part).unwrap_or_else(|| SYSTEM.to_owned())).or_default();
                    *sum = if name.starts_with("Cor") && !name.starts_with("Core") { *sum + value } else { *value };
                }
            }
            for (scope, &value) in &values {
                // The summary row repeats the others.
                let measure = measure.as_ref().filter(|_| scope != SYSTEM || values.len() == 1);
                let (measure, label) =
                    measure.map_or((None, None), |(measure, label)| (Some(*measure), label.as_deref()));
                rows.push(Counter { name, scope: Some(scope), value, unit, kind, measure, label, ..reading });
            }
        }
        // All of an interval's busy time is put at its mean frequency, to the nearest 100 MHz.
        for row in &self.rows {
            let scope = self.scope(row, &Part::Cpu).or((!has_parts).then(|| SYSTEM.to_owned()));
            if let (Some(scope), Some(mhz), Some(busy)) = (scope, self.id(row, "Bzy_MHz"), self.id(row, "Busy%")) {
                for (mhz, value) in [((mhz / 100.0).round() * 100.0, busy), (0.0, 100.0 - busy)] {
                    let (name, label) = (&format!("time at {mhz} MHz"), &mhz.to_string());
                    let (scope, unit, measure) = (Some(scope.as_str()), Some("%"), Some(measure::FREQUENCY));
                    rows.push(Counter {
                        name,
                        scope,
                        value,
                        unit,
                        kind: "level",
                        measure,
                        label: Some(label),
                        ..reading
                    });
                }
            }
        }
    }
}
