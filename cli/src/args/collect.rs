//! The options of `collect` and `control`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use tracelake_collect::control::Request;
use tracelake_collect::{Analysis, CpuMask, KNOBS, System};

use super::ReportFormat;
use super::thresholds::Thresholds;
use super::values::{parse_label, parse_span};

#[derive(Args)]
pub struct CollectArgs {
    /// hotspots, cpugpu-concurrency, gpu-hotspots, disk-io, system-overview or power
    #[arg(required_unless_present = "project")]
    pub analysis: Option<Analysis>,
    /// The application to launch, and its arguments. On Android it may be a package
    #[arg(last = true, group = "target")]
    pub command: Vec<String>,
    /// The new result. In its name, @@@ is the next number and {at} the analysis [default: r@@@]
    #[arg(short, long, alias = "result-dir")]
    pub result: Option<PathBuf>,
    /// The folder to put the result in
    #[arg(long, value_name = "DIR")]
    pub user_data_dir: Option<PathBuf>,
    /// A label by which to choose among runs; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label)]
    pub label: Vec<(String, String)>,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    pub format: ReportFormat,
    /// Write the report to this file in place of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Exit with the application's status
    #[arg(long)]
    pub return_app_exitcode: bool,
    /// Take the analysis, target and options from this file. Those given here prevail
    #[arg(long, value_name = "FILE")]
    pub project: Option<PathBuf>,
    /// Also save the analysis, target and options to this file
    #[arg(long, value_name = "FILE")]
    pub save_project: Option<PathBuf>,

    /// Attach to this process
    #[arg(long, value_name = "PID", group = "target", help_heading = "Target")]
    pub target_pid: Option<u32>,
    /// Attach to the process with this name
    #[arg(long, value_name = "NAME", group = "target", help_heading = "Target")]
    pub target_process: Option<String>,
    /// Sample every process. This is implied by --duration with no target
    #[arg(long, help_heading = "Target")]
    pub analyze_system: bool,
    /// local, ssh:user@host[:port], android[:serial], mic-native[:N] or mic-host-launch[:N]
    #[arg(long, value_name = "SYSTEM", default_value = "local", help_heading = "Target")]
    pub target_system: System,
    /// Where a remote target keeps the recording meanwhile [default: /tmp, or /data/local/tmp]
    #[arg(long, value_name = "DIR", help_heading = "Target")]
    pub target_tmp_dir: Option<String>,
    /// The application's working folder
    #[arg(long, value_name = "DIR", help_heading = "Target")]
    pub app_working_dir: Option<String>,
    /// Print a script that records on any machine, in place of recording
    #[arg(long, help_heading = "Target")]
    pub print_commands: bool,

    /// Stop after this time, and end a launched application
    #[arg(short, long, value_parser = parse_span, help_heading = "Recording")]
    pub duration: Option<Duration>,
    /// Record nothing until resumed
    #[arg(long, help_heading = "Recording")]
    pub start_paused: bool,
    /// Start paused, and resume after this time
    #[arg(long, value_name = "DURATION", value_parser = parse_span, help_heading = "Recording")]
    pub resume_after: Option<Duration>,
    /// Stop recording at this size, and let the application finish; 0 for no limit
    #[arg(long, value_name = "MB", default_value = "500", help_heading = "Recording")]
    pub data_limit: u64,
    /// Sample only these CPUs, as in 2-8,10,12-14
    #[arg(long, value_name = "CPUS", help_heading = "Recording")]
    pub cpu_mask: Option<CpuMask>,
    /// How long the run will be, which sets the sampling interval
    #[arg(long, value_enum, default_value = "short", help_heading = "Recording")]
    pub target_duration_type: DurationType,
    /// A setting of the analysis; see below
    #[arg(short, long, value_name = "NAME=VALUE", help_heading = "Recording")]
    pub knob: Vec<String>,
    /// A shell command that is run on the target at each start, pause, resume and stop
    #[arg(long, value_name = "COMMAND", help_heading = "Recording")]
    pub custom_collector: Option<String>,
    /// A folder with the sampled binaries or their debug files; may be repeated
    #[arg(long, value_name = "DIR", help_heading = "Recording")]
    pub search_dir: Vec<PathBuf>,
    /// A folder with the source files, for the HTML report; may be repeated
    #[arg(long, value_name = "DIR", help_heading = "Recording")]
    pub source_search_dir: Vec<PathBuf>,
    #[command(flatten)]
    pub thresholds: Thresholds,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DurationType {
    /// Under a minute: 1 ms
    Veryshort,
    /// Up to 15 minutes: 1 ms
    Short,
    /// Up to 3 hours: 10 ms
    Medium,
    /// Longer: 100 ms
    Long,
}

#[derive(Args)]
pub struct ControlArgs {
    #[arg(value_parser = PossibleValuesParser::new(["pause", "resume", "stop", "status"]).map(request))]
    pub request: Request,
    /// The result that is being recorded [default: the newest of r000, r001, …]
    #[arg(short, long)]
    pub result: Option<PathBuf>,
}

fn request(word: String) -> Request {
    match word.as_str() {
        "pause" => Request::Pause,
        "resume" => Request::Resume,
        "stop" => Request::Stop,
        _ => Request::Status,
    }
}

pub fn knob_list() -> String {
    format!(
        "Knobs:\n{}",
        KNOBS.iter().map(|(knob, meaning)| format!("  {knob}\n          {meaning}\n")).collect::<String>()
    )
}
