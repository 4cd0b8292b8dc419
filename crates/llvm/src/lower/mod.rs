//! Turning what only midge's IR has into what LLVM's has, for the printer and the writer of bitcode alike.

mod builtins;
mod contents;
mod instructions;
mod part;
mod survey;

pub use self::builtins::BuiltinCall;
pub use self::contents::{Contents, is_declared_on_demand, node_runs};
pub use self::instructions::{PlainAddress, order_incoming, weights};
pub use self::part::{Part, Selection};
pub use self::survey::{LocalNode, LocalNodes, Marker, Marks, Mention, Survey, UNUSED};

/// The longest local name that is kept. LLVM refuses those of over 1024 bytes, and a suffix must fit too.
pub const LONGEST_NAME: usize = 1000;
