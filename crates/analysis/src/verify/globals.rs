//! What a module says of its globals: linkage, initialisers and aliases.

use midge_ir::{
    Compound, Constant, ConstantKind, Global, GlobalData, GlobalKind, Linkage, Module, SecondaryMap, Type,
    Visibility,
};

use super::calls::is_intrinsic;
use super::constants::ConstantChecker;
use super::types::{self, Class};
use super::{Check, attributes};
use crate::CallGraph;

pub(super) fn check_global(module: &Module, global: Global, constants: &mut ConstantChecker<'_>) -> Check {
    let data = &module.globals[global];
    data.constants().try_for_each(|constant| constants.check(constant))?;
    match &data.kind {
        &GlobalKind::Function { signature, defined, .. } => {
            ensure!(!defined || !is_intrinsic(module, global), "an intrinsic cannot be defined");
            attributes::check_declaration(module, global, signature)?;
        }
        GlobalKind::Variable { ty, initializer, .. } => check_variable(module, *ty, initializer.as_ref())?,
        GlobalKind::Alias { ty, target } => check_alias(module, data, *ty, target)?,
        GlobalKind::IndirectFunction { resolver, .. } => check_resolver(module, resolver)?,
        GlobalKind::Removed => return Ok(()),
    }
    Class::Pointer.expect(&module.types, "the address of a global", data.pointer_type)?;
    check_linkage(module, data)
}

/// Checks that `global` has a body just if it says so, and one with its signature.
pub(super) fn check_body_agrees(module: &Module, global: Global) -> Check {
    let stated = match module.globals[global].kind {
        GlobalKind::Function { signature, defined: true, .. } => Some((global, signature)),
        _ => None,
    };
    let actual = module.body(global).map(|body| (body.global(), body.signature));
    ensure!(stated == actual, "the declaration and the body of this function disagree");
    Ok(())
}

fn check_variable(module: &Module, ty: Type, initializer: Option<&Constant>) -> Check {
    let types = &module.types;
    Class::Data.expect(types, "a global variable", ty)?;
    ensure!(!types::is_scalable(types, ty), "a global variable cannot hold a scalable vector");
    let Some(initializer) = initializer else { return Ok(()) };
    types::expect(types, "the initializer", initializer.ty, ty)?;
    Class::Sized.expect(types, "the initializer", ty)
}

fn check_alias(module: &Module, alias: &GlobalData, ty: Type, target: &Constant) -> Check {
    if module.types.as_function(ty).is_none() {
        Class::Data.expect(&module.types, "what an alias names", ty)?;
    }
    types::expect(&module.types, "the aliasee", target.ty, alias.pointer_type)?;
    ensure!(
        matches!(target.kind, ConstantKind::Global { .. } | ConstantKind::Expression(_)),
        "an aliasee must be a global or a constant expression"
    );
    let is_foreign = |data: &GlobalData| data.linkage == Linkage::AvailableExternally;
    for global in mentions(target) {
        let data = &module.globals[global];
        ensure!(
            !data.is_declaration() && is_foreign(data) == is_foreign(alias),
            "an alias must point to a definition, which '@{}' is not",
            data.name
        );
        let is_alias = matches!(data.kind, GlobalKind::Alias { .. });
        ensure!(
            !is_alias || !module.is_interposable(global),
            "an alias cannot point to an interposable alias"
        );
    }
    Ok(())
}

fn check_resolver(module: &Module, resolver: &Constant) -> Check {
    Class::Pointer.expect(&module.types, "the resolver of an ifunc", resolver.ty)?;
    let resolves = |global| match module.globals[global].kind {
        GlobalKind::Function { signature, defined, .. } => {
            let ty = module.types.as_function(module.signatures[signature].ty);
            defined && ty.is_some_and(|ty| ty.result.is_pointer())
        }
        ref kind => matches!(kind, GlobalKind::Alias { .. }),
    };
    ensure!(
        matches!(mentions(resolver)[..], [global] if resolves(global)),
        "the resolver of an ifunc must be a defined function that returns a pointer"
    );
    Ok(())
}

fn check_linkage(module: &Module, data: &GlobalData) -> Check {
    let linkage = data.linkage.keyword();
    match (data.linkage, &data.kind) {
        (Linkage::External, _) => {}
        (Linkage::ExternWeak, _) => {
            ensure!(data.is_declaration(), "a definition cannot have '{linkage}' linkage");
        }
        _ if data.is_declaration() => fail!("a declaration cannot have '{linkage}' linkage"),
        (Linkage::Appending, kind) => {
            let is_array = |ty| matches!(module.types.compound(ty), Some(Compound::Array { .. }));
            ensure!(
                matches!(*kind, GlobalKind::Variable { ty, .. } if is_array(ty)),
                "only an array can have '{linkage}' linkage"
            );
        }
        (Linkage::Common, GlobalKind::Variable { initializer: Some(initializer), constant, .. }) => {
            ensure!(is_zero(initializer), "a '{linkage}' global must have a zero initializer");
            ensure!(
                !constant && data.comdat.is_none(),
                "a '{linkage}' global cannot be constant or in a comdat"
            );
        }
        (Linkage::Common, _) => fail!("only a variable can have '{linkage}' linkage"),
        _ => {}
    }
    if data.linkage.is_local() {
        ensure!(
            data.visibility == Visibility::Default,
            "a global with '{linkage}' linkage must have default visibility"
        );
        ensure!(
            data.dll_storage.is_none(),
            "a global with '{linkage}' linkage cannot have a DLL storage class"
        );
    }
    if let Some(comdat) = data.comdat {
        ensure!(module.comdats.is_valid(comdat), "use of a comdat of another module");
        let is_foreign = data.is_declaration() || data.linkage == Linkage::AvailableExternally;
        ensure!(!is_foreign, "a declaration cannot be in a comdat");
    }
    Ok(())
}

fn is_zero(constant: &Constant) -> bool {
    let mut zero = true;
    constant.walk(&mut |part| {
        zero &= match &part.kind {
            ConstantKind::Int(bits) | ConstantKind::Float(bits) => bits.is_zero(),
            ConstantKind::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
            kind => matches!(kind, ConstantKind::Zero | ConstantKind::Aggregate(_) | ConstantKind::Splat(_)),
        }
    });
    zero
}

fn mentions(constant: &Constant) -> Vec<Global> {
    let mut globals = Vec::new();
    constant.for_each_global(|global| globals.push(global));
    globals
}

/// An alias that leads back to itself. This is recursion, in a graph where each alias "calls" what it mentions.
pub(super) fn find_alias_cycle(module: &Module) -> Option<Global> {
    let mut targets = SecondaryMap::<Global, Vec<Global>>::new();
    for (global, data) in module.globals.iter() {
        if let GlobalKind::Alias { target, .. } = &data.kind {
            targets[global] = mentions(target);
        }
    }
    let graph = CallGraph::from_callees(module.globals.len(), |global| &targets[global]);
    targets.keys().find(|&alias| graph.is_recursive(alias))
}
