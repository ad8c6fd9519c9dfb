//! Power rails and the battery.

use foldhash::HashMap;
use tracelake_schema::tables::Counter;

use super::wire::Fields;
use crate::diagnostics::Trouble;
use crate::power::measure;
use crate::sink::Sink;

#[derive(Default)]
pub(super) struct Power {
    /// By index: the rail, and the part of the device that it feeds. They come once.
    rails: HashMap<i64, (String, String)>,
}

impl Power {
    pub fn add_rails(&mut self, rails: Fields<'_>, packet_ts: Option<i64>, sink: &mut Sink<'_>) {
        for rail in rails.all(1).map(|rail| rail.fields()) {
            let text = |id| rail.text(id).unwrap_or_default().into_owned();
            self.rails.insert(rail.int(1).unwrap_or(0), (text(2), text(3)));
        }
        for reading in rails.all(2).map(|reading| reading.fields()) {
            let ts = reading.int(2).map_or(packet_ts, |ms| ms.checked_mul(1_000_000));
            let Some(((ts, energy), (name, part))) =
                ts.zip(reading.int(3)).zip(self.rails.get(&reading.int(1).unwrap_or(0)))
            else {
                sink.diagnostics.count(Trouble::BadRecord, 1);
                continue;
            };
            sink.recording.has_power = true;
            sink.rows.push(Counter {
                ts,
                name,
                scope: Some(part.as_str()).filter(|part| !part.is_empty()),
                value: energy as f64,
                unit: Some("µJ"),
                kind: "cumulative",
                measure: Some(measure::POWER),
                label: Some("rail"),
                ..Counter::default()
            });
        }
    }

    pub fn add_battery(&self, battery: Fields<'_>, ts: Option<i64>, sink: &mut Sink<'_>) {
        let Some(ts) = ts else { return sink.diagnostics.count(Trouble::BadRecord, 1) };
        let number = |id| battery.int(id).map(|number| number as f64);
        let percent = battery.int(2).map(|bits| f32::from_bits(bits as u32).into());
        let scope = battery.text(5);
        for (label, unit, value) in [
            ("charge", "µAh", number(1)),
            ("capacity", "%", percent),
            ("current", "µA", number(3)),
            ("voltage", "µV", number(7)),
        ] {
            let Some(value) = value else { continue };
            sink.recording.has_power = true;
            sink.rows.push(Counter {
                ts,
                name: &format!("battery {label}"),
                scope: scope.as_deref(),
                value,
                unit: Some(unit),
                kind: "level",
                measure: Some(measure::BATTERY),
                label: Some(label),
                ..Counter::default()
            });
        }
    }
}
