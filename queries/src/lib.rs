//! SQL over a result.
//!
//! A [`Session`] is a DataFusion context that knows the result's tables and the views in `sql/`.
//! A [`Report`] is a list of those views. Rust supplies generic operators (the overlap join, sets
//! of intervals, call trees); every figure and finding comes from the SQL.

mod catalog;
mod error;
mod functions;
mod layers;
mod overlap;
mod report;
mod reports;
mod scope;
mod session;
mod stored;
pub mod text;
pub mod views;

pub use error::{Error, Result};
pub use report::{Answer, Note, NoteKind, Report, Request, Section, Shown};
pub use reports::{REPORTS, find_report};
pub use scope::{Filter, Scope, Settings, TimeRange};
pub use session::{Rows, Session};
