//! Samples, as Perfetto's own profiler writes them. A frame is a function.

use foldhash::HashMap;
use tracelake_queries::Session;
use tracelake_schema::tables::FUNCTION_SHIFT;

use super::packets::{Frame, Interned, Mapping, Name, Packet, Sample, Stack};
use super::{Names, Trace, each_batch};
use crate::columns::{integers, stacks, texts};
use crate::error::Result;

const STACKS_IN_A_PACKET: usize = 256;

/// One id for a source's stack.
fn stack_id(source: i64, stack: i64) -> u64 {
    ((source as u64) << 32 | stack as u64) + 1
}

pub fn write(trace: &mut Trace<'_>, session: &Session) -> Result<()> {
    let (mut frames, mut modules) = (HashMap::default(), Names::default());
    each_batch(session, "SELECT source, function_id, function, module FROM chosen.functions", |rows| {
        let (sources, ids, functions, files) = (
            integers(rows, "source")?,
            integers(rows, "function_id")?,
            texts(rows, "function")?,
            texts(rows, "module")?,
        );
        let mut interned = Interned::default();
        for row in 0..rows.num_rows() {
            let (id, (mapping, path)) = (frames.len() as u64 + 1, modules.id(files.value(row)));
            frames.insert((sources.value(row), ids.value(row)), id);
            interned.build_ids.extend(path.as_ref().map(|_| Name { id: mapping, text: String::new() }));
            interned.mappings.extend(path.as_ref().map(|_| Mapping { id: mapping, build_id: mapping, path: mapping }));
            interned.paths.extend(path);
            interned.functions.push(Name { id, text: functions.value(row).to_owned() });
            interned.frames.push(Frame { id, function: id, mapping, address: id });
        }
        trace.put(Packet { interned: Some(Box::new(interned)), ..Packet::default() })
    })?;
    let query = "SELECT s.source, s.stack, s.locations FROM stacks s LEFT SEMI JOIN _stack_sums w ON w.source = s.source AND w.stack = s.stack";
    each_batch(session, query, |rows| {
        let (sources, numbers) = (integers(rows, "source")?, integers(rows, "stack")?);
        let mut all = stacks(rows).enumerate().peekable();
        while all.peek().is_some() {
            let stack = |(row, locations): (usize, &[i64])| {
                let frame = |location: &i64| frames.get(&(sources.value(row), location >> FUNCTION_SHIFT)).copied();
                Stack {
                    id: stack_id(sources.value(row), numbers.value(row)),
                    frames: locations.iter().rev().filter_map(frame).collect(),
                }
            };
            let stacks = all.by_ref().take(STACKS_IN_A_PACKET).map(stack).collect();
            trace.put(Packet {
                interned: Some(Box::new(Interned { stacks, ..Interned::default() })),
                ..Packet::default()
            })?;
        }
        Ok(())
    })?;
    let query = "SELECT source, stack, ts, coalesce(cpu, 0) AS cpu, coalesce(tid, 0) AS tid FROM _shown_samples";
    each_batch(session, query, |rows| {
        let (sources, numbers, times) = (integers(rows, "source")?, integers(rows, "stack")?, integers(rows, "ts")?);
        let (cpus, tids) = (integers(rows, "cpu")?, integers(rows, "tid")?);
        for row in 0..rows.num_rows() {
            let (_, pid) = trace.thread(tids.value(row))?;
            let (pid, tid) = (trace.small_id(pid) as u32, trace.small_id(tids.value(row)) as u32);
            let sample = Sample {
                cpu: cpus.value(row) as u32,
                pid,
                tid,
                stack: stack_id(sources.value(row), numbers.value(row)),
            };
            trace.put(Packet { sample: Some(sample), ..trace.at(times.value(row)) })?;
        }
        Ok(())
    })
}
