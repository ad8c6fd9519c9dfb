//! A column chunk that repeats one number, made without going through its rows.

use std::iter;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

/// A dictionary of the one value, then one run of its index. The column must be a required INT64.
pub(crate) fn chunk(column: ColumnDescPtr, value: i64, rows: u32) -> Result<(Bytes, ColumnCloseResult)> {
    let dictionary = Page::DictionaryPage {
        buf: Bytes::copy_from_slice(&value.to_le_bytes()),
        num_values: 1,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    };
    let (bit_width, index) = (1, 0);
    let run = Page::DataPage {
        buf: iter::once(bit_width).chain(varint(u64::from(rows) << 1)).chain([index]).collect(),
        num_values: rows,
        encoding: Encoding::RLE_DICTIONARY,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    let mut sink = TrackedWrite::new(Vec::new());
    let mut write = |page: Page| {
        let length = page.buffer().len();
        SerializedPageWriter::new(&mut sink).write_page(CompressedPage::new(page, length))
    };
    let (dictionary, run) = (write(dictionary)?, write(run)?);
    let bytes_written = dictionary.bytes_written + run.bytes_written;
    let metadata = ColumnChunkMetaData::builder(column)
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
        .set_num_values(rows.into())
        .set_total_compressed_size(bytes_written as i64)
        .set_total_uncompressed_size(bytes_written as i64)
        .set_dictionary_page_offset(Some(dictionary.offset as i64))
        .set_data_page_offset(run.offset as i64)
        .set_statistics(Statistics::int64(Some(value), Some(value), None, Some(0), false))
        .build()?;
    let (bloom_filter, column_index, offset_index) = (None, None, None);
    let rows_written = rows.into();
    let closed = ColumnCloseResult { bytes_written, rows_written, metadata, bloom_filter, column_index, offset_index };
    Ok((sink.into_inner()?.into(), closed))
}

fn varint(number: u64) -> impl Iterator<Item = u8> {
    iter::successors(Some(number), |rest| (*rest >= 0x80).then_some(rest >> 7))
        .map(|rest| rest as u8 & 0x7f | u8::from(rest >= 0x80) << 7)
}
