//! The tables that VTune's command line prints. Their columns have its titles; the grouping's have ours.

use super::{OF_SAMPLES, PLAIN, ranking};
use crate::report::{Grouping, Report};

const KEYS: &[&str] = &[
    "function",
    "function_only",
    "module",
    "process",
    "pid",
    "thread",
    "tid",
    "cpu",
    "file",
    "line",
    "task",
    "frame",
    "frame_domain",
];

const fn of_samples(view: &'static str) -> Option<Grouping> {
    Some(Grouping { slot: "samples_by", view, default: &["function", "module"], keys: KEYS })
}

pub const VTUNE_REPORTS: &[Report] = &[
    Report {
        name: "hotspots",
        sections: &[ranking("_vtune_hotspots", "", "")],
        grouping: of_samples("_vtune_hotspots"),
        ..OF_SAMPLES
    },
    Report {
        name: "hw-events",
        sections: &[ranking("_vtune_events", "", "")],
        grouping: of_samples("_vtune_events"),
        ..OF_SAMPLES
    },
    Report { name: "top-down", sections: &[ranking("_vtune_top_down", "", "")], ..OF_SAMPLES },
    Report { name: "callstacks", sections: &[ranking("_vtune_callstacks", "", "")], ..OF_SAMPLES },
    Report { name: "gprof-cc", sections: &[ranking("_vtune_gprof", "", "")], ..OF_SAMPLES },
    Report { name: "timeline", sections: &[ranking("_vtune_timeline", "", "")], ..OF_SAMPLES },
    Report { name: "summary", sections: &[ranking("_vtune_summary", "", "")], tables: &["sources"], ..PLAIN },
    Report {
        name: "platform-power-analysis",
        sections: &[ranking("_vtune_power", "", "")],
        tables: &["sources"],
        ..PLAIN
    },
    // With two results.
    Report {
        name: "difference",
        sections: &[ranking("_vtune_difference", "", "")],
        grouping: of_samples("_vtune_difference"),
        ..OF_SAMPLES
    },
    // These are `hotspots` with a grouping.
    Report { name: "computing-task", sections: &[ranking("_vtune_gpu", "", "")], tables: &["gpu_tasks"], ..PLAIN },
    Report { name: "task", sections: &[ranking("_vtune_tasks", "", "")], tables: &["tasks"], ..PLAIN },
    Report { name: "frame-domain", sections: &[ranking("_vtune_frames", "", "")], tables: &["tasks"], ..PLAIN },
];
