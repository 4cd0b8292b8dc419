//! Loop idiom recognition: loops that fill or copy memory become `memset`, `memcpy` or `memmove`.
//!
//! A store qualifies if each iteration makes it once, next to the last, and nothing else in the loop touches the object
//! that it writes. The emptied loop is left for [deletion](super::deletion).
//!
//! Time: O(instructions), since only loops with few accesses are examined. Only adds the blocks of the form.

use std::cell::OnceCell;

use midge_analysis::{Aliases, Extent, Induction, Motion, Recurrence, TripCount, Uses};
use midge_ir::{Align, BinaryOp, Function, Module, Op, Overlap, Pointers, Signedness, Type, Value};

use super::{Expander, Shape, with_form};
use crate::loops::common::effects::LoopEffects;
use crate::{Changed, Context};

/// The most instructions that touch memory in a loop that is examined.
const MOST_ACCESSES: usize = 8;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, mut changed) = (context.module, Changed::No);
        let (aliases, uses) = (Aliases::new(module), OnceCell::new());
        for shape in form.shapes.iter().filter(|shape| shape.is_innermost()) {
            let is_store = |inst| matches!(function.op(inst), Op::Store { .. });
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
                    idiom.emit(function, module, shape, &count, store);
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

/// Accesses that each lie next to the one before.
struct Run {
    address: Recurrence,
    /// The size of one access, negated if they go downwards.
    stride: i128,
    align: Align,
}

#[allow(clippy::large_enum_variant, reason = "a loop has few, and a box would cost an allocation")]
enum Contents {
    Byte(Value),
    ConstantByte(u8),
    Copy(Run, Overlap),
}

struct Idiom {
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
    fn idiom(&self, function: &Function, store: Value) -> Option<Idiom> {
        let Op::Store { value, .. } = *function.op(store) else { return None };
        if self.module.types.pointers_in(function.ty(value)) == Pointers::NonIntegral {
            return None;
        }
        let is_load = matches!(function.op(value), Op::Load { .. });
        let contents = match self.induction.is_invariant(function, value) {
            true if function.ty(value) == Type::I8 => Some(Contents::Byte(value)),
            true => Some(Contents::ConstantByte(repeated_byte(function, value)?)),
            false => is_load.then_some(None)?,
        };
        let destination = self.run(function, store, function.ty(value))?;
        let written = self.swept(function, store)?;
        let others = || {
            self.body
                .accesses
                .iter()
                .copied()
                .filter(|&inst| inst != store && inst != value && function.block_of(inst).is_some())
        };
        if !others().all(|inst| self.aliases.can_move(function, &written, Motion::HoistStore, inst)) {
            return None;
        }
        let contents = contents.or_else(|| {
            let source = self
                .run(function, value, function.ty(value))
                .filter(|source| source.stride == destination.stride)?;
            let read = self.swept(function, value)?;
            if !others().all(|inst| self.aliases.can_move(function, &read, Motion::HoistLoad, inst)) {
                return None;
            }
            if !self.aliases.may_alias(function, &read, &written) {
                return Some(Contents::Copy(source, Overlap::Forbidden));
            }
            // Reading ahead of the stores sees only what was there before the loop.
            let is_ahead = || {
                let lead = source
                    .address
                    .lead_over(function, &destination.address)
                    .and_then(|lead| lead.as_constant());
                lead.is_some_and(|lead| lead.signum() == source.stride.signum() && lead.abs() < 1 << 31)
            };
            let sees_no_store = !self.aliases.may_overwrite(function, &written, &read) || is_ahead();
            (sees_no_store && !self.has_other_user(function, value, store))
                .then_some(Contents::Copy(source, Overlap::Allowed))
        })?;
        Some(Idiom { destination, contents })
    }

    /// What `access` may touch in any iteration. Without a size, an extent is the whole object.
    fn swept(&self, function: &Function, access: Value) -> Option<Extent> {
        let mut extent = Extent::of_access(self.module, function, access)?;
        extent.size = None;
        Some(extent)
    }

    /// Whether something besides `store` uses `load`, which after a `memmove` would read other bytes.
    fn has_other_user(&self, function: &Function, load: Value, store: Value) -> bool {
        self.uses.get_or_init(|| Uses::new(function)).of(load) != [store]
    }

    fn run(&self, function: &Function, inst: Value, ty: Type) -> Option<Run> {
        let (Op::Load { address, access } | Op::Store { address, access, .. }) = *function.op(inst) else {
            return None;
        };
        let size =
            self.module.types.store_size(ty).filter(|&size| self.module.types.bits(ty) == Some(8 * size))?;
        let address = self.induction.recurrence(function, address)?;
        let stride = address.step.as_constant().filter(|stride| stride.abs() == size.into())?;
        let is_regular = access.is_plain() && self.induction.runs_once_an_iteration(function.block_of(inst)?);
        is_regular.then_some(Run { address, stride, align: access.align })
    }
}

/// The byte that the constant `value` consists of, if it is all one.
fn repeated_byte(function: &Function, value: Value) -> Option<u8> {
    if function.as_constant(value)? == midge_ir::Constant::zero(function.ty(value)) {
        return Some(0);
    }
    let (bytes, width) = (function.as_u64(value)?.to_le_bytes(), function.ty(value).int_width()?);
    bytes[..width as usize / 8].iter().all(|&byte| byte == bytes[0]).then_some(bytes[0])
}

impl Idiom {
    fn emit(self, function: &mut Function, module: &Module, shape: &Shape, count: &TripCount, store: Value) {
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
            Contents::Byte(byte) => Op::Fill { destination, byte, length, align },
            Contents::ConstantByte(byte) => {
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
        function.notes_mut(operation).location = function.notes(store).location;
        function.remove(store);
    }
}
