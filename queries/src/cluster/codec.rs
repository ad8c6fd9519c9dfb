//! Sends what DataFusion cannot: our tables, rows in memory, and the overlap join.

use std::sync::Arc;

use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::catalog::TableProvider;
use datafusion::common::{DataFusionError, Result, TableReference, internal_datafusion_err, not_impl_err};
use datafusion::datasource::MemTable;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{Extension, LogicalPlan};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::bytes::{physical_plan_from_bytes, physical_plan_to_bytes};
use datafusion_proto::logical_plan::LogicalExtensionCodec;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use prost::Message;

use crate::overlap;
use crate::stored::{Files, StoredTable};

// The first byte. Ballista's own messages begin with neither.
const OURS: u8 = 0;
const ROWS: u8 = 1;

/// The rows of tables in memory, taken beforehand: a codec cannot wait for their locks.
#[derive(Debug, Default)]
pub(super) struct Snapshots(Vec<(Arc<dyn TableProvider>, Vec<u8>)>);

impl Snapshots {
    pub async fn of(tables: Vec<Arc<dyn TableProvider>>) -> Result<Snapshots> {
        let mut snapshots = Vec::new();
        for table in tables {
            let mut writer = StreamWriter::try_new(vec![ROWS], &table.schema())?;
            for partition in table.downcast_ref::<MemTable>().map_or(&[][..], |table| &table.batches) {
                partition.read().await.iter().try_for_each(|batch| writer.write(batch))?;
            }
            snapshots.push((table, writer.into_inner()?));
        }
        Ok(Snapshots(snapshots))
    }
}

#[derive(Debug, Default)]
pub(super) struct LogicalCodec(pub Snapshots);

fn external(cause: impl std::error::Error + Send + Sync + 'static) -> DataFusionError {
    DataFusionError::External(Box::new(cause))
}

impl LogicalExtensionCodec for LogicalCodec {
    fn try_decode(&self, _: &[u8], _: &[LogicalPlan], _: &TaskContext) -> Result<Extension> {
        not_impl_err!("tracelake has no logical nodes of its own")
    }

    fn try_encode(&self, _: &Extension, _: &mut Vec<u8>) -> Result<()> {
        not_impl_err!("tracelake has no logical nodes of its own")
    }

    fn try_decode_table_provider(
        &self,
        bytes: &[u8],
        _: &TableReference,
        schema: SchemaRef,
        _: &TaskContext,
    ) -> Result<Arc<dyn TableProvider>> {
        Ok(match bytes {
            [OURS, files @ ..] => Arc::new(StoredTable { schema, files: Files::decode(files).map_err(external)? }),
            [ROWS, rows @ ..] => Arc::new(MemTable::try_new(
                schema,
                vec![StreamReader::try_new(rows, None)?.collect::<Result<_, _>>()?],
            )?),
            _ => return not_impl_err!("this table is not one of tracelake's"),
        })
    }

    fn try_encode_table_provider(
        &self,
        name: &TableReference,
        table: Arc<dyn TableProvider>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if let Some(stored) = table.downcast_ref::<StoredTable>() {
            out.push(OURS);
            return stored.files.encode(out).map_err(external);
        }
        let (_, rows) = self
            .0
            .0
            .iter()
            .find(|(own, _)| Arc::ptr_eq(own, &table))
            .ok_or_else(|| internal_datafusion_err!("{name} cannot be sent"))?;
        out.extend(rows);
        Ok(())
    }
}

/// An overlap join travels as the plain join that it stands for, which DataFusion can send.
#[derive(Clone, Message)]
struct Join {
    #[prost(bytes, tag = 1)]
    plain: Vec<u8>,
    #[prost(uint32, repeated, tag = 2)]
    projection: Vec<u32>,
    #[prost(bool, tag = 3)]
    has_projection: bool,
}

#[derive(Debug, Default)]
pub(super) struct PhysicalCodec(BallistaPhysicalExtensionCodec);

impl PhysicalExtensionCodec for PhysicalCodec {
    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let [OURS, join @ ..] = bytes else { return self.0.try_decode(bytes, inputs, context, converter) };
        let Join { plain, projection, has_projection } = Join::decode(join).map_err(external)?;
        let projection = has_projection.then(|| projection.into_iter().map(|column| column as usize).collect());
        overlap::from_plain(physical_plan_from_bytes(&plain, context)?, inputs, projection)
    }

    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        out: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some((plain, projection)) = overlap::to_plain(node.as_ref())? else {
            return self.0.try_encode(node, out, converter);
        };
        out.push(OURS);
        let columns = projection.iter().flatten().map(|column| *column as u32).collect();
        Join { plain: physical_plan_to_bytes(plain)?.into(), projection: columns, has_projection: projection.is_some() }
            .encode(out)
            .map_err(external)
    }
}
