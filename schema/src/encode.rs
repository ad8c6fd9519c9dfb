//! One Parquet file, whose row groups can be encoded on any thread.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnPath;

use crate::error::At;
use crate::rows::{Columns, stored_schema};
use crate::{DataFile, Result, tables};

/// Columns whose values rise or seldom repeat, so that a dictionary would not pay.
const DELTA_COLUMNS: &[&str] = &[
    "source",
    "timeline",
    "function_id",
    "ts",
    "submit_ts",
    "dur",
    "queue_ns",
    "period",
    "stack",
    "sector",
    "address",
    "delay",
];

pub(crate) struct ParquetFile {
    path: PathBuf,
    entry: DataFile,
    /// Writes to memory, which is moved to the file after each row group: a trace can have more
    /// tables than a process may have open files.
    writer: SerializedFileWriter<Vec<u8>>,
    pub encoder: Arc<Encoder>,
}

pub(crate) struct Encoder {
    pub schema: SchemaRef,
    factory: ArrowRowGroupWriterFactory,
}

pub(crate) struct RowGroup {
    rows: usize,
    columns: Vec<ArrowColumnChunk>,
}

impl ParquetFile {
    pub fn create(result: &Path, table: &str, name: String, columns: &Columns) -> Result<ParquetFile> {
        let schema = stored_schema(columns);
        let options = ArrowWriterOptions::new().with_properties(properties(&schema)).with_skip_arrow_metadata(true);
        let (writer, factory) =
            ArrowWriter::try_new_with_options(Vec::new(), schema.clone(), options)?.into_serialized_writer()?;
        let columns = if tables::find(table).is_some() { Vec::new() } else { columns.clone() };
        let entry = DataFile { table: table.to_owned(), name, source: None, rows: 0, bytes: 0, columns };
        let folder = result.join(table);
        fs::create_dir_all(&folder).at(&folder)?;
        Ok(ParquetFile { path: entry.path(result), entry, writer, encoder: Arc::new(Encoder { schema, factory }) })
    }

    pub fn append(&mut self, group: RowGroup) -> Result<()> {
        let mut writer = self.writer.next_row_group()?;
        for column in group.columns {
            column.append_to_row_group(&mut writer)?;
        }
        writer.close()?;
        self.entry.rows += group.rows as u64;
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
    /// The batches have the file's schema.
    pub fn encode(&self, batches: &[RecordBatch]) -> Result<RowGroup> {
        // The index of the row group matters only for encryption.
        let writers = self.factory.create_column_writers(0)?;
        let mut columns = Vec::with_capacity(writers.len());
        for (index, (mut writer, field)) in writers.into_iter().zip(self.schema.fields()).enumerate() {
            for batch in batches {
                let array: &ArrayRef = batch.column(index);
                for leaf in compute_leaves(field, array)? {
                    writer.write(&leaf)?;
                }
            }
            columns.push(writer.close()?);
        }
        Ok(RowGroup { rows: batches.iter().map(RecordBatch::num_rows).sum(), columns })
    }
}

fn properties(schema: &SchemaRef) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_write_batch_size(8192)
        .set_data_page_row_count_limit(usize::MAX)
        .set_dictionary_page_size_limit(4 << 20);
    for field in schema.fields().iter().filter(|field| field.data_type() == &DataType::Int64) {
        let name = field.name().as_str();
        if DELTA_COLUMNS.contains(&name) {
            properties = properties
                .set_column_dictionary_enabled(name.into(), false)
                .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
        }
        // Rows are clustered by these only, so no other range would let a reader skip any.
        if ["source", "timeline", "ts"].contains(&name) {
            properties = properties.set_column_statistics_enabled(name.into(), EnabledStatistics::Chunk);
        }
    }
    // Stacks share long runs of frames, which zstd finds only in whole bytes.
    let frames = ColumnPath::new(["locations", "list", "item"].map(String::from).to_vec());
    properties.set_column_dictionary_enabled(frames, false).build()
}
