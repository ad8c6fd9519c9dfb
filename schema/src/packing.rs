//! Chooses how a column chunk is encoded.

use std::hash::Hash;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, Field, Float64Type, Int64Type};
use foldhash::HashSet;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};

/// Columns whose values rise or seldom repeat, so that a dictionary would not pay.
const DELTA_COLUMNS: &[&str] = &["function_id", "ts", "submit_ts", "period", "stack", "sector", "address", "delay"];
/// These repeat only if they are whole microseconds, as in ftrace's text.
const LENGTH_COLUMNS: &[&str] = &["dur", "queue_ns"];
const SAMPLED_VALUES: usize = 1024;

/// To set zstd up, here and in every reader, takes longer than to handle a chunk of fewer values.
const MIN_COMPRESSED_NUMBERS: usize = 1024;
const MIN_COMPRESSED_TEXTS: usize = 256;

#[derive(Clone, Copy)]
enum Style {
    Dictionary,
    Plain,
    Delta,
}

#[derive(Clone, Copy)]
pub(crate) struct Packing {
    style: Style,
    is_compressed: bool,
}

impl Packing {
    pub const COUNT: usize = 6;

    pub fn of(field: &Field, arrays: &[ArrayRef]) -> Packing {
        let values: usize = arrays.iter().map(|array| array.len() - array.null_count()).sum();
        let ints = || arrays.iter().flat_map(|array| array.as_primitive::<Int64Type>()).take(SAMPLED_VALUES);
        let floats = || arrays.iter().flat_map(|array| array.as_primitive::<Float64Type>());
        let name = field.name().as_str();
        let style = match field.data_type() {
            DataType::Int64 if DELTA_COLUMNS.contains(&name) => Style::Delta,
            DataType::Int64 if LENGTH_COLUMNS.contains(&name) => {
                if ints().flatten().all(|ns| ns % 1000 == 0) {
                    Style::Dictionary
                } else {
                    Style::Delta
                }
            }
            DataType::Int64 => by_repeats(ints()),
            DataType::Float64 => by_repeats(floats().map(|value| value.map(f64::to_bits))),
            DataType::Utf8 => by_repeats(arrays.iter().flat_map(|array| array.as_string::<i32>())),
            // Stacks share long runs of frames, which zstd finds only in whole bytes.
            _ => Style::Plain,
        };
        let is_compressed = match field.data_type() {
            DataType::List(_) => true,
            DataType::Utf8 => values >= MIN_COMPRESSED_TEXTS,
            _ => values >= MIN_COMPRESSED_NUMBERS,
        };
        Packing { style, is_compressed }
    }

    /// Below [`Packing::COUNT`].
    pub fn index(self) -> usize {
        2 * self.style as usize + usize::from(self.is_compressed)
    }

    pub fn properties(self, field: &Field) -> WriterPropertiesBuilder {
        let mut properties = common_properties();
        if self.is_compressed {
            properties = properties.set_compression(Compression::ZSTD(ZstdLevel::default()));
        }
        // Rows are clustered by this and the stamps only, so no other range would let a reader skip any.
        if field.name() == "ts" {
            properties = properties.set_statistics_enabled(EnabledStatistics::Chunk);
        }
        match self.style {
            Style::Dictionary => properties,
            Style::Plain => properties.set_dictionary_enabled(false),
            Style::Delta => properties.set_dictionary_enabled(false).set_encoding(Encoding::DELTA_BINARY_PACKED),
        }
    }
}

fn by_repeats(values: impl Iterator<Item = impl Hash + Eq>) -> Style {
    let mut seen = HashSet::default();
    if values.take(SAMPLED_VALUES).all(|value| seen.insert(value)) { Style::Plain } else { Style::Dictionary }
}

pub(crate) fn common_properties() -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_write_batch_size(8192)
        .set_data_page_row_count_limit(usize::MAX)
        .set_dictionary_page_size_limit(4 << 20)
}
