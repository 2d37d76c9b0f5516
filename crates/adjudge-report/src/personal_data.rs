//! Keeps what a `pii` check masked from being quoted by another result of the same run.

use adjudge_core::{Measure, Outcome, ScoredRun};

const WITHHELD: &str = "its explanation is withheld, since it may quote what a `pii` check found";

/// Their explanations hold none of the run's text.
const NEVER_QUOTE: [&str; 4] = ["pii", "composite", "latency", "cost"];

pub(crate) fn is_found_in(run: &ScoredRun, measures: &[Measure]) -> bool {
    let has_failed = |outcome: &Outcome| outcome.score().is_some_and(|score| !score.passed);
    run.results.iter().any(|(index, outcome)| measures[*index].kind == "pii" && has_failed(outcome))
}

/// What a summary may show of the explanation of one of the run's scores or errors.
pub(crate) fn shown<'a>(explanation: &'a str, of: &Measure, run: &ScoredRun, measures: &[Measure]) -> &'a str {
    let may_quote = !explanation.is_empty() && !NEVER_QUOTE.contains(&of.kind.as_str());
    if may_quote && is_found_in(run, measures) { WITHHELD } else { explanation }
}
