//! Names for functions and values in remarks, taken from the source where debug information allows.

use std::ops::Range;

use midge_ir::{
    BinaryOp, DebugOperand, Field, Function, Module, Node, Op, Predicate, RecordKind, SecondaryMap,
    Signedness, Value,
};

/// How many operations deep a value without a name is spelt out.
const DEPTH: u32 = 3;

/// What the source calls `function`, or without debug information, its symbol.
pub fn source_name(module: &Module, function: &Function) -> String {
    match function.subprogram.and_then(|subprogram| module.metadata.string_field(subprogram, Field::Name)) {
        Some(name) => String::from_utf8_lossy(name).into_owned(),
        None => module.globals[function.global()].name.to_string(),
    }
}

/// Describes the values of one function.
pub(crate) struct Words<'a> {
    module: &'a Module,
    function: &'a Function,
    /// What holds each value: one of the function's own variables, if any does.
    variables: SecondaryMap<Value, Option<Holder>>,
}

/// A source variable, and which of its bits are meant, unless all are.
type Holder = (Node, Option<Range<u64>>);

impl<'a> Words<'a> {
    /// Reads the debug records of `function`, which takes time in proportion to them.
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        let mut records: Vec<_> = function.all_insts().flat_map(|inst| function.records(inst)).collect();
        records.sort_by_key(|record| function.locations[record.location].inlined_at.is_some());
        let mut variables = SecondaryMap::<Value, Option<_>>::new();
        for record in records.into_iter().filter(|record| record.kind == RecordKind::Value) {
            let expression = record.expression.expand().and_then(|node| module.metadata.expression(node));
            if let (&[DebugOperand::Value(value)], Some(expression)) = (&record.operands[..], expression)
                && expression.operations.is_empty()
            {
                variables[value].get_or_insert((record.variable, expression.fragment.clone()));
            }
        }
        Self { module, function, variables }
    }

    /// `value` by its name, or else by how it is computed.
    pub fn value(&self, value: Value) -> String {
        self.within(value, DEPTH)
    }

    /// A comparison of two values.
    pub fn comparison(&self, lhs: Value, predicate: Predicate, rhs: Value) -> String {
        let symbol =
            ["==", "!=", "<", "<=", ">", ">="][predicate.with_signedness(Signedness::Unsigned) as usize];
        format!("{} {symbol} {}", self.value(lhs), self.value(rhs))
    }

    /// The line that `value` is computed on.
    pub fn line(&self, value: Value) -> Option<u32> {
        let location = self.function.notes(value).location.expand()?;
        Some(self.function.locations[location].line).filter(|&line| line != 0)
    }

    /// The variable, or the field of one, that holds `value`.
    fn name(&self, value: Value) -> Option<String> {
        let (metadata, (variable, fragment)) = (&self.module.metadata, self.variables[value].as_ref()?);
        let mut name = metadata.string_field(*variable, Field::Name)?.to_vec();
        if let Some(bits) = fragment {
            let types = std::iter::successors(metadata.node_field(*variable, Field::Type), |&ty| {
                metadata.node_field(ty, Field::BaseType)
            });
            let fields = types
                .take(DEPTH as usize)
                .find_map(|ty| metadata.operands(metadata.node_field(ty, Field::Elements)?))?;
            let field = fields.iter().filter_map(|field| field.as_node()).find(|&field| {
                let number = |name| metadata.number_field(field, name).unwrap_or(0);
                (number(Field::Offset), number(Field::Size)) == (bits.start, bits.end - bits.start)
            })?;
            name.push(b'.');
            name.extend(metadata.string_field(field, Field::Name)?);
        }
        Some(String::from_utf8_lossy(&name).into_owned())
    }

    fn within(&self, value: Value, depth: u32) -> String {
        let function = self.function;
        if let Some(name) = self.name(value) {
            return name;
        }
        let inner = |operand| self.within(operand, depth - 1);
        match *function.op(value) {
            _ if let Some(int) = function.as_int(value) => int.to_big(Signedness::Signed).to_string(),
            Op::Zero => "null".into(),
            Op::Global { global, offset: 0 } => self.module.globals[global].name.to_string(),
            Op::Cast { value, .. } | Op::Freeze { value } if depth > 0 => inner(value),
            Op::Binary { op, lhs, rhs, .. } if depth > 0 => {
                let text = format!("{} {} {}", inner(lhs), operator(op), inner(rhs));
                if depth == DEPTH { text } else { format!("({text})") }
            }
            _ if let Some(variable) = function.notes(value).variable.expand() => {
                format!("%{}", String::from_utf8_lossy(function.variable_name(variable)))
            }
            Op::Param(index) => format!("<parameter {}>", index + 1),
            ref op => {
                let kind = match op {
                    Op::Load { .. } => "load",
                    Op::Call { .. } => "call",
                    Op::Phi { .. } => "variable",
                    _ => "value",
                };
                self.line(value)
                    .map_or_else(|| format!("<{kind}>"), |line| format!("<{kind} on line {line}>"))
            }
        }
    }
}

fn operator(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add | FAdd => "+",
        Sub | FSub => "-",
        Mul | FMul => "*",
        UDiv | SDiv | FDiv => "/",
        URem | SRem | FRem => "%",
        Shl => "<<",
        LShr | AShr => ">>",
        And => "&",
        Or => "|",
        Xor => "^",
    }
}
