//! Finding the phis of a loop that take in numbers from adjacent places, as the sums of a matrix kernel do.
//!
//! Their results need not be stored side by side, so no run of stores would lead to them.

use midge_analysis::Place;
use midge_ir::{Block, Function, Op, Type, Value};
use smallvec::SmallVec;

use super::runs::{self, Run};

/// A loop with more floating-point phis than this is left alone.
const MOST_PHIS: usize = 32;
/// How many operations may lie between a phi's source and a load.
const DEPTH: u32 = 3;

type Loads = SmallVec<[Value; 4]>;

/// The runs of phis, each in the order of the places that it loads.
pub(super) fn find(function: &Function) -> Vec<Run> {
    let mut found = Vec::new();
    for block in function.blocks() {
        let Some(back) = function.predecessors(block).position(|from| from == block) else { continue };
        let phis = function
            .phis(block)
            .filter(|&phi| matches!(function.ty(phi), Type::F32 | Type::F64))
            .take(MOST_PHIS + 1);
        let inputs: Vec<_> =
            phis.map(|phi| (phi, loads_for(function, block, function.sources(phi)[back]))).collect();
        if (2..=MOST_PHIS).contains(&inputs.len()) {
            let is_own =
                |&&load: &&Value| inputs.iter().filter(|(_, loads)| loads.contains(&load)).count() == 1;
            let describe = |(phi, loads): &(Value, Loads)| {
                let &load = loads.iter().find(is_own)?;
                let Op::Load { address, .. } = *function.op(load) else { return None };
                Some((*phi, Place::of(function, address), function.ty(load)))
            };
            found.extend(runs::by_adjacency(inputs.iter().filter_map(describe)));
        }
    }
    found.retain(|run| run.iter().all(|&phi| function.ty(phi) == function.ty(run[0])));
    found
}

/// The loads in `block` that `value` is computed from, the nearest first.
fn loads_for(function: &Function, block: Block, value: Value) -> Loads {
    let (mut loads, mut level) = (Loads::new(), Loads::from_elem(value, 1));
    for _ in 0..=DEPTH {
        for inst in
            std::mem::take(&mut level).into_iter().filter(|&inst| function.block_of(inst) == Some(block))
        {
            match function.op(inst) {
                Op::Load { .. } if runs::is_number(function.ty(inst)) => loads.push(inst),
                op if op.is_pure() => function.for_each_operand(inst, |operand| level.push(operand)),
                _ => {}
            }
        }
    }
    loads
}
