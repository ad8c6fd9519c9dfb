//! A report as text: its findings, the tables that are their evidence, then what to try.

use std::collections::BTreeSet;
use std::io::{self, Write};

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use tracelake_queries::text::{number, short_name};
use tracelake_queries::{Answer, NoteKind, Shown};
use tracelake_schema::ResultDir;
use unicode_width::UnicodeWidthStr;

use super::{Destination, figures, printable, table};
use crate::error::Result;

const TEXT_WIDTH: usize = 100;
const TABLE_WIDTH: usize = 140;
const MIN_NAME_WIDTH: usize = 40;
const MAX_INDENT: usize = 40;

pub fn write(out: &mut Destination, answer: &Answer, result: &ResultDir, limit: usize) -> Result<()> {
    let wraps = out.is_terminal;
    let of_rows = answer.sections.iter().flat_map(|shown| timelines_of(&shown.rows).iter().copied());
    let timelines: BTreeSet<i64> = of_rows.chain(answer.notes.iter().filter_map(|note| note.timeline)).collect();
    let mut page = Page { out, is_blank: true, wraps };
    page.notes(answer, None, NoteKind::Finding)?;
    if timelines.is_empty() && answer.notes.is_empty() {
        page.paragraph("No rows pass the filters.", "")?;
    }
    let references: Vec<_> = result.manifest().sources.iter().filter(|source| source.placement.sets_clock).collect();
    for timeline in timelines {
        if let Some(reference) =
            references.iter().find(|source| references.len() > 1 && source.placement.timeline == timeline)
        {
            let host = reference.placement.host.as_ref().map_or(String::new(), |host| format!("host {host}, "));
            let rank = reference.recording.rank.map_or(String::new(), |rank| format!("rank {rank}, "));
            page.gap()?;
            writeln!(
                page.out,
                "══ Timeline {timeline}: {}{rank}clock {} ══",
                printable(&host),
                reference.recording.clock
            )?;
        }
        page.notes(answer, Some(timeline), NoteKind::Finding)?;
        answer.sections.iter().try_for_each(|shown| page.section(shown, timeline, limit))?;
        page.notes(answer, Some(timeline), NoteKind::Caveat)?;
        page.notes(answer, Some(timeline), NoteKind::Advice)?;
    }
    if !answer.more.is_empty() {
        page.gap()?;
        page.paragraph(&format!("More with --view: {}", answer.more.join(", ")), "")?;
    }
    Ok(())
}

fn timelines_of(rows: &RecordBatch) -> &[i64] {
    rows["timeline"].as_primitive::<Int64Type>().values()
}

struct Page<'a> {
    out: &'a mut dyn Write,
    is_blank: bool,
    /// In a file or pipe each sentence keeps to one line, where a search finds it.
    wraps: bool,
}

impl Page<'_> {
    fn gap(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_blank) { Ok(()) } else { writeln!(self.out) }
    }

    fn notes(&mut self, answer: &Answer, timeline: Option<i64>, kind: NoteKind) -> io::Result<()> {
        let notes: Vec<_> = answer.notes.iter().filter(|note| note.timeline == timeline && note.kind == kind).collect();
        if notes.is_empty() {
            return Ok(());
        }
        self.gap()?;
        match kind {
            NoteKind::Finding => {}
            NoteKind::Caveat => writeln!(self.out, "Mind")?,
            NoteKind::Advice => writeln!(self.out, "What to try")?,
        }
        notes
            .iter()
            .try_for_each(|note| self.paragraph(&note.text, if kind == NoteKind::Finding { "" } else { "  • " }))
    }

    /// A figure and its unit stay on one line.
    fn paragraph(&mut self, text: &str, bullet: &str) -> io::Result<()> {
        let (text, indent) = (printable(text), " ".repeat(bullet.width().max(2)));
        let mut line = bullet.to_owned();
        for word in text.split(' ') {
            let is_unit = word.starts_with('%')
                || ["s", "ms", "µs", "ns"].contains(&word.trim_end_matches(['.', ',', ';', ':', ')']));
            if self.wraps && line.width() + word.width() > TEXT_WIDTH && !is_unit && line.trim().width() > 2 {
                writeln!(self.out, "{}", std::mem::replace(&mut line, indent.clone()).trim_end())?;
            }
            line.extend([word, " "]);
        }
        writeln!(self.out, "{}", line.trim_end())
    }

    fn section(&mut self, shown: &Shown, timeline: i64, limit: usize) -> Result<()> {
        let timelines = timelines_of(&shown.rows);
        let (start, end) = (
            timelines.partition_point(|&other| other < timeline),
            timelines.partition_point(|&other| other <= timeline),
        );
        if start == end {
            return Ok(());
        }
        let rows = shown.rows.slice(start, if shown.section.is_ranked { limit.min(end - start) } else { end - start });
        let (mut columns, mut depths) = (Vec::new(), None);
        for spec in &shown.columns {
            let (name, heading) = spec.split_once(':').map_or((*spec, None), |(name, heading)| (name, Some(heading)));
            match rows.column_by_name(name).filter(|values| values.null_count() < values.len()) {
                Some(values) if name == "depth" => depths = values.as_primitive_opt::<Int64Type>(),
                Some(values) => {
                    columns.push((name, figures::column(name, heading, values)?));
                    columns
                        .extend((name == "percent").then(|| figures::bars(values).map(|bars| ("", bars))).transpose()?);
                }
                None => {}
            }
        }
        let widths: usize = columns.iter().map(|(_, column)| column.width() + 2).sum();
        for (name, column) in
            columns.iter_mut().filter(|(name, column)| !column.is_number && !matches!(*name, "code" | "stack"))
        {
            let room = (TABLE_WIDTH + column.width()).saturating_sub(widths).max(MIN_NAME_WIDTH);
            for (row, cell) in column.cells.iter_mut().enumerate() {
                let depth = depths.filter(|_| *name == "function").map_or(0, |depths| depths.value(row) as usize);
                // Past a depth, its number tells more than further spaces would.
                let indent = if depth > MAX_INDENT { format!("{depth:>MAX_INDENT$} ") } else { " ".repeat(depth) };
                *cell = indent + &short_name(cell, room);
            }
        }
        self.gap()?;
        writeln!(self.out, "{}", shown.section.title)?;
        table::write(self.out, &columns.into_iter().map(|(_, column)| column).collect::<Vec<_>>(), "  ")?;
        if rows.num_rows() < end - start {
            writeln!(self.out, "  … and {} more", number((end - start - rows.num_rows()) as f64))?;
        }
        Ok(())
    }
}
