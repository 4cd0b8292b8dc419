//! Logical timestamps for the instructions of a function: one that can run after another never has an earlier time.
//!
//! Times increase along reverse postorder, and are equal from a loop's header to its last latch. The blocks that lead
//! only to a throw come last, so their instructions are later than all the others.
//!
//! Time: O(instructions + edges).

use midge_ir::{Block, EntityRef, Function, Value};

use crate::BlockOrder;

/// A timestamp from a [`Timeline`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Time(u32);

impl Time {
    /// Before every instruction.
    pub const START: Self = Self(0);
    /// After every instruction.
    pub const END: Self = Self(u32::MAX - 1);
    /// The time of an event that never happens.
    pub const NEVER: Self = Self(u32::MAX);
}

/// The time of each instruction.
#[derive(Clone, Debug)]
pub struct Timeline {
    blocks: Vec<Block>,
    times: Vec<Time>,
}

impl Timeline {
    /// Times the reachable instructions of `function`.
    pub fn new(function: &Function, order: &BlockOrder) -> Self {
        let throwing = order.throw_blocks(function);
        let mut blocks = Vec::with_capacity(order.reverse_postorder().len());
        let mut times = vec![Time::END; function.value_bound()];
        let (mut now, mut previous) = (0, None);
        let first = order.with_cycles(function).filter(|&(block, _)| !throwing.contains(block));
        let last = order.reverse_postorder().iter().filter(|&&block| throwing.contains(block));
        first.chain(last.map(|&block| (block, None))).for_each(|(block, cycle)| {
            let start = now + u32::from(std::mem::replace(&mut previous, cycle) != cycle);
            now = function.insts(block).fold(start, |before, inst| {
                let time = before + u32::from(cycle.is_none());
                times[inst.index()] = Time(time);
                time
            });
            blocks.push(block);
        });
        Self { blocks, times }
    }

    /// The reachable blocks in the order of their times. Each comes after its dominators.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The time of `inst`, or the end if it has none.
    #[inline]
    pub fn latest(&self, inst: Value) -> Time {
        self.times.get(inst.index()).copied().unwrap_or(Time::END)
    }

    /// The time of `inst`, or the start if it has none.
    #[inline]
    pub fn earliest(&self, inst: Value) -> Time {
        Some(self.latest(inst)).filter(|&time| time != Time::END).unwrap_or(Time::START)
    }
}
