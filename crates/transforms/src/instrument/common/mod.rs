//! What coverage and profiling share: the counters, and a writer for the few routines that keep and store them.

mod counts;
mod routine;

use midge_analysis::intrinsic_name;
use midge_ir::{
    Access, Align, AtomicOrdering, Attribute, CallKind, Constant, ConstantKind, Flags, Function, Global,
    GlobalData, GlobalKind, Int, Linkage, MemoryEffects, Module, Moment, Name, Op, SignatureId, Type, Value,
    eval,
};

pub(super) use self::counts::{Counts, OwnCounts, is_for_known_linux};
pub(super) use self::routine::Routine;

pub(super) const COUNTER_BYTES: u64 = 8;

/// The access to a counter, which is atomic since threads share it.
pub(super) fn shared() -> Access {
    Access { ordering: Some(AtomicOrdering::Monotonic), ..Access::plain(Align::covering(COUNTER_BYTES)) }
}

/// Removes from each function and call the attributes that counters would make false: `memory` and `speculatable`.
/// Declarations lose them too, since their definitions may be instrumented in other modules.
pub(super) fn allow_counting(module: &mut Module) {
    let with_effects = |module: &Module, signature: SignatureId| {
        module.edit_function_attributes(signature, |attributes| {
            attributes.memory = MemoryEffects::ANY;
            attributes.flags.remove(Attribute::Speculatable);
        })
    };
    for global in module.globals.keys() {
        let data = &module.globals[global];
        let Some(old) = data.signature().filter(|_| !data.name.bytes().starts_with(b"llvm.")) else {
            continue;
        };
        let new = with_effects(module, old);
        if let GlobalKind::Function { signature, .. } = &mut module.globals[global].kind {
            *signature = new;
        }
    }
    module.edit_bodies(|module, bodies| {
        for function in bodies {
            function.signature = with_effects(module, function.signature);
            for inst in function.values() {
                let mut op = *function.op(inst);
                if let Op::Call { callee, signature, .. } = &mut op
                    && intrinsic_name(module, function, *callee).is_none()
                {
                    *signature = with_effects(module, *signature);
                    function.set_op(inst, op);
                }
            }
        }
    });
}

pub(super) fn variable(contents: Constant) -> GlobalKind {
    let ty = contents.ty;
    GlobalKind::Variable { ty, initializer: Some(contents), constant: false, externally_initialized: false }
}

fn fresh_name(module: &Module, role: &str) -> Vec<u8> {
    let mut names = (0..).map(|number: u32| format!("midge.{role}.{number}").into_bytes());
    names.find(|name| module.find_global(name).is_none()).expect("a module has only so many names")
}

/// Adds an internal variable, which is aligned for counters.
pub(super) fn add_variable(module: &mut Module, role: &str, contents: Constant) -> Global {
    let data = GlobalData::new(Name::Text(fresh_name(module, role).into()), variable(contents));
    let align = Some(Align::covering(COUNTER_BYTES));
    module.globals.push(GlobalData { linkage: Linkage::Internal, dso_local: true, align, ..data })
}

pub(super) fn array(module: &Module, element: Type, members: Vec<Constant>) -> Constant {
    eval::aggregate(&module.types, module.types.array(element, members.len() as u64), members)
}

pub(super) fn bytes(module: &Module, bytes: &[u8]) -> Constant {
    Constant { ty: module.types.array(Type::I8, bytes.len() as u64), kind: ConstantKind::Bytes(bytes.into()) }
}

/// Has `function` run before all of the program's own constructors, or after all of its destructors.
pub(super) fn run_at(module: &mut Module, moment: Moment, function: Global) {
    let list = module.find_global(moment.list()).unwrap_or_else(|| {
        module.globals.push(GlobalData::new(Name::Text(moment.list().into()), GlobalKind::Removed))
    });
    let earlier = module.globals[list].constants().next();
    let mut entries: Vec<_> = (0..).map_while(|index| earlier?.member(&module.types, index)).collect();
    let fields = [Int::new(32, 0).into(), module.address_of(function), Constant::zero(Type::POINTER)];
    let plain = || module.types.tuple(&fields.each_ref().map(|field| field.ty));
    let ty = entries.first().map_or_else(plain, |entry| entry.ty);
    entries.push(Constant { ty, kind: ConstantKind::Aggregate(fields.into()) });
    module.globals[list].kind = variable(array(module, ty, entries));
    module.globals[list].linkage = Linkage::Appending;
}

/// The operation by which `function` calls `callee`, as if that had `signature`.
pub(super) fn call(
    module: &Module,
    function: &mut Function,
    callee: Global,
    signature: SignatureId,
    arguments: &[Value],
) -> Op {
    let (callee, operands) = (function.constant(module.address_of(callee)), function.create_list(arguments));
    Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature }
}
