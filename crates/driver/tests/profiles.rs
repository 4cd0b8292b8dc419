//! Entry counts and weights in the input steer the inliner and the loop passes.

use midge_driver::{Optimizer, Options, Pipeline};

/// `text` after `passes`, in a program whose blocks are hot from a count of a million, and cold only at zero.
fn after(passes: &str, text: &str, entry_count: Option<u64>) -> String {
    let mut module = midge_llvm::read(text.as_bytes()).unwrap();
    module.summarise_profile([1_000_000].into_iter().chain([1; 10]).collect(), &[]);
    let f = module.find_global(b"f").unwrap();
    entry_count.into_iter().for_each(|count| module.set_entry_count(f, count));
    let options =
        Options { pipeline: Pipeline::parse(passes).unwrap(), verify_each: true, ..Options::default() };
    Optimizer::new(options).optimize(&mut module).unwrap();
    midge_llvm::function_to_string(&module, module.body(f).unwrap())
}

#[test]
fn a_hotter_call_takes_a_larger_callee() {
    let is_inlined = |stores: usize| {
        let text = format!(
            "define void @callee(ptr %p) {{ {} ret void }}
             define void @f(ptr %p) {{ call void @callee(ptr %p) ret void }}",
            "store volatile i32 0, ptr %p\n".repeat(stores)
        );
        [Some(0), None, Some(1), Some(1_000_000)]
            .map(|count| !after("inline", &text, count).contains("@callee"))
    };
    assert_eq!(is_inlined(5), [true; 4]);
    assert_eq!(is_inlined(25), [false, true, true, true]);
    assert_eq!(is_inlined(200), [false, false, false, true]);
}

#[test]
fn an_unlikely_call_is_cold_only_if_it_is_also_rare() {
    let text = format!(
        "define void @callee(ptr %p) {{ {} ret void }}
         define void @f(ptr %p, i1 %c) {{
           br i1 %c, label %seldom, label %done, !prof !{{!\"branch_weights\", i32 1, i32 999}}
           seldom: call void @callee(ptr %p) ret void
           done: ret void }}",
        "store volatile i32 0, ptr %p\n".repeat(25)
    );
    assert_eq!(
        [None, Some(10), Some(100_000)].map(|count| after("inline", &text, count).contains("@callee")),
        [true, true, false]
    );
}

/// A loop that goes round again so many `times` for each time that it ends.
fn filling_loop(times: u32) -> String {
    format!(
        "target triple = \"x86_64-unknown-linux-gnu\"
         define void @f(ptr %p, i64 %n) {{
         entry: br label %loop
         loop:
           %i = phi i64 [ 0, %entry ], [ %next, %loop ]
           %place = getelementptr inbounds i32, ptr %p, i64 %i
           store i32 7, ptr %place
           %next = add nuw i64 %i, 1
           %more = icmp ne i64 %next, %n
           br i1 %more, label %loop, label %done, !prof !{{!\"branch_weights\", i32 {times}, i32 1}}
         done: ret void }}"
    )
}

#[test]
fn a_loop_that_never_ran_is_not_vectorised() {
    let is_vectorised = |count| after("loop-vectorize", &filling_loop(100), count).contains("store <");
    assert_eq!([Some(0), Some(1), None].map(is_vectorised), [false, true, true]);
}

#[test]
fn a_short_loop_is_not_unrolled() {
    let stores =
        |times| after("loop-unroll<partial>", &filling_loop(times), Some(1)).matches("store").count();
    assert_eq!([1, 100].map(stores), [1, 5]);
}
