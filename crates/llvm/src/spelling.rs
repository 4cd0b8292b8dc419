//! The lexical rules that the reader and the printer share: names, strings and flags.

use std::borrow::Cow;

use midge_ir::{
    AllocKind, Flags, FloatClasses, GlobalData, InlineAssembly, Linkage, PointerParts, Text, Visibility,
};

/// What some editors put at the start of a UTF-8 file.
pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The keyword of each flag. One that stands for several flags comes before them.
pub const FLAGS: [(&str, Flags); 14] = [
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NON_NEGATIVE),
    ("samesign", Flags::SAME_SIGN),
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOCIATE),
    ("nnan", Flags::NO_NANS),
    ("ninf", Flags::NO_INFINITIES),
    ("nsz", Flags::NO_SIGNED_ZEROS),
    ("arcp", Flags::RECIPROCAL),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::APPROXIMATE),
];

/// The keywords that may follow `asm`, in the order of [`assembly_flags`].
pub const ASSEMBLY_FLAGS: [&str; 4] = ["sideeffect", "alignstack", "inteldialect", "unwind"];

/// The flags of `assembly`, in the order that both text and bitcode give them.
pub fn assembly_flags(assembly: &InlineAssembly) -> [bool; 4] {
    [assembly.has_side_effects, assembly.aligns_stack, assembly.is_intel_dialect, assembly.may_unwind]
}

/// Whether `dso_local` goes without saying.
pub fn implies_dso_local(data: &GlobalData) -> bool {
    data.linkage.is_local() || (data.visibility != Visibility::Default && data.linkage != Linkage::ExternWeak)
}

/// Whether `byte` may stand in a name without quotes. It has no branches, so that loops over it vectorise.
#[inline]
pub const fn is_name_byte(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte.wrapping_sub(b'-') < 2)
        | (byte == b'_')
        | (byte == b'$')
}

/// Whether `byte` may stand in a string as it is.
#[inline]
pub fn needs_no_escape(byte: u8) -> bool {
    (byte.wrapping_sub(b' ') < 95) & (byte != b'"') & (byte != b'\\')
}

/// The inline assembly that has these [flags](assembly_flags).
pub fn assembly_with(flags: [bool; 4], template: Text, constraints: Text) -> InlineAssembly {
    let [has_side_effects, aligns_stack, is_intel_dialect, may_unwind] = flags;
    InlineAssembly { template, constraints, has_side_effects, aligns_stack, is_intel_dialect, may_unwind }
}

/// The bytes that the inside of one of LLVM's quoted strings stands for.
#[inline]
pub fn unescape(escaped: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', escaped).is_none() {
        return escaped.into();
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(escaped.len());
    let mut rest = escaped;
    loop {
        let (byte, length) = match rest {
            [] => return bytes.into(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high << 4 | low) as u8, 3)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// As [`Iterator::all`], but without an early exit, which makes it many times faster on long names.
#[inline]
pub fn all(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(true, |all, &byte| all & test(byte))
}

/// Any primitive integer.
pub trait Number: itoa::Integer + TryInto<u32> {}

impl<T: itoa::Integer + TryInto<u32>> Number for T {}

/// Appending the tokens of LLVM's syntax to a buffer.
pub trait Spell {
    /// Appends `text` as it is.
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self;
    /// Appends a number in decimal.
    fn number(&mut self, number: impl Number) -> &mut Self;

    /// Appends `bytes`, with an escape for each that `is_plain` refuses.
    fn escaped(&mut self, bytes: &[u8], is_plain: impl Fn(u8) -> bool) -> &mut Self;
    /// Appends a quoted string.
    fn string(&mut self, bytes: &[u8]) -> &mut Self;
    /// Appends a name without its sigil, in quotes if it needs them.
    fn name(&mut self, name: &[u8]) -> &mut Self;
}

impl Spell for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.extend_from_slice(text.as_ref());
        self
    }

    #[inline]
    fn number(&mut self, number: impl Number) -> &mut Self {
        let Ok(number @ ..100_000_000) = number.try_into() else {
            return self.put(itoa::Buffer::new().format(number));
        };
        // Splits the number into groups of four, two and one digits, all groups at once, dividing by multiplying.
        let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
        let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
        let twos = hundreds | (fours - hundreds * 100) << 16;
        let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
        let digits = tens | (twos - tens * 10) << 8;
        let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
        self.put(((digits | u64::from_le_bytes(*b"00000000")) >> (8 * zeros)).to_le_bytes());
        self.truncate(self.len() - zeros);
        self
    }

    fn escaped(&mut self, bytes: &[u8], is_plain: impl Fn(u8) -> bool) -> &mut Self {
        if all(bytes, &is_plain) {
            return self.put(bytes);
        }
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        for &byte in bytes {
            match is_plain(byte) {
                true => self.push(byte),
                false => self.extend_from_slice(&[b'\\', digit(byte >> 4), digit(byte & 15)]),
            }
        }
        self
    }

    fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.put("\"").escaped(bytes, needs_no_escape).put("\"")
    }

    #[inline]
    fn name(&mut self, name: &[u8]) -> &mut Self {
        let is_plain = name.first().is_some_and(|first| !first.is_ascii_digit()) && all(name, is_name_byte);
        if is_plain { self.put(name) } else { self.string(name) }
    }
}

/// The words of `allockind`.
pub const ALLOC_KINDS: &[(&str, AllocKind)] = &[
    ("alloc", AllocKind::ALLOC),
    ("realloc", AllocKind::REALLOC),
    ("free", AllocKind::FREE),
    ("uninitialized", AllocKind::UNINITIALIZED),
    ("zeroed", AllocKind::ZEROED),
    ("aligned", AllocKind::ALIGNED),
];

/// The words of `captures`. A word comes before those that it includes.
pub const POINTER_PARTS: &[(&str, PointerParts)] = &[
    ("address", PointerParts::ADDRESS),
    ("address_is_null", PointerParts::ADDRESS_IS_NULL),
    ("provenance", PointerParts::PROVENANCE),
    ("read_provenance", PointerParts::READ_PROVENANCE),
];

/// The words of `nofpclass`. A word comes before those that it includes.
pub const FLOAT_CLASSES: &[(&str, FloatClasses)] = &[
    ("all", FloatClasses::all()),
    ("nan", FloatClasses::SIGNALLING_NAN.union(FloatClasses::QUIET_NAN)),
    ("snan", FloatClasses::SIGNALLING_NAN),
    ("qnan", FloatClasses::QUIET_NAN),
    ("inf", FloatClasses::NEGATIVE_INFINITY.union(FloatClasses::POSITIVE_INFINITY)),
    ("ninf", FloatClasses::NEGATIVE_INFINITY),
    ("pinf", FloatClasses::POSITIVE_INFINITY),
    ("zero", FloatClasses::NEGATIVE_ZERO.union(FloatClasses::POSITIVE_ZERO)),
    ("nzero", FloatClasses::NEGATIVE_ZERO),
    ("pzero", FloatClasses::POSITIVE_ZERO),
    ("sub", FloatClasses::NEGATIVE_SUBNORMAL.union(FloatClasses::POSITIVE_SUBNORMAL)),
    ("nsub", FloatClasses::NEGATIVE_SUBNORMAL),
    ("psub", FloatClasses::POSITIVE_SUBNORMAL),
    ("norm", FloatClasses::NEGATIVE_NORMAL.union(FloatClasses::POSITIVE_NORMAL)),
    ("nnorm", FloatClasses::NEGATIVE_NORMAL),
    ("pnorm", FloatClasses::POSITIVE_NORMAL),
];

/// What `word` stands for in `table`.
pub fn look_up<T: Copy>(table: &[(&str, T)], word: &[u8]) -> Option<T> {
    table.iter().find(|(known, _)| known.as_bytes() == word).map(|&(_, meaning)| meaning)
}

/// The words of `table` that make up `set`, with `separator` between them.
pub fn spell_set<T: bitflags::Flags + Copy>(table: &[(&str, T)], mut set: T, separator: &str) -> String {
    let words = table.iter().filter(|&&(_, bits)| {
        let is_included = set.contains(bits);
        if is_included {
            set.remove(bits);
        }
        is_included
    });
    words.map(|&(word, _)| word).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelt_in_decimal() {
        let edges = (0..12).flat_map(|power| (-1..=1).map(move |step| 10i64.pow(power) + step));
        for number in (-3..20_000).chain((0..100_000_000).step_by(9973)).chain(edges) {
            assert_eq!(Vec::new().number(number), number.to_string().as_bytes());
        }
    }
}
