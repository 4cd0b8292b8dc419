//! Choosing functions by name.

use midge_ir::{Function, Module};

use crate::failure::Failure;

/// Whether `name` is the symbol of `function`, with or without `@`, or what the source calls it.
pub fn is_called(module: &Module, function: &Function, name: &str) -> bool {
    let in_source = function
        .subprogram
        .and_then(|subprogram| module.metadata.string_field(subprogram, midge_ir::Field::Name));
    let symbol = name.strip_prefix('@').unwrap_or(name);
    module.globals[function.global()].name.bytes() == symbol.as_bytes() || in_source == Some(name.as_bytes())
}

/// The failure for a `name` that fits no function.
pub fn missing(name: &str) -> Failure {
    Failure::input(format_args!("no function called `{name}` is defined and needed"))
}
