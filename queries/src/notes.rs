//! The sentences of a report: its findings, caveats and advice.

use std::collections::BTreeSet;

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use futures::future::try_join_all;

use crate::report::{has, in_parallel};
use crate::{Report, Result, Session};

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

impl Report {
    pub(crate) async fn notes(&'static self, session: &Session) -> Result<Vec<Note>> {
        let view = |name: &'static str| {
            let session = session.clone();
            in_parallel(async move { session.view(name, None).await })
        };
        let findings = self.findings.iter().filter(|(_, table)| has(session.runs(), table)).map(|(name, _)| view(name));
        let (findings, caveats) = futures::try_join!(try_join_all(findings.collect::<Vec<_>>()), view("caveats"))?;

        let mut notes = Vec::new();
        for rows in &findings {
            notes.extend(sentences(rows, "findings", NoteKind::Finding)?.into_iter().map(|(_, note)| note));
            notes.extend(sentences(rows, "advice", NoteKind::Advice)?.into_iter().map(|(_, note)| note));
        }
        // Trouble in a source matters only to reports that draw on it, or would if it were linked.
        let tables = self.tables.iter().chain(self.findings.iter().map(|(_, table)| table));
        let sources: BTreeSet<_> =
            tables.flat_map(|table| session.runs().sources_of(table)).map(|source| source.id).collect();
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

/// The sentences in a column of texts or of lists of them, each with its row, in the order of the timelines.
fn sentences(rows: &RecordBatch, column: &str, kind: NoteKind) -> Result<Vec<(usize, Note)>> {
    let lists = cast(&rows[column], &DataType::new_list(DataType::Utf8, true))?;
    let (lists, timelines) = (lists.as_list::<i32>(), rows["timeline"].as_primitive::<Int64Type>());
    let mut notes = Vec::new();
    for row in (0..lists.len()).filter(|&row| lists.is_valid(row)) {
        let note = |text: &str| {
            (row, Note { timeline: timelines.is_valid(row).then(|| timelines.value(row)), kind, text: text.to_owned() })
        };
        notes.extend(lists.value(row).as_string::<i32>().iter().flatten().map(note));
    }
    notes.sort_by_key(|(_, note)| note.timeline);
    Ok(notes)
}
