//! `tracelake import`.

use std::path::{Path, PathBuf};

use tracelake_ingest::Outcome;
use tracelake_queries::{Home, REPORTS, Request};
use tracelake_schema::{DEFAULT_NAME, create_next_result};

use crate::args::{Files, ImportArgs};
use crate::error::Result;
use crate::output::say;
use crate::progress::Bar;
use crate::report::{self, Presentation};
use crate::storage::{self, Change};

const MOST_SKIPPED_NAMED: usize = 20;

pub fn run(args: ImportArgs) -> Result<()> {
    let path = args.result.clone().map_or_else(|| create_next_result(Path::new(DEFAULT_NAME), ""), Ok)?;
    let change = Change { labels: args.label.into_iter().collect(), recipe: None };
    let outcome = storage::import(&Home::of(&path)?, &args.inputs, &args.reading.into(), change, &Bar::new(args.quiet));
    if outcome.is_err() && args.result.is_none() {
        // Gives the number back. This fails, as it should, unless the folder is still empty.
        let _ = std::fs::remove_dir(&path);
    }
    announce(&outcome?, &path, args.quiet);
    if args.quiet {
        return Ok(());
    }
    report::show(&REPORTS[0], &Files::of(&path).open()?, Request::default(), &Presentation::default())
}

pub fn announce(outcome: &Outcome, result: &Path, quiet: bool) {
    warnings(outcome).iter().for_each(|warning| say(&format!("warning: {warning}")));
    if quiet {
        return;
    }
    if !outcome.skipped.is_empty() {
        let name = |path: &PathBuf| path.display().to_string();
        let mut names: Vec<_> = outcome.skipped.iter().take(MOST_SKIPPED_NAMED).map(name).collect();
        names.extend(
            outcome.skipped.len().checked_sub(MOST_SKIPPED_NAMED + 1).map(|more| format!("and {} more", more + 1)),
        );
        say(&format!("skipped, in no format that tracelake reads: {}", names.join(", ")));
    }
    let count = outcome.imported.len();
    say(&format!("imported {count} {} into {}\n", if count == 1 { "file" } else { "files" }, result.display()));
}

pub fn warnings(outcome: &Outcome) -> Vec<String> {
    let of_files = outcome
        .imported
        .iter()
        .flat_map(|file| file.warnings.iter().map(|warning| format!("{}: {warning}", file.path.display())));
    let unaligned = outcome.result.manifest().sources.iter().filter(|source| !source.placement.aligned).map(|source| {
        format!("{}: nothing links it to the other sources, so it has a timeline of its own; see --clock, --host and --offset", source.path)
    });
    of_files.chain(outcome.unreadable.iter().map(|error| format!("left out: {error}"))).chain(unaligned).collect()
}
