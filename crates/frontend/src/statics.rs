//! Constants, and the globals that hold data: statics, tables and strings.

use midge_ir::{
    CastOp, Constant, ConstantKind, Global, GlobalKind, Int, Linkage, Op, Signedness, TlsModel, Type,
    UnnamedAddress, Value, eval,
};

use crate::{Error, ModuleBuilder, Place, Result};

impl ModuleBuilder {
    /// Defines a global variable that starts as `first`: a literal, the address of a string, function or static, or
    /// [members](Place::Members) that are such.
    pub fn declare_static(&mut self, name: &str, first: impl Into<Place>) -> Result<Global> {
        let first = self.constant(&first.into())?;
        self.add_data(name, first.ty, Some(first), Mutability::Writable)
    }

    /// As [`Self::declare_static`], with a copy for each thread. It cannot hold a managed pointer.
    pub fn declare_thread_local(&mut self, name: &str, first: impl Into<Place>) -> Result<Global> {
        let first = self.constant(&first.into())?;
        if self.module.types.holds_managed(first.ty) {
            return Err(self.wrong_kind("a thread-local variable", first.ty, "free of managed pointers"));
        }
        let global = self.add_data(name, first.ty, Some(first), Mutability::Writable)?;
        self.module.globals[global].thread_local = Some(TlsModel::GeneralDynamic);
        Ok(global)
    }

    /// Declares a global variable that something else defines.
    pub fn import_static(&mut self, name: &str, ty: Type) -> Result<Global> {
        self.check_sized(ty)?;
        self.add_data(name, ty, None, Mutability::Writable)
    }

    /// Defines a fixed array of constants that never changes, such as the virtual functions of a class.
    pub fn declare_table(&mut self, name: &str, element: Type, entries: &[Place]) -> Result<Global> {
        let ty = self.array(element, entries.len() as u64)?;
        let entries = entries.iter().map(|entry| {
            let entry = self.constant(entry)?;
            self.expect_type("an entry of the table", entry.ty, element).map(|()| entry)
        });
        let kind = ConstantKind::Aggregate(entries.collect::<Result<_>>()?);
        self.add_data(name, ty, Some(Constant { ty, kind }), Mutability::ReadOnly)
    }

    pub(crate) fn add_data(
        &mut self,
        name: &str,
        ty: Type,
        initializer: Option<Constant>,
        mutability: Mutability,
    ) -> Result<Global> {
        let constant = mutability == Mutability::ReadOnly;
        let kind = GlobalKind::Variable { ty, initializer, constant, externally_initialized: false };
        let global = self.add_global(name, kind)?;
        self.module.globals[global].align = Some(self.module.types.align(ty));
        Ok(global)
    }

    /// The type of the static `global`, and whether it may be assigned.
    pub(crate) fn static_type(&self, global: Global) -> Result<(Type, Mutability)> {
        let data = self.global(global)?;
        match data.kind {
            GlobalKind::Variable { ty, constant, .. } => {
                Ok((ty, if constant { Mutability::ReadOnly } else { Mutability::Writable }))
            }
            _ => Err(Error::NotAStatic(data.name.to_string())),
        }
    }

    /// The value of a place that is known before the program runs.
    pub(crate) fn constant(&mut self, place: &Place) -> Result<Constant> {
        Ok(match *place {
            // The types of the members are checked first, and so bound the depth.
            Place::Members(ty, ref members) => {
                let types = self.member_types(ty, members)?;
                let members = members.iter().zip(types).map(|(member, expected)| {
                    if let &Place::Members(found, _) = member {
                        self.expect_type("a member", found, expected)?;
                    }
                    let member = self.constant(member)?;
                    self.expect_type("a member", member.ty, expected).map(|()| member)
                });
                let members = members.collect::<Result<_>>()?;
                eval::aggregate(&self.module.types, ty, members)
            }
            Place::Int(ty, value) if ty.is_pointer() => {
                self.check_known(ty)?;
                let (number, cast) = (
                    Constant::from(self.integer(self.word(), value)?),
                    Op::cast(CastOp::IntToPtr, Value::from_u32(0)),
                );
                eval::fold(&self.module.types, &cast, ty, |_| Some(number.clone()))
                    .ok_or(Error::NotConstant("this pointer"))?
            }
            Place::Null => Constant::zero(Type::POINTER),
            Place::Zero(ty) => self.check_sized(ty).map(|()| Constant::zero(ty))?,
            Place::Int(ty, value) => self.integer(ty, value)?.into(),
            Place::Float(ty, value) => {
                Constant { ty, kind: ConstantKind::Float(self.float_bits(ty, value)?) }
            }
            Place::SizeOf(ty) => {
                self.check_sized(ty)?;
                self.integer(self.word(), self.size(ty) as i64)?.into()
            }
            Place::Function(global) => self.interface_of(global).map(|_| self.module.address_of(global))?,
            Place::String(ref bytes) => self.string(bytes).map(|global| self.module.address_of(global))?,
            Place::Address(ref inner)
                if let Place::Static(global) = **inner
                    && self.global(global)?.thread_local.is_none() =>
            {
                self.static_type(global).map(|_| self.module.address_of(global))?
            }
            _ => return Err(Error::NotConstant(place.description())),
        })
    }

    /// The type of each of the `members` that make a `ty`.
    pub(crate) fn member_types(&self, ty: Type, members: &[Place]) -> Result<Vec<Type>> {
        self.check_sized(ty)?;
        let types = &self.module.types;
        match types.member_count(ty) {
            None => Err(self.wrong_kind("what has members", ty, "a struct, an array or a vector")),
            Some(count) if count == members.len() as u64 => {
                Ok((0..count).filter_map(|at| Some(types.member(ty, at)?.0)).collect())
            }
            Some(expected) => {
                Err(Error::MemberCount { ty: self.type_name(ty), expected, found: members.len() })
            }
        }
    }

    pub(crate) fn integer(&self, ty: Type, value: i64) -> Result<Int> {
        self.check_known(ty)?;
        let width = ty.int_width().ok_or_else(|| self.wrong_kind("an integer literal", ty, "an integer"))?;
        let exact = Int::signed(64, value);
        if width < 64 && !exact.fits(width, Signedness::Signed) && !exact.fits(width, Signedness::Unsigned) {
            return Err(Error::DoesNotFit { value, ty: self.type_name(ty) });
        }
        Ok(Int::signed(width, value))
    }

    fn float_bits(&self, ty: Type, value: f64) -> Result<Int> {
        match ty {
            Type::F32 => Ok(Int::new(32, (value as f32).to_bits().into())),
            Type::F64 => Ok(Int::new(64, value.to_bits())),
            _ => Err(self.wrong_kind("a floating-point literal", ty, "a float or a double")),
        }
    }

    /// The one global that holds `bytes` and a NUL.
    fn string(&mut self, bytes: &[u8]) -> Result<Global> {
        if let Some(&global) = self.strings.get(bytes) {
            return Ok(global);
        }
        let ty = self.module.types.array(Type::I8, bytes.len() as u64 + 1);
        let contents = Constant { ty, kind: ConstantKind::Bytes(bytes.iter().copied().chain([0]).collect()) };
        let mut names = (self.strings.len()..).map(|number| format!(".string.{number}"));
        let name = names.find(|name| self.find(name).is_none()).expect("there are more numbers than globals");
        let global = self.add_data(&name, ty, Some(contents), Mutability::ReadOnly)?;
        let data = &mut self.module.globals[global];
        (data.linkage, data.unnamed_address) = (Linkage::Private, Some(UnnamedAddress::Everywhere));
        data.dso_local = true;
        self.strings.insert(bytes.into(), global);
        Ok(global)
    }
}

/// Whether some memory may be assigned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mutability {
    Writable,
    ReadOnly,
}
