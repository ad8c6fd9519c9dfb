//! A table of the result, as DataFusion scans it.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{Result, Statistics};
use datafusion::datasource::file_format::parquet::transform_schema_to_view;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::object_store::path::Path;
use datafusion::physical_plan::ExecutionPlan;
use tracelake_schema::ResultDir;

/// The manifest has the files, their sizes and their schema, so nothing is listed or opened to plan a scan.
#[derive(Debug)]
pub(crate) struct StoredTable {
    schema: SchemaRef,
    files: Vec<PartitionedFile>,
    pub rows: usize,
}

impl StoredTable {
    pub fn open(result: &ResultDir, table: &str) -> Result<Option<StoredTable>> {
        let Some(schema) = result.schema(table) else { return Ok(None) };
        let (mut files, mut rows) = (Vec::new(), 0);
        for file in result.manifest().files_of(table) {
            let mut entry = PartitionedFile::new("", file.bytes);
            entry.object_meta.location = Path::from_absolute_path(file.path(result.path()))?;
            files.push(entry);
            rows += file.rows as usize;
        }
        Ok(Some(StoredTable { schema: Arc::new(transform_schema_to_view(&schema)), files, rows }))
    }
}

#[async_trait]
impl TableProvider for StoredTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let source = ParquetSource::new(self.schema.clone())
            .with_metadata_size_hint(64 << 10)
            .with_enable_page_index(false)
            .with_bloom_filter_on_read(false);
        let config = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(source))
            .with_file_group(FileGroup::new(self.files.clone()))
            .with_statistics(Statistics::new_unknown(&self.schema).with_num_rows(Precision::Exact(self.rows)))
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(config.build()))
    }
}
