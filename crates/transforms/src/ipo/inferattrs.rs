//! Library function attributes: states on the declarations of C library functions what the standard says that they do.
//!
//! A front end declares `strlen` as it would any function. With its effects among its attributes, every analysis
//! sees that it only reads its argument. Where the module may not be changed, the same is stated on each call.
//!
//! Time: O(globals), or O(instructions) for the calls. Changes nothing but attributes.

use midge_analysis::{Capture, ParamEffects};
use midge_ir::LibraryEffects::{Any, Computes, Heap, Reads, Writes, WritesOrAborts};
use midge_ir::{
    AllocKind, Attribute, Function, Global, GlobalKind, LibraryFunction, MemoryEffects, Module, Op, Region,
    Signature, SignatureId, Touch,
};

use crate::Changed;

/// Runs the pass on a module's declarations.
pub fn run(module: &mut Module) {
    module.globals.keys().for_each(|global| run_on(module, global));
}

/// Runs the pass on one global.
pub fn run_on(module: &mut Module, global: Global) {
    if let Some(function) = LibraryFunction::declared_by(module, global)
        && let Some(described) = module.globals[global].signature().map(|old| describe(module, old, function))
        && let GlobalKind::Function { signature, .. } = &mut module.globals[global].kind
    {
        *signature = described;
        module.assumed_library.push(global);
    }
}

/// States on each of the calls that `function` makes to the library what [`run`] would on its declaration.
pub fn run_on_calls(function: &mut Function, module: &Module) -> Changed {
    let mut changed = Changed::No;
    for call in function.values() {
        let mut op = *function.op(call);
        if let Op::Call { callee, signature, .. } = &mut op
            && let Some(global) = function.as_global(*callee)
            && let Some(library) = LibraryFunction::declared_by(module, global)
            && let (site, Some(declared)) =
                (&module.signatures[*signature], module.globals[global].signature())
            && site.ty == module.signatures[declared].ty
            && site.bundles.is_empty()
        {
            *signature = describe(module, *signature, library);
            changed |= Changed::when(op != *function.op(call));
            function.set_op(call, op);
        }
    }
    changed
}

fn describe(module: &Module, signature: SignatureId, library: LibraryFunction) -> SignatureId {
    let (old, effects) = (&module.signatures[signature], library.effects);
    let only = |region, touch| MemoryEffects::NONE.with(region, touch);
    let memory = match effects {
        Reads => only(Region::Arguments, Touch::READ),
        Writes => only(Region::Arguments, Touch::all()),
        WritesOrAborts => only(Region::Arguments, Touch::all()).with(Region::Inaccessible, Touch::all()),
        Computes => only(Region::Errno, Touch::WRITE),
        Any => MemoryEffects::ANY,
        Heap(kind) => {
            let arguments = if kind.contains(AllocKind::ALLOC) { Touch::empty() } else { Touch::all() };
            only(Region::Inaccessible, Touch::all())
                .with(Region::Arguments, arguments)
                .with(Region::Errno, Touch::WRITE)
        }
    };
    let function = module.edit_attributes(old.function, |set| {
        set.memory = set.memory & memory;
        set.flags.insert(Attribute::NoUnwind);
        if !matches!(effects, Any | WritesOrAborts) {
            set.flags.insert(Attribute::WillReturn);
        }
        if let (Heap(kind), None) = (effects, set.string("alloc-family")) {
            set.alloc_kind = kind;
            set.set_string("alloc-family", Some(b"malloc"));
        }
    });
    let result = module.edit_attributes(old.result, |set| {
        if matches!(effects, Heap(kind) if kind != AllocKind::FREE) {
            set.flags.insert(Attribute::NoAlias);
        }
    });
    let param = |(index, touch): (usize, Option<Touch>)| {
        module.edit_attributes(old.param(index), |set| {
            if let Some(touch) = touch {
                ParamEffects { touch, capture: Capture::None }.state(set, memory.on(Region::Arguments));
                if matches!(effects, Heap(_)) {
                    set.flags.insert(Attribute::AllocatedPointer);
                }
            }
        })
    };
    let variable_arguments = old.params.iter().copied().skip(library.uncaptured_params().count());
    let params = library.uncaptured_params().enumerate().map(param).chain(variable_arguments).collect();
    module.signatures.intern(Signature { function, result, params, ..old.clone() })
}
