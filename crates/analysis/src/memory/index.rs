//! The memory operations of each block, and the search back through them for what a place holds.
//!
//! Time: O(instructions) to make, and each search has a budget.

use std::ops::Range;

use crate::{Aliases, CallEffects, Extent, Object, may_write};
use midge_ir::{Attribute, Block, Function, Module, Op, SecondaryMap, Value};

/// An instruction that reads or writes memory, or is a call.
struct Entry {
    inst: Value,
    /// What it loads or writes, once a search has needed that.
    extent: Option<Extent>,
}

/// What a search finds in one range of a block.
#[derive(Clone, Copy)]
pub enum Finding {
    /// The instruction at this position in the index determines the bytes, which start at `offset` within what it
    /// accesses.
    #[allow(missing_docs, reason = "the variant's comment explains its fields")]
    Witness { position: u32, offset: u32 },
    /// Something may change the bytes in an unknown way, or the search has run out of steps.
    Clobbered,
    /// No instruction in the range writes the bytes or gives their value.
    Nothing,
}

/// The memory operations of a function, block after block.
pub struct MemoryIndex<'a> {
    /// The module that the function is in.
    pub module: &'a Module,
    /// The alias analysis that the searches use.
    pub aliases: Aliases<'a>,
    entries: Vec<Entry>,
    ranges: SecondaryMap<Block, Range<u32>>,
    /// How many more entries and blocks the current search may look at.
    pub budget: u32,
}

impl<'a> MemoryIndex<'a> {
    /// Lists the operations in `blocks`. It stays right while loads are replaced, but knows of no new operation.
    pub fn new(module: &'a Module, function: &Function, blocks: &[Block]) -> Self {
        let (mut entries, mut ranges) =
            (Vec::with_capacity(function.value_bound() / 3), function.block_table());
        for &block in blocks {
            let start = entries.len() as u32;
            let is_listed = |&inst: &Value| {
                matches!(function.op(inst), Op::Load { .. } | Op::Call { .. })
                    || may_write(module, function, inst)
            };
            entries.extend(function.insts(block).filter(is_listed).map(|inst| Entry { inst, extent: None }));
            ranges[block] = start..entries.len() as u32;
        }
        Self { module, aliases: Aliases::new(module), entries, ranges, budget: 0 }
    }

    /// The positions of the operations in `block`.
    #[inline]
    pub fn range(&self, block: Block) -> Range<u32> {
        self.ranges[block].clone()
    }

    /// The operation at `position`.
    #[inline]
    pub fn inst(&self, position: u32) -> Value {
        self.entries[position as usize].inst
    }

    /// What the operation at `position` loads or writes, if it is an ordinary load, store, copy or fill. A load that
    /// has been replaced keeps its extent, and stands for its replacement.
    #[inline]
    pub fn extent(&mut self, function: &Function, position: u32) -> Option<&Extent> {
        let entry = &mut self.entries[position as usize];
        if entry.extent.is_none() {
            entry.extent = match *function.op(entry.inst) {
                Op::Load { access, .. } | Op::Store { access, .. } if access.is_plain() => {
                    Extent::of_access(self.module, function, entry.inst)
                }
                Op::Copy { .. } | Op::Fill { .. } => Extent::of_write(self.module, function, entry.inst),
                _ => None,
            };
        }
        entry.extent.as_ref()
    }

    /// Finds the extent at `position` anew, since its address may have been replaced.
    pub fn refresh(&mut self, function: &Function, position: u32) -> Option<Extent> {
        self.entries[position as usize].extent = None;
        self.extent(function, position).copied()
    }

    /// Searches `range` backwards for the last operation that defines or may clobber `extent`. An earlier load of the
    /// same bytes counts if `is_wanted` accepts it.
    pub fn search(
        &mut self,
        function: &Function,
        range: Range<u32>,
        extent: &Extent,
        is_wanted: impl Fn(Value) -> bool,
    ) -> Finding {
        for position in range.rev() {
            let Some(budget) = self.budget.checked_sub(1) else { return Finding::Clobbered };
            self.budget = budget;
            let inst = self.inst(position);
            let op = function.op(inst);
            self.extent(function, position);
            let is_clobbered = match &self.entries[position as usize].extent {
                Some(own) if !matches!(op, Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. }) => {
                    if own.place == extent.place && own.size == extent.size && is_wanted(inst) {
                        return Finding::Witness { position, offset: 0 };
                    }
                    false
                }
                Some(own) if let Some(offset) = own.position_of(extent) => {
                    return Finding::Witness { position, offset };
                }
                Some(own) => self.aliases.may_overwrite(function, own, extent),
                None => {
                    let object = if let Op::Lifetime { slot, .. } = *op { slot } else { inst };
                    if extent.object == Object::Value(object)
                        && matches!(op, Op::Lifetime { .. } | Op::Call { .. })
                    {
                        return Finding::Witness { position, offset: 0 };
                    }
                    may_write(self.module, function, inst) && self.aliases.may_clobber(function, inst, extent)
                }
            };
            if is_clobbered {
                return Finding::Clobbered;
            }
        }
        Finding::Nothing
    }

    /// Whether control that enters `range` is sure to come to its end.
    pub fn is_passed_through(&self, function: &Function, mut range: Range<u32>) -> bool {
        range.all(|position| match *function.op(self.inst(position)) {
            Op::Call { callee, signature, .. } => {
                let effects = CallEffects::of(self.module, function, callee, signature);
                !effects.may_throw() && effects.flags.has(Attribute::WillReturn)
            }
            Op::Load { access, .. } | Op::Store { access, .. } => !access.volatile,
            Op::Atomic { access, .. } | Op::CompareExchange { access, .. } => !access.volatile,
            _ => true,
        })
    }
}
