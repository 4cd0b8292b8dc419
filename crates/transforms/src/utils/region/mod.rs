//! Copying a region of blocks, for peeling, unrolling, unswitching, rotation and threading.
//!
//! [`size`] says whether a region can be copied and what that costs, and [`RegionCopy`] copies it. Each of the
//! region's values then has two definitions. The uses beyond the region are right as they are if they are all phis
//! on its exits, as in a [closed](crate::loops::Form::close) loop. Otherwise a [`Repair`] puts them right.
//!
//! Time: O(instructions and edges of the region).

mod repair;

use midge_analysis::{CallEffects, instruction_size, intrinsic_name};
use midge_ir::{Attribute, Block, CallKind, DebugOperand, Function, LoopId, Module, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{budget, edit};
pub use repair::Repair;
pub(crate) use repair::find_uses;

/// The most phis in a block that a region leads to, since each copy adds an entry to each.
const MOST_PHIS_BEYOND: usize = 256;

/// Why a region cannot be copied.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Obstacle {
    /// A block's address is taken, or it jumps to an address.
    BlockAddress,
    /// A call is `noduplicate`, `convergent` or `returns_twice`.
    UniqueCall,
    /// A value cannot go through a phi: a token, or a stack slot.
    UniqueValue,
    /// It leads to a block with very many phis.
    ManyPhis,
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::BlockAddress => "it uses the address of a block",
            Self::UniqueCall => "it has a call that may not be duplicated",
            Self::UniqueValue => "it defines a token or a stack slot",
            Self::ManyPhis => "it leads to a block with too many phis",
        })
    }
}

/// About how many machine instructions a copy of `blocks` adds, if one can be made.
pub fn size(module: &Module, function: &Function, blocks: &[Block]) -> Result<usize, Obstacle> {
    let mut total = 0;
    for &block in blocks {
        if function.label(block).is_some() {
            return Err(Obstacle::BlockAddress);
        }
        let has_many_phis = |to| function.phis(to).nth(MOST_PHIS_BEYOND).is_some() && !blocks.contains(&to);
        if function.successors(block).any(has_many_phis) {
            return Err(Obstacle::ManyPhis);
        }
        for inst in function.insts(block) {
            obstacle(module, function, inst).map_or(Ok(()), Err)?;
            total += instruction_size(function, inst);
        }
    }
    Ok(total)
}

fn obstacle(module: &Module, function: &Function, inst: Value) -> Option<Obstacle> {
    match *function.op(inst) {
        Op::IndirectJump { .. } | Op::Call { kind: CallKind::Branch, .. } => Some(Obstacle::BlockAddress),
        _ if !fits_a_phi(function, inst) => Some(Obstacle::UniqueValue),
        Op::Call { callee, signature, .. } => {
            let flags = CallEffects::of(module, function, callee, signature).flags;
            let unique = [Attribute::NoDuplicate, Attribute::Convergent, Attribute::ReturnsTwice];
            unique.into_iter().any(|attribute| flags.has(attribute)).then_some(Obstacle::UniqueCall)
        }
        _ => None,
    }
}

/// Whether the users of `inst` would accept a phi in its place.
pub(crate) fn fits_a_phi(function: &Function, inst: Value) -> bool {
    function.ty(inst) != Type::TOKEN && !matches!(function.op(inst), Op::Alloca { .. } | Op::Funclet { .. })
}

/// A copy of some blocks, and what each of their values and blocks has become.
///
/// Edges between the blocks are copied. Edges that leave them go to the same places, where the phis take the copied
/// values. Nothing enters the copy until [`Self::enter`] or [`edit::push_phi_sources`] connects it; its phis are
/// in the same order as the original's. Each loop in it has a fresh identity.
pub struct RegionCopy {
    /// Each original block with its copy, in the order given.
    pairs: SmallVec<[(Block, Block); 4]>,
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl RegionCopy {
    /// Copies `blocks`, which must have a [`size`]. The copy of a block for which `way` names an edge just jumps along
    /// that one.
    ///
    /// If they declare alias scopes, they lose their scope metadata too, since a scope speaks of a single run.
    pub fn deciding(
        function: &mut Function,
        module: &Module,
        blocks: &[Block],
        way: impl Fn(Block) -> Option<usize>,
    ) -> Self {
        forget_declared_scopes(function, module, blocks);
        let pairs: SmallVec<_> = blocks.iter().map(|&block| (block, function.create_block())).collect();
        let mut copy = Self { blocks: pairs.iter().copied().collect(), pairs, values: FxHashMap::default() };
        copy.values.reserve(blocks.iter().map(|&block| function.insts(block).count()).sum());
        for &block in blocks {
            copy.copy_insts(function, block, way(block).is_some());
        }
        let mut loop_ids = FxHashMap::<LoopId, LoopId>::default();
        for &(block, twin) in &copy.pairs {
            copy.map_operands(function, block);
            copy.copy_edges(function, block, way(block));
            // A back edge that leaves the region still belongs to the same loop. One that is decided away is gone.
            let is_inside = |to| copy.blocks.contains_key(&to);
            let id = function.loop_id(block).and_then(|id| match way(block) {
                _ if !function.successors(block).any(is_inside) => Some(id),
                Some(way) if !is_inside(function.outgoing(block)[way].block) => None,
                _ => Some(
                    *loop_ids
                        .entry(id)
                        .or_insert_with(|| function.loop_hints.push(function.loop_hints[id].clone())),
                ),
            });
            function.set_loop_id(twin, id);
        }
        copy
    }

    /// The copy of `value`, or `value` itself if it is defined outside the region.
    #[inline]
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// The copy of `block`, or `block` itself if it is outside the region.
    #[inline]
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    /// Makes edge number `index` out of `from`, which leads into the region, lead into the copy with the same values.
    pub fn enter(&self, function: &mut Function, from: Block, index: usize) {
        let to = self.block(function.outgoing(from)[index].block);
        edit::redirect_with_sources(function, from, index, to);
    }

    fn copy_insts(&mut self, function: &mut Function, block: Block, is_decided: bool) {
        let twin_block = self.block(block);
        function.edit_insts(block, |function, inst| {
            // Copying the operands of these would cost as much for each copy as the original has edges.
            let bare = match *function.op(inst) {
                Op::Phi { flags, .. } => Some(Op::Phi { flags, sources: Default::default(), room: 0 }),
                op if op.is_terminator() && is_decided => Some(Op::Jump),
                _ => None,
            };
            let twin = match bare {
                Some(op) => {
                    let twin = function.create(op, function.ty(inst));
                    *function.notes_mut(twin) = function.notes(inst);
                    edit::change_op(function, twin, op);
                    twin
                }
                None => function.copy(inst),
            };
            function.append(twin_block, twin);
            self.values.insert(inst, twin);
        });
    }

    /// Points the instructions and debug records in the copy of `block` at the copied values.
    fn map_operands(&self, function: &mut Function, block: Block) {
        let mut room =
            if function.has_records() { budget::most_records(function.insts(block).count()) } else { 0 };
        function.edit_insts(block, |function, inst| {
            let twin = self.value(inst);
            function.map_operands(twin, |function, operand| self.value(function.resolve(operand)));
            if room > 0 {
                for mut record in function.records(inst).take(room).cloned().collect::<Vec<_>>() {
                    room -= 1;
                    for operand in &mut record.operands {
                        if let DebugOperand::Value(value) = operand {
                            *value = self.value(function.resolve(*value));
                        }
                    }
                    function.push_record(twin, record);
                }
            }
        });
    }

    fn copy_edges(&self, function: &mut Function, block: Block, way: Option<usize>) {
        let from = self.block(block);
        for index in way.map_or(0..function.outgoing(block).len(), |way| way..way + 1) {
            let edge = function.outgoing(block)[index];
            let mut sources = edit::phi_sources(function, block, index);
            sources.iter_mut().for_each(|source| *source = self.value(*source));
            function.add_edge(from, self.block(edge.block));
            edit::push_phi_sources(function, self.block(edge.block), &sources);
            if way.is_none() {
                function.set_weight(from, index, edge.weight);
            }
        }
    }
}

/// Whether `inst` starts a new run of some alias scopes.
pub(crate) fn declares_scopes(module: &Module, function: &Function, inst: Value) -> bool {
    matches!(*function.op(inst), Op::Call { callee, .. }
        if intrinsic_name(module, function, callee) == Some(b"experimental.noalias.scope.decl"))
}

fn forget_declared_scopes(function: &mut Function, module: &Module, blocks: &[Block]) {
    if !blocks
        .iter()
        .flat_map(|&block| function.insts(block))
        .any(|inst| declares_scopes(module, function, inst))
    {
        return;
    }
    for &block in blocks {
        function.edit_insts(block, |function, inst| edit::forget_scopes(function, module, inst));
    }
}
