//! What the name of a perf event says about it.

/// `cycles:u`, from `cpu_core/cycles/u` and `cpu_atom/cycles:u/`: a hybrid CPU's halves of an event are one.
pub fn without_core_type(event: &str) -> String {
    match split_core_pmu(event) {
        Some((inner, "")) => inner.to_owned(),
        Some((inner, modifiers)) => format!("{inner}:{modifiers}"),
        None => event.to_owned(),
    }
}

/// `cycles`, from `cycles:u` and `cpu_core/cycles:ppp/`. A tracepoint keeps its whole name.
pub fn bare(event: &str) -> &str {
    let name = split_core_pmu(event).map_or(event, |(inner, _)| inner);
    let name = name
        .split_once('/')
        .filter(|(_, terms)| terms.contains("period=") || terms.contains("freq="))
        .map_or(name, |(name, _)| name);
    name.rsplit_once(':')
        .filter(|(_, last)| last.chars().all(|letter| "ukhIGHpPSDWeb".contains(letter)))
        .map_or(name, |(name, _)| name)
}

fn split_core_pmu(event: &str) -> Option<(&str, &str)> {
    let (pmu, rest) = event.split_once('/')?;
    let is_core = pmu == "cpu" || ["cpu_", "armv", "apple_"].iter().any(|start| pmu.starts_with(start));
    rest.split_once('/').filter(|_| is_core)
}

/// `sched_switch`, from `sched:sched_switch`.
pub fn tracepoint(event: &str) -> Option<&str> {
    bare(event).split_once(':').map(|(_, name)| name).filter(|_| !event.contains('/'))
}

/// Its period is in nanoseconds.
pub fn is_clock(event: &str) -> bool {
    matches!(bare(event), "cpu-clock" | "task-clock")
}

pub fn is_cycles(event: &str) -> bool {
    matches!(bare(event), "cycles" | "cpu-cycles")
}

/// It is sampled as a thread leaves its CPU.
pub fn is_departure(event: &str) -> bool {
    matches!(bare(event), "context-switches" | "cs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_their_core_type_and_modifiers() {
        assert_eq!(
            ["cpu_core/cycles:ppp/", "cpu_atom/cycles/ppp"].map(without_core_type),
            ["cycles:ppp", "cycles:ppp"]
        );
        assert_eq!(["cycles:uP", "cpu_core/cycles:ppp/", "cycles/period=9/"].map(bare), ["cycles"; 3]);
        assert_eq!(["sched:sched_switch", "cycles:u"].map(tracepoint), [Some("sched_switch"), None]);
    }
}
