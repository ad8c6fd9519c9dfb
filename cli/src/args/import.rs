//! The options of `import`, of which `batch` shares those about reading.

use std::path::PathBuf;

use clap::Args;
use tracelake_ingest::Options;
use tracelake_schema::Clock;
use tracelake_schema::time::parse_duration;

use super::mapping::MappingArgs;
use super::values::{parse_label, parse_length, parse_rate};

#[derive(Args)]
pub struct ImportArgs {
    /// Files, folders, or - for standard input. Formats are told by content, through zstd and gzip
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The result to create or add to: a folder, or s3://BUCKET/PATH [default: the next of r000, r001, …]
    #[arg(short, long)]
    pub result: Option<PathBuf>,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    /// A label by which to choose among runs; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label)]
    pub label: Vec<(String, String)>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Reading {
    /// A folder with the sampled binaries or their debug files; may be repeated
    #[arg(long, value_name = "DIR")]
    pub search_dir: Vec<PathBuf>,
    /// A copy of /proc/kallsyms, to name kernel samples
    #[arg(long, value_name = "FILE")]
    pub kallsyms: Option<PathBuf>,
    /// The machine that the inputs are from, where they do not say
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub host: Option<String>,
    /// The clock of inputs that do not state theirs: local, global, perf, mono, mono_raw, boot, tai, utc, tsc or qpc
    #[arg(long, value_name = "NAME")]
    pub clock: Option<Clock>,
    /// Add this to the inputs' times to bring them to the result's clock, as in -10.9ms
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    pub offset: Option<i64>,
    /// Ticks per second, for inputs whose clock counts ticks
    #[arg(long, value_name = "HZ", value_parser = parse_rate)]
    pub tick_rate: Option<u64>,
    /// The length of an interval, for intel_gpu_top's CSV and for turbostat without times
    #[arg(long, value_name = "DURATION", value_parser = parse_length)]
    pub period: Option<i64>,
    /// Fail on a cut or damaged input, in place of keeping what is whole
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub mapping: MappingArgs,
}

impl From<Reading> for Options {
    fn from(args: Reading) -> Options {
        Options {
            search_dirs: args.search_dir,
            kallsyms: args.kallsyms,
            host: args.host,
            clock: args.clock,
            offset_ns: args.offset,
            tick_rate: args.tick_rate,
            period_ns: args.period,
            mapping: args.mapping.into(),
            strict: args.strict,
            ..Options::default()
        }
    }
}
