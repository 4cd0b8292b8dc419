//! Promotion of memory to values, within one loop.
//!
//! Where all that may write at an invariant address are plain stores to that very address, the loop need not load from
//! it: one load in the preheader and some phis do. If nothing else may read there either, the stores move to the exits.
//! That needs a store on every way to each exit, since another thread may own memory that this one does not write.

use midge_analysis::Extent;
use midge_ir::{
    Access, Align, AttachmentKind, AttachmentsId, Block, Function, KnownAttachment, Op, Type, Value,
};

use super::hoist::Hoister;
use crate::remark::Remarks;
use crate::ssa::SsaBuilder;
use crate::{Changed, edit};

/// The most exits that stores are copied to.
const MOST_EXITS: usize = 4;
/// The most addresses that are promoted in one loop, since each takes a register.
const MOST_CELLS: usize = 8;

/// Memory at an invariant address, with the plain loads and stores of one type that reach it by that address.
struct Cell {
    address: Value,
    ty: Type,
    /// In the order of the loop's blocks.
    accesses: Vec<Value>,
}

/// What becomes of a cell.
struct Plan {
    /// The alignment of the load in the preheader, if one is needed.
    first_load: Option<Align>,
    /// The alignment of the stores at the exits, if they move there.
    last_store: Option<Align>,
    /// The type tag that all the accesses have.
    tag: AttachmentsId,
}

impl Hoister<'_> {
    pub fn promote(
        &mut self,
        function: &mut Function,
        builder: &mut SsaBuilder,
        remarks: &Remarks,
    ) -> Changed {
        let mut promoted = 0;
        for cell in self.cells(function) {
            if promoted < MOST_CELLS
                && let Some(plan) = self.plan(function, &cell)
            {
                remarks.done(function, cell.accesses[0], || {
                    "kept this memory in a register throughout the loop".to_owned()
                });
                self.rewrite(function, builder, &cell, &plan);
                promoted += 1;
            }
        }
        Changed::when(promoted > 0)
    }

    /// The cells that are stored to, in the order of their first accesses.
    fn cells(&self, function: &Function) -> Vec<Cell> {
        let cell_of = |inst| {
            let (address, ty) = match *function.op(inst) {
                Op::Load { address, access } if access.is_plain() => (address, function.ty(inst)),
                Op::Store { address, value, access } if access.is_plain() => {
                    (address, function.ty(function.resolve(value)))
                }
                _ => return None,
            };
            let is_suitable = self.is_invariant(function, address)
                && !self.is_invariant(function, inst)
                && !ty.is_aggregate();
            is_suitable.then(|| (function.resolve(address), ty))
        };
        let (mut cells, mut numbers) = (Vec::new(), rustc_hash::FxHashMap::default());
        for (address, ty) in self.body.writers.iter().filter_map(|&inst| cell_of(inst)) {
            numbers.entry((address, ty)).or_insert_with(|| {
                cells.push(Cell { address, ty, accesses: Vec::new() });
                cells.len() - 1
            });
        }
        if !cells.is_empty() {
            for &inst in &self.body.accesses {
                if let Some(&number) = cell_of(inst).and_then(|key| numbers.get(&key)) {
                    cells[number].accesses.push(inst);
                }
            }
        }
        cells
    }

    fn plan(&mut self, function: &Function, cell: &Cell) -> Option<Plan> {
        let (metadata, first) = (&self.module.metadata, cell.accesses[0]);
        let tag_of = |inst| metadata.attached(function.notes(inst).attachments, KnownAttachment::Tbaa);
        let (extent, tag) = match cell.accesses.iter().all(|&inst| tag_of(inst) == tag_of(first)) {
            true => (
                Extent::of_access(self.module, function, first)?,
                metadata.filter(function.notes(first).attachments, |kind, _| {
                    kind == AttachmentKind::Known(KnownAttachment::Tbaa)
                }),
            ),
            false => (
                Extent::new(function, cell.address, self.module.types.store_size(cell.ty)),
                AttachmentsId::NONE,
            ),
        };
        let mut own = cell.accesses.iter().copied().peekable();
        let mut is_read_elsewhere = false;
        for &inst in &self.body.accesses {
            self.questions = self.questions.checked_sub(1)?;
            // What has been hoisted or promoted is no longer in the loop.
            if own.next_if_eq(&inst).is_none() && self.form.defines(function, self.shape, inst) {
                (!self.aliases.may_clobber(function, inst, &extent)).then_some(())?;
                is_read_elsewhere = is_read_elsewhere || self.aliases.may_read(function, inst, &extent);
            }
        }
        let first_load = match cell.accesses.iter().find(|&&inst| self.body.is_certain(inst)) {
            _ if !cell.accesses.iter().any(|&inst| matches!(function.op(inst), Op::Load { .. })) => None,
            Some(&certain) => Some(align_of(function, certain)),
            None => Some(self.safe_align(function, cell.address, cell.ty)?),
        };
        let last_store = self.align_at_exits(function, cell).filter(|_| !is_read_elsewhere);
        (first_load.is_some() || last_store.is_some()).then_some(Plan { first_load, last_store, tag })
    }

    /// The alignment of a store that runs before any exit is taken, if the stores can move to the exits.
    fn align_at_exits(&self, function: &Function, cell: &Cell) -> Option<Align> {
        let shape = self.shape;
        if self.body.may_stop || !shape.has_dedicated_exits || !(1..=MOST_EXITS).contains(&shape.exits.len())
        {
            return None;
        }
        let precedes_exits = |&&inst: &&Value| {
            let precedes =
                |block| shape.exits.iter().all(|exit| self.form.dominators.dominates(block, exit.from));
            matches!(function.op(inst), Op::Store { .. }) && function.block_of(inst).is_some_and(precedes)
        };
        cell.accesses.iter().find(precedes_exits).map(|&store| align_of(function, store))
    }

    fn rewrite(&self, function: &mut Function, builder: &mut SsaBuilder, cell: &Cell, plan: &Plan) {
        let (preheader, address) = (self.shape.preheader, cell.address);
        let insert = |function: &mut Function, anchor, op, ty| {
            let inst = function.insert_op(anchor, op, ty);
            function.notes_mut(inst).attachments = plan.tag;
            inst
        };
        let first = match plan.first_load {
            Some(align) => insert(
                function,
                function.terminator(preheader),
                Op::Load { address, access: Access::plain(align) },
                cell.ty,
            ),
            None => function.poison(cell.ty),
        };
        let (mut definitions, mut exposed): (Vec<(Block, Value)>, _) = (vec![(preheader, first)], Vec::new());
        for &inst in &cell.accesses {
            let block = function.block_of(inst).expect("an access is in the loop");
            match (*function.op(inst), definitions.last().filter(|last| last.0 == block)) {
                (Op::Store { value, .. }, _) => {
                    definitions.pop_if(|last| last.0 == block);
                    definitions.push((block, value));
                    if plan.last_store.is_some() {
                        function.remove(inst);
                    }
                }
                (_, Some(&(_, value))) => function.replace(inst, value),
                (_, None) => exposed.push((block, inst)),
            }
        }
        builder.start(function, cell.ty, None, preheader, &definitions);
        for (block, load) in exposed {
            let value = builder.read_at_entry(function, block);
            function.replace(load, value);
        }
        let Some(align) = plan.last_store else { return };
        for block in self.shape.exit_blocks() {
            let value = builder.read_at_entry(function, block);
            insert(
                function,
                edit::first_free_place(function, block),
                Op::Store { address, value, access: Access::plain(align) },
                Type::VOID,
            );
        }
    }
}

fn align_of(function: &Function, inst: Value) -> Align {
    match *function.op(inst) {
        Op::Load { access, .. } | Op::Store { access, .. } => access.align,
        _ => Align::BYTE,
    }
}
