//! Comparing two bodies.

use crate::{Block, Function, List, Op, Value};

/// Two bodies are equal if they hold the same things under the same handles, which is likeliest once both are
/// [compacted](Function::compact).
impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        // Each field is named, so that a new one cannot be forgotten.
        #[rustfmt::skip]
        let Self {
            global, signature, personality, subprogram, locations, loop_hints, inlining_depth, params, definitions,
            places, pool, kinds: _, ids, facts, constants, blocks, graph_version: _, variables, records,
        } = other;
        (self.global, self.signature, self.subprogram) == (*global, *signature, *subprogram)
            && self.inlining_depth == *inlining_depth
            && (&self.definitions, &self.places, &self.pool) == (definitions, places, pool)
            && (&self.params, &self.blocks, &self.constants.large) == (params, blocks, &constants.large)
            && (&self.personality, &self.facts, &self.ids.free) == (personality, facts, &ids.free)
            && (&self.locations, &self.loop_hints) == (locations, loop_hints)
            && (&self.variables, &self.records) == (variables, records)
    }
}

impl Function {
    /// Whether `other`, a clone of this body, still has the same signature, blocks, edges and instructions under the same
    /// handles. Debug information does not count, and nor do values that are in no block.
    pub fn has_same_code(&self, other: &Self) -> bool {
        let is_same_block = |block: Block| {
            self.blocks[block] == other.blocks[block]
                && self.insts(block).eq(other.insts(block))
                && self.insts(block).all(|inst| self.meaning(inst) == other.meaning(inst))
        };
        (self.signature, &self.personality, &self.params)
            == (other.signature, &other.personality, &other.params)
            && self.blocks().eq(other.blocks())
            && self.blocks().all(is_same_block)
    }

    /// All that decides what `inst` does, without the place of its operands in the pool.
    fn meaning(&self, inst: Value) -> impl PartialEq {
        let mut op = *self.op(inst);
        let listed = op.map_inline(|operand| operand).map_or(List::default(), std::mem::take);
        if let Op::Phi { room, .. } = &mut op {
            *room = 0;
        }
        (op, self.list(listed), self.ty(inst), self.notes(inst).attachments, self.facts(inst))
    }
}
