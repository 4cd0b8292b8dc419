//! Inference of function attributes: states what a function reads, writes and captures, and whether it returns.
//!
//! Analyses read effects from attributes alone. The [inliner](crate::inline) states the same on each call that it leaves.
//!
//! Time: O(instructions). Changes nothing but attributes.

use midge_analysis::FunctionEffects;
use midge_ir::Function;

use crate::{Changed, Context};

/// Runs the pass, which states the effects of `function` on itself.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let Some(effects) = FunctionEffects::of_definition(context.module, function) else { return Changed::No };
    let of = |other| match other == function.global() {
        true => Some(&effects),
        false => context.callees?.get(other)?.effects(context.module),
    };
    let closed = effects.through_recursion(of);
    let signature = closed.unwrap_or(effects).state(context.module, function.signature);
    Changed::when(std::mem::replace(&mut function.signature, signature) != signature)
}
