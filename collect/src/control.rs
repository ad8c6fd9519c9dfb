//! Pauses, resumes and stops a collection from another process, through a pipe and a file in its folder.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{CWD, Mode, OFlags};

use crate::error::{Error, Result};

const PIPE: &str = ".commands";
const STATE: &str = ".state";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    Pause,
    Resume,
    Stop,
    Status,
}

/// Waits until the request is carried out. Returns the state then: `recording`, `paused` or `stopping`.
pub fn ask(folder: &Path, request: Request) -> Result<String> {
    // This fails unless a collection has the other end open.
    let open = || rustix::fs::open(folder.join(PIPE), OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty()).map(File::from);
    let mut pipe = open().map_err(|_| Error::NotRunning(folder.parent().unwrap_or(folder).to_owned()))?;
    let (message, wanted) = match request {
        Request::Pause => ("pause\n", "paused"),
        Request::Resume => ("resume\n", "recording"),
        Request::Stop => ("stop\n", "stopping"),
        Request::Status => ("", ""),
    };
    pipe.write_all(message.as_bytes())?;
    while open().is_ok() {
        let state = fs::read_to_string(folder.join(STATE)).unwrap_or_default();
        if !state.is_empty() && (state.starts_with(wanted) || state == "stopping") {
            return Ok(state);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok("stopping".to_owned())
}

/// The collection's end of it.
pub(crate) struct Desk {
    folder: PathBuf,
}

impl Desk {
    pub fn open(folder: &Path, listen: impl Fn(String) + Send + 'static) -> io::Result<Desk> {
        fs::create_dir_all(folder)?;
        rustix::fs::mkfifoat(CWD, folder.join(PIPE), Mode::RUSR | Mode::WUSR)?;
        // Open for writing too, so that it does not end with each sender.
        let pipe = File::options().read(true).write(true).open(folder.join(PIPE))?;
        std::thread::spawn(move || BufReader::new(pipe).lines().map_while(io::Result::ok).for_each(listen));
        Ok(Desk { folder: folder.to_owned() })
    }

    pub fn show(&self, state: &str) {
        // On a full disk the collection matters more than this.
        let _ = fs::write(self.folder.join(STATE), state);
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let _ = [PIPE, STATE].map(|name| fs::remove_file(self.folder.join(name)));
    }
}
