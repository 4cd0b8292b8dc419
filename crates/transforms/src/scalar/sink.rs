//! Code sinking: moves an instruction down to the one block that uses it.
//!
//! The other ways from a branch then no longer pay for it, and the back end, which selects instructions a block
//! at a time, sees it beside its users. Blocks and instructions are visited last to first, so whole expressions move.
//!
//! Time: O(instructions + operands). Preserves the control-flow graph.

use midge_analysis::may_write;
use midge_ir::{Block, Function, Op, SecondaryMap, Value};

use crate::{Changed, Context, edit, require};

/// How many branches an instruction may move past.
const FURTHEST: usize = 4;

/// The block that holds all the uses of a value seen so far, if there is one.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Users {
    #[default]
    None,
    In(Block),
    Scattered,
}

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if function.block_bound() < 3 {
        return Changed::No;
    }
    let (module, order) = (context.module, context.analyses.order(function));
    let mut users = function.value_table();
    // A phi is the only user that may come before its operand.
    for phi in function.blocks().flat_map(|block| function.phis(block)) {
        note_uses(function, phi, &mut users);
    }
    let mut changed = Changed::No;
    for &block in order.reverse_postorder().iter().rev() {
        let (mut next, mut is_last_read) = (function.last_inst(block), true);
        while let Some(inst) = next.filter(|&inst| !function.op(inst).is_phi()) {
            next = function.previous_inst(inst);
            let reach = match *function.op(inst) {
                Op::Load { access, .. } if access.is_plain() => usize::from(is_last_read),
                ref op if op.is_pure() => FURTHEST,
                _ => {
                    is_last_read = is_last_read && !may_write(module, function, inst);
                    0
                }
            };
            if let Users::In(target) = users[inst]
                && target != block
                && let Some(anchor) = landing_place(function, block, target, reach)
            {
                function.move_before(anchor, inst);
                changed = Changed::Yes;
            }
            note_uses(function, inst, &mut users);
        }
    }
    changed
}

fn note_uses(function: &Function, inst: Value, users: &mut SecondaryMap<Value, Users>) {
    edit::for_each_use(function, inst, |operand, place| {
        let known = &mut users[operand];
        let is_alone = *known == Users::None || *known == Users::In(place);
        *known = if is_alone { Users::In(place) } else { Users::Scattered };
    });
}

/// The start of `target`, if the only way there is along at most `reach` edges from `home`. It then runs no
/// more often than `home` does.
fn landing_place(function: &Function, home: Block, target: Block, reach: usize) -> Option<Value> {
    let only_predecessor = |&block: &Block| match function.incoming(block) {
        [edge] => Some(edge.block),
        _ => None,
    };
    let mut above = std::iter::successors(Some(target), only_predecessor).skip(1).take(reach);
    let first = function.first_inst(target).filter(|&first| !function.op(first).is_phi())?;
    require(above.any(|block| block == home))?;
    if function.op(first).is_pad() { function.next_inst(first) } else { Some(first) }
}
