//! The results that a command is about, seen as one.
//!
//! Each run's sources and timelines are numbered on from those of the run before. Every view keeps timelines apart, and so
//! keeps runs apart without knowing of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, StringViewArray};
use datafusion::arrow::datatypes::{Int64Type, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use tracelake_schema::{Clock, DataFile, MANIFEST, Manifest, ResultDir, Source, table_schema};

use crate::scope::{Filter, FilterValue};
use crate::{Error, Home, Result, glossary};

/// How queries are run.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    /// For the whole process. Sorts and groups spill to temporary files well before it is reached.
    pub memory_bytes: Option<usize>,
    /// The URL of a scheduler.
    pub cluster: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub name: String,
    pub home: Home,
    /// With `base` added to its sources and timelines.
    pub manifest: Manifest,
    pub(crate) base: i64,
}

#[derive(Clone)]
pub struct Runs {
    all: Arc<[Run]>,
    /// Indices into `all`, each with its cohort: its side of a diff.
    chosen: Arc<[(usize, String)]>,
    /// Whether rows say which run they are of. A lake with one run in it still is many.
    pub is_many: bool,
    /// Each label's column and key.
    labels: Arc<[(String, String)]>,
    /// The labels in which runs must agree to be compared as outliers. If none, all.
    pub(crate) peer_labels: Vec<String>,
    pub(crate) runtime: Arc<RuntimeEnv>,
    pub(crate) cluster: Option<String>,
}

impl Runs {
    /// Each path is a result or a lake. The runs of the first are in the cohort `before`, and those of the second in `after`.
    pub async fn open(paths: &[PathBuf], engine: Engine) -> Result<Runs> {
        let (mut found, mut is_many) = (Vec::new(), paths.len() > 1);
        for (position, path) in paths.iter().enumerate() {
            let home = Home::of(path)?;
            let runs = match (home.manifest().await?, &home) {
                (Some(_), Home::Folder(folder)) => {
                    vec![(name_of(path), home.clone(), Ok(ResultDir::open(folder)?.manifest().clone()))]
                }
                (Some(manifest), _) => vec![(name_of(path), home.clone(), Ok(manifest))],
                (None, _) => {
                    is_many = true;
                    home.runs().await?
                }
            };
            if runs.is_empty() {
                return Err(tracelake_schema::Error::NoResult(path.clone()).into());
            }
            for (name, home, manifest) in runs {
                found.push((position, Run { name, home, manifest: manifest?, base: 0 }));
            }
        }
        Runs::of(found, is_many, engine)
    }

    fn of(found: Vec<(usize, Run)>, is_many: bool, engine: Engine) -> Result<Runs> {
        if engine.cluster.is_some() && cfg!(not(feature = "cluster")) {
            return Err(Error::Usage(
                "this tracelake was built without --cluster; build it with `--features cluster`".to_owned(),
            ));
        }
        let mut runtime = RuntimeEnvBuilder::new();
        if let Some(bytes) = engine.memory_bytes {
            runtime = runtime.with_memory_pool(Arc::new(crate::memory::ResidentPool::new(bytes)));
        }
        let runtime = runtime.build_arc()?;
        let chosen = found
            .iter()
            .enumerate()
            .map(|(index, (position, _))| {
                (index, ["before", "after"].get(*position).copied().unwrap_or_default().to_owned())
            })
            .collect();
        let (mut all, mut base, mut names) = (Vec::new(), 0, BTreeSet::new());
        for (position, mut run) in found {
            match &mut run.home {
                Home::Folder(folder) => *folder = std::path::absolute(&folder)?,
                Home::Bucket(bucket) => drop(runtime.register_object_store(bucket.url.as_ref(), bucket.store.clone())),
            }
            while !names.insert(run.name.clone()) {
                run.name = format!("{} ({})", run.name, position + 1);
            }
            base = run.number_from(base);
            all.push(run);
        }
        let keys: BTreeSet<_> = all.iter().flat_map(|run| run.manifest.labels.keys()).collect();
        let labels = keys.into_iter().map(|key| (label_column(key), key.clone())).collect();
        Ok(Runs { all: all.into(), chosen, is_many, labels, peer_labels: Vec::new(), runtime, cluster: engine.cluster })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Run> + Clone {
        self.chosen.iter().map(|(index, _)| &self.all[*index])
    }

    /// Keeps the runs to which `cohort`, given their cohort so far, gives one.
    pub fn regrouped(&self, mut cohort: impl FnMut(&Run, &str) -> Option<String>) -> Runs {
        let chosen = self.chosen.iter().filter_map(|(index, old)| Some((*index, cohort(&self.all[*index], old)?)));
        Runs { chosen: chosen.collect(), ..self.clone() }
    }

    pub fn cohorts(&self) -> impl Iterator<Item = (&Run, &str)> {
        self.chosen.iter().map(|(index, cohort)| (&self.all[*index], cohort.as_str()))
    }

    /// `run`, then a column for each label.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        ["run"].into_iter().chain(self.labels.iter().map(|(column, _)| column.as_str()))
    }

    /// The run's name or label in one of [`Runs::keys`].
    pub fn value_of<'a>(&self, run: &'a Run, column: &str) -> Option<&'a str> {
        match self.labels.iter().find(|(own, _)| own == column) {
            Some((_, key)) => run.manifest.labels.get(key).map(String::as_str),
            None => (column == "run").then_some(&run.name),
        }
    }

    /// Whether a run passes those of the filters that are about runs.
    pub fn passes(&self, run: &Run, filters: &[Filter]) -> bool {
        self.keys().all(|key| {
            let is_it = |filter: &Filter| matches!(&filter.value, FilterValue::Text(text) if Some(text.as_str()) == self.value_of(run, key));
            let (excluded, wanted): (Vec<_>, Vec<_>) = filters.iter().filter(|filter| filter.key == key).partition(|filter| filter.is_negated);
            !excluded.into_iter().any(is_it) && (wanted.is_empty() || wanted.into_iter().any(is_it))
        })
    }

    /// Takes the filters on runs and labels out of the list, and applies them.
    pub fn filtered(&self, filters: &mut Vec<Filter>) -> Runs {
        let runs = self.regrouped(|run, cohort| self.passes(run, filters).then(|| cohort.to_owned()));
        filters.retain(|filter| self.keys().all(|key| key != filter.key));
        runs
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.iter().flat_map(|run| &run.manifest.sources)
    }

    /// Each timeline's run, and the source that sets its clock.
    pub fn timelines(&self) -> impl Iterator<Item = (&Run, &Source)> {
        self.iter().flat_map(|run| {
            run.manifest.sources.iter().filter(|source| source.placement.sets_clock).map(move |source| (run, source))
        })
    }

    pub(crate) fn files_of<'a>(&'a self, table: &'a str) -> impl Iterator<Item = (&'a Run, &'a DataFile)> {
        self.iter().flat_map(move |run| run.manifest.files_of(table).map(move |file| (run, file)))
    }

    pub(crate) fn sources_of<'a>(&'a self, table: &'a str) -> impl Iterator<Item = &'a Source> {
        self.iter().flat_map(move |run| {
            run.manifest
                .sources
                .iter()
                .filter(move |source| run.manifest.files_of(table).any(|file| file.source == Some(source.id)))
        })
    }

    /// In all tables together.
    pub fn rows(&self) -> u64 {
        self.iter().flat_map(|run| &run.manifest.files).fold(0, |sum, file| sum.saturating_add(file.rows))
    }

    pub fn has_rows(&self, table: &str) -> bool {
        self.files_of(table).next().is_some()
    }

    /// The kernel events that have a table. Choosing runs changes no table's existence or columns.
    pub(crate) fn events(&self) -> BTreeSet<&str> {
        self.all.iter().flat_map(|run| run.manifest.events()).collect()
    }

    pub(crate) fn schema(&self, table: &str) -> Option<SchemaRef> {
        table_schema(table, self.all.iter().flat_map(|run| run.manifest.files_of(table)))
    }

    /// Whether writing to this absolute path would change a manifest or a table.
    pub fn owns(&self, path: &Path) -> bool {
        self.all.iter().any(|run| {
            let Home::Folder(folder) = &run.home else { return false };
            let Some(inner) = folder.canonicalize().ok().and_then(|folder| path.strip_prefix(folder).ok()) else {
                return false;
            };
            inner == Path::new(MANIFEST) || run.manifest.files.iter().any(|file| inner.starts_with(&file.table))
        })
    }

    fn peers_of(&self, run: &Run) -> String {
        let keys = self
            .keys()
            .skip(1)
            .filter(|key| self.peer_labels.is_empty() || self.peer_labels.iter().any(|own| own == key));
        keys.filter_map(|key| Some(format!("{key}={}", self.value_of(run, key)?))).collect::<Vec<_>>().join(" ")
    }

    /// The view `_runs`: a row for each timeline.
    pub(crate) fn table(&self) -> Result<RecordBatch, ArrowError> {
        let of_run = |(run, cohort): (&'_ Run, &'_ str)| {
            let timelines = run.manifest.sources.iter().filter(|source| source.placement.sets_clock);
            timelines
                .map(|source| {
                    (
                        source.placement.timeline,
                        run.name.clone(),
                        cohort.to_owned(),
                        run.utc_start(),
                        self.peers_of(run),
                    )
                })
                .collect::<Vec<_>>()
        };
        let rows: Vec<_> = self.cohorts().flat_map(of_run).collect();
        RecordBatch::try_from_iter_with_nullable([
            ("timeline", Arc::new(rows.iter().map(|row| row.0).collect::<Int64Array>()) as ArrayRef, false),
            ("run", Arc::new(StringViewArray::from_iter_values(rows.iter().map(|row| &row.1))), false),
            ("cohort", Arc::new(StringViewArray::from_iter_values(rows.iter().map(|row| &row.2))), false),
            ("labels", Arc::new(StringViewArray::from_iter_values(rows.iter().map(|row| &row.4))), false),
            ("utc_start_ns", Arc::new(rows.iter().map(|row| row.3).collect::<Int64Array>()), true),
        ])
    }

    /// Puts `run` before the columns of rows that have a timeline, if there are many runs.
    pub fn with_run(&self, rows: &RecordBatch) -> Result<RecordBatch, ArrowError> {
        let timelines = rows.column_by_name("timeline").and_then(|column| column.as_primitive_opt::<Int64Type>());
        let Some(timelines) = timelines.filter(|_| self.is_many && rows.column_by_name("run").is_none()) else {
            return Ok(rows.clone());
        };
        let names: StringViewArray = timelines.iter().map(|timeline| Some(&self.run_of(timeline?).name)).collect();
        let own =
            rows.schema_ref().fields().iter().map(|field| field.name().as_str()).zip(rows.columns().iter().cloned());
        RecordBatch::try_from_iter([("run", Arc::new(names) as ArrayRef)].into_iter().chain(own))
    }

    pub fn run_of(&self, timeline: i64) -> &Run {
        &self.all[self.all.partition_point(|run| run.base <= timeline).saturating_sub(1)]
    }
}

impl Run {
    /// Returns the first number that is left.
    fn number_from(&mut self, base: i64) -> i64 {
        self.base = base;
        for source in &mut self.manifest.sources {
            source.id = source.id.saturating_add(base);
            source.placement.timeline = source.placement.timeline.saturating_add(base);
        }
        self.manifest
            .files
            .iter_mut()
            .filter_map(|file| file.source.as_mut())
            .for_each(|id| *id = id.saturating_add(base));
        let numbers = self.manifest.sources.iter().flat_map(|source| [source.id, source.placement.timeline]);
        numbers.fold(base, i64::max).saturating_add(1)
    }

    fn utc_start(&self) -> Option<i64> {
        let of_source = |source: &Source| {
            let (start, recording) = (source.span?.start, &source.recording);
            let anchor = recording.anchors.iter().find(|anchor| anchor.clock == Clock::Utc);
            anchor
                .and_then(|anchor| start.checked_sub(anchor.ts)?.checked_add(anchor.reading))
                .or((recording.clock == Clock::Utc).then_some(start))
        };
        self.manifest.sources.iter().filter_map(of_source).min()
    }
}

fn name_of(path: &Path) -> String {
    let text = path.display().to_string();
    text.trim_start_matches("./").trim_end_matches('/').to_owned()
}

/// A label gives way to a column of that name in any table or view.
fn label_column(key: &str) -> String {
    if glossary::is_column(key) { format!("label_{key}") } else { key.to_owned() }
}
