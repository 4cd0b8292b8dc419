//! A long-lived program in memory, whose functions can be added and redefined.
//!
//! Code is never patched. A definition makes a new [image] of the new functions and of copies of all that
//! call them, directly or not. A copy is only linked, not compiled, and the older images stay as they were for as
//! long as something holds them.

#![allow(unsafe_code, reason = "this module maps memory and runs what it has put there")]

mod host;
mod image;
mod sections;
mod start;
mod statics;
mod thread_locals;

use std::sync::Arc;

use midge_ir::{Function, Global, Module, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use self::host::{FrameRegistry, Host};
use self::image::{Definition, Image};
use self::statics::Statics;
use crate::chunk::{Routine, Symbol, is_emitted};
use crate::compiler::Compiler;
use crate::data::{Encoder, Labels};
use crate::error::{Error, Obstacles, Refusal};
use crate::target::{self, Processor};
use crate::unit::{Destination, Unit};

/// A program that is compiled into memory, piece by piece.
///
/// Its functions and variables are known by their [`Global`]s, so every module that it is given must be a version
/// of the same one. A variable is made when code first mentions it, and keeps its contents from then on.
///
/// A direct call stays with the version of its callee that was newest when the caller's [`Code`] was taken. The
/// *address* of a function never changes, and a call through it reaches the newest version.
pub struct Jit {
    compiler: Compiler,
    host: Host,
    frames: FrameRegistry,
    labels: Labels,
    statics: Statics,
    newest: SecondaryMap<Global, Option<Version>>,
    callers: SecondaryMap<Global, FxHashSet<Global>>,
}

/// The newest definition of a function.
#[derive(Clone)]
struct Version {
    routine: Arc<Routine>,
    code: Code,
    has_labels: bool,
}

/// One version of a function. It can be called, with all that it calls and uses, until this is dropped.
#[derive(Clone)]
pub struct Code {
    address: usize,
    image: Arc<Image>,
}

impl Code {
    /// The function's first instruction.
    pub fn address(&self) -> *const u8 {
        std::ptr::with_exposed_provenance(self.address)
    }

    /// The function as an `F`, such as `extern "C" fn(i64) -> i64`.
    ///
    /// # Safety
    /// `F` must be a function pointer with the function's type and the C convention, and is valid only while `self`
    /// or a clone lives. Calls must have defined behaviour. If the code calls through the address of another of the
    /// program's functions, the [`Jit`] must be alive, and must not redefine that one or its callees meanwhile.
    pub unsafe fn as_fn<F: Copy>(&self) -> F {
        const { assert!(size_of::<F>() == size_of::<*const u8>(), "F is a function pointer") };
        // SAFETY: the caller vouches for the type.
        unsafe { std::mem::transmute_copy(&self.address()) }
    }
}

impl std::fmt::Debug for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Code").field(&self.address()).finish()
    }
}

impl Jit {
    /// An empty program for this machine's processor. It can call into the C library and its mathematics.
    pub fn new() -> Result<Self, Error> {
        let host = Host::new(target::host()?)?;
        Ok(Self {
            compiler: Compiler::new(host.target, Processor::Host)?,
            frames: host.frame_registry()?,
            host,
            labels: Labels::default(),
            statics: Statics::default(),
            newest: SecondaryMap::new(),
            callers: SecondaryMap::new(),
        })
    }

    /// Makes a declaration called `name` stand for `address` in the code that is defined from now on.
    ///
    /// If the optimiser has taken that declaration for the C library's function, calls to it may be gone, so
    /// [`Self::define`] fails unless `address` is the library's. A `nobuiltin` declaration is never taken so.
    pub fn provide(&mut self, name: &str, address: *const u8) {
        self.host.provide(name, address.expose_provenance());
    }

    /// Defines all the functions that `module` has bodies for.
    pub fn define_module(&mut self, module: &Module) -> Result<(), Error> {
        self.define(module, module.functions().filter(|body| is_emitted(module, body.global())))
    }

    /// Compiles `bodies`, and makes each the newest version of its function. They need not be in `module`.
    ///
    /// Each function that they mention must be among them, defined before, [provided](Self::provide) or in the C
    /// library. Callers are not compiled again, so those that inlined an old body, relied on what it did or call it
    /// with another type must be among `bodies` too. After an error, the program is as it was.
    pub fn define<'a>(
        &mut self,
        module: &Module,
        bodies: impl IntoIterator<Item = &'a Function>,
    ) -> Result<(), Error> {
        let bodies: Vec<&Function> = bodies.into_iter().collect();
        let mut assumed = module.assumed_library.iter().map(|(_, &global)| &module.globals[global].name);
        if let Some(name) = assumed.find(|name| self.host.overrides(name.bytes())) {
            return Err(Error::Overridden(name.to_string()));
        }
        // The addresses of its old blocks may be anywhere in memory.
        let is_fixed = |global: &Global| self.newest[*global].as_ref().is_some_and(|old| old.has_labels);
        if let Some(global) = bodies.iter().map(|body| body.global()).find(is_fixed) {
            return Err(Refusal("redefining a function with a computed `goto`".into()).of(module, global));
        }
        bodies.iter().for_each(|body| self.labels.add(body));
        let (unit, mut obstacles) =
            (Unit::new(module, &self.labels, Destination::Memory)?, Obstacles::default());
        if unit.target.name() != self.host.target.name() {
            return Err(Error::Target(format!("running code for {} on this machine", unit.target.name())));
        }
        let routines = self.compiler.compile(&unit, &bodies, &mut obstacles);
        obstacles.into_result()?;
        let has_labels = |body: &Function| body.blocks().any(|block| body.label(block).is_some());
        let compiled = bodies.iter().zip(routines);
        let mut batch = Batch::default();
        compiled
            .rev()
            .for_each(|(body, routine)| batch.add(body.global(), Arc::new(routine), has_labels(body)));
        self.add_callers(&mut batch);
        self.link(module, batch)
    }

    /// The newest version of `function`, if it has been defined.
    pub fn code(&self, function: Global) -> Option<Code> {
        Some(self.newest[function].as_ref()?.code.clone())
    }

    /// The address of `variable`, if the program defines it, has mentioned it, and shares it among threads.
    pub fn variable(&self, variable: Global) -> Option<*mut u8> {
        self.statics.variable(variable).map(std::ptr::with_exposed_provenance_mut)
    }

    fn add_callers(&self, batch: &mut Batch) {
        let mut next = 0;
        while let Some(&(callee, ..)) = batch.members.get(next) {
            for &caller in &self.callers[callee] {
                let version = self.newest[caller].as_ref().expect("a caller has been defined");
                batch.add(caller, Arc::clone(&version.routine), version.has_labels);
            }
            next += 1;
        }
    }

    fn link(&mut self, module: &Module, batch: Batch) -> Result<(), Error> {
        let routines: Vec<&Routine> = batch.members.iter().map(|(_, routine, _)| &**routine).collect();
        let is_compiled = |global| batch.positions.contains_key(&global) || self.newest[global].is_some();
        let encoder = Encoder::new(module, &self.labels);
        let additions = self.statics.prepare(&encoder, &self.host, &routines, &is_compiled)?;
        let (image, starts) = Image::link(
            self.host.target,
            &routines,
            self.statics.keeper(),
            self.frames,
            &|symbol, reference| {
                Ok(match (symbol, reference.is_call()) {
                    (Symbol::Global(global), true) if let Some(&at) = batch.positions.get(global) => {
                        Definition::Member(at)
                    }
                    (&Symbol::Global(global), true) if let Some(code) = self.code(global) => {
                        Definition::Code(code)
                    }
                    (&Symbol::Global(global), _) => {
                        Definition::Fixed(self.statics.address(&additions, &encoder, &self.host, global)?)
                    }
                    (Symbol::Library(name), _) => Definition::Fixed(self.host.routine(name)?),
                    (Symbol::Stub(_) | Symbol::Instruction(_), _) => {
                        unreachable!("{symbol:?} needs no definition")
                    }
                })
            },
        )?;

        for ((global, routine, has_labels), address) in batch.members.into_iter().zip(starts) {
            let code = Code { address, image: Arc::clone(&image) };
            self.statics.redirect(global, address);
            self.replace(global, Version { routine, code, has_labels });
        }
        self.statics.commit(additions, |global| self.newest[global].as_ref().map_or(0, |it| it.code.address));
        Ok(())
    }

    fn replace(&mut self, global: Global, version: Version) {
        let new = Arc::clone(&version.routine);
        if let Some(old) = self.newest[global].replace(version) {
            if Arc::ptr_eq(&old.routine, &new) {
                return;
            }
            callees(&old.routine).for_each(|callee| _ = self.callers[callee].remove(&global));
        }
        callees(&new).for_each(|callee| _ = self.callers[callee].insert(global));
    }
}

fn callees(routine: &Routine) -> impl Iterator<Item = Global> {
    routine.code.relocations.iter().filter_map(|relocation| {
        match (&relocation.symbol, relocation.reference.is_call()) {
            (&Symbol::Global(callee), true) => Some(callee),
            _ => None,
        }
    })
}

/// The functions of one image, each with its code and whether it has labels.
#[derive(Default)]
struct Batch {
    members: Vec<(Global, Arc<Routine>, bool)>,
    positions: FxHashMap<Global, usize>,
}

impl Batch {
    /// Adds a function, unless it is there already.
    fn add(&mut self, global: Global, routine: Arc<Routine>, has_labels: bool) {
        self.positions.entry(global).or_insert_with(|| {
            self.members.push((global, routine, has_labels));
            self.members.len() - 1
        });
    }
}
