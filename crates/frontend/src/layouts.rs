//! Structs and arrays, and the rules for the types that a front end may use.
//!
//! The scalars are the integers of up to 128 bits, `float`, `double`, `ptr` and the managed pointer. Every other type comes from
//! here, or from the [runtime](crate::runtime).

use midge_ir::{Compound, Name, StructType, Type};
use rustc_hash::FxHashMap;

use crate::{Error, ModuleBuilder, Result};

/// The most bytes in a type, so that every offset fits in an address operation.
const LARGEST: u64 = i32::MAX as u64;
/// The most bytes that are read, passed or returned as one value. Assignment copies any number.
pub(crate) const LARGEST_VALUE: u64 = 256;
/// How deep types may nest.
pub(crate) const DEEPEST: u32 = 64;

pub(crate) struct Layout {
    name: String,
    depth: u32,
    /// Whether it is a counted array or ends in one.
    is_counted: bool,
    pub shape: Shape,
}

pub(crate) enum Shape {
    /// The position of each field.
    Struct(FxHashMap<String, u32>),
    Array {
        element: Type,
        length: u64,
    },
    Counted {
        element: Type,
    },
}

/// The position of each of the fields with these `names`, in the struct that is `shown` so.
pub(crate) fn positions<'a>(
    shown: &str,
    names: impl Iterator<Item = &'a str>,
) -> Result<FxHashMap<String, u32>> {
    let mut positions = FxHashMap::default();
    for (field, position) in names.zip(0..) {
        if positions.insert(field.to_owned(), position).is_some() {
            return Err(Error::Duplicate(format!("{shown}.{field}")));
        }
    }
    Ok(positions)
}

impl ModuleBuilder {
    /// A struct with C's layout. Its last field may be a [counted array](Self::counted_array), and it can then only stand behind a pointer.
    pub fn declare_struct(&mut self, name: &str, fields: &[(&str, Type)]) -> Result<Type> {
        crate::module::check_name(name)?;
        if self.struct_names.contains(name.as_bytes()) {
            return Err(Error::Duplicate(name.into()));
        }
        let ty = self.add_struct(Some(name), name.into(), fields)?;
        self.struct_names.insert(name.as_bytes().into());
        Ok(ty)
    }

    /// An array of a fixed length.
    pub fn array(&mut self, element: Type, length: u64) -> Result<Type> {
        self.check_sized(element)?;
        let name = format!("[{length} x {}]", self.type_name(element));
        let ty = self.module.types.array(element, length);
        self.add_layout(ty, name, &[element], Shape::Array { element, length })
    }

    /// An array that starts with its length, which is a [word](Self::word). It can only stand behind a pointer.
    ///
    /// Allocate [`array_size`](crate::FunctionBuilder::array_size) bytes for one, and assign its
    /// [length](crate::Place::Length). The optimiser assumes that no element is in the same place as a length.
    pub fn counted_array(&mut self, element: Type) -> Result<Type> {
        self.check_sized(element)?;
        let name = format!("[{}]", self.type_name(element));
        let ty = self.module.types.tuple(&[self.word(), self.module.types.array(element, 0)]);
        self.add_layout(ty, name, &[element], Shape::Counted { element })
    }

    /// A vector of 8, 16, 32 or 64 bytes, whose `lanes` are integers of 8 to 64 bits, `float` or `double`.
    pub fn vector(&mut self, lane: Type, lanes: u32) -> Result<Type> {
        let ty = lane.is_scalar().then(|| self.module.types.vector(lane, lanes));
        ty.filter(|&ty| self.is_plain_vector(ty))
            .ok_or_else(|| Error::UnknownType(format!("<{lanes} x {}>", self.type_name(lane))))
    }

    fn is_plain_vector(&self, ty: Type) -> bool {
        let types = &self.module.types;
        ty.is_vector()
            && [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64].contains(&types.lane(ty))
            && matches!(types.bits(ty), Some(64 | 128 | 256 | 512))
    }

    /// The integer type of lengths and sizes, which is as wide as an address.
    pub fn word(&self) -> Type {
        self.module.types.index_type(Type::POINTER)
    }

    /// How messages spell `ty`.
    pub fn type_name(&self, ty: Type) -> String {
        self.spell(ty, 3)
    }

    /// The name of `ty`, with its members to this `depth`.
    fn spell(&self, ty: Type, depth: u32) -> String {
        let member = |&ty: &Type| depth.checked_sub(1).map_or("…".into(), |depth| self.spell(ty, depth));
        match (self.layouts.get(&ty), self.module.types.compound(ty)) {
            (Some(layout), _) if !layout.name.is_empty() => layout.name.clone(),
            (_, Some(Compound::Struct(StructType { name: Some(name), .. }))) => name.to_string(),
            (_, Some(Compound::Struct(shape))) => {
                format!("{{ {} }}", Vec::from_iter(shape.fields.iter().map(member)).join(", "))
            }
            (_, Some(Compound::Array { element, length })) => format!("[{length} x {}]", member(element)),
            (_, Some(Compound::Vector(vector))) => {
                format!("<{} x {}>", vector.lanes, member(&vector.element))
            }
            (_, Some(Compound::Function(_))) => "a function".into(),
            (_, Some(Compound::Target(target))) => target.name().escape_ascii().to_string(),
            _ if ty == Type::MANAGED => "managed".into(),
            _ => format!("{ty:?}"),
        }
    }

    /// What arithmetic that reports its overflow gives.
    pub(crate) fn flagged(&mut self, ty: Type) -> Result<Type> {
        self.add_struct(None, format!("{{ {ty:?}, i1 }}"), &[("value", ty), ("overflowed", Type::BOOL)])
    }

    fn add_struct(&mut self, name: Option<&str>, shown: String, fields: &[(&str, Type)]) -> Result<Type> {
        for (at, &(_, ty)) in fields.iter().enumerate() {
            if at + 1 == fields.len() { self.check_known(ty) } else { self.check_sized(ty) }?;
        }
        let positions = positions(&shown, fields.iter().map(|field| field.0))?;
        let (name, fields): (_, Box<[Type]>) = (
            name.map(|name| Name::Text(name.as_bytes().into())),
            fields.iter().map(|field| field.1).collect(),
        );
        let shape = StructType { name, fields: fields.clone(), ..StructType::default() };
        // Interning cannot be undone, and the name must stay free if this fails.
        self.measure(self.module.types.tuple(&fields), &shown, &fields)?;
        self.add_layout(
            self.module.types.intern(Compound::Struct(shape)),
            shown,
            &fields,
            Shape::Struct(positions),
        )
    }

    /// Makes `ty` usable. Without a `name`, it is spelt as in the IR.
    pub(crate) fn add_layout(
        &mut self,
        ty: Type,
        name: String,
        members: &[Type],
        shape: Shape,
    ) -> Result<Type> {
        let depth = self.measure(ty, &name, members)?;
        let is_counted = matches!(shape, Shape::Counted { .. })
            || members.last().is_some_and(|&last| self.is_counted(last));
        self.layouts.insert(ty, Layout { name, depth, is_counted, shape });
        Ok(ty)
    }

    /// The depth of a new type, if it is within the limits.
    fn measure(&self, ty: Type, name: &str, members: &[Type]) -> Result<u32> {
        let depths = members.iter().filter_map(|member| Some(self.layouts.get(member)?.depth));
        match depths.max().unwrap_or(0) + 1 {
            depth if depth > DEEPEST => Err(Error::TooDeep { what: "type", limit: DEEPEST }),
            _ if self.size(ty) > LARGEST => Err(Error::TooLarge { what: name.into(), limit: LARGEST }),
            depth => Ok(depth),
        }
    }

    pub(crate) fn shape(&self, ty: Type) -> Option<&Shape> {
        self.layouts.get(&ty).map(|layout| &layout.shape)
    }

    fn is_counted(&self, ty: Type) -> bool {
        self.layouts.get(&ty).is_some_and(|layout| layout.is_counted)
    }

    /// If `ty` is a counted array or ends in one, the type of its elements and the offset of the first.
    pub(crate) fn counted_elements(&self, ty: Type) -> Option<(Type, u64)> {
        let types = &self.module.types;
        let (last, offset) = types.member(ty, types.member_count(ty).filter(|_| self.is_counted(ty))? - 1)?;
        match self.shape(ty)? {
            &Shape::Counted { element } => Some((element, offset)),
            _ => self.counted_elements(last).map(|(element, within)| (element, offset + within)),
        }
    }

    /// The size of a type that has been checked.
    pub(crate) fn size(&self, ty: Type) -> u64 {
        self.module.types.size(ty).unwrap_or(u64::MAX)
    }

    /// Checks that a pointer may lead to `ty`.
    pub(crate) fn check_known(&self, ty: Type) -> Result {
        let is_scalar = matches!(ty.int_width(), Some(1..=128))
            || [Type::F32, Type::F64, Type::POINTER, Type::MANAGED].contains(&ty);
        if is_scalar || self.is_plain_vector(ty) || self.layouts.contains_key(&ty) {
            Ok(())
        } else {
            Err(Error::UnknownType(self.type_name(ty)))
        }
    }

    /// Checks that a variable may have type `ty`.
    pub(crate) fn check_sized(&self, ty: Type) -> Result {
        if self.is_counted(ty) { Err(Error::Unsized(self.type_name(ty))) } else { self.check_known(ty) }
    }

    /// Checks that a temporary may have type `ty`.
    pub(crate) fn check_movable(&self, ty: Type) -> Result {
        self.check_sized(ty)?;
        if ty.is_scalar() || self.size(ty) <= LARGEST_VALUE {
            return Ok(());
        }
        Err(Error::TooLarge { what: format!("{}, as one value,", self.type_name(ty)), limit: LARGEST_VALUE })
    }

    /// Checks that `what`, which has type `found`, has type `expected`.
    pub(crate) fn expect_type(&self, what: impl ToString, found: Type, expected: Type) -> Result {
        if found == expected {
            return Ok(());
        }
        let (expected, found) = (self.type_name(expected), self.type_name(found));
        Err(Error::WrongType { what: what.to_string(), expected, found })
    }

    /// The error for `what`, which has type `found` and is not of the `expected` kind.
    pub(crate) fn wrong_kind(&self, what: impl ToString, found: Type, expected: &'static str) -> Error {
        Error::WrongKind { what: what.to_string(), expected, found: self.type_name(found) }
    }
}
