//! Records that are drafted before the module's tables have been numbered.
//!
//! An operand that is an id says what it counts from. What the whole module shares, such as a type, is a *symbol*: each
//! piece lists the symbols that it mentions, and is given their numbers later, much as a linker relocates an object file.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use midge_ir::{AttributesId, Constant, EntityRef, Global, Int, Node, SignatureId, Signedness, Text, Type};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::stream::Bits;
use crate::bitcode::codes::encode_signed;

/// Something that has one number throughout the module.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Symbol<'a> {
    Type(Type),
    /// The type of an array of this many bytes.
    Stride(u32),
    /// The list of the attributes in a signature.
    Attributes(SignatureId),
    /// The list of the attributes of a variable.
    VariableAttributes(AttributesId),
    Global(Global),
    /// The declaration of an intrinsic that is declared on demand, with its function type.
    Intrinsic(Text, Type),
    /// A string, as metadata.
    Text(&'a [u8]),
    /// A constant, as metadata.
    Constant(Constant),
    /// An inline node other than a leaf.
    Node(Node),
    AttachmentKind(&'a [u8]),
    BundleTag(&'a [u8]),
    SyncScope(&'a [u8]),
}

/// The symbols that one piece mentions, in the order of their first mentions.
#[derive(Default)]
pub struct Symbols<'a> {
    pub list: Vec<Symbol<'a>>,
    positions: FxHashMap<Symbol<'a>, u32>,
    /// Types are most of all mentions, so the last one with each hash is kept at hand.
    recent_types: [Option<(Type, Id)>; 32],
}

impl<'a> Symbols<'a> {
    #[inline]
    pub fn id(&mut self, symbol: Symbol<'a>) -> Id {
        let index = match self.positions.entry(symbol) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.list.push(new.key().clone());
                *new.insert(self.list.len() as u32 - 1)
            }
        };
        Id { base: ORIGIN_COUNT as u32 + index, index: 0 }
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        let slot = FxBuildHasher.hash_one(ty) as usize % self.recent_types.len();
        match self.recent_types[slot] {
            Some((known, id)) if known == ty => id,
            _ => self.other_type(ty, slot),
        }
    }

    #[cold]
    fn other_type(&mut self, ty: Type, slot: usize) -> Id {
        let id = self.id(Symbol::Type(ty));
        self.recent_types[slot].insert((ty, id)).1
    }
}

/// What an [`Id`] counts from, unless it is a symbol's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Zero.
    Start,
    /// The value id of the first intrinsic that is declared on demand.
    Intrinsic,
    /// That of the function's first parameter.
    Param,
    /// That of the first constant of the function, or outside functions of the module.
    Constant,
    /// That of the function's first instruction that has a result.
    Instruction,
    /// The metadata id after the strings, where the constants and inline nodes are.
    Unlisted,
    /// That of the first listed node. The index is not a number: see [`Id::of_listed`].
    Listed,
    /// That of the function's first own node.
    Own,
}

const ORIGIN_COUNT: usize = Origin::Own as usize + 1;

/// The number at which each [`Origin`] stands.
pub type Origins = [u32; ORIGIN_COUNT];

/// The id of a type, a value, some metadata or the like: a number that is not yet known, and one to add to it.
#[derive(Clone, Copy)]
pub struct Id {
    /// Which number: an origin, or after those a symbol of the piece.
    base: u32,
    pub index: u32,
}

impl Origin {
    #[inline]
    pub fn plus(self, index: usize) -> Id {
        Id { base: self as u32, index: index as u32 }
    }
}

impl Id {
    /// The id of a listed node, whose number is known only when all that are in use have been found. The index is twice its
    /// handle, which leaves a bit for a one that is added.
    #[inline]
    pub fn of_listed(node: Node) -> Self {
        Origin::Listed.plus(2 * node.index())
    }

    #[inline]
    pub fn counts_from(self, origin: Origin) -> bool {
        self.base == origin as u32
    }

    /// The position of the symbol whose id this is.
    pub fn symbol(self) -> usize {
        self.base as usize - ORIGIN_COUNT
    }

    /// The number, for an id that is not a symbol's.
    pub fn resolve(self, origins: &Origins) -> u32 {
        origins[self.base as usize] + self.index
    }
}

/// How an operand gives an id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Plain,
    /// By how far it is before the id of the next value, in 32 bits.
    Distance,
    /// The same with a sign.
    SignedDistance,
    /// It is no id, but the position of a number among those that need over 32 bits.
    Wide,
}

/// An [`Id`], with its [`Notation`] in the low bits of its base. A plain number is an id that counts from zero, so that one
/// sequence of instructions without branches works out nearly every operand.
#[derive(Clone, Copy)]
struct Operand(Id);

const NOTATION_BITS: u32 = 2;

/// A record without its operands.
#[derive(Clone, Copy)]
struct Head {
    code: u8,
    /// Whether it defines the next value.
    has_result: bool,
    /// Whether it takes the next run of the draft's text.
    has_text: bool,
    count: u32,
}

/// The records of some blocks of one kind. The operands of each are added first, and then it is [ended](Self::end).
#[derive(Default)]
pub struct Draft {
    heads: Vec<Head>,
    operands: Vec<Operand>,
    /// How many operands belong to records that have ended.
    ended: usize,
    wide: Vec<u64>,
    text: Vec<u8>,
    /// Where each run of the text ends, and each block of the heads.
    text_ends: Vec<usize>,
    block_ends: Vec<usize>,
}

impl Draft {
    /// Makes room for this many more records of a typical length.
    pub fn reserve(&mut self, records: usize) {
        self.heads.reserve(records);
        self.operands.reserve(4 * records);
    }

    #[inline(always)]
    pub fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        let number = number.into();
        if number >> 32 == 0 {
            return self.id(Origin::Start.plus(number as usize));
        }
        self.wide.push(number);
        self.id_as(Notation::Wide, Origin::Start.plus(self.wide.len() - 1))
    }

    #[inline(always)]
    pub fn count(&mut self, count: usize) -> &mut Self {
        self.number(count as u64)
    }

    pub fn numbers<T: Into<u64>>(&mut self, numbers: impl IntoIterator<Item = T>) -> &mut Self {
        numbers.into_iter().fold(self, Self::number)
    }

    /// The words of `int`, lowest first, each with a sign.
    pub fn wide_int(&mut self, int: &Int) -> &mut Self {
        self.numbers(words(int).into_iter().map(|word| encode_signed(word.cast_signed())))
    }

    #[inline(always)]
    pub fn id_as(&mut self, notation: Notation, id: Id) -> &mut Self {
        self.operands.push(Operand(Id { base: id.base << NOTATION_BITS | notation as u32, ..id }));
        self
    }

    #[inline(always)]
    pub fn id(&mut self, id: Id) -> &mut Self {
        self.id_as(Notation::Plain, id)
    }

    /// One more than `id`, or zero for none.
    #[inline]
    pub fn optional(&mut self, id: Option<Id>) -> &mut Self {
        self.id(id.map_or(Origin::Start.plus(0), |id| Id { index: id.index + 1, ..id }))
    }

    /// Makes the bytes of `text` the last operands.
    pub fn text(&mut self, text: &[u8]) -> &mut Self {
        self.text.extend_from_slice(text);
        self
    }

    #[inline(always)]
    pub fn end(&mut self, code: u32) {
        let has_text = self.text.len() > self.text_ends.last().copied().unwrap_or(0);
        if has_text {
            self.text_ends.push(self.text.len());
        }
        self.add_head(code, false, has_text);
    }

    /// Ends a record that has no text, and may define the next value.
    #[inline(always)]
    pub fn end_instruction(&mut self, code: u32, has_result: bool) {
        self.add_head(code, has_result, false);
    }

    #[inline(always)]
    fn add_head(&mut self, code: u32, has_result: bool, has_text: bool) {
        let count = (self.operands.len() - std::mem::replace(&mut self.ended, self.operands.len())) as u32;
        self.heads.push(Head { code: code as u8, has_result, has_text, count });
    }

    pub fn end_block(&mut self) {
        self.block_ends.push(self.heads.len());
    }

    pub fn reader(&self) -> DraftReader<'_> {
        DraftReader { draft: self, operands: &self.operands, heads: 0, blocks: 0, texts: 0 }
    }
}

/// The words of `int` up to the highest that is not zero, and at least one.
pub fn words(int: &Int) -> Vec<u64> {
    let mut words = int.to_big(Signedness::Unsigned).to_u64_digits().1;
    words.resize(words.len().max(1), 0);
    words
}

/// A draft, some of whose blocks have been encoded.
pub struct DraftReader<'a> {
    draft: &'a Draft,
    /// The operands that are left, and how many records, blocks and runs of text have been taken.
    operands: &'a [Operand],
    heads: usize,
    blocks: usize,
    texts: usize,
}

impl<'a> DraftReader<'a> {
    /// The heads of the next block. The last one need not have been ended.
    fn next_block(&mut self) -> &'a [Head] {
        let end = self.draft.block_ends.get(self.blocks).copied().unwrap_or(self.draft.heads.len());
        self.blocks += 1;
        &self.draft.heads[std::mem::replace(&mut self.heads, end)..end]
    }

    fn next_text(&mut self) -> &'a [u8] {
        let start = self.texts.checked_sub(1).map_or(0, |before| self.draft.text_ends[before]);
        self.texts += 1;
        &self.draft.text[start..self.draft.text_ends[self.texts - 1]]
    }
}

/// Turns the drafts of one piece into bits.
pub struct Encoder<'a> {
    /// The number of each listed node among those that are written.
    listed: &'a [u32],
    /// The number of each origin, and then of each symbol of the piece.
    bases: Vec<u32>,
}

impl<'a> Encoder<'a> {
    pub fn new(origins: Origins, listed: &'a [u32], symbols: impl Iterator<Item = u32>) -> Self {
        Self { listed, bases: origins.into_iter().chain(symbols).collect() }
    }

    /// Moves the origins of the constants and the instructions to those of a function with so many parameters and constants.
    pub fn enter_function(&mut self, params: u32, constants: u32) {
        let first_constant = self.bases[Origin::Param as usize] + params;
        self.bases[Origin::Constant as usize] = first_constant;
        self.bases[Origin::Instruction as usize] = first_constant + constants;
    }

    /// Adds the next block of `draft`, which is of `kind`, unless it is empty.
    pub fn block(&self, bits: &mut Bits, kind: u32, draft: &mut DraftReader<'_>) {
        let heads = draft.next_block();
        if !heads.is_empty() {
            bits.block(kind, |bits| self.encode(bits, kind, heads, draft));
        }
    }

    /// Adds the records of the next block of `draft` to a block of `kind` that is open.
    pub fn records(&self, bits: &mut Bits, kind: u32, draft: &mut DraftReader<'_>) {
        self.encode(bits, kind, draft.next_block(), draft);
    }

    fn encode(&self, bits: &mut Bits, kind: u32, heads: &[Head], draft: &mut DraftReader<'_>) {
        let (mut next, wide) = (self.bases[Origin::Instruction as usize], &draft.draft.wide);
        for head in heads {
            let operands = draft.operands.split_off(..head.count as usize).unwrap_or_default();
            let text = if head.has_text { draft.next_text() } else { &[] };
            let operands = operands.iter().map(|&operand| self.number(operand, next, wide));
            bits.record_from(kind, head.code.into(), operands, text);
            next += u32::from(head.has_result);
        }
    }

    /// What `operand` stands for where the next value has the id `next`.
    #[inline(always)]
    fn number(&self, Operand(Id { base, index }): Operand, next: u32, wide: &[u64]) -> u64 {
        let is_listed = base >> NOTATION_BITS == Origin::Listed as u32;
        let index = if is_listed { self.listed[index as usize / 2] + index % 2 } else { index };
        let (notation, id) =
            (base & ((1 << NOTATION_BITS) - 1), self.bases[(base >> NOTATION_BITS) as usize] + index);
        if notation <= Notation::Distance as u32 {
            std::hint::select_unpredictable(notation == Notation::Plain as u32, id, next.wrapping_sub(id))
                .into()
        } else if notation == Notation::SignedDistance as u32 {
            encode_signed(i64::from(next) - i64::from(id))
        } else {
            wide[id as usize]
        }
    }
}
