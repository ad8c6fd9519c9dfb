//! Logs of the media and ITT libraries that have no times. They are recognised to say how to record a usable one.

use crate::chunks::text_of;
use crate::error::Fault;

pub(crate) fn refusal(head: &[u8]) -> Option<Fault> {
    // Binary formats pass through here too, and are slow to read as text.
    let text = text_of(&head[..memchr::memchr(0, head).unwrap_or(head.len())]);
    let first = text.lines().find(|line| !line.trim().is_empty())?.trim_end();
    let is_task = first.ends_with(": ENTER");
    let (what, remedy) = if first.starts_with("[INFO] __itt_") {
        ("the text log of ITT's reference collector", "record with INTEL_LIBITTNOTIFY_GEN_JSON=1")
    } else if first.starts_with("=====>") && text.contains(": ENTER") {
        ("VPL's text log", "set `VPL PERF LOG=1` and `VPL PERF PATH` in /etc/igfx_user_feature_next.txt")
    } else if is_task && text.contains("MFX") {
        ("Media SDK's text log", "set Output=0x30 in ~/.mfx_trace, and record the ITT tasks or ftrace's markers")
    } else if first.starts_with("msdk_v1:") || head.starts_with(b"FTMI") {
        ("a list of media markers without the trace round them", "record them with `trace-cmd record -e ftrace:print`")
    } else {
        return None;
    };
    Some(Fault::Timeless { what, remedy })
}
