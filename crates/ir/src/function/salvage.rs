//! Salvage: a debug record whose value has gone is rewritten in terms of that value's operands.
//!
//! [`Function::remove`] sets aside what each simple instruction computed. The next sweep replaces each mention of one
//! by its operands and the [`DebugStep`]s that redo it, so no pass has to think of this.
//!
//! Time: O(log) for each operand, since only so many instructions are undone for one record.

use smallvec::{SmallVec, smallvec};

use crate::{
    BinaryOp, CastOp, DebugOperand, DebugRecord, DebugStep, Function, Op, RecordKind, Signedness, Type, Value,
};

/// How many removed instructions one record may be rewritten through.
const MOST_UNDONE: usize = 8;
/// The most operands and steps that a record may have.
const LONGEST: usize = 24;

const LOW_BIT: DebugStep = DebugStep::Extend { bits: 1, signedness: Signedness::Unsigned };

type Formula = SmallVec<[DebugOperand; 8]>;

/// What the instructions that were removed since the last sweep did.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Remains(Vec<(Value, Op)>);

impl Remains {
    #[inline]
    pub fn keep(&mut self, inst: Value, op: Op) {
        if op.is_pure() {
            self.0.push((inst, op));
        }
    }

    /// Makes them ready for [`Function::salvage`].
    pub fn sorted(mut self) -> Self {
        self.0.sort_unstable_by_key(|&(inst, _)| inst);
        self
    }

    fn of(&self, inst: Value) -> Option<Op> {
        self.0.binary_search_by_key(&inst, |&(inst, _)| inst).ok().map(|at| self.0[at].1)
    }
}

/// The width of a type that a debugger can compute with.
fn width(ty: Type) -> Option<u8> {
    if ty.is_pointer() { Some(64) } else { ty.int_width().filter(|&bits| bits <= 64).map(|bits| bits as u8) }
}

impl Function {
    /// Makes `record` mention only values that still exist.
    pub(super) fn salvage(&self, record: &mut DebugRecord, remains: &Remains) {
        let may_compute = !record.is_list && matches!(record.kind, RecordKind::Value | RecordKind::Declare);
        let (mut at, mut undone) = (0, 0);
        while let Some(operand) = record.operands.get(at) {
            if let DebugOperand::Value(value) = *operand
                && !self.op(value).is_instruction()
            {
                let value = self.resolve(value);
                let op = remains.of(value).filter(|_| may_compute && undone < MOST_UNDONE);
                if let Some(formula) = op.and_then(|op| self.formula(op, self.ty(value))) {
                    // A debugger reads a whole byte of a truth value.
                    let is_bit = self.ty(value) == Type::BOOL && at + 1 == record.operands.len();
                    record.operands.extend(is_bit.then_some(DebugOperand::Step(LOW_BIT)));
                    record.operands.remove(at);
                    record.operands.insert_many(at, formula);
                    undone += 1;
                    continue;
                }
                record.operands[at] = self.debug_operand(value);
            }
            at += 1;
        }
        if may_compute && record.operands.len() > 1 {
            join_offsets(&mut record.operands);
            if record.operands.len() > LONGEST || record.operands.contains(&DebugOperand::Gone) {
                record.operands = [DebugOperand::Gone].into();
            }
        }
    }

    /// How to compute `op`, whose result has type `ty`.
    fn formula(&self, op: Op, ty: Type) -> Option<Formula> {
        let step = DebugOperand::Step;
        let own = |value| DebugOperand::Value(value);
        let number = |value| self.as_int(self.resolve(value))?.to_i64();
        let operand = |value| number(value).map_or(own(value), |number| step(DebugStep::Number(number)));
        // Only an operand's own bits are reliable, so whatever looks at higher ones must first be given them.
        let extended = |operand, value, signedness| {
            let bits = width(self.ty(value))?;
            let extension = (bits < 64).then_some(step(DebugStep::Extend { bits, signedness }));
            Some(Formula::from_iter(std::iter::once(operand).chain(extension)))
        };
        let both = |lhs, rhs, signedness, last| {
            let mut formula = extended(own(lhs), lhs, signedness)?;
            match number(rhs).filter(|&number| number >= 0) {
                Some(_) => formula.push(operand(rhs)),
                None => formula.extend(extended(operand(rhs), rhs, signedness)?),
            }
            formula.push(step(last));
            Some(formula)
        };
        if let Op::Freeze { value } | Op::Cast { op: CastOp::Bitcast, value, .. } = op {
            return Some(smallvec![own(value)]);
        }
        width(ty)?;
        match op {
            Op::Cast { op: CastOp::ZExt | CastOp::IntToPtr, value, .. } => {
                extended(own(value), value, Signedness::Unsigned)
            }
            Op::Cast { op: CastOp::SExt, value, .. } => extended(own(value), value, Signedness::Signed),
            Op::Cast { op: CastOp::Trunc | CastOp::PtrToInt, value, .. } => {
                width(self.ty(value)).map(|_| smallvec![own(value)])
            }
            Op::Address { base, index, scale, offset, .. } => {
                let mut formula = smallvec![own(base)];
                if let Some(index) = index.expand() {
                    let scaling = [DebugStep::Number(scale.into()), DebugStep::Binary(BinaryOp::Mul)];
                    let steps = scaling.into_iter().filter(|_| scale != 1);
                    let steps = steps.chain([DebugStep::Binary(BinaryOp::Add)]).map(step);
                    Formula::extend(&mut formula, std::iter::once(operand(index)).chain(steps));
                }
                formula.extend((offset != 0).then_some(step(DebugStep::Offset(offset.into()))));
                Some(formula)
            }
            Op::Binary { op: BinaryOp::Add, lhs, rhs, .. } if let Some(offset) = number(rhs) => {
                Some(smallvec![own(lhs), step(DebugStep::Offset(offset))])
            }
            Op::Binary { op, lhs, rhs, .. } => match op {
                BinaryOp::Add
                | BinaryOp::Sub
                | BinaryOp::Mul
                | BinaryOp::And
                | BinaryOp::Or
                | BinaryOp::Xor => Some(smallvec![own(lhs), operand(rhs), step(DebugStep::Binary(op))]),
                BinaryOp::Shl | BinaryOp::LShr | BinaryOp::URem => {
                    both(lhs, rhs, Signedness::Unsigned, DebugStep::Binary(op))
                }
                BinaryOp::AShr | BinaryOp::SDiv => both(lhs, rhs, Signedness::Signed, DebugStep::Binary(op)),
                _ => None,
            },
            // A debugger compares as signed, which is right for an unsigned order only if there is a bit to spare.
            Op::Compare { predicate, lhs, rhs, .. } => {
                let signedness = predicate.signedness();
                let is_safe =
                    predicate.is_equality() || signedness == Signedness::Signed || width(self.ty(lhs))? < 64;
                let compare = DebugStep::Compare(predicate.with_signedness(Signedness::Signed));
                both(lhs, rhs, signedness, compare).filter(|_| is_safe)
            }
            _ => None,
        }
    }
}

/// Turns each run of offsets into one.
fn join_offsets(operands: &mut SmallVec<[DebugOperand; 1]>) {
    operands.dedup_by(|later, earlier| match (later, earlier) {
        (DebugOperand::Step(DebugStep::Offset(more)), DebugOperand::Step(DebugStep::Offset(total))) => {
            *total = total.wrapping_add(*more);
            true
        }
        _ => false,
    });
}
