//! Shapes of calls, which tempt an inliner to copy the same code again and again.

use super::{PERSONALITY, Shape, list, steps};

pub const SHAPES: &[Shape] = &[
    ("many-functions", 2000, many_functions),
    ("internal-call-chain", 1500, |text, n| call_chain(text, n, "internal ", "@get()")),
    ("external-call-chain", 1000, |text, n| call_chain(text, n, "", "@get()")),
    ("call-cycle", 1500, |text, n| call_chain(text, n, "internal ", "@f0(i32 1)")),
    ("always-inline-chain", 1000, |text, n| forced_chain(text, n, "alwaysinline ", "")),
    ("chain-of-forced-calls", 1000, |text, n| forced_chain(text, n, "", " alwaysinline")),
    ("chain-of-wrappers", 1500, |text, n| wrappers(text, n, "internal ", "", 1)),
    ("exported-wrappers", 1000, |text, n| wrappers(text, n, "", "", 1)),
    ("wrappers-of-a-large-function", 1500, |text, n| wrappers(text, n, "internal ", "alwaysinline ", n)),
    ("calls-of-a-function-of-variables", 2000, calls_of_a_function_of_variables),
    ("pad-of-many-clauses", 1500, pad_of_many_clauses),
    ("doubling-call-tree", 500, doubling_call_tree),
    ("calls-of-one-function", 3000, calls_of_one_function),
    ("calls-of-many-functions", 1500, calls_of_many_functions),
    ("calls-of-a-large-function", 3000, calls_of_a_large_function),
    ("invokes-of-one-pad", 1500, invokes_of_one_pad),
    ("chain-of-cleanups", 2000, chain_of_cleanups),
    ("many-parameters", 10000, many_parameters),
];

/// A small function with a slot, a branch and two returns.
fn small_function(text: &mut String, linkage: &str, name: &str) {
    put!(text, "define {linkage}i32 @{name}(i32 %x) {{\n  %v = alloca i32\n  store i32 %x, ptr %v");
    put!(text, "  %c = icmp eq i32 %x, 7\n  br i1 %c, label %rare, label %usual");
    put!(text, "rare:\n  %r = call i32 @get()\n  ret i32 %r");
    put!(text, "usual:\n  %l = load i32, ptr %v\n  %m = mul i32 %l, %l\n  ret i32 %m\n}}");
}

fn many_functions(text: &mut String, n: usize) {
    (0..n).for_each(|i| small_function(text, "", &format!("f{i}")));
}

/// Each function does a little and calls the next. The last makes the call `last`.
fn call_chain(text: &mut String, n: usize, linkage: &str, last: &str) {
    for (i, next) in steps(n) {
        put!(text, "define {linkage}i32 @f{i}(i32 %x) {{\n  call void @use(i32 %x)\n  %y = mul i32 %x, %x");
        put!(text, "  %r = call i32 @f{next}(i32 %y)\n  ret i32 %r\n}}");
    }
    put!(text, "define {linkage}i32 @f{n}(i32 %x) {{\n  %r = call i32 {last}\n  ret i32 %r\n}}");
    put!(text, "define i32 @root(i32 %x) {{\n  %r = call i32 @f0(i32 %x)\n  ret i32 %r\n}}");
}

/// Each function does a little around its call of the next, which its `attribute` or the call's `mark` has inlined.
fn forced_chain(text: &mut String, n: usize, attribute: &str, mark: &str) {
    for (i, next) in steps(n) {
        put!(
            text,
            "define internal i32 @f{i}(i32 %x) {attribute}{{\n  %y = add i32 %x, {i}\n  call void @use(i32 %y)"
        );
        put!(text, "  %r = call i32 @f{next}(i32 %y){mark}\n  %s = xor i32 %r, %x\n  ret i32 %s\n}}");
    }
    small_function(text, "internal ", &format!("f{n}"));
    put!(text, "define i32 @root(i32 %x) {{\n  %r = call i32 @f0(i32 %x){mark}\n  ret i32 %r\n}}");
}

/// Each function only calls the next. The last makes this many `calls`.
fn wrappers(text: &mut String, n: usize, linkage: &str, attribute: &str, calls: usize) {
    for (i, next) in steps(n) {
        put!(
            text,
            "define {linkage}i32 @f{i}(i32 %x) {attribute}{{\n  %r = call i32 @f{next}(i32 %x)\n  ret i32 %r\n}}"
        );
    }
    put!(text, "define {linkage}i32 @f{n}(i32 %x) {attribute}{{");
    (0..calls).for_each(|i| put!(text, "  call void @use(i32 {i})"));
    put!(
        text,
        "  ret i32 %x\n}}\ndefine i32 @root(i32 %x) {{\n  %r = call i32 @f0(i32 %x)\n  ret i32 %r\n}}"
    );
}

/// A function whose many variables leave one instruction, but as many debug records.
fn calls_of_a_function_of_variables(text: &mut String, n: usize) {
    put!(text, "define internal i32 @f(i32 %x) alwaysinline {{");
    (0..n).for_each(|i| put!(text, "  %s{i} = alloca i32\n  store i32 %x, ptr %s{i}"));
    put!(text, "  %r = call i32 @get()\n  ret i32 %r\n}}");
    caller(text, n, |_| "f".to_owned());
}

/// Invokes of functions with cleanups, which would each take on all the clauses of the one pad.
fn pad_of_many_clauses(text: &mut String, n: usize) {
    for i in 0..n {
        put!(text, "@type{i} = external global i8\ndefine internal void @f{i}() {PERSONALITY} {{");
        put!(text, "  invoke void @use(i32 {i}) to label %done unwind label %pad\ndone:\n  ret void");
        put!(text, "pad:\n  %e = landingpad {{ ptr, i32 }} cleanup\n  call void @use(i32 {i})");
        put!(text, "  resume {{ ptr, i32 }} %e\n}}");
    }
    put!(text, "define void @root() {PERSONALITY} {{");
    steps(n)
        .for_each(|(i, next)| put!(text, "b{i}:\n  invoke void @f{i}() to label %b{next} unwind label %pad"));
    let clauses: String = (0..n).map(|i| format!(" catch ptr @type{i}")).collect();
    put!(text, "b{n}:\n  ret void\npad:\n  %e = landingpad {{ ptr, i32 }}{clauses}\n  ret void\n}}");
}

/// Each function calls the next twice.
fn doubling_call_tree(text: &mut String, n: usize) {
    for (i, next) in steps(n) {
        put!(text, "define {}i32 @f{i}(i32 %x) inlinehint {{", if i == 0 { "" } else { "internal " });
        put!(text, "  %y = call i32 @f{next}(i32 %x)\n  %z = call i32 @f{next}(i32 %y)\n  ret i32 %z\n}}");
    }
    small_function(text, "internal ", &format!("f{n}"));
}

/// One block of `n` calls, each of which takes the result of the last.
fn caller(text: &mut String, n: usize, callee: impl Fn(usize) -> String) {
    put!(text, "define i32 @root(i32 %x0) {{");
    steps(n).for_each(|(i, next)| put!(text, "  %x{next} = call i32 @{}(i32 %x{i})", callee(i)));
    put!(text, "  ret i32 %x{n}\n}}");
}

fn calls_of_one_function(text: &mut String, n: usize) {
    small_function(text, "internal ", "f");
    caller(text, n, |_| "f".to_owned());
}

fn calls_of_many_functions(text: &mut String, n: usize) {
    (0..n).for_each(|i| small_function(text, "internal ", &format!("f{i}")));
    caller(text, n, |i| format!("f{i}"));
}

/// A large function, of which a constant argument leaves one small case.
fn calls_of_a_large_function(text: &mut String, n: usize) {
    put!(text, "define internal void @f(i32 %x) {{\n  switch i32 %x, label %exit [");
    (0..n).for_each(|i| put!(text, "    i32 {i}, label %c{i}"));
    put!(text, "  ]");
    (0..n).for_each(|i| put!(text, "c{i}:\n  call void @use(i32 {i})\n  br label %exit"));
    put!(text, "exit:\n  ret void\n}}\ndefine void @root() {{");
    (0..n).for_each(|i| put!(text, "  call void @f(i32 {i})"));
    put!(text, "  ret void\n}}");
}

/// Invokes of a function that has a cleanup of its own, all unwinding to one pad with a phi.
fn invokes_of_one_pad(text: &mut String, n: usize) {
    put!(text, "define internal i32 @f(i32 %x) {PERSONALITY} {{\n  call void @use(i32 %x)");
    put!(text, "  %r = invoke i32 @get() to label %done unwind label %pad\ndone:\n  ret i32 %r");
    put!(
        text,
        "pad:\n  %e = landingpad {{ ptr, i32 }} cleanup\n  call void @use(i32 0)\n  resume {{ ptr, i32 }} %e\n}}"
    );
    put!(text, "define i32 @root(i32 %x0) {PERSONALITY} {{");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{next} = invoke i32 @f(i32 %x{i}) to label %b{next} unwind label %pad");
    }
    put!(text, "b{n}:\n  ret i32 %x{n}\npad:\n  %r = phi i32 {}", list(n, |i| format!("[ %x{i}, %b{i} ]")));
    put!(text, "  %e = landingpad {{ ptr, i32 }} catch ptr null\n  ret i32 %r\n}}");
}

/// Each invoke has a pad that runs one more cleanup and then those of the invokes before it, as in C++.
fn chain_of_cleanups(text: &mut String, n: usize) {
    put!(text, "define void @f() {PERSONALITY} {{\n  %v = alloca {{ ptr, i32 }}\n  br label %b0");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %x{i} = invoke i32 @get() to label %b{next} unwind label %p{i}");
        put!(
            text,
            "p{i}:\n  %e{i} = landingpad {{ ptr, i32 }} cleanup\n  store {{ ptr, i32 }} %e{i}, ptr %v"
        );
        put!(text, "  br label %u{next}\nu{next}:\n  call void @use(i32 {i}) nounwind\n  br label %u{i}");
    }
    put!(text, "b{n}:\n  ret void\nu0:\n  %e = load {{ ptr, i32 }}, ptr %v\n  resume {{ ptr, i32 }} %e\n}}");
}

/// Half of the parameters are used, and all the arguments are constants.
fn many_parameters(text: &mut String, n: usize) {
    put!(text, "define internal void @f({}) noinline {{", list(n, |i| format!("i32 noundef %x{i}")));
    (0..n).step_by(2).for_each(|i| put!(text, "  call void @use(i32 %x{i})"));
    put!(text, "  ret void\n}}\ndefine void @root() {{");
    put!(text, "  call void @f({})\n  ret void\n}}", list(n, |i| format!("i32 noundef {i}")));
}
