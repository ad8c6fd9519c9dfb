//! The base views through which analyses read a table `T`, each built on the one before:
//!
//! | `once.T`     | without what a finer source recorded too, or what fell in a pause |
//! | `chosen.T`   | and only the rows that pass `--filter`, with the columns that `--group-by` needs |
//! | `filtered.T` | and clipped to `--time-filter` |
//! | `covered.T`  | and clipped to the time in which no events were lost |
//!
//! A layer with nothing to do is the one below it, so a plain report pays for none of this.
//! Filters become expressions here; their text never enters SQL.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use datafusion::common::{Column, Result, ScalarValue, TableReference};
use datafusion::functions::core::expr_fn::{coalesce, greatest, least};
use datafusion::logical_expr::{Case, Expr, JoinType, LogicalPlan, LogicalPlanBuilder, col, ident, lit};
use tracelake_schema::tables::EVENT_PREFIX;
use tracelake_schema::{Source, Span};

use crate::catalog::Catalog;
use crate::scope::{FilterValue, THREAD_KEYS, TIMELINE_KEYS};

/// A view that adds columns to the rows that it matches.
struct Attribute {
    view: &'static str,
    columns: &'static [&'static str],
    equal: &'static [&'static str],
    /// If the view has intervals that must hold the row's `ts`, the label for rows in none.
    outside: Option<&'static str>,
}

const ATTRIBUTES: &[Attribute] = &[
    Attribute { view: "_threads", columns: &["pid", "process", "thread"], equal: &["timeline", "tid"], outside: None },
    Attribute {
        view: "locations",
        columns: &["file", "line", "inlined"],
        equal: &["source", "location"],
        outside: None,
    },
    Attribute {
        view: "_innermost_tasks",
        columns: &["task"],
        equal: &["timeline", "tid"],
        outside: Some("[outside any task]"),
    },
    Attribute {
        view: "_innermost_frames",
        columns: &["frame", "frame_domain"],
        equal: &["timeline"],
        outside: Some("[outside any frame]"),
    },
];

impl Catalog {
    pub(crate) async fn once(self: &Arc<Self>, table: &str) -> Result<LogicalPlan> {
        let template = match table {
            _ if !self.runs.sources().any(|source| source.recording.has_pauses) => None,
            "coverage" | "thread_states" | "power_states" => Some(("_unpaused_parts", "")),
            "samples" | "group_reads" | "counters" => Some(("_unpaused", "p.ts <= r.ts AND r.ts < p.ts + p.dur")),
            "tasks" => Some(("_unpaused", "p.ts <= r.ts AND r.ts + r.dur <= p.ts + p.dur AND r.ts < p.ts + p.dur")),
            // Their ends may be those of two different ones.
            "interrupts" | "io_requests" | "gpu_tasks" => {
                Some(("_unpaused", "p.ts <= r.ts + r.dur AND r.ts < p.ts + p.dur"))
            }
            _ => None,
        };
        match template {
            Some((view, test)) => {
                self.plan_view(view, &[("table", &format!("unrepeated.\"{table}\"")), ("test", test)]).await
            }
            None => self.scan("unrepeated", table).await,
        }
    }

    pub(crate) async fn unrepeated(self: &Arc<Self>, table: &str) -> Result<LogicalPlan> {
        // What must be equal for rows of two sources to be about the same thing.
        let (template, subject) = match table {
            "threads" => return self.scan("public", "_threads").await,
            "tasks" => ("_tasks_once", ""),
            "thread_states" => ("_states_once", "tid"),
            "power_states" => ("_states_once", "scope || kind"),
            "samples" | "group_reads" => ("_events_once", "concat(tid, CASE WHEN dur IS NULL THEN event END)"),
            "io_requests" => ("_events_once", "device"),
            "gpu_tasks" => ("_events_once", "concat(device, ' ', pid)"),
            "interrupts" => ("_events_once", "concat(cpu, kind)"),
            // A summary has one reading for a whole run, and its length tells the runs apart.
            "counters" => {
                ("_events_once", "concat_ws(' ', name, scope, pid, tid, CASE WHEN name LIKE '% Summary%' THEN dur END)")
            }
            _ if table.starts_with(EVENT_PREFIX) => ("_events_once", "0"),
            _ => return self.scan("public", table).await,
        };
        let (schema, name) = table.strip_prefix(EVENT_PREFIX).map_or(("public", table), |event| ("ftrace", event));
        let sources: Vec<_> = self.runs.sources_of(table).collect();
        if sources.iter().map(|source| source.placement.timeline).collect::<BTreeSet<_>>().len() == sources.len() {
            return self.scan(schema, name).await;
        }
        let subject = if table == "group_reads" { "concat(tid, event)" } else { subject };
        let stacks = if matches!(table, "io_requests" | "thread_states") { "count(stack)" } else { "0" };
        self.plan_view(
            template,
            &[("table", &format!("{schema}.\"{name}\"")), ("subject", subject), ("stacks", stacks)],
        )
        .await
    }

    pub(crate) async fn chosen(self: &Arc<Self>, table: &str) -> Result<LogicalPlan> {
        let mut rows = LogicalPlanBuilder::from(self.scan("once", table).await?);
        if table == "samples" && self.runs.has_rows("group_reads") {
            rows = self.plan_view("_samples_and_reads", &[]).await?.into();
        }
        let is_subject = self.scope.subjects.contains(&table);
        let applies = |key: &str| is_subject || THREAD_KEYS.contains(&key) || TIMELINE_KEYS.contains(&key);
        let mut filters: Vec<_> = self.scope.filters.iter().filter(|filter| applies(&filter.key)).collect();
        let grouped = self.scope.grouping.iter().flat_map(|(_, columns)| columns).copied();
        let wanted: Vec<&str> = filters.iter().map(|filter| filter.key.as_str()).chain(grouped).collect();
        for attribute in
            ATTRIBUTES.iter().filter(|attribute| attribute.columns.iter().any(|column| wanted.contains(column)))
        {
            let fits = attribute.equal.iter().all(|key| has(&rows, key))
                && (attribute.outside.is_none() || table == "samples");
            if fits && table != "threads" {
                rows = attach(rows, self.scan("public", attribute.view).await?, attribute)?;
            }
        }

        // Values of one key are alternatives; keys and exclusions must all hold.
        let mut alternatives: BTreeMap<&str, Expr> = BTreeMap::new();
        filters.retain(|filter| filter.key == "host" || has(&rows, &filter.key));
        for filter in filters {
            let matches = self.matches(&filter.key, &filter.value);
            if filter.is_negated {
                rows = rows.filter(matches.is_not_true())?;
            } else {
                let earlier = alternatives.remove(filter.key.as_str());
                alternatives.insert(&filter.key, earlier.into_iter().fold(matches, Expr::or));
            }
        }
        for (key, matches) in alternatives {
            // Frames belong to no thread, yet mark the phases of whichever threads are chosen.
            let is_frame = table == "tasks" && !is_subject && THREAD_KEYS.contains(&key);
            rows = rows.filter(if is_frame {
                matches.or(col("tid").is_null().and(ident(key).is_null()))
            } else {
                matches
            })?;
        }
        rows.build()
    }

    fn matches(&self, key: &str, value: &FilterValue) -> Expr {
        match value {
            FilterValue::Number(number) => ident(key).eq(lit(*number)),
            FilterValue::Text(host) if key == "host" => {
                let is_on_host = |source: &&Source| {
                    source.placement.host.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(host))
                };
                let sources = self.runs.sources().filter(is_on_host);
                col("timeline")
                    .in_list(sources.map(|source| lit(source.placement.timeline)).chain([lit(-1i64)]).collect(), false)
            }
            FilterValue::Text(name) if key == "file" => {
                let ends_with = datafusion::functions::string::expr_fn::ends_with(ident(key), lit(format!("/{name}")));
                ident(key).eq(lit(name.as_str())).or(ends_with)
            }
            FilterValue::Text(text) => ident(key).eq(lit(text.as_str())),
        }
    }

    pub(crate) async fn filtered(self: &Arc<Self>, table: &str) -> Result<LogicalPlan> {
        let mut rows = LogicalPlanBuilder::from(self.scan("chosen", table).await?);
        if table == "io_requests" {
            // A request's latency is the same however little of it is in the range.
            rows = replace(rows, [("latency_ns", col("dur"))])?;
        }
        let Some(range) = self.scope.time.filter(|_| has(&rows, "ts")) else { return rows.build() };
        let mut spans: BTreeMap<i64, Option<Span>> = BTreeMap::new();
        for source in self.runs.sources() {
            source.aligned_span().inspect(|span| span.add_to(spans.entry(source.placement.timeline).or_default()));
        }
        let edge = |offset: i64| {
            let starts =
                spans.iter().filter_map(|(timeline, span)| Some((*timeline, (*span)?.start.saturating_add(offset))));
            let edges: Vec<_> = starts.map(|(timeline, edge)| (Box::new(lit(timeline)), Box::new(lit(edge)))).collect();
            if edges.is_empty() {
                lit(ScalarValue::Int64(None))
            } else {
                Expr::Case(Case::new(Some(Box::new(col("timeline"))), edges, None))
            }
        };
        let (from, to, ts) = (edge(range.from), edge(range.to), col("ts"));
        let starts_inside = ts.clone().gt_eq(from.clone()).and(ts.clone().lt(to.clone()));
        if matches!(table, "samples" | "counters") {
            return rows.filter(starts_inside)?.build();
        }
        let end = ts.clone() + col("dur");
        let reaches_inside = ts.clone().lt(from.clone()).and(end.clone().gt(from.clone()));
        let start = greatest(vec![ts, from]);
        replace(
            rows.filter(starts_inside.or(reaches_inside))?,
            [("ts", start.clone()), ("dur", least(vec![end, to]) - start)],
        )?
        .build()
    }

    pub(crate) async fn covered(self: &Arc<Self>, table: &str) -> Result<LogicalPlan> {
        let kind = match table {
            "thread_states" => "'scheduler'",
            "io_requests" => "'block'",
            "interrupts" => "'interrupts'",
            _ => "'power'",
        };
        match self.runs.sources_of(table).any(|source| source.recording.has_gaps) {
            true => self.plan_view("_covered", &[("table", &format!("filtered.\"{table}\"")), ("kind", kind)]).await,
            false => self.scan("filtered", table).await,
        }
    }
}

fn has(rows: &LogicalPlanBuilder, column: &str) -> bool {
    rows.schema().has_column_with_unqualified_name(column)
}

/// Sets or adds columns.
fn replace<'a>(
    rows: LogicalPlanBuilder,
    columns: impl IntoIterator<Item = (&'a str, Expr)>,
) -> Result<LogicalPlanBuilder> {
    let own = rows.schema().columns();
    with_columns(rows, own, columns.into_iter().collect())
}

fn with_columns(rows: LogicalPlanBuilder, own: Vec<Column>, new: Vec<(&str, Expr)>) -> Result<LogicalPlanBuilder> {
    let kept: Vec<_> =
        own.into_iter().filter(|column| new.iter().all(|(name, _)| *name != column.name)).map(Expr::Column).collect();
    rows.project(kept.into_iter().chain(new.into_iter().map(|(name, value)| value.alias(name))))?.alias("layer")
}

fn attach(rows: LogicalPlanBuilder, view: LogicalPlan, attribute: &Attribute) -> Result<LogicalPlanBuilder> {
    let of = |side: &str, name: &str| Expr::Column(Column::new(Some(TableReference::bare(side)), name));
    let (rows, view) = (rows.alias("own")?, LogicalPlanBuilder::from(view).alias("added")?.build()?);
    let mut on: Vec<_> = attribute.equal.iter().map(|key| of("own", key).eq(of("added", key))).collect();
    if attribute.outside.is_some() {
        on.extend([
            of("added", "ts").lt_eq(of("own", "ts")),
            of("own", "ts").lt(of("added", "ts") + of("added", "dur")),
        ]);
    }
    let value = |name: &'static str| match attribute.outside {
        Some(label) => (name, coalesce(vec![of("added", name), lit(label)])),
        None if has(&rows, name) => (name, coalesce(vec![of("own", name), of("added", name)])),
        None => (name, of("added", name)),
    };
    let (own, added) = (rows.schema().columns(), attribute.columns.iter().copied().map(value).collect());
    with_columns(rows.join_on(view, JoinType::Left, on)?, own, added)
}
