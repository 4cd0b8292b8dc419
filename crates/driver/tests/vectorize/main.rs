//! The vectorisers on random loops and random straight-line code, which the interpreter runs before and after.
//!
//! The loops run long enough to reach each vector loop and each tail. The arrays are apart, the same, or a few elements
//! from each other. `VECTOR_COUNT` sets the number of modules, and `VECTOR_SEED` the first seed.

mod lanes;
mod loops;

use midge_driver::{Optimizer, Options, Pipeline};
use midge_interp::{Limits, RefinementOptions, module_refines};
use midge_ir::{Function, Module};
use rayon::prelude::*;

/// The number of functions in a module that call its kernel.
const CALLERS: u64 = 4;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
}

fn count_vectors(module: &Module) -> usize {
    let count =
        |function: &Function| function.values().filter(|&value| function.ty(value).is_vector()).count();
    module.functions().map(count).sum()
}

/// Whether `pass` made vectors in `text` and the result was compared, or else what went wrong.
fn check(pass: &str, text: &str, seed: u64) -> Result<bool, String> {
    let failure = |error: &dyn std::fmt::Display| format!("seed {seed}: {error}\n{text}");
    let before = midge_llvm::read(text.as_bytes()).map_err(|error| failure(&error))?;
    let mut after = before.clone();
    let pipeline = Pipeline::parse(pass).unwrap();
    let optimizer = Optimizer::new(Options { pipeline, verify_each: true, ..Options::default() });
    optimizer.optimize(&mut after).map_err(|error| failure(&error))?;
    if count_vectors(&after) <= count_vectors(&before) {
        return Ok(false);
    }
    let limits = Limits { fuel: 50_000, memory: 1 << 20, depth: 8 };
    let options = RefinementOptions { runs: 1, seed, limits, ..RefinementOptions::default() };
    let coverage = module_refines(&before, &after, &options).map_err(|error| failure(&error))?;
    Ok(coverage.conclusive >= CALLERS)
}

fn check_all(pass: &str, write: fn(u64) -> String) {
    let (first, count) = (setting("VECTOR_SEED", 0), setting("VECTOR_COUNT", 400));
    let outcomes: Vec<_> =
        (first..first + count).into_par_iter().map(|seed| check(pass, &write(seed), seed)).collect();
    let failures: Vec<&String> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    if let Some(shortest) = failures.iter().min_by_key(|failure| failure.len()) {
        panic!("{} modules were miscompiled. The shortest is {shortest}", failures.len());
    }
    let compared = outcomes.iter().filter(|&outcome| *outcome == Ok(true)).count() as u64;
    println!("{compared} of {count} modules were vectorised and compared");
    assert!(compared >= count / 4, "only {compared} of {count} modules were vectorised and compared");
}

#[test]
fn random_loops_are_refined() {
    check_all("loop-vectorize", loops::module);
}

#[test]
fn random_straight_code_is_refined() {
    check_all("slp-vectorizer", lanes::module);
}
