//! Loop idiom recognition: loops that fill or copy memory become `memset`, `memcpy` or `memmove`.
//!
//! A store, fill or copy qualifies if each iteration makes it once, next to the last, and nothing else in the loop touches the object
//! that it writes. So do several that fill one record with the same byte. The emptied loop is left for [deletion](super::deletion).
//!
//! Time: O(instructions), since only loops with few accesses are examined. Preserves the control-flow graph, apart from the
//! blocks that canonical loop form adds.

use std::cell::OnceCell;

use midge_analysis::{Aliases, Extent, Induction, Motion, Recurrence, TripCount, Uses};
use midge_ir::{Align, BinaryOp, Function, Module, Op, Overlap, Pointers, Signedness, Touch, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Expander, Shape, with_form};
use crate::loops::common::effects::LoopEffects;
use crate::{Changed, Context, require};

/// The most instructions that touch memory in a loop that is examined.
const MOST_ACCESSES: usize = 8;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, mut changed) = (context.module, Changed::No);
        let (aliases, uses) = (Aliases::new(module), OnceCell::new());
        for shape in form.shapes.iter().filter(|shape| shape.is_innermost()) {
            let is_store =
                |inst| matches!(function.op(inst), Op::Store { .. } | Op::Fill { .. } | Op::Copy { .. });
            if shape.exits.len() != 1 || shape.latch_exit().is_none() || !shape.insts(function).any(is_store)
            {
                continue;
            }
            let (body, induction) =
                (LoopEffects::of(module, function, form, shape), form.induction(module, function, shape));
            if body.may_stop || body.accesses.len() > MOST_ACCESSES {
                continue;
            }
            let finder = Finder { module, aliases: &aliases, uses: &uses, induction, body: &body };
            for &store in &body.writers {
                if let Some(idiom) = finder.idiom(function, store)
                    && may_call_library(module, function)
                    && let Some(count) = induction.trip_count(function, shape.latch)
                {
                    context.remarks.done(function, store, || {
                        "replaced the loop's stores by one operation on a block".to_owned()
                    });
                    idiom.emit(function, module, shape, &count);
                    changed = Changed::Yes;
                }
            }
        }
        changed
    })
}

/// Whether the function may rely on the C library's routines, and is not itself one of them.
fn may_call_library(module: &Module, function: &Function) -> bool {
    let (attributes, name) =
        (module.function_attributes(function.signature), module.globals[function.global()].name.bytes());
    [&b"memset"[..], b"memcpy", b"memmove"]
        .into_iter()
        .all(|routine| routine != name && attributes.allows_builtin(routine))
}

/// The accesses that one instruction makes, at a constant distance from each other.
struct Run {
    address: Recurrence,
    /// How far each is from the one before.
    stride: i128,
    size: i128,
    align: Align,
}

#[allow(clippy::large_enum_variant, reason = "a loop has few, and a box would cost an allocation")]
enum Contents {
    Fill(Byte),
    Copy(Run, Overlap),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Invariant(Value),
    Constant(u8),
}

struct Idiom {
    /// The writes that it replaces.
    writes: SmallVec<[Value; 4]>,
    destination: Run,
    contents: Contents,
}

struct Finder<'a> {
    module: &'a Module,
    aliases: &'a Aliases<'a>,
    uses: &'a OnceCell<Uses>,
    induction: Induction<'a>,
    body: &'a LoopEffects,
}

impl Finder<'_> {
    fn idiom(&self, function: &Function, write: Value) -> Option<Idiom> {
        match self.byte(function, write) {
            Some(byte) => self.fill(function, write, byte),
            None => self.copy(function, write),
        }
    }

    /// The byte that `write` fills its place with.
    fn byte(&self, function: &Function, write: Value) -> Option<Byte> {
        let (Op::Store { value, .. } | Op::Fill { byte: value, .. }) = *function.op(write) else {
            return None;
        };
        require(self.induction.is_invariant(function, value) && self.is_plain(function.ty(value)))?;
        repeated_byte(function, value)
            .map(Byte::Constant)
            .or((function.ty(value) == Type::I8).then_some(Byte::Invariant(value)))
    }

    /// The fill that `first` starts, with the writes of the same `byte` that follow it in memory.
    fn fill(&self, function: &Function, first: Value, byte: Byte) -> Option<Idiom> {
        let (mut destination, mut writes) = (self.run(function, first, Touch::WRITE)?, smallvec![first]);
        while destination.size < destination.stride.abs() {
            let follows = |run: &Run| {
                run.stride == destination.stride
                    && run.address.lead_over(function, &destination.address) == Some(destination.size.into())
            };
            let alike = self.body.writers.iter().filter(|&&other| self.byte(function, other) == Some(byte));
            let (next, run) = alike
                .into_iter()
                .find_map(|&other| Some((other, self.run(function, other, Touch::WRITE).filter(follows)?)))?;
            destination.size += run.size;
            writes.push(next);
        }
        let can_move = |&write: &Value| self.can_move(function, write, Touch::WRITE, &writes).is_some();
        (destination.size == destination.stride.abs() && writes.iter().all(can_move)).then_some(Idiom {
            writes,
            destination,
            contents: Contents::Fill(byte),
        })
    }

    fn copy(&self, function: &Function, write: Value) -> Option<Idiom> {
        let reader = match *function.op(write) {
            Op::Store { value, .. }
                if matches!(function.op(value), Op::Load { .. }) && self.is_plain(function.ty(value)) =>
            {
                value
            }
            Op::Copy { .. } => write,
            _ => return None,
        };
        let (destination, source) =
            (self.run(function, write, Touch::WRITE)?, self.run(function, reader, Touch::READ)?);
        require(destination.size == destination.stride.abs() && source.stride == destination.stride)?;
        let written = self.can_move(function, write, Touch::WRITE, &[write, reader])?;
        let read = self.can_move(function, reader, Touch::READ, &[write, reader])?;
        // Reading ahead of the stores sees only what was there before the loop.
        let is_ahead = || {
            let lead =
                source.address.lead_over(function, &destination.address).and_then(|lead| lead.as_constant());
            lead.is_some_and(|lead| lead.signum() == source.stride.signum() && lead.abs() < 1 << 31)
        };
        let overlap = if self.aliases.may_alias(function, &read, &written) {
            let sees_no_store = !self.aliases.may_overwrite(function, &written, &read) || is_ahead();
            require(sees_no_store && (reader == write || !self.has_other_user(function, reader, write)))?;
            Overlap::Allowed
        } else {
            Overlap::Forbidden
        };
        Some(Idiom { writes: smallvec![write], destination, contents: Contents::Copy(source, overlap) })
    }

    fn is_plain(&self, ty: Type) -> bool {
        self.module.types.pointers_in(ty) < Pointers::NonIntegral
    }

    /// What `access` may `touch` in any iteration, if it can do so before all the loop's accesses but its `partners`.
    fn can_move(
        &self,
        function: &Function,
        access: Value,
        touch: Touch,
        partners: &[Value],
    ) -> Option<Extent> {
        let mut swept = match *function.op(access) {
            Op::Copy { source, .. } if touch == Touch::READ => Extent::new(function, source, None),
            Op::Load { .. } => Extent::of_access(self.module, function, access)?,
            _ => Extent::of_write(self.module, function, access)?,
        };
        // Without a size, an extent is the whole object.
        swept.size = None;
        let motion = if touch == Touch::READ { Motion::HoistLoad } else { Motion::HoistStore };
        let mut others = self
            .body
            .accesses
            .iter()
            .filter(|&inst| !partners.contains(inst) && function.block_of(*inst).is_some());
        others.all(|&inst| self.aliases.can_move(function, &swept, motion, inst)).then_some(swept)
    }

    /// Whether something besides `store` uses `load`, which after a `memmove` would read other bytes.
    fn has_other_user(&self, function: &Function, load: Value, store: Value) -> bool {
        self.uses.get_or_init(|| Uses::new(function)).of(load) != [store]
    }

    /// The places that `inst` reads or writes.
    fn run(&self, function: &Function, inst: Value, touch: Touch) -> Option<Run> {
        let types = &self.module.types;
        let size_of = |value| {
            types
                .store_size(function.ty(value))
                .filter(|&size| types.bits(function.ty(value)) == Some(8 * size))
        };
        let (address, size, align) = match *function.op(inst) {
            Op::Load { address, access } if access.is_plain() => (address, size_of(inst), access.align),
            Op::Store { address, value, access } if access.is_plain() => {
                (address, size_of(value), access.align)
            }
            Op::Copy { source, length, source_align, .. } if touch == Touch::READ => {
                (source, function.as_u64(length), source_align)
            }
            Op::Copy { destination, length, destination_align: align, .. }
            | Op::Fill { destination, length, align, .. } => (destination, function.as_u64(length), align),
            _ => return None,
        };
        let (size, address) =
            (size.filter(|&size| size > 0)?.into(), self.induction.recurrence(function, address)?);
        let stride = address.step.as_constant()?;
        self.induction.runs_once_an_iteration(function.block_of(inst)?).then_some(Run {
            address,
            stride,
            size,
            align,
        })
    }
}

/// The byte that the constant `value` consists of, if it is all one.
fn repeated_byte(function: &Function, value: Value) -> Option<u8> {
    if function.as_constant(value)? == midge_ir::Constant::zero(function.ty(value)) {
        return Some(0);
    }
    let (bytes, width) = (function.as_u64(value)?.to_le_bytes(), function.ty(value).int_width()?);
    bytes.get(..width as usize / 8)?.iter().all(|&byte| byte == bytes[0]).then_some(bytes[0])
}

impl Idiom {
    fn emit(self, function: &mut Function, module: &Module, shape: &Shape, count: &TripCount) {
        let (anchor, ty) = (function.terminator(shape.preheader), module.types.index_type(Type::POINTER));
        let mut expander = Expander::new(function, module, anchor);
        let back_edges = expander.trip_count(count);
        let last = expander.resize(back_edges, Signedness::Unsigned, ty);
        let [one, size] = [1, self.destination.stride.abs()].map(|number| expander.constant(number, ty));
        let iterations = expander.binary(BinaryOp::Add, last, one);
        let length = expander.binary(BinaryOp::Mul, iterations, size);
        let mut lowest = |run: &Run| {
            if run.stride > 0 { expander.start(&run.address) } else { expander.value_at(&run.address, last) }
        };
        let (destination, align) = (lowest(&self.destination), self.destination.align);
        let op = match self.contents {
            Contents::Fill(Byte::Invariant(byte)) => Op::Fill { destination, byte, length, align },
            Contents::Fill(Byte::Constant(byte)) => {
                Op::Fill { destination, byte: function.int(Type::I8, byte.into()), length, align }
            }
            Contents::Copy(run, overlap) => Op::Copy {
                destination,
                source: lowest(&run),
                length,
                destination_align: align,
                source_align: run.align,
                overlap,
            },
        };
        let operation = function.insert_op(anchor, op, Type::VOID);
        function.notes_mut(operation).location = function.notes(self.writes[0]).location;
        self.writes.into_iter().for_each(|write| function.remove(write));
    }
}
