//! Legalisation: the operations that Cranelift has no code for here become others, or are refused.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC};
use cranelift_codegen::ir::{self, InstBuilder, InstructionData, Opcode, types};
use midge_ir::FloatKind;

use crate::error::Refusal;
use crate::lower::Lowering;

pub(super) fn run(lower: &mut Lowering) {
    if lower.unit.marks_branch_targets {
        lower.refusals.push(Refusal("`cf-protection-branch` for AArch64".into()));
    }
    let function = lower.function;
    if function.values().any(|value| function.ty(value).float_kind() == Some(FloatKind::X87)) {
        lower.refusals.push(Refusal("`x86_fp80` for AArch64".into()));
    }
    let mut cursor = FuncCursor::new(lower.cursor.func);
    while cursor.next_block().is_some() {
        while let Some(inst) = cursor.next_inst() {
            cursor.use_srcloc(inst);
            let (data, ty) = (cursor.func.dfg.insts[inst], cursor.func.dfg.ctrl_typevar(inst));
            match (data, data.opcode(), ty) {
                (InstructionData::FloatCompare { cond, args, .. }, ..) if !is_legal(cond) => {
                    compare(&mut cursor, inst, cond, args)
                }
                (InstructionData::Ternary { args: [mask, yes, no], .. }, Opcode::Bitselect, types::I128) => {
                    let different = cursor.ins().bxor(yes, no);
                    let flips = cursor.ins().band(different, mask);
                    cursor.func.replace(inst).bxor(no, flips);
                }
                _ => {}
            }
        }
    }
}

fn is_legal(condition: FloatCC) -> bool {
    use FloatCC::*;
    matches!(
        condition,
        Ordered
            | Unordered
            | Equal
            | NotEqual
            | LessThan
            | LessThanOrEqual
            | GreaterThan
            | GreaterThanOrEqual
    )
}

/// Makes the comparison `inst` out of two legal ones.
fn compare(cursor: &mut FuncCursor, inst: ir::Inst, condition: FloatCC, [lhs, rhs]: [ir::Value; 2]) {
    let halves = match condition {
        FloatCC::OrderedNotEqual => [FloatCC::LessThan, FloatCC::GreaterThan],
        FloatCC::UnorderedOrEqual => [FloatCC::Unordered, FloatCC::Equal],
        _ => {
            let opposite = cursor.ins().fcmp(condition.complement(), lhs, rhs);
            match cursor.func.dfg.value_type(opposite) {
                types::I8 => {
                    let one = cursor.ins().iconst(types::I8, 1);
                    cursor.func.replace(inst).bxor(opposite, one)
                }
                _ => cursor.func.replace(inst).bnot(opposite),
            };
            return;
        }
    };
    let [first, second] = halves.map(|half| cursor.ins().fcmp(half, lhs, rhs));
    cursor.func.replace(inst).bor(first, second);
}
