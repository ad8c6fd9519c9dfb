//! The scheduler and the executor. Neither asks who is calling, so each listens on loopback unless told otherwise.

use std::net::SocketAddr;
use std::sync::Arc;

use ballista_core::extension::SessionConfigExt;
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use datafusion::common::DataFusionError;
use datafusion::execution::object_store::{DefaultObjectStoreRegistry, ObjectStoreRegistry};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::SessionConfig;
use object_store::ObjectStore;
use url::Url;

use super::MAX_MESSAGE_BYTES;
use super::codec::{LogicalCodec, PhysicalCodec};
use crate::session::{Here, new_context};
use crate::{Result, bucket};

pub(super) fn config() -> SessionConfig {
    adapted(SessionConfig::new_with_ballista())
}

fn adapted(config: SessionConfig) -> SessionConfig {
    let config = config.upgrade_for_ballista().with_ballista_grpc_client_max_message_size(MAX_MESSAGE_BYTES);
    // The overlap join takes the place of a hash join, in the planner that is not adaptive.
    config
        .set_bool("datafusion.optimizer.prefer_hash_join", true)
        .set_bool("ballista.planner.adaptive.enabled", false)
        // Ballista turns joins into broadcasts and back after the plan has relied on their partitions, which loses rows.
        .set_u64("ballista.optimizer.broadcast_join_threshold_bytes", 0)
        .set_u64("datafusion.optimizer.hash_join_single_partition_threshold", 0)
        .set_u64("datafusion.optimizer.hash_join_single_partition_threshold_rows", 0)
}

/// Connects to each bucket when a plan first names it, with this process's own credentials.
#[derive(Debug, Default)]
struct Buckets(DefaultObjectStoreRegistry);

impl ObjectStoreRegistry for Buckets {
    fn register_store(&self, url: &Url, store: Arc<dyn ObjectStore>) -> Option<Arc<dyn ObjectStore>> {
        self.0.register_store(url, store)
    }

    fn get_store(&self, url: &Url) -> datafusion::common::Result<Arc<dyn ObjectStore>> {
        if url.scheme() == "s3" && self.0.get_store(url).is_err() {
            self.0.register_store(url, bucket::connect(url.as_str())?);
        }
        self.0.get_store(url)
    }
}

fn runtime() -> datafusion::common::Result<Arc<RuntimeEnv>> {
    RuntimeEnvBuilder::new().with_object_store_registry(Arc::new(Buckets::default())).build_arc()
}

fn state(config: SessionConfig) -> datafusion::common::Result<SessionState> {
    let state = new_context(adapted(config), runtime()?, Arc::new(Here), true).state();
    // A plan arrives optimised. A second pass over the decoded plan can drop sort keys that follow an unnest.
    Ok(SessionStateBuilder::new_from_existing(state).with_optimizer_rules(Vec::new()).build())
}

fn failed(cause: ballista_core::error::BallistaError) -> crate::Error {
    DataFusionError::External(cause.into()).into()
}

/// `name` is what executors call this machine.
pub async fn scheduler(address: SocketAddr, name: String) -> Result<()> {
    let settings = SchedulerConfig {
        bind_host: address.ip().to_string(),
        bind_port: address.port(),
        external_host: name,
        grpc_server_max_decoding_message_size: MAX_MESSAGE_BYTES as u32,
        grpc_server_max_encoding_message_size: MAX_MESSAGE_BYTES as u32,
        grpc_client_max_message_size: MAX_MESSAGE_BYTES as _,
        override_config_producer: Some(Arc::new(config)),
        override_session_builder: Some(Arc::new(state)),
        override_logical_codec: Some(Arc::new(LogicalCodec::default())),
        override_physical_codec: Some(Arc::new(PhysicalCodec::default())),
        ..SchedulerConfig::default()
    };
    let cluster = BallistaCluster::new_from_config(&settings).await.map_err(failed)?;
    start_server(cluster, address, Arc::new(settings)).await.map_err(failed)
}

/// It listens on the port of `address`, and on the next. `name` is what the others call this machine.
pub async fn executor(address: SocketAddr, name: String, scheduler: (String, u16), tasks: Option<usize>) -> Result<()> {
    let usual = ExecutorProcessConfig::default();
    let settings = ExecutorProcessConfig {
        bind_host: address.ip().to_string(),
        port: address.port(),
        grpc_port: address.port().wrapping_add(1),
        external_host: Some(name),
        scheduler_host: scheduler.0,
        scheduler_port: scheduler.1,
        scheduler_connect_timeout_seconds: 60,
        vcores: tasks.unwrap_or(usual.vcores),
        grpc_max_decoding_message_size: MAX_MESSAGE_BYTES as u32,
        grpc_max_encoding_message_size: MAX_MESSAGE_BYTES as u32,
        override_function_registry: Some(Arc::new(BallistaFunctionRegistry::from(&state(config())?))),
        override_runtime_producer: Some(Arc::new(|_| runtime())),
        override_config_producer: Some(Arc::new(config)),
        override_logical_codec: Some(Arc::new(LogicalCodec::default())),
        override_physical_codec: Some(Arc::new(PhysicalCodec::default())),
        ..usual
    };
    start_executor_process(Arc::new(settings)).await.map_err(failed)
}
