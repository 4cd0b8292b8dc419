//! Machine code for what Cranelift has no instruction for. None of it needs relocating.

use gimli::X86_64;
use gimli::write::CallFrameInstruction as Rule;

use super::machine::FRAME_SETUP;
use crate::chunk::{Chunk, FrameRule, Routine, Stub};

/// Pushes the number of `bytes` at its argument onto the x87 stack, where a function returns a `long double`.
pub(super) fn push(bytes: u32) -> Stub {
    // fld [rdi]
    let make = |bytes| leaf(&[&x87_access(bytes, [0x07, 0x2f]), &[RETURN]]);
    Stub { name: "push", parameter: bytes, make }
}

/// Pops a returned number to the `bytes` at its argument.
pub(super) fn pop(bytes: u32) -> Stub {
    // fstp [rdi]
    let make = |bytes| leaf(&[&x87_access(bytes, [0x1f, 0x3f]), &[RETURN]]);
    Stub { name: "pop", parameter: bytes, make }
}

/// An x87 load or store of `bytes`. Its second byte is one for `float` and `double`, and another for `long double`.
fn x87_access(bytes: u32, [short, long]: [u8; 2]) -> [u8; 2] {
    match bytes {
        4 => [0xd9, short],
        8 => [0xdd, short],
        _ => [0xdb, long],
    }
}

/// Says that any vector register may hold an argument, and goes on to a variadic function that is called indirectly.
/// Its address is `offset` bytes into the arguments on the stack.
pub(super) fn variadic(offset: u32) -> Stub {
    // mov al, 8; jmp [rsp + 8 + offset]
    let make = |offset: u32| leaf(&[&[0xb0, 0x08, 0xff, 0xa4, 0x24], &(8 + offset).to_le_bytes()]);
    Stub { name: "variadic", parameter: offset, make }
}

/// Calls a function and leaves every register as it was. Two more arguments follow the `integers` in general
/// registers: the function's address, and room for the registers that may hold its results.
pub(super) fn preserving(integers: u32) -> Stub {
    Stub { name: "preserving", parameter: integers, make: |integers| make_preserving(integers as u8) }
}

/// The stub that does the work of the routine `name` on `long double`, if no library has it.
pub(super) fn long_double(name: &str) -> Option<Stub> {
    if let Some(index) = LONG_DOUBLE.iter().position(|&(known, _)| known == name) {
        let make = |index: u32| leaf(&[&LONG_DOUBLE[index as usize].1.concat(), &[RETURN]]);
        return Some(Stub { name: LONG_DOUBLE[index].0, parameter: index as u32, make });
    }
    match name {
        "__extendsfxf2" => Some(Stub { name: "__extendsfxf2", parameter: 0, make: |_| extend(0xd9) }),
        "__extenddfxf2" => Some(Stub { name: "__extenddfxf2", parameter: 0, make: |_| extend(0xdd) }),
        _ => None,
    }
}

fn routine(bytes: Vec<u8>, frame: Vec<FrameRule>) -> Routine {
    Routine { code: Chunk { bytes, align: 1, relocations: Vec::new() }, frame, ..Routine::default() }
}

/// A routine that leaves the stack pointer alone.
fn leaf(instructions: &[&[u8]]) -> Routine {
    routine(instructions.concat(), Vec::new())
}

/// Loads `xmm0` onto the x87 stack, with the `fld` that has this opcode.
fn extend(opcode: u8) -> Routine {
    // push rax; movsd [rsp], xmm0; fld [rsp]; pop rax
    let bytes = vec![0x50, 0xf2, 0x0f, 0x11, 0x04, 0x24, opcode, 0x04, 0x24, 0x58, RETURN];
    routine(bytes, vec![(1, Rule::CfaOffset(16)), (10, Rule::CfaOffset(8))])
}

const LOAD_FIRST: &[u8] = &[0xdb, 0x6c, 0x24, 0x08]; // fld tbyte [rsp + 8]
const LOAD_SECOND: &[u8] = &[0xdb, 0x6c, 0x24, 0x18]; // fld tbyte [rsp + 24]
const COMPARE: &[u8] = &[0x31, 0xc0, 0xdf, 0xe9, 0xdd, 0xd8]; // xor eax, eax; fucomip st, st1; fstp st0
const RETURN: u8 = 0xc3;

/// The routines on `long double` that the compiler's runtime lacks, since compilers use x87 instructions for them.
/// They have the names and types of their like for other formats.
#[rustfmt::skip]
const LONG_DOUBLE: &[(&str, &[&[u8]])] = &[
    ("__addxf3", &[LOAD_FIRST, LOAD_SECOND, &[0xde, 0xc1]]), // faddp
    ("__subxf3", &[LOAD_FIRST, LOAD_SECOND, &[0xde, 0xe9]]), // fsubp
    ("__mulxf3", &[LOAD_FIRST, LOAD_SECOND, &[0xde, 0xc9]]), // fmulp
    ("__divxf3", &[LOAD_FIRST, LOAD_SECOND, &[0xde, 0xf9]]), // fdivp
    // setp al
    ("__unordxf2", &[LOAD_SECOND, LOAD_FIRST, COMPARE, &[0x0f, 0x9a, 0xc0]]),
    // seta al; sbb eax, 0
    ("__lexf2", &[LOAD_SECOND, LOAD_FIRST, COMPARE, &[0x0f, 0x97, 0xc0, 0x83, 0xd8, 0x00]]),
    // fstp dword [rsp + 8]; movss xmm0, [rsp + 8]
    ("__truncxfsf2", &[LOAD_FIRST, &[0xd9, 0x5c, 0x24, 0x08, 0xf3, 0x0f, 0x10, 0x44, 0x24, 0x08]]),
    // fstp qword [rsp + 8]; movsd xmm0, [rsp + 8]
    ("__truncxfdf2", &[LOAD_FIRST, &[0xdd, 0x5c, 0x24, 0x08, 0xf2, 0x0f, 0x10, 0x44, 0x24, 0x08]]),
];

/// Where [`preserving`] puts the two vector results, after the two integer ones, and the room that all take.
pub(super) const VECTOR_RESULTS: u32 = 16;
pub(super) const RESULTS_SIZE: u32 = 48;

fn make_preserving(integers: u8) -> Routine {
    // Those that a callee may change: first the ones for arguments, in their order, then rax, r10 and r11.
    const GENERAL: [u8; 9] = [7, 6, 2, 1, 8, 9, 0, 10, 11];
    let extension = |register: u8, prefix: u8| (register >= 8).then_some(prefix);
    let general = |opcode: u8| {
        move |&register: &u8| extension(register, 0x41).into_iter().chain([opcode | register & 7])
    };
    // movups between each vector register and [rsp + 16 × its number]
    let vectors = |opcode: u8| {
        (0..16u8).flat_map(move |register| {
            let instruction = [0x0f, opcode, 0x84 | (register & 7) << 3, 0x24, 16 * register, 0, 0, 0];
            extension(register, 0x44).into_iter().chain(instruction)
        })
    };
    let saved_argument = |index: u8| (8 * (index + 1)).wrapping_neg();

    let mut code = vec![0x55, 0x48, 0x89, 0xe5]; // push rbp; mov rbp, rsp
    code.extend(GENERAL.iter().flat_map(general(0x50))); // push
    code.extend([0x48, 0x81, 0xec, 0x08, 0x01, 0, 0]); // sub rsp, 264
    code.extend(vectors(0x11));
    code.extend([0xb0, 0x08, 0xff, 0x55, saved_argument(integers)]); // mov al, 8; call [rbp - ...]
    code.extend([0x48, 0x8b, 0x4d, saved_argument(integers + 1)]); // mov rcx, [rbp - ...]
    code.extend([0x48, 0x89, 0x01, 0x48, 0x89, 0x51, 0x08]); // mov [rcx], rax; mov [rcx + 8], rdx
    code.extend([0x0f, 0x11, 0x41, 0x10, 0x0f, 0x11, 0x49, 0x20]); // movups [rcx + 16], xmm0; [rcx + 32], xmm1
    code.extend(vectors(0x10));
    code.extend([0x48, 0x81, 0xc4, 0x08, 0x01, 0, 0]); // add rsp, 264
    code.extend(GENERAL.iter().rev().flat_map(general(0x58))); // pop
    code.extend([0x5d, RETURN]); // pop rbp
    let exit = (code.len() as u32 - 1, Rule::Cfa(X86_64::RSP, 8));
    routine(code, FRAME_SETUP.into_iter().chain([exit]).collect())
}
