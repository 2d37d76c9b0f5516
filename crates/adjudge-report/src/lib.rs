//! Summaries and results as terminal text, JSON, JUnit, Markdown, HTML and CSV.

mod agent_tests;
mod baselines;
mod calibration;
mod comparison;
mod digest;
mod error_lines;
mod figures;
mod findings;
mod github;
mod history;
pub mod html;
mod json;
mod junit;
mod page;
mod personal_data;
mod progress;
mod result_row;
mod results;
mod run_page;
mod shell;
mod summary;
mod usage;

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use adjudge_core::{Evaluation, EvaluationVerdict, Measure, RunCounts, ScoredRun};

pub use crate::baselines::{BaselineRow, write_baselines};
pub use crate::calibration::{Calibrated, write_calibration};
pub use crate::comparison::write_comparison;
use crate::digest::Digest;
pub use crate::history::write_history;
pub use crate::progress::Progress;
pub use crate::result_row::ResultRow;
pub use crate::run_page::{write_runs, write_trial};
pub use crate::shell::shell_word;
pub use crate::summary::compliance::write_compliance;
pub use crate::summary::corrected::{how_corrected, why_no_kappa};
pub use crate::usage::write_forecast;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Always holds colour codes; the stream strips them where they are not wanted.
    Pretty,
    Json,
    Junit,
    Markdown,
    Html,
    Github,
    ResultsJsonl,
    ResultsCsv,
}

#[derive(Debug, Clone, Default)]
pub struct Presentation {
    /// The terminal's columns, or 0 when there is no terminal.
    pub width: usize,
    /// Appended to suggested commands, such as ` -c other.yaml`.
    pub command_suffix: String,
    /// Appended to a suggested `try` as well, such as ` --data other.jsonl`.
    pub try_suffix: String,
    /// Runs came from standard input, where `try` would not find them again.
    pub read_stdin: bool,
}

pub trait Report: Send {
    /// Runs arrive in input order, live or from the store.
    fn run(&mut self, run: &ScoredRun) -> io::Result<()>;

    /// Writes what is left, and flushes.
    fn finish(self: Box<Self>, evaluation: &Evaluation) -> io::Result<()>;
}

type Output = BufWriter<Box<dyn Write + Send>>;

pub fn report(
    format: Format,
    measures: &[Measure],
    presentation: &Presentation,
    out: Box<dyn Write + Send>,
) -> Box<dyn Report> {
    let out = BufWriter::with_capacity(64 * 1024, out);
    match format {
        Format::Pretty => Box::new(Digest::new(summary::write_pretty, measures, presentation, out)),
        Format::Markdown => Box::new(Digest::new(summary::write_markdown, measures, presentation, out)),
        Format::Github => Box::new(Digest::new(github::write, measures, presentation, out)),
        Format::Json => Box::new(json::Json::new(measures, out)),
        Format::Html => Box::new(html::report::HtmlReport::new(measures, presentation, out)),
        Format::Junit => Box::new(junit::Junit::new(measures, out)),
        Format::ResultsJsonl => Box::new(results::Jsonl::new(measures, out)),
        Format::ResultsCsv => Box::new(results::Csv::new(measures, out)),
    }
}

/// A killed process stored runs, but never their summary.
fn with_runs_seen(evaluation: &Evaluation, runs: RunCounts) -> Cow<'_, Evaluation> {
    let mut evaluation = Cow::Borrowed(evaluation);
    if evaluation.verdict == EvaluationVerdict::Unfinished && evaluation.tally.runs.total == 0 {
        evaluation.to_mut().tally.runs = runs;
    }
    evaluation
}
