//! Making simplified instructions, above all for what the [induction analysis](midge_analysis::Induction) finds, as
//! LLVM's `SCEVExpander` does.
//!
//! The instructions carry no flags, so they can run anywhere that their terms are defined, and are poison only if a
//! term is.

use midge_analysis::{Linear, Recurrence, Term, TripCount, is_well_defined};
use midge_ir::{BinaryOp, CastOp, Flags, Function, Int, Module, Op, Signedness, Type, Value};
use smallvec::SmallVec;

use crate::rules::Rewriter;

/// Makes simplified instructions at one place, usually the end of a preheader.
pub struct Expander<'a> {
    /// The function.
    pub function: &'a mut Function,
    module: &'a Module,
    anchor: Value,
    /// If terms are to be frozen, those that have been, each with its frozen value.
    frozen: Option<SmallVec<[(Value, Value); 4]>>,
}

impl<'a> Expander<'a> {
    /// An expander that puts its instructions before `anchor`.
    pub fn new(function: &'a mut Function, module: &'a Module, anchor: Value) -> Self {
        Self { function, module, anchor, frozen: None }
    }

    /// Makes it freeze each term once, for results that are branched on although the loop might never use the term.
    pub fn freezing(self) -> Self {
        Self { frozen: Some(SmallVec::new()), ..self }
    }

    /// Makes the expander freeze unless all of `steps` are constants. A poison step is harmless until it is first added,
    /// but its product with zero would be poison.
    pub fn freezing_for<'s>(self, steps: impl IntoIterator<Item = &'s Linear>) -> Self {
        if steps.into_iter().all(|step| step.as_constant().is_some()) { self } else { self.freezing() }
    }

    /// The value of the pure operation `op`.
    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        Rewriter::new(self.function, self.module, self.anchor).emit(op, ty)
    }

    /// Arithmetic without flags.
    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.emit(Op::binary(op, lhs, rhs), self.function.ty(lhs))
    }

    /// The same with a constant on the right, which is wrapped to the type of `lhs`.
    pub fn with_constant(&mut self, op: BinaryOp, lhs: Value, rhs: i128) -> Value {
        let rhs = self.constant(rhs, self.function.ty(lhs));
        self.binary(op, lhs, rhs)
    }

    /// `number`, wrapped to the integer type `ty`.
    pub fn constant(&mut self, number: i128, ty: Type) -> Value {
        match ty.int_width() {
            Some(width @ 65..) => self.function.constant(Int::from_big(width, &number.into())),
            _ => self.function.int(ty, number as i64),
        }
    }

    /// The integer or address `value` as the integer type `ty`: truncated, or extended as `signedness` says.
    pub fn resize(&mut self, value: Value, signedness: Signedness, ty: Type) -> Value {
        let own = self.function.ty(value);
        let op = match (own.int_width().cmp(&ty.int_width()), signedness) {
            _ if own.is_pointer() => CastOp::PtrToInt,
            (std::cmp::Ordering::Equal, _) => return value,
            (std::cmp::Ordering::Greater, _) => CastOp::Trunc,
            (_, Signedness::Signed) => CastOp::SExt,
            (_, Signedness::Unsigned) => CastOp::ZExt,
        };
        self.emit(Op::cast(op, value), ty)
    }

    /// `value`, frozen if the expander is freezing.
    pub fn leaf(&mut self, value: Value) -> Value {
        let value = self.function.resolve(value);
        let Some(frozen) =
            self.frozen.as_mut().filter(|_| !is_well_defined(self.module, self.function, value))
        else {
            return value;
        };
        frozen.iter().find(|pair| pair.0 == value).map(|pair| pair.1).unwrap_or_else(|| {
            let fixed = self.function.insert_op(self.anchor, Op::Freeze { value }, self.function.ty(value));
            frozen.push((value, fixed));
            fixed
        })
    }

    /// `sum`, wrapped to the integer type `ty`. A type wider than the sum's own makes sense only if it is exact.
    pub fn linear(&mut self, sum: &Linear, ty: Type) -> Value {
        let (added, subtracted): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            sum.terms().iter().copied().partition(|&(_, coefficient)| coefficient > 0);
        // With nothing to subtract from, the constant comes first.
        let (first, last) = if added.is_empty() { (sum.constant, 0) } else { (0, sum.constant) };
        let mut total = self.constant(first, ty);
        for (Term { value, signedness }, coefficient) in added.into_iter().chain(subtracted) {
            let (value, factor) = (self.leaf(value), self.constant(coefficient.unsigned_abs().into(), ty));
            let term = self.resize(value, signedness, ty);
            let product = self.binary(BinaryOp::Mul, term, factor);
            total = self.binary(if coefficient > 0 { BinaryOp::Add } else { BinaryOp::Sub }, total, product);
        }
        let last = self.constant(last, ty);
        self.binary(BinaryOp::Add, total, last)
    }

    /// How many times the back edge is taken, in the count's type.
    pub fn trip_count(&mut self, count: &TripCount) -> Value {
        let [stride, extra, zero] =
            [count.stride, count.extra, 0].map(|number| self.constant(number.into(), count.ty));
        let distance = self.linear(&count.distance, count.ty);
        let strides = self.binary(BinaryOp::UDiv, distance, stride);
        let trips = self.binary(BinaryOp::Add, strides, extra);
        let Some(guard) = &count.guard else { return trips };
        let (lhs, rhs) = (self.linear(&guard.lhs, count.ty), self.linear(&guard.rhs, count.ty));
        let holds = self.emit(Op::compare(guard.predicate, lhs, rhs), Type::BOOL);
        self.emit(Op::select(holds, trips, zero), count.ty)
    }

    /// The value of `recurrence` in the first iteration.
    pub fn start(&mut self, recurrence: &Recurrence) -> Value {
        let start = self.linear(&recurrence.start, self.number_type(recurrence));
        self.add_base(recurrence, start)
    }

    /// The value of `recurrence` in the iteration whose number is the unsigned integer `iteration`.
    ///
    /// With a [trip count](Self::trip_count), that is its value at the exit. If `iteration` may be zero, the expander
    /// must be [freezing for](Self::freezing_for) the step.
    pub fn value_at(&mut self, recurrence: &Recurrence, iteration: Value) -> Value {
        let ty = self.number_type(recurrence);
        let (start, step) = (self.linear(&recurrence.start, ty), self.linear(&recurrence.step, ty));
        let iteration = self.resize(iteration, Signedness::Unsigned, ty);
        let progress = self.binary(BinaryOp::Mul, iteration, step);
        let total = self.binary(BinaryOp::Add, progress, start);
        self.add_base(recurrence, total)
    }

    /// The value of `recurrence` in any `iteration`, even zero. A term of the step is frozen unless it is also in the
    /// start, which it would make poison anyway.
    pub fn value_after(mut self, recurrence: &Recurrence, iteration: Value) -> Value {
        let is_in_start = |(term, _): &(Term, i32)| {
            recurrence.start.terms().iter().any(|(other, _)| other.value == term.value)
        };
        if !recurrence.step.terms().iter().all(is_in_start) {
            let starts = recurrence.start.terms().iter().map(|(term, _)| term.value).chain(recurrence.base);
            self.frozen = Some(starts.map(|value| (value, value)).collect());
        }
        self.value_at(recurrence, iteration)
    }

    fn number_type(&self, recurrence: &Recurrence) -> Type {
        if recurrence.ty.is_pointer() { self.module.types.index_type(recurrence.ty) } else { recurrence.ty }
    }

    fn add_base(&mut self, recurrence: &Recurrence, number: Value) -> Value {
        let Some(base) = recurrence.base else { return number };
        let base = self.leaf(base);
        self.emit(
            Op::Address { flags: Flags::empty(), base, index: Some(number).into(), scale: 1, offset: 0 },
            recurrence.ty,
        )
    }
}
