//! The number that results are stored under, one for each name and fingerprint of a measure.

use std::collections::{HashMap, HashSet};
use std::slice;

use adjudge_core::Measure;
use sqlx::{AnyConnection, AssertSqlSafe};

use crate::Store;
use crate::text_column::escape;

/// A suite of tests has a measure for each expectation, which can be thousands.
const MEASURES_PER_STATEMENT: usize = 128;

impl Store {
    pub(crate) async fn measure_id(&self, connection: &mut AnyConnection, measure: &Measure) -> sqlx::Result<i64> {
        Ok(self.measure_ids(connection, slice::from_ref(measure)).await?[0])
    }

    /// One for each of `measures`, in their order.
    pub(crate) async fn measure_ids(
        &self,
        connection: &mut AnyConnection,
        measures: &[Measure],
    ) -> sqlx::Result<Vec<i64>> {
        let keys: Vec<_> = measures.iter().map(|it| (escape(&it.name), it.fingerprint.0.clone())).collect();
        // PostgreSQL refuses a statement that updates one row twice.
        let mut seen = HashSet::new();
        let distinct: Vec<_> = keys.iter().filter(|key| seen.insert(*key)).collect();
        let mut ids = HashMap::new();
        for keys in distinct.chunks(MEASURES_PER_STATEMENT) {
            let rows = self.database.dialect.values(keys.len(), 3);
            // The update changes nothing, but makes an existing row return its id.
            let sql = format!(
                "INSERT INTO measures (project_id, name, fingerprint) {rows}
                 ON CONFLICT (project_id, name, fingerprint) DO UPDATE SET name = excluded.name
                 RETURNING name, fingerprint, id"
            );
            let query = keys.iter().fold(sqlx::query_as(AssertSqlSafe(sql)), |query, (name, fingerprint)| {
                query.bind(self.project_id).bind(name).bind(fingerprint)
            });
            let stored: Vec<(String, String, i64)> = query.fetch_all(&mut *connection).await?;
            ids.extend(stored.into_iter().map(|(name, fingerprint, id)| ((name, fingerprint), id)));
        }
        keys.iter().map(|key| ids.get(key).copied().ok_or(sqlx::Error::RowNotFound)).collect()
    }
}
