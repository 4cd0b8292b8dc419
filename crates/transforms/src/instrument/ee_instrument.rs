//! Entry and exit instrumentation: makes the calls that `-finstrument-functions` asks for.
//!
//! The attributes `"instrument-function-entry"` and `"instrument-function-exit"` name hooks to call when a function
//! starts and before it returns. The calls are made before inlining, so that an inlined function reports itself too.
//! The attributes that end in `-inlined` ask for calls after inlining, which are left to the back end.
//!
//! Time: O(blocks). Preserves the control-flow graph.

use midge_ir::{Attribute, CallKind, Flags, Function, Global, Linkage, Module, Op, SignatureId, Type, Value};

use crate::edit;

const ENTRY: &str = "instrument-function-entry";
const EXIT: &str = "instrument-function-exit";

/// Whether `function` asks for a hook.
#[inline]
pub fn are_wanted(module: &Module, function: &Function) -> bool {
    let attributes = module.function_attributes(function.signature);
    attributes.string(ENTRY).is_some() || attributes.string(EXIT).is_some()
}

/// The functions that ask for a hook, and the hooks that the module already has. No body shows that those are used.
pub fn participants(module: &Module) -> Vec<Global> {
    let mut found = Vec::new();
    for (global, data) in &module.globals {
        let Some(signature) = data.signature() else { continue };
        for name in
            [ENTRY, EXIT].into_iter().filter_map(|key| module.function_attributes(signature).string(key))
        {
            found.push(global);
            found.extend(module.find_global(name));
        }
    }
    found
}

/// Runs the pass, which declares the hooks in `module` if need be.
pub fn run(function: &mut Function, module: &mut Module) {
    let attributes = module.function_attributes(function.signature);
    // A naked function has no frame to call from, and another module's may have no symbol to name it by.
    let is_excused = attributes.has(Attribute::Naked)
        || module.globals[function.global()].linkage == Linkage::AvailableExternally;
    let [entry, exit] = [ENTRY, EXIT]
        .map(|key| attributes.string(key).filter(|name| !name.is_empty() && !is_excused).map(<[u8]>::to_vec));
    if let Some(hook) = entry {
        let start =
            function.insts(function.entry()).find(|&inst| !matches!(function.op(inst), Op::Alloca { .. }));
        call_hook(function, module, &hook, &[start.expect("a block has a terminator")]);
    }
    if let Some(hook) = exit {
        let ends = function.blocks().map(|block| function.terminator(block));
        let returns = ends.filter(|&end| matches!(function.op(end), Op::Return { .. }));
        // Nothing may come between a `musttail` call and its return.
        let is_last_call =
            |&inst: &Value| matches!(function.op(inst), Op::Call { kind: CallKind::MustTail, .. });
        let exits: Vec<_> =
            returns.map(|end| function.previous_inst(end).filter(is_last_call).unwrap_or(end)).collect();
        call_hook(function, module, &hook, &exits);
    }
    function.signature = module.edit_function_attributes(function.signature, |attributes| {
        [ENTRY, EXIT].into_iter().for_each(|key| attributes.set_string(key, None));
    });
}

/// Calls the hook `name` before each of `anchors`.
fn call_hook(function: &mut Function, module: &mut Module, name: &[u8], anchors: &[Value]) {
    let own = module.address_of(function.global());
    // GCC's hooks are given the function and the address that it will return to. Those like `mcount` get nothing.
    let finder = matches!(name, b"__cyg_profile_func_enter" | b"__cyg_profile_func_exit")
        .then(|| declare(module, b"llvm.returnaddress", Type::POINTER, &[Type::I32]));
    let params = if finder.is_some() { &[own.ty, Type::POINTER][..] } else { &[] };
    let hook = declare(module, name, Type::VOID, params);
    for &anchor in anchors {
        let mut arguments = Vec::new();
        if let Some(finder) = finder {
            let level = function.zero(Type::I32);
            arguments =
                vec![function.constant(own.clone()), call(function, module, anchor, finder, &[level])];
        }
        call(function, module, anchor, hook, &arguments);
    }
}

/// The function called `name`, and the signature with which to call it.
fn declare(module: &mut Module, name: &[u8], result: Type, params: &[Type]) -> (Global, SignatureId) {
    let signature = module.plain_signature(result, params);
    (module.find_global(name).unwrap_or_else(|| module.declare_function(name, signature)), signature)
}

fn call(
    function: &mut Function,
    module: &Module,
    anchor: Value,
    (callee, signature): (Global, SignatureId),
    arguments: &[Value],
) -> Value {
    let (callee, operands) = (function.constant(module.address_of(callee)), function.create_list(arguments));
    let op = Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature };
    let call = function.insert_op(anchor, op, module.function_type(signature).result);
    edit::ensure_location(function, call);
    call
}
