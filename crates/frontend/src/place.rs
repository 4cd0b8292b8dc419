//! Places: trees that name where a value is, or what it is.

use midge_ir::{AtomicOrdering, Global, Type};

/// A position in one of the tables of the builder that made it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Handle {
    pub builder: u32,
    pub index: usize,
}

/// A variable of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Local(pub(crate) Handle);

/// The result of an operation. It can be used until the arm or loop that computed it ends, or a label is placed there.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Temporary(pub(crate) Handle);

/// Whether an index is compared with its array's length.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum BoundsCheck {
    /// It is, unless the optimiser proves that it need not be.
    #[default]
    Always,
    /// The same, but the check also goes where the function is inlined at a call that is
    /// [in bounds](midge_ir::Bounds::InBounds).
    Marked,
    /// It is not, and an index out of bounds has undefined behaviour.
    Never,
}

/// Something that can be read, and if it is in memory also assigned.
///
/// A place is only a description. Nothing is loaded or checked until a builder uses it, and each use does so afresh.
/// Cloning one is deep. Variables, temporaries and Rust's numbers convert to places.
///
/// ```
/// use midge_frontend::Place;
///
/// let (old, new) = (Place::Parameter(0).field("items"), Place::Parameter(1));
/// let last = |items: &Place| items.clone().element(items.clone().field("top")).address();
///
/// let mut place = last(&old);
/// assert_eq!(place.retarget(&old, &new), 2);
/// assert_eq!(place, last(&new));
/// ```
#[derive(Clone, PartialEq, Debug)]
pub enum Place {
    /// A variable.
    Local(Local),
    /// The parameter with this index, which is a variable too.
    Parameter(u32),
    /// A global variable or table.
    Static(Global),
    /// A field of a struct.
    Field(Box<Place>, String),
    /// What a pointer leads to, which has this type.
    Indirect(Box<Place>, Type),
    /// An element of an array, fixed or counted.
    Element {
        /// The array.
        array: Box<Place>,
        /// A signed integer that is no wider than an address.
        index: Box<Place>,
        /// Whether the index is checked.
        check: BoundsCheck,
    },
    /// The number of elements of an array. That of a counted array is in memory.
    Length(Box<Place>),
    /// A place in memory, each access to which is an event that the optimiser keeps.
    Volatile(Box<Place>),
    /// An integer of 8 to 64 bits, a floating-point number or a pointer in memory, which is accessed atomically with this ordering.
    Atomic(Box<Place>, AtomicOrdering),
    /// The address of a place that is in memory, and not in a managed object.
    Address(Box<Place>),
    /// The address of a function.
    Function(Global),
    /// The address of a virtual function.
    Method {
        /// A pointer to an object that starts with the address of a [table](crate::ModuleBuilder::declare_table) of functions.
        instance: Box<Place>,
        /// The function's position in that table.
        slot: u16,
    },
    /// The number of bytes that a type takes in an array.
    SizeOf(Type),
    /// The null pointer.
    Null,
    /// The value of a type whose bits are all zero.
    Zero(Type),
    /// A struct, fixed array or vector with these members. It is a constant if they all are.
    Members(Type, Vec<Place>),
    /// An integer, which must fit its type as a signed or an unsigned number, or a pointer with those bits.
    Int(Type, i64),
    /// A floating-point number, rounded to its type.
    Float(Type, f64),
    /// The address of these bytes, which are followed by a NUL and may not be written.
    String(Vec<u8>),
    /// The result of an operation.
    Temporary(Temporary),
}

impl Place {
    /// How deep a place may be when a builder uses it.
    pub const DEEPEST: u32 = 200;

    /// The address of a string.
    pub fn string(text: impl AsRef<[u8]>) -> Self {
        Self::String(text.as_ref().into())
    }

    /// A field of this struct.
    pub fn field(self, name: impl Into<String>) -> Self {
        Self::Field(self.into(), name.into())
    }

    /// The `pointee` that this pointer leads to.
    pub fn indirect(self, pointee: Type) -> Self {
        Self::Indirect(self.into(), pointee)
    }

    /// An element of this array, with a bounds check.
    pub fn element(self, index: impl Into<Self>) -> Self {
        self.element_with(index, BoundsCheck::Always)
    }

    /// An element of this array.
    pub fn element_with(self, index: impl Into<Self>, check: BoundsCheck) -> Self {
        Self::Element { array: self.into(), index: Box::new(index.into()), check }
    }

    /// The length of this array.
    pub fn length(self) -> Self {
        Self::Length(self.into())
    }

    /// This place, with volatile accesses.
    pub fn volatile(self) -> Self {
        Self::Volatile(self.into())
    }

    /// This place, with atomic accesses.
    pub fn atomic(self, ordering: AtomicOrdering) -> Self {
        Self::Atomic(self.into(), ordering)
    }

    /// The address of this place.
    pub fn address(self) -> Self {
        Self::Address(self.into())
    }

    /// A virtual function of the object that this pointer leads to.
    pub fn method(self, slot: u16) -> Self {
        Self::Method { instance: self.into(), slot }
    }

    /// Puts `new` wherever `old` stands in this place, and says how often that is.
    pub fn retarget(&mut self, old: &Self, new: &Self) -> usize {
        let (mut count, mut work) = (0, vec![self]);
        while let Some(place) = work.pop() {
            if place == old {
                (*place, count) = (new.clone(), count + 1);
                continue;
            }
            match place {
                Self::Field(inner, _)
                | Self::Indirect(inner, _)
                | Self::Length(inner)
                | Self::Address(inner)
                | Self::Volatile(inner)
                | Self::Atomic(inner, _)
                | Self::Method { instance: inner, .. } => work.push(inner),
                Self::Element { array, index, .. } => work.extend([&mut **array, &mut **index]),
                Self::Members(_, members) => work.extend(members),
                _ => {}
            }
        }
        count
    }

    /// What a message calls this kind of place.
    pub(crate) fn description(&self) -> &'static str {
        match self {
            Self::Local(_) | Self::Parameter(_) => "a variable",
            Self::Static(_) => "the content of a static",
            Self::Field(..) => "this field",
            Self::Indirect(..) => "what a pointer leads to",
            Self::Volatile(_) | Self::Atomic(..) => "what memory holds",
            Self::Members(..) => "a list of members",
            Self::Element { .. } => "an element",
            Self::Length(_) => "this length",
            Self::Address(_) | Self::Function(_) | Self::Method { .. } | Self::String(_) => "this address",
            Self::SizeOf(_) | Self::Null | Self::Zero(_) | Self::Int(..) | Self::Float(..) => "a literal",
            Self::Temporary(_) => "a temporary",
        }
    }
}

macro_rules! conversions {
    ($($name:ident: $source:ty => $place:expr,)*) => {$(
        impl From<$source> for Place {
            fn from($name: $source) -> Self {
                $place
            }
        }
    )*};
}

conversions! {
    place: &Place => place.clone(),
    local: Local => Self::Local(local),
    temporary: Temporary => Self::Temporary(temporary),
    truth: bool => Self::Int(Type::BOOL, truth.into()),
    number: i32 => Self::Int(Type::I32, number.into()),
    number: i64 => Self::Int(Type::I64, number),
    number: f32 => Self::Float(Type::F32, number.into()),
    number: f64 => Self::Float(Type::F64, number),
}
