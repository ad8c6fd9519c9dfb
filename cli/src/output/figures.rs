//! How a report shows a column to a person. Its name tells its unit.

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type};
use tracelake_queries::text;

use super::printable;
use super::table::Column;
use crate::error::Result;

const BAR_CELLS: usize = 10;
/// Numbers that are names, and so get no commas.
const IDS: &[&str] = &["pid", "tid", "cpu", "irq", "line", "mhz", "mean_mhz", "rank", "job"];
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
    ("mean_depth", "Depth"),
    ("wait_percent", "Waiting"),
];
const SPELLINGS: &[&str] = &["CPU", "CPUs", "GPU", "CPI", "IRQ", "IOPS", "PID", "TID", "MHz"];

/// `title` is for a column whose name does not say enough.
pub fn column(name: &str, title: Option<&str>, values: &ArrayRef) -> Result<Column> {
    let is_number = values.data_type().is_numeric();
    let cells = match is_number {
        true => cast(values, &DataType::Float64)?
            .as_primitive::<Float64Type>()
            .iter()
            .map(|value| value.map(|value| figure(name, value)))
            .collect(),
        false => {
            cast(values, &DataType::Utf8)?.as_string::<i32>().iter().map(|text| text.map(printable)).collect::<Vec<_>>()
        }
    };
    Ok(Column {
        heading: heading(title.unwrap_or(name)),
        cells: cells.into_iter().map(Option::unwrap_or_default).collect(),
        is_number,
    })
}

fn figure(name: &str, value: f64) -> String {
    match name {
        // In the form that --time-filter takes.
        "start_ns" => format!("{:.3} s", value / 1e9),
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
        heading[..1].make_ascii_uppercase();
    }
    heading
}

/// A bar for each percentage, in eighths of a cell.
pub fn bars(percentages: &ArrayRef) -> Result<Column> {
    let bar = |percent: Option<f64>| {
        let eighths = (percent.unwrap_or(0.0).clamp(0.0, 100.0) * BAR_CELLS as f64 * 0.08).round() as usize;
        "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
    };
    let cells = cast(percentages, &DataType::Float64)?.as_primitive::<Float64Type>().iter().map(bar).collect();
    Ok(Column { heading: " ".repeat(BAR_CELLS), cells, is_number: false })
}
