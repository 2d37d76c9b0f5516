//! An evaluation as one file that needs no other.

use std::io::{self, Write};

use adjudge_core::text::with_separators;
use adjudge_core::{Evaluation, Measure, RunVerdict, ScoredRun};
use askama::Template;

use super::{Badge, Html, STYLESHEET, ShownResult, brief, conversation};
use crate::findings::Findings;
use crate::page::html::draw;
use crate::{Output, Presentation, Report, personal_data, summary, with_runs_seen};

pub(crate) struct HtmlReport {
    measures: Vec<Measure>,
    findings: Findings,
    presentation: Presentation,
    fell_short: Shelf,
    others: Shelf,
    out: Output,
}

/// The first runs of a kind, as long as there is room.
struct Shelf {
    heading: &'static str,
    seen: u64,
    runs: Vec<Html>,
    most_runs: usize,
    bytes_left: usize,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Document<'a> {
    evaluation: &'a Evaluation,
    summary: Html,
    shelves: [&'a Shelf; 2],
}

#[derive(Template)]
#[template(path = "report_run.html")]
struct FoldedRun<'a> {
    run: &'a ScoredRun,
    results: Vec<ShownResult<'a>>,
    /// None where it holds personal data, which a report that is passed around must not spread.
    conversation: Option<Html>,
}

impl HtmlReport {
    pub(crate) fn new(measures: &[Measure], presentation: &Presentation, out: Output) -> Self {
        let shelf =
            |heading, most_runs, bytes_left| Shelf { heading, seen: 0, runs: Vec::new(), most_runs, bytes_left };
        Self {
            measures: measures.to_vec(),
            findings: Findings::new(measures),
            presentation: presentation.clone(),
            fell_short: shelf("Runs that failed or errored", 100, 8 << 20),
            others: shelf("Other runs", 20, 2 << 20),
            out,
        }
    }
}

impl Report for HtmlReport {
    fn run(&mut self, run: &ScoredRun) -> io::Result<()> {
        self.findings.add(run);
        let shelf = match run.verdict {
            RunVerdict::Failed | RunVerdict::Errored => &mut self.fell_short,
            RunVerdict::Passed | RunVerdict::Skipped => &mut self.others,
        };
        shelf.seen += 1;
        if shelf.runs.len() < shelf.most_runs && shelf.bytes_left > 0 {
            let results = ShownResult::all_of(run, &self.measures);
            let conversation = (!personal_data::is_found_in(run, &self.measures)).then(|| conversation(&run.run));
            let folded = Html::of(&FoldedRun { run, results, conversation });
            shelf.bytes_left = shelf.bytes_left.saturating_sub(folded.0.len());
            shelf.runs.push(folded);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, evaluation: &Evaluation) -> io::Result<()> {
        let evaluation = &*with_runs_seen(evaluation, self.findings.runs);
        let mut page = summary::verdict_first(evaluation, &self.findings);
        page.extend(summary::next::commands(evaluation, &self.findings, &self.presentation));
        Document { evaluation, summary: draw(&page), shelves: [&self.fell_short, &self.others] }
            .write_into(&mut self.out)?;
        self.out.flush()
    }
}

impl Shelf {
    fn extent(&self) -> String {
        match self.runs.len() as u64 {
            shown if shown < self.seen => format!("The first {shown} of {}", with_separators(self.seen)),
            all => all.to_string(),
        }
    }
}
