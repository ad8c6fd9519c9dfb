//! SQL over results.
//!
//! [`Runs`] are the results that are asked about. A [`Session`] is a DataFusion context that knows their tables and the views
//! in `sql/`. A [`Report`] is a list of those views. Rust supplies generic operators (the overlap join, sets of intervals,
//! call trees); every figure and finding comes from the SQL.

mod across;
mod bucket;
mod catalog;
#[cfg(feature = "cluster")]
pub mod cluster;
mod error;
mod estimates;
mod functions;
pub mod glossary;
mod home;
mod layers;
mod memory;
mod namespace;
mod notes;
mod overlap;
mod report;
mod reports;
mod runs;
mod scope;
mod script;
mod session;
mod steady_sums;
mod stored;
mod stretches;
pub mod text;
pub mod views;

pub use error::{Error, Result};
pub use home::{Home, LAKE_LABELS};
pub use notes::{Note, NoteKind};
pub use report::{Answer, Report, Request, Section, Shown};
pub use reports::{DIFF, REPORTS, VTUNE_REPORTS, find_report};
pub use runs::{Engine, Run, Runs};
pub use scope::{Filter, Scope, Settings, TimeRange};
pub use script::{Script, Statement};
pub use session::{Rows, Session};
