//! Takes one case through its trials to a scored run.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use adjudge_core::{Fault, FaultKind, Outcome, Run, RunKey, RunVerdict, ScoredRun, TestRun, TestTrial, Transcript};
use adjudge_suite::Test;
use futures::future::join_all;
use indexmap::IndexSet;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::agent::Agent;
use super::cases::Case;
use super::conversation::Conversation;
use super::{fold, scoring};
use crate::plan::Occasion;
use crate::{Models, Plan};

pub(super) struct Runner {
    plan: Arc<Plan>,
    suite_name: Arc<str>,
    agents: HashMap<String, Agent>,
    models: Models,
    /// Bounds the conversations under way, so that earlier tests finish before later ones start.
    slots: Semaphore,
    /// What the finished conversations are known to have cost.
    spent: Mutex<f64>,
    interrupt: CancellationToken,
}

struct Trial {
    scored: TestTrial,
    key: RunKey,
    turns: Vec<Range<usize>>,
    printed: Vec<(usize, String)>,
    fault: Option<Fault>,
}

impl Runner {
    pub(super) fn new(
        plan: Arc<Plan>,
        agents: HashMap<String, Agent>,
        models: Models,
        interrupt: CancellationToken,
    ) -> Self {
        let (suite_name, slots) = (plan.suite.name().into(), Semaphore::new(plan.suite.file.defaults.concurrency));
        Self { plan, suite_name, agents, models, slots, spent: Mutex::default(), interrupt }
    }

    /// None if an interruption cut it short.
    pub(super) async fn run(&self, case: &Case) -> Option<ScoredRun> {
        let (plan, test) = (&self.plan, &self.plan.suite.tests[case.test]);
        let facts =
            TestRun { suite: self.suite_name.clone(), is_compared: test.models.len() > 1, ..TestRun::default() };
        let scored = |key, run, results, printed, verdict, facts| ScoredRun {
            position: 0,
            source: test.name.clone(),
            origin: Some(case.origin.clone()),
            key,
            run,
            trial: 1,
            results,
            printed,
            verdict,
            test: Some(Box::new(facts)),
        };
        if test.skip {
            let run = Arc::new(Run { model: None, ..Run::clone(&case.run) });
            return Some(scored(run.key(), run, Vec::new(), Vec::new(), RunVerdict::Skipped, facts));
        }
        let repeat = if case.fault.is_some() { 1 } else { test.repeat.unwrap_or(plan.suite.file.defaults.repeat) };
        let trials = join_all((0..repeat).map(|number| self.trial(test, case, number)));
        let mut trials = self.interrupt.run_until_cancelled(trials).await?;
        let was_stopped = |(_, outcome): &(usize, Outcome)| matches!(outcome, Outcome::Error(fault) if fault.kind == FaultKind::Stopped);
        if self.interrupt.is_cancelled() && trials.iter().flat_map(|trial| &trial.scored.results).any(was_stopped) {
            return None;
        }
        let fault = trials.iter().find_map(|trial| trial.fault.clone());
        let all: Vec<TestTrial> = trials.iter().filter(|_| repeat > 1).map(|trial| trial.scored.clone()).collect();
        let first_with = |verdict| trials.iter().position(|trial| trial.scored.verdict == verdict);
        let shown = first_with(RunVerdict::Failed).or(first_with(RunVerdict::Errored)).unwrap_or(0);
        let Trial { scored: shown, key, turns, printed, .. } = trials.swap_remove(shown);
        let results = if all.is_empty() { shown.results } else { fold::trials(plan, test, &all) };
        let written = test.all_evaluators().flat_map(|index| plan.suite.evaluators[index].output_range());
        let measures: IndexSet<usize> = written.chain(results.iter().map(|(measure, _)| *measure)).collect();
        let verdict = RunVerdict::of(&results, &plan.measures);
        let facts = TestRun { measures: measures.into_iter().collect(), fault, turns, trials: all, ..facts };
        Some(scored(key, shown.run, results, printed, verdict, facts))
    }

    async fn trial(&self, test: &Test, case: &Case, number: u32) -> Trial {
        let agent = &self.agents[case.run.model.as_deref().unwrap_or_default()];
        let mut conversation = Conversation::new(test, case, agent, number, self.models.is_dry_run());
        let fault = match &case.fault {
            Some(fault) => Some(fault.clone()),
            None => self.hold(&mut conversation).await.err(),
        };
        let Conversation { mut run, turns, .. } = conversation;
        if fault.is_some() {
            (run.output, run.latency_ms, run.status) = (None, None, Some("error".to_owned()));
        }
        let (key, run) = (run.key(), Arc::new(run));
        let (results, printed) = match &fault {
            Some(fault) => {
                let steps = self.plan.steps(&test.all_evaluators().collect::<Vec<_>>());
                (self.plan.fail_all(&steps, fault), Vec::new())
            }
            None => {
                let (transcript, interrupt) = (&Transcript::default(), &self.interrupt);
                let occasion =
                    Occasion { run: &run, source: &test.name, key: Some(key), trial: number, transcript, interrupt };
                scoring::score(&self.plan, test, &turns, &occasion, |_| true).await
            }
        };
        let verdict = RunVerdict::of(&results, &self.plan.measures);
        Trial { scored: TestTrial { run, results, verdict }, key, turns, printed, fault }
    }

    async fn hold(&self, conversation: &mut Conversation<'_>) -> Result<(), Fault> {
        let _slot = self.slots.acquire().await;
        let spent = || self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(limit) = self.plan.suite.file.gates.cost_max_usd.filter(|_| !self.models.is_dry_run())
            && *spent() + self.models.usage().cost_usd.unwrap_or_default() > limit
        {
            return Err(self.models.stop_spending(format!("the tests have cost more than `costMaxUsd`, ${limit}")));
        }
        let held = conversation.hold().await;
        *spent() += conversation.run.cost_usd.unwrap_or_default();
        held
    }
}
