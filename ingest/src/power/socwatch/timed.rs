//! A section of the timed report. A row's time marks the end of the interval that began at the row above.

use tracelake_schema::Rows;
use tracelake_schema::tables::Counter;

use super::figures::{domain, idle_measure};
use crate::csv::number::{decimal, scaled};
use crate::csv::{TimeUnit, split_unit};
use crate::power::measure;

const RATE: &str = " : Instantaneous rate";

pub(super) struct Section {
    scope: Option<String>,
    /// The power of ten that makes its times nanoseconds.
    scale: u32,
    /// Those after the sample's number and time; None for the rounded duration.
    columns: Vec<Option<Column>>,
    last_end: Option<i64>,
}

struct Column {
    name: String,
    unit: Option<String>,
    kind: &'static str,
    measure: Option<&'static str>,
    label: Option<String>,
}

impl Section {
    pub fn new<'a>(title: &str, header: impl Iterator<Item = &'a str>, energies: &mut Vec<String>) -> Option<Section> {
        let mut header = header.skip(1);
        let scale = split_unit(header.next()?).1?.parse::<TimeUnit>().ok()?.0;
        let (title, is_rate) = title.strip_suffix(RATE).map_or((title, false), |title| (title, true));
        let (metric, scope) = title.rsplit_once(" - ").map_or((title, None), |(metric, scope)| (metric, Some(scope)));
        let lower = metric.to_lowercase();
        // The rate section repeats the energy section above it.
        let is_twin = is_rate && energies.iter().any(|earlier| earlier == title);
        let column = |heading: &str| {
            let (own, unit) = split_unit(heading);
            let mut column = Column {
                name: format!("{metric} {own}"),
                unit: unit.map(str::to_owned),
                kind: "level",
                measure: None,
                label: None,
            };
            match unit.and_then(measure::of_unit) {
                _ if own.eq_ignore_ascii_case("Duration") => return None,
                Some(measure::POWER) => {
                    let is_energy = unit.is_some_and(measure::is_energy);
                    (column.name, column.kind) =
                        if is_energy { (metric.to_owned(), "delta") } else { (format!("{metric} rate"), "level") };
                    column.label = domain(&lower).filter(|_| !is_twin).map(str::to_owned);
                    column.measure = column.label.as_ref().and(Some(measure::POWER));
                    energies.extend(is_energy.then(|| title.to_owned()));
                }
                Some(other) => {
                    (column.name, column.measure, column.unit) = (metric.to_owned(), Some(other), Some("°C".to_owned()))
                }
                None if unit == Some("%") => {
                    column.measure = idle_measure(lower.trim_end_matches(" - residency percentage"));
                    column.label = column.measure.map(|_| own.trim_end_matches(" Residency").to_owned());
                }
                None => {}
            }
            Some(column)
        };
        Some(Section { scope: scope.map(str::to_owned), scale, columns: header.map(column).collect(), last_end: None })
    }

    pub fn add<'a>(&mut self, mut cells: impl Iterator<Item = &'a str>, rows: &mut Rows) -> Option<()> {
        let end = scaled(cells.nth(1)?, self.scale).filter(|end| *end >= self.last_end.unwrap_or(0))?;
        // The first row is the baseline: it ends no interval.
        let ts = self.last_end.replace(end).unwrap_or(end);
        for (cell, column) in cells.zip(&self.columns).filter(|(cell, _)| !cell.is_empty()) {
            let Some(Column { name, unit, kind, measure, label }) = column else { continue };
            let reading =
                Counter { ts, dur: Some(end - ts), name, scope: self.scope.as_deref(), kind, ..Counter::default() };
            match decimal(cell) {
                Some(value) => rows.push(Counter {
                    value,
                    unit: unit.as_deref(),
                    measure: *measure,
                    label: label.as_deref(),
                    ..reading
                }),
                // A word, such as a wakeup's reason, is counted.
                None => rows.push(Counter { name: &format!("{name} {cell}"), value: 1.0, kind: "delta", ..reading }),
            }
        }
        Some(())
    }
}
