//! Simplification of `and`, `or` and `xor` by truth tables: a tree of them with at most three leaves may be one operation.

use midge_ir::BinaryOp::{self, And, Or, Xor};
use midge_ir::{Int, Op, Value};
use smallvec::SmallVec;

use super::{Outcome, Rewriter};
use crate::require;

/// How many levels below the root are taken apart.
const DEPTH: u32 = 2;

/// The truth table of each leaf: its bit in each of the eight cases.
const COLUMNS: [u8; 3] = [0b1010_1010, 0b1100_1100, 0b1111_0000];

type Leaves = SmallVec<[Value; 3]>;

fn combine(op: BinaryOp, a: u8, b: u8) -> u8 {
    match op {
        And => a & b,
        Or => a | b,
        _ => a ^ b,
    }
}

impl Rewriter<'_> {
    /// The value or the one operation that `lhs op rhs` comes to, if there is one.
    pub(super) fn by_truth_table(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Outcome {
        let is_logic = |operand| matches!(self.op(operand), Op::Binary { op: And | Or | Xor, .. });
        require(is_logic(lhs) || is_logic(rhs))?;
        // One side may be a leaf of the other, and must then stay whole.
        [[1, 0], [0, 1], [1, 1], [DEPTH, DEPTH]].into_iter().find_map(|[left, right]| {
            let mut leaves = Leaves::new();
            let table =
                combine(op, self.table(lhs, left, &mut leaves)?, self.table(rhs, right, &mut leaves)?);
            self.operation_for(table, &leaves, [lhs, rhs])
        })
    }

    fn table(&self, value: Value, depth: u32, leaves: &mut Leaves) -> Option<u8> {
        match self.op(value) {
            _ if self.int(value).is_some_and(|mask| mask.is_all_ones()) => Some(u8::MAX),
            Op::Binary { op: op @ (And | Or | Xor), lhs, rhs, .. } if depth > 0 => {
                Some(combine(op, self.table(lhs, depth - 1, leaves)?, self.table(rhs, depth - 1, leaves)?))
            }
            _ => {
                if !leaves.contains(&value) {
                    require(leaves.len() < COLUMNS.len())?;
                    leaves.push(value);
                }
                leaves.iter().position(|&leaf| leaf == value).map(|at| COLUMNS[at])
            }
        }
    }

    fn operation_for(&mut self, table: u8, leaves: &[Value], operands: [Value; 2]) -> Outcome {
        let width = self.ty.int_width()?;
        if table == 0 || table == u8::MAX {
            // And, Or or Xor, of a Xor.
            return self.is_constant(Int::signed(width, (table as i8).into()));
        }
        let ones = self.function.int(self.ty, -1);
        let columns = || leaves.iter().copied().zip(COLUMNS);
        if let Some((leaf, _)) = columns().find(|&(_, column)| column == table) {
            // Any two of And, Or and Xor.
            return self.is(leaf);
        }
        let pairs = columns()
            .enumerate()
            .flat_map(|(at, a)| columns().skip(at + 1).chain([(ones, u8::MAX)]).map(move |b| (a, b)));
        let mut candidates = pairs.flat_map(|pair| [And, Or, Xor].map(|op| (op, pair)));
        let (op, ((a, _), (b, _))) = candidates.find(|&(op, (a, b))| combine(op, a.1, b.1) == table)?;
        require([a, b] != operands && [b, a] != operands)?;
        // Any two of And, Or and Xor.
        self.becomes(Op::binary(op, a, b))
    }
}
