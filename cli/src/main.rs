//! The `tracelake` command.

mod args;
mod error;
mod import;
mod mapping;
mod output;
mod progress;
mod report;
mod source_text;
mod sql;

use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command};
use crate::error::Result;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Import(args) => import::run(*args),
        Command::Report(args) => report::run(*args),
        Command::Sql(args) => sql::run(args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.is_broken_pipe() => ExitCode::SUCCESS,
        Err(error) => {
            output::say(&format!("error: {error}"));
            ExitCode::from(if error.is_usage() { 2 } else { 1 })
        }
    }
}

/// Runs queries to their end. What they built is left for the process's exit to free.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    /// Planning recurses over deep plans.
    const STACK_BYTES: usize = 16 << 20;
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).build()?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}
