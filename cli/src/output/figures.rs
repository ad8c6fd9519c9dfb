//! How a report shows a column to a person. Its name tells its unit.

use arrow::array::{Array, Float64Array, RecordBatch};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use tracelake_queries::{Shown, text};

use super::printable;
use super::table::Column;
use crate::columns::{numbers, texts};
use crate::error::Result;

const BAR_CELLS: usize = 10;
/// Numbers that are names, and so get no commas.
const IDS: &[&str] =
    &["pid", "tid", "cpu", "irq", "line", "mhz", "mean_mhz", "rank", "job", "ts", "source", "timeline"];
const HEADINGS: &[(&str, &str)] = &[
    ("dur", "Time"),
    ("percent", "Share"),
    ("per_s", "Per s"),
    ("frames_per_s", "Frames/s"),
    ("not_ok", "Not OK"),
    ("max_speedup", "Headroom"),
    ("wind_down_ns", "Wind-down"),
    ("startup_ns", "Start-up"),
    ("bytes_per_s", "Throughput"),
    ("read_bytes", "Read"),
    ("write_bytes", "Written"),
    ("drained_mah", "Drained, mAh"),
    ("mean_ma", "Mean mA"),
    ("mean_depth", "Depth"),
    ("wait_percent", "Waiting"),
];
const SPELLINGS: &[&str] = &["CPU", "CPUs", "GPU", "CPI", "IRQ", "IOPS", "PID", "TID", "MHz"];

/// Figures whose unit is in the row's `unit`.
const OF_ANY_UNIT: &[&str] = &["before", "after", "change", "noise", "value", "typical"];

/// The columns to show of some of a section's rows, each with its name. One with nothing in it is left out.
pub fn columns<'a>(shown: &'a Shown, rows: &RecordBatch) -> Result<Vec<(&'a str, Column)>> {
    let has = |name: &str| shown.columns.iter().any(|column| column == name);
    let units = (has("unit") && (has("change") || has("typical"))).then(|| texts(rows, "unit")).transpose()?;
    let mut columns = Vec::new();
    for spec in &shown.columns {
        let titled = spec.split_once(':').filter(|_| rows.column_by_name(spec).is_none());
        let (name, title) = titled.unwrap_or((spec, spec));
        let Some(values) = rows.column_by_name(name).filter(|values| values.logical_null_count() < values.len()) else {
            continue;
        };
        let is_number = values.data_type().is_numeric();
        let cells = match &units {
            Some(_) if name == "unit" => continue,
            _ if is_number => {
                let units = units.as_ref().filter(|_| OF_ANY_UNIT.contains(&name));
                let cell = |(row, value): (usize, Option<f64>)| {
                    let value = value?;
                    let sign = if name.starts_with("change") && value > 0.0 { "+" } else { "" };
                    Some(
                        sign.to_owned()
                            + &units.map_or_else(|| figure(name, value), |units| text::figure(value, units.value(row))),
                    )
                };
                numbers(rows, name)?.iter().enumerate().map(|row| cell(row).unwrap_or_default()).collect()
            }
            _ => {
                let formatter = ArrayFormatter::try_new(values, &FormatOptions::default())?;
                (0..values.len()).map(|row| printable(&formatter.value(row).to_string())).collect()
            }
        };
        columns.push((name, Column { heading: heading(title), cells, is_number }));
    }
    Ok(columns)
}

fn figure(name: &str, value: f64) -> String {
    match name {
        // In the form that --time-filter takes.
        "start_ns" => format!("{:.3} s", value / 1e9),
        "p_value" => format!("{value:.4}"),
        "max_speedup" => format!("{value:.2}×"),
        "bytes_per_s" => format!("{}/s", text::bytes(value)),
        _ if name == "dur" || name.ends_with("_ns") => text::duration(value),
        _ if name.ends_with("percent") => text::percent(value),
        _ if name.ends_with("bytes") => text::bytes(value),
        _ if IDS.contains(&name) => format!("{value:.0}"),
        _ => text::number(value),
    }
}

fn heading(name: &str) -> String {
    if let Some((_, heading)) = HEADINGS.iter().find(|(known, _)| *known == name) {
        return (*heading).to_owned();
    }
    let words = name.trim_end_matches("_ns").trim_end_matches("_percent").split('_');
    let spelled = |word| {
        SPELLINGS.iter().copied().find(|known| known.eq_ignore_ascii_case(word)).unwrap_or(if word == "io" {
            "I/O"
        } else {
            word
        })
    };
    let mut heading = words.map(spelled).collect::<Vec<_>>().join(" ");
    if !heading.starts_with("p5") && !heading.starts_with("p9") {
        heading.get_mut(..1).map(str::make_ascii_uppercase);
    }
    printable(&heading)
}

/// A bar for each percentage, in eighths of a cell.
pub fn bars(percentages: &Float64Array) -> Column {
    let bar = |percent: Option<f64>| {
        let eighths = (percent.unwrap_or(0.0).clamp(0.0, 100.0) * BAR_CELLS as f64 * 0.08).round() as usize;
        "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
    };
    Column { heading: " ".repeat(BAR_CELLS), cells: percentages.iter().map(bar).collect(), is_number: false }
}
