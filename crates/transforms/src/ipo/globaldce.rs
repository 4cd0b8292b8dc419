//! Global dead code elimination: removes the functions and variables that nothing can reach.
//!
//! [`Reach`] says which are needed.
//!
//! Time: O(globals + references).

use midge_ir::{EntitySet, Global, GlobalKind, Module, Reach};

use crate::Changed;

/// Runs the pass on a module whose bodies are in place and compacted.
pub fn run(module: &mut Module) -> Changed {
    let live = find_live(module, |global, visit| {
        module.body(global).into_iter().for_each(|body| body.for_each_global(&mut *visit))
    });
    remove_all_but(module, &live)
}

/// The globals that are needed, given a way to visit those that a function's body mentions.
pub fn find_live(module: &Module, mentions: impl Fn(Global, &mut dyn FnMut(Global))) -> EntitySet<Global> {
    let mut reach = Reach::new(module);
    while let Some(global) = reach.advance(module) {
        mentions(global, &mut |other| reach.add(other));
    }
    reach.into_reached()
}

/// Removes each global that is not `live`, with its body.
pub fn remove_all_but(module: &mut Module, live: &EntitySet<Global>) -> Changed {
    let mut changed = Changed::No;
    for (global, data) in module.globals.iter_mut() {
        if !live.contains(global) && !matches!(data.kind, GlobalKind::Removed) {
            (data.kind, data.comdat) = (GlobalKind::Removed, None);
            module.bodies[global] = None;
            changed = Changed::Yes;
        }
    }
    changed
}
