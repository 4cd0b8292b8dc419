//! Reading and assigning places.

use midge_ir::{
    Access, AttachmentKind, AttachmentsId, Flags, Int, KnownAttachment, MetadataOperand, NodeData, Op,
    Overlap, Signedness, Type, Value,
};

use super::{FunctionBuilder, Slot};
use crate::layouts::Shape;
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
    address: Value,
    ty: Type,
    mutability: Mutability,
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
        Self { address, ty, mutability: Mutability::Writable, part: None }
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
            Located::Memory(source) if source.ty.is_aggregate() => self.copy(target, source),
            _ => {
                let value = self.fetch(source)?;
                self.store(target, value);
            }
        }
        Ok(())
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

    fn memory(&mut self, place: &Place, depth: u32) -> Result<Memory> {
        match self.locate(place, depth)? {
            Located::Memory(memory) => Ok(memory),
            Located::Value(_) => Err(Error::NotInMemory(place.description())),
        }
    }

    fn pointer(&mut self, what: &str, place: &Place, depth: u32) -> Result<Value> {
        let pointer = self.value(place, depth)?;
        self.unit.expect_type(what, self.function.ty(pointer), Type::POINTER).map(|()| pointer)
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
            Place::Address(ref inner) => Located::Value(self.memory(inner, depth)?.address),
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
                Located::Memory(Memory { address: self.offset_by(whole.address, offset), ty, ..whole })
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
            Located::Memory(_) => (self.header_size(array.ty), Some(Part::Element)),
            Located::Value(_) => (0, array.part),
        };
        let scale = self.unit.size(ty) as u32;
        let index = Some(index).filter(|_| scale != 0).into();
        let step = Op::Address { flags: INWARDS, base: array.address, index, scale, offset: offset as i32 };
        Ok(Memory { address: self.emit(step, Type::POINTER), ty, part, ..array })
    }

    /// Where the elements of a counted array start.
    pub(super) fn header_size(&self, array: Type) -> u64 {
        self.module().types.member(array, 1).expect("a counted array is a length and elements").1
    }

    fn offset_by(&mut self, base: Value, offset: u64) -> Value {
        self.emit(Op::offset(base, offset as i32, INWARDS), Type::POINTER)
    }

    fn fetch(&mut self, located: Located) -> Result<Value> {
        match located {
            Located::Memory(memory) => self.unit.check_movable(memory.ty).map(|()| self.load(memory)),
            Located::Value(value) => Ok(value),
        }
    }

    pub(super) fn load(&mut self, memory: Memory) -> Value {
        self.touch(memory, memory.ty, |access| Op::Load { address: memory.address, access })
    }

    pub(super) fn store(&mut self, memory: Memory, value: Value) {
        if memory.ty.is_aggregate() && *self.function.op(value) == Op::Zero {
            let (byte, length) = (self.function.zero(Type::I8), self.size_value(memory.ty));
            let align = self.module().types.align(memory.ty);
            self.emit(Op::Fill { destination: memory.address, byte, length, align }, Type::VOID);
        } else {
            self.touch(memory, Type::VOID, |access| Op::Store { address: memory.address, value, access });
        }
    }

    fn copy(&mut self, target: Memory, source: Memory) {
        let (length, align) = (self.size_value(target.ty), self.module().types.align(target.ty));
        let copy = Op::Copy {
            destination: target.address,
            source: source.address,
            length,
            destination_align: align,
            source_align: align,
            overlap: Overlap::Allowed,
        };
        self.emit(copy, Type::VOID);
    }

    pub(super) fn size_value(&mut self, ty: Type) -> Value {
        self.function.int(self.unit.word(), self.unit.size(ty) as i64)
    }

    /// Emits a load or store of `memory`.
    fn touch(&mut self, memory: Memory, result: Type, op: impl FnOnce(Access) -> Op) -> Value {
        let inst = self.emit(op(Access::plain(self.module().types.align(memory.ty))), result);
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
