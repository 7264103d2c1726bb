//! SQLite for records that trail the ledger: a power cut may lose their last moments, and no more.

use anyhow::Result;
use rusqlite::{Connection, Params};
use rusqlite_migration::{M, Migrations};
use serde::de::DeserializeOwned;

/// Brings the database to the last of the migrations, whose position in the list is its version.
pub fn prepare(connection: &mut Connection, migrations: &[M]) -> Result<()> {
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512;",
    )?;
    // The library would log each migration, which is noise on a first start.
    let quiet = tracing::subscriber::NoSubscriber::new();
    let migrate = || Migrations::from_slice(migrations).to_latest(connection);
    Ok(tracing::subscriber::with_default(quiet, migrate)?)
}

/// For a query whose one column is JSON.
pub fn json_rows<T: DeserializeOwned>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
) -> Result<Vec<T>> {
    let mut statement = connection.prepare_cached(sql)?;
    let rows = statement.query_map(params, |row| row.get::<_, String>(0))?;
    rows.map(|text| Ok(serde_json::from_str(&text?)?)).collect()
}
