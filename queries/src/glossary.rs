//! What each table, view and column means. A column of one name means the same in every view.

use tracelake_schema::tables;

use crate::views;

/// A line for each column of the views: its names, a tab, and the meaning.
const OF_VIEWS: &str = include_str!("glossary.tsv");

pub fn of_views() -> impl Iterator<Item = (&'static str, &'static str)> {
    OF_VIEWS.lines().filter_map(|line| line.split_once('\t'))
}

pub fn table_meaning(table: &str) -> String {
    let stored = tables::find(table).map(|table| table.doc.trim().to_owned());
    stored.or_else(|| views::find(table).map(|view| view.doc())).unwrap_or_else(|| {
        match table {
            "events" => "Every kernel event, without its fields.",
            "settings" => "One row, with the thresholds.",
            _ if table.starts_with(tables::EVENT_PREFIX) => "The kernel events of one kind, with their fields.",
            _ => "",
        }
        .to_owned()
    })
}

pub fn column_meaning(table: &str, column: &str) -> Option<&'static str> {
    let stored = tables::find(table).and_then(|table| table.columns.iter().find(|own| own.name == column));
    let is_field =
        table.starts_with(tables::EVENT_PREFIX) && !["run", "source", "timeline", "ts", "cpu", "tid"].contains(&column);
    let shared =
        || of_views().find(|(names, _)| names.split(' ').any(|name| name == column)).map(|(_, meaning)| meaning);
    stored.map(|own| own.doc.trim()).or_else(|| shared().filter(|_| !is_field))
}

pub(crate) fn is_column(name: &str) -> bool {
    tables::ALL.iter().any(|table| column_meaning(table.name, name).is_some())
}

/// By its name.
pub fn unit(column: &str) -> Option<&'static str> {
    const BY_ENDING: [(&str, &str); 11] = [
        ("_ns", "ns"),
        ("_ts", "ns"),
        ("_dur", "ns"),
        ("percent", "%"),
        ("bytes_per_s", "B/s"),
        ("per_s", "1/s"),
        ("bytes", "B"),
        ("_watts", "W"),
        ("_mhz", "MHz"),
        ("_joules", "J"),
        ("_mah", "mAh"),
    ];
    BY_ENDING.iter().find(|(ending, _)| format!("_{column}").ends_with(ending)).map(|(_, unit)| *unit)
}
