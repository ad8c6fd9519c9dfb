//! The part of a line that every event has:
//!
//! ```text
//! [instance:] comm-tid [(tgid)] [cpu] [flags] seconds: name: payload
//! ```
//!
//! A comm may hold any of these marks, so the line is read outwards from `[cpu]`.

use crate::kernel::{Context, MARKER_EVENT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Time {
    Nanoseconds(i64),
    /// The `counter` and `x86-tsc` clocks print a bare count.
    Ticks(i64),
}

pub(super) struct Line<'a> {
    /// Without its time.
    pub context: Context,
    pub time: Time,
    pub comm: Option<&'a str>,
    pub name: &'a str,
    pub payload: &'a str,
}

impl<'a> Line<'a> {
    #[inline]
    pub fn parse(line: &'a str) -> Option<Line<'a>> {
        /// An instance's name, a comm and two ids fit in this.
        const MAX_MARGIN: usize = 160;
        let bytes = line.as_bytes();
        memchr::memchr_iter(b'[', &bytes[..bytes.len().min(MAX_MARGIN)]).find_map(|bracket| Line::around(line, bracket))
    }

    #[inline]
    fn around(line: &'a str, bracket: usize) -> Option<Line<'a>> {
        let bytes = line.as_bytes();
        let (cpu, mut at) = digits(bytes, bracket + 1)?;
        if bytes.get(at) != Some(&b']') {
            return None;
        }
        let (comm, tid, pid) = task(&line[..bracket])?;
        at = skip_spaces(bytes, at + 1);
        let mut in_interrupt = false;
        let (time, at) = timestamp(bytes, at).or_else(|| {
            let length = bytes[at..].iter().position(|&byte| byte == b' ')?;
            in_interrupt = bytes[at..at + length].iter().skip(2).any(|flag| b"hHszZ".contains(flag));
            timestamp(bytes, skip_spaces(bytes, at + length))
        })?;
        let (name, payload) = event(&line[skip_spaces(bytes, at)..])?;
        let context = Context { ts: 0, cpu: cpu.try_into().ok()?, tid, pid, stack: None, in_interrupt };
        Some(Line { context, time, comm, name, payload })
    }
}

#[inline]
fn digits(bytes: &[u8], start: usize) -> Option<(i64, usize)> {
    let (mut value, mut at) = (0i64, start);
    while let Some(digit @ 0..=9) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.checked_mul(10)?.checked_add(digit.into())?;
        at += 1;
    }
    (at > start).then_some((value, at))
}

#[inline]
fn skip_spaces(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\t')) {
        at += 1;
    }
    at
}

#[inline]
fn timestamp(bytes: &[u8], start: usize) -> Option<(Time, usize)> {
    let (whole, mut at) = digits(bytes, start)?;
    let mut time = Time::Ticks(whole);
    if bytes.get(at) == Some(&b'.') {
        let (fraction, end) = digits(bytes, at + 1)?;
        let scale = *[100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1].get(end - at - 2)?;
        time = Time::Nanoseconds(whole.checked_mul(1_000_000_000)?.checked_add(fraction * scale)?);
        at = end;
    }
    (bytes.get(at) == Some(&b':')).then_some((time, at + 1))
}

/// Name, thread and process.
#[inline]
fn task(margin: &str) -> Option<(Option<&str>, i32, Option<i32>)> {
    let (mut margin, mut pid) = (margin.trim_ascii_end(), None);
    if let Some(rest) = margin.strip_suffix(')') {
        let (before, tgid) = rest.rsplit_once('(')?;
        (margin, pid) = (before.trim_ascii_end(), tgid.trim_ascii().parse().ok());
    }
    let dash = margin.bytes().rposition(|byte| !byte.is_ascii_digit()).filter(|&at| margin.as_bytes()[at] == b'-')?;
    let tid = digits(margin.as_bytes(), dash + 1)?.0.try_into().ok()?;
    // The kernel pads the comm to 16 columns, so anything before those is an instance's name.
    let padded = &margin[..dash];
    let comm = if padded.len() > 17 { padded.split_once(": ").map_or(padded, |(_, comm)| comm) } else { padded }
        .trim_ascii_start();
    let is_unnamed = comm.starts_with('<') && comm != "<idle>";
    Some(((!is_unnamed).then_some(comm), tid, pid))
}

/// Name and payload.
#[inline]
fn event(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().position(|byte| !byte.is_ascii_alphanumeric() && byte != b'_').unwrap_or(text.len());
    let (name, rest) = text.split_at(length);
    Some(match (name, rest.as_bytes()) {
        ("", _) if rest.starts_with("<stack trace>") => ("kernel_stack", ""),
        ("", _) if rest.starts_with("<user stack trace>") => ("user_stack", ""),
        ("", _) => return None,
        ("print", [b':', ..]) => {
            (MARKER_EVENT, rest[1..].trim_ascii_start().split_once(": ").map_or(&rest[1..], |(_writer, text)| text))
        }
        ("0", [b':', ..]) => (MARKER_EVENT, rest[1..].trim_ascii_start()),
        (_, [b':', ..]) => (name, rest[1..].trim_ascii()),
        // `sys_read(fd: 3)` and `sys_read -> 0x1`.
        (_, [b'(', ..] | [b' ', b'-', b'>', ..]) if name.starts_with("sys_") => (name, rest.trim_ascii()),
        _ if rest.contains(" <-") => ("function", text),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_layout_of_the_margin() {
        for (line, comm, pid) in [
            ("  irq/363-ARM64 s-42    [003] d.h2.  12.000005: tick: a=1", Some("irq/363-ARM64 s"), None),
            ("    a [1] b-42  (   40) [003] dNh2  12.000005000: tick: a=1", Some("a [1] b"), Some(40)),
            ("<...>-42 (-----) [003] 12.000005: tick:     a=1", None, None),
            ("wifi:            kworker-42 [003]-0x1  12.000005: tick: a=1", Some("kworker"), None),
        ] {
            let parsed = Line::parse(line).unwrap();
            assert_eq!(
                (parsed.comm, parsed.context.tid, parsed.context.pid, parsed.context.cpu),
                (comm, 42, pid, 3),
                "{line}"
            );
            assert_eq!(
                (parsed.time, parsed.name, parsed.payload),
                (Time::Nanoseconds(12_000_005_000), "tick", "a=1"),
                "{line}"
            );
        }
    }
}
