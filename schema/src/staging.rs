//! The writer's lock, and the folder beside a result in which its next state is built.
//!
//! One rename exchanges the two, so a reader that globs the result never sees half an import.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

use crate::error::At;
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Staging {
    pub result: PathBuf,
    pub next: PathBuf,
    /// Holds the old state between the two renames that stand in for an exchange on NFS.
    previous: PathBuf,
    lock_path: PathBuf,
    _lock: File,
}

impl Staging {
    /// Waits for any other writer, then clears what a killed one left.
    pub fn begin(result: &Path, on_wait: impl Fn()) -> Result<Staging> {
        let result = resolve(result).at(result)?;
        let beside = |ending| beside(&result, ending).ok_or_else(|| Error::Occupied(result.clone()));
        let (next, previous, lock_path) = (beside("next")?, beside("previous")?, beside("lock")?);
        let _lock = lock(&lock_path, on_wait).at(&lock_path)?;
        if previous.exists() && !result.exists() {
            fs::rename(&previous, &result).at(&result)?;
        }
        let staging = Staging { result, next, previous, lock_path, _lock };
        staging.clear().and_then(|()| fs::create_dir(&staging.next)).at(&staging.next)?;
        Ok(staging)
    }

    /// Removes the other files from the tables' folders in `next`, and the folders that are then empty.
    pub fn keep_only(&self, files: &HashSet<PathBuf>) -> Result<()> {
        let paths = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        for table in paths(&self.next) {
            paths(&table).filter(|path| !files.contains(path)).try_for_each(|path| fs::remove_file(&path).at(&path))?;
            let _ = fs::remove_dir(table);
        }
        Ok(())
    }

    /// Makes `next` the result. Whatever the result holds comes along, the user's own files too,
    /// except the paths in `dropped`.
    pub fn publish(&self, dropped: &HashSet<PathBuf>, syncs: bool) -> Result<()> {
        if syncs {
            sync_tree(&self.next).at(&self.next)?;
        }
        if self.result.exists() {
            link_tree(&self.result, &self.next, dropped).at(&self.result)?;
            let shell_is_inside = std::env::current_dir().is_ok_and(|here| here == self.result);
            if self.exchange().at(&self.result)? && shell_is_inside {
                self.restore_folder().at(&self.result)?;
            }
        } else {
            fs::rename(&self.next, &self.result).at(&self.result)?;
        }
        Ok(())
    }

    /// True if the old state is now at `next`.
    fn exchange(&self) -> io::Result<bool> {
        match renameat_with(CWD, &self.next, CWD, &self.result, RenameFlags::EXCHANGE) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
                fs::rename(&self.result, &self.previous)?;
                fs::rename(&self.next, &self.result).map(|()| false)
            }
            outcome => Ok(outcome.map(|()| true)?),
        }
    }

    /// Puts the original folder back, with the new content, so that `-r .` leaves the shell in it.
    fn restore_folder(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.next)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) }?;
        }
        link_tree(&self.result, &self.next, &HashSet::new())?;
        self.exchange().map(drop)
    }

    fn clear(&self) -> io::Result<()> {
        let old_state_is_spare = self.result.exists();
        for folder in [Some(&self.next), old_state_is_spare.then_some(&self.previous)].into_iter().flatten() {
            match fs::remove_dir_all(folder) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be removed now is removed by the next writer.
        let _ = self.clear();
        let _ = fs::remove_file(&self.lock_path);
    }
}

pub(crate) fn beside(result: &Path, ending: &str) -> Option<PathBuf> {
    Some(result.with_file_name(format!(".{}.tracelake-{ending}", result.file_name()?.display())))
}

/// One path for each folder, however it is spelled, so that writers meet at one lock.
fn resolve(result: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(result)?;
    match (absolute.canonicalize(), absolute.parent(), absolute.file_name()) {
        (Err(cause), Some(parent), Some(name)) if cause.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(parent)?;
            Ok(parent.canonicalize()?.join(name))
        }
        (outcome, ..) => outcome,
    }
}

fn lock(path: &Path, on_wait: impl Fn()) -> io::Result<File> {
    loop {
        let file = File::options().create(true).append(true).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                on_wait();
                file.lock()?;
            }
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
        // The last holder removes the file, and a lock on a removed file excludes nobody.
        let held = file.metadata()?.ino();
        if fs::metadata(path).is_ok_and(|named| named.ino() == held) {
            return Ok(file);
        }
    }
}

fn link_tree(from: &Path, to: &Path, dropped: &HashSet<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (old, new, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
        if dropped.contains(&old) {
            continue;
        } else if kind.is_dir() {
            fs::create_dir_all(&new)?;
            link_tree(&old, &new, dropped)?;
        } else if kind.is_symlink() {
            symlink(fs::read_link(&old)?, &new)?;
        } else if let Err(cause) = fs::hard_link(&old, &new) {
            if cause.kind() == ErrorKind::AlreadyExists || !kind.is_file() {
                return Err(cause);
            }
            // Some file systems have no hard links.
            fs::copy(&old, &new)?;
        }
    }
    fs::set_permissions(to, fs::metadata(from)?.permissions())
}

/// Without this, a power cut soon after the rename could leave a result of empty files.
fn sync_tree(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        let entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.par_iter().try_for_each(|entry| sync_tree(&entry.path()))
    } else {
        File::open(path)?.sync_all()
    }
}
