//! `tracelake import`.

use std::path::Path;

use tracelake_ingest::{Options, Outcome};
use tracelake_queries::{REPORTS, Request};
use tracelake_schema::create_next_result;

use crate::args::{ImportArgs, ReportFormat};
use crate::error::Result;
use crate::output::say;
use crate::progress::Bar;
use crate::report::{self, Presentation};

const MOST_SKIPPED_NAMED: usize = 20;

pub fn run(args: ImportArgs) -> Result<()> {
    let options = Options {
        search_dirs: args.search_dir,
        kallsyms: args.kallsyms,
        host: args.host,
        clock: args.clock,
        offset_ns: args.offset,
        tick_rate: args.tick_rate,
        period_ns: args.period,
        mapping: args.mapping.into(),
        strict: args.strict,
    };
    let path = args.result.clone().map_or_else(|| create_next_result(Path::new(".")), Ok)?;
    let outcome = tracelake_ingest::import(&args.inputs, &path, &options, &Bar::new(args.quiet));
    if outcome.is_err() && args.result.is_none() {
        // Gives the number back. This fails, as it should, unless the folder is still empty.
        let _ = std::fs::remove_dir(&path);
    }
    let outcome = outcome?;
    warn(&outcome);
    if args.quiet {
        return Ok(());
    }
    if !outcome.skipped.is_empty() {
        let mut names: Vec<_> =
            outcome.skipped.iter().take(MOST_SKIPPED_NAMED).map(|path| path.display().to_string()).collect();
        names.extend(
            outcome.skipped.len().checked_sub(MOST_SKIPPED_NAMED + 1).map(|more| format!("and {} more", more + 1)),
        );
        say(&format!("skipped, in no format that tracelake reads: {}", names.join(", ")));
    }
    let count = outcome.imported.len();
    say(&format!(
        "imported {count} {} into {}\n",
        if count == 1 { "file" } else { "files" },
        path.strip_prefix(".").unwrap_or(&path).display()
    ));
    let presentation = Presentation { format: ReportFormat::Text, limit: None, output: None, source_dirs: &[] };
    report::show(&REPORTS[0], &outcome.result, Request { is_for_text: true, ..Request::default() }, &presentation)
}

fn warn(outcome: &Outcome) {
    for imported in &outcome.imported {
        imported.warnings.iter().for_each(|warning| say(&format!("warning: {}: {warning}", imported.path.display())));
    }
    for source in outcome.result.manifest().sources.iter().filter(|source| !source.placement.aligned) {
        say(&format!(
            "warning: {}: nothing links it to the other sources, so it has a timeline of its own; see --clock, --host and --offset",
            source.path
        ));
    }
}
