//! `tracelake report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::Int64Type;
use tracelake_queries::{Answer, NoteKind, Report, Request, Scope, Settings};
use tracelake_schema::ResultDir;

use crate::args::{ReportArgs, ReportFormat};
use crate::error::{Error, Result};
use crate::output::{self, Destination, csv, json, page};
use crate::source_text;

pub struct Presentation<'a> {
    pub format: ReportFormat,
    pub limit: Option<usize>,
    pub output: Option<&'a Path>,
    pub source_dirs: &'a [PathBuf],
}

pub fn run(mut args: ReportArgs) -> Result<()> {
    let settings = Settings { event: args.event, function: args.function, ..args.thresholds.settings()? };
    args.view.extend(args.total.then(|| "hotspots_total".to_owned()));
    if args.format == ReportFormat::Csv {
        match args.view.len() {
            0 => args.view.push(args.report.main_view(!args.group_by.is_empty()).to_owned()),
            1 => {}
            _ => return Err(Error::Usage("a CSV file holds one table, so give --view one view".to_owned())),
        }
    }
    let request = Request {
        scope: Scope::new(args.filter, args.time_filter, settings),
        group_by: args.group_by,
        views: args.view,
        is_for_text: args.format == ReportFormat::Text,
    };
    let presentation = Presentation {
        format: args.format,
        limit: args.limit,
        output: args.files.output.as_deref(),
        source_dirs: &args.source_search_dir,
    };
    show(args.report, &args.files.open_result()?, request, &presentation)
}

pub fn show(
    report: &'static Report,
    result: &ResultDir,
    request: Request,
    presentation: &Presentation<'_>,
) -> Result<()> {
    let mut out = Destination::open(presentation.output, result)?;
    let mut answer = crate::block_on(async { Ok(report.run(result, request).await?) })?;
    source_text::add_code(&mut answer, presentation.source_dirs, presentation.format == ReportFormat::Text)?;
    // The summary is the leading rows in every format.
    let is_cut = presentation.format == ReportFormat::Text || report.name == "summary";
    let limit =
        presentation.limit.or(is_cut.then_some(report.default_limit)).filter(|&limit| limit > 0).unwrap_or(usize::MAX);
    match presentation.format {
        ReportFormat::Text => page::write(&mut out, &answer, result, limit)?,
        ReportFormat::Json => write_json(&mut out, &answer, limit)?,
        ReportFormat::Csv => {
            for shown in &answer.sections {
                csv::Writer::new(&mut out, &shown.rows.schema())?.write(&leading_rows(
                    &shown.rows,
                    shown.section.is_ranked,
                    limit,
                )?)?;
            }
            let is_empty = answer.sections.iter().all(|shown| shown.rows.num_rows() == 0);
            answer
                .notes
                .iter()
                .filter(|note| is_empty || note.kind == NoteKind::Caveat)
                .for_each(|note| output::say(&format!("note: {}", note.text)));
        }
    }
    out.finish()
}

fn write_json(out: &mut dyn Write, answer: &Answer, limit: usize) -> Result<()> {
    let note = |note: &tracelake_queries::Note| {
        serde_json::json!({ "timeline": note.timeline, "kind": note.kind.name(), "text": note.text }).to_string()
    };
    write!(out, "{{\n\"findings\": [\n{}\n]", answer.notes.iter().map(note).collect::<Vec<_>>().join(",\n"))?;
    for shown in &answer.sections {
        write!(out, ",\n\"{}\": ", shown.section.view)?;
        let mut rows = json::Writer::new(out);
        rows.write(&leading_rows(&shown.rows, shown.section.is_ranked, limit)?)?;
        rows.finish()?;
    }
    Ok(writeln!(out, "\n}}")?)
}

/// The first `limit` rows of each timeline, if the rows are a ranking.
fn leading_rows(rows: &RecordBatch, is_ranked: bool, limit: usize) -> Result<RecordBatch> {
    let timelines = rows["timeline"].as_primitive::<Int64Type>().values();
    let keep =
        timelines.chunk_by(|a, b| a == b).flat_map(|run| (0..run.len()).map(|place| Some(!is_ranked || place < limit)));
    Ok(filter_record_batch(rows, &keep.collect::<BooleanArray>())?)
}
