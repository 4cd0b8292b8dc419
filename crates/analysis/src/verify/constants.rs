//! Constants: each part has the type that its place needs, and each global that they mention exists.

use midge_ir::{
    Compound, Constant, ConstantKind, Expression, ExpressionOp, Function, Global, GlobalKind, Linkage,
    Module, Symbol, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Check;
use super::calls::is_intrinsic;
use super::types::{self, Class, show};

/// Checks the constants of one body, or those outside all bodies.
pub(super) struct ConstantChecker<'a> {
    module: &'a Module,
    /// The body being checked, which the module may not hold.
    body: Option<&'a Function>,
    /// The block labels of the functions that block addresses have named so far.
    labels: FxHashMap<Global, FxHashSet<Symbol>>,
}

impl<'a> ConstantChecker<'a> {
    pub fn new(module: &'a Module, body: Option<&'a Function>) -> Self {
        Self { module, body, labels: FxHashMap::default() }
    }

    /// Checks `constant` and everything in it.
    pub fn check(&mut self, constant: &Constant) -> Check {
        let mut verdict = Ok(());
        constant.walk(&mut |part| {
            if verdict.is_ok() {
                verdict = self.check_part(part);
            }
        });
        verdict
    }

    /// Checks that `global` exists, and that `ty` is the type of its address.
    pub fn check_address(&self, global: Global, ty: Type) -> Check {
        let Some(data) = self.module.globals.get(global) else { fail!("use of a global of another module") };
        ensure!(!matches!(data.kind, GlobalKind::Removed), "use of '@{}', which has been removed", data.name);
        let is_for_linker = data.linkage == Linkage::Appending && data.name.bytes().starts_with(b"llvm.");
        ensure!(!is_for_linker, "'@{}' is only for the linker, and cannot be used", data.name);
        types::expect(
            &self.module.types,
            format_args!("the address of '@{}'", data.name),
            ty,
            data.pointer_type,
        )
    }

    fn check_part(&mut self, constant: &Constant) -> Check {
        let (types, ty) = (&self.module.types, constant.ty);
        let is_value = || ty == Type::TOKEN || Class::Data.contains(types, ty);
        let fits = match &constant.kind {
            ConstantKind::Int(int) => int.ty() == ty,
            ConstantKind::Float(bits) => ty.float_kind().is_some_and(|format| format.bits() == bits.width()),
            ConstantKind::Zero => is_value() && !ty.is_int() && !ty.is_float(),
            ConstantKind::Undef | ConstantKind::Poison => is_value(),
            &ConstantKind::Global { global, .. } => {
                ensure!(!is_intrinsic(self.module, global), "cannot take the address of an intrinsic");
                return self.check_address(global, ty);
            }
            ConstantKind::Aggregate(members) => match types.compound(ty) {
                _ if types.member_count(ty) != Some(members.len() as u64) => false,
                Some(Compound::Struct(shape)) => members.iter().map(|member| &member.ty).eq(&shape.fields),
                Some(&Compound::Array { element, .. }) => members.iter().all(|member| member.ty == element),
                _ => members.iter().all(|member| member.ty == types.lane(ty)),
            },
            ConstantKind::Bytes(bytes) => {
                types.compound(ty) == Some(&Compound::Array { element: Type::I8, length: bytes.len() as u64 })
            }
            ConstantKind::Splat(lane) => ty.is_vector() && lane.ty == types.lane(ty),
            &ConstantKind::BlockAddress { function, label } => {
                return self.check_block_address(function, label, ty);
            }
            ConstantKind::Expression(expression) => return self.check_expression(expression, ty),
            ConstantKind::Assembly(_) => fail!("inline assembly can only be called"),
            ConstantKind::Metadata(_) => fail!("metadata cannot be part of a constant"),
        };
        ensure!(fits, "a constant does not match its type, '{}'", show(types, ty));
        Ok(())
    }

    fn check_block_address(&mut self, function: Global, label: Symbol, ty: Type) -> Check {
        self.check_address(function, ty)?;
        let data = &self.module.globals[function];
        let Some(body) = self.body.filter(|body| body.global() == function).or(self.module.body(function))
        else {
            let is_defined = matches!(data.kind, GlobalKind::Function { defined: true, .. });
            ensure!(is_defined, "blockaddress needs a function with a body, which '@{}' is not", data.name);
            return Ok(());
        };
        let labels = self
            .labels
            .entry(function)
            .or_insert_with(|| body.blocks().filter_map(|block| body.label(block)).collect());
        ensure!(labels.contains(&label), "blockaddress names a block that '@{}' does not have", data.name);
        Ok(())
    }

    fn check_expression(&self, expression: &Expression, ty: Type) -> Check {
        let types = &self.module.types;
        let fits = match (expression.op, &*expression.operands) {
            (ExpressionOp::Cast(op), [value]) => return types::check_cast(types, op, value.ty, ty),
            (ExpressionOp::Binary(op, flags), [lhs, rhs]) => {
                return types::check_binary(types, op, flags, [lhs.ty, rhs.ty], ty);
            }
            (ExpressionOp::Offset, [base, bytes]) => {
                Class::Pointers.contains(types, ty)
                    && types.lane(base.ty) == types.lane(ty)
                    && Class::Integers.contains(types, bytes.ty)
            }
            (ExpressionOp::LocalEquivalent | ExpressionOp::NoCfi, [function]) => {
                function.ty == ty && matches!(function.kind, ConstantKind::Global { offset: 0, .. })
            }
            (ExpressionOp::PointerAuthentication, [pointer, _key, ..]) => pointer.ty == ty && ty.is_pointer(),
            _ => false,
        };
        ensure!(fits, "a constant expression of type '{}' has the wrong operands", show(types, ty));
        Ok(())
    }
}
