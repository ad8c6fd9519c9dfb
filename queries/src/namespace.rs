//! The names that a query can use, as DataFusion asks for them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use datafusion::catalog::{
    CatalogProvider, MemoryCatalogProvider, MemorySchemaProvider, SchemaProvider, TableProvider,
};
use datafusion::common::{Result, plan_err};
use datafusion::logical_expr::TableType;
use datafusion::prelude::SessionContext;
use tracelake_schema::tables;

use crate::across::Across;
use crate::catalog::Catalog;
use crate::views;

const SCHEMAS: [&str; 7] = ["public", "ftrace", "unrepeated", "once", "chosen", "filtered", "covered"];

pub(crate) fn register(context: &SessionContext, catalog: &Arc<Catalog>, across: Option<Arc<Across>>) -> Result<()> {
    let schemas = MemoryCatalogProvider::new();
    for schema in SCHEMAS {
        let (catalog, across, temporary) = (catalog.clone(), across.clone(), MemorySchemaProvider::new());
        schemas.register_schema(
            schema,
            Arc::new(Namespace { catalog, across, schema, temporary, hidden: Mutex::default() }),
        )?;
    }
    context.register_catalog("datafusion", Arc::new(schemas));
    Ok(())
}

struct Namespace {
    catalog: Arc<Catalog>,
    across: Option<Arc<Across>>,
    schema: &'static str,
    /// What the user's script has created. It lasts as long as the session.
    temporary: MemorySchemaProvider,
    /// The views whose names the script has taken for itself.
    hidden: Mutex<BTreeSet<String>>,
}

impl fmt::Debug for Namespace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.schema)
    }
}

impl Namespace {
    fn hidden(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.hidden.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn own_names(&self) -> BTreeSet<&str> {
        let views = views::all().filter(views::View::is_public).map(|view| view.name).chain(["events", "settings"]);
        match self.schema {
            "public" => tables::ALL.iter().map(|table| table.name).chain(views).collect(),
            "ftrace" => self.catalog.runs.events(),
            _ => BTreeSet::new(),
        }
    }
}

#[async_trait]
impl SchemaProvider for Namespace {
    fn table_names(&self) -> Vec<String> {
        let names: BTreeSet<_> =
            self.own_names().into_iter().map(str::to_owned).chain(self.temporary.table_names()).collect();
        names.into_iter().collect()
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let is_hidden = self.hidden().contains(name);
        match &self.across {
            _ if is_hidden || self.temporary.table_exist(name) => self.temporary.table(name).await,
            Some(across) => across.placeholder(self.schema, name).await,
            None => self.catalog.resolve(self.schema, name).await?.map(|relation| relation.provider()).transpose(),
        }
    }

    async fn table_type(&self, name: &str) -> Result<Option<TableType>> {
        Ok(Some(if self.schema == "ftrace" || tables::find(name).is_some() {
            TableType::Base
        } else {
            TableType::View
        }))
    }

    fn register_table(&self, name: String, table: Arc<dyn TableProvider>) -> Result<Option<Arc<dyn TableProvider>>> {
        if self.table_exist(&name) || self.schema != "public" {
            return plan_err!("the name {name} is taken");
        }
        self.temporary.register_table(name, table)
    }

    fn deregister_table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        if self.schema == "public" && views::find(name).is_some() {
            self.hidden().insert(name.to_owned());
        } else if self.table_exist(name) && !self.temporary.table_exist(name) {
            return plan_err!("{name} is part of the result, which a query cannot change");
        }
        self.temporary.deregister_table(name)
    }

    fn table_exist(&self, name: &str) -> bool {
        let is_built_in = views::find(name).is_some() || self.own_names().contains(name);
        is_built_in && !self.hidden().contains(name) || self.temporary.table_exist(name)
    }
}
