//! What the reader refuses, so that no input can exhaust the stack or take more than linear time.

/// How deeply types, constants and inline metadata may nest. A named type counts with all its contents.
pub const NESTING: u32 = 512;

/// The widest integer type, in bits.
pub const INT_WIDTH: u32 = 1 << 16;

/// The most characters in one number: enough for any value of the widest integer type.
pub const DIGITS: usize = 20_000;

/// The most lanes in a vector.
pub const VECTOR_LANES: u32 = 1 << 16;

/// The most synchronisation scopes in a module, the default one included.
pub const SYNC_SCOPES: usize = 256;

/// The longest spelling, in bytes, of a `target(...)` type, or of a named type that is not a struct.
pub const TYPE_SPELLING: usize = 4096;

/// The most bytes of attributes that one function or call may take from attribute groups.
pub const GROUP_ATTRIBUTE_BYTES: usize = 1 << 16;

/// The words that the types, constants and strings of bitcode may take for each byte of it, when each is spelt out at
/// each use.
pub const EXPANSION: usize = 64;

/// The words that they may take beyond that.
pub const FREE_EXPANSION: usize = 1 << 24;
