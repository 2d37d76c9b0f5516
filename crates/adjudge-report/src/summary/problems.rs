//! The first failures, and the errors.

use adjudge_core::text::{counted, with_separators};

use crate::figures::{brief, fault_words, measure_name};
use crate::findings::{Example, Findings, MeasureFindings};
use crate::page::{Block, Line, Tone, section};

const DESCRIPTION_LIMIT: usize = 300;
const ID_LIMIT: usize = 80;

pub(super) fn all(findings: &Findings) -> Vec<Block> {
    let mut blocks = section("First failures", findings.first_failures().into_iter().map(failures));
    blocks.extend(section("Errors", unreadable_rows(findings).into_iter().chain(errors(findings))));
    blocks.extend(crate::agent_tests::summary::problems(&findings.tests));
    blocks
}

fn failures((found, examples): (&MeasureFindings, &[Example])) -> Block {
    let mark = if found.measure.required { Tone::Bad } else { Tone::Muted }.of("✗ ");
    let count = Tone::Plain.of(format!("{} failed", counted(found.failures.count, "run")));
    let head = mark.then(measure_name(&found.measure, Tone::Strong)).dot(count);
    let criteria = Tone::Muted.of(brief(&found.measure.description, DESCRIPTION_LIMIT));
    let criteria = (!criteria.is_empty()).then_some((1, criteria));
    let alike = examples.chunk_by(|one, next| (&one.score, &one.explanation) == (&next.score, &next.explanation));
    Block::Item(head, criteria.into_iter().chain(alike.flat_map(told_once)).collect())
}

fn told_once(alike: &[Example]) -> Vec<(usize, Line)> {
    let mut lines = example(&alike[0]);
    let others: Vec<_> = alike[1..].iter().map(|other| brief(&other.run, ID_LIMIT)).collect();
    if !others.is_empty() {
        let runs = format!("run{} {}", if others.len() == 1 { "" } else { "s" }, others.join(", "));
        lines.push((1, Tone::Accent.of(runs).dot(Tone::Muted.of("the same"))));
    }
    lines
}

fn unreadable_rows(findings: &Findings) -> Option<Block> {
    let rows = &findings.unreadable_rows;
    let head = Tone::Warning.of("! ").and(Tone::Strong, format!("{} could not be read", counted(rows.count, "row")));
    let mut details: Vec<_> = rows.first.iter().flat_map(example).collect();
    let unlisted = rows.count - rows.first.len() as u64;
    if unlisted > 0 {
        details.push((1, Tone::Muted.of(format!("and {} more", with_separators(unlisted)))));
    }
    (rows.count > 0).then_some(Block::Item(head, details))
}

fn errors(findings: &Findings) -> impl Iterator<Item = Block> {
    findings.errors().map(|(measure, group)| {
        let count = Tone::Plain.of(format!("{}: {}", counted(group.count, "error"), fault_words(group.kind)));
        let head = Tone::Warning.of("! ").then(measure_name(measure, Tone::Strong)).dot(count);
        Block::Item(head, example(&group.first))
    })
}

fn example(example: &Example) -> Vec<(usize, Line)> {
    let origin = example.origin.as_ref().map(ToString::to_string).unwrap_or_default();
    let run = Tone::Accent.of(format!("run {}", brief(&example.run, ID_LIMIT)));
    let head = (1, run.dot(Tone::Muted.of(origin)).dot(Tone::Plain.of(&example.score)));
    let tones = [Tone::Plain].into_iter().chain(std::iter::repeat(Tone::Muted));
    [head].into_iter().chain(tones.zip(example.explanation.lines()).map(|(tone, line)| (2, tone.of(line)))).collect()
}
