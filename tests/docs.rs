//! `docs/tables.md` is generated. To write it again: `UPDATE_DOCS=1 cargo test --release docs`.

use std::fmt::Write;
use std::fs;

use tracelake_queries::{glossary, views};
use tracelake_schema::{Kind, tables};

use crate::support::{Lake, project};

const OPENING: &str = "# Tables and views

Every table has `source` (a row of `sources`) and `timeline` (a row of `timelines`), and every view of a result has `timeline`.
Times are integer nanoseconds on the timeline's clock. [sql.md](sql.md) describes `events`, `ftrace.NAME` and `settings`.

This page is generated from `schema/src/tables.rs`, `queries/sql` and `queries/src/glossary.tsv`.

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
        let own: Vec<_> = own.collect();
        let unexplained: Vec<_> =
            own.iter().filter(|column| glossary::column_meaning(view.name, column).is_none()).collect();
        assert!(unexplained.is_empty(), "glossary.tsv lacks {unexplained:?} of {}", view.name);
        writeln!(page, "| `{}` | {} | {} |", view.name, own.join(", "), view.doc()).unwrap();
    }
    page += "\n## Columns of views\n\nA name that ends in `_ns` is in nanoseconds, and one that ends in `percent` runs from 0 to 100.\n\n| Columns | Meaning |\n|---|---|\n";
    for (names, meaning) in glossary::of_views() {
        writeln!(page, "| `{}` | {meaning} |", names.replace(' ', "`, `")).unwrap();
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(project("docs/tables.md"), &page).unwrap();
    }
    assert!(
        fs::read_to_string(project("docs/tables.md")).unwrap() == page,
        "run `UPDATE_DOCS=1 cargo test --release docs`"
    );
}
