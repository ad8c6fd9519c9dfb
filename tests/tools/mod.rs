//! Tests that need other programs. `cargo test` leaves them out; `tests/tools/run` installs what they need, and runs them.

mod browser;
mod cluster;
mod consumers;
mod disk;
mod guest;
mod perf;
mod s3;

use std::env;
use std::process::{Child, Command};

use crate::support::{Lake, Outcome, outcome, project};

/// What `tests/tools/run` has set.
fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; use tests/tools/run"))
}

/// What a program that must succeed prints.
#[track_caller]
fn output_of(command: &mut Command) -> String {
    let Outcome { code, stdout, stderr } = outcome(command);
    assert_eq!(code, Some(0), "{command:?}: {stdout}{stderr}");
    stdout
}

/// A folder with `workload` built in it.
fn with_workload() -> Lake {
    let lake = Lake::new();
    output_of(
        Command::new("cc")
            .args(["-O1", "-g", "-fno-omit-frame-pointer", "-o"])
            .arg(lake.path("workload"))
            .arg(project("tests/tools/workload.c")),
    );
    lake
}

impl Lake {
    /// With the PATH, and the folder's own `bin` before it.
    fn with_path(&self, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.env("PATH", format!("{}:{}", self.path("bin").display(), setting("PATH")));
        command
    }
}

/// A process that ends with the test.
struct Background(Child);

impl Background {
    fn of(command: &mut Command) -> Background {
        Background(command.spawn().unwrap())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A port on loopback that is free, as is the next.
fn free_port() -> u16 {
    let bind = |port| std::net::TcpListener::bind(("127.0.0.1", port));
    let mut ports = std::iter::repeat_with(|| fastrand::u16(20_000..30_000));
    ports.find(|port| bind(*port).and(bind(port + 1)).is_ok()).unwrap()
}
