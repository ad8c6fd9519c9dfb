//! The types that a column can have, and how one is filled.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanBuilder, Float64Builder, Int64Builder, ListBuilder, StringBuilder};
use arrow::datatypes::{DataType, Field};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Bool,
    Int,
    Float,
    Text,
    IntList,
}

impl Kind {
    pub fn data_type(self) -> DataType {
        match self {
            Kind::Bool => DataType::Boolean,
            Kind::Int => DataType::Int64,
            Kind::Float => DataType::Float64,
            Kind::Text => DataType::Utf8,
            Kind::IntList => DataType::List(Arc::new(Field::new_list_field(DataType::Int64, true))),
        }
    }

    pub(crate) fn of(data_type: &DataType) -> Kind {
        match data_type {
            DataType::Boolean => Kind::Bool,
            DataType::Int64 => Kind::Int,
            DataType::Float64 => Kind::Float,
            DataType::List(_) => Kind::IntList,
            _ => Kind::Text,
        }
    }

    /// The narrowest kind that holds the values of both.
    pub fn widen(self, other: Kind) -> Kind {
        match (self, other) {
            _ if self == other => self,
            (Kind::Int, Kind::Float) | (Kind::Float, Kind::Int) => Kind::Float,
            _ => Kind::Text,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
    IntList(&'a [i64]),
}

impl Value<'_> {
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Value::Null => None,
            Value::Bool(_) => Some(Kind::Bool),
            Value::Int(_) => Some(Kind::Int),
            Value::Float(_) => Some(Kind::Float),
            Value::Text(_) => Some(Kind::Text),
            Value::IntList(_) => Some(Kind::IntList),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => Ok(()),
            Value::Bool(flag) => flag.fmt(out),
            Value::Int(number) => number.fmt(out),
            Value::Float(number) => number.fmt(out),
            Value::Text(text) => text.fmt(out),
            Value::IntList(list) => write!(out, "{list:?}"),
        }
    }
}

/// A Rust type that a field of a row may have.
pub trait Cell {
    const KIND: Kind;
    fn value(&self) -> Value<'_>;
}

macro_rules! cells {
    ($($type:ty => $kind:ident),*) => {$(
        impl Cell for $type {
            const KIND: Kind = Kind::$kind;
            #[inline(always)]
            fn value(&self) -> Value<'_> {
                Value::$kind(*self)
            }
        }
    )*};
}

cells!(bool => Bool, i64 => Int, f64 => Float, &str => Text, &[i64] => IntList);

impl<T: Cell> Cell for Option<T> {
    const KIND: Kind = T::KIND;
    #[inline(always)]
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, Cell::value)
    }
}

#[derive(Debug)]
pub enum ColumnBuilder {
    Bool(BooleanBuilder),
    Int(Int64Builder),
    Float(Float64Builder),
    Text(StringBuilder),
    IntList(ListBuilder<Int64Builder>),
}

impl ColumnBuilder {
    pub fn new(kind: Kind, rows: usize) -> ColumnBuilder {
        match kind {
            Kind::Bool => ColumnBuilder::Bool(BooleanBuilder::with_capacity(rows)),
            Kind::Int => ColumnBuilder::Int(Int64Builder::with_capacity(rows)),
            Kind::Float => ColumnBuilder::Float(Float64Builder::with_capacity(rows)),
            Kind::Text => ColumnBuilder::Text(StringBuilder::with_capacity(rows, rows * 8)),
            Kind::IntList => ColumnBuilder::IntList(ListBuilder::with_capacity(Int64Builder::new(), rows)),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            ColumnBuilder::Bool(_) => Kind::Bool,
            ColumnBuilder::Int(_) => Kind::Int,
            ColumnBuilder::Float(_) => Kind::Float,
            ColumnBuilder::Text(_) => Kind::Text,
            ColumnBuilder::IntList(_) => Kind::IntList,
        }
    }

    /// Appends a value. If it is of another kind, the column widens to hold both.
    #[inline(always)]
    pub fn push(&mut self, value: Value<'_>) {
        match (&mut *self, value) {
            (ColumnBuilder::Bool(column), Value::Bool(value)) => column.append_value(value),
            (ColumnBuilder::Int(column), Value::Int(value)) => column.append_value(value),
            (ColumnBuilder::Float(column), Value::Float(value)) => column.append_value(value),
            (ColumnBuilder::Text(column), Value::Text(value)) => column.append_value(value),
            (ColumnBuilder::IntList(column), Value::IntList(values)) => {
                column.values().append_slice(values);
                column.append(true);
            }
            (_, Value::Null) => self.push_null(),
            _ => self.push_other_kind(value),
        }
    }

    fn push_null(&mut self) {
        match self {
            ColumnBuilder::Bool(column) => column.append_null(),
            ColumnBuilder::Int(column) => column.append_null(),
            ColumnBuilder::Float(column) => column.append_null(),
            ColumnBuilder::Text(column) => column.append_null(),
            ColumnBuilder::IntList(column) => column.append_null(),
        }
    }

    #[inline(never)]
    fn push_other_kind(&mut self, value: Value<'_>) {
        let kind = value.kind().map_or(self.kind(), |kind| self.kind().widen(kind));
        if kind != self.kind() {
            let mut wider = ColumnBuilder::new(kind, 0);
            let mut keep = |value: Option<Value<'_>>| wider.push(value.unwrap_or(Value::Null));
            match self {
                ColumnBuilder::Bool(old) => old.finish().iter().for_each(|old| keep(old.map(Value::Bool))),
                ColumnBuilder::Int(old) => old.finish().iter().for_each(|old| keep(old.map(Value::Int))),
                ColumnBuilder::Float(old) => old.finish().iter().for_each(|old| keep(old.map(Value::Float))),
                ColumnBuilder::Text(_) | ColumnBuilder::IntList(_) => {
                    unreachable!("text is widest, and lists are declared")
                }
            }
            *self = wider;
        }
        match (kind, value) {
            (Kind::Float, Value::Int(number)) => self.push(Value::Float(number as f64)),
            (Kind::Text, _) => self.push(Value::Text(&value.to_string())),
            _ => self.push(value),
        }
    }

    pub fn finish(&mut self) -> ArrayRef {
        match self {
            ColumnBuilder::Bool(column) => Arc::new(column.finish()),
            ColumnBuilder::Int(column) => Arc::new(column.finish()),
            ColumnBuilder::Float(column) => Arc::new(column.finish()),
            ColumnBuilder::Text(column) => Arc::new(column.finish()),
            ColumnBuilder::IntList(column) => Arc::new(column.finish()),
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::AsArray;

    use super::*;

    #[test]
    fn a_column_widens_and_keeps_what_it_held() {
        let mut column = ColumnBuilder::new(Kind::Int, 0);
        for value in [Value::Int(1), Value::Null, Value::Float(2.5), Value::Text("x"), Value::Int(4)] {
            column.push(value);
        }
        let array = column.finish();
        let cells: Vec<_> = array.as_string::<i32>().iter().collect();
        assert_eq!(cells, [Some("1"), None, Some("2.5"), Some("x"), Some("4")]);
    }
}
