//! Sorts rows that come as long stretches in order, as a thread's or a counter's do, by cutting and rearranging their batches.
//!
//! Few rows are compared, and a column that repeats one value is held as that value. Any other input, and one that outgrows the memory, goes to DataFusion's sort.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use datafusion::arrow::array::{ArrayRef, RecordBatch, UInt32Array, make_comparator};
use datafusion::arrow::compute::{partition, take};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::row::{OwnedRow, RowConverter, SortField};
use datafusion::common::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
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
    let (mut input, mut runs) = (sort.input().execute(part, context.clone())?, Runs::new(sort, &context)?);
    let rows = stream::once(async move {
        while let Some(batch) = input.try_next().await? {
            if !runs.add(&batch)? {
                return runs.by_datafusion(stream::iter([Ok(batch)]).chain(input).boxed(), context);
            }
        }
        let Some(pieces) = runs.merged()? else { return runs.by_datafusion(stream::empty().boxed(), context) };
        let schema = runs.schema.clone();
        let pieces = stream::iter(pieces).map(move |(run, rows)| runs.all[run].rows(&runs.schema, rows));
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema, pieces)) as SendableRecordBatchStream)
    });
    Ok(Box::pin(RecordBatchStreamAdapter::new(sort.schema(), rows.try_flatten())))
}

type Batches = stream::BoxStream<'static, Result<RecordBatch>>;

/// A run, and some of its rows.
type Piece = (usize, Range<usize>);

struct Runs {
    schema: SchemaRef,
    order: LexOrdering,
    converter: RowConverter,
    memory: MemoryReservation,
    all: Vec<Run>,
    rows: usize,
}

/// Rows that are in order.
struct Run {
    length: usize,
    /// Each has that many values, or one for all.
    columns: Vec<ArrayRef>,
}

impl Run {
    fn of(rows: &RecordBatch) -> Result<Run> {
        let held = |column: &ArrayRef| match partition(std::slice::from_ref(column)).is_ok_and(|parts| parts.len() == 1)
        {
            true => repeat_first(column, 1),
            false => Ok(column.clone()),
        };
        Ok(Run { length: rows.num_rows(), columns: rows.columns().iter().map(held).collect::<Result<_>>()? })
    }

    fn rows(&self, schema: &SchemaRef, rows: Range<usize>) -> Result<RecordBatch> {
        let values = |column: &ArrayRef| match column.len() == self.length {
            true => Ok(column.slice(rows.start, rows.len())),
            false => repeat_first(column, rows.len()),
        };
        Ok(RecordBatch::try_new(schema.clone(), self.columns.iter().map(values).collect::<Result<_>>()?)?)
    }
}

fn repeat_first(column: &ArrayRef, times: usize) -> Result<ArrayRef> {
    Ok(take(column, &UInt32Array::from(vec![0; times]), None)?)
}

impl Runs {
    fn new(sort: &SortExec, context: &TaskContext) -> Result<Runs> {
        let (schema, order) = (sort.schema(), sort.expr().clone());
        let field = |key: &PhysicalSortExpr| Ok(SortField::new_with_options(key.expr.data_type(&schema)?, key.options));
        let converter = RowConverter::new(order.iter().map(field).collect::<Result<_>>()?)?;
        let memory = MemoryConsumer::new("sorted runs").with_can_spill(true).register(context.memory_pool());
        Ok(Runs { schema, order, converter, memory, all: Vec::new(), rows: 0 })
    }

    fn keys(&self, rows: &RecordBatch) -> Result<Vec<ArrayRef>> {
        self.order.iter().map(|key| key.expr.evaluate(rows)?.into_array(rows.num_rows())).collect()
    }

    /// False, with nothing added, if the runs are too short or too many.
    fn add(&mut self, batch: &RecordBatch) -> Result<bool> {
        let keys = self.keys(batch)?;
        let Some((last, leading)) = keys.split_last() else { return Ok(false) };
        let compare = make_comparator(last, last, self.order[leading.len()].options)?;
        let falls = (1..batch.num_rows()).filter(|&row| compare(row - 1, row).is_gt());
        let mut edges: Vec<_> = falls.chain([0, batch.num_rows()]).collect();
        if !leading.is_empty() {
            edges.extend(partition(leading)?.ranges().iter().map(|range| range.start));
        }
        edges.sort_unstable();
        edges.dedup();
        self.rows += batch.num_rows();
        if !self.pays(self.all.len() + edges.len()) || self.memory.try_grow(batch.get_array_memory_size()).is_err() {
            return Ok(false);
        }
        for edge in edges.windows(2) {
            self.all.push(Run::of(&batch.slice(edge[0], edge[1] - edge[0]))?);
        }
        Ok(true)
    }

    fn pays(&self, pieces: usize) -> bool {
        pieces <= self.rows / MIN_PIECE_ROWS + 8
    }

    fn key(&self, run: usize, row: usize) -> Result<OwnedRow> {
        let keys = self.keys(&self.all[run].rows(&self.schema, row..row + 1)?)?;
        Ok(self.converter.convert_columns(&keys)?.row(0).owned())
    }

    /// None if the runs interleave too finely.
    fn merged(&self) -> Result<Option<Vec<Piece>>> {
        let head = |run, row| Ok(Reverse((self.key(run, row)?, run, row)));
        let mut heads = (0..self.all.len()).map(|run| head(run, 0)).collect::<Result<BinaryHeap<_>>>()?;
        let mut pieces = Vec::new();
        while let Some(Reverse((_, run, start))) = heads.pop() {
            let (mut taken, mut end) = (start + 1, self.all[run].length);
            // A bisection that tries the whole run first.
            let mut probe = end - 1;
            while taken < end {
                match heads.peek() {
                    Some(Reverse((rival, ..))) if self.key(run, probe)? > *rival => end = probe,
                    _ => taken = probe + 1,
                }
                probe = taken.midpoint(end);
            }
            pieces.push((run, start..end));
            if !self.pays(pieces.len() / 2) {
                return Ok(None);
            }
            if end < self.all[run].length {
                heads.push(head(run, end)?);
            }
        }
        Ok(Some(pieces))
    }

    fn by_datafusion(self, rest: Batches, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let schema = self.schema.clone();
        let held = stream::iter(self.all).map(move |run| run.rows(&schema, 0..run.length));
        let once = Arc::new(Once(self.schema.clone(), Mutex::new(Some(held.chain(rest).boxed()))));
        let input = StreamingTableExec::try_new(self.schema, vec![once], None, [], false, None)?;
        SortExec::new(self.order, Arc::new(input)).execute(0, context)
    }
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
