//! NVTX ranges, which become tasks.

use foldhash::HashMap;
use tracelake_schema::tables::Task;

use super::{Export, Owner};
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::sink::Sink;

const PUSH_POP: i64 = 59;
const START_END: i64 = 60;
const NEW_DOMAIN: i64 = 75;
/// Libraries mark their own calls, which are no phases of the user's.
const LIBRARIES: [&str; 4] = ["nccl", "cublas", "cudnn", "cub::"];

pub(super) fn read(export: &mut Export<'_>, sink: &mut Sink<'_>) -> Result<()> {
    const COLUMNS: &[&str] = &["eventType", "start", "end", "globalTid", "text", "textId", "domainId"];
    let (database, mut domains) = (export.database, HashMap::default());
    for ending in [format!("WHERE eventType = {NEW_DOMAIN}"), format!("WHERE eventType <> {NEW_DOMAIN}")] {
        database.each("NVTX_EVENTS", COLUMNS, &ending, sink, |row, sink| {
            let (text, registered) = (row.text(4), database.string(row.int(5)));
            let name = text.as_deref().or(registered.as_deref()).unwrap_or("[unnamed]");
            let domain = (row.int(3).map(|id| Owner::of(id).pid), row.int(6));
            match row.int(0) {
                Some(NEW_DOMAIN) => drop(domains.insert(domain, name.to_owned())),
                Some(kind @ (PUSH_POP | START_END)) => {
                    let Some(((ts, dur), owner)) =
                        export.interval(row.int(1), row.int(2)).zip(export.thread(row.int(3)))
                    else {
                        return sink.diagnostics.count(Trouble::Unpaired, 1);
                    };
                    let (name, role) = name_and_role(name);
                    // A range with a start and an end need not nest, nor end on its own thread.
                    let (pid, tid) = (Some(owner.pid), (kind == PUSH_POP).then_some(owner.tid));
                    let domain = Some(domains.get(&domain).map_or("nvtx", String::as_str));
                    sink.rows.push(Task { ts, dur, pid, tid, domain, name, kind: "task", role, job: None });
                }
                _ => sink.diagnostics.unused("NVTX marks and names", 1),
            }
        })?;
    }
    Ok(())
}

/// PyTorch's `emit_nvtx` numbers each run of an operator, as in `aten::mm, seq = 4, op_id = 17`.
fn name_and_role(range: &str) -> (&str, &'static str) {
    match [", seq = ", ", op_id = "].iter().filter_map(|mark| range.find(mark)).min() {
        Some(end) => (&range[..end], "operator"),
        None if LIBRARIES.iter().any(|library| range.starts_with(library)) => (range, "call"),
        None => (range, "annotation"),
    }
}
