//! Lets the program pause and resume the whole collection.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Returns the folder in which the recording script shows its state.
fn send(command: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(std::env::var_os("TRACELAKE_CONTROL")?);
    // Opened for reading too, a pipe neither blocks nor breaks if the script has gone.
    let mut pipe = File::options().read(true).write(true).open(folder.join("control")).ok()?;
    pipe.write_all(format!("{command}\n").as_bytes()).ok().map(|()| folder)
}

/// Waits until it has happened, so that the code that follows is on the side that the program means.
pub fn set_paused(is_paused: bool) {
    let Some(folder) = send(if is_paused { "pause" } else { "resume" }) else { return };
    let (start, before) = (Instant::now(), if is_paused { "recording\n" } else { "paused\n" });
    let is_pending = || std::fs::read_to_string(folder.join("state")).is_ok_and(|now| now == before || now.is_empty());
    while is_pending() && start.elapsed() < LONGEST_WAIT {
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub fn detach() {
    send("detach the program asked for it");
}
