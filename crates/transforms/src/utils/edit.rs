//! Small edits of control flow that several passes make.

use midge_analysis::{Analyses, BlockOrder, CallEffects};
use midge_ir::{
    Align, AttachmentKind, AttachmentsId, Attribute, Block, CallKind, Function, KnownAttachment,
    LocationData, Module, Op, Predecessor, SlotKind, Type, Value,
};

use smallvec::SmallVec;

use crate::Changed;

/// Removes the blocks that the entry does not lead to. One whose address is taken stays, with nothing in it.
pub fn prune_unreachable(function: &mut Function, analyses: &mut Analyses) -> Changed {
    let changed = remove_unreachable(function, analyses);
    function.sweep();
    changed
}

/// As [`prune_unreachable`], without the sweep.
pub(crate) fn remove_unreachable(function: &mut Function, analyses: &mut Analyses) -> Changed {
    if function.block_bound() == 1 {
        return Changed::No;
    }
    analyses.keeping_order(function, remove_blocks_outside)
}

fn remove_blocks_outside(function: &mut Function, order: &BlockOrder) -> Changed {
    let mut changed = Changed::No;
    for block in function.block_ids().filter(|&block| !order.is_reachable(block)) {
        if function.is_removed(block) {
            continue;
        }
        if function.label(block).is_none() {
            // The block never runs, so it is cleared first: the variables that it assigns stay known to a debugger.
            function.clear_block(block);
            function.remove_block(block);
        } else if function
            .first_inst(block)
            .is_none_or(|first| !matches!(function.op(first), Op::Unreachable))
        {
            function.clear_block(block);
            function.append_op(block, Op::Unreachable, Type::VOID);
        } else {
            continue;
        }
        changed = Changed::Yes;
    }
    changed
}

/// Makes `inst` do something else, without the metadata that described what it did.
#[inline]
pub fn change_op(function: &mut Function, inst: Value, op: Op) {
    function.set_op(inst, op);
    function.notes_mut(inst).attachments = AttachmentsId::NONE;
}

/// Drops the flags, facts and metadata of `twin` that do not hold for the equal `inst` too, so that `twin` can replace it.
pub fn keep_common_promises(function: &mut Function, module: &Module, twin: Value, inst: Value) {
    let op = *function.op(twin);
    function.set_op(twin, op.with_flags(op.flags() & function.op(inst).flags()));
    // The facts of `twin` may have held only because it was poison, by flags that its operands have since lost.
    if function.facts(twin) != function.facts(inst) {
        function.set_facts(twin, None);
    }
    let (metadata, own, other) =
        (&module.metadata, function.notes(twin).attachments, function.notes(inst).attachments);
    if own != other {
        // With `!noundef`, violating this metadata is already undefined behaviour at `twin`, so it can stay.
        use KnownAttachment::{Align, NoUndef, NonNull, Range};
        let is_enforced = metadata.attached(own, NoUndef).is_some();
        function.notes_mut(twin).attachments = metadata.filter(own, |kind, node| {
            is_enforced && matches!(kind, AttachmentKind::Known(Align | NoUndef | NonNull | Range))
                || metadata.attachments[other].contains(&(kind, node))
        });
    }
}

/// Removes the metadata of these `kinds` from `inst`.
pub(crate) fn drop_metadata(
    function: &mut Function,
    module: &Module,
    inst: Value,
    kinds: &[KnownAttachment],
) {
    let is_kept = |kind, _| !matches!(kind, AttachmentKind::Known(kind) if kinds.contains(&kind));
    function.notes_mut(inst).attachments = module.metadata.filter(function.notes(inst).attachments, is_kept);
}

/// Drops the alias scopes of `inst`, which hold only within one execution of the code around it.
pub(crate) fn forget_scopes(function: &mut Function, module: &Module, inst: Value) {
    drop_metadata(function, module, inst, &[KnownAttachment::AliasScope, KnownAttachment::NoAlias]);
}

/// Turns the terminator of `block`, which has no result, into a jump along its edge number `index`.
pub fn keep_only_edge(function: &mut Function, block: Block, index: usize) {
    function.swap_edges(block, 0, index);
    for other in (1..function.outgoing(block).len()).rev() {
        function.remove_edge(block, other);
    }
    function.set_weight(block, 0, 0);
    change_op(function, function.terminator(block), Op::Jump);
}

/// The edge that a branch or switch takes when its operand is the constant `decider`.
pub(crate) fn edge_taken(function: &Function, terminator: &Op, decider: Value) -> Option<usize> {
    match *terminator {
        Op::Branch { .. } => function.as_u64(decider).map(|holds| usize::from(holds == 0)),
        Op::Switch { cases, .. } if function.as_int(decider).is_some() => {
            Some(function.list(cases).iter().position(|&case| case == decider).map_or(0, |at| at + 1))
        }
        _ => None,
    }
}

/// Replaces `inst` and the rest of its block by `unreachable`. Blocks may become unreachable.
pub fn cut_block_at(function: &mut Function, inst: Value) {
    let block = function.block_of(inst).expect("the instruction is in a block");
    let end = function.insert_op(inst, Op::Unreachable, Type::VOID);
    function.remove_successors(block);
    while let Some(dead) = function.last_inst(block).filter(|&last| last != end) {
        discard(function, dead);
    }
}

/// Removes an instruction that will never run, though unreachable code may still use it.
pub fn discard(function: &mut Function, inst: Value) {
    match function.ty(inst) {
        Type::VOID => function.remove(inst),
        ty => {
            let poison = function.poison(ty);
            function.replace(inst, poison);
        }
    }
}

/// Turns the invoke that ends `block` into a call and a jump.
pub fn invoke_to_call(function: &mut Function, block: Block) {
    let invoke = function.terminator(block);
    set_call_kind(function, invoke, CallKind::Plain);
    function.remove_edge(block, 1);
    function.set_weight(block, 0, 0);
    let jump = function.append_op(block, Op::Jump, Type::VOID);
    function.notes_mut(jump).location = function.notes(invoke).location;
}

/// Changes how control leaves `call`, but not its block's edges.
pub(crate) fn set_call_kind(function: &mut Function, call: Value, new: CallKind) {
    let mut op = *function.op(call);
    if let Op::Call { kind, .. } = &mut op {
        *kind = new;
    }
    function.set_op(call, op);
}

/// Removes the ways out of `call` that `effects` rule out. Blocks may become unreachable.
pub(crate) fn remove_impossible_exits(
    function: &mut Function,
    module: &Module,
    call: Value,
    effects: CallEffects,
) -> Changed {
    let (Op::Call { mut kind, .. }, Some(block)) = (*function.op(call), function.block_of(call)) else {
        return Changed::No;
    };
    let mut changed = Changed::No;
    if kind == CallKind::Invoke && !effects.may_throw() && !catches_faults(function, module) {
        invoke_to_call(function, block);
        (kind, changed) = (CallKind::Plain, Changed::Yes);
    }
    if !effects.flags.has(Attribute::NoReturn) || matches!(kind, CallKind::MustTail | CallKind::Branch) {
        return changed;
    }
    let next =
        function.next_inst(call).unwrap_or_else(|| function.first_non_phi(function.outgoing(block)[0].block));
    if matches!(function.op(next), Op::Unreachable) {
        return changed;
    }
    if kind == CallKind::Invoke {
        let dead_end = function.create_block();
        function.append_op(dead_end, Op::Unreachable, Type::VOID);
        function.redirect_edge(block, 0, dead_end);
    } else {
        cut_block_at(function, next);
    }
    Changed::Yes
}

/// Whether the personality also catches hardware faults, which a `nounwind` callee may still raise.
fn catches_faults(function: &Function, module: &Module) -> bool {
    let mut catches = false;
    if let Some(personality) = &function.personality {
        personality.for_each_global(|global| {
            let name = module.globals[global].name.bytes();
            catches |= name.starts_with(b"_except_handler") || name == b"__C_specific_handler";
        });
    }
    catches
}

/// Gives each phi of `to` a source for its newest edge: `map` of the source that it has at position `like`.
pub fn copy_phi_sources(
    function: &mut Function,
    to: Block,
    like: usize,
    mut map: impl FnMut(&Function, Value) -> Value,
) {
    function.edit_phis(to, |function, phi| {
        let source = map(function, function.resolve(function.sources(phi)[like]));
        function.push_source(phi, source);
    });
}

/// What each phi takes along edge number `index` out of `from`.
pub fn phi_sources(function: &Function, from: Block, index: usize) -> SmallVec<[Value; 8]> {
    let edge = function.outgoing(from)[index];
    function
        .phis(edge.block)
        .map(|phi| function.resolve(function.sources(phi)[edge.index as usize]))
        .collect()
}

/// Gives the phis of `to`, in order, their `sources` for its newest edge.
pub fn push_phi_sources(function: &mut Function, to: Block, sources: &[Value]) {
    let mut sources = sources.iter();
    function.edit_phis(to, |function, phi| {
        function.push_source(phi, *sources.next().expect("there is a source for each phi"));
    });
}

/// Makes edge number `index` out of `from` lead to `to`, whose phis match those where it led and take the same values.
pub fn redirect_with_sources(function: &mut Function, from: Block, index: usize, to: Block) {
    let sources = phi_sources(function, from, index);
    function.redirect_edge(from, index, to);
    push_phi_sources(function, to, &sources);
}

/// Makes some `edges` into one block meet in a new block first, with the phis that this needs.
///
/// If two edges come from the same block, both must be among them.
pub fn merge_edges(function: &mut Function, edges: &[Predecessor]) -> Block {
    let &[first, _, ..] = edges else { return function.split_edge(edges[0].block, edges[0].index as usize) };
    let (to, meeting) = (function.outgoing(first.block)[first.index as usize].block, function.create_block());
    let mut merged = SmallVec::<[Value; 8]>::new();
    function.edit_phis(to, |function, phi| {
        let source = |function: &Function, edge: &Predecessor| {
            function.sources(phi)[function.outgoing(edge.block)[edge.index as usize].index as usize]
        };
        if edges.iter().all(|edge| source(function, edge) == source(function, &first)) {
            return merged.push(source(function, &first));
        }
        let part = function.create_phi(meeting, function.ty(phi));
        function.notes_mut(part).variable = function.notes(phi).variable;
        edges.iter().for_each(|edge| function.push_source(part, source(function, edge)));
        merged.push(part);
    });
    edges.iter().for_each(|edge| function.redirect_edge(edge.block, edge.index as usize, meeting));
    let jump = function.append_jump(meeting, to);
    function.notes_mut(jump).location = function.notes(function.terminator(first.block)).location;
    push_phi_sources(function, to, &merged);
    meeting
}

/// Turns the jump that ends `block` into a branch that takes it unless `condition` holds, and else goes to `to`.
/// The phis there take `sources`.
pub(crate) fn branch_off(
    function: &mut Function,
    block: Block,
    condition: Value,
    to: Block,
    sources: &[Value],
) {
    change_op(function, function.terminator(block), Op::Branch { condition });
    function.add_edge(block, to);
    push_phi_sources(function, to, sources);
    function.swap_edges(block, 0, 1);
}

/// Weighs the edges out of `block` by their `shares`, which are at most 1. Only a share of zero gives a weight of zero.
pub(crate) fn set_shares(function: &mut Function, block: Block, shares: impl IntoIterator<Item = f64>) {
    for (index, share) in shares.into_iter().enumerate() {
        function.set_weight(block, index, (share * f64::from(1 << 30)).ceil() as u32);
    }
}

/// Visits each operand of `inst`, if it is in a block, with the block where it is used. A phi uses each source at
/// the end of a predecessor.
#[inline]
pub fn for_each_use(function: &Function, inst: Value, mut visit: impl FnMut(Value, Block)) {
    let Some(block) = function.block_of(inst) else { return };
    if function.op(inst).is_phi() {
        let sources = function.sources(inst).iter().zip(function.predecessors(block));
        sources.for_each(|(&source, from)| visit(source, from));
    } else {
        function.for_each_operand(inst, |operand| visit(operand, block));
    }
}

/// Whether to enter `block` is undefined behaviour.
#[inline]
pub(crate) fn is_dead_end(function: &Function, block: Block) -> bool {
    function.first_inst(block).is_some_and(|first| matches!(function.op(first), Op::Unreachable))
}

/// The first instruction of `block` before which another may go: after its phis and its pad.
pub fn first_free_place(function: &Function, block: Block) -> Value {
    let first = function.first_non_phi(block);
    function.next_inst(first).filter(|_| function.op(first).is_pad()).unwrap_or(first)
}

/// Compacts `function`, and numbers its blocks in reverse postorder.
pub fn compact(function: &mut Function, analyses: &mut Analyses) {
    let order = analyses.order(function);
    let stranded = function.blocks().filter(|&block| !order.is_reachable(block));
    let blocks: SmallVec<[Block; 32]> = order.reverse_postorder().iter().copied().chain(stranded).collect();
    function.compact_in_order(&blocks);
}

/// Gives `call` a location if the function has debug information, as LLVM requires once the call is direct.
pub fn ensure_location(function: &mut Function, call: Value) {
    if let (Some(scope), None) = (function.subprogram, function.notes(call).location.expand()) {
        function.notes_mut(call).location = function.locations.push(LocationData::unknown(scope)).into();
    }
}

/// Replaces each phi of `block`, which has one incoming edge, by its source.
pub(crate) fn fold_single_source_phis(function: &mut Function, block: Block) {
    function.edit_phis(block, |function, phi| match function.resolve(function.sources(phi)[0]) {
        // Only a cycle that has just become unreachable can do this.
        source if source == phi => discard(function, phi),
        source => function.replace(phi, source),
    });
}

/// Appends the block that `block` jumps to, if nothing else leads there.
pub(crate) fn absorb_successor(function: &mut Function, block: Block) -> bool {
    let jump = function.terminator(block);
    if !matches!(function.op(jump), Op::Jump) {
        return false;
    }
    let next = function.outgoing(block)[0].block;
    if next == block || function.incoming(next).len() != 1 || function.label(next).is_some() {
        return false;
    }
    fold_single_source_phis(function, next);
    function.remove_edge(block, 0);
    function.move_range(function.first_non_phi(next), function.terminator(next), block, None);
    function.remove(jump);
    function.move_successors(next, block);
    function.remove_block(next);
    true
}

/// Sweeps `function`, and says whether anything had been removed or replaced.
pub fn sweep(function: &mut Function) -> Changed {
    let changed = Changed::when(function.needs_sweep());
    function.sweep();
    changed
}

/// Adds a stack slot for one `element` to the entry block, and gives its address.
pub fn create_slot(function: &mut Function, module: &Module, element: Type, align: Align) -> Value {
    let slot = Op::Alloca { element, count: function.int(Type::I32, 1), align, kind: SlotKind::Plain };
    let address = function.create(slot, Type::pointer(module.types.layout().stack_space));
    function.prepend(function.entry(), address);
    address
}

/// Turns the branch that ends `block` into a jump, if its condition has become a constant.
pub(crate) fn fold_branch(function: &mut Function, block: Block) {
    if let Some(&branch @ Op::Branch { condition }) = function.last_inst(block).map(|last| function.op(last))
        && let Some(taken) = edge_taken(function, &branch, function.resolve(condition))
    {
        keep_only_edge(function, block, taken);
    }
}

/// Moves the slots of the fixed frame that follow `inst` in front of it, so that they stay in the entry if that is split there.
pub fn hoist_frame_slots(function: &mut Function, inst: Value) {
    let later = function.insts_from(inst).filter(|&slot| midge_analysis::is_in_frame(function, slot));
    let slots: SmallVec<[Value; 8]> = later.collect();
    slots.into_iter().for_each(|slot| function.move_before(inst, slot));
}
