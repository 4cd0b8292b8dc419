//! `getelementptr`, as an instruction and as a constant, turned into byte arithmetic.
//!
//! Each variable index makes one link of a chain, and takes in the constant steps after it. The
//! addresses between links are all ones that the original passes through, so its flags carry over.
//! Only constant steps before the first variable index change places; see [`reordered`].

use midge_ir::eval::aggregate;
use midge_ir::{
    BinaryOp, CastOp, Compound, Constant, ConstantKind, ExpressionOp, Flags, Int, Op, Signedness, Type,
    Types, Value,
};

use super::body::Body;
use super::constants::expression;
use super::cursor::Result;
use super::parser::Parser;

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

impl Parser<'_> {
    #[inline]
    fn address_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        loop {
            flags |= match self.peek() {
                b'i' if self.eat_word("inbounds") => Flags::IN_BOUNDS | Flags::NSW,
                b'n' if self.eat_word("nuw") => Flags::NUW,
                b'n' if self.eat_word("nusw") => Flags::NSW,
                _ => return flags,
            };
        }
    }

    /// The step that the index at `start` takes, which moves `ty` on to the type that it leads to.
    #[inline]
    fn step(&self, start: usize, ty: &mut Type, is_first: bool, index: Option<i64>) -> Result<Step> {
        let types = &self.module.types;
        *ty = match types.compound(*ty) {
            _ if is_first => *ty,
            Some(&Compound::Array { element, .. }) => element,
            Some(Compound::Vector(vector)) => vector.element,
            _ => {
                let field = index.and_then(|index| types.member(*ty, index as u64));
                let missing =
                    || self.error(start, format!("this index names no member of {}", self.show(*ty)));
                let (field, offset) = field.ok_or_else(missing)?;
                *ty = field;
                return Ok(Step::Field(offset));
            }
        };
        let step = types.size(*ty).map(Step::Stride).or_else(|| least_size(types, *ty).map(Step::Scalable));
        step.ok_or_else(|| self.error(start, format!("{} has no size to step by", self.show(*ty))))
    }

    /// The type of an address of type `address` after the index at `start`, of type `index`, has moved it.
    #[inline]
    fn stepped_type(&self, start: usize, address: Type, index: Type) -> Result<Type> {
        let types = &self.module.types;
        if index.is_int() {
            return Ok(address);
        }
        let stepped = types.with_lane(index, types.lane(address));
        if !types.lane(index).is_int() || (address.is_vector() && address != stepped) {
            return Err(self.error(start, format!("{} cannot be an index here", self.show(index))));
        }
        Ok(stepped)
    }

    #[inline]
    fn check_base(&self, start: usize, ty: Type) -> Result<()> {
        if self.module.types.lane(ty).is_pointer() {
            Ok(())
        } else {
            Err(self.error(start, "the base of an address must be a pointer"))
        }
    }

    /// A constant `getelementptr` after its keyword. Its flags and its `inrange` are promises, and are dropped.
    pub fn constant_address(&mut self) -> Result<Constant> {
        self.address_flags();
        if self.eat_word("inrange") {
            self.expect(b'(')?;
            self.list::<(), _>(b')', |parser| parser.int(Type::I64).map(drop))?;
        }
        self.expect(b'(')?;
        let mut ty = self.ty()?;
        self.expect(b',')?;
        let (start, mut address) = (self.at, self.typed_constant()?);
        self.check_base(start, address.ty)?;
        let (mut is_first, mut has_symbolic_index) = (true, false);
        while self.has_item(false, b')')? {
            self.eat_word("inrange");
            let (start, index) = (self.at, self.typed_constant()?);
            let result = self.stepped_type(start, address.ty, index.ty)?;
            let moved =
                match self.step(start, &mut ty, std::mem::take(&mut is_first), uniform_index(&index))? {
                    Step::Field(offset) => self.moved(address, result, &Int::new(64, offset).into(), 1),
                    Step::Stride(stride) => self.moved(address, result, &index, stride),
                    Step::Scalable(_) => None,
                };
            // Each symbolic index makes the expression deeper, so only one is allowed.
            let moved =
                moved.filter(|_| !(is_symbolic(&index) && std::mem::replace(&mut has_symbolic_index, true)));
            address = moved
                .ok_or_else(|| self.error(start, "this index is too involved for a constant address"))?;
        }
        Ok(address)
    }

    /// `base + index × stride`, which has type `ty`, if a constant can say that.
    fn moved(&self, base: Constant, ty: Type, index: &Constant, stride: u64) -> Option<Constant> {
        let types = &self.module.types;
        if ty.is_vector() {
            let lane = |whole: &Constant, at| {
                if whole.ty.is_vector() { whole.member(types, at) } else { Some(whole.clone()) }
            };
            let has_lanes = |constant: &Constant| matches!(constant.kind, ConstantKind::Aggregate(_));
            // An expression that was copied into each lane could double in size at each level of nesting.
            if has_lanes(&base) != has_lanes(index)
                && is_symbolic(if has_lanes(index) { &base } else { index })
            {
                return None;
            }
            let count = if has_lanes(&base) || has_lanes(index) { types.member_count(ty)? } else { 1 };
            let lanes =
                (0..count).map(|at| self.moved(lane(&base, at)?, types.lane(ty), &lane(index, at)?, stride));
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
                return self.moved(inner.operands[0].clone(), ty, &earlier.add(&bytes).into(), 1);
            }
            _ => expression(ty, ExpressionOp::Offset, [base, bytes.into()]),
        })
    }
}

impl Body<'_, '_> {
    /// A `getelementptr` after its keyword. All links of the chain but the last are emitted.
    pub fn address(&mut self) -> Result<(Op, Type)> {
        let (flags, mut ty) = (self.address_flags(), self.ty()?);
        self.expect(b',')?;
        let (start, base) = (self.at, self.operand()?);
        let mut result = self.function.ty(base);
        self.check_base(start, result)?;
        let index_type = self.module.types.index_type(result);
        let (mut link, mut is_first) = (Link { base, flags, index: None, offset: 0 }, true);
        while self.eat_operand_comma() {
            let (start, written) = (self.at, self.value_type()?);
            result = self.stepped_type(start, result, written)?;
            let (index, constant) = self.address_index(written)?;
            match (self.step(start, &mut ty, std::mem::take(&mut is_first), constant)?, constant) {
                (Step::Field(offset), _) => link.offset = link.offset.wrapping_add(offset.into()),
                (Step::Stride(0), _) | (_, Some(0)) => {}
                (Step::Stride(stride), Some(count)) => {
                    link.offset = link.offset.wrapping_add(i128::from(count) * i128::from(stride));
                }
                (step, _) => {
                    let index = match (index, constant) {
                        (Some(index), _) => index,
                        (None, count) => self.function.int(index_type, count.unwrap_or(0)),
                    };
                    let scaled = self.scaled_index(index, index_type, step);
                    self.add_index(&mut link, flags, scaled);
                }
            }
        }
        if result.is_vector() && !self.link_type(&link).is_vector() {
            // The vector indices have all been folded, and something must still spread the address over the lanes.
            let zeros = self.function.zero(self.module.types.with_lane(result, index_type));
            self.add_index(&mut link, flags, (zeros, 1));
        }
        Ok((self.link_op(link, flags), result))
    }

    /// An index of type `ty`: as a number if it is one, and otherwise as a value.
    #[inline]
    fn address_index(&mut self, ty: Type) -> Result<(Option<Value>, Option<i64>)> {
        if self.peek() == b'%' {
            return Ok((Some(self.local(ty)?), None));
        } else if let Some(width) = ty.int_width()
            && let Some(int) = self.eat_small_int()
        {
            return Ok((None, Some(wrap(int.into(), width) as i64)));
        }
        let constant = self.constant(ty)?;
        Ok(uniform_index(&constant)
            .map_or_else(|| (Some(self.function.constant(constant)), None), |int| (None, Some(int))))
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
    fn add_index(&mut self, link: &mut Link, flags: Flags, index: (Value, u32)) {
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
