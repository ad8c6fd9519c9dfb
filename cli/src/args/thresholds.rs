//! The options that move the limits between verdicts and classes.

use std::fs;
use std::path::Path;

use clap::Args;
use serde::{Deserialize, Serialize};
use tracelake_queries::{Runs, Settings};

use super::values::{parse_frame_rate, parse_length, parse_percent};
use crate::error::{At, Error, Result};

const FILE_NAME: &str = "thresholds.toml";

#[derive(Args, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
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
    /// Those given to `collect` stay with the result, for later reports.
    pub fn store(&self, result: &Path) -> Result<()> {
        let (path, text) = (result.join(FILE_NAME), toml::to_string(self).unwrap_or_default());
        if text.is_empty() { Ok(()) } else { fs::write(&path, text).at(&path) }
    }

    /// With the stored ones in place of those that are not given.
    pub fn or_stored(self, runs: &Runs) -> Result<Thresholds> {
        let path =
            runs.iter().next().filter(|_| !runs.is_many).map(|run| Path::new(&run.home.to_string()).join(FILE_NAME));
        let Some(path) = path.filter(|path| path.is_file()) else { return Ok(self) };
        let both = || -> std::result::Result<_, Box<dyn std::error::Error + Send + Sync>> {
            let mut table: toml::Table = fs::read_to_string(&path)?.parse()?;
            table.extend(toml::Table::try_from(self)?);
            Ok(table.try_into()?)
        };
        both().map_err(std::io::Error::other).at(&path)
    }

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
