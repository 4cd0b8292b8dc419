//! Reading and writing memory. Every access passes through [`Machine::locate`], which makes all the checks.

use std::ops::Range;

use midge_ir::Signedness::Unsigned;
use midge_ir::{Align, AttachmentsId, Op, Overlap, Touch, Type};

use super::Machine;

use crate::error::{Result, undefined, unsupported};
use crate::memory::{self, Access, Byte, Kind, Object, ObjectId, Origin, State};
use crate::refinement::Side;
use crate::value::{Datum, Quality, Scalar};

fn describe(object: &Object) -> String {
    let kind = match object.kind {
        Kind::Stack => "stack slot",
        Kind::Heap => "heap object",
        Kind::Input => "object",
        Kind::Variable(_) | Kind::Constant(_) => "global",
        Kind::Function(_) | Kind::Block(..) => return "code".to_owned(),
    };
    format!("a {}-byte {kind}", object.size)
}

impl Machine<'_> {
    pub fn size_of(&self, ty: Type) -> Result<u64> {
        self.types().store_size(ty).map_or_else(|| unsupported("types without a fixed size"), Ok)
    }

    /// A pointer to the start of an object.
    pub fn pointer_to(&self, id: ObjectId, ty: Type) -> Scalar {
        let mut pointer = Scalar::new(self.types().scalar_bits(ty), self.memory[id].base);
        pointer.origin = Origin::NONE.within(id);
        pointer
    }

    /// Makes an object whose contents are undef. A stack slot belongs to the latest call.
    pub fn allocate(&mut self, kind: Kind, size: u64, align: Align) -> Result<ObjectId> {
        let id = self.memory.create(kind, size, align, None)?;
        self.memory.materialise(id, Byte::loose(Quality::Undef))?;
        self.burn_bytes(size)?;
        if kind == Kind::Stack {
            self.slots.push(id);
        }
        Ok(id)
    }

    /// The object that holds `size` bytes at `pointer`, and their offset in it.
    #[inline]
    pub fn bounds(&self, pointer: &Scalar, size: u64, verb: &str) -> Result<(&Object, usize)> {
        let address = self.require(pointer, "an address")?;
        let Some(object) = self.memory.find(pointer.origin, address) else {
            return undefined(match (address, pointer.origin.object()) {
                (0, _) => format!("{verb} through a null pointer"),
                (_, ObjectId::NONE) => format!("{verb} at {address:#x}, where there is no object"),
                _ => format!("{verb} of an object that has died"),
            });
        };
        match object.offset_of(address, size) {
            _ if object.state == State::Dead => {
                undefined(format!("{verb} of {} that has died", describe(object)))
            }
            Some(offset) => Ok((object, offset)),
            None => {
                let offset = address.wrapping_sub(object.base) as i64;
                undefined(format!(
                    "{verb} of {size} bytes at offset {offset} is outside {}",
                    describe(object)
                ))
            }
        }
    }

    /// Checks an access, and says which bytes it touches.
    #[inline]
    pub fn locate(
        &mut self,
        pointer: &Scalar,
        size: u64,
        align: Align,
        touch: Touch,
    ) -> Result<(ObjectId, Range<usize>)> {
        let writes = touch.contains(Touch::WRITE);
        let verb = if writes { "a write" } else { "a read" };
        let (object, offset) = self.bounds(pointer, size, verb)?;
        let (id, bytes) = (object.id, offset..offset + size as usize);
        if !pointer.word().is_multiple_of(align.bytes()) {
            return undefined(format!("{verb} is not aligned to {} bytes", align.bytes()));
        } else if writes && matches!(object.kind, Kind::Constant(_)) {
            return undefined("a write to a constant");
        } else if writes && object.state == State::Dormant {
            return undefined("a write to a stack slot outside its lifetime");
        } else if id.floats() && (align > object.align || pointer.origin.object() != id) {
            // The address is aligned, or in this object, only by luck.
            self.choose()?;
        }
        if self.side().is_some() {
            self.check_promises(id, pointer.origin, bytes.clone(), touch)?;
        }
        self.make_live(id)?;
        self.memory[id].written |= writes;
        Ok((id, bytes))
    }

    fn check_promises(
        &mut self,
        id: ObjectId,
        origin: Origin,
        bytes: Range<usize>,
        touch: Touch,
    ) -> Result<()> {
        let access =
            Access { object: &self.memory[id], origin, bytes, touch, attachments: self.attachments() };
        let kept = self.promises.check_attributes(&access)?;
        let metadata = &self.module().metadata;
        if self.side() == Some(Side::Before) && !(kept && self.promises.check_aliasing(metadata, &access)) {
            self.choose()?;
        }
        Ok(())
    }

    /// The metadata of the running instruction.
    pub fn attachments(&self) -> AttachmentsId {
        self.frames.last().map_or(AttachmentsId::NONE, |frame| frame.body.notes(frame.inst).attachments)
    }

    pub fn read(&mut self, pointer: &Scalar, size: u64, align: Align) -> Result<&[Byte]> {
        if size == 0 {
            return Ok(&[]);
        }
        let (id, bytes) = self.locate(pointer, size, align, Touch::READ)?;
        self.burn_bytes(size)?;
        Ok(&self.memory[id].bytes[bytes])
    }

    pub fn write(&mut self, pointer: &Scalar, size: u64, align: Align) -> Result<&mut [Byte]> {
        if size == 0 {
            return Ok(&mut []);
        }
        let (id, bytes) = self.locate(pointer, size, align, Touch::WRITE)?;
        self.burn_bytes(size)?;
        Ok(&mut self.memory[id].bytes[bytes])
    }

    pub fn load(&mut self, pointer: &Scalar, ty: Type, align: Align) -> Result<Datum> {
        let (types, size) = (self.types(), self.size_of(ty)?);
        memory::decode(types, self.read(pointer, size, align)?, ty)
    }

    pub fn store(&mut self, pointer: &Scalar, value: &Datum, ty: Type, align: Align) -> Result<()> {
        // Splitting the store leaves the padding as it was, which may be poison.
        let padding = if self.side() == Some(Side::Before) { Quality::Doubtful } else { Quality::Undef };
        let (types, size) = (self.types(), self.size_of(ty)?);
        let bytes = self.write(pointer, size, align)?;
        if ty.is_aggregate() {
            bytes.fill(Byte::loose(padding));
        }
        memory::encode(types, value, ty, bytes);
        Ok(())
    }

    /// `memcpy` or `memmove`. Each pointer comes with its alignment.
    pub fn copy(
        &mut self,
        to: (&Scalar, Align),
        from: (&Scalar, Align),
        length: u64,
        overlap: Overlap,
    ) -> Result<()> {
        let bytes = self.read(from.0, length, from.1)?.to_vec();
        if bytes.iter().any(|byte| byte.quality >= Quality::Doubtful) {
            // The copy may become a load and store of an integer, which spreads the poison.
            self.choose()?;
        }
        self.write(to.0, length, to.1)?.copy_from_slice(&bytes);
        if overlap == Overlap::Forbidden && (1..length).contains(&to.0.word().abs_diff(from.0.word())) {
            return undefined("the source and destination of a copy overlap");
        }
        Ok(())
    }

    pub fn fill(&mut self, pointer: &Scalar, value: &Scalar, length: u64, align: Align) -> Result<()> {
        let mut byte = [Byte::exact(0)];
        memory::encode_scalar(
            self.types().layout().endian,
            &value.moved(|bits| bits.resize(8, Unsigned)),
            &mut byte,
        );
        self.write(pointer, length, align)?.fill(byte[0]);
        Ok(())
    }

    /// Runs an instruction that is neither pure nor a transfer of control.
    #[inline]
    pub(super) fn touch_memory(&mut self, op: &Op, ty: Type) -> Result<Datum> {
        let body = self.frame().body;
        match *op {
            Op::Load { address, access } => {
                let address = self.operand(address)?;
                let value = self.load(address.scalar(), ty, access.align)?;
                if self.side() == Some(Side::Before) {
                    self.note_load(address.scalar(), ty);
                }
                if access.volatile {
                    self.volatile("load", &[address], self.size_of(ty)?)?;
                }
                return self.enforce_metadata(value);
            }
            Op::Store { address, value, access } => {
                let operands = self.operands([address, value])?;
                self.store(operands[0].scalar(), &operands[1], body.ty(value), access.align)?;
                if access.volatile {
                    self.volatile("store", &operands, self.size_of(body.ty(value))?)?;
                }
            }
            Op::Copy { destination, source, length, destination_align, source_align, overlap } => {
                let ([to, from], length) =
                    (self.operands([destination, source])?, self.required(length, "a length")?);
                self.copy((to.scalar(), destination_align), (from.scalar(), source_align), length, overlap)?;
            }
            Op::Fill { destination, byte, length, align } => {
                let ([to, byte], length) =
                    (self.operands([destination, byte])?, self.required(length, "a length")?);
                self.fill(to.scalar(), byte.scalar(), length, align)?;
            }
            Op::Alloca { element, count, align, .. } => return self.stack_slot(element, count, align, ty),
            Op::Lifetime { marker, slot } => self.mark_lifetime(marker, slot)?,
            Op::StackSave => return Ok(self.opaque(ty, self.slots.len())),
            Op::StackRestore { saved } => {
                let kept = self.operand(saved)?.scalar().word() as usize;
                self.release_slots(kept.max(self.frame().first_slot));
            }
            Op::Atomic { .. } | Op::CompareExchange { .. } => return self.atomic(op),
            Op::Fence { .. } => {}
            Op::NextArgument { list } => {
                let list = self.operand(list)?;
                return self.next_argument(list.scalar(), ty);
            }
            _ => unreachable!("{op:?} cannot be run"),
        }
        Ok(Datum::Void)
    }
}
