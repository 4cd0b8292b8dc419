//! From the bytes that Cranelift emitted to a [`Listing`].
//!
//! This is also where the placeholders that the lowering left become the instructions that they stand for.

use std::iter::Peekable;

use cranelift_codegen::ir::{self, InstructionData};
use cranelift_codegen::isa::CallConv;

use super::effects::{Effects, FLAGS, Registers, named_by, only};
use super::instruction::{Instruction, Operand, RAX, RSP, Register, arithmetic, op};
use super::listing::{Call, Flow, Line, Listing, Referent};
use crate::chunk::{CallSite, Reference, Relocation, Symbol};
use crate::target::{Emitted, Hole};
use crate::unit::Unit;

const ARGUMENTS: [Register; 6] = [7, 6, 2, 1, 8, 9];

/// `rax`, `rcx` and `rdx`.
const RESULTS: Registers = 0b111;

/// Those, the other arguments, `r10`, `r11` and the flags.
const CHANGED_BY_CALLS: Registers = 0b1111_1100_0111 | FLAGS;

struct Reader<'a, 'b> {
    unit: &'b Unit<'b>,
    listing: Listing<'a>,
    /// The offset of the next instruction.
    at: usize,
    /// The furthest offset that anything so far may go to.
    furthest: usize,
    holes: Peekable<std::slice::Iter<'b, Hole<'b>>>,
    sites: Peekable<std::slice::Iter<'b, CallSite>>,
    table_sizes: Vec<usize>,
    results: Registers,
}

pub(super) fn listing<'a>(unit: &Unit, emitted: &Emitted<'a>) -> Listing<'a> {
    let original = emitted.code.code_buffer();
    let mut reader = Reader {
        unit,
        listing: Listing { lines: Vec::with_capacity(original.len() / 3), original, ..Listing::default() },
        at: 0,
        furthest: 0,
        holes: emitted.holes.iter().peekable(),
        sites: emitted.calls.iter().peekable(),
        table_sizes: table_sizes(emitted.clif),
        results: match integer_words(&emitted.clif.signature.returns) {
            0 => 0,
            1 => only(RAX),
            _ => RESULTS,
        },
    };
    // The constants start where control can neither fall nor jump.
    while reader.read_line().falls_through() || reader.at <= reader.furthest {}
    let mut listing = reader.listing;
    find_blocks(&mut listing);
    listing
}

/// The entries in each jump table, the last to be emitted first. Cranelift emits the cold blocks after the others.
fn table_sizes(clif: &ir::Function) -> Vec<usize> {
    if clif.dfg.jump_tables.is_empty() {
        return Vec::new();
    }
    let tables =
        clif.layout.blocks().filter_map(|block| match clif.dfg.insts[clif.layout.last_inst(block)?] {
            InstructionData::BranchTable { table, .. } => {
                Some((clif.layout.is_cold(block), clif.dfg.jump_tables[table].as_slice().len()))
            }
            _ => None,
        });
    let mut tables: Vec<_> = tables.collect();
    tables.sort_by_key(|&(is_cold, _)| is_cold);
    tables.into_iter().rev().map(|(_, size)| size).collect()
}

fn integer_words(values: &[ir::AbiParam]) -> usize {
    let integers = values.iter().map(|value| value.value_type).filter(|ty| ty.is_int());
    integers.map(|ty| ty.bytes().div_ceil(8) as usize).sum()
}

impl<'b> Reader<'_, 'b> {
    /// Until the blocks are found, the offsets of instructions stand in for labels.
    fn label(&mut self, offset: usize) -> u32 {
        self.furthest = self.furthest.max(offset);
        offset as u32
    }

    fn refer(&mut self, referent: Referent) -> i32 {
        self.listing.referents.push(referent);
        self.listing.referents.len() as i32 - 1
    }

    fn read_line(&mut self) -> Flow {
        let (origin, (mut instruction, length)) =
            (self.at as u32, Instruction::decode(&self.listing.original[self.at..]));
        self.at += length;
        let hole = self.holes.next_if(|hole| hole.relocation.offset < self.at);
        match (hole, instruction.operand) {
            (Some(hole), _) => match self.fill(instruction, &hole.relocation) {
                Some(filled) => instruction = filled,
                None => return Flow::Removed,
            },
            (None, Operand::Relative(distance)) => {
                let constant = Referent::Constant(self.at.wrapping_add_signed(distance as isize));
                instruction.operand = Operand::Relative(self.refer(constant));
            }
            _ => {}
        }
        let mut line = Line::new(instruction, origin);
        match (instruction.opcode, instruction.register, instruction.operand) {
            (op::CALL, ..) | (op::INDIRECT, 2, _) => self.call(&mut line, hole),
            (op::INDIRECT, 4, _) if self.is_after_table_lookup() => self.table(&mut line),
            (opcode, _, Operand::Distance(distance)) if hole.is_none() => {
                let target = self.label(self.at.wrapping_add_signed(distance as isize));
                let is_conditional = !matches!(opcode, op::JUMP | 0xeb);
                line.set_flow(if is_conditional {
                    Flow::Branch(opcode as u8 & 15, target)
                } else {
                    Flow::Jump(target)
                });
            }
            (op::JUMP, ..) | (op::INDIRECT, 4, _) => line.flow = Flow::Exit,
            (op::RETURN, ..) => (line.flow, line.effects) = (Flow::Exit, Effects::exact(self.results, 0)),
            (op::TRAP, ..) => (line.flow, line.effects) = (Flow::Exit, Effects::default()),
            // Cranelift expects a callee in its `tail` convention to pop the arguments on the stack, and makes room for
            // them again after the call. These callees follow C in that.
            (op::WITH_NUMBER, arithmetic::SUBTRACT, Operand::Register(RSP))
                if self.listing.lines.last().is_some_and(|last| matches!(last.flow, Flow::Call(_))) =>
            {
                line.remove();
            }
            _ => {}
        }
        self.listing.lines.push(line);
        line.flow
    }

    /// The instruction that Cranelift's `instruction` with this `hole` stands for. It adds a removed line if none.
    fn fill(&mut self, instruction: Instruction, hole: &Relocation) -> Option<Instruction> {
        if let Symbol::Instruction(bytes) = hole.symbol {
            if bytes.is_empty() {
                let mut line = Line::new(instruction, hole.offset as u32 - 1);
                line.remove();
                self.listing.lines.push(line);
                return None;
            }
            let (literal, _) = Instruction::decode(bytes);
            return Some(match instruction.operand {
                Operand::Embedded(register) => Instruction { register, ..literal },
                _ => literal,
            });
        }
        // Cranelift loads `memcpy`'s address as a number to copy an argument, which is not position-independent.
        if let Operand::Embedded(register) = instruction.operand {
            let hole = Relocation { reference: Reference::Address, addend: -4, ..hole.clone() };
            let address = Operand::Relative(self.refer(Referent::Symbol(hole)));
            return Some(Instruction::new(op::ADDRESS, true, register, address));
        }
        let referent = self.refer(Referent::Symbol(hole.clone()));
        Some(match instruction.operand {
            _ if hole.reference == Reference::CallFromTable => {
                let kind = if instruction.opcode == op::CALL { 2 } else { 4 };
                Instruction::new(op::INDIRECT, false, kind, Operand::Relative(referent))
            }
            Operand::Distance(_) => Instruction { operand: Operand::Distance(referent), ..instruction },
            _ => Instruction { operand: Operand::Relative(referent), ..instruction },
        })
    }

    fn call(&mut self, line: &mut Line, hole: Option<&Hole>) {
        let signature = hole.and_then(|hole| hole.signature);
        let count = signature.map_or(usize::MAX, |signature| integer_words(&signature.params));
        let callee = named_by(line.instruction.operand);
        let reads = ARGUMENTS.iter().take(count).fold(callee, |all, &it| all | only(it));
        let preserves_all = signature.is_some_and(|signature| signature.call_conv == CallConv::PreserveAll);
        line.effects = Effects::exact(reads, if preserves_all { FLAGS } else { CHANGED_BY_CALLS });

        while self.sites.next_if(|site| (site.return_address as usize) < self.at).is_some() {}
        let site = self.sites.next_if(|site| site.return_address as usize == self.at);
        let handler =
            site.and_then(|site| site.handler).map(|it| (self.label(it.landing_pad as usize), it.action));
        let returns_twice = hole.is_some_and(|hole| {
            matches!(hole.relocation.symbol, Symbol::Global(it) if self.unit.is_declared_to_return_twice(it))
        });
        line.flow = Flow::Call(self.listing.calls.len() as u32);
        let is_variadic = hole.is_some_and(|hole| hole.is_variadic);
        self.listing.calls.push(Call { handler, origin: self.at as u32, is_variadic, returns_twice });
    }

    /// A tail call's jump comes after an epilogue, and a table's after the addition of its entry.
    fn is_after_table_lookup(&self) -> bool {
        self.listing.lines.last().is_some_and(|last| last.instruction.opcode == op::ADD)
    }

    /// Reads the table that follows the `jump` through it.
    fn table(&mut self, jump: &mut Line) {
        let (start, size) = (self.at, self.table_sizes.pop().expect("the function has this table"));
        let (entries, _) = self.listing.original[start..][..4 * size].as_chunks();
        let targets =
            entries.iter().map(|&it| self.label(start.wrapping_add_signed(i32::from_le_bytes(it) as isize)));
        let targets = targets.collect();
        let Listing { lines, referents, tables, .. } = &mut self.listing;
        let table = tables.len() as u32;
        tables.push(targets);
        *referents.last_mut().expect("the table's address was taken") = Referent::Table(table);
        let address = named_by(jump.instruction.operand);
        (jump.flow, jump.effects) = (Flow::Table(table), Effects::exact(address, 0));
        // Cranelift clamps the index so as to reach a last entry, for the default. The lowering has checked the range.
        self.at += 4 * (size + 1);
        let clamp = lines.iter_mut().rfind(|line| line.instruction.opcode == op::MOVE_IF_BELOW);
        let clamp = clamp.expect("the index was clamped");
        clamp.replace(Instruction { opcode: op::MOVE, ..clamp.instruction });
    }
}

/// Cuts the lines into blocks, and turns the offsets that stand in for labels into those.
fn find_blocks(listing: &mut Listing) {
    let mut targets = Vec::new();
    listing.relabel(|offset| *targets.push_mut(offset));
    targets.sort_unstable();
    targets.dedup();
    let (mut labels, mut start, mut previous) = (Vec::with_capacity(targets.len()), 0, Flow::Next);
    let mut is_after_call = false;
    for at in 0..listing.lines.len() {
        let is_target = targets.get(labels.len()) == Some(&listing.lines[at].origin);
        let has_ended = !previous.falls_through()
            || matches!(previous, Flow::Branch(..))
            || listing.landing_pad_of(previous).is_some();
        if at > 0 && (is_target || has_ended) {
            listing.blocks.push(std::mem::replace(&mut start, at)..at);
        }
        labels.extend(is_target.then_some(listing.blocks.len() as u32));
        let line = &mut listing.lines[at];
        if line.instruction.opcode == op::TRAP && is_after_call && !is_target {
            line.set_flow(Flow::Unreachable);
        }
        (previous, is_after_call) = (line.flow, matches!(line.flow, Flow::Call(_)));
    }
    listing.blocks.push(start..listing.lines.len());
    listing.relabel(|offset| labels[targets.binary_search(&offset).expect("it has been listed")]);
}
