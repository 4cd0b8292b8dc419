//! A language's runtime: the types and functions that the builder's module already has, from C or LLVM IR, and its allocator.

use midge_ir::{
    ADDRESS_BITS, Align, AllocKind, AllocSize, Attribute, Compound, Global, GlobalKind, Signature,
    StructType, Type,
};

use crate::layouts::{self, Shape};
use crate::{Error, ModuleBuilder, Prototype, Result};

/// What a front end says of its allocator.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Allocator {
    /// The index of the parameter that is the object's size in bytes.
    pub size: u32,
    /// What each object's address is a multiple of. The bits below that are free for tags.
    pub align: u32,
    /// Whether an object starts as zeros. Otherwise its contents are undefined.
    pub is_zeroed: bool,
    /// How many bits an address has at most, from 16 to 64. The bits above those are free for tags, as NaN-boxing needs.
    pub address_bits: u32,
}

/// One that takes the size first and gives zeros, at a multiple of 8 below 2⁴⁸, as all addresses are in a process under Linux.
impl Default for Allocator {
    fn default() -> Self {
        Self { size: 0, align: 8, is_zeroed: true, address_bits: 48 }
    }
}

impl ModuleBuilder {
    /// Says that `function` returns a new object each time, and never fails. The optimiser may then replace small objects by their
    /// fields, and leave out a call or put it off until its object escapes. Do this before any code calls the function.
    ///
    /// The optimiser may also drop or delay the stores that the program never reads. So a collector must learn the size and the
    /// layout of an object from the allocator's arguments.
    pub fn mark_allocator(&mut self, function: Global, allocator: Allocator) -> Result {
        let Allocator { size, align, is_zeroed, address_bits } = allocator;
        let (signature, _) = self.interface_of(function)?;
        let (module, ty) = (&self.module, self.module.function_type(signature));
        let param = ty
            .params
            .get(size as usize)
            .ok_or(Error::NoSuchParameter { index: size, count: ty.params.len() })?;
        match () {
            _ if !ty.result.is_pointer() => {
                return Err(self.wrong_kind("the result of an allocator", ty.result, "a pointer"));
            }
            _ if !param.is_int() => {
                return Err(self.wrong_kind("the size of an object", *param, "an integer"));
            }
            _ if !(16..=64).contains(&address_bits) => {
                return Err(Error::OutOfRange { what: "the bits of an address", range: "from 16 to 64" });
            }
            _ => {}
        }
        let align = Align::new(align.into())
            .ok_or(Error::OutOfRange { what: "an alignment", range: "a power of two" })?;
        let signature = module.edit_function_attributes(signature, |own| {
            own.alloc_kind =
                AllocKind::ALLOC | if is_zeroed { AllocKind::ZEROED } else { AllocKind::UNINITIALIZED };
            own.alloc_size = Some(AllocSize { element: size, count: None });
            own.set_string("alloc-family", Some(module.globals[function].name.bytes()));
            own.set_string(ADDRESS_BITS, Some(address_bits.to_string().as_bytes()));
            own.flags.insert(Attribute::NoUnwind);
            own.flags.remove(Attribute::NoBuiltin);
        });
        let result = module.edit_attributes(module.signatures[signature].result, |own| {
            own.align = Some(align);
            [Attribute::NoAlias, Attribute::NonNull].into_iter().for_each(|flag| own.flags.insert(flag));
        });
        let marked = module.signatures.intern(Signature { result, ..module.signatures[signature].clone() });
        if let GlobalKind::Function { signature, .. } = &mut self.module.globals[function].kind {
            *signature = marked;
        }
        self.module.bodies[function].iter_mut().for_each(|body| body.signature = marked);
        Ok(())
    }

    /// The struct of the runtime that is called `name` in its IR, such as `struct.Pair`, with these names for its `fields`. Until
    /// this is called, they are `0`, `1` and so on.
    pub fn import_struct(&mut self, name: &str, fields: &[&str]) -> Result<Type> {
        let mut structs = self.module.types.compounds().filter_map(|(ty, compound)| match compound {
            Compound::Struct(StructType { name: Some(own), fields, .. })
                if own.bytes() == name.as_bytes() =>
            {
                Some((ty, fields.clone()))
            }
            _ => None,
        });
        let (ty, members) = structs.next().ok_or_else(|| Error::NotInRuntime(name.into()))?;
        drop(structs);
        self.check_known(ty)?;
        if members.len() != fields.len() {
            return Err(Error::MemberCount {
                ty: name.into(),
                expected: members.len() as u64,
                found: fields.len(),
            });
        }
        self.add_layout(
            ty,
            name.into(),
            &members,
            Shape::Struct(layouts::positions(name, fields.iter().copied())?),
        )
    }

    /// The function of the runtime that is called `name`, to be called as its C `prototype` says. Without this, a struct that it takes
    /// or gives is seen in the pieces that the IR has.
    pub fn import_function(&mut self, name: &str, prototype: &Prototype) -> Result<Global> {
        let function = self.find(name).ok_or_else(|| Error::NotInRuntime(name.into()))?;
        let ((own, _), (lowered, interface)) = (self.interface_of(function)?, self.lower(prototype)?);
        if !self.are_called_alike(own, lowered) {
            return Err(Error::OtherPrototype(name.into()));
        }
        self.interfaces.insert(function, interface);
        Ok(function)
    }

    /// Makes the module's own structs and arrays usable, as far as their members are.
    pub(crate) fn adopt_types(&mut self) {
        let types: Vec<_> = self.module.types.compounds().map(|(ty, _)| ty).collect();
        let mut failed = rustc_hash::FxHashSet::default();
        types.into_iter().for_each(|ty| _ = self.adopt(ty, layouts::DEEPEST, &mut failed));
    }

    fn adopt(&mut self, ty: Type, depth: u32, failed: &mut rustc_hash::FxHashSet<Type>) -> bool {
        let (members, shape) = match self.module.types.compound(ty) {
            _ if self.check_known(ty).is_ok() => return true,
            _ if depth == 0 || failed.contains(&ty) => return false,
            Some(&Compound::Array { element, length }) => {
                ([element].into(), Shape::Array { element, length })
            }
            Some(Compound::Struct(shape)) if !shape.opaque => {
                let positions =
                    (0..shape.fields.len() as u32).map(|position| (position.to_string(), position));
                (shape.fields.clone(), Shape::Struct(positions.collect()))
            }
            _ => return false,
        };
        let is_usable = members.iter().all(|&member| self.adopt(member, depth - 1, failed))
            && self.add_layout(ty, String::new(), &members, shape).is_ok();
        failed.extend((!is_usable).then_some(ty));
        is_usable
    }
}
