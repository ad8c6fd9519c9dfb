//! The types that a column can have, and how one is filled.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, BooleanBufferBuilder, Float64Array, Int64Array, ListArray, StringArray};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, FieldRef};
use arrow::error::ArrowError;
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

fn list_item() -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Int64, false))
}

impl Kind {
    pub fn data_type(self) -> DataType {
        match self {
            Kind::Bool => DataType::Boolean,
            Kind::Int => DataType::Int64,
            Kind::Float => DataType::Float64,
            Kind::Text => DataType::Utf8,
            Kind::IntList => DataType::List(list_item()),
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

/// Plain vectors: appending a cell is the innermost step of every reader.
#[derive(Debug)]
pub struct ColumnBuilder {
    kind: Kind,
    /// Integers and booleans, the bits of floats, or the items of lists.
    numbers: Vec<i64>,
    text: String,
    /// For text and lists: 0, then where each row ends.
    ends: Vec<i32>,
    null_rows: Vec<u32>,
}

impl ColumnBuilder {
    pub fn new(kind: Kind, rows: usize) -> ColumnBuilder {
        let (mut ends, mut numbers) = (Vec::new(), Vec::new());
        match kind {
            Kind::Text | Kind::IntList => {
                ends.reserve(rows + 1);
                ends.push(0);
            }
            _ => numbers.reserve(rows),
        }
        let text = String::with_capacity(if kind == Kind::Text { rows * 8 } else { 0 });
        ColumnBuilder { kind, numbers, text, ends, null_rows: Vec::new() }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn rows(&self) -> usize {
        self.ends.len().checked_sub(1).unwrap_or(self.numbers.len())
    }

    /// Appends a value. If it is of another kind, the column widens to hold both.
    #[inline(always)]
    pub fn push(&mut self, value: Value<'_>) {
        match (value, self.kind) {
            (Value::Int(number), Kind::Int) => self.numbers.push(number),
            (Value::Bool(flag), Kind::Bool) => self.numbers.push(flag.into()),
            (Value::Float(number), Kind::Float) => self.numbers.push(number.to_bits() as i64),
            (Value::Text(text), Kind::Text) => {
                self.text.push_str(text);
                self.ends.push(self.text.len() as i32);
            }
            (Value::IntList(items), Kind::IntList) => {
                self.numbers.extend_from_slice(items);
                self.ends.push(self.numbers.len() as i32);
            }
            (Value::Null, _) => {
                self.null_rows.push(self.rows() as u32);
                match self.ends.last() {
                    Some(&end) => self.ends.push(end),
                    None => self.numbers.push(0),
                }
            }
            _ => self.push_other_kind(value),
        }
    }

    #[inline(never)]
    fn push_other_kind(&mut self, value: Value<'_>) {
        let kind = value.kind().map_or(self.kind, |kind| self.kind.widen(kind));
        if kind != self.kind {
            let narrow = std::mem::replace(self, ColumnBuilder::new(kind, self.rows()));
            (0..narrow.rows()).for_each(|row| self.push(narrow.value(row)));
        }
        match (kind, value) {
            (Kind::Float, Value::Int(number)) => self.push(Value::Float(number as f64)),
            (Kind::Text, _) => self.push(Value::Text(&value.to_string())),
            _ => self.push(value),
        }
    }

    fn value(&self, row: usize) -> Value<'_> {
        let range = || self.ends[row] as usize..self.ends[row + 1] as usize;
        match self.kind {
            _ if self.null_rows.binary_search(&(row as u32)).is_ok() => Value::Null,
            Kind::Bool => Value::Bool(self.numbers[row] != 0),
            Kind::Int => Value::Int(self.numbers[row]),
            Kind::Float => Value::Float(f64::from_bits(self.numbers[row] as u64)),
            Kind::Text => Value::Text(&self.text[range()]),
            Kind::IntList => Value::IntList(&self.numbers[range()]),
        }
    }

    pub fn finish(self) -> Result<ArrayRef, ArrowError> {
        let rows = self.rows();
        let nulls = match self.null_rows.len() {
            0 => None,
            count if count == rows => Some(NullBuffer::new_null(rows)),
            _ => {
                let mut valid = BooleanBufferBuilder::new(rows);
                valid.append_n(rows, true);
                self.null_rows.iter().for_each(|&row| valid.set_bit(row as usize, false));
                Some(NullBuffer::new(valid.finish()))
            }
        };
        if self.text.len().max(self.numbers.len()) > i32::MAX as usize {
            return Err(ArrowError::OffsetOverflowError(self.text.len().max(self.numbers.len())));
        }
        Ok(match self.kind {
            Kind::Bool => Arc::new(BooleanArray::new(self.numbers.iter().map(|&flag| flag != 0).collect(), nulls)),
            Kind::Int => Arc::new(Int64Array::new(self.numbers.into(), nulls)),
            Kind::Float => Arc::new(Float64Array::new(Buffer::from_vec(self.numbers).into(), nulls)),
            Kind::Text => Arc::new(StringArray::try_new(
                OffsetBuffer::new(self.ends.into()),
                self.text.into_bytes().into(),
                nulls,
            )?),
            Kind::IntList => {
                let items = Arc::new(Int64Array::from(self.numbers));
                Arc::new(ListArray::try_new(list_item(), OffsetBuffer::new(self.ends.into()), items, nulls)?)
            }
        })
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
        let array = column.finish().unwrap();
        let cells: Vec<_> = array.as_string::<i32>().iter().collect();
        assert_eq!(cells, [Some("1"), None, Some("2.5"), Some("x"), Some("4")]);
    }
}
