//! What the passes on the whole module share.
//!
//! Each goes in three steps, of which only the second is serial, and that one looks at no body:
//!
//! 1. A survey of each body says how it uses globals: [`Accesses`](crate::globalopt::Accesses) for variables
//!    and [`CallUses`](crate::signatures::CallUses) for functions.
//! 2. The surveys lead to [`Decisions`], and the globals themselves are changed to match.
//! 3. Each body is rewritten by its [`FunctionDecisions`]: the decisions about the globals that it mentions.
//!
//! Time: O(instructions + globals + initialisers).

mod interface;
mod new_globals;

use std::sync::Arc;

use midge_analysis::Object;
use midge_ir::{
    Constant, ConstantKind, Expression, Function, Global, Module, Op, PackedOption, SecondaryMap,
};
use rustc_hash::FxHashMap;

pub(super) use interface::within_param;
pub use interface::{Interface, Passing, Piece};
pub use new_globals::NewGlobals;

use crate::Changed;

/// What has been decided about the globals of a module. Each method that adds to it also changes the module, whose
/// bodies are then out of date until their [decisions](Self::for_function) have been applied.
#[derive(Default)]
pub struct Decisions(pub(super) SecondaryMap<Global, Option<Decision>>);

/// What has been decided about one global.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Decision {
    /// It is a constant, and this equal one takes its place.
    MergedInto(Global),
    /// It is a variable, and all stores to it are dead or store its initial value.
    WritesAreIdle,
    /// It is a function, and is called in a new way.
    Reshaped(Arc<Interface>),
}

/// All that one function is told of the rest of the module, in the order of the globals.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct FunctionDecisions(pub Vec<(Global, Decision)>);

impl Decisions {
    /// Whether nothing has been decided that concerns a body.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The decisions that concern one function. `globals` are itself and those that it mentions.
    pub fn for_function(&self, globals: impl Iterator<Item = Global>) -> FunctionDecisions {
        let mut decided: Vec<_> = globals.filter(|&global| self.0[global].is_some()).collect();
        decided.sort_unstable();
        decided.dedup();
        FunctionDecisions(
            decided.into_iter().filter_map(|global| Some((global, self.0[global].clone()?))).collect(),
        )
    }

    /// The constant that takes the place of `global`, if one does.
    pub(super) fn twin(&self, global: Global) -> Option<Global> {
        self.0[global].as_ref()?.twin()
    }

    /// The new way of calling `function`, if it has one.
    pub fn interface(&self, function: Global) -> Option<&Interface> {
        self.0[function].as_ref()?.interface()
    }
}

impl Decision {
    pub(super) fn twin(&self) -> Option<Global> {
        if let Self::MergedInto(twin) = *self { Some(twin) } else { None }
    }

    fn interface(&self) -> Option<&Interface> {
        if let Self::Reshaped(interface) = self { Some(interface) } else { None }
    }
}

impl FunctionDecisions {
    fn get(&self, global: Global) -> Option<&Decision> {
        Some(&self.0[self.0.binary_search_by_key(&global, |entry| entry.0).ok()?].1)
    }

    /// Applies the decisions to `function`. A new calling convention alone does not count as a change, since it enables no
    /// other pass. This leaves dead code, and preserves the control-flow graph.
    pub fn apply(&self, function: &mut Function, module: &Module) -> Changed {
        let mut changed = self.redirect_to_twins(function);
        let mut calls = Vec::new();
        for inst in function.values() {
            match *function.op(inst) {
                Op::Store { address, .. }
                | Op::Copy { destination: address, .. }
                | Op::Fill { destination: address, .. }
                    if let Object::Global(global) = Object::of(function, address)
                        && self.get(global) == Some(&Decision::WritesAreIdle) =>
                {
                    function.remove(inst);
                    changed = Changed::Yes;
                }
                Op::Call { callee, signature, .. } if let Some(global) = function.as_global(callee) => calls
                    .extend(self.interface(global).map(|interface| (inst, (global, signature), interface))),
                _ => {}
            }
        }
        let mut signatures = FxHashMap::default();
        for (call, key, interface) in calls {
            let new = signatures.entry(key).or_insert_with(|| interface.signature(module, key.1));
            changed |= interface.adapt_call(function, module, call, *new);
        }
        if let Some(interface) = self.interface(function.global()) {
            changed |= interface.adapt_body(function, module);
        }
        function.sweep();
        changed
    }

    fn interface(&self, function: Global) -> Option<&Interface> {
        self.get(function)?.interface()
    }

    fn redirect_to_twins(&self, function: &mut Function) -> Changed {
        if !self.0.iter().any(|(_, decision)| decision.twin().is_some()) {
            return Changed::No;
        }
        let redirected =
            |constant: &Constant| redirected_constant(constant, &|global| self.get(global)?.twin());
        let mut twins = SecondaryMap::<_, PackedOption<_>>::new();
        for value in function.values() {
            if let Op::Global { .. } | Op::Constant(_) = function.op(value)
                && let Some(twin) = function.as_constant(value).as_ref().and_then(redirected)
            {
                twins[value] = function.constant(twin).into();
            }
        }
        for inst in function.values() {
            function.map_operands(inst, |_, operand| twins[operand].expand().unwrap_or(operand));
        }
        function.personality = function.personality.take().map(|own| redirected(&own).unwrap_or(own));
        Changed::Yes
    }
}

/// `constant` with each merged global replaced by the one that it was merged into, if it mentions any.
pub(super) fn redirected_constant(
    constant: &Constant,
    twin_of: &impl Fn(Global) -> Option<Global>,
) -> Option<Constant> {
    let each = |parts: &[Constant]| {
        let (at, first) = parts
            .iter()
            .enumerate()
            .find_map(|(at, part)| Some((at, redirected_constant(part, twin_of)?)))?;
        let rest = parts[at + 1..]
            .iter()
            .map(|part| redirected_constant(part, twin_of).unwrap_or_else(|| part.clone()));
        Some(parts[..at].iter().cloned().chain([first]).chain(rest).collect::<Vec<_>>())
    };
    let kind = match &constant.kind {
        &ConstantKind::Global { global, offset } => ConstantKind::Global { global: twin_of(global)?, offset },
        ConstantKind::Aggregate(members) => ConstantKind::Aggregate(each(members)?.into()),
        ConstantKind::Splat(lane) => ConstantKind::Splat(redirected_constant(lane, twin_of)?.into()),
        ConstantKind::Expression(old) => {
            ConstantKind::Expression(Expression { op: old.op, operands: each(&old.operands)?.into() }.into())
        }
        _ => return None,
    };
    Some(Constant { ty: constant.ty, kind })
}
