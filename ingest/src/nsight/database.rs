//! Reads an export's tables, any of which may be absent or lack columns.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::Path;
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
            Ok(Database { connection, tables, strings: RefCell::default() })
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
        let mut flushed = Ok(());
        let mut read = || -> rusqlite::Result<()> {
            let mut statement = self.select(table, columns, ending)?;
            let (mut rows, mut count) = (statement.query([])?, 0);
            while let Some(row) = rows.next()?.filter(|_| flushed.is_ok()) {
                take(Row(row), sink);
                count += 1;
                if count % ROWS_AT_ONCE == 0 {
                    flushed = sink.flush();
                }
            }
            Ok(())
        };
        if let Err(cause) = read() {
            sink.diagnostics.report(Trouble::BadRecord, 1, format!("the rest of {table} cannot be read: {cause}"));
        }
        flushed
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
