//! The rows of one kind of event, with a column for each field that turns up.

use arrow::array::RecordBatch;
use tracelake_schema::{ColumnBuilder, Kind, Value, into_batch};

use super::gpu::GpuKind;
use super::known::{Known, MAX_FIELDS, Values};
use super::{Event, Field, UNKNOWN_CPU};
use crate::chunks::is_same;

/// Further fields go into `message`, so that free text with many `=` cannot make a table of any width.
const MAX_COLUMNS: usize = 128;
const COMMON: [(&str, Kind); 4] =
    [("ts", Kind::Int), ("cpu", Kind::Int), ("tid", Kind::Int), ("common_comm", Kind::Text)];

pub(super) struct EventTable {
    pub name: String,
    pub known: Option<Known>,
    pub gpu: Option<GpuKind>,
    rows: usize,
    /// The common columns, then those of a known event, then the rest.
    columns: Vec<Column>,
    fixed: usize,
    /// The key and column of the field at each position, last time. Lines of one event rarely differ.
    positions: Vec<(String, Option<usize>)>,
}

struct Column {
    name: String,
    builder: ColumnBuilder,
}

impl EventTable {
    pub fn new(event: &Event<'_>) -> EventTable {
        let known = Known::of(event.name, matches!(event.fields, [("vector", _)]));
        let slots = known.map_or(&[][..], Known::slots).iter().map(|slot| (slot.name, slot.kind));
        let column =
            |(name, kind): (&str, Kind)| Column { name: name.to_owned(), builder: ColumnBuilder::new(kind, 512) };
        let columns: Vec<_> = COMMON.into_iter().chain(slots).map(column).collect();
        EventTable {
            name: event.name.to_owned(),
            known,
            gpu: GpuKind::of(event.name),
            rows: 0,
            fixed: columns.len(),
            columns,
            positions: Vec::new(),
        }
    }

    /// Finds each field's column, and returns the values of the known ones in their order.
    #[inline]
    pub fn arrange<'a>(&mut self, fields: &[Field<'a>]) -> Values<'a> {
        let mut values = [Value::Null; MAX_FIELDS];
        for (position, &(key, value)) in fields.iter().enumerate() {
            if self.positions.get(position).is_none_or(|(known, _)| !is_same(known, key)) {
                let column = self.column_for(key, value);
                self.positions.resize(self.positions.len().max(position + 1), Default::default());
                self.positions[position] = (key.to_owned(), column);
            }
            if let Some(column) = self.positions[position].1.filter(|&column| column < self.fixed) {
                values[column - COMMON.len()] = value;
            }
        }
        values
    }

    fn column_for(&mut self, key: &str, value: Value<'_>) -> Option<usize> {
        let slots = self.known.map_or(&[][..], Known::slots);
        if let Some(slot) = slots.iter().position(|slot| slot.name == key || slot.alias == key) {
            return Some(COMMON.len() + slot);
        }
        // SQL folds names to lower case.
        let mut name = key.to_ascii_lowercase();
        let taken = self.columns[..self.fixed].iter().any(|column| column.name == name);
        if taken || name == "source" || name == "timeline" {
            name.insert_str(0, "field_");
        }
        self.columns.iter().position(|column| column.name == name).or_else(|| {
            (self.columns.len() < MAX_COLUMNS || name == "message").then(|| {
                self.columns.push(Column { name, builder: ColumnBuilder::new(value.kind().unwrap_or(Kind::Int), 0) });
                self.columns.len() - 1
            })
        })
    }

    /// Appends the event that was last arranged.
    #[inline]
    pub fn push(&mut self, event: &Event<'_>, known: &Values<'_>) {
        let [ts, cpu, tid, comm, slots @ ..] = &mut self.columns[..self.fixed] else { return };
        let context = &event.context;
        ts.builder.push(Value::Int(context.ts));
        cpu.builder.push(if context.cpu == UNKNOWN_CPU { Value::Null } else { Value::Int(context.cpu.into()) });
        tid.builder.push(Value::Int(context.tid.into()));
        comm.builder.push(event.comm.map_or(Value::Null, Value::Text));
        for (Column { builder, .. }, value) in slots.iter_mut().zip(known) {
            match (builder.kind(), value) {
                (Kind::Int, Value::Int(number)) => builder.push(Value::Int(*number)),
                (Kind::Text, Value::Text(text)) => builder.push(Value::Text(text)),
                // A known event keeps its types, whatever a damaged line holds.
                (Kind::Int, _) => builder.push(Value::Null),
                _ => builder.push(*value),
            }
        }
        if self.columns.len() > self.fixed {
            self.push_other_fields(event.fields);
        }
        self.rows += 1;
    }

    fn push_other_fields(&mut self, fields: &[Field<'_>]) {
        let mut homeless = String::new();
        for (&(key, value), (_, column)) in fields.iter().zip(&self.positions) {
            match *column {
                Some(column) if column < self.fixed => {}
                Some(column) if self.columns[column].builder.rows() <= self.rows => {
                    self.columns[column].set(self.rows, value)
                }
                // Past the limit, or a key that the event has twice.
                _ => homeless += &format!("{key}={value} "),
            }
        }
        if !homeless.is_empty() {
            let text = Value::Text(homeless.trim_end());
            let column = self.column_for("more_fields", text).or_else(|| self.column_for("message", text));
            if let Some(column) =
                column.map(|column| &mut self.columns[column]).filter(|column| column.builder.rows() <= self.rows)
            {
                column.set(self.rows, text);
            }
        }
    }

    pub fn finish(mut self) -> tracelake_schema::Result<(String, RecordBatch)> {
        self.columns[self.fixed..].iter_mut().for_each(|column| column.fill_to(self.rows));
        Ok((self.name, into_batch(self.columns.into_iter().map(|column| (column.name, column.builder)))?))
    }
}

impl Column {
    fn set(&mut self, row: usize, value: Value<'_>) {
        self.fill_to(row);
        self.builder.push(value);
    }

    fn fill_to(&mut self, rows: usize) {
        (self.builder.rows()..rows).for_each(|_| self.builder.push(Value::Null));
    }
}
