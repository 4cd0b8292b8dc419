//! What all the functions that are compiled together have in common.

use std::sync::OnceLock;

use midge_ir::{Attribute, EntitySet, Global, Linkage, Module, Op, TlsModel, Visibility};

use crate::chunk::{Symbol, is_bound_locally};
use crate::data::Labels;
use crate::error::Error;
use crate::reuse::CodeCache;
use crate::target::{self, Target, ThreadOffset};

/// Where the code will be placed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    ObjectFile,
    Memory,
}

/// A module, and what is decided once for all of it.
pub(crate) struct Unit<'a> {
    pub module: &'a Module,
    pub target: &'static dyn Target,
    pub labels: &'a Labels,
    pub destination: Destination,
    /// Where the code of earlier runs is.
    pub cache: Option<&'a dyn CodeCache>,
    /// Whether the places that an indirect branch may go to must be marked.
    pub marks_branch_targets: bool,
    /// Whether the module is part of a program, and not of a shared library.
    is_in_executable: bool,
    /// Whether it is said to be part of a shared library. A module without flags is neither.
    is_in_shared_library: bool,
    /// Whether `nonlazybind` holds for the routines that the back end calls of its own accord.
    binds_library_eagerly: bool,
    address_taken: OnceLock<EntitySet<Global>>,
}

impl<'a> Unit<'a> {
    pub fn new(module: &'a Module, labels: &'a Labels, destination: Destination) -> Result<Self, Error> {
        let is_set = |flag| module.flag(flag).is_some_and(|value| value != 0);
        Ok(Self {
            module,
            target: target::of(module)?,
            labels,
            destination,
            cache: None,
            marks_branch_targets: is_set("cf-protection-branch"),
            is_in_executable: is_set("PIE Level"),
            is_in_shared_library: is_set("PIC Level") && !is_set("PIE Level"),
            binds_library_eagerly: is_set("RtLibUseGOT"),
            address_taken: OnceLock::new(),
        })
    }

    /// How the code in an object file reaches the thread-local `variable`, unless that takes a call.
    pub fn thread_offset(&self, variable: Global) -> Option<ThreadOffset> {
        match self.module.globals[variable].thread_local? {
            TlsModel::LocalExec => Some(ThreadOffset::Fixed),
            TlsModel::InitialExec => Some(ThreadOffset::Loaded),
            TlsModel::GeneralDynamic | TlsModel::LocalDynamic => {
                self.is_in_executable.then_some(ThreadOffset::Loaded)
            }
        }
    }

    /// Whether a linker lets code find `global` by its distance. A shared library's exported symbols are found through the
    /// loader even if they are `dso_local`, and a hidden one is in the same library even if another file defines it.
    pub fn is_near(&self, global: Global) -> bool {
        let data = &self.module.globals[global];
        match data.visibility {
            Visibility::Hidden => data.linkage != Linkage::ExternWeak,
            Visibility::Default if !data.linkage.is_local() && self.is_in_shared_library => false,
            _ => is_bound_locally(self.module, global),
        }
    }

    /// Whether a call of `callee` must load its address from the GOT, and not go through the PLT.
    pub fn avoids_lazy_binding(&self, callee: &Symbol) -> bool {
        match *callee {
            _ if self.destination == Destination::Memory => false,
            Symbol::Global(function) => {
                self.is_declared_with(function, Attribute::NonLazyBind)
                    && !is_bound_locally(self.module, function)
                    // Only a direct call can be given a mark for its second return.
                    && !(self.marks_branch_targets && self.is_declared_to_return_twice(function))
            }
            Symbol::Library(_) => self.binds_library_eagerly,
            Symbol::Stub(_) | Symbol::Instruction(_) => false,
        }
    }

    /// Whether the declaration of `function` says that it returns twice.
    pub fn is_declared_to_return_twice(&self, function: Global) -> bool {
        self.is_declared_with(function, Attribute::ReturnsTwice)
    }

    fn is_declared_with(&self, function: Global, attribute: Attribute) -> bool {
        let signature = self.module.globals[function].signature();
        signature.is_some_and(|it| self.module.function_attributes(it).has(attribute))
    }

    /// Whether every call of `function` is a direct one in this module. The first answer takes a scan of the module.
    pub fn has_only_own_callers(&self, function: Global) -> bool {
        self.module.globals[function].linkage.is_local()
            && !self.address_taken.get_or_init(|| address_taken(self.module)).contains(function)
    }
}

/// The globals that are mentioned other than as a callee.
fn address_taken(module: &Module) -> EntitySet<Global> {
    let mut taken = EntitySet::new();
    let mut take = |constant: &midge_ir::Constant| constant.for_each_global(|it| _ = taken.insert(it));
    module.globals.values().flat_map(|data| data.constants()).for_each(&mut take);
    for body in module.functions() {
        let mut visit = |operand| body.as_constant(operand).iter().for_each(&mut take);
        for inst in body.blocks().flat_map(|block| body.insts(block)) {
            match *body.op(inst) {
                Op::Call { operands, .. } => body.list(operands).iter().copied().for_each(&mut visit),
                _ => body.for_each_operand(inst, &mut visit),
            }
        }
    }
    taken
}
