//! `tracelake sql` on a terminal.

mod completion;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use clap::ValueEnum;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use tracelake_queries::{Runs, Scope, Script, Session, glossary, text};

use self::completion::Completion;
use crate::args::SqlFormat;
use crate::error::{Error, Result};
use crate::output::say;
use crate::output::table::{self, Column};
use crate::{block_on, sql};

const HELP: &str = "End a query with a semicolon. Tab completes names; Ctrl-C cancels a query; Ctrl-D leaves.
.tables [PART]     the tables and views, or those with PART in their name
.describe NAME     a table's columns, with their meaning and unit
.format FORMAT     text, csv or json
.timer on|off      whether to show how long each query took
.quit";
const COMMANDS: [&str; 6] = [".tables", ".describe", ".format", ".timer", ".help", ".quit"];
const MEANING_WIDTH: usize = 100;

struct Shell {
    session: Session,
    format: SqlFormat,
    is_timed: bool,
}

pub fn run(runs: &Runs, format: SqlFormat) -> Result<()> {
    let mut shell = Shell { session: Session::open(runs, Scope::default())?, format, is_timed: true };
    let failed = |cause| Error::Output(io::Error::other(cause));
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .auto_add_history(true)
        .max_history_size(2000)
        .map_err(failed)?;
    let mut editor = Editor::<_, FileHistory>::with_config(config.build()).map_err(failed)?;
    editor.set_helper(Some(Completion(shell.session.clone())));
    // The shell is of use without its history, so no failure of that ends it.
    let history = history_path().unwrap_or_default();
    let _ = editor.load_history(&history);
    say("Type .help for help, or .tables for what there is to ask about.");
    loop {
        let line = match editor.readline("tracelake> ") {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(cause) => return Err(failed(cause)),
        };
        let _ = editor.append_history(&history);
        if is_farewell(&line) {
            return Ok(());
        }
        let outcome = block_on(async {
            tokio::select! {
                biased;
                _ = tokio::signal::ctrl_c() => { say("\ncancelled"); Ok(()) }
                outcome = shell.obey(&line) => outcome,
            }
        });
        match outcome {
            Err(error) if error.is_broken_pipe() => return Ok(()),
            Err(error) => say(&format!("error: {error}")),
            Ok(()) => {}
        }
    }
}

fn is_farewell(line: &str) -> bool {
    [".quit", ".exit", ".q", "\\q", "quit", "exit"].contains(&line.trim().trim_end_matches(';'))
}

fn history_path() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")))?;
    std::fs::create_dir_all(state.join("tracelake")).ok().map(|()| state.join("tracelake/history"))
}

impl Shell {
    async fn obey(&mut self, line: &str) -> Result<()> {
        let command = line.trim().trim_end_matches(';').to_lowercase();
        let usage = |message: &str| Error::Usage(message.to_owned());
        match command.split_once(' ').map_or((command.as_str(), ""), |(word, rest)| (word, rest.trim())) {
            (".help" | "help", _) => say(HELP),
            (".tables", part) => self.list_tables(part).await?,
            (".describe" | ".schema", name) => self.describe(name).await?,
            (".timer", switch @ ("on" | "off")) => self.is_timed = switch == "on",
            (".format", name) => {
                let format = SqlFormat::from_str(name, true).ok().filter(|format| *format != SqlFormat::Parquet);
                self.format = format.ok_or_else(|| usage("the formats are text, csv and json"))?;
            }
            (word, _) if word.starts_with('.') => return Err(usage("no such command; .help lists them")),
            _ => self.query(line).await?,
        }
        Ok(())
    }

    async fn query(&self, script: &str) -> Result<()> {
        for statement in Script::parse(script)? {
            let (start, mut out) = (Instant::now(), io::BufWriter::new(io::stdout()));
            let Some(rows) = self.session.execute(statement).await? else { continue };
            let count = sql::write(rows, self.format, &mut out).await?;
            out.flush()?;
            if self.is_timed {
                let (rows, time) =
                    (if count == 1 { "row" } else { "rows" }, text::duration(start.elapsed().as_nanos() as f64));
                say(&format!("{} {rows} in {time}", text::number(count as f64)));
            }
        }
        Ok(())
    }

    async fn list_tables(&self, part: &str) -> Result<()> {
        let row = |name: String| {
            let meaning = glossary::table_meaning(&name);
            let first = meaning.split_inclusive(". ").next().unwrap_or_default().trim_end();
            let cut = first
                .char_indices()
                .nth(MEANING_WIDTH)
                .map_or(first.to_owned(), |(at, _)| format!("{}…", &first[..at]));
            [name, cut]
        };
        print(
            ["Name", "Meaning"],
            self.session.table_names().await?.into_iter().filter(|name| name.contains(part)).map(row).collect(),
        )
    }

    async fn describe(&self, table: &str) -> Result<()> {
        let columns = self.session.columns(table).await?;
        writeln!(io::stdout(), "{}\n", glossary::table_meaning(table))?;
        let row = |field: &arrow::datatypes::FieldRef| {
            let (name, kind) = (field.name(), field.data_type());
            let kind = match () {
                () if kind.is_integer() => "integer".to_owned(),
                () if kind.is_numeric() => "float".to_owned(),
                () if kind.is_string() => "text".to_owned(),
                () if kind.is_nested() => "list".to_owned(),
                () => kind.to_string().to_lowercase(),
            };
            let [unit, meaning] = [glossary::unit(name), glossary::column_meaning(table, name)]
                .map(|text| text.unwrap_or_default().to_owned());
            [name.clone(), kind, unit, meaning]
        };
        print(["Column", "Type", "Unit", "Meaning"], columns.fields().iter().map(row).collect())
    }
}

fn print<const N: usize>(headings: [&str; N], rows: Vec<[String; N]>) -> Result<()> {
    Ok(table::write(&mut io::stdout(), &Column::of_texts(headings, &rows), "")?)
}
