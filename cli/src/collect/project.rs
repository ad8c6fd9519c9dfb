//! A project file: TOML with `analysis`, `command`, and any other option of `collect` by its long name.

use std::ffi::OsString;
use std::fs;

use clap::parser::ValueSource;
use clap::{ArgAction, Args, FromArgMatches};
use toml::{Table, Value};

use crate::args::CollectArgs;
use crate::error::{At, Error, Result};
use crate::sql::read_file;

const TARGETS: [&str; 3] = ["command", "target-pid", "target-process"];

/// Loads and saves what the options say. `words` is the whole command line.
pub fn apply(args: &CollectArgs, words: &[OsString]) -> Result<CollectArgs> {
    let command = || CollectArgs::augment_args(clap::Command::new("collect"));
    let (mut project, given) = (Table::new(), given(command(), words));
    let invalid = |cause: &dyn ToString| {
        let cause = cause.to_string();
        let name = args.project.as_deref().unwrap_or("project".as_ref()).display();
        Error::Usage(format!(
            "{name}: {}",
            cause.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default()
        ))
    };
    if let Some(path) = &args.project {
        project = read_file(path)?.parse().map_err(|cause| invalid(&cause))?;
    }
    if TARGETS.iter().any(|key| given.contains_key(*key)) {
        project.retain(|key, _| !TARGETS.contains(&key));
    }
    for (key, value) in given {
        match (project.get_mut(&key), value) {
            // Of two settings of one knob, the later counts.
            (Some(Value::Array(knobs)), Value::Array(more)) if key == "knob" => knobs.extend(more),
            (_, value) => drop(project.insert(key, value)),
        }
    }
    let matches = command().try_get_matches_from(as_words(&project)).map_err(|cause| invalid(&cause))?;
    if let Some(path) = &args.save_project {
        project.remove("print-commands");
        fs::write(path, project.to_string()).at(path)?;
    }
    CollectArgs::from_arg_matches(&matches).map_err(|cause| invalid(&cause))
}

fn given(command: clap::Command, words: &[OsString]) -> Table {
    let matches = command.clone().get_matches_from(&words[1..]);
    let entry = |argument: &clap::Arg| {
        let id = argument.get_id().as_str();
        let mut values = matches.get_raw(id)?.map(|value| Value::String(value.display().to_string()));
        let value = match argument.get_action() {
            ArgAction::SetTrue => Value::Boolean(true),
            ArgAction::Append => Value::Array(values.collect()),
            _ => values.next()?,
        };
        (matches.value_source(id) == Some(ValueSource::CommandLine) && !id.ends_with("project"))
            .then(|| (id.replace('_', "-"), value))
    };
    command.get_arguments().filter_map(entry).collect()
}

fn as_words(project: &Table) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (mut words, mut command) = (vec!["collect".to_owned()], vec!["--".to_owned()]);
    for (key, value) in project {
        let (key, values) =
            (key.replace('_', "-"), value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        match (key.as_str(), value) {
            ("command", Value::String(line)) => {
                command.extend(shlex::split(line).unwrap_or_else(|| vec![line.clone()]))
            }
            ("command", _) => command.extend(values.iter().map(text)),
            ("analysis", _) => words.push(text(value)),
            (_, Value::Boolean(is_set)) => words.extend(is_set.then(|| format!("--{key}"))),
            _ => words.extend(values.iter().map(|value| format!("--{key}={}", text(value)))),
        }
    }
    [words, command].concat()
}
