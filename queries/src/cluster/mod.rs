//! Runs queries on Apache DataFusion Ballista.
//!
//! The scheduler and the executors are tracelake's own, since they need its functions and its overlap join.

mod codec;
mod servers;

use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::config::BallistaConfig;
use ballista_core::execution_plans::DistributedQueryExec;
use datafusion::catalog::Session as Planning;
use datafusion::common::Result;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::{MemTable, source_as_provider};
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::protobuf::LogicalPlanNode;

use self::codec::{LogicalCodec, Snapshots};
pub use self::servers::{executor, scheduler};
use crate::functions::stack_text;
use crate::session::Here;
use crate::stored::StoredTable;

/// Plans carry the rows of the small views that they use.
const MAX_MESSAGE_BYTES: usize = 1 << 30;

#[derive(Debug)]
pub(crate) struct ToCluster {
    url: String,
}

impl ToCluster {
    pub fn new(url: &str) -> ToCluster {
        ToCluster { url: format!("http://{}", url.split_once("://").map_or(url, |(_, address)| address)) }
    }
}

#[async_trait]
impl QueryPlanner for ToCluster {
    async fn create_physical_plan(&self, plan: &LogicalPlan, state: &dyn Planning) -> Result<Arc<dyn ExecutionPlan>> {
        let (mut reads_files, mut needs_this_process, mut in_memory) = (false, false, Vec::new());
        plan.apply_with_subqueries(|node| {
            if let LogicalPlan::TableScan(scan) = node {
                match source_as_provider(&scan.source) {
                    Ok(table) if table.is::<StoredTable>() => reads_files = true,
                    Ok(table) if table.is::<MemTable>() => in_memory.push(table),
                    _ => needs_this_process = true,
                }
            }
            // NOT IN needs a broadcast.
            needs_this_process |= matches!(node, LogicalPlan::Join(join) if join.null_aware);
            let is_local = |part: &Expr| {
                Ok(matches!(part, Expr::ScalarFunction(call) if stack_text::NAMES.contains(&call.name())))
            };
            for expression in node.expressions() {
                needs_this_process |= expression.exists(is_local)?;
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        // What is only about rows that are here already is not worth the journey.
        if !reads_files || needs_this_process || matches!(plan, LogicalPlan::Explain(_) | LogicalPlan::Analyze(_)) {
            return Here.create_physical_plan(plan, state).await;
        }
        let codec = Arc::new(LogicalCodec(Snapshots::of(in_memory).await?));
        let (url, session) = (self.url.clone(), state.session_id().to_owned());
        let config: BallistaConfig = ballista_core::extension::SessionConfigExt::ballista_config(&servers::config());
        Ok(Arc::new(DistributedQueryExec::<LogicalPlanNode>::with_extension(url, config, plan.clone(), codec, session)))
    }
}
