//! The options that would read a CSV whose header is not understood.

use super::header::{self, HeaderRow, key, split_unit};
use super::mapping::TimeUnit;
use super::number;
use crate::error::{Fault, shell_word};
use crate::power::measure;

/// A table further down, with no column that is named as a time, is part of some other report.
const MAX_TITLE_LINES: u64 = 10;

pub(crate) fn refusal(head: &[u8]) -> Option<Fault> {
    if head.contains(&0) {
        return None;
    }
    let row = header::find(head, "", |row| {
        let is_word = |title: &String| title.contains(char::is_alphabetic) && !title.contains(['{', '=']);
        row.titles.iter().filter(|title| is_word(title)).count() >= 2
            && row.example.len() == row.titles.len()
            && (0..row.titles.len()).any(|column| is_numeric(row, column) || row.example[column].contains(':'))
    })?;
    let named = |words: &[&str], other: Option<usize>| {
        (0..row.titles.len())
            .find(|&column| Some(column) != other && words.iter().any(|word| key(&row.titles[column]).contains(word)))
    };
    let dated = row.example.iter().position(|cell| cell.contains(':'));
    let time = named(&["start", "begin"], None).or(dated).or_else(|| named(&["time", "date"], None));
    let time = time.or((row.line <= MAX_TITLE_LINES && is_numeric(&row, 0)).then_some(0))?;
    let option = |name: &str, column: usize| format!(" --{name} {}", shell_word(&row.titles[column]));
    let has_unit =
        |column: usize| split_unit(&row.titles[column]).1.is_some_and(|unit| unit.parse::<TimeUnit>().is_ok());
    let mut options = option("time", time);
    let length = named(&["dur", "elapsed"], Some(time));
    let end = named(&["end", "stop", "finish"], Some(time)).filter(|_| named(&["start", "begin"], None).is_some());
    let name = (0..row.titles.len()).find(|&column| !is_numeric(&row, column) && !row.example[column].contains(':'));
    let needs_unit = |column: usize| is_numeric(&row, column) && !has_unit(column);
    if needs_unit(time) || name.and(length).is_some_and(needs_unit) {
        options += " --time-unit s|ms|us|ns";
    }
    match (name, end, length) {
        (Some(name), Some(end), _) => options += &(option("end", end) + &option("name", name)),
        (Some(name), _, Some(length)) => options += &(option("duration", length) + &option("name", name)),
        _ => {
            let is_id = |column: usize| ["pid", "tid"].contains(&key(&row.titles[column]).as_str());
            let counters =
                (0..row.titles.len()).filter(|&column| column != time && is_numeric(&row, column) && !is_id(column));
            options.extend(counters.take(8).map(|column| {
                let unit =
                    split_unit(&row.titles[column]).1.filter(|unit| measure::of_unit(unit) == Some(measure::POWER));
                option(if unit.is_some_and(measure::is_energy) { "cumulative" } else { "counter" }, column)
            }));
        }
    }
    Some(Fault::UnmappedCsv { line: row.line, options })
}

fn is_numeric(row: &HeaderRow, column: usize) -> bool {
    matches!(number::read(&row.example[column], split_unit(&row.titles[column]).1, b';'), Ok(Some(_)))
}
