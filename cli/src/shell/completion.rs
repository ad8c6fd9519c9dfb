//! What the line editor needs to know of SQL: when a query is complete, and which names can follow.

use std::collections::BTreeSet;

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};
use tracelake_queries::{Script, Session, glossary};

use super::{COMMANDS, is_farewell};
use crate::block_on;

const KEYWORDS: &str =
    "SELECT FROM WHERE GROUP ORDER HAVING LIMIT JOIN USING DISTINCT EXPLAIN BETWEEN FILTER PARTITION";

pub struct Completion(pub Session);

fn is_of_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.')
}

impl Completion {
    /// The columns of the tables that the line names or, with none yet, all that are known.
    fn columns(&self, line: &str, tables: &[String]) -> Vec<String> {
        let named = line.split(|letter| !is_of_name(letter)).filter(|word| tables.iter().any(|table| table == word));
        let schemas: Vec<_> = named.filter_map(|table| block_on(self.0.columns(table)).ok()).collect();
        if schemas.is_empty() {
            let stored = tracelake_schema::tables::ALL.iter().flat_map(|table| table.columns).map(|column| column.name);
            return stored
                .chain(glossary::of_views().flat_map(|(names, _)| names.split(' ')))
                .map(str::to_owned)
                .collect();
        }
        schemas.iter().flat_map(|schema| schema.fields()).map(|field| field.name().clone()).collect()
    }
}

impl Completer for Completion {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let mut start = line[..end].trim_end_matches(is_of_name).len();
        let before = line[..start].split_whitespace().last().unwrap_or_default().to_lowercase();
        let tables = block_on(self.0.table_names()).unwrap_or_default();
        let names = match before.as_str() {
            "" if line.trim_start().starts_with('.') => COMMANDS.map(str::to_owned).to_vec(),
            "from" | "join" | "describe" | ".describe" | ".tables" => tables,
            _ => {
                // After an alias, as in `s.func`.
                let alias = line[start..end].rfind('.');
                start += alias.map_or(0, |dot| dot + 1);
                let others = self
                    .0
                    .function_names()
                    .into_iter()
                    .chain(KEYWORDS.split(' ').map(str::to_owned))
                    .filter(|_| alias.is_none());
                let mut names = self.columns(&line.to_lowercase(), &tables);
                // A column comes before the many functions that begin like it.
                if !names.iter().any(|name| name.starts_with(&line[start..end].to_lowercase())) {
                    names.extend(others.chain(tables));
                }
                names
            }
        };
        let typed = line[start..end].to_lowercase();
        let fitting: BTreeSet<_> = names.into_iter().filter(|name| name.to_lowercase().starts_with(&typed)).collect();
        Ok((start, fitting.into_iter().collect()))
    }
}

impl Validator for Completion {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let text = context.input().trim();
        let is_complete = text.is_empty()
            || text.starts_with('.')
            || text == "help"
            || is_farewell(text)
            || Script::is_complete(text);
        Ok(if is_complete { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Hinter for Completion {
    type Hint = String;
}

impl Highlighter for Completion {}

impl Helper for Completion {}
