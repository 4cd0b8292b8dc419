//! `getelementptr`, as an instruction and as a constant, turned into byte arithmetic.
//!
//! Each variable index makes one link of a chain, and takes in the constant steps after it. The
//! addresses between links are all ones that the original passes through, so its flags carry over.
//! Only constant steps before the first variable index change places; see [`reordered`].

use midge_ir::eval::aggregate;
use midge_ir::{
    BinaryOp, CastOp, Compound, Constant, ConstantKind, ExpressionOp, Flags, Int, Module, Op, Signedness,
    Type, Types, Value,
};

use super::{Builder, Result, Term, expression, fault, show};

/// An index of a `getelementptr`.
#[derive(Clone, Copy)]
pub enum Index {
    /// A number, or a vector that has it in every lane.
    Number(i64),
    Value(Value),
}

impl Index {
    /// The number whose low `width` bits are those of `bits`.
    #[inline]
    pub fn number(bits: i64, width: u32) -> Self {
        Self::Number(wrap(bits.into(), width) as i64)
    }

    /// The number that `term` is, if it is one.
    #[inline]
    pub fn of(term: &Term) -> Option<Self> {
        uniform_index(term.as_constant()?).map(Self::Number)
    }
}

/// A `getelementptr` that has taken some of its indices.
pub struct Chain {
    walk: Walk,
    link: Link,
    flags: Flags,
    index_type: Type,
}

/// The types that a `getelementptr` has come to.
struct Walk {
    /// What the address leads to.
    pointee: Type,
    /// The type of the address.
    result: Type,
    is_first: bool,
}

/// How far one index moves an address.
enum Step {
    /// To a field at this offset.
    Field(u64),
    /// By this many bytes for each unit.
    Stride(u64),
    /// By this many bytes, times `vscale`, for each unit.
    Scalable(u64),
}

/// The link of a chain that is being put together.
struct Link {
    base: Value,
    flags: Flags,
    index: Option<(Value, u32)>,
    offset: i128,
}

/// The flags that still hold when a constant step of `offset` moves from before an index step to after it.
///
/// With `nuw` beside `nusw` no step is negative, so the new address between them lies between the old ends.
fn reordered(flags: Flags, offset: i128) -> Flags {
    if offset == 0 || (offset > 0 && flags.contains(Flags::NUW)) { flags } else { flags & Flags::NUW }
}

/// `value` as a signed number of `width` bits.
fn wrap(value: i128, width: u32) -> i128 {
    let spare = 128u32.saturating_sub(width);
    value << spare >> spare
}

/// The size of a scalable vector, or of an array of them, when `vscale` is one.
fn least_size(types: &Types, ty: Type) -> Option<u64> {
    match *types.compound(ty)? {
        Compound::Vector(vector) => types.size(types.vector(vector.element, vector.lanes)),
        Compound::Array { element, length } => least_size(types, element)?.checked_mul(length),
        _ => None,
    }
}

/// The value of a constant index, or of all its lanes if they are equal.
fn uniform_index(index: &Constant) -> Option<i64> {
    match &index.kind {
        ConstantKind::Zero => Some(0),
        ConstantKind::Splat(lane) => lane.as_int()?.to_i64(),
        _ => index.as_int()?.to_i64(),
    }
}

/// Whether `constant`, or one of its lanes, is an expression.
fn is_symbolic(constant: &Constant) -> bool {
    match &constant.kind {
        ConstantKind::Aggregate(lanes) => lanes.iter().any(is_symbolic),
        ConstantKind::Splat(lane) => is_symbolic(lane),
        kind => matches!(kind, ConstantKind::Expression(_)),
    }
}

impl Walk {
    /// Starts from a base of type `base`, which stands at `at`.
    #[inline]
    fn new(types: &Types, at: usize, pointee: Type, base: Type) -> Result<Self> {
        if !types.lane(base).is_pointer() {
            return Err(fault(at, "the base of an address must be a pointer"));
        }
        Ok(Self { pointee, result: base, is_first: true })
    }

    /// Takes the index at `at`, which has type `ty` and may be a known number.
    #[inline(always)]
    fn step(&mut self, module: &Module, at: usize, ty: Type, index: Option<i64>) -> Result<Step> {
        let types = &module.types;
        if !ty.is_int() {
            let stepped = types.with_lane(ty, types.lane(self.result));
            if !types.lane(ty).is_int() || (self.result.is_vector() && self.result != stepped) {
                return Err(fault(at, format!("{} cannot be an index here", show(module, ty))));
            }
            self.result = stepped;
        }
        let outer = self.pointee;
        let element = match types.compound(outer) {
            _ if std::mem::take(&mut self.is_first) => outer,
            Some(&Compound::Array { element, .. }) => element,
            Some(Compound::Vector(vector)) => vector.element,
            _ => {
                let field = index.and_then(|index| types.member(outer, index as u64));
                let missing = || fault(at, format!("this index names no member of {}", show(module, outer)));
                let (field, offset) = field.ok_or_else(missing)?;
                self.pointee = field;
                return Ok(Step::Field(offset));
            }
        };
        self.pointee = element;
        let step =
            types.size(element).map(Step::Stride).or_else(|| least_size(types, element).map(Step::Scalable));
        step.ok_or_else(|| fault(at, format!("{} has no size to step by", show(module, element))))
    }
}

/// The type of the `getelementptr` over `source` at `at`, and its value if a constant can express that.
pub fn constant_address(
    module: &Module,
    at: usize,
    source: Type,
    operands: &[Term],
) -> Result<(Type, Option<Constant>)> {
    let types = &module.types;
    let (base, indices) = operands.split_first().ok_or_else(|| fault(at, "this address has no base"))?;
    let mut walk = Walk::new(types, at, source, base.ty())?;
    let (mut address, mut has_symbolic_index) = (base.as_constant().cloned(), false);
    for term in indices {
        let step = walk.step(module, at, term.ty(), term.as_constant().and_then(uniform_index))?;
        address = address.zip(term.as_constant()).and_then(|(address, index)| match step {
            // Each symbolic index makes the expression deeper, so only one is allowed.
            _ if is_symbolic(index) && std::mem::replace(&mut has_symbolic_index, true) => None,
            Step::Field(offset) => moved(types, address, walk.result, &Int::new(64, offset).into(), 1),
            Step::Stride(stride) => moved(types, address, walk.result, index, stride),
            Step::Scalable(_) => None,
        });
    }
    Ok((walk.result, address))
}

/// `base + index × stride`, which has type `ty`, if a constant can say that.
fn moved(types: &Types, base: Constant, ty: Type, index: &Constant, stride: u64) -> Option<Constant> {
    if ty.is_vector() {
        let lane = |whole: &Constant, at| {
            if whole.ty.is_vector() { whole.member(types, at) } else { Some(whole.clone()) }
        };
        let has_lanes = |constant: &Constant| matches!(constant.kind, ConstantKind::Aggregate(_));
        // An expression that was copied into each lane could double in size at each level of nesting.
        if has_lanes(&base) != has_lanes(index) && is_symbolic(if has_lanes(index) { &base } else { index }) {
            return None;
        }
        let count = if has_lanes(&base) || has_lanes(index) { types.member_count(ty)? } else { 1 };
        let lanes =
            (0..count).map(|at| moved(types, lane(&base, at)?, types.lane(ty), &lane(index, at)?, stride));
        return Some(aggregate(types, ty, lanes.collect::<Option<_>>()?));
    }
    let width = types.index_type(ty).int_width()?;
    let bytes = match &index.kind {
        ConstantKind::Int(int) => int.resize(width, Signedness::Signed).mul(&Int::new(width, stride)),
        ConstantKind::Poison => return Some(Constant::poison(ty)),
        ConstantKind::Undef => return Some(base),
        _ => return (stride == 1).then(|| expression(ty, ExpressionOp::Offset, [base, index.clone()])),
    };
    Some(match &base.kind {
        _ if bytes.is_zero() => base,
        &ConstantKind::Global { global, offset } if let Some(offset) = bytes.offset(offset).to_i64() => {
            Constant { ty, kind: ConstantKind::Global { global, offset } }
        }
        ConstantKind::Expression(inner)
            if inner.op == ExpressionOp::Offset
                && let Some(earlier) = inner.operands[1].as_int() =>
        {
            return moved(types, inner.operands[0].clone(), ty, &earlier.add(&bytes).into(), 1);
        }
        _ => expression(ty, ExpressionOp::Offset, [base, bytes.into()]),
    })
}

impl Builder<'_> {
    /// Starts a `getelementptr` over `source`, whose base stands at `at`.
    #[inline(always)]
    pub fn start_address(&self, at: usize, flags: Flags, source: Type, base: Value) -> Result<Chain> {
        let (types, ty) = (&self.module.types, self.function.ty(base));
        let (walk, link) = (Walk::new(types, at, source, ty)?, Link { base, flags, index: None, offset: 0 });
        Ok(Chain { walk, link, flags, index_type: types.index_type(ty) })
    }

    /// Takes the index at `at`, of type `ty`. Each link that is complete is emitted.
    #[inline(always)]
    pub fn add_index(&mut self, chain: &mut Chain, at: usize, ty: Type, index: Index) -> Result<()> {
        let Chain { walk, link, flags, index_type } = chain;
        let number = if let Index::Number(number) = index { Some(number) } else { None };
        match (walk.step(self.module, at, ty, number)?, index) {
            (Step::Field(offset), _) => link.offset = link.offset.wrapping_add(offset.into()),
            (Step::Stride(0), _) | (_, Index::Number(0)) => {}
            (Step::Stride(stride), Index::Number(count)) => {
                link.offset = link.offset.wrapping_add(i128::from(count) * i128::from(stride));
            }
            (step, _) => {
                let index = match index {
                    Index::Value(value) => value,
                    Index::Number(count) => self.function.int(*index_type, count),
                };
                let scaled = self.scaled_index(index, *index_type, step);
                self.extend_link(link, *flags, scaled);
            }
        }
        Ok(())
    }

    /// The last link of `chain`, and its type.
    #[inline(always)]
    pub fn end_address(&mut self, Chain { walk, mut link, flags, index_type }: Chain) -> (Op, Type) {
        if walk.result.is_vector() && !self.link_type(&link).is_vector() {
            // The vector indices have all been folded, and something must still spread the address over the lanes.
            let zeros = self.function.zero(self.module.types.with_lane(walk.result, index_type));
            self.extend_link(&mut link, flags, (zeros, 1));
        }
        (self.link_op(link, flags), walk.result)
    }

    /// `index` in the index type, and a scale for it. What the scale cannot hold is multiplied in.
    fn scaled_index(&mut self, mut index: Value, index_type: Type, step: Step) -> (Value, u32) {
        let types = &self.module.types;
        let written = self.function.ty(index);
        let ty = types.with_lane(written, index_type);
        if written != ty {
            let is_narrower = types.lane(written).int_width() < index_type.int_width();
            index = self.emit(Op::cast(if is_narrower { CastOp::SExt } else { CastOp::Trunc }, index), ty);
        }
        let (Step::Field(stride) | Step::Stride(stride) | Step::Scalable(stride)) = step;
        if let Step::Scalable(_) = step {
            let vscale = self.vscale(index_type);
            index = self.multiply(index, vscale);
        }
        match stride.try_into() {
            Ok(scale @ 1..) => (index, scale),
            _ => {
                let factor = self.function.constant(Int::new(types.scalar_bits(index_type), stride));
                (self.multiply(index, factor), 1)
            }
        }
    }

    /// The product of `index` and the scalar `factor`.
    fn multiply(&mut self, index: Value, mut factor: Value) -> Value {
        let ty = self.function.ty(index);
        if ty.is_vector() {
            let (vector, first) = (self.function.poison(ty), self.function.int(Type::I32, 0));
            let lhs = self.emit(Op::InsertElement { vector, element: factor, index: first }, ty);
            let mask = self.function.zero(self.module.types.with_lane(ty, Type::I32));
            factor = self.emit(Op::Shuffle { lhs, rhs: vector, mask }, ty);
        }
        self.emit(Op::binary(BinaryOp::Mul, index, factor), ty)
    }

    /// Adds an index step to `link`, or starts the next link with it. `flags` are those of the original.
    fn extend_link(&mut self, link: &mut Link, flags: Flags, index: (Value, u32)) {
        if link.index.is_none() && i32::try_from(link.offset).is_ok() {
            (link.index, link.flags) = (Some(index), reordered(link.flags, link.offset));
            return;
        }
        let ty = self.link_type(link);
        let op = self.link_op(Link { ..*link }, flags);
        *link = Link { base: self.emit(op, ty), flags: later(flags), index: Some(index), offset: 0 };
    }

    fn link_type(&self, link: &Link) -> Type {
        let (types, base) = (&self.module.types, self.function.ty(link.base));
        match link.index.map(|(index, _)| self.function.ty(index)) {
            Some(index) if index.is_vector() => types.with_lane(index, types.lane(base)),
            _ => base,
        }
    }

    /// The operation for `link`. An offset that it cannot hold becomes a constant index.
    #[inline]
    fn link_op(&mut self, link: Link, original: Flags) -> Op {
        let Link { mut base, mut flags, index, offset } = link;
        let width = self.module.types.scalar_bits(self.module.types.index_type(self.function.ty(base)));
        let (offset, scale) = (wrap(offset, width), index.map_or(0, |index| index.1));
        let indexed =
            |offset| Op::Address { flags, base, index: index.map(|index| index.0).into(), scale, offset };
        if let Ok(offset) = offset.try_into() {
            return indexed(offset);
        } else if index.is_some() {
            (base, flags) = (self.emit(indexed(0), self.link_type(&link)), flags & later(original));
        }
        let index = self.function.constant(Int::from_big(width, &offset.into()));
        Op::Address { flags, base, index: index.into(), scale: 1, offset: 0 }
    }
}

/// The flags of the links after the first. `nusw` alone bounds only the sums of steps that begin with the first.
fn later(flags: Flags) -> Flags {
    if flags.contains(Flags::IN_BOUNDS) { flags } else { flags - Flags::NSW }
}
