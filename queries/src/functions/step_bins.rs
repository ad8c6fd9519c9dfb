//! `step_bins(ts, dur, value, width)`: adds up the values of the intervals that hold each instant, and bins that sum.
//!
//! Each bin that an interval touches has the `area` under the sum, the time that is `covered`, and the `peak`, however short.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int64Array, ListArray, StructArray};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields, Float64Type};
use datafusion::common::{Result, ScalarValue, exec_err};
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};

use super::integers;
use super::lists::{self, ListsBuilder};

const STATE: [&str; 3] = ["ts", "end", "value_bits"];
const MAX_BINS: usize = 1 << 20;

fn fields() -> Fields {
    let names = [
        ("bin", DataType::Int64),
        ("covered", DataType::Int64),
        ("area", DataType::Float64),
        ("peak", DataType::Float64),
    ];
    names.into_iter().map(|(name, kind)| Field::new(name, kind, true)).collect()
}

fn item() -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Struct(fields()), true))
}

pub(super) fn function() -> AggregateUDF {
    create_udaf(
        "step_bins",
        vec![DataType::Int64, DataType::Int64, DataType::Float64, DataType::Int64],
        Arc::new(DataType::List(item())),
        Volatility::Immutable,
        Arc::new(|_| Ok(Box::new(Steps::default()))),
        Arc::new(vec![lists::list_type(&STATE), DataType::Int64]),
    )
}

#[derive(Debug, Default)]
struct Steps {
    intervals: Vec<[i64; 3]>,
    width: i64,
}

#[derive(Debug, PartialEq)]
struct Bin {
    number: i64,
    covered: i64,
    area: f64,
    peak: f64,
}

impl Steps {
    fn note_width(&mut self, widths: &ArrayRef) {
        self.width = integers(widths).iter().flatten().next().map_or(self.width, |width| width.max(self.width));
    }

    fn bins(&mut self) -> Result<Vec<Bin>> {
        let value = |bits: i64| f64::from_bits(bits as u64);
        // This sort gains from runs.
        self.intervals.sort();
        let mut ends: Vec<_> = self.intervals.iter().map(|[_, end, bits]| (*end, *bits)).collect();
        ends.sort();
        let (mut starts, width) = (self.intervals.iter().peekable(), self.width.max(1));
        let (mut bins, mut now, mut open, mut sum) = (Vec::<Bin>::new(), 0, 0usize, 0.0);
        let mut ends = ends.into_iter().peekable();
        while let Some(&(end, _)) = ends.peek() {
            let start = starts.next_if(|[start, ..]| *start < end);
            let next = start.map_or(end, |[start, ..]| *start);
            while open > 0 && now < next {
                let number = now.div_euclid(width);
                let until = next.min(number.saturating_add(1).saturating_mul(width));
                match bins.last_mut().filter(|bin| bin.number == number) {
                    Some(bin) => {
                        (bin.covered, bin.area, bin.peak) =
                            (bin.covered + (until - now), bin.area + sum * (until - now) as f64, bin.peak.max(sum))
                    }
                    None => {
                        bins.push(Bin { number, covered: until - now, area: sum * (until - now) as f64, peak: sum })
                    }
                }
                if bins.len() > MAX_BINS {
                    return exec_err!("step_bins is past the limit of {MAX_BINS} bins");
                }
                now = until;
            }
            now = next;
            match start {
                Some([.., bits]) => (open, sum) = (open + 1, sum + value(*bits)),
                // Starting again from nothing keeps rounding errors from adding up.
                None => {
                    (open, sum) =
                        (open - 1, ends.next().filter(|_| open > 1).map_or(0.0, |(_, bits)| sum - value(bits)))
                }
            }
        }
        Ok(bins)
    }
}

impl Accumulator for Steps {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.note_width(&values[3]);
        let rows = integers(&values[0]).iter().zip(integers(&values[1])).zip(values[2].as_primitive::<Float64Type>());
        let interval = |((ts, dur), value): ((Option<i64>, Option<i64>), Option<f64>)| {
            Some([
                ts?,
                ts?.checked_add(dur.filter(|dur| *dur > 0)?)?,
                value.filter(|value| value.is_finite())?.to_bits() as i64,
            ])
        };
        self.intervals.extend(rows.filter_map(interval));
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let mut state = ListsBuilder::new(STATE);
        state.push(std::mem::take(&mut self.intervals));
        Ok(vec![ScalarValue::try_from_array(&state.finish(), 0)?, Some(self.width).filter(|width| *width > 0).into()])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.note_width(&states[1]);
        self.intervals.extend((0..states[0].len()).flat_map(|row| lists::records::<3>(&states[0], row)));
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let bins = self.bins()?;
        let columns: Vec<ArrayRef> = vec![
            Arc::new(bins.iter().map(|bin| bin.number).collect::<Int64Array>()),
            Arc::new(bins.iter().map(|bin| bin.covered).collect::<Int64Array>()),
            Arc::new(bins.iter().map(|bin| bin.area).collect::<Float64Array>()),
            Arc::new(bins.iter().map(|bin| bin.peak).collect::<Float64Array>()),
        ];
        let records = Arc::new(StructArray::try_new(fields(), columns, None)?);
        Ok(ScalarValue::List(Arc::new(ListArray::try_new(
            item(),
            OffsetBuffer::from_lengths([bins.len()]),
            records,
            None,
        )?)))
    }

    fn size(&self) -> usize {
        self.intervals.capacity() * size_of::<[i64; 3]>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_count_of_each_instant() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let interval = |_| {
                let ts = random.i64(-20..60);
                [ts, ts + random.i64(1..25), f64::from(random.u8(1..5)).to_bits() as i64]
            };
            let mut steps = Steps { intervals: (0..9).map(interval).collect(), width: random.i64(1..12) };
            let at = |now: i64| {
                steps
                    .intervals
                    .iter()
                    .filter(|[ts, end, _]| (*ts..*end).contains(&now))
                    .map(|[.., bits]| f64::from_bits(*bits as u64))
                    .sum()
            };
            let bin = |number: i64| {
                let sums: Vec<f64> =
                    (number * steps.width..(number + 1) * steps.width).map(at).filter(|sum| *sum > 0.0).collect();
                Some(Bin {
                    number,
                    covered: sums.len() as i64,
                    area: sums.iter().sum(),
                    peak: sums.iter().copied().reduce(f64::max)?,
                })
            };
            let expected: Vec<_> = (-20..90).filter_map(bin).collect();
            assert_eq!(steps.bins().unwrap(), expected);
        }
    }
}
