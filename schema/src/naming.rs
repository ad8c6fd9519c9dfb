//! The names `r000`, `r001`… that results get when the user gives none.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::At;
use crate::{Error, Result, ResultDir};

fn numbered(folder: &Path) -> Result<Vec<(u32, PathBuf)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).at(folder)? {
        let name = entry.at(folder)?.file_name();
        let digits = name.to_str().and_then(|name| name.strip_prefix('r')).filter(|digits| digits.len() >= 3);
        found.extend(digits.and_then(|digits| Some((digits.parse().ok()?, folder.join(&name)))));
    }
    found.sort();
    Ok(found)
}

/// Creates the folder, so that two commands never take the same number.
pub fn create_next_result(folder: &Path) -> Result<PathBuf> {
    let mut number = numbered(folder)?.last().map_or(0, |(number, _)| u64::from(*number) + 1);
    loop {
        let path = folder.join(format!("r{number:03}"));
        match fs::create_dir(&path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
            outcome => return outcome.at(&path).map(|()| path),
        }
    }
}

pub fn newest_result(folder: &Path) -> Result<PathBuf> {
    let paths = numbered(folder)?.into_iter().map(|(_, path)| path);
    // A damaged result still counts: answering from an older one would mislead.
    paths.rev().find(|path| !matches!(ResultDir::open(path), Err(Error::NoResult(_)))).ok_or(Error::NoNumberedResult)
}
