//! What is said of a module beside its code: who made it, and the warnings that Cranelift does not give.

use midge_ir::{Function, Global, MetadataOperand, Module, Op};

/// Adds midge to the programs that `module` names as its makers, which go to the section `.comment`. A module that names
/// none, as after `-fno-ident`, is left so.
pub fn identify(module: &mut Module) {
    let metadata = &mut module.metadata;
    let Some(list) = metadata.named.iter().position(|(name, _)| **name == *b"llvm.ident") else { return };
    let own = MetadataOperand::String(concat!("midge ", env!("CARGO_PKG_VERSION")).as_bytes().into());
    let own = metadata.add_tuple([own].into());
    let mut makers = std::mem::take(&mut metadata.named[list].1);
    makers.push(own);
    // A merged module names its compiler once for each source.
    let mut seen = rustc_hash::FxHashSet::default();
    makers.retain(|&node| match metadata.operands(node) {
        Some([MetadataOperand::String(name)]) => seen.insert(name.clone()),
        _ => true,
    });
    metadata.named[list].1 = makers;
}

/// A warning for each call of a function with C's `warning` attribute, in the bodies that are `wanted`.
pub fn warn_of_calls(module: &Module, is_wanted: impl Fn(Global) -> bool) -> Vec<String> {
    let message_of = |global: Global| {
        module.function_attributes(module.globals[global].signature()?).string("dontcall-warn")
    };
    if !module.globals.keys().any(|global| message_of(global).is_some()) {
        return Vec::new();
    }
    let warning_at = |body: &Function, inst| {
        let Op::Call { callee, .. } = *body.op(inst) else { return None };
        let callee = body.as_global(callee)?;
        let [caller, name] = [body.global(), callee].map(|global| &module.globals[global].name);
        Some(format!("`{caller}` calls `{name}`: {}", String::from_utf8_lossy(message_of(callee)?)))
    };
    let bodies = module.functions().filter(|body| is_wanted(body.global()));
    bodies.flat_map(|body| body.instructions().filter_map(|inst| warning_at(body, inst))).collect()
}
