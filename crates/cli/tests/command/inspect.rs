//! Remarks, costs, graphs, dumps, traces, reports and coverage counters.

use serde_json::Value;

use crate::{EXAMPLE, Folder, Run, large_module};

/// A checked read, inlined where its check can be proved and where it cannot.
const CHECKS: &str = r#"
    declare void @abort() noreturn
    define internal void @check(i64 %i, i64 %n) !dbg !1 {
      %out = icmp uge i64 %i, %n, !dbg !DILocation(line: 2, column: 9, scope: !1)
      br i1 %out, label %fail, label %fine
    fail:
      call void @abort(), !dbg !DILocation(line: 3, scope: !1)
      unreachable
    fine:
      ret void
    }
    define void @kept() noinline { call void @abort() unreachable }
    define void @f(i64 %i, i64 %j, i64 %n, i64 %m) !dbg !2 {
        #dbg_value(i64 %j, !DILocalVariable(name: "index", scope: !2), !DIExpression(), !DILocation(scope: !2))
      %within = icmp ult i64 %n, %m, !dbg !DILocation(line: 6, scope: !2)
      br i1 %within, label %next, label %out
    next:
      %below = icmp ult i64 %i, %n, !dbg !DILocation(line: 7, scope: !2)
      br i1 %below, label %body, label %out
    body:
      call void @check(i64 %i, i64 %m), !dbg !DILocation(line: 8, column: 5, scope: !2)
      call void @check(i64 %j, i64 %m), !dbg !DILocation(line: 9, column: 5, scope: !2)
      ret void
    out:
      call void @kept(), !dbg !DILocation(line: 11, column: 3, scope: !2)
      ret void
    }
    !0 = !DIFile(filename: "50%.c", directory: "/src")
    !1 = distinct !DISubprogram(name: "check", file: !0, line: 1)
    !2 = distinct !DISubprogram(name: "read_both", file: !0, line: 5)"#;

/// A name that would be markup in a page, and syntax in a graph.
const AWKWARD: &str = r#"define void @"</script><b>\22&\5C"(i32 %"<i>") { ret void }"#;

#[track_caller]
fn assert_has(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in:\n{text}"));
}

#[test]
fn remarks_say_where_and_why_and_change_nothing() {
    let folder = Folder::with(CHECKS);
    let Run { stdout, stderr, .. } = folder.midge("opt --remarks in.ll");
    assert_eq!(stdout, folder.midge("opt in.ll").printed());
    assert_has(
        &stderr,
        &[
            "50%.c:8:5: done: inlined `check` into `read_both`: its cost of ",
            "50%.c:11:3: missed: did not inline `kept` into `read_both`: it is marked `noinline` [inline]\n",
            "50%.c:2:9: done: proved that ",
            "the test `%i < %n` on line 7",
            "50%.c:2:9: missed: kept a check: nothing shows that `index < %m`",
            "  inlined into `read_both` at 50%.c:9:5\n",
        ],
    );
    assert_eq!(stderr.matches("did not inline").count(), 1);
    assert!(!folder.midge("opt --remarks=prove in.ll").stderr.contains("[inline]"));
    folder.midge("opt --remarks=proof in.ll").assert_fails(2, &["no pass called `proof`"]);
}

#[test]
fn remarks_in_json_are_the_same_for_any_number_of_threads() {
    let folder = Folder::with(large_module());
    let lines = |jobs| folder.midge(&format!("opt in.ll -o out.ll --remarks-json - -j {jobs}")).printed();
    let alone = lines(1);
    assert!(alone == lines(8) && alone.lines().count() > 1500);

    let lines = Folder::with(CHECKS).midge("opt in.ll -o out.ll --remarks=inline --remarks-json -").printed();
    let first: Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
    assert_eq!([&first["pass"], &first["outcome"], &first["symbol"]], ["inline", "done", "f"]);
    assert_eq!(
        first["frames"][0].to_string(),
        r#"{"column":5,"file":"50%.c","function":"read_both","line":8}"#
    );
}

#[test]
fn colour_is_refused_by_no_color() {
    let folder = Folder::with(CHECKS);
    let mut command = folder.command("opt --remarks in.ll");
    assert!(Run::of(command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR")).stderr.contains('\x1b'));
    assert!(!Run::of(command.env("NO_COLOR", "1")).stderr.contains('\x1b'));
}

#[test]
fn the_costs_of_the_statements_add_up() {
    let folder = Folder::with(CHECKS);
    let listing = Folder::with(EXAMPLE).midge("costs in.ll sum_of_squares").printed();
    let costs: Vec<u32> = listing.lines().filter_map(|line| line.get(..5)?.trim().parse().ok()).collect();
    let (total, each) = costs.split_last().unwrap();
    assert!(*total > 0 && *total == each.iter().sum::<u32>(), "{listing}");
    assert_has(
        &folder.midge("costs in.ll check").printed(),
        &["  2    %out = icmp", "fail:  ; an error path"],
    );
    folder.midge("costs in.ll absent").assert_fails(1, &["`absent`"]);
}

#[test]
fn each_graph_has_its_edges() {
    let folder = Folder::with(CHECKS);
    let graph = |arguments| folder.midge(&format!("graph {arguments}")).printed();
    assert_has(&graph("cfg in.ll check"), &["block0 -> block1 [label=\"true\"]", r"fine:\l  ret void\l"]);
    assert_eq!(graph("dominators in.ll read_both").matches("->").count(), 3);
    assert_eq!(graph("calls in.ll").matches("->").count(), 4);
    assert_has(&graph("inequalities in.ll f"), &[r"%i + 1 ≤ %n\lin %body"]);
    assert_has(&Folder::with(AWKWARD).midge("graph calls in.ll").printed(), &[r#"<b>\"&amp;\\\\""#]);
}

#[test]
fn a_function_is_printed_after_a_pass_that_changes_it() {
    let folder = Folder::with(EXAMPLE);
    let dumps = folder.midge("opt in.ll --print-after sroa --function square").stderr;
    assert!(dumps.starts_with("; after sroa, in the read phase\ndefine"), "{dumps}");
    assert!(dumps.matches("define").count() == 1 && !dumps.contains("alloca"), "{dumps}");
    folder.midge("opt in.ll --print-after all --function cube").assert_fails(1, &["`cube`"]);
}

#[test]
fn a_trace_has_steps_functions_and_passes() {
    let trace = Folder::with(EXAMPLE).midge("opt in.ll -o out.ll --trace -").printed();
    let trace: Value = serde_json::from_str(&trace).unwrap();
    for (category, name) in [("step", "optimise"), ("early", "main"), ("pass", "inline")] {
        let is_it = |event: &&Value| event["cat"] == category && event["name"] == name;
        assert!(trace["traceEvents"].as_array().unwrap().iter().find(is_it).unwrap()["dur"].is_number());
    }
}

/// The data in the report on `input`.
fn report(input: &str, options: &str) -> Value {
    let page = Folder::with(input).midge(&format!("opt in.ll -o out.ll --report - {options}")).printed();
    let (_, data) = page.split_once("application/json\">").unwrap();
    serde_json::from_str(data.split_once('<').unwrap().0).unwrap()
}

#[test]
fn a_report_follows_values_through_the_passes() {
    let data = report(&CHECKS.replace("%below", "%1"), "--function f");
    let [function] = &data["functions"].as_array().unwrap()[..] else { panic!("{data}") };
    let steps = function["steps"].as_array().unwrap();
    assert_eq!([&steps[0]["pass"], &steps[1]["pass"]], ["input", "inline"]);
    let proved = steps.iter().position(|step| step["pass"] == "prove").unwrap();
    assert!(
        steps[..=proved].iter().all(|step| step.to_string().contains("%v2 = icmp ult i64 %i, %n")),
        "{data}"
    );
    assert_has(&steps[1]["facts"].to_string(), &["always 0"]);
    assert_has(&function["remarks"].to_string(), &["kept a check"]);
}

#[test]
fn names_cannot_leave_the_data_of_a_report() {
    assert!(report(AWKWARD, "")["functions"][0]["name"].as_str().unwrap().starts_with("</script><b>"));
}

#[test]
fn coverage_counters_outlast_the_code_that_they_count() {
    // Threads have counters of their own on Linux, and share them elsewhere.
    for (triple, increment) in
        [("x86_64-unknown-linux-gnu", "store atomic"), ("wasm32-unknown-wasi", "atomicrmw add")]
    {
        let folder = Folder::with(format!("target triple = \"{triple}\"\n{CHECKS}"));
        let output = folder.midge("opt --coverage --verify-each in.ll").printed();
        assert_has(&output, &["SF:/src/50%%.c", r"DA:9,%llu\0A", "@llvm.global_dtors"]);
        // The function's own count and its five lines, and at least the entry and first line of each inlined call.
        let function = output.split("define").find(|function| function.contains(" @f(")).unwrap();
        assert!(function.matches(increment).count() >= 10, "{function}");
    }
    assert_has(&Folder::with(EXAMPLE).midge("opt --coverage in.ll").stderr, &["warning", "`-g`"]);
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let folder = Folder::with("");
    ["--help", "opt --help"]
        .iter()
        .for_each(|arguments| assert_has(&folder.midge(arguments).printed(), &["Examples:"]));
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&folder.midge(&format!("completions {shell}")).printed(), &["print-after"]);
    }
}

#[cfg(unix)]
#[test]
fn a_missing_clang_is_named() {
    let folder = Folder::with("");
    let run = Run::of(folder.command("cc -c a.c").env("MIDGE_CLANG", "absent-clang"));
    run.assert_fails(1, &["cannot run absent-clang", "MIDGE_CLANG"]);
}
