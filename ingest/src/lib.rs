//! Turns what collectors recorded into the rows of a result.
//!
//! A reader knows one format and nothing about analysis. Readers of kernel tracepoints all feed
//! the trackers in `kernel`. [`import`] runs the right reader on each input and commits them together.

mod bytes;
mod chrome;
mod chunks;
mod closed;
mod collection;
mod csv;
mod diagnostics;
mod discover;
mod error;
mod formats;
mod ftrace;
mod gpu_names;
mod gpu_top;
mod import;
mod input;
mod json;
mod kernel;
mod kernel_names;
mod lines;
mod media;
mod nsight;
mod open_tasks;
mod options;
mod perf;
mod perf_script;
mod perfetto;
mod pipeline;
mod power;
mod profile;
mod recent;
mod sink;
mod symbols;
mod trace_dat;
mod tracepoints;

pub use csv::{AnchorSpec, CounterSpec, Mapping, TimeUnit, Zone};
pub use discover::{RAW_FOLDER, files_in};
pub use error::{Error, Fault};
pub use import::{Imported, Outcome, import, is_recording};
pub use options::{Options, Progress};
