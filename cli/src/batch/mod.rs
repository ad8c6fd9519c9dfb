//! `tracelake batch`. Each run is a result of its own, committed by itself, so a batch that is killed loses only those in hand.

mod budget;
mod discover;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tracelake_ingest::Options;
use tracelake_queries::{Home, LAKE_LABELS, REPORTS, Request};
use tracelake_schema::{ResultDir, Transaction};

use self::budget::Budget;
use self::discover::Job;
use crate::args::{BatchArgs, Files, ReportFormat};
use crate::error::{At, Error, Result};
use crate::output::{self, say, table};
use crate::report::{self, Presentation};
use crate::storage::{self, Change};
use crate::{STACK_BYTES, block_on, html, import, memory};

const REPORT_FILES: [(ReportFormat, &str); 5] = [
    (ReportFormat::Text, "summary.txt"),
    (ReportFormat::Csv, "summary.csv"),
    (ReportFormat::Json, "summary.json"),
    (ReportFormat::Markdown, "summary.md"),
    (ReportFormat::Html, html::RUN_PAGE),
];
const INDEX: &str = "index.html";
const SMALL_RUN_BYTES: u64 = 16 << 20;

enum Done {
    Unchanged,
    Imported { warnings: Vec<String> },
}

struct Batch {
    lake: Home,
    options: Options,
    reports: Vec<ReportFormat>,
    budget: Budget,
}

pub fn run(args: BatchArgs) -> Result<()> {
    let lake = Home::of(&args.result)?;
    if !block_on(lake.is_lake_or_vacant())? {
        return Err(Error::Usage(format!("{lake}: holds something other than a lake; give -r a new or empty folder")));
    }
    let jobs = discover::jobs(&args.runs, args.label.into_iter().collect(), &args.result)?;
    if jobs.is_empty() {
        return Err(tracelake_ingest::Error::NothingToImport(args.runs.display().to_string()).into());
    }
    let budget = Budget::new(args.memory.or_else(|| Some(memory::available()? / 2)).unwrap_or(usize::MAX / 2));
    let batch = Batch { lake, options: args.reading.into(), reports: args.reports, budget };
    let workers = args.jobs.map_or_else(default_workers, usize::from);
    let outcomes = batch.work_through(&jobs, workers, args.quiet)?;

    let imported = outcomes.iter().filter(|outcome| matches!(outcome, Ok(Done::Imported { .. }))).count();
    let failed = outcomes.iter().filter(|outcome| outcome.is_err()).count();
    if failed < jobs.len() {
        batch.close(&args.result, args.index)?;
    }
    write_troubles(&jobs, &outcomes)?;
    if !args.quiet {
        say(&format!(
            "{}: {imported} imported, {} unchanged, {failed} failed",
            batch.lake,
            jobs.len() - imported - failed
        ));
    }
    let names = jobs.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_err()).map(|(job, _)| job.name.clone());
    if failed == 0 { Ok(()) } else { Err(Error::RunsFailed(names.collect())) }
}

/// Twice the cores, since a small run spends much of its time waiting for the disk or another thread.
fn default_workers() -> usize {
    2 * thread::available_parallelism().map_or(1, usize::from)
}

impl Batch {
    fn work_through(&self, jobs: &[Job], workers: usize, quiet: bool) -> Result<Vec<Result<Done>>> {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(jobs.len() as u64) };
        let style = ProgressStyle::with_template("{pos}/{len} runs {wide_bar} {eta:>4}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let (bar, next) = (bar.with_style(style).with_finish(ProgressFinish::AndClear), AtomicUsize::new(0));
        let (outcomes, options): (Vec<_>, _) =
            (jobs.iter().map(|_| OnceLock::new()).collect(), format!("{:?}", self.options));
        let work = || {
            // While there are runs for every core, to hand the parts of a small one round costs more than it gains.
            let fills_cores = jobs.len() >= workers && workers >= rayon::current_num_threads();
            let alone = fills_cores
                .then(|| ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().ok())
                .flatten();
            while let Some((job, outcome)) =
                Some(next.fetch_add(1, Ordering::Relaxed)).and_then(|at| jobs.get(at).zip(outcomes.get(at)))
            {
                outcome.get_or_init(|| {
                    catch_unwind(AssertUnwindSafe(|| self.work_on(job, &options, alone.as_ref())))
                        .unwrap_or(Err(Error::Bug))
                });
                bar.inc(1);
            }
        };
        // Not rayon's threads: an import waits for work that it gives to those.
        thread::scope(|scope| {
            (0..workers.min(jobs.len()))
                .try_for_each(|_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).map(drop))
        })?;
        Ok(outcomes.into_iter().filter_map(OnceLock::into_inner).collect())
    }

    fn work_on(&self, job: &Job, options: &str, alone: Option<&ThreadPool>) -> Result<Done> {
        let (home, (recipe, bytes)) = (self.lake.of_run(&job.name)?, job.recipe(options)?);
        let stored = match &home {
            Home::Folder(folder) => ResultDir::open(folder).ok().and_then(|result| result.manifest().recipe.clone()),
            Home::Bucket(_) => block_on(home.manifest())?.and_then(|manifest| manifest.recipe),
        };
        // A writer that was killed just after its commit has left the old state beside the result.
        let is_tidy = !matches!(&home, Home::Folder(folder) if Transaction::was_interrupted(folder));
        let is_unchanged = is_tidy && stored.as_ref() == Some(&recipe);
        if is_unchanged && self.reports.is_empty() {
            return Ok(Done::Unchanged);
        }
        let (_share, mut present, mut done) = (self.budget.take(bytes), block_on(home.entries())?, Done::Unchanged);
        if !is_unchanged {
            let mut outdated = REPORT_FILES.iter().filter(|(_, name)| present.iter().any(|entry| entry == name));
            outdated.try_for_each(|(_, name)| storage::remove(&home, name))?;
            present.clear();
            let change = Change { labels: job.labels.clone(), recipe: Some(recipe) };
            let import = || storage::import(&home, std::slice::from_ref(&job.path), &self.options, change, &());
            let outcome = match alone.filter(|_| bytes <= SMALL_RUN_BYTES) {
                Some(pool) => pool.install(import),
                None => import(),
            }?;
            done = Done::Imported { warnings: import::warnings(&outcome) };
        }
        for (format, name) in REPORT_FILES
            .iter()
            .filter(|(format, name)| self.reports.contains(format) && present.iter().all(|entry| entry != name))
        {
            let (runs, mut page) = (Files::of(Path::new(&home.to_string())).open()?, Vec::new());
            report::write(
                &mut page,
                false,
                &REPORTS[0],
                &runs,
                Request::default(),
                &Presentation { format: *format, ..Presentation::default() },
            )?;
            storage::put(&home, name, page)?;
        }
        Ok(done)
    }

    /// Writes the files that are about the whole lake, and makes all of it last.
    fn close(&self, path: &Path, with_index: bool) -> Result<()> {
        let runs: Vec<_> = block_on(self.lake.runs())?
            .into_iter()
            .filter_map(|(name, _, manifest)| Some((name, manifest.ok()?.labels)))
            .collect();
        let keys: BTreeSet<_> = runs.iter().flat_map(|(_, labels)| labels.keys()).filter(|key| *key != "run").collect();
        let column = |key: &String| {
            Arc::new(runs.iter().map(|(_, labels)| labels.get(key)).collect::<StringArray>()) as ArrayRef
        };
        let names = Arc::new(StringArray::from_iter_values(runs.iter().map(|(name, _)| name))) as ArrayRef;
        let rows = RecordBatch::try_from_iter(
            [("run", names)].into_iter().chain(keys.iter().map(|key| (key.as_str(), column(key)))),
        )?;
        let mut file = output::parquet_writer(Vec::new(), rows.schema())?;
        file.write(&rows)?;
        let content = file.into_inner()?;
        storage::put(&self.lake, LAKE_LABELS, content)?;
        if with_index {
            let mut page = Vec::new();
            html::write_index(&mut page, &Files::of(path).open()?)?;
            storage::put(&self.lake, INDEX, page)?;
        }
        match &self.lake {
            Home::Folder(folder) => File::open(folder).and_then(|folder| Ok(rustix::fs::syncfs(folder)?)).at(folder),
            Home::Bucket(_) => Ok(()),
        }
    }
}

/// The closing table: each run that failed, or came with a warning.
fn write_troubles(jobs: &[Job], outcomes: &[Result<Done>]) -> Result<()> {
    let trouble = |(job, outcome): (&Job, &Result<Done>)| {
        let (state, why) = match outcome {
            Err(error) => ("failed", error.to_string()),
            Ok(Done::Imported { warnings }) if !warnings.is_empty() => ("warning", warnings.join("; ")),
            Ok(_) => return None,
        };
        Some([job.name.clone(), state.to_owned(), why.replace(&format!("{}/", job.path.display()), "")])
    };
    let rows: Vec<_> = jobs.iter().zip(outcomes).filter_map(trouble).collect();
    let mut text = Vec::new();
    if !rows.is_empty() {
        table::write(&mut text, &table::Column::of_texts(["Run", "State", "Why"], &rows), "")?;
    }
    // The exit status must tell of failed runs even if nobody reads this.
    let _ = io::stdout().write_all(&text);
    Ok(())
}
