//! The lines between events.

pub(super) enum Remark {
    /// Where the kernel gives no count, it is one; where the header has counted them, none.
    Lost {
        cpu: u32,
        events: u64,
    },
    Header {
        overwritten: u64,
        cpus: Option<usize>,
    },
    StackFrame,
    Other,
}

impl Remark {
    pub fn parse(line: &str) -> Option<Remark> {
        let line = line.trim();
        let numbers =
            || line.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse::<u64>().ok());
        let nth = |index| numbers().nth(index);
        Some(if line.starts_with("CPU:") && line.contains("EVENTS") {
            Remark::Lost { cpu: nth(0)?.try_into().ok()?, events: nth(1).unwrap_or(1) }
        } else if line.starts_with("##### CPU") {
            Remark::Lost { cpu: nth(0)?.try_into().ok()?, events: 0 }
        } else if line.starts_with("# entries-in-buffer/entries-written:") {
            Remark::Header { overwritten: nth(1)?.saturating_sub(nth(0)?), cpus: nth(2).map(|cpus| cpus as usize) }
        } else if line.starts_with("cpus=") {
            Remark::Header { overwritten: 0, cpus: Some(nth(0)? as usize) }
        } else if line.starts_with("=> ") {
            Remark::StackFrame
        } else if line.is_empty()
            || line.ends_with(" is empty")
            || ["#", "version = ", "TRACE:", "capturing trace"].iter().any(|start| line.starts_with(start))
        {
            Remark::Other
        } else {
            return None;
        })
    }
}
