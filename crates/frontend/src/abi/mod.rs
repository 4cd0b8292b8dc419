//! How the target's C convention passes each value.
//!
//! LLVM's IR leaves this to the front end: its back ends know the registers for scalars, but would pass a struct member
//! by member. So a [`Prototype`] is *lowered* to a signature of scalars and pointers. Each target has a [`Convention`].

mod aapcs;
mod system_v;

use midge_ir::{
    Align, Attribute, Attributes, AttributesId, Compound, FunctionType, MemoryEffects, Module, PointeeRole,
    Region, Signature, SignatureId, Signedness, Touch, Type, Types,
};

use crate::{Prototype, Returns};

const EIGHTBYTE: u64 = 8;

/// How a value gets from one function to another.
#[derive(Clone, Debug)]
pub(crate) enum Mode {
    /// As one value of its own type.
    Whole,
    /// As one value for each register. The pieces take the value's [scalars] in order.
    Pieces(Vec<Piece>),
    /// As one array of pieces of one type, which are either all in registers or all on the stack.
    Array(Vec<Piece>),
    /// Through a pointer with this role: `byval` or `byref` for an argument, and `sret` for a result.
    Memory(PointeeRole),
}

/// What one register holds of a struct or array.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    /// An integer, a vector with a lane for each member, or the type of the only member.
    pub ty: Type,
    /// The type of each member, and its offset in bytes from the start of the piece.
    pub members: Vec<(Type, u64)>,
}

/// A parameter or result, as the front end sees it.
#[derive(Clone, Debug)]
pub(crate) struct Passed {
    pub ty: Type,
    pub mode: Mode,
}

/// What a function takes and gives, as the front end sees it.
#[derive(Clone, Debug)]
pub(crate) struct Interface {
    pub result: Passed,
    pub params: Vec<Passed>,
}

/// A target's rules. It is asked about a call's values in order, since the earlier ones use up registers.
trait Convention {
    /// How to return a struct or array.
    fn result(&self, types: &Types, ty: Type) -> Mode;
    /// How to pass a struct or array after the arguments so far.
    fn argument(&self, types: &Types, ty: Type) -> Mode;
    /// Notes that the next argument of the lowered call is a `ty`, which is not `byval`.
    fn allocate(&mut self, types: &Types, ty: Type);
}

/// The convention for a target whose own is not known here, which agrees with C's for scalars only.
struct MemberByMember;

impl Convention for MemberByMember {
    fn result(&self, _: &Types, _: Type) -> Mode {
        Mode::Whole
    }

    fn argument(&self, _: &Types, _: Type) -> Mode {
        Mode::Whole
    }

    fn allocate(&mut self, _: &Types, _: Type) {}
}

fn convention(module: &Module) -> Box<dyn Convention> {
    // A module that names no target is for this machine.
    let triple = module.triple.as_deref().filter(|triple| !triple.is_empty());
    let triple = triple.map_or(std::env::consts::ARCH.into(), String::from_utf8_lossy);
    let is_microsoft = ["windows", "uefi", "mingw", "cygwin"].iter().any(|system| triple.contains(system));
    match triple.split('-').next() {
        _ if is_microsoft || module.types.size(Type::POINTER) != Some(EIGHTBYTE) => Box::new(MemberByMember),
        Some("x86_64" | "x86_64h") => Box::new(system_v::Registers::ALL),
        Some("aarch64" | "arm64") => Box::new(aapcs::Aapcs),
        _ => Box::new(MemberByMember),
    }
}

/// The index, type and offset of each member of `ty`, unless it takes up no room.
pub(crate) fn members(types: &Types, ty: Type) -> Vec<(u32, Type, u64)> {
    let count = types.member_count(ty).filter(|_| types.size(ty) != Some(0)).unwrap_or(0);
    (0..count)
        .filter_map(|index| types.member(ty, index).map(|(ty, offset)| (index as u32, ty, offset)))
        .collect()
}

/// The type and offset of each scalar in `ty`, in order.
fn scalars(types: &Types, ty: Type) -> Vec<(Type, u64)> {
    if !ty.is_aggregate() {
        return vec![(ty, 0)];
    }
    let within =
        |(_, member, start)| scalars(types, member).into_iter().map(move |(ty, at)| (ty, start + at));
    members(types, ty).into_iter().flat_map(within).collect()
}

/// The parameters or arguments of a lowered signature, as they are added.
struct Lowering<'a> {
    module: &'a Module,
    convention: Box<dyn Convention>,
    types: Vec<Type>,
    attributes: Vec<AttributesId>,
}

impl<'a> Lowering<'a> {
    fn new(module: &'a Module) -> Self {
        Self { module, convention: convention(module), types: Vec::new(), attributes: Vec::new() }
    }

    fn push(&mut self, ty: Type, attributes: AttributesId) {
        if !matches!(self.module.attributes[attributes].pointee, Some((PointeeRole::ByValue, _))) {
            self.convention.allocate(&self.module.types, ty);
        }
        self.types.push(ty);
        self.attributes.push(attributes);
    }

    fn pass(&mut self, ty: Type, signedness: Signedness) -> Passed {
        let mode = if is_for_convention(self.module, ty) {
            self.convention.argument(&self.module.types, ty)
        } else {
            Mode::Whole
        };
        match &mode {
            Mode::Whole => self.push(ty, extension(self.module, ty, signedness)),
            Mode::Pieces(pieces) => pieces.iter().for_each(|piece| self.push(piece.ty, AttributesId::NONE)),
            Mode::Array(pieces) => self.push(array_of(&self.module.types, pieces), AttributesId::NONE),
            &Mode::Memory(role) => self.push(Type::POINTER, pointer_to(self.module, role, ty)),
        }
        Passed { ty, mode }
    }
}

/// Whether a [`Convention`] decides how to pass `ty`. A collector could not find a managed pointer in a copy on the stack.
fn is_for_convention(module: &Module, ty: Type) -> bool {
    ty.is_aggregate() && !module.types.holds_managed(ty)
}

/// The attribute by which an integer narrower than `int` fills its register.
fn extension(module: &Module, ty: Type, signedness: Signedness) -> AttributesId {
    let attribute = match (ty.int_width(), signedness) {
        (Some(1), _) | (Some(..32), Signedness::Unsigned) => Attribute::ZeroExtend,
        (Some(..32), Signedness::Signed) => Attribute::SignExtend,
        _ => return AttributesId::NONE,
    };
    module.edit_attributes(AttributesId::NONE, |attributes| attributes.flags.insert(attribute))
}

fn pointer_to(module: &Module, role: PointeeRole, ty: Type) -> AttributesId {
    let align =
        if role == PointeeRole::ByValue { stack_align(&module.types, ty) } else { module.types.align(ty) };
    module.attributes.intern(Attributes {
        pointee: Some((role, ty)),
        align: Some(align),
        ..Attributes::default()
    })
}

/// The alignment of an argument of type `ty` on the stack, which is at least that of a pointer.
pub(crate) fn stack_align(types: &Types, ty: Type) -> Align {
    types.align(ty).max(types.align(Type::POINTER))
}

/// The type of [`Mode::Array`].
pub(crate) fn array_of(types: &Types, pieces: &[Piece]) -> Type {
    types.array(pieces[0].ty, pieces.len() as u64)
}

/// Whether `ty` is small enough for registers, and has a member that is not aligned, as a packed struct may.
pub(crate) fn is_small_and_packed(types: &Types, ty: Type) -> bool {
    types.size(ty) <= Some(2 * EIGHTBYTE)
        && scalars(types, ty)
            .iter()
            .any(|&(member, offset)| !offset.is_multiple_of(types.align(member).bytes()))
}

/// The members of `ty` in each run of so many `bytes` that has any, with that run's offset and their own from there.
fn members_by_word(types: &Types, ty: Type, bytes: u64) -> Vec<(u64, Vec<(Type, u64)>)> {
    let word = |scalars: &[(Type, u64)]| {
        let start = scalars[0].1 / bytes * bytes;
        (start, scalars.iter().map(|&(ty, offset)| (ty, offset - start)).collect())
    };
    scalars(types, ty).chunk_by(|a, b| a.1 / bytes == b.1 / bytes).map(word).collect()
}

/// The type in which `pieces` are returned.
pub(crate) fn returned_type(types: &Types, pieces: &[Piece]) -> Type {
    match pieces {
        [] => Type::VOID,
        [only] => only.ty,
        _ => types.tuple(&pieces.iter().map(|piece| piece.ty).collect::<Vec<_>>()),
    }
}

/// The signature that C gives a function of this `prototype`, and how its values map to the prototype's.
pub(crate) fn lower(module: &Module, prototype: &Prototype) -> (SignatureId, Interface) {
    let (mut lowering, ty) = (Lowering::new(module), prototype.result);
    let mode = if is_for_convention(module, ty) {
        lowering.convention.result(&module.types, ty)
    } else {
        Mode::Whole
    };
    let result = match &mode {
        Mode::Whole => ty,
        Mode::Pieces(pieces) => returned_type(&module.types, pieces),
        Mode::Array(pieces) => array_of(&module.types, pieces),
        &Mode::Memory(role) => {
            lowering.push(Type::POINTER, pointer_to(module, role, ty));
            Type::VOID
        }
    };
    let params = prototype.params.iter().zip(0..);
    let params = params.map(|(&ty, index)| lowering.pass(ty, prototype.param_signedness(index))).collect();
    let lowered = FunctionType { result, params: lowering.types.into(), variadic: prototype.is_variadic };
    let signature = Signature {
        function: module.edit_attributes(AttributesId::NONE, |attributes| {
            let is_pure = prototype.purity.is_some();
            let flags = [
                (prototype.returns == Returns::Never, Attribute::NoReturn),
                (prototype.returns == Returns::Twice, Attribute::ReturnsTwice),
                (prototype.is_cold, Attribute::Cold),
                (is_pure, Attribute::NoUnwind),
                (is_pure && prototype.returns == Returns::Once, Attribute::WillReturn),
            ];
            flags.into_iter().filter(|it| it.0).for_each(|(_, flag)| attributes.flags.insert(flag));
            attributes.memory = prototype.purity.unwrap_or(MemoryEffects::ANY);
            // A struct that is passed or returned in memory is accessed there.
            if lowering.attributes.iter().any(|&id| module.attributes[id].pointee.is_some()) {
                attributes.memory = attributes.memory.with(Region::Arguments, Touch::all());
            }
        }),
        convention: prototype.convention,
        result: extension(module, ty, prototype.result_signedness()),
        params: lowering.attributes.into(),
        ..Signature::plain(module.types.intern(Compound::Function(lowered)))
    };
    (module.signatures.intern(signature), Interface { result: Passed { ty, mode }, params })
}

impl Interface {
    /// That of a function that was declared without a prototype, and so is seen as its `signature` has it.
    pub fn as_lowered(module: &Module, signature: SignatureId) -> Self {
        let (ty, whole) = (module.function_type(signature), |&ty: &Type| Passed { ty, mode: Mode::Whole });
        Self { result: whole(&ty.result), params: ty.params.iter().map(whole).collect() }
    }

    /// Adds the `further` arguments of a call to a variadic function with this `signature`, and gives the call's.
    pub fn extend(&mut self, module: &Module, signature: SignatureId, further: &[Type]) -> SignatureId {
        let (mut lowering, fixed) = (Lowering::new(module), &module.signatures[signature]);
        for (index, &ty) in module.function_type(signature).params.iter().enumerate() {
            lowering.push(ty, fixed.param(index));
        }
        self.params.extend(further.iter().map(|&ty| lowering.pass(ty, Signedness::Signed)));
        module.signatures.intern(Signature { params: lowering.attributes.into(), ..fixed.clone() })
    }
}

/// Whether a parameter with these `attributes` points to a copy that the caller has made.
pub(crate) fn is_copy_in_frame(attributes: &Attributes) -> bool {
    matches!(attributes.pointee, Some((PointeeRole::ByReference, _)))
}
