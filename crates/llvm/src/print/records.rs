//! Debug records. The steps of a salvaged one are put in front of its expression, as DWARF operations.

use std::fmt::Write;

use midge_ir::{
    BinaryOp, DebugExpression, DebugOperand, DebugRecord, DebugStep, Predicate, RecordKind, Signedness, Type,
};

use super::function::BodyPrinter;

impl BodyPrinter<'_, '_> {
    /// `record`, whose location has the number `location`.
    pub fn record(&mut self, record: &DebugRecord, location: u32) {
        let (mut values, mut address) = (&record.operands[..], None);
        self.put(match record.kind {
            RecordKind::Value => "    #dbg_value(",
            RecordKind::Declare => "    #dbg_declare(",
            RecordKind::DeclareValue => "    #dbg_declare_value(",
            RecordKind::Label => "    #dbg_label(",
            RecordKind::Assign { .. } => {
                address = values.split_off_last();
                "    #dbg_assign("
            }
        });
        let (mut is_list, mut computation) = (record.is_list, None);
        if !is_list && values.len() > 1 {
            computation = self.computation(record, values);
            match computation {
                Some(_) => is_list = leaves(values).count() > 1,
                None => values = &[DebugOperand::Gone],
            }
        }
        if record.kind != RecordKind::Label {
            self.put_if(is_list, "!DIArgList(");
            for (position, operand) in leaves(values).enumerate() {
                self.put_if(position > 0, ", ").debug_operand(operand);
            }
            self.put_if(is_list, ")").put(", ");
        }
        self.printer.node(record.variable);
        if let Some(computation) = computation {
            self.put(", ").put(computation);
        } else if let Some(expression) = record.expression.expand() {
            self.printer.put(", ").node(expression);
        }
        if let RecordKind::Assign { id, address_expression } = record.kind {
            self.printer.put(", ").node(id).put(", ");
            self.debug_operand(address.unwrap_or(&DebugOperand::Gone))
                .printer
                .put(", ")
                .node(address_expression);
        }
        self.put(", !").number(location).put(")\n");
    }

    /// The expression that does the steps among `operands` and then what the record's own does, if one can.
    fn computation(&self, record: &DebugRecord, operands: &[DebugOperand]) -> Option<String> {
        let module = self.printer.module;
        let own = module.metadata.expression(record.expression.expand()?)?;
        let is_list = leaves(operands).count() > 1;
        // An expression that does not say it gives a value gives an address, unless it is empty.
        let gives_address = record.kind == RecordKind::Declare
            || !own.operations.is_empty() && !own.operations.contains("DW_OP_stack_value");
        let only_offsets = matches!(operands, [_, DebugOperand::Step(DebugStep::Offset(_))]);
        // A debugger computes in the width of an address, and the steps count on 64 bits.
        let is_wide = module.types.scalar_bits(Type::POINTER) == 64;
        let is_number = |ty: Type| ty.is_pointer() || ty.is_int() && is_wide;
        let fits = |leaf: &DebugOperand| match leaf {
            &DebugOperand::Value(value) => is_number(self.function.ty(value)),
            DebugOperand::Constant(constant) => is_number(constant.ty),
            _ => false,
        };
        let is_possible = (is_wide || only_offsets)
            && leaves(operands).all(fits)
            && !(is_list && gives_address)
            && !own.operations.contains("DW_OP_LLVM_");
        is_possible.then_some(())?;

        let (mut text, mut position) = (String::new(), 0..);
        for operand in operands {
            let _ = match *operand {
                DebugOperand::Step(step) => write_step(&mut text, step),
                _ if is_list => write!(text, "DW_OP_LLVM_arg, {}, ", position.next()?),
                _ => Ok(()),
            };
        }
        text +=
            if own.operations.is_empty() && !gives_address { "DW_OP_stack_value" } else { own.operations };
        Some(DebugExpression { operations: text.trim_end_matches(", "), ..own }.to_string())
    }

    fn debug_operand(&mut self, operand: &DebugOperand) -> &mut Self {
        match operand {
            &DebugOperand::Value(value)
                if let value = self.function.resolve(value)
                    && self.can_spell(value) =>
            {
                self.operand(value)
            }
            DebugOperand::Constant(constant) if !self.printer.is_dangling(constant) => {
                self.printer.typed_constant(constant);
                self
            }
            _ => self.put("ptr poison"),
        }
    }
}

/// The operands that are not steps.
fn leaves(operands: &[DebugOperand]) -> impl Iterator<Item = &DebugOperand> {
    operands.iter().filter(|operand| !matches!(operand, DebugOperand::Step(_)))
}

/// Appends the operations for `step`, each followed by a comma.
fn write_step(text: &mut String, step: DebugStep) -> std::fmt::Result {
    match step {
        DebugStep::Number(number) => write!(text, "DW_OP_constu, {}, ", number.cast_unsigned()),
        DebugStep::Offset(offset @ 0..) => write!(text, "DW_OP_plus_uconst, {offset}, "),
        DebugStep::Offset(offset) => write!(text, "DW_OP_constu, {}, DW_OP_minus, ", offset.unsigned_abs()),
        DebugStep::Extend { bits, signedness: Signedness::Unsigned } => {
            write!(text, "DW_OP_constu, {}, DW_OP_and, ", u64::MAX >> (64 - bits))
        }
        DebugStep::Extend { bits, signedness: Signedness::Signed } => {
            write!(text, "DW_OP_constu, {0}, DW_OP_shl, DW_OP_constu, {0}, DW_OP_shra, ", 64 - bits)
        }
        DebugStep::Binary(op) => write!(text, "DW_OP_{}, ", arithmetic(op)),
        DebugStep::Compare(predicate) => write!(text, "DW_OP_{}, ", comparison(predicate)),
    }
}

fn arithmetic(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "plus",
        BinaryOp::Sub => "minus",
        BinaryOp::SDiv => "div",
        BinaryOp::URem => "mod",
        BinaryOp::LShr => "shr",
        BinaryOp::AShr => "shra",
        same => same.keyword(),
    }
}

fn comparison(predicate: Predicate) -> &'static str {
    predicate.keyword().trim_start_matches('s')
}
