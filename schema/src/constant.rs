//! A column chunk that repeats one value, made without hashing its rows. Most tables have several such columns.

use std::iter;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use bytes::Bytes;
use parquet::basic::{Encoding, Type};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

/// Statistics let a reader skip row groups, but every reader must parse them.
const MAX_STATED_BYTES: usize = 32;

/// The bytes of a number or text; None for null.
pub(crate) struct Constant(Option<Vec<u8>>);

impl Constant {
    pub fn int(value: i64) -> Constant {
        Constant(Some(value.to_le_bytes().into()))
    }

    pub fn of(arrays: &[ArrayRef]) -> Option<Constant> {
        let mut values = arrays.iter().map(repeated);
        let first = values.next()??;
        values.all(|value| value == Some(first)).then(|| Constant(first.map(Vec::from)))
    }

    /// A dictionary of the one value, then one run of its index.
    pub fn chunk(&self, column: ColumnDescPtr, rows: u32) -> Result<(Bytes, ColumnCloseResult)> {
        let run_of = |value: u8| varint(u64::from(rows) << 1).chain([value]);
        let mut sink = TrackedWrite::new(Vec::new());
        let mut write = |page: Page| {
            let length = page.buffer().len();
            SerializedPageWriter::new(&mut sink).write_page(CompressedPage::new(page, length))
        };
        let mut data = match column.max_def_level() {
            0 => Vec::new(),
            _ => with_length(&run_of(self.0.is_some().into()).collect::<Vec<_>>()),
        };
        let (mut encoding, mut dictionary) = (Encoding::PLAIN, None);
        if let Some(value) = &self.0 {
            let buf =
                if column.physical_type() == Type::BYTE_ARRAY { with_length(value) } else { value.clone() }.into();
            dictionary = Some(write(Page::DictionaryPage { buf, num_values: 1, encoding, is_sorted: false })?);
            let (bit_width, index) = (1, 0);
            data.extend(iter::once(bit_width).chain(run_of(index)));
            encoding = Encoding::RLE_DICTIONARY;
        }
        let data = write(Page::DataPage {
            buf: data.into(),
            num_values: rows,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })?;
        let bytes_written = data.offset + data.bytes_written;
        let metadata = ColumnChunkMetaData::builder(column.clone())
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
            .set_num_values(rows.into())
            .set_total_compressed_size(bytes_written as i64)
            .set_total_uncompressed_size(bytes_written as i64)
            .set_dictionary_page_offset(dictionary.map(|page| page.offset as i64))
            .set_data_page_offset(data.offset as i64)
            .set_statistics(self.statistics(column.physical_type(), rows))
            .build()?;
        let (bloom_filter, column_index, offset_index, rows_written) = (None, None, None, rows.into());
        let closed =
            ColumnCloseResult { bytes_written, rows_written, metadata, bloom_filter, column_index, offset_index };
        Ok((sink.into_inner()?.into(), closed))
    }

    fn statistics(&self, kind: Type, rows: u32) -> Statistics {
        let nulls = Some(if self.0.is_some() { 0 } else { rows.into() });
        let value = self.0.as_deref().filter(|value| value.len() <= MAX_STATED_BYTES);
        match kind {
            Type::INT64 => {
                let number = value.and_then(<[u8]>::first_chunk).map(|bytes| i64::from_le_bytes(*bytes));
                Statistics::int64(number, number, None, nulls, false)
            }
            Type::BYTE_ARRAY => {
                let text = value.map(|value| value.to_vec().into());
                Statistics::byte_array(text.clone(), text, None, nulls, false)
            }
            _ => Statistics::double(None, None, None, nulls, false),
        }
    }
}

/// What every row holds, if that is the same.
fn repeated(array: &ArrayRef) -> Option<Option<&[u8]>> {
    let bytes = match array.data_type() {
        DataType::Int64 => array.as_primitive::<Int64Type>().values().inner(),
        DataType::Float64 => array.as_primitive::<Float64Type>().values().inner(),
        DataType::Utf8 => array.as_string::<i32>().values(),
        _ => return None,
    };
    if array.null_count() > 0 || array.is_empty() {
        return (array.null_count() == array.len()).then_some(None);
    }
    let ends = array.as_string_opt::<i32>().map(|texts| texts.value_offsets());
    let bytes = ends.map_or(&bytes[..], |ends| &bytes[ends[0] as usize..ends[array.len()] as usize]);
    let width = bytes.len() / array.len();
    let is_even = |ends: &[i32]| ends.windows(2).all(|pair| (pair[1] - pair[0]) as usize == width);
    (bytes[width..] == bytes[..bytes.len() - width] && ends.is_none_or(is_even)).then_some(Some(&bytes[..width]))
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn varint(number: u64) -> impl Iterator<Item = u8> {
    iter::successors(Some(number), |rest| (*rest >= 0x80).then_some(rest >> 7))
        .map(|rest| rest as u8 & 0x7f | u8::from(rest >= 0x80) << 7)
}
