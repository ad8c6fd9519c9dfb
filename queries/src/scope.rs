//! What a report is asked to look at: filters, a time range, a grouping and thresholds.

use std::str::FromStr;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringViewArray};
use datafusion::arrow::error::ArrowError;
use tracelake_schema::time::parse_duration;

use crate::Error;

/// Keys that choose threads. With `=`, they name the workload.
pub(crate) const THREAD_KEYS: &[&str] = &["process", "pid", "thread", "tid"];
/// Keys that every report takes, beside those.
pub(crate) const TIMELINE_KEYS: &[&str] = &["host", "timeline"];
const NUMERIC_KEYS: &[&str] = &["pid", "tid", "cpu", "timeline", "line", "irq"];

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub(crate) filters: Vec<Filter>,
    pub(crate) time: Option<TimeRange>,
    pub(crate) settings: Settings,
    /// The tables that filters on other keys than the common ones apply to.
    pub(crate) subjects: &'static [&'static str],
    /// The slot in the SQL, and the columns that go there.
    pub(crate) grouping: Option<(&'static str, Vec<&'static str>)>,
}

#[derive(Clone, Debug)]
pub struct Filter {
    pub(crate) key: String,
    pub(crate) value: FilterValue,
    pub(crate) is_negated: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum FilterValue {
    Number(i64),
    Text(String),
}

/// One spelling for `Source-File` and `file`.
pub(crate) fn key_name(key: &str) -> String {
    let key = key.trim().to_lowercase().replace('-', "_");
    match key.as_str() {
        "source_file" => "file",
        "source_line" => "line",
        "process_id" => "pid",
        "thread_id" => "tid",
        other => other,
    }
    .to_owned()
}

impl Filter {
    pub fn key(&self) -> &str {
        &self.key
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Filter, Error> {
        let (key, value) =
            text.split_once('=').ok_or_else(|| Error::Usage("write KEY=VALUE or KEY!=VALUE".to_owned()))?;
        let (is_negated, key) = (key.ends_with('!'), key_name(key.trim_end_matches('!')));
        let value = match value.trim().parse() {
            _ if !NUMERIC_KEYS.contains(&key.as_str()) => FilterValue::Text(value.trim().to_owned()),
            Ok(number) => FilterValue::Number(number),
            Err(_) => return Err(Error::Usage(format!("{key} takes a number"))),
        };
        Ok(Filter { key, value, is_negated })
    }
}

/// In nanoseconds from the start of each timeline.
#[derive(Clone, Copy, Debug)]
pub struct TimeRange {
    pub(crate) from: i64,
    pub(crate) to: i64,
}

impl FromStr for TimeRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<TimeRange, Error> {
        let usage = |message: String| Error::Usage(message);
        let (from, to) =
            text.split_once(':').ok_or_else(|| usage("write FROM:TO, as in 1.5:3 or 200ms:".to_owned()))?;
        let end = |text: &str, open| {
            if text.trim().is_empty() { Ok(open) } else { parse_duration(text).map_err(|bad| usage(bad.to_string())) }
        };
        let range = TimeRange { from: end(from, i64::MIN)?, to: end(to, i64::MAX)? };
        if range.from < range.to { Ok(range) } else { Err(usage("the range must end after it starts".to_owned())) }
    }
}

/// The one row of the `settings` table.
#[derive(Clone, Debug)]
pub struct Settings {
    pub launch_gap_ns: i64,
    pub gpu_bound_percent: f64,
    pub gpu_mixed_percent: f64,
    pub io_bound_percent: f64,
    pub io_fast_ns: i64,
    pub io_slow_ns: i64,
    pub slow_frame_rate: f64,
    pub fast_frame_rate: f64,
    /// The smallest branch that `top_down` keeps.
    pub min_percent: f64,
    /// The parts into which charts cut the time.
    pub bins: i64,
    pub event: Option<String>,
    pub function: Option<String>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            launch_gap_ns: 50_000,
            gpu_bound_percent: 80.0,
            gpu_mixed_percent: 50.0,
            io_bound_percent: 200.0 / 3.0,
            io_fast_ns: 1_000_000,
            io_slow_ns: 30_000_000,
            slow_frame_rate: 40.0,
            fast_frame_rate: 100.0,
            min_percent: 0.5,
            bins: 4000,
            event: None,
            function: None,
        }
    }
}

impl Scope {
    pub fn new(filters: Vec<Filter>, time: Option<TimeRange>, settings: Settings) -> Scope {
        Scope { filters, time, settings, subjects: &[], grouping: None }
    }

    pub fn with_settings(self, change: impl FnOnce(&mut Settings)) -> Scope {
        let mut scope = self;
        change(&mut scope.settings);
        scope
    }

    pub(crate) fn settings_row(&self) -> Result<RecordBatch, ArrowError> {
        let settings = &self.settings;
        let int = |value: i64| Arc::new(Int64Array::from(vec![value])) as ArrayRef;
        let float = |value: f64| Arc::new(Float64Array::from(vec![value])) as ArrayRef;
        let text = |value: &Option<String>| Arc::new(StringViewArray::from(vec![value.as_deref()])) as ArrayRef;
        let names_workload =
            self.filters.iter().any(|filter| !filter.is_negated && THREAD_KEYS.contains(&filter.key.as_str()));
        RecordBatch::try_from_iter([
            ("launch_gap_ns", int(settings.launch_gap_ns)),
            ("gpu_bound_percent", float(settings.gpu_bound_percent)),
            ("gpu_mixed_percent", float(settings.gpu_mixed_percent)),
            ("io_bound_percent", float(settings.io_bound_percent)),
            ("io_fast_ns", int(settings.io_fast_ns)),
            ("io_slow_ns", int(settings.io_slow_ns)),
            ("slow_frame_rate", float(settings.slow_frame_rate)),
            ("fast_frame_rate", float(settings.fast_frame_rate)),
            ("min_percent", float(settings.min_percent)),
            ("bins", int(settings.bins)),
            ("chosen_event", text(&settings.event)),
            ("chosen_function", text(&settings.function)),
            ("filter_names_workload", Arc::new(BooleanArray::from(vec![names_workload]))),
        ])
    }
}
