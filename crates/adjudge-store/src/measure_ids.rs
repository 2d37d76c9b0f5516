//! The number that results are stored under, one for each name and fingerprint of a measure.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::slice;

use adjudge_core::Measure;
use sqlx::{AnyConnection, Row};

use crate::Store;
use crate::insert::Insert;
use crate::text_column::escape;

impl Store {
    pub(crate) async fn measure_id(&self, connection: &mut AnyConnection, measure: &Measure) -> sqlx::Result<i64> {
        Ok(self.measure_ids(connection, slice::from_ref(measure)).await?[0])
    }

    /// One for each of `measures`, in their order. A suite of tests can have thousands.
    pub(crate) async fn measure_ids(
        &self,
        connection: &mut AnyConnection,
        measures: &[Measure],
    ) -> sqlx::Result<Vec<i64>> {
        let keys: Vec<_> = measures.iter().map(|it| (escape(&it.name), it.fingerprint.0.clone())).collect();
        // PostgreSQL refuses a statement that updates one row twice.
        let mut seen = HashSet::new();
        let mut distinct: Vec<_> = keys.iter().filter(|key| seen.insert(*key)).cloned().collect();
        // The update changes nothing, but makes an existing row return its id.
        let sql = format!(
            "INSERT INTO measures (project_id, name, fingerprint) SELECT {}, column1, column2 FROM {{rows}} WHERE true
             ON CONFLICT (project_id, name, fingerprint) DO UPDATE SET name = excluded.name
             RETURNING name, fingerprint, id",
            self.project_id
        );
        let mut insert = Insert::<(String, String)>::new(sql, 2, |query, (name, fingerprint)| {
            query.bind(take(name)).bind(take(fingerprint))
        });
        let mut ids = HashMap::<(String, String), i64>::new();
        for row in insert.run(connection, self.database.dialect, &mut distinct).await? {
            ids.insert((row.try_get(0)?, row.try_get(1)?), row.try_get(2)?);
        }
        keys.iter().map(|key| ids.get(key).copied().ok_or(sqlx::Error::RowNotFound)).collect()
    }
}
