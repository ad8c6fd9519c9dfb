//! Resolves the names in a query. A view is planned only when something refers to it.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DFSchema, DataFusionError, Result, TableReference, plan_datafusion_err, plan_err};
use datafusion::datasource::{MemTable, ViewTable, provider_as_source};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{EmptyRelation, LogicalPlan, LogicalPlanBuilder, Union, col, ident, lit};
use datafusion::physical_plan::collect;
use foldhash::HashMap;
use futures::future::{BoxFuture, FutureExt, try_join_all};
use tokio::sync::{OnceCell, Semaphore};
use tracelake_schema::tables::{self, EVENT_PREFIX};

use crate::scope::Scope;
use crate::stored::{BASE, StoredTable};
use crate::{Runs, memory, views};

#[derive(Clone)]
pub(crate) enum Relation {
    Stored(Arc<StoredTable>),
    Plan(Arc<LogicalPlan>),
    Rows(SchemaRef, Vec<RecordBatch>),
}

type Slot = Arc<OnceCell<Result<Option<Relation>, Arc<DataFusionError>>>>;

pub(crate) struct Catalog {
    pub runs: Runs,
    pub scope: Scope,
    pub state: Box<dyn Fn() -> Option<SessionState> + Send + Sync>,
    resolved: Mutex<HashMap<(String, String), Slot>>,
    turns: Semaphore,
}

impl Catalog {
    pub fn new(runs: Runs, scope: Scope, state: Box<dyn Fn() -> Option<SessionState> + Send + Sync>) -> Catalog {
        let turns = Semaphore::new(memory::queries_at_once(runs.runtime.memory_pool.as_ref(), runs.rows()));
        Catalog { runs, scope, state, resolved: Mutex::default(), turns }
    }

    fn state(&self) -> Result<SessionState> {
        (self.state)().ok_or_else(|| plan_datafusion_err!("the session has ended"))
    }

    pub fn resolve(self: &Arc<Self>, schema: &str, name: &str) -> BoxFuture<'static, Result<Option<Relation>>> {
        let (catalog, key) = (self.clone(), (schema.to_owned(), name.to_owned()));
        let slot = self
            .resolved
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
            .entry(key.clone())
            .or_default()
            .clone();
        async move {
            let built =
                slot.get_or_init(|| catalog.build(&key.0, &key.1).map(|outcome| outcome.map_err(Arc::new))).await;
            built.clone().map_err(DataFusionError::Shared)
        }
        .boxed()
    }

    async fn build(self: &Arc<Self>, schema: &str, name: &str) -> Result<Option<Relation>> {
        let stored =
            |table: &str| StoredTable::open(&self.runs, table)?.map(|stored| Relation::of(table, stored)).transpose();
        let plan = match (schema, name) {
            ("ftrace", _) => {
                let events = self.runs.events();
                let event = events.get(name).or_else(|| events.iter().find(|event| event.eq_ignore_ascii_case(name)));
                return event.map_or(Ok(None), |event| stored(&format!("{EVENT_PREFIX}{event}")));
            }
            ("public", "settings" | "_runs") => {
                let rows = if name == "_runs" { self.runs.table() } else { self.scope.settings_row() }?;
                return Ok(Some(Relation::Rows(rows.schema(), vec![rows])));
            }
            ("public", "events") => self.events().await?,
            ("public", _) => {
                let Some(view) = views::find(name) else {
                    return tables::find(name).map_or(Ok(None), |_| stored(name));
                };
                let grouping = self.scope.grouping.as_ref().map(|(slot, columns)| (*slot, columns.join(", ")));
                let unless = grouping.as_ref().map_or_default(|(slot, _)| format!("unless {slot}"));
                let slots: Vec<_> = grouping
                    .iter()
                    .flat_map(|(slot, columns)| [(*slot, columns.as_str()), (unless.as_str(), "")])
                    .collect();
                let plan = self.plan_view(name, &slots).await?;
                if view.is_materialized() {
                    let start = Instant::now();
                    let rows = self.run(&plan).await;
                    if std::env::var_os("TRACELAKE_TIMING").is_some() {
                        eprintln!(
                            "{:9.3} s  {name}{}",
                            start.elapsed().as_secs_f64(),
                            if rows.is_ok() { "" } else { " failed" }
                        );
                    }
                    let (schema, batches) = rows?;
                    return Ok(Some(Relation::Rows(schema, batches)));
                }
                plan
            }
            _ if self.runs.schema(name).is_none() => return Ok(None),
            ("unrepeated", _) => self.unrepeated(name).await?,
            ("once", _) => self.once(name).await?,
            ("chosen", _) => self.chosen(name).await?,
            ("filtered", _) => self.filtered(name).await?,
            _ => self.covered(name).await?,
        };
        Ok(Some(Relation::Plan(Arc::new(plan))))
    }

    pub async fn run(&self, plan: &LogicalPlan) -> Result<(SchemaRef, Vec<RecordBatch>)> {
        let mut state = self.state()?;
        // It keeps the leading rows of every partition in memory. Views ask that of few partitions, but a user may of millions.
        state.config_mut().options_mut().optimizer.enable_window_topn = self.runs.cluster.is_none();
        let plan = state.create_physical_plan(plan).await?;
        let _turn = self.turns.acquire().await;
        Ok((plan.schema(), collect(plan, state.task_ctx()).await?))
    }

    pub async fn plan_view(self: &Arc<Self>, name: &str, slots: &[(&str, &str)]) -> Result<LogicalPlan> {
        let view = views::find(name).ok_or_else(|| plan_datafusion_err!("no view is named {name}"))?;
        let state = self.state()?;
        let planned = async {
            let statement = state.sql_to_statement(&view.query(slots), &state.config_options().sql_parser.dialect)?;
            // The planner would take them one after the other.
            let begin = |used: TableReference| {
                SpawnedTask::spawn(self.resolve(used.schema().unwrap_or("public"), used.table()))
            };
            let outcomes = try_join_all(state.resolve_table_references(&statement)?.into_iter().map(begin)).await;
            outcomes.map_err(|cause| DataFusionError::ExecutionJoin(Box::new(cause)))?;
            state.statement_to_plan(statement).await
        };
        planned.await.map_err(|error| error.context(name))
    }

    pub async fn scan(self: &Arc<Self>, schema: &str, name: &str) -> Result<LogicalPlan> {
        match self.resolve(schema, name).await? {
            Some(Relation::Plan(plan)) => Ok(Arc::unwrap_or_clone(plan)),
            Some(other) => {
                LogicalPlanBuilder::scan(TableReference::bare(name), provider_as_source(other.provider()?), None)?
                    .build()
            }
            None => plan_err!("table '{schema}.{name}' not found"),
        }
    }

    /// What all tables of kernel events have in common.
    async fn events(self: &Arc<Self>) -> Result<LogicalPlan> {
        let mut parts = vec![Arc::new(self.plan_view("_no_events", &[]).await?)];
        for event in self.runs.events() {
            let rows = LogicalPlanBuilder::from(self.scan("once", &format!("{EVENT_PREFIX}{event}")).await?);
            let name = lit(datafusion::scalar::ScalarValue::Utf8View(Some(event.to_owned()))).alias("name");
            let columns = ["source", "timeline", "ts", "cpu", "tid"]
                .map(col)
                .into_iter()
                .chain([col("common_comm").alias("comm"), name]);
            parts.push(Arc::new(rows.project(columns)?.build()?));
        }
        match &parts[..] {
            [only] => Ok(only.as_ref().clone()),
            _ => Union::try_new_with_loose_types(parts).map(LogicalPlan::Union),
        }
    }
}

impl Relation {
    fn of(name: &str, table: StoredTable) -> Result<Relation> {
        let (schema, has_base, stored) = (table.schema(), table.has_base(), Relation::Stored(Arc::new(table)));
        if !has_base {
            return Ok(stored);
        }
        let column = |name: &String| match name.as_str() {
            "source" | "timeline" => (ident(name) + ident(BASE)).alias(name),
            _ => ident(name),
        };
        let columns = schema.fields().iter().map(|field| field.name()).filter(|name| *name != BASE).map(column);
        let rows = LogicalPlanBuilder::scan(TableReference::bare(name), provider_as_source(stored.provider()?), None)?;
        Ok(Relation::Plan(Arc::new(rows.project(columns)?.alias(TableReference::bare(name))?.build()?)))
    }

    /// A relation with no rows becomes an empty plan, which lets the optimiser drop all that depends on it.
    pub fn provider(self) -> Result<Arc<dyn TableProvider>> {
        let empty = |schema: SchemaRef| -> Result<LogicalPlan> {
            Ok(LogicalPlan::EmptyRelation(EmptyRelation {
                produce_one_row: false,
                schema: Arc::new(DFSchema::try_from(schema)?),
            }))
        };
        let plan = match self {
            Relation::Stored(table) if !table.files.all.is_empty() => return Ok(table),
            Relation::Stored(table) => empty(table.schema())?,
            Relation::Rows(schema, batches) if batches.iter().all(|batch| batch.num_rows() == 0) => empty(schema)?,
            Relation::Rows(schema, batches) => return Ok(Arc::new(MemTable::try_new(schema, vec![batches])?)),
            Relation::Plan(plan) => Arc::unwrap_or_clone(plan),
        };
        Ok(Arc::new(ViewTable::new(plan, None)))
    }
}
