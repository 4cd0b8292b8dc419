//! Constants.

use midge_ir::{Compound, Constant, ConstantKind, Expression, ExpressionOp, Global, GlobalKind, Int, Type};

use super::printer::Printer;
use crate::float;
use crate::spelling::{ASSEMBLY_FLAGS, Spell, assembly_flags};

impl Printer<'_> {
    pub fn typed_constant(&mut self, constant: &Constant) -> &mut Self {
        self.ty(constant.ty).put(" ").constant(constant)
    }

    pub fn constant(&mut self, constant: &Constant) -> &mut Self {
        let ty = constant.ty;
        match &constant.kind {
            ConstantKind::Int(int) if ty == Type::BOOL => {
                self.put(if int.is_zero() { "false" } else { "true" })
            }
            ConstantKind::Int(int) => self.int(int),
            ConstantKind::Float(bits) => {
                float::spell(
                    &mut self.out,
                    ty.float_kind().expect("a float has a floating-point type"),
                    bits,
                );
                self
            }
            ConstantKind::Zero if ty.is_pointer() => self.put("null"),
            ConstantKind::Zero => self.put(if ty == Type::TOKEN { "none" } else { "zeroinitializer" }),
            ConstantKind::Undef => self.put("undef"),
            ConstantKind::Poison => self.put("poison"),
            &ConstantKind::Global { global, offset } => self.global_address(global, offset, ty),
            ConstantKind::Aggregate(members) => self.aggregate(ty, members),
            ConstantKind::Bytes(bytes) => self.put("c").string(bytes),
            ConstantKind::Splat(lane) => self.put("splat (").typed_constant(lane).put(")"),
            &ConstantKind::BlockAddress { function, label } if self.is_defined(function) => {
                self.put("blockaddress(").global_name(function);
                self.out.put(", %").name(&self.module.symbols[label]);
                self.put(")")
            }
            // All that is left to know of a block that is gone is that its address is not null.
            ConstantKind::BlockAddress { .. } => self.put("inttoptr (i32 1 to ").ty(ty).put(")"),
            ConstantKind::Expression(expression) => self.expression(ty, expression),
            ConstantKind::Assembly(assembly) => {
                let flags = ASSEMBLY_FLAGS.into_iter().zip(assembly_flags(assembly)).filter(|flag| flag.1);
                flags.fold(self.put("asm "), |printer, flag| printer.word(flag.0));
                self.string(&assembly.template).put(", ").string(&assembly.constraints)
            }
            &ConstantKind::Metadata(node) => self.node(node),
        }
    }

    fn is_defined(&self, function: Global) -> bool {
        matches!(self.module.globals[function].kind, GlobalKind::Function { defined: true, .. })
    }

    /// The address, of type `ty`, that is `offset` bytes from `global`.
    #[inline]
    pub fn global_address(&mut self, global: Global, offset: i64, ty: Type) -> &mut Self {
        if offset == 0 {
            return self.global_name(global);
        }
        let offset = Int::signed(self.module.types.scalar_bits(self.module.types.index_type(ty)), offset);
        self.put("getelementptr (i8, ").ty(ty).put(" ").global_name(global).put(", ");
        self.typed_constant(&offset.into()).put(")")
    }

    fn aggregate(&mut self, ty: Type, members: &[Constant]) -> &mut Self {
        match self.module.types.compound(ty) {
            Some(Compound::Struct(shape)) => self.braces(shape.packed, members.is_empty(), |printer| {
                printer.list(members, Self::typed_constant)
            }),
            Some(Compound::Vector(_)) => self.put("<").list(members, Self::typed_constant).put(">"),
            _ => self.put("[").list(members, Self::typed_constant).put("]"),
        }
    }

    fn expression(&mut self, ty: Type, Expression { op, operands }: &Expression) -> &mut Self {
        match *op {
            ExpressionOp::Cast(op) => {
                return self
                    .word(op.keyword())
                    .put("(")
                    .typed_constant(&operands[0])
                    .put(" to ")
                    .ty(ty)
                    .put(")");
            }
            ExpressionOp::LocalEquivalent => return self.put("dso_local_equivalent ").constant(&operands[0]),
            ExpressionOp::NoCfi => return self.put("no_cfi ").constant(&operands[0]),
            ExpressionOp::Binary(op, flags) => self.word(op.keyword()).flags(flags).put("("),
            ExpressionOp::Offset => self.put("getelementptr (i8, "),
            ExpressionOp::PointerAuthentication => self.put("ptrauth ("),
        };
        self.list(operands, Self::typed_constant).put(")")
    }
}
