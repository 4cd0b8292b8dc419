//! Whether a function is optimised for speed or for size. Every pass that can grow a function checks this.

use midge_ir::{Attribute, Function, Module};

/// What a function is optimised for. A later goal cares more for size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Goal {
    /// Speed, for which code may be copied.
    Speed,
    /// Small code, at little cost in speed: `optsize`, which `-Os` sets, or `cold`.
    Small,
    /// The smallest code, at any cost in speed: `minsize`, which `-Oz` sets.
    Smallest,
}

impl Goal {
    /// The goal that the attributes of `function` state.
    pub fn of(module: &Module, function: &Function) -> Self {
        match module.function_attributes(function.signature) {
            attributes if attributes.has(Attribute::MinSize) => Self::Smallest,
            attributes if attributes.has(Attribute::OptimizeSize) || attributes.has(Attribute::Cold) => {
                Self::Small
            }
            _ => Self::Speed,
        }
    }
}

/// Adds the attributes of `goal`, `optsize` and perhaps `minsize`, to each function of `module` that is not `optnone`.
pub fn favour(module: &mut Module, goal: Goal) {
    for global in module.globals.keys() {
        let Some(mut function) = module.bodies[global].take() else { continue };
        function.signature = module.edit_function_attributes(function.signature, |attributes| {
            for (least, attribute) in
                [(Goal::Small, Attribute::OptimizeSize), (Goal::Smallest, Attribute::MinSize)]
            {
                if goal >= least && !attributes.has(Attribute::OptimizeNone) {
                    attributes.flags.insert(attribute);
                }
            }
        });
        module.define(function);
    }
}
