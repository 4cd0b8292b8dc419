//! The bitstream: blocks, abbreviations and records.
//!
//! Positions count bits. Bits past the end read as zeros, so the bounds are checked once for each record, and each
//! count is checked against the bits that are left before anything is made room for.

use crate::bitcode::codes::{abbreviation, block, single};
use crate::build::{Fault, Result, fault};

use super::record::{Record, Records};

/// The most operands in an abbreviation. Literal ones take no bits, so this bounds how far a record can expand.
const LONGEST_ABBREVIATION: u64 = 64;
/// How many bits a load of eight bytes is sure to give from a position within the first.
const PEEKED: u32 = 57;
/// How many chunks of a number the masks of a [`Scalar`] cover.
const MASKED_CHUNKS: u32 = 4;
const CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// A position in a run of bits.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// The next [`PEEKED`] bits or more.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.at / 8;
        let word = match self.bytes.get(start..start + 8) {
            Some(&[a, b, c, d, e, f, g, h]) => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            _ => last_word(self.bytes, start),
        };
        word >> (self.at % 8)
    }

    /// A number of `width` bits, which is at most 32.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let bits = self.peek() & ((1 << width) - 1);
        self.at += width as usize;
        bits
    }

    /// A number in chunks of `width` bits, the highest of which says that another chunk follows.
    #[inline(never)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let (mut number, mut shift, more) = (0u64, 0u32, 1 << (width - 1));
        loop {
            let chunk = self.fixed(width);
            number |= (chunk & (more - 1)).unbounded_shl(shift);
            shift = shift.saturating_add(width - 1);
            if chunk & more == 0 {
                return number;
            }
        }
    }

    #[inline(always)]
    fn character(&mut self) -> u64 {
        CHARACTERS[self.fixed(6) as usize].into()
    }

    /// A number that is encoded as `scalar` says.
    #[inline(always)]
    fn scalar(&mut self, scalar: &Scalar) -> u64 {
        let word = self.peek();
        let (number, length) = scalar.decode(word, stops(word));
        if length > PEEKED {
            // A copy is lent, so that the position can stay in a register.
            let mut copy = *self;
            let number =
                if scalar.width == CHARACTER { copy.character() } else { copy.variable(scalar.width) };
            self.at = copy.at;
            return number;
        }
        self.at += length as usize;
        number
    }

    /// A number for each of `scalars`. Most records fit in the bits that one load gives.
    #[inline(always)]
    fn scalars(&mut self, scalars: &[Scalar], numbers: &mut [u64]) {
        let (mut word, mut left) = (self.peek(), PEEKED);
        let mut ends = stops(word);
        for (number, scalar) in numbers.iter_mut().zip(scalars) {
            let (mut decoded, mut length) = scalar.decode(word, ends);
            if length > left {
                self.at += (PEEKED - left) as usize;
                (decoded, length) = (self.scalar(scalar), 0);
                (word, left) = (self.peek(), PEEKED);
                ends = stops(word);
            }
            (*number, word, ends, left) = (decoded, word >> length, ends >> length, left - length);
        }
        self.at += (PEEKED - left) as usize;
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }
}

/// The bits of `word` that follow a zero. A number can only end before one of them.
#[inline(always)]
fn stops(word: u64) -> u64 {
    !word << 1
}

/// A reader of a record that has no abbreviation.
///
/// All its numbers have chunks of one width. So one mask shows where each of those in a word ends, and none has to wait
/// for the one before.
struct Unabbreviated<'a> {
    /// The position of the word.
    bits: Bits<'a>,
    word: u64,
    /// The last bit of each number in the word that is still to be read.
    lasts: u64,
    /// Where the next number starts in the word.
    start: u32,
}

impl<'a> Unabbreviated<'a> {
    /// The highest bit of each of the nine chunks in a word.
    const CONTINUATIONS: u64 = 0o404_040_404_040_404_040;

    #[inline(always)]
    fn at(bits: Bits<'a>) -> Self {
        let word = bits.peek();
        Self { bits, word, lasts: !word & Self::CONTINUATIONS, start: 0 }
    }

    #[inline(always)]
    fn position(&self) -> Bits<'a> {
        Bits { at: self.bits.at + self.start as usize, ..self.bits }
    }

    #[inline(always)]
    fn number(&mut self) -> u64 {
        if self.lasts == 0 {
            *self = Self::at(self.position());
        }
        let Self { word, lasts, start, .. } = *self;
        let end = lasts.trailing_zeros() + 1;
        if end - start > MASKED_CHUNKS * Scalar::DEFAULT.width {
            let mut bits = self.position();
            let number = bits.variable(Scalar::DEFAULT.width);
            *self = Self::at(bits);
            return number;
        }
        (self.start, self.lasts) = (end, lasts & (lasts - 1));
        Scalar::DEFAULT.join((word & (lasts ^ (lasts - 1))) >> start)
    }

    /// The code of the record at `bits`, and its number of operands, unless they cannot fit before `end`.
    #[inline(always)]
    fn read(bits: &mut Bits<'a>, end: usize, operands: &mut Vec<u64>) -> Option<(u64, usize)> {
        let mut reader = Self::at(*bits);
        let (code, count) = (reader.number(), reader.number());
        let count = usize::try_from(count).ok().filter(|&count| count <= end.saturating_sub(bits.at))?;
        for operand in room(operands, count) {
            *operand = reader.number();
        }
        *bits = reader.position();
        Some((code, count))
    }
}

/// The bytes from `start` on, which are fewer than eight, and zeros after them.
#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// How one number is encoded.
///
/// Which encoding comes next, and how many chunks a number has, cannot be predicted. So these masks let one sequence of
/// instructions without branches read a literal, a fixed number or up to four chunks.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Scalar {
    /// The bit after each of the first chunks.
    chunk_ends: u64,
    /// The bit after a number of fixed width.
    fixed_end: u64,
    /// Where the bits of each of the first chunks are in the number.
    payloads: [u64; MASKED_CHUNKS as usize],
    literal: u64,
    /// The width of a chunk, for the numbers that the masks do not cover, or [`CHARACTER`].
    width: u32,
}

/// In the place of a width, this stands for one of the [`CHARACTERS`].
const CHARACTER: u32 = 0;

impl Scalar {
    const CHARACTER: Self =
        Self { chunk_ends: 0, fixed_end: 0, payloads: [0; 4], literal: 0, width: CHARACTER };
    /// The encoding of all that has no abbreviation.
    const DEFAULT: Self = Self::variable(6);

    const fn fixed(width: u32) -> Self {
        Self { fixed_end: 1 << width, payloads: [u64::MAX, 0, 0, 0], ..Self::CHARACTER }
    }

    const fn literal(literal: u64) -> Self {
        Self { literal, ..Self::fixed(0) }
    }

    const fn variable(width: u32) -> Self {
        const WIDEST_MASKED: u32 = PEEKED / MASKED_CHUNKS;
        if width > WIDEST_MASKED {
            return Self { width, ..Self::CHARACTER };
        }
        let chunk_ends = 1 << width | 1 << (2 * width) | 1 << (3 * width) | 1 << (4 * width);
        let (payload, step) = ((1 << (width - 1)) - 1, width - 1);
        let payloads = [payload, payload << step, payload << (2 * step), payload << (3 * step)];
        Self { chunk_ends, payloads, width, ..Self::CHARACTER }
    }

    /// The number that `word` starts with, and its length, which is 64 if the masks do not cover it.
    #[inline(always)]
    fn decode(&self, word: u64, stops: u64) -> (u64, u32) {
        let ends = (stops & self.chunk_ends) | self.fixed_end;
        (self.literal | self.join(word & (ends ^ ends.wrapping_sub(1)) >> 1), ends.trailing_zeros())
    }

    /// The number whose chunks are `bits`.
    #[inline(always)]
    fn join(&self, bits: u64) -> u64 {
        let [first, second, third, fourth] = self.payloads;
        bits & first | bits >> 1 & second | bits >> 2 & third | bits >> 3 & fourth
    }

    fn takes_no_bits(&self) -> bool {
        self.fixed_end == 1
    }
}

/// What follows the operands that every record of one abbreviation has.
#[derive(Clone, Copy)]
enum Tail {
    Nothing,
    Array(Scalar),
    Blob,
}

#[derive(Clone)]
struct Abbreviation {
    code: Scalar,
    operands: Box<[Scalar]>,
    tail: Tail,
}

/// Where a block is. Any thread can [open](Stream::open) it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub kind: u32,
    /// The width of the abbreviation ids in it.
    width: u32,
    pub start: usize,
    pub end: usize,
}

/// The bytes, and the abbreviations that all blocks of each kind start with.
pub struct Stream<'a> {
    bytes: &'a [u8],
    shared: [Vec<Abbreviation>; 32],
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, shared: Default::default() }
    }

    /// The blocks at the top level, which follow the magic number.
    pub fn top_level(&self) -> Block<'_> {
        self.open(Extent { kind: u32::MAX, width: 2, start: 32, end: self.bytes.len() * 8 })
    }

    pub fn open(&self, Extent { kind, width, start, end }: Extent) -> Block<'_> {
        let shared = self.shared.get(kind as usize).map_or(&[][..], Vec::as_slice);
        Block { bits: Bits { bytes: self.bytes, at: start }, width, end, shared, own: Vec::new(), blob: &[] }
    }

    /// The records of the block at `extent`, without those of the blocks in it.
    pub fn records(&self, extent: Extent) -> Result<Records> {
        let (mut block, mut records, mut operands) = (self.open(extent), Records::default(), Vec::new());
        while let Some(record) = block.next_record(&mut operands)? {
            records.push(record);
        }
        Ok(records)
    }

    /// Takes in the abbreviations that the block at `extent` defines for other blocks.
    pub fn define_shared(&mut self, Extent { width, start, end, .. }: Extent) -> Result<()> {
        let bits = Bits { bytes: self.bytes, at: start };
        let mut info = Block { bits, width, end, shared: &[], own: Vec::new(), blob: &[] };
        let (mut kind, mut operands) = (u64::from(block::INFO), Vec::new());
        loop {
            let record = info.next_record(&mut operands)?;
            let defined = std::mem::take(&mut info.own);
            self.shared
                .get_mut(kind as usize)
                .into_iter()
                .for_each(|shared| shared.extend_from_slice(&defined));
            match record {
                Some(mut record) if record.code == single::SET_BLOCK => kind = record.next()?,
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }
}

/// What comes next in a block.
pub enum Entry<'r> {
    Record(Record<'r>),
    Block(Extent),
    End,
}

/// A reader of one block.
#[derive(Clone)]
pub struct Block<'a> {
    bits: Bits<'a>,
    width: u32,
    end: usize,
    shared: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    /// The bytes that came with the last record that had any.
    pub blob: &'a [u8],
}

impl<'a> Block<'a> {
    pub fn position(&self) -> usize {
        self.bits.at
    }

    /// The bytes from the position on.
    pub fn rest(&self) -> &'a [u8] {
        self.bits.bytes.get(self.bits.at / 8..).unwrap_or_default()
    }

    pub fn bits_left(&self) -> usize {
        self.end.saturating_sub(self.bits.at)
    }

    /// Goes back to `record`, which was the last entry.
    pub fn put_back(&mut self, record: Record<'_>) {
        self.bits.at = record.at;
    }

    /// The next record, passing over any blocks.
    #[inline(always)]
    pub fn next_record<'r>(&mut self, operands: &'r mut Vec<u64>) -> Result<Option<Record<'r>>> {
        let (code, at, count) = loop {
            match self.next(operands)? {
                Entry::Record(record) => break (record.code, record.at, record.operands.len()),
                Entry::Block(_) => {}
                Entry::End => return Ok(None),
            }
        };
        Ok(Some(Record { code, at, operands: &operands[..count] }))
    }

    /// The next entry. A block is passed over, and a record's operands are put in `operands`.
    #[inline(always)]
    pub fn next<'r>(&mut self, operands: &'r mut Vec<u64>) -> Result<Entry<'r>> {
        loop {
            let (at, mut bits) = (self.bits.at, self.bits);
            let id = bits.fixed(self.width);
            let read = if id >= abbreviation::FIRST_DEFINED {
                self.abbreviated(&mut bits, (id - abbreviation::FIRST_DEFINED) as usize, operands)
            } else if id == abbreviation::NONE {
                Unabbreviated::read(&mut bits, self.end, operands)
            } else {
                self.bits = bits;
                match id {
                    _ if bits.at > self.end => return Err(damaged(at)),
                    abbreviation::END_BLOCK => return Ok(Entry::End),
                    abbreviation::ENTER_BLOCK => return self.skip_block(at).map(Entry::Block),
                    _ => self.define(at)?,
                }
                continue;
            };
            self.bits.at = bits.at;
            let (code, count) = read.filter(|_| bits.at <= self.end).ok_or_else(|| damaged(at))?;
            return Ok(Entry::Record(Record {
                code: code.try_into().unwrap_or(u32::MAX),
                at,
                operands: &operands[..count],
            }));
        }
    }

    /// Reads a record by abbreviation number `index`, and returns its code and its number of operands.
    #[inline(always)]
    fn abbreviated(
        &mut self,
        bits: &mut Bits<'a>,
        index: usize,
        operands: &mut Vec<u64>,
    ) -> Option<(u64, usize)> {
        let abbreviation = self.shared.get(index).or_else(|| self.own.get(index - self.shared.len()))?;
        // With a literal, what the record is can be known before any of it has been read.
        let code = if abbreviation.code.takes_no_bits() {
            abbreviation.code.literal
        } else {
            bits.scalar(&abbreviation.code)
        };
        let mut count = abbreviation.operands.len();
        bits.scalars(&abbreviation.operands, room(operands, count));
        match &abbreviation.tail {
            Tail::Nothing => {}
            Tail::Array(element) => count = array(bits, self.end, element, operands, count)?,
            Tail::Blob => (self.blob, bits.at) = blob(*bits)?,
        }
        Some((code, count))
    }

    fn skip_block(&mut self, at: usize) -> Result<Extent> {
        let (kind, width) = (self.bits.variable(8), self.bits.variable(4));
        self.bits.align();
        let (length, start) = (self.bits.fixed(32) * 32, self.bits.at);
        if start > self.end || length > self.bits_left() as u64 {
            return Err(fault(
                at,
                "a block runs past the end of what holds it; the file may have been cut short",
            ));
        }
        let (Ok(kind), 2..=32) = (kind.try_into(), width) else {
            return Err(fault(at, "a block's header is damaged"));
        };
        self.bits.at += length as usize;
        Ok(Extent { kind, width: width as u32, start, end: self.bits.at })
    }

    fn define(&mut self, at: usize) -> Result<()> {
        let abbreviation =
            abbreviation_at(&mut self.bits).ok_or_else(|| fault(at, "an abbreviation is malformed"))?;
        self.own.push(abbreviation);
        Ok(())
    }
}

#[cold]
fn damaged(at: usize) -> Box<Fault> {
    fault(at, "a record runs past the end of its block, or has no valid abbreviation")
}

/// The first `count` places of `operands`, which only ever grows.
#[inline(always)]
fn room(operands: &mut Vec<u64>, count: usize) -> &mut [u64] {
    if operands.len() < count {
        operands.resize(count, 0);
    }
    &mut operands[..count]
}

/// Reads a count and then that many elements, each of at least one bit, unless they cannot fit before `end`. They go after
/// the first `before` operands, and the new number of those is returned.
#[inline(always)]
fn array(
    bits: &mut Bits<'_>,
    end: usize,
    element: &Scalar,
    operands: &mut Vec<u64>,
    before: usize,
) -> Option<usize> {
    let count = usize::try_from(bits.scalar(&Scalar::DEFAULT))
        .ok()
        .filter(|&count| count <= end.saturating_sub(bits.at))?;
    let elements = &mut room(operands, before + count)[before..];
    if *element == Scalar::CHARACTER {
        for operand in elements {
            *operand = bits.character();
        }
    } else {
        for operand in elements {
            *operand = bits.scalar(element);
        }
    }
    Some(before + count)
}

/// The blob at `bits`, and the position after it.
fn blob(mut bits: Bits<'_>) -> Option<(&[u8], usize)> {
    let length = usize::try_from(bits.variable(6)).ok()?;
    bits.align();
    let blob = bits.bytes.get(bits.at / 8..)?.get(..length)?;
    Some((blob, (bits.at + 8 * length).next_multiple_of(32)))
}

fn abbreviation_at(bits: &mut Bits<'_>) -> Option<Abbreviation> {
    let mut left = Some(bits.variable(5)).filter(|&count| count <= LONGEST_ABBREVIATION)?;
    let (mut scalars, mut tail) = (Vec::new(), Tail::Nothing);
    while left > 0 {
        left -= 1;
        let scalar = match if bits.fixed(1) == 1 { None } else { Some(bits.fixed(3)) } {
            None => Scalar::literal(bits.variable(8)),
            Some(encoding @ (1 | 2)) => match (encoding, bits.variable(5)) {
                (_, 0) => Scalar::literal(0),
                (1, width @ ..=32) => Scalar::fixed(width as u32),
                (2, width @ 2..=32) => Scalar::variable(width as u32),
                _ => return None,
            },
            Some(3) if left == 1 => {
                tail = Tail::Array(Scalar::CHARACTER);
                continue;
            }
            Some(4) => Scalar::CHARACTER,
            Some(5) if left == 0 && matches!(tail, Tail::Nothing) => {
                tail = Tail::Blob;
                continue;
            }
            Some(_) => return None,
        };
        match (&mut tail, scalar) {
            (Tail::Array(_), _) if scalar.takes_no_bits() => return None,
            (Tail::Array(element), _) => *element = scalar,
            _ => scalars.push(scalar),
        }
    }
    let (&code, operands) = scalars.split_first()?;
    Some(Abbreviation { code, operands: operands.into(), tail })
}
