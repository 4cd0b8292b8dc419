//! Removal of the functions and variables that nothing can reach.
//!
//! The roots are the globals that another module may use. A comdat lives or dies as a whole.
//!
//! Time: O(globals + references).

use midge_ir::{Comdat, EntitySet, Global, GlobalKind, Module, SecondaryMap};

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
    let mut members = SecondaryMap::<Comdat, Vec<Global>>::new();
    let mut work = Vec::new();
    for (global, data) in &module.globals {
        if let Some(comdat) = data.comdat {
            members[comdat].push(global);
        }
        if !data.linkage.is_discardable()
            && !data.is_declaration()
            && !matches!(data.kind, GlobalKind::Removed)
        {
            work.push(global);
        }
    }
    let mut live = EntitySet::with_capacity(module.globals.len());
    while let Some(global) = work.pop() {
        if !live.insert(global) {
            continue;
        }
        let data = &module.globals[global];
        let mut visit = |other: Global| {
            if !live.contains(other) {
                work.push(other);
            }
        };
        mentions(global, &mut visit);
        data.constants().for_each(|constant| constant.for_each_global(&mut visit));
        if let Some(comdat) = data.comdat {
            std::mem::take(&mut members[comdat]).into_iter().for_each(visit);
        }
    }
    live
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
