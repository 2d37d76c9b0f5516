//! Annotations for GitHub Actions, followed by the plain summary.

use std::io::{self, Write};

use adjudge_core::text::counted;
use adjudge_core::{Evaluation, EvaluationVerdict, Fingerprint, GateVerdict, Origin};

use crate::figures::{brief, fault_words};
use crate::findings::Findings;
use crate::page::printable;
use crate::page::terminal::Terminal;
use crate::{Presentation, summary};

pub(crate) fn write(
    evaluation: &Evaluation,
    findings: &Findings,
    presentation: &Presentation,
    out: &mut dyn Write,
) -> io::Result<()> {
    // GitHub shows only the first ten of a level, so what decided the verdict goes first.
    if let Some(stop) = &evaluation.stop {
        annotate(out, "error", None, "Stopped early", &[&stop.message])?;
    }
    for gate in evaluation.gates.iter().filter(|gate| gate.verdict != GateVerdict::Passed) {
        let outcome = if gate.verdict == GateVerdict::Failed { "failed" } else { "gave no verdict" };
        annotate(out, "error", None, &format!("Gate {} {outcome}", gate.gate_name), &[&gate.message])?;
    }
    let level = if evaluation.verdict == EvaluationVerdict::Passed { "warning" } else { "error" };
    for (found, examples) in findings.first_failures() {
        let level = if found.measure.required { level } else { "notice" };
        for example in examples {
            let title = format!("{} failed on run {}", found.measure.name, example.run);
            let lines = [&found.measure.description, &example.score, &example.explanation];
            annotate(out, level, example.origin.as_ref(), &title, &lines.map(String::as_str))?;
        }
    }
    let tests = &findings.tests;
    for finding in tests.failures.kept.iter().chain(tests.errors.kept.iter().map(|(finding, _)| finding)) {
        let title = format!("Test {} on {}", finding.name.run, finding.name.model);
        let lines =
            finding.assertions.iter().flat_map(|told| [&told.title, &told.figure].into_iter().chain(&told.reason));
        annotate(out, level, finding.origin.as_ref(), &title, &lines.map(String::as_str).collect::<Vec<_>>())?;
    }
    for row in &findings.unreadable_rows.first {
        annotate(out, level, row.origin.as_ref(), "This row could not be read", &[&row.explanation])?;
    }
    for (measure, group) in findings.errors() {
        let title = format!("{}: {} ({})", measure.name, counted(group.count, "error"), fault_words(group.kind));
        let lines: Vec<_> = group.first.explanation.lines().collect();
        annotate(out, level, group.first.origin.as_ref(), &title, &lines)?;
    }

    let text = Terminal::new(presentation, false).draw(&summary::verdict_last(evaluation, findings, presentation));
    // No text can hold its own hash, so nothing in the summary can switch commands back on.
    let Fingerprint(token) = Fingerprint::of(&text.as_str().into());
    write!(out, "::stop-commands::{token}\n{text}::{token}::\n")
}

fn annotate(out: &mut dyn Write, level: &str, origin: Option<&Origin>, title: &str, lines: &[&str]) -> io::Result<()> {
    let place = origin.map(|origin| format!("file={},line={},", property(&origin.file), origin.line));
    let lines: Vec<_> = lines.iter().filter(|line| !line.is_empty()).map(|line| brief(line, 1000)).collect();
    let title = brief(title, 200);
    let message = if lines.is_empty() { title.clone() } else { lines.join("\n") };
    writeln!(out, "::{level} {}title={}::{}", place.unwrap_or_default(), property(&title), data(&message))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
