//! A user's SQL text: its statements, and errors that point into it.

use std::sync::Arc;

use datafusion::error::DataFusionError;
use datafusion::sql::parser::{DFParserBuilder, Statement as Parsed};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

use crate::error::describe;
use crate::{Error, Result};

const MAX_QUERY_BYTES: usize = 1 << 20;
/// The letters shown on each side of a mistake.
const CONTEXT: usize = 50;

pub struct Script;

pub struct Statement {
    pub(crate) parsed: Parsed,
    /// The comment before it.
    pub title: Option<String>,
    pub(crate) script: Arc<str>,
}

impl Script {
    pub fn parse(script: &str) -> Result<Vec<Statement>> {
        if script.len() > MAX_QUERY_BYTES {
            return Err(Error::QueryTooLong(MAX_QUERY_BYTES >> 10));
        }
        let parsed = DFParserBuilder::new(script).build().and_then(|mut parser| parser.parse_statements());
        let (parsed, mut titles) = (parsed.map_err(|error| explain(&error, script, &[]))?, titles(script).into_iter());
        let script: Arc<str> = script.into();
        Ok(parsed
            .into_iter()
            .map(|parsed| Statement { parsed, title: titles.next().flatten(), script: script.clone() })
            .collect())
    }

    /// Whether the text ends with a `;` that is in no string or comment.
    pub fn is_complete(text: &str) -> bool {
        tokens(text).into_iter().rfind(|token| !matches!(token, Token::Whitespace(_))) == Some(Token::SemiColon)
    }
}

fn tokens(text: &str) -> Vec<Token> {
    Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default()
}

fn titles(script: &str) -> Vec<Option<String>> {
    let tokens = tokens(script);
    let is_blank = |token: &Token| matches!(token, Token::Whitespace(_));
    let comment = |token: &Token| match token {
        Token::Whitespace(Whitespace::SingleLineComment { comment, .. }) => Some(comment.trim().to_owned()),
        _ => None,
    };
    let statements = tokens.split(|token| *token == Token::SemiColon).filter(|tokens| !tokens.iter().all(is_blank));
    statements.map(|tokens| tokens.iter().take_while(|token| is_blank(token)).find_map(comment)).collect()
}

impl Statement {
    pub fn sql(&self) -> String {
        self.parsed.to_string()
    }
}

pub(crate) fn explain(error: &DataFusionError, script: &str, tables: &[String]) -> Error {
    let mut message = describe(error);
    let diagnostic = error.diagnostic();
    let missing = message
        .split_once("table '")
        .and_then(|(_, rest)| rest.split_once("' not found"))
        .map(|(name, _)| name.to_owned());
    if let Some(missing) = missing {
        let likeness = |name: &&String| {
            (strsim::jaro_winkler(&missing, name).max(strsim::jaro_winkler(&format!("ftrace.{missing}"), name) - 0.1)
                * 1e3) as u32
        };
        message += &match tables.iter().max_by_key(likeness).filter(|name| likeness(name) > 800) {
            Some(near) => format!("; did you mean {near}? SHOW TABLES lists the tables and views"),
            None => "; SHOW TABLES lists the tables and views".to_owned(),
        };
    }
    // The parser gives the place only in its message.
    let stated = || {
        let (line, column) = message.rsplit_once("Line: ")?.1.split_once(", Column: ")?;
        let column = column.split(|letter: char| !letter.is_ascii_digit()).next()?;
        Some((line.parse().ok()?, column.parse().ok()?, 1))
    };
    let spanned = diagnostic.and_then(|diagnostic| diagnostic.span).filter(|span| span.start.line > 0).map(|span| {
        let width =
            if span.end.line == span.start.line { span.end.column.saturating_sub(span.start.column) } else { 1 };
        (span.start.line as usize, span.start.column as usize, width as usize)
    });
    let at_end = || {
        message
            .contains("found: EOF")
            .then(|| script.trim_end().lines().enumerate().last())
            .flatten()
            .map(|(at, line)| (at + 1, line.chars().count() + 1, 1))
    };
    let pointer = spanned.or_else(stated).or_else(at_end).and_then(|(line, column, width)| {
        let (text, skipped) = (script.lines().nth(line.checked_sub(1)?)?, column.saturating_sub(CONTEXT + 1));
        let shown: String = text.replace('\t', " ").chars().skip(skipped).take(2 * CONTEXT).collect();
        let margin = " ".repeat(line.to_string().len());
        Some(format!(
            "\n  {line} | {shown}\n  {margin} | {}{}",
            " ".repeat(column.checked_sub(skipped + 1)?),
            "^".repeat(width.clamp(1, CONTEXT))
        ))
    });
    Error::Mistake(message + &pointer.unwrap_or_default())
}
