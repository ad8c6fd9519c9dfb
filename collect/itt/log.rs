//! Writes events as Chrome trace JSON, to `itt-PID.json` in the data folder.
//!
//! Each event is one write to the end of the file. So a crash loses none, and threads and forks need no lock.

use std::ffi::c_int;
use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

unsafe extern "C" {
    safe fn gettid() -> c_int;
}

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let folder = PathBuf::from(std::env::var_os("AMPLXE_DATA_DIR").unwrap_or_default());
    let path = folder.join(format!("itt-{}.json", std::process::id()));
    let mut file = File::options().create(true).append(true).open(path).ok()?;
    // After an exec, the process has a file already.
    if file.metadata().ok()?.len() == 0 {
        file.write_all(b"[{\"ph\":\"M\",\"name\":\"tracelake_itt\"}").ok()?;
    }
    Some(file)
});

/// `more` is further members of the event, each with a comma before it.
pub fn event(phase: char, ts: u64, domain: &str, name: &str, more: fmt::Arguments<'_>) {
    let Some(mut file) = FILE.as_ref() else { return };
    let (pid, tid, domain, name) = (std::process::id(), gettid(), Quoted(domain), Quoted(name));
    let (micros, nanos) = (ts / 1000, ts % 1000);
    let line = format!(
        ",\n{{\"ph\":\"{phase}\",\"ts\":{micros}.{nanos:03},\"pid\":{pid},\"tid\":{tid},\"cat\":{domain},\"name\":{name}{more}}}"
    );
    // A full disk must not end the program.
    let _ = file.write_all(line.as_bytes());
}

/// As a JSON string.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for letter in self.0.chars() {
            match letter {
                '"' | '\\' | ..' ' => write!(out, "\\u{:04x}", letter as u32)?,
                _ => out.write_char(letter)?,
            }
        }
        out.write_char('"')
    }
}
