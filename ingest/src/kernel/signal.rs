//! What the trackers need to know of an event, in a form that owns its data.

use std::sync::Arc;

use super::block::BlockEvent;
use super::gpu::GpuEvent;
use super::interrupts::Handler;
use super::markers::Marker;
use super::scheduler::State;
use super::sleep::SleepEvent;

pub(crate) const UNKNOWN_CPU: u32 = u32::MAX;

/// Where and when an event happened.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Context {
    pub ts: i64,
    pub cpu: u32,
    pub tid: i32,
    pub pid: Option<i32>,
    pub stack: Option<u32>,
    pub in_interrupt: bool,
}

#[derive(Debug)]
pub(super) struct Signal {
    pub context: Context,
    pub what: What,
    /// Events of this CPU were lost right after this one.
    pub gap_follows: bool,
}

#[derive(Debug)]
pub(crate) enum What {
    /// Only shows which thread is on the CPU.
    Seen,
    /// Events of the CPU were lost before its next one.
    Lost,
    Switch {
        prev: i32,
        state: Option<State>,
        next: i32,
    },
    /// From a recording of chosen threads, which never sees both sides of a switch.
    SwitchIn,
    SwitchOut {
        preempted: bool,
    },
    /// Comes just before a `SwitchOut`, with the stack and perhaps the state.
    Leaving(Option<State>),
    Waking(i32),
    Wakeup(i32),
    Fork {
        parent: i32,
        child: i32,
    },
    Exec(i32),
    Exit,
    Block(BlockEvent),
    Enter {
        handler: Handler,
        irq: i32,
        name: Arc<String>,
    },
    Leave(Handler),
    Idle {
        cpu: u32,
        state: Option<u32>,
    },
    Frequency {
        cpu: u32,
        khz: u32,
    },
    Marker(Marker),
    Sleep(Box<SleepEvent>),
    Gpu(Box<GpuEvent>),
    /// It lacks a field that the tracker needs.
    UnknownGpuEvent,
}
