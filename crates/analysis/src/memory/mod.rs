//! Analyses of memory: aliasing, the effects of instructions, and the objects that pointers lead to.

pub mod alias;
pub mod effects;
pub mod heap;
pub mod index;
pub mod object_size;
pub mod partial_escape;
pub mod pointer_uses;
pub mod slots;
