//! What the attributes of a call and of its callee say together.

use midge_ir::{
    Attribute, Attributes, AttributesId, FunctionType, MemoryEffects, Module, PointeeRole, Signature,
    SignatureId, Touch, Type,
};

/// The attributes of a call: those at its site, and those of the function that it reaches.
#[derive(Clone, Copy)]
pub(crate) struct Contract<'a> {
    module: &'a Module,
    signatures: [&'a Signature; 2],
}

impl<'a> Contract<'a> {
    pub fn new(module: &'a Module, site: SignatureId, callee: SignatureId) -> Self {
        Self { module, signatures: [&module.signatures[site], &module.signatures[callee]] }
    }

    /// The function type at the call site.
    pub fn ty(self) -> &'a FunctionType {
        self.module.types.as_function(self.signatures[0].ty).expect("a signature has a function type")
    }

    fn sets(self, pick: impl Fn(&Signature) -> AttributesId) -> impl Iterator<Item = &'a Attributes> {
        let stated = self.signatures.map(pick).into_iter().filter(|&set| set != AttributesId::NONE);
        stated.map(move |set| &self.module.attributes[set])
    }

    pub fn function(self) -> impl Iterator<Item = &'a Attributes> {
        self.sets(|signature| signature.function)
    }

    pub fn result(self) -> impl Iterator<Item = &'a Attributes> {
        self.sets(|signature| signature.result)
    }

    pub fn param(self, index: usize) -> impl Iterator<Item = &'a Attributes> {
        self.sets(move |signature| signature.param(index))
    }

    pub fn has(self, attribute: Attribute) -> bool {
        self.function().any(|set| set.has(attribute))
    }

    pub fn param_has(self, index: usize, attribute: Attribute) -> bool {
        self.param(index).any(|set| set.has(attribute))
    }

    /// What the callee may do through a pointer parameter, as far as the parameter's own attributes say.
    pub fn param_touch(self, index: usize) -> Touch {
        let forbidden = [
            (Attribute::ReadOnly, Touch::WRITE),
            (Attribute::WriteOnly, Touch::READ),
            (Attribute::ReadNone, Touch::all()),
        ];
        let stated = forbidden.into_iter().filter(|&(attribute, _)| self.param_has(index, attribute));
        stated.fold(Touch::all(), |allowed, (_, touch)| allowed - touch)
    }

    /// Whether fixed parameter number `index` is a pointer.
    pub fn is_pointer(self, index: usize) -> bool {
        self.ty().params.get(index).is_some_and(|ty| ty.is_pointer())
    }

    /// The type that a parameter in this role leads to.
    pub fn pointee(self, index: usize, role: PointeeRole) -> Option<Type> {
        self.param(index).find_map(|set| set.pointee.filter(|pointee| pointee.0 == role)).map(|(_, ty)| ty)
    }

    pub fn effects(self) -> MemoryEffects {
        self.function().fold(MemoryEffects::ANY, |effects, set| effects & set.memory)
    }
}
