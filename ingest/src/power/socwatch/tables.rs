//! Finds the table in a block of lines.

use super::cells;

/// One figure of a table.
pub(super) struct Cell {
    /// The cells that name its row.
    pub row: Vec<String>,
    pub column: String,
    pub text: String,
}

pub(super) struct Table {
    pub title: String,
    pub cells: Vec<Cell>,
}

/// A summary's table is title, header, a rule of dashes and rows. The wakeup report's have no rule.
pub(super) fn parse(block: &[String], separator: char) -> Option<Table> {
    let is_rule = |line: &String| {
        line.contains('-')
            && line.contains(separator)
            && cells(line, separator).count() > 1
            && cells(line, separator).all(|cell| cell.bytes().all(|byte| byte == b'-'))
    };
    let (title, header, rows) = match block.iter().position(is_rule) {
        Some(rule) => (block.get(rule.checked_sub(2)?)?, &block[rule - 1], &block[rule + 1..]),
        None => match block {
            [title, header, rows @ ..]
                if header.trim_end().ends_with(separator) && cells(header, separator).count() > 1 =>
            {
                (title, header, rows)
            }
            _ => return None,
        },
    };
    let title = cells(title, separator).collect::<Vec<_>>().join(", ").split_whitespace().collect::<Vec<_>>().join(" ");
    if title.ends_with("Legend:") {
        return None;
    }
    let columns: Vec<_> = cells(header, separator).collect();
    let is_key = |column: &str| {
        let keys = [
            "Metric Type",
            "Frequency (MHz)",
            "Process ID",
            "Thread ID",
            "Vector/# of Expired Timer",
            "Image/ISR/DPC Routine",
        ];
        keys.iter().any(|key| key.eq_ignore_ascii_case(column))
    };
    let keys = 1 + columns.iter().skip(1).take_while(|column| is_key(column)).count();
    let (mut table, mut above) = (Table { title, cells: Vec::new() }, "");
    for line in rows {
        let mut row: Vec<_> = cells(line, separator).collect();
        // An empty first cell continues the row above.
        above = row.first().copied().filter(|first| !first.is_empty()).unwrap_or(above);
        row.splice(..row.len().min(1), [above]);
        for (index, text) in row.iter().enumerate().skip(keys).filter(|(_, text)| !text.is_empty()) {
            table.cells.push(Cell {
                row: row[..keys].iter().map(|key| (*key).to_owned()).collect(),
                column: columns.get(index).copied().unwrap_or_default().to_owned(),
                text: (*text).to_owned(),
            });
        }
    }
    Some(table)
}
