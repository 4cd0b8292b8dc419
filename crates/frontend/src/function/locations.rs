//! Source locations, and the variables that a debugger sees.

use midge_ir::{DebugOperand, DebugRecord, LocationData, NodeData, Op, RecordKind};

use super::{FunctionBuilder, Slot};
use crate::Result;
use crate::debug::Named;

impl FunctionBuilder<'_> {
    /// Says where in the [source file](crate::ModuleBuilder::set_source_file) the statements that follow come from. The first
    /// location is also that of the function.
    pub fn set_location(&mut self, line: u32, column: u16) -> Result {
        let subprogram = match self.function.subprogram {
            Some(scope) => scope,
            None => self.unit.subprogram(self.function.global(), line)?,
        };
        self.function.subprogram = Some(subprogram);
        let scope = self.scope().lexical_block.unwrap_or(subprogram);
        self.location =
            Some(self.function.locations.push(LocationData { line, column, ..LocationData::unknown(scope) }));
        Ok(())
    }

    /// Tells a debugger of the variable in `slot`. If its name has been used before, it hides the other until its construct ends.
    pub(super) fn name_for_debugger(&mut self, slot: Slot, name: &str, parameter: Option<u32>) {
        if name.is_empty() || self.unit.source_file.is_none() {
            return;
        }
        let mut location =
            self.location.map(|location| self.function.locations[location]).filter(|_| parameter.is_none());
        if let Some((here, subprogram)) = location.as_mut().zip(self.function.subprogram) {
            here.scope = self.scope().lexical_block.unwrap_or(subprogram);
            if self.names.contains(name) {
                here.scope = self.unit.lexical_block(*here);
                self.scopes.last_mut().expect("the function's own scope is never closed").lexical_block =
                    Some(here.scope);
                self.location = Some(self.function.locations.push(*here));
            }
        }
        // A parameter has the name that it was given last.
        if parameter.is_some() {
            self.named.retain(|(_, other)| other.parameter != parameter);
        }
        self.names.insert(name.into());
        self.named.push((slot.address, Named { name: name.into(), ty: slot.ty, parameter, location }));
    }

    /// Declares the variables, and gives a location to the calls that came before the first one, as LLVM requires.
    pub(super) fn finish_debug_information(&mut self) {
        let Some(scope) = self.function.subprogram else { return };
        let unknown = self.function.locations.push(LocationData::unknown(scope));
        for inst in self.function.values() {
            if matches!(self.function.op(inst), Op::Call { .. })
                && self.function.notes(inst).location.is_none()
            {
                self.function.notes_mut(inst).location = unknown.into();
            }
        }
        let expression = self.module().metadata.intern(NodeData::Expression(Box::default())).into();
        for (slot, named) in std::mem::take(&mut self.named) {
            let location = named.location.unwrap_or(LocationData::unknown(scope));
            let record = DebugRecord {
                kind: RecordKind::Declare,
                variable: self.unit.describe_variable(&named, location),
                expression,
                operands: [DebugOperand::Value(slot)].into_iter().collect(),
                is_list: false,
                location: self.function.locations.push(location),
            };
            self.function
                .push_record(self.function.next_inst(slot).expect("the entry ends in a jump"), record);
        }
    }
}
