//! The shape of blocks, the edges between them, their phis and their terminators.

use midge_ir::{Block, CallKind, EntityRef, FuncletOp, Op, Predecessor, Type, Value};
use smallvec::SmallVec;

use super::types::Class;
use super::{Check, Verifier};

impl Verifier<'_> {
    /// Checks that each block ends in a terminator, with the edges that it needs.
    pub(super) fn check_graph(&mut self) -> Check {
        let function = self.function;
        let entry = function.entry();
        ensure!(function.blocks().next() == Some(entry), "a function body needs at least one basic block");
        for block in function.block_ids() {
            self.current = function.last_inst(block);
            if function.is_removed(block) {
                let is_empty = self.current.is_none() && function.outgoing(block).is_empty();
                ensure!(is_empty && function.incoming(block).is_empty(), "a removed block is still in use");
                continue;
            }
            let terminator = self.current.map(|last| function.op(last)).filter(|op| op.is_terminator());
            let Some(terminator) = terminator else { fail!("a basic block must end with a terminator") };
            let count = function.outgoing(block).len();
            ensure!(allows_successors(terminator, count), "this terminator cannot have {count} successors");
            self.check_edges(block)?;
        }
        self.current = None;
        ensure!(function.label(entry).is_none(), "blockaddress may not be used with the entry block");
        Ok(())
    }

    /// Checks that both ends of each edge agree about it.
    fn check_edges(&self, block: Block) -> Check {
        let function = self.function;
        for (edge, index) in function.outgoing(block).iter().zip(0..) {
            ensure!(edge.block != function.entry(), "the entry block cannot have predecessors");
            let far_end = function.incoming(edge.block).get(edge.index as usize);
            ensure!(far_end == Some(&Predecessor { block, index }), "a successor does not know of this edge");
        }
        for (edge, index) in function.incoming(block).iter().zip(0..) {
            let far_end = function.outgoing(edge.block).get(edge.index as usize);
            let agrees = far_end.is_some_and(|far_end| (far_end.block, far_end.index) == (block, index));
            ensure!(agrees, "a predecessor does not know of its edge to this block");
        }
        Ok(())
    }

    /// Checks the instructions of `block`: phis, perhaps a pad, the others, and one terminator.
    pub(super) fn check_block(&mut self, block: Block) -> Check {
        let function = self.function;
        let (mut previous, mut at_top) = (None, true);
        for inst in function.insts(block) {
            self.current = Some(inst);
            let in_place = function.block_of(inst) == Some(block) && function.previous_inst(inst) == previous;
            ensure!(in_place, "an instruction stands in more than one place");
            let op = function.op(inst);
            if op.is_phi() {
                ensure!(at_top, "phi nodes must be grouped at the top of their basic block");
                if previous.is_none() {
                    self.note_first_edges(block);
                }
                self.check_phi(block, inst)?;
            } else {
                ensure!(
                    at_top || !op.is_pad(),
                    "an exception pad must be the first non-phi in its basic block"
                );
                at_top = false;
                self.check_operands(block, inst)?;
            }
            self.check_instruction(block, inst)?;
            self.check_notes(inst)?;
            self.define(block, inst);
            previous = Some(inst);
        }
        ensure!(previous == function.last_inst(block), "the instructions of a block do not lead to its last");
        self.check_loop_id(block)
    }

    fn note_first_edges(&mut self, block: Block) {
        self.first_edges.resize(self.function.block_bound(), 0);
        for (position, from) in self.function.predecessors(block).enumerate().rev() {
            self.first_edges[from.index()] = position as u32;
        }
    }

    fn check_phi(&mut self, block: Block, phi: Value) -> Check {
        let (sources, edges) = (self.function.sources(phi), self.function.incoming(block));
        ensure!(
            sources.len() == edges.len(),
            "a phi needs one entry for each predecessor: this has {} for {}",
            sources.len(),
            edges.len()
        );
        for (&source, &edge) in sources.iter().zip(edges) {
            self.check_source(phi, source, edge)?;
            self.expect_type("an incoming value of this phi", self.ty(source), self.ty(phi))?;
            let first = sources[self.first_edges[edge.block.index()] as usize];
            ensure!(source == first, "a phi cannot have different values for the same predecessor");
        }
        Ok(())
    }

    pub(super) fn check_return(&self, value: Option<Value>) -> Check {
        let expected = self.module.function_type(self.function.signature).result;
        self.expect_type("the returned value", value.map_or(Type::VOID, |value| self.ty(value)), expected)
    }

    pub(super) fn check_switch(&self, value: Value, cases: &[Value]) -> Check {
        self.expect_class("the condition of 'switch'", self.ty(value), Class::Integer)?;
        for &case in cases {
            ensure!(self.function.as_int(case).is_some(), "a case value must be a constant integer");
            self.expect_type("a case value", self.ty(case), self.ty(value))?;
        }
        // Equal constants are one value.
        let mut sorted = SmallVec::<[Value; 32]>::from_slice(cases);
        sorted.sort_unstable();
        ensure!(sorted.is_sorted_by(|a, b| a < b), "duplicate case value in 'switch'");
        Ok(())
    }
}

fn allows_successors(terminator: &Op, count: usize) -> bool {
    match terminator {
        Op::Jump | Op::Funclet { op: FuncletOp::CatchReturn, .. } => count == 1,
        Op::Branch { .. } | Op::Call { kind: CallKind::Invoke, .. } => count == 2,
        Op::Switch { cases, .. } => count == cases.len() + 1,
        Op::IndirectJump { .. } => true,
        Op::Call { .. } | Op::Funclet { op: FuncletOp::CatchSwitch, .. } => count >= 1,
        Op::Funclet { op: FuncletOp::CatchSwitchUnwinding, .. } => count >= 2,
        Op::Funclet { .. } => count <= 1,
        _ => count == 0,
    }
}
