//! The SQL shell, driven through a terminal; and the help that SQL's errors give.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::support::{Lake, assert_says, wait_until};

const PROMPT: &str = "tracelake> ";

struct Terminal {
    keyboard: File,
    screen: Arc<Mutex<String>>,
    shell: Child,
}

impl Terminal {
    fn open(lake: &Lake) -> Terminal {
        let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::unlockpt(&ours).unwrap();
        tcsetwinsize(&ours, Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let theirs =
            pty::ioctl_tiocgptpeer(&ours, OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        let (mut command, stream) = (lake.command("sql -r result"), || theirs.try_clone().unwrap());
        command.env("TERM", "xterm").stdin(stream()).stdout(stream()).stderr(stream());
        // Two system calls, which is all that is safe here. They make it the shell's own terminal, so that Ctrl-C is a signal.
        let adopt = || Ok(rustix::process::setsid().and_then(|_| rustix::process::ioctl_tiocsctty(std::io::stdin()))?);
        let (shell, keyboard) = (unsafe { command.pre_exec(adopt) }.spawn().unwrap(), File::from(ours));
        let (screen, mut output) = (Arc::new(Mutex::new(String::new())), keyboard.try_clone().unwrap());
        let (written, mut buffer) = (screen.clone(), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                written.lock().unwrap().push_str(&String::from_utf8_lossy(&buffer[..length]));
            }
        });
        let mut terminal = Terminal { keyboard, screen, shell };
        terminal.types("", &[PROMPT]);
        terminal
    }

    /// Waits until the screen has shown these, in this order.
    #[track_caller]
    fn types(&mut self, keys: &str, expected: &[&str]) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        for text in expected {
            wait_until(|| {
                let mut screen = self.screen.lock().unwrap();
                screen.find(text).map(|at| screen.drain(..at + text.len()).count()).is_some()
            });
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // Shown if the test has failed.
        println!("{}", self.screen.lock().unwrap());
        let _ = self.shell.kill().and_then(|()| self.shell.wait());
    }
}

#[test]
fn the_shell_completes_remembers_describes_and_cancels() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    let mut terminal = Terminal::open(&lake);
    terminal.types("SELECT sum(dur) + 1 AS total\r", &["total"]);
    terminal.types("FROM tasks WHERE kind = 'frame' AND name <> ';';\r", &["81000001", "1 row in ", PROMPT]);
    terminal.types(
        "SELECT 7 * count(*) FROM task_tot\t WHERE self_n\t = 6000000;\r",
        &["task_totals", "self_ns", "1 row in ", PROMPT],
    );
    terminal.types(".tables frame\r", &["frame_rates", "The frames of each domain", PROMPT]);
    terminal.types(".describe frame_rates\r", &["p99_ns", "integer", "ns", "99th percentile", PROMPT]);
    terminal.types(
        "SELECT 41 + 1 AS first; SELECT count(*) FROM range(1000000000000000) WHERE value % 7 = 9;\r",
        &["42", "1 row in "],
    );
    terminal.types("\x03", &["cancelled", PROMPT]);
    terminal.types("SELECT nmae FROM tasks;\r", &["Did you mean", "^^^^", PROMPT]);
    terminal.types("SELECT 6 * 9;\r", &["54", PROMPT]);
    terminal.types("\x04", &[]);
    assert!(terminal.shell.wait().unwrap().success());
    Terminal::open(&lake).types("\x1b[A\r", &["SELECT 6 * 9;", "54"]);
}

#[test]
fn errors_point_at_the_place_and_offer_the_near_name() {
    let lake = Lake::of("@lab/io-bound/trace.txt.zst");
    let error = |query| lake.query(query, "text").stderr;
    assert_says(
        &error("SELECT *\nFROM hotspot"),
        &["did you mean hotspots?", "2 | FROM hotspot\n", "  |      ^^^^^^^"],
    );
    assert_says(&error("SELECT * FROM sched_switch"), &["did you mean ftrace.sched_switch?"]);
    assert_says(
        &error("SELECT tid,\n  devise FROM io_requests"),
        &["io_requests.device", "2 |   devise", "  |   ^^^^^^"],
    );
    assert_says(
        &error("SELECT 1 FROM tasks WHERE )"),
        &["1 | SELECT 1 FROM tasks WHERE )\n", "                          ^"],
    );
}

#[test]
fn rows_stream_and_a_closed_pipe_ends_quietly() {
    let lake = Lake::of("@csv/render-hostname-lab.csv");
    let mut command = lake.command("sql -r result --format csv");
    let mut endless = command
        .arg("SELECT * FROM range(1000000000000000)")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    endless.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = endless.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn completions_and_manual_pages_have_every_command() {
    let lake = Lake::new();
    assert_says(&lake.stdout("completions bash"), &["--target-system", "--fail-on"]);
    lake.stdout("man pages");
    assert_says(
        &(lake.stdout("man") + &lake.read("pages/tracelake-collect.1")),
        &[".TH tracelake 1", "custom\\-collector"],
    );
}
