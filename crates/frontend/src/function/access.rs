//! Reading and assigning places.

use midge_ir::{
    Access, Align, AtomicOrdering, AttachmentKind, AttachmentsId, Flags, Int, KnownAttachment,
    MetadataOperand, NodeData, Op, Overlap, Signedness, Touch, Type, Value,
};

use super::{FunctionBuilder, Slot};
use crate::layouts::{LARGEST_VALUE, Shape};
use crate::statics::Mutability;
use crate::{BoundsCheck, Error, Place, Result, Temporary};

/// A step to a field or element stays within its object, and goes forwards.
const INWARDS: Flags = Flags::IN_BOUNDS.union(Flags::NO_WRAP);

/// What a place comes to.
#[derive(Clone, Copy)]
enum Located {
    Memory(Memory),
    Value(Value),
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub address: Value,
    pub ty: Type,
    pub mutability: Mutability,
    /// The most that its address is aligned to, if that may be less than its type is, as in a packed struct.
    packing: Option<Align>,
    is_volatile: bool,
    pub ordering: Option<AtomicOrdering>,
    /// The part of a counted array that it lies in.
    part: Option<Part>,
}

/// Telling these apart lets the optimiser keep a length in a register while elements are written.
#[derive(Clone, Copy)]
enum Part {
    Length,
    Element,
}

impl Memory {
    fn new(address: Value, ty: Type) -> Self {
        Self {
            address,
            ty,
            mutability: Mutability::Writable,
            packing: None,
            is_volatile: false,
            ordering: None,
            part: None,
        }
    }
}

impl From<Slot> for Memory {
    fn from(slot: Slot) -> Self {
        Self::new(slot.address, slot.ty)
    }
}

impl FunctionBuilder<'_> {
    /// The value that `place` has now.
    pub fn read(&mut self, place: impl Into<Place>) -> Result<Temporary> {
        let value = self.operand(place)?;
        Ok(self.keep(value))
    }

    /// Gives `target` the value of `source`. A struct or array is copied, and the two may overlap.
    pub fn assign(&mut self, target: impl Into<Place>, source: impl Into<Place>) -> Result {
        let (source, target) = (self.locate(&source.into(), 0)?, target.into());
        let target = match target {
            Place::Local(variable) => self.slot(variable)?.into(),
            _ => self.memory(&target, 0)?,
        };
        self.unit.check_sized(target.ty)?;
        self.unit.expect_type("the assigned value", self.located_type(source), target.ty)?;
        match source {
            _ if target.mutability == Mutability::ReadOnly => return Err(Error::ReadOnly),
            Located::Memory(source) if self.is_copied_as_bytes(target, source) => self.copy(target, source),
            _ => {
                self.check_ordering(target, Touch::WRITE)?;
                if target.is_volatile {
                    self.unit.check_movable(target.ty)?;
                }
                let value = self.fetch(source)?;
                self.store(target, value);
            }
        }
        Ok(())
    }

    /// Whether an assignment is best made by a copy. A short one could become integers, which would hide a managed pointer.
    fn is_copied_as_bytes(&self, target: Memory, source: Memory) -> bool {
        source.ty.is_aggregate()
            && !target.is_volatile
            && !source.is_volatile
            && !self.is_small_and_managed(source.ty)
    }

    fn is_small_and_managed(&self, ty: Type) -> bool {
        self.module().types.holds_managed(ty) && self.unit.size(ty) <= LARGEST_VALUE
    }

    pub(super) fn operand(&mut self, place: impl Into<Place>) -> Result<Value> {
        self.value(&place.into(), 0)
    }

    /// An operand, called `what`, that must have type `ty`.
    pub(super) fn typed(&mut self, what: impl ToString, place: impl Into<Place>, ty: Type) -> Result<Value> {
        let value = self.operand(place)?;
        self.unit.expect_type(what, self.function.ty(value), ty).map(|()| value)
    }

    /// The integer `value`, called `what`, as a word.
    pub(super) fn as_word(&mut self, what: &str, value: Value) -> Result<Value> {
        let (ty, word) = (self.function.ty(value), self.unit.word());
        if ty == Type::BOOL || !ty.is_int() || ty.int_width() > word.int_width() {
            return Err(self.unit.wrong_kind(what, ty, "a signed integer no wider than an address"));
        }
        self.cast(value, word, Signedness::Signed)
    }

    pub(super) fn value(&mut self, place: &Place, depth: u32) -> Result<Value> {
        let located = self.locate(place, depth)?;
        self.fetch(located)
    }

    pub(super) fn memory(&mut self, place: &Place, depth: u32) -> Result<Memory> {
        match self.locate(place, depth)? {
            Located::Memory(memory) => Ok(memory),
            Located::Value(_) => Err(Error::NotInMemory(place.description())),
        }
    }

    pub(super) fn pointer(&mut self, what: &str, place: &Place, depth: u32) -> Result<Value> {
        let pointer = self.value(place, depth)?;
        match self.function.ty(pointer) {
            Type::MANAGED => Ok(pointer),
            ty => self.unit.expect_type(what, ty, Type::POINTER).map(|()| pointer),
        }
    }

    fn locate(&mut self, place: &Place, depth: u32) -> Result<Located> {
        if depth >= Place::DEEPEST {
            return Err(Error::TooDeep { what: "place", limit: Place::DEEPEST });
        }
        let depth = depth + 1;
        Ok(match *place {
            Place::Local(variable) => {
                let slot = self.slot(variable)?;
                self.check_assigned(slot)?;
                Located::Memory(slot.into())
            }
            Place::Parameter(index) => Located::Memory(self.parameter_slot(index)?.into()),
            Place::Static(global) => {
                let (ty, mutability) = self.unit.static_type(global)?;
                let address = self.function.constant(self.unit.module.address_of(global));
                Located::Memory(Memory { mutability, ..Memory::new(address, ty) })
            }
            Place::Field(ref whole, ref name) => {
                let whole = self.locate(whole, depth)?;
                self.field(whole, name)?
            }
            Place::Indirect(ref pointer, ty) => {
                self.unit.check_known(ty)?;
                Located::Memory(Memory::new(self.pointer("what is followed", pointer, depth)?, ty))
            }
            Place::Element { ref array, ref index, check } => {
                let (array, index) = (self.locate(array, depth)?, self.value(index, depth)?);
                Located::Memory(self.element(array, index, check)?)
            }
            Place::Length(ref array) => {
                let array = self.locate(array, depth)?;
                self.length(array)?.1
            }
            Place::Address(ref inner) => match self.memory(inner, depth)?.address {
                address if self.function.ty(address) == Type::MANAGED => return Err(Error::InteriorPointer),
                address => Located::Value(address),
            },
            Place::Volatile(ref inner) => {
                Located::Memory(Memory { is_volatile: true, ..self.memory(inner, depth)? })
            }
            Place::Atomic(ref inner, ordering) => {
                let memory = self.memory(inner, depth)?;
                self.check_atomic(memory)?;
                Located::Memory(Memory { ordering: Some(ordering), ..memory })
            }
            Place::Members(ty, ref members) => Located::Value(self.members(ty, members, depth)?),
            Place::Method { ref instance, slot } => {
                let object = self.pointer("an instance", instance, depth)?;
                let table = self.load(Memory::new(object, Type::POINTER));
                let entry = self.offset_by(table, u64::from(slot) * self.unit.size(Type::POINTER));
                Located::Value(self.load(Memory::new(entry, Type::POINTER)))
            }
            Place::Temporary(temporary) => Located::Value(self.temporary(temporary)?),
            _ => Located::Value(self.function.constant(self.unit.constant(place)?)),
        })
    }

    fn members(&mut self, ty: Type, members: &[Place], depth: u32) -> Result<Value> {
        self.unit.check_movable(ty)?;
        let mut whole = self.function.zero(ty);
        for ((member, expected), index) in members.iter().zip(self.unit.member_types(ty, members)?).zip(0..) {
            let element = self.value(member, depth)?;
            self.unit.expect_type("a member", self.function.ty(element), expected)?;
            let op = match ty.is_vector() {
                true => Op::InsertElement {
                    vector: whole,
                    element,
                    index: self.function.int(Type::I32, index.into()),
                },
                false => Op::InsertValue { aggregate: whole, element, index },
            };
            whole = self.emit(op, ty);
        }
        Ok(whole)
    }

    fn located_type(&self, located: Located) -> Type {
        match located {
            Located::Memory(memory) => memory.ty,
            Located::Value(value) => self.function.ty(value),
        }
    }

    fn field(&mut self, whole: Located, name: &str) -> Result<Located> {
        let ty = self.located_type(whole);
        let Some(Shape::Struct(fields)) = self.unit.shape(ty) else {
            return Err(self.unit.wrong_kind("what a field is taken from", ty, "a struct"));
        };
        let Some(&index) = fields.get(name) else {
            return Err(Error::NoSuchField { ty: self.unit.type_name(ty), field: name.into() });
        };
        let (ty, offset) = self.module().types.member(ty, index.into()).expect("the field was declared");
        Ok(match whole {
            Located::Value(aggregate) => Located::Value(self.emit(Op::ExtractValue { aggregate, index }, ty)),
            Located::Memory(whole) => {
                let packing = Some(self.access(whole).align.at_offset(offset));
                Located::Memory(Memory {
                    address: self.offset_by(whole.address, offset),
                    ty,
                    packing,
                    ..whole
                })
            }
        })
    }

    /// The type of the elements of `array`, and their number.
    fn length(&mut self, array: Located) -> Result<(Type, Located)> {
        let (ty, word) = (self.located_type(array), self.unit.word());
        match (self.unit.shape(ty), array) {
            (Some(&Shape::Array { element, length }), _) => {
                Ok((element, Located::Value(self.function.int(word, length as i64))))
            }
            (Some(&Shape::Counted { element }), Located::Memory(array)) => {
                Ok((element, Located::Memory(Memory { ty: word, part: Some(Part::Length), ..array })))
            }
            _ => Err(self.unit.wrong_kind("what is indexed or measured", ty, "an array")),
        }
    }

    fn element(&mut self, array: Located, index: Value, check: BoundsCheck) -> Result<Memory> {
        let ((ty, length), index) = (self.length(array)?, self.as_word("an index", index)?);
        if check != BoundsCheck::Never {
            let length = self.fetch(length)?;
            self.check_bounds(index, length, check);
        }
        let array = match array {
            Located::Memory(array) => array,
            Located::Value(value) => {
                let copy = Memory::from(self.add_slot(self.function.ty(value)));
                self.store(copy, value);
                Memory { mutability: Mutability::ReadOnly, ..copy }
            }
        };
        let (offset, part) = match length {
            Located::Memory(_) => {
                (self.unit.counted_elements(array.ty).expect("it is counted").1, Some(Part::Element))
            }
            Located::Value(_) => (0, array.part),
        };
        let scale = self.unit.size(ty) as u32;
        let index = Some(index).filter(|_| scale != 0).into();
        let step = Op::Address { flags: INWARDS, base: array.address, index, scale, offset: offset as i32 };
        Ok(Memory { address: self.emit(step, self.function.ty(array.address)), ty, part, ..array })
    }

    fn offset_by(&mut self, base: Value, offset: u64) -> Value {
        self.emit(Op::offset(base, offset as i32, INWARDS), self.function.ty(base))
    }

    fn fetch(&mut self, located: Located) -> Result<Value> {
        match located {
            Located::Memory(memory) => self
                .unit
                .check_movable(memory.ty)
                .and(self.check_ordering(memory, Touch::READ))
                .map(|()| self.load(memory)),
            Located::Value(value) => Ok(value),
        }
    }

    pub(super) fn load(&mut self, memory: Memory) -> Value {
        self.touch(memory, memory.ty, |access| Op::Load { address: memory.address, access })
    }

    pub(super) fn store(&mut self, memory: Memory, value: Value) {
        if memory.ty.is_aggregate()
            && *self.function.op(value) == Op::Zero
            && !memory.is_volatile
            && !self.is_small_and_managed(memory.ty)
        {
            let (byte, length) = (self.function.zero(Type::I8), self.size_value(memory.ty));
            let align = self.access(memory).align;
            self.emit(Op::Fill { destination: memory.address, byte, length, align }, Type::VOID);
        } else {
            self.touch(memory, Type::VOID, |access| Op::Store { address: memory.address, value, access });
        }
    }

    fn copy(&mut self, target: Memory, source: Memory) {
        let length = self.size_value(target.ty);
        let copy = Op::Copy {
            destination: target.address,
            source: source.address,
            length,
            destination_align: self.access(target).align,
            source_align: self.access(source).align,
            overlap: Overlap::Allowed,
        };
        self.emit(copy, Type::VOID);
    }

    pub(super) fn size_value(&mut self, ty: Type) -> Value {
        self.function.int(self.unit.word(), self.unit.size(ty) as i64)
    }

    /// How `memory` is accessed.
    pub(super) fn access(&self, memory: Memory) -> Access {
        let align = self.module().types.align(memory.ty);
        let align = memory.packing.map_or(align, |most| most.min(align));
        Access { volatile: memory.is_volatile, ordering: memory.ordering, ..Access::plain(align) }
    }

    /// Emits a load or store of `memory`.
    fn touch(&mut self, memory: Memory, result: Type, op: impl FnOnce(Access) -> Op) -> Value {
        let inst = self.emit(op(self.access(memory)), result);
        if let Some(part) = memory.part.filter(|_| memory.ty.is_scalar()) {
            self.function.notes_mut(inst).attachments = self.alias_tag(part);
        }
        inst
    }

    /// The `!tbaa` of a part of a counted array.
    fn alias_tag(&self, part: Part) -> AttachmentsId {
        let metadata = &self.module().metadata;
        let node = |operands: &[MetadataOperand]| {
            metadata.intern(NodeData::Tuple { operands: operands.into(), distinct: false })
        };
        let name = |name: &str| MetadataOperand::String(name.as_bytes().into());
        let zero = MetadataOperand::Constant(Int::new(64, 0).into());
        let root = MetadataOperand::Node(node(&[name("counted array")]));
        let own = name(if matches!(part, Part::Length) { "length" } else { "element" });
        let ty = MetadataOperand::Node(node(&[own, root, zero.clone()]));
        let tag = node(&[ty.clone(), ty, zero]);
        metadata.attachments.intern([(AttachmentKind::Known(KnownAttachment::Tbaa), tag)].into())
    }
}
