//! Constants and globals. A global gets its address when it is first mentioned, and its contents when they
//! are first touched, so a run costs nothing for those that it does not use.

use midge_ir::Signedness::Unsigned;
use midge_ir::{
    Align, CastOp, Constant, ConstantKind, Expression, ExpressionOp, Global, GlobalKind, Module, Symbol, Type,
};

use super::Machine;
use crate::compute::binary;
use crate::error::{Result, undefined, unsupported};
use crate::memory::{self, Byte, Kind, ObjectId, State};
use crate::value::{Datum, Quality, Scalar};

/// The kind, size and alignment of the object behind a function or variable.
pub(crate) fn shape(module: &Module, global: Global) -> Option<(Kind, u64, Align)> {
    let data = &module.globals[global];
    // LLVM may assume a type's preferred alignment, which is not above this unless the ABI's is.
    let unstated = |ty| module.types.align(ty).max(Align::covering(16));
    match data.kind {
        GlobalKind::Function { .. } => {
            Some((Kind::Function(global), 0, data.align.unwrap_or(unstated(Type::I8))))
        }
        GlobalKind::Variable { ty, constant, .. } => {
            let kind = if constant { Kind::Constant(global) } else { Kind::Variable(global) };
            Some((kind, module.types.size(ty).unwrap_or(0), data.align.unwrap_or(unstated(ty))))
        }
        _ => None,
    }
}

impl Machine<'_> {
    /// The object of a function or variable, or of a block of that function.
    pub fn global_object(&mut self, global: Global, label: Option<Symbol>) -> Result<ObjectId> {
        if let Some(&id) = self.globals.get(&(global, label)) {
            return Ok(id);
        }
        let id = match (label, shape(self.module(), global)) {
            (Some(label), _) => self.memory.create(Kind::Block(global, label), 0, Align::BYTE, None)?,
            (None, Some((kind, size, align))) => {
                let address = self.agreed_address(global)?;
                self.memory.create(kind, size, align, address)?
            }
            (None, None) if matches!(self.module().globals[global].kind, GlobalKind::Removed) => {
                return undefined(format!("@{} has been removed", self.module().globals[global].name));
            }
            (None, None) => return unsupported("indirect functions"),
        };
        self.memory[id].epoch = self.epoch_of(id);
        self.globals.insert((global, label), id);
        Ok(id)
    }

    /// The address `offset` bytes into `global`, as a pointer of type `ty`.
    fn global_address(&mut self, mut global: Global, mut offset: i64, ty: Type) -> Result<Scalar> {
        const MAX_ALIASES: usize = 64;
        for _ in 0..MAX_ALIASES {
            let data = &self.module().globals[global];
            let GlobalKind::Alias { target, .. } = &data.kind else {
                let is_absent = self.side().is_none() && data.linkage == midge_ir::Linkage::ExternWeak;
                let mut pointer = if is_absent {
                    Scalar::new(self.types().scalar_bits(ty), 0)
                } else {
                    let id = self.global_object(global, None)?;
                    self.pointer_to(id, ty)
                };
                pointer.bits = pointer.bits.offset(offset);
                return Ok(pointer);
            };
            let ConstantKind::Global { global: inner, offset: further } = target.kind else { break };
            (global, offset) = (inner, offset.wrapping_add(further));
        }
        unsupported("aliases of anything but a place in a global")
    }

    pub fn constant(&mut self, constant: &Constant) -> Result<Datum> {
        let (types, ty) = (self.types(), constant.ty);
        match constant.kind {
            ConstantKind::Int(ref bits) | ConstantKind::Float(ref bits) => {
                Ok(Scalar::from(bits.clone()).into())
            }
            ConstantKind::Zero | ConstantKind::Metadata(_) => Datum::filled(types, ty, Quality::Exact),
            ConstantKind::Undef => Datum::filled(types, ty, Quality::Undef),
            ConstantKind::Poison => Datum::filled(types, ty, Quality::Poison),
            ConstantKind::Global { global, offset } => {
                self.global_address(global, offset, ty).map(Datum::from)
            }
            ConstantKind::BlockAddress { function, label } => {
                let id = self.global_object(function, Some(label))?;
                Ok(self.pointer_to(id, ty).into())
            }
            ConstantKind::Aggregate(_) | ConstantKind::Bytes(_) | ConstantKind::Splat(_) => {
                let count = Datum::filled(types, ty, Quality::Exact)?.members().len() as u64;
                self.burn(count)?;
                (0..count)
                    .filter_map(|at| constant.member(types, at))
                    .map(|member| self.constant(&member))
                    .collect()
            }
            ConstantKind::Expression(ref expression) => self.expression(expression, ty).map(Datum::from),
            ConstantKind::Assembly(_) => unsupported("inline assembly"),
        }
    }

    fn expression(&mut self, expression: &Expression, ty: Type) -> Result<Scalar> {
        if !ty.is_scalar() || expression.operands.iter().any(|operand| !operand.ty.is_scalar()) {
            return unsupported("constant expressions on vectors");
        }
        let operands =
            expression.operands.iter().map(|operand| self.constant(operand)).collect::<Result<Vec<_>>>()?;
        let (first, width) = (operands[0].scalar(), self.types().scalar_bits(ty));
        match expression.op {
            ExpressionOp::Cast(CastOp::AddrSpaceCast) => self.change_address_space(first, width),
            ExpressionOp::Cast(CastOp::Bitcast) | ExpressionOp::LocalEquivalent | ExpressionOp::NoCfi => {
                Ok(first.clone())
            }
            ExpressionOp::Cast(_) => Ok(self.expose(first).moved(|bits| bits.resize(width, Unsigned))),
            ExpressionOp::Binary(op, flags) => binary(op, flags, first, operands[1].scalar()),
            ExpressionOp::Offset => {
                let (mut pointer, distance) = (first.clone(), operands[1].scalar());
                pointer.bits = pointer.bits.add(&distance.bits.resize(width, midge_ir::Signedness::Signed));
                Ok(pointer.loosened(first.quality.join(distance.quality).blurred()))
            }
            ExpressionOp::PointerAuthentication => unsupported("signed pointers"),
        }
    }

    /// Gives an object its contents, unless it has them.
    #[inline]
    pub fn make_live(&mut self, id: ObjectId) -> Result<()> {
        if self.memory[id].state == State::Pristine { self.initialise(id) } else { Ok(()) }
    }

    #[cold]
    fn initialise(&mut self, id: ObjectId) -> Result<()> {
        self.burn_bytes(self.memory[id].size)?;
        if self.invent_contents(id)? {
            return Ok(());
        }
        let (Kind::Variable(global) | Kind::Constant(global)) = self.memory[id].kind else {
            return undefined("code is read or written");
        };
        match &self.module().globals[global].kind {
            GlobalKind::Variable { initializer: Some(contents), .. } => {
                // Padding is undef in principle, and zero in every object file.
                self.memory.materialise(id, Byte::loose(Quality::Unsure))?;
                self.place_constant(id, 0, contents)
            }
            _ => self.initialise_library_variable(global, id),
        }
    }

    /// Writes `constant` into an object, without making a value of it, since it may be huge.
    fn place_constant(&mut self, id: ObjectId, offset: usize, constant: &Constant) -> Result<()> {
        let (types, ty) = (self.types(), constant.ty);
        let range = offset..offset + self.size_of(ty)? as usize;
        match &constant.kind {
            ConstantKind::Zero => self.memory[id].bytes[range].fill(Byte::exact(0)),
            ConstantKind::Undef => self.memory[id].bytes[range].fill(Byte::loose(Quality::Undef)),
            ConstantKind::Poison => self.memory[id].bytes[range].fill(Byte::loose(Quality::Poison)),
            ConstantKind::Bytes(text) => {
                self.memory[id].bytes[range]
                    .iter_mut()
                    .zip(&**text)
                    .for_each(|(byte, &value)| *byte = Byte::exact(value));
            }
            ConstantKind::Aggregate(members) if !memory::has_bit_lanes(types, ty) => {
                for (member, (_, start)) in members.iter().zip((0..).map_while(|at| types.member(ty, at))) {
                    self.place_constant(id, offset + start as usize, member)?;
                }
            }
            _ => {
                let value = self.constant(constant)?;
                memory::encode(types, &value, ty, &mut self.memory[id].bytes[range]);
            }
        }
        Ok(())
    }
}
