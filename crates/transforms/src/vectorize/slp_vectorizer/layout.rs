//! The position of each instruction, and whether several accesses can be moved to one point.

use std::rc::Rc;

use midge_analysis::{Aliases, Analyses, Extent, Loops, Motion, may_write};
use midge_ir::{Block, Function, Module, SecondaryMap, Value};
use rustc_hash::FxHashMap;

use super::runs::{Run, is_barrier};
use crate::{edit, require};

/// How many instructions an access may move past.
const FURTHEST: u32 = 400;

/// A function before any packing.
pub(super) struct Layout<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    /// The instructions' numbers, from one. Each is higher than those of the instructions that dominate it.
    positions: SecondaryMap<Value, u32>,
    /// The first place after the phis of each block that has some.
    after_phis: FxHashMap<Block, Value>,
    loops: Rc<Loops>,
    aliases: Aliases<'a>,
    /// The run that each store is in.
    runs: FxHashMap<Value, &'a Run>,
}

impl<'a> Layout<'a> {
    pub fn new(module: &'a Module, function: &'a Function, analyses: &mut Analyses, runs: &'a [Run]) -> Self {
        let (mut positions, order) = (function.value_table(), analyses.order(function));
        let insts = order.reverse_postorder().iter().flat_map(|&block| function.insts(block));
        insts.zip(1..).for_each(|(inst, position)| positions[inst] = position);
        let runs = runs.iter().flat_map(|run| run.iter().map(move |&store| (store, run))).collect();
        let joins = function.blocks().filter(|&block| function.has_phis(block));
        Self {
            module,
            function,
            positions,
            after_phis: joins.map(|block| (block, edit::first_free_place(function, block))).collect(),
            loops: analyses.loops(function),
            aliases: Aliases::new(module),
            runs,
        }
    }

    /// The number of `value`, or zero for a constant or a parameter.
    pub fn position(&self, value: Value) -> u32 {
        self.positions[value]
    }

    /// A guess at how often `inst` runs.
    pub fn weight(&self, inst: Value) -> i64 {
        4i64.pow(self.function.block_of(inst).map_or(0, |block| self.loops.depth(block)).min(4))
    }

    /// The first and the last of `values` to be defined.
    pub fn ends(&self, values: &[Value]) -> (Value, Value) {
        let (all, position) = (values.iter().copied(), |&value: &Value| self.position(value));
        all.clone().min_by_key(position).zip(all.max_by_key(position)).expect("there are some")
    }

    /// The first instruction before which all of `values` can be used. The result of an invoke has none.
    pub fn just_after(&self, values: &[Value]) -> Option<Value> {
        let (function, last) = (self.function, self.ends(values).1);
        match function.block_of(last) {
            None => function.first_inst(function.entry()),
            Some(block) if function.op(last).is_phi() => Some(self.after_phis[&block]),
            Some(_) => function.next_inst(last),
        }
    }

    /// The instructions from `first` to just before `last`, which is in the same block, unless there are too many.
    fn between(&self, first: Value, last: Value) -> Option<impl Iterator<Item = Value> + Clone> {
        let following = self.function.insts_from(first);
        let count = self.position(last) - self.position(first);
        (count <= FURTHEST).then(|| following.take(count as usize))
    }

    fn extent(&self, access: Value) -> Extent {
        Extent::of_access(self.module, self.function, access).expect("it is a load or a store")
    }

    /// The last of `stores`, which are in one run, if the others can be sunk to it.
    pub fn meet_stores(&self, stores: &[Value]) -> Option<Value> {
        let (function, last) = (self.function, self.ends(stores).1);
        for &store in stores {
            let extent = self.extent(store);
            let can_pass = |inst| self.aliases.can_move(function, &extent, Motion::SinkStore, inst);
            let mut passed = self.between(store, last)?.filter(|&inst| !function.op(inst).is_pure());
            require(passed.all(|inst| stores.contains(&inst) || can_pass(inst)))?;
        }
        Some(last)
    }

    /// The first or else the last of `loads`, which are in one block, if all would read the same there.
    pub fn meet_loads(&self, loads: &[Value]) -> Option<Value> {
        let (function, (first, last)) = (self.function, self.ends(loads));
        let mut writers = Vec::new();
        for inst in self.between(first, last)?.filter(|&inst| !function.op(inst).is_pure()) {
            match self.runs.get(&inst) {
                _ if is_barrier(self.module, function, inst) => return None,
                // The earlier stores of a run may come to stand here too.
                Some(run) => {
                    writers.extend(run.iter().filter(|&&store| self.position(store) <= self.position(inst)))
                }
                None => writers.extend(may_write(self.module, function, inst).then_some(inst)),
            }
        }
        writers.sort_unstable();
        writers.dedup();
        let can_move = |load: Value, to: Value| {
            let (extent, is_later) = (self.extent(load), |inst| self.position(inst) > self.position(load));
            let mut passed = writers.iter().filter(|&&writer| is_later(writer) == is_later(to));
            let motion = if is_later(to) { Motion::SinkLoad } else { Motion::HoistLoad };
            load == to || passed.all(|&writer| self.aliases.can_move(function, &extent, motion, writer))
        };
        [first, last].into_iter().find(|&to| loads.iter().all(|&load| can_move(load, to)))
    }
}
