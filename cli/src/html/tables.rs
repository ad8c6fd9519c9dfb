//! A report's findings and tables as JSON. Cells are written as the text has them, with the numbers beside them to sort by.

use serde_json::{Value, json};
use tracelake_queries::text::short_name;
use tracelake_queries::{Answer, Shown, glossary};

use super::charts::rounded;
use crate::columns::{integers, numbers};
use crate::error::Result;
use crate::output::{figures, leading_rows};

/// For tables that are no rankings, and so have no limit of the user's.
const MAX_ROWS: usize = 20_000;
const MAX_CELL_LETTERS: usize = 400;

pub fn page(name: &str, about: &str, answer: &Answer, limit: usize) -> Result<Value> {
    let notes: Vec<_> = answer
        .notes
        .iter()
        .map(|note| json!({ "timeline": note.timeline, "kind": note.kind.name(), "text": note.text }))
        .collect();
    let filled = answer.sections.iter().filter(|shown| shown.rows.num_rows() > 0);
    Ok(
        json!({ "name": name, "about": about, "notes": notes, "tables": filled.map(|shown| table(shown, limit)).collect::<Result<Vec<_>>>()? }),
    )
}

fn table(shown: &Shown, limit: usize) -> Result<Value> {
    let rows = leading_rows(shown, limit)?;
    let rows = rows.slice(0, rows.num_rows().min(if shown.is_ranked { usize::MAX } else { MAX_ROWS }));
    let mut columns = Vec::new();
    for (name, column) in figures::columns(shown, &rows)? {
        let values = column.is_number.then(|| numbers(&rows, name)).transpose()?;
        columns.push(json!({
            "name": name,
            "heading": column.heading,
            "meaning": glossary::column_meaning(&shown.view, name),
            "cells": column.cells.iter().map(|cell| short_name(cell, MAX_CELL_LETTERS)).collect::<Vec<_>>(),
            "values": values.map(|values| values.iter().map(|value| value.map(rounded)).collect::<Vec<_>>()),
        }));
    }
    let timelines = shown
        .timelines()
        .map(|_| integers(&rows, "timeline"))
        .transpose()?
        .map(|timelines| timelines.values().to_vec());
    let left_out = shown.rows.num_rows() - rows.num_rows();
    Ok(
        json!({ "view": shown.view, "title": shown.title, "sql": shown.sql, "columns": columns, "timelines": timelines, "left_out": left_out }),
    )
}
