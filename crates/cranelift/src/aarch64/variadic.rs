//! Variable arguments under AAPCS64.
//!
//! A variadic function saves the registers that its named parameters left over. For each bank, a `va_list` has the end of those
//! and the distance from there to the next one, which is negative until all have been read.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::Type;

use super::calls::Incoming;
use super::convention::{Bank, REGISTERS};
use crate::error::{Refusal, refuse};
use crate::lower::{Lowering, Parts, Place, TRUSTED};

const NEXT_ON_STACK: i64 = 0;
pub(super) const LIST_SIZE: u32 = 32;

/// The type in which a register of `bank` is saved, and the offsets of that bank's end and distance in a `va_list`.
fn fields(bank: Bank) -> (ir::Type, [i64; 2]) {
    match bank {
        Bank::General => (types::I64, [8, 24]),
        Bank::Vector => (types::I64X2, [16, 28]),
    }
}

/// Saves the registers that the `named` parameters have not used, and makes the `va_list` that `va_start` will copy.
pub(super) fn save_registers(lower: &mut Lowering, mut named: Incoming) {
    let (list, on_stack) = (lower.slot(LIST_SIZE, 8), lower.stack_argument(named.placer.stack));
    lower.store_part(TRUSTED, on_stack, list.plus(NEXT_ON_STACK));
    for bank in [Bank::General, Bank::Vector] {
        let ((ty, [end, distance]), first) = (fields(bank), named.placer.used[bank as usize]);
        let saved = lower.slot(REGISTERS * ty.bytes(), 16);
        for number in first..REGISTERS {
            let value = named.register(lower, bank, number, ty);
            lower.store_part(TRUSTED, value, saved.plus((number * ty.bytes()).into()));
        }
        let start = lower.address_of(saved);
        for (field, value) in [
            (end, lower.ins().iadd_imm_u(start, i64::from(REGISTERS * ty.bytes()))),
            (distance, lower.int(types::I32, -i128::from((REGISTERS - first) * ty.bytes()))),
        ] {
            lower.store_part(TRUSTED, value, list.plus(field));
        }
    }
    lower.frame.first_arguments = Some(list);
}

/// `va_arg`, for the types that front ends may leave to it.
pub(super) fn next_argument(lower: &mut Lowering, ty: Type, list: ir::Value) -> Result<Parts, Refusal> {
    let (saved, [end, distance]) = fields(match ty {
        Type::F64 => Bank::Vector,
        _ if ty.is_pointer() || ty.int_width().is_some_and(|width| width <= 64) => Bank::General,
        _ => return refuse("`va_arg` of anything but a word or a `double`"),
    });
    let [end, distance, next_on_stack] =
        [end, distance, NEXT_ON_STACK].map(|offset| Place::from(list).plus(offset));
    let left = lower.load_part(TRUSTED, types::I32, distance);
    let [end, on_stack] = [end, next_on_stack].map(|place| lower.load_part(TRUSTED, types::I64, place));
    let is_in_register = lower.ins().icmp_imm_s(IntCC::SignedLessThan, left, 0);
    let offset = lower.ins().sextend(types::I64, left);
    let in_register = lower.ins().iadd(end, offset);
    let (fewer, further) =
        (lower.ins().iadd_imm_u(left, i64::from(saved.bytes())), lower.ins().iadd_imm_u(on_stack, 8));
    let [left, next, address] = [(fewer, left), (on_stack, further), (in_register, on_stack)]
        .map(|(if_so, if_not)| lower.ins().select(is_in_register, if_so, if_not));
    lower.store_part(TRUSTED, left, distance);
    lower.store_part(TRUSTED, next, next_on_stack);
    Ok(lower.load(TRUSTED, ty, address.into()))
}
