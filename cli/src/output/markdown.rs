//! Tables and text as GitHub's Markdown.

use std::io::{self, Write};

use super::table::Column;

/// Text from a trace must not become a link, an image, a tag or a mention.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.replace("://", ":\u{200b}//").replace('@', "@\u{200b}").chars() {
        escaped.extend("\\`*_[]<>|&#~$!".contains(letter).then_some('\\').into_iter().chain([letter]));
    }
    escaped
}

pub fn write_table(out: &mut dyn Write, columns: &[Column]) -> io::Result<()> {
    let mut line = |cell: &dyn Fn(&Column) -> String| {
        writeln!(out, "| {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "))
    };
    line(&|column| escaped(&column.heading))?;
    line(&|column| if column.is_number { "--:" } else { "---" }.to_owned())?;
    // Leading spaces show the depth in a tree.
    let cell =
        |text: &str| "&nbsp;".repeat(text.len() - text.trim_start_matches(' ').len()) + &escaped(text.trim_start());
    (0..columns.first().map_or(0, |column| column.cells.len()))
        .try_for_each(|row| line(&|column| cell(&column.cells[row])))
}
