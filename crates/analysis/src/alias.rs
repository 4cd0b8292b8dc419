//! Alias analysis: whether two accesses may touch the same bytes.
//!
//! An address is taken apart into the object that it points into and its offset there. Accesses are
//! apart if their objects are distinct, their offsets are, or their types are. A *private* object is a
//! stack slot or `noalias` argument whose address is never stored, returned or given away: only
//! addresses visibly derived from it can reach it.
//!
//! A query takes constant time, after one scan of the function to find the private objects.

use std::cell::OnceCell;

use midge_ir::{
    Attribute, EntitySet, Function, Global, GlobalKind, KnownAttachment, Module, Node, Op, PointeeRole,
    Region, Touch, Value,
};

use crate::effects::{CallEffects, argument_has};
use crate::type_alias::tags_may_alias;

/// How many steps of address arithmetic are followed back to an object.
const DEPTH: usize = 12;

/// What an address points into.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Object {
    /// A global.
    Global(Global),
    /// Whatever this value points into. It is not address arithmetic.
    Value(Value),
    /// Something too far back to find.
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
}

/// The bytes that one access touches: `size` of them from `start + index × scale + offset`.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    object: Object,
    start: Object,
    index: Option<(Value, u32)>,
    offset: i64,
    size: Option<u64>,
    tag: Option<Node>,
}

impl Extent {
    /// `size` bytes from `address`, or with no size, any of the bytes in its object.
    pub fn new(function: &Function, address: Value, size: Option<u64>) -> Self {
        let (mut start, mut index, mut total) = (function.resolve(address), None, 0);
        for _ in 0..DEPTH {
            match *function.op(start) {
                Op::Address { base, index: step, scale, offset, .. } if step.is_none() || index.is_none() => {
                    index = index.or(step.map(|step| (function.resolve(step), scale)));
                    total += i64::from(offset);
                    start = function.resolve(base);
                }
                _ => break,
            }
        }
        let start = match *function.op(start) {
            Op::Global { global, offset } => {
                total += i64::from(offset);
                Object::Global(global)
            }
            _ => Object::Value(start),
        };
        Self { object: Object::of(function, address), start, index, offset: total, size, tag: None }
    }

    /// What the load or store `inst` touches.
    pub fn of_access(module: &Module, function: &Function, inst: Value) -> Option<Self> {
        let (address, ty) = match *function.op(inst) {
            Op::Load { address, .. } => (address, function.ty(inst)),
            Op::Store { address, value, .. } => (address, function.ty(function.resolve(value))),
            _ => return None,
        };
        let tag = module.metadata.attached(function.notes(inst).attachments, KnownAttachment::Tbaa);
        Some(Self { tag, ..Self::new(function, address, module.types.store_size(ty)) })
    }
}

/// Answers questions about the memory of one function. It stays right while instructions are simplified or removed.
pub struct Aliases<'a> {
    module: &'a Module,
    escaped: OnceCell<EntitySet<Value>>,
}

impl<'a> Aliases<'a> {
    /// Costs nothing until the first question that needs the scan.
    pub fn new(module: &'a Module) -> Self {
        Self { module, escaped: OnceCell::new() }
    }

    /// Whether the two extents may share a byte. A value that both mention must be the same in both.
    pub fn may_alias(&self, function: &Function, a: &Extent, b: &Extent) -> bool {
        if (a.start, a.index) == (b.start, b.index)
            && let (Some(a_size), Some(b_size)) = (a.size, b.size)
            && let Ok(distance) = i32::try_from(b.offset - a.offset)
        {
            return u64::from(distance.unsigned_abs()) < if distance < 0 { b_size } else { a_size };
        }
        if let (Some(a), Some(b)) = (a.tag, b.tag)
            && !tags_may_alias(&self.module.metadata, a, b)
        {
            return false;
        }
        a.object == b.object
            || !self.excludes(function, a.object, b.object) && !self.excludes(function, b.object, a.object)
    }

    /// Whether `inst` may change the bytes of `extent`.
    pub fn may_clobber(&self, function: &Function, inst: Value, extent: &Extent) -> bool {
        if matches!(extent.object, Object::Global(global) if self.module.constant_contents(global).is_some())
        {
            return false;
        }
        let reaches = |address, size| self.may_alias(function, &Extent::new(function, address, size), extent);
        let shared = || !self.is_private(function, extent.object);
        match *function.op(inst) {
            Op::Store { access, .. } => {
                let written = Extent::of_access(self.module, function, inst);
                written.is_none_or(|written| self.may_alias(function, &written, extent))
                    || !access.is_plain() && shared()
            }
            Op::Copy { destination, length, .. } | Op::Fill { destination, length, .. } => {
                reaches(destination, function.as_u64(function.resolve(length)))
            }
            Op::Lifetime { slot, .. } => reaches(slot, None),
            Op::Load { .. } | Op::Fence { .. } | Op::Atomic { .. } | Op::CompareExchange { .. } => shared(),
            Op::Call { callee, operands, signature, .. } => {
                let memory = CallEffects::of(self.module, function, callee, signature).memory;
                let elsewhere =
                    memory.with(Region::Arguments, Touch::empty()).with(Region::Inaccessible, Touch::empty());
                let through = |(index, &argument): (usize, &Value)| {
                    !function.ty(argument).is_int()
                        && !function.ty(argument).is_float()
                        && reaches(argument, None)
                        && !argument_has(self.module, function, inst, index, Attribute::ReadOnly)
                };
                elsewhere.writes() && shared()
                    || memory.on(Region::Arguments).contains(Touch::WRITE)
                        && function.list(operands).iter().enumerate().any(through)
            }
            _ => true,
        }
    }

    /// Whether what is known of `object` shows that it is not `other`.
    fn excludes(&self, function: &Function, object: Object, other: Object) -> bool {
        let is_variable = |global| matches!(self.module.globals[global].kind, GlobalKind::Variable { .. });
        match (object, other) {
            (Object::Global(a), Object::Global(b)) => is_variable(a) && is_variable(b),
            (Object::Value(value), Object::Global(_)) => self.is_local(function, value),
            (Object::Value(value), Object::Value(other)) if self.is_local(function, value) => {
                matches!(function.op(other), Op::Param(_))
                    || self.is_local(function, other)
                    || self.is_private(function, object)
            }
            _ => false,
        }
    }

    /// Whether `value` points to memory that, while the function runs, is reached through it alone at first.
    fn is_local(&self, function: &Function, value: Value) -> bool {
        match *function.op(value) {
            Op::Alloca { .. } => true,
            Op::Param(index) => {
                let attributes = self.module.param_attributes(function.signature, index as usize);
                attributes.has(Attribute::NoAlias)
                    || matches!(attributes.pointee, Some((PointeeRole::ByValue, _)))
            }
            _ => false,
        }
    }

    /// Whether only addresses that are visibly derived from `object` can reach it.
    pub fn is_private(&self, function: &Function, object: Object) -> bool {
        let Object::Value(value) = object else { return false };
        self.is_local(function, value)
            && !self.escaped.get_or_init(|| self.find_escapes(function)).contains(value)
    }

    fn find_escapes(&self, function: &Function) -> EntitySet<Value> {
        let mut escaped = EntitySet::with_capacity(function.value_bound());
        let mut escape = |value: Value| {
            if function.ty(value).is_pointer()
                && let Object::Value(object) = Object::of(function, value)
            {
                escaped.insert(object);
            }
        };
        for inst in function.values().filter(|&value| function.block_of(value).is_some()) {
            match *function.op(inst) {
                Op::Load { access, .. } if !access.volatile => {}
                Op::Store { value, access, .. } if !access.volatile => escape(value),
                Op::Copy { .. } | Op::Fill { .. } | Op::Lifetime { .. } | Op::Compare { .. } => {}
                // An address that cannot be followed back has escaped from this analysis.
                Op::Address { .. }
                    if function.ty(inst).is_pointer() && Object::of(function, inst) != Object::Unknown => {}
                Op::Call { operands, .. } => {
                    for (index, &argument) in function.list(operands).iter().enumerate() {
                        if function.ty(argument).is_pointer()
                            && !argument_has(self.module, function, inst, index, Attribute::NoCapture)
                        {
                            escape(argument);
                        }
                    }
                }
                _ => function.for_each_operand(inst, &mut escape),
            }
        }
        escaped
    }
}
