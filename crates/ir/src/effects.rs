//! What a function or instruction may do to memory.

bitflags::bitflags! {
    /// Whether some memory may be read or written.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Touch: u8 {
        /// It may be read.
        const READ = 1;
        /// It may be written.
        const WRITE = 2;
    }
}

keywords! {
    /// A part of memory, as the `memory` attribute divides it.
    Region {
        /// What pointer arguments lead to.
        Arguments = "argmem",
        /// What the module cannot address.
        Inaccessible = "inaccessiblemem",
        Errno = "errnomem",
        Target0 = "target_mem0",
        Target1 = "target_mem1",
        /// Everything else. LLVM writes it first, and without a name.
        Other = "other",
    }
}

/// A [`Touch`] for each [`Region`]. The default allows everything.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    /// Touches nothing.
    pub const NONE: Self = Self::everywhere(Touch::empty());
    /// May read and write everything.
    pub const ANY: Self = Self::everywhere(Touch::all());

    /// The same `touch` in every region.
    pub const fn everywhere(touch: Touch) -> Self {
        Self(touch.bits() as u16 * 0b01_01_01_01_01_01)
    }

    /// What may happen to `region`.
    #[inline]
    pub fn on(self, region: Region) -> Touch {
        Touch::from_bits_truncate((self.0 >> (2 * region as u16)) as u8)
    }

    /// These effects, but with `touch` in `region`.
    #[inline]
    pub fn with(self, region: Region, touch: Touch) -> Self {
        let shift = 2 * region as u16;
        Self(self.0 & !(3 << shift) | u16::from(touch.bits()) << shift)
    }

    /// Whether any region may be written.
    #[inline]
    pub fn writes(self) -> bool {
        self & Self::everywhere(Touch::WRITE) != Self::NONE
    }
}

impl Default for MemoryEffects {
    fn default() -> Self {
        Self::ANY
    }
}

impl std::ops::BitAnd for MemoryEffects {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl std::ops::BitOr for MemoryEffects {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
