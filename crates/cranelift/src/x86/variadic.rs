//! Variable arguments under the System V convention.
//!
//! A variadic function saves the registers that its named parameters left over. A `va_list` says how many of
//! each kind have been read, and where the stack's next argument and the saved registers are.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, types};
use midge_ir::Type;

use super::convention::{INTEGER_REGISTERS, Placer, VECTOR_REGISTERS};
use crate::error::{Refusal, refuse};
use crate::lower::{Lowering, Parts, Place, TRUSTED};

/// The offsets of a `va_list`'s fields.
const NEXT_INTEGER: i64 = 0;
const NEXT_VECTOR: i64 = 4;
const NEXT_ON_STACK: i64 = 8;
const SAVED_REGISTERS: i64 = 16;
pub(super) const LIST_SIZE: u32 = 24;

/// Where the saved registers of each kind end.
const INTEGERS_END: u32 = 8 * INTEGER_REGISTERS;
const VECTORS_END: u32 = INTEGERS_END + 16 * VECTOR_REGISTERS;

/// Saves the registers that `named` has not used, and makes the `va_list` that `va_start` will copy.
pub(super) fn save_registers(lower: &mut Lowering, named: Placer) {
    let (saved, list) = (lower.slot(VECTORS_END, 16), lower.slot(LIST_SIZE, 8));
    let (first_integer, first_vector) = (8 * named.integers, INTEGERS_END + 16 * named.vectors);
    let integers = (first_integer..INTEGERS_END).step_by(8).map(|offset| (types::I64, offset));
    let vectors = (first_vector..VECTORS_END).step_by(16).map(|offset| (types::F64X2, offset));
    for (ty, offset) in integers.chain(vectors) {
        let value = lower.parameter(AbiParam::new(ty));
        lower.store_part(TRUSTED, value, saved.plus(offset.into()));
    }
    for (field, value) in [
        (NEXT_INTEGER, lower.int(types::I32, first_integer.into())),
        (NEXT_VECTOR, lower.int(types::I32, first_vector.into())),
        (NEXT_ON_STACK, lower.stack_argument(named.stack)),
        (SAVED_REGISTERS, lower.address_of(saved)),
    ] {
        lower.store_part(TRUSTED, value, list.plus(field));
    }
    lower.frame.first_arguments = Some(list);
}

/// `va_arg`, for the types that front ends leave to it.
pub(super) fn next_argument(lower: &mut Lowering, ty: Type, list: ir::Value) -> Result<Parts, Refusal> {
    let (field, step, end) = match ty {
        Type::F64 => (NEXT_VECTOR, 16, VECTORS_END),
        _ if ty.is_pointer() || ty.int_width().is_some_and(|width| width <= 64) => {
            (NEXT_INTEGER, 8, INTEGERS_END)
        }
        _ => return refuse("`va_arg` of anything but a word or a `double`"),
    };
    let [next_register, next_on_stack, saved] =
        [field, NEXT_ON_STACK, SAVED_REGISTERS].map(|offset| Place::from(list).plus(offset));
    let used = lower.load_part(TRUSTED, types::I32, next_register);
    let [on_stack, saved] = [next_on_stack, saved].map(|place| lower.load_part(TRUSTED, types::I64, place));
    let is_in_register = lower.ins().icmp_imm_u(IntCC::UnsignedLessThan, used, i64::from(end));

    let more_used = lower.ins().iadd_imm_s(used, step);
    let now_used = lower.ins().select(is_in_register, more_used, used);
    lower.store_part(TRUSTED, now_used, next_register);
    let further = lower.ins().iadd_imm_s(on_stack, 8);
    let now_on_stack = lower.ins().select(is_in_register, on_stack, further);
    lower.store_part(TRUSTED, now_on_stack, next_on_stack);

    let offset = lower.ins().uextend(types::I64, used);
    let in_register = lower.ins().iadd(saved, offset);
    let address = lower.ins().select(is_in_register, in_register, on_stack);
    Ok(lower.load(TRUSTED, ty, address.into()))
}
