//! Single instructions that Cranelift lacks. It emits a call or a constant, which is then replaced.

use cranelift_codegen::ir::{self, types};
use midge_ir::{Type, Value};

use super::{AArch64, legalise, neon, words};
use crate::chunk::{Chunk, Reference, Routine, Stub, Symbol};
use crate::lower::{Lowering, Parts, TRUSTED};
use crate::target::{Instructions, WIDE_SWAP};

/// `mrs x0, tpidr_el0`
const THREAD_POINTER: &[u8] = &0xd53b_d040_u32.to_le_bytes();

const YIELD: &[u8] = &0xd503_203f_u32.to_le_bytes();
const INSTRUCTION_BARRIER: &[u8] = &0xd503_3fdf_u32.to_le_bytes();

/// The conversions of `half` that the compiler's runtime lacks, each with its `fcvt`.
const CONVERSIONS: [(&str, u32); 4] = [
    ("__extendhfsf2", 0x1ee2_4000),
    ("__extendhfdf2", 0x1ee2_c000),
    ("__truncsfhf2", 0x1e23_c000),
    ("__truncdfhf2", 0x1e63_c000),
];

/// It stores what it found if that differs, since only a store shows that both words were read at once.
const COMPARE_AND_SWAP: &[u32] = &[
    0xc87f_9c06, // ldaxp x6, x7, [x0]
    0xeb02_00df, // cmp x6, x2
    0xfa43_00e0, // ccmp x7, x3, #0x0, eq
    0x9a86_0088, // csel x8, x4, x6, eq
    0x9a87_00a9, // csel x9, x5, x7, eq
    0xc82a_a408, // stlxp w10, x8, x9, [x0]
    0x35ff_ff4a, // cbnz w10, again
    0xaa06_03e0, // mov x0, x6
    0xaa07_03e1, // mov x1, x7
];

impl Instructions for AArch64 {
    fn intrinsic(&self, lower: &mut Lowering, name: &str, result: Type, operands: &[Value]) -> Option<Parts> {
        let number = operands.first().and_then(|&operand| lower.function.as_u64(operand));
        let instruction = match (name.strip_prefix("aarch64.")?, number, result) {
            ("isb", Some(15), Type::VOID) => INSTRUCTION_BARRIER,
            ("hint", Some(1), Type::VOID) => YIELD,
            (name, ..) => {
                return neon::lower(lower, name.strip_prefix("neon.")?.split('.').next()?, result, operands);
            }
        };
        lower.emit_instruction(instruction, &[]);
        Some(Parts::new())
    }

    fn thread_pointer(&self, lower: &mut Lowering) -> ir::Value {
        lower.symbol_address(Symbol::Instruction(THREAD_POINTER), Reference::Address)
    }

    fn stack_guard(&self, lower: &mut Lowering) -> ir::Value {
        let address = lower.symbol_address(Symbol::Library("__stack_chk_guard".into()), Reference::Address);
        lower.load_part(TRUSTED, types::I64, address.into())
    }

    fn legalise(&self, lower: &mut Lowering) {
        legalise::run(lower);
    }

    fn stand_in(&self, name: &str) -> Option<Stub> {
        if name == WIDE_SWAP {
            return Some(Stub { name: WIDE_SWAP, parameter: 0, make: |_| leaf(COMPARE_AND_SWAP) });
        }
        let &(name, parameter) = CONVERSIONS.iter().find(|(known, _)| *known == name)?;
        Some(Stub { name, parameter, make: |convert| leaf(&[convert]) })
    }
}

fn leaf(instructions: &[u32]) -> Routine {
    let bytes = words::bytes_of(&[instructions, &[words::RETURN]].concat());
    Routine { code: Chunk { bytes, align: 4, relocations: Vec::new() }, ..Routine::default() }
}
