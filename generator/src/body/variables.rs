//! Stack slots that are only read and written whole, as a front end's variables are.

use super::*;

impl Body<'_, '_, '_> {
    /// Reads or assigns a variable, which may be a new one.
    pub(super) fn use_variable(&mut self) {
        let known = self.module.choices.recent(&self.scope.variables, |_| true).cloned();
        match known.filter(|_| self.percent(80)) {
            Some(variable) if self.percent(50) => self.assign(&variable),
            Some(variable) => self.read(&variable),
            None => {
                let ty = self.module.any_type();
                let variable =
                    Value { ty, trust: self.module.trust_for(ty), ..self.allocate(ty, ty.align()) };
                self.describe("declare", format_args!("ptr {variable}"), ty.size());
                if variable.trust == Trust::Defined || !self.module.wants(Features::UNDEFINED, 50) {
                    self.assign(&variable);
                } else if ty.has_spare_bits() {
                    // LLVM's back end trusts a store of the same type to have cleared the spare bits.
                    emit!(self, "store {ty} zeroinitializer, ptr {variable}");
                }
                self.scope.variables.push(variable);
            }
        }
    }

    fn assign(&mut self, variable: &Value) {
        let Value { ty, trust, .. } = *variable;
        let value =
            if self.percent(50) { self.expression(ty, trust) } else { self.operand_or_constant(ty, trust) };
        emit!(self, "store {value:#}, ptr {variable}");
    }

    pub(super) fn read(&mut self, variable: &Value) {
        let value = define!(self, variable.ty, variable.trust, "load {}, ptr {variable}", variable.ty);
        if self.percent(60) {
            self.observe(&value);
        }
    }
}
