//! One Parquet file, whose row groups can be encoded on any thread.

use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use arrow::datatypes::{FieldRef, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::file::properties::WriterPropertiesBuilder;
use parquet::file::writer::SerializedFileWriter;

use crate::constant::Constant;
use crate::error::At;
use crate::packing::{Packing, common_properties};
use crate::rewrite::{Stamp, conformed};
use crate::rows::{Columns, STAMPS, stored_schema};
use crate::{DataFile, Result, tables};

const WRITE_BACK_BYTES: usize = 128 << 10;

pub(crate) struct ParquetFile {
    path: PathBuf,
    entry: DataFile,
    /// Writes to memory, which is moved to the file after each row group: a trace can have more
    /// tables than a process may have open files.
    writer: SerializedFileWriter<Vec<u8>>,
    pub encoder: Arc<Encoder>,
}

pub(crate) struct Encoder {
    table: String,
    /// Those after the stamps.
    fields: Vec<FieldRef>,
    /// For each of them, made when first needed.
    factories: Vec<[OnceLock<ArrowRowGroupWriterFactory>; Packing::COUNT]>,
}

pub(crate) struct RowGroup {
    rows: u32,
    columns: Vec<Chunk>,
}

enum Chunk {
    Constant(Constant),
    Encoded(Box<ArrowColumnChunk>),
}

impl ParquetFile {
    pub fn create(result: &Path, table: &str, name: String, columns: &Columns) -> Result<ParquetFile> {
        let schema = stored_schema(columns);
        let (writer, _) = writer_of(schema.clone(), common_properties())?;
        let fields = schema.fields()[STAMPS.len()..].to_vec();
        let factories = fields.iter().map(|_| Default::default()).collect();
        let encoder = Arc::new(Encoder { table: table.to_owned(), fields, factories });
        let columns = if tables::find(table).is_some() { Vec::new() } else { columns.clone() };
        let entry = DataFile { table: table.to_owned(), name, source: None, rows: 0, bytes: 0, columns };
        let folder = result.join(table);
        fs::create_dir_all(&folder).at(&folder)?;
        Ok(ParquetFile { path: entry.path(result), entry, writer, encoder })
    }

    pub fn append(&mut self, group: RowGroup) -> Result<()> {
        let columns = self.writer.schema_descr().columns().to_vec();
        let mut writer = self.writer.next_row_group()?;
        for (column, chunk) in columns.into_iter().zip(group.columns) {
            match chunk {
                Chunk::Constant(value) => {
                    let (bytes, closed) = value.chunk(column, group.rows)?;
                    writer.append_column(&bytes, closed)?;
                }
                Chunk::Encoded(chunk) => chunk.append_to_row_group(&mut writer)?,
            }
        }
        writer.close()?;
        self.entry.rows += u64::from(group.rows);
        self.spill()
    }

    pub fn close(mut self) -> Result<DataFile> {
        self.writer.finish()?;
        self.spill()?;
        Ok(self.entry)
    }

    fn spill(&mut self) -> Result<()> {
        let bytes = std::mem::take(self.writer.inner_mut());
        self.entry.bytes += bytes.len() as u64;
        let mut file = File::options().create(true).append(true).open(&self.path).at(&self.path)?;
        file.write_all(&bytes).at(&self.path)?;
        if bytes.len() >= WRITE_BACK_BYTES {
            begin_write_back(&file);
        }
        Ok(())
    }
}

/// Lets the disk work while the cores do, so that the commit has little to wait for. Its sync reports any error.
fn begin_write_back(file: &File) {
    // SAFETY: the call takes no pointers, and the file is open.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

impl Encoder {
    pub fn encode(&self, batches: &[RecordBatch], stamp: Stamp) -> Result<RowGroup> {
        let mut columns = Vec::from([stamp.source, stamp.timeline].map(|value| Chunk::Constant(Constant::int(value))));
        for (index, field) in self.fields.iter().enumerate() {
            let arrays = batches.iter().map(|batch| conformed(batch, &self.table, field, stamp.shift_ns));
            let arrays = arrays.collect::<Result<Vec<_>>>()?;
            if let Some(value) = Constant::of(&arrays) {
                columns.push(Chunk::Constant(value));
                continue;
            }
            let packing = Packing::of(field, &arrays);
            let slot = &self.factories[index][packing.index()];
            let factory = match slot.get() {
                Some(factory) => factory,
                None => {
                    let alone = Arc::new(Schema::new([field.clone()]));
                    let (_, factory) = writer_of(alone, packing.properties(field))?;
                    slot.get_or_init(|| factory)
                }
            };
            // Each column has one leaf. The index of the row group matters only for encryption.
            for mut writer in factory.create_column_writers(0)? {
                for array in &arrays {
                    compute_leaves(field, array)?.iter().try_for_each(|leaf| writer.write(leaf))?;
                }
                columns.push(Chunk::Encoded(Box::new(writer.close()?)));
            }
        }
        Ok(RowGroup { rows: batches.iter().map(|batch| batch.num_rows() as u32).sum(), columns })
    }
}

fn writer_of(
    schema: SchemaRef,
    properties: WriterPropertiesBuilder,
) -> Result<(SerializedFileWriter<Vec<u8>>, ArrowRowGroupWriterFactory)> {
    let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    Ok(ArrowWriter::try_new_with_options(Vec::new(), schema, options)?.into_serialized_writer()?)
}

#[cfg(test)]
mod tests {
    use arrow::compute::concat_batches;
    use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

    use super::*;
    use crate::{ColumnBuilder, Kind, Value, into_batch};

    #[test]
    fn rows_come_back_however_much_their_values_repeat() {
        let columns: Columns = [("id", Kind::Int), ("dur", Kind::Int), ("value", Kind::Float), ("name", Kind::Text)]
            .map(|(name, kind)| (name.into(), kind))
            .into();
        let (mut random, folder) = (fastrand::Rng::with_seed(12), tempfile::tempdir().unwrap());
        for round in 0..300 {
            let mut batch = |_| {
                let rows = [1, 2, 3, 1500][random.usize(..4)];
                let mut column = |kind| {
                    let (mut builder, distinct) =
                        (ColumnBuilder::new(kind, rows), [1, 1, 3, 1 << 40][random.usize(..4)]);
                    let null_share = [0, 0, 1, 2][random.usize(..4)];
                    for _ in 0..rows {
                        let number = random.i64(1..=distinct);
                        // Texts that differ only in length look alike end to end.
                        let text =
                            if distinct > 3 { number.to_string() } else { "a".repeat(number as usize - round % 2) };
                        builder.push(match kind {
                            _ if random.u8(..2) < null_share => Value::Null,
                            Kind::Int => Value::Int(number * [-1, 1000][round % 2]),
                            Kind::Float => Value::Float(number as f64 / 3.0),
                            _ => Value::Text(&text),
                        });
                    }
                    builder
                };
                into_batch(columns.iter().map(|(name, kind)| (name, column(*kind)))).unwrap()
            };
            let batches: Vec<_> = (0..1 + round % 3).map(&mut batch).collect();
            let mut file = ParquetFile::create(folder.path(), "table", round.to_string(), &columns).unwrap();
            file.append(file.encoder.encode(&batches, Stamp::default()).unwrap()).unwrap();
            let stored = File::open(file.close().unwrap().path(folder.path())).unwrap();
            let mut reader =
                ParquetRecordBatchReaderBuilder::try_new(stored).unwrap().with_batch_size(5000).build().unwrap();
            let written = concat_batches(batches[0].schema_ref(), &batches).unwrap();
            assert_eq!(reader.next().unwrap().unwrap().columns()[STAMPS.len()..], *written.columns());
        }
    }
}
