//! Terminators and phis, which name blocks.

use midge_ir::{Flags, FuncletOp, Op, Type, Value};
use smallvec::SmallVec;

use super::body::Body;
use super::cursor::Result;

impl Body<'_, '_> {
    /// A `label %name` that is the next successor of the block in hand.
    #[inline]
    pub fn successor(&mut self) -> Result<()> {
        self.expect_word("label")?;
        let label = self.label()?;
        self.builder.add_successor(label);
        Ok(())
    }

    /// Successors between square brackets.
    pub fn successor_list(&mut self) -> Result<()> {
        self.expect(b'[')?;
        let mut is_first = true;
        while self.has_item(std::mem::take(&mut is_first), b']')? {
            self.successor()?;
        }
        Ok(())
    }

    pub fn branch(&mut self) -> Result<Op> {
        if self.sees("label") {
            return self.successor().map(|()| Op::Jump);
        }
        let condition = self.operand_and_comma()?;
        self.successor()?;
        self.expect(b',')?;
        self.successor()?;
        Ok(Op::Branch { condition })
    }

    pub fn switch(&mut self) -> Result<Op> {
        let value = self.operand_and_comma()?;
        self.successor()?;
        self.expect(b'[')?;
        let mut cases = SmallVec::<[Value; 16]>::new();
        while !self.eat(b']') {
            let (start, ty) = (self.at, self.ty()?);
            self.check_type(start, ty, self.builder.function.ty(value))?;
            let case = self.constant(ty)?;
            cases.push(self.builder.function.constant(case));
            self.expect(b',')?;
            self.successor()?;
        }
        Ok(Op::Switch { value, cases: self.builder.function.create_list(&cases) })
    }

    /// An instruction of funclet-based exception handling, after its keyword.
    pub fn funclet(&mut self, mut op: FuncletOp) -> Result<(Op, Type)> {
        let is_return = matches!(op, FuncletOp::CatchReturn | FuncletOp::CleanupReturn);
        self.expect_word(if is_return { "from" } else { "within" })?;
        let mut operands = vec![self.value(Type::TOKEN)?];
        match op {
            FuncletOp::CatchPad | FuncletOp::CleanupPad => {
                self.expect(b'[')?;
                while self.has_item(operands.len() == 1, b']')? {
                    operands.push(self.operand()?);
                }
            }
            FuncletOp::CatchReturn => {
                self.expect_word("to")?;
                self.successor()?;
            }
            FuncletOp::CleanupReturn => _ = self.unwind_destination()?,
            FuncletOp::CatchSwitch | FuncletOp::CatchSwitchUnwinding => {
                self.successor_list()?;
                if self.unwind_destination()? {
                    op = FuncletOp::CatchSwitchUnwinding;
                }
            }
        }
        let operands = self.builder.function.create_list(&operands);
        Ok((Op::Funclet { op, operands }, if is_return { Type::VOID } else { Type::TOKEN }))
    }

    /// `unwind to caller`, or else `unwind` and a successor. Says which.
    fn unwind_destination(&mut self) -> Result<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            self.expect_word("caller").map(|()| false)
        } else {
            self.successor().map(|()| true)
        }
    }

    /// A phi, whose sources are in the text's order until the blocks are connected.
    pub fn phi(&mut self) -> Result<(Op, Type)> {
        let flags = self.flags(Flags::FAST);
        let ty = self.value_type()?;
        let mut sources = SmallVec::<[Value; 8]>::new();
        while if sources.is_empty() { self.peek() == b'[' } else { self.eat_operand_comma() } {
            self.expect(b'[')?;
            sources.push(self.value(ty)?);
            self.expect(b',')?;
            let label = self.label()?;
            self.builder.add_phi_entry(label);
            self.expect(b']')?;
        }
        Ok((
            Op::Phi {
                flags,
                sources: self.builder.function.create_list(&sources),
                room: sources.len() as u32,
            },
            ty,
        ))
    }
}
