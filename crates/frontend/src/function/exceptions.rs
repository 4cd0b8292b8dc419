//! `try`, `catch`, cleanups and `throw`.
//!
//! Between functions an exception is C++'s, of the type `long`. A landing pad takes its value at once, so within a function it is
//! only one more [`Exit`]. Each exit from a `try` waits in a block of its own until it is known whether a `catch` or a cleanup follows.

use midge_ir::{
    Attribute, Block, CallKind, Compound, FunctionType, Global, Op, Predicate, Signature, Type, Value,
};
use rustc_hash::FxHashMap;

use super::control::Construct;
use super::{FunctionBuilder, Slot};
use crate::statics::Mutability;
use crate::{Error, ModuleBuilder, Place, Result, Temporary};

/// A way out of the statements that are being built.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Exit {
    /// To a block of the scope at this position.
    Jump(Block, usize),
    Return(Option<Value>),
    Throw(Value),
    /// On with an exception that is not the program's, such as a Rust panic.
    Resume(Value),
}

impl Exit {
    fn value_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::Return(Some(value)) | Self::Throw(value) | Self::Resume(value) => Some(value),
            Self::Jump(..) | Self::Return(None) => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Exceptions {
    /// The open ones, the innermost last.
    tries: Vec<Try>,
    pub resumptions: Resumptions,
}

struct Try {
    unwinder: Unwinder,
    /// The position of its scope.
    depth: usize,
    /// What follows it.
    end: Block,
    /// The blocks that have no terminator yet, and where each goes.
    exits: Vec<(Block, Exit)>,
    /// The landing pad of its current arm.
    pad: Option<Block>,
    /// Once its cleanup has begun, the variable that says how that was entered, and each of those ways.
    entries: Option<(Slot, Vec<Entry>)>,
}

/// A way into a cleanup.
struct Entry {
    block: Block,
    /// Where control goes afterwards. Its value, if any, is the address of the slot that holds the real one.
    exit: Exit,
    ty: Type,
}

/// The blocks in which control goes on after a cleanup. Each is reached only if the matching way into the cleanup is.
#[derive(Default)]
pub(super) struct Resumptions {
    /// Each by its way in.
    by_entry: FxHashMap<Block, Block>,
    /// For each, whether an edge to it and its way in have been met.
    met: FxHashMap<Block, [bool; 2]>,
}

impl Resumptions {
    pub fn is_one(&self, block: Block) -> bool {
        self.met.contains_key(&block)
    }

    /// Notes that control reaches `block`, and gives the resumption that it now reaches too, if any.
    pub fn meet(&mut self, block: Block) -> Option<Block> {
        let (resumption, side) = self.by_entry.get(&block).map_or((block, 0), |&it| (it, 1));
        let met = self.met.get_mut(&resumption)?;
        met[side] = true;
        (*met == [true; 2]).then_some(resumption)
    }

    /// Those that have an edge which is never taken.
    pub fn never_taken(&self) -> Vec<Block> {
        let mut blocks = Vec::from_iter(self.met.iter().filter(|it| *it.1 == [true, false]).map(|it| *it.0));
        blocks.sort_unstable();
        blocks
    }
}

/// What the code for exceptions uses of the C++ runtime.
#[derive(Clone, Copy)]
struct Unwinder {
    personality: Global,
    /// The description of the type `long`.
    ty: Global,
    allocate: Global,
    throw: Global,
    begin_catch: Global,
    end_catch: Global,
    selector: Global,
}

impl ModuleBuilder {
    fn unwinder(&mut self) -> Result<Unwinder> {
        use Attribute::{NoReturn, NoUnwind};
        let (pointer, void, word) = (Type::POINTER, Type::VOID, self.word());
        let ty = match self.find("_ZTIl") {
            Some(known) => known,
            None => self.add_data("_ZTIl", pointer, None, Mutability::ReadOnly)?,
        };
        let variadic =
            Compound::Function(FunctionType { result: Type::I32, params: [].into(), variadic: true });
        Ok(Unwinder {
            personality: self.built_in("__gxx_personality_v0", |module| {
                module.signatures.intern(Signature::plain(module.types.intern(variadic)))
            }),
            ty,
            allocate: self.unwinding_routine("__cxa_allocate_exception", pointer, &[word], NoUnwind)?,
            throw: self.unwinding_routine("__cxa_throw", void, &[pointer; 3], NoReturn)?,
            begin_catch: self.unwinding_routine("__cxa_begin_catch", pointer, &[pointer], NoUnwind)?,
            end_catch: self.unwinding_routine("__cxa_end_catch", void, &[], NoUnwind)?,
            selector: self.unwinding_routine("llvm.eh.typeid.for.p0", Type::I32, &[pointer], NoUnwind)?,
        })
    }

    fn unwinding_routine(
        &mut self,
        name: &str,
        result: Type,
        params: &[Type],
        promise: Attribute,
    ) -> Result<Global> {
        let wanted =
            self.module.edit_function_attributes(self.module.plain_signature(result, params), |own| {
                own.flags.insert(promise)
            });
        let routine = self.built_in(name, |_| wanted);
        let suits = self.module.globals[routine]
            .signature()
            .is_some_and(|found| self.are_called_alike(found, wanted));
        if suits { Ok(routine) } else { Err(Error::OtherPrototype(name.into())) }
    }
}

impl FunctionBuilder<'_> {
    /// Starts statements that a [`catch`](Self::begin_catch), a [cleanup](Self::begin_cleanup) or both follow, in that order.
    pub fn begin_try(&mut self) -> Result {
        let (unwinder, [end]) = (self.unit.unwinder()?, self.new_blocks());
        self.exceptions.tries.push(Try {
            unwinder,
            depth: self.scopes.len(),
            end,
            exits: Vec::new(),
            pad: None,
            entries: None,
        });
        self.open(Construct::Try);
        Ok(())
    }

    /// Starts the statements that run if those of the `try` throw, and gives what was thrown. A Rust panic, or any other foreign
    /// exception, is not caught.
    pub fn begin_catch(&mut self) -> Result<Temporary> {
        if !matches!(self.scope().construct, Construct::Try) {
            return Err(self.unbalanced("begin_catch"));
        }
        let (exits, [start], thrown) =
            (self.end_arm(), self.new_blocks(), self.add_slot(self.unit.exception_type));
        for (block, exit) in exits {
            let Exit::Throw(value) = exit else {
                self.innermost_try().exits.push((block, exit));
                continue;
            };
            self.block = block;
            self.store(thrown.into(), value);
            self.terminate(Op::Jump, &[start], start);
        }
        self.block = start;
        self.open(Construct::Catch);
        let value = self.load(thrown.into());
        Ok(self.keep(value))
    }

    /// Starts the statements that run however the `try` and its `catch` are left: at their ends, by a jump or a return, or by any
    /// exception. Control then goes on that way, unless the cleanup leaves in its own. Nothing stops a foreign exception.
    pub fn begin_cleanup(&mut self) -> Result {
        if !matches!(self.scope().construct, Construct::Try | Construct::Catch) {
            return Err(self.unbalanced("begin_cleanup"));
        }
        let (exits, [start], way) = (self.end_arm(), self.new_blocks(), self.add_slot(Type::I32));
        let (mut entries, mut positions) = (Vec::<Entry>::new(), FxHashMap::default());
        for (block, mut exit) in exits {
            // Exits that differ only in their values share an entry.
            let carried = exit.value_mut().map(|value| std::mem::replace(value, way.address));
            let position = *positions.entry(exit).or_insert(entries.len());
            if position == entries.len() {
                let (ty, [entry]) =
                    (carried.map_or(Type::VOID, |value| self.function.ty(value)), self.new_blocks());
                exit.value_mut().into_iter().for_each(|value| *value = self.add_slot(ty).address);
                let number = self.function.int(Type::I32, position as i64);
                self.block = entry;
                self.store(way.into(), number);
                self.terminate(Op::Jump, &[start], start);
                entries.push(Entry { block: entry, exit, ty });
            }
            let Entry { block: entry, mut exit, ty } = entries[position];
            self.block = block;
            if let Some((&mut address, value)) = exit.value_mut().zip(carried) {
                self.store(Slot::at(address, ty).into(), value);
            }
            self.terminate(Op::Jump, &[entry], start);
        }
        self.innermost_try().entries = Some((way, entries));
        self.open(Construct::Cleanup);
        Ok(())
    }

    /// Ends a `try`, with its `catch` and its cleanup.
    pub fn end_try(&mut self) -> Result {
        if !matches!(self.scope().construct, Construct::Try | Construct::Catch | Construct::Cleanup) {
            return Err(self.unbalanced("end_try"));
        }
        let exits = match self.innermost_try().entries.take() {
            Some((way, entries)) => self.end_cleanup(way, &entries),
            None => self.end_arm(),
        };
        let end = self.exceptions.tries.pop().expect("a `try` is open").end;
        for (block, exit) in exits {
            self.block = block;
            self.leave(exit);
        }
        self.block = end;
        Ok(())
    }

    /// Throws `value`, which has the module's [exception type](ModuleBuilder::set_exception_type).
    pub fn throw(&mut self, value: impl Into<Place>) -> Result {
        self.unit.unwinder()?;
        let value = self.typed("what is thrown", value, self.unit.exception_type)?;
        self.leave(Exit::Throw(value));
        Ok(())
    }

    pub(super) fn is_in_try(&self) -> bool {
        !self.exceptions.tries.is_empty()
    }

    fn innermost_try(&mut self) -> &mut Try {
        self.exceptions.tries.last_mut().expect("a `try` is open")
    }

    /// Ends the current arm of the innermost `try`, and takes all the exits so far.
    fn end_arm(&mut self) -> Vec<(Block, Exit)> {
        let &mut Try { end, depth, .. } = self.innermost_try();
        self.leave(Exit::Jump(end, depth - 1));
        self.scopes.pop();
        self.innermost_try().pad = None;
        std::mem::take(&mut self.innermost_try().exits)
    }

    /// Ends a cleanup that was entered in the `way` that is one of `entries`, and gives the exits from there.
    fn end_cleanup(&mut self, way: Slot, entries: &[Entry]) -> Vec<(Block, Exit)> {
        let resumptions: Vec<_> = entries.iter().map(|_| self.function.create_block()).collect();
        let numbers: Vec<_> = (0..entries.len()).map(|at| self.function.int(Type::I32, at as i64)).collect();
        let (value, cases) = (self.load(way.into()), self.function.create_list(&numbers[1..]));
        self.stop(Op::Switch { value, cases }, &resumptions);
        self.scopes.pop();

        let mut exits = std::mem::take(&mut self.innermost_try().exits);
        if let Some(foreign) = entries.iter().position(|entry| matches!(entry.exit, Exit::Resume(_))) {
            for (block, _) in exits.iter_mut().filter(|(_, exit)| !matches!(exit, Exit::Resume(_))) {
                let [own] = self.new_blocks();
                self.block = std::mem::replace(block, own);
                let value = self.load(way.into());
                let condition = self.emit(Op::compare(Predicate::Eq, value, numbers[foreign]), Type::BOOL);
                self.terminate(Op::Branch { condition }, &[resumptions[foreign], own], own);
            }
        }
        for (&Entry { block: entry, mut exit, ty }, resumption) in entries.iter().zip(resumptions) {
            self.exceptions.resumptions.by_entry.insert(entry, resumption);
            self.exceptions.resumptions.met.insert(resumption, [false; 2]);
            let [rest] = self.new_blocks();
            self.block = resumption;
            self.terminate(Op::Jump, &[rest], rest);
            exit.value_mut().into_iter().for_each(|value| *value = self.load(Slot::at(*value, ty).into()));
            exits.push((rest, exit));
        }
        exits
    }

    /// Ends the current block with `exit`, and goes on building where nothing leads.
    pub(super) fn leave(&mut self, exit: Exit) {
        let depth = if let Exit::Jump(_, depth) = exit { depth } else { 0 };
        if let Some(innermost) = self.exceptions.tries.last_mut().filter(|it| it.depth > depth) {
            innermost.exits.push((self.block, exit));
            self.block = self.function.create_block();
            return;
        }
        match exit {
            Exit::Jump(block, _) => self.stop(Op::Jump, &[block]),
            Exit::Return(value) => {
                let value = value.and_then(|value| self.lower_result(value)).into();
                self.stop(Op::Return { value }, &[]);
            }
            Exit::Resume(value) => self.stop(Op::Resume { value }, &[]),
            Exit::Throw(value) => {
                let Unwinder { allocate, throw, ty, .. } =
                    self.unit.unwinder().expect("it has been declared");
                let size = self.size_value(self.function.ty(value));
                let exception = self.call_known(allocate, &[size]);
                self.store(Slot::at(exception, self.function.ty(value)).into(), value);
                let (ty, destructor) = (
                    self.function.constant(self.unit.module.address_of(ty)),
                    self.function.zero(Type::POINTER),
                );
                self.call_known(throw, &[exception, ty, destructor]);
                self.unreachable();
            }
        }
    }

    /// A block that leads to `block`, which is in the scope at position `depth`.
    pub(super) fn way_to(&mut self, block: Block, depth: usize) -> Block {
        let Some(innermost) = self.exceptions.tries.last_mut().filter(|it| it.depth > depth) else {
            return block;
        };
        innermost.exits.push_mut((self.function.create_block(), Exit::Jump(block, depth))).0
    }

    /// Makes `call`, which ends the current block, an `invoke`.
    pub(super) fn catch_from(&mut self, call: Value) {
        let mut op = *self.function.op(call);
        if let Op::Call { kind, .. } = &mut op {
            *kind = CallKind::Invoke;
        }
        self.function.set_op(call, op);
        let (from, [returned], pad) = (self.block, self.new_blocks(), self.landing_pad());
        [returned, pad].into_iter().for_each(|to| self.function.add_edge(from, to));
        self.block = returned;
    }

    /// The landing pad of the current arm. The current block may change.
    fn landing_pad(&mut self) -> Block {
        if let Some(pad) = self.innermost_try().pad {
            return pad;
        }
        let ([pad, own, foreign], unwinder) = (self.new_blocks(), self.innermost_try().unwinder);
        self.function.personality = Some(self.unit.module.address_of(unwinder.personality));
        let ty = self.function.constant(self.unit.module.address_of(unwinder.ty));
        let (clauses, payload) =
            (self.function.create_list(&[ty]), self.module().types.tuple(&[Type::POINTER, Type::I32]));
        self.block = pad;
        let aggregate = self.emit(Op::LandingPad { cleanup: true, clauses }, payload);
        let (found, wanted) = (
            self.emit(Op::ExtractValue { aggregate, index: 1 }, Type::I32),
            self.call_plainly(unwinder.selector, &[ty]),
        );
        let condition = self.emit(Op::compare(Predicate::Eq, found, wanted), Type::BOOL);
        self.terminate(Op::Branch { condition }, &[own, foreign], own);

        let exception = self.emit(Op::ExtractValue { aggregate, index: 0 }, Type::POINTER);
        let address = self.call_plainly(unwinder.begin_catch, &[exception]);
        let thrown = self.load(Slot::at(address, self.unit.exception_type).into());
        self.call_plainly(unwinder.end_catch, &[]);
        let innermost = self.innermost_try();
        innermost.exits.extend([(own, Exit::Throw(thrown)), (foreign, Exit::Resume(aggregate))]);
        *innermost.pad.insert(pad)
    }
}
