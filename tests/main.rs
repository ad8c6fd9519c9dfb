//! End-to-end tests: each runs the `tracelake` binary as a user would.
//!
//! Expected figures come from another tool, named beside them, or are known by construction.

mod bad_input;
mod batch;
mod block_io;
mod chrome;
mod collect;
mod cookbook;
mod counters;
mod csv;
mod diff;
mod docs;
mod export;
mod faults;
mod gpu;
mod gpu_drivers;
mod gpu_tools;
mod html;
mod kernel;
mod media;
mod nsight;
mod perf;
mod perfetto;
mod power;
mod profiles;
mod reports;
mod result;
mod shell;
mod sql;
mod support;
mod symbols;
mod timeline;
mod tools;
mod trace_dat;
mod vtune;
