//! What a result is: its [`tables`], the clocks of its [`Source`]s, and the folder that holds them.
//!
//! [`ResultDir`] opens a result. [`Transaction`] changes one, whole or not at all.

mod align;
mod clock;
mod column;
mod constant;
mod encode;
mod error;
mod hosts;
mod links;
mod manifest;
mod naming;
mod packing;
pub mod perf_event;
mod result_dir;
mod rewrite;
mod rows;
mod source;
mod staging;
pub mod tables;
pub mod time;
mod transaction;
mod writer;

pub use clock::Clock;
pub use column::{ColumnBuilder, Kind, Value};
pub use error::{Error, Result};
pub use manifest::{DataFile, FORMAT_VERSION, MANIFEST, Manifest, table_schema};
pub use naming::{DEFAULT_NAME, create_next_result, newest_result};
pub use result_dir::ResultDir;
pub use rows::{Column, Rows, Table, into_batch};
pub use source::{Anchor, Fork, Placement, Recorder, Recording, Source};
pub use time::Span;
pub use transaction::Transaction;
pub use writer::SourceWriter;
