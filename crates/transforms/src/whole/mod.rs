//! Optimisations that need the whole module.
//!
//! Each goes in three steps, of which only the second is serial, and that one looks at no body:
//!
//! 1. A survey of each body says how it uses globals: [`Accesses`] for variables and [`Traffic`] for functions.
//! 2. The surveys lead to [`Decisions`], and the globals themselves are changed to match.
//! 3. Each body is brought into line with its [`Premises`]: the decisions about the globals that it mentions.
//!
//! Time: O(instructions + globals + initialisers).

mod constants;
mod interface;
mod signatures;
mod supplies;
mod traffic;
mod variables;

use std::sync::Arc;

use midge_analysis::Object;
use midge_ir::{Function, Global, Module, Op, PackedOption, SecondaryMap};

pub use interface::{Interface, Passing, Piece};
pub use supplies::Supplies;
pub use traffic::Traffic;
pub use variables::Accesses;

use crate::Changed;

/// What has been decided about the globals of a module. Each method that adds to it also changes the module, whose
/// bodies are then out of date until their [premises](Self::premises) have been applied.
#[derive(Default)]
pub struct Decisions(SecondaryMap<Global, Option<Decision>>);

/// What has been decided about one global.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Decision {
    /// It is a constant, and this equal one takes its place.
    MergedInto(Global),
    /// It is a variable, and writing to it makes no difference.
    WritesAreIdle,
    /// It is a function, and is called in a new way.
    Reshaped(Arc<Interface>),
}

/// All that one function is told of the rest of the module, in the order of the globals.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Premises(pub Vec<(Global, Decision)>);

impl Decisions {
    /// Whether nothing has been decided that concerns a body.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The premises of a function. `globals` are itself and those that it mentions.
    pub fn premises(&self, globals: impl Iterator<Item = Global>) -> Premises {
        let mut decided: Vec<_> = globals.filter(|&global| self.0[global].is_some()).collect();
        decided.sort_unstable();
        decided.dedup();
        Premises(decided.into_iter().filter_map(|global| Some((global, self.0[global].clone()?))).collect())
    }

    /// The new way of calling `function`, if it has one.
    pub fn interface(&self, function: Global) -> Option<&Interface> {
        self.0[function].as_ref()?.interface()
    }
}

impl Decision {
    fn interface(&self) -> Option<&Interface> {
        if let Self::Reshaped(interface) = self { Some(interface) } else { None }
    }
}

impl Premises {
    fn get(&self, global: Global) -> Option<&Decision> {
        Some(&self.0[self.0.binary_search_by_key(&global, |entry| entry.0).ok()?].1)
    }

    /// Brings `function` into line. A new calling convention alone does not count as a change, since no pass can
    /// make anything of it. This leaves dead code, and preserves the control-flow graph.
    pub fn apply(&self, function: &mut Function, module: &Module) -> Changed {
        let mut changed = Changed::No;
        let mut signatures = rustc_hash::FxHashMap::default();
        let mut twins = SecondaryMap::<_, PackedOption<_>>::new();
        let twin_of =
            |global| if let Decision::MergedInto(twin) = self.get(global)? { Some(*twin) } else { None };
        let has_twins = self.0.iter().any(|entry| matches!(entry.1, Decision::MergedInto(_)));
        // A new call may get a free id further on, and must not be adapted again.
        let values: Vec<_> = function.values().filter(|&value| *function.op(value) != Op::Vacant).collect();
        for value in values {
            match *function.op(value) {
                Op::Store { address, .. }
                | Op::Copy { destination: address, .. }
                | Op::Fill { destination: address, .. }
                    if let Object::Global(global) = Object::of(function, address)
                        && self.get(global) == Some(&Decision::WritesAreIdle) =>
                {
                    function.remove(value);
                    changed = Changed::Yes;
                }
                Op::Call { callee, signature, .. }
                    if let Some(global) = function.as_global(callee)
                        && let Some(interface) = self.get(global).and_then(Decision::interface) =>
                {
                    let new = signatures
                        .entry((global, signature))
                        .or_insert_with(|| interface.signature(module, signature));
                    changed |= interface.adapt_call(function, module, value, *new);
                }
                Op::Global { .. } | Op::Constant(_) if has_twins => {
                    let twin = function
                        .as_constant(value)
                        .and_then(|constant| constants::redirected(&constant, &twin_of));
                    twins[value] = twin.map(|twin| function.constant(twin)).into();
                }
                _ => {}
            }
        }
        if has_twins {
            function.personality =
                function.personality.take().map(|own| constants::redirected(&own, &twin_of).unwrap_or(own));
            for inst in function.values() {
                function.map_operands(inst, |_, operand| twins[operand].expand().unwrap_or(operand));
            }
            changed = Changed::Yes;
        }
        if let Some(interface) = self.get(function.global()).and_then(Decision::interface) {
            changed |= interface.adapt_body(function, module);
        }
        function.sweep();
        changed
    }
}
