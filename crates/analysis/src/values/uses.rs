//! Def-use: the instructions that use each value, gathered in one array, or only how many uses it has.
//!
//! Time: O(values + operands).

use midge_ir::{EntityRef, Function, PackedOption, SecondaryMap, Value};

use crate::groups::Groups;

/// The users of each value when the analysis ran. Debug records are not users.
#[derive(Clone, Debug)]
pub struct Uses(Groups<Value, Value>);

impl Uses {
    /// Finds the uses in all blocks of `function`. A use of a replaced value counts for its replacement.
    pub fn new(function: &Function) -> Self {
        let mut pairs = Vec::with_capacity(2 * function.value_bound());
        let mut latest_user = vec![PackedOption::default(); function.value_bound()];
        let unswept = function.needs_sweep();
        for block in function.block_ids() {
            for inst in function.insts(block) {
                function.for_each_operand(inst, |operand| {
                    let operand = if unswept { function.resolve(operand) } else { operand };
                    if std::mem::replace(&mut latest_user[operand.index()], inst.into()) != inst.into() {
                        pairs.push((operand, inst));
                    }
                });
            }
        }
        Self(Groups::new(function.value_bound(), &pairs))
    }

    /// The instructions that use `value`, in the order of the blocks' ids. Each is listed once, however many of
    /// its operands are `value`.
    #[inline]
    pub fn of(&self, value: Value) -> &[Value] {
        self.0.get(value)
    }
}

/// How many operands each value is. A pass that edits the function may keep the counts up itself.
#[derive(Clone, Debug)]
pub struct UseCounts(SecondaryMap<Value, u32>);

impl UseCounts {
    /// Counts the uses in `function`, as [`Uses::new`] finds them.
    pub fn new(function: &Function) -> Self {
        let mut counts = function.value_table::<u32>();
        for inst in function.instructions() {
            function.for_each_operand(inst, |operand| counts[function.resolve(operand)] += 1);
        }
        Self(counts)
    }
}

impl std::ops::Index<Value> for UseCounts {
    type Output = u32;

    fn index(&self, value: Value) -> &u32 {
        &self.0[value]
    }
}

impl std::ops::IndexMut<Value> for UseCounts {
    fn index_mut(&mut self, value: Value) -> &mut u32 {
        &mut self.0[value]
    }
}
