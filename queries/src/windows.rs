//! Works out a window one partition at a time. DataFusion's operator holds its whole input, twice, and cannot spill.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::{BatchCoalescer, concat_batches, partition};
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{DataFusionError, Result, ScalarValue};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::WindowAggExec;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, WindowExpr};
use futures::{TryStreamExt, stream};

/// It runs last, when each window's input is sorted by its partitions.
#[derive(Debug)]
pub(crate) struct ByPartitionRule;

impl PhysicalOptimizerRule for ByPartitionRule {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(|plan| {
            let window = plan.downcast_ref::<WindowAggExec>();
            Ok(match window.filter(|window| !window.window_expr()[0].partition_by().is_empty()) {
                Some(window) => Transformed::yes(Arc::new(WindowByPartitionExec(window.clone())) as _),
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
        let open = Open { windows: self.0.window_expr().to_vec(), key: Vec::new(), rows: Vec::new(), batch_size, out };
        let input = Some(self.0.input().execute(part, context)?);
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
    key: Vec<ScalarValue>,
    rows: Vec<RecordBatch>,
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
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Some(schema) = self.rows.first().map(RecordBatch::schema) else { return Ok(()) };
        let rows = concat_batches(&schema, &std::mem::take(&mut self.rows))?;
        let answers = self.windows.iter().map(|window| window.evaluate(&rows));
        let columns = rows.columns().iter().cloned().map(Ok).chain(answers).collect::<Result<_>>()?;
        let whole = RecordBatch::try_new(self.out.schema(), columns)?;
        for start in (0..whole.num_rows()).step_by(self.batch_size) {
            self.out.push_batch(whole.slice(start, self.batch_size.min(whole.num_rows() - start)))?;
        }
        Ok(())
    }
}
