//! Control flow: conditionals, loops, blocks with values, labels and returns.
//!
//! A construct is begun and ended by calls rather than given as a closure, so a compiler that owns its builder can
//! recurse in between.

use midge_ir::{BinaryOp, Block, Flags, Node, Op, Predicate, Type, Value};
use rustc_hash::FxHashSet;

use super::FunctionBuilder;
use super::exceptions::Exit;
use crate::place::Handle;
use crate::{Error, Local, Place, Result, Temporary};

/// A point to jump to. It is placed in the arm or loop in which it was made, and can be reached only from inside that.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Label(Handle);

/// A loop, for `break` and `continue` to name until it ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Loop {
    next: Label,
    exit: Label,
}

/// A block that has a value, for [`FunctionBuilder::leave_block`] to name until it ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ValueBlock {
    exit: Label,
    value: Local,
}

#[derive(Clone, Copy)]
pub(super) struct LabelData {
    block: Block,
    /// The position and the number of the scope that it belongs to.
    scope: (usize, u32),
    is_placed: bool,
}

/// A construct that is open.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub construct: Construct,
    /// The innermost scope for a debugger, unless that is the function.
    pub lexical_block: Option<Node>,
    number: u32,
    /// Changes at each label, since the temporaries from before need not have been computed on the way there.
    pub epoch: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Construct {
    Function,
    Then { otherwise: Block },
    Else { join: Block },
    Loop { next: Block, exit: Block },
    Block { exit: Block, value: Local },
    Try,
    Catch,
    Cleanup,
}

impl FunctionBuilder<'_> {
    /// Starts the statements that run only if `condition` holds.
    pub fn begin_if(&mut self, condition: impl Into<Place>) -> Result {
        let condition = self.condition(condition)?;
        let [then, otherwise] = self.new_blocks();
        self.terminate(Op::Branch { condition }, &[then, otherwise], then);
        self.open(Construct::Then { otherwise });
        Ok(())
    }

    /// Starts the statements that run if it does not.
    pub fn begin_else(&mut self) -> Result {
        let Construct::Then { otherwise } = self.scope().construct else {
            return Err(self.unbalanced("begin_else"));
        };
        let [join] = self.new_blocks();
        self.close(join, otherwise);
        self.open(Construct::Else { join });
        Ok(())
    }

    /// Ends a conditional.
    pub fn end_if(&mut self) -> Result {
        let (Construct::Then { otherwise: join } | Construct::Else { join }) = self.scope().construct else {
            return Err(self.unbalanced("end_if"));
        };
        self.close(join, join);
        Ok(())
    }

    /// Starts a loop that runs until it is broken. [`Self::break_unless`] at its top makes it a `while`.
    pub fn begin_loop(&mut self) -> Loop {
        let [top, exit] = self.new_blocks();
        self.terminate(Op::Jump, &[top], top);
        self.open_loop(top, exit)
    }

    /// Starts a loop that counts from `start` up to just below `end`, as signed integers, and gives the count.
    /// Both are read once.
    pub fn begin_for(&mut self, start: impl Into<Place>, end: impl Into<Place>) -> Result<(Loop, Temporary)> {
        let start = self.operand(start)?;
        let ty = self.function.ty(start);
        if !ty.is_int() || ty == Type::BOOL {
            return Err(self.unit.wrong_kind("the start of a loop", ty, "a signed integer"));
        }
        let (end, counter) = (self.typed("the end of the loop", end, ty)?, self.add_slot(ty).into());
        let [test, body, step, exit] = self.new_blocks();
        self.store(counter, start);
        self.terminate(Op::Jump, &[test], test);

        let count = self.load(counter);
        let condition = self.emit(Op::compare(Predicate::Slt, count, end), Type::BOOL);
        self.terminate(Op::Branch { condition }, &[body, exit], step);

        let one = self.function.int(ty, 1);
        let next = self.emit(Op::Binary { op: BinaryOp::Add, flags: Flags::NSW, lhs: count, rhs: one }, ty);
        self.store(counter, next);
        self.terminate(Op::Jump, &[test], body);
        Ok((self.open_loop(step, exit), self.keep(count)))
    }

    /// Ends the innermost loop.
    pub fn end_loop(&mut self) -> Result {
        let Construct::Loop { next, exit } = self.scope().construct else {
            return Err(self.unbalanced("end_loop"));
        };
        self.close(next, exit);
        Ok(())
    }

    /// Leaves a loop, and any inside it.
    pub fn break_loop(&mut self, target: Loop) -> Result {
        self.jump(self.check_loop(target)?.exit)
    }

    /// Leaves a loop unless `condition` holds.
    pub fn break_unless(&mut self, target: Loop, condition: impl Into<Place>) -> Result {
        let (exit, condition) = (self.check_loop(target)?.exit, self.condition(condition)?);
        let exit = self.destination(exit)?;
        let [rest] = self.new_blocks();
        self.terminate(Op::Branch { condition }, &[rest, exit], rest);
        Ok(())
    }

    /// Goes on to the next round of a loop.
    pub fn continue_loop(&mut self, target: Loop) -> Result {
        self.jump(self.check_loop(target)?.next)
    }

    /// Starts statements that give a value of type `ty`, as for `a && b` or a `match`. The labels that are placed among them do not
    /// end the temporaries from before.
    pub fn begin_block(&mut self, ty: Type) -> Result<ValueBlock> {
        self.unit.check_movable(ty)?;
        let (slot, [exit]) = (self.add_slot(ty), self.new_blocks());
        let value = self.add_variable(slot);
        self.open(Construct::Block { exit, value });
        Ok(ValueBlock { exit: self.add_placed_label(exit), value })
    }

    /// Goes to the end of `block`, which then has this `value`.
    pub fn leave_block(&mut self, block: ValueBlock, value: impl Into<Place>) -> Result {
        self.check_open(block.exit, "block", Error::BlockEnded)?;
        self.assign(block.value, value)?;
        self.jump(block.exit)
    }

    /// Ends the innermost block, and gives its value. That is `last` unless the block has been left.
    pub fn end_block(&mut self, last: impl Into<Place>) -> Result<Temporary> {
        let Construct::Block { exit, value } = self.scope().construct else {
            return Err(self.unbalanced("end_block"));
        };
        self.assign(value, last)?;
        self.close(exit, exit);
        self.read(value)
    }

    /// A new label, for control flow of any shape.
    pub fn label(&mut self) -> Label {
        let [block] = self.new_blocks();
        self.add_label(block)
    }

    /// Puts `label` before the next statement. The temporaries of this arm or loop end here.
    pub fn place_label(&mut self, label: Label) -> Result {
        let LabelData { block, scope, is_placed } = self.look_up(label.0, &self.labels, "label")?;
        if is_placed {
            return Err(Error::LabelPlacedTwice);
        }
        if scope != (self.scopes.len() - 1, self.scope().number) {
            return Err(Error::LabelOutOfScope);
        }
        self.labels[label.0.index].is_placed = true;
        self.scopes[scope.0].epoch = self.tick();
        self.terminate(Op::Jump, &[block], block);
        Ok(())
    }

    /// Goes to `label`.
    pub fn jump(&mut self, label: Label) -> Result {
        let block = self.destination(label)?;
        self.stop(Op::Jump, &[block]);
        Ok(())
    }

    /// Goes to one of two labels.
    pub fn branch(&mut self, condition: impl Into<Place>, if_true: Label, if_false: Label) -> Result {
        let blocks = [self.destination(if_true)?, self.destination(if_false)?];
        let condition = self.condition(condition)?;
        self.stop(Op::Branch { condition }, &blocks);
        Ok(())
    }

    /// Goes to the label of the case that equals the integer `value`, or else to `default`.
    pub fn switch(&mut self, value: impl Into<Place>, cases: &[(i64, Label)], default: Label) -> Result {
        let value = self.operand(value)?;
        let ty = self.function.ty(value);
        if !ty.is_int() {
            return Err(self.unit.wrong_kind("what is switched on", ty, "an integer"));
        }
        let (mut constants, mut blocks, mut seen) =
            (Vec::new(), vec![self.destination(default)?], FxHashSet::default());
        for &(case, label) in cases {
            let constant = self.operand(Place::Int(ty, case))?;
            if !seen.insert(constant) {
                return Err(Error::DuplicateCase(case));
            }
            constants.push(constant);
            blocks.push(self.destination(label)?);
        }
        let cases = self.function.create_list(&constants);
        self.stop(Op::Switch { value, cases }, &blocks);
        Ok(())
    }

    /// Returns `value`.
    pub fn return_value(&mut self, value: impl Into<Place>) -> Result {
        let value = self.typed("the result", value, self.result.ty)?;
        self.leave(Exit::Return(Some(value)));
        Ok(())
    }

    /// Returns from a function that has no result.
    pub fn return_nothing(&mut self) -> Result {
        self.unit.expect_type("the result", Type::VOID, self.result.ty)?;
        self.leave(Exit::Return(None));
        Ok(())
    }

    /// Promises that control never gets here. If it does, the behaviour is undefined.
    pub fn unreachable(&mut self) {
        self.stop(Op::Unreachable, &[]);
    }

    pub(super) fn condition(&mut self, condition: impl Into<Place>) -> Result<Value> {
        self.typed("a condition", condition, Type::BOOL)
    }

    pub(super) fn check_complete(&self) -> Result {
        let is_missing =
            |label: &LabelData| !label.is_placed && !self.function.incoming(label.block).is_empty();
        match self.scope().construct {
            Construct::Function if self.labels.iter().any(is_missing) => Err(Error::LabelNotPlaced),
            Construct::Function => Ok(()),
            _ => Err(self.unbalanced("finish")),
        }
    }

    pub(super) fn new_blocks<const COUNT: usize>(&mut self) -> [Block; COUNT] {
        std::array::from_fn(|_| self.function.create_block())
    }

    /// Ends the current block, and goes on building in `next`.
    pub(super) fn terminate(&mut self, terminator: Op, successors: &[Block], next: Block) {
        self.emit(terminator, Type::VOID);
        successors.iter().for_each(|&to| self.function.add_edge(self.block, to));
        self.block = next;
    }

    /// Ends the current block, and goes on building where nothing leads.
    pub(super) fn stop(&mut self, terminator: Op, successors: &[Block]) {
        let [nowhere] = self.new_blocks();
        self.terminate(terminator, successors, nowhere);
    }

    pub(super) fn scope(&self) -> Scope {
        *self.scopes.last().expect("the function's own scope is never closed")
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    pub(super) fn open(&mut self, construct: Construct) {
        let number = self.tick();
        let lexical_block = self.scopes.last().and_then(|outer| outer.lexical_block);
        self.scopes.push(Scope { construct, lexical_block, number, epoch: number });
    }

    /// Ends the innermost construct with a jump to `successor`, and goes on building in `next`.
    fn close(&mut self, successor: Block, next: Block) {
        self.scopes.pop();
        self.terminate(Op::Jump, &[successor], next);
    }

    fn open_loop(&mut self, next: Block, exit: Block) -> Loop {
        self.open(Construct::Loop { next, exit });
        Loop { next: self.add_placed_label(next), exit: self.add_placed_label(exit) }
    }

    fn check_loop(&self, target: Loop) -> Result<Loop> {
        self.check_open(target.exit, "loop", Error::LoopEnded).map(|()| target)
    }

    /// Checks that the `construct` which has this `exit` is open.
    fn check_open(&self, exit: Label, construct: &'static str, ended: Error) -> Result {
        match self.label_in_scope(exit) {
            Ok(_) => Ok(()),
            Err(Error::Foreign(_)) => Err(Error::Foreign(construct)),
            Err(_) => Err(ended),
        }
    }

    fn add_placed_label(&mut self, block: Block) -> Label {
        let label = self.add_label(block);
        self.labels[label.0.index].is_placed = true;
        label
    }

    fn add_label(&mut self, block: Block) -> Label {
        self.labels.push(LabelData {
            block,
            scope: (self.scopes.len() - 1, self.scope().number),
            is_placed: false,
        });
        Label(self.handle(self.labels.len() - 1))
    }

    /// The block of `label`, and the position of its scope.
    fn label_in_scope(&self, label: Label) -> Result<(Block, usize)> {
        let LabelData { block, scope: (depth, number), .. } = self.look_up(label.0, &self.labels, "label")?;
        self.scopes
            .get(depth)
            .filter(|scope| scope.number == number)
            .map(|_| (block, depth))
            .ok_or(Error::LabelOutOfScope)
    }

    /// A block that leads to `label`, by way of any cleanups between.
    fn destination(&mut self, label: Label) -> Result<Block> {
        let (block, depth) = self.label_in_scope(label)?;
        Ok(self.way_to(block, depth))
    }

    pub(super) fn unbalanced(&self, called: &'static str) -> Error {
        let open = match self.scope().construct {
            Construct::Function => "the function itself",
            Construct::Then { .. } => "an `if`",
            Construct::Else { .. } => "an `else`",
            Construct::Loop { .. } => "a loop",
            Construct::Block { .. } => "a block",
            Construct::Try => "a `try`",
            Construct::Catch => "a `catch`",
            Construct::Cleanup => "a cleanup",
        };
        Error::Unbalanced { called, open }
    }
}
