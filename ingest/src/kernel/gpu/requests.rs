//! i915's requests.
//!
//! With the low-level events, an `out` closes every open request of its context up to its own number, and is
//! charged the time since the earliest `in` among them or the engine's last `out`, whichever is later. Without
//! them only an upper bound is known: from `add` to the first sign that the request is over.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};
use tracelake_schema::Rows;
use tracelake_schema::tables::GpuTask;

use super::Owner;
use super::event::{RequestEvent, Step};
use crate::kernel::signal::Context;

/// For each context or engine. A ring holds far fewer.
const MAX_OPEN: usize = 16_384;
/// How long after a request is over its `out` or its `global` may still come.
const PATIENCE_NS: i64 = 5_000_000_000;

#[derive(Default)]
pub(super) struct Requests {
    /// By fence context, which is unique across devices, then by number.
    open: BTreeMap<i64, BTreeMap<i64, Request>>,
    engines: HashMap<(i64, String), Engine>,
    devices_with_outs: HashSet<i64>,
    pub unpaired: u64,
}

#[derive(Default)]
struct Engine {
    last_out: Option<i64>,
    /// The highest `global` that is done, and when that was seen.
    notified: VecDeque<(i64, i64)>,
}

#[derive(Default)]
struct Request {
    device: i64,
    engine: String,
    owner: Option<Owner>,
    global: Option<i64>,
    first_in: Option<i64>,
    /// None again after a preemption.
    in_port_since: Option<i64>,
    over_by: Option<i64>,
}

impl Requests {
    pub fn feed(&mut self, context: &Context, event: RequestEvent, rows: &mut Rows) {
        let ts = context.ts;
        if event.step == Step::Notify {
            let notified = &mut self.engines.entry((event.device, event.engine)).or_default().notified;
            notified.drain(..usize::from(notified.len() >= MAX_OPEN));
            return notified.push_back((event.seqno, ts));
        }
        let open = self.open.entry(event.fence_context).or_default();
        if matches!(event.step, Step::Add | Step::In) {
            let request = open.entry(event.seqno).or_default();
            (request.device, request.engine) = (event.device, event.engine.clone());
            if event.step == Step::Add {
                request.owner = Some(Owner::of(context));
            } else {
                request.first_in.get_or_insert(ts);
                request.in_port_since.get_or_insert(ts);
            }
        }
        if let Some(request) = open.get_mut(&event.seqno) {
            request.global = event.global.or(request.global);
        }
        match event.step {
            Step::Add => self.write_old(ts, event.fence_context, rows),
            Step::Out => self.out(ts, event, rows),
            Step::WaitEnd | Step::Over => self.signaled(ts, event.fence_context, event.seqno),
            _ => {}
        }
    }

    pub fn signaled(&mut self, ts: i64, fence_context: i64, seqno: i64) {
        let earlier = self.open.get_mut(&fence_context).into_iter().flat_map(|open| open.range_mut(..=seqno).rev());
        earlier
            .take_while(|(_, request)| request.over_by.is_none())
            .for_each(|(_, request)| request.over_by = Some(ts));
    }

    fn out(&mut self, end: i64, event: RequestEvent, rows: &mut Rows) {
        self.devices_with_outs.insert(event.device);
        let last_out = self.engines.entry((event.device, event.engine.clone())).or_default().last_out.replace(end);
        let open = self.open.entry(event.fence_context).or_default();
        let since = open.range_mut(..=event.seqno).filter_map(|(_, request)| request.in_port_since.take()).min();
        let start = since.map(|since| since.max(last_out.unwrap_or(since)).min(end));
        let name = name(&event.engine, event.fence_context);
        let device = event.device.to_string();
        let until_end = |ts: i64, request: &Request| GpuTask {
            ts,
            dur: end.saturating_sub(ts),
            device: &device,
            engine: &event.engine,
            name: &name,
            measured: true,
            ..packet(request)
        };
        if !event.completed {
            if let Some((start, (_, request))) = start.zip(open.range(..=event.seqno).next_back()) {
                rows.push(GpuTask { submit_ts: None, handed_ts: None, ..until_end(start, request) });
            }
            return;
        }
        // Requests that the driver merged ran as one: the last gets all their time.
        let later = open.split_off(&event.seqno.saturating_add(1));
        let closed = std::mem::replace(open, later);
        match start {
            Some(start) => closed.values().rev().enumerate().for_each(|(place, request)| {
                rows.push(until_end(if place == 0 { start } else { end }, request));
            }),
            None => self.unpaired += closed.len().max(1) as u64,
        }
    }

    fn write_old(&mut self, now: i64, fence_context: i64, rows: &mut Rows) {
        while let Some(open) = self.open.get_mut(&fence_context)
            && let is_full = open.len() > MAX_OPEN
            && let Some(oldest) = open.first_entry()
            && (is_full || oldest.get().over_by.is_some_and(|ts| now.saturating_sub(ts) > PATIENCE_NS))
        {
            let request = oldest.remove();
            self.write_bound(&request, fence_context, rows);
        }
    }

    /// For a request that no `out` closed.
    fn write_bound(&mut self, request: &Request, fence_context: i64, rows: &mut Rows) {
        let engine = self.engines.get(&(request.device, request.engine.clone()));
        let notified = engine.zip(request.global).and_then(|(engine, global)| {
            engine.notified.get(engine.notified.partition_point(|(done, _)| *done < global)).map(|(_, ts)| *ts)
        });
        let start = request.first_in.or(request.owner.map(|owner| owner.ts));
        match start.zip(request.over_by.into_iter().chain(notified).min()) {
            Some((ts, end)) if !self.devices_with_outs.contains(&request.device) => rows.push(GpuTask {
                ts,
                dur: end.saturating_sub(ts).max(0),
                device: &request.device.to_string(),
                engine: &request.engine,
                name: &name(&request.engine, fence_context),
                ..packet(request)
            }),
            _ => self.unpaired += 1,
        }
    }

    pub fn forget(&mut self, rows: &mut Rows) {
        for (fence_context, open) in std::mem::take(&mut self.open) {
            open.values().for_each(|request| self.write_bound(request, fence_context, rows));
        }
    }
}

fn packet(request: &Request) -> GpuTask<'static> {
    GpuTask {
        submit_ts: request.owner.map(|owner| owner.ts),
        handed_ts: request.first_in,
        kind: "packet",
        pid: request.owner.and_then(|owner| owner.pid),
        tid: request.owner.map(|owner| owner.tid),
        ..GpuTask::default()
    }
}

fn name(engine: &str, fence_context: i64) -> String {
    if fence_context < 0 { engine.to_owned() } else { format!("{engine}, context {fence_context}") }
}
