//! `tracelake report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use arrow::compute::concat_batches;
use futures::TryStreamExt;
use tracelake_queries::{Answer, Report, Request, Runs, Scope, Script, Session, Settings, Shown};

use crate::args::{ReportArgs, ReportFormat, Subject};
use crate::error::{Error, Result};
use crate::output::{self, Destination};
use crate::{block_on, html, source_text, sql};

pub struct Presentation<'a> {
    pub format: ReportFormat,
    pub limit: Option<usize>,
    pub output: Option<&'a Path>,
    pub source_dirs: &'a [PathBuf],
}

impl Default for Presentation<'_> {
    fn default() -> Self {
        Presentation { format: ReportFormat::Text, limit: None, output: None, source_dirs: &[] }
    }
}

impl Presentation<'_> {
    pub fn is_for_reading(&self) -> bool {
        matches!(self.format, ReportFormat::Text | ReportFormat::Markdown)
    }

    /// `usual` is the limit if none is given.
    pub fn rows(&self, usual: Option<usize>) -> usize {
        self.limit.or(usual).filter(|&limit| limit > 0).unwrap_or(usize::MAX)
    }
}

pub fn run(mut args: ReportArgs) -> Result<()> {
    // A mistake in the options is told even if there is no result.
    args.thresholds.settings()?;
    let runs = args.files.open()?;
    let scope =
        args.filters.scope(Settings { function: args.function, ..args.thresholds.or_stored(&runs)?.settings()? });
    args.view.extend(args.total.then(|| "hotspots_total".to_owned()));
    let presentation = Presentation {
        format: args.format,
        limit: args.limit,
        output: args.files.output.as_deref(),
        source_dirs: &args.source_search_dir,
    };
    match args.report {
        Subject::BuiltIn(report) => show(
            report,
            &runs,
            Request { scope, group_by: args.group_by, views: args.view, is_for_text: false },
            &presentation,
        ),
        Subject::File(_) if !args.group_by.is_empty() || !args.view.is_empty() => {
            Err(Error::Usage("--group-by and --view are for the built-in reports".to_owned()))
        }
        Subject::File(path) => show_own(&path, &runs, scope, &presentation),
    }
}

pub fn show(report: &'static Report, runs: &Runs, request: Request, presentation: &Presentation<'_>) -> Result<()> {
    let mut out = Destination::open(presentation.output, runs)?;
    let wraps = out.is_terminal;
    write(&mut out, wraps, report, runs, request, presentation)?;
    out.finish()
}

pub fn write(
    out: &mut dyn Write,
    wraps: bool,
    report: &'static Report,
    runs: &Runs,
    mut request: Request,
    presentation: &Presentation<'_>,
) -> Result<()> {
    if presentation.format == ReportFormat::Html {
        return html::write_report(out, report, runs, request, presentation);
    }
    if presentation.format == ReportFormat::Csv && request.views.is_empty() {
        request.views.push(report.main_view(!request.group_by.is_empty()).to_owned());
    }
    request.is_for_text = presentation.is_for_reading();
    let mut answer = block_on(report.run(runs, request))?;
    source_text::add_code(&mut answer, presentation.source_dirs, presentation.is_for_reading())?;
    // The summary is the leading rows in every format.
    let is_cut = presentation.is_for_reading() || report.name == "summary";
    output::write(
        out,
        wraps,
        &answer,
        runs,
        presentation.format,
        presentation.rows(is_cut.then_some(report.default_limit)),
    )
}

/// Each query of the file is a table of the report, under the comment before it.
fn show_own(path: &Path, runs: &Runs, scope: Scope, presentation: &Presentation<'_>) -> Result<()> {
    let name = path.file_stem().unwrap_or_default().display().to_string();
    let (statements, mut out) = (Script::parse(&sql::read_file(path)?)?, Destination::open(presentation.output, runs)?);
    let (session, mut sections) = (Session::for_own_report(runs, scope)?, Vec::new());
    for statement in statements {
        let (title, sql) = (statement.title.clone(), statement.sql());
        let Some(stream) = block_on(session.execute(statement))? else { continue };
        let schema = stream.schema();
        let rows = concat_batches(
            &schema,
            &block_on(stream.try_collect::<Vec<_>>()).map_err(tracelake_queries::Error::from)?,
        )?;
        let rows = output::with_distinct_names(&rows)?;
        let view = if sections.is_empty() { name.clone() } else { format!("{name}_{}", sections.len() + 1) };
        let columns = rows.schema_ref().fields().iter().map(|field| field.name().clone()).collect();
        sections.push(Shown {
            title: title.unwrap_or_else(|| view.clone()),
            view,
            sql,
            is_ranked: true,
            columns,
            rows,
        });
    }
    if sections.is_empty() {
        return Err(Error::Usage(format!(
            "{}: it has no query; a `--` comment runs to the next line feed",
            path.display()
        )));
    }
    let (answer, wraps) = (Answer { notes: Vec::new(), sections, more: Vec::new() }, out.is_terminal);
    match presentation.format {
        ReportFormat::Html => html::write_tables(&mut out, &name, answer, runs, presentation.rows(Some(html::ROWS)))?,
        format => output::write(&mut out, wraps, &answer, runs, format, presentation.rows(None))?,
    }
    out.finish()
}
