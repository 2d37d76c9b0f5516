//! Reports as they reach pipes and files. Their layout is pinned in adjudge-report's own tests.

use std::process::Command;

use fake_models::{FakeModels, Reply};
use serde_json::{Value, json};

use crate::live_support::{echo, suite};
use crate::support::{Project, Ran, judge_model};

const FORMATS: [&str; 5] = ["pretty", "json", "junit", "markdown", "github"];
const GREETS: &str = "evaluators:\n  greets: { contains: hello }";

fn one_of_two_fails() -> Project {
    Project::new(GREETS, &[json!({ "output": "hello" }), json!({ "id": "it's $B", "output": "bye" })])
}

#[test]
fn a_judges_words_stay_text_in_every_format() {
    let hostile = "=cmd()\u{1b}[2J\u{7}\n::error::forged\n</failure> <img src=x> @team | ]]>";
    let server = FakeModels::start(move |_| Reply::score(0.1, hostile));
    let suite = judge_model(&server) + "evaluators:\n  kind: { judge: { criteria: Is kind., model: judge } }";
    let project = Project::new(&suite, &[json!({ "id": "-1+A1", "input": "q", "output": "a" })]);
    assert_eq!(project.test(&["--results", "results.csv"]).of("kind")[0]["reasoning"], hostile);
    let csv = project.read("results.csv");
    assert!(csv.contains("\n'-1+A1,") && csv.contains(",\"'=cmd()"), "{csv}");

    let report = |format| {
        let text = project.run(&["test", "--reporter", format]).expect(1, &["forged", "u{1b}"]).stdout;
        assert!(!text.contains(['\u{1b}', '\u{7}']), "{text}");
        text
    };
    assert!(report("pretty").contains("--run='-1+A1'"));
    assert_eq!(report("junit").matches("</failure>").count(), 2, "one for the run, and one for the gate");
    let markdown = report("markdown");
    assert!(!markdown.contains("<img") && !markdown.contains("@team"), "{markdown}");
    let github = report("github");
    assert!(
        github.contains("\n::error file=runs.jsonl,line=1,title=kind failed on run -1+A1::Is kind.%0A"),
        "{github}"
    );
    assert!(!github.lines().any(|line| line.trim_start().starts_with("::error::forged")), "{github}");
}

#[test]
fn no_other_failure_or_error_in_a_summary_quotes_what_a_pii_check_masked() {
    let rows = [json!({ "output": "SSN 123-45-6789" }), json!({ "output": "Goodbye" })];
    let recorded = Project::new(&format!("{GREETS}\n  no_pii: {{ pii: {{}} }}\n  errs: {{ expr: output }}"), &rows);
    let server = FakeModels::start(echo);
    let tests = "
  - { <<: *test, name: leaks, vars: { q: SSN 123-45-6789 }, expect: &greets { pii: {}, output: { contains: [hello] } } }
  - { <<: *test, name: leaves, vars: { q: Goodbye }, expect: *greets }
evaluators: { errs: { expr: output } }";
    for project in [recorded, suite(&server, tests)] {
        for format in ["pretty", "markdown", "github"] {
            let printed = project.run(&["test", "--reporter", format]).stdout;
            assert!(["errs", "withheld", "Goodbye", "SSN 12"].iter().all(|text| printed.contains(text)), "{printed}");
            assert!(!printed.contains("45-6789"), "{printed}");
        }
    }
}

#[test]
fn what_a_pii_check_masked_is_in_no_report() {
    let rows = [json!({ "output": "Write to jane.roe@example.com" })];
    let project = Project::new("evaluators:\n  no_pii: { pii: {} }", &rows);
    for format in FORMATS {
        let ran = project.run(&["test", "--reporter", format, "--results", "results.csv"]).expect(1, &["no_pii"]);
        assert!(!(ran.stdout + &project.read("results.csv")).contains("jane.roe@"), "{format}");
    }
}

#[test]
fn large_reports_arrive_whole_through_a_pipe() {
    let rows: Vec<Value> = (0..3000).map(|n| json!({ "model": format!("m{}", n % 100), "output": "bye" })).collect();
    let more: String = (0..4).map(|n| format!("\n  says_{n}: {{ contains: bye }}")).collect();
    let project = Project::new(&format!("{GREETS}{more}"), &rows);
    let json = project.run(&["test", "--reporter", "json"]);
    assert!(json.stdout.len() > 2 * 65_536, "{}", json.stdout.len());
    assert_eq!(json.json()["groups"].as_array().unwrap().len(), 100);
    let junit = project.run(&["test", "--reporter", "junit"]).stdout;
    assert_eq!(junit.matches(r#"classname="runs""#).count(), 3000);
    assert!(junit.ends_with("</testsuites>\n"));
}

#[test]
fn a_reader_that_leaves_changes_neither_the_exit_code_nor_the_files() {
    let project = Project::new(GREETS, &vec![json!({ "output": "bye" }); 3000]);
    for format in FORMATS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(&["test", "--reporter", format, "--results", "results.jsonl"]);
        let ran = Ran::from(command.stdout(writer).output().unwrap());
        assert_eq!((ran.code, ran.stderr.as_str()), (1, ""), "{format}");
        assert_eq!(project.read("results.jsonl").lines().count(), 3000);
    }
}

#[test]
fn colour_stays_out_of_pipes_and_files_and_yields_to_no_color() {
    let project = one_of_two_fails();
    let has_colour = |environment: &[(&str, &str)]| {
        let mut command = project.command(&["test", "--out", "pretty=summary.txt"]);
        let ran = Ran::from(command.envs(environment.iter().copied()).output().unwrap()).expect(1, &["Failed"]);
        assert_eq!(ran.stderr, "", "no progress without a terminal");
        assert!(!project.read("summary.txt").contains('\u{1b}'));
        ran.stdout.contains('\u{1b}')
    };
    assert!(!has_colour(&[]));
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn the_suggested_commands_open_the_first_failure() {
    let project = one_of_two_fails();
    project.write(
        "other file.yaml",
        format!("adjudge: 1\ndatasets: [{{ name: a, file: a.jsonl }}, {{ name: b, file: runs.jsonl }}]\n{GREETS}"),
    );
    project.write("a.jsonl", json!({ "id": "it's $B", "output": "hello" }).to_string());
    let summary = project.run(&["test", "-c", "other file.yaml"]).stdout;
    let follow = |command: &str| {
        let arguments = summary.lines().find_map(|line| line.strip_prefix(&format!("  adjudge {command} "))).unwrap();
        let words = Command::new("sh").arg("-c").arg(format!("printf '%s\\n' {command} {arguments}")).output().unwrap();
        project.run(&String::from_utf8(words.stdout).unwrap().lines().collect::<Vec<_>>())
    };
    follow("show").expect(0, &["Run it's $B · runs.jsonl:2 · failed", "bye"]);
    follow("try").expect(1, &["runs.jsonl:2", "✗ greets"]);
}

#[test]
fn try_is_not_suggested_for_runs_from_standard_input() {
    let project = Project::new("evaluators:\n  a: { contains: a }", &[json!({ "output": "b" })]);
    project.run(&["test", "--data", "runs.jsonl"]).expect(1, &["adjudge show", "adjudge try"]);
    let piped = project.run_with_stdin(&["test", "--data", "-"], project.read("runs.jsonl").as_bytes());
    let printed = piped.expect(1, &["adjudge show"]).stdout;
    assert!(!printed.contains("adjudge try"), "{printed}");
}
