//! Reads the side of a join that is indexed, which must fit in memory.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures::lock::Mutex;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::condition::Condition;
use super::probe::Indexed;

type Batches = BoxStream<'static, Result<RecordBatch>>;

pub(super) struct Sides {
    pub indexed: Arc<Indexed>,
    /// All partitions of the other side. It is not begun unless it is read.
    /// Tokio's mutex would go to a task that waits behind a busy one, and so stall every other core.
    other: Mutex<Batches>,
}

impl Sides {
    /// Unless `indexed` names a side, it reads the one that has given fewer rows, until one of them ends.
    pub async fn read(
        inputs: [Arc<dyn ExecutionPlan>; 2],
        indexed: Option<usize>,
        condition: &Condition,
        context: &Arc<TaskContext>,
    ) -> Result<Sides> {
        let memory = MemoryConsumer::new("OverlapJoinExec").register(context.memory_pool());
        let mut streams = inputs.clone().map(|input| {
            let context = context.clone();
            stream::once(async { execute_stream(input, context) }).try_flatten().boxed()
        });
        let (mut batches, mut rows) = ([Vec::new(), Vec::new()], [0, 0]);
        let side = loop {
            let side = indexed.unwrap_or(usize::from(rows[1] < rows[0]));
            let Some(batch) = streams[side].try_next().await? else { break side };
            memory.try_grow(batch.get_array_memory_size())?;
            rows[side] += batch.num_rows();
            batches[side].push(batch);
        };
        let whole = concat_batches(&inputs[side].schema(), &std::mem::take(&mut batches[side]))?;
        let rest = std::mem::replace(&mut streams[1 - side], stream::empty().boxed());
        let other = stream::iter(std::mem::take(&mut batches[1 - side])).map(Ok).chain(rest).fuse().boxed();
        Ok(Sides { indexed: Arc::new(Indexed::new(side, whole, condition, memory)?), other: Mutex::new(other) })
    }

    /// Each batch of the other side goes to whichever share asks first.
    pub fn share(self: Arc<Self>) -> Batches {
        let next = async |sides: Arc<Sides>| {
            let batch = sides.other.lock().await.next().await?;
            Some((batch, sides))
        };
        stream::unfold(self, next).boxed()
    }
}
