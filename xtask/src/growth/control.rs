//! Shapes of control flow within one function.

use super::{Shape, list, steps};

pub const SHAPES: &[Shape] = &[
    ("dominator-chain", 5000, dominator_chain),
    ("ordered-comparisons", 4000, ordered_comparisons),
    ("empty-blocks", 15000, empty_blocks),
    ("constant-branches", 6000, constant_branches),
    ("diamonds", 3000, diamonds),
    ("threaded-diamonds", 2000, threaded_diamonds),
    ("phi-of-comparisons", 2000, phi_of_comparisons),
    ("nested-conditions", 3000, nested_conditions),
    ("switch-and-phi", 6000, switch_and_phi),
    ("switch-of-constants", 8000, switch_of_constants),
    ("switch-falling-through", 4000, switch_falling_through),
    ("state-machine", 3000, state_machine),
    ("rotating-phis", 8000, rotating_phis),
    ("loops-in-a-row", 2000, loops_in_a_row),
    ("loops-to-transform", 500, loops_to_transform),
    ("accesses-in-one-loop", 2000, accesses_in_one_loop),
    ("exits-of-one-loop", 2000, exits_of_one_loop),
    ("checked-loops", 500, checked_loops),
    ("nested-loops", 1500, nested_loops),
    ("irreducible-ladder", 3000, irreducible_ladder),
    ("variables-and-diamonds", 1500, variables_and_diamonds),
    ("variables-in-one-loop", 2000, variables_in_one_loop),
];

/// The start of a function that most shapes fill.
const START: &str = "define i32 @f(i32 %x0, i32 %y, ptr %p) {\nentry:\n  br label %b0";

/// Each block tests a value and may leave for one shared exit.
fn dominator_chain(text: &mut String, n: usize) {
    put!(text, "{START}");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{next} = mul i32 %x{i}, %y\n  %c{i} = icmp eq i32 %x{next}, {i}");
        put!(text, "  br i1 %c{i}, label %exit, label %b{next}");
    }
    let sources = list(n, |i| format!("[ %x{i}, %b{i} ]"));
    put!(text, "b{n}:\n  ret i32 0\nexit:\n  %r = phi i32 {sources}\n  ret i32 %r\n}}");
}

/// Each value is less than the next, and is compared with the first.
fn ordered_comparisons(text: &mut String, n: usize) {
    put!(text, "{START}");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{next} = call i32 @get()\n  %d{i} = icmp ult i32 %x0, %x{i}");
        put!(text, "  store volatile i1 %d{i}, ptr %p\n  %c{i} = icmp ult i32 %x{i}, %x{next}");
        put!(text, "  br i1 %c{i}, label %b{next}, label %exit");
    }
    put!(text, "b{n}:\n  ret i32 0\nexit:\n  ret i32 1\n}}");
}

/// Many ways each bring a comparison to one branch, beyond which there are as many phis.
fn phi_of_comparisons(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:\n  %skip = icmp eq i32 %y, 0\n  br i1 %skip, label %exit, label %fork");
    put!(text, "fork:\n  switch i32 %y, label %w0 [");
    (1..n).for_each(|i| put!(text, "    i32 {i}, label %w{i}"));
    put!(text, "  ]");
    (0..n).for_each(|i| put!(text, "w{i}:\n  %c{i} = icmp ult i32 %x0, {}\n  br label %test", i + 2));
    put!(text, "test:\n  %c = phi i1 {}", list(n, |i| format!("[ %c{i}, %w{i} ]")));
    put!(text, "  br i1 %c, label %exit, label %other\nother:\n  ret i32 1\nexit:");
    (0..n).for_each(|i| put!(text, "  %v{i} = phi i32 [ {i}, %b0 ], [ %x0, %test ]"));
    (0..n).for_each(|i| put!(text, "  store volatile i32 %v{i}, ptr %p"));
    put!(text, "  ret i32 0\n}}");
}

/// Blocks that only jump, listed last to first.
fn empty_blocks(text: &mut String, n: usize) {
    put!(text, "{START}");
    steps(n).rev().for_each(|(i, next)| put!(text, "b{i}:\n  br label %b{next}"));
    put!(text, "b{n}:\n  ret i32 %y\n}}");
}

/// Each branch folds only once the one before it has.
fn constant_branches(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:\n  %c0 = icmp eq i32 0, 0");
    for (i, next) in steps(n) {
        put!(
            text,
            "  br i1 %c{i}, label %b{next}, label %t{i}\nt{i}:\n  call void @use(i32 {i})\n  br label %b{next}"
        );
        put!(text, "b{next}:\n  %c{next} = phi i1 [ true, %b{i} ], [ false, %t{i} ]");
    }
    put!(text, "  ret i32 0\n}}");
}

fn diamonds(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:");
    for (i, next) in steps(n) {
        put!(text, "  %c{i} = icmp slt i32 %x{i}, %y\n  br i1 %c{i}, label %t{i}, label %e{i}");
        put!(text, "t{i}:\n  %u{i} = add i32 %x{i}, {i}\n  br label %b{next}");
        put!(text, "e{i}:\n  %v{i} = xor i32 %x{i}, %y\n  br label %b{next}");
        put!(text, "b{next}:\n  %x{next} = phi i32 [ %u{i}, %t{i} ], [ %v{i}, %e{i} ]");
    }
    put!(text, "  ret i32 %x{n}\n}}");
}

/// The way through each diamond decides the next, and every join defines a value that is used at the end.
fn threaded_diamonds(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:\n  %c0 = icmp eq i32 %x0, %y");
    for (i, next) in steps(n) {
        put!(text, "  br i1 %c{i}, label %t{i}, label %e{i}");
        put!(text, "t{i}:\n  %u{i} = call i32 @get()\n  br label %b{next}");
        put!(text, "e{i}:\n  call void @use(i32 {i})\n  br label %b{next}");
        put!(text, "b{next}:\n  %c{next} = phi i1 [ false, %t{i} ], [ true, %e{i} ]");
        put!(text, "  %x{next} = phi i32 [ %u{i}, %t{i} ], [ %y, %e{i} ]");
    }
    (0..n).for_each(|i| put!(text, "  call void @use(i32 %x{i})"));
    put!(text, "  ret i32 0\n}}");
}

/// Conditions within conditions, around one assignment.
fn nested_conditions(text: &mut String, n: usize) {
    put!(text, "define i32 @f(i32 %y) {{\n  %v = alloca i32\n  store i32 0, ptr %v\n  br label %b0");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{i} = call i32 @get()\n  %c{i} = icmp ne i32 %x{i}, %y");
        put!(text, "  br i1 %c{i}, label %b{next}, label %j{i}\nj{next}:\n  br label %j{i}");
    }
    put!(
        text,
        "b{n}:\n  store i32 1, ptr %v\n  br label %j{n}\nj0:\n  %r = load i32, ptr %v\n  ret i32 %r\n}}"
    );
}

/// A switch on `value` whose case number *i* goes to the block `c`*i*.
fn switch(text: &mut String, value: &str, n: usize) {
    put!(text, "  switch i32 {value}, label %exit [");
    (0..n).for_each(|i| put!(text, "    i32 {i}, label %c{i}"));
    put!(text, "  ]");
}

fn switch_and_phi(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:");
    switch(text, "%x0", n);
    (0..n).for_each(|i| put!(text, "c{i}:\n  %v{i} = mul i32 %y, {i}\n  br label %exit"));
    let sources = list(n, |i| format!("[ %v{i}, %c{i} ]"));
    put!(text, "exit:\n  %r = phi i32 [ 0, %b0 ], {sources}\n  ret i32 %r\n}}");
}

/// Empty cases that feed constants, some of them the same, to a phi that is tested.
fn switch_of_constants(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:");
    switch(text, "%x0", n);
    (0..n).for_each(|i| put!(text, "c{i}:\n  br label %exit"));
    let sources = list(n, |i| format!("[ {}, %c{i} ]", i % 7));
    put!(text, "exit:\n  %r = phi i32 [ 0, %b0 ], {sources}\n  %c = icmp ult i32 %r, 3");
    put!(
        text,
        "  br i1 %c, label %yes, label %no\nyes:\n  call void @use(i32 %r)\n  ret i32 0\nno:\n  ret i32 %r\n}}"
    );
}

fn switch_falling_through(text: &mut String, n: usize) {
    put!(text, "define i32 @f(i32 %x) {{\n  %v = alloca i32\n  store i32 %x, ptr %v");
    switch(text, "%x", n);
    for (i, next) in steps(n) {
        put!(
            text,
            "c{i}:\n  %a{i} = load i32, ptr %v\n  %b{i} = mul i32 %a{i}, %a{i}\n  store i32 %b{i}, ptr %v"
        );
        put!(text, "  br label %c{next}");
    }
    put!(text, "c{n}:\n  br label %exit\nexit:\n  %r = load i32, ptr %v\n  ret i32 %r\n}}");
}

/// An interpreter's loop, in which each case names the next.
fn state_machine(text: &mut String, n: usize) {
    let sources = list(n, |i| format!("[ {}, %c{i} ]", (i * 7 + 1) % (n + 1)));
    put!(text, "{START}\nb0:\n  %s = phi i32 [ %x0, %entry ], {sources}");
    switch(text, "%s", n);
    (0..n).for_each(|i| put!(text, "c{i}:\n  call void @use(i32 {i})\n  br label %b0"));
    put!(text, "exit:\n  ret i32 %s\n}}");
}

/// Phis of one loop, each of which is redundant only if the next is.
fn rotating_phis(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:");
    steps(n).for_each(|(i, next)| put!(text, "  %v{i} = phi i32 [ %y, %entry ], [ %v{next}, %b0 ]"));
    put!(text, "  %v{n} = phi i32 [ %y, %entry ], [ %v{n}, %b0 ]\n  %c = load volatile i1, ptr %p");
    put!(text, "  br i1 %c, label %b0, label %exit\nexit:\n  ret i32 %v0\n}}");
}

fn loops_in_a_row(text: &mut String, n: usize) {
    put!(text, "{START}");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  br label %h{i}\nh{i}:\n  %i{i} = phi i32 [ 0, %b{i} ], [ %n{i}, %h{i} ]");
        put!(text, "  %q{i} = getelementptr i32, ptr %p, i32 %i{i}\n  store i32 %x0, ptr %q{i}");
        put!(text, "  %n{i} = add nsw i32 %i{i}, 1\n  %c{i} = icmp slt i32 %n{i}, %y");
        put!(text, "  br i1 %c{i}, label %h{i}, label %b{next}");
    }
    put!(text, "b{n}:\n  ret i32 0\n}}");
}

/// Loops that test first, each with an invariant check and a sum in memory. Every other one is short enough to unroll.
fn loops_to_transform(text: &mut String, n: usize) {
    put!(text, "{START}");
    for (i, next) in steps(n) {
        let bound = if i % 2 == 0 { "3" } else { "%y" };
        put!(text, "b{i}:\n  %g{i} = call i32 @get()\n  br label %h{i}");
        put!(text, "h{i}:\n  %x{next} = phi i32 [ 0, %b{i} ], [ %n{i}, %l{i} ]");
        put!(text, "  %c{i} = icmp slt i32 %x{next}, {bound}\n  br i1 %c{i}, label %t{i}, label %b{next}");
        put!(text, "t{i}:\n  %k{i} = icmp eq i32 %g{i}, %x{i}\n  br i1 %k{i}, label %exit, label %l{i}");
        put!(
            text,
            "l{i}:\n  %a{i} = load i32, ptr %p\n  %s{i} = xor i32 %a{i}, %x{next}\n  store i32 %s{i}, ptr %p"
        );
        put!(text, "  %n{i} = add nsw i32 %x{next}, 1\n  br label %h{i}");
    }
    put!(text, "b{n}:\n  ret i32 %x{n}\nexit:\n  ret i32 0\n}}");
}

/// One loop whose loads are all invariant, and whose stores could all be promoted.
fn accesses_in_one_loop(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:\n  %i = phi i32 [ 0, %entry ], [ %next, %b0 ]");
    for i in 0..n {
        put!(
            text,
            "  %q{i} = getelementptr i64, ptr %p, i32 {i}\n  %r{i} = getelementptr i32, ptr %q{i}, i32 1"
        );
        put!(
            text,
            "  %a{i} = load i32, ptr %q{i}\n  %s{i} = add i32 %a{i}, %i\n  store i32 %s{i}, ptr %r{i}"
        );
    }
    put!(text, "  %next = add i32 %i, 1\n  %c = icmp slt i32 %next, %y\n  br i1 %c, label %b0, label %exit");
    put!(text, "exit:\n  ret i32 0\n}}");
}

/// One loop with many exits, half of them on invariant conditions.
fn exits_of_one_loop(text: &mut String, n: usize) {
    put!(text, "{START}\nb0:\n  %i = phi i32 [ 0, %entry ], [ %next, %b{n} ]");
    for (i, next) in steps(n) {
        let tested = if i % 2 == 0 { "%y" } else { "%i" };
        put!(text, "  %m{i} = xor i32 {tested}, {i}\n  %c{i} = icmp sle i32 %m{i}, %x0");
        put!(
            text,
            "  br i1 %c{i}, label %b{next}, label %e{i}\ne{i}:\n  call void @use(i32 %m{i})\n  ret i32 %i\nb{next}:"
        );
    }
    put!(text, "  %next = add nsw i32 %i, 1\n  br label %b0\n}}");
}

/// Loops within loops, whose counters are variables. Their dominance frontiers are quadratic in size.
fn nested_loops(text: &mut String, n: usize) {
    put!(text, "define void @f(i32 %y, ptr %p) {{");
    (0..n).for_each(|i| put!(text, "  %v{i} = alloca i32"));
    for i in 0..n {
        put!(text, "  store i32 0, ptr %v{i}\n  br label %h{i}\nh{i}:");
    }
    put!(text, "  %a = load i32, ptr %p\n  %b = add i32 %a, %y\n  store i32 %b, ptr %p");
    for i in (0..n).rev() {
        put!(
            text,
            "  %i{i} = load i32, ptr %v{i}\n  %n{i} = add nsw i32 %i{i}, 1\n  store i32 %n{i}, ptr %v{i}"
        );
        put!(text, "  %c{i} = icmp slt i32 %n{i}, %y\n  br i1 %c{i}, label %h{i}, label %e{i}\ne{i}:");
    }
    put!(text, "  ret void\n}}");
}

/// Each block may go to either neighbour, and the ladder can be entered at both ends.
fn irreducible_ladder(text: &mut String, n: usize) {
    put!(
        text,
        "define i32 @f(i1 %c) {{\n  %v = alloca i32\n  store i32 0, ptr %v\n  br i1 %c, label %b1, label %b{n}"
    );
    for (before, i) in steps(n) {
        put!(text, "b{i}:\n  %a{i} = load i32, ptr %v\n  %x{i} = call i32 @get()\n  store i32 %x{i}, ptr %v");
        put!(text, "  %c{i} = icmp eq i32 %a{i}, %x{i}\n  br i1 %c{i}, label %b{before}, label %b{}", i + 1);
    }
    put!(text, "b0:\n  ret i32 0\nb{}:\n  ret i32 1\n}}", n + 1);
}

/// Variables that are all live throughout, and each assigned under a condition of its own.
fn variables(text: &mut String, n: usize, ending: &str) {
    put!(text, "define void @f(i32 %y, i1 %again) {{");
    (0..n).for_each(|i| put!(text, "  %v{i} = alloca i32\n  store i32 {i}, ptr %v{i}"));
    put!(text, "  br label %b0");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{i} = call i32 @get()\n  %c{i} = icmp eq i32 %x{i}, %y");
        put!(text, "  br i1 %c{i}, label %t{i}, label %b{next}");
        put!(text, "t{i}:\n  store i32 %x{i}, ptr %v{i}\n  br label %b{next}");
    }
    put!(text, "b{n}:\n  {ending}\nexit:");
    (0..n).for_each(|i| put!(text, "  %r{i} = load i32, ptr %v{i}\n  call void @use(i32 %r{i})"));
    put!(text, "  ret void\n}}");
}

fn variables_and_diamonds(text: &mut String, n: usize) {
    variables(text, n, "br label %exit");
}

fn variables_in_one_loop(text: &mut String, n: usize) {
    variables(text, n, "br i1 %again, label %b0, label %exit");
}

/// Loops to peel and split, each of which starts where the one before ended. All their checks share one failure.
fn checked_loops(text: &mut String, n: usize) {
    put!(text, "{START}");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %end{i} = call i32 @get()\n  br label %loop{i}");
        put!(text, "loop{i}:\n  %i{i} = phi i32 [ %x{i}, %b{i} ], [ %x{next}, %body{i} ]");
        put!(text, "  %first{i} = phi i32 [ 1, %b{i} ], [ 0, %body{i} ]");
        put!(text, "  %c{i} = icmp ult i32 %i{i}, %y\n  br i1 %c{i}, label %body{i}, label %failure");
        put!(
            text,
            "body{i}:\n  %at{i} = getelementptr i32, ptr %p, i32 %i{i}\n  store i32 %first{i}, ptr %at{i}"
        );
        put!(text, "  %x{next} = add i32 %i{i}, 1\n  %more{i} = icmp ne i32 %x{next}, %end{i}");
        put!(text, "  br i1 %more{i}, label %loop{i}, label %b{next}");
    }
    let sources = list(n, |i| format!("[ %i{i}, %loop{i} ]"));
    put!(text, "b{n}:\n  ret i32 0\nfailure:\n  %r = phi i32 {sources}\n  ret i32 %r\n}}");
}
