//! What attributes, metadata and facts say of a value, and what follows when they are wrong.

use midge_ir::Signedness::Unsigned;
use midge_ir::{
    Align, AttachmentsId, Attribute, Attributes, Facts, Int, KnownAttachment, Metadata, MetadataOperand,
};

use super::Machine;
use crate::error::Result;
use crate::value::{Datum, Quality, Scalar};

/// Everything that is promised of one value.
#[derive(Default)]
pub(crate) struct Guarantees {
    /// The value is in one range of each list. A range may wrap around.
    pub ranges: Vec<Vec<(Int, Int)>>,
    facts: Option<Facts>,
    pub non_null: bool,
    pub align: Align,
    pub defined: bool,
    pub dereferenceable: u64,
    dereferenceable_unless_null: u64,
    /// There is a promise that is not checked, so the value may be poison for all that is known.
    unchecked: bool,
}

impl Guarantees {
    pub fn of_attributes<'a>(sets: impl Iterator<Item = &'a Attributes>) -> Self {
        let mut all = Self::default();
        for set in sets {
            all.ranges.extend(set.range.clone().map(|range| vec![range]));
            all.non_null |= set.has(Attribute::NonNull);
            all.align = all.align.max(set.align.unwrap_or_default());
            all.defined |= set.has(Attribute::NoUndef);
            all.dereferenceable = all.dereferenceable.max(set.dereferenceable);
            all.dereferenceable_unless_null =
                all.dereferenceable_unless_null.max(set.dereferenceable_or_null);
            all.unchecked |= !set.excluded_classes.is_empty();
        }
        all
    }

    pub fn of_facts(facts: &Facts) -> Self {
        Self { facts: Some(*facts), ..Self::default() }
    }

    /// These guarantees, and those of a load's or call's metadata.
    pub fn with_metadata(mut self, metadata: &Metadata, set: AttachmentsId) -> Self {
        let has = |kind| metadata.attached(set, kind).is_some();
        let numbers = |kind| {
            let operands =
                metadata.attached(set, kind).and_then(|node| metadata.operands(node)).unwrap_or(&[]);
            operands.iter().filter_map(|operand| match operand {
                MetadataOperand::Constant(constant) => constant.as_int(),
                _ => None,
            })
        };
        let number = |kind| numbers(kind).next().and_then(Int::to_u64).unwrap_or(0);
        if has(KnownAttachment::Range) {
            let ends = || numbers(KnownAttachment::Range).cloned();
            self.ranges.push(ends().step_by(2).zip(ends().skip(1).step_by(2)).collect());
        }
        self.non_null |= has(KnownAttachment::NonNull);
        self.defined |= has(KnownAttachment::NoUndef);
        self.align = self.align.max(Align::new(number(KnownAttachment::Align)).unwrap_or_default());
        self.dereferenceable = self.dereferenceable.max(number(KnownAttachment::Dereferenceable));
        self
    }

    /// How many bytes there are behind the pointer, unless it is null.
    pub fn reach(&self) -> u64 {
        self.dereferenceable.max(self.dereferenceable_unless_null)
    }

    fn limits_bits(&self) -> bool {
        !self.ranges.is_empty()
            || self.facts.is_some()
            || self.non_null
            || self.align != Align::BYTE
            || self.unchecked
    }

    /// Whether a scalar with these bits is not made poison.
    pub fn allow(&self, bits: &Int) -> bool {
        let within = |(start, end): &(Int, Int)| {
            start.width() != bits.width() || bits.sub(start).compare(&end.sub(start), Unsigned).is_lt()
        };
        self.ranges.iter().all(|list| list.iter().any(within))
            && self.facts.zip(bits.to_u64()).is_none_or(|(facts, bits)| facts.contains(bits))
            && !(self.non_null && bits.is_zero())
            && (bits.is_zero() || bits.trailing_zeros() >= self.align.log2())
    }
}

impl Machine<'_> {
    /// `value`, or poison where it breaks a guarantee. Some guarantees make that undefined behaviour.
    pub fn enforce(&self, guarantees: &Guarantees, value: Datum) -> Result<Datum> {
        let reach = guarantees.reach();
        if !guarantees.limits_bits() && !guarantees.defined && reach == 0 {
            return Ok(value);
        }
        value.try_map(&mut |scalar| {
            let scalar = scalar.clone().loosened(self.quality_under(guarantees, scalar));
            if guarantees.dereferenceable > 0 || reach > 0 && !(scalar.is_exact() && scalar.bits.is_zero()) {
                self.bounds(&scalar, reach, "a dereferenceable range")?;
            } else if guarantees.defined && scalar.quality > Quality::Chosen {
                self.require(&scalar, "a noundef value")?;
            }
            Ok(scalar)
        })
    }

    /// As [`Self::enforce`], with the guarantees of the running instruction's metadata.
    #[inline]
    pub(super) fn enforce_metadata(&self, value: Datum) -> Result<Datum> {
        match self.attachments() {
            AttachmentsId::NONE => Ok(value),
            set => self.enforce(&Guarantees::default().with_metadata(&self.module().metadata, set), value),
        }
    }

    fn quality_under(&self, guarantees: &Guarantees, scalar: &Scalar) -> Quality {
        let id = scalar.origin.object();
        let holds_wherever_it_floats = || {
            let object = self.memory.get(id).filter(|object| object.offset_of(scalar.word(), 0).is_some());
            object.is_some_and(|object| object.align >= guarantees.align)
        };
        if !guarantees.limits_bits() {
            Quality::Exact
        } else if !guarantees.allow(&scalar.bits) {
            Quality::Poison
        } else if guarantees.unchecked || !scalar.is_exact() || id.floats() && !holds_wherever_it_floats() {
            Quality::Doubtful
        } else {
            Quality::Exact
        }
    }
}
