//! What the prover concludes about each instruction, from what is known where it stands.

use midge_ir::BinaryOp::{self, *};
use midge_ir::Signedness::{self, Signed, Unsigned};
use midge_ir::{Align, Block, CastOp, Facts, Flags, Intrinsic, Op, Predicate, Value};

use crate::{Comparison, may_write, transfer};

use super::relevance::deserves_effort;
use super::{Solver, Trust};

/// How far back an equal pointer's load is looked for.
const NEARBY: usize = 8;

/// Something that the prover has shown of the code.
#[derive(Clone, Copy, Debug)]
pub enum Conclusion {
    /// The instruction is this integer.
    Constant(Value, u64),
    /// The instruction is this other value.
    Value(Value, Value),
    /// The instruction can be this operation instead.
    Op(Value, Op),
    /// The load or store has this alignment.
    Align(Value, Align),
    /// Where the instruction stands, its operand (the second) equals a better value (the third).
    Operand(Value, Value, Value),
    /// Where the instruction stands, its operand is this integer.
    ConstantOperand(Value, Value, u64),
    /// The phi is always among these.
    Facts(Value, Facts),
    /// The branch's condition is so.
    Branch(Value, bool),
    /// The switch's operand is among these.
    Cases(Value, Facts),
    /// The instruction never runs, or has undefined behaviour whenever it does.
    Undefined(Value),
    /// The block is never entered.
    Unreachable(Block),
}

impl Solver<'_> {
    /// Notes the bits that a loop's invariants fix in the phis of `block`. No search of their sources could find those.
    pub(super) fn conclude_of_header(&mut self, block: Block) {
        let Some(header) = self.candidates.headers.get(&block) else { return };
        for phi in header.evolutions.iter().map(|evolution| evolution.phi) {
            if let Some(facts) = self.knowledge.get(phi).and_then(|known| known.facts)
                && facts.zeros() != 0
                && self.function.ty(phi).is_int()
                && self.function.facts(phi) != Some(&facts)
            {
                self.conclusions.push(Conclusion::Facts(phi, facts));
            }
        }
    }

    /// Notes whatever can be decided about `inst`.
    #[inline]
    pub(super) fn examine(&mut self, inst: Value) {
        let op = *self.function.op(inst);
        let is_worth_cases = matches!(op, Op::Compare { .. } | Op::ExtractValue { .. } | Op::Branch { .. })
            && deserves_effort(self.function, inst);
        let verdict = if is_worth_cases {
            self.thoroughly(|this| this.verdict(inst, op))
        } else {
            self.verdict(inst, op)
        };
        if self.explanations.is_some() {
            self.conclude(
                inst,
                if let Some(Conclusion::Constant(_, bit)) = verdict { Some(bit == 1) } else { None },
            );
        }
        if let Some(conclusion) = verdict {
            if let (Conclusion::Constant(_, bits), Some(width)) =
                (conclusion, self.function.ty(inst).int_width())
            {
                self.knowledge.set_range_unless_poison(inst, Facts::exactly(width, bits));
            }
            self.conclusions.push(conclusion);
        }
        if self.knowledge.equalities > 0 && !op.is_phi() {
            self.function.for_each_operand(inst, |operand| self.substitute(inst, operand));
        }
    }

    fn verdict(&mut self, inst: Value, op: Op) -> Option<Conclusion> {
        let function = self.function;
        match op {
            // Folding the condition of an assumption would lose the fact that it states.
            Op::Compare { .. }
                if function
                    .next_inst(inst)
                    .is_some_and(|next| *function.op(next) == Op::Assume { condition: inst }) =>
            {
                None
            }
            Op::Compare { .. } => self.outcome(inst).map(|holds| Conclusion::Constant(inst, holds.into())),
            Op::Branch { condition } if function.op(condition).is_instruction() => {
                let is_examined = function.block_of(condition) == function.block_of(inst);
                let mut outcome = if is_examined { None } else { self.outcome(condition) };
                if outcome.is_none() && self.is_thorough && !self.needs_no_cases(condition) {
                    outcome = self.decide_by_arrivals(condition);
                }
                outcome.map(|holds| Conclusion::Branch(inst, holds))
            }
            Op::Switch { value, cases } => {
                let possible = self.believed(value)?;
                let is_dead =
                    |&case: &Value| function.as_u64(case).is_some_and(|case| !possible.contains(case));
                function.list(cases).iter().any(is_dead).then_some(Conclusion::Cases(inst, possible))
            }
            Op::Binary { op, flags, lhs, rhs } => self.improve_arithmetic(inst, op, flags, lhs, rhs),
            Op::Cast { op: CastOp::SExt, value, .. } if self.believed(value)?.is_non_negative() => {
                Some(Conclusion::Op(inst, Op::Cast { op: CastOp::ZExt, flags: Flags::NON_NEGATIVE, value }))
            }
            Op::Intrinsic { intrinsic, flags, arguments: [lhs, rhs, _] } => {
                self.improve_intrinsic(inst, intrinsic, flags, lhs, rhs)
            }
            Op::ExtractValue { aggregate, index } => {
                let (op, signedness, lhs, rhs) = self.checked_operation(aggregate)?;
                self.cannot_wrap(op, signedness, lhs, rhs).then_some(match index {
                    0 => Conclusion::Op(inst, Op::Binary { op, flags: Flags::no_wrap(signedness), lhs, rhs }),
                    _ => Conclusion::Constant(inst, 0),
                })
            }
            Op::Load { address, access } if access.is_plain() => {
                self.reload(inst, address).or_else(|| self.realign(inst, address, access.align))
            }
            Op::Store { address, access, .. } if access.is_plain() => {
                self.realign(inst, address, access.align)
            }
            _ => None,
        }
    }

    /// What `condition` is here, if that can be shown.
    pub(super) fn outcome(&mut self, condition: Value) -> Option<bool> {
        match *self.function.op(condition) {
            _ if let Some(bit) =
                self.knowledge.get(condition).and_then(|known| known.range(Trust::Flags)?.as_constant()) =>
            {
                Some(bit == 1)
            }
            _ if self.relevance.isolated.contains(condition) => None,
            Op::Compare { predicate, lhs, rhs, .. } => {
                self.decide(Comparison { lhs, predicate, rhs }, Trust::Flags)
            }
            _ => self.believed(condition)?.as_constant().map(|bit| bit == 1),
        }
    }

    /// Whether `condition` has been decided already, or never can be.
    fn needs_no_cases(&self, condition: Value) -> bool {
        self.relevance.isolated.contains(condition)
            || self.knowledge.has(condition, |known| known.range(Trust::Flags).is_some())
    }

    fn improve_arithmetic(
        &mut self,
        inst: Value,
        op: BinaryOp,
        flags: Flags,
        lhs: Value,
        rhs: Value,
    ) -> Option<Conclusion> {
        // Unless the walk has learnt something of an operand, the simplifier has already done all that can be done.
        let is_informed =
            op.is_division() || [lhs, rhs].iter().any(|&operand| self.knowledge.get(operand).is_some());
        let (left, right) = is_informed.then(|| self.believed(lhs).zip(self.believed(rhs)))??;
        if let Some(bits) = transfer::binary(op, flags, left, right).as_constant() {
            return Some(Conclusion::Constant(inst, bits));
        }
        let binary = |op, flags| Some(Conclusion::Op(inst, Op::Binary { op, flags, lhs, rhs }));
        match op {
            Add | Sub | Mul | Shl => {
                let deserved = [Unsigned, Signed]
                    .into_iter()
                    .filter(|&signedness| transfer::never_wraps(op, signedness, left, right));
                let all = flags | deserved.map(Flags::no_wrap).collect();
                binary(op, all).filter(|_| all != flags)
            }
            SDiv | SRem if left.is_non_negative() && right.is_non_negative() => {
                binary(if op == SDiv { UDiv } else { URem }, flags)
            }
            AShr if left.is_non_negative() => binary(LShr, flags),
            And if left.zeros() | right.ones() == left.mask() => Some(Conclusion::Value(inst, lhs)),
            URem if self.proves_order(Comparison { lhs, predicate: Predicate::Ult, rhs }, Trust::Flags) => {
                Some(Conclusion::Value(inst, lhs))
            }
            _ => None,
        }
    }

    fn improve_intrinsic(
        &mut self,
        inst: Value,
        intrinsic: Intrinsic,
        flags: Flags,
        lhs: Value,
        rhs: Value,
    ) -> Option<Conclusion> {
        let predicate = match intrinsic {
            Intrinsic::UMin => Predicate::Ule,
            Intrinsic::UMax => Predicate::Uge,
            Intrinsic::SMin => Predicate::Sle,
            Intrinsic::SMax => Predicate::Sge,
            Intrinsic::Abs => {
                return self.believed(lhs)?.is_non_negative().then_some(Conclusion::Value(inst, lhs));
            }
            Intrinsic::LeadingZeros | Intrinsic::TrailingZeros
                if flags.is_empty() && !self.believed(lhs)?.contains(0) =>
            {
                return Some(Conclusion::Op(inst, self.function.op(inst).with_flags(Flags::EDGE_IS_POISON)));
            }
            _ => {
                let (op, signedness) = intrinsic.saturating()?;
                let plain = Op::Binary { op, flags: Flags::no_wrap(signedness), lhs, rhs };
                return self.cannot_wrap(op, signedness, lhs, rhs).then_some(Conclusion::Op(inst, plain));
            }
        };
        let (winner, _) = [(lhs, rhs), (rhs, lhs)]
            .into_iter()
            .find(|&(lhs, rhs)| self.proves_order(Comparison { lhs, predicate, rhs }, Trust::Flags))?;
        Some(Conclusion::Value(inst, winner))
    }

    fn cannot_wrap(&mut self, op: BinaryOp, signedness: Signedness, lhs: Value, rhs: Value) -> bool {
        self.in_scope(|this| this.exact_arithmetic(op, signedness, lhs, rhs))
    }

    /// A load gives what a load through an equal pointer just did. The pointers themselves may differ in provenance.
    fn reload(&self, load: Value, address: Value) -> Option<Conclusion> {
        if self.knowledge.equalities == 0 {
            return None;
        }
        let (function, leader) = (self.function, self.leader(address));
        let earlier = function.insts_before(load).take(NEARBY);
        let is_twin = |&inst: &Value| {
            matches!(*function.op(inst), Op::Load { address, .. } if self.leader(address) == leader)
                && (function.ty(inst), function.notes(inst).attachments)
                    == (function.ty(load), function.notes(load).attachments)
        };
        earlier
            .take_while(|&inst| !may_write(self.module, function, inst))
            .find(is_twin)
            .map(|twin| Conclusion::Value(load, twin))
    }

    fn realign(&self, inst: Value, address: Value, stated: Align) -> Option<Conclusion> {
        let (count, residue) = self.knowledge.get(address)?.facts?.congruence();
        let known = Align::new(1 << count.min(6))?.at_offset(residue);
        (known > stated).then_some(Conclusion::Align(inst, known))
    }

    /// Concludes that `inst` can use a constant or a leader for its integer `operand`, if there is one.
    fn substitute(&mut self, inst: Value, operand: Value) {
        let Some(known) = self.knowledge.get(operand).filter(|_| self.function.ty(operand).is_int()) else {
            return;
        };
        if let Some(bits) = known.facts.filter(|facts| facts.width() > 1).and_then(Facts::as_constant) {
            self.conclusions.push(Conclusion::ConstantOperand(inst, operand, bits));
        } else if known.leader.is_some() {
            self.conclusions.push(Conclusion::Operand(inst, operand, self.leader(operand)));
        }
    }
}
