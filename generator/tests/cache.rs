//! A cache never changes the output, whatever has been edited since it was filled.

use std::sync::Arc;

use midge_driver::{Cache, Optimizer, Options};
use midge_generator::{Choices, Features, generate};

/// Stands before a module, so that its globals, attributes, types and metadata all get other numbers.
const SHIFT: &str = "
    @shift = global { i7, [3 x i9] } zeroinitializer, !shift !99999
    declare i7 @shifter(i9 signext) cold
    !99999 = distinct !{!\"shift\"}
";

/// Pairs of which either may stand for the other, in bodies, declarations and initialisers.
const EDITS: [[&str; 2]; 9] = [
    [" add ", " sub "],
    [" and ", " xor "],
    [" ult ", " ule "],
    [" eq ", " ne "],
    [" 1", " 2"],
    [" constant ", " global "],
    ["define internal ", "define "],
    [" nounwind", " cold"],
    [" noinline", " inlinehint"],
];

/// The output and the number of results that were reused, unless `text` is not valid.
fn optimise(text: &str, saved: Option<&mut Vec<u8>>) -> Option<(String, u64)> {
    let mut module = midge_llvm::read(text.as_bytes()).ok()?;
    midge_analysis::verify_module(&module).ok()?;
    let cache = saved.as_ref().map(|saved| Arc::new(Cache::new(b"", saved.to_vec())));
    let optimizer = cache.iter().cloned().fold(Optimizer::new(Options::default()), Optimizer::with_cache);
    let statistics = optimizer.optimize(&mut module).unwrap();
    if let Some((saved, cache)) = saved.zip(cache) {
        saved.clear();
        cache.save(saved).unwrap();
    }
    Some((midge_llvm::to_string(&module), statistics.results_reused))
}

fn edit(text: &str, rng: &mut fastrand::Rng) -> Option<String> {
    let (pair, side) = (EDITS[rng.usize(..EDITS.len())], rng.usize(..2));
    let (at, old) = rng.choice(text.match_indices(pair[side]).collect::<Vec<_>>())?;
    Some([&text[..at], pair[1 - side], &text[at + old.len()..]].concat())
}

#[test]
fn the_output_is_that_of_a_run_without_a_cache() {
    let count = std::env::var("CACHE_COUNT").map_or(50, |count| count.parse().unwrap());
    let mut reused_after_edits = 0;
    for seed in 0..count {
        let mut choices = Choices::from_seed(seed);
        let features = Features::all().subset(&mut choices);
        let (mut text, mut saved) = (generate(&mut choices, features).text, Vec::new());
        let mut check = |text: &str| {
            let (cached, reused) = optimise(text, Some(&mut saved))?;
            assert!(cached == optimise(text, None)?.0, "seed {seed} differs on\n{text}");
            Some(reused)
        };
        let [cold, warm, shifted] =
            [&text, &text, &format!("{SHIFT}{text}")].map(|text| check(text).unwrap());
        assert!(
            cold == 0 && warm > 0 && shifted == warm,
            "seed {seed}: {cold}, {warm} and {shifted} were reused"
        );

        let rng = &mut fastrand::Rng::with_seed(seed);
        for _ in 0..6 {
            if let Some((reused, edited)) =
                edit(&text, rng).and_then(|edited| Some((check(&edited)?, edited)))
            {
                (reused_after_edits, text) = (reused_after_edits + reused, edited);
            }
        }
    }
    assert!(reused_after_edits > 5 * count, "only {reused_after_edits} results were reused after edits");
}
