//! Shapes in which many values meet many edges, which tempt a pass to give each value a phi entry for each edge.

use super::{PERSONALITY, Shape, steps};

pub const SHAPES: &[Shape] = &[
    ("empty-block-before-phis", 3000, empty_block_before_phis),
    ("ladder-of-empty-blocks", 4000, ladder_of_empty_blocks),
    ("variables-at-one-label", 1500, |text, n| variables_at_labels(text, n, |_| 0)),
    ("variables-down-a-ladder", 1500, |text, n| variables_at_labels(text, n, |i| i)),
    ("checked-variables", 1500, checked_variables),
    ("jumps-into-loops", 1500, jumps_into_loops),
    ("calls-before-a-pad-of-phis", 3000, calls_before_a_pad_of_phis),
    ("unrolling-before-phis", 1000, unrolling_before_phis),
];

/// Ends a block with a switch that leads to `w0` and each later `w` below `n`.
fn fork(text: &mut String, n: usize) {
    put!(text, "  switch i32 %x, label %w0 [");
    (1..n).for_each(|i| put!(text, "    i32 {i}, label %w{i}"));
    put!(text, "  ]");
}

/// The phis `%v0` and so on, each of which takes its number from `first` and `%x` from `second`.
fn phis(text: &mut String, n: usize, first: &str, second: &str) {
    (0..n).for_each(|i| put!(text, "  %v{i} = phi i32 [ {i}, %{first} ], [ %x, %{second} ]"));
}

/// Uses those phis, and ends the function.
fn use_phis(text: &mut String, n: usize) {
    (0..n).for_each(|i| put!(text, "  call void @use(i32 %v{i})"));
    put!(text, "  ret void\n}}");
}

/// Many ways meet in an empty block, which leads to as many phis.
fn empty_block_before_phis(text: &mut String, n: usize) {
    put!(text, "define void @f(i32 %x, i1 %c) {{\nentry:\n  br i1 %c, label %fork, label %join\nfork:");
    fork(text, n);
    (0..n).for_each(|i| put!(text, "w{i}:\n  call void @use(i32 {i})\n  br label %empty"));
    put!(text, "empty:\n  br label %join\njoin:");
    phis(text, n, "empty", "entry");
    use_phis(text, n);
}

/// Each case leads to an empty block, which falls into the next.
fn ladder_of_empty_blocks(text: &mut String, n: usize) {
    put!(text, "define void @f(i32 %x) {{");
    fork(text, n);
    for (i, next) in steps(n) {
        put!(text, "w{i}:\n  call void @use(i32 {i})\n  br label %e{i}\ne{i}:\n  br label %e{next}");
    }
    put!(text, "e{n}:\n  ret void\n}}");
}

/// Each variable starts as zero and is then assigned. If that fails, control goes to the `label` for that variable, and
/// falls from there to the end, where all are read.
fn variables_at_labels(text: &mut String, n: usize, label: fn(usize) -> usize) {
    put!(text, "define void @f() {{");
    (0..n).for_each(|i| put!(text, "  %s{i} = alloca i32\n  store i32 0, ptr %s{i}"));
    assignments(text, n, label);
    (0..n).for_each(|i| put!(text, "  %v{i} = load i32, ptr %s{i}"));
    use_phis(text, n);
}

fn assignments(text: &mut String, n: usize, label: fn(usize) -> usize) {
    put!(text, "  br label %b0");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{i} = call i32 @get()\n  store i32 %x{i}, ptr %s{i}");
        put!(text, "  %c{i} = icmp eq i32 %x{i}, 7\n  br i1 %c{i}, label %e{}, label %b{next}", label(i));
    }
    put!(text, "b{n}:\n  ret void");
    steps(label(n - 1))
        .for_each(|(i, next)| put!(text, "e{next}:\n  call void @use(i32 {i})\n  br label %e{i}"));
    put!(text, "e0:");
}

/// The same, where a front end asks of each variable whether it has been assigned.
fn checked_variables(text: &mut String, n: usize) {
    put!(text, "declare i1 @midge.assigned(ptr)\ndefine void @f() {{");
    (0..n).for_each(|i| put!(text, "  %s{i} = alloca i32"));
    assignments(text, n, |_| 0);
    (0..n).for_each(|i| {
        put!(text, "  %a{i} = call i1 @midge.assigned(ptr %s{i})\n  %v{i} = zext i1 %a{i} to i32")
    });
    use_phis(text, n);
}

/// A coroutine, whose switch resumes it in the middle of any of its loops. Threading copies the test of each.
fn jumps_into_loops(text: &mut String, n: usize) {
    put!(text, "define void @f(i32 %x) {{\nentry:");
    fork(text, n);
    for (i, next) in steps(n) {
        let start = i.checked_sub(1).map_or(String::new(), |before| format!(", [ 0, %t{before} ]"));
        put!(text, "t{i}:\n  %i{i} = phi i32 [ %k{i}, %w{i} ]{start}\n  %c{i} = icmp slt i32 %i{i}, 5");
        put!(
            text,
            "  br i1 %c{i}, label %b{i}, label %t{next}\nb{i}:\n  call void @use(i32 %i{i})\n  br label %w{i}"
        );
        put!(text, "w{i}:\n  %j{i} = phi i32 [ %x, %entry ], [ %i{i}, %b{i} ]");
        put!(text, "  %k{i} = add i32 %j{i}, 1\n  br label %t{i}");
    }
    put!(text, "t{n}:\n  ret void\n}}");
}

/// A function of many calls must be inlined at an invoke whose pad has as many phis.
fn calls_before_a_pad_of_phis(text: &mut String, n: usize) {
    put!(text, "define internal void @callee() alwaysinline {{");
    (0..n).for_each(|i| put!(text, "  call void @use(i32 {i})"));
    put!(text, "  ret void\n}}\ndefine void @f(i32 %x) {PERSONALITY} {{");
    put!(text, "first:\n  invoke void @use(i32 %x) to label %second unwind label %pad");
    put!(text, "second:\n  invoke void @callee() to label %done unwind label %pad\ndone:\n  ret void\npad:");
    phis(text, n, "first", "second");
    put!(text, "  %e = landingpad {{ ptr, i32 }} catch ptr null");
    use_phis(text, n);
}

/// A loop that asks to be unrolled, and whose two exits lead to many phis.
fn unrolling_before_phis(text: &mut String, n: usize) {
    put!(text, "define void @f(i32 %x) {{\nentry:\n  br label %head");
    put!(text, "head:\n  %i = phi i32 [ 0, %entry ], [ %next, %latch ]");
    put!(
        text,
        "  %y = call i32 @get()\n  %found = icmp eq i32 %y, %i\n  br i1 %found, label %exit, label %latch"
    );
    put!(text, "latch:\n  %next = add i32 %i, 1\n  %more = icmp ult i32 %next, {}", n / 10);
    put!(text, "  br i1 %more, label %head, label %exit, !llvm.loop !0\nexit:");
    phis(text, n, "head", "latch");
    use_phis(text, n);
    put!(text, "!0 = distinct !{{!0, !1}}\n!1 = !{{!\"llvm.loop.unroll.full\"}}");
}
