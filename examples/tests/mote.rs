//! The example language, end to end.

use std::io::Write;
use std::process::{Command, Stdio};

const TOUR: &str = include_str!("../mote/tour.mote");

/// What the REPL writes to its output and to its errors, and whether it succeeds.
fn repl(input: &str) -> (String, String, bool) {
    repl_with(&[], input)
}

fn repl_with(options: &[&str], input: &str) -> (String, String, bool) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mote"));
    command.args(options);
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
    for options in [&[][..], &["--stress"], &["--stress", "--debug"]] {
        assert_eq!(repl_with(options, TOUR), (expected.clone(), String::new(), true), "{options:?}");
    }
}

#[test]
fn boxes_and_closures_that_do_not_escape_are_not_allocated() {
    let program = "struct Pair { head: any, tail: any }
        fn adder(n: int): fn(int): int { return fn(x: int): int { return x + n } }
        fn boxed(value: any): any { return value }
        fn total(limit: int): int {
            let state = boxed(Pair(0, 0));
            for i in 0..limit { state = Pair(adder(i)((state as Pair).head as int), i) }
            return (state as Pair).head as int
        }
        total(1000)";
    assert_eq!(repl_with(&["--count"], program), ("499500\n".into(), "0 allocations\n".into(), true));
}

#[test]
fn mutual_tail_calls_take_no_stack() {
    let program = "fn odd(n: int): int { return 0 }
        fn even(n: int): int { if n == 0 { return 1 } become odd(n - 1) }
        fn odd(n: int): int { if n == 0 { return 0 } become even(n - 1) }
        even(100000000)";
    assert_eq!(repl(program), ("1\n".into(), String::new(), true));
}

#[test]
fn a_closure_keeps_its_code_while_that_of_others_is_freed() {
    let entries: String = (0..200).map(|n| format!("last = fn(): int {{ return {n} }}\n")).collect();
    let program =
        format!("let first = fn(): int {{ return 1000 }}\nlet last = first\n{entries}first() + last()");
    assert_eq!(repl(&program), ("1199\n".into(), String::new(), true));
}

#[test]
fn a_failed_check_is_reported_and_the_session_goes_on() {
    for (entry, message) in [
        ("path.points[3].x", "index 3 is outside 0..3"),
        ("first_above([5; 2], 5)", "`found` has no value"),
        ("gcd(1, 1) / (1 - 1)", "1 cannot be divided by 0"),
        ("(-9223372036854775807 - 1) % -1", "-9223372036854775808 cannot be divided by -1"),
        ("numbers as int", "the any holds no int"),
        ("throw 1", "an exception was not caught"),
        ("let lost = [0; -1]", "there is no room for -1 elements"),
    ] {
        let (printed, errors, succeeds) = repl(&format!("{TOUR}{entry}\nlength(path) + 1"));
        let message = format!("line {}: {message}", TOUR.lines().count() + 1);
        assert!(errors.starts_with(&message) && printed.ends_with("51\n") && !succeeds, "{errors}{printed}");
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
