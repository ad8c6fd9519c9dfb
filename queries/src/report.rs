//! What a report is made of, and how it is run.

use std::collections::BTreeSet;

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::common::DataFusionError;
use futures::future::try_join_all;
use tracelake_schema::ResultDir;

use crate::scope::{THREAD_KEYS, TIMELINE_KEYS, key_name};
use crate::{Error, Result, Scope, Session};

pub struct Report {
    pub name: &'static str,
    pub about: &'static str,
    /// What it is about. With no rows in any of these, it says what to record.
    pub tables: &'static [&'static str],
    pub to_record: &'static str,
    /// Views with the columns `timeline`, `findings` and `advice`, the last two lists of sentences;
    /// each with the table that must have rows for it to apply.
    pub findings: &'static [(&'static str, &'static str)],
    pub sections: &'static [Section],
    /// The keys of `--filter`, beside those that every report has.
    pub filters: &'static [&'static str],
    pub grouping: Option<Grouping>,
    pub needs_function: bool,
    /// For the text, where a section sets none.
    pub default_limit: usize,
}

pub struct Section {
    pub view: &'static str,
    pub title: &'static str,
    /// What the text shows: names with spaces between. `*` stands for the grouping's columns, and
    /// `name:title` gives a column another heading.
    pub columns: &'static str,
    /// It is left out if this table has no rows.
    pub needs: Option<&'static str>,
    /// The text shows it only if `--view` names it.
    pub is_optional: bool,
    /// A ranking, of which the leading rows are enough. Others are shown whole.
    pub is_ranked: bool,
}

pub struct Grouping {
    /// The slot in the SQL that takes the columns.
    pub slot: &'static str,
    pub view: &'static str,
    pub default: &'static [&'static str],
    pub keys: &'static [&'static str],
}

#[derive(Default)]
pub struct Request {
    pub scope: Scope,
    pub group_by: Vec<String>,
    pub views: Vec<String>,
    /// Only what a person is shown is computed.
    pub is_for_text: bool,
}

pub struct Answer {
    pub notes: Vec<Note>,
    pub sections: Vec<Shown>,
    /// The optional views that were left out.
    pub more: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// None if it is about the whole result.
    pub timeline: Option<i64>,
    pub kind: NoteKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoteKind {
    Finding,
    /// Lost or unlinked data that bears on the figures.
    Caveat,
    Advice,
}

impl NoteKind {
    pub fn name(self) -> &'static str {
        match self {
            NoteKind::Finding => "finding",
            NoteKind::Caveat => "caveat",
            NoteKind::Advice => "advice",
        }
    }
}

pub struct Shown {
    pub section: &'static Section,
    pub columns: Vec<&'static str>,
    pub rows: RecordBatch,
}

/// The columns that a key of `--group-by` stands for. Equal names in two modules or processes stay apart.
fn columns_of(key: &'static str) -> Vec<&'static str> {
    match key {
        "function" => vec!["function", "module"],
        "process" => vec!["pid", "process"],
        "thread" => vec!["tid", "thread"],
        "line" => vec!["file", "line"],
        other => vec![other],
    }
}

impl Report {
    pub fn filter_keys(&self) -> Vec<&'static str> {
        [self.filters, THREAD_KEYS, TIMELINE_KEYS].concat()
    }

    /// The one view to give where only one fits.
    pub fn main_view(&self, is_grouped: bool) -> &'static str {
        match &self.grouping {
            Some(grouping) if is_grouped => grouping.view,
            _ => self.sections.iter().find(|section| section.needs.is_none()).unwrap_or(&self.sections[0]).view,
        }
    }

    fn known(&self, what: &'static str, given: &str, known: Vec<&'static str>) -> Result<&'static str> {
        let found = known.iter().copied().find(|name| *name == key_name(given));
        found.ok_or_else(|| Error::Unknown { report: self.name, what, given: given.to_owned(), known })
    }

    fn grouped_columns(&self, keys: &[String]) -> Result<Vec<&'static str>> {
        let mut columns = Vec::new();
        for key in keys {
            let key = self.known(
                "--group-by key",
                key,
                self.grouping.as_ref().map_or(Vec::new(), |grouping| grouping.keys.to_vec()),
            )?;
            let new: Vec<_> = columns_of(key).into_iter().filter(|column| !columns.contains(column)).collect();
            columns.extend(new);
        }
        Ok(columns)
    }

    pub async fn run(&'static self, result: &ResultDir, request: Request) -> Result<Answer> {
        for filter in &request.scope.filters {
            self.known("--filter key", &filter.key, self.filter_keys())?;
        }
        let all_views = || self.sections.iter().map(|section| section.view).collect();
        let named: Vec<_> =
            request.views.iter().map(|view| self.known("view", view, all_views())).collect::<Result<_>>()?;
        let grouped_columns = self.grouped_columns(&request.group_by)?;
        if self.needs_function != request.scope.settings.function.is_some() {
            let wish = if self.needs_function { "needs the name of a function" } else { "takes no function name" };
            return Err(Error::Usage(format!("{} {wish}", self.name)));
        }

        let scope = Scope { subjects: self.tables, ..request.scope };
        let session = Session::open(result, scope.clone())?;
        // Findings are always about the usual grouping, so another one gets a session of its own.
        let regrouped = match self.grouping.as_ref().filter(|_| !grouped_columns.is_empty()) {
            Some(grouping) => Some((
                grouping.view,
                Session::open(result, Scope { grouping: Some((grouping.slot, grouped_columns.clone())), ..scope })?,
            )),
            None => None,
        };
        let has_data = self.tables.iter().any(|table| has(result, table));
        let is_regrouped = |section: &Section| regrouped.as_ref().is_some_and(|(view, _)| *view == section.view);
        let applicable = self
            .sections
            .iter()
            .filter(|section| named.contains(&section.view) || section.needs.is_none_or(|table| has(result, table)));
        let (shown, more): (Vec<_>, Vec<_>) = applicable.partition(|section| match named.is_empty() {
            true => !request.is_for_text || has_data && (!section.is_optional || is_regrouped(section)),
            false => named.contains(&section.view),
        });

        let run_section = |section: &'static Section| {
            let (session, keys) = match &regrouped {
                Some((_, regrouped)) if is_regrouped(section) => (regrouped.clone(), grouped_columns.clone()),
                _ => (session.clone(), self.grouping.as_ref().map_or(Vec::new(), |grouping| grouping.default.to_vec())),
            };
            let columns: Vec<_> = section
                .columns
                .split(' ')
                .flat_map(|column| if column == "*" { keys.clone() } else { vec![column] })
                .collect();
            in_parallel(async move {
                let rows = session.view(section.view, request.is_for_text.then_some(&columns[..])).await?;
                Ok(Shown { section, columns, rows })
            })
        };
        let sections = try_join_all(shown.into_iter().map(run_section).collect::<Vec<_>>());
        let (sections, mut notes) = futures::try_join!(sections, self.notes(&session))?;
        if !has_data {
            notes.push(Note {
                timeline: None,
                kind: NoteKind::Finding,
                text: format!("This result has nothing for {}. {}", self.name, self.to_record),
            });
        }
        let more = more.into_iter().filter(|_| has_data && named.is_empty()).map(|section| section.view).collect();
        Ok(Answer { notes, sections, more })
    }

    async fn notes(&'static self, session: &Session) -> Result<Vec<Note>> {
        let view = |name: &'static str| {
            let session = session.clone();
            in_parallel(async move { session.view(name, None).await })
        };
        let findings =
            self.findings.iter().filter(|(_, table)| has(&session.catalog.result, table)).map(|(name, _)| view(name));
        let (findings, caveats) = futures::try_join!(try_join_all(findings.collect::<Vec<_>>()), view("caveats"))?;

        let mut notes = Vec::new();
        for rows in &findings {
            notes.extend(sentences(rows, "findings", NoteKind::Finding)?.into_iter().map(|(_, note)| note));
            notes.extend(sentences(rows, "advice", NoteKind::Advice)?.into_iter().map(|(_, note)| note));
        }
        // Trouble in a source matters only to reports that draw on it, or would if it were linked.
        let tables = self.tables.iter().chain(self.findings.iter().map(|(_, table)| table));
        let sources: BTreeSet<_> =
            tables.flat_map(|table| session.catalog.sources_of(table)).map(|source| source.id).collect();
        let (of_source, kinds) =
            (caveats["source"].as_primitive::<Int64Type>(), cast(&caveats["kind"], &DataType::Utf8)?);
        let shows_functions = self.sections.iter().any(|section| section.columns.contains("function"))
            || self.tables.contains(&"samples");
        let bears = |row: usize| match kinds.as_string::<i32>().value(row) {
            "unaligned" => true,
            "no_symbols" => shows_functions && sources.contains(&of_source.value(row)),
            _ => sources.contains(&of_source.value(row)),
        };
        notes.extend(
            sentences(&caveats, "text", NoteKind::Caveat)?
                .into_iter()
                .filter(|(row, _)| bears(*row))
                .map(|(_, note)| note),
        );
        let mut seen = BTreeSet::new();
        notes.retain(|note| seen.insert((note.timeline, note.text.clone())));
        Ok(notes)
    }
}

/// Stands in place of a table's name for the tasks of a media library.
pub(crate) const MEDIA: &str = "media";
/// And this, for the counters of a tool that measures power.
pub(crate) const POWER: &str = "power";

fn has(result: &ResultDir, table: &str) -> bool {
    match table {
        MEDIA => result.manifest().sources.iter().any(|source| source.recording.has_media),
        POWER => result.manifest().sources.iter().any(|source| source.recording.has_power),
        _ => result.has_rows(table),
    }
}

/// Planning takes as long as running for most views, so each gets a task.
fn in_parallel<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> {
    let task = tokio::spawn(work);
    async { task.await.map_err(|cause| DataFusionError::ExecutionJoin(Box::new(cause)))? }
}

/// The sentences in a column of texts or of lists of them, each with its row.
fn sentences(rows: &RecordBatch, column: &str, kind: NoteKind) -> Result<Vec<(usize, Note)>> {
    let lists = cast(&rows[column], &DataType::new_list(DataType::Utf8, true))?;
    let (lists, timelines) = (lists.as_list::<i32>(), rows["timeline"].as_primitive::<Int64Type>());
    let mut notes = Vec::new();
    for row in (0..lists.len()).filter(|&row| lists.is_valid(row)) {
        let note = |text: &str| (row, Note { timeline: Some(timelines.value(row)), kind, text: text.to_owned() });
        notes.extend(lists.value(row).as_string::<i32>().iter().flatten().map(note));
    }
    Ok(notes)
}
