//! The globals that finished bodies turn out to need: tables, strings and library functions.

use midge_ir::{
    Constant, Global, GlobalData, GlobalKind, LibraryFunction, Linkage, Module, Name, Signature, SignatureId,
    UnnamedAddress,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the name of a new constant starts with. A number follows.
const PREFIX: &str = "constant.";

/// Adds globals to a module, each once. Their order and names follow the order of the requests.
pub struct NewGlobals<'a> {
    module: &'a mut Module,
    constants: FxHashMap<Constant, Global>,
    functions: FxHashMap<&'static str, Global>,
    /// The names with the prefix that the module had before, once they have been looked for.
    taken: Option<FxHashSet<Name>>,
    next_number: u64,
}

impl<'a> NewGlobals<'a> {
    /// Has added nothing to `module` yet.
    pub fn new(module: &'a mut Module) -> Self {
        Self {
            module,
            constants: FxHashMap::default(),
            functions: FxHashMap::default(),
            taken: None,
            next_number: 0,
        }
    }

    /// The module.
    pub fn module(&self) -> &Module {
        self.module
    }

    /// The address of a private constant that holds `contents`.
    pub fn constant(&mut self, contents: Constant) -> Constant {
        let global = self.constants.get(&contents).copied().unwrap_or_else(|| {
            let (ty, initializer) = (contents.ty, Some(contents.clone()));
            let kind =
                GlobalKind::Variable { ty, initializer, constant: true, externally_initialized: false };
            let data = GlobalData {
                linkage: Linkage::Private,
                unnamed_address: Some(UnnamedAddress::Everywhere),
                dso_local: true,
                align: Some(self.module.types.align(ty)),
                ..GlobalData::new(self.fresh_name(), kind)
            };
            *self.constants.entry(contents).or_insert(self.module.globals.push(data))
        });
        self.module.address_of(global)
    }

    fn fresh_name(&mut self) -> Name {
        let names = self.module.globals.values().map(|data| &data.name);
        let has_prefix = |name: &&Name| name.bytes().starts_with(PREFIX.as_bytes());
        let taken = self.taken.get_or_insert_with(|| names.filter(has_prefix).cloned().collect());
        loop {
            let name = Name::Text(format!("{PREFIX}{}", self.next_number).as_bytes().into());
            self.next_number += 1;
            if !taken.contains(&name) {
                return name;
            }
        }
    }

    /// The address and signature of the C library's function `name`, unless the module means something else by it.
    pub(crate) fn function(&mut self, name: &'static str) -> Option<(Constant, SignatureId)> {
        let module = &mut *self.module;
        let standard = LibraryFunction::named(name.as_bytes())?.signature(module);
        let global = *self.functions.entry(name).or_insert_with(|| {
            module
                .find_global(name.as_bytes())
                .unwrap_or_else(|| module.declare_function(name.as_bytes(), standard))
        });
        LibraryFunction::declared_by(module, global)?;
        module.assumed_library.push(global);
        let params = module.signatures[module.globals[global].signature()?].params.clone();
        let site = Signature { params, ..module.signatures[standard].clone() };
        Some((module.address_of(global), module.signatures.intern(site)))
    }
}
