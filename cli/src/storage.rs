//! Changes a result wherever it is kept. One in a bucket is built in a temporary folder, then sent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tracelake_ingest::{Options, Outcome, Progress};
use tracelake_queries::Home;
use tracelake_schema::Transaction;

use crate::block_on;
use crate::error::{At, Result};

#[derive(Default)]
pub struct Change {
    pub labels: BTreeMap<String, String>,
    /// With a recipe, the result is made afresh, and syncing it is left to the caller.
    pub recipe: Option<String>,
}

pub fn import(
    home: &Home,
    inputs: &[PathBuf],
    options: &Options,
    change: Change,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let is_afresh = change.recipe.is_some();
    let import_into = |folder: &Path| {
        let begin = || {
            let begin = if is_afresh { Transaction::begin_afresh } else { Transaction::begin };
            let mut transaction = begin(folder, || progress.waiting())?;
            transaction.labels.extend(change.labels);
            (transaction.recipe, transaction.syncs) = (change.recipe, !is_afresh && matches!(home, Home::Folder(_)));
            Ok(transaction)
        };
        tracelake_ingest::import(inputs, begin, options, progress)
    };
    match home {
        Home::Folder(folder) => Ok(import_into(folder)?),
        Home::Bucket(bucket) => {
            let temporary = tempfile::tempdir()?;
            let folder = temporary.path().join("result");
            let before = block_on(bucket.check_out((!is_afresh).then_some(&folder)))?;
            let outcome = import_into(&folder)?;
            block_on(bucket.check_in(&folder, outcome.result.manifest().clone(), before))?;
            Ok(outcome)
        }
    }
}

/// Writes a file beside a result's tables, or a lake's runs. It appears only when it is complete.
pub fn put(home: &Home, name: &str, content: Vec<u8>) -> Result<()> {
    match home {
        Home::Folder(folder) => {
            let (path, partial) = (folder.join(name), folder.join(format!(".{name}.part")));
            // Writers take turns, so that they can share one name for the partial file, and clear what a killed one left.
            let _turn = fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
            fs::write(&partial, content).and_then(|()| fs::rename(&partial, &path)).at(&path)
        }
        Home::Bucket(bucket) => Ok(block_on(bucket.write(name, content))?),
    }
}

pub fn remove(home: &Home, name: &str) -> Result<()> {
    match home {
        Home::Folder(folder) => match fs::remove_file(folder.join(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome.at(folder),
        },
        Home::Bucket(bucket) => Ok(block_on(bucket.delete(name))?),
    }
}
