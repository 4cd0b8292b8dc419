//! Constants. Each is drafted after those that it is made of.

use midge_ir::{
    BinaryOp, CastOp, Compound, Constant, ConstantKind, Expression, ExpressionOp, FloatKind, Global,
    InlineAssembly, Int, Symbol, Type,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::draft::{Draft, Id, Origin, words};
use super::piece::Piece;
use crate::bitcode::codes::{
    BINARY_OPS, CAST_OPS, FLOAT_OPS, constant, encode_flags, encode_signed, position_in,
};
use crate::build::expression;
use crate::parallel::recycle;
use crate::spelling::assembly_flags;

/// The tables of constants of some functions, or that of the module.
#[derive(Default)]
pub struct Pool {
    pub draft: Draft,
    /// How many constants the table in hand has, and the type of the last.
    count: usize,
    ty: Option<Type>,
    /// The integers among them, which are most, and the others that are not made of several.
    ints: FxHashMap<(Type, i64), Id>,
    leaves: FxHashMap<Constant, Id>,
    /// The position of each labelled block, for the functions that a block address has named.
    labels: FxHashMap<Global, FxHashMap<Symbol, usize>>,
}

impl Pool {
    /// Ends the table in hand, and returns how many constants it has.
    pub fn finish(&mut self) -> u32 {
        self.draft.end_block();
        recycle(&mut self.ints, 0);
        recycle(&mut self.leaves, 0);
        self.ty = None;
        std::mem::take(&mut self.count) as u32
    }
}

/// The number of `op`. One on floating-point numbers has that of its signed counterpart.
pub fn binary_number(op: BinaryOp) -> u64 {
    position_in(&BINARY_OPS, FLOAT_OPS.iter().find(|pair| pair.1 == op).map_or(op, |pair| pair.0))
}

impl Piece<'_> {
    /// The value id of `constant`.
    pub fn constant(&mut self, constant: &Constant) -> Id {
        match constant.kind {
            ConstantKind::Global { global, offset: 0 } => self.global(global),
            ConstantKind::Int(ref int) if let Some(small) = int.to_i64() => self.int(constant.ty, small),
            ConstantKind::Aggregate(_) | ConstantKind::Bytes(_) | ConstantKind::Expression(_) => {
                self.add_constant(constant)
            }
            _ if let Some(&id) = self.pool.leaves.get(constant) => id,
            _ => {
                let id = self.add_constant(constant);
                *self.pool.leaves.entry(constant.clone()).or_insert(id)
            }
        }
    }

    /// The value id of the integer of type `ty` that has the signed value `value`.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Id {
        self.pool.ints.get(&(ty, value)).copied().unwrap_or_else(|| {
            let id = self.add_constant(&Int::signed(self.module.types.scalar_bits(ty), value).into());
            *self.pool.ints.entry((ty, value)).or_insert(id)
        })
    }

    /// Adds a constant of type `ty`, whose operands `fill` drafts and whose code it returns.
    #[inline]
    fn define(&mut self, ty: Type, fill: impl FnOnce(&mut Draft) -> u32) -> Id {
        if self.pool.ty.replace(ty) != Some(ty) {
            self.pool.draft.id(self.symbols.ty(ty)).end(constant::SET_TYPE);
        }
        let code = fill(&mut self.pool.draft);
        self.pool.draft.end(code);
        self.pool.count += 1;
        Origin::Constant.plus(self.pool.count - 1)
    }

    /// Adds a constant whose operands are some numbers and ids.
    fn compose(&mut self, ty: Type, code: u32, operands: &[Id]) -> Id {
        self.define(ty, |draft| {
            operands.iter().copied().fold(draft, Draft::id);
            code
        })
    }

    /// The ids of the type and of the value of `constant`.
    fn typed(&mut self, constant: &Constant) -> [Id; 2] {
        [self.ty(constant.ty), self.constant(constant)]
    }

    fn add_constant(&mut self, constant: &Constant) -> Id {
        let (types, ty) = (&self.module.types, constant.ty);
        match &constant.kind {
            ConstantKind::Int(_) | ConstantKind::Float(_) => self.define(ty, |draft| number(draft, constant)),
            ConstantKind::Zero => self.compose(ty, constant::NULL, &[]),
            ConstantKind::Undef => self.compose(ty, constant::UNDEF, &[]),
            ConstantKind::Poison => self.compose(ty, constant::POISON, &[]),
            &ConstantKind::Global { global, offset } => {
                let offset = Int::signed(types.scalar_bits(types.index_type(ty)), offset).into();
                let base = Constant { ty, kind: ConstantKind::Global { global, offset: 0 } };
                self.constant(&expression(ty, ExpressionOp::Offset, [base, offset]))
            }
            ConstantKind::Bytes(bytes) => self.define(ty, |draft| {
                draft.text(bytes);
                constant::STRING
            }),
            ConstantKind::Aggregate(members) => self.aggregate(ty, members),
            ConstantKind::Splat(lane) => self.splat(ty, lane),
            &ConstantKind::BlockAddress { function, label } => self.block_address(ty, function, label),
            ConstantKind::Expression(expression) => self.expression(ty, expression),
            ConstantKind::Assembly(_) | ConstantKind::Metadata(_) => {
                self.refuse("inline assembly or metadata outside a call");
                Origin::Start.plus(0)
            }
        }
    }

    fn aggregate(&mut self, ty: Type, members: &[Constant]) -> Id {
        let bits = |member: &Constant| match &member.kind {
            ConstantKind::Int(bits) | ConstantKind::Float(bits)
                if matches!(bits.width(), 8 | 16 | 32 | 64) =>
            {
                bits.to_u64()
            }
            _ => None,
        };
        let is_struct = matches!(self.module.types.compound(ty), Some(Compound::Struct(_)));
        if members.is_empty() {
            return self.compose(ty, constant::NULL, &[]);
        } else if !is_struct && members.iter().all(|member| bits(member).is_some()) {
            return self.define(ty, |draft| {
                draft.numbers(members.iter().filter_map(bits));
                constant::DATA
            });
        }
        let ids: SmallVec<[Id; 8]> = members.iter().map(|member| self.constant(member)).collect();
        self.compose(ty, constant::AGGREGATE, &ids)
    }

    fn splat(&mut self, ty: Type, lane: &Constant) -> Id {
        if let ConstantKind::Int(_) | ConstantKind::Float(_) = lane.kind {
            return self.define(ty, |draft| number(draft, lane));
        }
        let (types, lane) = (&self.module.types, self.constant(lane));
        if let Some(count) = types.member_count(ty) {
            return self.compose(ty, constant::AGGREGATE, &vec![lane; count as usize]);
        }
        let (poison, [index_type, first]) =
            (self.constant(&Constant::poison(ty)), self.typed(&Constant::zero(Type::I64)));
        let inserted = self.compose(ty, constant::INSERT_ELEMENT, &[poison, lane, index_type, first]);
        let mask = self.constant(&Constant::zero(types.with_lane(ty, Type::I32)));
        self.compose(ty, constant::SHUFFLE, &[inserted, poison, mask])
    }

    fn block_address(&mut self, ty: Type, function: Global, label: Symbol) -> Id {
        let blocks = self.pool.labels.entry(function).or_insert_with(|| {
            let labels = self
                .module
                .body(function)
                .into_iter()
                .flat_map(|body| body.blocks().map(|block| body.label(block)));
            labels.enumerate().filter_map(|(position, label)| Some((label?, position))).collect()
        });
        // All that is left to know of a block that is gone is that its address is not null.
        let Some(&position) = blocks.get(&label) else {
            return self.constant(&expression(
                ty,
                ExpressionOp::Cast(CastOp::IntToPtr),
                [Int::new(32, 1).into()],
            ));
        };
        let [pointer, function] = self.typed(&self.module.address_of(function));
        self.compose(ty, constant::BLOCK_ADDRESS, &[pointer, function, Origin::Start.plus(position)])
    }

    fn expression(&mut self, ty: Type, Expression { op, operands }: &Expression) -> Id {
        let number = |number: u64| Origin::Start.plus(number as usize);
        let typed: SmallVec<[[Id; 2]; 4]> = operands.iter().map(|operand| self.typed(operand)).collect();
        match (*op, &typed[..]) {
            (ExpressionOp::Cast(op), &[[from, value]]) => {
                self.compose(ty, constant::CAST, &[number(position_in(&CAST_OPS, op)), from, value])
            }
            (ExpressionOp::Binary(op, flags), &[[_, lhs], [_, rhs]]) => {
                let flags = encode_flags(op.allowed_flags(), flags);
                self.compose(ty, constant::BINARY, &[number(binary_number(op)), lhs, rhs, number(flags)])
            }
            (ExpressionOp::Offset, &[[pointer, base], [index_type, bytes]]) => {
                let byte = self.ty(Type::I8);
                self.compose(ty, constant::ADDRESS, &[byte, number(0), pointer, base, index_type, bytes])
            }
            (ExpressionOp::LocalEquivalent, [function]) => {
                self.compose(ty, constant::LOCAL_EQUIVALENT, function)
            }
            (ExpressionOp::NoCfi, [function]) => self.compose(ty, constant::NO_CFI, function),
            (ExpressionOp::PointerAuthentication, _) if (2..=5).contains(&typed.len()) => {
                let mut ids: Vec<Id> = typed.iter().map(|operand| operand[1]).collect();
                let unstated = &[Type::I64, Type::POINTER, Type::POINTER][ids.len() - 2..];
                ids.extend(unstated.iter().map(|&ty| self.constant(&Constant::zero(ty))));
                self.compose(ty, constant::SIGNED_POINTER, &ids)
            }
            _ => {
                self.refuse("a constant expression with the wrong number of operands");
                number(0)
            }
        }
    }

    /// The value id of `assembly`, as the callee of a call with the function type `ty`.
    pub fn assembly(&mut self, assembly: &InlineAssembly, ty: Type) -> Id {
        let (ty, flags) = (
            self.ty(ty),
            assembly_flags(assembly).iter().rfold(0, |bits, &flag| bits << 1 | u64::from(flag)),
        );
        self.define(Type::POINTER, |draft| {
            draft
                .id(ty)
                .number(flags)
                .count(assembly.template.len())
                .numbers(assembly.template.iter().copied());
            draft.count(assembly.constraints.len()).text(&assembly.constraints);
            constant::ASSEMBLY
        })
    }
}

/// Drafts the operands of `scalar`, an integer or a floating-point number, and returns its code.
#[inline]
fn number(draft: &mut Draft, scalar: &Constant) -> u32 {
    match (&scalar.kind, scalar.ty.float_kind()) {
        (ConstantKind::Int(int), _) if let (..=64, Some(small)) = (int.width(), int.to_i64()) => {
            draft.number(encode_signed(small));
            constant::INTEGER
        }
        (ConstantKind::Int(int), _) => {
            draft.wide_int(int);
            constant::WIDE_INTEGER
        }
        (ConstantKind::Float(bits), Some(kind)) => {
            let words = words(bits);
            let (low, high) = (words[0], words.get(1).copied().unwrap_or(0));
            match kind {
                FloatKind::X87 => draft.numbers([high << 48 | low >> 16, low & 0xffff]),
                FloatKind::Quad | FloatKind::DoubleDouble => draft.numbers([low, high]),
                _ => draft.number(low),
            };
            constant::FLOAT
        }
        _ => unreachable!("only a number is given"),
    }
}
