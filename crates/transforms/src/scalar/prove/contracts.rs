//! Inference of [contracts](Contract), which carry ranges and relations across the calls that are not inlined.

use midge_analysis::prover::{Contract, Relation, Satisfied};
use midge_ir::{Attribute, Attributes, Facts, Function, Global, Int, Module, Signature};

use crate::tuning::prove::{SMALLEST_CALLED, TINY};
use crate::{Changed, Context, LARGEST_LATE_CALLEE};

/// What the prover exchanges with its driver, for one function.
#[derive(Clone, Debug, Default)]
pub struct Contracts {
    /// The function that the rest is about, once a pass has been run on one.
    pub subject: Option<Global>,
    /// In: the function's preconditions that every caller satisfies.
    pub given: Vec<Relation>,
    /// Out: the function's own contract.
    pub own: Contract,
    /// Out: the preconditions of its callees that it satisfies.
    pub satisfied: Satisfied,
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

/// Finds the function's contract and the preconditions that its calls satisfy, and leaves them in the context. Only
/// the attributes of the result change.
pub fn infer_contracts(function: &mut Function, context: &mut Context) -> Changed {
    let (module, earlier) = (context.module, context.contracts.of(function));
    (earlier.own, earlier.satisfied) = Default::default();
    let draft = deserves_contract(function, module).then(|| Contract::draft(function, module));
    let draft = draft.filter(|draft| !draft.is_empty() || function.value_bound() <= TINY);
    let has_preconditions = |global| {
        let callee = context.callees.and_then(|callees| callees.get(global));
        callee.is_some_and(|callee| !callee.summary.contract.preconditions.is_empty())
    };
    let has_contract = draft.is_some();
    if !has_contract
        && !function.values().any(|value| function.as_global(value).is_some_and(has_preconditions))
    {
        return Changed::No;
    }
    // Other callers may rely on the contract, so it cannot depend on what those so far guarantee.
    let (own, satisfied) = super::with_prover(function, context, |prover, analyses| {
        prover.assuming(&[]).check_contract(analyses, draft.unwrap_or_default())
    });
    let result = own.result.filter(|_| has_contract);
    (context.contracts.own, context.contracts.satisfied) = (Contract { result, ..own }, satisfied);
    result.map_or(Changed::No, |facts| state_result(function, module, facts))
}

/// Whether callers can rely on a contract of `function`, and will still be calling it.
fn deserves_contract(function: &Function, module: &Module) -> bool {
    let (size, attributes) = (function.value_bound(), module.function_attributes(function.signature));
    let is_eager = attributes.has(Attribute::InlineHint) || attributes.has(Attribute::AlwaysInline);
    let stays = size >= SMALLEST_CALLED && !is_eager || attributes.has(Attribute::NoInline);
    stays && size <= LARGEST_LATE_CALLEE && module.has_exact_definition(function.global())
}

/// Writes the range of the result on `function`, for the back end, unless it states one already.
fn state_result(function: &mut Function, module: &Module, facts: Facts) -> Changed {
    let signature = &module.signatures[function.signature];
    let (stated, (first, span)) = (&module.attributes[signature.result], facts.stretch());
    if span == facts.mask() || stated.range.is_some() {
        return Changed::No;
    }
    let int = |bits| Int::new(facts.width(), bits);
    let range = Some((int(first), int(first.wrapping_add(span + 1))));
    let result = module.attributes.intern(Attributes { range, ..stated.clone() });
    function.signature = module.signatures.intern(Signature { result, ..signature.clone() });
    Changed::Yes
}
