//! Constant merging: keeps one of the equal constants whose addresses are not significant (`unnamed_addr`).
//!
//! A constant is compared after those that it mentions, so two records that point to equal strings are merged too.
//!
//! Time: O(globals + initialisers). Preserves each function's control-flow graph.

use midge_ir::{AttachmentKind, Constant, EntitySet, Global, GlobalKind, Module, Type, UnnamedAddress};
use rustc_hash::FxHashMap;

use super::common::{Decision, Decisions, redirected_constant};

/// Merges the equal constants among the `live` globals. The first to be reached of each kind stays.
pub fn run(module: &mut Module, live: &EntitySet<Global>) -> Decisions {
    let mut decisions = Decisions::default();
    let mut waiting = mergeable(module, live);
    let mut known = FxHashMap::default();
    // A depth-first search, in which a constant is finished after those that it mentions, cycles aside.
    let mut stack = Vec::new();
    for root in module.globals.keys() {
        stack.push(Step::Enter(root));
        while let Some(step) = stack.pop() {
            match step {
                Step::Enter(global) if waiting.remove(global) => {
                    stack.push(Step::Finish(global));
                    let contents = module.globals[global].constants();
                    contents.for_each(|contents| {
                        contents.for_each_global(|other| stack.push(Step::Enter(other)))
                    });
                }
                Step::Enter(_) => {}
                Step::Finish(global) => merge(&mut decisions, module, global, &mut known),
            }
        }
    }
    if decisions.is_empty() {
        return decisions;
    }
    for data in module.globals.values_mut() {
        let held = match &mut data.kind {
            GlobalKind::Variable { initializer, .. } => [initializer.as_mut(), None],
            GlobalKind::Function { prefix, prologue, .. } => [prefix.as_deref_mut(), prologue.as_deref_mut()],
            _ => continue,
        };
        for constant in held.into_iter().flatten() {
            redirected_constant(constant, &|global| decisions.twin(global))
                .into_iter()
                .for_each(|new| *constant = new);
        }
    }
    decisions
}

fn merge(
    decisions: &mut Decisions,
    module: &mut Module,
    global: Global,
    known: &mut FxHashMap<Constant, Global>,
) {
    let contents = module.constant_contents(global).expect("only constants are merged");
    let contents =
        redirected_constant(contents, &|global| decisions.twin(global)).unwrap_or_else(|| contents.clone());
    let natural = module.types.align(contents.ty);
    let twin = *known.entry(contents).or_insert(global);
    if twin != global {
        let [own, other] = [global, twin].map(|global| module.globals[global].align);
        if own != other {
            module.globals[twin].align = Some(own.unwrap_or(natural).max(other.unwrap_or(natural)));
        }
        decisions.0[global] = Some(Decision::MergedInto(twin));
    }
}

enum Step {
    Enter(Global),
    Finish(Global),
}

/// The local `unnamed_addr` constants that have no section, comdat or other property that forbids merging.
fn mergeable(module: &Module, live: &EntitySet<Global>) -> EntitySet<Global> {
    let is_debug_info =
        |kind| matches!(kind, AttachmentKind::Other(name) if *module.symbols[name] == *b"dbg");
    let (mut found, mut pinned) = (EntitySet::with_capacity(module.globals.len()), Vec::new());
    for (global, data) in module.globals.iter().filter(|&(global, _)| live.contains(global)) {
        if data.linkage.is_local()
            && data.unnamed_address == Some(UnnamedAddress::Everywhere)
            && module.constant_contents(global).is_some()
            && data.pointer_type == Type::POINTER
            && (&data.section, &data.thread_local, data.comdat) == (&None, &None, None)
            && data.clauses.is_empty()
            && module.metadata.attachments[data.attachments].iter().all(|entry| is_debug_info(entry.0))
        {
            found.insert(global);
        } else if data.name.bytes().starts_with(b"llvm.") || matches!(data.kind, GlobalKind::Alias { .. }) {
            // What `llvm.used` lists may be named by assembly, and an alias gives it an address that matters.
            data.constants().for_each(|constant| constant.for_each_global(|other| pinned.push(other)));
        }
    }
    for global in pinned {
        found.remove(global);
    }
    found
}
