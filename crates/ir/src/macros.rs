//! Macros that declare handles and keyword enums.

/// Declares a `u32` handle that can index `PrimaryMap`, `SecondaryMap` and `EntitySet`.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    };
}

/// As `handle!`, for the handles of an [arena](crate::function::arena). Two are equal if their indices are.
macro_rules! generational_handle {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Eq)]
        pub struct $name(u32);

        const _: () = {
            use std::{cmp, fmt, hash};

            use $crate::function::arena::{Generation, Generational, INDEX_MASK};

            impl $name {
                /// The handle with this index.
                #[inline]
                pub fn from_u32(index: u32) -> Self {
                    debug_assert!(index < INDEX_MASK, "a debug build has no handle with the index {index}");
                    Self(index)
                }

                /// Its index.
                #[inline]
                pub fn as_u32(self) -> u32 {
                    self.0 & INDEX_MASK
                }
            }

            impl $crate::EntityRef for $name {
                #[inline]
                fn new(index: usize) -> Self {
                    Self::from_u32(index as u32)
                }

                #[inline]
                fn index(self) -> usize {
                    self.as_u32() as usize
                }
            }

            impl $crate::ReservedValue for $name {
                #[inline]
                fn reserved_value() -> Self {
                    Self(u32::MAX)
                }

                #[inline]
                fn is_reserved_value(&self) -> bool {
                    self.0 == u32::MAX
                }
            }

            impl Generational for $name {
                #[inline]
                fn generation(self) -> Generation {
                    Generation::of(self.0)
                }

                #[inline]
                fn with_generation(self, generation: Generation) -> Self {
                    Self(generation.stamp(self.as_u32()))
                }
            }

            impl PartialEq for $name {
                #[inline]
                fn eq(&self, other: &Self) -> bool {
                    self.as_u32() == other.as_u32()
                }
            }

            impl Ord for $name {
                #[inline]
                fn cmp(&self, other: &Self) -> cmp::Ordering {
                    self.as_u32().cmp(&other.as_u32())
                }
            }

            impl PartialOrd for $name {
                #[inline]
                fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
                    Some(self.cmp(other))
                }
            }

            impl hash::Hash for $name {
                #[inline]
                fn hash<H: hash::Hasher>(&self, state: &mut H) {
                    self.as_u32().hash(state);
                }
            }

            impl fmt::Display for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    write!(f, concat!($prefix, "{}"), self.as_u32())
                }
            }

            impl fmt::Debug for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    fmt::Display::fmt(self, f)
                }
            }
        };
    };
}

/// Declares an enum whose variants each have a spelling in LLVM's syntax.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$note])* $variant,)*
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// How LLVM spells this.
            #[inline]
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant that LLVM spells as `word`.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<Self> {
                $(if word == $text.as_bytes() {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}
