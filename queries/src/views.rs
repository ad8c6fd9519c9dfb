//! The files under `sql/`.
//!
//! A file is a comment, `CREATE [MATERIALIZED] VIEW name AS`, and a query. A materialized view is
//! computed once in a session, when first used. A name that begins with `_` is not for users.
//!
//! `/*{slot*/ default /*}*/` marks text that the engine may replace, always with names of its own
//! and never with text from a user. `/*{unless slot*/` marks text that goes when that slot is filled.
//! With no replacement the file is plain SQL.

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sql_files.rs"));

#[derive(Clone, Copy)]
pub struct View {
    pub name: &'static str,
    text: &'static str,
}

pub fn all() -> impl Iterator<Item = View> {
    FILES.iter().map(|&(name, text)| View { name, text })
}

pub fn find(name: &str) -> Option<View> {
    all().find(|view| view.name == name)
}

impl View {
    pub fn is_public(&self) -> bool {
        !self.name.starts_with('_')
    }

    /// The opening comment.
    pub fn doc(&self) -> String {
        self.text.lines().map_while(|line| line.strip_prefix("--")).map(str::trim).collect::<Vec<_>>().join(" ")
    }

    /// Its rows for one run depend on the other runs.
    pub(crate) fn compares_runs(&self) -> bool {
        self.name.ends_with("outliers") || self.name.ends_with("changes")
    }

    /// The whole file.
    pub fn sql(&self) -> &'static str {
        self.text
    }

    pub(crate) fn is_materialized(&self) -> bool {
        self.text.contains("\nCREATE MATERIALIZED VIEW ")
    }

    pub(crate) fn query(&self, slots: &[(&str, &str)]) -> String {
        let mut rest = self.text.split_once(&format!(" VIEW {} AS\n", self.name)).map_or(self.text, |(_, query)| query);
        let mut query = String::new();
        while let Some((before, marked)) = rest.split_once("/*{")
            && let Some((slot, marked)) = marked.split_once("*/")
            && let Some((default, after)) = marked.split_once("/*}*/")
        {
            query.extend([
                before,
                " ",
                slots.iter().find(|(name, _)| *name == slot).map_or(default, |(_, text)| text),
                " ",
            ]);
            rest = after;
        }
        query + rest
    }
}
