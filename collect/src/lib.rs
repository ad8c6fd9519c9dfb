//! Starts collectors on a target and brings their raw files back.
//!
//! A [`Plan`] becomes one shell script, which does all the work on the target, wherever that is. A [`System`] is a way
//! to run a command there. [`record`] puts the two together; [`control`] steers it from another process.

pub mod control;
mod error;
mod knobs;
mod plan;
mod recorder;
mod script;
mod system;
mod target;

pub use error::Error;
pub use knobs::{KNOBS, Knobs};
pub use plan::{Analysis, CpuMask, Plan, Subject};
pub use recorder::{Ending, record};
pub use script::script;
pub use system::System;

pub const ITT_LIBRARY_NAME: &str = "libtracelake_itt.so";
pub static ITT_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libtracelake_itt.so"));
