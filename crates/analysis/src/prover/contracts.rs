//! Function contracts, which carry facts across calls.
//! A small function that is not inlined gets a [`Contract`]. Its *postconditions* hold when it returns: the range of
//! its result, how that compares with its arguments, and how they compare with each other. Its *preconditions* are
//! comparisons of parameters that would remove its checks. No caller has to satisfy them, but one that every caller
//! satisfies is [assumed](super::Prover::assuming) when the function is next analysed.

use midge_ir::{Block, Facts, Function, Global, Module, Op, PointeeRole, Predicate, SignatureId, Value};
use rustc_hash::FxHashMap;

use super::{Contradiction, Solver, Trust};
use crate::{Comparison, is_well_defined, stated_range};

/// The most relations of each kind in a contract.
const MOST_RELATIONS: usize = 8;

/// A value that both ends of a call can name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    /// The parameter, or argument, with this index.
    Param(u32),
    /// The result.
    Result,
}

/// `lhs predicate rhs`, where the predicate is an order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Relation {
    /// The left side.
    pub lhs: Operand,
    /// The order.
    pub predicate: Predicate,
    /// The right side.
    pub rhs: Operand,
}

/// The returns that a postcondition speaks of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum When {
    /// All of them.
    Always,
    /// Those whose result is zero, or false.
    Zero,
    /// Those whose result is not.
    NonZero,
}

/// The postconditions of a function, and the preconditions that it would gain from.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Contract {
    /// What its result may be.
    pub result: Option<Facts>,
    /// What holds once it has returned.
    pub postconditions: Vec<(When, Relation)>,
    /// What would decide its own checks, if it held on entry.
    pub preconditions: Vec<Relation>,
}

/// For each callee that has preconditions, a bit for each of them that all the calls in one function satisfy.
pub type Satisfied = FxHashMap<Global, u8>;

/// The contracts of the functions that one function may call.
pub trait CalleeContracts {
    /// The contract of `callee` and the signature that it was defined with, if it has been analysed.
    fn contract(&self, callee: Global) -> Option<(&Contract, SignatureId)>;
}

impl Relation {
    fn between(self, arguments: &[Value], result: Value) -> Comparison {
        let value = |term| if let Operand::Param(index) = term { arguments[index as usize] } else { result };
        Comparison { lhs: value(self.lhs), predicate: self.predicate, rhs: value(self.rhs) }
    }
}

impl Contract {
    /// What might be in the contract of `function`, before any return has been looked at.
    pub fn draft(function: &Function, module: &Module) -> Self {
        let mut draft = Self::default();
        // A `byval` parameter points to a copy, and so differs from its argument.
        let is_copied = |index: u32| {
            matches!(
                module.param_attributes(function.signature, index as usize).pointee,
                Some((PointeeRole::ByValue, _))
            )
        };
        let term = |value| match *function.op(value) {
            Op::Param(index) if is_well_defined(module, function, value) && !is_copied(index) => {
                Some(Operand::Param(index))
            }
            _ => None,
        };
        let result = module.function_type(function.signature).result;
        let whens: &[When] =
            if result.is_int() { &[When::Always, When::Zero, When::NonZero] } else { &[When::Always] };
        for value in function.values() {
            let Op::Compare { predicate, lhs, rhs, .. } = *function.op(value) else { continue };
            if let (Some(lhs), Some(rhs), false) = (term(lhs), term(rhs), predicate.is_equality()) {
                for relation in
                    [predicate, predicate.negated()].map(|predicate| Relation { lhs, predicate, rhs })
                {
                    whens.iter().for_each(|&when| add(&mut draft.postconditions, (when, relation), 3));
                    add(&mut draft.preconditions, relation, 1);
                }
            }
            // A result is often an index that was compared with a length.
            for bound in [lhs, rhs]
                .into_iter()
                .filter(|&bound| function.ty(bound) == result && result.is_int())
                .filter_map(term)
            {
                for order in [Predicate::Ule, Predicate::Ult] {
                    let relation = Relation {
                        lhs: Operand::Result,
                        predicate: order.with_signedness(predicate.signedness()),
                        rhs: bound,
                    };
                    add(&mut draft.postconditions, (When::Always, relation), 3);
                }
            }
        }
        if !module.globals[function.global()].linkage.is_local() {
            draft.preconditions.clear();
        }
        draft
    }

    /// Whether it says nothing.
    pub fn is_empty(&self) -> bool {
        self.result.is_none() && self.postconditions.is_empty() && self.preconditions.is_empty()
    }
}

/// Adds a new `item` to a list that may hold `share` times [`MOST_RELATIONS`].
fn add<T: PartialEq>(list: &mut Vec<T>, item: T, share: usize) {
    if list.len() < share * MOST_RELATIONS && !list.contains(&item) {
        list.push(item);
    }
}

impl<'a> Solver<'a> {
    /// The callee of `call`, its contract, and the arguments.
    fn contract_of(&self, call: Value) -> Option<(Global, &'a Contract, &'a [Value])> {
        let Op::Call { callee, operands, signature, .. } = *self.function.op(call) else { return None };
        let global = self.function.as_global(callee)?;
        let (contract, declared) = self.prover.contract_of(global)?;
        let agrees = self.module.signatures[signature].ty == self.module.signatures[declared].ty;
        Some((global, contract, if agrees { self.function.list(operands) } else { &[] }))
    }

    /// Assumes the postconditions of the callee of `call`, for the returns that `when` speaks of.
    pub(super) fn assume_postconditions(&mut self, call: Value, when: When) -> Result<(), Contradiction> {
        let Some((_, contract, arguments @ [_, ..])) = self.contract_of(call) else { return Ok(()) };
        if let (When::Always, Some(result)) = (when, contract.result) {
            // A result that is always poison contradicts nothing.
            let _ = self.refine(call, result, Trust::ProofsOnly);
        }
        // A result outside its stated range is poison. The callee's promises do not carry that range to the arguments.
        let is_doubtful = stated_range(self.module, self.function, call).is_some()
            && !is_well_defined(self.module, self.function, call);
        let mut promised = (contract.postconditions.iter()).filter(|postcondition| {
            postcondition.0 == when && !(is_doubtful && postcondition.1.lhs == Operand::Result)
        });
        promised.try_for_each(|(_, relation)| {
            self.assume(relation.between(arguments, call), Trust::ProofsOnly, call)
        })
    }

    /// Assumes the preconditions that every caller satisfies.
    pub(super) fn assume_given(&mut self, given: &[Relation]) {
        let params = self.function.params();
        for relation in given {
            // Contradictory preconditions are satisfied by all calls only if there are no calls.
            let _ = self.assume(relation.between(params, params[0]), Trust::ProofsOnly, params[0]);
        }
    }

    /// Notes which of its callee's preconditions `call` satisfies.
    pub(super) fn check_preconditions(&mut self, call: Value) {
        let Some((callee, contract, arguments)) =
            self.contract_of(call).filter(|found| !found.1.preconditions.is_empty())
        else {
            return;
        };
        let mut satisfied = self.satisfied.get(&callee).copied().unwrap_or(u8::MAX);
        for (bit, precondition) in (0..u8::BITS).map(|at| 1 << at).zip(&contract.preconditions) {
            if satisfied & bit != 0
                && (arguments.is_empty()
                    || !self.thoroughly(|this| {
                        this.proves_order(precondition.between(arguments, call), Trust::Flags)
                    }))
            {
                satisfied &= !bit;
            }
        }
        self.satisfied.insert(callee, satisfied);
    }

    /// Marks all preconditions of a callee as unsatisfied if its address is taken, since it may then be called from
    /// anywhere.
    pub(super) fn withdraw_from_escaping(&mut self) {
        let (function, satisfied) = (self.function, &mut self.satisfied);
        if satisfied.is_empty() {
            return;
        }
        let mut withdraw = |value: Value| {
            if let Some(bits) = function.as_global(value).and_then(|global| satisfied.get_mut(&global)) {
                *bits = 0;
            }
        };
        for inst in function.all_insts() {
            match *function.op(inst) {
                Op::Call { operands, .. } => function.list(operands).iter().copied().for_each(&mut withdraw),
                _ => function.for_each_operand(inst, &mut withdraw),
            }
        }
    }

    /// Removes from the draft contract the postconditions that the return at the end of `block` does not guarantee.
    pub(super) fn check_return(&mut self, block: Block, result: Option<Value>) {
        let function = self.function;
        let phi =
            result.filter(|&value| function.op(value).is_phi() && function.block_of(value) == Some(block));
        match phi.filter(|_| self.is_small_join(block)) {
            Some(phi) => (0..).zip(function.sources(phi)).for_each(|(index, &source)| {
                self.in_scope(|this| {
                    if this.assume_arrival(block, index).is_ok() {
                        this.check_result(Some(source));
                    }
                });
            }),
            None => self.check_result(result),
        }
    }

    fn check_result(&mut self, result: Option<Value>) {
        let facts =
            result.filter(|&value| self.function.ty(value).is_int()).and_then(|value| self.facts(value));
        self.results = facts.map(|facts| self.results.map_or(facts, |so_far| so_far.union(facts)));
        let (mut postconditions, params) =
            (std::mem::take(&mut self.contract.postconditions), self.function.params());
        postconditions.retain(|&(when, relation)| {
            self.in_scope(|this| {
                let is_other_case = result.is_some_and(|result| this.assume_result(result, when).is_err());
                is_other_case
                    || this.thoroughly(|this| {
                        this.proves_order(
                            relation.between(params, result.unwrap_or(params[0])),
                            Trust::ProofsOnly,
                        )
                    })
            })
        });
        self.contract.postconditions = postconditions;
    }

    /// Assumes that a caller has branched on `result`, and found it to be as `when` says.
    fn assume_result(&mut self, result: Value, when: When) -> Result<(), Contradiction> {
        let Some(width) = self.facts(result).map(Facts::width) else { return Ok(()) };
        match when {
            When::Always => Ok(()),
            When::Zero => self.refine(result, Facts::exactly(width, 0), Trust::Flags),
            When::NonZero => self.refine(result, Facts::range(width, 1, u64::MAX), Trust::Flags),
        }
    }
}
