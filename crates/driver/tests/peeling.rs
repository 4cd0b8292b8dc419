//! Peeling and range splitting in the interpreter, on every small case.

use midge_analysis::verify_module;
use midge_interp::{Limits, run_main};
use midge_ir::{Function, Module, Op, Type};
use midge_transforms::loops::peel::{End, Refusal, can_peel, peel_after, peel_before};
use midge_transforms::region::Obstacle;
use midge_transforms::{Changed, Context, loops};

/// `module`, with `edit` made to its function `@f`.
fn edited(module: &Module, edit: impl FnOnce(&mut Function, &mut Context) -> Changed) -> Module {
    let mut module = module.clone();
    let global = module.find_global(b"f").unwrap();
    let mut function = module.bodies[global].take().unwrap();
    assert_eq!(edit(&mut function, &mut Context::new(&module)), Changed::Yes);
    module.bodies[global] = Some(function);
    verify_module(&module).unwrap();
    module
}

fn output(module: &Module) -> String {
    let mut output = Vec::new();
    run_main(module, &[b"test"], &mut output, Limits::default()).unwrap();
    String::from_utf8(output).unwrap()
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Form {
    TestFirst,
    GuardedTestLast,
    TestLast,
    /// It tests first, and also leaves when its sum is 21.
    TwoExits,
}

const FORMS: [Form; 4] = [Form::TestFirst, Form::GuardedTestLast, Form::TestLast, Form::TwoExits];

/// A program that runs an 8-bit loop on each of `ranges`. Each prints a line, with a `c` for each iteration.
///
/// The loop has a reduction, and a phi whose value along the back edge is invariant.
fn program(form: Form, predicate: &str, step: i32, ranges: &[(i32, i32)]) -> Module {
    let test = |name: &str, counter, stay| {
        format!("%{name} = icmp {predicate} i8 {counter}, %end\n br i1 %{name}, label %{stay}, label %exit")
    };
    let jump = |to| format!("br label %{to}");
    let [entry, header, body, latch] = match form {
        Form::TestFirst => [jump("header"), test("more", "%i", "body"), jump("latch"), jump("header")],
        Form::GuardedTestLast => {
            [test("any", "%start", "header"), jump("body"), jump("latch"), test("more", "%next", "header")]
        }
        Form::TestLast => [jump("header"), jump("body"), jump("latch"), test("more", "%next", "header")],
        Form::TwoExits => {
            let stop = "%stop = icmp eq i32 %total, 21\n br i1 %stop, label %exit, label %latch";
            [jump("header"), test("more", "%i", "body"), stop.into(), jump("header")]
        }
    };
    let results = match form {
        Form::TestFirst => "[%sum, %header]",
        Form::GuardedTestLast => "[0, %entry], [%total, %latch]",
        Form::TestLast => "[%total, %latch]",
        Form::TwoExits => "[%sum, %header], [-1, %body]",
    };
    let calls =
        String::from_iter(ranges.iter().map(|(start, end)| format!("call void @f(i8 {start}, i8 {end})\n")));
    let text = format!(
        r#"@trip = constant [7 x i8] c"%d,%d \00"
        @result = constant [5 x i8] c"=%d\0A\00"
        declare i32 @putchar(i32)
        declare i32 @printf(ptr, ...)
        define void @f(i8 %start, i8 %end) {{
        entry:
          {entry}
        header:
          %i = phi i8 [%start, %entry], [%next, %latch]
          %sum = phi i32 [0, %entry], [%total, %latch]
          %flag = phi i32 [1, %entry], [0, %latch]
          {header}
        body:
          %wide = zext i8 %i to i32
          %total = add i32 %sum, %wide
          call i32 @putchar(i32 99)
          call i32 (ptr, ...) @printf(ptr @trip, i32 %wide, i32 %flag)
          {body}
        latch:
          %next = add i8 %i, {step}
          {latch}
        exit:
          %result = phi i32 {results}
          call i32 (ptr, ...) @printf(ptr @result, i32 %result)
          ret void
        }}
        define i32 @main() {{
          {calls}
          ret i32 0
        }}"#
    );
    midge_llvm::read(text.as_bytes()).unwrap()
}

/// `module` with its loop peeled, and with `o` in place of `c` in the original loop.
fn peeled(module: &Module, end: End, factor: u32) -> Module {
    edited(module, |function, context| {
        let first_call =
            function.all_insts().find(|&inst| matches!(function.op(inst), Op::Call { .. })).unwrap();
        loops::with_form(function, context, |function, context, form| {
            let peel = if end == End::First { peel_before } else { peel_after };
            peel(function, context.module, form, &form.shapes[0], factor).unwrap();
            let Op::Call { operands, .. } = *function.op(first_call) else { unreachable!() };
            function.list_mut(operands)[0] = function.int(Type::I32, b'o'.into());
            Changed::Yes
        })
    })
}

/// Checks that each loop does what it did, and that the copy and the original each run the iterations that they should.
fn check_peeling(form: Form, predicate: &str, step: i32, ranges: &[(i32, i32)], factors: &[u32]) {
    let module = program(form, predicate, step, ranges);
    let before = output(&module);
    // The last iterations are counted as if there were no second exit.
    let whole = output(&program(
        if form == Form::TwoExits { Form::TestFirst } else { form },
        predicate,
        step,
        ranges,
    ));
    for (end, &factor) in
        [End::First, End::Last].into_iter().flat_map(|end| factors.iter().map(move |factor| (end, factor)))
    {
        let (after, case) =
            (output(&peeled(&module, end, factor)), format!("{form:?} {predicate} {step}, {end:?} {factor}"));
        assert_eq!(after.replace('o', "c"), before, "{case}");
        for ((line, whole), range) in after.lines().zip(whole.lines()).zip(ranges) {
            let (ran, trips) = (line.matches(['c', 'o']).count(), whole.matches('c').count());
            let share = if end == End::First || factor == 0 {
                factor as usize
            } else {
                trips.saturating_sub(factor as usize)
            };
            let expected = "c".repeat(share.min(ran)) + &"o".repeat(ran.saturating_sub(share));
            assert_eq!(String::from_iter(line.matches(['c', 'o'])), expected, "{case} on {range:?}");
        }
    }
}

#[test]
fn every_factor_suits_every_trip_count_in_every_form() {
    let factors = Vec::from_iter(0..=9);
    for form in FORMS {
        for predicate in ["ult", "slt", "ne"] {
            check_peeling(
                form,
                predicate,
                1,
                &Vec::from_iter((0..=12).map(|trips| (1, 1 + trips))),
                &factors,
            );
        }
        check_peeling(form, "sgt", -1, &Vec::from_iter((0..=12).map(|trips| (trips - 3, -3))), &factors);
    }
}

#[test]
fn an_eight_bit_counter_may_be_at_its_limits() {
    let factors = [0, 1, 2, 127, 128, 254, 255, 256, 257, u32::MAX];
    for form in FORMS {
        check_peeling(form, "ult", 1, &[(0, 255), (250, 255), (255, 255), (127, 129), (200, 3)], &factors);
        check_peeling(
            form,
            "slt",
            1,
            &[(-128, 127), (120, 127), (127, 127), (-128, -128), (5, -5)],
            &factors,
        );
        check_peeling(form, "ne", 1, &[(250, 6), (1, 0), (127, -128), (7, 7)], &factors);
        check_peeling(form, "ugt", -1, &[(255, 0), (3, 0), (0, 0), (128, 127)], &factors);
    }
}

#[test]
fn the_query_says_why_a_loop_cannot_be_peeled() {
    let verdicts = |attribute: &str| {
        let text = format!(
            "declare i1 @more() {attribute}
            define void @f() {{ br label %again  again: %more = call i1 @more()  br i1 %more, label %again, label %done  done: ret void }}"
        );
        let mut verdicts = [Ok(()); 2];
        edited(&midge_llvm::read(text.as_bytes()).unwrap(), |function, context| {
            loops::with_form(function, context, |function, context, form| {
                verdicts = [End::First, End::Last]
                    .map(|end| can_peel(context.module, function, form, &form.shapes[0], end));
                Changed::Yes
            })
        });
        verdicts
    };
    assert_eq!(verdicts(""), [Ok(()), Err(Refusal::NoTripCount)]);
    assert_eq!(verdicts("convergent"), [Err(Refusal::Copying(Obstacle::UniqueCall)); 2]);
}

#[test]
fn a_bad_factor_is_explained() {
    let error = |list| midge_driver::Pipeline::parse(list).unwrap_err().to_string();
    assert_eq!(
        error("dce,loop-peel<last=-1>"),
        "the count in `loop-peel<last=N>` must be from 0 to 4294967295, not `-1`"
    );
    assert_eq!(error("loop-peel<middle>"), "`loop-peel` has no option `middle`, only `first`, `last`");
    assert_eq!(error("adce<last=2>"), "`adce` has no option `last=2`");
    assert_eq!(error("pare<last=2>"), "there is no pass called `pare`");
}

/// A program that prints a digest of what a 3-bit loop does with every offset, bound, stride and trip count.
///
/// The loop compares `offset + i × step` with the bound, and goes to `otherwise` if that fails.
fn comparing_program(predicate: &str, step: &str, otherwise: &str) -> Module {
    let skipped = if otherwise == "latch" { ", [%digest, %header]" } else { "" };
    let failed = if otherwise == "exit" { ", [%digest, %header]" } else { "" };
    let cases = if step == "%stride" { 4096 } else { 512 };
    let text = format!(
        r#"@line = constant [4 x i8] c"%d\0A\00"
        @cells = global [8 x i32] zeroinitializer
        declare i32 @printf(ptr, ...)
        define i32 @f(i3 %offset, i3 %bound, i3 %end, i3 %stride) {{
        entry:
          br label %header
        header:
          %i = phi i3 [0, %entry], [%next, %latch]
          %digest = phi i32 [1, %entry], [%shifted, %latch]
          %progress = mul i3 %i, {step}
          %index = add i3 %offset, %progress
          %holds = icmp {predicate} i3 %index, %bound
          br i1 %holds, label %body, label %{otherwise}
        body:
          %marked = add i32 %digest, 1
          %cell = getelementptr i32, ptr getelementptr (i32, ptr @cells, i64 4), i3 %i
          store i32 %marked, ptr %cell
          br label %latch
        latch:
          %joined = phi i32 [%marked, %body]{skipped}
          %shifted = mul i32 %joined, 3
          %next = add i3 %i, 1
          %more = icmp ne i3 %next, %end
          br i1 %more, label %header, label %exit
        exit:
          %result = phi i32 [%joined, %latch]{failed}
          ret i32 %result
        }}
        define i32 @main() {{
        entry:
          br label %again
        again:
          %case = phi i32 [0, %entry], [%next, %again]
          %digest = phi i32 [0, %entry], [%total, %again]
          %digits = trunc i32 %case to i12
          %all = bitcast i12 %digits to <4 x i3>
          %offset = extractelement <4 x i3> %all, i32 0
          %bound = extractelement <4 x i3> %all, i32 1
          %end = extractelement <4 x i3> %all, i32 2
          %stride = extractelement <4 x i3> %all, i32 3
          %result = call i32 @f(i3 %offset, i3 %bound, i3 %end, i3 %stride)
          %shifted = mul i32 %digest, 1000003
          %total = add i32 %shifted, %result
          %next = add i32 %case, 1
          %more = icmp ult i32 %next, {cases}
          br i1 %more, label %again, label %done
        done:
          call i32 (ptr, ...) @printf(ptr @line, i32 %total)
          ret i32 0
        }}"#
    );
    midge_llvm::read(text.as_bytes()).unwrap()
}

#[test]
fn a_split_loop_does_the_same_wherever_its_counter_wraps() {
    let check = |predicate, step, otherwise| {
        let module = comparing_program(predicate, step, otherwise);
        assert_eq!(
            output(&edited(&module, loops::irce::run)),
            output(&module),
            "{predicate} {step} {otherwise}"
        );
    };
    for step in ["1", "-1", "2", "-3", "-4"] {
        for predicate in ["ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
            check(predicate, step, "exit");
            check(predicate, step, "latch");
        }
        check("ne", step, "exit");
    }
    check("ult", "%stride", "exit");
}
