//! The first failures and errors of an evaluation, in memory that does not grow with its runs.

use std::sync::Arc;

use adjudge_core::{FaultKind, Measure, Origin, Outcome, RunCounts, ScoredRun};

use crate::agent_tests::findings::TestFindings;
use crate::error_lines::error_lines;
use crate::figures::{brief, score_against_range};
use crate::personal_data;

const EXAMPLES: usize = 5;
const EXPLANATION_LIMIT: usize = 400;

pub(crate) struct Findings {
    pub(crate) runs: RunCounts,
    pub(crate) measures: Vec<MeasureFindings>,
    pub(crate) unreadable_rows: Examples,
    pub(crate) tests: TestFindings,
    all_measures: Vec<Measure>,
}

pub(crate) struct MeasureFindings {
    pub(crate) measure: Measure,
    pub(crate) failures: Examples,
    pub(crate) errors: Vec<ErrorGroup>,
}

pub(crate) struct ErrorGroup {
    pub(crate) kind: FaultKind,
    pub(crate) count: u64,
    pub(crate) first: Example,
}

#[derive(Default)]
pub(crate) struct Examples {
    pub(crate) count: u64,
    pub(crate) first: Vec<Example>,
}

/// It holds none of the run's own text, which may be what a check masked.
pub(crate) struct Example {
    pub(crate) run: String,
    pub(crate) source: Arc<str>,
    pub(crate) origin: Option<Origin>,
    /// The score against its passing range, where that says something.
    pub(crate) score: String,
    /// Only an error has several lines.
    pub(crate) explanation: String,
}

impl Findings {
    pub(crate) fn new(measures: &[Measure]) -> Self {
        let empty = |measure: &Measure| MeasureFindings {
            measure: measure.clone(),
            failures: Examples::default(),
            errors: Vec::new(),
        };
        Self {
            runs: RunCounts::default(),
            measures: measures.iter().map(empty).collect(),
            unreadable_rows: Examples::default(),
            tests: TestFindings::default(),
            all_measures: measures.to_vec(),
        }
    }

    pub(crate) fn add(&mut self, run: &ScoredRun) {
        self.runs.add(run.verdict);
        if let Some(test) = &run.test {
            return self.tests.add(run, test, &self.all_measures);
        }
        let example = |score, explanation| Example {
            run: run.run.id.clone(),
            source: run.source.clone(),
            origin: run.origin.clone(),
            score,
            explanation,
        };
        let shown =
            |explanation, measure: &Measure| personal_data::shown(explanation, measure, run, &self.all_measures);
        for (index, outcome) in &run.results {
            let MeasureFindings { measure, failures, errors } = &mut self.measures[*index];
            match outcome {
                Outcome::Scored(score) if !score.passed => failures.add(|| {
                    let explanation = shown(score.reasoning.as_deref().unwrap_or_default(), measure);
                    example(score_against_range(score, measure), brief(explanation, EXPLANATION_LIMIT))
                }),
                Outcome::Error(fault) if fault.kind == FaultKind::UnreadableRow => {
                    return self.unreadable_rows.add(|| {
                        let place = run.origin.as_ref().map(|origin| format!("{origin}: ")).unwrap_or_default();
                        let cause = fault.message.strip_prefix(&place).unwrap_or(&fault.message);
                        example(String::new(), brief(cause, EXPLANATION_LIMIT))
                    });
                }
                Outcome::Error(fault) if fault.kind != FaultKind::Stopped => {
                    match errors.iter_mut().find(|group| group.kind == fault.kind) {
                        Some(group) => group.count += 1,
                        None => {
                            let lines = error_lines(shown(&fault.message, measure), EXPLANATION_LIMIT);
                            errors.push(ErrorGroup {
                                kind: fault.kind,
                                count: 1,
                                first: example(String::new(), lines.join("\n")),
                            });
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// A few failures, spread over the evaluators. Those that decide a run come first, and causes before composites.
    pub(crate) fn first_failures(&self) -> Vec<(&MeasureFindings, &[Example])> {
        let mut shown: Vec<_> =
            self.measures.iter().filter(|found| found.failures.count > 0).map(|found| (found, 1)).collect();
        shown.sort_by_key(|(found, _)| (!found.measure.required, found.is_composite()));
        shown.truncate(2 * EXAMPLES);
        let mut spare = EXAMPLES.saturating_sub(shown.len());
        let is_alone = shown.len() == 1;
        for _ in 1..EXAMPLES {
            for (found, taken) in &mut shown {
                let deserves_more = is_alone || (found.measure.required && !found.is_composite());
                if spare > 0 && deserves_more && *taken < found.failures.first.len() {
                    *taken += 1;
                    spare -= 1;
                }
            }
        }
        shown.into_iter().map(|(found, taken)| (found, &found.failures.first[..taken])).collect()
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = (&Measure, &ErrorGroup)> {
        self.measures.iter().flat_map(|found| found.errors.iter().map(|group| (&found.measure, group)))
    }
}

impl MeasureFindings {
    fn is_composite(&self) -> bool {
        self.measure.kind == "composite"
    }
}

impl Examples {
    fn add(&mut self, example: impl FnOnce() -> Example) {
        self.count += 1;
        if self.first.len() < EXAMPLES {
            self.first.push(example());
        }
    }
}
