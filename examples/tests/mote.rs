//! The example language, end to end.

use std::io::Write;
use std::process::{Command, Stdio};

const TOUR: &str = include_str!("../mote/tour.mote");

/// What the REPL writes to its output and to its errors, and whether it succeeds.
fn repl(input: &str) -> (String, String, bool) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mote"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (printed, errors, output.status.success())
}

#[test]
fn the_tour_prints_what_its_comments_say() {
    let comments = TOUR.lines().filter_map(|line| line.split_once("  // "));
    let expected: String = comments.map(|(_, result)| format!("{result}\n")).collect();
    assert_eq!(repl(TOUR), (expected, String::new(), true));
}

#[test]
fn a_failed_check_is_reported_and_the_session_goes_on() {
    for (entry, message) in [
        ("path.points[3].x", "index 3 is outside 0..3"),
        ("first_above([5; 2], 5)", "`found` has no value"),
        ("gcd(1, 1) / (1 - 1)", "1 cannot be divided by 0"),
        ("(-9223372036854775807 - 1) % -1", "-9223372036854775808 cannot be divided by -1"),
        ("let lost = [0; -1]", "there is no room for -1 elements"),
    ] {
        let (printed, errors, succeeds) = repl(&format!("{TOUR}{entry}\nlength(path) + 1"));
        assert!(errors.starts_with(message) && printed.ends_with("51\n") && !succeeds, "{errors}{printed}");
    }
}

#[test]
fn a_mistake_is_reported_with_its_line_and_defines_nothing() {
    let deep = "(".repeat(5000);
    for (entry, message) in [
        ("fn one(): int { return [1; 1] }", "expected int, not [int]"),
        ("fn one() { }", "`one` cannot change its type"),
        ("fn one(): int { if 1 { return 2 } }", "can reach its end without returning a value"),
        ("fn two(): int { return three() }", "`three` is not a function"),
        ("for i in 0..3 { i = 1 }", "a temporary is not in memory"),
        ("99999999999999999999", "number too large"),
        ("1 § 2", "expected `;`, not `§`"),
        (&deep, "nested too deeply"),
    ] {
        let (printed, errors, _) = repl(&format!("fn one(): int {{ return 1 }}\n{entry}\none()"));
        assert!(errors.starts_with("line 2: ") && errors.contains(message) && printed == "1\n", "{errors}");
    }
    assert_eq!(repl("if 1 {").1.lines().next(), Some("Error: the input ends inside a block"));
}
