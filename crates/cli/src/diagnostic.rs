//! Error messages that show the offending text.
//!
//! Input is bytes: a line may be megabytes long, or not be UTF-8, or hold codes that would command a terminal.
//! So only a short window of the line is shown, with anything unprintable replaced.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use midge_llvm::ReadError;

/// How many columns of a line are shown.
const WIDTH: usize = 160;

/// How many bytes of a message are shown. It may quote a name of any length.
const LONGEST_MESSAGE: usize = 2000;

/// An error that has no place in a file.
pub fn plain(message: &str, notes: &[&str]) -> String {
    let notes = notes.iter().map(|&note| Level::NOTE.message(note));
    render(titled(message).elements(notes))
}

/// A warning.
pub fn warning(message: &str) -> String {
    render(Group::with_title(Level::WARNING.secondary_title(printable(message.as_bytes()))))
}

/// Advice that follows an error.
pub fn help(message: &str) -> String {
    render(Group::with_title(Level::HELP.secondary_title(message)))
}

/// An error in `text`, which is the file called `name`. Bitcode has no lines to show.
pub fn located(name: &str, text: &[u8], error: &ReadError) -> String {
    let ReadError { span, message } = error;
    if midge_llvm::is_bitcode(text) {
        let place = if span.start == 0 { String::new() } else { format!(" byte {}:", span.start) };
        return plain(&format!("{name}:{place} {message}"), &[]);
    }
    let start = span.start.min(text.len());
    let line_start = memchr::memrchr(b'\n', &text[..start]).map_or(0, |newline| newline + 1);
    let line_end = memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |length| start + length);
    let end = span.end.clamp(start, line_end.min(start + WIDTH / 2));

    let [before, culprit, after] =
        [line_start..start, start..end, end..line_end].map(|part| printable(&text[part]));
    let snippet = Snippet::source(format!("{before}{culprit}{after}"))
        .path(name)
        .line_start(error.line_and_column(text).0)
        .annotation(AnnotationKind::Primary.span(before.len()..before.len() + culprit.len()));
    render(titled(message).element(snippet))
}

fn titled(message: &str) -> Group<'static> {
    let shown = &message[..message.floor_char_boundary(LONGEST_MESSAGE)];
    let lines: Vec<_> = shown.lines().map(|line| printable(line.as_bytes())).collect();
    Group::with_title(Level::ERROR.secondary_title(lines.join("\n")))
}

fn render(group: Group<'_>) -> String {
    Renderer::styled().term_width(WIDTH).render(&[group])
}

/// `bytes` as text that cannot command a terminal.
pub fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .replace('\u{feff}', "")
        .replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &[u8], span: std::ops::Range<usize>) -> String {
        anstream::adapter::strip_str(&located("a.ll", text, &ReadError { span, message: "bad".into() }))
            .to_string()
    }

    #[test]
    fn any_span_of_any_bytes_can_be_shown() {
        let text = b"\xef\xbb\xbfa\xc3\xa9\t\r\n\n\xff\x00\x07z\xe2\x82";
        for start in 0..text.len() + 2 {
            for end in 0..text.len() + 2 {
                let message = shown(text, start..end);
                assert!(message.contains("a.ll:") && !message.contains(['\0', '\x07', '\r']), "{message}");
            }
        }
    }

    #[test]
    fn a_long_line_is_cut_but_keeps_its_column() {
        let text = format!("\n{0}culprit{0}", "é".repeat(50_000));
        let message = shown(text.as_bytes(), 100_001..100_008);
        assert!(message.contains("a.ll:2:50001") && message.contains("éculprité"), "{message}");
        assert!(message.contains(" ^^^^^^^") && message.len() < 1000, "{message}");
    }
}
