//! Stores a batch of an evaluation's runs in one transaction.

use std::collections::HashMap;
use std::mem::take;
use std::sync::Arc;

use adjudge_core::{Outcome, ScoredRun};
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AssertSqlSafe};
use tokio::task::JoinHandle;

use crate::database::Dialect;
use crate::encoding::RunRow;
use crate::review::evaluated_place;
use crate::{Store, StoreError, outlast};

const ROWS_PER_STATEMENT: usize = 256;
/// A batch is smaller only if it is the last, or if runs come so slowly that the store has time to spare.
pub(crate) const FULL_BATCH_BYTES: u64 = 1 << 20;
const LARGE_BATCH_BYTES: u64 = 8 << 20;

#[derive(Clone, Default)]
pub(crate) struct Batch {
    rows: Vec<RunRow>,
    /// The position and measure id of each pending result.
    pending: Vec<(i64, i64)>,
    pub(crate) bytes: u64,
}

impl Batch {
    pub(crate) fn encode(runs: Vec<ScoredRun>, measure_ids: &[i64]) -> Result<Self, StoreError> {
        let mut batch = Self { rows: Vec::with_capacity(runs.len()), ..Self::default() };
        let mut buffer = Vec::new();
        for run in runs {
            let row = RunRow::encode(&run, measure_ids, &mut buffer)?;
            let pending = run.results.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Pending { .. }));
            batch.pending.extend(pending.map(|(index, _)| (row.position, measure_ids[*index])));
            batch.bytes += row.bytes();
            batch.rows.push(row);
        }
        Ok(batch)
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.rows.extend(other.rows);
        self.pending.extend(other.pending);
        self.bytes += other.bytes;
    }
}

pub(crate) type Bound = Query<'static, Any, AnyArguments>;

/// A statement on any number of rows, whose SQL reads them from `{rows}` as `column1`, `column2` and so on.
pub(crate) struct Insert<Row> {
    sql: String,
    columns: usize,
    bind: fn(Bound, &mut Row) -> Bound,
    by_row_count: HashMap<usize, Arc<str>>,
}

impl<Row> Insert<Row> {
    pub(crate) fn new(sql: String, columns: usize, bind: fn(Bound, &mut Row) -> Bound) -> Self {
        Self { sql, columns, bind, by_row_count: HashMap::new() }
    }

    pub(crate) async fn run(
        &mut self,
        connection: &mut AnyConnection,
        dialect: Dialect,
        mut rows: &mut [Row],
    ) -> sqlx::Result<Vec<AnyRow>> {
        let mut returned = Vec::new();
        while !rows.is_empty() {
            // Powers of two, so that only a few statements are ever prepared.
            let count = 1 << rows.len().min(ROWS_PER_STATEMENT).ilog2();
            let sql = self.by_row_count.entry(count).or_insert_with(|| {
                self.sql.replace("{rows}", &format!("({}) AS batch", dialect.values(count, self.columns))).into()
            });
            let (now, later) = rows.split_at_mut(count);
            let query = now.iter_mut().fold(sqlx::query(AssertSqlSafe(sql.clone())), self.bind);
            returned.extend(query.fetch_all(&mut *connection).await?);
            rows = later;
        }
        Ok(returned)
    }
}

pub(crate) struct Inserter {
    store: Store,
    evaluation_id: i64,
    contents: Insert<RunRow>,
    occurrences: Insert<RunRow>,
    /// A position, a measure id and a place.
    pending: Insert<(i64, i64, i64)>,
    copying_log: Option<JoinHandle<()>>,
}

impl Inserter {
    pub(crate) fn new(store: Store, evaluation_id: i64) -> Self {
        let project_id = store.project_id;
        // Without the WHERE, SQLite would take ON CONFLICT for the start of a join's condition.
        let contents = format!(
            "INSERT INTO contents (project_id, run_key, body)
             SELECT {project_id}, column1, column2 FROM {{rows}} WHERE true ON CONFLICT DO NOTHING"
        );
        let occurrences = format!(
            "INSERT INTO occurrences (
                 project_id, evaluation_id, content_id,
                 position, source, run_id, case_id, model, trial, verdict, results, details
             )
             SELECT {project_id}, {evaluation_id},
                 (SELECT id FROM contents WHERE project_id = {project_id} AND run_key = column1),
                 column2, column3, column4, column5, column6, column7, column8, column9, column10
             FROM {{rows}}"
        );
        let pending = format!(
            "INSERT INTO pending_results (occurrence_id, measure_id, evaluation_id, place)
             SELECT (SELECT id FROM occurrences WHERE evaluation_id = {evaluation_id} AND position = column1),
                 column2, {evaluation_id}, column3
             FROM {{rows}}"
        );
        Self {
            store,
            evaluation_id,
            contents: Insert::new(contents, 2, |query, row| query.bind(&row.key.0[..]).bind(take(&mut row.body))),
            occurrences: Insert::new(occurrences, 10, bind_occurrence),
            pending: Insert::new(pending, 3, |query, row| query.bind(row.0).bind(row.1).bind(row.2)),
            copying_log: None,
        }
    }

    /// Tells `freed` how many of the batch's bytes have left memory, as they do.
    pub(crate) async fn commit(&mut self, batch: Batch, freed: impl Fn(u64)) -> Result<(), StoreError> {
        if !self.store.is_shared() {
            return Ok(self.commit_once(batch, freed).await?);
        }
        // A server may restart, so the batch is kept until it is safe.
        match self.commit_once(batch.clone(), |_| {}).await.map_err(StoreError::from) {
            Err(error) if error.is_outage() => outlast(|| self.commit_again(&batch)).await?,
            result => result?,
        }
        freed(batch.bytes);
        Ok(())
    }

    /// The commit that failed may have lost only its answer.
    async fn commit_again(&self, batch: &Batch) -> Result<(), StoreError> {
        let select = sqlx::query("SELECT id FROM occurrences WHERE evaluation_id = $1 AND position = $2");
        let select = select.bind(self.evaluation_id).bind(batch.rows.first().map(|row| row.position));
        if select.fetch_optional(&self.store.database.writers).await?.is_none() {
            Self::new(self.store.clone(), self.evaluation_id).commit_once(batch.clone(), |_| {}).await?;
        }
        Ok(())
    }

    async fn commit_once(&mut self, mut batch: Batch, freed: impl Fn(u64)) -> sqlx::Result<()> {
        // In key order, each page of the key's index is visited once, and two PostgreSQL writers cannot deadlock.
        batch.rows.sort_unstable_by_key(|row| (row.key, row.position));
        let dialect = self.store.database.dialect;
        let mut transaction = self.store.database.transaction().await?;
        for rows in batch.rows.chunks_mut(ROWS_PER_STATEMENT) {
            let bytes = rows.iter().map(RunRow::bytes).sum();
            self.contents.run(&mut transaction, dialect, rows).await?;
            self.occurrences.run(&mut transaction, dialect, rows).await?;
            freed(bytes);
        }
        let placed = |(position, measure_id)| (position, measure_id, evaluated_place(self.evaluation_id, position));
        let mut pending: Vec<_> = batch.pending.into_iter().map(placed).collect();
        pending.sort_unstable_by_key(|&(_, measure_id, place)| (measure_id, place));
        self.pending.run(&mut transaction, dialect, &mut pending).await?;
        transaction.commit().await?;
        self.tend_log(batch.bytes).await
    }

    async fn tend_log(&mut self, committed_bytes: u64) -> sqlx::Result<()> {
        if committed_bytes >= LARGE_BATCH_BYTES {
            if let Some(copying) = self.copying_log.take() {
                let _ = copying.await;
            }
            self.store.database.restart_log().await?;
        } else if committed_bytes >= FULL_BATCH_BYTES && self.copying_log.as_ref().is_none_or(JoinHandle::is_finished) {
            self.copying_log = self.store.database.copy_log();
        }
        Ok(())
    }
}

fn bind_occurrence(query: Bound, row: &mut RunRow) -> Bound {
    query
        .bind(&row.key.0[..])
        .bind(row.position)
        .bind(take(&mut row.source))
        .bind(take(&mut row.run_id))
        .bind(row.case_id.take())
        .bind(row.model.take())
        .bind(i64::from(row.trial))
        .bind(&*row.verdict)
        .bind(take(&mut row.results))
        .bind(take(&mut row.details))
}
