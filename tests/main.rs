//! End-to-end tests: each runs the `tracelake` binary as a user would.
//!
//! Expected figures come from another tool, named beside them, or are known by construction.

mod bad_input;
mod block_io;
mod chrome;
mod counters;
mod csv;
mod docs;
mod gpu;
mod gpu_drivers;
mod gpu_tools;
mod kernel;
mod media;
mod perf;
mod power;
mod profiles;
mod reports;
mod result;
mod sql;
mod support;
mod symbols;
mod timeline;
mod trace_dat;
