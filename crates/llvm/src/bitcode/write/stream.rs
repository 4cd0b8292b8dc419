//! The bitstream: blocks, abbreviations and records.

use crate::bitcode::codes::{abbreviation, block, body, constant, metadata, single, ty};

/// The width of the abbreviation ids in every block.
const ID_WIDTH: u32 = 5;
/// The width of those outside all blocks.
pub const TOP_ID_WIDTH: u32 = 2;

/// The records of one code and length, in one kind of block.
struct Abbreviation {
    block: u32,
    code: u32,
    /// The width of the chunks of each operand. Every operand may take any number of chunks, so any record fits.
    widths: &'static [u32],
    tail: Tail,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tail {
    Nothing,
    /// Any number of operands, in chunks of this width.
    List(u32),
    Text,
    Blob,
}

const fn numbers(block: u32, code: u32, widths: &'static [u32]) -> Abbreviation {
    Abbreviation { block, code, widths, tail: Tail::Nothing }
}

const fn list(block: u32, code: u32, width: u32) -> Abbreviation {
    Abbreviation { block, code, widths: &[], tail: Tail::List(width) }
}

const fn text(block: u32, code: u32, widths: &'static [u32]) -> Abbreviation {
    Abbreviation { block, code, widths, tail: Tail::Text }
}

/// The commonest records, with those of each kind of block together. The chunks are wide enough for nearly every operand to
/// fit in one, which costs a few bits and saves a branch that cannot be predicted.
const ABBREVIATIONS: &[Abbreviation] = &[
    numbers(block::FUNCTION, body::LOAD, &[12, 7, 4, 2]),
    numbers(block::FUNCTION, body::STORE, &[12, 12, 4, 2]),
    numbers(block::FUNCTION, body::BRANCH, &[11]),
    numbers(block::FUNCTION, body::BRANCH, &[11, 11, 5]),
    numbers(block::FUNCTION, body::ADDRESS, &[4, 7, 11, 12]),
    numbers(block::FUNCTION, body::CAST, &[7, 7, 5]),
    numbers(block::FUNCTION, body::BINARY, &[7, 12, 5]),
    numbers(block::FUNCTION, body::BINARY, &[7, 12, 5, 3]),
    numbers(block::FUNCTION, body::COMPARE, &[7, 12, 7]),
    numbers(block::FUNCTION, body::EXTRACT_VALUE, &[4, 3]),
    numbers(block::FUNCTION, body::ALLOCA, &[9, 7, 16, 8]),
    list(block::FUNCTION, body::CALL, 17),
    list(block::FUNCTION, body::INVOKE, 17),
    list(block::FUNCTION, body::PHI, 11),
    list(block::FUNCTION, body::ADDRESS, 10),
    numbers(block::FUNCTION, body::RETURN, &[]),
    numbers(block::FUNCTION, body::RETURN, &[5]),
    numbers(block::FUNCTION, body::UNREACHABLE, &[]),
    numbers(block::FUNCTION, body::LOCATION, &[12, 8, 12, 12, 2]),
    numbers(block::FUNCTION, body::SAME_LOCATION, &[]),
    numbers(block::FUNCTION, body::RECORD_SIMPLE_VALUE, &[9, 9, 9, 6]),
    numbers(block::ATTACHMENTS, metadata::ATTACHMENT, &[12, 4, 12]),
    numbers(block::CONSTANTS, constant::SET_TYPE, &[5]),
    numbers(block::CONSTANTS, constant::INTEGER, &[8]),
    numbers(block::CONSTANTS, constant::NULL, &[]),
    text(block::CONSTANTS, constant::STRING, &[]),
    text(block::NAMES, single::VALUE_NAME, &[8]),
    text(block::NAMES, single::BLOCK_NAME, &[6]),
    text(block::TYPES, ty::NAME, &[]),
    numbers(block::METADATA, metadata::LOCATION, &[2, 8, 7, 9, 9, 2]),
    Abbreviation { block: block::METADATA, code: metadata::STRINGS, widths: &[6, 6], tail: Tail::Blob },
    Abbreviation { block: block::STRING_TABLE, code: single::STRING_TABLE, widths: &[], tail: Tail::Blob },
];

/// No abbreviation has a fixed number of operands that is this high.
const LONG_RECORD: usize = 7;

/// For each kind of block, code and number of operands, one more than the position in [`ABBREVIATIONS`] and the id. The last
/// column is for all the longer records.
static INDEX: [[[(u8, u8); LONG_RECORD + 1]; 72]; 27] = {
    let (mut index, mut at, mut id) = ([[[(0, 0); LONG_RECORD + 1]; 72]; 27], 0, 0);
    while at < ABBREVIATIONS.len() {
        let Abbreviation { block, code, widths, tail } = ABBREVIATIONS[at];
        id = if at > 0 && ABBREVIATIONS[at - 1].block == block {
            id + 1
        } else {
            abbreviation::FIRST_DEFINED as u8
        };
        at += 1;
        let (row, mut count) = (&mut index[block as usize][code as usize], 0);
        while count < row.len() {
            if row[count].0 == 0 && (count == widths.len() || matches!(tail, Tail::List(_))) {
                row[count] = (at as u8, id);
            }
            count += 1;
        }
    }
    index
};

/// A run of bits that grows.
#[derive(Default)]
pub struct Bits {
    /// The bytes so far, and zeros after them.
    bytes: Vec<u8>,
    end: End,
}

/// Where a run of bits ends. It is copied while a record is added, so that it can stay in registers.
#[derive(Clone, Copy, Default)]
struct End {
    /// How many whole bytes there are.
    length: usize,
    /// The bits after those, of which there are fewer than eight.
    pending: u64,
    count: u32,
}

/// The most bytes that one operand takes, and that [`End::fixed`] writes ahead.
const LONGEST_OPERAND: usize = 16;

impl End {
    /// Adds a number of `width` bits, which is at most 56, to `bytes`, which have room for it.
    #[inline(always)]
    fn fixed(&mut self, bytes: &mut [u8], number: u64, width: u32) {
        let (word, count) = (self.pending | number << self.count, self.count + width);
        bytes[self.length..self.length + 8].copy_from_slice(&word.to_le_bytes());
        *self = Self {
            length: self.length + count as usize / 8,
            pending: word >> (count & !7),
            count: count % 8,
        };
    }

    /// Adds a number in chunks of `width` bits, the highest of which says that another chunk follows.
    #[inline(always)]
    fn variable(&mut self, bytes: &mut [u8], mut number: u64, width: u32) {
        let more = 1 << (width - 1);
        while number >= more {
            self.fixed(bytes, number & (more - 1) | more, width);
            number >>= width - 1;
        }
        self.fixed(bytes, number, width);
    }
}

impl Bits {
    /// Makes room for this many more bytes, and for those that are written ahead.
    #[inline(always)]
    fn reserve(&mut self, bytes: usize) {
        const STEP: usize = 4096;
        if self.bytes.len() < self.end.length + bytes + LONGEST_OPERAND {
            self.bytes.resize(self.end.length + bytes + STEP, 0);
        }
    }

    /// Adds a number of `width` bits, which is at most 56.
    pub fn fixed(&mut self, number: u64, width: u32) {
        self.reserve(LONGEST_OPERAND);
        self.end.fixed(&mut self.bytes, number, width);
    }

    /// Adds a number in chunks of `width` bits, the highest of which says that another chunk follows.
    pub fn variable(&mut self, number: u64, width: u32) {
        self.reserve(LONGEST_OPERAND);
        self.end.variable(&mut self.bytes, number, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - (self.end.length % 4) as u32 * 8 - self.end.count) % 32);
    }

    /// Adds `bytes`, each of eight bits.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        if self.end.count == 0 {
            self.bytes[self.end.length..][..bytes.len()].copy_from_slice(bytes);
            self.end.length += bytes.len();
            return;
        }
        let ((words, rest), mut end) = (bytes.as_chunks(), self.end);
        words.iter().for_each(|&word| end.fixed(&mut self.bytes, u32::from_le_bytes(word).into(), 32));
        rest.iter().for_each(|&byte| end.fixed(&mut self.bytes, byte.into(), 8));
        self.end = end;
    }

    /// Adds `other`. If that has blocks or blobs, this must end on a whole word.
    pub fn append(&mut self, other: &Self) {
        self.bytes(&other.bytes[..other.end.length]);
        self.fixed(other.end.pending, other.end.count);
    }

    /// The bits, and zeros up to a whole word.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align();
        self.bytes.truncate(self.end.length);
        self.bytes
    }

    /// Adds a block of `kind` inside another, with what `fill` puts in it.
    pub fn block(&mut self, kind: u32, fill: impl FnOnce(&mut Self)) {
        self.block_within(ID_WIDTH, kind, fill);
    }

    /// The same where abbreviation ids have `outer_width` bits.
    pub fn block_within(&mut self, outer_width: u32, kind: u32, fill: impl FnOnce(&mut Self)) {
        self.fixed(abbreviation::ENTER_BLOCK, outer_width);
        self.variable(kind.into(), 8);
        self.variable(ID_WIDTH.into(), 4);
        self.align();
        self.fixed(0, 32);
        let start = self.end.length;
        fill(self);
        self.fixed(abbreviation::END_BLOCK, ID_WIDTH);
        self.align();
        let words = ((self.end.length - start) / 4) as u32;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    /// Adds a record to a block of `kind`. The bytes of `text` follow the other operands.
    pub fn record(&mut self, kind: u32, code: u32, operands: &[u64], text: &[u8]) {
        self.record_from(kind, code, operands.iter().copied(), text);
    }

    /// The same for operands that are worked out as they are added.
    #[inline(always)]
    pub fn record_from(
        &mut self,
        kind: u32,
        code: u32,
        operands: impl ExactSizeIterator<Item = u64>,
        text: &[u8],
    ) {
        self.reserve((operands.len() + 2) * LONGEST_OPERAND);
        let (bytes, mut end) = (&mut self.bytes[..], self.end);
        let (position, id) = INDEX[kind as usize][code as usize][operands.len().min(LONG_RECORD)];
        let Some(abbreviation) = ABBREVIATIONS.get(usize::from(position).wrapping_sub(1)) else {
            end.fixed(bytes, abbreviation::NONE, ID_WIDTH);
            end.variable(bytes, code.into(), 6);
            end.variable(bytes, (operands.len() + text.len()) as u64, 6);
            for operand in operands {
                end.variable(bytes, operand, 6);
            }
            self.end = end;
            return text.iter().for_each(|&byte| self.variable(byte.into(), 6));
        };
        end.fixed(bytes, id.into(), ID_WIDTH);
        if let Tail::List(width) = abbreviation.tail {
            end.variable(bytes, operands.len() as u64, 6);
            operands.for_each(|operand| end.variable(bytes, operand, width));
            return self.end = end;
        }
        for (operand, &width) in operands.zip(abbreviation.widths) {
            end.variable(bytes, operand, width);
        }
        self.end = end;
        if abbreviation.tail != Tail::Nothing {
            self.tail(abbreviation.tail, text);
        }
    }

    fn tail(&mut self, tail: Tail, text: &[u8]) {
        self.variable(text.len() as u64, 6);
        if tail == Tail::Blob {
            self.align();
        }
        self.bytes(text);
        if tail == Tail::Blob {
            self.align();
        }
    }

    /// Adds the block that gives all later blocks in the module their abbreviations.
    pub fn share_abbreviations(&mut self) {
        self.block(block::INFO, |bits| {
            let kinds = ABBREVIATIONS.chunk_by(|a, b| a.block == b.block).map(|same| same[0].block);
            for kind in kinds.filter(|&kind| kind != block::STRING_TABLE) {
                bits.record(block::INFO, single::SET_BLOCK, &[kind.into()], &[]);
                bits.define_abbreviations(kind);
            }
        });
    }

    /// Adds the definitions of the abbreviations for blocks of `kind`.
    pub fn define_abbreviations(&mut self, kind: u32) {
        // Each operand of a definition starts with a bit that says whether it is a literal, and else its encoding.
        const FIXED: u64 = 1 << 1;
        const VARIABLE: u64 = 2 << 1;
        const ARRAY: u64 = 3 << 1;
        const BLOB: u64 = 5 << 1;
        for &Abbreviation { code, widths, tail, .. } in
            ABBREVIATIONS.iter().filter(|known| known.block == kind)
        {
            let tail: &[(u64, Option<u32>)] = match tail {
                Tail::Nothing => &[],
                Tail::List(width) => &[(ARRAY, None), (VARIABLE, Some(width))],
                Tail::Text => &[(ARRAY, None), (FIXED, Some(8))],
                Tail::Blob => &[(BLOB, None)],
            };
            self.fixed(abbreviation::DEFINE, ID_WIDTH);
            self.variable((1 + widths.len() + tail.len()) as u64, 5);
            self.fixed(1, 1);
            self.variable(code.into(), 8);
            for (encoding, width) in
                widths.iter().map(|&width| (VARIABLE, Some(width))).chain(tail.iter().copied())
            {
                self.fixed(encoding, 4);
                width.into_iter().for_each(|width| self.variable(width.into(), 5));
            }
        }
    }
}
