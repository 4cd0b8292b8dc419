//! Addresses, phis and the weights of edges.

use midge_ir::{Block, Function, Module, Op, Predecessor, Type, Value};

/// An [`Op::Address`] as a `getelementptr` over bytes, or over arrays of them.
pub struct PlainAddress {
    /// The length of the array that the first index steps over, if it steps over arrays.
    pub stride: Option<u32>,
    pub index: Option<Value>,
    /// The constant index that comes last, and its type.
    pub offset: Option<i64>,
    pub index_type: Type,
}

impl PlainAddress {
    #[inline]
    pub fn new(
        module: &Module,
        function: &Function,
        base: Value,
        mut index: Option<Value>,
        scale: u32,
        offset: i32,
    ) -> Self {
        let (index_type, mut offset) = (module.types.index_type(function.ty(base)), i64::from(offset));
        // A constant index is folded, as the reader would fold it.
        if let Some(count) = index.and_then(|index| function.as_int(index)?.to_i64())
            && let total = count.wrapping_mul(scale.into()).wrapping_add(offset)
            && (index_type == Type::I64 || i32::try_from(total).is_ok())
        {
            (index, offset) = (None, total);
        }
        let stride = (index.is_some() && (scale != 1 || offset != 0)).then_some(scale);
        Self { stride, index, offset: (index.is_none() || offset != 0).then_some(offset), index_type }
    }
}

/// If `block` has phis, fills `incoming` with the edges into it, each with its position, in the order of their blocks.
#[inline]
pub fn order_incoming(function: &Function, block: Block, incoming: &mut Vec<(Predecessor, usize)>) {
    if function.has_phis(block) {
        incoming.clear();
        incoming.extend(function.incoming(block).iter().copied().zip(0..));
        incoming.sort_unstable_by_key(|(edge, _)| (edge.block, edge.index));
    }
}

/// The weights of the edges out of `block`, if it has any and LLVM lets its terminator have them.
#[inline]
pub fn weights(function: &Function, block: Block) -> Option<impl Iterator<Item = u32>> {
    let weights = function.outgoing(block).iter().map(|edge| edge.weight);
    let can_be_weighed = |last| !matches!(function.op(last), Op::Jump | Op::Funclet { .. });
    (weights.clone().any(|weight| weight != 0) && function.last_inst(block).is_some_and(can_be_weighed))
        .then_some(weights)
}
