//! The vectoriser on random loops, which the interpreter runs before and after it.
//!
//! The loops run long enough to reach each vector loop and each tail, on arrays that are apart, the same, or a few
//! elements from each other. `VECTOR_COUNT` sets the number of loops, and `VECTOR_SEED` the first seed.

mod writer;

use midge_driver::{Optimizer, Options, Pipeline};
use midge_interp::{Limits, RefinementOptions, module_refines};
use rayon::prelude::*;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
}

/// Whether the loop for `seed` was vectorised and then compared, or else what went wrong.
fn check(seed: u64) -> Result<bool, String> {
    let text = writer::module(seed);
    let failure = |error: &dyn std::fmt::Display| format!("seed {seed}: {error}\n{text}");
    let before = midge_llvm::read(text.as_bytes()).map_err(|error| failure(&error))?;
    let mut after = before.clone();
    let pipeline = Pipeline::parse("vectorize").unwrap();
    let optimizer = Optimizer::new(Options { pipeline, verify_each: true, ..Options::default() });
    optimizer.optimize(&mut after).map_err(|error| failure(&error))?;
    if !midge_llvm::to_string(&after).contains("llvm.loop.isvectorized") {
        return Ok(false);
    }
    let limits = Limits { fuel: 50_000, memory: 1 << 20, depth: 8 };
    let options = RefinementOptions { runs: 1, seed, limits, ..RefinementOptions::default() };
    let coverage = module_refines(&before, &after, &options).map_err(|error| failure(&error))?;
    Ok(coverage.conclusive >= writer::CALLERS)
}

#[test]
fn random_loops_are_refined() {
    let (first, count) = (setting("VECTOR_SEED", 0), setting("VECTOR_COUNT", 400));
    let outcomes: Vec<_> = (first..first + count).into_par_iter().map(check).collect();
    let failures: Vec<&String> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    if let Some(shortest) = failures.iter().min_by_key(|failure| failure.len()) {
        panic!("{} loops were miscompiled. The shortest is {shortest}", failures.len());
    }
    let compared = outcomes.iter().filter(|&outcome| *outcome == Ok(true)).count() as u64;
    println!("{compared} of {count} loops were vectorised and compared");
    assert!(compared >= count / 4, "only {compared} of {count} loops were vectorised and compared");
}
