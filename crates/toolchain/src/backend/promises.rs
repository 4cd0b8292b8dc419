//! Withholding the promises that LLVM's back end for AArch64 reads more strongly than C means them.
//!
//! It reorders two stores whose type tags differ, although a store may give memory a new type. It also takes a `dereferenceable`
//! parameter to stay so after a call that may have freed it, and loads from there ahead of a guard.

use midge_ir::{AttachmentKind, KnownAttachment, Module, Op, Signature};

pub(super) fn withhold(module: &mut Module) {
    if !module.triple_has("aarch64") {
        return;
    }
    module.edit_bodies(|module, bodies| {
        for body in bodies {
            let weaken = |&id| {
                module.edit_attributes(id, |it| (it.dereferenceable, it.dereferenceable_or_null) = (0, 0))
            };
            let signature = &module.signatures[body.signature];
            body.signature = module.signatures.intern(Signature {
                params: signature.params.iter().map(weaken).collect(),
                ..signature.clone()
            });
            for inst in body.values() {
                if matches!(body.op(inst), Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. }) {
                    let set = &mut body.notes_mut(inst).attachments;
                    *set = module
                        .metadata
                        .filter(*set, |kind, _| kind != AttachmentKind::Known(KnownAttachment::Tbaa));
                }
            }
        }
    });
}
