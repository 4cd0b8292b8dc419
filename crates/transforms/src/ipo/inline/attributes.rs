//! What each function attribute means to inlining: which allow one function to run inside another, and what the
//! caller's become.
//!
//! [`flag_rule`] and [`string_rule`] together are the whole table. The attributes with arguments are few: `alignstack`
//! is inherited, `vscale_range` must be equal, and `memory`, `uwtable`, `allockind` and `allocsize` are ignored.

use midge_analysis::{Passed, TargetFeatures};
use midge_ir::{Attribute, AttributeFlags, Attributes, Function, Module, Text};

/// How inlining treats one attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// It describes the function's interface or its cost, and says nothing of the code inside it.
    Ignored,
    /// It changes the code of the whole function, so both sides must agree, unless `alwaysinline` overrules that.
    Equal,
    /// It restricts the code, so the caller takes it over.
    Inherited,
    /// It permits an optimisation, so the caller keeps it only if the callee has it too.
    Shared,
    /// It needs the callee's own prologue or epilogue, so such a callee is never inlined.
    Blocks,
    /// It is compared or merged in a way of its own, further down.
    Special,
}

const fn flag_rule(attribute: Attribute) -> Rule {
    use Attribute::*;
    match attribute {
        DisableSanitizerInstrumentation | NoProfile | NoSanitizeBounds | NoSanitizeCoverage | OptimizeFuzzing
        | SafeStack | SanitizeAddress | SanitizeAllocToken | SanitizeHardwareAddress | SanitizeMemory
        | SanitizeMemoryTag | SanitizeNumericalStability | SanitizeRealtime | SanitizeRealtimeBlocking
        | SanitizeThread | SanitizeType | ShadowCallStack | StrictFloat => Rule::Equal,

        NoImplicitFloat | NoRedZone | NullPointerIsValid | SpeculativeLoadHardening => Rule::Inherited,
        MustProgress => Rule::Shared,
        Naked | PresplitCoroutine => Rule::Blocks,
        StackProtect | StackProtectRequired | StackProtectStrong => Rule::Special,

        // Hints, and promises about the function as a whole.
        AlwaysInline | Builtin | Cold | Convergent | CoroutineElideSafe | CoroutineOnlyDestroyWhenComplete | Hot
        | InlineHint | MinSize | NoBuiltin | NoCallback | NoCreateUndefOrPoison | NoDivergenceSource | NoDuplicate
        | NoFree | NoInline | NoMerge | NoOutline | NoRecurse | NoReturn | NoSync | NoUnwind | OptimizeDebug
        | OptimizeNone | OptimizeSize | ReturnsTwice | SkipProfile | Speculatable | WillReturn
        // How the function is reached and left, which a copy is not.
        | HybridPatchable | JumpTable | NoControlFlowCheck | NonLazyBind | ReturnThunkExtern
        // Those of parameters and results.
        | AllocatedAlignment | AllocatedPointer | DeadOnReturn | DeadOnUnwind | ImmediateArgument | InRegister | Nest
        | NoAlias | NoExtend | NoUndef | NonNull | ReadNone | ReadOnly | Returned | SignExtend | SwiftAsync
        | SwiftError | SwiftSelf | Writable | WriteOnly | ZeroExtend => Rule::Ignored,
    }
}

/// An attribute that is not listed must be equal, since nothing shows that it could be ignored.
#[rustfmt::skip]
fn string_rule(key: &[u8]) -> Rule {
    match key {
        b"approx-func-fp-math" | b"less-precise-fpmad" | b"no-infs-fp-math" | b"no-nans-fp-math"
        | b"no-signed-zeros-fp-math" | b"no-trapping-math" | b"unsafe-fp-math" => Rule::Shared,

        b"frame-pointer" | b"no-jump-tables" | b"probe-stack" | b"profile-sample-accurate" | b"stack-probe-size"
        | b"midge.no-slp-vectorize" | b"midge.no-unroll" | b"midge.no-vectorize" | b"stackrealign" => Rule::Inherited,

        b"aarch64_new_za" | b"aarch64_new_zt0" | b"aarch64_pstate_sm_body" | b"cmse_nonsecure_entry"
        | b"instrument-function-entry" | b"instrument-function-exit" | b"interrupt" | b"thunk" => Rule::Blocks,

        // The first four can also change how arguments are passed, which `TargetFeatures` knows.
        b"min-legal-vector-width" | b"target-cpu" | b"target-features" | b"prefer-vector-width" => Rule::Special,
        _ if key.starts_with(b"no-builtin") => Rule::Special,

        b"aarch64_pstate_sm_compatible" | b"alloc-family" | b"alloc-variant-zeroed" | b"disable-tail-calls"
        | b"dontcall-error" | b"dontcall-warn" | b"fentry-call" | b"fmv-features" | b"function-instrument"
        | b"instrument-function-entry-inlined" | b"instrument-function-exit-inlined" | b"mnop-mcount"
        | b"modular-format" | b"mrecord-mcount" | b"no-inline-line-tables" | b"no_callee_saved_registers"
        | b"no_caller_saved_registers" | b"patchable-function" | b"patchable-function-entry"
        | b"patchable-function-entry-section" | b"patchable-function-prefix" | b"stack-protector-buffer-size"
        | b"tune-cpu" | b"warn-stack-size" | b"wasm-export-name" | b"wasm-import-module" | b"wasm-import-name"
        | b"zero-call-used-regs" => Rule::Ignored,
        _ if key.starts_with(b"xray-") || key.starts_with(b"midge.") => Rule::Ignored,

        // Among them are denormal modes, return address signing, `use-soft-float`, `target-abi` and SME's states.
        _ => Rule::Equal,
    }
}

/// The attributes without arguments that follow `rule`.
const fn flags_with(rule: Rule) -> AttributeFlags {
    let (mut flags, mut at) = (AttributeFlags::of(&[]), 0);
    while at < Attribute::ALL.len() {
        if flag_rule(Attribute::ALL[at]) as u8 == rule as u8 {
            flags.insert(Attribute::ALL[at]);
        }
        at += 1;
    }
    flags
}

/// The stack protectors, strongest first.
const PROTECTORS: [Attribute; 3] =
    [Attribute::StackProtectRequired, Attribute::StackProtectStrong, Attribute::StackProtect];

fn strings_with(attributes: &Attributes, rule: Rule) -> impl Iterator<Item = &(Text, Text)> {
    attributes.strings.iter().filter(move |(key, _)| string_rule(key) == rule)
}

/// Whether a function with these attributes must keep its own prologue.
pub(super) fn block_inlining(attributes: &Attributes) -> bool {
    attributes.flags.intersects(const { flags_with(Rule::Blocks) })
        || strings_with(attributes, Rule::Blocks).next().is_some()
}

/// Whether code with the `inner` attributes, whose calls pass what `passed` says, means the same among the `outer` ones.
pub(super) fn are_compatible(outer: &Attributes, inner: &Attributes, passed: Passed) -> bool {
    const EQUAL: AttributeFlags = flags_with(Rule::Equal);
    let is_protected = |attributes: &Attributes| attributes.flags.intersects(AttributeFlags::of(&PROTECTORS));
    let forbids_builtins_too = |(key, _): &(Text, Text)| {
        key.strip_prefix(b"no-builtin")
            .is_none_or(|name| !outer.allows_builtin(name.get(1..).unwrap_or_default()))
    };
    outer.flags & EQUAL == inner.flags & EQUAL
        && (is_protected(outer) || !is_protected(inner))
        && (inner.vscale_range.is_none() || inner.vscale_range == outer.vscale_range)
        && (outer.strings == inner.strings
            || strings_with(outer, Rule::Equal).eq(strings_with(inner, Rule::Equal))
                && inner.strings.iter().all(forbids_builtins_too)
                && TargetFeatures::can_run_inside(outer, inner)
                && TargetFeatures::pass_alike(outer, inner, passed))
}

/// Makes the attributes of `caller` true of the copy of `callee` that it now holds.
pub(super) fn merge(module: &Module, caller: &mut Function, callee: &Function) {
    let (outer, inner) =
        (module.function_attributes(caller.signature), module.function_attributes(callee.signature));
    let mut flags = outer.flags | inner.flags & const { flags_with(Rule::Inherited) };
    const { flags_with(Rule::Shared) }
        .iter()
        .filter(|&flag| !inner.has(flag))
        .for_each(|flag| flags.remove(flag));
    // A caller without a protector may run before the canary is set up, so only `alwaysinline` gets a callee into it.
    if PROTECTORS.iter().any(|&level| outer.has(level))
        && let Some(strongest) = PROTECTORS.into_iter().find(|&level| outer.has(level) || inner.has(level))
    {
        PROTECTORS.into_iter().for_each(|level| flags.remove(level));
        flags.insert(strongest);
    }
    if flags == outer.flags && outer.stack_align >= inner.stack_align && outer.strings == inner.strings {
        return;
    }
    caller.signature = module.edit_function_attributes(caller.signature, |merged| {
        (merged.flags, merged.stack_align) = (flags, outer.stack_align.max(inner.stack_align));
        merged.strings.retain(|pair| string_rule(&pair.0) != Rule::Shared || inner.strings.contains(pair));
        let is_new = |(key, _): &&(Text, Text)| outer.strings.iter().all(|(own, _)| own != key);
        merged.strings.extend(strings_with(inner, Rule::Inherited).filter(is_new).cloned());
        // No stated width means that any may be needed.
        const WIDTH: &str = "min-legal-vector-width";
        let widths = outer.string(WIDTH).zip(inner.string(WIDTH));
        merged.set_string(
            WIDTH,
            widths.map(|(a, b)| std::cmp::max_by_key(a, b, |digits| (digits.len(), *digits))),
        );
    });
}
