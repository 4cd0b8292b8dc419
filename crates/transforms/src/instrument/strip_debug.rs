//! Removes debug information: locations, records, and whatever leads to the descriptions of the source.
//!
//! The nodes stay in the module's table, but nothing reaches them, so they are not written.
//!
//! Time: O(instructions). Changes nothing but metadata and debug records.

use midge_ir::{AttachmentKind, AttachmentsId, Function, KnownAttachment, Module, NodeData};

/// Runs the pass.
pub fn run(module: &mut Module) {
    module.metadata.named.retain(|(name, _)| !name.starts_with(b"llvm.dbg.") && **name != *b"llvm.gcov");
    for global in module.globals.keys() {
        module.globals[global].attachments = without_debug(module, module.globals[global].attachments);
        if let Some(mut function) = module.bodies[global].take() {
            strip_body(module, &mut function);
            module.define(function);
        }
    }
}

fn strip_body(module: &Module, function: &mut Function) {
    function.subprogram = None;
    function.loop_hints.values_mut().for_each(|hints| hints.range.clear());
    for block in function.block_ids() {
        function.edit_insts(block, |function, inst| {
            function.take_records(inst);
            let notes = function.notes_mut(inst);
            (notes.location, notes.attachments) = (None.into(), without_debug(module, notes.attachments));
        });
    }
}

fn without_debug(module: &Module, attachments: AttachmentsId) -> AttachmentsId {
    module.metadata.filter(attachments, |kind, node| {
        kind != AttachmentKind::Known(KnownAttachment::AssignId)
            && !matches!(module.metadata.node(node), NodeData::Description(_))
    })
}
