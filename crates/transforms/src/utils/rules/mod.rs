//! The algebraic rules: local rewrites of pure operations into simpler or more canonical ones.
//!
//! A rule is a `match` arm that looks at an operation and at how its operands are defined. It ends in
//! `self.is(value)` or `self.becomes(op)`, which can record the line that they were called from; the tests use
//! that to check each rule exhaustively, and to see that none is missed.
//!
//! A rule must not make more instructions than it is sure to replace. A late rule may ask for use counts to be sure of more.
//! Since an operand may be `undef`, a rule must not use one more often than before. Constants go on the right, subtracting
//! one becomes adding, and comparisons with one are strict.

mod address;
mod aggregate;
mod arithmetic;
mod bitwise;
mod bound_idioms;
mod case_idioms;
mod cases;
mod cast;
mod compare;
mod demanded;
mod factor_idioms;
mod float;
mod intrinsic;
mod lanes;
mod logic;
mod mask_idioms;
mod range_idioms;
mod select;
mod select_idioms;
mod sum_idioms;
mod sums;
mod vector;

use std::cell::OnceCell;
use std::panic::Location;

use midge_analysis::UseCounts;
use midge_ir::{
    BinaryOp, CastOp, Constant, ConstantKind, Flags, Function, Int, Module, Op, Predicate, Type, Value, eval,
};

use range_idioms::Conjunction;

/// How many rules may apply to one operation in a row, and how deeply rules may make new operations.
const ROUNDS: usize = 8;
const DEPTH: u32 = 4;

/// The result of rewriting an operation.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rewrite {
    /// It is this existing value.
    Value(Value),
    /// It is this operation, of the same type.
    Op(Op),
}

/// What a rule gives if it applies.
type Outcome = Option<Rewrite>;

fn holds(predicate: Predicate, lhs: &Int, rhs: &Int) -> bool {
    predicate.accepts(lhs.compare(rhs, predicate.signedness()))
}

fn is_integer_arithmetic(op: &Op) -> bool {
    matches!(op, Op::Binary { op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl, .. })
}

/// Applies the rules to operations that stand, or would stand, at one place in a function.
pub struct Rewriter<'a> {
    function: &'a mut Function,
    module: &'a Module,
    /// New instructions go just before this one.
    anchor: Value,
    /// The type of the operation being rewritten.
    ty: Type,
    depth: u32,
    uses: Option<&'a OnceCell<UseCounts>>,
    trace: Option<&'a mut Vec<&'static Location<'static>>>,
}

impl<'a> Rewriter<'a> {
    /// A rewriter that puts the instructions that it needs before `anchor`.
    #[inline]
    pub fn new(function: &'a mut Function, module: &'a Module, anchor: Value) -> Self {
        Self { function, module, anchor, ty: Type::VOID, depth: 0, uses: None, trace: None }
    }

    /// Lets the rules count uses, in `uses`, when the first of them needs to. Counts that edits have made stale cost only speed.
    pub fn counting(self, uses: &'a OnceCell<UseCounts>) -> Self {
        Self { uses: Some(uses), ..self }
    }

    /// Makes the rewriter note in `trace` where each rule that applies is written.
    pub fn traced(self, trace: &'a mut Vec<&'static Location<'static>>) -> Self {
        Self { trace: Some(trace), ..self }
    }

    /// The simplest known form of the pure operation `op` of type `ty`.
    #[inline]
    pub fn simplify(&mut self, mut op: Op, ty: Type) -> Rewrite {
        for _ in 0..ROUNDS {
            self.ty = ty;
            match self.step(op) {
                Some(Rewrite::Op(simpler)) => op = simpler,
                Some(value) => return value,
                None => break,
            }
        }
        Rewrite::Op(op)
    }

    /// What the *late* rules make of the instruction at the anchor. Their results hide comparisons from jump threading and
    /// from the prover, so [`Self::simplify`] does not apply them.
    #[inline]
    pub fn recognise_idiom(&mut self) -> Option<Rewrite> {
        self.ty = self.function.ty(self.anchor);
        match (self.op(self.anchor), self.ty.int_width()?) {
            (
                Op::Compare { predicate: Predicate::Ne, lhs, rhs, .. }
                | Op::Binary { op: BinaryOp::Xor, lhs, rhs, .. },
                _,
            ) if self.function.ty(lhs) == Type::BOOL => self.compare_signs(lhs, rhs),
            (Op::Compare { predicate, lhs, rhs, .. }, _) => {
                self.bound_operand(predicate, lhs, rhs).or_else(|| self.bound_limited(predicate, lhs, rhs))
            }
            (op, 1) => {
                let conjunction = Conjunction::of(self.function, op)?;
                self.range_idiom(conjunction).or_else(|| self.mask_idiom(conjunction))
            }
            (whole @ Op::Binary { op, lhs, rhs, .. }, _) => self
                .reassociate(whole)
                .or_else(|| self.factor(op, [lhs, rhs]))
                .or_else(|| (op == BinaryOp::And).then(|| self.join_masks(lhs, rhs))?)
                .or_else(|| self.three_way(whole)),
            (whole @ Op::Select { condition, if_true, if_false, .. }, _) => self
                .select_idiom(condition, if_true, if_false)
                .or_else(|| self.merge_cases(condition, if_true, if_false))
                .or_else(|| self.copy_bit(condition, if_true, if_false))
                .or_else(|| self.three_way(whole)),
            _ => None,
        }
    }

    /// The value of `op`, for which an instruction is made if need be.
    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        let outer = self.ty;
        self.depth += 1;
        let rewrite = if self.depth < DEPTH { self.simplify(op, ty) } else { Rewrite::Op(op) };
        (self.ty, self.depth) = (outer, self.depth - 1);
        match rewrite {
            Rewrite::Value(value) => value,
            Rewrite::Op(op) => self.insert(op, ty),
        }
    }

    /// Makes an instruction for `op` just as it is.
    fn insert(&mut self, op: Op, ty: Type) -> Value {
        self.function.insert_op(self.anchor, op, ty)
    }

    /// Whether `value` is known to go when the operation that is being rewritten no longer uses it.
    fn has_one_use(&self, value: Value) -> bool {
        self.uses.is_some_and(|uses| uses.get_or_init(|| UseCounts::new(self.function))[value] <= 1)
    }

    fn step(&mut self, op: Op) -> Outcome {
        let mut all_constant = true;
        op.visit_inline(|operand| all_constant &= self.function.op(operand).is_constant());
        // Poison would be right for an overflow, but C programs that have one expect the wrapped value.
        if all_constant
            && let wrapping =
                if is_integer_arithmetic(&op) { op.with_flags(op.flags() - Flags::NO_WRAP) } else { op }
            && let Some(constant) =
                eval::fold(&self.module.types, &wrapping, self.ty, |value| self.function.as_constant(value))
        {
            return Some(Rewrite::Value(self.function.constant(constant)));
        }
        match op {
            Op::Binary { op, flags, lhs, rhs } => self.binary(op, flags, lhs, rhs),
            Op::Negate { value, .. } => self.negate(value),
            Op::Compare { predicate, flags, lhs, rhs } => self.compare(predicate, flags, lhs, rhs),
            Op::FloatCompare { predicate, flags, lhs, rhs } => self.float_compare(predicate, flags, lhs, rhs),
            Op::Cast { op, flags, value } => self.cast(op, flags, value),
            Op::Freeze { value } => self.freeze(value),
            Op::Select { flags, condition, if_true, if_false } => {
                self.select(flags, condition, if_true, if_false)
            }
            Op::Intrinsic { intrinsic, flags, arguments } => self.intrinsic(intrinsic, flags, arguments),
            Op::Address { flags, base, index, scale, offset } => {
                self.address(flags, base, index.expand(), scale, offset)
            }
            Op::ExtractValue { aggregate, index } => self.extract_value(aggregate, index),
            Op::InsertValue { aggregate, element, index } => self.insert_value(aggregate, element, index),
            Op::ExtractElement { vector, index } => self.extract_element(vector, index),
            Op::InsertElement { vector, index, .. } => self.insert_element(op, vector, index),
            Op::Shuffle { .. } => self.shuffle(op),
            _ => None,
        }
    }

    #[track_caller]
    #[inline]
    fn apply(&mut self, rewrite: Rewrite) -> Outcome {
        if let Some(trace) = &mut self.trace {
            trace.push(Location::caller());
        }
        Some(rewrite)
    }

    /// Ends a rule: the operation is `value`.
    #[track_caller]
    #[inline]
    fn is(&mut self, value: Value) -> Outcome {
        self.apply(Rewrite::Value(self.function.resolve(value)))
    }

    /// Ends a rule: the operation is a constant.
    #[track_caller]
    fn is_constant(&mut self, constant: impl Into<Constant>) -> Outcome {
        let value = self.function.constant(constant);
        self.is(value)
    }

    /// Ends a rule: the operation is `op`.
    #[track_caller]
    #[inline]
    fn becomes(&mut self, op: Op) -> Outcome {
        self.apply(Rewrite::Op(op))
    }

    /// Ends a rule: the operation is `op` of `lhs` and the constant `rhs`.
    #[track_caller]
    fn becomes_binary(&mut self, op: BinaryOp, flags: Flags, lhs: Value, rhs: Int) -> Outcome {
        let rhs = self.function.constant(rhs);
        self.becomes(Op::Binary { op, flags: flags & op.allowed_flags(), lhs, rhs })
    }

    #[inline]
    fn op(&self, value: Value) -> Op {
        *self.function.op(value)
    }

    #[inline]
    fn int(&self, value: Value) -> Option<Int> {
        self.function.as_int(value)
    }

    /// The scalar constant that `value` is, or has in every lane.
    fn uniform(&self, value: Value) -> Option<Constant> {
        let constant = self.function.as_constant(value)?;
        Some(match constant.kind {
            ConstantKind::Splat(lane) => Constant::clone(&lane),
            ConstantKind::Zero => Constant::zero(self.module.types.lane(constant.ty)),
            _ => constant,
        })
    }

    /// The operation, flags, left operand and constant right operand of `value`.
    #[inline]
    fn with_constant(&self, value: Value) -> Option<(BinaryOp, Flags, Value, Int)> {
        let Op::Binary { op, flags, lhs, rhs } = self.op(value) else { return None };
        Some((op, flags, lhs, self.int(rhs)?))
    }

    /// What `value` is the bitwise complement of.
    #[inline]
    fn complement_of(&self, value: Value) -> Option<Value> {
        match self.with_constant(value)? {
            (BinaryOp::Xor, _, inner, mask) if mask.is_all_ones() => Some(inner),
            _ => None,
        }
    }

    /// The condition of `value`, and the two constants that it chooses between.
    #[inline]
    fn choice_of_constants(&self, value: Value) -> Option<(Value, Int, Int)> {
        match self.op(value) {
            Op::Select { condition, if_true, if_false, .. } => {
                Some((condition, self.int(if_true)?, self.int(if_false)?))
            }
            _ => None,
        }
    }

    fn choose(&mut self, condition: Value, if_true: Int, if_false: Int) -> Op {
        Op::select(condition, self.function.constant(if_true), self.function.constant(if_false))
    }

    /// The complement of the scalar `value`.
    fn not(&mut self, value: Value) -> Op {
        Op::binary(BinaryOp::Xor, value, self.function.int(self.function.ty(value), -1))
    }

    /// `value` as the current integer type: truncated, or else extended by `extend`.
    fn resized(&self, value: Value, extend: CastOp) -> Op {
        match self.function.ty(value).int_width().cmp(&self.ty.int_width()) {
            std::cmp::Ordering::Less => Op::cast(extend, value),
            std::cmp::Ordering::Equal => Op::cast(CastOp::Bitcast, value),
            std::cmp::Ordering::Greater => Op::cast(CastOp::Trunc, value),
        }
    }

    /// The bits that the scalar integer `value` may have set.
    fn possible_bits(&self, value: Value) -> Option<Int> {
        let width = self.function.ty(value).int_width()?;
        Some(Int::signed(width, midge_analysis::possible_bits(self.module, self.function, value) as i64))
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.possible_bits(value).is_some_and(|bits| !bits.is_negative())
    }
}
