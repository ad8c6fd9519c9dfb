//! Shell completions and manual pages, made from the definition of the command line.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use clap::CommandFactory;

use crate::args::Cli;
use crate::error::{At, Result};

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    // Given a closed pipe, the generator would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tracelake", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

pub fn pages(folder: Option<&Path>) -> Result<()> {
    match folder {
        Some(folder) => {
            fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder)).at(folder)
        }
        None => Ok(clap_mangen::Man::new(Cli::command()).render(&mut io::stdout())?),
    }
}
