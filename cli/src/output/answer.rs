//! A report's answer, in each format but HTML.

use std::io::Write;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use tracelake_queries::{Answer, Note, NoteKind, Runs, Shown};

use super::{csv, json, page, say};
use crate::args::ReportFormat;
use crate::error::{Error, Result};

/// `wraps` is whether to break long sentences.
pub fn write(
    out: &mut dyn Write,
    wraps: bool,
    answer: &Answer,
    runs: &Runs,
    format: ReportFormat,
    limit: usize,
) -> Result<()> {
    match format {
        ReportFormat::Json => write_json(out, answer, runs, limit),
        ReportFormat::Csv => write_csv(out, answer, runs, limit),
        _ => page::write(out, wraps, format == ReportFormat::Markdown, answer, runs, limit),
    }
}

fn write_csv(out: &mut dyn Write, answer: &Answer, runs: &Runs, limit: usize) -> Result<()> {
    let [shown] = &answer.sections[..] else {
        return Err(Error::Usage(
            "a CSV file holds one table, so give --view one view, or a file with one query".to_owned(),
        ));
    };
    let rows = runs.with_run(&leading_rows(shown, limit)?)?;
    csv::Writer::new(out, &rows.schema())?.write(&rows)?;
    let notes = answer.notes.iter().filter(|note| shown.rows.num_rows() == 0 || note.kind == NoteKind::Caveat);
    notes.for_each(|note| say(&format!("note: {}", note.text)));
    Ok(())
}

fn write_json(out: &mut dyn Write, answer: &Answer, runs: &Runs, limit: usize) -> Result<()> {
    let note = |note: &Note| {
        let mut object = serde_json::json!({ "timeline": note.timeline, "kind": note.kind.name(), "text": note.text });
        if let Some(timeline) = note.timeline.filter(|_| runs.is_many) {
            object["run"] = runs.run_of(timeline).name.clone().into();
        }
        object.to_string()
    };
    write!(out, "{{\n\"findings\": [\n{}\n]", answer.notes.iter().map(note).collect::<Vec<_>>().join(",\n"))?;
    for shown in &answer.sections {
        write!(out, ",\n{}: ", serde_json::Value::from(shown.view.as_str()))?;
        let mut rows = json::Writer::new(out);
        rows.write(&runs.with_run(&leading_rows(shown, limit)?)?)?;
        rows.finish()?;
    }
    Ok(writeln!(out, "\n}}")?)
}

/// The first `limit` rows of each timeline, if the rows are a ranking.
pub fn leading_rows(shown: &Shown, limit: usize) -> Result<RecordBatch> {
    let limit = if shown.is_ranked { limit } else { usize::MAX };
    let Some(timelines) = shown.timelines() else { return Ok(shown.rows.slice(0, limit.min(shown.rows.num_rows()))) };
    let keep = timelines.chunk_by(|a, b| a == b).flat_map(|run| (0..run.len()).map(|place| Some(place < limit)));
    Ok(filter_record_batch(&shown.rows, &keep.collect::<BooleanArray>())?)
}
