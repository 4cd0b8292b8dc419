//! Annotation of the calls that are not inlined: each gets the attributes that are inferred from its callee's body. A call
//! that has no effects and a constant result is replaced by that constant.

use midge_analysis::{CallEffects, FunctionEffects};
use midge_ir::{CallKind, Constant, Function, Module, Op, SignatureId, Value};

use super::memo::Memo;
use crate::{Callee, Callees, Changed, edit};

/// The most bytes in a constant result that is copied to the callers.
const LARGEST_RESULT: u64 = 256;

/// What the callers of a finished function may rely on. Most functions are inlined everywhere, so it is worked out
/// only when a call stays.
#[derive(Clone, PartialEq, Debug, Default)]
pub(crate) struct Inferred {
    effects: Memo<Option<FunctionEffects>>,
    result: Memo<Option<Constant>>,
    /// A cache of one call's signature, before and after annotation. Most calls to a function have the same signature.
    example: Memo<(SignatureId, SignatureId)>,
}

impl<'a> Callee<'a> {
    /// The effects that its body shows, if callers may rely on them.
    pub(crate) fn effects(self, module: &Module) -> Option<&'a FunctionEffects> {
        self.summary.inferred.effects.get(|| FunctionEffects::of_definition(module, self.body)).as_ref()
    }
}

/// Adds the inferred attributes of `callee` to `call`. If the callee only computes a constant, that replaces the call.
pub(super) fn annotate(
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
    let Some(effects) = callee.effects(module).filter(|_| is_plain && *kind != CallKind::MustTail) else {
        return Changed::No;
    };
    let inferred = &callee.summary.inferred;
    let state = |effects: &FunctionEffects| effects.state_extents(module, effects.state(module, old));
    *signature = match effects.through_recursion(|other| callees.get(other)?.effects(module)) {
        Some(closed) => state(&closed),
        None => match *inferred.example.get(|| (old, state(effects))) {
            (before, after) if before == old || after == old => after,
            _ => state(effects),
        },
    };
    let (changed, is_invoke) = (Changed::when(*signature != old), *kind == CallKind::Invoke);
    let is_unobservable = CallEffects::of(module, function, *target, *signature).is_unobservable();
    function.set_op(call, op);
    if is_unobservable && let Some(result) = inferred.result.get(|| constant_result(module, callee.body)) {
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
