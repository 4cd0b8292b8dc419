//! Shapes in which many things are alike, or hang together across the module.

use super::{Shape, list, steps};

pub const SHAPES: &[Shape] = &[
    ("chain-of-equalities", 4000, chain_of_equalities),
    ("ladder-of-joins", 3000, ladder_of_joins),
    ("equal-failures", 3000, equal_failures),
    ("equal-arms", 5000, equal_arms),
    ("equal-chains-of-constants", 5000, equal_chains_of_constants),
    ("forwarded-arguments", 1500, forwarded_arguments),
];

/// One value is compared with each of many constants in turn.
fn chain_of_equalities(text: &mut String, n: usize) {
    put!(text, "define i32 @f(i32 %x) {{\n  br label %b0");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %c{i} = icmp eq i32 %x, {}\n  br i1 %c{i}, label %exit, label %b{next}", 3 * i);
    }
    let sources = list(n, |i| format!("[ {}, %b{i} ]", i * i % 1000));
    put!(text, "b{n}:\n  ret i32 0\nexit:\n  %r = phi i32 {sources}\n  ret i32 %r\n}}");
}

/// Each `else if` has a join of its own, which only passes its phi on to the next.
fn ladder_of_joins(text: &mut String, n: usize) {
    put!(text, "define i32 @f(i32 %y) {{\n  br label %b0");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{i} = call i32 @get()\n  %c{i} = icmp eq i32 %x{i}, %y");
        put!(text, "  br i1 %c{i}, label %j{i}, label %b{next}");
        put!(text, "j{i}:\n  %r{i} = phi i32 [ {i}, %b{i} ], [ %r{next}, %j{next} ]");
        put!(
            text,
            "  {}",
            i.checked_sub(1).map_or("ret i32 %r0".into(), |outer| format!("br label %j{outer}"))
        );
    }
    put!(text, "b{n}:\n  br label %j{n}\nj{n}:\n  %r{n} = call i32 @get()\n  br label %j{}\n}}", n - 1);
}

/// Each check has its own copy of one failure.
fn equal_failures(text: &mut String, n: usize) {
    put!(text, "declare void @fail(i32) noreturn\ndefine void @f(i32 %y) {{\n  br label %b0");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{i} = call i32 @get()\n  %c{i} = icmp eq i32 %x{i}, %y");
        put!(
            text,
            "  br i1 %c{i}, label %f{i}, label %b{next}\nf{i}:\n  call void @fail(i32 %y)\n  unreachable"
        );
    }
    put!(text, "b{n}:\n  ret void\n}}");
}

/// Two long arms that differ only in the middle.
fn equal_arms(text: &mut String, n: usize) {
    put!(text, "define void @f(i1 %c, ptr %p) {{\n  br i1 %c, label %a, label %b");
    for (arm, middle) in [("a", "call i32 @get()"), ("b", "call void @escape(ptr %p)")] {
        put!(text, "{arm}:");
        (0..n).for_each(|i| put!(text, "  call void @use(i32 {i})"));
        put!(text, "  {middle}");
        (0..n).for_each(|i| put!(text, "  call void @use(i32 {i})"));
        put!(text, "  br label %exit");
    }
    put!(text, "exit:\n  ret void\n}}");
}

/// Two linked lists, whose heads are equal only once their tails are.
fn equal_chains_of_constants(text: &mut String, n: usize) {
    for chain in ["a", "b"] {
        steps(n).for_each(|(i, next)| {
            put!(text, "@{chain}{i} = private unnamed_addr constant ptr @{chain}{next}")
        });
        put!(
            text,
            "@{chain}{n} = private unnamed_addr constant ptr null\n@head.{chain} = global ptr @{chain}0"
        );
    }
}

/// A constant, a dead argument and a dead result go down and up a long chain of calls.
fn forwarded_arguments(text: &mut String, n: usize) {
    for (i, next) in steps(n) {
        put!(
            text,
            "define internal i32 @f{i}(i32 %constant, i32 %dead) noinline {{\n  call void @use(i32 %constant)"
        );
        put!(text, "  %r = call i32 @f{next}(i32 %constant, i32 %dead)\n  ret i32 %r\n}}");
    }
    put!(text, "define internal i32 @f{n}(i32 %constant, i32 %dead) noinline {{\n  ret i32 %dead\n}}");
    put!(text, "define void @root(i32 %x) {{\n  call i32 @f0(i32 5, i32 %x)\n  ret void\n}}");
}
