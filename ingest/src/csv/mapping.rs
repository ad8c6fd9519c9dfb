//! What the command line says of a CSV whose header does not explain itself.

use std::str::FromStr;

use jiff::tz::TimeZone;

#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// The column with each row's time.
    pub time: Option<String>,
    pub time_unit: Option<TimeUnit>,
    /// Of dates that state none; UTC if absent.
    pub zone: Option<Zone>,
    pub name: Option<String>,
    pub end: Option<String>,
    pub duration: Option<String>,
    pub levels: Vec<CounterSpec>,
    pub totals: Vec<CounterSpec>,
    pub deltas: Vec<CounterSpec>,
    /// What the power columns measure.
    pub domain: Option<String>,
    /// The time over which the sensor averages each reading.
    pub averaged_ns: Option<i64>,
    pub anchors: Vec<AnchorSpec>,
}

#[derive(Debug, thiserror::Error)]
#[error("write {0}")]
pub struct BadMapping(&'static str);

/// The power of ten that makes it nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct TimeUnit(pub(crate) u32);

impl FromStr for TimeUnit {
    type Err = BadMapping;

    fn from_str(text: &str) -> Result<TimeUnit, BadMapping> {
        Ok(TimeUnit(match text.trim().to_lowercase().as_str() {
            "s" | "sec" | "seconds" => 9,
            "ms" | "msec" => 6,
            "us" | "µs" | "usec" => 3,
            "ns" | "nsec" => 0,
            _ => return Err(BadMapping("s, ms, us or ns")),
        }))
    }
}

#[derive(Clone, Debug)]
pub struct Zone(pub(super) TimeZone);

impl FromStr for Zone {
    type Err = BadMapping;

    fn from_str(text: &str) -> Result<Zone, BadMapping> {
        let zone = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(text.trim());
        zone.map(Zone).map_err(|_| BadMapping("UTC, an offset such as +02:00, or a name such as Europe/Berlin"))
    }
}

/// `COLUMN[=UNIT[*SCALE]]`
#[derive(Clone, Debug)]
pub struct CounterSpec {
    pub(super) column: String,
    pub(super) unit: Option<String>,
    pub(super) scale: f64,
}

impl FromStr for CounterSpec {
    type Err = BadMapping;

    fn from_str(text: &str) -> Result<CounterSpec, BadMapping> {
        let (column, rest) = text.rsplit_once('=').unwrap_or((text, ""));
        let (unit, scale) = rest.split_once('*').unwrap_or((rest, "1"));
        let scale = scale.trim().parse().ok().filter(|scale: &f64| scale.is_finite() && *scale != 0.0);
        Ok(CounterSpec {
            column: column.to_owned(),
            unit: Some(unit.trim().to_owned()).filter(|unit| !unit.is_empty()),
            scale: scale.ok_or(BadMapping("COLUMN, COLUMN=UNIT or COLUMN=UNIT*SCALE"))?,
        })
    }
}

/// `FILE_TIME=TRUE_TIME`
#[derive(Clone, Debug)]
pub struct AnchorSpec {
    pub(super) written: String,
    pub(super) actual: String,
}

impl FromStr for AnchorSpec {
    type Err = BadMapping;

    fn from_str(text: &str) -> Result<AnchorSpec, BadMapping> {
        let (written, actual) = text.split_once('=').ok_or(BadMapping("FILE_TIME=TRUE_TIME"))?;
        Ok(AnchorSpec { written: written.trim().to_owned(), actual: actual.trim().to_owned() })
    }
}
