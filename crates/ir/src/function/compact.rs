//! Compaction: renumbering values and blocks so that no id is unused.

use super::values::Place;
use crate::{Block, EntityRef, Function, Op, PackedOption, PrimaryMap, Value};

/// The new id of each value that stays.
struct Numbers {
    of: Vec<PackedOption<Value>>,
    /// The values that stay, in their new order.
    kept: Vec<Value>,
}

impl Numbers {
    /// The new id of `value`, which gets the next one if it has none yet.
    #[inline]
    fn assign(&mut self, value: Value) -> Value {
        let number = &mut self.of[value.index()];
        if number.is_none() {
            *number = Value::new(self.kept.len()).into();
            self.kept.push(value);
        }
        number.unwrap()
    }

    #[inline]
    fn get(&self, value: PackedOption<Value>) -> PackedOption<Value> {
        value.expand().map_or(value, |value| self.of[value.index()])
    }
}

impl Function {
    /// Closes the holes among the value ids, and drops unused constants and removed blocks. Parameters and
    /// instructions keep their order, and the constants come after them.
    ///
    /// Every handle from before is then stale.
    pub fn compact(&mut self) {
        let order: Vec<Block> = self.blocks().collect();
        self.compact_in_order(&order);
    }

    /// As [`Self::compact`], numbering the blocks as `order` lists them. It must list each once, the entry first.
    pub fn compact_in_order(&mut self, order: &[Block]) {
        self.sweep();
        let bound = self.value_bound();
        let mut numbers = Numbers { of: vec![None.into(); bound], kept: Vec::with_capacity(bound) };
        self.params.iter_mut().for_each(|param| *param = numbers.assign(*param));
        for (inst, _) in self.places.iter().filter(|(_, place)| place.block.is_some()) {
            numbers.assign(inst);
        }
        for variable in self.variables.table.values_mut() {
            variable.default = variable.default.map(|value| numbers.assign(value)).into();
        }
        let blocks = self.renumber_blocks(order, &numbers);
        self.renumber_values(&mut numbers, &blocks);

        self.ids.statistics.holes_removed += (bound - numbers.kept.len()) as u64;
        (self.ids.free, self.ids.waiting) = (Vec::new(), Vec::new());
        let new = |value: Value| numbers.of[value.index()].expand();
        self.constants.renumber(new);
        self.facts = self.facts.drain().filter_map(|(value, facts)| Some((new(value)?, facts))).collect();
        if self.has_records() {
            let records = self.records.renumbered(&numbers.of, self.record_filter());
            self.records = records;
        }
    }

    fn renumber_blocks(&mut self, order: &[Block], values: &Numbers) -> Vec<Block> {
        debug_assert_eq!(order.len(), self.blocks().count());
        debug_assert!(order.first().is_none_or(|&first| first == self.entry()));
        let mut numbers = vec![self.entry(); self.block_bound()];
        for (index, block) in order.iter().enumerate() {
            numbers[block.index()] = Block::new(index);
        }
        let blocks = order.iter().map(|&block| {
            let mut data = std::mem::take(&mut self.blocks[block]);
            (data.first, data.last) = (values.get(data.first), values.get(data.last));
            data.predecessors.iter_mut().for_each(|edge| edge.block = numbers[edge.block.index()]);
            data.successors.iter_mut().for_each(|edge| edge.block = numbers[edge.block.index()]);
            data
        });
        self.blocks = blocks.collect();
        self.touch_graph();
        numbers
    }

    /// Copies the values that have new ids, and meanwhile gives ids to the constants that they use.
    fn renumber_values(&mut self, numbers: &mut Numbers, blocks: &[Block]) {
        let most = numbers.kept.len() + self.constants.count();
        let (mut definitions, mut places) =
            (PrimaryMap::with_capacity(most), PrimaryMap::with_capacity(most));
        let mut pool = Vec::with_capacity(self.pool.len().min(most));
        while let Some(&value) = numbers.kept.get(definitions.len()) {
            let (mut op, ty) = self.definitions[value];
            if let Some(list) = op.map_inline(|operand| numbers.assign(operand)) {
                let start = pool.len() as u32;
                pool.extend(self.list(*list).iter().map(|&operand| numbers.assign(operand)));
                list.start = start;
                if let Op::Phi { sources, room, .. } = &mut op {
                    *room = sources.length;
                }
            }
            definitions.push((op, ty));
            let Place { block, previous, next, notes } = self.places[value];
            let block = block.map(|block| blocks[block.index()]).into();
            places.push(Place { block, previous: numbers.get(previous), next: numbers.get(next), notes });
        }
        (self.definitions, self.places, self.pool) = (definitions, places, pool);
    }
}
