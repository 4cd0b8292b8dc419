//! The passes that can grow a function hold back in one that cares for size.

use std::sync::Arc;

use midge_driver::{Optimizer, Options, Pipeline, RemarkLog};
use midge_transforms::remark::Outcome;
use midge_transforms::size::{self, Goal};

/// Whether `pass` does its job on `text` when the functions are for speed, to be small, and to be the smallest.
fn acts(pass: &str, text: &str) -> [bool; 3] {
    [Goal::Speed, Goal::Small, Goal::Smallest].map(|goal| {
        let (mut module, log) =
            (midge_llvm::read(text.as_bytes()).unwrap(), Arc::new(RemarkLog::new(Vec::new())));
        size::favour(&mut module, goal);
        let options =
            Options { pipeline: Pipeline::parse(pass).unwrap(), verify_each: true, ..Options::default() };
        let statistics = Optimizer::new(options).with_observer(log.clone()).optimize(&mut module).unwrap();
        match pass {
            "loop-rotate" | "jump-threading" => statistics.runs.iter().any(|&(_, changes)| changes > 0),
            // The others also report a change when they only give a loop its form, or a call its attributes.
            _ => log.take().iter().any(|remark| remark.outcome == Outcome::Done),
        }
    })
}

/// So many stores, which nothing can remove.
fn stores(count: usize) -> String {
    "store volatile i32 0, ptr %p\n".repeat(count)
}

#[test]
fn inlining_takes_ever_smaller_callees() {
    let module = |count| {
        format!(
            "define void @callee(ptr %p) {{ {} ret void }}
            define void @caller(ptr %p) {{ call void @callee(ptr %p) ret void }}",
            stores(count)
        )
    };
    assert_eq!(acts("inline", &module(7)), [true, true, true]);
    assert_eq!(acts("inline", &module(8)), [true, true, false]);
    assert_eq!(acts("inline", &module(12)), [true, false, false]);
}

#[test]
fn rotation_copies_ever_shorter_headers() {
    let module = |count| {
        format!(
            "define void @f(ptr %p, i32 %n) {{
            entry: br label %test
            test:
              %i = phi i32 [ 0, %entry ], [ %next, %body ]
              {}
              %more = icmp slt i32 %i, %n
              br i1 %more, label %body, label %exit
            body:
              %next = add i32 %i, 1
              store volatile i32 %i, ptr %p
              br label %test
            exit: ret void
            }}",
            stores(count)
        )
    };
    assert_eq!(acts("loop-rotate", &module(1)), [true, true, false]);
    assert_eq!(acts("loop-rotate", &module(8)), [true, false, false]);
}

#[test]
fn threading_copies_only_the_shortest_tests() {
    let module = |count| {
        format!(
            "define i32 @f(ptr %p, i1 %a, i1 %b) {{
            entry: br i1 %a, label %known, label %test
            known: br label %test
            test:
              %flag = phi i1 [ %b, %entry ], [ true, %known ]
              {}
              br i1 %flag, label %yes, label %no
            yes: ret i32 1
            no: ret i32 0
            }}",
            stores(count)
        )
    };
    assert_eq!(acts("jump-threading", &module(2)), [true, true, true]);
    assert_eq!(acts("jump-threading", &module(3)), [true, false, false]);
}

#[test]
fn loops_are_not_copied() {
    for (pass, text) in [
        ("loop-peel", include_str!("passes/loop-peel/settling.ll")),
        ("irce", include_str!("passes/irce/checks.ll")),
        ("simple-loop-unswitch", include_str!("passes/simple-loop-unswitch/two-versions.ll")),
        ("loop-vectorize", include_str!("passes/loop-vectorize/overlap.ll")),
    ] {
        assert_eq!(acts(pass, text), [true, false, false], "{pass}");
    }
}
