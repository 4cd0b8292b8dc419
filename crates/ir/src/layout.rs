//! The target's data layout: byte order, and the sizes and alignments of the primitive types.

/// An alignment in bytes, which is a power of two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct Align(u8);

impl Align {
    /// No alignment at all.
    pub const BYTE: Self = Self(0);
    /// The largest alignment that LLVM allows.
    pub const MAX: Self = Self(32);

    /// The alignment of `bytes`, if that is a power of two no greater than [`Self::MAX`].
    #[inline]
    pub fn new(bytes: u64) -> Option<Self> {
        Some(Self(bytes.trailing_zeros() as u8))
            .filter(|&align| bytes.is_power_of_two() && align <= Self::MAX)
    }

    /// The smallest alignment that is at least `bytes`.
    pub fn covering(bytes: u64) -> Self {
        Self::new(bytes.min(Self::MAX.bytes()).next_power_of_two()).unwrap_or(Self::MAX)
    }

    /// This alignment in bytes.
    #[inline]
    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The number of low address bits that are zero.
    #[inline]
    pub fn log2(self) -> u32 {
        self.0.into()
    }

    /// What is left of this alignment `offset` bytes further on.
    #[inline]
    pub fn at_offset(self, offset: u64) -> Self {
        Self(self.0.min(offset.trailing_zeros() as u8))
    }

    /// The first multiple of this alignment from `size` on, saturating.
    #[inline]
    pub fn round_up(self, size: u64) -> u64 {
        size.checked_next_multiple_of(self.bytes()).unwrap_or(u64::MAX)
    }
}

/// The order of the bytes of an integer in memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Endian {
    /// The least significant byte comes first.
    Little,
    /// The most significant byte comes first.
    Big,
}

/// The layout of the pointers of one address space.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct PointerLayout {
    /// The size of a pointer in bits.
    pub bits: u32,
    /// The width of the offsets in address arithmetic.
    pub index_bits: u32,
    /// The alignment of a pointer in memory.
    pub align: Align,
    /// Whether converting a pointer to an integer gives a stable number.
    pub integral: bool,
}

/// A parsed `target datalayout` string.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct DataLayout {
    text: String,
    /// The byte order.
    pub endian: Endian,
    /// The address space of stack slots.
    pub stack_space: u32,
    /// The address space of functions.
    pub program_space: u32,
    /// The least alignment of a struct that is not packed.
    pub(crate) aggregate_align: Align,
    pointers: Vec<(u32, PointerLayout)>,
    integers: Vec<(u32, Align)>,
    floats: Vec<(u32, Align)>,
    vectors: Vec<(u32, Align)>,
    native_widths: Vec<u32>,
}

impl DataLayout {
    /// The layout of x86-64 with ELF objects.
    pub const X86_64: &str =
        "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

    /// Parses LLVM's notation. The error is the specification that is malformed.
    pub fn parse(text: &str) -> Result<Self, &str> {
        let pointer = PointerLayout { bits: 64, index_bits: 64, align: Align(3), integral: true };
        let mut layout = Self {
            text: text.to_owned(),
            endian: Endian::Little,
            stack_space: 0,
            program_space: 0,
            aggregate_align: Align::BYTE,
            pointers: vec![(0, pointer)],
            integers: vec![(8, Align(0)), (16, Align(1)), (32, Align(2)), (64, Align(2))],
            floats: Vec::new(),
            vectors: Vec::new(),
            native_widths: Vec::new(),
        };
        // `ni` modifies pointer specifications wherever they stand.
        let (late, early): (Vec<_>, Vec<_>) =
            text.split_terminator('-').partition(|spec| spec.starts_with("ni"));
        for spec in early.into_iter().chain(late) {
            layout.apply(spec).ok_or(spec)?;
        }
        Ok(layout)
    }

    fn apply(&mut self, spec: &str) -> Option<()> {
        let (kind, rest) = spec.split_at(spec.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(spec.len()));
        let numbers = || -> Option<Vec<u32>> {
            rest.split(':').map(|field| if field.is_empty() { Some(0) } else { field.parse().ok() }).collect()
        };
        let align = |bits: u32| Align::new(u64::from(bits / 8)).filter(|_| bits.is_multiple_of(8));
        match kind {
            "e" => self.endian = Endian::Little,
            "E" => self.endian = Endian::Big,
            "A" => self.stack_space = rest.parse().ok()?,
            "P" => self.program_space = rest.parse().ok()?,
            "n" => self.native_widths = numbers()?,
            "a" => self.aggregate_align = align((*numbers()?.get(1)?).max(8))?,
            "i" | "f" | "v" => {
                let [bits @ 1..=u32::MAX, abi, ..] = numbers()?[..] else { return None };
                let table = match kind {
                    "i" => &mut self.integers,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                set(table, bits, align(abi)?);
            }
            "ni" => {
                for &space in &numbers()?[1..] {
                    let pointer = PointerLayout { integral: false, ..self.pointer(space) };
                    set(&mut self.pointers, space, pointer);
                }
            }
            "p" | "pu" | "pe" | "pue" | "peu" => {
                let fields = numbers()?;
                let [space, bits @ 1..=1024, abi, ..] = fields[..] else { return None };
                let index_bits =
                    Some(*fields.get(4).unwrap_or(&bits)).filter(|index| (1..=bits).contains(index))?;
                let pointer = PointerLayout { bits, index_bits, align: align(abi)?, integral: kind == "p" };
                set(&mut self.pointers, space, pointer);
            }
            "m" | "S" | "G" | "Fi" | "Fn" | "s" => {}
            _ => return None,
        }
        Some(())
    }

    /// The string that this was parsed from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The layout of pointers into address space `space`.
    #[inline]
    pub fn pointer(&self, space: u32) -> PointerLayout {
        let stated = find(&self.pointers, space).unwrap_or(self.pointers[0].1);
        PointerLayout { integral: stated.integral && space != crate::Type::MANAGED_SPACE, ..stated }
    }

    /// The alignment of an integer: that of the next listed width, or else of the widest.
    pub(crate) fn integer_align(&self, bits: u32) -> Align {
        let listed = self.integers.iter().find(|&&(width, _)| width >= bits);
        listed.or(self.integers.last()).map_or(Align::BYTE, |&(_, align)| align)
    }

    /// The alignment of a floating-point number.
    pub(crate) fn float_align(&self, bits: u32) -> Align {
        find(&self.floats, bits).unwrap_or(Align::covering(bits.div_ceil(8).into()))
    }

    /// The alignment of a vector with `bits` bits in all.
    pub(crate) fn vector_align(&self, bits: u64) -> Align {
        let listed = u32::try_from(bits).ok().and_then(|bits| find(&self.vectors, bits));
        listed.unwrap_or(Align::covering(bits.div_ceil(8)))
    }

    /// Whether the target has registers and arithmetic of this width.
    pub fn is_native_width(&self, bits: u32) -> bool {
        self.native_widths.contains(&bits)
    }
}

impl Default for DataLayout {
    fn default() -> Self {
        Self::parse(Self::X86_64).expect("the built-in layout is well formed")
    }
}

#[inline]
fn find<T: Copy>(table: &[(u32, T)], key: u32) -> Option<T> {
    table.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
}

fn set<T>(table: &mut Vec<(u32, T)>, key: u32, value: T) {
    match table.binary_search_by_key(&key, |entry| entry.0) {
        Ok(at) => table[at].1 = value,
        Err(at) => table.insert(at, (key, value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unlisted_integers_take_the_next_wider_alignment() {
        let layout = DataLayout::default();
        assert_eq!([1, 24, 65, 256].map(|bits| layout.integer_align(bits).bytes()), [1, 4, 16, 16]);
    }

    #[test]
    fn pointers_fall_back_to_address_space_zero() {
        let layout = DataLayout::parse("E-ni:7-p:32:32-p7:160:256:256:32").unwrap();
        assert_eq!(layout.pointer(3).bits, 32);
        let fat = layout.pointer(7);
        assert_eq!((fat.bits, fat.index_bits, fat.integral), (160, 32, false));
    }

    #[test]
    fn the_malformed_specification_is_named() {
        assert_eq!(DataLayout::parse("e-i64:63-n8"), Err("i64:63"));
        assert_eq!(DataLayout::parse("e-q"), Err("q"));
    }
}
