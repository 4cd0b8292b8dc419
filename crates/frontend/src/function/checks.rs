//! The checks that run with the program: of indices, and of variables that may be unassigned.

use midge_ir::{Attribute, Op, Predicate, Query, Type, Value};

use super::{FunctionBuilder, Slot};
use crate::{BoundsCheck, Check, Place, Result, Temporary};

impl FunctionBuilder<'_> {
    /// True, except where this function has been inlined at a call that is [in bounds](midge_ir::Bounds::InBounds).
    /// Guarding a check of your own with it makes that a [marked](BoundsCheck::Marked) one.
    pub fn checks_bounds(&mut self) -> Temporary {
        let answer = self.ask(Query::ChecksBounds, &[]);
        self.keep(answer)
    }

    /// Stops the program abnormally.
    pub fn trap(&mut self) {
        let trap = self.unit.built_in("llvm.trap", |module| {
            module.edit_function_attributes(module.plain_signature(Type::VOID, &[]), |attributes| {
                for flag in [Attribute::NoReturn, Attribute::NoUnwind, Attribute::Cold] {
                    attributes.flags.insert(flag);
                }
            })
        });
        self.call_known(trap, &[]);
        self.unreachable();
    }

    pub(super) fn check_assigned(&mut self, slot: Slot) -> Result {
        if !slot.is_checked {
            return Ok(());
        }
        let mut arguments = Vec::new();
        if self.unit.handler(Check::Assigned).is_some() {
            let name =
                self.function.notes(slot.address).variable.map(|name| self.function.variable_name(name));
            arguments.push(self.operand(Place::string(name.unwrap_or_default()))?);
        }
        let is_assigned = self.ask(Query::Assigned, &[slot.address]);
        self.require(is_assigned, Check::Assigned, &arguments);
        Ok(())
    }

    pub(super) fn check_bounds(&mut self, index: Value, length: Value, check: BoundsCheck) {
        // A negative index is a huge unsigned one.
        let mut passes = self.emit(Op::compare(Predicate::Ult, index, length), Type::BOOL);
        if check == BoundsCheck::Marked {
            let (checks, yes) = (self.ask(Query::ChecksBounds, &[]), self.function.bool(true));
            passes = self.emit(Op::select(checks, passes, yes), Type::BOOL);
        }
        self.require(passes, Check::InBounds, &[index, length]);
    }

    fn ask(&mut self, query: Query, arguments: &[Value]) -> Value {
        let global = self.unit.built_in(query.keyword(), |module| query.signature(module));
        self.call_known(global, arguments)
    }

    /// Goes on only if `condition` holds, and otherwise calls the handler of `check`.
    fn require(&mut self, condition: Value, check: Check, arguments: &[Value]) {
        let [pass, fail] = self.new_blocks();
        self.terminate(Op::Branch { condition }, &[pass, fail], fail);
        if let Some(handler) = self.unit.handler(check) {
            self.call_known(handler, arguments);
        }
        self.trap();
        self.block = pass;
    }
}
