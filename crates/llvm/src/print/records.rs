//! Debug records.

use midge_ir::{DebugOperand, DebugRecord, PlainRecord, RecordKind};

use super::function::BodyPrinter;
use crate::lower::Selection;

impl BodyPrinter<'_, '_> {
    /// `record`, whose location has the number `location`.
    pub fn record(&mut self, record: &DebugRecord, location: u32) {
        let plain = PlainRecord::new(self.printer.module, self.function, record);
        self.put(match record.kind {
            RecordKind::Value => "    #dbg_value(",
            RecordKind::Declare => "    #dbg_declare(",
            RecordKind::DeclareValue => "    #dbg_declare_value(",
            RecordKind::Label => "    #dbg_label(",
            RecordKind::Assign { .. } => "    #dbg_assign(",
        });
        if record.kind != RecordKind::Label {
            self.put_if(plain.is_list, "!DIArgList(");
            for (position, operand) in plain.values().enumerate() {
                self.put_if(position > 0, ", ").debug_operand(operand);
            }
            self.put_if(plain.is_list, ")").put(", ");
        }
        self.printer.node(record.variable);
        if let Some(computation) = &plain.computation {
            self.printer.put(", ").dwarf_expression(computation);
        } else if let Some(expression) = record.expression.expand() {
            self.printer.put(", ").node(expression);
        }
        if let RecordKind::Assign { id, address_expression } = record.kind {
            self.printer.put(", ").node(id).put(", ");
            self.debug_operand(plain.address).printer.put(", ").node(address_expression);
        }
        self.put(", !").number(location).put(")\n");
    }

    fn debug_operand(&mut self, operand: &DebugOperand) -> &mut Self {
        match operand {
            &DebugOperand::Value(value)
                if let value = self.function.resolve(value)
                    && self.can_spell(value) =>
            {
                self.operand(value)
            }
            DebugOperand::Constant(constant)
                if !Selection::from(self.printer.module).is_dangling(constant) =>
            {
                self.printer.typed_constant(constant);
                self
            }
            _ => self.put("ptr poison"),
        }
    }
}
