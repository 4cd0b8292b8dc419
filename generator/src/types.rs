//! The types and values of generated code, which print as LLVM spells them.

use std::fmt::{self, Display};
use std::rc::Rc;

/// How many bytes can be read and written behind any value of type [`Type::Pointer`].
pub const POINTEE_SIZE: usize = 16;
/// The alignment of any value of type [`Type::Pointer`].
pub const POINTEE_ALIGN: usize = 4;
/// The size of the objects that array loops go through.
pub const ARRAY_SIZE: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Type {
    Int(u32),
    Float,
    Double,
    Pointer,
    Vector(usize, &'static Type),
    Array(usize, &'static Type),
    Struct(&'static [Type]),
}

pub const BOOL: Type = Type::Int(1);
pub const I8: Type = Type::Int(8);
pub const I16: Type = Type::Int(16);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

pub const VECTORS: &[Type] =
    &[Type::Vector(4, &I8), Type::Vector(2, &I16), Type::Vector(2, &I32), Type::Vector(4, &I32)];

pub const AGGREGATES: &[Type] = &[
    Type::Struct(&[I32, I32]),
    Type::Struct(&[I8, I64]),
    Type::Struct(&[I64, BOOL]),
    Type::Struct(&[I32, Type::Struct(&[I16, I8, I8])]),
    Type::Struct(&[Type::Array(2, &I16), I32]),
    Type::Array(3, &I32),
];

impl Type {
    /// The type of a vector's lanes, or else the type itself.
    pub fn lane(self) -> Self {
        if let Self::Vector(_, lane) = self { *lane } else { self }
    }

    /// The type that a comparison of this type gives.
    pub fn compared(self) -> Self {
        if let Self::Vector(count, _) = self { Self::Vector(count, &BOOL) } else { BOOL }
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// The width of a scalar, or of a vector's lane.
    pub fn width(self) -> u32 {
        match self.lane() {
            Self::Int(width) => width,
            Self::Float => 32,
            _ => 64,
        }
    }

    /// The lanes, elements or fields.
    pub fn members(self) -> Vec<Self> {
        match self {
            Self::Vector(count, member) | Self::Array(count, member) => vec![*member; count],
            Self::Struct(fields) => fields.to_vec(),
            _ => Vec::new(),
        }
    }

    /// Whether some integer in it ends within a byte.
    pub fn has_spare_bits(self) -> bool {
        match self {
            Self::Int(width) => !width.is_multiple_of(8),
            _ => self.members().into_iter().any(Self::has_spare_bits),
        }
    }

    pub fn align(self) -> usize {
        match self {
            Self::Array(..) | Self::Struct(_) => {
                self.members().into_iter().map(Self::align).fold(1, usize::max)
            }
            _ => self.size().next_power_of_two().min(16),
        }
    }

    /// The number of bytes that a store writes.
    pub fn size(self) -> usize {
        match self {
            Self::Vector(count, member) | Self::Array(count, member) => count * member.size(),
            Self::Struct(fields) => self.offset(fields.len()).next_multiple_of(self.align()),
            _ => self.width().div_ceil(8) as usize,
        }
    }

    /// Where member number `index` starts, or where the last one ends.
    pub fn offset(self, index: usize) -> usize {
        let members = self.members();
        let end =
            members[..index].iter().fold(0, |at: usize, ty| at.next_multiple_of(ty.align()) + ty.size());
        end.next_multiple_of(members.get(index).map_or(1, |ty| ty.align()))
    }

    /// Whether a store defines every bit that it writes, and any bits make a value.
    pub fn is_plain_data(self) -> bool {
        match self {
            Self::Int(width) => width % 8 == 0,
            Self::Float | Self::Double => true,
            Self::Pointer => false,
            _ => {
                let members = self.members();
                members.iter().all(|ty| ty.is_plain_data())
                    && members.iter().map(|ty| ty.size()).sum::<usize>() == self.size()
            }
        }
    }

    /// The type's part in the name of an intrinsic.
    pub fn suffix(self) -> String {
        match self {
            Self::Float | Self::Double => format!("f{}", self.width()),
            Self::Vector(count, lane) => format!("v{count}{}", lane.suffix()),
            _ => self.to_string(),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(f, "i{width}"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Pointer => f.write_str("ptr"),
            Self::Vector(count, lane) => write!(f, "<{count} x {lane}>"),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct(fields) => write!(f, "{{ {} }}", list(*fields)),
        }
    }
}

/// `items`, with commas between them.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// What is known of a value, or asked of it. A run proves nothing once a doubtful value decides a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Trust {
    /// It has one definite value.
    Defined,
    /// It may be poison or undef, or a NaN with any payload.
    Doubtful,
}

/// An operand. `{}` prints it alone, and `{:#}` after its type.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Value {
    pub text: Rc<str>,
    pub ty: Type,
    pub trust: Trust,
}

impl Value {
    pub fn new(ty: Type, trust: Trust, text: impl Display) -> Self {
        Self { text: text.to_string().into(), ty, trust }
    }

    /// A defined pointer.
    pub fn pointer(text: impl Display) -> Self {
        Self::new(Type::Pointer, Trust::Defined, text)
    }

    /// The integer `number`, wrapped to the width of `ty`, in every lane.
    pub fn int(ty: Type, number: i128) -> Self {
        let spare = 128 - ty.width();
        let number = number << spare >> spare;
        match ty {
            Type::Vector(_, lane) => Self::new(ty, Trust::Defined, format_args!("splat ({lane} {number})")),
            BOOL => Self::new(ty, Trust::Defined, number != 0),
            _ => Self::new(ty, Trust::Defined, number),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            write!(f, "{} ", self.ty)?;
        }
        f.write_str(&self.text)
    }
}
