//! Checked variables: whether a stack slot has been assigned.
//!
//! A front end asks [`Query::Assigned`] before it reads a variable, and raises its error if the answer is no. The answer
//! is a flag, which allocating the slot clears and writing all of it sets. The [SSA builder](crate::ssa_builder) carries the
//! flag through phis. A phi that only one answer can reach is that answer, and a branch on such an answer goes, so no
//! check remains where assignment is certain. Of anything but a slot, the answer is yes.
//!
//! Time: O(instructions × log), plus the phis. Removes edges and blocks.

use midge_analysis::{Dominators, returns_twice};
use midge_ir::{Access, Block, EntitySet, Function, Module, Op, Query, SecondaryMap, Type, Value};

use crate::ssa_builder::{Accesses, SsaBuilder};
use crate::{Changed, Context, edit};

/// How a variable is assigned before it is read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    /// One statement assigns it, and that comes before every read.
    AssignedOnce,
    /// Every read comes after some assignment.
    Assigned,
    /// Some read can be reached both with and without an assignment.
    PossiblyUnassigned,
    /// Some read can be reached only without an assignment.
    UsedUnassigned,
}

/// What an instruction does to a slot's flag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    Clear,
    Set,
    Read,
}

/// For each slot, its events in dominator order.
type Histories = SecondaryMap<Value, Vec<(Value, Event)>>;

/// Replaces each query by a flag, or by its answer.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let module = context.module;
    let queries: Vec<_> =
        function.values().filter_map(|inst| Some((inst, subject(module, function, inst)?))).collect();
    if queries.is_empty() {
        return Changed::No;
    }
    let dominators = context.analyses.dominators(function);
    let histories = gather(function, module, &dominators, |inst, read| {
        subject(module, function, inst).into_iter().for_each(read)
    });
    let is_resumed = function.all_insts().any(|inst| returns_twice(module, function, inst));
    let flags = match is_resumed {
        true => keep_flags_in_memory(function, module, histories.iter()),
        false => build_flags(function, module, &dominators, &histories),
    };
    let yes = function.bool(true);
    flags.into_iter().for_each(|(_, query, flag)| function.replace(query, flag));
    for (query, _) in queries {
        if function.block_of(query).is_some() {
            function.replace(query, yes);
        }
    }
    function.block_ids().for_each(|block| edit::fold_branch(function, block));
    edit::prune_unreachable(function, &mut context.analyses);
    Changed::Yes
}

/// Classes each stack slot of `function`, checked or not. Any use of a slot but to assign it counts as a read.
///
/// Where very many slots meet very many edges, some are called possibly unassigned without a search.
pub fn classify(function: &Function, module: &Module) -> Vec<(Value, Class)> {
    let dominators = Dominators::new(function);
    let histories = gather(function, module, &dominators, |inst, read| match *function.op(inst) {
        Op::Lifetime { .. } | Op::Fill { .. } => {}
        Op::Store { value: source, .. } | Op::Copy { source, .. } => read(source),
        _ => function.for_each_operand(inst, read),
    });
    let mut classes = function.value_table::<Option<Class>>();
    let mut scratch = function.clone();
    for (slot, _, flag) in build_flags(&mut scratch, module, &dominators, &histories) {
        match scratch.as_u64(scratch.resolve(flag)) {
            Some(0) => classes[slot] = Some(Class::UsedUnassigned),
            None => _ = classes[slot].get_or_insert(Class::PossiblyUnassigned),
            Some(_) => {}
        }
    }
    let slots = function.all_insts().filter(|&inst| matches!(function.op(inst), Op::Alloca { .. }));
    let certain = |slot| match histories[slot].iter().filter(|&&(_, event)| event == Event::Set).count() {
        1 => Class::AssignedOnce,
        _ => Class::Assigned,
    };
    slots.map(|slot| (slot, classes[slot].unwrap_or_else(|| certain(slot)))).collect()
}

/// What `inst` asks about, if it asks whether something is assigned.
fn subject(module: &Module, function: &Function, inst: Value) -> Option<Value> {
    let Op::Call { operands, .. } = *function.op(inst) else { return None };
    (Query::asked_by(module, function, inst) == Some(Query::Assigned)).then(|| function.list(operands)[0])
}

/// Finds the events of each slot. `reads` visits the addresses that an instruction reads.
fn gather(
    function: &Function,
    module: &Module,
    dominators: &Dominators,
    reads: impl Fn(Value, &mut dyn FnMut(Value)),
) -> Histories {
    let mut histories = Histories::new();
    for inst in dominators.preorder().iter().flat_map(|&block| function.insts(block)) {
        reads(inst, &mut |address| {
            if matches!(function.op(address), Op::Alloca { .. }) {
                histories[address].push((inst, Event::Read));
            }
        });
        if let Some((slot, event)) = effect(function, module, inst) {
            histories[slot].push((inst, event));
        }
    }
    histories
}

/// The slot whose flag `inst` sets or clears.
fn effect(function: &Function, module: &Module, inst: Value) -> Option<(Value, Event)> {
    let (slot, written) = match *function.op(inst) {
        Op::Alloca { .. } => return Some((inst, Event::Clear)),
        Op::Lifetime { slot, .. } => return Some((slot, Event::Clear)),
        Op::Store { address, value, .. } => (address, module.types.store_size(function.ty(value))?),
        Op::Copy { destination, length, .. } | Op::Fill { destination, length, .. } => {
            (destination, function.as_u64(length)?)
        }
        _ => return None,
    };
    let Op::Alloca { element, count, .. } = *function.op(slot) else { return None };
    let size = module.types.store_size(element)?.checked_mul(function.as_u64(count)?)?;
    (written >= size).then_some((slot, Event::Set))
}

/// Gives each read with its slot and the flag there, which may have been forwarded. A flag that would need too many
/// phis is kept in memory.
fn build_flags(
    function: &mut Function,
    module: &Module,
    dominators: &Dominators,
    histories: &Histories,
) -> Vec<(Value, Value, Value)> {
    let mut builder = SsaBuilder::new(dominators);
    let mut flags = Vec::new();
    for (slot, history) in histories.iter() {
        let (mut definitions, mut exposed) = (Vec::<(Block, Value)>::new(), Vec::new());
        let earlier_flags = flags.len();
        for &(inst, event) in history {
            let block = function.block_of(inst).expect("an event is in a block");
            let current = definitions.last().filter(|&&(last, _)| last == block).map(|&(_, flag)| flag);
            match (event, current) {
                (Event::Read, Some(flag)) => flags.push((slot, inst, flag)),
                (Event::Read, None) => exposed.push((block, inst)),
                _ => {
                    definitions.pop_if(|_| current.is_some());
                    definitions.push((block, function.bool(event == Event::Set)));
                }
            }
        }
        if exposed.is_empty() {
            continue;
        }
        let [assigning, reading] =
            [&definitions, &exposed].map(|list| list.iter().map(|&(block, _)| block).collect::<Vec<_>>());
        if builder
            .try_place(function, Accesses { top: function.entry(), assigning: &assigning, reading: &reading })
        {
            builder.start_placed(Type::BOOL, None, &definitions);
            for (block, read) in exposed {
                flags.push((slot, read, builder.read_at_entry(function, block)));
            }
        } else {
            flags.truncate(earlier_flags);
            flags.extend(keep_flags_in_memory(function, module, [(slot, history)]));
        }
    }
    decide_phis(function, builder.phis());
    flags
}

/// As [`build_flags`], with each flag in a volatile slot. No edge leads to the second return of a call such as `setjmp`,
/// so no phi could bring the flag there.
fn keep_flags_in_memory<'a>(
    function: &mut Function,
    module: &Module,
    histories: impl IntoIterator<Item = (Value, &'a Vec<(Value, Event)>)>,
) -> Vec<(Value, Value, Value)> {
    let align = module.types.align(Type::BOOL);
    let (access, mut flags) = (Access { volatile: true, ..Access::plain(align) }, Vec::new());
    for (slot, history) in
        histories.into_iter().filter(|(_, history)| history.iter().any(|entry| entry.1 == Event::Read))
    {
        let address = edit::create_slot(function, module, Type::BOOL, align);
        for &(inst, event) in history {
            if event == Event::Read {
                flags.push((slot, inst, function.insert_op(inst, Op::Load { address, access }, Type::BOOL)));
            } else {
                let value = function.bool(event == Event::Set);
                function.insert_op(inst, Op::Store { address, value, access }, Type::VOID);
            }
        }
    }
    flags
}

/// Replaces each of `phis` that only one constant can reach, through any number of the others.
fn decide_phis(function: &mut Function, phis: &[Value]) {
    let mut users = function.value_table::<Vec<Value>>();
    for &phi in phis {
        function.sources(phi).iter().for_each(|&source| users[source].push(phi));
    }
    let answers = [false, true].map(|answer| function.bool(answer));
    let reached = answers.map(|answer| {
        let (mut reached, mut work) = (EntitySet::new(), vec![answer]);
        while let Some(value) = work.pop() {
            work.extend(users[value].iter().filter(|&&phi| reached.insert(phi)));
        }
        reached
    });
    for &phi in phis {
        if let Some(impossible) = reached.iter().position(|reached| !reached.contains(phi)) {
            function.replace(phi, answers[1 - impossible]);
        }
    }
}
