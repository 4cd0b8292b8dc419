//! Managed pointers: where a moving collector finds those that a frame holds while it makes a call.
//!
//! A collector knows only *base* pointers, which are those that the program loads, is passed or is returned. So a function is first
//! [rewritten](derived) until nothing else is live across a call. Each base that is gets a [home](crate::lower) in the frame, from
//! which every use loads it, and a [`StackMap`] lists the homes at each call.

mod derived;

use midge_ir::{Function, Module, Op};

pub(crate) use self::derived::with_bases_only;

/// The section of an object file that holds its stack maps.
pub(crate) const SECTION: &[u8] = b"midge_stack_maps";

/// Whether `function` handles any [managed pointer](midge_ir::Type::MANAGED), and so needs a stack map.
pub fn has_managed_pointers(module: &Module, function: &Function) -> bool {
    function.values().any(|value| match *function.op(value) {
        Op::Vacant => false,
        Op::Alloca { element, .. } => module.types.holds_managed(element),
        _ => module.types.holds_managed(function.ty(value)),
    })
}

/// The *roots* of a function: the words of its frame that hold managed pointers. Each is an offset from the stack pointer at a call.
#[derive(Default)]
pub(crate) struct StackMap {
    /// Those in its variables, which are roots at every call.
    pub always: Vec<u32>,
    /// The others, by the offset in the code that each call returns to, in order.
    pub calls: Vec<(u32, Vec<u32>)>,
}

impl StackMap {
    pub fn is_empty(&self) -> bool {
        self.always.is_empty() && self.calls.is_empty()
    }

    /// The roots during the call that returns to `offset`.
    pub fn roots_at(&self, offset: u32) -> impl Iterator<Item = u32> {
        let own =
            self.calls.binary_search_by_key(&offset, |call| call.0).map_or(&[][..], |at| &self.calls[at].1);
        self.always.iter().chain(own).copied()
    }

    /// The record in [`SECTION`] for code of so many `bytes`. Its first word is left for the distance to that code.
    pub fn record(&self, bytes: usize) -> Vec<u8> {
        let mut words = vec![0, bytes as u32, self.always.len() as u32, self.calls.len() as u32];
        words.extend(&self.always);
        for (offset, roots) in &self.calls {
            words.extend([*offset, roots.len() as u32].iter().chain(roots));
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
