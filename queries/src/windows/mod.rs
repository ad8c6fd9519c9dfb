//! Works out a window one partition at a time. DataFusion's operator holds its whole input, twice, and cannot spill;
//! and the one that it has for `lag` and `lead` goes row by row.

mod runs;

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::compute::{BatchCoalescer, concat_batches, partition};
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{DataFusionError, Result, ScalarValue};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, StandardWindowExpr, WindowAggExec, WindowUDFExpr};
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, InputOrderMode, PlanProperties, WindowExpr,
};
use futures::{TryStreamExt, stream};

/// It runs last, when each window's input is sorted by its partitions.
#[derive(Debug)]
pub(crate) struct ByPartitionRule;

impl PhysicalOptimizerRule for ByPartitionRule {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(|plan| {
            let window = match plan.downcast_ref::<BoundedWindowAggExec>() {
                Some(window)
                    if window.input_order_mode == InputOrderMode::Sorted
                        && need_only_neighbours(window.window_expr()) =>
                {
                    Some(WindowAggExec::try_new(window.window_expr().to_vec(), window.input().clone(), true)?)
                }
                _ => plan.downcast_ref::<WindowAggExec>().cloned(),
            };
            Ok(match window.filter(|window| !window.window_expr()[0].partition_by().is_empty()) {
                Some(window) => Transformed::yes(Arc::new(WindowByPartitionExec(window)) as _),
                None => Transformed::no(plan),
            })
        })
        .data()
    }

    fn name(&self) -> &str {
        "window_by_partition"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// Whether each is `lag` or `lead` by one row.
fn need_only_neighbours(windows: &[Arc<dyn WindowExpr>]) -> bool {
    windows.iter().all(|window| {
        let Some(window) = window.as_any().downcast_ref::<StandardWindowExpr>() else { return false };
        let call = window.get_standard_func_expr();
        let is_by_one = |call: &WindowUDFExpr| matches!(call.fun().name(), "lag" | "lead") && call.args().len() == 1;
        // `IGNORE NULLS` is private, but shows in that the middle one of nine rows needs all on one side.
        let needed = call.create_evaluator().and_then(|evaluator| evaluator.get_range(4, 9));
        call.as_any().downcast_ref().is_some_and(is_by_one) && needed.is_ok_and(|rows| 0 < rows.start && rows.end < 9)
    })
}

#[derive(Debug)]
struct WindowByPartitionExec(WindowAggExec);

impl DisplayAs for WindowByPartitionExec {
    fn fmt_as(&self, format: DisplayFormatType, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt_as(format, out)
    }
}

impl ExecutionPlan for WindowByPartitionExec {
    fn name(&self) -> &str {
        "WindowByPartitionExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.0.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.0.children()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.0.apply_expressions(visit)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        let window = WindowAggExec::try_new(self.0.window_expr().to_vec(), children[0].clone(), true)?;
        Ok(Arc::new(WindowByPartitionExec(window)))
    }

    fn execute(&self, part: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let batch_size = context.session_config().batch_size();
        let out = BatchCoalescer::new(self.schema(), batch_size).with_biggest_coalesce_batch_size(Some(batch_size / 2));
        let (windows, input) = (self.0.window_expr().to_vec(), self.0.input());
        let streams = need_only_neighbours(&windows);
        let open = Open { windows, streams, key: Vec::new(), rows: Vec::new(), written: 0, batch_size, out };
        let input = Some(match input.downcast_ref::<SortExec>().filter(|sort| sort.fetch().is_none()) {
            Some(sort) => runs::sorted(sort, part, context)?,
            None => input.execute(part, context)?,
        });
        let batches = stream::try_unfold((open, input), async |(mut open, mut input)| {
            loop {
                if let Some(batch) = open.out.next_completed_batch() {
                    return Ok::<_, DataFusionError>(Some((batch, (open, input))));
                }
                let Some(rows) = &mut input else { return Ok(None) };
                match rows.try_next().await? {
                    Some(batch) => open.add(&batch)?,
                    None => {
                        input = None;
                        open.close()?;
                        open.out.finish_buffered_batch()?;
                    }
                }
            }
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}

/// The partition whose rows are arriving.
struct Open {
    windows: Vec<Arc<dyn WindowExpr>>,
    /// Whether a row can be answered once the next has come.
    streams: bool,
    key: Vec<ScalarValue>,
    rows: Vec<RecordBatch>,
    /// How many of `rows` are kept only as a neighbour.
    written: usize,
    batch_size: usize,
    out: BatchCoalescer,
}

impl Open {
    fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        let values = |key: &PhysicalExprRef| key.evaluate(batch)?.into_array(batch.num_rows());
        let keys: Vec<ArrayRef> = self.windows[0].partition_by().iter().map(values).collect::<Result<_>>()?;
        for range in partition(&keys)?.ranges() {
            let key = keys.iter().map(|key| ScalarValue::try_from_array(key, range.start)).collect::<Result<_>>()?;
            if key != self.key {
                self.close()?;
                self.key = key;
            }
            self.rows.push(batch.slice(range.start, range.len()));
        }
        if self.streams { self.write(1) } else { Ok(()) }
    }

    fn close(&mut self) -> Result<()> {
        self.write(0)
    }

    /// All but the last `waiting` rows.
    fn write(&mut self, waiting: usize) -> Result<()> {
        let Some(schema) = self.rows.first().map(RecordBatch::schema) else { return Ok(()) };
        let rows = concat_batches(&schema, &std::mem::take(&mut self.rows))?;
        let answers = self.windows.iter().map(|window| window.evaluate(&rows));
        let columns = rows.columns().iter().cloned().map(Ok).chain(answers).collect::<Result<_>>()?;
        let whole = RecordBatch::try_new(self.out.schema(), columns)?;
        let end = whole.num_rows() - waiting;
        for start in (self.written..end).step_by(self.batch_size) {
            self.out.push_batch(whole.slice(start, self.batch_size.min(end - start)))?;
        }
        self.written = end.min(waiting);
        if waiting > 0 {
            self.rows.push(with_own_texts(&rows.slice(end - self.written, self.written + waiting))?);
        }
        Ok(())
    }
}

/// Rows that go from batch to batch would otherwise hold on to the texts of them all.
fn with_own_texts(rows: &RecordBatch) -> Result<RecordBatch> {
    let own = |column: &ArrayRef| column.as_string_view_opt().map_or(column.clone(), |texts| Arc::new(texts.gc()));
    Ok(RecordBatch::try_new(rows.schema(), rows.columns().iter().map(own).collect())?)
}
