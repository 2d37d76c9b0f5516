//! What a person is told of the tests: a few counts for each, and the first of whatever needs a look.

use std::sync::Arc;

use adjudge_core::{FaultKind, Measure, Origin, Repeats, ReturnType, RunCounts, RunVerdict, ScoredRun, TestRun};
use indexmap::{IndexMap, IndexSet};

use super::assertions::{self, Stated};
use crate::error_lines::error_lines;
use crate::figures::brief;
use crate::personal_data;

const FAILURES: usize = 10;
const ERRORS: usize = 5;
const ROWS: usize = 20;
const TITLE_LIMIT: usize = 300;
const REASON_LIMIT: usize = 400;

#[derive(Default)]
pub(crate) struct TestFindings {
    pub(crate) models: IndexSet<String>,
    /// For each test, a cell for each of `models` up to the last that it ran on.
    pub(crate) tests: IndexMap<Arc<str>, Vec<Cell>>,
    pub(crate) skipped: u64,
    pub(crate) failures: First<Finding>,
    /// Runs with the same errors are told once, with how many they are.
    pub(crate) errors: First<(Finding, u64)>,
    pub(crate) flaky: First<Flaky>,
    pub(crate) repeated: First<Repeated>,
}

#[derive(Clone, Default)]
pub(crate) struct Cell {
    pub(crate) cases: RunCounts,
    pub(crate) flaky: u64,
    /// Of its last case: how many trials passed, and how many there were.
    pub(crate) trials: (usize, usize),
}

pub(crate) struct First<T> {
    pub(crate) kept: Vec<T>,
    pub(crate) more: u64,
}

pub(crate) struct Name {
    pub(crate) run: String,
    pub(crate) model: String,
}

pub(crate) struct Finding {
    pub(crate) name: Name,
    pub(crate) is_compared: bool,
    pub(crate) origin: Option<Origin>,
    pub(crate) assertions: Vec<Told>,
}

#[derive(PartialEq)]
pub(crate) struct Told {
    pub(crate) evaluator: Option<String>,
    pub(crate) title: String,
    pub(crate) figure: String,
    pub(crate) reason: Vec<String>,
}

pub(crate) struct Flaky {
    pub(crate) name: Name,
    pub(crate) trials: (usize, usize),
    pub(crate) verdict: RunVerdict,
}

pub(crate) struct Repeated {
    pub(crate) name: Name,
    pub(crate) title: String,
    pub(crate) repeats: Repeats,
    pub(crate) needs: String,
    pub(crate) passed: bool,
}

impl<T> Default for First<T> {
    fn default() -> Self {
        Self { kept: Vec::new(), more: 0 }
    }
}

impl<T> First<T> {
    fn add(&mut self, limit: usize, item: impl FnOnce() -> T) {
        if self.kept.len() < limit { self.kept.push(item()) } else { self.more += 1 }
    }
}

impl TestFindings {
    pub(crate) fn add(&mut self, run: &ScoredRun, test: &TestRun, measures: &[Measure]) {
        let Some(model) = &run.run.model else { return self.skipped += 1 };
        let trials = (test.passed_trials(), test.trials.len());
        let column = self.models.get_index_of(model).unwrap_or_else(|| self.models.insert_full(model.clone()).0);
        let cells = self.tests.entry(run.source.clone()).or_default();
        cells.resize(cells.len().max(column + 1), Cell::default());
        cells[column].cases.add(run.verdict);
        cells[column].flaky += u64::from(test.is_flaky());
        cells[column].trials = trials;

        let name = || Name { run: run.run.id.clone(), model: model.clone() };
        let stated = assertions::of(run, test, measures);
        let finding = |wanted: fn(&&Stated<'_>) -> bool| Finding {
            name: name(),
            is_compared: test.is_compared,
            origin: run.origin.clone(),
            assertions: stated.iter().filter(wanted).map(|stated| told(stated, run, measures)).collect(),
        };
        if run.verdict == RunVerdict::Failed {
            self.failures.add(FAILURES, || finding(|stated| stated.is_failure()));
        }
        let errors = finding(|stated| stated.result.is_err_and(|fault| fault.kind != FaultKind::Stopped));
        let same_cause = |(known, _): &&mut (Finding, u64)| {
            Some(&known.assertions[0].reason) == errors.assertions.first().map(|it| &it.reason)
        };
        match self.errors.kept.iter_mut().find(same_cause) {
            Some((_, count)) => *count += 1,
            None if errors.assertions.is_empty() => {}
            None => self.errors.add(ERRORS, || (errors, 1)),
        }
        if test.is_flaky() {
            self.flaky.add(ROWS, || Flaky { name: name(), trials, verdict: run.verdict });
        }
        for one in stated.iter().filter(|_| !test.trials.is_empty()) {
            let graded = one.measure.filter(|it| it.is_probabilistic() || it.scale.returns != ReturnType::Boolean);
            if let Some((measure, repeats)) = graded.zip(one.result.ok().and_then(|score| score.repeats.as_deref())) {
                self.repeated.add(ROWS, || Repeated {
                    name: name(),
                    title: one.title(),
                    repeats: repeats.clone(),
                    needs: measure.scale.passing_range(),
                    passed: one.passed(),
                });
            }
        }
    }
}

fn told(stated: &Stated<'_>, run: &ScoredRun, measures: &[Measure]) -> Told {
    let said = stated.reason();
    let said = stated.measure.map_or(said, |measure| personal_data::shown(said, measure, run, measures));
    let reason = match stated.result {
        Ok(_) if said.trim().is_empty() => Vec::new(),
        Ok(_) => vec![brief(said, REASON_LIMIT)],
        Err(_) => error_lines(said, REASON_LIMIT),
    };
    let named = stated.measure.filter(|measure| measure.assertion.is_none() && !measure.description.is_empty());
    let title = named.map_or_else(|| stated.title(), |measure| format!("{}: {}", measure.name, measure.description));
    Told {
        evaluator: stated.measure.and_then(|measure| measure.name.split('.').next()).map(str::to_owned),
        title: brief(&title, TITLE_LIMIT),
        figure: stated.figure(),
        reason,
    }
}
