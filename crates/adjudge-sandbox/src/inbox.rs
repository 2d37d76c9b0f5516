//! What a child has sent, cut into frames. The user's code can write anything there.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use adjudge_core::{Fault, FaultKind, json_size};

use crate::protocol::{Frame, MAX_FRAME_BYTES};

#[derive(Default)]
pub(crate) struct Inbox {
    pub(crate) bytes: Vec<u8>,
    /// No more bytes will come.
    pub(crate) closed: bool,
    /// How much has been made into frames, and how much is known to hold no further line break.
    parsed: usize,
    searched: usize,
}

impl Inbox {
    /// None until a whole frame is there. A fault means that the child is lost.
    pub(crate) fn next(&mut self) -> Result<Option<Frame>, Fault> {
        while let Some(length) = memchr::memchr(b'\n', &self.bytes[self.searched..]) {
            let line = &self.bytes[self.parsed..self.searched + length];
            self.parsed = self.searched + length + 1;
            self.searched = self.parsed;
            json_size::check(line).map_err(|error| unusable(FaultKind::Limit, &error))?;
            match serde_json::from_slice(line) {
                Ok(Frame::Exited(status)) => {
                    let status = ExitStatus::from_raw(status);
                    return Err(Fault::new(FaultKind::Crashed, format!("{ENDED} ({status})")));
                }
                Ok(frame) => return Ok(Some(frame)),
                // A child that died while writing. Its parent's report follows.
                Err(error) if error.is_eof() => {}
                Err(error) => return Err(unusable(FaultKind::InvalidValue, &error)),
            }
        }
        self.bytes.drain(..std::mem::take(&mut self.parsed));
        self.searched = self.bytes.len();
        if self.bytes.len() > MAX_FRAME_BYTES {
            let message = format!("the code returned or sent more than {} MiB at once", MAX_FRAME_BYTES >> 20);
            return Err(Fault::new(FaultKind::Limit, message));
        }
        if self.closed { Err(Fault::new(FaultKind::Crashed, ENDED)) } else { Ok(None) }
    }
}

const ENDED: &str = "the code's process ended without a result";

/// The parser's message may quote all that it was given.
fn unusable(kind: FaultKind, cause: &impl ToString) -> Fault {
    Fault::new(
        kind,
        format!("what the code sent is unusable: {}", adjudge_core::text::excerpt(&cause.to_string(), 300)),
    )
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LINES: [&str; 8] = [
        r#"{"returned":[1,"é\n"]}"#,
        r#""stopped""#,
        r#"{"ready":{"pid":7}}"#,
        r#"{"call":{"id":1,"name":"llm","arguments":{}}}"#,
        r#"{"list":{"id":18446744073709551615}}"#,
        r#"{"fault":{"kind":"code","message":"no"}}"#,
        r#"{"loaded":{"function":"score","reads_output":true,"local_imports":[],"arguments":["trace"]}}"#,
        r#"{"exited":-2147483648}"#,
    ];

    /// Every frame up to the fault that ends them, when the bytes arrive so many at a time.
    fn received(bytes: &[u8], size: usize) -> (Vec<String>, Fault) {
        let (mut inbox, mut chunks, mut frames) = (Inbox::default(), bytes.chunks(size), Vec::new());
        loop {
            match inbox.next() {
                Ok(Some(frame)) => frames.push(serde_json::to_string(&frame).unwrap()),
                Ok(None) => match chunks.next() {
                    Some(chunk) => inbox.bytes.extend(chunk),
                    None => inbox.closed = true,
                },
                Err(fault) => return (frames, fault),
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn whole_frames_arrive_as_sent_and_a_cut_one_is_none(
            lines in vec(select(&LINES[..7]), 0..6), last in select(&LINES[..]), cut: prop::sample::Index, size in 1..40usize,
        ) {
            let whole: String = lines.iter().map(|line| format!("{line}\n")).collect();
            let stream = [whole.as_bytes(), &last.as_bytes()[..cut.index(last.len())], b"\n{\"exited\":9}\n"].concat();
            let (frames, fault) = received(&stream, size);
            prop_assert_eq!(frames, lines);
            prop_assert_eq!(fault.kind, FaultKind::Crashed, "{}", fault);
        }

        #[test]
        fn damaged_bytes_mean_the_same_wherever_a_read_ends(
            lines in vec(select(&LINES[..]), 1..6), damage in vec(any::<(prop::sample::Index, u8)>(), 0..4), size in 1..40usize,
        ) {
            let mut stream = (lines.join("\n") + "\n").into_bytes();
            for (at, byte) in damage {
                *at.get_mut(&mut stream) = byte;
            }
            prop_assert_eq!(received(&stream, size), received(&stream, stream.len()));
        }
    }
}
