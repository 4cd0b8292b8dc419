//! Facts across calls.
//!
//! A small function that will stay a function gets a [`Contract`]. Upwards go what holds when it returns: the
//! range of its result, how that compares with its arguments, and how they compare with each other. Downwards go
//! its *wishes*, the comparisons of parameters that would remove its checks. Each caller says which it grants,
//! and one that all grant is [given](Contracts::given) the next time that the function is proved.

use midge_analysis::{is_well_defined, stated_range};
use midge_ir::{
    Attribute, Attributes, Block, Facts, Function, Global, Int, Module, Op, PointeeRole, Predicate,
    Signature, Value,
};
use rustc_hash::FxHashMap;

use super::conditions::Comparison;
use super::{Contradiction, Prover, Trust};
use crate::Changed;

/// The most relations of each kind in a contract.
const MOST_RELATIONS: usize = 8;

/// A value that both ends of a call can name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Term {
    /// The parameter, or argument, with this index.
    Param(u32),
    /// The result.
    Result,
}

/// `lhs predicate rhs`, where the predicate is an order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Relation {
    /// The left side.
    pub lhs: Term,
    /// The order.
    pub predicate: Predicate,
    /// The right side.
    pub rhs: Term,
}

/// The returns that a promise speaks of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum When {
    /// All of them.
    Always,
    /// Those whose result is zero, or false.
    Zero,
    /// Those whose result is not.
    NonZero,
}

/// What a function promises its callers, and what it would like them to promise.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Contract {
    /// What its result may be.
    pub result: Option<Facts>,
    /// What holds once it has returned.
    pub promises: Vec<(When, Relation)>,
    /// What would decide its own checks.
    pub wishes: Vec<Relation>,
}

/// What the prover exchanges with its driver, for one function.
#[derive(Clone, Debug, Default)]
pub struct Contracts {
    /// The function that the rest is about, once a pass has been run on one.
    pub subject: Option<Global>,
    /// In: the wishes that every caller grants.
    pub given: Vec<Relation>,
    /// Out: the function's own contract.
    pub own: Contract,
    /// Out: for each callee with wishes, a bit for each wish that all the calls here grant.
    pub granted: FxHashMap<Global, u8>,
}

impl Contracts {
    /// The contracts of `function`. Those of an earlier subject are forgotten.
    pub(crate) fn of(&mut self, function: &Function) -> &mut Self {
        if self.subject.is_some_and(|subject| subject != function.global()) {
            *self = Self::default();
        }
        self.subject = Some(function.global());
        self
    }
}

impl Relation {
    fn between(self, arguments: &[Value], result: Value) -> Comparison {
        let value = |term| if let Term::Param(index) = term { arguments[index as usize] } else { result };
        Comparison { lhs: value(self.lhs), predicate: self.predicate, rhs: value(self.rhs) }
    }
}

impl Contract {
    /// What might be in the contract of `function`, before any return has been looked at.
    pub(super) fn draft(function: &Function, module: &Module) -> Self {
        let mut draft = Self::default();
        // Such a parameter is another address than its argument.
        let is_copied = |index: u32| {
            matches!(
                module.param_attributes(function.signature, index as usize).pointee,
                Some((PointeeRole::ByValue, _))
            )
        };
        let term = |value| match *function.op(value) {
            Op::Param(index) if is_well_defined(module, function, value) && !is_copied(index) => {
                Some(Term::Param(index))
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
                    whens.iter().for_each(|&when| add(&mut draft.promises, (when, relation), 3));
                    add(&mut draft.wishes, relation, 1);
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
                        lhs: Term::Result,
                        predicate: order.with_signedness(predicate.signedness()),
                        rhs: bound,
                    };
                    add(&mut draft.promises, (When::Always, relation), 3);
                }
            }
        }
        if !module.globals[function.global()].linkage.is_local() {
            draft.wishes.clear();
        }
        draft
    }

    /// Writes the range of the result on `function`, for the back end, unless it states one already.
    pub(super) fn state_result(&self, function: &mut Function, module: &Module) -> Changed {
        let signature = &module.signatures[function.signature];
        let stated = &module.attributes[signature.result];
        let is_narrow = |facts: &Facts| facts.stretch().1 < facts.mask() && stated.range.is_none();
        let Some(facts) = self.result.filter(is_narrow) else { return Changed::No };
        let ((first, span), int) = (facts.stretch(), |bits| Int::new(facts.width(), bits));
        let range = Some((int(first), int(first.wrapping_add(span + 1))));
        let result = module.attributes.intern(Attributes { range, ..stated.clone() });
        function.signature = module.signatures.intern(Signature { result, ..signature.clone() });
        Changed::Yes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.result.is_none() && self.promises.is_empty() && self.wishes.is_empty()
    }
}

/// Adds a new `item` to a list that may hold `share` times [`MOST_RELATIONS`].
fn add<T: PartialEq>(list: &mut Vec<T>, item: T, share: usize) {
    if list.len() < share * MOST_RELATIONS && !list.contains(&item) {
        list.push(item);
    }
}

/// Whether callers can rely on a contract of `function`, and will still be calling it.
pub(super) fn deserves_contract(function: &Function, module: &Module) -> bool {
    /// A function with fewer values than the first is inlined, and one with more than the second is not consulted.
    const SIZES: std::ops::RangeInclusive<usize> = 60..=crate::inline::LARGEST_LATE_CALLEE;
    let size = function.value_bound();
    let attributes = module.function_attributes(function.signature);
    let is_eager = attributes.has(Attribute::InlineHint) || attributes.has(Attribute::AlwaysInline);
    let stays = size >= *SIZES.start() && !is_eager || attributes.has(Attribute::NoInline);
    stays && size <= *SIZES.end() && module.has_exact_definition(function.global())
}

impl<'a> Prover<'a> {
    /// The callee of `call`, its contract, and the arguments.
    fn contract_of(&self, call: Value) -> Option<(Global, &'a Contract, &'a [Value])> {
        let Op::Call { callee, operands, signature, .. } = *self.function.op(call) else { return None };
        let global = self.function.as_global(callee)?;
        let callee = self.callees?.get(global).filter(|callee| !callee.summary.contract.is_empty())?;
        let agrees = self.module.signatures[signature].ty == self.module.signatures[callee.body.signature].ty;
        Some((global, &callee.summary.contract, if agrees { self.function.list(operands) } else { &[] }))
    }

    /// Assumes what the callee of `call` promises of the returns that `when` speaks of.
    pub(super) fn assume_promises(&mut self, call: Value, when: When) -> Result<(), Contradiction> {
        let Some((_, contract, arguments @ [_, ..])) = self.contract_of(call) else { return Ok(()) };
        if let (When::Always, Some(result)) = (when, contract.result) {
            // A result that is always poison contradicts nothing.
            let _ = self.refine(call, result, Trust::ProofsOnly);
        }
        // A result outside its stated range is poison. The callee's promises do not carry that range to the arguments.
        let is_doubtful = stated_range(self.module, self.function, call).is_some()
            && !is_well_defined(self.module, self.function, call);
        let mut promised = (contract.promises.iter())
            .filter(|promise| promise.0 == when && !(is_doubtful && promise.1.lhs == Term::Result));
        promised.try_for_each(|(_, relation)| {
            self.assume(relation.between(arguments, call), Trust::ProofsOnly, call)
        })
    }

    /// Assumes what every caller has granted.
    pub(super) fn assume_given(&mut self, given: &[Relation]) {
        let params = self.function.params();
        for relation in given {
            // Wishes that contradict each other are all granted only if there are no calls.
            let _ = self.assume(relation.between(params, params[0]), Trust::ProofsOnly, params[0]);
        }
    }

    /// Notes which of its callee's wishes `call` grants.
    pub(super) fn consider_wishes(&mut self, call: Value) {
        let Some((callee, contract, arguments)) =
            self.contract_of(call).filter(|found| !found.1.wishes.is_empty())
        else {
            return;
        };
        let mut granted = self.contracts.granted.get(&callee).copied().unwrap_or(u8::MAX);
        for (bit, wish) in (0..u8::BITS).map(|at| 1 << at).zip(&contract.wishes) {
            if granted & bit != 0
                && (arguments.is_empty()
                    || !self.thoroughly(|this| this.upholds(wish.between(arguments, call), Trust::Flags)))
            {
                granted &= !bit;
            }
        }
        self.contracts.granted.insert(callee, granted);
    }

    /// Grants nothing to a function whose address is used, since it may be called from anywhere.
    pub(super) fn withdraw_from_escaping(&mut self) {
        let (function, granted) = (self.function, &mut self.contracts.granted);
        if granted.is_empty() {
            return;
        }
        let mut withdraw = |value: Value| {
            if let Some(bits) = function.as_global(value).and_then(|global| granted.get_mut(&global)) {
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

    /// Strikes from the draft contract what the return at the end of `block` does not keep.
    pub(super) fn check_return(&mut self, block: Block, result: Option<Value>) {
        let function = self.function;
        let phi =
            result.filter(|&value| function.op(value).is_phi() && function.block_of(value) == Some(block));
        match phi.filter(|_| self.is_small_join(block)) {
            Some(phi) => (0..).zip(function.sources(phi)).for_each(|(index, &source)| {
                self.supposing(|this| {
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
        let (mut promises, params) =
            (std::mem::take(&mut self.contracts.own.promises), self.function.params());
        promises.retain(|&(when, relation)| {
            self.supposing(|this| {
                let is_other_case = result.is_some_and(|result| this.assume_result(result, when).is_err());
                is_other_case
                    || this.thoroughly(|this| {
                        this.upholds(relation.between(params, result.unwrap_or(params[0])), Trust::ProofsOnly)
                    })
            })
        });
        self.contracts.own.promises = promises;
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
