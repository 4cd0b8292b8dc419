//! Replacing a slot by its pieces, and each of its accesses by one for each piece that it overlaps.

use midge_ir::{
    Access, Align, Flags, Function, Int, LifetimeMarker, Module, Op, Overlap, Signedness, SlotKind, Type,
    Value,
};

use super::accesses::{SlotId, Slots, Use, UseKind};
use super::pieces::{Form, Piece, overlapped};
use crate::reshape::{Reshaper, lanes_at};
use crate::slot_variables::SlotVariables;

/// Cuts `slot` into `pieces`.
pub(super) fn cut(
    function: &mut Function,
    module: &Module,
    slots: &mut Slots,
    variables: &mut SlotVariables,
    slot: SlotId,
    uses: &[Use],
    pieces: Vec<Piece>,
) {
    let old = slots.retire(slot);
    let homes: Vec<Option<Address>> =
        pieces.iter().map(|piece| allocate(function, module, slots, old, piece)).collect();
    if variables.are_in(old) {
        tell_debugger(function, variables, old, uses, &pieces, &homes);
    }
    for found in uses {
        let mut rewriter = Rewriter { code: Reshaper { function, module, anchor: found.inst }, slots };
        if found.kind == UseKind::Lifetime {
            pieces.iter().zip(&homes).for_each(|(piece, home)| rewriter.mark_lifetime(piece, *home));
            function.remove(found.inst);
            continue;
        }
        let parts = overlapped(&pieces, found).map(|at| {
            let (piece, home) = (pieces[at], homes[at]);
            let start = piece.start.max(found.start);
            Part {
                form: piece.form,
                home,
                in_piece: start - piece.start,
                in_access: start - found.start,
                size: piece.end.min(found.end) - start,
            }
        });
        rewriter.rewrite(found, parts);
    }
    for (piece, home) in pieces.iter().zip(homes) {
        if let (Form::Memory, Some(home)) = (piece.form, home) {
            slots.settle(home.base);
        }
    }
    function.remove(old);
}

/// Moves the variables in `old` to its pieces. A piece that is never read has no home, so its writes are described.
fn tell_debugger(
    function: &mut Function,
    variables: &mut SlotVariables,
    old: Value,
    uses: &[Use],
    pieces: &[Piece],
    homes: &[Option<Address>],
) {
    let bytes = |start: u32, end: u32| u64::from(start)..u64::from(end);
    for (piece, home) in pieces.iter().zip(homes) {
        home.inspect(|home| variables.move_to(function, old, bytes(piece.start, piece.end), home.base));
    }
    for write in
        uses.iter().filter(|found| matches!(found.kind, UseKind::Store(_) | UseKind::CopyTo | UseKind::Fill))
    {
        let written = &pieces[overlapped(pieces, write)];
        let unread = || written.iter().filter(|piece| piece.form == Form::Unused);
        match *function.op(write.inst) {
            Op::Store { value, .. } if unread().count() == written.len() => {
                variables.assign(function, old, bytes(write.start, write.end), Some(value), write.inst)
            }
            _ => unread().for_each(|piece| {
                variables.assign(function, old, bytes(piece.start, piece.end), None, write.inst)
            }),
        }
    }
}

/// A pointer, and the alignment that it is known to have.
#[derive(Clone, Copy)]
struct Address {
    base: Value,
    align: Align,
}

/// Where one access and one piece overlap.
#[derive(Clone, Copy)]
struct Part {
    form: Form,
    home: Option<Address>,
    in_piece: u32,
    in_access: u32,
    size: u32,
}

fn allocate(
    function: &mut Function,
    module: &Module,
    slots: &mut Slots,
    old: Value,
    piece: &Piece,
) -> Option<Address> {
    let Op::Alloca { align, .. } = *function.op(old) else { unreachable!("a slot is an alloca") };
    let (size, align) = (piece.end - piece.start, align.at_offset(piece.start.into()));
    let element = match piece.form {
        Form::Scalar(ty) => ty,
        Form::Memory => module.types.array(Type::I8, size.into()),
        Form::Unused => return None,
    };
    let count = function.int(Type::I32, 1);
    let base = function.insert_op(
        old,
        Op::Alloca { element, count, align, kind: SlotKind::Plain },
        function.ty(old),
    );
    function.notes_mut(base).variable = function.notes(old).variable;
    if piece.form == Form::Memory {
        slots.add(base, size);
    }
    Some(Address { base, align })
}

struct Rewriter<'a> {
    code: Reshaper<'a>,
    slots: &'a mut Slots,
}

impl Rewriter<'_> {
    fn insert(&mut self, op: Op, ty: Type) -> Value {
        self.slots.insert(self.code.function, self.code.module, self.code.anchor, op, ty)
    }

    fn offset(&mut self, Address { base, align }: Address, offset: u32) -> Address {
        let op = Op::offset(base, offset as i32, Flags::IN_BOUNDS | Flags::NO_WRAP);
        let base = if offset == 0 { base } else { self.insert(op, self.code.function.ty(base)) };
        Address { base, align: align.at_offset(offset.into()) }
    }

    fn load(&mut self, from: Address, offset: u32, ty: Type) -> Value {
        let Address { base, align } = self.offset(from, offset);
        self.insert(Op::Load { address: base, access: Access::plain(align) }, ty)
    }

    fn store(&mut self, to: Address, offset: u32, value: Value) {
        let Address { base, align } = self.offset(to, offset);
        self.insert(Op::Store { address: base, value, access: Access::plain(align) }, Type::VOID);
    }

    fn mark_lifetime(&mut self, piece: &Piece, home: Option<Address>) {
        // Promotion has no use for the end of a lifetime.
        if let (Op::Lifetime { marker, .. }, Some(home)) = (*self.code.function.op(self.code.anchor), home)
            && (marker == LifetimeMarker::Start || piece.form == Form::Memory)
        {
            self.insert(Op::Lifetime { marker, slot: home.base }, Type::VOID);
        }
    }

    fn rewrite(&mut self, found: &Use, mut parts: impl ExactSizeIterator<Item = Part>) {
        let bytes = |part: &Part| Type::int(8 * part.size);
        let is_cut = parts.len() > 1;
        match (*self.code.function.op(found.inst), found.kind) {
            (_, UseKind::Load(ty)) => {
                let value = match is_cut {
                    true => parts.fold(None, |so_far, part| {
                        let value = self.read(part, bytes(&part));
                        Some(self.code.concatenate(so_far, found.end - found.start, part.in_access, value))
                    }),
                    false => parts.next().map(|part| self.read(part, ty)),
                };
                return self.code.function.replace(found.inst, value.expect("a load overlaps a piece"));
            }
            (Op::Store { value, .. }, _) => {
                let value = self.code.function.resolve(value);
                for part in parts.filter(|part| part.home.is_some()) {
                    let value =
                        if is_cut { self.code.extract(value, part.in_access, bytes(&part)) } else { value };
                    self.write(part, value);
                }
            }
            (Op::Copy { destination, destination_align: align, .. }, UseKind::CopyFrom) => {
                parts.for_each(|part| self.copy(part, Address { base: destination, align }, found.kind));
            }
            (Op::Copy { source, source_align: align, .. }, _) => {
                parts.for_each(|part| self.copy(part, Address { base: source, align }, found.kind));
            }
            (Op::Fill { byte, .. }, _) => parts.for_each(|part| self.fill(part, byte)),
            _ => {}
        }
        self.code.function.remove(found.inst);
    }

    fn read(&mut self, part: Part, ty: Type) -> Value {
        match (part.form, part.home) {
            (Form::Scalar(held), Some(home)) => {
                let whole = self.load(home, 0, held);
                self.code.extract(whole, part.in_piece, ty)
            }
            (_, Some(home)) => self.load(home, part.in_piece, ty),
            (_, None) => self.code.function.undef(ty),
        }
    }

    fn write(&mut self, part: Part, value: Value) {
        match (part.form, part.home) {
            (Form::Scalar(held), Some(home)) => {
                let whole = if self.is_whole(part, held) {
                    self.code.convert(value, held)
                } else {
                    let old = self.load(home, 0, held);
                    self.code.overwrite(old, part.in_piece, value)
                };
                self.store(home, 0, whole);
            }
            (_, Some(home)) => self.store(home, part.in_piece, value),
            (_, None) => {}
        }
    }

    fn is_whole(&self, part: Part, held: Type) -> bool {
        self.code.module.types.store_size(held) == Some(part.size.into())
    }

    /// The type in which the bytes of `part` are moved, when the access has none of its own.
    fn type_of(&self, part: Part, held: Type) -> Type {
        let types = &self.code.module.types;
        match lanes_at(self.code.module, held, part.in_piece, part.size) {
            _ if self.is_whole(part, held) => held,
            Some(lanes) if lanes.len() > 1 => types.vector(types.lane(held), lanes.len() as u32),
            _ => Type::int(8 * part.size),
        }
    }

    /// Copies `part` to or from the same place in the other end of a copy, which starts at `other`.
    fn copy(&mut self, part: Part, other: Address, direction: UseKind) {
        let Some(home) = part.home else {
            // Bytes that were never written are undef, which still has to take the place of any poison.
            if direction == UseKind::CopyFrom {
                let byte = self.code.function.undef(Type::I8);
                self.fill_memory(other, part.in_access, part, byte);
            }
            return;
        };
        if let Form::Scalar(held) = part.form {
            let ty = self.type_of(part, held);
            if direction == UseKind::CopyFrom {
                let value = self.read(part, ty);
                self.store(other, part.in_access, value);
            } else {
                let value = self.load(other, part.in_access, ty);
                self.write(part, value);
            }
            return;
        }
        let (own, other) = (self.offset(home, part.in_piece), self.offset(other, part.in_access));
        let (to, from) = if direction == UseKind::CopyFrom { (other, own) } else { (own, other) };
        let length = self.length(home, part);
        let (destination_align, source_align, overlap) = (to.align, from.align, Overlap::Forbidden);
        self.insert(
            Op::Copy {
                destination: to.base,
                source: from.base,
                length,
                destination_align,
                source_align,
                overlap,
            },
            Type::VOID,
        );
    }

    fn fill(&mut self, part: Part, byte: Value) {
        let Some(home) = part.home else { return };
        if part.form == Form::Memory {
            self.fill_memory(home, part.in_piece, part, byte);
        } else if let (Op::Undef, Form::Scalar(held)) = (*self.code.function.op(byte), part.form) {
            let ty = self.type_of(part, held);
            let value = self.code.function.undef(ty);
            self.write(part, value);
        } else {
            let (width, byte) =
                (8 * part.size, self.code.function.as_u64(byte).expect("only constant fills are cut"));
            let ones = Int::signed(width, -1).div(&Int::new(width, 0xff), Signedness::Unsigned);
            let value = self.code.function.constant(ones.mul(&Int::new(width, byte)));
            self.write(part, value);
        }
    }

    fn fill_memory(&mut self, base: Address, offset: u32, part: Part, byte: Value) {
        let (to, length) = (self.offset(base, offset), self.length(base, part));
        self.insert(Op::Fill { destination: to.base, byte, length, align: to.align }, Type::VOID);
    }

    fn length(&mut self, home: Address, part: Part) -> Value {
        let ty = self.code.module.types.index_type(self.code.function.ty(home.base));
        self.code.function.int(ty, part.size.into())
    }
}
