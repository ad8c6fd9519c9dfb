//! What to record.

use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Knobs};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Analysis {
    Hotspots,
    CpuGpuConcurrency,
    GpuHotspots,
    DiskIo,
    SystemOverview,
    Power,
}

impl Analysis {
    /// Each with its name, what `{at}` stands for, and VTune's other names for it.
    const ALL: [(Analysis, &str, &str, &[&str]); 6] = [
        (Analysis::Hotspots, "hotspots", "hs", &["advanced-hotspots"]),
        (Analysis::CpuGpuConcurrency, "cpugpu-concurrency", "cg", &["gpu-offload"]),
        (Analysis::GpuHotspots, "gpu-hotspots", "gh", &[]),
        (Analysis::DiskIo, "disk-io", "io", &["io"]),
        (Analysis::SystemOverview, "system-overview", "so", &[]),
        (Analysis::Power, "power", "pw", &["platform-power-analysis"]),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn abbreviation(self) -> &'static str {
        Self::ALL[self as usize].2
    }

    pub fn report(self) -> &'static str {
        if self == Analysis::Power { "platform-power-analysis" } else { self.name() }
    }

    pub(crate) fn is_about_gpus(self) -> bool {
        matches!(self, Analysis::CpuGpuConcurrency | Analysis::GpuHotspots)
    }
}

impl FromStr for Analysis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Analysis, Error> {
        let name = text.to_lowercase().replace('_', "-");
        let found = Analysis::ALL.iter().find(|(_, own, _, others)| *own == name || others.contains(&name.as_str()));
        found.map(|(analysis, ..)| *analysis).ok_or_else(|| {
            Error::Usage(format!("the analyses are {}", Analysis::ALL.map(|(_, name, ..)| name).join(", ")))
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Command(Vec<String>),
    Pid(u32),
    Process(String),
    /// An Android application.
    Package(String),
    System,
}

/// As in `2-8,10,12-14`.
#[derive(Clone, Debug)]
pub struct CpuMask(pub(crate) String);

impl FromStr for CpuMask {
    type Err = Error;

    fn from_str(text: &str) -> Result<CpuMask, Error> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last): (u16, u16) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
            (first <= last).then(|| format!("{first}-{last}"))
        };
        let ranges: Option<Vec<_>> = text.split(',').map(range).collect();
        ranges.map(|ranges| CpuMask(ranges.join(","))).ok_or_else(|| Error::Usage("write it as 2-8,10,12-14".into()))
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub analysis: Analysis,
    pub subject: Subject,
    /// Sample every process, though there is a subject.
    pub is_system_wide: bool,
    pub knobs: Knobs,
    pub duration: Option<Duration>,
    pub starts_paused: bool,
    pub resume_after: Option<Duration>,
    pub data_limit_mb: Option<u64>,
    pub cpus: Option<CpuMask>,
    pub custom_collector: Option<String>,
    pub working_folder: Option<String>,
    /// Where a remote target keeps the recording until it is fetched.
    pub remote_folder: Option<String>,
}
