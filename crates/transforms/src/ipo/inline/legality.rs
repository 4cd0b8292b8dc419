//! The legality of inlining: whether a copy of a callee behaves as the call does.
//!
//! `alwaysinline` is more than a hint: C code has functions that exist only as copies, so a call that stays does not
//! link. It therefore overrules what only makes a copy undesirable, as it does in clang.

use midge_analysis::{HeapCall, TargetFeatures};
use midge_ir::{Attribute, CallKind, Linkage, Module, Op, PointeeRole, SignatureId, Type};

use super::{CallSite, attributes};

/// Whether a function's body means the same inside another function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Copyable {
    /// It depends on having its own frame.
    Never,
    /// It can be copied, but only if `alwaysinline` says so.
    OnDemand,
    Always,
}

/// Whether the function or the call with this `signature` asks not to be inlined.
pub(super) fn opts_out(module: &Module, signature: SignatureId) -> bool {
    let attributes = module.function_attributes(signature);
    attributes.has(Attribute::NoInline) || attributes.has(Attribute::OptimizeNone)
}

impl CallSite<'_> {
    /// What the attributes demand, if anything. Those of the call win over those of the callee.
    pub(super) fn demand(&self) -> Option<bool> {
        let Op::Call { signature, .. } = *self.caller.op(self.call) else { return Some(false) };
        [signature, self.callee.body.signature].into_iter().find_map(|signature| {
            match opts_out(self.module, signature) {
                true => Some(false),
                false => {
                    self.module.function_attributes(signature).has(Attribute::AlwaysInline).then_some(true)
                }
            }
        })
    }

    /// Why the call cannot be inlined, if it cannot.
    pub(super) fn obstacle(&self) -> Option<&'static str> {
        let Self { module, caller, call, callee, .. } = *self;
        let Op::Call { kind, signature, .. } = *caller.op(call) else { return Some("this is no call") };
        let (body, summary, is_demanded) = (callee.body, callee.summary, self.demand() == Some(true));
        let (site, own) = (&module.signatures[signature], &module.signatures[body.signature]);
        let (outer, inner) = (module.function_attributes(caller.signature), &module.attributes[own.function]);
        let lands_plainly = || {
            let pad = caller.block_of(call).map(|block| caller.outgoing(block)[1].block);
            // The callee's exceptions would reach the handler through a phi, which a token cannot pass.
            pad.map(|pad| caller.first_non_phi(pad)).is_some_and(|landing| {
                matches!(caller.op(landing), Op::LandingPad { .. })
                    && (caller.ty(landing) != Type::TOKEN || body.personality.is_none())
            })
        };
        let copies_argument = || {
            own.params
                .iter()
                .any(|&param| matches!(module.attributes[param].pointee, Some((PointeeRole::ByValue, _))))
        };
        let fits_kind = match kind {
            CallKind::Invoke => lands_plainly(),
            CallKind::MustTail => is_demanded && !copies_argument(),
            CallKind::Branch => false,
            _ => true,
        };
        // Ordinary arithmetic may be moved past a change of the rounding mode, so the two kinds mix only if they must.
        let mixes_floating_point = outer.has(Attribute::StrictFloat) != inner.has(Attribute::StrictFloat)
            && summary.uses_floats
            && module.globals[body.global()].linkage != Linkage::AvailableExternally;
        let fits_attributes = std::ptr::eq(outer, inner)
            || match is_demanded {
                true => !mixes_floating_point && TargetFeatures::pass_alike(outer, inner, summary.passed),
                false => attributes::are_compatible(outer, inner, summary.passed),
            };
        let personalities = body.personality.as_ref().zip(caller.personality.as_ref());
        Some(match () {
            _ if !is_demanded && module.is_interposable(body.global()) => "the linker may replace it",
            _ if inner.has(Attribute::Naked) => "it is naked",
            _ if summary.copyable < if is_demanded { Copyable::OnDemand } else { Copyable::Always } => {
                "it needs a frame of its own"
            }
            // If an allocator were inlined but not its deallocator, or the reverse, a pass could remove one call of the pair.
            _ if HeapCall::of(module, caller, call).is_some() => "an allocation and its release go together",
            _ if !fits_attributes => "its target features or attributes differ from the caller's",
            _ if (site.ty, site.convention) != (own.ty, own.convention)
                || !site.bundles.is_empty()
                || !fits_kind
                || personalities.is_some_and(|(inner, outer)| inner != outer) =>
            {
                "the call's type, kind or exception handling does not allow it"
            }
            _ => return None,
        })
    }
}
