//! Blocks, edges and branches. A phi becomes a parameter of its block.
//!
//! A conditional edge into a join gets a block of its own, for the copies that the register allocator may put on
//! it. That block stands where it costs the likelier path nothing, and vanishes if it stays empty.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, TrapCode, types};
use midge_ir::{BinaryOp, Block, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Lowering, Parts, TRUSTED, shape};
use crate::error::{Refusal, refuse};

/// How many levels of `and` and `or` in a condition become branches.
const DEEPEST_SPLIT: u32 = 3;

impl Lowering<'_> {
    pub(super) fn declare_block(&mut self, block: Block) -> Result<(), Refusal> {
        let mut params = SmallVec::<[ir::Type; 8]>::new();
        for phi in self.function.phis(block).filter(|&phi| self.places_of_phi(phi).is_none()) {
            shape::for_each_part(&self.module.types, self.function.ty(phi), &mut |_, held| params.push(held));
        }
        let (has_landing_pad, clif) = (self.has_landing_pad(block), &mut *self.cursor.func);
        let start = clif.dfg.make_block();
        clif.layout.append_block(start);
        if self.order.cold.contains(block) {
            clif.layout.set_cold(start);
        }
        self.blocks[block] = start.into();
        if has_landing_pad {
            params.extend(super::exceptions::PAYLOAD);
        }
        if params.len() > u16::MAX.into() {
            return refuse("a block with more than 65,535 phis");
        }
        params.into_iter().for_each(|ty| _ = clif.dfg.append_block_param(start, ty));
        Ok(())
    }

    pub(super) fn start_of(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("the block is reachable")
    }

    pub(super) fn enter(&mut self, block: Block) {
        let (start, mut next) = (self.start_of(block), 0);
        self.block = block;
        self.cursor.goto_bottom(start);
        for phi in self.function.phis(block) {
            if let Some(mut places) = self.places_of_phi(phi) {
                let mut parts = Parts::new();
                shape::for_each_part(&self.module.types, self.function.ty(phi), &mut |_, held| {
                    parts.extend(places.next().map(|place| self.load_part(TRUSTED, held, place)));
                });
                self.define(phi, &parts);
                continue;
            }
            let count = shape::part_count(&self.module.types, self.function.ty(phi));
            let parts = Parts::from_slice(&self.cursor.func.dfg.block_params(start)[next..][..count]);
            self.define(phi, &parts);
            next += count;
        }
    }

    /// A new block directly after the current one, and as cold as that.
    pub(super) fn next_block(&mut self) -> ir::Block {
        let current = self.cursor.current_block().expect("the cursor is in a block");
        let clif = &mut *self.cursor.func;
        let block = clif.dfg.make_block();
        clif.layout.insert_block_after(block, current);
        if clif.layout.is_cold(current) {
            clif.layout.set_cold(block);
        }
        block
    }

    /// Whether the current block seldom runs, unlike the loop around it.
    pub(crate) fn is_detour(&self) -> bool {
        self.cursor.current_block().is_some_and(|current| self.cursor.func.layout.is_cold(current))
            && self
                .loops
                .innermost(self.block)
                .is_some_and(|id| !self.order.cold.contains(self.loops.header(id)))
    }

    /// Goes to `target` if `condition` holds, and on in a new block if not.
    pub(super) fn leave_if(&mut self, condition: ir::Value, target: ir::Block) {
        let rest = self.next_block();
        self.ins().brif(condition, target, &[], rest, &[]);
        self.cursor.goto_bottom(rest);
    }

    pub(super) fn terminator(&mut self, op: &Op) -> Result<(), Refusal> {
        match *op {
            Op::Jump => self.follow_edge(0, &[]),
            Op::Branch { condition } => {
                let targets = [0, 1].map(|index| self.edge_target(index));
                self.branch(
                    condition,
                    targets,
                    if self.homes.allow_looking_through() { DEEPEST_SPLIT } else { 0 },
                );
            }
            Op::Switch { value, cases } => self.switch(value, self.function.list(cases)),
            Op::IndirectJump { address } => self.indirect_jump(address),
            Op::Return { value } => {
                self.close_frame();
                self.unit.target.return_value(self, value.expand());
            }
            Op::Unreachable => self.trap(),
            Op::Resume { value } => self.resume(value)?,
            _ => return refuse("a funclet"),
        }
        Ok(())
    }

    pub(super) fn trap(&mut self) {
        self.ins().trap(TrapCode::unwrap_user(1));
    }

    /// Ends the current block with a jump along the edge that has this index. A landing pad gets `payload` too.
    pub(super) fn follow_edge(&mut self, index: usize, payload: &[ir::Value]) {
        let edge = self.function.outgoing(self.block)[index];
        let mut arguments = SmallVec::<[BlockArg; 8]>::new();
        for phi in self.function.phis(edge.block) {
            let parts = self.settled_parts(self.function.sources(phi)[edge.index as usize]);
            match self.places_of_phi(phi) {
                Some(places) => {
                    parts.into_iter().zip(places).for_each(|(part, at)| self.store_part(TRUSTED, part, at))
                }
                None => arguments.extend(parts.into_iter().map(BlockArg::Value)),
            }
        }
        arguments.extend(payload.iter().copied().map(BlockArg::Value));
        let target = self.start_of(edge.block);
        self.ins().jump(target, &arguments);
    }

    /// A block without parameters, going to which takes the edge that has this index.
    fn edge_target(&mut self, index: usize) -> ir::Block {
        let (from, to) = (self.block, self.function.outgoing(self.block)[index].block);
        let start = self.start_of(to);
        if self.function.incoming(to).len() == 1 && !self.function.has_phis(to) {
            return start;
        }
        let (middle, position) = (self.next_block(), self.cursor.position());
        let layout = &mut self.cursor.func.layout;
        if self.order.position(to) > self.order.position(from) {
            layout.remove_block(middle);
            layout.insert_block(middle, start);
        }
        if self.order.is_cold_edge(from, index) || self.order.cold.contains(to) {
            layout.set_cold(middle);
        }
        self.cursor.goto_bottom(middle);
        self.follow_edge(index, &[]);
        self.cursor.set_position(position);
        middle
    }

    /// The [target](Self::edge_target) of each edge out of the block. Those to one block share theirs.
    pub(super) fn edge_targets(&mut self) -> Vec<ir::Block> {
        let mut made = FxHashMap::default();
        let successors = self.function.successors(self.block).enumerate();
        successors.map(|(index, to)| *made.entry(to).or_insert_with(|| self.edge_target(index))).collect()
    }

    /// Goes to the first of `targets` if `condition` holds. Testing the halves of an `and` or `or` one by one is
    /// quicker than computing it.
    fn branch(&mut self, condition: Value, targets @ [yes, no]: [ir::Block; 2], depth: u32) {
        let function = self.function;
        let is_own =
            function.block_of(condition) == Some(self.block) && self.values.usage(condition).count == 1;
        let is = |value, truth: bool| function.as_u64(value) == Some(truth.into());
        let (op, first, second) = match *function.op(condition) {
            Op::Binary { op, lhs, rhs, .. } => (op, lhs, rhs),
            Op::Select { condition, if_true, if_false, .. } if is(if_false, false) => {
                (BinaryOp::And, condition, if_true)
            }
            Op::Select { condition, if_true, if_false, .. } if is(if_true, true) => {
                (BinaryOp::Or, condition, if_false)
            }
            _ => (BinaryOp::Add, condition, condition),
        };
        match op {
            BinaryOp::Xor if depth > 0 && is(second, true) => self.branch(first, [no, yes], depth - 1),
            BinaryOp::And | BinaryOp::Or if depth > 0 && is_own => {
                let undecided = self.next_block();
                self.branch(
                    first,
                    if op == BinaryOp::And { [undecided, no] } else { [yes, undecided] },
                    depth - 1,
                );
                self.cursor.goto_bottom(undecided);
                self.branch(second, targets, depth - 1);
            }
            _ => {
                let condition = self.get(condition);
                self.ins().brif(condition, yes, &[], no, &[]);
            }
        }
    }

    /// A block's address is its [number](crate::data::Labels), so this is a switch.
    fn indirect_jump(&mut self, address: Value) {
        let targets = self.edge_targets();
        let Some(&any) = targets.first() else { return self.trap() };
        let mut table = Vec::new();
        for (block, &target) in self.function.successors(self.block).zip(&targets) {
            if let Some(label) = self.function.label(block) {
                let number = self.unit.labels.number(self.function.global(), label) as usize;
                table.resize(table.len().max(number + 1), any);
                table[number] = target;
            } else {
                // Nothing can go there, but every block must have an edge into it.
                table.resize(table.len().max(1), any);
                let never = self.int(types::I8, 0);
                self.leave_if(never, target);
            }
        }
        let address = self.get(address);
        let number = self.ins().ireduce(types::I32, address);
        self.jump_through_table(number, &table, any);
    }

    /// `index` must be within `table`. Cranelift wants a `default` all the same, which the target removes.
    pub(super) fn jump_through_table(&mut self, index: ir::Value, table: &[ir::Block], default: ir::Block) {
        let is_forbidden = self.module.function_attributes(self.function.signature).string("no-jump-tables");
        // Cranelift's jump through a table is an indirect branch, to blocks that are not marked as targets of one.
        if self.unit.marks_branch_targets || is_forbidden.is_some_and(|value| value != b"false") {
            return self.search_table(index, table, default);
        }
        let clif = &mut *self.cursor.func;
        let entries: Vec<_> = table.iter().map(|&block| clif.dfg.block_call(block, &[])).collect();
        let default = clif.dfg.block_call(default, &[]);
        let table = clif.create_jump_table(ir::JumpTableData::new(default, &entries));
        self.ins().br_table(index, table);
    }
}
