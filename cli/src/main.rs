//! The `tracelake` command.

mod args;
mod batch;
#[cfg(feature = "cluster")]
mod cluster;
mod collect;
mod columns;
mod diff;
mod error;
mod export;
mod html;
mod import;
mod manual;
mod memory;
mod output;
mod progress;
mod report;
mod shell;
mod source_text;
mod sql;
mod storage;
mod vtune;

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::LazyLock;

use clap::Parser;
use tokio::runtime::{Builder, Runtime};

use crate::args::{Cli, Command};
use crate::error::Result;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Planning recurses over deep plans.
const STACK_BYTES: usize = 16 << 20;

fn main() {
    memory::use_small_pages();
    let words: Vec<_> = std::env::args_os().collect();
    let status = match if vtune::is_meant(&words) { vtune::run(&words) } else { run(&words) } {
        Ok(()) => 0,
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.is_broken_pipe() => 0,
        Err(error) => {
            output::say(&format!("error: {error}"));
            error.status()
        }
    };
    let _ = io::stdout().flush();
    // On a usual exit the allocator gives its memory back piece by piece, which the kernel does faster at once.
    signal_hook::low_level::exit(status.into())
}

fn run(words: &[OsString]) -> Result<()> {
    match Cli::parse_from(words).command {
        Command::Collect(args) => collect::run(*args, words),
        Command::Control(args) => collect::control(args),
        Command::Import(args) => import::run(*args),
        Command::Report(args) => report::run(*args),
        Command::Sql(args) => sql::run(args),
        Command::Export(args) => export::run(args),
        Command::Batch(args) => batch::run(*args),
        Command::Diff(args) => diff::run(*args),
        #[cfg(feature = "cluster")]
        Command::Cluster(role) => cluster::run(role),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { folder } => manual::pages(folder.as_deref()),
        Command::IttLibrary { folder } => collect::write_itt_library(&folder),
    }
}

/// Runs queries to their end. The runtime is never dropped, which leaves what they built for the process's exit to free.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build().expect("threads can be started")
    });
    RUNTIME.block_on(work)
}
