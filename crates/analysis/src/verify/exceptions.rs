//! Exception handling: pads, and the edges that may lead to them.

use midge_ir::{Block, CallKind, Compound, FuncletOp, Op, Predecessor, Type, Value};

use super::types::Class;
use super::{Check, Verifier};

impl Verifier<'_> {
    pub(super) fn check_landing_pad(
        &mut self,
        block: Block,
        cleanup: bool,
        clauses: &[Value],
        ty: Type,
    ) -> Check {
        ensure!(cleanup || !clauses.is_empty(), "a 'landingpad' needs a clause, or must be a cleanup");
        for &clause in clauses {
            let is_filter = matches!(self.types.compound(self.ty(clause)), Some(Compound::Array { .. }));
            ensure!(
                self.function.op(clause).is_constant() && (is_filter || self.ty(clause).is_pointer()),
                "a clause of 'landingpad' must be a constant pointer or array"
            );
        }
        let from_invoke = |edge: &Predecessor| {
            edge.index == 1 && matches!(self.terminator(edge.block), Op::Call { kind: CallKind::Invoke, .. })
        };
        ensure!(
            block != self.function.entry() && self.function.incoming(block).iter().all(from_invoke),
            "a 'landingpad' can only be reached by the unwind edge of an 'invoke'"
        );
        self.check_exception_type(ty)
    }

    /// Checks the type that a landing pad yields or a resume takes.
    pub(super) fn check_exception_type(&mut self, ty: Type) -> Check {
        self.require_personality()?;
        if ty != Type::TOKEN {
            self.expect_class("an exception", ty, Class::Data)?;
        }
        let first = *self.exception_type.get_or_insert(ty);
        self.expect_type("every 'landingpad' and 'resume' of this function", ty, first)
    }

    fn require_personality(&self) -> Check {
        ensure!(
            self.function.personality.is_some(),
            "a function that handles exceptions needs a personality"
        );
        Ok(())
    }

    fn terminator(&self, block: Block) -> &Op {
        self.function.op(self.function.terminator(block))
    }

    /// The first instruction of `block` that is not a phi.
    fn opening(&self, block: Block) -> &Op {
        self.function.op(self.function.first_non_phi(block))
    }

    pub(super) fn check_unwind_destination(&self, block: Block) -> Check {
        ensure!(self.opening(block).is_pad(), "an unwind destination must start with an exception pad");
        Ok(())
    }

    pub(super) fn check_funclet(&self, block: Block, op: FuncletOp, operands: &[Value], ty: Type) -> Check {
        use FuncletOp::*;
        self.require_personality()?;
        let is_return = matches!(op, CatchReturn | CleanupReturn);
        self.expect_result(ty, if is_return { Type::VOID } else { Type::TOKEN })?;
        ensure!(
            operands.len() <= 1 || matches!(op, CatchPad | CleanupPad),
            "'{}' takes one operand",
            op.keyword()
        );
        self.check_funclet_parent(op, operands.first().copied())?;

        let mut destinations = self.function.successors(block);
        if matches!(op, CatchSwitchUnwinding | CleanupReturn) {
            destinations.next_back().map_or(Ok(()), |unwind| self.check_unwind_destination(unwind))?;
        }
        if matches!(op, CatchSwitch | CatchSwitchUnwinding) {
            let is_handler = |to| matches!(self.opening(to), Op::Funclet { op: CatchPad, .. });
            ensure!(destinations.all(is_handler), "each handler of 'catchswitch' must start with 'catchpad'");
        }
        if !is_return {
            let mut edges = self.function.incoming(block).iter();
            let valid = edges.all(|&edge| match op {
                CatchPad => self.function.terminator(edge.block) == operands[0] && !self.unwinds(edge),
                _ => self.unwinds(edge),
            });
            ensure!(
                valid && block != self.function.entry(),
                "a '{}' can only be reached by an exception",
                op.keyword()
            );
        }
        Ok(())
    }

    /// Checks the token that a funclet instruction is within or returns from.
    fn check_funclet_parent(&self, op: FuncletOp, token: Option<Value>) -> Check {
        use FuncletOp::*;
        let Some(token) = token.filter(|&token| self.ty(token) == Type::TOKEN) else {
            fail!("'{}' needs a token", op.keyword())
        };
        let (parents, expected): (&[FuncletOp], _) = match op {
            CatchPad => (&[CatchSwitch, CatchSwitchUnwinding], "a 'catchswitch'"),
            CatchReturn => (&[CatchPad], "a 'catchpad'"),
            CleanupReturn => (&[CleanupPad], "a 'cleanuppad'"),
            _ if *self.function.op(token) == Op::Zero => return Ok(()),
            _ => (&[CatchPad, CleanupPad], "'none', a 'catchpad' or a 'cleanuppad'"),
        };
        let fits = matches!(self.function.op(token), Op::Funclet { op, .. } if parents.contains(op));
        ensure!(fits, "the token of '{}' must be {expected}", op.keyword());
        Ok(())
    }

    /// Whether `edge` is the one along which its source unwinds.
    fn unwinds(&self, edge: Predecessor) -> bool {
        let is_last = edge.index as usize + 1 == self.function.outgoing(edge.block).len();
        is_last
            && matches!(
                self.terminator(edge.block),
                Op::Call { kind: CallKind::Invoke, .. }
                    | Op::Funclet { op: FuncletOp::CatchSwitchUnwinding | FuncletOp::CleanupReturn, .. }
            )
    }
}
