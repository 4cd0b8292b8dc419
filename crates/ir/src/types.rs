//! Types, and their sizes under a data layout.

use crate::{Align, DataLayout, EntityRef, Interner, Text};

keywords! {
    /// A floating-point format.
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Single = "float",
        Double = "double",
        X87 = "x86_fp80",
        Quad = "fp128",
        DoubleDouble = "ppc_fp128",
    }
}

impl FloatKind {
    /// The number of bits in the format.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X87 => 80,
            Self::Quad | Self::DoubleDouble => 128,
        }
    }
}

/// A type. Two types are the same exactly when their handles are equal.
///
/// A scalar type is encoded in the handle itself, so the commonest questions need no table.
/// The others are looked up in [`Types`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

const TAG_SHIFT: u32 = 28;
const INT: u32 = 0;
const FLOAT: u32 = 1;
const POINTER: u32 = 2;
const SPECIAL: u32 = 3;
const VECTOR: u32 = 4;
const ARRAY: u32 = 5;
const STRUCT: u32 = 6;
const OTHER: u32 = 7;

impl Type {
    /// The widest integer type.
    pub const MAX_INT_WIDTH: u32 = 1 << 23;
    /// The highest address space.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    /// The type of an instruction that has no result.
    pub const VOID: Self = Self::new(SPECIAL, 0);
    /// The type of a block, in the few places where LLVM's syntax needs one.
    pub const LABEL: Self = Self::new(SPECIAL, 1);
    /// The type of a metadata argument of an intrinsic.
    pub const METADATA: Self = Self::new(SPECIAL, 2);
    /// The type of values that may not flow through phis, selects or memory.
    pub const TOKEN: Self = Self::new(SPECIAL, 3);
    /// `i1`.
    pub const BOOL: Self = Self::int(1);
    /// `i8`.
    pub const I8: Self = Self::int(8);
    /// `i16`.
    pub const I16: Self = Self::int(16);
    /// `i32`.
    pub const I32: Self = Self::int(32);
    /// `i64`.
    pub const I64: Self = Self::int(64);
    /// `float`.
    pub const F32: Self = Self::float(FloatKind::Single);
    /// `double`.
    pub const F64: Self = Self::float(FloatKind::Double);
    /// A pointer into address space zero.
    pub const POINTER: Self = Self::pointer(0);
    /// A *managed pointer*, `ptr addrspace(100)`: one that a garbage collector may change during any call, when it moves the
    /// object. It may also hold a number that is no address, such as a tagged integer.
    pub const MANAGED: Self = Self::pointer(Self::MANAGED_SPACE);
    /// The address space of managed pointers, which no target has a use for.
    pub(crate) const MANAGED_SPACE: u32 = 100;

    const fn new(tag: u32, payload: u32) -> Self {
        Self(tag << TAG_SHIFT | payload)
    }

    #[inline]
    fn tag(self) -> u32 {
        self.0 >> TAG_SHIFT
    }

    #[inline]
    fn payload(self) -> u32 {
        self.0 & ((1 << TAG_SHIFT) - 1)
    }

    /// The integer type of `width` bits, from 1 to [`Self::MAX_INT_WIDTH`].
    #[inline]
    pub const fn int(width: u32) -> Self {
        debug_assert!(width >= 1 && width <= Self::MAX_INT_WIDTH);
        Self::new(INT, width)
    }

    /// A floating-point type.
    #[inline]
    pub const fn float(kind: FloatKind) -> Self {
        Self::new(FLOAT, kind as u32)
    }

    /// The type of pointers into address space `space`, up to [`Self::MAX_ADDRESS_SPACE`].
    #[inline]
    pub const fn pointer(space: u32) -> Self {
        debug_assert!(space <= Self::MAX_ADDRESS_SPACE);
        Self::new(POINTER, space)
    }

    /// The width, if this is a scalar integer type.
    #[inline]
    pub fn int_width(self) -> Option<u32> {
        self.is_int().then_some(self.0)
    }

    /// The format, if this is a scalar floating-point type.
    #[inline]
    pub fn float_kind(self) -> Option<FloatKind> {
        self.is_float().then(|| FloatKind::ALL[self.payload() as usize])
    }

    /// The address space, if this is a scalar pointer type.
    #[inline]
    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then_some(self.payload())
    }

    /// Whether this is a scalar integer type.
    #[inline]
    pub fn is_int(self) -> bool {
        self.tag() == INT
    }

    /// Whether this is a scalar floating-point type.
    #[inline]
    pub fn is_float(self) -> bool {
        self.tag() == FLOAT
    }

    /// Whether this is a scalar pointer type.
    #[inline]
    pub fn is_pointer(self) -> bool {
        self.tag() == POINTER
    }

    /// Whether this is one integer, floating-point number or pointer.
    #[inline]
    pub fn is_scalar(self) -> bool {
        self.tag() <= POINTER
    }

    /// Whether this is a vector type.
    #[inline]
    pub fn is_vector(self) -> bool {
        self.tag() == VECTOR
    }

    /// Whether this is an array or a struct.
    #[inline]
    pub fn is_aggregate(self) -> bool {
        matches!(self.tag(), ARRAY | STRUCT)
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let payload = self.payload();
        match self.tag() {
            INT => write!(f, "i{payload}"),
            FLOAT => f.write_str(FloatKind::ALL[payload as usize].keyword()),
            POINTER if payload == 0 => f.write_str("ptr"),
            POINTER => write!(f, "ptr addrspace({payload})"),
            SPECIAL => f.write_str(["void", "label", "metadata", "token"][payload as usize]),
            _ => write!(f, "type{payload}"),
        }
    }
}

/// A type that is built from others.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Compound {
    /// A vector of scalars.
    Vector(VectorType),
    /// An array.
    Array {
        /// The type of each element.
        element: Type,
        /// The number of elements.
        length: u64,
    },
    /// A struct.
    Struct(StructType),
    /// The type of a function.
    Function(FunctionType),
    /// A type that only the back end of one target can look into.
    Target(TargetType),
}

/// A type of one target.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum TargetType {
    /// A tile of Intel's matrix extensions: `x86_amx`.
    Tile,
    /// `target(...)`.
    Extension {
        /// The name.
        name: Text,
        /// The types among its parameters.
        types: Box<[Type]>,
        /// The numbers that follow those.
        numbers: Box<[u32]>,
    },
}

impl TargetType {
    /// The name, without any parameters.
    pub fn name(&self) -> &[u8] {
        match self {
            Self::Tile => b"x86_amx",
            Self::Extension { name, .. } => name,
        }
    }
}

/// The shape of a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct VectorType {
    /// The scalar type of each lane.
    pub element: Type,
    /// The number of lanes, or for a scalable vector their least number.
    pub lanes: u32,
    /// Whether the number of lanes is multiplied by the target's `vscale`.
    pub scalable: bool,
}

/// The fields of a struct.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct StructType {
    /// The name that makes it differ from other structs with the same fields.
    pub name: Option<crate::Name>,
    /// The types of the fields.
    pub fields: Box<[Type]>,
    /// Whether the fields follow each other without padding.
    pub packed: bool,
    /// Whether the struct is declared without its fields, and so has no size.
    pub opaque: bool,
}

/// What a function takes and returns.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct FunctionType {
    /// The type of the result, or [`Type::VOID`].
    pub result: Type,
    /// The types of the fixed parameters.
    pub params: Box<[Type]>,
    /// Whether more arguments may follow them.
    pub variadic: bool,
}

handle! {
    /// The position of a compound type in its table.
    CompoundId, "compound"
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Entry {
    compound: Compound,
    store_size: Option<u64>,
    align: Align,
    pointers: Pointers,
    field_offsets: Box<[u64]>,
}

/// The compound types of a module, and its data layout.
#[derive(Clone, Default)]
pub struct Types {
    layout: DataLayout,
    entries: Interner<CompoundId, Entry>,
}

impl Types {
    /// An empty table.
    pub(crate) fn new(layout: DataLayout) -> Self {
        Self { layout, entries: Interner::default() }
    }

    /// The data layout.
    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// The handle of `compound`. Sizes saturate at `u64::MAX`.
    pub fn intern(&self, compound: Compound) -> Type {
        let mut field_offsets = Vec::new();
        let (store_size, align) = match &compound {
            Compound::Vector(vector) => {
                let bits = u64::from(self.scalar_bits(vector.element)) * u64::from(vector.lanes);
                ((!vector.scalable).then_some(bits.div_ceil(8)), self.layout.vector_align(bits))
            }
            &Compound::Array { element, length } => {
                (self.size(element).map(|size| size.saturating_mul(length)), self.align(element))
            }
            Compound::Struct(shape) => self.lay_out(shape, &mut field_offsets),
            Compound::Function(_) | Compound::Target(_) => (None, Align::BYTE),
        };
        let pointers = match &compound {
            &Compound::Vector(VectorType { element, .. }) | &Compound::Array { element, .. } => {
                self.pointers_in(element)
            }
            Compound::Struct(shape) => {
                shape.fields.iter().map(|&field| self.pointers_in(field)).max().unwrap_or_default()
            }
            Compound::Function(_) | Compound::Target(_) => Pointers::None,
        };
        let tag = tag_of(&compound);
        let id = self.entries.intern(Entry {
            compound,
            store_size,
            align,
            pointers,
            field_offsets: field_offsets.into(),
        });
        Type::new(tag, id.index() as u32)
    }

    fn lay_out(&self, shape: &StructType, offsets: &mut Vec<u64>) -> (Option<u64>, Align) {
        let (mut end, mut widest, mut sized) = (0, Align::BYTE, !shape.opaque);
        for &field in &shape.fields {
            let align = if shape.packed { Align::BYTE } else { self.align(field) };
            let (offset, size) = (align.round_up(end), self.size(field));
            offsets.push(offset);
            end = offset.saturating_add(size.unwrap_or(0));
            widest = widest.max(align);
            sized &= size.is_some();
        }
        let align = if shape.packed { widest } else { widest.max(self.layout.aggregate_align) };
        (sized.then_some(widest.round_up(end)), align)
    }

    /// The type of fixed vectors of `lanes` scalars.
    pub fn vector(&self, element: Type, lanes: u32) -> Type {
        self.intern(Compound::Vector(VectorType { element, lanes, scalable: false }))
    }

    /// An array type.
    pub fn array(&self, element: Type, length: u64) -> Type {
        self.intern(Compound::Array { element, length })
    }

    /// An unnamed struct type with ordinary padding.
    pub fn tuple(&self, fields: &[Type]) -> Type {
        self.intern(Compound::Struct(StructType { fields: fields.into(), ..StructType::default() }))
    }

    #[inline]
    fn entry(&self, ty: Type) -> Option<&Entry> {
        (ty.tag() >= VECTOR).then(|| &self.entries[CompoundId::new(ty.payload() as usize)])
    }

    /// What `ty` is built from, unless it is primitive.
    #[inline]
    pub fn compound(&self, ty: Type) -> Option<&Compound> {
        self.entry(ty).map(|entry| &entry.compound)
    }

    /// Every compound type, in no dependable order.
    pub fn compounds(&self) -> impl Iterator<Item = (Type, &Compound)> {
        self.entries
            .iter()
            .map(|(id, entry)| (Type::new(tag_of(&entry.compound), id.index() as u32), &entry.compound))
    }

    /// The shape of `ty`, if it is a vector.
    #[inline]
    pub fn as_vector(&self, ty: Type) -> Option<VectorType> {
        match self.compound(ty)? {
            &Compound::Vector(vector) => Some(vector),
            _ => None,
        }
    }

    /// The parameters and result of `ty`, if it is a function type.
    #[inline]
    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        match self.compound(ty)? {
            Compound::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The type of a vector's lanes; any other type is its own.
    #[inline]
    pub fn lane(&self, ty: Type) -> Type {
        self.as_vector(ty).map_or(ty, |vector| vector.element)
    }

    /// `lane` if `shape` is a scalar, or else a vector of `lane` with as many lanes as `shape`.
    #[inline]
    pub fn with_lane(&self, shape: Type, lane: Type) -> Type {
        self.as_vector(shape)
            .map_or(lane, |vector| self.intern(Compound::Vector(VectorType { element: lane, ..vector })))
    }

    /// The number of fields, elements or lanes of an aggregate or fixed vector.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match self.compound(ty)? {
            Compound::Vector(vector) if !vector.scalable => Some(vector.lanes.into()),
            &Compound::Array { length, .. } => Some(length),
            Compound::Struct(shape) if !shape.opaque => Some(shape.fields.len() as u64),
            _ => None,
        }
    }

    /// The type and byte offset of a field, element or lane. Lanes that are not whole bytes share offsets.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        let entry = self.entry(ty).filter(|_| self.member_count(ty).is_some_and(|count| index < count))?;
        Some(match &entry.compound {
            Compound::Vector(vector) => {
                (vector.element, index * u64::from(self.scalar_bits(vector.element)) / 8)
            }
            &Compound::Array { element, .. } => {
                (element, self.size(element).unwrap_or(0).saturating_mul(index))
            }
            Compound::Struct(shape) => (shape.fields[index as usize], entry.field_offsets[index as usize]),
            Compound::Function(_) | Compound::Target(_) => return None,
        })
    }

    /// The last field or element of an aggregate that starts at or before byte `offset`.
    pub(crate) fn member_at(&self, ty: Type, offset: u64) -> Option<u64> {
        let entry = self.entry(ty)?;
        match entry.compound {
            Compound::Array { element, length } => {
                offset.checked_div(self.size(element)?).filter(|&at| at < length)
            }
            _ => (entry.field_offsets.partition_point(|&start| start <= offset) as u64).checked_sub(1),
        }
    }

    /// The number of bits in a scalar type, and zero for any other.
    #[inline]
    pub fn scalar_bits(&self, ty: Type) -> u32 {
        match ty.tag() {
            INT => ty.payload(),
            FLOAT => FloatKind::ALL[ty.payload() as usize].bits(),
            POINTER => self.layout.pointer(ty.payload()).bits,
            _ => 0,
        }
    }

    /// The number of bits in a scalar or fixed vector.
    #[inline]
    pub fn bits(&self, ty: Type) -> Option<u64> {
        match self.as_vector(ty) {
            Some(VectorType { element, lanes, scalable }) => {
                (!scalable).then(|| u64::from(self.scalar_bits(element)) * u64::from(lanes))
            }
            None => ty.is_scalar().then(|| self.scalar_bits(ty).into()),
        }
    }

    /// The number of bytes that a load or store of `ty` touches, if that is fixed.
    #[inline]
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        match self.entry(ty) {
            Some(entry) => entry.store_size,
            None => ty.is_scalar().then(|| self.scalar_bits(ty).div_ceil(8).into()),
        }
    }

    /// The distance in bytes between the elements of an array of `ty`, if that is fixed.
    #[inline]
    pub fn size(&self, ty: Type) -> Option<u64> {
        self.store_size(ty).map(|size| self.align(ty).round_up(size))
    }

    /// The alignment that the ABI gives `ty`.
    pub fn align(&self, ty: Type) -> Align {
        match ty.tag() {
            INT => self.layout.integer_align(ty.payload()),
            FLOAT => self.layout.float_align(self.scalar_bits(ty)),
            POINTER => self.layout.pointer(ty.payload()).align,
            _ => self.entry(ty).map_or(Align::BYTE, |entry| entry.align),
        }
    }

    /// The pointers that a value of `ty` is or holds.
    pub fn pointers_in(&self, ty: Type) -> Pointers {
        match ty.address_space() {
            Some(space) if self.layout.pointer(space).integral => Pointers::Integral,
            Some(Type::MANAGED_SPACE) => Pointers::Managed,
            Some(_) => Pointers::NonIntegral,
            None => self.entry(ty).map_or(Pointers::None, |entry| entry.pointers),
        }
    }

    /// Whether a value of `ty` is or holds a [managed pointer](Type::MANAGED).
    #[inline]
    pub fn holds_managed(&self, ty: Type) -> bool {
        ty == Type::MANAGED || !ty.is_scalar() && self.pointers_in(ty) == Pointers::Managed
    }

    /// The offset in bytes of each managed pointer in `ty`.
    pub fn managed_offsets(&self, ty: Type) -> Vec<u64> {
        if ty == Type::MANAGED {
            return vec![0];
        }
        let members = (0..).take_while(|_| self.holds_managed(ty)).map_while(|index| self.member(ty, index));
        members
            .flat_map(|(ty, start)| self.managed_offsets(ty).into_iter().map(move |at| start + at))
            .collect()
    }

    /// Whether a cast between `pointer` and a number is undone by the opposite cast, if no bits are lost. The number of a managed
    /// pointer goes stale, so the pointer itself is the better answer.
    #[inline]
    pub fn casts_cancel(&self, pointer: Type) -> bool {
        pointer
            .address_space()
            .is_some_and(|space| pointer == Type::MANAGED || self.layout.pointer(space).integral)
    }

    /// Whether the integer type `number` has exactly the bits of the address in a `pointer`.
    #[inline]
    pub fn holds_address(&self, number: Type, pointer: Type) -> bool {
        self.casts_cancel(pointer) && Some(self.scalar_bits(pointer)) == number.int_width()
    }

    /// The integer type of offsets from `pointer`, a pointer type or a vector of them.
    #[inline]
    pub fn index_type(&self, pointer: Type) -> Type {
        Type::int(self.layout.pointer(self.lane(pointer).address_space().unwrap_or(0)).index_bits)
    }

    /// Whether the index type of `pointer` can hold `offset`. A sum of offsets that it cannot hold wraps around.
    #[inline]
    pub fn can_index(&self, pointer: Type, offset: i128) -> bool {
        let sign = offset >> self.index_type(pointer).int_width().map_or(127, |width| (width - 1).min(127));
        sign == 0 || sign == -1
    }
}

/// Which pointers a type holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub enum Pointers {
    /// None.
    #[default]
    None,
    /// Only those that are as good as their bits.
    Integral,
    /// Some whose bits are not stable, as with a moving collector. They must not be handled as integers or bytes.
    NonIntegral,
    /// Some [managed](Type::MANAGED) ones, which are not integral either.
    Managed,
}

fn tag_of(compound: &Compound) -> u32 {
    match compound {
        Compound::Vector(_) => VECTOR,
        Compound::Array { .. } => ARRAY,
        Compound::Struct(_) => STRUCT,
        Compound::Function(_) | Compound::Target(_) => OTHER,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structs_are_padded_unless_packed() {
        let types = Types::default();
        let fields = [Type::I8, Type::I64, Type::I16];
        let padded = types.tuple(&fields);
        let packed = types.intern(Compound::Struct(StructType {
            fields: fields.into(),
            packed: true,
            ..Default::default()
        }));
        assert_eq!((types.size(padded), types.member(padded, 2)), (Some(24), Some((Type::I16, 16))));
        assert_eq!((types.size(packed), types.member(packed, 2)), (Some(11), Some((Type::I16, 9))));
        assert_eq!(types.member_at(padded, 15), Some(1));
        assert_eq!(padded, types.tuple(&fields));
    }

    #[test]
    fn odd_types_store_fewer_bytes_than_they_occupy() {
        let types = Types::default();
        for (ty, stored, occupied) in [
            (Type::int(24), 3, 4),
            (Type::float(FloatKind::X87), 10, 16),
            (types.vector(Type::F32, 3), 12, 16),
        ] {
            assert_eq!((types.store_size(ty), types.size(ty)), (Some(stored), Some(occupied)));
        }
    }
}
