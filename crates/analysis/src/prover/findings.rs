//! A record of the ranges and inequalities that the prover derives in a function, which `--report` shows.

use midge_ir::{Block, Facts, Signedness, Type, Value};
use rustc_hash::FxHashSet;

use super::Solver;

/// How many of the inequality graph's newest edges are recorded at the end of each block.
const NEWEST_EDGES: usize = 64;

/// What the prover finds of one function.
#[derive(Clone, Default, Debug)]
pub struct Findings {
    /// What each value can be where it is defined, unless it is poison. Those that can be anything are left out.
    pub facts: Vec<(Value, Facts)>,
    /// The edges of the inequality graph, each with the first block at whose end it held.
    pub inequalities: Vec<(Block, Inequality)>,
    seen: FxHashSet<Inequality>,
}

/// Says that a constant plus multiples of some values is at least zero.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Inequality {
    /// Each value, how it is read, and its coefficient.
    pub terms: Vec<(Value, Signedness, i32)>,
    /// The constant.
    pub constant: i128,
}

impl Solver<'_> {
    /// Records the facts of `inst`, and at a terminator the inequalities that hold there. `outcome` is the value of `inst`
    /// if it is a comparison that has been decided.
    pub(super) fn note_findings(&self, inst: Value, outcome: Option<bool>, findings: &mut Findings) {
        let decided = outcome.filter(|_| self.function.ty(inst) == Type::BOOL);
        let facts = decided.map(|holds| Facts::exactly(1, holds.into())).or_else(|| self.believed(inst));
        findings.facts.extend(facts.filter(|facts| !facts.is_any()).map(|facts| (inst, facts)));
        if !self.function.op(inst).is_terminator() {
            return;
        }
        for sum in self.graph.edges().rev().take(NEWEST_EDGES) {
            let terms = sum.terms().iter().map(|&(unknown, coefficient)| {
                let value = self.unknowns.values[unknown.index()]?;
                let is_unsigned = self.unknowns.reading(value, Signedness::Unsigned) == Some(unknown);
                Some((
                    value,
                    if is_unsigned { Signedness::Unsigned } else { Signedness::Signed },
                    coefficient,
                ))
            });
            // An inequality over an auxiliary unknown, which stands for no value of the IR, cannot be shown.
            let Some(terms) = terms.collect() else { continue };
            let inequality = Inequality { terms, constant: sum.constant };
            if findings.seen.insert(inequality.clone()) {
                findings.inequalities.push((self.block, inequality));
            }
        }
    }
}
