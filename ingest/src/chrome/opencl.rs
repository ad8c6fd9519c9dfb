//! What the names of the OpenCL Intercept Layer and of unitrace mean. Level Zero's calls are named alike.

/// `gpu_tasks.kind` of a command on the device; None if it only orders others.
pub(super) fn command_kind(name: &str) -> Option<&'static str> {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match name.starts_with("clEnqueue") || name.starts_with("zeCommand") {
        false => Some("kernel"),
        true if has(&["Barrier", "Marker", "WaitOnEvents", "SignalEvent", "EventReset", "Timestamp"]) => None,
        true if has(&["Fill", "Memset"]) => Some("fill"),
        true => Some("copy"),
    }
}

/// Whether this is a call to OpenCL or Level Zero.
pub(super) fn is_call(name: &str) -> bool {
    let rest = name.strip_prefix("cl").or_else(|| name.strip_prefix("ze"));
    rest.is_some_and(|rest| rest.starts_with(|letter: char| letter.is_ascii_uppercase()))
}

/// The Intercept Layer's queue, from a `tid` of `QUEUE.1` or, in stages, `COMMAND.QUEUE`.
pub(super) fn queue(tid: &str, in_stages: bool) -> &str {
    tid.split_once('.').map_or("unknown", |(first, second)| if in_stages { second } else { first })
}

/// `0.1`, from the Intercept Layer's `IOQ 0x55e3.0.1 NAME (CL_DEVICE_TYPE_GPU)`; and the name.
pub(super) fn device_of_queue(label: &str) -> Option<(&str, &str)> {
    let (queue, name) = label.strip_prefix("IOQ ").or_else(|| label.strip_prefix("OOQ "))?.split_once(' ')?;
    Some((queue.split_once('.')?.1, name))
}

/// The PCI address and the name, from unitrace's `DEVICE<host>[NAME] ADDRESS`.
pub(super) fn device_of_process(label: &str) -> Option<(&str, &str)> {
    let (name, address) = label.strip_prefix("DEVICE<")?.split_once(">[")?.1.rsplit_once(']')?;
    Some((address.trim(), name.trim()))
}

/// unitrace ends a kernel's name with its work size, and a copy's with its bytes, in brackets.
pub(super) fn split_size(name: &str) -> (&str, Option<&str>) {
    name.strip_suffix(']')
        .and_then(|name| name.rsplit_once('['))
        .map_or((name, None), |(name, size)| (name, Some(size)))
}
