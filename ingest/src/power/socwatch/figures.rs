//! Every cell of a table goes to `metrics`. Those of the tables that the power views use become counters too,
//! each over the whole collection.

use tracelake_schema::tables::{Counter, Metric};

use super::tables::{Cell, Table};
use crate::csv::number::decimal;
use crate::csv::split_unit;
use crate::diagnostics::Trouble;
use crate::power::measure;
use crate::sink::Sink;

const SUMMARY: &str = " summary";

/// By whole names, since other tables give other figures for the same parts. `metric` is in lower case.
pub(super) fn domain(metric: &str) -> Option<&'static str> {
    match metric.strip_suffix(" power")? {
        "package" => Some("package"),
        "core" | "ia" | "ia core" | "cpu core" => Some("core"),
        "graphics" | "gt" | "gpu" | "integrated graphics" | "discrete graphics" => Some("gpu"),
        "dram" | "memory" => Some("dram"),
        "platform" | "psys" | "system" => Some("platform"),
        _ => None,
    }
}

/// The measure of a metric's residencies.
pub(super) fn idle_measure(metric: &str) -> Option<&'static str> {
    match metric.split_once(" c-state")? {
        ("package" | "core" | "module", "") => Some(measure::IDLE),
        ("package" | "core" | "thread", " (os)") => Some(measure::OS_IDLE),
        _ => None,
    }
}

/// As in `40( 80.00%)`, `1.50ms` and `2.5/s`.
fn leading_number(text: &str) -> Option<f64> {
    decimal(text).or_else(|| {
        decimal(text[..text.find(|letter: char| !letter.is_ascii_digit() && letter != '.')?].trim())
            .filter(|_| !text.starts_with("0x"))
    })
}

pub(super) fn write(table: &Table, ts: i64, dur: Option<i64>, sink: &mut Sink<'_>) {
    for cell in &table.cells {
        let (value, unit) = (leading_number(&cell.text), split_unit(&cell.column).1);
        let text = Some(cell.text.as_str()).filter(|text| decimal(text).is_none());
        sink.rows.push(Metric {
            section: &table.title,
            scope: Some(&cell.row.join(", ")),
            name: &cell.column,
            value,
            unit,
            text,
        });
        let Some((figure, value)) = figure(table, cell).zip(decimal(&cell.text)) else { continue };
        let Some(dur) = figure.dur.or(dur).filter(|dur| ts.checked_add(*dur).is_some()) else {
            sink.diagnostics.count(Trouble::Unpaired, 1);
            continue;
        };
        let Figure { name, scope, kind, measure, label, .. } = &figure;
        let (unit, measure) = (unit.map(|unit| if unit == "oC" { "°C" } else { unit }), Some(*measure));
        sink.rows.push(Counter {
            ts,
            dur: Some(dur),
            name,
            scope: Some(scope),
            value,
            unit,
            kind,
            measure,
            label: label.as_deref(),
            ..Counter::default()
        });
    }
}

struct Figure<'a> {
    name: String,
    scope: &'a str,
    kind: &'static str,
    measure: &'static str,
    label: Option<String>,
    /// The time that it is about, where the table tells it. That is a little under the collection's.
    dur: Option<i64>,
}

fn figure<'a>(table: &'a Table, cell: &'a Cell) -> Option<Figure<'a>> {
    let at = table.title.to_ascii_lowercase().find(SUMMARY)?;
    let (name, metric, rest) =
        (&table.title[..at + SUMMARY.len()], table.title[..at].to_lowercase(), table.title[at..].to_lowercase());
    let (column, first_key) = (cell.column.to_lowercase(), cell.row.first()?);
    if first_key.eq_ignore_ascii_case("total") || column.starts_with("total count") {
        return None;
    }
    let sum = |fits: &dyn Fn(&Cell) -> bool| {
        table.cells.iter().filter(|other| fits(other)).filter_map(|other| decimal(&other.text)).sum::<f64>()
    };
    let nanoseconds = |ms: f64| (ms.is_finite() && ms > 0.0).then(|| (ms * 1e6).round() as i64);
    let entity = |ending: &str| {
        column.ends_with(ending).then(|| cell.column.get(..cell.column.len().checked_sub(ending.len())?)).flatten()
    };
    if let Some(scope) = entity(" residency (%)") {
        let (measure, label) = match idle_measure(&metric) {
            Some(measure) => (measure, first_key.clone()),
            // A bin such as `801 -- 900` goes by its top.
            None if metric == "cpu p-state/frequency" => {
                (measure::FREQUENCY, decimal(cell.row.last()?.rsplit([' ', '=']).next()?)?.to_string())
            }
            None => return None,
        };
        let in_time = format!("{scope} residency (msec)");
        let dur = nanoseconds(sum(&|other| {
            other.column.eq_ignore_ascii_case(&in_time) && !other.row[0].eq_ignore_ascii_case("total")
        }));
        return Some(Figure {
            name: format!("{name} {label}"),
            scope,
            kind: "level",
            measure,
            label: Some(label),
            dur,
        });
    }
    let plain =
        |kind, measure, label| Figure { name: name.to_owned(), scope: first_key, kind, measure, label, dur: None };
    match (metric.as_str(), rest.as_str()) {
        (_, " summary: average rate and total") if column == "total (mj)" => {
            let milliwatts =
                sum(&|other| other.row == cell.row && other.column.eq_ignore_ascii_case("average rate (mw)"));
            let dur = nanoseconds(1e3 * decimal(&cell.text)? / milliwatts);
            Some(Figure { dur, ..plain("delta", measure::POWER, Some(domain(&metric)?.to_owned())) })
        }
        // Package and thread wakeups are the same ones again.
        ("core wakeups (os)", " summary: type count") => Some(Figure {
            name: format!("{name} {first_key}"),
            scope: entity(" count")?,
            ..plain("delta", measure::WAKEUPS, Some(first_key.clone()))
        }),
        _ if metric.contains("temperature") => match column.strip_suffix(" (oc)")? {
            "time-weighted avg" => Some(plain("level", measure::TEMPERATURE, None)),
            "min" | "max" => Some(Figure { dur: Some(0), ..plain("level", measure::TEMPERATURE, None) }),
            _ => None,
        },
        _ => None,
    }
}
