//! The rows behind the timeline and the flame graphs, as compact JSON.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, RecordBatch};
use arrow::compute::partition;
use futures::{StreamExt, TryStreamExt, stream};
use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use tracelake_queries::Session;
use tracelake_queries::text::short_name;

use crate::columns::{numbers, texts};
use crate::error::Result;
use crate::output::printable;

/// Each view with the columns that become lists. Rows in a row that agree in the other columns become one object.
const VIEWS: [(&str, &[&str]); 5] = [
    ("flames", &["node", "parent", "function", "module", "key", "value"]),
    ("axes", &[]),
    ("series", &["bin", "mean", "peak"]),
    ("bands", &["bin", "label"]),
    ("work", &["bin", "value"]),
];
const MAX_NAME_LETTERS: usize = 200;

pub struct Charts(Vec<RecordBatch>);

/// To four digits, which is more than a chart or a sort can show. Whole numbers stay whole, and exact.
pub fn rounded(value: f64) -> Value {
    match value.abs() {
        1000.0..9e15 => json!(value.round() as i64),
        _ if value.fract() == 0.0 && value.abs() < 1000.0 => json!(value as i64),
        _ => format!("{value:.3e}").parse::<f64>().ok().into(),
    }
}

impl Charts {
    pub async fn of(session: &Session) -> tracelake_queries::Result<Charts> {
        Charts::of_views(session, &VIEWS).await
    }

    pub async fn of_flames(session: &Session) -> tracelake_queries::Result<Charts> {
        Charts::of_views(session, &VIEWS[..1]).await
    }

    async fn of_views(session: &Session, views: &[(&str, &[&str])]) -> tracelake_queries::Result<Charts> {
        let rows = views.iter().map(async |(name, _)| session.view(&format!("_chart_{name}"), None).await);
        stream::iter(rows).buffered(super::queries_at_once(session)).try_collect().await.map(Charts)
    }

    /// In lists, a text is an index into `names`, and a bin is the step from the one before.
    pub fn to_json(&self) -> Result<Value> {
        let (mut data, mut names) = (Map::new(), IndexSet::new());
        for (rows, (name, listed)) in self.0.iter().zip(VIEWS) {
            let all = rows.schema_ref().fields().iter().map(|field| field.name().as_str());
            let keys: Vec<ArrayRef> =
                all.clone().filter(|column| !listed.contains(column)).map(|column| rows[column].clone()).collect();
            let groups = partition(&keys)?.ranges();
            let mut objects = vec![Map::new(); groups.len()];
            for column in all {
                let values = column_json(rows, column, listed.contains(&column), &groups, &mut names)?;
                objects
                    .iter_mut()
                    .zip(values)
                    .for_each(|(object, value)| drop(object.insert(column.to_owned(), value)));
            }
            data.insert(name.to_owned(), objects.into());
        }
        data.insert("names".to_owned(), names.iter().map(|name| shown(name)).collect());
        Ok(data.into())
    }
}

fn shown(name: &str) -> String {
    short_name(&printable(name), MAX_NAME_LETTERS)
}

/// The column's value for each group.
fn column_json(
    rows: &RecordBatch,
    column: &str,
    is_list: bool,
    groups: &[Range<usize>],
    names: &mut IndexSet<String>,
) -> Result<Vec<Value>> {
    if rows[column].data_type().is_string() {
        let texts = texts(rows, column)?;
        let mut index = |row| {
            names.get_index_of(texts.value(row)).unwrap_or_else(|| names.insert_full(texts.value(row).to_owned()).0)
        };
        let of_group = |group: &Range<usize>| {
            if is_list { group.clone().map(&mut index).collect() } else { shown(texts.value(group.start)).into() }
        };
        return Ok(groups.iter().map(of_group).collect());
    }
    let values = numbers(rows, column)?;
    let of_group = |group: &Range<usize>| {
        let before = |row: usize| if column == "bin" && row > group.start { values.value(row - 1) } else { 0.0 };
        match values.is_valid(group.start) {
            true if is_list => group.clone().map(|row| rounded(values.value(row) - before(row))).collect(),
            true => rounded(values.value(group.start)),
            false => Value::Null,
        }
    };
    Ok(groups.iter().map(of_group).collect())
}
