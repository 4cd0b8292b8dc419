//! The values that a run computes with.
//!
//! A scalar holds the bits of one possible execution, and also says which of them other executions may
//! have otherwise. So one run is both a real execution and a bound on all the others: the refinement check
//! reads the optimised code's run in the first way, and the original's in the second.

use std::fmt;
use std::rc::Rc;

use midge_ir::Signedness::Unsigned;
use midge_ir::eval::Fault;
use midge_ir::{Int, Type, Types};

use crate::error::{Result, unsupported};
use crate::memory::Origin;

/// How far the loose bits of a scalar can be trusted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Quality {
    /// There are none.
    Exact,
    /// They are fixed, but were chosen: by `freeze`, as a NaN's payload, or as an address.
    Chosen,
    /// Each of them is certainly undef, independently of the others.
    Undef,
    /// They may be undef.
    Unsure,
    /// The whole value may be poison.
    Doubtful,
    /// The whole value is poison.
    Poison,
}

impl Quality {
    /// The quality of bits that come from both.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Chosen, Self::Undef) => Self::Unsure,
            (_, worse) => worse,
        }
    }

    /// The quality of bits that are computed from these, and so are no longer independent.
    pub fn blurred(self) -> Self {
        if self == Self::Undef { Self::Unsure } else { self }
    }
}

/// An integer, floating-point number or pointer.
#[derive(Clone, Debug)]
pub(crate) struct Scalar {
    pub bits: Int,
    /// The bits that are not exact. `None` is no bits if the quality is exact, and all of them otherwise.
    loose: Option<Rc<Int>>,
    pub quality: Quality,
    pub origin: Origin,
}

impl From<Int> for Scalar {
    #[inline]
    fn from(bits: Int) -> Self {
        Self { bits, loose: None, quality: Quality::Exact, origin: Origin::NONE }
    }
}

impl Scalar {
    #[inline]
    pub fn new(width: u32, bits: u64) -> Self {
        Int::new(width, bits).into()
    }

    pub fn poison(width: u32) -> Self {
        Self::new(width, 0).loosened(Quality::Poison)
    }

    /// The result of an operation whose only fault is poison.
    #[inline]
    pub fn or_poison(result: std::result::Result<Int, Fault>, width: u32) -> Self {
        result.map_or_else(|_| Self::poison(width), Self::from)
    }

    /// This scalar with all its bits loose, and of at most this quality.
    #[inline]
    pub fn loosened(self, quality: Quality) -> Self {
        if quality == Quality::Exact {
            return self;
        }
        Self { loose: None, quality: self.quality.blurred().join(quality), ..self }
    }

    /// This exact scalar with the bits of `mask` loose. Poison and doubt spread to all bits.
    pub fn with_loose(self, mask: Int, quality: Quality) -> Self {
        if quality >= Quality::Doubtful || self.quality != Quality::Exact || mask.is_all_ones() {
            self.loosened(quality)
        } else if mask.is_zero() || quality == Quality::Exact {
            self
        } else {
            Self { loose: Some(mask.into()), quality, ..self }
        }
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.bits.width()
    }

    /// The low 64 bits.
    #[inline]
    pub fn word(&self) -> u64 {
        self.bits.to_u64().or_else(|| self.bits.resize(64, Unsigned).to_u64()).expect("64 bits are a word")
    }

    #[inline]
    pub fn is_exact(&self) -> bool {
        self.quality == Quality::Exact
    }

    #[inline]
    pub fn is_poison(&self) -> bool {
        self.quality == Quality::Poison
    }

    /// The bits that are not exact.
    pub fn loose(&self) -> Int {
        self.loose
            .as_deref()
            .cloned()
            .unwrap_or_else(|| Int::signed(self.width(), -i64::from(!self.is_exact())))
    }

    /// The bits that are set in every execution.
    pub fn surely_set(&self) -> Int {
        self.bits.and(&self.loose().not())
    }

    /// The bits that may be set in some execution.
    pub fn possibly_set(&self) -> Int {
        self.bits.or(&self.loose())
    }

    /// Applies `shuffle`, which only moves and drops bits and fills with zeros.
    pub fn moved(&self, shuffle: impl Fn(&Int) -> Int) -> Self {
        let moved = Self::from(shuffle(&self.bits));
        if self.is_exact() { moved } else { moved.with_loose(shuffle(&self.loose()), self.quality) }
    }

    /// Whether `other`, as one execution has it, is among the values that this scalar may have.
    pub fn admits(&self, other: &Self) -> bool {
        if self.quality >= Quality::Doubtful {
            return true;
        } else if other.is_poison() || self.width() != other.width() {
            return false;
        }
        let floats = self.origin.object().floats();
        let exact = if floats { Int::new(self.width(), 0) } else { self.loose().not() };
        let stays_defined = other.quality != Quality::Undef
            || self.quality >= Quality::Undef && other.loose().and(&exact).is_zero();
        stays_defined && self.bits.xor(&other.bits).and(&exact).is_zero()
    }
}

/// A value of any type.
#[derive(Clone, Debug, Default)]
pub(crate) enum Datum {
    /// No result, a token or metadata.
    #[default]
    Void,
    Scalar(Scalar),
    /// The fields, elements or lanes of a struct, array or vector.
    Members(Rc<[Datum]>),
}

impl From<Scalar> for Datum {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl FromIterator<Datum> for Datum {
    fn from_iter<I: IntoIterator<Item = Datum>>(members: I) -> Self {
        Self::Members(members.into_iter().collect())
    }
}

impl Datum {
    /// The most members, at all depths, that one value may have.
    const MAX_MEMBERS: u64 = 1 << 14;

    /// The value of type `ty` whose scalars `make` supplies, given the type of each.
    pub fn build(types: &Types, ty: Type, mut make: impl FnMut(Type) -> Result<Scalar>) -> Result<Self> {
        Self::build_within(types, ty, &mut { Self::MAX_MEMBERS }, &mut make)
    }

    fn build_within(
        types: &Types,
        ty: Type,
        budget: &mut u64,
        make: &mut impl FnMut(Type) -> Result<Scalar>,
    ) -> Result<Self> {
        if ty.is_scalar() {
            return make(ty).map(Self::Scalar);
        } else if types.compound(ty).is_none() {
            return Ok(Self::Void);
        }
        let Some(count) = types.member_count(ty) else {
            return unsupported("scalable vectors and target types");
        };
        let Some(left) = budget.checked_sub(count) else { return unsupported("values with so many members") };
        *budget = left;
        let members = (0..count).filter_map(|at| types.member(ty, at));
        members.map(|(ty, _)| Self::build_within(types, ty, budget, make)).collect()
    }

    /// The value of type `ty` whose bits are zero and of this quality.
    pub fn filled(types: &Types, ty: Type, quality: Quality) -> Result<Self> {
        Self::build(types, ty, |ty| Ok(Scalar::new(types.scalar_bits(ty), 0).loosened(quality)))
    }

    /// The scalar that a value of scalar type is.
    #[inline]
    pub fn scalar(&self) -> &Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            _ => panic!("the IR is ill-typed: {self} is used as a scalar"),
        }
    }

    /// The members; a scalar is its own only lane.
    #[inline]
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Members(members) => members,
            other => std::slice::from_ref(other),
        }
    }

    /// This value with each scalar replaced.
    pub fn try_map(&self, change: &mut impl FnMut(&Scalar) -> Result<Scalar>) -> Result<Self> {
        match self {
            Self::Void => Ok(Self::Void),
            Self::Scalar(scalar) => change(scalar).map(Self::Scalar),
            Self::Members(members) => members.iter().map(|member| member.try_map(change)).collect(),
        }
    }

    /// This value with each scalar [loosened](Scalar::loosened).
    pub fn loosened(&self, quality: Quality) -> Self {
        match self {
            Self::Void => Self::Void,
            Self::Scalar(scalar) => scalar.clone().loosened(quality).into(),
            Self::Members(members) => members.iter().map(|member| member.loosened(quality)).collect(),
        }
    }

    /// Appends the scalars, in order.
    pub fn flatten(&self, scalars: &mut Vec<Scalar>) {
        match self {
            Self::Void => {}
            Self::Scalar(scalar) => scalars.push(scalar.clone()),
            Self::Members(members) => members.iter().for_each(|member| member.flatten(scalars)),
        }
    }

    /// Whether the two have as many members, and scalars of the same widths.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.all_pairs(other, |a, b| a.width() == b.width())
    }

    /// Whether each scalar [admits](Scalar::admits) its counterpart.
    pub fn admits(&self, other: &Self) -> bool {
        self.all_pairs(other, Scalar::admits)
    }

    fn all_pairs(&self, other: &Self, test: fn(&Scalar, &Scalar) -> bool) -> bool {
        match (self, other) {
            (Self::Void, Self::Void) => true,
            (Self::Scalar(a), Self::Scalar(b)) => test(a, b),
            (Self::Members(a), Self::Members(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.all_pairs(b, test))
            }
            _ => false,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hexadecimal = |bits: &Int| format!("{:#x}", bits.to_big(Unsigned));
        match self.quality {
            Quality::Poison => return f.write_str("poison"),
            Quality::Undef if self.loose.is_none() => return f.write_str("undef"),
            _ if self.width() == 1 => write!(f, "{}", self.bits.is_one())?,
            _ if self.bits.to_i64().is_some_and(|small| small.unsigned_abs() < 1 << 16) => {
                self.bits.fmt(f)?
            }
            _ => f.write_str(&hexadecimal(&self.bits))?,
        }
        match self.quality {
            Quality::Exact => Ok(()),
            Quality::Undef => write!(f, " (bits {} undef)", hexadecimal(&self.loose())),
            _ => write!(f, " (bits {} arbitrary)", hexadecimal(&self.loose())),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Members(members) => write!(f, "{{{}}}", list(members)),
        }
    }
}

/// The items, with commas between them.
pub(crate) fn list(items: &[impl fmt::Display]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}
