//! Tools that report power and idle states. All their figures become `counters`; `measure` marks those that the power views use.

pub(crate) mod measure;
pub(crate) mod perf_stat;
pub(crate) mod socwatch;
pub(crate) mod turbostat;
