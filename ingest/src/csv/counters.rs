//! Gathers the readings of a chunk, so that each counter's rows are written together.

use tracelake_schema::Rows;
use tracelake_schema::tables::Counter;

use super::delimited::{Cell, Column};
use super::intervals::Owner;
use super::layout::Layout;
use super::number;
use super::timestamp::Misread;

#[derive(Default)]
pub(super) struct Readings {
    /// Time, owner and GPU of each row.
    rows: Vec<(i64, Owner, i64)>,
    /// Row by row, with NaN for no reading.
    values: Vec<f64>,
}

impl Readings {
    /// Takes all of a row's readings or, on an error, none.
    #[inline(always)]
    pub fn push<'a>(
        &mut self,
        columns: &[Column<'a>],
        row: usize,
        about: (i64, Owner, i64),
        layout: &Layout,
    ) -> Result<(), (Misread, Cell<'a>)> {
        for (column, counter) in columns.iter().zip(&layout.counters) {
            let value = match column.cell(row) {
                Cell::Empty => Ok(None),
                Cell::Float(value) if value.is_infinite() => Err(Misread::Invalid),
                Cell::Float(value) => Ok(Some(value)),
                Cell::Integer(value) => Ok(Some(value as f64)),
                Cell::Text(text) => number::read(text, counter.unit.as_deref(), layout.dialect.separator),
            };
            match value {
                Ok(value) => self.values.push(value.map_or(f64::NAN, |value| value * counter.scale)),
                Err(misread) => {
                    self.values.truncate(self.rows.len() * columns.len());
                    return Err((misread, column.cell(row)));
                }
            }
        }
        self.rows.push(about);
        Ok(())
    }

    pub fn write(&self, layout: &Layout, rows: &mut Rows) {
        rows.expect::<Counter<'_>>(self.values.len());
        let mut scope = (None, String::new());
        for (place, counter) in layout.counters.iter().enumerate() {
            let values = self.values.iter().skip(place).step_by(layout.counters.len());
            for (&(ts, (pid, tid), gpu), &value) in self.rows.iter().zip(values).filter(|(_, value)| value.is_finite())
            {
                if layout.gpu.is_some() && scope.0 != Some(gpu) {
                    scope = (Some(gpu), format!("gpu{gpu}"));
                }
                rows.push(Counter {
                    ts,
                    dur: None,
                    name: &counter.name,
                    scope: scope.0.map(|_| scope.1.as_str()),
                    value,
                    unit: counter.unit.as_deref(),
                    kind: counter.kind,
                    pid,
                    tid,
                    measure: counter.measure,
                    label: counter.label.as_deref(),
                    averaged_ns: counter.averaged_ns,
                });
            }
        }
    }
}
