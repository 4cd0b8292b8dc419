//! Register promotion (Cooper and Lu, 1997): keeps memory in a value throughout one loop.
//!
//! Where all that may write at an invariant address are plain stores to that very address, the loop need not load from
//! it: one load in the preheader and some phis do. If nothing else may read there either, the stores move to the exits.
//! That needs a store on every way to each exit, since another thread may own memory that this one does not write.

use midge_analysis::{Extent, Motion};
use midge_ir::{Access, Align, AttachmentsId, Block, Function, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Hoister;
use crate::remark::Remarks;
use crate::ssa_builder::SsaBuilder;
use crate::tuning::licm::{MOST_CELLS, MOST_EXITS};
use crate::{Changed, edit};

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
    /// The type tag and scopes that all the accesses have.
    notes: AttachmentsId,
}

impl Hoister<'_> {
    pub fn promote(
        &mut self,
        function: &mut Function,
        builder: &mut SsaBuilder,
        remarks: &Remarks,
    ) -> Changed {
        if self.shape.is_huge() {
            return Changed::No;
        }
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

    /// The cells that are stored to, each once.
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
        let (mut cells, mut numbers) = (Vec::new(), FxHashMap::default());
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
        let first_load = match cell.accesses.iter().find(|&&inst| self.body.is_guaranteed(inst)) {
            _ if !cell.accesses.iter().any(|&inst| matches!(function.op(inst), Op::Load { .. })) => None,
            Some(&guaranteed) => Some(align_of(function, guaranteed)),
            None => Some(self.safe_align(function, cell.address, cell.ty)?),
        };
        let last_store = self.last_store(function, cell);
        if first_load.is_none() && last_store.is_none() {
            return None;
        }

        let notes = |inst| {
            self.module.metadata.filter(function.notes(inst).attachments, |kind, _| {
                self.is_alias_metadata(function, inst, kind)
            })
        };
        let (first, aliases) = (cell.accesses[0], self.aliases);
        let extent = Extent::of_access(self.module, function, first)?;
        let are_alike = cell.accesses.iter().all(|&inst| notes(inst) == notes(first));
        let (extent, notes) =
            if are_alike { (extent, notes(first)) } else { (extent.untyped(), AttachmentsId::NONE) };
        // What has been hoisted or promoted is no longer in the loop.
        let (form, shape) = (self.form, self.shape);
        let own: FxHashSet<Value> = cell.accesses.iter().copied().collect();
        let is_other = |inst| !own.contains(&inst) && form.defines(function, shape, inst);
        self.rule_out_writers(|inst| is_other(inst) && aliases.may_clobber(function, inst, &extent))?;
        let last_store = last_store.filter(|&store| {
            let left = self.queries_left.checked_sub(self.body.accesses.len());
            self.queries_left = left.unwrap_or(0);
            // A write that comes before the last store is overwritten by it, as it will be at the exit.
            let mut accesses = self.body.accesses.iter().copied();
            left.is_some()
                && accesses
                    .by_ref()
                    .take_while(|&inst| inst != store)
                    .all(|inst| !is_other(inst) || !aliases.may_read(function, inst, &extent))
                && accesses.all(|inst| {
                    !is_other(inst) || aliases.can_move(function, &extent, Motion::SinkStore, inst)
                })
        });
        let last_store = last_store.map(|store| align_of(function, store));
        first_load.or(last_store).map(|_| Plan { first_load, last_store, notes })
    }

    /// The last store that runs before any exit is taken, if the exits can take stores.
    fn last_store(&self, function: &Function, cell: &Cell) -> Option<Value> {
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
        cell.accesses.iter().rfind(precedes_exits).copied()
    }

    fn rewrite(&mut self, function: &mut Function, builder: &mut SsaBuilder, cell: &Cell, plan: &Plan) {
        let (preheader, address) = (self.shape.preheader, cell.address);
        let insert = |function: &mut Function, anchor, op, ty| {
            let inst = function.insert_op(anchor, op, ty);
            function.notes_mut(inst).attachments = plan.notes;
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
        let is_sure_load = |inst| {
            matches!(function.op(inst), Op::Load { .. })
                && self.body.is_guaranteed(inst)
                && !self.speculated.contains(&inst)
        };
        if plan.first_load.is_some() && !is_sure_load(cell.accesses[0]) {
            self.speculated.insert(first);
        }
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
