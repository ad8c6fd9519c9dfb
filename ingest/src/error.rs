use std::io;
use std::path::PathBuf;

use tracelake_schema::Error as StoreError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path}: {fault}")]
    Input { path: PathBuf, fault: Fault },
    #[error("no file that tracelake reads is in {0}; it reads {formats}", formats = crate::formats::titles())]
    NothingToImport(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Why one input cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is empty; check that the collector ran")]
    Empty,
    #[error("the content is in no format that tracelake reads; it reads {}", crate::formats::titles())]
    UnknownFormat,
    #[error("{place}: {cause}; {remedy}")]
    Unreadable { place: Place, cause: String, remedy: &'static str },
    #[error("{place}: {what} is past the limit of {limit}; the file is probably damaged")]
    PastLimit { place: Place, what: &'static str, limit: String },
    #[error(
        "its clock counts ticks; give the ticks per second with --tick-rate, or import a recording of the run that states them"
    )]
    NeedsTickRate,
    #[error("it does not say how long its intervals are; give that with --period, or {0}")]
    NeedsPeriod(&'static str),
    #[error("the CSV header in line {line} is not one that tracelake knows; say what its columns are, as in:{options}")]
    UnmappedCsv { line: u64, options: String },
    #[error("this is {what}, in a closed format, and {why}; import what this writes: {command}")]
    ClosedFormat { what: &'static str, why: String, command: String },
    #[error("this is {what}, which has no times; {remedy}")]
    Timeless { what: &'static str, remedy: &'static str },
    #[error("--kallsyms {path}: {cause}; copy /proc/kallsyms as root, in the boot of the recording")]
    Kallsyms { path: PathBuf, cause: String },
    #[error("no record in it is whole: {0}; record or copy it again")]
    NothingWhole(String),
    #[error("{0}; without --strict, the rest is imported")]
    Strict(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Fault {
    pub(crate) fn damaged(place: Place, cause: impl Into<String>) -> Fault {
        Fault::Unreadable { place, cause: cause.into(), remedy: "record or copy the file again" }
    }

    pub(crate) fn too_large(place: Place, what: &'static str, bytes: usize) -> Fault {
        Fault::PastLimit { place, what, limit: format!("{} MiB", bytes >> 20) }
    }

    pub(crate) fn of(self, path: impl Into<PathBuf>) -> Error {
        match self {
            // The writer knows only the table.
            Fault::Store(StoreError::TimeOverflow(_)) => {
                StoreError::TimeOverflow(path.into().display().to_string()).into()
            }
            Fault::Store(error) => Error::Store(error),
            fault => Error::Input { path: path.into(), fault },
        }
    }
}

/// A position in an input, after decompression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Place {
    #[error("line {0}")]
    Line(u64),
    #[error("byte {0}")]
    Byte(u64),
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// For a command that a message offers: a name from a file must stay one harmless word when it is pasted.
pub(crate) fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "_-./".contains(letter));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', "'\\''")) }
}
