//! The inliner's cost model, its replaceable policy and its cap on growth.

use std::fmt::Write;

use midge_driver::{Optimizer, Options, Pipeline, Statistics};
use midge_ir::{Block, EntitySet, Function, Module};
use midge_transforms::inline::{CallSite, CostModel, InlinePolicy};

fn inline(text: &str, policy: impl InlinePolicy + Send + 'static) -> (Statistics, String) {
    let mut module = midge_llvm::read(text.as_bytes()).unwrap();
    let options =
        Options { pipeline: Pipeline::parse("inline").unwrap(), verify_each: true, ..Options::default() };
    let statistics = Optimizer::new(options).with_policy(policy).optimize(&mut module).unwrap();
    (statistics, midge_llvm::to_string(&module))
}

/// Inlines the functions whose names start with a prefix.
struct Favour(&'static [u8]);

impl InlinePolicy for Favour {
    fn cost(&self, _: &Module, _: &Function, _: &EntitySet<Block>) -> u32 {
        0
    }

    fn should_inline(&self, site: &CallSite) -> bool {
        site.module.globals[site.callee.body.global()].name.bytes().starts_with(self.0)
    }
}

#[test]
fn an_embedder_can_replace_the_policy() {
    let text = "
        define void @favoured() { ret void }
        define void @other() { ret void }
        define void @caller() { call void @favoured() call void @other() ret void }";
    let (_, output) = inline(text, Favour(b"favour"));
    assert!(!output.contains("call void @favoured") && output.contains("call void @other"), "{output}");
}

#[test]
fn growth_is_capped_whatever_the_policy_says() {
    let mut text = "declare void @leaf() define void @f0() { call void @leaf() ret void }".to_owned();
    for level in 1..=24 {
        let below = level - 1;
        write!(text, " define void @f{level}() {{ call void @f{below}() call void @f{below}() ret void }}")
            .unwrap();
    }
    let (statistics, _) = inline(&text, Favour(b"f"));
    assert!((10_000..25 * 11_000).contains(&statistics.instructions_left), "{statistics:?}");
}

#[test]
fn each_kind_of_statement_has_its_cost() {
    let module = midge_llvm::read(
        b"declare void @plain() declare void @abort() noreturn
        define void @f(ptr %p, i1 %again) {
          br label %loop
        loop:
          %field = getelementptr i8, ptr %p, i64 8
          %callback = load ptr, ptr %field
          call void @plain()
          call void %callback()
          br i1 %again, label %loop, label %fail
        fail:
          call void @abort()
          unreachable
        }",
    )
    .unwrap();
    let (function, model) = (module.functions().next().unwrap(), CostModel::DEFAULT);
    let costs: Vec<u32> =
        function.all_insts().map(|inst| model.statement_cost(&module, function, inst)).collect();
    let CostModel { instruction, call, indirect_call, backward_branch, .. } = model;
    assert_eq!(
        costs,
        [0, 0, instruction, call, indirect_call, instruction + backward_branch, model.final_call, 0]
    );
}

#[test]
fn an_error_path_is_cheap_and_is_not_inlined_into() {
    let work = "call void @work() ".repeat(10);
    let text = format!(
        "declare void @work() declare void @abort() noreturn
        define void @busy() {{ {work} ret void }}
        define void @small() {{ call void @work() call void @work() call void @work() ret void }}
        define void @guard(i1 %bad) {{ br i1 %bad, label %fail, label %fine fail: {work} call void @abort() unreachable fine: ret void }}
        define void @caller(i1 %bad) {{
          call void @busy()
          call void @guard(i1 %bad)
          br i1 %bad, label %fail, label %fine
        fail:
          call void @small()
          unreachable
        fine:
          ret void
        }}"
    );
    let (_, output) = inline(&text, CostModel { threshold: 200, ..CostModel::DEFAULT });
    let stays = ["busy", "guard", "small"].map(|name| output.contains(&format!("call void @{name}")));
    assert_eq!(stays, [true, false, true]);
}

#[test]
fn a_leaf_may_cost_more_if_it_is_given_a_slot() {
    let text = format!(
        "define void @leaf(ptr %p) {{ {} ret void }}
        define void @caller(ptr %other) {{
          %slot = alloca i32
          call void @leaf(ptr %slot)
          call void @leaf(ptr %other)
          ret void
        }}",
        "store i32 0, ptr %p fence seq_cst ".repeat(38)
    );
    let (_, output) = inline(&text, CostModel::DEFAULT);
    let calls: Vec<_> = output.lines().filter(|line| line.contains("call void @leaf")).collect();
    assert!(matches!(calls[..], [call] if call.contains("%other")), "{output}");
}

#[test]
fn a_hint_raises_the_threshold_even_for_what_never_returns() {
    let work = "call void @work() ".repeat(7);
    let text = format!(
        "declare void @work()
        define void @plain() {{ {work} ret void }}
        define void @hinted() inlinehint {{ {work} ret void }}
        define void @ends() inlinehint {{ call void @work() unreachable }}
        define void @caller() {{ call void @plain() call void @hinted() call void @ends() ret void }}"
    );
    let (_, output) = inline(&text, CostModel::DEFAULT);
    let stays = ["plain", "hinted", "ends"].map(|name| output.contains(&format!("call void @{name}")));
    assert_eq!(stays, [true, false, false]);
}

#[test]
fn an_aggregate_result_earns_a_bonus_and_a_catch_costs_more_than_a_cleanup() {
    let guarded = |name, clause| {
        format!(
            "define void @{name}() personality ptr @work {{
              invoke void @work() to label %done unwind label %pad
            pad:
              %exception = landingpad {{ ptr, i32 }} {clause}
              br label %done
            done:
              ret void
            }}"
        )
    };
    let (work, cleans, catches) =
        ("call void @work() ".repeat(5), guarded("cleans", "cleanup"), guarded("catches", "catch ptr null"));
    let text = format!(
        "declare void @work() {cleans} {catches}
        define {{ i8, i8 }} @pair() {{ {work} ret {{ i8, i8 }} zeroinitializer }}
        define void @nothing() {{ {work} ret void }}
        define void @caller() {{
          %pair = call {{ i8, i8 }} @pair() call void @nothing() call void @cleans() call void @catches() ret void
        }}"
    );
    let (_, output) = inline(&text, CostModel { threshold: 90, catch: 1000, ..CostModel::DEFAULT });
    let caller = &output[output.find("@caller").unwrap()..];
    let stays = ["@pair", "@nothing", "@cleans", "@catches"].map(|name| caller.contains(name));
    assert_eq!(stays, [false, true, false, true], "{output}");
}

#[test]
fn a_constant_result_of_up_to_256_bytes_needs_no_call() {
    let is_called = |bytes: u32| {
        let text = format!(
            "define [{bytes} x i8] @table() noinline {{ ret [{bytes} x i8] zeroinitializer }}
            define [{bytes} x i8] @caller() {{ %table = call [{bytes} x i8] @table() ret [{bytes} x i8] %table }}"
        );
        inline(&text, CostModel::DEFAULT).1.contains("] %table")
    };
    assert_eq!([256, 257].map(is_called), [false, true]);
}

#[test]
fn one_callee_is_not_copied_without_end() {
    let (work, calls) = ("fence seq_cst ".repeat(20), "call void @favoured() ".repeat(1000));
    let text =
        format!("define void @favoured() {{ {work} ret void }} define void @caller() {{ {calls} ret void }}");
    let (_, output) = inline(&text, Favour(b"favour"));
    assert!((750..850).contains(&output.matches("call void @favoured").count()));
}

/// Runs `-O2`, checked in the interpreter, and gives the body of `caller`.
fn optimised_caller(text: &str) -> String {
    let mut module = midge_llvm::read(text.as_bytes()).unwrap();
    Optimizer::new(Options { validate: true, ..Options::default() }).optimize(&mut module).unwrap();
    let output = midge_llvm::to_string(&module);
    let body = &output[output.find("@caller(").unwrap()..];
    body[..body.find("\n}").unwrap()].to_owned()
}

/// A function that makes `call` once, and then again in a nest of loops.
fn once_and_often(call: &str) -> String {
    format!(
        "define void @caller(ptr %p, i32 %n) {{
          {call}
          br label %outer
        outer:
          %i = phi i32 [ 0, %0 ], [ %i.next, %latch ]
          br label %inner
        inner:
          %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
          {call}
          %j.next = add i32 %j, 1
          %more = icmp ult i32 %j.next, %n
          br i1 %more, label %inner, label %latch
        latch:
          %i.next = add i32 %i, 1
          %again = icmp ult i32 %i.next, %n
          br i1 %again, label %outer, label %done
        done:
          ret void
        }}"
    )
}

#[test]
fn the_room_for_growth_goes_to_the_most_frequent_call() {
    let (work, caller) =
        ("store volatile i32 0, ptr %p ".repeat(80), once_and_often("call void @work(ptr %p)"));
    let body = optimised_caller(&format!("define void @work(ptr %p) {{ {work} ret void }} {caller}"));
    let (before, loops) = body.split_once("outer:").unwrap();
    assert!(before.contains("@work") && !loops.contains("@work"), "{body}");
}

#[test]
fn only_the_fast_path_of_a_large_callee_is_copied() {
    let (work, caller) =
        ("store volatile i32 0, ptr %p ".repeat(500), once_and_often("call void @put(ptr %p)"));
    let body = optimised_caller(&format!(
        "define void @put(ptr %p) {{
          %room = load i32, ptr %p
          %is_full = icmp eq i32 %room, 0
          br i1 %is_full, label %slow, label %fast
        fast:
          %less = add i32 %room, -1
          store i32 %less, ptr %p
          ret void
        slow:
          {work} ret void
        }} {caller}"
    ));
    let loops = body.split_once("outer:").unwrap().1;
    assert!(loops.contains("@put") && loops.contains("store i32") && !loops.contains("volatile"), "{body}");
}

#[test]
fn a_callee_is_specialised_for_the_function_that_it_is_given() {
    let text = format!(
        "declare void @callback()
        define void @each(ptr %p, ptr %f) {{ {} call void %f() ret void }}
        define void @caller(ptr %p, ptr %unknown) {{
          call void @each(ptr %p, ptr @callback)
          call void @each(ptr %p, ptr %unknown)
          ret void
        }}",
        "store volatile i32 0, ptr %p ".repeat(50)
    );
    let (_, output) = inline(&text, CostModel::DEFAULT);
    let calls: Vec<_> = output.lines().filter(|line| line.contains("call void @each")).collect();
    assert!(matches!(calls[..], [call] if call.contains("%unknown")), "{output}");
}

#[test]
fn a_wrapper_leaves_its_slow_path_out_and_is_inlined_itself() {
    let body = optimised_caller(&format!(
        "define internal void @destroy(ptr %p) {{ {} ret void }}
        define void @release(ptr %p) {{
          %count = load i32, ptr %p
          %less = add i32 %count, -1
          store i32 %less, ptr %p
          %is_last = icmp eq i32 %less, 0
          br i1 %is_last, label %last, label %done
        last:
          call void @destroy(ptr %p)
          br label %done
        done:
          ret void
        }}
        define void @caller(ptr %p, ptr %q) {{ call void @release(ptr %p) call void @release(ptr %q) ret void }}",
        "store volatile i32 0, ptr %p ".repeat(500)
    ));
    assert_eq!(["@release", "@destroy"].map(|name| body.matches(name).count()), [0, 2], "{body}");
}

#[test]
fn equally_frequent_calls_share_the_room_for_growth() {
    let (work, caller) =
        ("store volatile i32 0, ptr %p ".repeat(80), once_and_often(&"call void @work(ptr %p) ".repeat(100)));
    let body = optimised_caller(&format!("define void @work(ptr %p) {{ {work} ret void }} {caller}"));
    assert!((190..200).contains(&body.matches("@work").count()), "{body}");
}
