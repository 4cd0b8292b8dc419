//! A few seconds' worth of generated modules.

use midge_generator::{Case, Choices, Features, check_any_text, check_round_trip, generate};
use midge_interp::Coverage;

fn check_seeds(seeds: std::ops::Range<u64>, allowed: Features) {
    let mut runs = Coverage::default();
    for seed in seeds {
        let case = Case::new(Choices::from_seed(seed), allowed);
        runs += case.check().unwrap_or_else(|failure| panic!("{case}\nseed {seed}: {failure}"));
    }
    assert!(runs.conclusive > 4 * runs.inconclusive, "too few runs prove anything: {runs:?}");
}

#[test]
fn modules_of_every_kind_are_refined() {
    check_seeds(0..1000, Features::all());
}

#[test]
fn modules_that_are_mostly_control_flow_are_refined() {
    use Features as F;
    check_seeds(
        0..500,
        F::BRANCHES | F::SWITCHES | F::LOOPS | F::IRREDUCIBLE | F::RELATIONS | F::FLAGS | F::VARIABLES,
    );
}

#[test]
fn modules_that_are_mostly_memory_and_calls_are_refined() {
    use Features as F;
    check_seeds(
        0..500,
        F::MEMORY | F::COPIES | F::ESCAPES | F::LIFETIMES | F::CALLS | F::ATTRIBUTES | F::BRANCHES,
    );
}

#[test]
fn modules_that_are_mostly_loops_over_arrays_are_refined() {
    use Features as F;
    check_seeds(0..300, F::ARRAYS | F::LOOPS | F::FLOATS | F::FLAGS | F::TYPED | F::CALLS | F::ATTRIBUTES);
}

#[test]
fn a_feature_appears_only_when_it_is_switched_on() {
    let signs = [
        (Features::SWITCHES, "switch "),
        (Features::LIFETIMES, "@llvm.lifetime"),
        (Features::VOLATILE, "atomic "),
        (Features::ATTRIBUTES, "byval"),
        (Features::EXCEPTIONS, "landingpad"),
        (Features::VECTORS, "shufflevector"),
        (Features::FLOATS, "fcmp"),
        (Features::FLAGS, "samesign"),
        (Features::UNDEFINED, " poison"),
        (Features::DEBUG_INFO, "#dbg_value"),
        (Features::ARRAYS, "@out_of_bounds"),
        (Features::TYPED, "!tbaa"),
        (Features::HEAP, "@free"),
        (Features::GLOBALS, "@once"),
    ];
    for (feature, sign) in signs {
        let appears = |features| {
            (0..50).any(|seed| generate(&mut Choices::from_seed(seed), features).text.contains(sign))
        };
        assert!(appears(Features::all()) && !appears(Features::all() - feature), "{feature:?}");
    }
}

#[test]
fn damaged_modules_are_refused_or_optimised() {
    let mut random = fastrand::Rng::with_seed(1);
    for seed in 0..500 {
        let text = Case::new(Choices::from_seed(seed), Features::all()).module.text;
        let mut words: Vec<_> = text.split(' ').collect();
        let [to, from] = [(); 2].map(|()| random.usize(..words.len()));
        words[to] = words[from];
        let text = words.join(" ");
        let outcome = check_any_text(text.as_bytes()).and(check_round_trip(text.as_bytes()));
        outcome.unwrap_or_else(|failure| panic!("{text}\n{failure}"));
    }
}
