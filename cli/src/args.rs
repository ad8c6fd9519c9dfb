//! The command line.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand, ValueEnum};
use tracelake_queries::{Filter, REPORTS, Report, Settings, TimeRange, find_report};
use tracelake_schema::time::parse_duration;
use tracelake_schema::{Clock, ResultDir, newest_result};

use crate::error::{Error, Result};
use crate::mapping::MappingArgs;

/// Puts perf, ftrace, GPU and CSV recordings on one timeline in Parquet, and says what holds the run back.
#[derive(Parser)]
#[command(name = "tracelake", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Read recordings into a result, and print its summary
    Import(Box<ImportArgs>),
    /// Print a report on a result
    #[command(after_help = report_list())]
    Report(Box<ReportArgs>),
    /// Run SQL on a result's tables and views (SHOW TABLES lists them)
    Sql(SqlArgs),
}

#[derive(Args)]
pub struct ImportArgs {
    /// Files, folders, or - for standard input. Formats are told by content, through zstd and gzip
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The result to create or add to [default: the next of r000, r001, …]
    #[arg(short, long)]
    pub result: Option<PathBuf>,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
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

#[derive(Args)]
pub struct ReportArgs {
    /// The report; see below
    #[arg(value_name = "NAME", value_parser = parse_report)]
    pub report: &'static Report,
    /// For callers and source: a function's name, or a part of it that fits only one
    pub function: Option<String>,
    #[command(flatten)]
    pub files: Files,
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    pub format: ReportFormat,
    /// Group the report's ranking by these keys
    #[arg(long, value_name = "KEY,…", value_delimiter = ',')]
    pub group_by: Vec<String>,
    /// Keep only rows with KEY=VALUE, or with KEY!=VALUE. Values of one key are alternatives
    #[arg(long, value_name = "KEY=VALUE")]
    pub filter: Vec<Filter>,
    /// Keep only this time, counted from the start of the recording, as in 1.5:3 or 200ms:
    #[arg(long, value_name = "FROM:TO")]
    pub time_filter: Option<TimeRange>,
    /// The most rows of each ranking; 0 for all [default: the leading rows in text, all otherwise]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Show only these of the report's views
    #[arg(long, value_name = "VIEW,…", value_delimiter = ',')]
    pub view: Vec<String>,
    /// Show hotspots with their callees; short for --view hotspots_total
    #[arg(long, alias = "children")]
    pub total: bool,
    /// The sampled event to show [default: the one that measures CPU time]
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
    /// A folder with the source files, for the source report; may be repeated
    #[arg(long, value_name = "DIR")]
    pub source_search_dir: Vec<PathBuf>,
    #[command(flatten)]
    pub thresholds: Thresholds,
}

#[derive(Args)]
#[command(next_help_heading = "Thresholds")]
pub struct Thresholds {
    /// The longest gap between two GPU tasks that counts as launch overhead [default: 50us]
    #[arg(long, value_name = "DURATION", value_parser = parse_length)]
    launch_gap: Option<i64>,
    /// The busy share from which a GPU is the bound [default: 80]
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    gpu_bound: Option<f64>,
    /// The busy share above which the bound is mixed [default: 50]
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    gpu_mixed: Option<f64>,
    /// The share of the time that makes I/O or compute the bound [default: two thirds]
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    io_bound: Option<f64>,
    /// Block requests under this are fast [default: 1ms]
    #[arg(long, value_name = "DURATION", value_parser = parse_length)]
    io_fast: Option<i64>,
    /// Block requests over this are slow [default: 30ms]
    #[arg(long, value_name = "DURATION", value_parser = parse_length)]
    io_slow: Option<i64>,
    /// Frames below this many per second are slow [default: 40]
    #[arg(long, value_name = "FPS", value_parser = parse_frame_rate)]
    slow_frames_threshold: Option<f64>,
    /// Frames above this many per second are fast [default: 100]
    #[arg(long, value_name = "FPS", value_parser = parse_frame_rate)]
    fast_frames_threshold: Option<f64>,
    /// The smallest branch that top-down shows [default: 0.5]
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_percent: Option<f64>,
}

impl Thresholds {
    pub fn settings(&self) -> Result<Settings> {
        let usual = Settings::default();
        let settings = Settings {
            launch_gap_ns: self.launch_gap.unwrap_or(usual.launch_gap_ns),
            gpu_bound_percent: self.gpu_bound.unwrap_or(usual.gpu_bound_percent),
            gpu_mixed_percent: self.gpu_mixed.unwrap_or(usual.gpu_mixed_percent),
            io_bound_percent: self.io_bound.unwrap_or(usual.io_bound_percent),
            io_fast_ns: self.io_fast.unwrap_or(usual.io_fast_ns.min(self.io_slow.unwrap_or(i64::MAX))),
            io_slow_ns: self.io_slow.unwrap_or(usual.io_slow_ns.max(self.io_fast.unwrap_or(0))),
            slow_frame_rate: self.slow_frames_threshold.unwrap_or(usual.slow_frame_rate),
            fast_frame_rate: self.fast_frames_threshold.unwrap_or(usual.fast_frame_rate),
            min_percent: self.min_percent.unwrap_or(usual.min_percent),
            ..usual
        };
        let mistake = match () {
            () if settings.io_fast_ns > settings.io_slow_ns => "--io-fast must not be above --io-slow",
            () if settings.gpu_mixed_percent > settings.gpu_bound_percent => {
                "--gpu-mixed must not be above --gpu-bound"
            }
            () if settings.slow_frame_rate >= settings.fast_frame_rate => {
                "--slow-frames-threshold must be below --fast-frames-threshold"
            }
            () if settings.io_bound_percent <= 50.0 => "--io-bound must be above 50",
            () => return Ok(settings),
        };
        Err(Error::Usage(mistake.to_owned()))
    }
}

#[derive(Args)]
pub struct SqlArgs {
    /// One or more statements [default: read from standard input]
    #[arg(conflicts_with = "file")]
    pub query: Option<String>,
    /// Read the statements from this file
    #[arg(short, long)]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub files: Files,
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    pub format: SqlFormat,
}

#[derive(Args)]
pub struct Files {
    /// The result [default: the newest of r000, r001, …]
    #[arg(short, long)]
    result: Option<PathBuf>,
    /// Write to this file in place of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl Files {
    pub fn open_result(&self) -> Result<ResultDir> {
        let path = self.result.clone().map_or_else(|| newest_result(Path::new(".")), Ok)?;
        Ok(ResultDir::open(&path)?)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ReportFormat {
    Text,
    Csv,
    Json,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum SqlFormat {
    Text,
    Csv,
    Json,
    Parquet,
}

fn report_list() -> String {
    let entry = |report: &Report| {
        let keys = report
            .grouping
            .as_ref()
            .map_or(String::new(), |grouping| format!("\n{:22}--group-by {}", "", grouping.keys.join(", ")));
        format!("  {:20}{}{keys}\n", report.name, report.about)
    };
    format!("Reports:\n{}", REPORTS.iter().map(entry).collect::<String>())
}

fn parse_report(name: &str) -> Result<&'static Report, String> {
    find_report(name).ok_or_else(|| {
        format!("the reports are {}", REPORTS.iter().map(|report| report.name).collect::<Vec<_>>().join(", "))
    })
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .trim()
        .parse()
        .ok()
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("give a number from 0 to 100")
}

fn parse_frame_rate(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0).ok_or("write a number above 0")
}

pub fn parse_length(text: &str) -> Result<i64, String> {
    let length = parse_duration(text).map_err(|bad| bad.to_string())?;
    if length < 0 { Err("it must not be negative".to_owned()) } else { Ok(length) }
}

fn parse_rate(text: &str) -> Result<u64, &'static str> {
    let lower = text.trim().to_lowercase();
    let units = [("ghz", 9), ("mhz", 6), ("khz", 3), ("hz", 0), ("", 0)];
    let rate = units.iter().find_map(|(unit, scale)| {
        tracelake_schema::time::parse_scaled(lower.strip_suffix(unit)?.trim().as_bytes(), *scale)
    });
    rate.and_then(|rate| u64::try_from(rate).ok())
        .filter(|&rate| rate > 0)
        .ok_or("give ticks per second, as in 10000000 or 2.4GHz")
}
