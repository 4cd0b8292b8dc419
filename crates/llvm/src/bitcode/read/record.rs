//! Records, and the ways in which their operands stand for other things.

use midge_ir::{Align, Int, Text};
use num_bigint::BigInt;

use crate::bitcode::codes::decode_signed;
use crate::build::{Fault, Result, fault};

/// A record, or what is left of one.
#[derive(Clone, Copy)]
pub struct Record<'r> {
    pub code: u32,
    pub at: usize,
    pub operands: &'r [u64],
}

impl<'r> Record<'r> {
    #[cold]
    pub fn fault(&self, message: impl Into<String>) -> Box<Fault> {
        fault(self.at, message)
    }

    /// The fault of an operand that is no valid `what`.
    #[inline(always)]
    pub fn invalid(&self, what: &str) -> Box<Fault> {
        // Only the position is passed on, so that a record can stay in registers.
        invalid(self.at, what)
    }

    /// The fault of a record whose code no `what` has.
    #[cold]
    pub fn unknown(&self, what: &str) -> Box<Fault> {
        self.fault(format!("LLVM 15 to 22 have no {what} with the code {}", self.code))
    }

    #[cold]
    fn too_short(at: usize) -> Box<Fault> {
        fault(at, "a record has too few operands")
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.operands.is_empty()
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.operands.split_off_first().copied().ok_or_else(|| Self::too_short(self.at))
    }

    /// The next operand, or zero if the record has ended.
    #[inline(always)]
    pub fn optional(&mut self) -> u64 {
        self.operands.split_off_first().copied().unwrap_or(0)
    }

    /// The next `N` operands.
    #[inline(always)]
    pub fn several<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (&first, rest) = self.operands.split_first_chunk().ok_or_else(|| Self::too_short(self.at))?;
        self.operands = rest;
        Ok(first)
    }

    /// The next `count` operands, as a record of their own.
    pub fn take(&mut self, count: u64) -> Result<Self> {
        let operands = usize::try_from(count).ok().and_then(|count| self.operands.split_off(..count));
        Ok(Self { operands: operands.ok_or_else(|| Self::too_short(self.at))?, ..*self })
    }

    /// The next operand, which is a `what` and must fit in `T`.
    #[inline(always)]
    pub fn number<T: TryFrom<u64>>(&mut self, what: &str) -> Result<T> {
        self.next()?.try_into().map_err(|_| self.invalid(what))
    }

    /// The entry of `table` that the next operand is the position of.
    #[inline(always)]
    pub fn pick<'t, T>(&mut self, table: &'t [T], what: &str) -> Result<&'t T> {
        let position = self.next()?;
        usize::try_from(position)
            .ok()
            .and_then(|position| table.get(position))
            .ok_or_else(|| self.invalid(what))
    }

    /// The same where positions count from one, and zero or the end of the record stands for none.
    #[inline(always)]
    pub fn pick_optional<'t, T>(&mut self, table: &'t [T], what: &str) -> Result<Option<&'t T>> {
        let Some(position) = self.optional().checked_sub(1) else { return Ok(None) };
        let entry = usize::try_from(position).ok().and_then(|position| table.get(position));
        entry.map(Some).ok_or_else(|| self.invalid(what))
    }

    /// The alignment whose logarithm is one less than `encoded`, or none for zero.
    #[inline(always)]
    pub fn alignment(&self, encoded: u64) -> Result<Option<Align>> {
        let Some(log2) = encoded.checked_sub(1) else { return Ok(None) };
        Align::new(1 << log2.min(63)).map(Some).ok_or_else(|| self.invalid("alignment"))
    }

    /// All that is left, as bytes.
    pub fn text(&self) -> Text {
        self.operands.iter().map(|&byte| byte as u8).collect()
    }

    /// All that is left, as the signed words of an integer of `width` bits, lowest first.
    pub fn wide_int(&self, width: u32) -> Int {
        let bytes: Vec<u8> =
            self.operands.iter().flat_map(|&word| decode_signed(word).to_le_bytes()).collect();
        Int::from_big(width, &BigInt::from_bytes_le(num_bigint::Sign::Plus, &bytes))
    }

    /// The two ends of a range of integers of `width` bits.
    pub fn range(&mut self, width: u32) -> Result<(Int, Int)> {
        if width <= 64 {
            let [first, end] = self.several()?.map(|bits| Int::signed(width, decode_signed(bits)));
            return Ok((first, end));
        }
        let lengths = self.next()?;
        Ok((
            self.take(lengths & u64::from(u32::MAX))?.wide_int(width),
            self.take(lengths >> 32)?.wide_int(width),
        ))
    }
}

#[cold]
fn invalid(at: usize, what: &str) -> Box<Fault> {
    fault(at, format!("a record has an invalid {what}"))
}

/// Records that are kept until what they refer to is known.
#[derive(Default)]
pub struct Records {
    /// The code and position of each, and where its operands end.
    heads: Vec<(u32, usize, usize)>,
    operands: Vec<u64>,
}

impl Records {
    pub const EMPTY: Self = Self { heads: Vec::new(), operands: Vec::new() };

    /// Makes room for so many more `records` and `operands`.
    pub fn reserve(&mut self, records: usize, operands: usize) {
        self.heads.reserve(records);
        self.operands.reserve(operands);
    }

    #[inline]
    pub fn push(&mut self, record: Record<'_>) {
        self.operands.extend_from_slice(record.operands);
        self.heads.push((record.code, record.at, self.operands.len()));
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    #[inline]
    pub fn get(&self, position: usize) -> Record<'_> {
        let start = position.checked_sub(1).map_or(0, |before| self.heads[before].2);
        let (code, at, end) = self.heads[position];
        Record { code, at, operands: &self.operands[start..end] }
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.len()).map(|position| self.get(position))
    }
}
