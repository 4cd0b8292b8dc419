//! Calls, and the operations that LLVM has only as intrinsics.

use midge_ir::{
    Align, Attributes, AttributesId, CallKind, ConstantKind, Flags, Op, Signature, SignatureId, Text, Type,
    Value,
};

use super::body::Body;
use super::draft::{Id, Symbol};
use crate::bitcode::codes::{body, call, encode_flags};
use crate::lower::BuiltinCall;

impl<'a> Body<'a, '_> {
    /// Drafts the bundles of a call, and then its operands. Returns its code.
    pub fn call(
        &mut self,
        kind: CallKind,
        flags: Flags,
        callee: Value,
        operands: &[Value],
        id: SignatureId,
    ) -> u32 {
        let module = self.piece.module;
        let (signature, fixed) = (&module.signatures[id], module.function_type(id).params.len());
        let (arguments, bundled) =
            operands.split_at(operands.len().saturating_sub(signature.bundle_operand_count()));
        self.bundles(&signature.bundles, bundled);

        let attributes = self.piece.symbols.id(Symbol::Attributes(id));
        let convention = u64::from(signature.convention.number());
        let marks = convention << call::CONVENTION_SHIFT | call::STATES_TYPE;
        self.plain(attributes);
        let (_, code) = match kind {
            CallKind::Plain => (self.marks(marks, flags), body::CALL),
            CallKind::Tail => (self.marks(marks | call::TAIL, flags), body::CALL),
            CallKind::MustTail => (self.marks(marks | call::TAIL | call::MUST_TAIL, flags), body::CALL),
            CallKind::NoTail => (self.marks(marks | call::NO_TAIL, flags), body::CALL),
            CallKind::Invoke => {
                (self.literal(convention | call::INVOKE_STATES_TYPE).successors(..), body::INVOKE)
            }
            CallKind::Branch => {
                let others = self.function.outgoing(self.block).len().saturating_sub(1);
                (
                    self.literal(marks).successors(..1).literal(others as u64).successors(1..),
                    body::CALL_BRANCH,
                )
            }
        };
        self.ty(signature.ty);
        if let Op::Constant(constant) = *self.function.op(callee)
            && let ConstantKind::Assembly(assembly) = &self.function.constant_data(constant).kind
        {
            let id = self.piece.assembly(assembly, signature.ty);
            self.distance(id);
        } else {
            self.operand(callee);
        }
        for (position, &argument) in arguments.iter().enumerate() {
            if position < fixed {
                self.value(argument)
            } else {
                self.operand(argument)
            };
        }
        code
    }

    /// Drafts the bits that say how a call is made, and its flags if it has any.
    fn marks(&mut self, marks: u64, flags: Flags) -> &mut Self {
        match encode_flags(Flags::FAST, flags) {
            0 => self.literal(marks),
            bits => self.literal(marks | call::HAS_FLAGS).literal(bits),
        }
    }

    fn bundles(&mut self, bundles: &'a [(Text, u32)], mut operands: &[Value]) {
        for (tag, count) in bundles {
            let tag = self.piece.symbols.id(Symbol::BundleTag(tag));
            self.plain(tag);
            for &operand in operands.split_off(..*count as usize).unwrap_or_default() {
                match self.function.ty(operand) {
                    Type::METADATA => self.literal(call::METADATA_FOLLOWS).value(operand),
                    _ => self.operand(operand),
                };
            }
            self.drafts.instructions.end(body::BUNDLE);
        }
    }

    /// Drafts an operation with a result of type `ty` as a call of its intrinsic.
    pub fn builtin(&mut self, op: &Op, ty: Type) -> &mut Self {
        let Some(builtin) = BuiltinCall::new(self.function, op, ty) else {
            self.piece.refuse(format_args!("{op:?} as an instruction"));
            return self;
        };
        let key = (builtin.builtin, builtin.types, builtin.aligns);
        let [attributes, ty, callee] = self.drafts.builtins.get(&key).copied().unwrap_or_else(|| {
            let ids = self.declare(&builtin);
            *self.drafts.builtins.entry(key).or_insert(ids)
        });
        self.plain(attributes).marks(call::STATES_TYPE, op.flags()).plain(ty).distance(callee);
        builtin.arguments.iter().copied().fold(&mut *self, Self::value);
        let flag = builtin.flag.map(|flag| self.piece.int(Type::BOOL, -i64::from(flag)));
        flag.into_iter().fold(self, Self::distance)
    }

    /// The ids of the attributes, the function type and the callee of `builtin`.
    fn declare(&mut self, builtin: &BuiltinCall) -> [Id; 3] {
        let module = self.piece.module;
        let ty = module.signatures[module.plain_signature(builtin.types[0], &builtin.params())].ty;
        let aligned = |align| match align {
            Align::BYTE => AttributesId::NONE,
            _ => module.attributes.intern(Attributes { align: Some(align), ..Attributes::default() }),
        };
        let signature = module
            .signatures
            .intern(Signature { params: builtin.aligns.map(aligned).into(), ..Signature::plain(ty) });
        [Symbol::Attributes(signature), Symbol::Type(ty), Symbol::Intrinsic(builtin.name(module), ty)]
            .map(|symbol| self.piece.symbols.id(symbol))
    }
}
