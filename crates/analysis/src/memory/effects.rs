//! What running an instruction may do besides giving a result.
//!
//! A call's effects are those that its own attributes and its callee's declaration both allow.

use midge_ir::{
    Attribute, AttributeFlags, BinaryOp, CallKind, ConstantKind, FuncletOp, Function, MemoryEffects, Module,
    Op, Region, SignatureId, Touch, Type, Value,
};

/// What is promised of one call.
#[derive(Clone, Copy, Debug)]
pub struct CallEffects {
    /// The attributes of the call and of its callee together.
    pub flags: AttributeFlags,
    /// What it may do to memory.
    pub memory: MemoryEffects,
}

impl CallEffects {
    /// The effects of a call to `callee` with the call site's `signature`.
    #[inline]
    pub fn of(module: &Module, function: &Function, callee: Value, signature: SignatureId) -> Self {
        let site = &module.signatures[signature];
        let attributes = &module.attributes[site.function];
        let mut effects = Self { flags: attributes.flags, memory: attributes.memory };
        let callee = function.resolve(callee);
        if let Some(global) = function.as_global(callee) {
            let data = &module.globals[global];
            // This is `__builtin_setjmp`, whose attributes do not say so.
            if data.name.bytes() == b"llvm.eh.sjlj.setjmp" {
                effects.flags.insert(Attribute::ReturnsTwice);
            }
            if let Some(declared) = data.signature().map(|signature| module.function_attributes(signature)) {
                effects.flags = effects.flags | declared.flags;
                // A bundle may touch memory on the callee's behalf.
                if site.bundles.is_empty() {
                    effects.memory = effects.memory & declared.memory;
                }
            }
        } else if is_assembly_that_cannot_unwind(function, callee) {
            effects.flags.insert(Attribute::NoUnwind);
        }
        effects
    }

    /// The effects of `inst`, if it is a call.
    #[inline]
    pub fn of_inst(module: &Module, function: &Function, inst: Value) -> Option<Self> {
        let Op::Call { callee, signature, .. } = *function.op(inst) else { return None };
        Some(Self::of(module, function, callee, signature))
    }

    /// Whether the call may unwind.
    #[inline]
    pub fn may_throw(self) -> bool {
        !self.flags.has(Attribute::NoUnwind)
    }

    /// Whether it may write memory that the module can read.
    #[inline]
    pub fn writes_visibly(self) -> bool {
        self.memory.with(Region::Inaccessible, Touch::empty()).writes()
    }

    /// Whether nothing but its result shows that it ran.
    #[inline]
    pub fn is_unobservable(self) -> bool {
        !self.memory.writes() && !self.may_throw() && self.flags.has(Attribute::WillReturn)
    }
}

fn is_assembly_that_cannot_unwind(function: &Function, callee: Value) -> bool {
    let Op::Constant(id) = *function.op(callee) else { return false };
    matches!(&function.constant_data(id).kind, ConstantKind::Assembly(assembly) if !assembly.may_unwind)
}

/// The name of the intrinsic that `callee` is, after `llvm.`.
#[inline]
pub fn intrinsic_name<'a>(module: &'a Module, function: &Function, callee: Value) -> Option<&'a [u8]> {
    module.globals[function.as_global(callee)?].name.bytes().strip_prefix(b"llvm.")
}

/// Whether `inst` is a volatile `memcpy`, `memmove` or `memset`. Its attributes are those of an ordinary one.
#[inline]
pub(crate) fn is_volatile_call(module: &Module, function: &Function, inst: Value) -> bool {
    let Op::Call { callee, operands, .. } = *function.op(inst) else { return false };
    matches!(*function.list(operands), [_, _, _, volatile] if function.as_u64(volatile) == Some(1))
        && intrinsic_name(module, function, callee).is_some_and(|name| name.starts_with(b"mem"))
}

/// Whether a call promises `attribute` of its argument number `index`.
pub fn argument_has(
    module: &Module,
    function: &Function,
    call: Value,
    index: usize,
    attribute: Attribute,
) -> bool {
    let Op::Call { callee, signature, .. } = *function.op(call) else { return false };
    let declared = function.as_global(callee).and_then(|global| module.globals[global].signature());
    let has = |signature| module.param_attributes(signature, index).has(attribute);
    has(signature) || declared.is_some_and(has)
}

/// Whether `inst` is a call that may return twice, as one of `setjmp` does.
#[inline]
pub fn returns_twice(module: &Module, function: &Function, inst: Value) -> bool {
    CallEffects::of_inst(module, function, inst)
        .is_some_and(|effects| effects.flags.has(Attribute::ReturnsTwice))
}

/// Whether `inst` may be deleted if nothing uses its result.
#[inline]
pub fn is_removable(module: &Module, function: &Function, inst: Value) -> bool {
    match *function.op(inst) {
        Op::Phi { .. } | Op::Alloca { .. } | Op::StackSave => true,
        Op::Load { access, .. } => access.is_plain(),
        Op::Call { kind: CallKind::Plain | CallKind::Tail | CallKind::NoTail, callee, signature, .. } => {
            CallEffects::of(module, function, callee, signature).is_unobservable()
        }
        ref op => op.is_pure(),
    }
}

/// Whether `inst` may change what a later load reads, by a write of its own or by synchronising with another thread.
#[inline]
pub fn may_write(module: &Module, function: &Function, inst: Value) -> bool {
    match *function.op(inst) {
        Op::Store { .. }
        | Op::Copy { .. }
        | Op::Fill { .. }
        | Op::Lifetime { .. }
        | Op::StackRestore { .. } => true,
        Op::Atomic { .. } | Op::CompareExchange { .. } | Op::Fence { .. } | Op::NextArgument { .. } => true,
        Op::Funclet { .. } => true,
        Op::Load { access, .. } => !access.is_plain(),
        Op::Call { callee, signature, .. } => {
            CallEffects::of(module, function, callee, signature).writes_visibly()
        }
        _ => false,
    }
}

/// Whether an exception may leave the function at `inst`.
#[inline]
pub fn may_unwind_out(module: &Module, function: &Function, inst: Value) -> bool {
    match *function.op(inst) {
        Op::Resume { .. } | Op::Funclet { op: FuncletOp::CleanupReturn | FuncletOp::CatchSwitch, .. } => true,
        // The search for a handler passes a landing pad by unless it catches everything, even if its cleanup never resumes.
        Op::LandingPad { clauses, .. } => {
            let catches_all =
                |&clause: &Value| *function.op(clause) == Op::Zero && function.ty(clause).is_pointer();
            let forbids_all = |&clause: &Value| module.types.member_count(function.ty(clause)) == Some(0);
            !function.list(clauses).iter().any(|clause| catches_all(clause) || forbids_all(clause))
        }
        Op::Call { kind: CallKind::Invoke, .. } => false,
        Op::Call { callee, signature, .. } => {
            CallEffects::of(module, function, callee, signature).may_throw()
        }
        _ => false,
    }
}

/// Whether `inst` may run where it otherwise would not have: it is pure, and its behaviour is always defined.
#[inline]
pub fn is_speculatable(function: &Function, inst: Value) -> bool {
    match *function.op(inst) {
        Op::Binary { op, rhs, .. } if op.is_division() => function.as_int(rhs).is_some_and(|divisor| {
            !divisor.is_zero() && (matches!(op, BinaryOp::UDiv | BinaryOp::URem) || !divisor.is_all_ones())
        }),
        // A collector would be shown the member, which may be a valid pointer only under the guard.
        Op::InsertValue { element, .. } if function.ty(element) == Type::MANAGED => false,
        ref op => op.is_pure(),
    }
}
