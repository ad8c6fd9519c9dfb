//! SoC Watch's raw results. Their format is closed, so only the user's own `socwatch` can turn them into CSV.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::diagnostics::excerpt;
use crate::error::{Fault, Result, shell_word};

const SW2_MAGIC: &[u8] = &[0x00, 0x0d, 0xe3, 0x07, 0x00, 0x00, 0x00, 0x80];
const ENDINGS: [&str; 8] =
    [".sw1", ".sw2", ".pwr", ".sww1", "_hwsession.etl", "_ossession.etl", "_infosession.etl", "_extrasession.etl"];
const REPORTS: [&str; 4] = ["-r", "sum", "-r", "int"];

/// What `socwatch -i` takes for the run that this file is of, if it is a raw result.
pub(crate) fn run_of(path: &Path, head: &[u8]) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let ending =
        ENDINGS.iter().find(|ending| name.to_ascii_lowercase().ends_with(*ending)).filter(|_| head.contains(&0));
    let stem =
        ending.map(|ending| &name[..name.len() - ending.len()]).or(head.starts_with(SW2_MAGIC).then_some(name))?;
    // Whole, so that it cannot be taken for an option.
    std::path::absolute(path.with_file_name(stem)).ok()
}

/// Writes the run's reports into a new `folder`, and lists them.
pub(crate) fn convert(run: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    std::fs::create_dir_all(folder)?;
    let mut socwatch = Command::new("socwatch");
    socwatch.arg("-i").arg(run).arg("-o").arg(folder.join("run")).args(REPORTS).stdin(Stdio::null());
    let why = match socwatch.output() {
        Ok(output) => {
            let reports = ["run.csv", "run_trace.csv", "run_WakeupAnalysis.csv"].map(|name| folder.join(name));
            let reports: Vec<_> = reports.into_iter().filter(|report| report.is_file()).collect();
            if output.status.success() && !reports.is_empty() {
                return Ok(reports);
            }
            let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            format!("socwatch made no report of it ({})", excerpt(said.trim().lines().last().unwrap_or_default()))
        }
        Err(cause) if cause.kind() == ErrorKind::NotFound => "socwatch is not on the PATH".to_owned(),
        Err(cause) => format!("socwatch cannot be run: {cause}"),
    };
    let word = |ending: &str| shell_word(&format!("{}{ending}", run.display()));
    Err(Fault::ClosedFormat {
        why,
        command: format!("socwatch -i {} -o {} {}", word(""), word("-report"), REPORTS.join(" ")),
    })
}
