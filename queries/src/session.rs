//! A DataFusion context over one result.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::catalog::{CatalogProvider, MemoryCatalogProvider, MemorySchemaProvider};
use datafusion::common::plan_datafusion_err;
use datafusion::execution::{SendableRecordBatchStream, SessionStateBuilder};
use datafusion::logical_expr::{LogicalPlanBuilder, ident};
use datafusion::prelude::{SQLOptions, SessionConfig, SessionContext};
use datafusion::sql::parser::{DFParserBuilder, Statement};
use tracelake_schema::ResultDir;

use crate::catalog::{Catalog, Namespace, Relation, SCHEMAS};
use crate::{Error, Result, Scope, functions, overlap};

const MAX_QUERY_BYTES: usize = 1 << 20;

pub type Rows = SendableRecordBatchStream;

#[derive(Clone)]
pub struct Session {
    context: SessionContext,
    pub(crate) catalog: Arc<Catalog>,
}

pub(crate) fn config() -> SessionConfig {
    let mut config = SessionConfig::new().with_information_schema(true).with_create_default_catalog_and_schema(false);
    let options = config.options_mut();
    // `SELECT * FROM task_totals LIMIT 5` should give the leading rows.
    options.sql_parser.enable_subquery_sort_elimination = false;
    // The files are compressed so well that a small one can hold millions of rows.
    options.optimizer.repartition_file_min_size = 256 << 10;
    // Joins here are on keys that no file is clustered by, so these filters would skip nothing.
    options.optimizer.enable_dynamic_filter_pushdown = false;
    options.optimizer.enable_join_dynamic_filter_pushdown = false;
    config
}

impl Session {
    pub fn open(result: &ResultDir, scope: Scope) -> Result<Session> {
        let builder = SessionStateBuilder::new().with_config(config()).with_default_features();
        let context =
            SessionContext::new_with_state(builder.with_physical_optimizer_rules(overlap::physical_rules()).build());
        functions::register(&context);
        // The context owns the catalog, so the way back must be weak.
        let state = context.state_weak_ref();
        let catalog =
            Arc::new(Catalog::new(result.clone(), scope, Box::new(move || Some(state.upgrade()?.read().clone()))));
        let schemas = MemoryCatalogProvider::new();
        for schema in SCHEMAS {
            schemas.register_schema(
                schema,
                Arc::new(Namespace { catalog: catalog.clone(), schema, temporary: MemorySchemaProvider::new() }),
            )?;
        }
        context.register_catalog("datafusion", Arc::new(schemas));
        Ok(Session { context, catalog })
    }

    pub fn parse(script: &str) -> Result<Vec<Statement>> {
        if script.len() > MAX_QUERY_BYTES {
            return Err(Error::QueryTooLong(MAX_QUERY_BYTES >> 10));
        }
        Ok(DFParserBuilder::new(script).build()?.parse_statements()?.into())
    }

    /// None for a statement that yields no rows, such as `CREATE VIEW`.
    pub async fn execute(&self, statement: Statement) -> Result<Option<Rows>> {
        let plan = self.context.state().statement_to_plan(statement).await?;
        SQLOptions::new()
            .with_allow_dml(false)
            .with_allow_statements(false)
            .verify_plan(&plan)
            .map_err(|_| Error::ReadOnly)?;
        let rows = self.context.execute_logical_plan(plan).await?.execute_stream().await?;
        Ok(Some(rows).filter(|rows| !rows.schema().fields().is_empty()))
    }

    /// A view's rows, in its order. With `columns`, others may be left out, and are then not computed.
    pub(crate) async fn view(&self, name: &str, columns: Option<&[&str]>) -> Result<RecordBatch> {
        let (schema, batches) = match self.catalog.resolve("public", name).await? {
            Some(Relation::Rows(schema, batches)) => (schema, batches),
            Some(_) => {
                let plan = self.catalog.scan("public", name).await?;
                let names = plan.schema().fields().iter().map(|field| field.name().as_str());
                let kept: Vec<_> = names
                    .filter(|name| {
                        *name == "timeline"
                            || columns.is_none_or(|columns| {
                                columns.iter().any(|column| column.split(':').next() == Some(name))
                            })
                    })
                    .map(ident)
                    .collect();
                self.catalog.run(&LogicalPlanBuilder::from(plan).project(kept)?.build()?).await?
            }
            None => return Err(plan_datafusion_err!("no view is named {name}").into()),
        };
        Ok(concat_batches(&schema, &batches)?)
    }
}
