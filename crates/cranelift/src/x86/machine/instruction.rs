//! One instruction, taken apart as far as its encoding goes, and put together again in the fewest bytes.
//!
//! Where an operation has several encodings, decoding gives the same [`Instruction`] for all of them: the one with a
//! ModRM byte and a full immediate, whose destination is its `register` if both operands are registers.

/// A general or a vector register, by its number in the encoding.
pub(super) type Register = u8;

pub(super) const RAX: Register = 0;
pub(super) const RSP: Register = 4;
pub(super) const RBP: Register = 5;

/// Opcodes, after any bytes that escape to their map. Those of the first map are the forms for more than one byte.
pub(super) mod op {
    pub const ADD: u32 = 0x03;
    pub const XOR: u32 = 0x33;
    pub const COMPARE: u32 = 0x3b;
    pub const PUSH: u32 = 0x50;
    pub const POP: u32 = 0x58;
    pub const SIGN_EXTEND_32: u32 = 0x63;
    pub const MULTIPLY_BY_NUMBER: u32 = 0x69;
    /// The `register` says which [operation](super::arithmetic) it is.
    pub const WITH_NUMBER: u32 = 0x81;
    pub const TEST: u32 = 0x85;
    pub const STORE: u32 = 0x89;
    /// A load, or a copy of a register.
    pub const MOVE: u32 = 0x8b;
    pub const ADDRESS: u32 = 0x8d;
    pub const NUMBER: u32 = 0xb8;
    pub const RETURN: u32 = 0xc3;
    pub const STORE_NUMBER: u32 = 0xc7;
    pub const LEAVE: u32 = 0xc9;
    pub const CALL: u32 = 0xe8;
    pub const JUMP: u32 = 0xe9;
    /// `test` with a number if the `register` is 0, and otherwise `not`, `neg`, a multiplication or a division.
    pub const UNARY: u32 = 0xf7;
    /// By the `register`: `inc`, `dec`, an indirect call for 2, or an indirect jump for 4.
    pub const INDIRECT: u32 = 0xff;
    pub const TRAP: u32 = 0x0f0b;
    pub const MOVE_IF_BELOW: u32 = 0x0f42;
    pub const MULTIPLY: u32 = 0x0faf;
    pub const ZERO_EXTEND_8: u32 = 0x0fb6;
    pub const ZERO_EXTEND_16: u32 = 0x0fb7;
    pub const SIGN_EXTEND_8: u32 = 0x0fbe;
    pub const SIGN_EXTEND_16: u32 = 0x0fbf;
}

/// The numbers of the arithmetic operations that share their forms.
pub(super) mod arithmetic {
    pub const ADD: u8 = 0;
    pub const OR: u8 = 1;
    pub const ADD_WITH_CARRY: u8 = 2;
    pub const SUBTRACT_WITH_BORROW: u8 = 3;
    pub const AND: u8 = 4;
    pub const SUBTRACT: u8 = 5;
    pub const XOR: u8 = 6;
    pub const COMPARE: u8 = 7;
}

const OPERAND_SIZE: u8 = 0x66;
const VEX_2: u8 = 0xc5;
const VEX_3: u8 = 0xc4;
const EVEX: u8 = 0x62;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) struct Instruction {
    /// The legacy prefixes, or all the bytes of a VEX or an EVEX prefix.
    pub prefixes: [u8; 4],
    pub prefix_count: u8,
    /// REX.W.
    pub is_wide: bool,
    /// The middle field of the ModRM byte: a register, or more of the opcode.
    pub register: Register,
    pub immediate_size: u8,
    pub opcode: u32,
    pub operand: Operand,
    pub immediate: i64,
}

/// What the rest of the ModRM byte stands for, or what takes its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) enum Operand {
    #[default]
    None,
    /// A register in the low bits of the opcode.
    Embedded(Register),
    Register(Register),
    Memory(Address),
    /// Memory at a fixed offset in a segment.
    Absolute(i32),
    /// Memory at a distance from the end of the instruction. Once the listing is read, this says which instead.
    Relative(i32),
    /// The same for the destination of a direct call or jump.
    Distance(i32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub base: Register,
    /// A register, and the logarithm of its scale.
    pub index: Option<(Register, u8)>,
    pub offset: i32,
    /// Whether `offset` is the single byte that EVEX multiplies by the size of the operand.
    pub is_compressed: bool,
}

impl Address {
    pub fn new(base: Register, offset: i32) -> Self {
        Self { base, index: None, offset, is_compressed: false }
    }

    /// The bytes that it takes after the ModRM byte.
    pub fn size(self) -> usize {
        usize::from(self.index.is_some() || self.base & 7 == RSP) + self.offset_size()
    }

    fn offset_size(self) -> usize {
        match self.offset {
            0 if self.base & 7 != RBP => 0,
            -128..128 => 1,
            _ => 4,
        }
    }
}

/// What follows an opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operands {
    None,
    Embedded,
    ModRm,
    Distance(usize),
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn byte(&mut self) -> u8 {
        self.at += 1;
        self.bytes[self.at - 1]
    }

    fn signed(&mut self, size: usize) -> i64 {
        let bytes = &self.bytes[self.at..][..size];
        self.at += size;
        match *bytes {
            [] => 0,
            [low] => (low as i8).into(),
            [low, high] => i16::from_le_bytes([low, high]).into(),
            [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
            _ => i64::from_le_bytes(bytes.try_into().expect("the longest number has 8 bytes")),
        }
    }
}

impl Instruction {
    /// An instruction on 64 bits if it `is_wide`, and else on 32.
    pub fn new(opcode: u32, is_wide: bool, register: Register, operand: Operand) -> Self {
        Self { opcode, is_wide, register, operand, ..Self::default() }
    }

    pub fn with_immediate(self, immediate: i64, immediate_size: u8) -> Self {
        Self { immediate, immediate_size, ..self }
    }

    /// The instruction that `bytes` start with, and its length.
    #[inline]
    pub fn decode(bytes: &[u8]) -> (Self, usize) {
        let (mut this, mut reader) = (Self::default(), Reader { bytes, at: 0 });
        let extensions = this.decode_opcode(&mut reader);
        match operands_of(this.opcode) {
            Operands::None => {}
            Operands::Embedded => {
                this.operand = Operand::Embedded(this.opcode as u8 & 7 | extensions << 3 & 8);
                this.opcode &= !7;
            }
            Operands::ModRm => this.decode_mod_rm(&mut reader, extensions),
            Operands::Distance(size) => this.operand = Operand::Distance(reader.signed(size) as i32),
        }
        this.immediate_size = this.encoded_immediate_size();
        this.immediate = reader.signed(this.immediate_size.into());
        this.normalise();
        (this, reader.at)
    }

    /// Reads the prefixes and the opcode. Gives the bits R, X and B that extend register numbers, as REX has them.
    fn decode_opcode(&mut self, reader: &mut Reader) -> u8 {
        const MAPS: [u32; 4] = [0, 0x0f00, 0x0f_3800, 0x0f_3a00];
        let mut byte = reader.byte();
        while let OPERAND_SIZE | 0x64 | 0xf0 | 0xf2 | 0xf3 = byte {
            self.push_prefix(byte);
            byte = reader.byte();
        }
        if let VEX_2 | VEX_3 | EVEX = byte {
            self.push_prefix(byte);
            let rest = [VEX_2, VEX_3, EVEX].iter().position(|&first| first == byte).map_or(0, |at| at + 1);
            (0..rest).for_each(|_| self.push_prefix(reader.byte()));
            let (inverted, map) = (!self.prefixes[1] >> 5, usize::from(self.prefixes[1] & 3));
            self.opcode = MAPS[if byte == VEX_2 { 1 } else { map }] | u32::from(reader.byte());
            return if byte == VEX_2 { inverted & 4 } else { inverted };
        }
        let mut rex = 0;
        if byte & 0xf0 == 0x40 {
            (rex, byte) = (byte, reader.byte());
        }
        (self.opcode, self.is_wide) = (byte.into(), rex & 8 != 0);
        while let 0x0f | 0x0f38 | 0x0f3a = self.opcode {
            self.opcode = self.opcode << 8 | u32::from(reader.byte());
        }
        rex & 7
    }

    fn push_prefix(&mut self, byte: u8) {
        self.prefixes[usize::from(self.prefix_count)] = byte;
        self.prefix_count += 1;
    }

    fn decode_mod_rm(&mut self, reader: &mut Reader, extensions: u8) {
        let byte = reader.byte();
        let (mode, mut base, mut index) = (byte >> 6, byte & 7, None);
        self.register = byte >> 3 & 7 | extensions << 1 & 8;
        let has_index_byte = mode != 3 && base == RSP;
        if has_index_byte {
            let byte = reader.byte();
            let register = byte >> 3 & 7 | extensions << 2 & 8;
            (base, index) = (byte & 7, (register != RSP).then_some((register, byte >> 6)));
        }
        let register = base | extensions << 3 & 8;
        self.operand = match (mode, base) {
            (3, _) => Operand::Register(register),
            (0, RBP) if has_index_byte => Operand::Absolute(reader.signed(4) as i32),
            (0, RBP) => Operand::Relative(reader.signed(4) as i32),
            _ => {
                let offset = reader.signed([0, 1, 4][usize::from(mode)]) as i32;
                let is_compressed = mode == 1 && self.prefixes[0] == EVEX;
                Operand::Memory(Address { base: register, index, offset, is_compressed })
            }
        };
    }

    fn encoded_immediate_size(&self) -> u8 {
        match self.opcode {
            ..0x40 if self.opcode & 7 < 4 => 0,
            ..0x40 | 0xa8 | 0xa9 | 0x80 | 0x81 | 0xc6 | 0xc7 | 0x69 => self.width().min(4),
            0xf6 | op::UNARY if self.register == 0 => self.width().min(4),
            0xb0 | op::NUMBER => self.width(),
            0x6b | 0x83 | 0xc0 | 0xc1 => 1,
            0x0f70..=0x0f73 | 0x0fa4 | 0x0fac | 0x0fba | 0x0fc2 | 0x0fc4..=0x0fc6 | 0x0f_3a00.. => 1,
            0xc2 => 2,
            _ => 0,
        }
    }

    fn normalise(&mut self) {
        let size_bit = self.opcode & 1;
        match (self.opcode, self.operand) {
            (..0x40, Operand::None) => {
                (self.register, self.operand) = (self.opcode as u8 >> 3, Operand::Register(RAX));
                self.opcode = 0x80 | size_bit;
            }
            (0xa8 | 0xa9, _) => (self.opcode, self.operand) = (0xf6 | size_bit, Operand::Register(RAX)),
            (0x6b | 0x83, _) => (self.opcode, self.immediate_size) = (self.opcode & !2, self.width().min(4)),
            (..0x40 | 0x88 | op::STORE, Operand::Register(destination)) if self.opcode & 2 == 0 => {
                (self.opcode, self.operand) = (self.opcode | 2, Operand::Register(self.register));
                self.register = destination;
            }
            _ => {}
        }
    }

    pub fn has_vector_prefix(&self) -> bool {
        matches!(self.prefixes[0], VEX_2 | VEX_3 | EVEX)
    }

    /// Whether its address can be changed without knowing the size of its operand.
    pub fn has_plain_address(&self) -> bool {
        self.prefixes[0] != EVEX
    }

    /// The bytes that an operation on integers computes with.
    pub fn width(&self) -> u8 {
        match self.opcode {
            ..0x40 | 0x80 | 0x84..=0x8b | 0xa8 | 0xc0 | 0xc6 | 0xd0 | 0xd2 | 0xf6 | 0xfe
                if self.opcode & 1 == 0 =>
            {
                1
            }
            0xb0 | 0x0f90..=0x0f9f | 0x0fb0 | 0x0fc0 => 1,
            _ if self.is_wide => 8,
            _ if self.prefixes.contains(&OPERAND_SIZE) => 2,
            _ => 4,
        }
    }

    /// The bytes that it reads from its `operand`.
    pub fn source_width(&self) -> u8 {
        match self.opcode {
            op::ZERO_EXTEND_8 | op::SIGN_EXTEND_8 => 1,
            op::ZERO_EXTEND_16 | op::SIGN_EXTEND_16 => 2,
            op::SIGN_EXTEND_32 => 4,
            _ => self.width(),
        }
    }

    /// Which [operation](arithmetic) it is, if it is one of those.
    pub fn arithmetic(&self) -> Option<u8> {
        match self.opcode {
            ..0x40 => Some(self.opcode as u8 >> 3),
            0x80 | op::WITH_NUMBER => Some(self.register),
            _ => None,
        }
    }

    /// Appends the bytes. A distance is left zero, and this says where it starts.
    pub fn encode(&self, code: &mut Vec<u8>) -> Option<usize> {
        let Self { opcode, operand, immediate, immediate_size, .. } = self.shortest();
        code.extend_from_slice(&self.prefixes[..self.prefix_count.into()]);
        if !self.has_vector_prefix() {
            code.extend(self.rex());
            match opcode {
                ..0x100 => {}
                0x100..0x1_0000 => code.push(0x0f),
                _ => code.extend([0x0f, (opcode >> 8) as u8]),
            }
        }
        let (last, middle, mut hole) = (opcode as u8, (self.register & 7) << 3, None);
        match operand {
            Operand::None => code.push(last),
            Operand::Embedded(register) => code.push(last | register & 7),
            Operand::Register(register) => code.extend([last, 0xc0 | middle | register & 7]),
            Operand::Memory(address) => self.encode_address(last, address, code),
            Operand::Absolute(offset) => {
                code.extend([last, middle | RSP, 0x25]);
                code.extend(offset.to_le_bytes());
            }
            Operand::Relative(_) | Operand::Distance(_) => {
                code.push(last);
                code.extend(matches!(operand, Operand::Relative(_)).then_some(middle | RBP));
                hole = Some(code.len());
                code.extend([0; 4]);
            }
        }
        push_low_bytes(code, immediate, immediate_size.into());
        hole
    }

    /// The same operation with a one-byte immediate or without a ModRM byte, if it has such a form.
    fn shortest(&self) -> Self {
        let (is_small, size_bit) = (i8::try_from(self.immediate).is_ok(), self.opcode & 1);
        match (self.opcode, self.operand) {
            (op::WITH_NUMBER | op::MULTIPLY_BY_NUMBER, _) if is_small => {
                Self { opcode: self.opcode | 2, immediate_size: 1, ..*self }
            }
            (0x80 | op::WITH_NUMBER, Operand::Register(RAX)) => {
                Self { opcode: u32::from(self.register) << 3 | 4 | size_bit, operand: Operand::None, ..*self }
            }
            (0xf6 | op::UNARY, Operand::Register(RAX)) if self.register == 0 => {
                Self { opcode: 0xa8 | size_bit, operand: Operand::None, ..*self }
            }
            _ => *self,
        }
    }

    fn rex(&self) -> Option<u8> {
        // Without the prefix, these numbers would stand for `ah` to `bh`.
        let is_ambiguous = |register| (4..8).contains(&register);
        let (base, index, mut is_needed) = match self.operand {
            Operand::Embedded(it) | Operand::Register(it) => {
                (it, 0, is_ambiguous(it) && self.source_width() == 1)
            }
            Operand::Memory(address) => (address.base, address.index.map_or(0, |it| it.0), false),
            _ => (0, 0, false),
        };
        is_needed |= is_ambiguous(self.register)
            && matches!(self.opcode, ..0x40 | 0x84..=0x8a | 0x0fb0 | 0x0fc0)
            && self.opcode & 1 == 0;
        let bits = u8::from(self.is_wide) << 3 | self.register >> 3 << 2 | index >> 3 << 1 | base >> 3;
        (bits != 0 || is_needed).then_some(0x40 | bits)
    }

    fn encode_address(&self, opcode: u8, address: Address, code: &mut Vec<u8>) {
        let size = match address.is_compressed {
            _ if self.has_plain_address() => address.offset_size(),
            true => 1,
            false => 4,
        };
        let (start, base) = ((size.min(2) as u8) << 6 | (self.register & 7) << 3, address.base & 7);
        match address.index {
            Some((index, scale)) => code.extend([opcode, start | RSP, scale << 6 | (index & 7) << 3 | base]),
            None if base == RSP => code.extend([opcode, start | RSP, RSP << 3 | base]),
            None => code.extend([opcode, start | base]),
        }
        push_low_bytes(code, address.offset.into(), size);
    }
}

fn push_low_bytes(code: &mut Vec<u8>, number: i64, count: usize) {
    code.extend(number.to_le_bytes());
    code.truncate(code.len() - 8 + count);
}

fn operands_of(opcode: u32) -> Operands {
    match opcode {
        ..0x40 if opcode & 4 != 0 => Operands::None,
        0x50..=0x5f | 0xb0..=0xbf | 0x0fc8..=0x0fcf => Operands::Embedded,
        0x70..=0x7f | 0xeb => Operands::Distance(1),
        op::CALL | op::JUMP | 0x0f80..=0x0f8f => Operands::Distance(4),
        0x90..=0x9f | 0xa8 | 0xa9 | 0xc2 | op::RETURN | op::LEAVE | 0xcc | 0xf4 | op::TRAP | 0x0f77 => {
            Operands::None
        }
        _ => Operands::ModRm,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn again(bytes: &[u8]) -> Vec<u8> {
        let ((instruction, length), mut code) = (Instruction::decode(bytes), Vec::new());
        assert_eq!(length, bytes.len(), "{bytes:02x?}");
        instruction.encode(&mut code);
        code
    }

    #[test]
    fn the_shortest_forms_stay_as_they_are() {
        for bytes in [
            &[0x40, 0x88, 0x37][..],                           // mov [rdi], sil
            &[0x40, 0x0f, 0xb6, 0xc6],                         // movzx eax, sil
            &[0x4b, 0x8b, 0x44, 0xe5, 0x00],                   // mov rax, [r13 + 8*r12]
            &[0x66, 0xc7, 0x04, 0x24, 0x34, 0x12],             // mov word [rsp], 0x1234
            &[0x66, 0x44, 0x0f, 0x3a, 0x0f, 0xc1, 0x04],       // palignr xmm8, xmm1, 4
            &[0xc4, 0xc1, 0x7a, 0x6f, 0x40, 0x10],             // vmovdqu xmm0, [r8 + 16]
            &[0x62, 0xf2, 0xfd, 0x08, 0x1f, 0x47, 0x01],       // vpabsq xmm0, [rdi + 16]
            &[0x64, 0x48, 0x8b, 0x04, 0x25, 40, 0, 0, 0],      // mov rax, fs:[40]
            &[0x49, 0xb9, 0x01, 0x02, 0x03, 4, 5, 6, 7, 0x88], // movabs r9
        ] {
            assert_eq!(again(bytes), bytes);
        }
    }

    #[test]
    fn longer_forms_shrink() {
        // add rbx, 1 and cmp eax, 1000
        assert_eq!(again(&[0x48, 0x81, 0xc3, 1, 0, 0, 0]), [0x48, 0x83, 0xc3, 1]);
        assert_eq!(again(&[0x81, 0xf8, 0xe8, 3, 0, 0]), [0x3d, 0xe8, 3, 0, 0]);
    }
}
