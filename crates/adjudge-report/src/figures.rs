//! How figures, statuses and places are worded, the same in every report.

use adjudge_core::text::{excerpt, with_separators};
use adjudge_core::{
    Estimate, Evaluation, EvaluationVerdict, FaultKind, Measure, Repeats, ReturnType, RunCounts, RunVerdict, Score,
};

use crate::page::{Line, Tone};

/// Stands where there is no figure.
pub(crate) const DASH: &str = "–";

/// At most three decimals, or three significant digits of a small number.
pub fn number(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { (2.0 - value.abs().log10().floor()).clamp(1.0, 12.0) };
    let text = format!("{value:.*}", decimals as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

pub fn dollars(amount: f64) -> String {
    if amount >= 0.1 { format!("${amount:.2}") } else { format!("${}", number(amount)) }
}

pub(crate) fn estimate(estimate: Option<&Estimate>, word: impl Fn(f64) -> String) -> String {
    estimate.map_or(DASH.to_owned(), |estimate| word(estimate.estimate))
}

fn interval(estimate: Option<&Estimate>, word: impl Fn(f64) -> String) -> Option<String> {
    let estimate = estimate?;
    let (low, high) = (word(estimate.low?), word(estimate.high?));
    // Beside a sign, a dash is hard to read.
    let joiner = if low.starts_with(['-', '+']) || high.starts_with(['<', '>']) { " to " } else { DASH };
    Some(low + joiner + &high)
}

pub(crate) fn interval_cell(estimate: Option<&Estimate>, word: impl Fn(f64) -> String) -> Line {
    Tone::Muted.of(interval(estimate, word).unwrap_or(DASH.to_owned()))
}

/// `42.0% (32.1%–52.6%)`.
pub(crate) fn with_interval(figure: Option<&Estimate>, word: impl Fn(f64) -> String) -> Line {
    let bounds = interval(figure, &word).map(|bounds| format!(" ({bounds})"));
    Tone::Plain.of(estimate(figure, word)).and(Tone::Muted, bounds.unwrap_or_default())
}

/// A count that recedes when it is zero.
pub(crate) fn count(count: u64, tone: Tone) -> Line {
    if count == 0 { Tone::Muted } else { tone }.of(with_separators(count))
}

pub fn duration(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => format!("{milliseconds} ms"),
        1..60 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

/// When an evaluation started, to the minute, in UTC.
pub fn started(evaluation: &Evaluation) -> String {
    evaluation.started_at.chars().take("2000-01-01T00:00".len()).collect::<String>().replace('T', " ")
}

/// The start of a text that may be long, with its white space closed up.
pub fn brief(text: &str, limit: usize) -> String {
    excerpt(text, limit).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A score against its passing range. Empty where a check's own words say it better.
pub(crate) fn score_against_range(score: &Score, measure: &Measure) -> String {
    let range = measure.scale.passing_range();
    // Rounding must not make a near miss look like a pass.
    let rounded = number(score.score);
    let is_faithful = rounded.parse().is_ok_and(|rounded| measure.scale.passes(rounded) == score.passed);
    let value = if is_faithful { rounded } else { score.score.to_string() };
    let range = match score.repeats.as_deref().filter(|repeats| repeats.scores.len() > 1) {
        Some(Repeats { scores, mean, p50, p95 }) => {
            let (mean, p50, p95) = (number(*mean), number(*p50), number(*p95));
            format!("{range} ({} repeats: mean {mean}, p50 {p50}, p95 {p95})", scores.len())
        }
        None => range,
    };
    match (&measure.scale.returns, &score.label) {
        (_, Some(label)) => format!("scored {label} ({value}), needs {range}"),
        (ReturnType::Boolean, _) if score.repeats.is_none() => String::new(),
        _ => format!("scored {value}, needs {range}"),
    }
}

/// The name that programs read, such as `missing_field`.
pub(crate) fn fault_code(kind: FaultKind) -> String {
    serde_json::json!(kind).as_str().unwrap_or_default().to_owned()
}

pub(crate) fn fault_words(kind: FaultKind) -> String {
    fault_code(kind).replace('_', " ")
}

pub(crate) fn measure_name(measure: &Measure, tone: Tone) -> Line {
    tone.of(&measure.name).and(Tone::Muted, if measure.required { "" } else { " (optional)" })
}

pub(crate) fn run_tone(verdict: RunVerdict) -> Tone {
    match verdict {
        RunVerdict::Passed => Tone::Good,
        RunVerdict::Failed => Tone::Bad,
        RunVerdict::Errored => Tone::Warning,
        RunVerdict::Skipped => Tone::Muted,
    }
}

/// `84 passed · 116 failed`, without the verdicts that no run has.
pub(crate) fn run_counts(runs: &RunCounts) -> Line {
    use RunVerdict::{Errored, Failed, Passed, Skipped};
    [(runs.passed, Passed), (runs.failed, Failed), (runs.errored, Errored), (runs.skipped, Skipped)]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, verdict)| run_tone(verdict).of(format!("{} {}", with_separators(count), verdict.as_str())))
        .fold(Line::default(), Line::dot)
}

/// A verdict's tone, mark and name.
pub(crate) fn verdict(verdict: EvaluationVerdict) -> (Tone, char, &'static str) {
    match verdict {
        EvaluationVerdict::Passed => (Tone::Good, '✓', "Passed"),
        EvaluationVerdict::Failed => (Tone::Bad, '✗', "Failed"),
        EvaluationVerdict::NoVerdict => (Tone::Warning, '?', "No verdict"),
        EvaluationVerdict::Interrupted => (Tone::Warning, '!', "Interrupted"),
        EvaluationVerdict::Unfinished => (Tone::Warning, '…', "Unfinished"),
    }
}
