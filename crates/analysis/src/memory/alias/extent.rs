//! Taking an address apart into the object that it points into and its place there.

use midge_ir::{
    AttachmentsId, BinaryOp, CastOp, Flags, Function, Global, Module, Op, PackedOption, Type, Value,
};

use crate::possible_bits;

/// How many steps of address arithmetic are followed back to an object.
const DEPTH: usize = 12;

/// What an address points into.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Object {
    /// A global.
    Global(Global),
    /// Whatever this value points into. It is not address arithmetic.
    Value(Value),
    /// An object that lies behind more address arithmetic than the search follows.
    Unknown,
}

impl Object {
    /// The object that `address` points into.
    #[inline]
    pub fn of(function: &Function, mut address: Value) -> Self {
        for _ in 0..=DEPTH {
            address = function.resolve(address);
            match *function.op(address) {
                Op::Address { base, .. } => address = base,
                Op::Global { global, .. } => return Self::Global(global),
                _ => return Self::Value(address),
            }
        }
        Self::Unknown
    }

    #[inline]
    pub(super) fn pointer_type(self, module: &Module, function: &Function) -> Option<Type> {
        match self {
            Self::Global(global) => Some(module.globals[global].pointer_type),
            Self::Value(value) => Some(function.ty(value)),
            Self::Unknown => None,
        }
    }
}

/// The variable part of a [`Place`]: `value`, extended if need be, times `scale`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Index {
    /// The number that varies.
    pub value: Value,
    /// How it is brought to the width of an address.
    pub extension: Option<CastOp>,
    /// The bytes for each unit.
    pub scale: u32,
}

/// An address as `start + index + offset`. Equal places are the same address, however each was computed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Place {
    /// A global, or a pointer.
    pub start: Object,
    /// The variable part.
    pub index: Option<Index>,
    /// The constant part.
    pub offset: i64,
}

impl Place {
    /// The place of `address`.
    #[inline]
    pub fn of(function: &Function, address: Value) -> Self {
        Self { start: Object::Unknown, index: None, offset: 0 }.starting_at(function, address)
    }

    /// This place with `address` for its start.
    #[inline]
    pub fn starting_at(mut self, function: &Function, address: Value) -> Self {
        let mut start = function.resolve(address);
        for _ in 0..DEPTH {
            let Op::Address { base, index, scale, offset, .. } = *function.op(start) else { break };
            if let Some(value) = index.expand() {
                if self.index.is_some() {
                    break;
                }
                self = self.indexed_by(function, Index { value, extension: None, scale });
            }
            self.offset += i64::from(offset);
            start = function.resolve(base);
        }
        self.start = match *function.op(start) {
            Op::Global { global, offset } => {
                self.offset += i64::from(offset);
                Object::Global(global)
            }
            _ => Object::Value(start),
        };
        self
    }

    /// This place with another index, whose constant part goes into the offset.
    pub fn indexed_by(mut self, function: &Function, mut index: Index) -> Self {
        let bytes = |constant: Value, index: &Index| {
            let constant = function.as_int(function.resolve(constant)).filter(|int| int.width() >= 32)?;
            let units = match index.extension {
                Some(CastOp::ZExt) => i64::try_from(constant.to_u64()?).ok()?,
                _ => constant.to_i64()?,
            };
            i32::try_from(units.checked_mul(index.scale.into())?).ok().map(i64::from)
        };
        for _ in 0..3 {
            index.value = function.resolve(index.value);
            let exact = match index.extension {
                None => Flags::empty(),
                Some(CastOp::ZExt) => Flags::NUW,
                Some(_) => Flags::NSW,
            };
            match *function.op(index.value) {
                Op::Int(_) if let Some(bytes) = bytes(index.value, &index) => {
                    return Self { index: None, offset: self.offset + bytes, ..self };
                }
                Op::Cast { op: op @ (CastOp::ZExt | CastOp::SExt), value, .. }
                    if index.extension.is_none() =>
                {
                    (index.value, index.extension) = (value, Some(op));
                }
                Op::Binary { op, flags, lhs, rhs }
                    if (op == BinaryOp::Add && flags.contains(exact) || flags.contains(Flags::DISJOINT))
                        && let Some(bytes) = bytes(rhs, &index) =>
                {
                    (index.value, self.offset) = (lhs, self.offset + bytes);
                }
                _ => break,
            }
        }
        index.value = function.resolve(index.value);
        Self { index: Some(index), ..self }
    }

    /// Whether the place is computed from `value`.
    pub fn mentions(&self, value: Value) -> bool {
        self.start == Object::Value(value) || self.index.is_some_and(|index| index.value == value)
    }

    /// How many bytes further on `other` is, if that is fixed.
    #[inline]
    pub fn distance_to(&self, other: &Self) -> Option<i32> {
        if (self.start, self.index) != (other.start, other.index) {
            return None;
        }
        i32::try_from(other.offset - self.offset).ok()
    }
}

/// The bytes that one access touches.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// What they lie in.
    pub object: Object,
    /// Where they start.
    pub place: Place,
    /// How many there are. With no size, they may be anywhere in the object.
    pub size: Option<u64>,
    /// The value that `place` was found from, if any.
    address: PackedOption<Value>,
    /// The metadata of the access, with its type and its scopes.
    pub(super) notes: AttachmentsId,
}

impl Extent {
    /// `size` bytes from `address`, or with no size, any of the bytes in its object.
    #[inline]
    pub fn new(function: &Function, address: Value, size: Option<u64>) -> Self {
        let (object, place) = (Object::of(function, address), Place::of(function, address));
        Self { object, place, size, address: address.into(), notes: AttachmentsId::NONE }
    }

    /// What the load or store `inst` touches.
    #[inline]
    pub fn of_access(module: &Module, function: &Function, inst: Value) -> Option<Self> {
        let (address, ty) = match *function.op(inst) {
            Op::Load { address, .. } => (address, function.ty(inst)),
            Op::Store { address, value, .. } => (address, function.ty(function.resolve(value))),
            _ => return None,
        };
        let notes = function.notes(inst).attachments;
        Some(Self { notes, ..Self::new(function, address, module.types.store_size(ty)) })
    }

    /// What the store, copy or fill `inst` writes.
    #[inline]
    pub fn of_write(module: &Module, function: &Function, inst: Value) -> Option<Self> {
        match *function.op(inst) {
            Op::Store { .. } => Self::of_access(module, function, inst),
            Op::Copy { destination, length, .. } | Op::Fill { destination, length, .. } => {
                Some(Self::new(function, destination, function.as_u64(function.resolve(length))))
            }
            _ => None,
        }
    }

    /// The same access at another place.
    pub fn moved_to(self, function: &Function, place: Place) -> Self {
        let object = match place.start {
            Object::Value(start) => Object::of(function, start),
            other => other,
        };
        Self { object, place, address: None.into(), ..self }
    }

    /// The same bytes, whatever their type and scope.
    pub fn untyped(self) -> Self {
        Self { notes: AttachmentsId::NONE, ..self }
    }

    /// Where in these bytes those of `inner` start, if they are sure to lie within them.
    #[inline]
    pub fn position_of(&self, inner: &Self) -> Option<u32> {
        let start = u32::try_from(self.place.distance_to(&inner.place)?).ok()?;
        (inner.size?.checked_add(start.into())? <= self.size?).then_some(start)
    }

    /// Whether the two, which lie in one object, miss each other for every value of their indices.
    pub(super) fn is_always_apart(&self, module: &Module, function: &Function, other: &Self) -> bool {
        let span = |extent: &Self| Span::of(module, function, extent.address.expand()?, extent.size?);
        span(self)
            .and_then(|a| Some((a, span(other)?)))
            .is_some_and(|(a, b)| a.ends_before(&b) || b.ends_before(&a) || a.interleaves_with(&b))
    }
}

/// Where an access may lie, from the pointer that its address arithmetic starts at.
struct Span {
    /// Its offset when every index is zero.
    offset: i128,
    size: i128,
    /// The most that the indices can add to `offset`, or `None` if they may be negative.
    reach: Option<i128>,
    /// The indices always add a multiple of this stride.
    stride: u32,
}

impl Span {
    fn of(module: &Module, function: &Function, mut address: Value, size: u64) -> Option<Self> {
        let (mut offset, mut reach, mut stride, mut flags) = (0i128, 0i128, 0, Flags::all());
        loop {
            address = function.resolve(address);
            match *function.op(address) {
                Op::Address { flags: own, base, index, scale, offset: step } => {
                    if let Some(index) = index.expand() {
                        if function.ty(index) != Type::I64 {
                            return None;
                        }
                        let most = possible_bits(module, function, function.resolve(index));
                        reach += i128::from(most) * i128::from(scale);
                        stride = greatest_common_divisor(stride, scale);
                    }
                    (address, offset, flags) = (base, offset + i128::from(step), flags & own);
                    // Under `nuw`, a negative offset counts as a huge one.
                    flags.set(Flags::NUW, flags.contains(Flags::NUW) && step >= 0);
                    continue;
                }
                Op::Global { offset: step, .. } => offset += i128::from(step),
                _ => {}
            }
            // An address that may wrap round keeps only its residues modulo powers of two.
            let stride =
                if flags.contains(Flags::IN_BOUNDS) { stride } else { stride & stride.wrapping_neg() };
            let is_forward = reach < 1 << 62 || flags.contains(Flags::NUW);
            let fits = |offset| module.types.can_index(function.ty(address), offset);
            let span = Self { offset, size: size.into(), reach: is_forward.then_some(reach), stride };
            return (fits(offset) && fits(offset + span.size)).then_some(span);
        }
    }

    fn ends_before(&self, other: &Self) -> bool {
        let end = self.reach.map(|reach| self.offset + reach + self.size);
        self.offset >= 0 && other.reach.is_some() && end.is_some_and(|end| end <= other.offset)
    }

    /// Whether the two are different fields of the elements of an array.
    fn interleaves_with(&self, other: &Self) -> bool {
        let stride = i128::from(greatest_common_divisor(self.stride, other.stride));
        (other.offset - self.offset)
            .checked_rem_euclid(stride)
            .is_some_and(|gap| self.size <= gap && gap + other.size <= stride)
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
