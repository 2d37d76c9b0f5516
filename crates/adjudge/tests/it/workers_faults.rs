//! Whatever Python does costs one result, and leaves no process behind.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::code_support::{assert_fault, column, outputs, with_scorer};
use crate::support::{Evaluated, Project, signal, wait_until};

/// Runs each output as code.
const OBEDIENT: &str = "import ctypes, os, subprocess, sys, time
def evaluate(event):
    scope = {**globals(), 'result': True}
    exec(event.output, scope)
    return scope['result']
";

/// Starts two processes, one in a session of its own, and lists them with the worker and its parent.
const STARTS_PROCESSES: &str =
    "started = [subprocess.Popen(['sleep', '600'], start_new_session=new) for new in (False, True)]
open('listing', 'w').write(' '.join(map(str, [p.pid for p in started] + [os.getpid(), os.getppid()])))
os.rename('listing', 'pids')
";

fn project(options: &str, rows: &[Value]) -> Project {
    with_scorer(&format!("evaluators:\n  a: {{ code: scorer.py, {options} }}"), rows, OBEDIENT)
}

/// The run is number 100 of 200, so that it shares a batch. Every other must pass, with only its own prints.
fn among_neighbours(options: &str, code: &str) -> Evaluated {
    let row = |n| json!({ "output": if n == 100 { code.to_owned() } else { format!("print({n})") } });
    let evaluated = project(options, &(0..200).map(row).collect::<Vec<_>>()).test(&[]);
    for (n, result) in evaluated.of("a").into_iter().enumerate().filter(|(n, _)| *n != 100) {
        assert_eq!((&result["passed"], &result["printed"]), (&json!(true), &json!(format!("{n}\n"))), "{result}");
    }
    evaluated
}

fn wait_until_all_ended(project: &Project) {
    for pid in project.read("pids").split(' ') {
        let probe = || Command::new("sh").args(["-c", &format!("kill -0 {pid}")]).stderr(Stdio::null()).status();
        wait_until(|| !probe().unwrap().success());
    }
}

#[test]
fn a_crash_or_exit_costs_one_result() {
    for (code, kind, words) in [
        ("ctypes.string_at(0)", "crashed", "SIGSEGV"),
        ("os._exit(0)", "crashed", "exit status: 0"),
        ("if os.fork(): os._exit(4)\ntime.sleep(600)", "crashed", "exit status: 4"),
        ("sys.exit(3)", "code", "sys.exit(3)"),
        ("raise KeyboardInterrupt", "code", "KeyboardInterrupt"),
        ("def f(): f()\nf()", "code", "RecursionError"),
        ("input()", "code", "EOFError"),
    ] {
        let evaluated = among_neighbours("", &format!("print('before')\n{code}"));
        assert_fault(&evaluated, "a", 100, kind, &[words]);
        assert_eq!(evaluated.of("a")[100]["printed"], "before\n");
    }
}

#[test]
fn a_run_that_closes_its_output_leaves_its_neighbours_theirs() {
    for code in [
        "sys.stdout.close()",
        "import io; sys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
        "import io; sys.stdout = io.TextIOWrapper(sys.stdout.detach())",
    ] {
        assert_eq!(among_neighbours("", code).of("a")[100]["passed"], true);
    }
}

#[test]
fn an_endless_loop_costs_one_result() {
    for code in ["while True: pass", "while True: print('x' * 1000)"] {
        let evaluated = among_neighbours("timeoutMs: 2000", code);
        assert_fault(&evaluated, "a", 100, "timeout", &["2s", "timeoutMs"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_runaway_allocation_costs_one_result() {
    let evaluated = among_neighbours("", "held = []\nwhile True: held.append(bytes(10**8))");
    assert_fault(&evaluated, "a", 100, "limit", &["out of memory"]);
}

#[test]
fn a_flood_of_prints_is_cut_and_its_score_stands() {
    let evaluated = among_neighbours("", "sys.stderr.write('x' * 10**7)");
    let flooded = evaluated.of("a")[100];
    assert_eq!(flooded["passed"], true);
    assert!(flooded["printed"].as_str().unwrap().len() < 66_000);
    assert!(flooded["printed"].as_str().unwrap().ends_with("x\n[9934464 more bytes were printed]\n"));
}

#[test]
fn what_is_printed_in_any_way_is_no_result() {
    let code = r#"os.write(1, b'{"returned": false}\n\xff'); subprocess.run(['echo', 'child']); sys.stdout = None"#;
    let result = among_neighbours("", code).of("a")[100].clone();
    assert_eq!(
        (&result["passed"], &result["printed"]),
        (&json!(true), &json!("{\"returned\": false}\n\u{fffd}child\n"))
    );
}

#[test]
fn a_value_that_cannot_be_sent_is_a_fault_that_names_its_key() {
    for (value, kind, words) in [
        ("{'score': float('nan')}", "invalid_value", "NaN for `score`"),
        ("float('-inf')", "invalid_value", "infinity"),
        ("{'score': 1, 'reasoning': {1}}", "invalid_value", "for `reasoning`"),
        ("{'score': 1, 'reasoning': 'x' * 10**8}", "limit", "64 MiB"),
    ] {
        assert_fault(&among_neighbours("", &format!("result = {value}")), "a", 100, kind, &[words]);
    }
}

#[test]
fn a_traceback_holds_only_the_users_frames() {
    let source =
        "from adjudge import tools\ndef inner():\n  tools.llm(prompt='x')\nasync def evaluate(event):\n  inner()\n";
    let evaluated = with_scorer("evaluators:\n  a: { code: scorer.py }", &outputs(&["x"]), source).test(&[]);
    assert_fault(&evaluated, "a", 0, "code", &["ToolNotAllowed", "line 5, in evaluate", "line 3, in inner"]);
    let error = &column(&evaluated, "a", "error")[0];
    assert_eq!(error["message"].as_str().unwrap().matches("  File ").count(), 2, "{error}");
}

#[test]
fn the_summary_keeps_a_traceback_on_its_lines_and_names_the_cause_once() {
    let source = "def evaluate(event):\n    return len(event.output) / 0 > 1\n";
    let project = with_scorer("evaluators:\n  a: { code: scorer.py }", &outputs(&["x"]), source);
    let printed = project.run(&["test"]).stdout;
    let lines: Vec<&str> = printed.lines().map(str::trim).skip_while(|line| !line.starts_with("ZeroDiv")).collect();
    assert_eq!(lines[..2], ["ZeroDivisionError: division by zero", "Traceback (most recent call last):"], "{printed}");
    assert!(lines.contains(&"return len(event.output) / 0 > 1"), "{printed}");
    assert_eq!((printed.matches("division by zero").count(), printed.contains('^')), (1, false), "{printed}");
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_outlives_the_command() {
    for (rest, mark) in [("", "P"), ("while True: pass", "E"), ("os._exit(1)", "E")] {
        let project = project("timeoutMs: 2000", &outputs(&[&format!("{STARTS_PROCESSES}{rest}")]));
        assert_eq!(project.test(&[]).marks("a"), mark);
        wait_until_all_ended(&project);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_or_file_outlives_a_killed_adjudge() {
    let endless = format!("{STARTS_PROCESSES}while True: pass");
    for (name, while_loading) in [("KILL", false), ("KILL", true), ("INT", false)] {
        let project = project("", &outputs(&[&endless]));
        if while_loading {
            project.write("scorer.py", format!("{OBEDIENT}{endless}"));
        }
        std::fs::create_dir(project.path("temporary")).unwrap();
        let mut adjudge = project.command(&["test"]).env("TMPDIR", project.path("temporary")).spawn().unwrap();
        wait_until(|| project.path("pids").exists());
        signal(&adjudge, name);
        adjudge.wait().unwrap();
        wait_until_all_ended(&project);
        wait_until(|| std::fs::read_dir(project.path("temporary")).unwrap().count() == 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn sandbox_is_refused_on_a_kernel_without_landlock() {
    // A seccomp filter that answers Landlock's first call, number 444, with ENOSYS.
    let without_landlock = r#"import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0 and prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])"#;
    let project = project("sandbox: true", &outputs(&["pass"]));
    let mut command = Command::new("python3");
    command.args(["-c", without_landlock, env!("CARGO_BIN_EXE_adjudge"), "test", "--allow-code"]);
    let ran = crate::support::Ran::from(command.current_dir(project.path("")).output().unwrap());
    ran.expect(2, &["cannot be enforced", "Landlock"]);
}
