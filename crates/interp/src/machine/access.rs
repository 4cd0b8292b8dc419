//! Reading and writing memory. Every access passes through [`Machine::locate`], which makes all the checks.

use std::ops::Range;

use midge_ir::Signedness::Unsigned;
use midge_ir::{
    Align, AtomicOp, AttachmentsId, BinaryOp, Flags, Intrinsic, LifetimeMarker, Op, Overlap, Touch, Type,
    Value, eval,
};

use super::{Guarantees, Machine};
use crate::compute::{as_float, binary, intrinsic};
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

    pub(super) fn release_slots(&mut self, kept: usize) {
        for id in self.slots.drain(kept.min(self.slots.len())..) {
            self.memory.destroy(id);
        }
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
        if self.memory[id].state == State::Pristine {
            self.initialise(id)?;
        }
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
                return match self.attachments() {
                    AttachmentsId::NONE => Ok(value),
                    set => self
                        .enforce(&Guarantees::default().with_metadata(&self.module().metadata, set), value),
                };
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

    fn stack_slot(&mut self, element: Type, count: Value, align: Align, ty: Type) -> Result<Datum> {
        let stride = self.types().align(element).round_up(self.size_of(element)?);
        let size = stride.saturating_mul(self.required(count, "the size of a stack slot")?);
        let id = self.allocate(Kind::Stack, size, align)?;
        if self.frame().plan.dormant.contains(self.frame().inst) {
            self.set_lifetime(id, LifetimeMarker::End)?;
        }
        Ok(self.pointer_to(id, ty).into())
    }

    fn mark_lifetime(&mut self, marker: LifetimeMarker, slot: Value) -> Result<()> {
        let id = self.operand(slot)?.scalar().origin.object();
        match self.memory.get(id).filter(|object| object.kind == Kind::Stack && object.state != State::Dead) {
            Some(object) => self.set_lifetime(object.id, marker),
            None => Ok(()),
        }
    }

    fn set_lifetime(&mut self, id: ObjectId, marker: LifetimeMarker) -> Result<()> {
        let (state, contents) = match marker {
            LifetimeMarker::Start => (State::Live, Quality::Undef),
            LifetimeMarker::End => (State::Dormant, Quality::Poison),
        };
        self.memory[id].state = state;
        self.memory[id].bytes.fill(Byte::loose(contents));
        self.burn_bytes(self.memory[id].size)
    }

    /// With one thread, an atomic update is a load and a store. A weak exchange never fails spuriously.
    fn atomic(&mut self, op: &Op) -> Result<Datum> {
        let (address, value, expected, access) = match *op {
            Op::Atomic { address, value, access, .. } => (address, value, value, access),
            Op::CompareExchange { address, expected, replacement, access, .. } => {
                (address, replacement, expected, access)
            }
            _ => unreachable!("{op:?} is not an atomic update"),
        };
        let (ty, operands) = (self.frame().body.ty(value), self.operands([address, value, expected])?);
        let [address, value, expected] = &operands;
        let old = self.load(address.scalar(), ty, access.align)?;
        let (new, result) = match *op {
            Op::Atomic { op: AtomicOp::Exchange, .. } => (value.clone(), old),
            _ if !ty.is_scalar() => return unsupported("atomic arithmetic on vectors"),
            Op::Atomic { op, .. } => (self.combine(op, ty, old.scalar(), value.scalar())?.into(), old),
            _ => {
                let [found, wanted] = [&old, expected].map(|value| self.expose(value.scalar()));
                let equal = found.bits == wanted.bits;
                if !found.is_exact() || !wanted.is_exact() {
                    self.choose()?;
                }
                (
                    if equal { value } else { &old }.clone(),
                    [old, Scalar::new(1, equal.into()).into()].into_iter().collect(),
                )
            }
        };
        self.store(address.scalar(), &new, ty, access.align)?;
        if access.volatile {
            self.volatile("update", &operands, self.size_of(ty)?)?;
        }
        Ok(result)
    }

    fn combine(&self, op: AtomicOp, ty: Type, old: &Scalar, operand: &Scalar) -> Result<Scalar> {
        let (none, width, order) = (Flags::empty(), old.width(), old.bits.compare(&operand.bits, Unsigned));
        let arithmetic = |op| binary(op, none, old, operand);
        let special = |which| Ok(intrinsic(which, none, [old, operand, old], width));
        let roughly = |bits| Ok(Scalar::from(bits).loosened(old.quality.join(operand.quality).blurred()));
        match op {
            AtomicOp::Add => arithmetic(BinaryOp::Add),
            AtomicOp::Sub => arithmetic(BinaryOp::Sub),
            AtomicOp::And => arithmetic(BinaryOp::And),
            AtomicOp::Or => arithmetic(BinaryOp::Or),
            AtomicOp::Xor => arithmetic(BinaryOp::Xor),
            AtomicOp::Nand => roughly(old.bits.and(&operand.bits).not()),
            AtomicOp::Max => special(Intrinsic::SMax),
            AtomicOp::Min => special(Intrinsic::SMin),
            AtomicOp::UMax => special(Intrinsic::UMax),
            AtomicOp::UMin => special(Intrinsic::UMin),
            AtomicOp::SubSaturating => special(Intrinsic::USubSaturating),
            AtomicOp::IncrementWrap if order.is_ge() => roughly(old.bits.xor(&old.bits)),
            AtomicOp::IncrementWrap => roughly(old.bits.offset(1)),
            AtomicOp::DecrementWrap if old.bits.is_zero() || order.is_gt() => roughly(operand.bits.clone()),
            AtomicOp::DecrementWrap => roughly(old.bits.offset(-1)),
            AtomicOp::SubIfAtLeast if order.is_ge() => roughly(old.bits.sub(&operand.bits)),
            AtomicOp::SubIfAtLeast => roughly(old.bits.clone()),
            AtomicOp::FAdd | AtomicOp::FSub => {
                let op = if op == AtomicOp::FAdd { BinaryOp::FAdd } else { BinaryOp::FSub };
                let result = eval::float_binary(op, none, as_float(ty, old)?, as_float(ty, operand)?);
                let result = result.expect("without flags there is no poison");
                Ok(roughly(result.to_bits())?.loosened(if result.is_nan() {
                    Quality::Chosen
                } else {
                    Quality::Exact
                }))
            }
            _ => unsupported(format!("atomicrmw {}", op.keyword())),
        }
    }
}
