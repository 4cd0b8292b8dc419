//! What a value's origins show wherever it is used: all that flows into a web of phis, the entries of a constant
//! table, or the access that an index has just been through.
//!
//! These searches go further than the range analysis does, so they are made only when they may remove a check. Each has a
//! limit of its own, and is made even when the prover has run out of steps.

use crate::possible_bits;
use midge_ir::{BinaryOp, CastOp, Constant, Flags, Function, Module, Op, Value, eval};
use smallvec::SmallVec;

use super::Solver;

/// The most values in a web, and entries in a table.
const LARGEST_WEB: usize = 48;
const LARGEST_TABLE: u64 = 512;
/// How many instructions before an addition are searched for an access.
const NEARBY: usize = 8;

impl Solver<'_> {
    /// Whether all that may flow into `value`, through phis, selects and extensions, is at most `limit`.
    pub(super) fn comes_from_at_most(&self, value: Value, limit: u64) -> bool {
        let function = self.function;
        let (mut web, mut at) = (SmallVec::<[Value; LARGEST_WEB]>::from_slice(&[value]), 0);
        while let Some(&value) = web.get(at) {
            at += 1;
            let sources: &[Value] = match *function.op(value) {
                _ if web.len() > LARGEST_WEB => return false,
                Op::Phi { sources, .. } if sources.len() <= LARGEST_WEB => function.list(sources),
                Op::Select { if_true, if_false, .. } => &[if_true, if_false],
                Op::Cast { op: CastOp::ZExt, value, .. } => &[value],
                _ if possible_bits(self.module, function, value) <= limit
                    || self.entries_are_at_most(value, limit) =>
                {
                    &[]
                }
                _ => return false,
            };
            for source in sources {
                if !web.contains(source) {
                    web.push(*source);
                }
            }
        }
        true
    }

    fn entries_are_at_most(&self, load: Value, limit: u64) -> bool {
        let Some(Table { contents, first, stride }) = Table::read_by(self.function, self.module, load) else {
            return false;
        };
        let (types, ty) = (&self.module.types, self.function.ty(load));
        let room =
            types.size(contents.ty).zip(types.store_size(ty)).and_then(|(all, one)| all.checked_sub(one));
        let is_small = |offset| {
            eval::load(types, contents, offset, ty)
                .and_then(|entry| entry.as_int()?.to_u64())
                .is_some_and(|entry| entry <= limit)
        };
        room.is_some_and(|room| {
            room / stride < LARGEST_TABLE && (first..=room).step_by(stride as usize).all(is_small)
        })
    }
}

/// The places in a constant that a load with a variable index may read.
pub(super) struct Table<'a> {
    contents: &'a Constant,
    first: u64,
    stride: u64,
}

impl<'a> Table<'a> {
    pub fn read_by(function: &Function, module: &'a Module, load: Value) -> Option<Self> {
        let Op::Load { address, access } = *function.op(load) else { return None };
        let Op::Address { flags, base, scale: scale @ 1.., offset, .. } = *function.op(address) else {
            return None;
        };
        let Op::Global { global, offset: start } = *function.op(base) else { return None };
        // A product that wraps is a multiple only of the powers of two in its scale.
        let stride = if flags.contains(Flags::NSW) { scale } else { 1 << scale.trailing_zeros() };
        let first = (i64::from(start) + i64::from(offset)).rem_euclid(stride.into()) as u64;
        Some(Self {
            contents: module.constant_contents(global).filter(|_| access.is_plain())?,
            first,
            stride: stride.into(),
        })
    }
}

/// Whether `inst` adds one to `index`, and `index` is not negative because it has just been used to access an element.
/// This proves that the length of a vector does not wrap when an element is pushed.
pub(super) fn is_length_increment(function: &Function, inst: Value, index: Value) -> bool {
    if !matches!(*function.op(inst), Op::Binary { op: BinaryOp::Add, lhs, rhs, .. } if lhs == index && function.as_u64(rhs) == Some(1))
    {
        return false;
    }
    let earlier = function.insts_before(inst);
    let is_element = |address| {
        matches!(*function.op(address), Op::Address { flags, index: own, .. }
            if own.expand() == Some(index) && flags.contains(Flags::NO_WRAP))
    };
    earlier.take(NEARBY).any(|access| match *function.op(access) {
        Op::Load { address, .. } | Op::Store { address, .. } => match *function.op(address) {
            Op::Address { base, scale: 0, .. } => is_element(base),
            _ => is_element(address),
        },
        Op::Copy { destination, length, .. } => {
            function.as_u64(length).is_some_and(|length| length > 0) && is_element(destination)
        }
        _ => false,
    })
}
