//! Groups of attributes, the lists that gather them for a function or a call, and signatures.

use midge_ir::{
    Align, AllocKind, AllocSize, Attribute, Attributes, AttributesId, Captures, Convention, FloatClasses,
    MemoryEffects, Module, PointeeRole, PointerParts, Region, Signature, SignatureId, Text, Touch, Type,
    UnwindTable,
};
use rustc_hash::FxHashMap;

use super::record::{Record, Records};
use crate::bitcode::codes::{ATTRIBUTES, OLD_REGIONS, REGIONS, attribute, single};
use crate::build::{Result, intern_attributes, old_effects};
use crate::limits;

/// The attributes of one function or call.
pub struct AttributeList {
    pub function: AttributesId,
    result: AttributesId,
    /// The parameters that have any, each with its position.
    params: Vec<(usize, AttributesId)>,
}

impl AttributeList {
    pub const EMPTY: &Self =
        &Self { function: AttributesId::NONE, result: AttributesId::NONE, params: Vec::new() };

    #[inline]
    pub fn param(&self, position: usize) -> AttributesId {
        let found = self.params.binary_search_by_key(&position, |param| param.0);
        found.map_or(AttributesId::NONE, |at| self.params[at].1)
    }

    /// The signature with these attributes for `record`, a function or call that has `count` parameters or arguments.
    pub fn signature(
        &self,
        module: &Module,
        record: &Record<'_>,
        ty: Type,
        convention: u64,
        count: usize,
    ) -> Result<SignatureId> {
        let length = self.params.last().map_or(0, |last| last.0 + 1);
        if length > count {
            return Err(record.fault("there are attributes after the last parameter"));
        } else if module.attributes[self.function].align.is_some() {
            return Err(record.fault("`align` is no attribute of a function or call"));
        }
        let convention = u16::try_from(convention).ok().filter(|&number| number < 1 << 10);
        Ok(module.signatures.intern(Signature {
            convention: Convention::from_number(
                convention.ok_or_else(|| record.invalid("calling convention"))?,
            ),
            function: self.function,
            result: self.result,
            params: (0..length).map(|position| self.param(position)).collect(),
            ..Signature::plain(ty)
        }))
    }
}

/// What decoding a group needs.
pub struct Groups<'a> {
    pub module: &'a Module,
    pub types: &'a [Type],
    /// The version of LLVM that wrote them.
    pub version: u32,
}

impl Groups<'_> {
    /// The list that each record of `lists` makes of the groups that `groups` define.
    pub fn read_lists(&self, groups: &Records, lists: &Records) -> Result<Vec<AttributeList>> {
        let mut by_id = FxHashMap::default();
        for mut record in groups.iter() {
            if record.code != single::ATTRIBUTE_GROUP {
                return Err(record.unknown("group of attributes"));
            }
            let (id, position) = (record.next()?, record.number::<u32>("position for attributes")?);
            let mut set = Attributes::default();
            while !record.is_empty() {
                self.attribute(&mut record, u64::from(position) == attribute::OF_FUNCTION, &mut set)?;
            }
            by_id.insert(id, (position, intern_attributes(self.module, set)));
        }
        lists.iter().map(|record| list(record, &by_id)).collect()
    }

    fn attribute(&self, record: &mut Record<'_>, is_of_function: bool, set: &mut Attributes) -> Result<()> {
        let encoding = record.next()?;
        if let attribute::KEY | attribute::KEY_AND_VALUE = encoding {
            let key = c_string(record)?;
            set.strings
                .push((key, if encoding == attribute::KEY { Text::default() } else { c_string(record)? }));
            return Ok(());
        }
        let keyword = *record.pick(&ATTRIBUTES, "attribute")?;
        let word = keyword.as_bytes();
        let malformed = |record: &Record<'_>| record.fault(format!("the attribute `{keyword}` is malformed"));
        match (encoding, keyword) {
            (attribute::FLAG, _) if is_of_function && let Some(effects) = old_effects(word) => {
                set.memory = set.memory & effects;
            }
            (attribute::FLAG, _) if let Some(flag) = Attribute::from_keyword(word) => set.flags.insert(flag),
            (attribute::FLAG, "nocapture") => set.captures = Captures::NONE,
            (attribute::NUMBER, _) => {
                self.number(keyword, record.next()?, set).ok_or_else(|| malformed(record))?
            }
            (attribute::TYPE, _) if let Some(role) = PointeeRole::from_keyword(word) => {
                set.pointee = Some((role, *record.pick(self.types, "type")?));
            }
            (attribute::RANGE, "range") => {
                let width @ 1..=limits::INT_WIDTH = record.number("width")? else {
                    return Err(malformed(record));
                };
                let range = Some(record.range(width)?).filter(|(first, end)| first != end || first.is_zero());
                set.range = Some(range.ok_or_else(|| malformed(record))?);
            }
            (attribute::RANGE_LIST, "initializes") => {
                let [count, 64] = record.several()? else { return Err(malformed(record)) };
                let offset = |end: midge_ir::Int| end.to_i64().expect("it has 64 bits");
                let ranges =
                    (0..count).map(|_| record.range(64).map(|(first, end)| (offset(first), offset(end))));
                set.initializes = ranges.collect::<Result<_>>()?;
            }
            _ => return Err(malformed(record)),
        }
        Ok(())
    }

    /// Adds the attribute `keyword`, if it takes a number and this one suits it.
    fn number(&self, keyword: &str, number: u64, set: &mut Attributes) -> Option<()> {
        let (high, low) = ((number >> 32) as u32, number as u32);
        // The higher bit of the address, and that of the provenance, each imply the lower.
        let parts = |bits: u32| {
            PointerParts::from_bits(bits.try_into().ok()?).filter(|_| bits >> 1 & !bits & 0b101 == 0)
        };
        match keyword {
            "align" => set.align = Some(Align::new(number)?),
            "alignstack" => set.stack_align = Some(Align::new(number)?),
            "allockind" => set.alloc_kind = AllocKind::from_bits(number.try_into().ok()?)?,
            "allocsize" => {
                set.alloc_size = Some(AllocSize { element: high, count: (low != u32::MAX).then_some(low) })
            }
            "captures" => set.captures = Captures { other: parts(low >> 4)?, result: parts(low & 0xf)? },
            "dereferenceable" => set.dereferenceable = number,
            "dereferenceable_or_null" => set.dereferenceable_or_null = number,
            "memory" => set.memory = self.memory_effects(number)?,
            "nofpclass" => set.excluded_classes = FloatClasses::from_bits(number.try_into().ok()?)?,
            "uwtable" => set.unwind_table = Some(*UnwindTable::ALL.get(low.checked_sub(1)? as usize)?),
            "vscale_range" => set.vscale_range = Some((high, low)),
            _ => return None,
        }
        Some(())
    }

    /// The regions that the writer did not know are treated as all other memory is, as they are in its text.
    fn memory_effects(&self, number: u64) -> Option<MemoryEffects> {
        let regions = match number >> attribute::MEMORY_VERSION_SHIFT {
            0 => &OLD_REGIONS[..],
            1 if self.version < 22 => &REGIONS[..4],
            1 => &REGIONS[..],
            _ => return None,
        };
        let touch = |position: usize| Touch::from_bits_truncate((number >> (2 * position)) as u8);
        let other =
            MemoryEffects::everywhere(touch(regions.iter().position(|&region| region == Region::Other)?));
        Some(regions.iter().enumerate().fold(other, |effects, (at, &region)| effects.with(region, touch(at))))
    }
}

/// The operands up to the next zero, which is passed.
fn c_string(record: &mut Record<'_>) -> Result<Text> {
    let text = record.take(record.operands.iter().take_while(|&&byte| byte != 0).count() as u64)?.text();
    record.next().map(|_| text)
}

fn list(record: Record<'_>, groups: &FxHashMap<u64, (u32, AttributesId)>) -> Result<AttributeList> {
    if record.code != single::ATTRIBUTE_LIST {
        return Err(record.unknown("list of attributes"));
    }
    let sets = record.operands.iter().map(|id| groups.get(id).copied()).collect::<Option<Vec<_>>>();
    let mut sets = sets.ok_or_else(|| record.invalid("group of attributes"))?;
    sets.sort_by_key(|set| set.0);
    if sets.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        return Err(record.fault("a list has two groups of attributes for one position"));
    }
    let mut list = AttributeList { params: Vec::new(), ..*AttributeList::EMPTY };
    for (position, set) in sets.into_iter().filter(|set| set.1 != AttributesId::NONE) {
        match u64::from(position) {
            attribute::OF_FUNCTION => list.function = set,
            0 => list.result = set,
            _ => list.params.push((position as usize - 1, set)),
        }
    }
    Ok(list)
}
