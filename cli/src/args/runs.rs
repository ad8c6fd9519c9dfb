//! The options of the commands about many runs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use tracelake_queries::Filter;

use super::import::Reading;
use super::thresholds::Thresholds;
use super::values::{parse_label, parse_size};
use super::{Files, Filters, ReportFormat};

#[derive(Args)]
pub struct BatchArgs {
    /// A folder with a folder or file for each run. Folders named KEY=VALUE give labels, and may hold runs in turn
    #[arg(value_name = "RUNS")]
    pub runs: PathBuf,
    /// The lake to create or add to: a folder, or s3://BUCKET/PATH
    #[arg(short, long, value_name = "LAKE")]
    pub result: PathBuf,
    /// A label for all these runs; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label)]
    pub label: Vec<(String, String)>,
    /// Write each run's summary beside its tables, in these formats
    #[arg(long, value_enum, value_name = "FORMAT,…", value_delimiter = ',', ignore_case = true)]
    pub reports: Vec<ReportFormat>,
    /// Write index.html, with every run's verdict
    #[arg(long)]
    pub index: bool,
    /// The most runs at once [default: twice the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Take on fewer runs at once than would need this much [default: half of what the machine or its cgroup has]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<usize>,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct DiffArgs {
    #[command(flatten)]
    pub files: Files,
    /// The runs before, by a label or by run; may be repeated [default: those of the first -r]
    #[arg(long, value_name = "KEY=VALUE")]
    pub before: Vec<Filter>,
    /// The runs after [default: those of the second -r]
    #[arg(long, value_name = "KEY=VALUE")]
    pub after: Vec<Filter>,
    /// Exit with status 3 if a figure of this kind is worse by so much, as in function=5%; or if a `verdict` changes.
    /// The kinds are any, elapsed, cpu, off-cpu, function, total, kernel, task, frame, io and energy
    #[arg(long, value_name = "KIND[:NAME][=PERCENT],…", value_delimiter = ',')]
    pub fail_on: Vec<Gate>,
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    pub format: ReportFormat,
    #[command(flatten)]
    pub filters: Filters,
    /// The most rows of each ranking; 0 for all [default: the leading rows in text, all otherwise]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Show only these of its views
    #[arg(long, value_name = "VIEW,…", value_delimiter = ',')]
    pub view: Vec<String>,
    #[command(flatten)]
    pub thresholds: Thresholds,
}

#[derive(Clone)]
pub struct Gate {
    pub kind: &'static str,
    pub name: Option<String>,
    pub percent: f64,
}

impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Gate, String> {
        const KINDS: [&str; 12] = [
            "any", "elapsed", "cpu", "off-cpu", "function", "total", "kernel", "task", "frame", "io", "energy",
            "verdict",
        ];
        let (subject, percent) = text.rsplit_once(['=', '>']).unwrap_or((text, "0"));
        let (kind, name) =
            subject.split_once(':').map_or((subject, None), |(kind, name)| (kind, Some(name.trim().to_owned())));
        let kind = KINDS.into_iter().find(|known| known.eq_ignore_ascii_case(&kind.trim().replace('_', "-")));
        let percent = percent.trim().trim_end_matches('%').trim().parse().ok().filter(|percent| *percent >= 0.0);
        Ok(Gate {
            kind: kind.ok_or_else(|| format!("the kinds are {}", KINDS.join(", ")))?,
            name,
            percent: percent.ok_or("give a percentage, as in function=5%")?,
        })
    }
}
