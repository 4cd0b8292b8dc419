//! Loop-invariant code motion (LICM): what gives the same result in every iteration moves to the preheader.
//!
//! Arithmetic moves from anywhere in the loop. A load moves if nothing in the loop may write there, and if it is sure to
//! run or cannot fault. What the loop does write at a fixed address is then promoted to a value.
//! Inner loops come first, so an instruction moves as far out as it can.
//!
//! Time: O(instructions), since alias queries have a budget for each loop. Preserves the control-flow graph, apart from the
//! blocks that canonical loop form adds.

mod promote;

use midge_analysis::{AliasScope, Aliases, CallEffects, Extent, is_speculatable};
use midge_ir::{
    Access, Align, AttachmentKind, Attribute, CallKind, Function, KnownAttachment, MemoryEffects, Module, Op,
    Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Form, Hints, Shape, Transformation, with_form};
use crate::loops::common::effects::LoopEffects;
use crate::ssa_builder::SsaBuilder;
use crate::{Changed, Context, edit, require};

/// How many queries about aliasing a loop may ask for each of its accesses.
const QUERIES_PER_ACCESS: usize = 24;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, mut changed) = (context.module, Changed::No);
        let (aliases, mut builder) = (Aliases::new(module), SsaBuilder::new(&form.dominators));
        let speculated = &mut FxHashSet::default();
        for shape in &form.shapes {
            if Hints::of(module, function, shape.latch).allow(Transformation::Hoist) {
                let body = LoopEffects::of(module, function, form, shape);
                let queries_left = QUERIES_PER_ACCESS * body.accesses.len();
                let mut hoister =
                    Hoister { module, aliases: &aliases, form, shape, body, queries_left, speculated };
                changed |= hoister.hoist_invariants(function);
                if hoister.promote(function, &mut builder, &context.remarks) == Changed::Yes {
                    hoister.hoist_invariants(function);
                    changed = Changed::Yes;
                }
            }
        }
        builder.finish(function);
        // A type tag or a scope holds only if the program would have made the load.
        let tags = [KnownAttachment::Tbaa, KnownAttachment::AliasScope, KnownAttachment::NoAlias];
        speculated.iter().for_each(|&load| edit::drop_metadata(function, module, load, &tags));
        changed
    })
}

/// Moves code out of one loop.
struct Hoister<'a> {
    module: &'a Module,
    aliases: &'a Aliases<'a>,
    form: &'a Form,
    shape: &'a Shape,
    body: LoopEffects,
    /// How many more queries about aliasing may be asked.
    queries_left: usize,
    /// The loads that now run where the program might not have made them. Their tags hold whenever their results are
    /// used, which is enough to move them out of further loops, so they keep those until the pass ends.
    speculated: &'a mut FxHashSet<Value>,
}

impl Hoister<'_> {
    fn hoist_invariants(&mut self, function: &mut Function) -> Changed {
        let (form, shape) = (self.form, self.shape);
        let mut hoisted = FxHashMap::<_, Value>::default();
        // In a huge loop, moving what only some iterations run would cost more in registers than it saves.
        let is_worthwhile = |&&block: &_| {
            form.loops.innermost(block) == Some(shape.id)
                && (!shape.is_huge() || form.dominators.dominates(block, shape.latch))
        };
        for &block in shape.blocks.iter().filter(is_worthwhile) {
            function.edit_insts(block, |function, inst| {
                if self.prepare(function, inst).is_none() {
                    return;
                }
                // Equal addresses must become one value, for promotion to see that they are.
                function.resolve_operands(inst);
                match *hoisted
                    .entry((*function.op(inst), function.ty(inst), function.notes(inst).attachments))
                    .or_insert(inst)
                {
                    twin if twin != inst => function.replace(inst, twin),
                    _ => self.move_out(function, inst),
                }
            });
        }
        Changed::when(!hoisted.is_empty())
    }

    /// Makes `inst` fit to run in the preheader, if it can be.
    #[inline]
    fn prepare(&mut self, function: &mut Function, inst: Value) -> Option<()> {
        let op = *function.op(inst);
        if !(op.is_pure() || matches!(op, Op::Load { .. } | Op::Call { .. })) {
            return None;
        }
        let mut is_invariant = true;
        function.for_each_operand(inst, |operand| is_invariant &= self.is_invariant(function, operand));
        require(is_invariant)?;
        match op {
            Op::Load { address, access } if access.is_plain() => {
                self.prepare_load(function, inst, address, access)
            }
            Op::Call { kind: CallKind::Plain | CallKind::Tail, callee, signature, .. } => {
                let effects = CallEffects::of(self.module, function, callee, signature);
                let sees_no_change = effects.memory == MemoryEffects::NONE || !self.has_any_write(function);
                let has_value = !matches!(function.ty(inst), Type::VOID | Type::TOKEN);
                let is_movable =
                    has_value && effects.is_unobservable() && !effects.flags.has(Attribute::Convergent);
                (is_movable && self.body.is_guaranteed(inst) && sees_no_change).then_some(())
            }
            _ => (op.is_pure() && (is_speculatable(function, inst) || self.body.is_guaranteed(inst)))
                .then_some(()),
        }
    }

    /// Whether the loop may write anything, even memory that the module cannot address.
    fn has_any_write(&self, function: &Function) -> bool {
        const MOST_ACCESSES: usize = 64;
        let writes = |&inst: &Value| {
            CallEffects::of_inst(self.module, function, inst).is_some_and(|effects| effects.memory.writes())
        };
        !self.body.writers.is_empty()
            || self.body.accesses.len() > MOST_ACCESSES
            || self.body.accesses.iter().any(writes)
    }

    fn prepare_load(
        &mut self,
        function: &mut Function,
        load: Value,
        address: Value,
        access: Access,
    ) -> Option<()> {
        use KnownAttachment::{Align, Dereferenceable, InvariantLoad, NoUndef, NonNull, Range};
        let (metadata, attachments) = (&self.module.metadata, function.notes(load).attachments);
        let is_guaranteed = self.body.is_guaranteed(load);
        let align =
            if is_guaranteed { access.align } else { self.safe_align(function, address, function.ty(load))? };
        if !is_guaranteed || metadata.attached(attachments, InvariantLoad).is_none() {
            let extent = Extent::of_access(self.module, function, load)?;
            let aliases = self.aliases;
            self.rule_out_writers(|writer| aliases.may_clobber(function, writer, &extent))?;
        }
        function.set_op(load, Op::Load { address, access: Access::plain(align.min(access.align)) });
        if !is_guaranteed {
            self.speculated.insert(load);
        }
        // A speculated load keeps only the metadata whose violation gives poison, and not undefined behaviour.
        function.notes_mut(load).attachments = metadata.filter(attachments, |kind, _| match kind {
            AttachmentKind::Known(Range | NonNull | Align) => true,
            AttachmentKind::Known(NoUndef | Dereferenceable | InvariantLoad) => is_guaranteed,
            _ => self.is_alias_metadata(function, load, kind),
        });
        Some(())
    }

    /// Whether `kind` is a type tag of the access `inst`, or a scope that holds throughout the function.
    fn is_alias_metadata(&self, function: &Function, inst: Value, kind: AttachmentKind) -> bool {
        match kind {
            AttachmentKind::Known(kind @ (KnownAttachment::AliasScope | KnownAttachment::NoAlias)) => {
                AliasScope::listed(&self.module.metadata, function.notes(inst).attachments, kind)
                    .next()
                    .is_some()
            }
            _ => kind == AttachmentKind::Known(KnownAttachment::Tbaa),
        }
    }

    /// Succeeds if no writer `interferes`, and the budget suffices to show that. A writer that does moves to the front,
    /// to be tried first next time.
    fn rule_out_writers(&mut self, interferes: impl Fn(Value) -> bool) -> Option<()> {
        for at in 0..self.body.writers.len() {
            self.queries_left = self.queries_left.checked_sub(1)?;
            if interferes(self.body.writers[at]) {
                self.body.writers[..=at].rotate_right(1);
                return None;
            }
        }
        Some(())
    }

    /// The alignment with which a `ty` can be loaded from `address` in the preheader even if the program would not, if there is one.
    fn safe_align(&self, function: &Function, address: Value, ty: Type) -> Option<Align> {
        let anchor = function.terminator(self.shape.preheader);
        self.aliases.dereferenceable_align(function, address, self.module.types.store_size(ty)?, anchor)
    }

    #[inline]
    fn is_invariant(&self, function: &Function, value: Value) -> bool {
        !self.form.defines(function, self.shape, function.resolve(value))
    }

    fn move_out(&self, function: &mut Function, inst: Value) {
        let anchor = function.terminator(self.shape.preheader);
        function.move_before(anchor, inst);
        function.set_facts(inst, None);
        // The instruction's own source line would make a debugger jump into the loop and back. A call must keep its location.
        if !matches!(function.op(inst), Op::Call { .. }) {
            function.notes_mut(inst).location = function.notes(anchor).location;
        }
    }
}
