//! Evaluations and their summaries.

use adjudge_core::Evaluation;
use sqlx::AssertSqlSafe;

use crate::encoding::from_json;
use crate::store::row_limit;
use crate::text_column::escape;
use crate::{EvaluationWriter, Store, StoreError};

/// The ids that an evaluation's runs are stored under.
#[derive(Clone)]
pub(crate) struct EvaluationIds {
    pub(crate) evaluation: i64,
    /// In the order of the evaluation's measures.
    pub(crate) measures: Vec<i64>,
}

impl Store {
    /// Stores the evaluation as it stands, which is how it stays if the process is killed.
    pub async fn begin(&self, evaluation: &Evaluation) -> Result<EvaluationWriter, StoreError> {
        let mut transaction = self.database.exclusive_transaction().await?;
        let measures = self.measure_ids(&mut transaction, &evaluation.measures).await?;
        let id = sqlx::query_scalar(
            "INSERT INTO evaluations (project_id, public_id, name, started_at, measure_ids, summary)
             VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
        )
        .bind(self.project_id)
        .bind(escape(&evaluation.id))
        .bind(evaluation.name.as_deref().map(escape))
        .bind(&evaluation.started_at)
        .bind(serde_json::to_string(&measures)?)
        .bind(serde_json::to_string(evaluation)?)
        .fetch_one(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(EvaluationWriter::start(self.clone(), EvaluationIds { evaluation: id, measures }))
    }

    pub(crate) async fn put_summary(&self, id: i64, evaluation: &Evaluation) -> Result<(), StoreError> {
        let update = sqlx::query("UPDATE evaluations SET summary = $1 WHERE id = $2");
        update.bind(serde_json::to_string(evaluation)?).bind(id).execute(&self.database.writers).await?;
        Ok(())
    }

    /// Newest first.
    pub async fn evaluations(&self, limit: usize) -> Result<Vec<Evaluation>, StoreError> {
        self.newest_where("$2 = ''", "", limit).await
    }

    /// Finds `latest`, `previous`, an id, the newest of a name, or the one id that starts with `reference`.
    pub async fn find_evaluation(&self, reference: &str) -> Result<Option<Evaluation>, StoreError> {
        match reference {
            "" => return Ok(None),
            "latest" => return Ok(self.evaluations(1).await?.pop()),
            "previous" => return Ok(self.evaluations(2).await?.into_iter().nth(1)),
            _ => {}
        }
        for condition in ["public_id = $2", "name = $2"] {
            if let Some(found) = self.newest_where(condition, reference, 1).await?.pop() {
                return Ok(Some(found));
            }
        }
        let mut found = self.newest_where("substr(public_id, 1, length($2)) = $2", reference, 2).await?;
        if found.len() > 1 { Err(StoreError::AmbiguousEvaluation(reference.to_owned())) } else { Ok(found.pop()) }
    }

    /// `condition` reads `text` as `$2`.
    async fn newest_where(
        &self,
        condition: &'static str,
        text: &str,
        limit: usize,
    ) -> Result<Vec<Evaluation>, StoreError> {
        let sql = format!(
            "SELECT summary FROM evaluations WHERE id IN (
                 SELECT id FROM evaluations WHERE project_id = $1 AND {condition} ORDER BY id DESC LIMIT $3
             ) ORDER BY id DESC"
        );
        let summaries: Vec<String> = sqlx::query_scalar(AssertSqlSafe(sql))
            .bind(self.project_id)
            .bind(escape(text))
            .bind(row_limit(limit))
            .fetch_all(&self.database.readers)
            .await?;
        summaries.iter().map(|summary| from_json(summary)).collect()
    }

    pub(crate) async fn evaluation_ids(&self, public_id: &str) -> Result<Option<EvaluationIds>, StoreError> {
        let row: Option<(i64, String)> =
            sqlx::query_as("SELECT id, measure_ids FROM evaluations WHERE project_id = $1 AND public_id = $2")
                .bind(self.project_id)
                .bind(escape(public_id))
                .fetch_optional(&self.database.readers)
                .await?;
        row.map(|(evaluation, measures)| Ok(EvaluationIds { evaluation, measures: from_json(&measures)? })).transpose()
    }
}
