//! What is cached of one function is never taken for another's, and a pass is skipped only when that is harmless.

use midge_analysis::{Aliases, Analyses, Extent};
use midge_driver::{Optimizer, Options, PASSES, Phase, Pipeline, Position};
use midge_ir::{Function, Module, Op};
use midge_transforms::inline::Summary;
use midge_transforms::{Changed, Context, edit, loops, prove};

fn body(module: &Module, name: &str) -> Function {
    module.body(module.find_global(name.as_bytes()).unwrap()).unwrap().clone()
}

#[test]
fn analyses_tell_apart_clones_that_have_had_as_many_edits() {
    let module =
        midge_llvm::read(b"define void @f(i1 %c) { br i1 %c, label %a, label %b a: ret void b: ret void }");
    let (original, mut analyses) = (body(&module.unwrap(), "f"), Analyses::default());
    let entry = original.entry();
    for (index, target) in original.successors(entry).enumerate() {
        let mut clone = original.clone();
        let middle = clone.split_edge(entry, index);
        assert_eq!(analyses.dominators(&clone).parent(target), Some(middle));
    }
}

#[test]
fn a_context_finds_the_loops_of_each_function() {
    let module = midge_llvm::read(
        b"define void @straight(i1 %c) { br label %a a: br i1 %c, label %b, label %b b: ret void }
          define void @looping(i1 %c) { br label %a a: br i1 %c, label %a, label %b b: ret void }",
    )
    .unwrap();
    let mut context = Context::new(&module);
    let counts = ["straight", "looping", "straight"].map(|name| {
        let mut count = 0;
        loops::with_form(&mut body(&module, name), &mut context, |_, _, form| {
            count = form.shapes.len();
            Changed::No
        });
        count
    });
    assert_eq!(counts, [0, 1, 0]);
}

#[test]
fn a_context_does_not_give_one_function_the_contract_of_another() {
    let module = midge_llvm::read(
        b"define i32 @small(i32 noundef %x) noinline { %low = and i32 %x, 7 ret i32 %low }
          define i32 @any(i32 %x) { ret i32 %x }",
    )
    .unwrap();
    let has_range = |name| {
        let (mut context, mut function) = (Context::new(&module), body(&module, name));
        prove::infer_contracts(&mut body(&module, "small"), &mut context);
        edit::compact(&mut function, &mut context.analyses);
        Summary::new(&function, &mut context).contract.result.is_some()
    };
    assert_eq!(["small", "any"].map(has_range), [true, false]);
}

#[test]
fn aliases_know_the_escapes_after_a_sweep_and_in_another_function() {
    let module = midge_llvm::read(
        b"declare void @g(ptr)
          define void @private(ptr %p) { %slot = alloca i32 %dead = freeze ptr %p call void @g(ptr %p) ret void }
          define void @shared(ptr %p) { %slot = alloca i32 store ptr %slot, ptr %p call void @g(ptr %p) ret void }",
    )
    .unwrap();
    let aliases = Aliases::new(&module);
    let is_clobbered = |function: &Function| {
        let slot = function.first_inst(function.entry()).unwrap();
        let call = function.previous_inst(function.terminator(function.entry())).unwrap();
        aliases.may_clobber(function, call, &Extent::new(function, slot, Some(4)))
    };
    let mut private = body(&module, "private");
    assert!(!is_clobbered(&private));
    let dead = private.all_insts().nth(1).unwrap();
    private.remove(dead);
    private.sweep();
    assert!(!is_clobbered(&private));
    assert!(is_clobbered(&body(&module, "shared")));
}

const JUMP: &[u8] = b"define i32 @f(i32 %x) { %same = add i32 %x, 0 br label %end end: ret i32 %same }";

#[test]
fn a_listed_pass_runs_again_whenever_the_function_has_changed() {
    let simplify = PASSES.iter().position(|pass| pass.name == "simplify").unwrap();
    let runs = |names| {
        let options = Options { pipeline: Pipeline::parse(names).unwrap(), ..Options::default() };
        Optimizer::new(options).optimize(&mut midge_llvm::read(JUMP).unwrap()).unwrap().runs[simplify].0
    };
    assert_eq!(runs("simplify,simplifycfg,simplify"), 2);
    assert_eq!(runs("simplify,simplify,simplify"), 2);
    assert_eq!(runs("simplify,simplify,simplifycfg,simplify"), 3);
}

#[test]
fn verifying_each_pass_catches_one_that_hides_its_change() {
    let mut pipeline = Pipeline::default();
    let hide = |function: &mut Function, _: &mut Context| {
        function.set_op(
            function.first_inst(function.entry()).unwrap(),
            Op::Freeze { value: function.params()[0] },
        );
        Changed::No
    };
    pipeline.add(Position::StartOf(Phase::Read), "hide", hide).unwrap();
    let optimizer = Optimizer::new(Options { pipeline, verify_each: true, ..Options::default() });
    let error = optimizer.optimize(&mut midge_llvm::read(JUMP).unwrap()).unwrap_err().to_string();
    assert!(error.contains("`hide`") && error.contains("reported no change"), "{error}");
}
