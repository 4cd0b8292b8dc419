//! What an embedder can supply: passes and threads.

use std::sync::{Arc, Mutex};

use midge_driver::{Error, Optimizer, Options, Phase, Pipeline, Position};
use midge_ir::{Function, Op};
use midge_transforms::{Changed, Context};

const PROGRAM: &[u8] = b"
    declare i32 @setting()
    define i32 @double() { %x = call i32 @setting() %sum = add i32 %x, %x ret i32 %sum }";

fn optimise(options: Options) -> Result<String, Error> {
    let mut module = midge_llvm::read(PROGRAM).unwrap();
    Optimizer::new(options).optimize(&mut module)?;
    Ok(midge_llvm::to_string(&module))
}

/// Replaces each call by 21.
fn fold_calls(function: &mut Function, _: &mut Context) -> Changed {
    let calls: Vec<_> =
        function.all_insts().filter(|&inst| matches!(function.op(inst), Op::Call { .. })).collect();
    for &call in &calls {
        let answer = function.int(function.ty(call), 21);
        function.replace(call, answer);
    }
    Changed::when(!calls.is_empty())
}

#[test]
fn the_standard_passes_go_on_from_what_an_added_one_did() {
    let mut pipeline = Pipeline::default();
    pipeline.add(Position::EndOf(Phase::Early), "fold-calls", fold_calls).unwrap();
    assert!(optimise(Options { pipeline, ..Options::default() }).unwrap().contains("ret i32 42"));
}

#[test]
fn an_added_pass_is_validated_and_blamed_by_name() {
    let mut pipeline = Pipeline::parse("none").unwrap();
    pipeline.add(Position::StartOf(Phase::Late), "fold-calls", fold_calls).unwrap();
    let error = optimise(Options { pipeline, validate: true, ..Options::default() }).unwrap_err();
    assert!(error.to_string().starts_with("pass `fold-calls` failed on function @double"), "{error}");
    assert!(Pipeline::default().add(Position::After("polish"), "fold-calls", fold_calls).is_err());
}

#[test]
fn added_passes_run_in_their_places_on_the_pool_that_is_installed() {
    let (log, mut pipeline) =
        (Arc::new(Mutex::new(Vec::new())), Pipeline::parse("dce,simplify,dce").unwrap());
    for (position, name) in [
        (Position::EndOf(Phase::Late), "last"),
        (Position::After("dce"), "dce"),
        (Position::After("simplify"), "simplify"),
        (Position::StartOf(Phase::Read), "first"),
    ] {
        let log = Arc::clone(&log);
        let note = move |_: &mut Function, _: &mut Context| {
            assert_eq!(std::thread::current().name(), Some("mine"));
            log.lock().unwrap().push(name);
            Changed::No
        };
        pipeline.add(position, name, note).unwrap();
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).thread_name(|_| "mine".into()).build().unwrap();
    pool.install(|| optimise(Options { pipeline, ..Options::default() })).unwrap();
    assert_eq!(*log.lock().unwrap(), ["first", "dce", "simplify", "dce", "last"]);
}
