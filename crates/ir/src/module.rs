//! A module: the globals, and the tables that all functions share.

use crate::{
    AttachmentKind, AttachmentsId, Attributes, AttributesId, Comdat, ComdatData, Compound, Constant,
    ConstantKind, DataLayout, Function, FunctionType, Global, GlobalData, GlobalKind, Globals, Interner,
    Linkage, Metadata, MetadataOperand, Name, Node, PrimaryMap, SecondaryMap, Signature, SignatureId, Symbol,
    SyncScope, Text, Type, Types,
};

/// The function bodies of a module.
pub type Bodies = SecondaryMap<Global, Option<Box<Function>>>;

/// A translation unit.
///
/// A pass takes `&Module` and `&mut Function`, so bodies are taken out of [`Self::bodies`] while they are edited.
#[derive(Clone)]
pub struct Module {
    /// The types and the data layout.
    pub types: Types,
    /// The distinct sets of attributes.
    pub attributes: Interner<AttributesId, Attributes>,
    /// The distinct signatures.
    pub signatures: Interner<SignatureId, Signature>,
    /// Block labels and the names of attachment kinds.
    pub symbols: Interner<Symbol, Text>,
    /// The names of synchronisation scopes. The default scope's is empty.
    pub sync_scopes: Interner<SyncScope, Text>,
    /// The metadata.
    pub metadata: Metadata,
    /// The functions, variables and aliases.
    pub globals: Globals,
    /// The bodies of the functions that are defined.
    pub bodies: Bodies,
    /// The comdats.
    pub comdats: PrimaryMap<Comdat, ComdatData>,
    /// The name of the source file.
    pub source_filename: Option<Text>,
    /// The target triple.
    pub triple: Option<Text>,
    /// The lines of module-level assembly.
    pub assembly: Vec<Text>,
    /// The declarations that the optimiser has taken for the C library's functions. Some may since have been removed.
    /// Like types, they can be added while the module is shared.
    pub assumed_library: boxcar::Vec<Global>,
}

impl Module {
    /// An empty module.
    pub fn new(layout: DataLayout) -> Self {
        Self {
            types: Types::new(layout),
            attributes: Interner::starting_with(Attributes::default()),
            signatures: Interner::default(),
            symbols: Interner::default(),
            sync_scopes: Interner::starting_with(Text::default()),
            metadata: Metadata::default(),
            globals: Globals::default(),
            bodies: Bodies::new(),
            comdats: PrimaryMap::new(),
            source_filename: None,
            triple: None,
            assembly: Vec::new(),
            assumed_library: boxcar::Vec::new(),
        }
    }

    /// A signature with the C convention and no attributes.
    pub fn plain_signature(&self, result: Type, params: &[Type]) -> SignatureId {
        let ty = FunctionType { result, params: params.into(), variadic: false };
        self.signatures.intern(Signature::plain(self.types.intern(Compound::Function(ty))))
    }

    /// The parameter and result types of `signature`.
    #[inline]
    pub fn function_type(&self, signature: SignatureId) -> &FunctionType {
        self.types.as_function(self.signatures[signature].ty).expect("a signature has a function type")
    }

    /// The attributes that `signature` gives the function or call as a whole.
    #[inline]
    pub fn function_attributes(&self, signature: SignatureId) -> &Attributes {
        &self.attributes[self.signatures[signature].function]
    }

    /// The attributes that `signature` gives parameter number `index`.
    #[inline]
    pub fn param_attributes(&self, signature: SignatureId, index: usize) -> &Attributes {
        &self.attributes[self.signatures[signature].param(index)]
    }

    /// `signature`, with the attributes of the function as a whole changed by `edit`.
    pub fn edit_function_attributes(
        &self,
        signature: SignatureId,
        edit: impl FnOnce(&mut Attributes),
    ) -> SignatureId {
        let old = &self.signatures[signature];
        self.signatures
            .intern(Signature { function: self.edit_attributes(old.function, edit), ..old.clone() })
    }

    /// The set `id`, changed by `edit`.
    pub fn edit_attributes(&self, id: AttributesId, edit: impl FnOnce(&mut Attributes)) -> AttributesId {
        let mut attributes = self.attributes[id].clone();
        edit(&mut attributes);
        if attributes == self.attributes[id] { id } else { self.attributes.intern(attributes) }
    }

    /// Adds an external function without a body.
    pub fn declare_function(&mut self, name: &[u8], signature: SignatureId) -> Global {
        let kind = GlobalKind::Function { signature, defined: false, prefix: None, prologue: None };
        self.globals.push(GlobalData::new(Name::Text(name.into()), kind))
    }

    /// Makes `body` the body of its global, which takes the body's signature.
    pub fn define(&mut self, body: impl Into<Box<Function>>) {
        let body = body.into();
        let global = body.global();
        if let GlobalKind::Function { signature, defined, .. } = &mut self.globals[global].kind {
            (*signature, *defined) = (body.signature, true);
        }
        self.bodies[global] = Some(body);
    }

    /// Leaves only a [declaration](Self::declaration_of) of `global`, for another module to define.
    pub fn undefine(&mut self, global: Global) {
        (self.globals[global], self.bodies[global]) = (self.declaration_of(global), None);
    }

    /// What a module that does not define `global` may say of it.
    pub fn declaration_of(&self, global: Global) -> GlobalData {
        let data = &self.globals[global];
        let function =
            |signature| GlobalKind::Function { signature, defined: false, prefix: None, prologue: None };
        let variable = |ty, constant| GlobalKind::Variable {
            ty,
            initializer: None,
            constant,
            externally_initialized: false,
        };
        let kind = match data.kind {
            GlobalKind::Function { signature, defined: true, .. } => function(signature),
            GlobalKind::Variable { ty, initializer: Some(_), constant, .. } => variable(ty, constant),
            GlobalKind::Alias { ty, .. } | GlobalKind::IndirectFunction { ty, .. } => {
                match self.types.as_function(ty) {
                    Some(_) => function(self.signatures.intern(Signature::plain(ty))),
                    None => variable(ty, false),
                }
            }
            _ => return data.clone(),
        };
        let linkage = Linkage::External;
        GlobalData { kind, linkage, comdat: None, attachments: AttachmentsId::NONE, ..data.clone() }
    }

    /// The body of `global`, if it has one that is not being edited.
    #[inline]
    pub fn body(&self, global: Global) -> Option<&Function> {
        self.bodies[global].as_deref()
    }

    /// Lends `edit` the module and its bodies apart, so that it can change them.
    pub fn edit_bodies<T>(&mut self, edit: impl FnOnce(&Self, &mut [Box<Function>]) -> T) -> T {
        let mut bodies: Vec<_> = self.bodies.values_mut().filter_map(Option::take).collect();
        let result = edit(self, &mut bodies);
        bodies.into_iter().for_each(|body| self.define(body));
        result
    }

    /// All the bodies, in the module's order.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.bodies.values().filter_map(Option::as_deref)
    }

    /// The global called `name`.
    pub fn find_global(&self, name: &[u8]) -> Option<Global> {
        self.globals.find(name)
    }

    /// The address of `global`.
    pub fn address_of(&self, global: Global) -> Constant {
        Constant { ty: self.globals[global].pointer_type, kind: ConstantKind::Global { global, offset: 0 } }
    }

    /// Whether some part of the target triple starts with `word`.
    pub fn triple_has(&self, word: &str) -> bool {
        let mut parts = self.triple.as_deref().unwrap_or_default().split(|&byte| byte == b'-');
        parts.any(|part| part.starts_with(word.as_bytes()))
    }

    /// Each `DIGlobalVariableExpression` that is attached to a variable which is emitted here, with that variable.
    pub fn described_variables(&self) -> impl Iterator<Item = (Node, Global)> {
        let is_debug = |kind| matches!(kind, AttachmentKind::Other(name) if *self.symbols[name] == *b"dbg");
        let variables =
            self.globals.iter().filter(|(_, data)| data.signature().is_none() && data.is_emitted());
        variables.flat_map(move |(global, data)| {
            let attached = self.metadata.attachments[data.attachments].iter();
            attached.filter(move |entry| is_debug(entry.0)).map(move |entry| (entry.1, global))
        })
    }

    /// The value of an entry in `llvm.module.flags`, if it is an integer.
    pub fn flag(&self, name: &str) -> Option<u64> {
        self.metadata.list_named("llvm.module.flags").iter().find_map(|&node| {
            match self.metadata.operands(node)? {
                [_, MetadataOperand::String(key), MetadataOperand::Constant(value)]
                    if **key == *name.as_bytes() =>
                {
                    value.as_int()?.to_u64()
                }
                _ => None,
            }
        })
    }

    /// Whether the linker or loader may put something that behaves differently in the place of `global`.
    pub fn is_interposable(&self, global: Global) -> bool {
        let data = &self.globals[global];
        match data.linkage {
            Linkage::LinkOnce
            | Linkage::Weak
            | Linkage::Common
            | Linkage::ExternWeak
            | Linkage::Appending => true,
            Linkage::External => {
                !data.dso_local && self.flag("SemanticInterposition").is_some_and(|value| value != 0)
            }
            _ => false,
        }
    }

    /// Whether this module's definition of `global` is the very one that will run. An equivalent one from
    /// another module may have been optimised differently, so facts cannot be inferred from the body at hand.
    pub fn has_exact_definition(&self, global: Global) -> bool {
        let data = &self.globals[global];
        let equivalent =
            matches!(data.linkage, Linkage::AvailableExternally | Linkage::LinkOnceOdr | Linkage::WeakOdr);
        !data.is_declaration() && !equivalent && !self.is_interposable(global)
    }

    /// The contents of `global`, if they are known and never change.
    pub fn constant_contents(&self, global: Global) -> Option<&Constant> {
        match &self.globals[global].kind {
            GlobalKind::Variable { initializer, constant: true, externally_initialized: false, .. } => {
                initializer.as_ref().filter(|_| !self.is_interposable(global))
            }
            _ => None,
        }
    }
}

impl Default for Module {
    fn default() -> Self {
        Self::new(DataLayout::default())
    }
}
