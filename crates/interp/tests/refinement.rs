//! The refinement check accepts right rewrites and rejects wrong ones.

use midge_interp::{Counterexample, Coverage, Program, RefinementOptions, module_refines, refines};
use midge_ir::Module;

const SURROUNDINGS: &str = r#"
@g = global i32 0
@own = internal global i32 0
@line = private unnamed_addr constant [4 x i8] c"hi\0A\00"
@word = private unnamed_addr constant [3 x i8] c"hi\00"
declare void @effect(i32)
declare void @escape(ptr)
declare void @borrow(ptr captures(none))
declare void @inspect(ptr readonly captures(none))
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @reads(ptr) memory(argmem: read) nounwind willreturn
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @personality(...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare double @llvm.fmuladd.f64(double, double, double)
declare double @llvm.fma.f64(double, double, double)
declare i32 @llvm.vector.reduce.add.v2i32(<2 x i32>)
declare double @llvm.vector.reduce.fadd.v2f64(double, <2 x double>)
define weak i32 @replaceable() { ret i32 1 }
define internal void @exclusive(ptr noalias %a, ptr %b) { store i32 1, ptr %a  store i32 2, ptr %b  ret void }
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"#;

const NUMBERS: &str = "i32 @f(i32 %x, i32 %y, i1 noundef %c)";
const POINTERS: &str = "i32 @f(ptr %p, ptr %q, i1 noundef %c) personality ptr @personality";
const FLOATS: &str = "double @f(double %x, double %y, double %z)";

fn module(header: &str, body: &str) -> Module {
    let text = format!("{SURROUNDINGS}define {header} {{\n{body}\n}}");
    midge_llvm::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error} in\n{body}"))
}

fn check(before: &Module, after: &Module) -> Result<Coverage, Box<Counterexample>> {
    let (old, new) = (|global| before.body(global), |global| after.body(global));
    let (function, options) =
        (before.find_global(b"f").unwrap(), RefinementOptions { runs: 200, ..Default::default() });
    refines(
        Program { module: before, bodies: &old },
        Program { module: after, bodies: &new },
        function,
        &options,
    )
}

#[track_caller]
fn raises_no_alarm(header: &str, before: &str, after: &str) -> Coverage {
    check(&module(header, before), &module(header, after))
        .unwrap_or_else(|counterexample| panic!("{counterexample}"))
}

#[track_caller]
fn accepts(header: &str, before: &str, after: &str) {
    assert!(raises_no_alarm(header, before, after).conclusive > 0);
}

#[track_caller]
fn rejects(header: &str, before: &str, after: &str) {
    assert!(check(&module(header, before), &module(header, after)).is_err());
}

/// `after` refines `before`, but not the other way round.
#[track_caller]
fn one_way(header: &str, before: &str, after: &str) {
    accepts(header, before, after);
    rejects(header, after, before);
}

#[test]
fn poison_and_undef_may_only_decrease() {
    one_way(NUMBERS, "%r = add nsw i32 %x, %y  ret i32 %r", "%r = add i32 %x, %y  ret i32 %r");
    one_way(NUMBERS, "ret i32 %x", "%r = freeze i32 %x  ret i32 %r");
    one_way(NUMBERS, "ret i32 poison", "ret i32 undef");
    one_way(NUMBERS, "ret i32 undef", "%r = freeze i32 undef  ret i32 %r");
    one_way(NUMBERS, "%r = and i32 undef, 6  ret i32 %r", "ret i32 4");
    rejects(NUMBERS, "%r = and i32 undef, 6  ret i32 %r", "ret i32 1");
    one_way(
        NUMBERS,
        "%m = sext i1 %c to i32  %r = and i32 %m, %x  ret i32 %r",
        "%r = select i1 %c, i32 %x, i32 0  ret i32 %r",
    );
    rejects(
        NUMBERS,
        "%a = add nsw i32 %x, 2000000000  %r = add nsw i32 %a, 2000000000  ret i32 %r",
        "%r = add nsw i32 %x, -294967296  ret i32 %r",
    );
}

#[test]
fn reductions_and_shuffles_combine_lanes_in_order() {
    let pair = |ty| {
        format!(
            "%u = insertelement <2 x {ty}> poison, {ty} %x, i32 0  %v = insertelement <2 x {ty}> %u, {ty} %y, i32 1"
        )
    };
    let sum =
        format!("{}  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %v)  ret i32 %r", pair("i32"));
    accepts(NUMBERS, "%r = add i32 %x, %y  ret i32 %r", &sum);
    rejects(NUMBERS, "%r = sub i32 %x, %y  ret i32 %r", &sum);

    let in_order = "%s = fadd double %z, %x  %r = fadd double %s, %y  ret double %r";
    let sum = |mask| {
        format!(
            "{}  %w = shufflevector <2 x double> %v, <2 x double> poison, <2 x i32> {mask}
            %r = call double @llvm.vector.reduce.fadd.v2f64(double %z, <2 x double> %w)  ret double %r",
            pair("double")
        )
    };
    accepts(FLOATS, in_order, &sum("<i32 0, i32 1>"));
    rejects(FLOATS, in_order, &sum("<i32 1, i32 0>"));
}

#[test]
fn whole_modules_are_compared_through_their_visible_functions() {
    let module = |helper: &str, call: &str| {
        let text =
            format!("define internal {helper}\ndefine i32 @f(i32 %x) {{ %r = call {call}  ret i32 %r }}");
        midge_llvm::read(text.as_bytes()).unwrap()
    };
    let before =
        module("i32 @h(i32 %a, i32 %b) { %r = sub i32 %a, %b  ret i32 %r }", "i32 @h(i32 %x, i32 3)");
    let verdict = |number, convention| {
        let helper = format!("fastcc i32 @h(i32 %a) {{ %r = sub i32 %a, {number}  ret i32 %r }}");
        let after = module(&helper, &format!("{convention} i32 @h(i32 %x)"));
        module_refines(&before, &after, &RefinementOptions::default()).map(|runs| runs.inconclusive).ok()
    };
    assert_eq!([verdict(3, "fastcc"), verdict(4, "fastcc"), verdict(3, "")], [Some(0), None, None]);
}

#[test]
fn the_constants_of_the_body_guide_the_inputs() {
    let test =
        |predicate| format!("%t = icmp {predicate} i32 %x, 123456  %r = zext i1 %t to i32  ret i32 %r");
    rejects(NUMBERS, &test("slt"), &test("sle"));
}

#[test]
fn swapped_phi_sources_and_speculated_faults_are_caught() {
    let diamond = |sources| {
        format!(
            "br i1 %c, label %a, label %b  a: br label %j  b: br label %j  j: %r = phi i32 {sources}  ret i32 %r"
        )
    };
    accepts(NUMBERS, &diamond("[%x, %a], [%y, %b]"), "%r = select i1 %c, i32 %x, i32 %y  ret i32 %r");
    rejects(NUMBERS, &diamond("[%x, %a], [%y, %b]"), &diamond("[%y, %a], [%x, %b]"));
    let guarded = "br i1 %c, label %a, label %b  a: %v = load i32, ptr %p  ret i32 %v  b: ret i32 0";
    let eager = "%v = load i32, ptr %p  %r = select i1 %c, i32 %v, i32 0  ret i32 %r";
    rejects(POINTERS, guarded, eager);
    accepts("i32 @f(ptr dereferenceable(4) align 4 %p, i1 noundef %c)", guarded, eager);
    rejects(
        NUMBERS,
        "call void @effect(i32 0)  %r = udiv i32 1, %x  ret i32 %r",
        "%r = udiv i32 1, %x  call void @effect(i32 0)  ret i32 %r",
    );
}

#[test]
fn a_missed_clobber_is_caught_unless_a_promise_rules_it_out() {
    let forward = |check: fn(&str, &str, &str), header, first: &str, clobber: &str| {
        let start = format!("store i32 1, ptr {first}  {clobber}");
        check(
            header,
            &format!("%s = alloca i32  {start}  %v = load i32, ptr {first}  ret i32 %v"),
            &format!("%s = alloca i32  {start}  ret i32 1"),
        );
    };
    forward(rejects, POINTERS, "%p", "store i32 2, ptr %q");
    forward(rejects, POINTERS, "@g", "store i32 2, ptr %q");
    forward(rejects, POINTERS, "@g", "call void @effect(i32 0)");
    forward(rejects, POINTERS, "%s", "call void @borrow(ptr %s)");
    forward(accepts, POINTERS, "%s", "call void @inspect(ptr %s)");
    forward(accepts, POINTERS, "@own", "call void @effect(i32 0)");
    forward(accepts, "i32 @f(ptr noalias %p, ptr %q)", "%p", "store i32 2, ptr %q  call void @effect(i32 0)");
    forward(accepts, POINTERS, "%p, !tbaa !3", "store float 2.0, ptr %q, !tbaa !4");
    forward(accepts, POINTERS, "%p, !alias.scope !{!0}", "store i32 2, ptr %q, !noalias !{!0}");
    let escaped = |callee, result| {
        format!(
            "%s = alloca i32  call void @{callee}(ptr %s)  store i32 1, ptr %s  call void @effect(i32 0)  %v = load i32, ptr %s  ret i32 {result}"
        )
    };
    rejects(POINTERS, &escaped("escape", "%v"), &escaped("escape", "1"));
    accepts(POINTERS, &escaped("borrow", "%v"), &escaped("borrow", "1"));
    accepts(
        POINTERS,
        "call void @exclusive(ptr %p, ptr %q)  ret i32 0",
        "store i32 2, ptr %q  store i32 1, ptr %p  ret i32 0",
    );
}

#[test]
fn a_store_may_go_only_if_nothing_can_see_it() {
    let drop_store = |check: fn(&str, &str, &str), target, rest| {
        check(
            POINTERS,
            &format!("%s = alloca i32  store i32 9, ptr {target}  {rest}"),
            &format!("%s = alloca i32  {rest}"),
        );
    };
    for target in ["%p", "@g", "@own"] {
        drop_store(rejects, target, "ret i32 0");
        rejects(POINTERS, "ret i32 0", &format!("store i32 9, ptr {target}  ret i32 0"));
    }
    drop_store(accepts, "%s", "ret i32 0");
    drop_store(rejects, "%s", "call void @inspect(ptr %s)  ret i32 0");
    drop_store(rejects, "%s", "store ptr %s, ptr %p  call void @effect(i32 0)  ret i32 0");
    drop_store(accepts, "@g", "call i32 @pure(i32 0)  store i32 1, ptr @g  ret i32 0");
    drop_store(rejects, "@g", "call void @effect(i32 0)  store i32 1, ptr @g  ret i32 0");
    drop_store(rejects, "@own", "call void @effect(i32 0)  store i32 1, ptr @own  ret i32 0");
    let boxed = |value| {
        format!("%h = call ptr @malloc(i64 4)  store i32 {value}, ptr %h  store ptr %h, ptr %p  ret i32 0")
    };
    rejects(POINTERS, &boxed(1), &boxed(2));
    accepts(
        POINTERS,
        "%h = call ptr @malloc(i64 4)  store i32 1, ptr %h  call void @free(ptr %h)  ret i32 0",
        "ret i32 0",
    );
}

#[test]
fn calls_and_volatile_accesses_keep_their_order_unless_they_are_removable() {
    rejects(NUMBERS, "call void @effect(i32 1)  ret i32 0", "ret i32 0");
    rejects(
        NUMBERS,
        "call void @effect(i32 1)  call void @effect(i32 2)  ret i32 0",
        "call void @effect(i32 2)  call void @effect(i32 1)  ret i32 0",
    );
    rejects(NUMBERS, "%v = load volatile i32, ptr @g  ret i32 0", "ret i32 0");
    rejects(NUMBERS, "%r = call i32 @replaceable()  ret i32 %r", "%r = call i32 @replaceable()  ret i32 1");
    accepts(
        NUMBERS,
        "%a = call i32 @pure(i32 %x)  %b = call i32 @pure(i32 %x)  %r = sub i32 %a, %b  ret i32 %r",
        "ret i32 0",
    );
    let reread = |result| {
        format!(
            "%a = call i32 @reads(ptr %p)  store i32 77, ptr %q  %b = call i32 @reads(ptr %p)  ret i32 {result}"
        )
    };
    rejects(POINTERS, &reread("%b"), &reread("%a"));
    accepts(
        NUMBERS,
        "call i32 (ptr, ...) @printf(ptr @line)  ret i32 0",
        "call i32 @puts(ptr @word)  ret i32 0",
    );
    rejects(NUMBERS, "call i32 @puts(ptr @line)  ret i32 0", "call i32 @puts(ptr @word)  ret i32 0");
    let invoke = "invoke void @effect(i32 0) to label %a unwind label %b  a: ret i32 0  b: landingpad { ptr, i32 } catch ptr null  ret i32 1";
    rejects(POINTERS, invoke, "call void @effect(i32 0)  ret i32 0");
}

#[test]
fn attributes_that_are_not_true_are_caught() {
    let body = "store i32 1, ptr %p  call void @effect(i32 0)  ret i32 %x";
    let plain = module("i32 @f(ptr %p, i32 %x)", body);
    for header in [
        "i32 @f(ptr readonly %p, i32 %x)",
        "i32 @f(ptr %p, i32 %x) memory(readwrite, argmem: read)",
        "i32 @f(ptr %p, i32 %x) nounwind",
        "i32 @f(ptr %p, i32 %x) willreturn",
        "noundef i32 @f(ptr %p, i32 %x)",
        "range(i32 0, 100) i32 @f(ptr %p, i32 %x)",
    ] {
        assert!(check(&plain, &module(header, body)).is_err(), "{header}");
        assert!(check(&module(header, body), &plain).is_ok(), "{header}");
    }
    let passes_slot = |kind| format!("%s = alloca i32  {kind} void @borrow(ptr %s)  ret i32 0");
    rejects(NUMBERS, &passes_slot("call"), &passes_slot("tail call"));
}

#[test]
fn floating_point_freedoms_are_allowed_and_no_others() {
    accepts(FLOATS, "%r = fmul double %x, 1.0  ret double %r", "ret double %x");
    accepts(FLOATS, "%r = fadd double %x, %y  ret double %r", "%r = fadd double %y, %x  ret double %r");
    accepts(FLOATS, "%r = fsub double -0.0, %x  ret double %r", "%r = fneg double %x  ret double %r");
    let fused =
        |name| format!("%r = call double @llvm.{name}.f64(double %x, double %y, double %z)  ret double %r");
    one_way(FLOATS, &fused("fmuladd"), &fused("fma"));
    for (flags, rewrite, operation) in
        [("nsz", "ret double %x", "fadd double %x, 0.0"), ("nnan", "ret double 0.0", "fsub double %x, %x")]
    {
        rejects(FLOATS, &format!("%r = {operation}  ret double %r"), rewrite);
        accepts(
            FLOATS,
            &format!("%r = {}  ret double %r", operation.replace("double", &format!("{flags} double"))),
            rewrite,
        );
    }
}

#[test]
fn what_depends_on_a_choice_raises_no_alarm() {
    let branch = |condition| format!("{condition}  br i1 %t, label %a, label %b  a: ret i32 1  b: ret i32 2");
    for before in [
        branch("%t = freeze i1 poison"),
        branch("%s = alloca i8  %u = alloca i8  %t = icmp ult ptr %s, %u"),
        "br label %forever  forever: br label %forever".to_owned(),
    ] {
        for after in ["ret i32 1", "ret i32 2"] {
            assert_eq!(raises_no_alarm(NUMBERS, &before, after).conclusive, 0);
        }
    }
    let address = "%s = alloca i32  call void @escape(ptr %s)  %r = ptrtoint ptr %s to i32  ret i32 %r";
    accepts(NUMBERS, address, &format!("%unused = alloca i64  {address}"));
    let copy = |how| format!("%s = alloca i64  store i32 %x, ptr %s  {how}  ret i32 0");
    let as_integer = copy("%v = load i64, ptr %s  store i64 %v, ptr %p, align 1");
    accepts(
        "i32 @f(ptr %p, i32 %x)",
        &copy("call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 8, i1 false)"),
        &as_integer,
    );
}

#[test]
fn a_counterexample_shows_the_input_and_both_outcomes() {
    let header = "i1 @f(i1 noundef %c)";
    let counterexample = check(&module(header, "ret i1 %c"), &module(header, "ret i1 false")).unwrap_err();
    assert_eq!(
        counterexample.to_string(),
        "@f(true) is not refined\n  before: returns true\n  after:  returns false"
    );
}

#[test]
fn whole_modules_are_matched_by_name() {
    let read = |text: &str| midge_llvm::read(text.as_bytes()).unwrap();
    let before =
        read("define internal i8 @one() { ret i8 1 }  define i8 @f() { %r = call i8 @one()  ret i8 %r }");
    let options = RefinementOptions::default();
    let coverage = module_refines(&before, &read("define i8 @f() { ret i8 1 }"), &options).unwrap();
    assert_eq!(coverage, Coverage { conclusive: options.runs.into(), inconclusive: 0 });
    assert!(module_refines(&before, &read("define i8 @f() { ret i8 2 }"), &options).is_err());
    assert!(module_refines(&before, &read("declare i8 @f()"), &options).is_err());
}

#[test]
fn inputs_are_tamed_until_a_chain_of_pointers_can_be_followed() {
    let walk = |last| {
        format!(
        "%a = load ptr, ptr %p  %field = getelementptr inbounds i8, ptr %a, i64 400  %b = load ptr, ptr %field
         %i = load i64, ptr %q  %cell = getelementptr inbounds i32, ptr %b, i64 %i  store i32 {last}, ptr %cell  ret i32 0"
    )
    };
    assert!(raises_no_alarm(POINTERS, &walk(1), &walk(1)).conclusive > 150);
    rejects(POINTERS, &walk(1), &walk(2));
}

#[test]
fn pointers_too_narrow_for_the_trials_raise_no_alarm() {
    let text = br#"target datalayout = "e-p:16:16-p1:32:32"
        define void @f(ptr addrspace(1) %p) { store i8 1, ptr addrspace(1) %p  ret void }"#;
    let module = midge_llvm::read(text).unwrap();
    assert_eq!(check(&module, &module), Ok(Coverage { conclusive: 0, inconclusive: 200 }));
}
