//! Compaction: renumbering values and blocks so that no id is unused.

use super::arena::Arena;
use super::values::Place;
use crate::{Block, EntityRef, Function, Kinds, Op, PackedOption, ReservedValue, Type, Value};

/// The new id of each value that stays.
struct Numbers {
    /// Its extra last entry stands for no value.
    of: Vec<PackedOption<Value>>,
    /// The values that stay, in their new order.
    kept: Vec<Value>,
}

impl Numbers {
    /// Numbers the parameters of `function`, and then its instructions.
    fn new(function: &Function) -> Self {
        let bound = function.value_bound();
        let mut kept = vec![Value::new(0); bound + 1];
        let mut count = function.params.len();
        kept[..count].copy_from_slice(&function.params);
        // Holes come at random, so this loop has no branch on them.
        for (value, place) in &function.places {
            kept[count] = value;
            count += usize::from(place.block.is_some());
        }
        kept.truncate(count);
        let mut of = vec![PackedOption::default(); bound + 1];
        for (number, &value) in kept.iter().enumerate() {
            of[value.index()] = function.definitions.renumbered(value, number).into();
        }
        Self { of, kept }
    }

    /// The new id of `value`, which gets the next one if it has none yet.
    #[inline]
    fn assign(&mut self, old: &Arena<Value, (Op, Type)>, value: Value) -> Value {
        let number = &mut self.of[value.index()];
        if number.is_none() {
            *number = old.renumbered(value, self.kept.len()).into();
            self.kept.push(value);
        }
        number.unwrap()
    }

    #[inline]
    fn get(&self, value: PackedOption<Value>) -> PackedOption<Value> {
        self.of[value.expand().unwrap_or(Value::reserved_value()).index().min(self.of.len() - 1)]
    }
}

impl Function {
    /// Closes the holes among the value ids, and drops unused constants and removed blocks. Parameters and
    /// instructions keep their order, and the constants come after them.
    ///
    /// Every handle from before is then stale, unless its number has stayed the same. A debug build catches its use.
    pub fn compact(&mut self) {
        let order: Vec<Block> = self.blocks().collect();
        self.compact_in_order(&order);
    }

    /// As [`Self::compact`], numbering the blocks as `order` lists them. It must list each once, the entry first.
    pub fn compact_in_order(&mut self, order: &[Block]) {
        self.sweep();
        self.ids.version.advance();
        self.definitions.start_generation();
        self.blocks.start_generation();
        let bound = self.value_bound();
        let mut numbers = Numbers::new(self);
        self.params.iter_mut().for_each(|param| *param = numbers.assign(&self.definitions, *param));
        for variable in self.variables.table.values_mut() {
            variable.default = variable.default.map(|value| numbers.assign(&self.definitions, value)).into();
        }
        let blocks = self.renumber_blocks(order, &numbers);
        self.renumber_values(&mut numbers, &blocks);

        self.ids.statistics.holes_removed += (bound - numbers.kept.len()) as u64;
        (self.ids.free, self.ids.waiting) = (Vec::new(), Vec::new());
        let new = |value: Value| numbers.of[value.index()].expand();
        self.constants.renumber(new);
        if !self.facts.is_empty() {
            self.facts = self.facts.drain().filter_map(|(value, facts)| Some((new(value)?, facts))).collect();
        }
        if self.has_records() {
            let records = self.records.renumbered(&numbers.of, self.record_filter());
            self.records = records;
        }
    }

    fn renumber_blocks(&mut self, order: &[Block], values: &Numbers) -> Vec<Block> {
        debug_assert_eq!(order.len(), self.blocks().count());
        debug_assert!(order.first().is_none_or(|&first| first == self.entry()));
        let mut numbers = vec![self.entry(); self.block_bound()];
        for (index, &block) in order.iter().enumerate() {
            numbers[block.index()] = self.blocks.renumbered(block, index);
        }
        let blocks = order.iter().map(|&block| {
            let mut data = std::mem::take(&mut self.blocks[block]);
            (data.first, data.last) = (values.get(data.first), values.get(data.last));
            data.predecessors.iter_mut().for_each(|edge| edge.block = numbers[edge.block.index()]);
            data.successors.iter_mut().for_each(|edge| edge.block = numbers[edge.block.index()]);
            data
        });
        let blocks = blocks.collect();
        self.blocks.renumber(order, blocks);
        self.touch_graph();
        numbers
    }

    /// Copies the values that have new ids, and meanwhile gives ids to the constants that they use.
    fn renumber_values(&mut self, numbers: &mut Numbers, blocks: &[Block]) {
        let mut definitions = Vec::with_capacity(numbers.kept.len() + self.constants.count());
        let mut pool = Vec::with_capacity(self.pool.len().min(definitions.capacity()));
        definitions.extend(numbers.kept.iter().map(|&value| self.definitions[value]));
        let mut kinds = Kinds::empty();
        for (op, _) in &mut definitions {
            kinds |= Kinds::of(op);
            if let Some(list) = op.map_inline(|operand| numbers.assign(&self.definitions, operand)) {
                let start = pool.len() as u32;
                pool.extend(
                    self.list(*list).iter().map(|&operand| numbers.assign(&self.definitions, operand)),
                );
                list.start = start;
                if let Op::Phi { sources, room, .. } = op {
                    *room = sources.length;
                }
            }
        }
        definitions.extend(numbers.kept[definitions.len()..].iter().map(|&value| self.definitions[value]));
        let mut places = Vec::with_capacity(definitions.capacity());
        places.extend(numbers.kept.iter().map(|&value| {
            let Place { block, previous, next, notes } = self.places[value];
            let block = block.map(|block| blocks[block.index()]).into();
            Place { block, previous: numbers.get(previous), next: numbers.get(next), notes }
        }));
        self.definitions.renumber(&numbers.kept, definitions);
        (self.places, self.pool, self.kinds) = (places.into(), pool, kinds);
    }
}
