//! Compaction: renumbering values and blocks so that no id is unused.

use crate::{Block, EntityRef, Function, Op, PackedOption, PrimaryMap, Value};

impl Function {
    /// Closes the holes among the value ids, keeping their order, and drops unused constants and removed blocks.
    ///
    /// Every handle from before is then stale.
    pub fn compact(&mut self) {
        let order: Vec<Block> = self.blocks().collect();
        self.compact_in_order(&order);
    }

    /// As [`Self::compact`], numbering the blocks as `order` lists them. It must list each once, the entry first.
    pub fn compact_in_order(&mut self, order: &[Block]) {
        self.sweep();
        let values = self.number_values();
        let blocks = self.renumber_blocks(order, &values);
        self.renumber_values(&values, &blocks);
    }

    /// The new id of each value that stays.
    fn number_values(&self) -> Vec<PackedOption<Value>> {
        let mut numbers = vec![PackedOption::default(); self.value_bound()];
        let mut keep = |value: Value| numbers[value.index()] = value.into();
        self.params.iter().copied().for_each(&mut keep);
        self.variables.table.values().filter_map(|variable| variable.default.expand()).for_each(&mut keep);
        for value in self.values().filter(|&value| self.block_of(value).is_some()) {
            keep(value);
            self.for_each_operand(value, &mut keep);
        }
        for (index, number) in numbers.iter_mut().filter(|number| number.is_some()).enumerate() {
            *number = Value::new(index).into();
        }
        numbers
    }

    fn renumber_blocks(&mut self, order: &[Block], values: &[PackedOption<Value>]) -> Vec<Block> {
        debug_assert!(
            order.len() == self.blocks().count() && order.first().is_none_or(|&first| first == self.entry())
        );
        let mut numbers = vec![self.entry(); self.block_bound()];
        for (index, block) in order.iter().enumerate() {
            numbers[block.index()] = Block::new(index);
        }
        let blocks = order.iter().map(|&block| {
            let mut data = std::mem::take(&mut self.blocks[block]);
            (data.first, data.last) = (renumber(values, data.first), renumber(values, data.last));
            data.predecessors.iter_mut().for_each(|edge| edge.block = numbers[edge.block.index()]);
            data.successors.iter_mut().for_each(|edge| edge.block = numbers[edge.block.index()]);
            data
        });
        self.blocks = blocks.collect();
        self.touch_graph();
        numbers
    }

    fn renumber_values(&mut self, values: &[PackedOption<Value>], blocks: &[Block]) {
        let new = |value: Value| values[value.index()].unwrap();
        let count = values.iter().rev().find_map(|number| number.expand()).map_or(0, |last| last.index() + 1);
        let mut definitions = PrimaryMap::with_capacity(count);
        let mut places = PrimaryMap::with_capacity(count);
        let mut pool = Vec::with_capacity(self.pool.len().min(count));
        for value in self.values().filter(|value| values[value.index()].is_some()) {
            let (mut op, ty) = self.definitions[value];
            if let Some(list) = op.map_inline(new) {
                let start = pool.len() as u32;
                pool.extend(self.list(*list).iter().copied().map(new));
                list.start = start;
                if let Op::Phi { sources, room, .. } = &mut op {
                    *room = sources.length;
                }
            }
            definitions.push((op, ty));
            let mut place = self.places[value];
            place.block = place.block.map(|block| blocks[block.index()]).into();
            (place.previous, place.next) = (renumber(values, place.previous), renumber(values, place.next));
            places.push(place);
        }
        self.ids.statistics.holes_removed += (self.value_bound() - count) as u64;
        (self.definitions, self.places, self.pool) = (definitions, places, pool);
        (self.ids.free, self.ids.waiting) = (Vec::new(), Vec::new());

        self.params.iter_mut().for_each(|param| *param = new(*param));
        self.variables
            .table
            .values_mut()
            .for_each(|variable| variable.default = renumber(values, variable.default));
        self.constants.renumber(|value| values[value.index()].expand());
        self.facts = self
            .facts
            .drain()
            .filter_map(|(value, facts)| Some((values[value.index()].expand()?, facts)))
            .collect();
        if self.has_records() {
            self.records = self.records.renumbered(values);
        }
    }
}

#[inline]
fn renumber(values: &[PackedOption<Value>], value: PackedOption<Value>) -> PackedOption<Value> {
    value.expand().map_or(value, |value| values[value.index()])
}
