//! Explains why the prover removes a check, or which fact it lacks to remove it.

use midge_ir::{Op, Predicate, Value};

use super::{Findings, Solver};

/// What the prover makes of one comparison that a branch tests.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Explanation {
    /// The comparison.
    pub check: Value,
    /// Whether the comparison was decided, and why.
    pub verdict: Verdict,
}

/// Whether a check is decided.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Verdict {
    /// The check is decided.
    Decided {
        /// Its outcome.
        holds: bool,
        /// The chain of facts: conditions that were branched on or assumed, phis whose invariants or cases were
        /// used, operations whose definitions were, and calls whose callees' promises were. It is empty if the
        /// operands' own definitions are enough.
        because: Vec<Value>,
    },
    /// The check is not decided.
    Open {
        /// The comparison of the check's operands that would rule out the successor that panics or aborts, if there is
        /// one.
        missing: (Value, Predicate, Value),
        /// The values at which the search for it ran out of facts.
        stuck_at: Vec<Value>,
    },
}

/// The explanations so far, and what the current question has used.
#[derive(Default)]
pub(super) struct Explanations {
    pub finished: Vec<Explanation>,
    pub findings: Findings,
    used: Vec<Value>,
    stuck_at: Vec<Value>,
}

impl Solver<'_> {
    /// Notes what the graph's latest search used, or where it stopped.
    #[cold]
    pub(super) fn trace_search(&mut self, proved: bool) {
        let Some(explanations) = &mut self.explanations else { return };
        if proved {
            explanations.used.extend(self.graph.reasons());
        } else {
            explanations
                .stuck_at
                .extend(self.graph.met().filter_map(|unknown| self.unknowns.values[unknown.index()]));
        }
    }

    /// Closes the explanation of `inst`, which has just been examined.
    #[cold]
    pub(super) fn conclude(&mut self, inst: Value, outcome: Option<bool>) {
        if let Some(mut explanations) = self.explanations.take() {
            self.note_findings(inst, outcome, &mut explanations.findings);
            self.explanations = Some(explanations);
        }
        let (function, knowledge) = (self.function, &self.knowledge);
        let Some(explanations) = &mut self.explanations else { return };
        let (mut used, stuck_at) =
            (std::mem::take(&mut explanations.used), std::mem::take(&mut explanations.stuck_at));
        let (Op::Compare { predicate, lhs, rhs, .. }, Some(block)) =
            (*function.op(inst), function.block_of(inst))
        else {
            return;
        };
        if *function.op(function.terminator(block)) != (Op::Branch { condition: inst }) {
            return;
        }
        let verdict = match outcome {
            Some(holds) => {
                let mut sources = vec![lhs, rhs];
                [lhs, rhs]
                    .into_iter()
                    .for_each(|side| function.for_each_operand(side, |operand| sources.push(operand)));
                if used.is_empty() {
                    used.extend(
                        sources.into_iter().filter_map(|value| knowledge.get(value)?.narrowed_by.expand()),
                    );
                }
                Verdict::Decided { holds, because: distinct(used) }
            }
            None => {
                let fails_if_true = crate::gives_up(function, function.outgoing(block)[0].block);
                let missing = (lhs, if fails_if_true { predicate.negated() } else { predicate }, rhs);
                Verdict::Open {
                    missing,
                    stuck_at: distinct(if stuck_at.is_empty() { vec![lhs] } else { stuck_at }),
                }
            }
        };
        explanations.finished.push(Explanation { check: inst, verdict });
    }
}

fn distinct(mut values: Vec<Value>) -> Vec<Value> {
    let mut seen = rustc_hash::FxHashSet::default();
    values.retain(|&value| seen.insert(value));
    values
}
