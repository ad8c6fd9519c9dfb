//! Declares tables as row types, and gathers rows into columns.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, Schema, SchemaRef};

use crate::column::{ColumnBuilder, Kind};

#[derive(Debug)]
pub struct Column {
    pub name: &'static str,
    pub kind: Kind,
    pub doc: &'static str,
}

#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    pub doc: &'static str,
    /// Without `source` and `timeline`, which the writer adds.
    pub columns: &'static [Column],
}

/// A table's own columns, in order.
pub(crate) type Columns = Vec<(String, Kind)>;

impl Table {
    pub(crate) fn layout(&self) -> Columns {
        self.columns.iter().map(|column| (column.name.to_owned(), column.kind)).collect()
    }
}

pub(crate) const STAMPS: [&str; 2] = ["source", "timeline"];

/// The schema of a stored file: the stamps, then the table's own columns.
pub(crate) fn stored_schema(columns: &Columns) -> SchemaRef {
    let stamps = STAMPS.map(|name| Field::new(name, Kind::Int.data_type(), false));
    let own = columns.iter().map(|(name, kind)| Field::new(name, kind.data_type(), true));
    Arc::new(Schema::new(stamps.into_iter().chain(own).collect::<Vec<_>>()))
}

/// Adds the columns of `other` by name, widening those that both have.
pub(crate) fn merge_columns(columns: &mut Columns, other: &Columns) {
    for (name, kind) in other {
        match columns.iter_mut().find(|(known, _)| known == name) {
            Some((_, known)) => *known = known.widen(*kind),
            None => columns.push((name.clone(), *kind)),
        }
    }
}

pub trait Row {
    /// The table's place in [`crate::tables::ALL`].
    const INDEX: usize;
    const TABLE: &'static Table;
    fn append_to(&self, columns: &mut [ColumnBuilder]);
}

macro_rules! tables {
    ($(
        $(#[doc = $doc:literal])+
        $name:literal: $row:ident $(<$life:lifetime>)? {
            $($(#[doc = $column_doc:literal])+ $column:ident: $type:ty,)+
        }
    )+) => {
        enum Index { $($row),+ }

        pub const ALL: &[&Table] = &[$(<$row as Row>::TABLE),+];

        $(
            $(#[doc = $doc])+
            #[derive(Clone, Copy, Debug, Default, PartialEq)]
            pub struct $row $(<$life>)? {
                $($(#[doc = $column_doc])+ pub $column: $type,)+
            }

            impl $(<$life>)? Row for $row $(<$life>)? {
                const INDEX: usize = Index::$row as usize;
                const TABLE: &'static Table = &Table {
                    name: $name,
                    doc: concat!($($doc),+),
                    columns: &[$(Column {
                        name: stringify!($column),
                        kind: <$type as Cell>::KIND,
                        doc: concat!($($column_doc),+),
                    }),+],
                };

                #[inline(always)]
                fn append_to(&self, columns: &mut [ColumnBuilder]) {
                    if let [$($column),+] = columns {
                        $($column.push(self.$column.value());)+
                    }
                }
            }
        )+
    };
}
pub(crate) use tables;

pub fn into_batch<Name: AsRef<str>>(
    columns: impl Iterator<Item = (Name, ColumnBuilder)>,
) -> crate::Result<RecordBatch> {
    let arrays = columns.map(|(name, builder)| Ok((name, builder.finish()?, true)));
    Ok(RecordBatch::try_from_iter_with_nullable(arrays.collect::<crate::Result<Vec<_>>>()?)?)
}

/// Rows of any of the fixed tables, on their way to a writer.
#[derive(Debug, Default)]
pub struct Rows {
    by_table: [Vec<ColumnBuilder>; crate::tables::ALL.len()],
}

impl Rows {
    #[inline(always)]
    pub fn push<R: Row>(&mut self, row: R) {
        if self.by_table[R::INDEX].is_empty() {
            self.expect::<R>(256);
        }
        row.append_to(&mut self.by_table[R::INDEX]);
    }

    /// Makes room for `count` rows, ahead of a table's first.
    pub fn expect<R: Row>(&mut self, count: usize) {
        let columns = &mut self.by_table[R::INDEX];
        if columns.is_empty() {
            columns.extend(R::TABLE.columns.iter().map(|column| ColumnBuilder::new(column.kind, count)));
        }
    }

    /// Hands over the rows so far, a batch for each table that has some.
    pub fn take(&mut self) -> crate::Result<Vec<(&'static str, RecordBatch)>> {
        let tables = crate::tables::ALL.iter().zip(std::mem::take(&mut self.by_table));
        tables
            .filter(|(_, builders)| !builders.is_empty())
            .map(|(table, builders)| {
                let columns = table.columns.iter().zip(builders);
                Ok((table.name, into_batch(columns.map(|(column, builder)| (column.name, builder)))?))
            })
            .collect()
    }
}
