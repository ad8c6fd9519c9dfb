//! Runs one collection from its checks to its last file, whatever ends it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::control::Desk;
use crate::error::{Error, Result};
use crate::target::Target;
use crate::{Plan, Subject, System};

const HEARTBEAT: Duration = Duration::from_secs(2);
const SIGNAL_LATENCY: Duration = Duration::from_millis(50);

#[derive(Debug, Default)]
pub struct Ending {
    /// The launched application's, as a shell gives it. None if the collection ended it.
    pub status: Option<u8>,
}

enum Event {
    /// From the script on the target with this index; None when its connection has ended.
    Said(usize, Option<String>),
    Asked(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Waiting,
    Starting,
    Recording,
    Over { has_recorded: bool },
}

/// Leaves the raw files in `folder`. `tell` is given what the user should know meanwhile.
/// With `is_stdout_taken`, the application's output goes to standard error.
pub fn record(
    plan: &Plan,
    system: &System,
    folder: &Path,
    is_stdout_taken: bool,
    tell: &dyn Fn(&str),
) -> Result<Ending> {
    let (is_interrupted, is_done) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    let targets = match system {
        System::HostAndCard(card) => {
            let system = System::Ssh { destination: card.clone(), port: None };
            let beside = Plan { subject: Subject::System, duration: None, custom_collector: None, ..plan.clone() };
            vec![
                Target::prepare(&system, &beside, &folder.join(card))?,
                Target::prepare(&System::Local, plan, &folder.join("host"))?,
            ]
        }
        _ => vec![Target::prepare(system, plan, folder)?],
    };
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register_conditional_default(signal, is_done.clone())?;
        signal_hook::flag::register(signal, is_interrupted.clone())?;
    }
    let (sender, events) = channel();
    let asked = sender.clone();
    let desk = Desk::open(folder, move |request| drop(asked.send(Event::Asked(request))))?;
    let stages = vec![Stage::Waiting; targets.len()];
    let mut run =
        Run { targets, stages, sender, desk, tell, is_stdout_taken, is_stopping: false, problem: None, status: None };
    let outcome = run.follow(&events, &is_interrupted);
    run.targets.iter_mut().for_each(Target::disconnect);
    is_done.store(true, Ordering::Relaxed);

    let has_recorded = run.stages.last() == Some(&Stage::Over { has_recorded: true });
    let fetched: Vec<_> = run.targets.iter().map(|target| target.fetch(has_recorded)).collect();
    outcome?;
    match run.problem {
        _ if has_recorded => fetched.into_iter().collect::<Result<()>>().map(|()| Ending { status: run.status }),
        Some(problem) => Err(Error::Refused(problem)),
        None => Err(Error::NeverBegan),
    }
}

/// The targets start one after the other. The last has the subject, and its end is the end of all.
struct Run<'a> {
    targets: Vec<Target>,
    stages: Vec<Stage>,
    sender: Sender<Event>,
    desk: Desk,
    tell: &'a dyn Fn(&str),
    is_stdout_taken: bool,
    is_stopping: bool,
    problem: Option<String>,
    status: Option<u8>,
}

impl Run<'_> {
    fn follow(&mut self, events: &Receiver<Event>, is_interrupted: &AtomicBool) -> Result<()> {
        self.start(0)?;
        let mut last_heartbeat = Instant::now();
        while self.stages.iter().any(|stage| matches!(stage, Stage::Starting | Stage::Recording)) {
            match events.recv_timeout(SIGNAL_LATENCY) {
                Ok(Event::Said(index, line)) => self.hear(index, line.as_deref())?,
                Ok(Event::Asked(request)) if request == "stop" => self.stop("it was stopped"),
                Ok(Event::Asked(request)) => self.send(&request),
                Err(_) => {}
            }
            if is_interrupted.swap(false, Ordering::Relaxed) {
                self.stop("it was interrupted");
            }
            if last_heartbeat.elapsed() > HEARTBEAT {
                last_heartbeat = Instant::now();
                self.send("alive");
            }
        }
        Ok(())
    }

    fn start(&mut self, index: usize) -> Result<()> {
        let Some(target) = self.targets.get_mut(index).filter(|_| !self.is_stopping) else { return Ok(()) };
        let sender = self.sender.clone();
        self.stages[index] = Stage::Starting;
        target.supervise(move |line| drop(sender.send(Event::Said(index, line))))
    }

    fn send(&mut self, message: &str) {
        self.targets.iter_mut().for_each(|target| target.send(message));
    }

    fn stop(&mut self, reason: &str) {
        self.is_stopping = true;
        self.send(&format!("stop {reason}"));
    }

    fn hear(&mut self, index: usize, line: Option<&str>) -> Result<()> {
        let (stage, is_last) = (self.stages[index], index + 1 == self.targets.len());
        let name = &self.targets[index].name;
        match line.map(|line| line.split_once(' ').unwrap_or((line, ""))) {
            _ if matches!(stage, Stage::Over { .. }) => {}
            Some(("ready", _)) => self.targets[index].launch(self.is_stdout_taken)?,
            Some(("problem", text)) => self.problem = Some(format!("on {name}: {text}")),
            Some(("note", text)) => (self.tell)(&format!("warning: on {name}: {text}")),
            Some(("status", status)) => self.status = status.parse().ok(),
            Some(("state", state)) => {
                if stage == Stage::Starting {
                    self.stages[index] = Stage::Recording;
                    self.start(index + 1)?;
                }
                if is_last {
                    self.desk.show(state);
                    (self.tell)(state);
                    // The application may have paused or resumed itself, and the others follow.
                    let command = if state == "paused" {
                        "pause"
                    } else if state == "recording" {
                        "resume"
                    } else {
                        "stop"
                    };
                    self.targets[..index].iter_mut().for_each(|other| other.send(command));
                }
            }
            Some(("done", _)) | None => {
                if line.is_none() {
                    (self.tell)(&format!("warning: the connection to {name} was lost"));
                }
                self.stages[index] = Stage::Over { has_recorded: stage == Stage::Recording };
                if is_last || stage == Stage::Starting {
                    self.stop("the host's collection ended");
                }
            }
            // A login script may print anything.
            Some(_) => {}
        }
        Ok(())
    }
}
