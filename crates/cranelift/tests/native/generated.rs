//! The generator's modules, every other one optimised. `NATIVE_COUNT` sets the number of functions, and
//! `NATIVE_SEED` the first seed. With `NATIVE_MIXED=1`, each function's back end is drawn at random.

use midge_driver::{Backend, Level, Optimizer, Options, Pipeline};
use midge_generator::{Choices, Features, generate};
use midge_interp::Coverage;
use midge_toolchain::backend::Llvm;
use rayon::prelude::*;

use crate::{agree, for_this_machine, mixed, read};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn module(seed: u64) -> midge_generator::Generated {
    let mut choices = Choices::from_seed(seed);
    let features = Features::all().subset(&mut choices);
    generate(&mut choices, features)
}

fn check(seed: u64, llvm: Option<&Llvm>) -> Coverage {
    let mut text = for_this_machine(&module(seed).text);
    if seed.is_multiple_of(2) {
        let (mut optimised, pipeline) = (read(&text), Pipeline::for_backend(Level::O2, Backend::Cranelift));
        Optimizer::new(Options { pipeline, ..Options::default() }).optimize(&mut optimised).unwrap();
        text = midge_llvm::to_string(&optimised);
    }
    let compile =
        |module: &_| llvm.map_or_else(|| agree::in_memory(module), |it| mixed::compile(module, seed, it));
    let checked = agree::check_with(&text, 4, &mut fastrand::Rng::with_seed(seed), compile);
    checked.unwrap_or_else(|difference| panic!("seed {seed}: {difference}\n{text}"))
}

#[test]
fn generated_functions_agree_with_the_interpreter() {
    let (count, mut functions) = (setting("NATIVE_COUNT", 300), 0);
    let seeds = (setting("NATIVE_SEED", 1)..).take_while(|&seed| {
        let is_needed = functions < count;
        functions += module(seed).functions as u64;
        is_needed
    });
    let llvm = (setting("NATIVE_MIXED", 0) == 1).then(Llvm::from_environment);
    let mut total = Coverage::default();
    seeds
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(|seed| check(seed, llvm.as_ref()))
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|it| total += it);
    println!("{count} functions: {total:?}");
    assert!(total.conclusive > total.inconclusive, "{total:?}");
}

/// Both functions have undefined behaviour unless their call throws, so no run would count if none did.
#[test]
fn the_comparison_reaches_landing_pads() {
    let text = "declare i32 @external(i32)
        declare void @throw() noreturn
        declare i32 @__gxx_personality_v0(...)
        define i32 @catches(i32 %x) personality ptr @__gxx_personality_v0 {
          invoke i32 @external(i32 %x) to label %never unwind label %pad
        never:
          unreachable
        pad:
          landingpad { ptr, i32 } catch ptr null
          ret i32 %x
        }
        define void @resumes() personality ptr @__gxx_personality_v0 {
          invoke void @throw() to label %never unwind label %pad
        never:
          unreachable
        pad:
          %exception = landingpad { ptr, i32 } cleanup
          resume { ptr, i32 } %exception
        }";
    let coverage = agree::check(text, 2, &mut fastrand::Rng::with_seed(1)).unwrap();
    assert_eq!((coverage.conclusive, coverage.inconclusive), (4, 0));
}
