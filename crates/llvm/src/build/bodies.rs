//! Finishing each body, and gathering them all in the module.

use std::collections::BTreeMap;

use midge_ir::{Function, Module};

use super::{Builder, Undeclared};
use crate::{ReadError, Rejection};

/// What runs on each body.
pub type Hook<'a> = dyn Fn(&Module, &mut Function) -> Result<(), Rejection> + Sync + 'a;

/// What came of a body without faults.
pub enum Outcome {
    Done(Box<Function>),
    /// It must be read again once these have been declared.
    Needs(Vec<Undeclared>),
    /// It has not been read, since nothing that has been needs it.
    Unreached,
}

impl Builder<'_> {
    /// Runs `hook` on the body, whose blocks have been connected. `explain` words the hook's objection.
    pub fn finish<E>(
        mut self,
        hook: &Hook<'_>,
        explain: impl FnOnce(&Self, Rejection) -> E,
    ) -> Result<Outcome, E> {
        if !self.undeclared.is_empty() {
            return Ok(Outcome::Needs(self.undeclared));
        }
        self.settle_markers();
        hook(self.module, &mut self.function).map_err(|rejection| explain(&self, rejection))?;
        Ok(Outcome::Done(self.function))
    }
}

/// Gives `module` the bodies that `read` makes of `definitions`, or else returns the earliest fault.
pub fn read_bodies<Definition>(
    module: &mut Module,
    mut definitions: Vec<Definition>,
    read: impl Fn(&Module, &[Definition]) -> Vec<Result<Outcome, Box<ReadError>>>,
) -> Result<(), Box<ReadError>> {
    let (mut bodies, mut errors) = (Vec::with_capacity(definitions.len()), Vec::new());
    loop {
        let mut outcomes = read(module, &definitions).into_iter();
        let mut undeclared = BTreeMap::new();
        definitions.retain(|_| match outcomes.next().expect("each body has an outcome") {
            Ok(Outcome::Done(function)) => {
                bodies.push(function);
                false
            }
            Ok(Outcome::Needs(intrinsics)) => {
                undeclared
                    .extend(intrinsics.into_iter().map(|(at, name, signature)| ((at, name), signature)));
                true
            }
            Ok(Outcome::Unreached) => true,
            Err(error) => {
                errors.push(error);
                false
            }
        });
        if undeclared.is_empty() {
            break;
        }
        for ((_, name), signature) in undeclared {
            if module.find_global(&name).is_none() {
                module.declare_function(&name, signature);
            }
        }
    }
    module.bodies.resize(module.globals.len());
    bodies.into_iter().for_each(|body| module.define(body));
    errors.into_iter().min_by_key(|error| error.span.start).map_or(Ok(()), Err)
}
