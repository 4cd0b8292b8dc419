//! Switches, as a binary search whose leaves are range checks, tests of a bit in a mask, and jump tables.
//!
//! Time: O(cases × log cases). A table has at most [`WIDEST_GAP`] entries for each case.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{Op, Signedness, Value};

use super::{Lowering, shape};

/// Cases that are further apart than this are not in one table.
const WIDEST_GAP: i128 = 24;

/// Fewer ranges than this are tested one after another.
const SMALLEST_TABLE: usize = 4;

/// Consecutive cases with one destination.
#[derive(Clone, Copy)]
struct Range {
    low: i128,
    high: i128,
    target: ir::Block,
}

/// The value that is switched on, read as signed, and where to go if no case has it.
#[derive(Clone, Copy)]
struct Search {
    value: ir::Value,
    default: ir::Block,
    /// Whether some case is sure to have it.
    is_exhaustive: bool,
}

impl Lowering<'_> {
    pub(super) fn switch(&mut self, value: Value, cases: &[Value]) {
        let (targets, width) = (self.edge_targets(), self.width(self.function.ty(value)));
        let (held, value) = (shape::integer(width.max(32)), self.get(value));
        let otherwise = self.function.first_non_phi(self.function.outgoing(self.block)[0].block);
        let is_exhaustive = *self.function.op(otherwise) == Op::Unreachable;
        let value = self.extend(held, value, width, Signedness::Unsigned);
        let search = Search { value, default: targets[0], is_exhaustive };
        let mut ranges = Vec::with_capacity(cases.len());
        for (&case, &target) in
            cases.iter().zip(&targets[1..]).filter(|&(_, &target)| target != search.default)
        {
            let bits = self
                .function
                .as_int(case)
                .expect("a case is an integer")
                .resize(held.bits(), Signedness::Unsigned);
            let low = i128::try_from(bits.to_big(Signedness::Signed)).expect("a case has at most 128 bits");
            ranges.push(Range { low, high: low, target });
        }
        ranges.sort_by_key(|range| range.low);
        ranges.dedup_by(|next, last| {
            let joins = next.target == last.target && next.low - 1 == last.high;
            last.high = if joins { next.high } else { last.high };
            joins
        });
        let is_near = |a: &Range, b: &Range| held != types::I128 && b.low - a.high <= WIDEST_GAP;
        let runs = ranges.chunk_by(is_near);
        let leaves: Vec<_> =
            runs.flat_map(|run| run.chunks(if run.len() < SMALLEST_TABLE { 1 } else { run.len() })).collect();
        self.search(search, &leaves);
    }

    /// Does what a jump through `table` would, by comparisons alone.
    pub(super) fn search_table(&mut self, index: ir::Value, table: &[ir::Block], default: ir::Block) {
        let mut next = 0;
        let ranges = table.chunk_by(|a, b| a == b).map(|run| {
            next += run.len() as i128;
            Range { low: next - run.len() as i128, high: next - 1, target: run[0] }
        });
        let ranges: Vec<_> = ranges.filter(|range| range.target != default).collect();
        self.search(
            Search { value: index, default, is_exhaustive: false },
            &ranges.chunks(1).collect::<Vec<_>>(),
        );
    }

    /// Each of `leaves` is a single range, or enough of them for a table.
    fn search(&mut self, search: Search, leaves: &[&[Range]]) {
        match leaves {
            [dense @ [_, _, ..]] => self.look_up(search, dense),
            _ if leaves.len() < SMALLEST_TABLE && leaves.iter().all(|leaf| leaf.len() == 1) => {
                for &Range { low, high, target } in leaves.iter().copied().flatten() {
                    let is_within = self.is_within(search.value, low, high);
                    self.leave_if(is_within, target);
                }
                self.ins().jump(search.default, &[]);
            }
            _ => {
                let (lower, upper) = leaves.split_at(leaves.len() / 2);
                let (pivot, above) =
                    (self.int(self.type_of(search.value), upper[0][0].low), self.next_block());
                let is_above = self.ins().icmp(IntCC::SignedGreaterThanOrEqual, search.value, pivot);
                self.leave_if(is_above, above);
                self.search(search, lower);
                self.cursor.goto_bottom(above);
                self.search(search, upper);
            }
        }
    }

    fn is_within(&mut self, value: ir::Value, low: i128, high: i128) -> ir::Value {
        let ty = self.type_of(value);
        let (condition, lhs, rhs) = if low == high {
            (IntCC::Equal, value, low)
        } else {
            (IntCC::UnsignedLessThanOrEqual, self.above(value, low), high - low)
        };
        let rhs = self.int(ty, rhs);
        self.ins().icmp(condition, lhs, rhs)
    }

    /// How far `value` is above `low`.
    fn above(&mut self, value: ir::Value, low: i128) -> ir::Value {
        let step = self.int(self.type_of(value), low.wrapping_neg());
        if low == 0 { value } else { self.ins().iadd(value, step) }
    }

    fn look_up(&mut self, Search { value, default, is_exhaustive }: Search, ranges: &[Range]) {
        let (first, last) = (ranges[0], ranges[ranges.len() - 1]);
        // A few more entries save a subtraction.
        let start = if (0..WIDEST_GAP).contains(&first.low) { 0 } else { first.low };
        let mut table = vec![default; (last.high - start + 1) as usize];
        for range in ranges {
            table[(range.low - start) as usize..=(range.high - start) as usize].fill(range.target);
        }
        let other = ranges.iter().map(|range| range.target).find(|&target| target != first.target);
        let is_among_two = |range: &Range| range.target == first.target || Some(range.target) == other;
        let fits_masks = table.len() <= 64 && ranges.iter().all(is_among_two);

        let index = self.above(value, start);
        if !is_exhaustive {
            let is_beyond =
                self.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, index, table.len() as i64);
            self.leave_if(is_beyond, default);
        }
        let index = self.resize(types::I32, index);
        if !fits_masks {
            return self.jump_through_table(
                index,
                &table,
                if is_exhaustive { default } else { first.target },
            );
        }
        for target in [first.target].into_iter().chain(other) {
            let mask = table.iter().rev().fold(0, |mask, &entry| mask << 1 | i128::from(entry == target));
            let [mask, one] = [mask, 1].map(|number| self.int(types::I64, number));
            let bit = self.ins().ishl(one, index);
            let is_set = self.ins().band(mask, bit);
            self.leave_if(is_set, target);
        }
        self.ins().jump(default, &[]);
    }
}
