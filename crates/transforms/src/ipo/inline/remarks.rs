//! The inliner's optimisation remarks.

use super::CallSite;
use crate::Context;
use crate::remark::source_name;

/// What became of a call.
#[derive(Clone, Copy)]
pub(super) enum Fate {
    /// It is about to be inlined.
    Inlined,
    /// The callee's fast path is about to be inlined.
    Partly,
    /// Inlining it was wanted, but is not legal.
    Impossible,
    /// It would start a cycle of copies.
    Recursive,
    /// The caller has no room left, or the chain of copies is too long.
    Crowded,
    /// An attribute or the policy refused it.
    Refused,
}

/// Says what becomes of `site`, and why.
#[cold]
pub(super) fn make(context: &Context, site: &CallSite, fate: Fate) {
    let [callee, caller] = [site.callee.body, site.caller].map(|function| source_name(site.module, function));
    let why = match (fate, site.demand()) {
        (Fate::Recursive, _) => "it is recursive".into(),
        (Fate::Impossible, _) => site.obstacle().unwrap_or_default().into(),
        (Fate::Partly, _) => "it is expected to run often".into(),
        (_, Some(true)) => "it is marked `alwaysinline`".into(),
        (_, Some(false)) => "it is marked `noinline`".into(),
        (Fate::Crowded, None) => format!("`{caller}` has grown as much as it may"),
        (Fate::Inlined | Fate::Refused, None) => context.policy.explain(site),
    };
    let (remarks, CallSite { caller: function, call, .. }) = (&context.remarks, *site);
    match fate {
        Fate::Inlined => {
            remarks.done(function, call, || format!("inlined `{callee}` into `{caller}`: {why}"))
        }
        Fate::Partly => remarks
            .done(function, call, || format!("inlined the fast path of `{callee}` into `{caller}`: {why}")),
        _ => remarks.missed(function, call, || format!("did not inline `{callee}` into `{caller}`: {why}")),
    }
}
