//! The builder of a module: its names, its functions, and what its checks call when they fail.

use midge_ir::{
    Attribute, Compound, EntityRef, Function, Global, GlobalData, GlobalKind, LibraryFunction, Linkage,
    Module, Name, Node, SignatureId, Text, Type, Visibility,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::Interface;
use crate::debug::SourceFile;
use crate::layouts::Layout;
use crate::{Error, FunctionBuilder, Prototype, Result};

/// Builds a module.
///
/// Functions and statics are visible to the linker unless they are [hidden](Self::hide). One that is only declared
/// comes from elsewhere, such as the C library.
pub struct ModuleBuilder {
    pub(crate) module: Module,
    /// The first `indexed` globals by name. Others may be added to the module behind the builder's back.
    names: FxHashMap<Text, Global>,
    indexed: usize,
    /// What each function that was declared from a prototype takes and gives.
    pub(crate) interfaces: FxHashMap<Global, Interface>,
    pub(crate) layouts: FxHashMap<Type, Layout>,
    pub(crate) struct_names: FxHashSet<Text>,
    pub(crate) strings: FxHashMap<Vec<u8>, Global>,
    handlers: [Option<Global>; 2],
    pub(crate) source_file: Option<SourceFile>,
    /// The debug node of each type that has been described.
    pub(crate) descriptions: FxHashMap<Type, Node>,
    pub(crate) exception_type: Type,
    /// How many bodies have been started.
    builders: u32,
}

/// A check that the builder makes at run time.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Check {
    /// That a checked variable has been assigned. The handler gets a pointer to its name.
    Assigned,
    /// That an index is in bounds. The handler gets the index and the length, as [words](ModuleBuilder::word).
    InBounds,
}

impl ModuleBuilder {
    /// A builder that adds to `module`, which may hold a runtime library or have another data layout.
    pub fn new(module: Module) -> Self {
        let struct_names = module.types.compounds().filter_map(|(_, compound)| match compound {
            Compound::Struct(shape) => Some(shape.name.as_ref()?.bytes().into()),
            _ => None,
        });
        let mut builder = Self {
            struct_names: struct_names.collect(),
            descriptions: FxHashMap::default(),
            exception_type: module.types.index_type(Type::POINTER),
            module,
            names: FxHashMap::default(),
            indexed: 0,
            interfaces: FxHashMap::default(),
            layouts: FxHashMap::default(),
            strings: FxHashMap::default(),
            handlers: [None; 2],
            source_file: None,
            builders: 0,
        };
        builder.adopt_types();
        builder
    }

    /// The module so far.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The module so far, for what the builder cannot say. Do not remove or rename its globals.
    pub fn module_mut(&mut self) -> &mut Module {
        &mut self.module
    }

    /// The module.
    pub fn into_module(self) -> Module {
        self.module
    }

    /// The function or static called `name`.
    pub fn find(&mut self, name: &str) -> Option<Global> {
        for global in (self.indexed..self.module.globals.len()).map(Global::new) {
            let data = &self.module.globals[global];
            if !matches!(data.kind, GlobalKind::Removed) {
                self.names.insert(data.name.bytes().into(), global);
            }
        }
        self.indexed = self.module.globals.len();
        self.names.get(name.as_bytes()).copied()
    }

    /// Declares a function, which can then be called. The optimiser assumes nothing of it by its name, so the host
    /// may provide any code for it.
    pub fn declare_function(&mut self, name: &str, prototype: &Prototype) -> Result<Global> {
        let (mut signature, interface) = self.lower(prototype)?;
        if LibraryFunction::named(name.as_bytes()).is_some() {
            signature =
                self.module.edit_function_attributes(signature, |own| own.flags.insert(Attribute::NoBuiltin));
        }
        let kind = GlobalKind::Function { signature, defined: false, prefix: None, prologue: None };
        let function = self.add_global(name, kind)?;
        self.interfaces.insert(function, interface);
        Ok(function)
    }

    /// Declares a [function of the C library](LibraryFunction), such as `malloc`, `sqrt` or `strlen`, with its own
    /// prototype. The optimiser knows what it does, and may fold, move or remove calls to it.
    pub fn declare_library_function(&mut self, name: &str) -> Result<Global> {
        let function =
            LibraryFunction::named(name.as_bytes()).ok_or_else(|| Error::NotInLibrary(name.into()))?;
        let signature = function.signature(&self.module);
        self.add_global(
            name,
            GlobalKind::Function { signature, defined: false, prefix: None, prologue: None },
        )
    }

    /// Starts a body for `function`.
    pub fn function(&mut self, function: Global) -> Result<FunctionBuilder<'_>> {
        let (_, interface) = self.interface_of(function)?;
        interface.params.iter().try_for_each(|param| self.check_sized(param.ty))?;
        self.builders = self.builders.wrapping_add(1);
        let id = self.builders;
        Ok(FunctionBuilder::new(self, function, interface, id))
    }

    /// Makes a finished body that of its function, in the place of any earlier one.
    pub fn define(&mut self, body: Function) {
        self.module.define(body);
    }

    /// Hides a definition from other modules, so that the optimiser knows all its uses and can remove it.
    pub fn hide(&mut self, global: Global) -> Result {
        let data = self.global(global)?;
        if data.is_declaration() {
            return Err(Error::NotDefined(data.name.to_string()));
        }
        let data = &mut self.module.globals[global];
        (data.linkage, data.visibility, data.dso_local) = (Linkage::Internal, Visibility::Default, true);
        Ok(())
    }

    /// Makes the checks that are built from now on call `handler` when they fail. If it returns, or if there is none,
    /// the program traps.
    pub fn on_failure(&mut self, check: Check, handler: Global) -> Result {
        let params = match check {
            Check::Assigned => vec![Type::POINTER],
            Check::InBounds => vec![self.word(); 2],
        };
        let (_, Interface { result, params: found }) = self.interface_of(handler)?;
        if result.ty.is_aggregate() {
            return Err(self.wrong_kind("the result of the handler", result.ty, "a scalar or nothing"));
        }
        if found.len() != params.len() {
            let callee = self.module.globals[handler].name.to_string();
            return Err(Error::ArgumentCount { callee, expected: found.len(), found: params.len() });
        }
        for (found, expected) in found.iter().zip(params) {
            self.expect_type("a parameter of the handler", found.ty, expected)?;
        }
        self.handlers[check as usize] = Some(handler);
        Ok(())
    }

    /// Sets the type of what is [thrown](FunctionBuilder::throw) and caught: a [word](Self::word), which is the default, a pointer or
    /// a managed pointer. All the code of a program must agree on it.
    pub fn set_exception_type(&mut self, ty: Type) -> Result {
        if ![self.word(), Type::POINTER, Type::MANAGED].contains(&ty) {
            return Err(self.wrong_kind("an exception", ty, "a word or a pointer"));
        }
        self.exception_type = ty;
        Ok(())
    }

    /// Whether a call with one of these signatures suits a function with the other.
    pub(crate) fn are_called_alike(&self, a: SignatureId, b: SignatureId) -> bool {
        let (module, count) = (&self.module, self.module.function_type(a).params.len());
        let interface = |id: SignatureId| (module.signatures[id].ty, module.signatures[id].convention);
        // clang does not mark the address of a copy.
        let role = |id, at| {
            Some(module.param_attributes(id, at)).filter(|it| !crate::abi::is_copy_in_frame(it))?.pointee
        };
        interface(a) == interface(b) && (0..count).all(|at| role(a, at) == role(b, at))
    }

    pub(crate) fn handler(&self, check: Check) -> Option<Global> {
        self.handlers[check as usize]
    }

    pub(crate) fn global(&self, global: Global) -> Result<&GlobalData> {
        self.module.globals.get(global).ok_or(Error::Foreign("global"))
    }

    /// The lowered signature of `function`, and what the front end sees of it.
    pub(crate) fn interface_of(&self, function: Global) -> Result<(SignatureId, Interface)> {
        let data = self.global(function)?;
        let signature = data.signature().filter(|_| !is_reserved(data.name.bytes()));
        let signature = signature.ok_or_else(|| Error::NotAFunction(data.name.to_string()))?;
        let declared = self.interfaces.get(&function).cloned();
        Ok((signature, declared.unwrap_or_else(|| Interface::as_lowered(&self.module, signature))))
    }

    pub(crate) fn add_global(&mut self, name: &str, kind: GlobalKind) -> Result<Global> {
        check_name(name)?;
        if self.find(name).is_some() {
            return Err(Error::Duplicate(name.into()));
        }
        Ok(self.module.globals.push(GlobalData::new(Name::Text(name.as_bytes().into()), kind)))
    }

    /// The function with a reserved name, which is declared when it is first needed.
    pub(crate) fn built_in(&mut self, name: &str, signature: impl FnOnce(&Module) -> SignatureId) -> Global {
        self.find(name)
            .unwrap_or_else(|| self.module.declare_function(name.as_bytes(), signature(&self.module)))
    }
}

/// An empty module for this machine.
impl Default for ModuleBuilder {
    fn default() -> Self {
        Self::new(Module::default())
    }
}

fn is_reserved(name: &[u8]) -> bool {
    name.starts_with(b"llvm.") || name.starts_with(b"midge.")
}

pub(crate) fn check_name(name: &str) -> Result {
    let is_bad = name.is_empty() || name.contains('\0') || is_reserved(name.as_bytes());
    if is_bad { Err(Error::BadName(name.into())) } else { Ok(()) }
}
