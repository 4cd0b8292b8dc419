//! Writes what a function's body shows of its effects as attributes: on the function, and on the calls to it.
//!
//! Analyses read effects from attributes alone, so a call that has learnt its callee's needs no further
//! look at that. Nothing is inferred from a body that the linker may replace.
//!
//! Time: O(instructions), once for each function. Changes nothing but attributes, and calls whose result is known.

use midge_analysis::{CallEffects, FunctionEffects};
use midge_ir::{Attribute, CallKind, Constant, Function, Module, Op, SignatureId, Value};

use crate::inline::{Callee, Callees};
use crate::memo::Memo;
use crate::{Changed, Context, edit};

/// The most bytes in a constant result that is copied to the callers.
const LARGEST_RESULT: u64 = 256;

/// Runs the pass, which states the effects of `function` on itself.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let Some(effects) = infer(context.module, function) else { return Changed::No };
    let of = |other| match other == function.global() {
        true => Some(&effects),
        false => effects_of(context.module, context.callees?.get(other)?),
    };
    let closed = effects.through_recursion(of);
    let signature = closed.unwrap_or(effects).state(context.module, function.signature);
    Changed::when(std::mem::replace(&mut function.signature, signature) != signature)
}

/// What the callers of a finished function may rely on. Most functions are inlined everywhere, so it is worked out
/// only when a call stays.
#[derive(Clone, PartialEq, Debug, Default)]
pub(crate) struct Lessons {
    effects: Memo<Option<FunctionEffects>>,
    result: Memo<Option<Constant>>,
    /// The signature of one call, before and after. Most calls to a function have the same.
    example: Memo<(SignatureId, SignatureId)>,
}

fn infer(module: &Module, function: &Function) -> Option<FunctionEffects> {
    let attributes = module.function_attributes(function.signature);
    let is_opaque = [Attribute::Naked, Attribute::OptimizeNone, Attribute::PresplitCoroutine]
        .map(|flag| attributes.has(flag));
    (module.has_exact_definition(function.global()) && !is_opaque.contains(&true))
        .then(|| FunctionEffects::new(module, function))
}

fn effects_of<'a>(module: &Module, callee: Callee<'a>) -> Option<&'a FunctionEffects> {
    callee.summary.lessons.effects.get(|| infer(module, callee.body)).as_ref()
}

/// Writes on `call` what the body of `callee` shows. If it only computes a constant, that takes the call's place.
pub(crate) fn learn(
    function: &mut Function,
    module: &Module,
    callees: &dyn Callees,
    call: Value,
    callee: Callee,
) -> Changed {
    let mut op = *function.op(call);
    let Op::Call { kind, callee: target, signature, .. } = &mut op else { return Changed::No };
    let (old, site) = (*signature, &module.signatures[*signature]);
    let is_plain = site.ty == module.signatures[callee.body.signature].ty && site.bundles.is_empty();
    let Some(effects) = effects_of(module, callee).filter(|_| is_plain && *kind != CallKind::MustTail) else {
        return Changed::No;
    };
    let lessons = &callee.summary.lessons;
    *signature = match effects.through_recursion(|other| effects_of(module, callees.get(other)?)) {
        Some(closed) => closed.state(module, old),
        None => match *lessons.example.get(|| (old, effects.state(module, old))) {
            (before, after) if before == old || after == old => after,
            _ => effects.state(module, old),
        },
    };
    let (changed, is_invoke) = (Changed::when(*signature != old), *kind == CallKind::Invoke);
    let is_unobservable = CallEffects::of(module, function, *target, *signature).is_unobservable();
    function.set_op(call, op);
    if is_unobservable && let Some(result) = lessons.result.get(|| constant_result(module, callee.body)) {
        if is_invoke {
            edit::invoke_to_call(function, function.block_of(call).expect("the call is in a block"));
        }
        let result = function.constant(result.clone());
        function.replace(call, result);
        return Changed::Yes;
    }
    changed
}

fn constant_result(module: &Module, function: &Function) -> Option<Constant> {
    let mut results = function.blocks().filter_map(|block| match *function.op(function.terminator(block)) {
        Op::Return { value } => value.expand(),
        _ => None,
    });
    let first = results.next()?;
    let is_small = module.types.size(function.ty(first))? <= LARGEST_RESULT;
    function.as_constant(first).filter(|_| is_small && results.all(|other| other == first))
}
