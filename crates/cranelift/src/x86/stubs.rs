//! Machine code for what Cranelift has no instruction for. None of it needs relocating.

/// A routine that is copied into each object file or image that calls it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Stub {
    /// This entry of [`LONG_DOUBLE`].
    LongDouble(usize),
    /// Pushes the `long double` at its argument onto the x87 stack, where a function returns one.
    Push,
    /// Pops a returned `long double` to its argument.
    Pop,
    /// Says that any vector register may hold an argument, and goes on to a variadic function. That function's
    /// address is this many bytes into the arguments on the stack.
    Variadic(u32),
    /// Calls a function and leaves every register as it was. Two more arguments follow this many in general
    /// registers: the function's address, and room for the registers that may hold its results.
    Preserving(u32),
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
    // movss [rsp - 8], xmm0; fld dword [rsp - 8]
    ("__extendsfxf2", &[&[0xf3, 0x0f, 0x11, 0x44, 0x24, 0xf8, 0xd9, 0x44, 0x24, 0xf8]]),
    // movsd [rsp - 8], xmm0; fld qword [rsp - 8]
    ("__extenddfxf2", &[&[0xf2, 0x0f, 0x11, 0x44, 0x24, 0xf8, 0xdd, 0x44, 0x24, 0xf8]]),
    // fstp dword [rsp - 8]; movss xmm0, [rsp - 8]
    ("__truncxfsf2", &[LOAD_FIRST, &[0xd9, 0x5c, 0x24, 0xf8, 0xf3, 0x0f, 0x10, 0x44, 0x24, 0xf8]]),
    // fstp qword [rsp - 8]; movsd xmm0, [rsp - 8]
    ("__truncxfdf2", &[LOAD_FIRST, &[0xdd, 0x5c, 0x24, 0xf8, 0xf2, 0x0f, 0x10, 0x44, 0x24, 0xf8]]),
];

impl Stub {
    /// The stub that does the work of the library routine `name`, if no library has it.
    pub fn standing_in_for(name: &str) -> Option<Self> {
        LONG_DOUBLE.iter().position(|&(known, _)| known == name).map(Self::LongDouble)
    }

    /// What a debugger calls it.
    pub fn name(self) -> String {
        match self {
            Self::LongDouble(index) => format!("midge.{}", LONG_DOUBLE[index].0),
            Self::Preserving(integers) => format!("midge.preserving.{integers}"),
            Self::Push => "midge.push".into(),
            Self::Pop => "midge.pop".into(),
            Self::Variadic(offset) => format!("midge.variadic.{offset}"),
        }
    }

    pub fn code(self) -> Vec<u8> {
        match self {
            Self::LongDouble(index) => [LONG_DOUBLE[index].1.concat(), vec![RETURN]].concat(),
            Self::Preserving(integers) => preserving(integers as u8),
            // fld tbyte [rdi]
            Self::Push => vec![0xdb, 0x2f, RETURN],
            // fstp tbyte [rdi]
            Self::Pop => vec![0xdb, 0x3f, RETURN],
            // mov al, 8; jmp [rsp + 8 + offset]
            Self::Variadic(offset) => {
                [&[0xb0, 0x08, 0xff, 0xa4, 0x24][..], &(8 + offset).to_le_bytes()].concat()
            }
        }
    }
}

/// Where [`Stub::Preserving`] puts the two vector results, after the two integer ones, and the room that all take.
pub(super) const VECTOR_RESULTS: u32 = 16;
pub(super) const RESULTS_SIZE: u32 = 48;

fn preserving(integers: u8) -> Vec<u8> {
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
    code
}

/// Code that jumps to `target`. Neither this nor [`gate`] touches a register that may hold an argument.
pub(crate) fn far_jump(target: usize) -> Vec<u8> {
    // mov r11, target; jmp r11
    [&[0x49, 0xbb][..], &target.to_le_bytes(), &[0x41, 0xff, 0xe3]].concat()
}

/// Code that jumps to the address that is stored at `slot`.
pub(crate) fn gate(slot: usize) -> Vec<u8> {
    // mov r11, slot; jmp [r11]
    [&[0x49, 0xbb][..], &slot.to_le_bytes(), &[0x41, 0xff, 0x23]].concat()
}
