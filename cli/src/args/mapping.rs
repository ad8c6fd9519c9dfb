//! The options that say what a CSV's columns are.

use clap::Args;
use tracelake_ingest::{AnchorSpec, CounterSpec, Mapping, TimeUnit, Zone};

use super::values::parse_length;

const COUNTER: &str = "COLUMN[=UNIT[*SCALE]]";

#[derive(Args)]
#[command(next_help_heading = "Any CSV with a time column")]
pub struct MappingArgs {
    /// The column with each row's time: dates, or numbers. Alone, it makes every column of numbers a --counter
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The unit of times that are numbers: s, ms, us or ns [default: the one in the column's title]
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<TimeUnit>,
    /// The zone of dates that state none, as in +02:00 or Europe/Berlin [default: UTC]
    #[arg(long, allow_hyphen_values = true)]
    zone: Option<Zone>,
    /// Rows are intervals, which end at the time in this column
    #[arg(long, value_name = "COLUMN", requires = "time")]
    end: Option<String>,
    /// Rows are intervals, of the length in this column
    #[arg(long, value_name = "COLUMN", requires = "time", conflicts_with = "end")]
    duration: Option<String>,
    /// The column with the intervals' names [default: name]
    #[arg(long, value_name = "COLUMN", requires = "time")]
    name: Option<String>,
    /// A column of levels, such as watts; may be repeated. Its values times SCALE are in UNIT
    #[arg(long, value_name = COUNTER)]
    counter: Vec<CounterSpec>,
    /// A column of running totals; may be repeated
    #[arg(long, value_name = COUNTER)]
    cumulative: Vec<CounterSpec>,
    /// A column of amounts since the row before; may be repeated
    #[arg(long, value_name = COUNTER)]
    delta: Vec<CounterSpec>,
    /// What the columns in watts or joules measure [default: platform]
    #[arg(long, value_parser = ["package", "core", "gpu", "dram", "platform"])]
    domain: Option<String>,
    /// The time over which the sensor averages each reading
    #[arg(long, value_name = "DURATION", value_parser = parse_length)]
    averaged: Option<i64>,
    /// A time as the file writes it, and the true one: a date, or seconds on --clock. Give two to correct drift
    #[arg(long, value_name = "FILE_TIME=TRUE_TIME")]
    anchor: Vec<AnchorSpec>,
}

impl From<MappingArgs> for Mapping {
    fn from(args: MappingArgs) -> Mapping {
        let MappingArgs { time, time_unit, zone, end, duration, name, domain, .. } = args;
        let (levels, totals, deltas) = (args.counter, args.cumulative, args.delta);
        let (averaged_ns, anchors) = (args.averaged, args.anchor);
        Mapping { time, time_unit, zone, name, end, duration, levels, totals, deltas, domain, averaged_ns, anchors }
    }
}
