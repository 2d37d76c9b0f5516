use adjudge_core::EvaluationVerdict;
use adjudge_store::StoreError;
use sqlx::Executor;

use super::*;

#[tokio::test]
async fn the_summary_replaces_the_unfinished_evaluation() {
    let database = TestDatabase::new().await;
    let store = database.open(ODD_TEXT).await;
    let mut evaluation =
        Evaluation { name: Some(ODD_TEXT.into()), measures: vec![measure(ODD_TEXT)], ..evaluation("e1") };
    let writer = store.begin(&evaluation).await.unwrap();
    assert_eq!(store.evaluations(10).await.unwrap(), [evaluation.clone()]);

    evaluation.verdict = EvaluationVerdict::Failed;
    evaluation.tally.evaluators.entry(ODD_TEXT.into()).or_default().pass_hat_k.insert(2, 0.1 + 0.2);
    writer.finish(&evaluation).await.unwrap();
    store.close().await;
    assert_eq!(database.open(ODD_TEXT).await.find_evaluation(ODD_TEXT).await.unwrap(), Some(evaluation));
}

#[tokio::test]
async fn an_evaluation_is_found_by_each_kind_of_reference() {
    let database = TestDatabase::new().await;
    let store = database.open("shop").await;
    let found = async |reference| store.find_evaluation(reference).await.unwrap().map(|evaluation| evaluation.id);
    assert_eq!(found("latest").await, None);
    for (id, name) in [("cd34", "nightly"), ("ab12", "nightly"), ("ab123", "cd"), ("ef56", "ab12")] {
        save(&store, &Evaluation { name: Some(name.into()), ..evaluation(id) }, &[]).await;
    }

    for (reference, id) in [
        ("latest", "ef56"),
        ("previous", "ab123"),
        ("ab12", "ab12"),
        ("nightly", "ab12"),
        ("cd", "ab123"),
        ("c", "cd34"),
    ] {
        assert_eq!(found(reference).await.as_deref(), Some(id), "{reference}");
    }
    for reference in ["", "x", "%", "c_"] {
        assert_eq!(found(reference).await, None, "{reference}");
    }
    assert!(matches!(store.find_evaluation("ab").await, Err(StoreError::AmbiguousEvaluation(_))));
    let newest = store.evaluations(3).await.unwrap();
    assert_eq!(newest.iter().map(|evaluation| &evaluation.id).collect::<Vec<_>>(), ["ef56", "ab123", "ab12"]);
    assert_eq!(store.evaluations(usize::MAX).await.unwrap().len(), 4);
}

#[tokio::test]
async fn hundreds_of_measures_keep_their_ids_in_any_order_and_among_new_ones() {
    let database = TestDatabase::new().await;
    let store = database.open("shop").await;
    let (first, second): (Vec<u32>, Vec<u32>) = ((0..300).collect(), (200..500).rev().chain([499]).collect());
    for (id, numbers) in [("e1", &first), ("e2", &second)] {
        let measures = numbers.iter().map(|number| measure(&format!("m{number}"))).collect();
        save(&store, &Evaluation { measures, ..evaluation(id) }, &[]).await;
    }

    let mut connection = database.connect().await;
    let names: Vec<(i64, String)> =
        sqlx::query_as("SELECT id, name FROM measures").fetch_all(&mut connection).await.unwrap();
    assert_eq!(names.len(), 500);
    let names: std::collections::HashMap<_, _> = names.into_iter().collect();
    let stored: Vec<String> =
        sqlx::query_scalar("SELECT measure_ids FROM evaluations ORDER BY id").fetch_all(&mut connection).await.unwrap();
    for (ids, numbers) in [(&stored[0], first), (&stored[1], second)] {
        let ids: Vec<i64> = serde_json::from_str(ids).unwrap();
        let found: Vec<_> = ids.iter().map(|id| names[id].clone()).collect();
        assert_eq!(found, numbers.iter().map(|number| format!("m{number}")).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn projects_do_not_see_each_other() {
    let database = TestDatabase::new().await;
    let (shop, bank) = (database.open("shop").await, database.open("bank").await);
    save(&shop, &evaluation("e1"), &distinct_runs(2)).await;
    assert_eq!(bank.evaluations(10).await.unwrap(), []);
    assert_eq!(bank.find_evaluation("e1").await.unwrap(), None);
    assert_eq!(all_runs(&bank, "e1").await, []);

    save(&bank, &evaluation("e1"), &distinct_runs(1)).await;
    assert_eq!(all_runs(&bank, "e1").await, distinct_runs(1));
    assert_eq!(database.number("SELECT count(*) FROM contents").await, 3);
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused() {
    let database = TestDatabase::new().await;
    database.open("shop").await.close().await;
    database.connect().await.execute("INSERT INTO adjudge_migrations VALUES (999)").await.unwrap();
    let error = Store::open(&Location::parse(&database.url).unwrap(), "shop").await.err().unwrap();
    assert!(matches!(error, StoreError::NewerRelease { found: 999, .. }), "{error}");
}

#[tokio::test]
async fn stores_that_open_an_older_database_at_once_upgrade_it_once() {
    let database = TestDatabase::new().await;
    save(&database.open("shop").await, &evaluation("e1"), &distinct_runs(3)).await;
    let undo = "DROP TABLE reservations; DROP TABLE budgets; DROP TABLE paces;
                DELETE FROM adjudge_migrations WHERE version = 6";
    database.connect().await.execute(undo).await.unwrap();
    for store in futures::future::join_all((0..6).map(|_| database.open("shop"))).await {
        assert_eq!(all_runs(&store, "e1").await, distinct_runs(3));
    }
    assert_eq!(database.number("SELECT count(*) FROM adjudge_migrations WHERE version = 6").await, 1);
    assert_eq!(database.number("SELECT count(*) FROM budgets").await, 0);
}
