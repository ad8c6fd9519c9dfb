//! `docs/tables.md` is generated. To write it again: `UPDATE_DOCS=1 cargo test --release docs`.

use std::fmt::Write;
use std::fs;

use tracelake_queries::views;
use tracelake_schema::{Kind, tables};

use crate::support::{Lake, project};

const OPENING: &str = "# Tables and views

Every table has `source` (a row of `sources`) and `timeline` (a row of `timelines`), and every view of a result has `timeline`.
Times are integer nanoseconds on the timeline's clock. [sql.md](sql.md) describes `events`, `ftrace.NAME` and `settings`.

This page is generated from `schema/src/tables.rs` and `queries/sql`.

## Tables
";

#[test]
fn the_page_of_tables_is_current() {
    let mut page = OPENING.to_owned();
    for table in tables::ALL {
        write!(page, "\n### `{}`\n\n{}\n\n| Column | Type | Meaning |\n|---|---|---|\n", table.name, table.doc.trim())
            .unwrap();
        for column in table.columns {
            let kind = match column.kind {
                Kind::Bool => "boolean",
                Kind::Int => "integer",
                Kind::Float => "float",
                Kind::Text => "text",
                Kind::IntList => "list of integers",
            };
            writeln!(page, "| `{}` | {kind} | {} |", column.name, column.doc.trim()).unwrap();
        }
    }
    page += "\n## Views\n\n| View | Columns | Meaning |\n|---|---|---|\n";
    let columns = Lake::of("@csv")
        .sql("SELECT table_name, column_name FROM information_schema.columns ORDER BY table_name, ordinal_position");
    for view in views::all().filter(views::View::is_public) {
        let own = columns
            .split("; ")
            .filter_map(|row| row.strip_prefix(view.name)?.strip_prefix(", "))
            .filter(|column| *column != "timeline");
        writeln!(page, "| `{}` | {} | {} |", view.name, own.collect::<Vec<_>>().join(", "), view.doc()).unwrap();
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(project("docs/tables.md"), &page).unwrap();
    }
    assert!(
        fs::read_to_string(project("docs/tables.md")).unwrap() == page,
        "run `UPDATE_DOCS=1 cargo test --release docs`"
    );
}
