//! Instructions, from their keywords up to their attachments.

use midge_ir::{Access, Align, Compound, Flags, FuncletOp, List, Op, SlotKind, SyncScope, Type, Value};

use super::function::BodyPrinter;
use crate::lower::PlainAddress;

impl BodyPrinter<'_, '_> {
    /// A keyword and its flags, with a space after each.
    #[inline]
    pub fn opcode(&mut self, keyword: &str, flags: Flags) -> &mut Self {
        self.printer.word(keyword).flags(flags);
        self
    }

    #[inline(always)]
    pub fn instruction(&mut self, inst: Value) {
        let (function, ty) = (self.function, self.function.ty(inst));
        match *function.op(inst) {
            Op::Load { address, access } => {
                self.put("load ").marks(access).ty(ty).put(", ").operand(address).access(access)
            }
            Op::Store { address, value, access } => {
                self.put("store ").marks(access).operand(value).put(", ").operand(address).access(access)
            }
            Op::Address { flags, base, index, scale, offset } => {
                let address =
                    PlainAddress::new(self.printer.module, function, base, index.expand(), scale, offset);
                self.address(flags, base, address)
            }
            Op::Jump => self.put("br ").successor(0),
            Op::Branch { condition } => {
                self.put("br ").operand(condition).put(", ").successor(0).put(", ").successor(1)
            }
            Op::Binary { op, flags, lhs, rhs } => self.opcode(op.keyword(), flags).pair(lhs, rhs),
            Op::Compare { predicate, flags, lhs, rhs } => {
                self.opcode("icmp", flags).put(predicate.keyword()).put(" ").pair(lhs, rhs)
            }
            Op::FloatCompare { predicate, flags, lhs, rhs } => {
                self.opcode("fcmp", flags).put(predicate.keyword()).put(" ").pair(lhs, rhs)
            }
            Op::Cast { op, flags, value } => {
                self.opcode(op.keyword(), flags).operand(value).put(" to ").ty(ty)
            }
            Op::Negate { flags, value } => self.opcode("fneg", flags).operand(value),
            Op::Select { flags, condition, if_true, if_false } => {
                self.opcode("select", flags).operands(&[condition, if_true, if_false])
            }
            Op::Freeze { value } => self.put("freeze ").operand(value),
            Op::ExtractValue { aggregate, index } => {
                self.put("extractvalue ").operand(aggregate).put(", ").number(index)
            }
            Op::InsertValue { aggregate, element, index } => {
                self.put("insertvalue ").operands(&[aggregate, element]).put(", ").number(index)
            }
            Op::ExtractElement { vector, index } => self.put("extractelement ").operands(&[vector, index]),
            Op::InsertElement { vector, element, index } => {
                self.put("insertelement ").operands(&[vector, element, index])
            }
            Op::Shuffle { lhs, rhs, mask } => self.put("shufflevector ").operands(&[lhs, rhs, mask]),
            Op::Phi { flags, sources, .. } => self.opcode("phi", flags).ty(ty).phi_entries(sources),
            Op::Alloca { element, count, align, kind } => self.alloca(element, count, align, kind, ty),
            Op::Atomic { op, address, value, access } => {
                self.put("atomicrmw ").put_if(access.volatile, "volatile ").put(op.keyword()).put(" ");
                self.operands(&[address, value]).access(access)
            }
            Op::CompareExchange { address, expected, replacement, access, failure, weak } => {
                self.put("cmpxchg ").put_if(weak, "weak ").put_if(access.volatile, "volatile ");
                self.operands(&[address, expected, replacement]).ordering(access);
                self.put(" ").put(failure.keyword()).align(access.align)
            }
            Op::Fence { access } => self.put("fence").ordering(access),
            Op::NextArgument { list } => self.put("va_arg ").operand(list).put(", ").ty(ty),
            Op::Call { kind, flags, callee, operands, signature } => {
                self.call(kind, flags, callee, function.list(operands), signature)
            }
            Op::LandingPad { cleanup, clauses } => {
                self.put("landingpad ").ty(ty).put_if(cleanup, " cleanup").clauses(clauses)
            }
            Op::Funclet { op, operands } => self.funclet(op, function.list(operands)),
            Op::Switch { value, cases } => self.switch(value, cases),
            Op::IndirectJump { address } => {
                let count = function.outgoing(self.block).len();
                self.put("indirectbr ").operand(address).put(", ").successors(0..count)
            }
            Op::Return { value } => match value.expand() {
                Some(value) => self.put("ret ").operand(value),
                None => self.put("ret void"),
            },
            Op::Resume { value } => self.put("resume ").operand(value),
            Op::Unreachable => self.put("unreachable"),
            ref op => self.builtin(op, ty),
        };
    }

    #[inline]
    fn pair(&mut self, lhs: Value, rhs: Value) -> &mut Self {
        self.operand(lhs).put(", ").value(rhs)
    }

    #[inline(always)]
    fn marks(&mut self, access: Access) -> &mut Self {
        self.put_if(access.ordering.is_some(), "atomic ").put_if(access.volatile, "volatile ")
    }

    #[inline(always)]
    fn access(&mut self, access: Access) -> &mut Self {
        if access.ordering.is_some() {
            self.ordering(access);
        }
        self.align(access.align)
    }

    #[inline(always)]
    fn align(&mut self, align: Align) -> &mut Self {
        match align.bytes() {
            bytes @ ..10 => self.put(", align ").put([b'0' + bytes as u8]),
            bytes => self.put(", align ").number(bytes),
        }
    }

    fn ordering(&mut self, access: Access) -> &mut Self {
        if access.scope != SyncScope::default() {
            let module = self.printer.module;
            self.printer.put(" syncscope(").string(&module.sync_scopes[access.scope]).put(")");
        }
        access.ordering.iter().fold(self, |body, ordering| body.put(" ").put(ordering.keyword()))
    }

    fn address(&mut self, flags: Flags, base: Value, address: PlainAddress) -> &mut Self {
        self.put("getelementptr ").put_if(flags.contains(Flags::IN_BOUNDS), "inbounds ");
        self.put_if(flags & (Flags::IN_BOUNDS | Flags::NSW) == Flags::NSW, "nusw ");
        self.put_if(flags.contains(Flags::NUW), "nuw ");
        match address.stride {
            Some(bytes) => self.put("[").number(bytes).put(" x i8], "),
            None => self.put("i8, "),
        };
        self.operand(base);
        if let Some(index) = address.index {
            self.put(", ").operand(index);
        }
        if let Some(offset) = address.offset {
            self.put(", ").ty(address.index_type).put(" ").number(offset);
        }
        self
    }

    fn phi_entries(&mut self, sources: List) -> &mut Self {
        let sources = self.function.list(sources);
        for at in 0..self.incoming.len() {
            let (edge, position) = self.incoming[at];
            if let Some(&source) = sources.get(position) {
                self.put_if(at > 0, ",").put(" [ ").value(source).put(", ").block_name(edge.block).put(" ]");
            }
        }
        self
    }

    fn alloca(&mut self, element: Type, count: Value, align: Align, kind: SlotKind, ty: Type) -> &mut Self {
        self.put("alloca ").put_if(kind == SlotKind::Arguments, "inalloca ");
        self.put_if(kind == SlotKind::SwiftError, "swifterror ").ty(element);
        if self.function.as_u64(count) != Some(1) {
            self.put(", ").operand(count);
        }
        self.align(align).put_if(ty != Type::POINTER, ",").printer.address_space(ty, 0);
        self
    }

    fn clauses(&mut self, clauses: List) -> &mut Self {
        for &clause in self.function.list(clauses) {
            let is_filter = matches!(
                self.printer.module.types.compound(self.function.ty(clause)),
                Some(Compound::Array { .. })
            );
            self.put(if is_filter { " filter " } else { " catch " }).operand(clause);
        }
        self
    }

    fn switch(&mut self, value: Value, cases: List) -> &mut Self {
        self.put("switch ").operand(value).put(", ").successor(0).put(" [\n");
        for (position, &case) in self.function.list(cases).iter().enumerate() {
            self.put("    ").operand(case).put(", ").successor(position + 1).put("\n");
        }
        self.put("  ]")
    }

    fn funclet(&mut self, op: FuncletOp, operands: &[Value]) -> &mut Self {
        let (token, count) = (operands[0], self.function.outgoing(self.block).len());
        let unwinds = match op {
            FuncletOp::CatchPad | FuncletOp::CleanupPad => {
                return self
                    .put(op.keyword())
                    .put(" within ")
                    .value(token)
                    .put(" [")
                    .operands(&operands[1..])
                    .put("]");
            }
            FuncletOp::CatchReturn => {
                return self.put("catchret from ").value(token).put(" to ").successor(0);
            }
            FuncletOp::CleanupReturn => {
                self.put("cleanupret from ").value(token);
                count > 0
            }
            FuncletOp::CatchSwitch | FuncletOp::CatchSwitchUnwinding => {
                let unwinds = op == FuncletOp::CatchSwitchUnwinding && count > 0;
                self.put("catchswitch within ")
                    .value(token)
                    .put(" ")
                    .successors(0..count - usize::from(unwinds));
                unwinds
            }
        };
        if unwinds { self.put(" unwind ").successor(count - 1) } else { self.put(" unwind to caller") }
    }
}
