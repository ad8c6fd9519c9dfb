//! Sorts rows that come as long stretches in order, as a thread's or a counter's do, by cutting and rearranging their batches.
//!
//! No row is copied, and few are compared. Any other input, and one that outgrows the memory, goes to DataFusion's sort.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use datafusion::arrow::array::{ArrayRef, RecordBatch, make_comparator};
use datafusion::arrow::compute::partition;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::row::{OwnedRow, RowConverter, SortField};
use datafusion::common::Result;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::{StreamExt, TryStreamExt, stream};

/// With fewer rows to a piece on average, the pieces cost more than a sort.
const MIN_PIECE_ROWS: usize = 256;

pub(super) fn sorted(sort: &SortExec, part: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
    let (order, schema) = (sort.expr().clone(), sort.schema());
    let mut input = sort.input().execute(part, context.clone())?;
    let rows = stream::once(async move {
        let (schema, mut held, mut runs) = (input.schema(), Vec::new(), Runs::new(&order, &input.schema())?);
        let memory = MemoryConsumer::new("sorted runs").with_can_spill(true).register(context.memory_pool());
        let pieces = loop {
            let Some(batch) = input.try_next().await? else { break runs.merged()? };
            let fits = memory.try_grow(batch.get_array_memory_size()).is_ok() && runs.add(&batch, &order)?;
            held.push(batch);
            if !fits {
                drop(runs);
                let rest = stream::iter(held).map(Ok).chain(input).boxed();
                return by_datafusion(schema, rest, order, context);
            }
        };
        let Some(pieces) = pieces else {
            return by_datafusion(schema, stream::iter(held).map(Ok).boxed(), order, context);
        };
        let pieces = stream::iter(pieces).map(move |piece| {
            let _until_the_end = &memory;
            Ok(piece)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema, pieces)) as SendableRecordBatchStream)
    });
    Ok(Box::pin(RecordBatchStreamAdapter::new(schema, rows.try_flatten())))
}

struct Runs {
    converter: RowConverter,
    all: Vec<Run>,
    rows: usize,
}

/// Rows of a batch that are in order.
struct Run {
    batch: RecordBatch,
    keys: Arc<[ArrayRef]>,
    rows: Range<usize>,
}

impl Runs {
    fn new(order: &LexOrdering, schema: &SchemaRef) -> Result<Runs> {
        let field = |key: &PhysicalSortExpr| Ok(SortField::new_with_options(key.expr.data_type(schema)?, key.options));
        let converter = RowConverter::new(order.iter().map(field).collect::<Result<_>>()?)?;
        Ok(Runs { converter, all: Vec::new(), rows: 0 })
    }

    /// False if the runs are too short to pay.
    fn add(&mut self, batch: &RecordBatch, order: &LexOrdering) -> Result<bool> {
        let values = |key: &PhysicalSortExpr| key.expr.evaluate(batch)?.into_array(batch.num_rows());
        let keys: Arc<[ArrayRef]> = order.iter().map(values).collect::<Result<_>>()?;
        let (leading, last) = (&keys[..keys.len() - 1], &keys[keys.len() - 1]);
        let compare = make_comparator(last, last, order[leading.len()].options)?;
        let mut ends: Vec<_> = (1..batch.num_rows()).filter(|&row| compare(row - 1, row).is_gt()).collect();
        ends.push(batch.num_rows());
        if !leading.is_empty() {
            ends.extend(partition(leading)?.ranges().iter().map(|range| range.end));
        }
        ends.sort_unstable();
        let ranges = [0].iter().chain(&ends).zip(&ends).map(|(start, end)| *start..*end);
        let runs =
            ranges.filter(|rows| !rows.is_empty()).map(|rows| Run { batch: batch.clone(), keys: keys.clone(), rows });
        self.all.extend(runs);
        self.rows += batch.num_rows();
        Ok(self.pays(self.all.len()))
    }

    fn pays(&self, pieces: usize) -> bool {
        pieces <= self.rows / MIN_PIECE_ROWS + 8
    }

    fn key(&self, run: &Run, row: usize) -> Result<OwnedRow> {
        let cells: Vec<_> = run.keys.iter().map(|key| key.slice(row, 1)).collect();
        Ok(self.converter.convert_columns(&cells)?.row(0).owned())
    }

    /// None if the runs interleave too finely.
    fn merged(self) -> Result<Option<Vec<RecordBatch>>> {
        let head = |index: usize, row| Ok(Reverse((self.key(&self.all[index], row)?, index, row)));
        let heads = self.all.iter().enumerate().map(|(index, run)| head(index, run.rows.start));
        let (mut heads, mut pieces) = (heads.collect::<Result<BinaryHeap<_>>>()?, Vec::new());
        while let Some(Reverse((_, index, start))) = heads.pop() {
            let run = &self.all[index];
            let (mut taken, mut end) = (start + 1, run.rows.end);
            // A bisection that tries the whole run first.
            let mut probe = end - 1;
            while taken < end {
                match heads.peek() {
                    Some(Reverse((rival, ..))) if self.key(run, probe)? > *rival => end = probe,
                    _ => taken = probe + 1,
                }
                probe = taken.midpoint(end);
            }
            pieces.push(run.batch.slice(start, end - start));
            if !self.pays(pieces.len() / 2) {
                return Ok(None);
            }
            if end < run.rows.end {
                heads.push(head(index, end)?);
            }
        }
        Ok(Some(pieces))
    }
}

type Batches = stream::BoxStream<'static, Result<RecordBatch>>;

fn by_datafusion(
    schema: SchemaRef,
    batches: Batches,
    order: LexOrdering,
    context: Arc<TaskContext>,
) -> Result<SendableRecordBatchStream> {
    let once = Arc::new(Once(schema.clone(), Mutex::new(Some(batches))));
    let input = StreamingTableExec::try_new(schema, vec![once], None, [], false, None)?;
    SortExec::new(order, Arc::new(input)).execute(0, context)
}

/// A stream that has begun, as the input of a plan.
struct Once(SchemaRef, Mutex<Option<Batches>>);

impl fmt::Debug for Once {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl PartitionStream for Once {
    fn schema(&self) -> &SchemaRef {
        &self.0
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let batches = self.1.lock().ok().and_then(|mut batches| batches.take());
        Box::pin(RecordBatchStreamAdapter::new(self.0.clone(), stream::iter(batches).flatten()))
    }
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::Int64Array;
    use datafusion::arrow::compute::{SortOptions, concat_batches};
    use datafusion::datasource::memory::MemorySourceConfig;
    use datafusion::physical_expr::expressions::Column;
    use datafusion::physical_plan::common::collect;

    use super::*;

    #[tokio::test]
    async fn agrees_with_datafusions_sort_however_long_the_runs_are() {
        let mut random = fastrand::Rng::with_seed(11);
        for round in 0..200 {
            let (longest, spread) = ([2, 3000][round % 2], [20, 1_000_000][round / 2 % 2]);
            let mut rows = Vec::new();
            for _ in 0..random.usize(1..12) {
                let (series, first) = (Some(random.i64(0..4)).filter(|series| *series > 0), random.i64(0..spread));
                rows.extend((0..random.i64(1..longest)).map(|step| [series, Some(first + step / 2)]));
            }
            let batch = |rows: &[[Option<i64>; 2]]| {
                let column = |at: usize| Arc::new(rows.iter().map(|row| row[at]).collect::<Int64Array>()) as ArrayRef;
                RecordBatch::try_from_iter_with_nullable([("a", column(0), true), ("b", column(1), true)]).unwrap()
            };
            let batches: Vec<_> = rows.chunks(random.usize(1000..5000)).map(batch).collect();
            let (schema, context) = (batches[0].schema(), Arc::new(TaskContext::default()));
            let key = |name, at, descending| {
                PhysicalSortExpr::new(Arc::new(Column::new(name, at)), SortOptions::new(descending, round % 3 == 0))
            };
            let keys = [key("a", 0, round % 5 == 0), key("b", 1, round % 7 == 0)];
            let order = LexOrdering::new(keys.into_iter().take(random.usize(1..3))).unwrap();
            let sorted_columns = Vec::from_iter(0..order.len());
            let sort =
                SortExec::new(order, MemorySourceConfig::try_new_exec(&[batches], schema.clone(), None).unwrap());
            let whole = async |rows: Result<_>| {
                concat_batches(&schema, &collect(rows.unwrap()).await.unwrap())
                    .unwrap()
                    .project(&sorted_columns)
                    .unwrap()
            };
            assert_eq!(whole(sorted(&sort, 0, context.clone())).await, whole(sort.execute(0, context)).await);
        }
    }
}
