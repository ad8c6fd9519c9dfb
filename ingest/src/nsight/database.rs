//! Reads an export's tables, any of which may be absent or lack columns.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use crate::chunks::{MAX_RECORD_BYTES, text_of};
use crate::diagnostics::Trouble;
use crate::error::{Fault, Place, Result};
use crate::sink::Sink;

const ROWS_AT_ONCE: usize = 32 * 1024;
const REMEMBERED_STRINGS: usize = 200_000;

pub(super) struct Database {
    pub path: PathBuf,
    connection: Connection,
    /// Stored tables only: reading a view would run SQL from the file.
    tables: HashSet<String>,
    strings: RefCell<HashMap<i64, Option<Rc<str>>>>,
}

pub(super) struct Row<'a>(&'a rusqlite::Row<'a>);

impl<'a> Row<'a> {
    pub fn int(&self, column: usize) -> Option<i64> {
        self.0.get_ref(column).ok()?.as_i64().ok()
    }

    pub fn text(&self, column: usize) -> Option<Cow<'a, str>> {
        match self.0.get_ref(column) {
            Ok(ValueRef::Text(bytes)) => Some(text_of(bytes)),
            _ => None,
        }
    }
}

pub(super) fn note_damage(table: &str, cause: &rusqlite::Error, sink: &mut Sink<'_>) {
    sink.diagnostics.report(Trouble::BadRecord, 1, format!("part of {table} cannot be read: {cause}"));
}

impl Database {
    pub fn open(path: &Path) -> Result<Database> {
        let opened = || -> rusqlite::Result<Database> {
            let connection =
                Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
            connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES as i32)?;
            // With this, SQLite opens a file that is shorter than its header says.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
            let mut listing =
                connection.prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")?;
            let tables = listing.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
            drop(listing);
            Ok(Database { path: path.to_owned(), connection, tables, strings: RefCell::default() })
        };
        let database = opened().map_err(|cause| Fault::damaged(Place::Byte(0), cause.to_string()))?;
        if database.has("StringIds") { Ok(database) } else { Err(Fault::UnknownFormat) }
    }

    pub fn has(&self, table: &str) -> bool {
        self.tables.contains(table)
    }

    /// A column that this version lacks is null. `ending` is the rest of the query.
    pub fn each(
        &self,
        table: &str,
        columns: &[&str],
        ending: &str,
        sink: &mut Sink<'_>,
        mut take: impl FnMut(Row<'_>, &mut Sink<'_>),
    ) -> Result<()> {
        if !self.has(table) {
            return Ok(());
        }
        let (mut flushed, mut count) = (Ok(()), 0);
        let outcome = self.scan(table, columns, ending, |row| {
            take(row, sink);
            count += 1;
            if count % ROWS_AT_ONCE == 0 {
                flushed = sink.flush();
            }
            flushed.is_ok()
        });
        outcome.unwrap_or_else(|cause| note_damage(table, &cause, sink));
        flushed
    }

    /// For as long as `take` returns true.
    pub fn scan(
        &self,
        table: &str,
        columns: &[&str],
        ending: &str,
        mut take: impl FnMut(Row<'_>) -> bool,
    ) -> rusqlite::Result<()> {
        let mut statement = self.select(table, columns, ending)?;
        let mut rows = statement.query([])?;
        while rows.next()?.is_some_and(|row| take(Row(row))) {}
        Ok(())
    }

    /// Endings that share out a table's rows. The last has no limit, so that it meets any damage that ended the search.
    pub fn into_parts_of(self, table: &str) -> impl Iterator<Item = String> + Send {
        let query = format!("SELECT rowid FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1 OFFSET {ROWS_AT_ONCE}");
        let (connection, mut next) = (self.connection, Some(i64::MIN));
        std::iter::from_fn(move || {
            let start = next?;
            next = connection.query_row(&query, [start], |row| row.get(0)).ok().filter(|next| *next > start);
            let limit = next.map_or_default(|_| format!("LIMIT {ROWS_AT_ONCE}"));
            Some(format!("WHERE rowid >= {start} ORDER BY rowid {limit}"))
        })
    }

    pub fn select(&self, table: &str, columns: &[&str], ending: &str) -> rusqlite::Result<rusqlite::Statement<'_>> {
        let all = self.connection.prepare(&format!("SELECT * FROM {table}"))?;
        let column = |name: &&str| {
            if all.column_index(name).is_ok() { format!("\"{name}\"") } else { format!("NULL AS \"{name}\"") }
        };
        self.connection.prepare(&format!(
            "SELECT {} FROM {table} {ending}",
            columns.iter().map(column).collect::<Vec<_>>().join(", ")
        ))
    }

    pub fn rows_of(
        statement: &mut rusqlite::Statement<'_>,
        key: i64,
        mut take: impl FnMut(Row<'_>),
    ) -> rusqlite::Result<()> {
        let mut rows = statement.query([key])?;
        while let Some(row) = rows.next()? {
            take(Row(row));
        }
        Ok(())
    }

    pub fn count(&self, table: &str) -> u64 {
        let count =
            || self.connection.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, i64>(0)).ok();
        self.has(table).then(count).flatten().unwrap_or(0) as u64
    }

    pub fn string(&self, id: Option<i64>) -> Option<Rc<str>> {
        let (id, mut strings) = (id?, self.strings.borrow_mut());
        if strings.len() >= REMEMBERED_STRINGS {
            strings.clear();
        }
        let fetch = || {
            let mut statement = self.connection.prepare_cached("SELECT value FROM StringIds WHERE id = ?").ok()?;
            statement.query_row([id], |row| Ok(Row(row).text(0).map(Rc::from))).ok()?
        };
        strings.entry(id).or_insert_with(fetch).clone()
    }
}
