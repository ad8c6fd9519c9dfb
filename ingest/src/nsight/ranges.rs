//! NVTX ranges, which become tasks.

use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;
use tracelake_schema::tables::Task;

use super::database::{Database, Row};
use super::{Export, Owner};
use crate::diagnostics::Trouble;
use crate::error::Result;
use crate::sink::Sink;

const TABLE: &str = "NVTX_EVENTS";
const COLUMNS: &[&str] = &["eventType", "start", "end", "globalTid", "text", "textId", "domainId"];
const PUSH_POP: i64 = 59;
const START_END: i64 = 60;
const NEW_DOMAIN: i64 = 75;
/// Libraries mark their own calls, which are no phases of the user's.
const LIBRARIES: [&str; 4] = ["nccl", "cublas", "cudnn", "cub::"];

/// A process, and a number that it chose.
type Domain = (Option<i64>, Option<i64>);

pub(super) fn domains(export: &Path) -> Result<HashMap<Domain, String>> {
    let (database, mut domains) = (Database::open(export)?, HashMap::default());
    if database.has(TABLE) {
        // `read` meets any damage too, and reports it.
        let _ = database.scan(TABLE, COLUMNS, &format!("WHERE eventType = {NEW_DOMAIN}"), |row| {
            domains.insert(domain_of(&row), name_of(&database, &row).to_string());
            true
        });
    }
    Ok(domains)
}

pub(super) fn read(export: &mut Export<'_>, domains: &HashMap<Domain, String>, sink: &mut Sink<'_>) -> Result<()> {
    export.in_parts::<()>(TABLE, COLUMNS, sink, |database, row, part| {
        match row.int(0)? {
            NEW_DOMAIN => {}
            kind @ (PUSH_POP | START_END) => {
                let Some(((ts, dur), owner)) =
                    part.seen.interval(row.int(1), row.int(2)).zip(part.seen.thread(row.int(3)))
                else {
                    part.diagnostics.count(Trouble::Unpaired, 1);
                    return None;
                };
                let range = name_of(database, &row);
                let (name, role) = name_and_role(&range);
                // A range with a start and an end need not nest, nor end on its own thread.
                let (pid, tid) = (Some(owner.pid), (kind == PUSH_POP).then_some(owner.tid));
                let domain = Some(domains.get(&domain_of(&row)).map_or("nvtx", String::as_str));
                part.rows.push(Task { ts, dur, pid, tid, domain, name, kind: "task", role, job: None });
            }
            _ => part.diagnostics.unused("NVTX marks and names", 1),
        }
        None
    })?;
    Ok(())
}

fn name_of(database: &Database, row: &Row<'_>) -> Rc<str> {
    row.text(4).map(Rc::from).or_else(|| database.string(row.int(5))).unwrap_or_else(|| "[unnamed]".into())
}

fn domain_of(row: &Row<'_>) -> Domain {
    (row.int(3).map(|id| Owner::of(id).pid), row.int(6))
}

/// PyTorch's `emit_nvtx` numbers each run of an operator, as in `aten::mm, seq = 4, op_id = 17`.
fn name_and_role(range: &str) -> (&str, &'static str) {
    let begins_number = |&at: &usize| [", seq = ", ", op_id = "].iter().any(|mark| range[at..].starts_with(mark));
    match memchr::memchr_iter(b',', range.as_bytes()).find(begins_number) {
        Some(end) => (&range[..end], "operator"),
        None if LIBRARIES.iter().any(|library| range.starts_with(library)) => (range, "call"),
        None => (range, "annotation"),
    }
}
