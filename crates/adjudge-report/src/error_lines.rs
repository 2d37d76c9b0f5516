//! An error of many lines, such as a traceback or a command's last words, cut to what a summary has room for.

use adjudge_core::text::counted;

use crate::figures::brief;

const FIRST_LINES: usize = 8;
const LAST_LINES: usize = 10;
/// JavaScript lists the innermost frames first.
const FRAMES: usize = 3;

/// Each cut is marked, and no line is longer than `limit`.
pub(crate) fn error_lines(message: &str, limit: usize) -> Vec<String> {
    // Carets underline code, and mean nothing once that has moved.
    let is_blank = |line: &str| line.chars().all(|c| c.is_whitespace() || c == '^' || c == '~');
    let lines: Vec<&str> = message.lines().filter(|line| !is_blank(line)).collect();
    let lines = without_repeated_cause(&lines);
    let is_frame = |line: &&str| line.trim_start().starts_with("at ");
    let is_outer_frame = |index: usize| index >= FRAMES && lines[index - FRAMES..=index].iter().all(is_frame);
    let fits = lines.len() <= FIRST_LINES + LAST_LINES;
    let mut kept: Vec<usize> = (0..lines.len()).filter(|&index| fits || !is_outer_frame(index)).collect();
    if kept.len() > FIRST_LINES + LAST_LINES {
        kept.drain(FIRST_LINES..kept.len() - LAST_LINES);
    }
    let mut shown = Vec::new();
    for (place, &index) in kept.iter().enumerate() {
        shown.push(brief(lines[index], limit));
        let cut = kept.get(place + 1).unwrap_or(&lines.len()) - index - 1;
        shown.extend((cut > 0).then(|| format!("… {} left out", counted(cut as u64, "line"))));
    }
    shown
}

/// A Python error begins with its cause, perhaps with advice added, and its traceback ends with it again.
fn without_repeated_cause<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let Some(again) = lines.iter().rposition(|line| lines[0].starts_with(line)) else { return lines };
    let (before, after) = lines.split_at(again);
    let is_repeat = after.len() <= before.len() && before.iter().zip(after).all(|(one, other)| one.starts_with(other));
    if is_repeat { before } else { lines }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(message: &str) -> String {
        error_lines(message, 100).join("|")
    }

    #[test]
    fn a_cause_of_several_lines_stands_whole_and_once() {
        let cause = "ValueError: 2 errors\nname\n  Field required\nage\n  Not an integer";
        let message = format!("{cause}\nTraceback:\n  File \"a.py\", line 2\n    f(x)\n    ~^^^\n{cause}\n");
        let expected =
            "ValueError: 2 errors|name|Field required|age|Not an integer|Traceback:|File \"a.py\", line 2|f(x)";
        assert_eq!(shown(&message), expected);
        assert_eq!(shown("Retry\nfirst\nRetry\nsecond"), "Retry|first|Retry|second");
        assert_eq!((shown("one line"), shown(" \n")), ("one line".to_owned(), String::new()));
    }

    #[test]
    fn outer_frames_give_way_to_the_message_above_them() {
        let logged: String = (1..=30).map(|number| format!("log {number}\n")).collect();
        let frames: String = (1..=12).map(|number| format!("    at f{number}\n")).collect();
        let lines = shown(&format!("it failed\n{logged}Error: no index\n{frames}Node.js v20"));
        assert!(lines.starts_with("it failed|log 1|"), "{lines}");
        assert!(lines.contains("|log 7|… 18 lines left out|log 26|"), "{lines}");
        assert!(lines.ends_with("|Error: no index|at f1|at f2|at f3|… 9 lines left out|Node.js v20"), "{lines}");
        assert!(shown(&format!("Error: no index\n{frames}")).ends_with("|at f11|at f12"), "a short error stands whole");
    }
}
