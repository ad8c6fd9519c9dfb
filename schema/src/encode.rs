//! One Parquet file, whose row groups can be encoded on any thread.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arrow::array::{Array, RecordBatch};
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnDescPtr;

use crate::error::At;
use crate::rewrite::{Stamp, conformed};
use crate::rows::{Columns, STAMPS, stored_schema};
use crate::{DataFile, Result, constant, tables};

/// Columns whose values rise or seldom repeat, so that a dictionary would not pay.
const DELTA_COLUMNS: &[&str] =
    &["function_id", "ts", "submit_ts", "dur", "queue_ns", "period", "stack", "sector", "address", "delay"];

/// To set zstd up, here and in every reader, takes longer than to handle a chunk of fewer values.
const MIN_COMPRESSED_NUMBERS: usize = 1024;
const MIN_COMPRESSED_TEXTS: usize = 256;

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
    /// For each of them: without compression, and with it. Each is made when first needed.
    factories: Vec<[OnceLock<ArrowRowGroupWriterFactory>; 2]>,
}

pub(crate) struct RowGroup {
    rows: u32,
    stamp: Stamp,
    columns: Vec<ArrowColumnChunk>,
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
        let stamps: [ColumnDescPtr; 2] = std::array::from_fn(|index| self.writer.schema_descr().column(index));
        let mut writer = self.writer.next_row_group()?;
        for (column, value) in stamps.into_iter().zip([group.stamp.source, group.stamp.timeline]) {
            let (bytes, closed) = constant::chunk(column, value, group.rows)?;
            writer.append_column(&bytes, closed)?;
        }
        for column in group.columns {
            column.append_to_row_group(&mut writer)?;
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
        let file = File::options().create(true).append(true).open(&self.path);
        file.and_then(|mut file| file.write_all(&bytes)).at(&self.path)
    }
}

impl Encoder {
    pub fn encode(&self, batches: &[RecordBatch], stamp: Stamp) -> Result<RowGroup> {
        let mut columns = Vec::with_capacity(self.factories.len());
        for (index, field) in self.fields.iter().enumerate() {
            let arrays = batches.iter().map(|batch| conformed(batch, &self.table, field, stamp.shift_ns));
            let arrays = arrays.collect::<Result<Vec<_>>>()?;
            let values: usize = arrays.iter().map(|array| array.len() - array.null_count()).sum();
            let is_compressed = match field.data_type() {
                DataType::List(_) => true,
                DataType::Utf8 => values >= MIN_COMPRESSED_TEXTS,
                _ => values >= MIN_COMPRESSED_NUMBERS,
            };
            let slot = &self.factories[index][usize::from(is_compressed)];
            let factory = match slot.get() {
                Some(factory) => factory,
                None => {
                    let alone = Arc::new(Schema::new([field.clone()]));
                    let (_, factory) = writer_of(alone, column_properties(field, is_compressed))?;
                    slot.get_or_init(|| factory)
                }
            };
            // Each column has one leaf. The index of the row group matters only for encryption.
            for mut writer in factory.create_column_writers(0)? {
                for array in &arrays {
                    compute_leaves(field, array)?.iter().try_for_each(|leaf| writer.write(leaf))?;
                }
                columns.push(writer.close()?);
            }
        }
        Ok(RowGroup { rows: batches.iter().map(|batch| batch.num_rows() as u32).sum(), stamp, columns })
    }
}

fn writer_of(
    schema: SchemaRef,
    properties: WriterPropertiesBuilder,
) -> Result<(SerializedFileWriter<Vec<u8>>, ArrowRowGroupWriterFactory)> {
    let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    Ok(ArrowWriter::try_new_with_options(Vec::new(), schema, options)?.into_serialized_writer()?)
}

fn common_properties() -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_write_batch_size(8192)
        .set_data_page_row_count_limit(usize::MAX)
        .set_dictionary_page_size_limit(4 << 20)
}

fn column_properties(field: &Field, is_compressed: bool) -> WriterPropertiesBuilder {
    let (mut properties, name) = (common_properties(), field.name().as_str());
    if is_compressed {
        properties = properties.set_compression(Compression::ZSTD(ZstdLevel::default()));
    }
    match field.data_type() {
        DataType::Int64 if DELTA_COLUMNS.contains(&name) => {
            // Rows are clustered by this and the stamps only, so no other range would let a reader skip any.
            if name == "ts" {
                properties = properties.set_statistics_enabled(EnabledStatistics::Chunk);
            }
            properties.set_dictionary_enabled(false).set_encoding(Encoding::DELTA_BINARY_PACKED)
        }
        // Stacks share long runs of frames, which zstd finds only in whole bytes.
        DataType::List(_) if name == "locations" => properties.set_dictionary_enabled(false),
        _ => properties,
    }
}
