//! Pairs the events that begin and end an interval. They are taken in the order of the file.

use tracelake_schema::Rows;
use tracelake_schema::tables::Task;

use crate::open_tasks::OpenTasks;

/// The process, and the thread or, for an asynchronous event, a hash of its category and id.
pub(super) type Track = (i64, i64);

pub(super) enum Edge {
    Begin {
        track: Track,
        ts: i64,
        task: Begun,
    },
    /// With no name, it ends the innermost task.
    End {
        track: Track,
        ts: i64,
        name: String,
    },
    /// The process stops recording, so the ends of its open tasks may be missing.
    Pause {
        pid: i64,
    },
}

pub(super) struct Begun {
    pub tid: Option<i64>,
    pub domain: String,
    pub name: String,
    pub kind: String,
    pub role: String,
}

pub(super) fn pair(edges: Vec<Edge>, open: &mut OpenTasks<Track, Begun>, rows: &mut Rows) {
    for edge in edges {
        match edge {
            Edge::Begin { track, ts, task } => open.begin(track, ts, task),
            Edge::End { track, ts, name } => {
                if let Some((ts, dur, task)) = open.end(&track, ts, |task| name.is_empty() || task.name == name) {
                    let Begun { tid, domain, name, kind, role } = &task;
                    let domain = Some(domain.as_str()).filter(|domain| !domain.is_empty());
                    rows.push(Task { ts, dur, pid: Some(track.0), tid: *tid, domain, name, kind, role, job: None });
                }
            }
            Edge::Pause { pid } => open.forget_where(|track| track.0 == pid),
        }
    }
}
