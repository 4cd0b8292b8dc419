//! Functions without a body.
//!
//! A function without a body is modelled as one of the many that its attributes allow. If they allow its call to
//! be removed or merged, it is a fixed function of what it can read. Any other call is an *event*: in the
//! original's run the model looks at memory and does something at random, and the optimised run must show it the
//! same and gets the same back.

use midge_ir::{Align, Attribute, Global, PointeeRole, Region, Touch, Type};
use smallvec::SmallVec;

use super::script::{Act, Outcome, Response};
use super::subject::Exposure;
use super::view::{Route, WINDOW, if_allowed};
use super::world::{Shared, Side, World, fill_with_words};
use crate::error::{Ending, Result, Stop, stop, undefined, unsupported};
use crate::library::Call;
use crate::machine::{Contract, Exception, Guarantees, Machine};
use crate::memory::{Byte, Kind};
use crate::value::{Datum, Quality, Scalar};

/// The most pointers that the outside world keeps.
const MAX_RETAINED: usize = 8;
/// The most bytes that it writes through one pointer.
const MAX_WRITTEN: u64 = 64;

/// What a call reaches.
#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Function(Global),
    /// A made-up pointer.
    Address(u64),
}

impl<'a> Machine<'a> {
    /// Makes a call of a function that has no body.
    pub fn call_outside(&mut self, callee: Callee, mut call: Call<'a>) -> Result<()> {
        let (contract, effects) = (call.contract, call.contract.effects());
        let act = self.identify(callee, contract)?;
        let comes_back = contract.has(Attribute::WillReturn) && contract.has(Attribute::NoUnwind);
        let writes_elsewhere =
            effects.with(Region::Arguments, Touch::empty()).with(Region::Errno, Touch::empty()).writes();
        let is_event =
            writes_elsewhere || effects.writes() && !comes_back || contract.has(Attribute::NoReturn);
        let key = self.world().hash(act);
        if self.world_mut().scripted.insert(key, is_event) == Some(!is_event) {
            return stop(Stop::Inconclusive);
        }
        self.check_allowed(effects)?;
        self.open_promises(&mut call)?;
        let (outcome, seed) =
            if is_event { self.eventful_call(act, &call)? } else { self.removable_call(key, &call)? };
        self.promises.leave(false);
        self.conclude(outcome, seed, &call)
    }

    fn identify(&self, callee: Callee, contract: Contract) -> Result<Act<'a>> {
        let is_allocator = contract.function().any(|set| !set.alloc_kind.is_empty());
        if is_allocator || contract.has(Attribute::ReturnsTwice) {
            return unsupported("unknown allocators, and functions that return twice");
        }
        let global = match callee {
            Callee::Function(global) => global,
            Callee::Address(address) => return Ok(Act::IndirectCall(address)),
        };
        // The optimised program may have dropped a body that some other module also has.
        let World { pair, side, .. } = *self.world();
        let before = pair.program(Side::Before).module;
        if pair
            .original(side, global)
            .is_none_or(|old| !before.globals[old].is_declaration() && !before.is_interposable(old))
        {
            return stop(Stop::Inconclusive);
        }
        Ok(Act::Call(&self.module().globals[global].name))
    }

    /// The size of the copy that an argument stands for, if it is `byval`.
    fn copied_size(&self, call: &Call, index: usize) -> Option<u64> {
        self.types().size(call.contract.pointee(index, PointeeRole::ByValue)?)
    }

    /// The indices of the arguments that are pointers, and not copies.
    fn pointer_arguments(&self, call: &Call) -> Vec<usize> {
        (0..call.types.len())
            .filter(|&index| call.types[index].is_pointer() && self.copied_size(call, index).is_none())
            .collect()
    }

    /// What the running call may do to memory that it is not given a pointer to.
    fn touch_elsewhere(&self) -> Touch {
        if self.promises.is_scoped(&self.module().metadata) {
            Touch::empty()
        } else {
            self.promises.effects().on(Region::Other)
        }
    }

    fn eventful_call(&mut self, act: Act<'a>, call: &Call) -> Result<(Outcome, u64)> {
        let windows: Vec<Option<u64>> =
            (0..call.types.len()).map(|index| self.copied_size(call, index)).collect();
        let operands = call
            .arguments
            .iter()
            .zip(&windows)
            .map(|(value, copied)| if copied.is_some() { Datum::Void } else { value.clone() });
        self.observe(act, operands.collect(), &call.arguments, |machine| {
            let is_output = |index| {
                call.contract.param(index).any(|set| !set.initializes.is_empty())
                    || call.contract.pointee(index, PointeeRole::StructReturn).is_some()
            };
            let window = |index: usize| if is_output(index) { 0 } else { windows[index].unwrap_or(WINDOW) };
            machine.look(
                &call.arguments,
                window,
                machine.touch_elsewhere().contains(Touch::READ).then_some(Exposure::Public),
            )
        })?;
        let at = self.world().position - 1;
        let seed = self.world().hash(("event", at));
        if self.side() == Some(Side::Before) {
            self.world_mut().script[at].response = self.invent_response(seed, call)?;
        }
        let response = self.world().script[at].response.clone();
        if response.replaces_memory {
            self.replace_memory();
        }
        let writes = self.write_all(seed, &response.writes, call)?;
        self.world_mut().script[at].response.writes = writes;
        let retained = response.retains.iter().map(|&index| call.arguments[index].scalar().clone());
        self.world_mut().retained.extend(retained);
        Ok((response.outcome, seed))
    }

    fn invent_response(&mut self, seed: u64, call: &Call) -> Result<Response> {
        let (world, contract) = (self.world(), call.contract);
        let mut rng = fastrand::Rng::with_seed(seed);
        let writes_elsewhere = self.touch_elsewhere().contains(Touch::WRITE);
        // Scribbling would undo the taming.
        let odds = if world.taming.is_on { 8 } else { 2 };
        let pointers =
            self.pointer_arguments(call).into_iter().map(|index| (index, call.arguments[index].scalar()));
        let pointers: Vec<(usize, &Scalar)> = pointers.filter(|(_, pointer)| pointer.is_exact()).collect();

        let given = pointers.iter().map(|&(index, pointer)| (Route::Argument(index), pointer));
        let kept = world
            .retained
            .iter()
            .enumerate()
            .filter(|_| writes_elsewhere)
            .map(|(index, pointer)| (Route::Retained(index), pointer));
        let is_wanted = |route| matches!(route, Route::Argument(index) if contract.pointee(index, PointeeRole::StructReturn).is_some());
        let writes = given.chain(kept).filter(|&(route, _)| rng.u8(..odds) == 0 || is_wanted(route));
        let writes = writes.map(|(route, pointer)| (route, self.extent(pointer, MAX_WRITTEN))).collect();

        // Public objects are within reach anyway.
        let is_worth_keeping = |pointer: &Scalar| {
            let object = self.memory.find(pointer.origin, pointer.word());
            object.is_some_and(|object| {
                matches!(object.kind, Kind::Stack | Kind::Heap) || self.promises.is_reserved(object.id)
            }) && self.promises.may_capture(pointer.origin)
        };
        let retains = pointers.iter().filter(|(_, pointer)| writes_elsewhere && is_worth_keeping(pointer));
        let retains = retains.map(|&(index, _)| index).take(MAX_RETAINED - world.retained.len()).collect();

        let never_returns = contract.has(Attribute::NoReturn);
        let awaited = self.awaited_selectors();
        let throws_once_in = match (never_returns, self.is_invoking()) {
            (true, _) => 2,
            (_, true) => 4,
            _ => 24,
        };
        let outcome = if !contract.has(Attribute::NoUnwind) && rng.u8(..throws_once_in) == 0 {
            Outcome::Throw(rng.choice(awaited).into_iter().collect())
        } else if never_returns || !contract.has(Attribute::WillReturn) && rng.u8(..24) == 0 {
            Outcome::Halt
        } else {
            self.invent_result(seed, contract)?
        };
        Ok(Response { retains, writes, replaces_memory: writes_elsewhere && rng.u8(..3) == 0, outcome })
    }

    fn invent_result(&self, seed: u64, contract: Contract) -> Result<Outcome> {
        let (ty, guarantees) = (contract.ty(), Guarantees::of_attributes(contract.result()));
        if let Some(index) =
            (0..ty.params.len()).find(|&index| contract.param_has(index, Attribute::Returned))
        {
            return Ok(Outcome::Argument(index));
        } else if ty.result.is_pointer() && contract.result().any(|set| set.has(Attribute::NoAlias)) {
            return Ok(Outcome::Fresh(
                guarantees.reach().max(World::INPUT_SIZE),
                guarantees.align.max(Align::covering(16)),
            ));
        }
        let guarantees = guarantees.with_metadata(&self.module().metadata, self.attachments());
        self.world().generator(seed).value(self.types(), ty.result, &guarantees).map(Outcome::Value)
    }

    fn replace_memory(&mut self) {
        for (id, _) in self.shared_objects(Exposure::Public) {
            let epoch = self.epoch_of(id);
            if epoch != self.memory[id].epoch {
                self.memory.reset(id);
                self.memory[id].epoch = epoch;
            }
        }
    }

    /// Makes the writes, and returns those that were made. The original's run skips those that it does not allow.
    fn write_all(&mut self, seed: u64, writes: &[(Route, u64)], call: &Call) -> Result<Vec<(Route, u64)>> {
        let mut made = Vec::new();
        for &(route, length) in writes {
            let pointer = self.follow(route, &call.arguments)?;
            let attempt = self.scribble(seed.wrapping_add(made.len() as u64), &pointer, length);
            let done = if self.side() == Some(Side::Before) { if_allowed(attempt)? } else { Some(attempt?) };
            made.extend(done.map(|()| (route, length)));
        }
        Ok(made)
    }

    /// Made-up contents for `length` bytes.
    fn invent_words(&self, seed: u64, length: u64) -> Vec<u64> {
        self.world().generator(seed).words().take(length.div_ceil(8) as usize).collect()
    }

    fn scribble(&mut self, seed: u64, pointer: &Scalar, length: u64) -> Result<()> {
        let words = self.invent_words(seed, length);
        let endian = self.types().layout().endian;
        fill_with_words(endian, self.write(pointer, length, Align::BYTE)?, words);
        Ok(())
    }

    /// A call that may be removed, merged or moved. It reads the first byte behind each pointer, and writes it.
    fn removable_call(&mut self, callee: u64, call: &Call) -> Result<(Outcome, u64)> {
        let (contract, inputs) = (call.contract, self.inputs_of(call)?);
        let numbers: Vec<_> = inputs.iter().map(|input| &input.bits).collect();
        let seed = self.world().hash((callee, numbers));
        let is_known = inputs.iter().all(|input| input.is_exact() && !input.origin.object().floats());
        let quality = if is_known { Quality::Exact } else { Quality::Doubtful };
        for index in self.pointer_arguments(call) {
            let pointer = call.arguments[index].scalar();
            if argument_touch(contract, index).contains(Touch::WRITE)
                && !(pointer.is_exact() && pointer.bits.is_zero())
            {
                self.write(pointer, 1, Align::BYTE)?[0] =
                    if is_known { Byte::exact(seed as u8) } else { Byte::loose(quality) };
            }
        }
        let outcome = match self.world().answers.get(&seed) {
            _ if !contract.has(Attribute::NoUnwind) && callee.is_multiple_of(8) => {
                return Ok((Outcome::Throw(SmallVec::new()), callee));
            }
            Some(outcome) => outcome.clone(),
            None => self.invent_result(seed, contract)?,
        };
        self.world_mut().answers.insert(seed, outcome.clone());
        match outcome {
            Outcome::Value(value) => Ok((Outcome::Value(value.loosened(quality)), seed)),
            Outcome::Fresh(..) if !is_known => stop(Stop::Inconclusive),
            other => Ok((other, seed)),
        }
    }

    /// All that a removable call depends on.
    fn inputs_of(&mut self, call: &Call) -> Result<Vec<Scalar>> {
        let mut inputs = Vec::new();
        for (index, argument) in call.arguments.iter().enumerate() {
            let touch = if call.types[index].is_pointer() {
                argument_touch(call.contract, index)
            } else {
                Touch::empty()
            };
            if self.copied_size(call, index).is_some() && !touch.contains(Touch::READ) {
                continue;
            } else if touch.is_empty()
                || !argument.scalar().is_exact()
                || self.extent(argument.scalar(), 1) == 0
            {
                argument.flatten(&mut inputs);
            } else if touch.contains(Touch::READ) {
                inputs.push(self.read(argument.scalar(), 1, Align::BYTE)?[0].to_scalar());
            }
        }
        if call.contract.effects().on(Region::Other).contains(Touch::READ) {
            for &variable in &self.world().subject.clone().variables {
                let id = self.shared_object(Shared::Variable(variable))?;
                self.make_live(id)?;
                let may_read = self.touch_elsewhere().contains(Touch::READ) && !self.promises.is_reserved(id);
                let first = self.memory[id].bytes.first().map(|byte| byte.to_scalar());
                inputs.extend(
                    first.map(|byte| byte.loosened(if may_read { Quality::Exact } else { Quality::Chosen })),
                );
            }
        }
        Ok(inputs)
    }

    fn conclude(&mut self, outcome: Outcome, seed: u64, call: &Call) -> Result<()> {
        let contract = call.contract;
        let result = match outcome {
            Outcome::Value(value) => value,
            Outcome::Argument(index) => call.arguments[index].clone(),
            Outcome::Fresh(size, align) => {
                let id = self.allocate(Kind::Heap, size, align)?;
                let words = self.invent_words(seed, size);
                fill_with_words(self.types().layout().endian, &mut self.memory[id].bytes, words);
                self.pointer_to(id, contract.ty().result).into()
            }
            Outcome::Throw(_) if contract.has(Attribute::NoUnwind) => {
                return undefined("an exception leaves a nounwind call");
            }
            Outcome::Throw(selectors) => {
                let address = self.world().areas[0].base + seed % (World::INPUT_SIZE / 8) * 8;
                let pointer = Scalar::new(self.types().scalar_bits(Type::POINTER), address);
                return self.throw(Exception { pointer, selectors, destructor: None, holds_pointer: false });
            }
            Outcome::Halt => return self.end(Ending::Halted),
        };
        let shape = Datum::filled(self.types(), contract.ty().result, Quality::Doubtful)?;
        if !shape.has_shape_of(&result) {
            return stop(Stop::Inconclusive);
        }
        self.complete(contract, result)
    }
}

/// What a call may do through one of its pointer arguments.
fn argument_touch(contract: Contract, index: usize) -> Touch {
    contract.effects().on(Region::Arguments) & contract.param_touch(index)
}
