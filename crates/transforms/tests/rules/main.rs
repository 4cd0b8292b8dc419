//! Checks every algebraic rule against the meaning of the operations that it rewrites.
//!
//! There is one test for each place in `src/utils/rules` where a rule ends, so a new rule has a test at once. It draws
//! terms until the real rewriter applies that rule, and fails if it never does. It then varies those terms to
//! find the rule's other *shapes*: the smallest terms that it applies to, whatever their flags and constants.
//! Each shape is tried with all flags and constants, and each rewrite on all inputs, undef and poison included.
//! "All" means every value of up to four bits, and the edge values of wider types.
//!
//! Each rule has a budget, which goes to its cheapest shapes first. `RULE_EFFORT=100` multiplies it, and
//! `--nocapture` shows how far it went.

mod examples;
mod meaning;
mod sampler;
mod sites;
mod term;
mod universe;
mod workbench;

use std::sync::LazyLock;

use libtest_mimic::{Arguments, Failed, Trial};
use rustc_hash::FxHashSet;

use crate::sampler::Sampler;
use crate::sites::Site;
use crate::term::Term;
use crate::universe::Universe;
use crate::workbench::Workbench;

/// How many terms are drawn before a rule counts as one that never applies.
const PATIENCE: usize = 5_000_000;
/// How many variations of a rule's terms are tried in search of more shapes.
const VARIATIONS: usize = 3000;
/// How many operations may be evaluated to try out one rule's shapes.
const BUDGET: usize = 300_000;

static UNIVERSE: LazyLock<Universe> = LazyLock::new(Universe::new);

fn main() {
    let arguments = Arguments::from_args();
    let effort =
        std::env::var("RULE_EFFORT").map_or(1, |text| text.parse().expect("RULE_EFFORT is a number"));
    let verbose = arguments.nocapture;
    let trials = sites::find().into_iter().map(|site| {
        Trial::test(site.to_string(), move || {
            let report = check(&site, effort)?;
            if verbose {
                println!("{site}: {report}");
            }
            Ok(())
        })
    });
    libtest_mimic::run(&arguments, trials.collect()).exit();
}

fn check(site: &Site, effort: usize) -> Result<String, Failed> {
    let (mut sampler, mut bench) = (Sampler::new(site), Workbench::new(site));
    let (first, draws) = find_term(&mut sampler, &mut bench).ok_or(
        "this rule never applied. Does an earlier one hide it? If not, name the operations that it needs in a \
         comment just above it, add what is missing to tests/rules/universe.rs, or give it a term in examples.rs",
    )?;
    let mut shapes = find_shapes(first, VARIATIONS * effort, &mut sampler, &mut bench)?;
    shapes.sort_by_cached_key(|shape| shape.instance_count().saturating_mul(shape.input_count()));
    let (limit, mut exhausted) = (bench.work + BUDGET * effort, 0);
    for shape in &shapes {
        if exhausted > 0 && bench.work > limit {
            break;
        }
        (0..shape.instance_count()).try_for_each(|number| bench.check(&shape.instance(number)))?;
        exhausted += 1;
    }
    Ok(format!("applied after {draws} draws; {exhausted} of {} shapes tried in full", shapes.len()))
}

/// A term that the rule applies to, and how many were drawn to find it. Its neighbours' terms are a good start.
fn find_term(sampler: &mut Sampler, bench: &mut Workbench) -> Option<(Term, usize)> {
    if let Some(example) = examples::all().into_iter().find(|term| bench.applies(term)) {
        return Some((example, 0));
    }
    let mut near = Vec::new();
    for draws in 1..=PATIENCE {
        let term = if near.is_empty() || draws % 2 == 0 { sampler.draw() } else { sampler.vary(&near) };
        if bench.applies(&term) {
            return Some((term, draws));
        }
        if bench.applied_neighbour() && term.size() < 8 {
            near.push(term);
        }
    }
    None
}

/// One term of each shape that `first` can be varied into. Each is checked, and so are many larger ones.
fn find_shapes(
    first: Term,
    tries: usize,
    sampler: &mut Sampler,
    bench: &mut Workbench,
) -> Result<Vec<Term>, Failed> {
    let (mut shapes, mut seen, mut term) = (Vec::new(), FxHashSet::default(), first);
    let limit = bench.work + 50 * tries;
    for round in 0..tries {
        if bench.applies(&term) {
            let smallest = term.generalise(|candidate| bench.applies(candidate));
            if seen.insert(smallest.instance(0)) {
                bench.check_some(&smallest, sampler.random())?;
                shapes.push(smallest);
            }
            if bench.work < limit {
                bench.check_some(&term, sampler.random())?;
            }
        }
        term = if round % 4 == 0 { sampler.draw() } else { sampler.vary(&shapes) };
    }
    Ok(shapes)
}
