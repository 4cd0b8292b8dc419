//! The source variables that values are versions of.

use crate::{Function, PackedOption, PrimaryMap, Type, Value};

handle! {
    /// A named variable of one function. Any number of values may be versions of it.
    Variable, "variable"
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct VariableData {
    name_start: u32,
    name_end: u32,
    pub default: PackedOption<Value>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Variables {
    pub table: PrimaryMap<Variable, VariableData>,
    names: Vec<u8>,
}

impl Function {
    /// Makes a variable. Names need not be unique.
    #[inline]
    pub fn declare_variable(&mut self, name: &[u8]) -> Variable {
        let Variables { table, names } = &mut self.variables;
        let name_start = names.len() as u32;
        names.extend_from_slice(name);
        table.push(VariableData { name_start, name_end: names.len() as u32, default: None.into() })
    }

    /// Makes a variable whose first version, and default definition, is the parameter `param`.
    pub fn declare_parameter(&mut self, param: Value, name: &[u8]) -> Variable {
        let variable = self.declare_variable(name);
        self.variables.table[variable].default = param.into();
        self.notes_mut(param).variable = variable.into();
        variable
    }

    /// One more than the highest variable id.
    #[inline]
    pub fn variable_bound(&self) -> usize {
        self.variables.table.len()
    }

    /// The name of `variable`.
    #[inline]
    pub fn variable_name(&self, variable: Variable) -> &[u8] {
        let data = self.variables.table[variable];
        &self.variables.names[data.name_start as usize..data.name_end as usize]
    }

    /// What `variable`, of type `ty`, holds before any assignment: its parameter, or else `undef`.
    ///
    /// This value is never released, and compaction keeps it.
    pub fn default_definition(&mut self, variable: Variable, ty: Type) -> Value {
        self.variables.table[variable].default.expand().unwrap_or_else(|| {
            let undef = self.undef(ty);
            self.variables.table[variable].default = undef.into();
            undef
        })
    }
}
