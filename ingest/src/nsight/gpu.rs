//! Work on the device, and the calls that launched it.

use rayon::slice::ParallelSliceMut;
use tracelake_schema::tables::{GpuTask, Task};

use super::{Export, Owner};
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::gpu_names::{is_collective, role_of_call};
use crate::profile::UNKNOWN;
use crate::sink::Sink;

/// Correlation ids repeat across processes.
struct Launch {
    pid_and_correlation: (u32, u32),
    tid: u32,
    ts: i64,
}

/// Returns whether there was any work on a device.
pub(super) fn read(export: &mut Export<'_>, sink: &mut Sink<'_>) -> Result<bool> {
    const COLUMNS: &[&str] = &[
        "start",
        "end",
        "deviceId",
        "streamId",
        "correlationId",
        "globalPid",
        "bytes",
        "copyKind",
        "demangledName",
        "shortName",
        "graphId",
        "gridX",
        "gridY",
        "gridZ",
        "blockX",
        "blockY",
        "blockZ",
    ];
    let (launches, mut has_work) = (read_calls(export, sink)?, false);
    for table in ["KERNEL", "MEMCPY", "MEMSET", "GRAPH_TRACE"] {
        let work = export.in_parts(&format!("CUPTI_ACTIVITY_KIND_{table}"), COLUMNS, sink, |database, row, part| {
            let Some((ts, dur)) = part.seen.interval(row.int(0), row.int(1)) else {
                part.diagnostics.count(Trouble::Unpaired, 1);
                return None;
            };
            let name = match table {
                "KERNEL" => {
                    database.string(row.int(8)).or_else(|| database.string(row.int(9))).unwrap_or(UNKNOWN.into())
                }
                "MEMCPY" => copy_name(row.int(7)).into(),
                "MEMSET" => "Memset".into(),
                _ => format!("CUDA graph {}", row.int(10).unwrap_or(0)).into(),
            };
            let kind = match table {
                "MEMCPY" => "copy",
                "MEMSET" => "fill",
                _ if is_collective(&name) => "collective",
                _ => "kernel",
            };
            let sides = |first: usize| Some([row.int(first)?, row.int(first + 1)?, row.int(first + 2)?]);
            let work_size =
                sides(11).zip(sides(14)).map(|([a, b, c], [x, y, z])| format!("{a}×{b}×{c} of {x}×{y}×{z}"));
            let pid = row.int(5).map(|id| Owner::of(id).pid);
            let launch = pid.zip(row.int(4)).and_then(|(pid, correlation)| {
                let key = (pid as u32, correlation as u32);
                launches
                    .get(launches.partition_point(|launch| launch.pid_and_correlation < key))
                    .filter(|launch| launch.pid_and_correlation == key)
            });
            part.rows.push(GpuTask {
                ts,
                dur,
                submit_ts: launch.map(|launch| launch.ts),
                handed_ts: None,
                device: &row.int(2).unwrap_or(0).to_string(),
                engine: &row.int(3).unwrap_or(0).to_string(),
                kind,
                name: &name,
                work_size: work_size.as_deref(),
                bytes: row.int(6),
                pid,
                tid: launch.map(|launch| launch.tid.into()),
                // A graph's time has the gaps between its nodes in it.
                measured: table != "GRAPH_TRACE",
            });
            Some(())
        })?;
        has_work |= !work.is_empty();
    }
    Ok(has_work)
}

fn read_calls(export: &mut Export<'_>, sink: &mut Sink<'_>) -> Result<Vec<Launch>> {
    let columns = ["start", "end", "globalTid", "correlationId", "nameId"];
    let mut launches = export.in_parts("CUPTI_ACTIVITY_KIND_RUNTIME", &columns, sink, |database, row, part| {
        let Some(((ts, dur), Owner { pid, tid })) =
            part.seen.interval(row.int(0), row.int(1)).zip(part.seen.thread(row.int(2)))
        else {
            part.diagnostics.count(Trouble::Unpaired, 1);
            return None;
        };
        let recorded = database.string(row.int(4));
        let name = without_version(recorded.as_deref().unwrap_or(UNKNOWN));
        let domain = Some(if name.starts_with("cuda") { "cuda_runtime" } else { "cuda_driver" });
        part.rows.push(Task {
            ts,
            dur,
            pid: Some(pid),
            tid: Some(tid),
            domain,
            name,
            kind: "task",
            role: role_of_call(name),
            job: None,
        });
        row.int(3).map(|id| Launch { pid_and_correlation: (pid as u32, id as u32), tid: tid as u32, ts })
    })?;
    launches.par_sort_unstable_by_key(|launch| (launch.pid_and_correlation, launch.ts, launch.tid));
    Ok(launches)
}

/// `cudaLaunchKernel`, from `cudaLaunchKernel_v7000` or `cudaLaunchKernel_ptsz_v7000`.
fn without_version(call: &str) -> &str {
    if call.starts_with("cu") { call.split('_').next().unwrap_or(call) } else { call }
}

fn copy_name(kind: Option<i64>) -> &'static str {
    match kind {
        Some(1 | 3 | 11) => "Memcpy HtoD",
        Some(2 | 4 | 12) => "Memcpy DtoH",
        Some(5..=8 | 13) => "Memcpy DtoD",
        Some(9) => "Memcpy HtoH",
        Some(10) => "Memcpy PtoP",
        _ => "Memcpy",
    }
}
