//! Lists of records whose fields are all integers, as Arrow arrays.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Int64Array, ListArray, StructArray};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields};

use super::integers;

fn fields(names: &[&str]) -> Fields {
    names.iter().map(|name| Field::new(*name, DataType::Int64, true)).collect()
}

fn item(names: &[&str]) -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Struct(fields(names)), true))
}

pub(super) fn list_type(names: &[&str]) -> DataType {
    DataType::List(item(names))
}

pub(super) struct ListsBuilder<const N: usize> {
    names: [&'static str; N],
    columns: [Vec<i64>; N],
    lengths: Vec<usize>,
}

impl<const N: usize> ListsBuilder<N> {
    pub fn new(names: [&'static str; N]) -> Self {
        ListsBuilder { names, columns: std::array::from_fn(|_| Vec::new()), lengths: Vec::new() }
    }

    pub fn push(&mut self, records: impl IntoIterator<Item = [i64; N]>) {
        let before = self.columns[0].len();
        for record in records {
            self.columns.iter_mut().zip(record).for_each(|(column, value)| column.push(value));
        }
        self.lengths.push(self.columns[0].len() - before);
    }

    pub fn finish(self) -> ArrayRef {
        let columns = self.columns.map(|column| Arc::new(Int64Array::from(column)) as ArrayRef);
        let records = StructArray::new(fields(&self.names), columns.to_vec(), None);
        Arc::new(ListArray::new(item(&self.names), OffsetBuffer::from_lengths(self.lengths), Arc::new(records), None))
    }
}

/// The records of one row. A null list has none.
pub(super) fn records<const N: usize>(lists: &ArrayRef, row: usize) -> impl Iterator<Item = [i64; N]> + '_ {
    let lists = lists.as_list::<i32>();
    let columns: [&[i64]; N] =
        std::array::from_fn(|field| &integers(lists.values().as_struct().column(field)).values()[..]);
    let range = if lists.is_valid(row) { lists.value_offsets()[row]..lists.value_offsets()[row + 1] } else { 0..0 };
    range.map(move |at| columns.map(|column| column[at as usize]))
}
