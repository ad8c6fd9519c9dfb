//! The events that trackers use. Their columns have the same names and types from every format.

use std::fmt::Write;
use std::sync::Arc;

use foldhash::HashMap;
use tracelake_schema::{Kind, Value};

use super::block::{BlockEvent, Device, Stage};
use super::interrupts::Handler;
use super::markers::Marker;
use super::scheduler::State;
use super::signal::What;

pub(super) const MAX_FIELDS: usize = 8;
const LEAVING_IDLE: i64 = 0xffff_ffff;
const SOFTIRQS: [&str; 10] =
    ["HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"];

/// A column, and the other name that some formats or kernels give the field.
pub(super) struct Slot {
    pub name: &'static str,
    pub alias: &'static str,
    pub kind: Kind,
}

const fn int(name: &'static str) -> Slot {
    Slot { name, alias: name, kind: Kind::Int }
}

const fn text(name: &'static str) -> Slot {
    Slot { name, alias: name, kind: Kind::Text }
}

impl Slot {
    const fn or(self, alias: &'static str) -> Slot {
        Slot { alias, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Switch,
    Waking,
    Wakeup,
    Fork,
    Exec,
    Exit,
    Rename,
    IoWait,
    Block(Stage),
    IrqEntry,
    IrqExit,
    SoftirqRaise,
    SoftirqEntry,
    SoftirqExit,
    VectorEntry,
    VectorExit,
    Idle,
    Frequency,
    Marker,
}

pub(super) type Values<'a> = [Value<'a>; MAX_FIELDS];

impl Known {
    pub fn of(event: &str, has_vector: bool) -> Option<Known> {
        Some(match event {
            "sched_switch" => Known::Switch,
            "sched_waking" => Known::Waking,
            "sched_wakeup" | "sched_wakeup_new" => Known::Wakeup,
            "sched_process_fork" => Known::Fork,
            "sched_process_exec" => Known::Exec,
            "sched_process_exit" => Known::Exit,
            "task_rename" => Known::Rename,
            "sched_stat_iowait" => Known::IoWait,
            "block_bio_queue" => Known::Block(Stage::Queue),
            "block_bio_backmerge" | "block_bio_frontmerge" => Known::Block(Stage::Merge),
            "block_bio_remap" => Known::Block(Stage::BioRemap),
            "block_rq_remap" => Known::Block(Stage::RequestRemap),
            "block_rq_insert" => Known::Block(Stage::Insert),
            "block_rq_merge" => Known::Block(Stage::RequestMerge),
            "block_rq_issue" => Known::Block(Stage::Issue),
            "block_rq_requeue" => Known::Block(Stage::Requeue),
            "block_rq_complete" => Known::Block(Stage::Complete),
            "irq_handler_entry" => Known::IrqEntry,
            "irq_handler_exit" => Known::IrqExit,
            "softirq_raise" => Known::SoftirqRaise,
            "softirq_entry" => Known::SoftirqEntry,
            "softirq_exit" => Known::SoftirqExit,
            "cpu_idle" => Known::Idle,
            "cpu_frequency" => Known::Frequency,
            super::MARKER_EVENT => Known::Marker,
            _ if has_vector && event.ends_with("_entry") => Known::VectorEntry,
            _ if has_vector && event.ends_with("_exit") => Known::VectorExit,
            _ => return None,
        })
    }

    pub fn slots(self) -> &'static [Slot] {
        macro_rules! slots {
            ($($slot:expr),+) => { const { &[$($slot),+] } };
        }
        macro_rules! block {
            ($($slot:expr),+) => { slots![text("dev"), text("rwbs"), int("sector"), int("nr_sector"), $($slot),+] };
        }
        match self {
            Known::Switch => slots![
                text("prev_comm"),
                int("prev_pid"),
                int("prev_prio"),
                text("prev_state"),
                text("next_comm"),
                int("next_pid"),
                int("next_prio")
            ],
            Known::Waking | Known::Wakeup => slots![text("comm"), int("pid"), int("prio"), int("target_cpu")],
            Known::Fork => slots![
                text("parent_comm").or("comm"),
                int("parent_pid").or("pid"),
                text("child_comm"),
                int("child_pid")
            ],
            Known::Exec => slots![text("filename"), int("pid"), int("old_pid")],
            Known::Exit => slots![text("comm"), int("pid"), int("prio")],
            Known::Rename => slots![text("newcomm"), int("pid"), text("oldcomm"), int("oom_score_adj")],
            Known::IoWait => slots![text("comm"), int("pid"), int("delay")],
            Known::Block(Stage::Queue | Stage::Merge) => block![text("comm")],
            Known::Block(Stage::BioRemap | Stage::RequestRemap) => block![text("old_dev"), int("old_sector")],
            Known::Block(Stage::Insert | Stage::RequestMerge | Stage::Issue) => {
                block![int("bytes"), text("cmd"), text("comm")]
            }
            Known::Block(Stage::Requeue) => block![text("cmd")],
            Known::Block(Stage::Complete) => block![text("cmd"), int("error").or("errors")],
            Known::IrqEntry => slots![int("irq"), text("name")],
            Known::IrqExit => slots![int("irq"), text("ret")],
            Known::SoftirqRaise | Known::SoftirqEntry | Known::SoftirqExit => slots![int("vec"), text("action")],
            Known::VectorEntry | Known::VectorExit => slots![int("vector")],
            Known::Idle | Known::Frequency => slots![int("state"), int("cpu_id")],
            Known::Marker => slots![text("message").or("buf")],
        }
    }

    /// Spells raw numbers as the kernel prints them.
    #[inline]
    pub fn spell<'a>(self, values: &mut Values<'a>, scratch: &'a mut [String; 2]) {
        match (self, values[0], values[1]) {
            (Known::Switch, ..) => {
                if let Value::Int(bits) = values[3] {
                    values[3] = Value::Text(state_letter(bits));
                }
            }
            (Known::IrqExit, _, Value::Int(handled)) => {
                values[1] = Value::Text(if handled == 0 { "unhandled" } else { "handled" })
            }
            (Known::SoftirqRaise | Known::SoftirqEntry | Known::SoftirqExit, Value::Int(vector), Value::Null) => {
                values[1] = SOFTIRQS.get(vector as usize).map_or(Value::Null, |name| Value::Text(name));
            }
            (Known::Block(stage), Value::Int(_), _) => {
                let remaps = matches!(stage, Stage::BioRemap | Stage::RequestRemap);
                for (at, text) in [0, 4].into_iter().zip(scratch).take(1 + usize::from(remaps)) {
                    if let Value::Int(number) = values[at] {
                        text.clear();
                        let _ = write!(text, "{}", Device(number as u32));
                        values[at] = Value::Text(text);
                    }
                }
            }
            (Known::Marker, Value::Text(message), _) => values[0] = Value::Text(message.trim_end()),
            _ => {}
        }
    }

    /// None if a field that trackers need is missing.
    #[inline]
    pub fn signal(self, event: &str, values: &Values<'_>, names: &mut HashMap<String, Arc<String>>) -> Option<What> {
        let int = |at: usize| if let Value::Int(number) = values[at] { Some(number) } else { None };
        let text = |at: usize| if let Value::Text(text) = values[at] { Some(text) } else { None };
        let id = |at: usize| i32::try_from(int(at)?).ok();
        let count = |at: usize| u32::try_from(int(at)?).ok();
        let mut enter = |handler, name: &str| {
            let name = names
                .get(name)
                .cloned()
                .unwrap_or_else(|| names.entry(name.to_owned()).or_insert(Arc::new(name.to_owned())).clone());
            Some(What::Enter { handler, irq: id(0)?, name })
        };
        Some(match self {
            Known::Switch => What::Switch { prev: id(1)?, state: State::after_switch(text(3)?), next: id(5)? },
            Known::Waking => What::Waking(id(1)?),
            Known::Wakeup => What::Wakeup(id(1)?),
            Known::Fork => What::Fork { parent: id(1)?, child: id(3)? },
            Known::Exec => What::Exec(id(1)?),
            Known::Block(stage) => {
                let remaps = matches!(stage, Stage::BioRemap | Stage::RequestRemap);
                let from = if remaps { Some(Box::new((Device::parse(text(4)?)?, int(5)?))) } else { None };
                What::Block(BlockEvent::new(stage, Device::parse(text(0)?)?, text(1)?, int(2)?, count(3)?, from))
            }
            Known::IrqEntry => enter(Handler::Hard, text(1).unwrap_or_default())?,
            Known::SoftirqEntry => enter(Handler::Soft, text(1).unwrap_or_default())?,
            Known::VectorEntry => enter(Handler::Vector, event.trim_end_matches("_entry"))?,
            Known::IrqExit => What::Leave(Handler::Hard),
            Known::SoftirqExit => What::Leave(Handler::Soft),
            Known::VectorExit => What::Leave(Handler::Vector),
            Known::Idle => What::Idle {
                cpu: count(1)?,
                state: Some(int(0)? as u32).filter(|&state| i64::from(state) != LEAVING_IDLE),
            },
            Known::Frequency => What::Frequency { cpu: count(1)?, khz: count(0)? },
            Known::Marker => text(0).and_then(Marker::parse).map_or(What::Seen, What::Marker),
            Known::Exit | Known::Rename | Known::IoWait | Known::SoftirqRaise => What::Seen,
        })
    }

    /// The positions of each (name, thread) that the event states.
    pub fn named_threads(self) -> &'static [(usize, usize)] {
        match self {
            Known::Switch => &[(0, 1), (4, 5)],
            Known::Fork => &[(0, 1), (2, 3)],
            Known::Wakeup | Known::Exit | Known::Rename => &[(0, 1)],
            _ => &[],
        }
    }
}

/// For text that gives the state as a number. Only the low bits mean the same in every kernel.
fn state_letter(bits: i64) -> &'static str {
    const NO_LOAD: i64 = 0x400;
    match bits & 0xff {
        0 if bits == 0 => "R",
        0 => "R+",
        low if low & 1 != 0 => "S",
        low if low & 2 != 0 && bits & NO_LOAD == 0 => "D",
        4 => "T",
        8 => "t",
        16 | 32 | 64 => "X",
        _ => "I",
    }
}
