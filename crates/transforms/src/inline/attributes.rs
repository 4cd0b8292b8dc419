//! Which functions' attributes let one run inside the other, and what the caller's become.

use midge_ir::{Attribute, AttributeFlags, Attributes, Function, Module, Text};

use super::{Callee, features};

/// String attributes that change what instructions mean, and so must be the same on both sides.
const MUST_MATCH: [&str; 5] = [
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "sign-return-address",
    "branch-target-enforcement",
    "aarch64_pstate_sm_enabled",
];
/// Licences that the caller keeps only if the callee has them too.
const LICENCES: [&str; 6] = [
    "unsafe-fp-math",
    "no-nans-fp-math",
    "no-infs-fp-math",
    "no-signed-zeros-fp-math",
    "approx-func-fp-math",
    "less-precise-fpmad",
];
/// Restrictions that the caller takes over.
const RESTRICTIONS: [&str; 3] = ["no-jump-tables", "probe-stack", "stack-probe-size"];
/// The stack protectors, strongest first.
const PROTECTORS: [Attribute; 3] =
    [Attribute::StackProtectRequired, Attribute::StackProtectStrong, Attribute::StackProtect];

pub(super) fn are_compatible(module: &Module, caller: &Function, callee: Callee) -> bool {
    let (outer, inner) =
        (module.function_attributes(caller.signature), module.function_attributes(callee.body.signature));
    fn instrumentation(attributes: &Attributes) -> impl Iterator<Item = Attribute> {
        let all = AttributeFlags::SANITIZERS
            | AttributeFlags::of(&[Attribute::SafeStack, Attribute::ShadowCallStack]);
        attributes.flags.iter().filter(move |&flag| all.has(flag))
    }
    let has_builtins_of = |(key, _): &(Text, Text)| {
        !key.starts_with(b"no-builtin")
            || outer.strings.iter().any(|(own, _)| own == key || **own == *b"no-builtins")
    };
    if std::ptr::eq(outer, inner) {
        return true;
    }
    // A caller with strict floating point may hold only constrained operations.
    outer.has(Attribute::StrictFloat) == inner.has(Attribute::StrictFloat)
        && (inner.has(Attribute::AlwaysInline) || instrumentation(outer).eq(instrumentation(inner)))
        && (outer.strings == inner.strings
            || MUST_MATCH.iter().all(|key| outer.string(key) == inner.string(key))
                && (inner.has(Attribute::AlwaysInline) || inner.strings.iter().all(has_builtins_of))
                && features::can_run_inside(outer, inner, callee.summary.passes_vectors))
}

/// Makes the attributes of `caller` true of the copy of `callee` that it now holds.
pub(super) fn merge(module: &Module, caller: &mut Function, callee: &Function) {
    let (outer, inner) =
        (module.function_attributes(caller.signature), module.function_attributes(callee.signature));
    let mut flags = outer.flags;
    if !inner.has(Attribute::MustProgress) {
        flags.remove(Attribute::MustProgress);
    }
    for sticky in [Attribute::NullPointerIsValid, Attribute::NoImplicitFloat]
        .into_iter()
        .filter(|&sticky| inner.has(sticky))
    {
        flags.insert(sticky);
    }
    if PROTECTORS.iter().any(|&level| outer.has(level))
        && let Some(strongest) = PROTECTORS.into_iter().find(|&level| outer.has(level) || inner.has(level))
    {
        PROTECTORS.into_iter().for_each(|level| flags.remove(level));
        flags.insert(strongest);
    }
    if flags == outer.flags && outer.strings == inner.strings {
        return;
    }
    caller.signature = module.edit_function_attributes(caller.signature, |merged| {
        merged.flags = flags;
        for key in LICENCES.into_iter().filter(|key| inner.string(key) != Some(b"true")) {
            merged.set_string(key, None);
        }
        for key in RESTRICTIONS.into_iter().filter(|key| outer.string(key).is_none()) {
            merged.set_string(key, inner.string(key));
        }
        // No stated width means that any may be needed.
        const WIDTH: &str = "min-legal-vector-width";
        let widths = outer.string(WIDTH).zip(inner.string(WIDTH));
        merged.set_string(
            WIDTH,
            widths.map(|(a, b)| std::cmp::max_by_key(a, b, |digits| (digits.len(), *digits))),
        );
    });
}
