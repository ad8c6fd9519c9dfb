//! The packets that are not ftrace bundles, in the order of the file.

use foldhash::HashMap;

use super::clocks::Clocks;
use super::power::Power;
use super::samples::Samples;
use super::wire::Fields;
use crate::error::Result;
use crate::sink::Sink;

pub(super) type Threads = HashMap<i32, Thread>;

#[derive(Default)]
pub(super) struct Thread {
    pub pid: Option<i32>,
    pub name: String,
    /// For a process's first thread.
    pub process: Option<String>,
}

#[derive(Default)]
pub(super) struct Facts {
    pub clocks: Clocks,
    pub threads: Threads,
    pub cpus: usize,
    /// The kernel's counts of lost events, at the start of the trace and at its end.
    lost: [u64; 2],
    power: Power,
    samples: Samples,
}

impl Facts {
    pub fn add(&mut self, packet: Fields<'_>, sink: &mut Sink<'_>) {
        self.samples.take_state(packet);
        let ts = || self.clocks.to_boot(self.samples.clock_of(packet), packet.int(8)?);
        /// The ids of the fields that any packet may have beside its content.
        const COMMON: [u32; 12] = [3, 8, 10, 12, 13, 41, 42, 58, 59, 79, 87, 98];
        let Some((id, content)) = { packet }.find(|(id, _)| !COMMON.contains(id)) else { return };
        let content = content.fields();
        match id {
            2 => self.add_processes(content),
            6 => self.clocks.add(content),
            34 => self.add_statistics(content),
            38 => self.power.add_battery(content, ts(), sink),
            40 => self.power.add_rails(content, ts(), sink),
            45 => describe_system(content, sink),
            66 => self.samples.add(packet, content, ts(), &mut self.threads, sink),
            _ => sink.diagnostics.unused(&format!("{} packets", kind_name(id)), 1),
        }
    }

    fn add_processes(&mut self, tree: Fields<'_>) {
        for (kind, entry) in tree.map(|(kind, entry)| (kind, entry.fields())) {
            let Some(tid) = entry.int(1).filter(|tid| *tid > 0) else { continue };
            let thread = self.threads.entry(tid as i32).or_default();
            if kind == 1 {
                // Only the program: its arguments may hold secrets.
                let program = entry.text(3).unwrap_or_default();
                let program = program.split(' ').next().unwrap_or_default();
                let name =
                    if program.starts_with('/') { program.rsplit('/').next().unwrap_or(program) } else { program };
                (thread.pid, thread.process) =
                    (Some(tid as i32), Some(name.to_owned()).filter(|name| !name.is_empty()));
            } else {
                thread.pid = entry.int(3).map(|pid| pid as i32).or(thread.pid);
                entry.text(2).inspect(|name| thread.name = name.to_string());
            }
        }
    }

    fn add_statistics(&mut self, statistics: Fields<'_>) {
        let counts = statistics.all(2).flat_map(|cpu| [3, 4, 8].map(|id| cpu.fields().int(id).unwrap_or(0) as u64));
        self.lost[usize::from(statistics.int(1) == Some(2))] = counts.fold(0, u64::saturating_add);
        self.cpus = statistics.all(2).count();
    }

    pub fn lost_events(&self) -> u64 {
        self.lost[1].saturating_sub(self.lost[0])
    }

    pub fn finish(self, sink: &mut Sink<'_>) -> Result<()> {
        sink.recording.anchors.extend(self.clocks.anchors());
        self.samples.finish(sink)
    }
}

fn describe_system(system: Fields<'_>, sink: &mut Sink<'_>) {
    let uname = system.message(1);
    let facts = [
        ("kernel", uname.text(3)),
        ("architecture", uname.text(4)),
        ("android", system.text(2)),
        ("cpu", system.text(9)),
    ];
    for (name, fact) in facts {
        fact.inspect(|fact| sink.platform_fact(name, None, fact));
    }
}

fn kind_name(id: u32) -> String {
    let name = match id {
        5 => "chrome_events",
        7 => "sys_stats",
        9 => "process_stats",
        11 => "track_event",
        33 => "trace_config",
        35 => "trace_stats",
        36 => "synchronization_marker",
        37 => "profile_packet",
        39 => "android_log",
        46 => "trigger",
        47 => "packages_list",
        52 => "gpu_counter_event",
        53 => "gpu_render_stage_event",
        60 => "track_descriptor",
        67 => "cpu_info",
        69 => "service_event",
        76 => "frame_timeline_event",
        89 => "trace_uuid",
        115 => "kernel_wakelock_data",
        _ => return format!("field {id}"),
    };
    name.to_owned()
}
