//! Joining successive tests of one value into a switch.
//!
//! ```text
//!   x == 1 ─ x == 4 || x == 5 ─ switch x ─ default
//!     │             │            │   │
//! ```

use midge_analysis::{Comparison, Connective, is_weighed, is_well_defined, probabilities};
use midge_ir::{Block, Function, Module, Op, Predicate, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::tuning::switches::FEWEST_CASES;
use crate::{Changed, edit, require};

/// The most operations in one condition.
const LARGEST_CONDITION: usize = 32;

/// A block that ends by comparing a value with constants.
struct Test {
    block: Block,
    subject: Value,
    /// Each constant, and the edge that it takes.
    cases: SmallVec<[(Value, usize); 4]>,
    /// The edge that any other value takes.
    default: usize,
    /// The instructions that compute the condition.
    parts: SmallVec<[Value; 4]>,
}

impl Test {
    fn of(function: &Function, block: Block) -> Option<Self> {
        let test = |subject, default| Self {
            block,
            subject,
            cases: SmallVec::new(),
            default,
            parts: SmallVec::new(),
        };
        match *function.op(function.last_inst(block)?) {
            _ if function.loop_id(block).is_some() => None,
            Op::Switch { value, cases } => Some(Self {
                cases: function.list(cases).iter().copied().zip(1..).collect(),
                ..test(value, 0)
            }),
            Op::Branch { condition } => (0..2).find_map(|default| {
                let mut test = test(condition, default);
                test.gather(function, condition).map(|()| test)
            }),
            _ => None,
        }
    }

    /// Adds the cases in `condition`, which must be `x == a || ...` or, if the first edge is the default, `x != a && ...`.
    fn gather(&mut self, function: &Function, condition: Value) -> Option<()> {
        // The value of the condition that leads to the cases, and not to the default.
        let outcome = self.default == 1;
        if self.parts.len() == LARGEST_CONDITION {
            return None;
        }
        self.parts.push(condition);
        let Some(Comparison { lhs, predicate, rhs }) = Comparison::of(function, condition, outcome) else {
            return Connective::implied_parts(function, condition, !outcome)?
                .into_iter()
                .try_for_each(|part| self.gather(function, part));
        };
        let is_case = predicate == Predicate::Eq && function.as_u64(rhs).is_some();
        (is_case && (self.cases.is_empty() || self.subject == lhs)).then(|| {
            self.subject = lhs;
            self.cases.push((rhs, 1 - self.default));
        })
    }

    /// The test that the default leads to, if nothing else leads there and it does nothing else.
    fn next(&self, function: &Function) -> Option<Self> {
        let block = function.outgoing(self.block)[self.default].block;
        require(function.incoming(block).len() == 1 && function.label(block).is_none())?;
        let next = Self::of(function, block).filter(|next| next.subject == self.subject)?;
        let belongs = |inst| next.parts.contains(&inst) || function.op(inst).is_terminator();
        function.insts(block).all(belongs).then_some(next)
    }
}

/// How likely the last default of `chain` is, and each of its cases.
fn shares(function: &Function, chain: &[Test]) -> (f64, FxHashMap<Value, f64>) {
    let (mut rest, mut of_cases) = (1.0, FxHashMap::default());
    for test in chain {
        // All the cases of a branch take one edge.
        let (edges, sharing) =
            (probabilities(function, test.block), if test.parts.is_empty() { 1 } else { test.cases.len() });
        for &(constant, edge) in &test.cases {
            of_cases.entry(constant).or_insert(rest * edges[edge] / sharing as f64);
        }
        rest *= edges[test.default];
    }
    (rest, of_cases)
}

/// Makes one switch of the chain of tests that starts at the end of `head`.
pub(super) fn join(function: &mut Function, module: &Module, head: Block) -> Changed {
    // Dropping a repeated case may have cut off a loop, whose tests then lead back to the first.
    let next = |test: &Test| test.next(function).filter(|next| next.block != head);
    let tests = std::iter::successors(Test::of(function, head), next);
    let chain: SmallVec<[Test; 2]> = tests.collect();
    let count: usize = chain.iter().map(|test| test.cases.len()).sum();
    if count < FEWEST_CASES || matches!(&chain[..], [only] if only.parts.is_empty()) {
        return Changed::No;
    }

    let shares = chain.iter().any(|test| is_weighed(function, test.block)).then(|| shares(function, &chain));

    // Each way out gets a block without phis, so that any number of cases can lead to it.
    let (terminator, last) = (function.terminator(head), &chain[chain.len() - 1]);
    let mut targets = vec![function.split_edge(last.block, last.default)];
    let (mut cases, mut seen) = (Vec::new(), FxHashSet::default());
    for test in &chain {
        let mut way: Option<(usize, Block)> = None;
        for &(constant, edge) in test.cases.iter().filter(|case| seen.insert(case.0)) {
            let known = way.filter(|way| way.0 == edge);
            targets
                .push(way.insert(known.unwrap_or_else(|| (edge, function.split_edge(test.block, edge)))).1);
            cases.push(constant);
        }
    }
    function.remove_successors(head);
    for test in &chain[1..] {
        function.edit_insts(test.block, |function, inst| {
            if function.ty(inst) != Type::VOID {
                function.move_before(terminator, inst);
                function.set_facts(inst, None);
            }
        });
        function.remove_block(test.block);
    }
    targets.into_iter().for_each(|target| function.add_edge(head, target));
    if let Some((of_default, of_cases)) = shares {
        edit::set_shares(
            function,
            head,
            [of_default].into_iter().chain(cases.iter().map(|case| of_cases[case])),
        );
    }
    let cases = function.create_list(&cases);
    // Some of its bits may decide a comparison while others are undef, but a switch needs them all.
    let mut value = chain[0].subject;
    if !chain[0].parts.is_empty() && !is_well_defined(module, function, value) {
        value = function.insert_op(terminator, Op::Freeze { value }, function.ty(value));
    }
    edit::change_op(function, terminator, Op::Switch { value, cases });
    Changed::Yes
}
