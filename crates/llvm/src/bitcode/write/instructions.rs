//! The records of instructions.

use midge_ir::{Access, Align, AtomicOrdering, Compound, Flags, FuncletOp, List, Op, SlotKind, Type, Value};

use super::body::Body;
use super::constants::binary_number;
use super::draft::{Notation, Symbol};
use super::globals::encode_alignment;
use crate::bitcode::codes::{
    ADDRESS_FLAGS, ATOMIC_OPS, CAST_OPS, FIRST_PREDICATE, PREDICATES, alloca, body, encode_flags, position_in,
};
use crate::lower::PlainAddress;

impl Body<'_, '_> {
    /// Drafts the operands of `inst`, and returns its code.
    #[inline(always)]
    pub fn instruction(&mut self, inst: Value) -> u32 {
        let (function, ty) = (self.function, self.function.ty(inst));
        let (_, code) = match *function.op(inst) {
            Op::Load { address, access } => {
                let code = if access.ordering.is_some() { body::ATOMIC_LOAD } else { body::LOAD };
                (self.operand(address).ty(ty).access(access), code)
            }
            Op::Store { address, value, access } => {
                let code = if access.ordering.is_some() { body::ATOMIC_STORE } else { body::STORE };
                (self.operand(address).operand(value).access(access), code)
            }
            Op::Address { flags, base, index, scale, offset } => {
                let address =
                    PlainAddress::new(self.piece.module, function, base, index.expand(), scale, offset);
                (self.address(flags, base, address), body::ADDRESS)
            }
            Op::Jump => (self.successors(..), body::BRANCH),
            Op::Branch { condition } => (self.successors(..).value(condition), body::BRANCH),
            Op::Binary { op, flags, lhs, rhs } => (
                self.operand(lhs).value(rhs).literal(binary_number(op)).flags(op.allowed_flags(), flags),
                body::BINARY,
            ),
            Op::Compare { predicate, flags, lhs, rhs } => {
                let number = FIRST_PREDICATE + position_in(&PREDICATES, predicate);
                (self.operand(lhs).value(rhs).literal(number).flags(Flags::SAME_SIGN, flags), body::COMPARE)
            }
            Op::FloatCompare { predicate, flags, lhs, rhs } => (
                self.operand(lhs).value(rhs).literal(predicate as u8).flags(Flags::FAST, flags),
                body::COMPARE,
            ),
            Op::Cast { op, flags, value } => (
                self.operand(value)
                    .ty(ty)
                    .literal(position_in(&CAST_OPS, op))
                    .flags(op.allowed_flags(), flags),
                body::CAST,
            ),
            Op::Negate { flags, value } => {
                (self.operand(value).literal(0u8).flags(Flags::FAST, flags), body::NEGATE)
            }
            Op::Select { flags, condition, if_true, if_false } => (
                self.operand(if_true).value(if_false).operand(condition).flags(Flags::FAST, flags),
                body::SELECT,
            ),
            Op::Freeze { value } => (self.operand(value), body::FREEZE),
            Op::ExtractValue { aggregate, index } => {
                (self.operand(aggregate).literal(index), body::EXTRACT_VALUE)
            }
            Op::InsertValue { aggregate, element, index } => {
                (self.operand(aggregate).operand(element).literal(index), body::INSERT_VALUE)
            }
            Op::ExtractElement { vector, index } => {
                (self.operand(vector).operand(index), body::EXTRACT_ELEMENT)
            }
            Op::InsertElement { vector, element, index } => {
                (self.operand(vector).value(element).operand(index), body::INSERT_ELEMENT)
            }
            Op::Shuffle { lhs, rhs, mask } => (self.operand(lhs).value(rhs).value(mask), body::SHUFFLE),
            Op::Phi { flags, sources, .. } => {
                (self.ty(ty).phi_entries(sources).flags(Flags::FAST, flags), body::PHI)
            }
            Op::Alloca { element, count, align, kind } => {
                (self.alloca(element, count, align, kind, ty), body::ALLOCA)
            }
            Op::Atomic { op, address, value, access } => {
                self.operand(address)
                    .operand(value)
                    .literal(position_in(&ATOMIC_OPS, op))
                    .literal(access.volatile);
                (self.ordering_and_scope(access).align(access.align), body::ATOMIC)
            }
            Op::CompareExchange { address, expected, replacement, access, failure, weak } => {
                self.operand(address).operand(expected).value(replacement).literal(access.volatile);
                let body =
                    self.ordering_and_scope(access).ordering(failure).literal(weak).align(access.align);
                (body, body::COMPARE_EXCHANGE)
            }
            Op::Fence { access } => (self.ordering_and_scope(access), body::FENCE),
            Op::NextArgument { list } => (self.ty(function.ty(list)).value(list).ty(ty), body::NEXT_ARGUMENT),
            Op::Call { kind, flags, callee, operands, signature } => {
                return self.call(kind, flags, callee, function.list(operands), signature);
            }
            Op::LandingPad { cleanup, clauses } => {
                (self.ty(ty).literal(cleanup).clauses(clauses), body::LANDING_PAD)
            }
            Op::Funclet { op, operands } => return self.funclet(op, function.list(operands)),
            Op::Switch { value, cases } => (self.switch(value, cases), body::SWITCH),
            Op::IndirectJump { address } => {
                (self.ty(function.ty(address)).value(address).successors(..), body::INDIRECT_JUMP)
            }
            Op::Return { value } => (value.expand().into_iter().fold(self, Self::operand), body::RETURN),
            Op::Resume { value } => (self.operand(value), body::RESUME),
            Op::Unreachable => (self, body::UNREACHABLE),
            ref op => (self.builtin(op, ty), body::CALL),
        };
        code
    }

    /// Drafts `flags`, if there are any, for an operation that allows the flags `allowed`.
    #[inline(always)]
    fn flags(&mut self, allowed: Flags, flags: Flags) -> &mut Self {
        if flags.intersects(allowed) { self.literal(encode_flags(allowed, flags)) } else { self }
    }

    #[inline(always)]
    fn align(&mut self, align: Align) -> &mut Self {
        self.literal(encode_alignment(Some(align)))
    }

    /// The operands that end a load or store.
    #[inline(always)]
    fn access(&mut self, access: Access) -> &mut Self {
        self.align(access.align).literal(access.volatile);
        if access.ordering.is_some() { self.ordering_and_scope(access) } else { self }
    }

    fn ordering(&mut self, ordering: AtomicOrdering) -> &mut Self {
        self.literal(ordering as u8 + 1)
    }

    fn ordering_and_scope(&mut self, access: Access) -> &mut Self {
        let scope = self.piece.symbols.id(Symbol::SyncScope(&self.piece.module.sync_scopes[access.scope]));
        access.ordering.into_iter().fold(self, Self::ordering).plain(scope)
    }

    #[inline]
    fn address(&mut self, mut flags: Flags, base: Value, address: PlainAddress) -> &mut Self {
        if flags.contains(Flags::IN_BOUNDS) {
            flags |= Flags::NSW;
        }
        let source = match address.stride {
            Some(bytes) => self.piece.symbols.id(Symbol::Stride(bytes)),
            None => self.piece.ty(Type::I8),
        };
        self.literal(encode_flags(ADDRESS_FLAGS, flags)).plain(source).operand(base);
        address.index.into_iter().fold(&mut *self, Self::operand);
        let offset = address.offset.map(|offset| self.piece.int(address.index_type, offset));
        offset.into_iter().fold(self, Self::distance)
    }

    fn phi_entries(&mut self, sources: List) -> &mut Self {
        let sources = self.function.list(sources);
        for at in 0..self.numbers.incoming.len() {
            let (edge, position) = self.numbers.incoming[at];
            if let Some(&source) = sources.get(position) {
                let id = self.id(source);
                self.drafts.instructions.id_as(Notation::SignedDistance, id);
                self.block_number(edge.block);
            }
        }
        self
    }

    fn alloca(&mut self, element: Type, count: Value, align: Align, kind: SlotKind, ty: Type) -> &mut Self {
        // As in text, a count of one has no type of its own.
        let (count_type, count) = match self.function.as_u64(count) {
            Some(1) => (Type::I32, self.piece.int(Type::I32, 1)),
            _ => (self.function.ty(count), self.id(count)),
        };
        let align = u64::from(encode_alignment(Some(align)));
        let kind = match kind {
            SlotKind::Plain => 0,
            SlotKind::Arguments => alloca::ARGUMENTS,
            SlotKind::SwiftError => alloca::SWIFT_ERROR,
        };
        let bits = align & 0x1f | (align >> 5) << alloca::HIGH_ALIGNMENT_SHIFT | alloca::STATES_TYPE | kind;
        let space = ty.address_space().filter(|&space| space != self.piece.module.types.layout().stack_space);
        space.into_iter().fold(self.ty(element).ty(count_type).plain(count).literal(bits), Self::literal)
    }

    fn clauses(&mut self, clauses: List) -> &mut Self {
        let (function, types) = (self.function, &self.piece.module.types);
        function.list(clauses).iter().fold(self.literal(clauses.len() as u64), |body, &clause| {
            body.literal(matches!(types.compound(function.ty(clause)), Some(Compound::Array { .. })))
                .operand(clause)
        })
    }

    fn switch(&mut self, value: Value, cases: List) -> &mut Self {
        self.ty(self.function.ty(value)).value(value).successors(..1);
        for (position, &case) in (1..).zip(self.function.list(cases)) {
            let id = self.id(case);
            self.plain(id).successors(position..=position);
        }
        self
    }

    fn funclet(&mut self, op: FuncletOp, operands: &[Value]) -> u32 {
        let (token, arguments) = (operands[0], &operands[1..]);
        self.value(token);
        if let FuncletOp::CatchPad | FuncletOp::CleanupPad = op {
            arguments.iter().copied().fold(self.literal(arguments.len() as u64), Self::operand);
        } else {
            let handlers = self.function.outgoing(self.block).len() as u64;
            match op {
                FuncletOp::CatchSwitch => self.literal(handlers),
                FuncletOp::CatchSwitchUnwinding => self.literal(handlers.saturating_sub(1)),
                _ => &mut *self,
            }
            .successors(..);
        }
        match op {
            FuncletOp::CatchSwitch | FuncletOp::CatchSwitchUnwinding => body::CATCH_SWITCH,
            FuncletOp::CatchPad => body::CATCH_PAD,
            FuncletOp::CleanupPad => body::CLEANUP_PAD,
            FuncletOp::CatchReturn => body::CATCH_RETURN,
            FuncletOp::CleanupReturn => body::CLEANUP_RETURN,
        }
    }
}
