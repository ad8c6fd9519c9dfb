//! A DataFusion context over some runs.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::Session as Planning;
use datafusion::common::{TableReference, plan_datafusion_err};
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, SessionStateBuilder};
use datafusion::logical_expr::{DdlStatement, LogicalPlan, LogicalPlanBuilder, ident};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use datafusion::prelude::{SQLOptions, SessionConfig, SessionContext};
use tokio::sync::OnceCell;

use crate::across::Across;
use crate::catalog::{Catalog, Relation};
use crate::functions::stack_text;
use crate::script::{Statement, explain};
use crate::steady_sums::SteadySums;
use crate::stretches::StretchesRule;
use crate::{Error, Result, Runs, Scope, Script, estimates, functions, memory, namespace, overlap};

pub type Rows = SendableRecordBatchStream;

pub(crate) fn config() -> SessionConfig {
    let mut config = SessionConfig::new().with_information_schema(true).with_create_default_catalog_and_schema(false);
    let options = config.options_mut();
    // `SELECT * FROM task_totals LIMIT 5` should give the leading rows.
    options.sql_parser.enable_subquery_sort_elimination = false;
    options.sql_parser.collect_spans = true;
    // The files are compressed so well that a small one can hold millions of rows.
    options.optimizer.repartition_file_min_size = 256 << 10;
    // Joins here are on keys that no file is clustered by, so these filters would skip nothing.
    options.optimizer.enable_dynamic_filter_pushdown = false;
    options.optimizer.enable_join_dynamic_filter_pushdown = false;
    config
}

/// With tracelake's functions and operators. `is_sent_on` if its plans will run in other processes.
pub(crate) fn new_context(
    config: SessionConfig,
    runtime: Arc<RuntimeEnv>,
    planner: Arc<dyn QueryPlanner + Send + Sync>,
    is_sent_on: bool,
) -> SessionContext {
    let mut rules = overlap::physical_rules(is_sent_on);
    // Executors know only DataFusion's own windows and aggregates.
    if !is_sent_on {
        rules.push(Arc::new(StretchesRule));
    }
    let builder = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime).with_default_features();
    let state = builder.with_physical_optimizer_rules(rules).with_query_planner(planner);
    let state = state.with_statistics_registry(estimates::registry()).build();
    let context = SessionContext::new_with_state(state);
    context.add_analyzer_rule(Arc::new(SteadySums));
    functions::register(&context);
    context
}

pub(crate) fn planner(runs: &Runs) -> Arc<dyn QueryPlanner + Send + Sync> {
    match &runs.cluster {
        #[cfg(feature = "cluster")]
        Some(url) => Arc::new(crate::cluster::ToCluster::new(url)),
        _ => Arc::new(Here),
    }
}

fn created_name(plan: &LogicalPlan) -> Option<&TableReference> {
    match plan {
        LogicalPlan::Ddl(DdlStatement::CreateView(view)) => Some(&view.name),
        LogicalPlan::Ddl(DdlStatement::CreateMemoryTable(table)) => Some(&table.name),
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) => Some(&table.name),
        _ => None,
    }
}

/// Runs queries in this process.
#[derive(Debug)]
pub(crate) struct Here;

#[async_trait]
impl QueryPlanner for Here {
    async fn create_physical_plan(
        &self,
        plan: &LogicalPlan,
        state: &dyn Planning,
    ) -> datafusion::common::Result<Arc<dyn ExecutionPlan>> {
        DefaultPhysicalPlanner::default().create_physical_plan(plan, state).await
    }
}

/// The context in which views are planned and run.
#[derive(Clone)]
pub(crate) struct Context {
    context: SessionContext,
    pub catalog: Arc<Catalog>,
}

impl Context {
    pub fn over(runs: Runs, scope: Scope) -> datafusion::common::Result<Context> {
        let mut config = config();
        // A cluster can run a scalar subquery only as a join.
        config.options_mut().optimizer.enable_physical_uncorrelated_scalar_subquery &= runs.cluster.is_none();
        let context = new_context(config, runs.runtime.clone(), planner(&runs), false);
        // The context owns the catalog, so the way back must be weak.
        let state = context.state_weak_ref();
        let catalog = Arc::new(Catalog::new(runs, scope, Box::new(move || Some(state.upgrade()?.read().clone()))));
        namespace::register(&context, &catalog, None)?;
        Ok(Context { context, catalog })
    }
}

#[derive(Clone)]
pub struct Session {
    views: Context,
    /// For the user's own statements. With many runs, they see more columns than views do.
    user: Arc<OnceCell<SessionContext>>,
    has_stack_text: Arc<OnceCell<()>>,
}

impl Session {
    pub fn open(runs: &Runs, mut scope: Scope) -> Result<Session> {
        let runs = runs.filtered(&mut scope.filters);
        Ok(Session { views: Context::over(runs, scope)?, user: Arc::default(), has_stack_text: Arc::default() })
    }

    /// For a user's SQL that is run as a report. It takes the filters that every report has.
    pub fn for_own_report(runs: &Runs, scope: Scope) -> Result<Session> {
        crate::REPORTS[0].session(runs, scope)
    }

    pub fn runs(&self) -> &Runs {
        &self.views.catalog.runs
    }

    /// Where memory is short, forgets the views that it has worked out, and what a user has created. True if it did.
    pub fn make_room(&mut self) -> Result<bool> {
        let is_crowded = memory::is_crowded(self.runs().runtime.memory_pool.as_ref());
        if is_crowded {
            *self = Session::open(self.runs(), self.views.catalog.scope.clone())?;
        }
        Ok(is_crowded)
    }

    async fn user(&self) -> Result<&SessionContext> {
        let catalog = &self.views.catalog;
        let make = async || {
            if !catalog.runs.is_many {
                return Ok(self.views.context.clone());
            }
            let across = Arc::new(Across::new(catalog.runs.clone(), catalog.scope.clone(), self.views.clone()));
            let context = new_context(config(), catalog.runs.runtime.clone(), across.clone(), false);
            namespace::register(&context, catalog, Some(across))?;
            Ok(context)
        };
        self.user.get_or_try_init(make).await
    }

    /// None for a statement that yields no rows, such as `CREATE VIEW`.
    pub async fn execute(&self, statement: Statement) -> Result<Option<Rows>> {
        let context = self.user().await?;
        // These need every stack in memory, so they exist only once they are asked for.
        if stack_text::is_named_in(&statement.script) {
            let register = async || {
                let (stacks, functions) = futures::try_join!(self.view("stacks", None), self.view("functions", None))?;
                stack_text::all(stacks, &functions).into_iter().for_each(|function| context.register_udf(function));
                Ok::<_, Error>(())
            };
            self.has_stack_text.get_or_try_init(register).await?;
        }
        let plan = match context.state().statement_to_plan(statement.parsed).await {
            Ok(plan) => plan,
            Err(error) => return Err(explain(&error, &statement.script, &self.table_names().await?)),
        };
        let options = SQLOptions::new().with_allow_dml(false).with_allow_statements(false);
        options.verify_plan(&plan).map_err(|_| Error::ReadOnly)?;
        // A script may take the name of a built-in view, so that no new one ever breaks it.
        if let Some(name) = created_name(&plan).filter(|name| crate::views::find(name.table()).is_some()) {
            context.deregister_table(name.clone())?;
        }
        let rows = context.execute_logical_plan(plan).await?.execute_stream().await?;
        Ok(Some(rows).filter(|rows| !rows.schema().fields().is_empty()))
    }

    /// Runs one query of tracelake's own.
    pub async fn query(&self, sql: &str) -> Result<Rows> {
        let statement = Script::parse(sql)?.pop().ok_or_else(|| plan_datafusion_err!("no query"))?;
        Ok(self.execute(statement).await?.ok_or_else(|| plan_datafusion_err!("no rows"))?)
    }

    /// As a query would write them.
    pub async fn table_names(&self) -> Result<Vec<String>> {
        let catalog = self.user().await?.catalog("datafusion");
        let names = |schema| {
            catalog.as_ref().and_then(|catalog| catalog.schema(schema)).map_or_default(|schema| schema.table_names())
        };
        Ok(names("public").into_iter().chain(names("ftrace").iter().map(|event| format!("ftrace.{event}"))).collect())
    }

    /// A table's or view's columns. It is not run.
    pub async fn columns(&self, table: &str) -> Result<SchemaRef> {
        let context = self.user().await?;
        let is_users =
            self.table_names().await?.iter().any(|name| name == table) && crate::views::find(table).is_none();
        let blank = Session::open(&self.runs().regrouped(|_, _| None), Scope::default())?;
        let context = if is_users { context } else { blank.user().await? };
        match context.table_provider(table).await {
            Ok(provider) => Ok(provider.schema()),
            Err(_) => Err(explain(&plan_datafusion_err!("table '{table}' not found"), "", &self.table_names().await?)),
        }
    }

    pub fn function_names(&self) -> Vec<String> {
        let state = self.views.context.state();
        let names = state
            .scalar_functions()
            .keys()
            .chain(state.aggregate_functions().keys())
            .chain(state.window_functions().keys());
        names.cloned().chain(stack_text::NAMES.map(str::to_owned)).collect()
    }

    /// A view's rows, in its order. With `columns`, others may be left out, and are then not computed.
    pub async fn view(&self, name: &str, columns: Option<&[&str]>) -> Result<RecordBatch> {
        let catalog = &self.views.catalog;
        let (schema, batches) = match catalog.resolve("public", name).await? {
            Some(Relation::Rows(schema, batches)) => (schema, batches),
            Some(_) => {
                let plan = catalog.scan("public", name).await?;
                let is_wanted = |name: &str| {
                    columns.is_none_or(|columns| columns.iter().any(|column| column.split(':').next() == Some(name)))
                };
                let names = plan.schema().fields().iter().map(|field| field.name().as_str());
                let kept: Vec<_> = names.filter(|name| *name == "timeline" || is_wanted(name)).map(ident).collect();
                catalog.run(&LogicalPlanBuilder::from(plan).project(kept)?.build()?).await?
            }
            None => return Err(plan_datafusion_err!("no view is named {name}").into()),
        };
        Ok(concat_batches(&schema, &batches)?)
    }
}
