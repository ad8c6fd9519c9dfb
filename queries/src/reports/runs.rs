//! The reports that compare runs.

use super::{PLAIN, ranking, table};
use crate::report::Report;

pub(super) const OUTLIERS: Report = Report {
    name: "outliers",
    about: "The runs of a lake that stand out from others with the same labels, and in what",
    tables: &["sources"],
    findings: &[("_outlier_findings", "sources")],
    sections: &[ranking("outliers", "Outliers", "run labels kind name value typical unit change_percent:change score")],
    compares_runs: true,
    default_limit: 30,
    ..PLAIN
};

const OF_NAMES: &str = "verdict before after change change_percent:relative noise unit name";

/// Its runs are in the cohorts `before` and `after`.
pub const DIFF: Report = Report {
    name: "diff",
    about: "What changed between two runs, or two groups of runs",
    tables: &["sources", "samples"],
    findings: &[("_diff_findings", "sources")],
    sections: &[
        ranking(
            "changes",
            "Every figure",
            "kind name verdict before after change change_percent:relative noise unit p_value basis",
        )
        .optional(),
        table("overall_changes", "Overall", "kind name verdict before after change change_percent:relative noise unit"),
        table("verdict_changes", "Verdicts", "name before after is_changed:changed"),
        ranking("function_changes", "Functions, by their own time", OF_NAMES).with("samples"),
        ranking("total_changes", "Functions with their callees", OF_NAMES).with("samples"),
        ranking("kernel_changes", "GPU kernels and copies", OF_NAMES).with("gpu_tasks"),
        ranking("task_changes", "Tasks", OF_NAMES).with("tasks"),
    ],
    ..PLAIN
};
