//! What stands beside instructions: source locations, debug records, loop hints and attached metadata.

use midge_ir::{
    AttachmentKind, AttachmentsId, Block, DebugOperand, DebugRecord, EntityRef, KnownAttachment, Location,
    MetadataOperand, Node, Op, RecordKind, Type, Value,
};

use super::{Check, Verifier};

impl Verifier<'_> {
    pub(super) fn check_location_tables(&self) -> Check {
        let function = self.function;
        let is_subprogram = |node| self.module.metadata.subprogram_of(node) == Some(node);
        ensure!(
            function.subprogram.is_none_or(is_subprogram),
            "the '!dbg' of a function must be a subprogram"
        );
        for (location, data) in function.locations.iter() {
            let is_ordered = data.inlined_at.expand().is_none_or(|call| call < location);
            ensure!(is_ordered, "a location must come after the one that it is inlined at");
        }
        let mut ends = function.loop_hints.values().flat_map(|hints| &hints.range);
        ensure!(
            ends.all(|&end| function.locations.is_valid(end)),
            "a loop has a location of another function"
        );
        Ok(())
    }

    #[inline]
    pub(super) fn check_loop_id(&self, block: Block) -> Check {
        let is_own = self.function.loop_id(block).is_none_or(|id| self.function.loop_hints.is_valid(id));
        ensure!(is_own, "'!llvm.loop' names a loop of another function");
        Ok(())
    }

    #[inline]
    pub(super) fn check_notes(&mut self, inst: Value) -> Check {
        let function = self.function;
        let notes = function.notes(inst);
        let is_own =
            notes.variable.expand().is_none_or(|variable| variable.index() < function.variable_bound());
        ensure!(is_own, "an instruction is a version of a variable of another function");
        if let Some(location) = notes.location.expand() {
            self.check_location(location)?;
        }
        if notes.attachments != AttachmentsId::NONE {
            self.check_attachments(inst, notes.attachments)?;
        }
        if function.has_records() {
            function.records(inst).try_for_each(|record| self.check_record(inst, record))?;
        }
        Ok(())
    }

    /// Checks that the chain of calls through which `location` was inlined starts in this function.
    #[inline]
    fn check_location(&mut self, mut location: Location) -> Check {
        let function = self.function;
        ensure!(function.locations.is_valid(location), "'!dbg' names a location of another function");
        while !std::mem::replace(&mut self.checked_locations[location.index()], true) {
            let data = &function.locations[location];
            let Some(owner) = self.module.metadata.subprogram_of(data.scope) else {
                fail!("the scope of a location must be a subprogram or a lexical block in one")
            };
            if let Some(call) = data.inlined_at.expand() {
                location = call;
            } else {
                let is_own = function.subprogram.is_none_or(|own| own == owner);
                ensure!(is_own, "the scope of this '!dbg' location belongs to another function");
            }
        }
        Ok(())
    }

    /// Without a location, the code that inlining brings in would have nothing to be inlined at.
    #[inline]
    pub(super) fn check_call_has_location(&self, call: Value, callee: Value) -> Check {
        let (module, function) = (self.module, self.function);
        if function.subprogram.is_some() && function.notes(call).location.is_none() {
            let body = function
                .as_global(callee)
                .filter(|&global| !module.is_interposable(global))
                .and_then(|global| module.body(global));
            ensure!(
                body.is_none_or(|body| body.subprogram.is_none()),
                "a call between functions with debug info needs a '!dbg' location"
            );
        }
        Ok(())
    }

    fn check_record(&mut self, inst: Value, record: &DebugRecord) -> Check {
        let function = self.function;
        let op = function.op(inst);
        ensure!(!op.is_phi() && !op.is_pad(), "a debug record cannot come before a phi or an exception pad");
        let (addresses, is_label) =
            (usize::from(matches!(record.kind, RecordKind::Assign { .. })), record.kind == RecordKind::Label);
        let depth = record.operands.iter().try_fold(0usize, |depth, operand| {
            depth.checked_add_signed(operand.growth()).filter(|&depth| depth > 0)
        });
        let count_fits = match depth.and_then(|depth| depth.checked_sub(addresses)) {
            Some(count) if is_label => count == 0,
            Some(count) => record.is_list || count == 1,
            None => false,
        };
        ensure!(
            count_fits && record.expression.is_none() == is_label,
            "a debug record has the wrong operands"
        );
        for operand in &record.operands {
            if let &DebugOperand::Value(value) = operand {
                let exists = value.index() < function.value_bound()
                    && (function.block_of(value).is_some() || !function.op(value).is_instruction())
                    && (function.needs_sweep() || *function.op(value) != Op::Vacant);
                ensure!(
                    exists && self.ty(value) != Type::VOID,
                    "a debug record uses a value that is not defined"
                );
            }
        }
        self.check_location(record.location)?;
        let owner = |node| self.module.metadata.subprogram_of(node);
        ensure!(
            owner(record.variable) == owner(function.locations[record.location].scope),
            "the variable and the location of a debug record belong to different subprograms"
        );
        Ok(())
    }

    /// Checks the attachments that make promises about a result, since passes take them at their word.
    fn check_attachments(&self, inst: Value, set: AttachmentsId) -> Check {
        let (op, ty) = (self.function.op(inst), self.ty(inst));
        let loads_pointer = matches!(op, Op::Load { .. }) && ty.is_pointer();
        for &(kind, node) in &self.module.metadata.attachments[set] {
            let AttachmentKind::Known(kind) = kind else { continue };
            let fits = match kind {
                KnownAttachment::Range => {
                    matches!(op, Op::Load { .. } | Op::Call { .. } | Op::Intrinsic { .. })
                        && self.is_range_of(node, ty)
                }
                KnownAttachment::NonNull | KnownAttachment::Align => loads_pointer,
                KnownAttachment::Dereferenceable => {
                    loads_pointer || (matches!(op, Op::Cast { .. }) && ty.is_pointer())
                }
                _ => true,
            };
            ensure!(fits, "this '!{}' does not suit an instruction of this kind and type", kind.keyword());
        }
        Ok(())
    }

    /// Whether `node` lists intervals, none of them empty, of the lanes of `ty`.
    fn is_range_of(&self, node: Node, ty: Type) -> bool {
        let is_interval = |bounds: &[MetadataOperand]| match bounds {
            [MetadataOperand::Constant(start), MetadataOperand::Constant(end)] => {
                start != end
                    && [start, end]
                        .iter()
                        .all(|bound| bound.as_int().is_some() && bound.ty == self.types.lane(ty))
            }
            _ => false,
        };
        self.module
            .metadata
            .operands(node)
            .is_some_and(|bounds| !bounds.is_empty() && bounds.chunks(2).all(is_interval))
    }
}
