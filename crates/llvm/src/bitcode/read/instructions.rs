//! The records of instructions.

use midge_ir::{Access, Align, AtomicOrdering, Compound, Flags, FuncletOp, Op, SlotKind, Type, Value};
use smallvec::SmallVec;

use super::body::Body;
use super::operands::Operand;
use super::operators::{Comparison, binary_op, comparison};
use super::record::Record;
use crate::bitcode::codes::{ADDRESS_FLAGS, ATOMIC_OPS, CAST_OPS, alloca, body, decode_flags, decode_signed};
use crate::build::{Index, Result, check_type};

type Values = SmallVec<[Value; 8]>;

impl Body<'_> {
    /// Defines the instruction that `record` stands for.
    #[inline(always)]
    pub fn instruction(&mut self, mut record: Record<'_>) -> Result<()> {
        let (types, whole, record) = (&self.module.types, record, &mut record);
        match record.code {
            body::LOAD => {
                let (address, ty) = (self.operand(record)?, self.value_type(record)?);
                let access = self.access(record, ty)?;
                self.define(ty, || Op::Load { address, access })
            }
            body::STORE => {
                let (address, value, access) = self.store(record)?;
                self.define(Type::VOID, || Op::Store { value, address, access })
            }
            body::BRANCH => {
                self.successor(record)?;
                if record.is_empty() {
                    return self.define(Type::VOID, || Op::Jump);
                }
                self.successor(record)?;
                let condition = self.operand_of(record, Type::BOOL)?;
                self.define(Type::VOID, || Op::Branch { condition })
            }
            body::CALL | body::INVOKE | body::CALL_BRANCH => self.call(whole),
            body::ADDRESS => self.address(whole),
            body::COMPARE => {
                let (lhs, rhs, ty) = self.operand_pair(record)?;
                let ty = types.with_lane(ty, Type::BOOL);
                match (comparison(record)?, record.optional()) {
                    (Comparison::Integers(predicate), bits) => {
                        let flags = decode_flags(Flags::SAME_SIGN, bits);
                        self.define(ty, || Op::Compare { predicate, flags, lhs, rhs })
                    }
                    (Comparison::Floats(predicate), bits) => self.define_any((
                        Op::FloatCompare { predicate, flags: decode_flags(Flags::FAST, bits), lhs, rhs },
                        ty,
                    )),
                }
            }
            body::BINARY => {
                let (lhs, rhs, ty) = self.operand_pair(record)?;
                let op = binary_op(record, types.lane(ty))?;
                let flags = decode_flags(op.allowed_flags(), record.optional());
                self.define(ty, || Op::Binary { op, flags, lhs, rhs })
            }
            body::CAST => {
                let (value, ty) = (self.operand(record)?, self.value_type(record)?);
                let op = *record.pick(&CAST_OPS, "conversion")?;
                let flags = decode_flags(op.allowed_flags(), record.optional());
                self.define(ty, || Op::Cast { op, flags, value })
            }
            _ => self.rarer_instruction(whole).and_then(|defined| self.define_any(defined)),
        }
    }

    #[inline(never)]
    fn rarer_instruction(&mut self, mut record: Record<'_>) -> Result<(Op, Type)> {
        let record = &mut record;
        Ok(match record.code {
            body::ALLOCA => self.alloca(record)?,
            body::ATOMIC_LOAD => {
                let (address, ty) = (self.operand(record)?, self.value_type(record)?);
                let plain = self.access(record, ty)?;
                (Op::Load { address, access: self.atomic_access(record, plain)? }, ty)
            }
            body::ATOMIC_STORE => {
                let (address, value, plain) = self.store(record)?;
                (Op::Store { value, address, access: self.atomic_access(record, plain)? }, Type::VOID)
            }
            body::RETURN => {
                let value = if record.is_empty() { None } else { Some(self.operand(record)?) };
                (Op::Return { value: value.into() }, Type::VOID)
            }
            body::PHI => self.phi(record)?,
            body::UNREACHABLE => (Op::Unreachable, Type::VOID),
            body::EXTRACT_VALUE => {
                let aggregate = self.operand(record)?;
                self.builder.extract_value(aggregate, &member_path(record)?)?
            }
            body::INSERT_VALUE => {
                let (aggregate, element) = (self.operand(record)?, self.operand(record)?);
                self.builder.insert_value(aggregate, element, &member_path(record)?)?
            }
            body::SELECT => {
                let (first, second) = (self.mention(record)?, self.mention_of(record, Type::VOID)?);
                let (condition, if_true) = (self.operand(record)?, self.value(first)?);
                let (flags, ty) =
                    (decode_flags(Flags::FAST, record.optional()), self.builder.function.ty(if_true));
                (
                    Op::Select { flags, condition, if_true, if_false: self.value(Operand { ty, ..second })? },
                    ty,
                )
            }
            body::NEGATE => {
                let (value, 0) = (self.operand(record)?, record.next()?) else {
                    return Err(record.invalid("operation"));
                };
                let flags = decode_flags(Flags::FAST, record.optional());
                (Op::Negate { flags, value }, self.builder.function.ty(value))
            }
            body::FREEZE => {
                self.operand(record).map(|value| (Op::Freeze { value }, self.builder.function.ty(value)))?
            }
            body::SWITCH => (self.switch(record)?, Type::VOID),
            body::INDIRECT_JUMP => {
                let ty = self.value_type(record)?;
                let address = self.operand_of(record, ty)?;
                self.successors(*record)?;
                (Op::IndirectJump { address }, Type::VOID)
            }
            body::RESUME => (Op::Resume { value: self.operand(record)? }, Type::VOID),
            body::LANDING_PAD => self.landing_pad(record)?,
            body::EXTRACT_ELEMENT => {
                let (vector, index) = (self.operand(record)?, self.operand(record)?);
                self.builder.extract_element(record.at, vector, index)?
            }
            body::INSERT_ELEMENT => {
                let vector = self.operand(record)?;
                let ty = self.builder.function.ty(vector);
                let (element, index) =
                    (self.operand_of(record, self.module.types.lane(ty))?, self.operand(record)?);
                (Op::InsertElement { vector, element, index }, ty)
            }
            body::SHUFFLE => {
                let ((lhs, rhs, _), mask) = (self.operand_pair(record)?, self.operand(record)?);
                self.builder.shuffle(record.at, [lhs, rhs, mask])?
            }
            body::ATOMIC => {
                let (address, value) = (self.operand(record)?, self.operand(record)?);
                let (op, volatile) = (*record.pick(&ATOMIC_OPS, "atomic operation")?, record.next()? != 0);
                let (access, ty) = (
                    self.atomic_access(record, Access { volatile, ..Access::default() })?,
                    self.builder.function.ty(value),
                );
                (Op::Atomic { op, address, value, access: self.aligned(record, access, ty)? }, ty)
            }
            body::COMPARE_EXCHANGE => self.compare_exchange(record)?,
            body::FENCE => (Op::Fence { access: self.atomic_access(record, Access::default())? }, Type::VOID),
            body::NEXT_ARGUMENT => {
                let ty = self.value_type(record)?;
                (Op::NextArgument { list: self.operand_of(record, ty)? }, self.value_type(record)?)
            }
            body::CLEANUP_RETURN..=body::CATCH_SWITCH => self.funclet(record)?,
            _ => return Err(record.unknown("instruction")),
        })
    }

    /// The address and the value of a store, and its access as far as that is not atomic.
    #[inline(always)]
    fn store(&mut self, record: &mut Record<'_>) -> Result<(Value, Value, Access)> {
        let (address, value) = (self.mention(record)?, self.operand(record)?);
        let access = self.access(record, self.builder.function.ty(value))?;
        Ok((self.value(address)?, value, access))
    }

    /// The alignment of a load or store of `ty`, and whether it is volatile.
    #[inline(always)]
    fn access(&self, record: &mut Record<'_>, ty: Type) -> Result<Access> {
        let [align, volatile] = record.several()?;
        let align = record.alignment(align)?.unwrap_or_else(|| self.module.types.align(ty));
        Ok(Access { align, volatile: volatile != 0, ..Access::default() })
    }

    /// `plain`, with the ordering and scope that come next.
    fn atomic_access(&self, record: &mut Record<'_>, plain: Access) -> Result<Access> {
        let (ordering, scope) =
            (ordering(record)?, *record.pick(&self.context.sync_scopes, "synchronisation scope")?);
        Ok(Access { ordering: Some(ordering), scope, ..plain })
    }

    /// `access`, with the alignment that comes next, or else the size of `ty`.
    fn aligned(&self, record: &mut Record<'_>, access: Access, ty: Type) -> Result<Access> {
        let (stated, size) = (record.optional(), self.module.types.store_size(ty).unwrap_or(1));
        Ok(Access { align: record.alignment(stated)?.unwrap_or(Align::covering(size)), ..access })
    }

    fn compare_exchange(&mut self, record: &mut Record<'_>) -> Result<(Op, Type)> {
        let (address, (expected, replacement, ty)) = (self.operand(record)?, self.operand_pair(record)?);
        let volatile = record.next()? != 0;
        let (access, failure, weak) = (
            self.atomic_access(record, Access { volatile, ..Access::default() })?,
            ordering(record)?,
            record.next()? != 0,
        );
        let access = self.aligned(record, access, ty)?;
        let op = Op::CompareExchange { address, expected, replacement, access, failure, weak };
        Ok((op, self.module.types.tuple(&[ty, Type::BOOL])))
    }

    #[inline(never)]
    fn address(&mut self, mut record: Record<'_>) -> Result<()> {
        let (flags, source) = (decode_flags(ADDRESS_FLAGS, record.next()?), self.ty(&mut record)?);
        let base = self.operand(&mut record)?;
        let mut chain = self.builder.start_address(record.at, flags, source, base)?;
        while !record.is_empty() {
            let operand = self.mention(&mut record)?;
            let (ty, index) = match self.term(operand.id)? {
                Some(term) if let Some(number) = Index::of(term) => (term.ty(), number),
                _ => {
                    self.value(operand).map(|value| (self.builder.function.ty(value), Index::Value(value)))?
                }
            };
            self.builder.add_index(&mut chain, record.at, ty, index)?;
        }
        let (op, ty) = self.builder.end_address(chain);
        self.define(ty, || op)
    }

    fn alloca(&mut self, record: &mut Record<'_>) -> Result<(Op, Type)> {
        let (element, ty) = (self.value_type(record)?, self.value_type(record)?);
        let (count, bits) = (self.value(Operand { id: record.number("value")?, ty })?, record.next()?);
        let align = record.alignment(bits & 0x1f | (bits >> alloca::HIGH_ALIGNMENT_SHIFT & 7) << 5)?;
        let kind = match bits {
            _ if bits & alloca::STATES_TYPE == 0 => return Err(record.invalid("type")),
            _ if bits & alloca::ARGUMENTS != 0 => SlotKind::Arguments,
            _ if bits & alloca::SWIFT_ERROR != 0 => SlotKind::SwiftError,
            _ => SlotKind::Plain,
        };
        let types = &self.module.types;
        let space =
            if record.is_empty() { types.layout().stack_space } else { record.number("address space")? };
        if space > Type::MAX_ADDRESS_SPACE {
            return Err(record.invalid("address space"));
        }
        Ok((
            Op::Alloca { element, count, align: align.unwrap_or_else(|| types.align(element)), kind },
            Type::pointer(space),
        ))
    }

    fn phi(&mut self, record: &mut Record<'_>) -> Result<(Op, Type)> {
        let (ty, mut sources) = (self.value_type(record)?, Values::new());
        while record.operands.len() >= 2 {
            let id = self.next_id().wrapping_sub(decode_signed(record.next()?) as u32);
            sources.push(self.value(Operand { id, ty })?);
            self.target(record).map(|target| self.builder.add_phi_entry(target))?;
        }
        let (flags, room) = (decode_flags(Flags::FAST, record.optional()), sources.len() as u32);
        Ok((Op::Phi { flags, sources: self.builder.function.create_list(&sources), room }, ty))
    }

    fn switch(&mut self, record: &mut Record<'_>) -> Result<Op> {
        let ty = self.value_type(record)?;
        let (value, mut cases) = (self.operand_of(record, ty)?, Values::new());
        self.successor(record)?;
        while !record.is_empty() {
            let case = self.nodes.constants.constant(record.at, record.next()?)?;
            check_type(self.module, record.at, case.ty, ty)?;
            cases.push(self.builder.function.constant(case));
            self.successor(record)?;
        }
        Ok(Op::Switch { value, cases: self.builder.function.create_list(&cases) })
    }

    fn landing_pad(&mut self, record: &mut Record<'_>) -> Result<(Op, Type)> {
        let (ty, [cleanup, count], mut clauses) =
            (self.value_type(record)?, record.several()?, Values::new());
        for _ in 0..count {
            let (is_filter, operand) = (record.next()? != 0, self.mention(record)?);
            let clause = self.nodes.constants.constant(record.at, operand.id.into())?;
            if matches!(self.module.types.compound(clause.ty), Some(Compound::Array { .. })) != is_filter {
                return Err(record.fault("a `filter` takes an array, and a `catch` does not"));
            }
            clauses.push(self.builder.function.constant(clause));
        }
        Ok((
            Op::LandingPad { cleanup: cleanup != 0, clauses: self.builder.function.create_list(&clauses) },
            ty,
        ))
    }

    /// An instruction of funclet-based exception handling.
    fn funclet(&mut self, record: &mut Record<'_>) -> Result<(Op, Type)> {
        let mut operands = vec![self.operand_of(record, Type::TOKEN)?];
        let (op, ty) = match (record.code, record.operands) {
            (body::CLEANUP_RETURN, [] | [_]) => (FuncletOp::CleanupReturn, Type::VOID),
            (body::CATCH_RETURN, [_]) => (FuncletOp::CatchReturn, Type::VOID),
            (body::CATCH_PAD | body::CLEANUP_PAD, _) => {
                for _ in 0..record.next()? {
                    operands.push(self.operand(record)?);
                }
                record.operands = &[];
                (
                    if record.code == body::CATCH_PAD { FuncletOp::CatchPad } else { FuncletOp::CleanupPad },
                    Type::TOKEN,
                )
            }
            (body::CATCH_SWITCH, _) => {
                let handlers = record.next()?;
                match (record.operands.len() as u64).checked_sub(handlers) {
                    Some(0) => (FuncletOp::CatchSwitch, Type::TOKEN),
                    Some(1) => (FuncletOp::CatchSwitchUnwinding, Type::TOKEN),
                    _ => return Err(record.invalid("number of handlers")),
                }
            }
            _ => return Err(record.invalid("number of successors")),
        };
        self.successors(*record)?;
        Ok((Op::Funclet { op, operands: self.builder.function.create_list(&operands) }, ty))
    }
}

fn ordering(record: &mut Record<'_>) -> Result<AtomicOrdering> {
    let ordering = record.pick_optional(AtomicOrdering::ALL, "atomic ordering")?;
    ordering.copied().ok_or_else(|| record.invalid("atomic ordering"))
}

/// The indices that are left in `record`, each with the record's position.
fn member_path(record: &mut Record<'_>) -> Result<SmallVec<[(usize, u32); 4]>> {
    (0..record.operands.len()).map(|_| Ok((record.at, record.number("index")?))).collect()
}
