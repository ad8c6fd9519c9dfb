//! The command line.

mod collect;
mod import;
mod mapping;
mod query;
mod runs;
mod thresholds;
mod values;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

pub use self::collect::{CollectArgs, ControlArgs, DurationType};
pub use self::import::ImportArgs;
pub use self::query::{
    ExportArgs, ExportFormat, Files, Filters, ReportArgs, ReportFormat, SqlArgs, SqlFormat, Subject,
};
pub use self::runs::{BatchArgs, DiffArgs, Gate};
pub use self::values::parse_label;

/// Puts perf, ftrace, GPU and CSV recordings on one timeline in Parquet, and says what holds the run back.
#[derive(Parser)]
#[command(name = "tracelake", version, max_term_width = 110)]
#[command(after_help = "VTune's command line works too, as in: tracelake -report hotspots -r r000hs -format csv\n\
    Exit status: 0 done, 1 failed, 2 wrong usage, 3 a threshold of diff was crossed.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Record an application, a process or the whole system, and print the report
    #[command(after_help = collect::knob_list())]
    Collect(Box<CollectArgs>),
    /// Pause, resume or stop a collection that is running
    Control(ControlArgs),
    /// Read recordings into a result, and print its summary
    Import(Box<ImportArgs>),
    /// Print a report on a result
    #[command(after_help = query::report_list())]
    Report(Box<ReportArgs>),
    /// Run SQL on a result's tables and views; with no query, a shell
    Sql(SqlArgs),
    /// Write a result for Perfetto, pprof or flame graph tools
    Export(ExportArgs),
    /// Make a result of each run in a folder
    Batch(Box<BatchArgs>),
    /// Compare two runs, or two groups of runs
    Diff(Box<DiffArgs>),
    /// Run a part of a cluster
    #[cfg(feature = "cluster")]
    #[command(subcommand)]
    Cluster(crate::cluster::Role),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or write a page for each command into a folder
    Man { folder: Option<PathBuf> },
    /// Write the ITT library into a folder, for a process that collect does not launch, and print its path
    IttLibrary { folder: PathBuf },
}
