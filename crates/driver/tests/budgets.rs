//! Beyond the budgets for phi entries, locations and copies, the output stays in proportion and keeps its meaning.

use midge_driver::{Level, Optimizer, Options, Pipeline, Statistics};
use midge_ir::{Function, Module};

const PRELUDE: &str = "declare void @use(i32)\ndeclare i32 @personality(...)\n";

/// A line for each number below `n`.
fn lines(n: usize, line: impl Fn(usize) -> String) -> String {
    (0..n).map(|i| line(i) + "\n").collect()
}

fn optimise(text: &str, options: Options) -> (Module, Statistics) {
    let mut module = midge_llvm::read([PRELUDE, text].concat().as_bytes()).unwrap();
    let statistics = Optimizer::new(Options { verify_each: true, ..options }).optimize(&mut module).unwrap();
    (module, statistics)
}

fn body<'a>(module: &'a Module, name: &str) -> &'a Function {
    module.body(module.find_global(name.as_bytes()).unwrap()).unwrap()
}

/// How many values and edges a shape has. Their product is far beyond the budget.
const N: usize = 300;

/// Runs `passes` under validation, and checks that `@f` has far fewer than `N` phi entries for each value.
fn check_entries(passes: &str, text: &str) -> String {
    let options =
        Options { pipeline: Pipeline::parse(passes).unwrap(), validate: true, ..Options::default() };
    let (module, _) = optimise(text, options);
    let f = body(&module, "f");
    let entries: usize = f.all_insts().map(|inst| f.sources(inst).len()).sum();
    assert!(entries < N * N / 3, "{entries} entries");
    midge_llvm::function_to_string(&module, f)
}

/// A switch on `%x` that leads to the blocks from `w0` on.
fn fork() -> String {
    format!("switch i32 %x, label %w0 [ {} ]\n", lines(N - 1, |i| format!("i32 {0}, label %w{0}", i + 1)))
}

fn phis(first: &str, second: &str) -> String {
    lines(N, |i| format!("%v{i} = phi i32 [ {i}, %{first} ], [ %x, %{second} ]"))
}

fn uses() -> String {
    lines(N, |i| format!("call void @use(i32 %v{i})")) + "ret void }"
}

#[test]
fn an_empty_block_stays_between_many_edges_and_many_phis() {
    let ways = lines(N, |i| format!("w{i}: call void @use(i32 {i}) br label %empty"));
    let start = "define void @f(i32 %x, i1 %c) { entry: br i1 %c, label %fork, label %join fork: ";
    check_entries(
        "simplifycfg",
        &[start, &fork(), &ways, "empty: br label %join join: ", &phis("empty", "entry"), &uses()].concat(),
    );
}

#[test]
fn variables_beyond_the_budget_stay_in_memory() {
    let slots = lines(N, |i| format!("%s{i} = alloca i32 store i32 0, ptr %s{i}"));
    let ways = lines(N, |i| format!("w{i}: store i32 %x, ptr %s{i} br label %join"));
    let loads = lines(N, |i| format!("%v{i} = load i32, ptr %s{i}"));
    let text = ["define void @f(i32 %x) { ", &slots, &fork(), &ways, "join: ", &loads, &uses()].concat();
    assert!((1..N).contains(&check_entries("mem2reg,mem2reg,mem2reg", &text).matches("alloca").count()));
}

#[test]
fn short_lived_variables_are_promoted_however_long_their_frontiers() {
    let slots = lines(N, |i| format!("%s{i} = alloca i32"));
    let ways = lines(N, |i| {
        format!(
            "w{i}: store i32 0, ptr %s{i} br i1 %c, label %a{i}, label %j{i} a{i}: store i32 %x, ptr %s{i} br label %j{i}
             j{i}: %v{i} = load i32, ptr %s{i} call void @use(i32 %v{i}) br label %w{}",
            i + 1
        )
    });
    let text = format!("define void @f(i32 %x, i1 %c) {{ {slots} {} {ways} w{N}: ret void }}", fork());
    let output = check_entries("mem2reg", &text);
    assert_eq!(["alloca", "phi"].map(|word| output.matches(word).count()), [0, N]);
}

#[test]
fn threaded_values_beyond_the_budget_go_through_memory() {
    // Each test is copied for its `a`. The copy and the original first meet at a join of many edges.
    let tests = lines(N / 5, |i| {
        let values = lines(5, |j| format!("%v{0} = add i32 %x, {0}", 5 * i + j));
        let cases = lines(N, |case| format!("i32 {case}, label %b{}", i + 1));
        format!(
            "b{i}: br i1 %c, label %a{i}, label %t{i} a{i}: br label %t{i}
             t{i}: %k{i} = phi i1 [ true, %a{i} ], [ %d, %b{i} ] {values} br i1 %k{i}, label %b{0}, label %n{i}
             n{i}: switch i32 %x, label %b{0} [ {cases} ]",
            i + 1
        )
    });
    let text = format!("define void @f(i32 %x, i1 %c, i1 %d) {{ br label %b0 {tests} b{}: {}", N / 5, uses());
    assert!(check_entries("jump-threading", &text).contains("alloca"));
}

#[test]
fn a_forced_callee_of_many_calls_gets_a_pad_of_its_own() {
    let calls = lines(N, |i| format!("call void @use(i32 {i})"));
    let text = format!(
        "define void @callee() alwaysinline personality ptr @personality {{ {calls}
           invoke void @use(i32 1) to label %done unwind label %pad done: ret void
           pad: %e = landingpad {{ ptr, i32 }} cleanup resume {{ ptr, i32 }} %e }}
         define void @f(i32 %x) personality ptr @personality {{
           first: invoke void @use(i32 %x) to label %second unwind label %pad
           second: invoke void @callee() to label %done unwind label %pad done: ret void
           pad: {} %e = landingpad {{ ptr, i32 }} catch ptr null {}",
        phis("first", "second"),
        uses()
    );
    assert!(!check_entries("inline<always>", &text).contains("@callee"));
}

#[test]
fn a_long_forced_chain_is_inlined_in_full_without_being_copied_at_each_link() {
    for (attribute, mark) in [("alwaysinline", ""), ("", "alwaysinline")] {
        let chain = lines(1000, |i| {
            format!(
                "define internal void @f{i}() {attribute} {{ call void @use(i32 {i}) call void @f{}() {mark} ret void }}",
                i + 1
            )
        });
        let text = format!(
            "{chain} define internal void @f1000() {attribute} {{ ret void }} define void @f() {{ call void @f0() {mark} ret void }}"
        );
        for level in [Level::O0, Level::O2] {
            let (module, statistics) =
                optimise(&text, Options { pipeline: Pipeline::for_level(level), ..Options::default() });
            assert_eq!((statistics.functions_left, body(&module, "f").all_insts().count()), (1, 1001));
            assert!(statistics.values.created < 250_000, "{statistics:?}");
        }
    }
}

#[test]
fn a_chain_of_wrappers_leaves_a_short_chain_of_locations() {
    let wrappers = lines(N, |i| {
        let (scope, location, variable) = (10 + 3 * i, 11 + 3 * i, 12 + 3 * i);
        let callee = if i + 1 == N { "use".to_owned() } else { format!("f{}", i + 1) };
        format!(
            "define void @f{i}(i32 %x) !dbg !{scope} {{
               #dbg_value(i32 %x, !{variable}, !DIExpression(), !{location})
               call void @{callee}(i32 %x), !dbg !{location}
               ret void }}
             !{scope} = distinct !DISubprogram(name: \"f{i}\", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
             !{location} = !DILocation(line: {i}, scope: !{scope})
             !{variable} = !DILocalVariable(name: \"x\", scope: !{scope})"
        )
    });
    let unit = r#"
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "f.c", directory: "/")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = !DISubroutineType(types: !{})"#;
    let (module, _) = optimise(&(wrappers + unit), Options::default());
    let frames = |name: &str| {
        let f = body(&module, name);
        let call = f.first_inst(f.entry()).unwrap();
        let chain =
            std::iter::successors(f.notes(call).location.expand(), |&at| f.locations[at].inlined_at.expand());
        (chain.map(|at| f.locations[at].line as usize).collect::<Vec<_>>(), f.records(call).count())
    };
    assert_eq!(frames(&format!("f{}", N - 20)), ((N - 20..N).rev().collect(), 20));
    let (lines, records) = frames("f0");
    assert!(lines.len() < 32 && records == lines.len(), "{lines:?} {records}");
    assert_eq!((lines[0], &lines[lines.len() - 3..]), (N - 1, &[2, 1, 0][..]));
}
