//! The SQLite schema, and how connections to it are set up.

use crate::{DamageKind, Error, FORMAT, Result, Seq, files};
use rusqlite::{Connection, OpenFlags, config::DbConfig};
use std::path::Path;

/// Rows come in blocks of this many. A block bounds what start-up and a filtered list must read.
pub const BLOCK_ROWS: Seq = if cfg!(test) { 8 } else { 1024 };

/// In order of name. Every index costs a page in every commit, so `list` has only `spans`: where in
/// each block the receipts of one body, state and caller lie, and when they finished.
const SCHEMA: [&str; 4] = [
    "CREATE TABLE events (seq INTEGER PRIMARY KEY, kind TEXT, action_id TEXT, trace_id TEXT, \
     body_id TEXT, state TEXT, caller TEXT, finished_ms INTEGER, carry BLOB, \
     prev BLOB, hash BLOB, mac BLOB, body TEXT)",
    "CREATE INDEX events_action_id ON events (action_id) WHERE action_id IS NOT NULL",
    "CREATE INDEX events_trace_id ON events (trace_id) WHERE trace_id IS NOT NULL",
    "CREATE TABLE spans (block INTEGER, body_id TEXT, state TEXT, caller TEXT, \
     first_seq INTEGER, last_seq INTEGER, min_ms INTEGER, max_ms INTEGER, \
     PRIMARY KEY (block, body_id, state, caller)) WITHOUT ROWID",
];

pub fn create_tables(db: &Connection) -> Result<()> {
    let tables = SCHEMA.join(";");
    Ok(db.execute_batch(&format!("BEGIN; {tables}; PRAGMA user_version = {FORMAT}; COMMIT"))?)
}

pub fn read_only(dir: &Path) -> Result<Connection> {
    open(dir, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

pub fn read_write(dir: &Path) -> Result<Connection> {
    let db = open(dir, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // A trigger added under a running writer could drop or alter its rows.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    // A refused ledger is left as it was found, and readers find the side files that they need.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // The notary empties the WAL long before the writer would have to. macOS needs `fullfsync`.
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432",
    )?;
    Ok(db)
}

fn open(dir: &Path, access: OpenFlags) -> Result<Connection> {
    files::require(dir, files::DATABASE)?;
    let flags = access.union(OpenFlags::SQLITE_OPEN_NO_MUTEX);
    let db = Connection::open_with_flags(dir.join(files::DATABASE), flags)?;
    // Otherwise binding a new value can make SQLite compile a cached statement again.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    if !db.table_exists(None, "events")? {
        return Err(DamageKind::CutOff.at(1, "the database has no table of events"));
    }
    let format = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Error::unless_current("the ledger's database", format)?;
    Ok(db)
}

pub fn check_schema(db: &Connection) -> Result<()> {
    let mut query = db.prepare(
        "SELECT sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_stat?' ORDER BY name",
    )?;
    let found: Vec<Option<String>> =
        query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    if !found.iter().map(Option::as_deref).eq(SCHEMA.map(Some)) {
        let detail = "a table, index, view or trigger was added, changed or dropped";
        return Err(DamageKind::IndexAltered.because(detail));
    }
    Ok(())
}

/// Builds a database under another name, so that a crash leaves a whole one or none.
pub fn install(dir: &Path, fill: impl FnOnce(&mut Connection) -> Result<()>) -> Result<()> {
    let draft = dir.join(format!("{}.new", files::DATABASE));
    files::create(&draft)?;
    let mut db = Connection::open(&draft)?;
    db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    fill(&mut db)?;
    drop(db);
    files::sync(&draft)?;
    std::fs::rename(&draft, dir.join(files::DATABASE)).map_err(Error::file(&draft))?;
    files::sync(dir)
}
