//! Load forwarding, and the simplification of other memory operations.
//!
//! A load takes the value of a dominating load or store of the same address, if nothing between them may
//! write there. That is checked by walking back from the load, looking only at each block's list of writers.

use std::ops::Range;

use midge_analysis::{Aliases, CallEffects, Extent, constant_at, constant_bytes, may_write};
use midge_ir::{
    Access, Attribute, Block, CallKind, CastOp, Function, KnownAttachment, MemoryEffects, Module, Op, Region,
    SecondaryMap, Type, Value,
};

use super::Simplifier;
use crate::{Changed, edit, library, require};

/// How many blocks and writers one search may look at.
const BUDGET: usize = 24;
/// A block that has not been visited yet is scanned for writers, but only so far.
const LONGEST_SCAN: usize = 512;

/// How many earlier calls to the same function are compared with one.
const MOST_CALLS: usize = 8;

/// An available expression: a load, a store or a copy of a constant, which shows what is at its address, or a call that only reads.
#[derive(Clone, Copy)]
struct Available {
    inst: Value,
    block: Block,
    /// How many writers had been listed once it had run.
    time: u32,
    /// The previous entry for the same address.
    earlier: Option<u32>,
}

#[derive(Clone, Default)]
struct BlockState {
    /// Its range in the list of writers, if known.
    writers: Option<Range<u32>>,
    /// The last search that reached it.
    search: u32,
}

pub(super) struct Memory<'a> {
    module: &'a Module,
    pub aliases: Aliases<'a>,
    available: Vec<Available>,
    latest: SecondaryMap<Value, Option<u32>>,
    /// The writers of the visited blocks, in order. Those of the current block come last, from `start`.
    writers: Vec<Value>,
    start: u32,
    current: Option<Block>,
    blocks: SecondaryMap<Block, BlockState>,
    searches: u32,
    work: Vec<Block>,
}

impl<'a> Memory<'a> {
    pub fn new(module: &'a Module, function: &Function) -> Self {
        Self {
            module,
            aliases: Aliases::new(module),
            available: Vec::with_capacity(function.value_bound() / 4),
            latest: function.value_table(),
            writers: Vec::with_capacity(function.value_bound() / 4),
            start: 0,
            current: None,
            blocks: function.block_table(),
            searches: 0,
            work: Vec::new(),
        }
    }

    /// Moves on to `block`.
    #[inline]
    pub fn enter(&mut self, block: Block) {
        let end = self.writers.len() as u32;
        if let Some(finished) = self.current.replace(block) {
            self.blocks[finished].writers = Some(self.start..end);
        }
        self.start = end;
    }

    /// Lists `inst` if it may write.
    #[inline]
    pub fn note(&mut self, function: &Function, inst: Value) {
        if may_write(self.module, function, inst) {
            self.writers.push(inst);
        }
    }

    fn make_available(&mut self, inst: Value, block: Block, address: Value) {
        self.available.push(Available {
            inst,
            block,
            time: self.writers.len() as u32,
            earlier: self.latest[address],
        });
        self.latest[address] = Some(self.available.len() as u32 - 1);
    }

    /// The latest access to `address` in a block that `dominates` accepts.
    fn last_available(&mut self, address: Value, dominates: impl Fn(Block) -> bool) -> Option<Available> {
        loop {
            let source = self.available[self.latest[address]? as usize];
            if dominates(source.block) {
                return Some(source);
            }
            self.latest[address] = source.earlier;
        }
    }

    /// Whether nothing between `source` and `inst`, in the current block, may change `extent`, or with none, any memory.
    fn is_unchanged(
        &mut self,
        function: &Function,
        source: Available,
        inst: Value,
        extent: Option<&Extent>,
    ) -> Option<()> {
        let here = function.block_of(inst)?;
        let mut budget = BUDGET;
        let mut check = |writers: &mut dyn Iterator<Item = Value>| {
            budget = budget.checked_sub(1)?;
            for writer in writers {
                budget = budget.checked_sub(1).filter(|_| {
                    extent.is_some_and(|extent| !self.aliases.may_clobber(function, writer, extent))
                })?;
            }
            Some(())
        };
        let listed =
            |range: Range<u32>| self.writers[range.start as usize..range.end as usize].iter().rev().copied();
        check(&mut listed(self.start.max(source.time)..self.writers.len() as u32))?;
        if source.block == here {
            return Some(());
        }
        self.searches += 1;
        self.work.clear();
        self.work.push(here);
        while let Some(block) = self.work.pop() {
            require(function.incoming(block).len() <= BUDGET)?;
            for from in function.predecessors(block) {
                let state = &mut self.blocks[from];
                if std::mem::replace(&mut state.search, self.searches) == self.searches {
                    continue;
                }
                match state.writers.clone() {
                    Some(range) if from == source.block => check(&mut listed(source.time..range.end))?,
                    Some(range) => check(&mut listed(range))?,
                    None if function.insts(from).nth(LONGEST_SCAN).is_some() => return None,
                    None => check(
                        &mut function.insts(from).filter(|&other| may_write(self.module, function, other)),
                    )?,
                }
                if from != source.block && from != here {
                    self.work.push(from);
                }
            }
        }
        Some(())
    }
}

impl Simplifier<'_> {
    pub(super) fn visit_load(&mut self, function: &mut Function, load: Value) {
        let Op::Load { address, access } = *function.op(load) else { return };
        if !access.is_plain() {
            return self.memory.note(function, load);
        }
        let ty = function.ty(load);
        if let Some(constant) = constant_at(self.module, function, address, ty) {
            let constant = function.constant(constant);
            return function.replace(load, constant);
        }
        let can_convert = |from| from == ty || conversion(self.module, from, ty).is_some();
        match self.known_contents(function, load, address, |function, value| can_convert(function.ty(value)))
        {
            Some((witness, value)) if function.ty(value) != ty => {
                if witness == value {
                    edit::keep_common_promises(function, self.module, value, load);
                }
                let op = conversion(self.module, function.ty(value), ty)
                    .expect("only convertible contents are found");
                self.change(function, load, Op::cast(op, value));
                self.visit(function, load);
            }
            Some((witness, value)) if witness == value => self.merge(function, load, value),
            Some((_, value)) => function.replace(load, value),
            None => self.memory.make_available(load, self.block, address),
        }
    }

    pub(super) fn visit_store(&mut self, function: &mut Function, store: Value) {
        let Op::Store { address, value, access } = *function.op(store) else { return };
        if !access.is_plain() {
            return self.memory.note(function, store);
        }
        if matches!(function.op(address), Op::Poison) {
            return edit::cut_block_at(function, store);
        }
        // A store of the same bits still matters if it gives the memory another type.
        let metadata = &self.module.metadata;
        let tag = |access| metadata.attached(function.notes(access).attachments, KnownAttachment::Tbaa);
        if matches!(function.op(value), Op::Poison)
            || self.known_contents(function, store, address, |_, known| known == value).is_some_and(
                |(witness, _)| tag(witness) == tag(store) || tag(witness).is_none() && witness != value,
            )
        {
            return function.remove(store);
        }
        self.memory.note(function, store);
        self.memory.make_available(store, self.block, address);
    }

    /// Replaces a call that only reads by an equal one, if memory has not changed since.
    pub(super) fn visit_call(&mut self, function: &mut Function, call: Value) {
        let Op::Call { kind, callee, operands, signature, .. } = *function.op(call) else { return };
        edit::ensure_location(function, call);
        let effects = CallEffects::of(self.module, function, callee, signature);
        let is_repeatable = matches!(kind, CallKind::Plain | CallKind::Tail)
            && !effects.memory.writes()
            && effects.memory.on(Region::Inaccessible).is_empty()
            && ![Attribute::Convergent, Attribute::NoMerge, Attribute::StrictFloat]
                .into_iter()
                .any(|flag| effects.flags.has(flag))
            && (function.ty(call).is_scalar() || function.ty(call).is_aggregate());
        if !is_repeatable {
            if effects.writes_visibly() {
                self.memory.writers.push(call);
            }
            return;
        }
        let is_twin = |source: &Available| {
            matches!(*function.op(source.inst), Op::Call { operands: other, signature: same, .. }
                if same == signature && function.list(other) == function.list(operands))
                && self.dominators.dominates(source.block, self.block)
        };
        let earlier = std::iter::successors(self.memory.latest[callee], |&at| {
            self.memory.available[at as usize].earlier
        });
        match earlier.take(MOST_CALLS).map(|at| self.memory.available[at as usize]).find(is_twin) {
            Some(twin)
                if effects.memory == MemoryEffects::NONE
                    || self.memory.is_unchanged(function, twin, call, None).is_some() =>
            {
                self.merge(function, call, twin.inst)
            }
            _ => self.memory.make_available(call, self.block, callee),
        }
    }

    /// What is at `address` just before the access `inst`, and the access that showed it, if that is `wanted`.
    fn known_contents(
        &mut self,
        function: &Function,
        inst: Value,
        address: Value,
        wanted: impl Fn(&Function, Value) -> bool,
    ) -> Option<(Value, Value)> {
        let source =
            self.memory.last_available(address, |home| self.dominators.dominates(home, self.block))?;
        let value = if let Op::Store { value, .. } = *function.op(source.inst) { value } else { source.inst };
        require(wanted(function, value) && !matches!(function.op(source.inst), Op::Call { .. }))?;
        // A load may assume that memory has its type, but a store may be what gives it that type.
        let extent = match function.op(inst) {
            Op::Load { .. } => Extent::of_access(self.module, function, inst)?,
            _ => Extent::new(function, address, self.module.types.store_size(function.ty(value))),
        };
        self.memory.is_unchanged(function, source, inst, Some(&extent))?;
        Some((source.inst, value))
    }

    /// Makes `call`, if it compares or measures strings, read a constant in the place of an unchanged copy of it.
    pub(super) fn read_originals(&mut self, function: &mut Function, call: Value) {
        let Some(reading) = library::Reading::of(function, self.module, call) else { return };
        for at in 0..reading.strings {
            let Op::Call { operands, .. } = *function.op(call) else { return };
            let address = function.list(operands)[at];
            if let Some(copy) =
                self.memory.last_available(address, |home| self.dominators.dominates(home, self.block))
                && let Op::Copy { source, length, .. } = *function.op(copy.inst)
                && let Some((bytes, length)) =
                    constant_bytes(self.module, function, source).zip(function.as_u64(length))
                && bytes.get(..length as usize).is_some_and(|copied| reading.stays_within(copied))
                && self
                    .memory
                    .is_unchanged(function, copy, call, Some(&Extent::new(function, address, Some(length))))
                    .is_some()
            {
                function.list_mut(operands)[at] = source;
                self.changed = Changed::Yes;
            }
        }
    }

    /// Removes an empty copy or fill, and turns one of a single word into a load and a store.
    pub(super) fn visit_bulk_write(&mut self, function: &mut Function, inst: Value) {
        let (Op::Copy { length, .. } | Op::Fill { length, .. }) = *function.op(inst) else { return };
        let (address, value, align) = match (*function.op(inst), function.as_u64(length)) {
            (_, Some(0)) => return function.remove(inst),
            (Op::Copy { destination, source, .. }, _) if destination == source => {
                return function.remove(inst);
            }
            (
                Op::Copy { destination, source, destination_align, source_align, .. },
                Some(size @ (1 | 2 | 4 | 8)),
            ) => {
                let load = Op::Load { address: source, access: Access::plain(source_align) };
                let load = function.insert_op(inst, load, Type::int(8 * size as u32));
                self.visit_load(function, load);
                (destination, function.resolve(load), destination_align)
            }
            (Op::Fill { destination, byte, align, .. }, Some(size @ (1 | 2 | 4 | 8)))
                if let Some(byte) = function.as_u64(byte) =>
            {
                (
                    destination,
                    function.int(Type::int(8 * size as u32), (byte * 0x0101_0101_0101_0101) as i64),
                    align,
                )
            }
            (Op::Copy { destination, source, .. }, _) => {
                self.memory.note(function, inst);
                if constant_bytes(self.module, function, source).is_some() {
                    self.memory.make_available(inst, self.block, destination);
                }
                return;
            }
            _ => return self.memory.note(function, inst),
        };
        self.change(function, inst, Op::Store { address, value, access: Access::plain(align) });
        self.visit_store(function, inst);
    }
}

/// The cast that gives what a load of `to` reads where a `from` was stored.
fn conversion(module: &Module, from: Type, to: Type) -> Option<CastOp> {
    let is_integral =
        |ty: Type| ty.address_space().is_some_and(|space| module.types.layout().pointer(space).integral);
    let (from_bits, to_bits) = (module.types.scalar_bits(from), module.types.scalar_bits(to));
    match () {
        _ if from_bits != to_bits || from_bits == 0 => None,
        _ if is_integral(from) && to.is_int() => Some(CastOp::PtrToInt),
        _ if from.is_int() && is_integral(to) => Some(CastOp::IntToPtr),
        _ if from.is_pointer() || to.is_pointer() => None,
        _ => Some(CastOp::Bitcast),
    }
}
