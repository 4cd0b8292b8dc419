//! What attributes, flags and properties may ask of the back end.
//!
//! Each list here says what is honoured, or needs nothing from a back end. Whatever is on none of them is refused by
//! name, so a request for a mitigation or a check is never dropped.

use midge_analysis::TargetFeatures;
use midge_ir::{
    AttachmentKind, Attribute, Attributes, Clause, CodeModel, ComdatSelection, Convention, Global,
    GlobalKind, MetadataOperand, Module, PointeeRole, SanitizerMark, SignatureId,
};

use crate::error::{Refusal, quoted};
use crate::target::Target;

/// The distance between the probes of a large frame.
const PROBE_INTERVAL: u64 = 4096;

fn is_honoured(attribute: Attribute) -> bool {
    use Attribute::*;
    match attribute {
        // The back end acts on these.
        Cold | NoBuiltin | NoControlFlowCheck | NoExtend | NonLazyBind | NoRedZone | NoReturn | NoUnwind
        | ReturnsTwice | SignExtend | StackProtect | StackProtectRequired | StackProtectStrong
        | ZeroExtend => true,
        // Promises, which any code may ignore.
        AllocatedAlignment
        | AllocatedPointer
        | Builtin
        | DeadOnReturn
        | DeadOnUnwind
        | ImmediateArgument
        | MustProgress
        | NoAlias
        | NoCallback
        | NoCreateUndefOrPoison
        | NoDivergenceSource
        | NoFree
        | NonNull
        | NoRecurse
        | NoSync
        | NoUndef
        | ReadNone
        | ReadOnly
        | Returned
        | Speculatable
        | WillReturn
        | Writable
        | WriteOnly => true,
        // Hints, and limits on transformations that the back end does not make.
        AlwaysInline
        | Convergent
        | CoroutineElideSafe
        | CoroutineOnlyDestroyWhenComplete
        | DisableSanitizerInstrumentation
        | Hot
        | InlineHint
        | MinSize
        | NoDuplicate
        | NoInline
        | NoMerge
        | NoOutline
        | NoProfile
        | NoSanitizeBounds
        | NoSanitizeCoverage
        | NullPointerIsValid
        | OptimizeDebug
        | OptimizeFuzzing
        | OptimizeNone
        | OptimizeSize
        | SkipProfile
        | StrictFloat => true,
        HybridPatchable
        | InRegister
        | JumpTable
        | Naked
        | Nest
        | NoImplicitFloat
        | PresplitCoroutine
        | ReturnThunkExtern
        | SafeStack
        | SanitizeAddress
        | SanitizeAllocToken
        | SanitizeHardwareAddress
        | SanitizeMemory
        | SanitizeMemoryTag
        | SanitizeNumericalStability
        | SanitizeRealtime
        | SanitizeRealtimeBlocking
        | SanitizeThread
        | SanitizeType
        | ShadowCallStack
        | SpeculativeLoadHardening
        | SwiftAsync
        | SwiftError
        | SwiftSelf => false,
    }
}

fn is_string_honoured(key: &[u8], value: &[u8]) -> bool {
    match key {
        // The back end acts on these, or always does what they ask.
        b"target-features"
        | b"stack-protector-buffer-size"
        | b"no-jump-tables"
        | b"frame-pointer"
        | b"disable-tail-calls"
        | b"no-builtins"
        | b"no-realign-stack" => true,
        b"instrument-function-entry"
        | b"instrument-function-entry-inlined"
        | b"instrument-function-exit"
        | b"instrument-function-exit-inlined" => Hook::called(value).is_some(),
        b"probe-stack" => value == b"inline-asm",
        b"stack-probe-size" => number(value).is_some_and(|size| size >= PROBE_INTERVAL),
        // Permissions and preferences.
        b"target-cpu"
        | b"tune-cpu"
        | b"min-legal-vector-width"
        | b"prefer-vector-width"
        | b"no-trapping-math"
        | b"less-precise-fpmad"
        | b"reciprocal-estimates"
        | b"denormal-fp-math"
        | b"denormal-fp-math-f32"
        | b"no-infs-fp-math"
        | b"no-nans-fp-math"
        | b"no-signed-zeros-fp-math"
        | b"approx-func-fp-math"
        | b"unsafe-fp-math" => true,
        // For optimisers, debuggers and warnings.
        b"alloc-family"
        | b"alloc-variant-zeroed"
        | b"modular-format"
        | b"thunk"
        | b"no-inline-line-tables"
        | b"profile-sample-accurate"
        | b"use-sample-profile"
        | b"sample-profile-suffix-elision-policy"
        | b"vector-function-abi-variant"
        | b"dontcall-warn"
        | b"warn-stack-size" => true,
        b"use-soft-float" => value == b"false",
        b"zero-call-used-regs" => value == b"skip",
        b"patchable-function-entry" | b"patchable-function-prefix" => value == b"0",
        _ => key.starts_with(b"no-builtin-") || key.starts_with(b"midge."),
    }
}

fn is_flag_honoured(name: &[u8], value: &MetadataOperand) -> bool {
    let (number, text) = match value {
        MetadataOperand::Constant(constant) => (constant.as_int().and_then(|int| int.to_u64()), &[][..]),
        MetadataOperand::String(text) => (None, &**text),
        MetadataOperand::Null | MetadataOperand::Node(_) => (None, &[][..]),
    };
    match name {
        // The back end acts on these, or always does what they ask.
        b"PIC Level"
        | b"PIE Level"
        | b"SemanticInterposition"
        | b"RtLibUseGOT"
        | b"uwtable"
        | b"frame-pointer"
        | b"cf-protection-branch"
        | b"cf-protection-return" => true,
        b"probe-stack" => is_string_honoured(name, text),
        b"stack-probe-size" => number >= Some(PROBE_INTERVAL),
        b"stack-protector-guard" => text == b"tls",
        // Front ends may state that these are off.
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => {
            number == Some(0)
        }
        _ if name.starts_with(b"sign-return-address") || name.starts_with(b"ptrauth-") => number == Some(0),
        // LLVM's number for the small model.
        b"Code Model" => number == Some(1),
        // Permissions and preferences.
        b"direct-access-external-data" | b"SkipRaxSetup" | b"Large Data Threshold" | b"MaxTLSAlign" => true,
        // For optimisers, linkers' optimisers and debuggers.
        b"wchar_size"
        | b"openmp"
        | b"EnableSplitLTOUnit"
        | b"ThinLTO"
        | b"UnifiedLTO"
        | b"LTOPostLink"
        | b"Virtual Function Elim"
        | b"ProfileSummary"
        | b"CG Profile"
        | b"Dwarf Version"
        | b"DWARF64"
        | b"Debug Info Version"
        | b"debug-info-assignment-tracking" => true,
        _ => name.starts_with(b"midge."),
    }
}

/// The metadata of a global that changes its code or its section. Any other may be dropped.
const BINDING_METADATA: &[&[u8]] = &[
    b"absolute_symbol",
    b"associated",
    b"exclude",
    b"func_sanitize",
    b"implicit.ref",
    b"kcfi_type",
    b"pcsections",
];

/// A function that is called when another is entered or left.
#[derive(Clone, Copy)]
pub(crate) struct Hook {
    pub name: &'static str,
    /// Whether it is given the other function's address and its return address.
    pub takes_addresses: bool,
}

impl Hook {
    /// The hook of this name. What any other would expect is unknown.
    pub fn called(name: &[u8]) -> Option<Self> {
        const KNOWN: [Hook; 4] = [
            Hook { name: "__cyg_profile_func_enter", takes_addresses: true },
            Hook { name: "__cyg_profile_func_exit", takes_addresses: true },
            Hook { name: "__cyg_profile_func_enter_bare", takes_addresses: false },
            Hook { name: "mcount", takes_addresses: false },
        ];
        KNOWN.into_iter().find(|hook| hook.name.as_bytes() == name)
    }
}

/// The number that the value of a string attribute spells.
pub(crate) fn number(value: &[u8]) -> Option<u64> {
    str::from_utf8(value).ok()?.parse().ok()
}

/// What `module` as a whole asks for and cannot have.
pub(crate) fn of_module(module: &Module) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    if module.assembly.iter().any(|line| !line.is_empty()) {
        refusals.push(Refusal("module-level assembly".into()));
    }
    for (list, nodes) in &module.metadata.named {
        match &**list {
            b"llvm.commandline" | b"llvm.linker.options" | b"llvm.dependent-libraries"
                if !nodes.is_empty() =>
            {
                refusals.push(Refusal(format!("the list {}", quoted(list))));
            }
            // This asks LLVM for gcov's counters, and stays when they have been added.
            b"llvm.gcov" if module.find_global(b"__llvm_gcov_init").is_none() => {
                refusals.push(Refusal("coverage for gcov (`llvm.gcov`)".into()));
            }
            b"llvm.module.flags" => refusals.extend(nodes.iter().filter_map(|&node| {
                let [_, MetadataOperand::String(name), value] = module.metadata.operands(node)? else {
                    return None;
                };
                (!is_flag_honoured(name, value)).then(|| Refusal(format!("the module flag {}", quoted(name))))
            })),
            _ => {}
        }
    }
    refusals
}

/// Adds what the properties of `global` ask for and cannot have.
pub(crate) fn of_global(module: &Module, global: Global, refusals: &mut Vec<Refusal>) {
    let data = &module.globals[global];
    let mut refuse = |feature: String| refusals.push(Refusal(feature));
    if let GlobalKind::Function { prefix, prologue, .. } = &data.kind
        && (prefix.is_some() || prologue.is_some())
    {
        refuse("prefix or prologue data".into());
    }
    for clause in &data.clauses {
        match clause {
            Clause::CodeModel(CodeModel::Small)
            | Clause::Sanitizer(SanitizerMark::NoAddress | SanitizerMark::NoHardwareAddress) => {}
            &Clause::Attributes(id) => {
                module.attributes[id].strings.iter().for_each(|(key, _)| refuse(quoted(key)));
            }
            _ => refuse(format!("the property `{}`", clause.keyword())),
        }
    }
    for &(kind, _) in &module.metadata.attachments[data.attachments] {
        if let AttachmentKind::Other(name) = kind
            && BINDING_METADATA.contains(&&*module.symbols[name])
        {
            refuse(format!("the metadata {}", quoted(&module.symbols[name])));
        }
    }
    if let Some(selection) = data.comdat.map(|comdat| module.comdats[comdat].selection)
        && !matches!(selection, ComdatSelection::Any | ComdatSelection::NoDeduplicate)
    {
        refuse(format!("the comdat selection `{}`", selection.keyword()));
    }
}

/// Adds what the `signature` of a definition or a call asks for and cannot have.
pub(crate) fn of_signature(
    module: &Module,
    target: &dyn Target,
    signature: SignatureId,
    refusals: &mut Vec<Refusal>,
) {
    let attributes = module.function_attributes(signature);
    of_attributes(attributes, refusals);
    for (feature, is_on) in TargetFeatures::listed(attributes) {
        if if is_on { !target.is_extension(feature) } else { target.is_baseline(feature) }
            && TargetFeatures::listed(attributes).rfind(|&(other, _)| other == feature)
                == Some((feature, is_on))
        {
            let sign = if is_on { '+' } else { '-' };
            refusals.push(Refusal(format!("the target feature `{sign}{}`", feature.escape_ascii())));
        }
    }
    let bundles = module.signatures[signature].bundles.iter();
    refusals.extend(bundles.map(|(tag, _)| Refusal(format!("the operand bundle {}", quoted(tag)))));
    of_passing(module, target, signature, refusals);
}

/// Adds what a callee that is declared with `signature` asks of its callers and cannot have.
pub(crate) fn of_callee(
    module: &Module,
    target: &dyn Target,
    signature: SignatureId,
    refusals: &mut Vec<Refusal>,
) {
    if let Some(message) = module.function_attributes(signature).string("dontcall-error") {
        refusals.push(Refusal(format!("a call of a function marked `dontcall-error` ({})", quoted(message))));
    }
    of_passing(module, target, signature, refusals);
}

pub(crate) fn of_convention(convention: Convention) -> Refusal {
    Refusal(format!("the calling convention `{convention}`"))
}

fn of_passing(module: &Module, target: &dyn Target, signature: SignatureId, refusals: &mut Vec<Refusal>) {
    let signature = &module.signatures[signature];
    if target.convention(signature.convention).is_none() {
        refusals.push(of_convention(signature.convention));
    }
    for attributes in signature.params.iter().chain([&signature.result]).map(|&id| &module.attributes[id]) {
        match attributes.stack_align {
            Some(_) if target.aligns_arguments_as_stated() => {
                of_attributes(&Attributes { stack_align: None, ..attributes.clone() }, refusals)
            }
            _ => of_attributes(attributes, refusals),
        }
    }
}

/// Adds what `attributes` ask for and cannot have.
pub(crate) fn of_attributes(attributes: &Attributes, refusals: &mut Vec<Refusal>) {
    // Every field is named, so that a new one has to be judged here. Those that are ignored are promises.
    let Attributes {
        flags,
        pointee,
        stack_align,
        strings,
        unwind_table: _,
        memory: _,
        align: _,
        dereferenceable: _,
        dereferenceable_or_null: _,
        range: _,
        captures: _,
        excluded_classes: _,
        initializes: _,
        alloc_kind: _,
        alloc_size: _,
        vscale_range: _,
    } = attributes;
    let mut refuse = |name: &[u8]| refusals.push(Refusal(quoted(name)));
    flags.iter().filter(|&flag| !is_honoured(flag)).for_each(|flag| refuse(flag.keyword().as_bytes()));
    strings.iter().filter(|(key, value)| !is_string_honoured(key, value)).for_each(|(key, _)| refuse(key));
    if stack_align.is_some() {
        refuse(b"alignstack");
    }
    use PointeeRole::*;
    match pointee {
        None | Some((ByValue | ByReference | StructReturn | ElementType, _)) => {}
        Some((role @ (InAlloca | Preallocated), _)) => refuse(role.keyword().as_bytes()),
    }
}
