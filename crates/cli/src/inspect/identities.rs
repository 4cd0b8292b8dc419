//! Names that stay with values and blocks from pass to pass, so that two listings differ only where the code does.
//!
//! Within a phase an id keeps its meaning until it is freed. Between phases, compaction renumbers everything but keeps
//! the order of the code, so the names are carried over by position.

use std::mem::{Discriminant, discriminant};

use midge_analysis::BlockOrder;
use midge_ir::{Block, Function, Op, SecondaryMap, Type, Value, Variable};

/// The name of a value, and what it looked like, by which a reused id is mostly told from the old one.
#[derive(Clone)]
struct Identity {
    name: String,
    shape: (Discriminant<Op>, Type),
}

/// The names in one function, as it was last seen.
#[derive(Default)]
pub struct Identities {
    values: SecondaryMap<Value, Option<Identity>>,
    blocks: SecondaryMap<Block, Option<String>>,
    /// The blocks and values in the order of [`in_order`].
    order: (Vec<Block>, Vec<Value>),
    /// Every name that has been given.
    taken: std::collections::HashSet<String>,
    count: usize,
}

/// The blocks in reverse postorder, and the parameters followed by those blocks' instructions.
fn in_order(function: &Function) -> (Vec<Block>, Vec<Value>) {
    let blocks = BlockOrder::new(function).reverse_postorder().to_vec();
    let insts = blocks.iter().flat_map(|&block| function.insts(block));
    let values = function.params().iter().copied().chain(insts).collect();
    (blocks, values)
}

impl Identities {
    /// Takes note that `function` has the same code as when it was last seen, under other ids.
    pub fn follow_renumbering(&mut self, function: &Function) {
        let (blocks, values) = std::mem::replace(&mut self.order, in_order(function));
        let (mut old_blocks, mut old_values) =
            (std::mem::take(&mut self.blocks), std::mem::take(&mut self.values));
        blocks.iter().zip(&self.order.0).for_each(|(&old, &new)| self.blocks[new] = old_blocks[old].take());
        values.iter().zip(&self.order.1).for_each(|(&old, &new)| self.values[new] = old_values[old].take());
    }

    /// A copy of `function` in which everything has its lasting name, and its blocks in reverse postorder.
    pub fn name(&mut self, function: &Function) -> (Function, Vec<Block>) {
        let (mut copy, (blocks, values)) = (function.clone(), in_order(function));
        let (mut old_blocks, mut old_values) =
            (std::mem::take(&mut self.blocks), std::mem::take(&mut self.values));
        for &block in &blocks {
            let name = old_blocks[block]
                .take()
                .unwrap_or_else(|| self.fresh(function, function.block_name(block), "b"));
            let variable = copy.declare_variable(name.as_bytes());
            copy.set_block_name(block, Some(variable));
            self.blocks[block] = Some(name);
        }
        for &value in values.iter().filter(|&&value| function.ty(value) != Type::VOID) {
            let shape = (discriminant(function.op(value)), function.ty(value));
            let identity =
                old_values[value].take().filter(|known| known.shape == shape).unwrap_or_else(|| Identity {
                    name: self.fresh(function, function.notes(value).variable.expand(), "v"),
                    shape,
                });
            copy.notes_mut(value).variable = copy.declare_variable(identity.name.as_bytes()).into();
            self.values[value] = Some(identity);
        }
        self.order = (blocks.clone(), values);
        (copy, blocks)
    }

    /// The name of `variable` if that is still free, or else it or `letter` with a number.
    fn fresh(&mut self, function: &Function, variable: Option<Variable>, letter: &str) -> String {
        let own =
            variable.map(|variable| String::from_utf8_lossy(function.variable_name(variable)).into_owned());
        let stem = own.as_ref().map_or(letter.into(), |own| format!("{own}."));
        let numbered = std::iter::repeat_with(|| {
            self.count += 1;
            format!("{stem}{}", self.count)
        });
        own.into_iter()
            .chain(numbered)
            .find(|name| self.taken.insert(name.clone()))
            .expect("the numbers never end")
    }
}
