//! Cuts each CPU's pages into runs, and orders the runs by time.

use rayon::prelude::*;

use super::container::Container;
use super::header::{CpuData, Header};
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::{Fault, Place, Result};
use crate::{Options, kernel};

const PAGE_BYTES: std::ops::RangeInclusive<u32> = 256..=1 << 20;

#[derive(Clone, Default)]
pub(super) struct Run {
    pub cpu: u32,
    pub offset: u64,
    pub length: u64,
    pub page_size: usize,
    /// The length of its first chunk, if it is compressed.
    first_chunk: Option<u64>,
    pub first_ts: i64,
    /// The first time of the next run.
    pub horizon: Option<i64>,
    /// The file ends before the rest of this CPU's pages.
    pub is_cut: bool,
}

impl Run {
    pub fn load(&self, file: &Container) -> Result<Vec<u8>> {
        let stored = file.read(self.offset, self.length)?;
        if self.first_chunk.is_none() {
            return Ok(stored);
        }
        let (mut chunks, mut pages) = (file.order.read(&stored), Vec::new());
        while !chunks.rest.is_empty() {
            file.decompress(&mut chunks, self.offset, &mut pages)?;
        }
        Ok(pages)
    }
}

pub(super) fn plan(
    file: &Container,
    header: &Header,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Run>> {
    let run_bytes = kernel::run_bytes(header.data.len());
    let (mut all, mut bytes_left) = (Vec::new(), file.length);
    for data in header.data.iter().filter(|data| data.length > 0) {
        let present = data.length.min(file.length.saturating_sub(data.offset));
        // Each byte belongs to one CPU at most, which bounds the work that a header can ask for.
        bytes_left =
            bytes_left.checked_sub(present).filter(|_| PAGE_BYTES.contains(&data.page_size)).ok_or_else(|| {
                Fault::damaged(
                    Place::Byte(data.offset),
                    format!("the header is wrong about the pages of CPU {}", data.cpu),
                )
            })?;
        let mut runs = if data.is_compressed {
            runs_of_chunks(file, data, run_bytes)?
        } else {
            runs_of_pages(data, present, run_bytes)
        };
        runs.par_iter_mut().for_each(|run| {
            let start = Run { length: run.first_chunk.unwrap_or(8), ..run.clone() }.load(file).ok();
            let raw = start.and_then(|page| file.order.read(&page).u64());
            run.first_ts = raw.and_then(|raw| header.timebase.nanoseconds(raw, run.cpu, options)).unwrap_or(i64::MIN);
        });
        // A CPU's runs keep their order, whatever a damaged page says.
        (1..runs.len()).for_each(|index| runs[index].first_ts = runs[index].first_ts.max(runs[index - 1].first_ts));
        if present < data.length {
            diagnostics.note(
                Trouble::Truncated,
                Place::Byte(file.length),
                format!("the events of CPU {} are not whole", data.cpu),
            );
            match runs.last_mut() {
                Some(last) => last.is_cut = true,
                None => {
                    runs.push(Run { cpu: data.cpu, page_size: 1, first_ts: i64::MIN, is_cut: true, ..Run::default() })
                }
            }
        }
        all.extend(runs);
    }
    all.sort_by_key(|run| run.first_ts);
    (1..all.len()).for_each(|index| all[index - 1].horizon = Some(all[index].first_ts));
    Ok(all)
}

fn runs_of_pages(data: &CpuData, present: u64, run_bytes: u64) -> Vec<Run> {
    let step = run_bytes.next_multiple_of(data.page_size.into());
    let run = |start: u64| Run {
        cpu: data.cpu,
        offset: data.offset + start,
        length: step.min(present - start),
        page_size: data.page_size as usize,
        ..Run::default()
    };
    (0..present).step_by(step as usize).map(run).collect()
}

/// The data is a count of chunks, then each with its stored and its true length.
fn runs_of_chunks(file: &Container, data: &CpuData, run_bytes: u64) -> Result<Vec<Run>> {
    let count = file.order.read(&file.read(data.offset, 4)?).u32().unwrap_or(0);
    let (mut runs, mut offset, mut filled) = (Vec::<Run>::new(), data.offset.saturating_add(4), 0);
    // trace-cmd does not count the count in the length.
    let end = offset.saturating_add(data.length);
    for _ in 0..count {
        let lengths = file.read(offset, 8)?;
        let mut lengths = file.order.read(&lengths);
        let Some((stored, true_length)) = lengths.u32().zip(lengths.u32()).filter(|_| offset < end) else { break };
        let length = 8 + u64::from(stored);
        match runs.last_mut().filter(|_| filled < run_bytes) {
            Some(run) => run.length += length,
            None => {
                runs.push(Run {
                    cpu: data.cpu,
                    offset,
                    length,
                    page_size: data.page_size as usize,
                    first_chunk: Some(length),
                    ..Run::default()
                });
                filled = 0;
            }
        }
        (offset, filled) = (offset + length, filled + u64::from(true_length).max(length));
    }
    Ok(runs)
}
