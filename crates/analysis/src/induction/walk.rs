//! Finding a value's recurrence from those of its operands.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, CastOp, Flags, Function, Op, Predicate, Signedness, Type, Value};

use super::{Induction, Linear, Recurrence, Term};

/// How many values one query may look at.
const BUDGET: u32 = 64;
/// How many blocks above the latch are searched for a test that keeps a counter from wrapping.
const NEAREST_TESTS: usize = 16;

/// In what sense a recurrence must equal its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Wrapping,
    Exact(Signedness),
}

impl Reading {
    /// Whether an operation with these flags is the same over the integers, as far as this reading cares.
    fn accepts(self, flags: Flags) -> bool {
        match self {
            Self::Wrapping => true,
            Self::Exact(signedness) => flags.contains(Flags::no_wrap(signedness)),
        }
    }

    fn signedness(self) -> Signedness {
        match self {
            Self::Wrapping => Unsigned,
            Self::Exact(signedness) => signedness,
        }
    }
}

/// One query.
pub(super) struct Walk<'a> {
    induction: &'a Induction<'a>,
    function: &'a Function,
    budget: u32,
    /// The phi whose step is being computed. Meanwhile it is treated as an opaque term.
    counter: Option<Value>,
}

impl<'a> Walk<'a> {
    pub fn new(induction: &'a Induction<'a>, function: &'a Function) -> Self {
        Self { induction, function, budget: BUDGET, counter: None }
    }

    pub fn read(&mut self, value: Value, reading: Reading) -> Option<Recurrence> {
        let value = self.function.resolve(value);
        let (ty, types) = (self.function.ty(value), &self.induction.module.types);
        let is_plain_pointer = || {
            ty == Type::POINTER
                && reading != Reading::Exact(Signed)
                && types.layout().pointer(0).integral
                && types.index_type(ty).int_width() == Some(types.scalar_bits(ty))
        };
        if !(ty.is_int() || is_plain_pointer()) || types.scalar_bits(ty) > 64 {
            return None;
        }
        if self.counter == Some(value) {
            return Some(self.opaque(value, reading));
        }
        let can_stand_alone = self.induction.is_invariant(self.function, value)
            && !matches!(self.function.op(value), Op::Undef | Op::Poison);
        match self.take_apart(value, reading) {
            Some(found) => Some(Recurrence { ty, ..found }),
            None => can_stand_alone.then(|| self.opaque(value, reading)),
        }
    }

    fn opaque(&self, value: Value, reading: Reading) -> Recurrence {
        let (ty, step) = (self.function.ty(value), Linear::default());
        if ty.is_pointer() {
            return Recurrence { ty, base: Some(value), start: Linear::default(), step };
        }
        Recurrence { ty, base: None, start: Term { value, signedness: reading.signedness() }.into(), step }
    }

    fn take_apart(&mut self, value: Value, reading: Reading) -> Option<Recurrence> {
        let function = self.function;
        if let Op::Int(word) = *function.op(value) {
            let number = match reading {
                Reading::Exact(Unsigned) => word.get().into(),
                _ => i128::from(function.as_int(value)?.to_i64()?),
            };
            return Some(Recurrence {
                ty: function.ty(value),
                base: None,
                start: number.into(),
                step: 0.into(),
            });
        }
        self.budget = self.budget.checked_sub(1)?;
        match *function.op(value) {
            Op::Binary { op, flags, lhs, rhs } => self.arithmetic(op, flags, lhs, rhs, reading),
            Op::Cast { op, flags, value: from } => {
                self.conversion(op, flags, from, function.ty(value), reading)
            }
            Op::Address { flags, base, index, scale, offset } => {
                let index_reading = match reading {
                    Reading::Wrapping => reading,
                    _ if flags.contains(Flags::NSW) => Reading::Exact(Signed),
                    _ if flags.contains(Flags::NUW) && offset >= 0 => reading,
                    _ => return None,
                };
                let mut address = self.read(base, reading)?;
                address.start = address.start.offset(offset.into());
                match index.expand() {
                    Some(index) => address.plus_times(scale.into(), &self.read(index, index_reading)?),
                    None => Some(address),
                }
            }
            Op::Phi { .. } if function.block_of(value) == Some(self.induction.header()) => {
                self.phi(value, reading)
            }
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        lhs: Value,
        rhs: Value,
        reading: Reading,
    ) -> Option<Recurrence> {
        let (op, flags) = match op {
            BinaryOp::Or if flags.contains(Flags::DISJOINT) => (BinaryOp::Add, Flags::NO_WRAP),
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl => (op, flags),
            _ => return None,
        };
        let left = reading.accepts(flags).then(|| self.read(lhs, reading))??;
        if op == BinaryOp::Shl {
            let amount = self.function.as_u64(self.function.resolve(rhs)).filter(|&amount| amount < 64)?;
            return left.times(&(1 << amount).into());
        }
        let right = self.read(rhs, reading)?;
        // The counter's own term varies, though its step is not known yet.
        let is_factor = |side: &Recurrence| side.is_invariant() && !self.mentions_counter(&side.start);
        match op {
            BinaryOp::Add => left.plus_times(1, &right),
            BinaryOp::Sub => left.plus_times(-1, &right),
            _ if is_factor(&right) => left.times(&right.start),
            _ if is_factor(&left) => right.times(&left.start),
            _ => None,
        }
    }

    fn conversion(
        &mut self,
        op: CastOp,
        flags: Flags,
        from: Value,
        to: Type,
        reading: Reading,
    ) -> Option<Recurrence> {
        match op {
            CastOp::ZExt if flags.contains(Flags::NON_NEGATIVE) => {
                self.read(from, Reading::Exact(Signed)).or_else(|| self.read(from, Reading::Exact(Unsigned)))
            }
            CastOp::ZExt => self.read(from, Reading::Exact(Unsigned)),
            CastOp::SExt if reading != Reading::Exact(Unsigned) => self.read(from, Reading::Exact(Signed)),
            CastOp::Trunc if reading.accepts(flags) => self.read(from, reading),
            CastOp::PtrToInt if to == self.induction.module.types.index_type(Type::POINTER) => {
                let address = self.read(from, reading)?;
                Some(Recurrence { base: None, start: address.first()?, ..address })
            }
            _ => None,
        }
    }

    fn mentions_counter(&self, sum: &Linear) -> bool {
        sum.terms().iter().any(|(term, _)| Some(term.value) == self.counter)
    }

    fn phi(&mut self, phi: Value, reading: Reading) -> Option<Recurrence> {
        if self.counter.is_some() {
            return None;
        }
        let step = self.step(phi, reading).or_else(|| {
            let Reading::Exact(signedness) = reading else { return None };
            let width = self.induction.module.types.scalar_bits(self.function.ty(phi));
            let step = self.step(phi, Reading::Wrapping)?.wrapped(self.function, width);
            self.is_stopped_in_time(phi, step.as_constant()?, signedness).then_some(step)
        })?;
        let (start, _) = self.induction.start_and_next(self.function, phi);
        Some(Recurrence { step, ..self.read(start, reading)? })
    }

    /// The invariant amount by which the next value of `phi` exceeds `phi`.
    fn step(&mut self, phi: Value, reading: Reading) -> Option<Linear> {
        let (_, next) = self.induction.start_and_next(self.function, phi);
        self.counter = Some(phi);
        let own = self.opaque(phi, reading);
        let step = self.read(next, reading).filter(|next| next.base == own.base);
        let step =
            step.and_then(|next| next.start.minus(&own.start)).filter(|step| !self.mentions_counter(step));
        self.counter = None;
        step
    }

    /// Whether a test ends the loop before `phi`, which moves by one, can wrap.
    fn is_stopped_in_time(&self, phi: Value, step: i128, signedness: Signedness) -> bool {
        let (induction, function) = (self.induction, self.function);
        let short_of = match step {
            1 => Predicate::Ult.with_signedness(signedness),
            -1 => Predicate::Ugt.with_signedness(signedness),
            _ => return false,
        };
        let (start, next) = induction.start_and_next(function, phi);
        let above = std::iter::successors(Some(induction.latch), |&block| {
            induction.dominators.parent(block).filter(|_| block != induction.header())
        });
        let tests = above.take(NEAREST_TESTS).filter_map(|block| induction.exit_test(function, block));
        tests.flat_map(|test| [test, test.swapped()]).any(|test| {
            let starts_so = |predicate: Predicate| {
                induction.is_invariant(function, test.rhs)
                    && induction.compares_on_entry(
                        function,
                        predicate.with_signedness(signedness),
                        start,
                        test.rhs,
                    )
            };
            match test.stays {
                stays if stays == short_of => test.lhs == phi || test.lhs == next && starts_so(short_of),
                Predicate::Ne if test.lhs == phi => starts_so(short_of.swapped().negated()),
                Predicate::Ne => test.lhs == next && starts_so(short_of),
                _ => false,
            }
        })
    }
}
