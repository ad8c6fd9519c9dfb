//! Media SDK and VPL: their own logs, and what their tasks mean in whichever format they come.

pub(crate) mod timeless;
pub(crate) mod tracer_log;
pub(crate) mod vpl_log;

/// `tasks.domain` of every media task.
pub(crate) const DOMAIN: &str = "MediaSDK";

/// For `tasks.role`.
pub(crate) fn role(task: &str) -> &'static str {
    match task {
        "vaSyncSurface" | "vaSyncSurface2" | "vaSyncBuffer" => "wait",
        _ if task.ends_with("SyncOperation") => "wait",
        // A worker's loop, which sleeps between the tasks inside it.
        "thread_proc" => "idle",
        _ => "call",
    }
}
