//! The source variables that live in stack slots, and their debug records when those slots are cut or promoted.
//!
//! A front end *declares* that a variable lives at an address. When that slot is cut, each piece is declared to hold a
//! fragment of the variable. When a slot is promoted, each assignment to it becomes a record of the value assigned.
//! Nothing here makes or keeps a value, so the code is the same with and without debug information.
//!
//! Time: O(records), and O(1) for each piece or assignment, since a slot has only so many variables.

use crate::require;

use std::ops::Range;

use midge_ir::{
    DebugExpression, DebugOperand, DebugRecord, DebugStep, DwarfOp, DwarfOperation, Function, Module, Op,
    RecordKind, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most variables that are followed in one slot. Each inlined callee that is handed the slot may add one.
const MOST_VARIABLES: usize = 16;
/// How many steps of address arithmetic are looked through to find a slot.
const DEEPEST_ADDRESS: usize = 4;

/// The variables in each slot of one function.
pub(crate) struct SlotVariables<'a> {
    module: &'a Module,
    of_slot: FxHashMap<Value, SmallVec<[SlotVariable; 1]>>,
}

/// A variable, or a fragment of one, in a slot.
#[derive(Clone)]
struct SlotVariable {
    declaration: DebugRecord,
    /// Where in the slot it starts, in bytes.
    offset: u64,
    /// If this has operations, the slot holds a pointer, and they compute the variable's address from the slot's.
    expression: DebugExpression,
}

impl<'a> SlotVariables<'a> {
    /// Finds the declarations in `function`.
    pub fn find(function: &Function, module: &'a Module) -> Self {
        let mut variables = Self { module, of_slot: FxHashMap::default() };
        if function.has_records() {
            let records = function.values().flat_map(|inst| function.records(inst));
            for record in records.filter(|record| record.kind == RecordKind::Declare) {
                if let Some((slot, variable)) = SlotVariable::locate(function, module, record) {
                    variables.add(slot, variable);
                }
            }
        }
        variables
    }

    fn add(&mut self, slot: Value, variable: SlotVariable) {
        let known = self.of_slot.entry(slot).or_default();
        known.extend((known.len() < MOST_VARIABLES).then_some(variable));
    }

    /// Whether any variable lives in `slot`.
    #[inline]
    pub fn are_in(&self, slot: Value) -> bool {
        !self.of_slot.is_empty() && self.of_slot.contains_key(&slot)
    }

    /// Declares that what lived in `bytes` of `slot` now lives in `piece`, a slot of its own.
    pub fn move_to(&mut self, function: &mut Function, slot: Value, bytes: Range<u64>, piece: Value) {
        let (module, variables) = (self.module, self.of_slot.get(&slot).into_iter().flatten());
        let moved: SmallVec<[SlotVariable; 2]> =
            variables.filter_map(|old| old.within(module, &bytes)).collect();
        for mut variable in moved {
            let offset = (variable.offset != 0).then_some(DebugStep::Offset(variable.offset.cast_signed()));
            let address = std::iter::once(DebugOperand::Value(piece)).chain(offset.map(DebugOperand::Step));
            variable.declaration.operands = address.collect();
            function.push_record(function.terminator(function.entry()), variable.declaration.clone());
            self.add(piece, variable);
        }
    }

    /// Says, before `anchor`, that `bytes` of `slot` now hold `value`, or else something that cannot be named.
    pub fn assign(
        &self,
        function: &mut Function,
        slot: Value,
        bytes: Range<u64>,
        value: Option<Value>,
        anchor: Value,
    ) {
        for part in
            self.of_slot.get(&slot).into_iter().flatten().filter_map(|all| all.within(self.module, &bytes))
        {
            part.describe(function, self.module, value, anchor);
        }
    }

    /// The same for the whole of a slot.
    pub fn assign_whole(&self, function: &mut Function, slot: Value, value: Option<Value>, anchor: Value) {
        for variable in self.of_slot.get(&slot).into_iter().flatten() {
            variable.describe(function, self.module, value, anchor);
        }
    }
}

impl SlotVariable {
    /// The slot that `declaration` puts its variable in, if any.
    fn locate(function: &Function, module: &Module, declaration: &DebugRecord) -> Option<(Value, Self)> {
        let (mut address, mut offset) = match declaration.operands[..] {
            [DebugOperand::Value(address)] => (address, 0),
            [DebugOperand::Value(address), DebugOperand::Step(DebugStep::Offset(offset))] => {
                (address, offset)
            }
            _ => return None,
        };
        for _ in 0..DEEPEST_ADDRESS {
            address = function.resolve(address);
            let Op::Address { base, scale: 0, offset: more, .. } = *function.op(address) else { break };
            (address, offset) = (base, offset.checked_add(more.into())?);
        }
        require(matches!(function.op(address), Op::Alloca { .. }))?;
        let mut expression = module.metadata.expression(declaration.expression.expand()?)?.clone();
        if let Some(&DwarfOperation { op: DwarfOp::PLUS_UCONST, arguments }) = expression.operations.first() {
            offset = offset.checked_add(arguments[0].try_into().ok()?)?;
            expression.operations.remove(0);
        }
        let is_understood = expression.operations.first().is_none_or(|first| first.op == DwarfOp::DEREF);
        let variable = Self { declaration: declaration.clone(), offset: offset.try_into().ok()?, expression };
        is_understood.then_some((address, variable))
    }

    /// The part of this that lies in `bytes` of its slot, as a variable of those bytes.
    fn within(&self, module: &Module, bytes: &Range<u64>) -> Option<Self> {
        let fragment = match self.expression.operations[..] {
            [] => self.fragment_in(module, bytes)?,
            _ => bytes.contains(&self.offset).then(|| self.expression.fragment.clone())?,
        };
        let expression = DebugExpression { fragment, operations: self.expression.operations.clone() };
        let mut declaration = self.declaration.clone();
        declaration.expression = module.metadata.intern_expression(expression.clone()).into();
        Some(Self { declaration, offset: self.offset.saturating_sub(bytes.start), expression })
    }

    /// Which bits of the variable lie in `bytes` of its slot, if any do. That is no fragment if all do.
    fn fragment_in(&self, module: &Module, bytes: &Range<u64>) -> Option<Option<Range<u64>>> {
        // A fragment is never the whole, so only without one must the size be looked up.
        let whole = || Some(0..module.metadata.variable_bits(self.declaration.variable)?);
        let held = self.expression.fragment.clone().or_else(whole)?;
        let bit_at = |byte: u64| {
            held.start.saturating_add(byte.saturating_sub(self.offset).saturating_mul(8)).min(held.end)
        };
        let part = bit_at(bytes.start)..bit_at(bytes.end);
        (!part.is_empty()).then(|| if part == held { self.expression.fragment.clone() } else { Some(part) })
    }

    /// Says, before `anchor`, that its whole slot holds `value`.
    fn describe(&self, function: &mut Function, module: &Module, value: Option<Value>, anchor: Value) {
        let operand = value
            .filter(|_| self.offset == 0)
            .map_or(DebugOperand::Gone, |value| function.debug_operand(value));
        let mut record =
            DebugRecord { kind: RecordKind::Value, operands: [operand].into(), ..self.declaration.clone() };
        // A declaration's expression maps the slot's address to the variable's address. That of a value record maps the
        // slot's contents to the variable's value, so the leading dereference moves to the end.
        if !self.expression.operations.is_empty() {
            let mut expression = self.expression.clone();
            expression.operations.rotate_left(1);
            record.expression = module.metadata.intern_expression(expression).into();
        }
        function.push_record(anchor, record);
    }
}
