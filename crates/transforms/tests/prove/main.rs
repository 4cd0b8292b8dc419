//! The prover on small random functions, each compared with its result on every input.
//!
//! Three or four bits are enough for everything to wrap, and few enough to try all values and poison. `PROVE_COUNT`
//! sets the number of functions, and `PROVE_SEED` the first seed.

mod trace;
mod writer;

use midge_analysis::{Analyses, verify_function};
use midge_ir::{Facts, Function, Int, Signedness};
use midge_transforms::{Context, edit, prove, simplify};
use trace::Trace;
use writer::Shape;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
}

/// Poison, and every integer of a small width or those at the edges of a large one.
fn candidates(width: u32) -> Vec<Option<Int>> {
    let middle = Int::least(width, Signedness::Signed);
    let numbers: Vec<Int> = match width {
        ..=4 => (0..1 << width).map(|bits| Int::new(width, bits)).collect(),
        _ => (-2..=2).flat_map(|step| [Int::signed(width, step), middle.offset(step)]).collect(),
    };
    numbers.into_iter().map(Some).chain([None]).collect()
}

/// Arguments on which `after` does something that `before` does not allow.
fn counterexample(before: &Function, after: &Function, width: u32) -> Option<Vec<Option<Int>>> {
    let (candidates, count) = (candidates(width), before.params().len() as u32);
    let digit = |number: usize, at| candidates[number / candidates.len().pow(at) % candidates.len()].clone();
    (0..candidates.len().pow(count))
        .map(|number| (0..count).map(|at| digit(number, at)).collect::<Vec<_>>())
        .find(|arguments| !Trace::of(before, arguments).allows(&Trace::of(after, arguments)))
}

/// Proves the function for `seed`. Says whether a comparison was decided, or else what went wrong.
fn check(shape: Shape, seed: u64) -> Result<bool, String> {
    let (text, width) = writer::function(shape, seed);
    let mut module = midge_llvm::read(text.as_bytes()).map_err(|error| format!("{error}\n{text}"))?;
    let global = module.find_global(b"f").unwrap();
    let mut before = module.bodies[global].take().unwrap();
    edit::prune_unreachable(&mut before, &mut Analyses::default());
    let mut after = before.clone();
    prove::run(&mut after, &mut Context::new(&module));
    verify_function(&module, &after, &mut Analyses::default()).map_err(|error| format!("{error}\n{text}"))?;

    let output = midge_llvm::function_to_string(&module, &after);
    match counterexample(&before, &after, width) {
        Some(arguments) => Err(format!("seed {seed}, on {arguments:?}:\n{text}became\n{output}")),
        None => Ok(output.matches("icmp").count() < text.matches("icmp").count()),
    }
}

fn check_many(shape: Shape) {
    let (first, count) = (setting("PROVE_SEED", 0), setting("PROVE_COUNT", 2000));
    let (mut decided, mut failures) = (0, Vec::new());
    for seed in first..first + count {
        match check(shape, seed) {
            Ok(is_decided) => decided += u64::from(is_decided),
            Err(failure) => failures.push(failure),
        }
    }
    failures.sort_by_key(String::len);
    let shortest = failures[..failures.len().min(3)].join("\n");
    assert!(failures.is_empty(), "{} functions were miscompiled. The shortest:\n{shortest}", failures.len());
    println!("{shape:?}: a comparison was decided in {decided} of {count} functions");
    assert!(decided >= count / 4, "only {decided} of {count} functions had a comparison decided");
}

#[test]
fn straight_code_is_refined() {
    check_many(Shape::Straight);
}

#[test]
fn joins_are_refined() {
    check_many(Shape::Join);
}

#[test]
fn loops_are_refined() {
    check_many(Shape::Loop);
}

/// `%a` is never negative only because its sum would be poison, and `%b` becomes the same phi once that flag is dropped.
#[test]
fn facts_do_not_pass_to_a_phi_that_wraps() {
    let text = "define i4 @f(i4 %unused) {
        entry:
          br label %loop
        loop:
          %a = phi i4 [ 0, %entry ], [ %a.next, %latch ]
          %b = phi i4 [ 0, %entry ], [ %b.next, %latch ]
          %sign = and i4 %b, 8
          %done = icmp ne i4 %sign, 0
          br i1 %done, label %exit, label %latch
        latch:
          %a.next = add nsw i4 %a, 1
          %b.next = add i4 %a, 1
          br label %loop
        exit:
          ret i4 %b
        }";
    let mut module = midge_llvm::read(text.as_bytes()).unwrap();
    let global = module.find_global(b"f").unwrap();
    let before = module.bodies[global].take().unwrap();
    let mut after = before.clone();
    let a = after.values().find(|&value| after.op(value).is_phi()).unwrap();
    after.set_facts(a, Facts::range(4, 0, 7).into());
    (0..3).for_each(|_| _ = simplify::run(&mut after, &mut Context::new(&module)));
    let output = midge_llvm::function_to_string(&module, &after);
    assert!(output.matches("phi").count() == 1 && output.contains("ret "), "{output}");
    assert_eq!(counterexample(&before, &after, 4), None);
}
