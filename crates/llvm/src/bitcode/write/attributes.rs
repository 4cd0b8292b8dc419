//! Groups of attributes, and the lists that gather them.

use midge_ir::{Attributes, AttributesId, Captures, Int, MemoryEffects};
use rustc_hash::FxHashMap;

use super::draft::{Draft, words};
use super::piece::Piece;
use crate::bitcode::codes::{ATTRIBUTES, REGIONS, attribute, encode_signed, single};

/// The two tables. Both count from one.
#[derive(Default)]
pub struct AttributeTables {
    pub groups: Draft,
    pub lists: Draft,
    group_numbers: FxHashMap<(u64, AttributesId), usize>,
    list_numbers: FxHashMap<Vec<usize>, usize>,
}

impl AttributeTables {
    /// The number of the list that has these sets at these positions, or zero if all are empty.
    pub fn list(&mut self, piece: &mut Piece<'_>, sets: impl Iterator<Item = (u64, AttributesId)>) -> usize {
        let groups: Vec<_> = sets.filter_map(|(position, set)| self.group(piece, position, set)).collect();
        if groups.is_empty() {
            return 0;
        }
        let next = self.list_numbers.len() + 1;
        *self.list_numbers.entry(groups).or_insert_with_key(|groups| {
            groups.iter().copied().fold(&mut self.lists, Draft::count).end(single::ATTRIBUTE_LIST);
            next
        })
    }

    fn group(&mut self, piece: &mut Piece<'_>, position: u64, set: AttributesId) -> Option<usize> {
        let next = self.group_numbers.len() + 1;
        (set != AttributesId::NONE).then(|| {
            *self.group_numbers.entry((position, set)).or_insert_with(|| {
                let module = piece.module;
                Group { piece, draft: self.groups.count(next).number(position) }
                    .attributes(&module.attributes[set]);
                self.groups.end(single::ATTRIBUTE_GROUP);
                next
            })
        })
    }
}

/// The record of one group, as it is drafted.
struct Group<'a, 'piece> {
    piece: &'piece mut Piece<'a>,
    draft: &'piece mut Draft,
}

impl Group<'_, '_> {
    /// Starts the attribute `keyword`.
    fn start(&mut self, encoding: u64, keyword: &str) -> &mut Draft {
        let number = ATTRIBUTES.iter().position(|&known| known == keyword).unwrap_or_else(|| {
            self.piece.refuse(format_args!("the attribute `{keyword}`"));
            0
        });
        self.draft.number(encoding).count(number)
    }

    fn attributes(&mut self, set: &Attributes) {
        set.flags.iter().for_each(|flag| _ = self.start(attribute::FLAG, flag.keyword()));
        for (keyword, number) in numbers(set) {
            number.into_iter().for_each(|number| _ = self.start(attribute::NUMBER, keyword).number(number));
        }
        if let Some((role, ty)) = set.pointee {
            let ty = self.piece.ty(ty);
            self.start(attribute::TYPE, role.keyword()).id(ty);
        }
        if let Some((first, end)) = set.range.as_ref().filter(|(first, end)| first != end || first.is_zero())
        {
            range(self.start(attribute::RANGE, "range").number(first.width()), first, end);
        }
        if !set.initializes.is_empty() {
            let ends = set.initializes.iter().flat_map(|&(first, end)| [first, end]).map(encode_signed);
            self.start(attribute::RANGE_LIST, "initializes")
                .count(set.initializes.len())
                .count(64)
                .numbers(ends);
        }
        for (key, value) in &set.strings {
            if key.contains(&0) || value.contains(&0) {
                self.piece.refuse(format_args!("the zero byte in the attribute `{}`", key.escape_ascii()));
            }
            self.draft.number(attribute::KEY_AND_VALUE);
            [key, value].iter().for_each(|text| _ = self.draft.numbers(text.iter().copied()).count(0));
        }
    }
}

/// Each attribute that takes a number, with that number if `set` has it.
fn numbers(set: &Attributes) -> [(&'static str, Option<u64>); 11] {
    let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let unless_zero = |number: u64| (number != 0).then_some(number);
    let memory = REGIONS.iter().rfold(0, |bits, &region| bits << 2 | u64::from(set.memory.on(region).bits()));
    let captures = u64::from(set.captures.other.bits() << 4 | set.captures.result.bits());
    [
        ("align", set.align.map(|align| align.bytes())),
        ("alignstack", set.stack_align.map(|align| align.bytes())),
        ("allockind", unless_zero(set.alloc_kind.bits().into())),
        ("allocsize", set.alloc_size.map(|size| pair(size.element, size.count.unwrap_or(u32::MAX)))),
        ("captures", (set.captures != Captures::ALL).then_some(captures)),
        ("dereferenceable", unless_zero(set.dereferenceable)),
        ("dereferenceable_or_null", unless_zero(set.dereferenceable_or_null)),
        (
            "memory",
            (set.memory != MemoryEffects::ANY).then_some(1 << attribute::MEMORY_VERSION_SHIFT | memory),
        ),
        ("nofpclass", unless_zero(set.excluded_classes.bits().into())),
        ("uwtable", set.unwind_table.map(|kind| kind as u64 + 1)),
        ("vscale_range", set.vscale_range.map(|(least, greatest)| pair(least, greatest))),
    ]
}

fn range(draft: &mut Draft, first: &Int, end: &Int) {
    match (first.width(), first.to_i64(), end.to_i64()) {
        (..=64, Some(first), Some(end)) => draft.numbers([first, end].map(encode_signed)),
        _ => draft
            .number((words(end).len() as u64) << 32 | words(first).len() as u64)
            .wide_int(first)
            .wide_int(end),
    };
}
