//! A long-lived program in memory, whose functions can be added and redefined.
//!
//! Code is never patched. A definition makes a new [image] of the new functions and of copies of all that
//! call them, directly or not. A copy is only linked, not compiled, and the older images stay as they were for as
//! long as something holds them.

#![allow(unsafe_code, reason = "this module maps memory and runs what it has put there")]

mod code;
mod debugger;
mod deferred;
mod gates;
mod host;
mod image;
mod member;
mod memory;
mod roots;
mod sections;
mod start;
mod statics;
mod thread_locals;

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use midge_ir::{Function, Global, Module, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::code::Code;
use self::code::{Callee, Epoch, Version};
use self::deferred::Deferred;
use self::host::{FrameRegistry, Host};
use self::image::{Definition, Image, Surroundings};
pub use self::member::Line;
use self::member::Member;
use self::memory::Pages;
pub use self::roots::Roots;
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
/// *address* of a function never changes, and a call through it reaches the newest version. Either may be running while a
/// function is redefined or removed, on this thread or another.
pub struct Jit {
    compiler: Compiler,
    host: Host,
    frames: FrameRegistry,
    labels: Labels,
    pages: Pages,
    statics: Statics,
    roots: Roots,
    newest: SecondaryMap<Global, Option<Version>>,
    callers: SecondaryMap<Global, FxHashSet<Global>>,
    epoch: Arc<Epoch>,
    perf_map: Option<File>,
}

impl Jit {
    /// An empty program for this machine's processor. It can call into the C library and its mathematics.
    pub fn new() -> Result<Self, Error> {
        let host = Host::new(target::host()?)?;
        Ok(Self {
            compiler: Compiler::new(host.target, Processor::Host)?,
            frames: host.frame_registry()?,
            roots: Roots::new(&host)?,
            host,
            labels: Labels::default(),
            pages: Pages::default(),
            statics: Statics::default(),
            newest: SecondaryMap::new(),
            callers: SecondaryMap::new(),
            epoch: Arc::default(),
            perf_map: None,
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
        let members = self.compile(module, &Vec::from_iter(bodies))?;
        self.link(module, members)
    }

    /// Makes the first call of `function` run `compile`, which must [define](Self::define) it. The call then goes on there.
    ///
    /// The function needs no body until then. `compile` runs on the calling thread, so it needs its own way to this JIT, such as
    /// a mutex that is not held while the program runs. Threads that make their first calls at once may each run it. If it
    /// panics, the panic unwinds through the callers, and the next call tries again.
    ///
    /// # Panics
    /// If `function` is not a function.
    pub fn defer(
        &mut self,
        module: &Module,
        function: Global,
        compile: impl Fn(Global) + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let deferred = Deferred::new(module, function, Box::new(compile));
        let mut members = self.compile(module, &[&deferred.stand_in(module)])?;
        members[0].deferred = Some(deferred);
        self.link(module, members)
    }

    /// Forgets `functions`, whose code is freed with the last [`Code`] that can reach it. They may be defined again.
    ///
    /// This fails if some other function still calls one of them directly. A call through the address of one panics.
    pub fn remove(&mut self, functions: &[Global]) -> Result<(), Error> {
        let removed: FxHashSet<_> = functions.iter().copied().collect();
        for &function in functions {
            let caller = self.callers[function].iter().copied().filter(|it| !removed.contains(it)).min();
            let name = |global: Global| {
                Some(String::from_utf8_lossy(&self.newest[global].as_ref()?.member.name).into_owned())
            };
            if let Some((function, caller)) = name(function).zip(caller.and_then(name)) {
                return Err(Error::StillCalled { function, caller });
            }
        }
        functions.iter().for_each(|&function| self.replace(function, None));
        Ok(())
    }

    /// The newest version of `function`, if it has been defined.
    pub fn code(&self, function: Global) -> Option<Code> {
        Some(self.epoch.code(self.newest[function].clone()?))
    }

    /// The address of `variable`, if the program defines it, has mentioned it, and shares it among threads.
    pub fn variable(&self, variable: Global) -> Option<*mut u8> {
        self.statics.variable(variable).map(std::ptr::with_exposed_provenance_mut)
    }

    /// What a collector needs to find the program's managed pointers.
    pub fn roots(&self) -> Roots {
        self.roots.clone()
    }

    /// Adds each function that is defined from now on to `/tmp/perf-PID.map`, where `perf report` looks for its name.
    pub fn write_perf_map(&mut self) -> Result<(), Error> {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        self.perf_map = Some(File::options().append(true).create(true).open(path).map_err(Error::PerfMap)?);
        Ok(())
    }

    fn compile(&mut self, module: &Module, bodies: &[&Function]) -> Result<Vec<Member>, Error> {
        let mut assumed = module.assumed_library.iter().map(|(_, &global)| &module.globals[global].name);
        if let Some(name) = assumed.find(|name| self.host.overrides(name.bytes())) {
            return Err(Error::Overridden(name.to_string()));
        }
        // The addresses of its old blocks may be anywhere in memory.
        let is_fixed =
            |global: &Global| self.newest[*global].as_ref().is_some_and(|old| old.member.has_labels);
        if let Some(global) = bodies.iter().map(|body| body.global()).find(is_fixed) {
            return Err(Refusal("redefining a function with a computed `goto`".into()).of(module, global));
        }
        bodies.iter().for_each(|body| self.labels.add(body));
        let (unit, mut obstacles) =
            (Unit::new(module, &self.labels, Destination::Memory)?, Obstacles::default());
        if unit.target.name() != self.host.target.name() {
            return Err(Error::Target(format!("running code for {} on this machine", unit.target.name())));
        }
        let routines = self.compiler.compile(&unit, bodies, &mut obstacles);
        obstacles.into_result()?;
        Member::all(module, bodies, routines)
    }

    /// Makes an image of `members`, of which the last for a function counts, and of copies of all that lead to them.
    fn link(&mut self, module: &Module, members: Vec<Member>) -> Result<(), Error> {
        let mut batch = Batch::default();
        members.into_iter().rev().for_each(|member| batch.add(&Arc::new(member)));
        let mut next = 0;
        while let Some(callee) = batch.members.get(next).map(|member| member.global) {
            let callers = self.callers[callee].iter().filter_map(|&caller| self.newest[caller].as_ref());
            callers.for_each(|caller| batch.add(&caller.member));
            next += 1;
        }
        if batch.members.is_empty() {
            return Ok(());
        }

        let find = |global| match batch.positions.get(&global) {
            Some(&at) => Some(Callee::Member(at)),
            None => self.newest[global].as_ref().map(Callee::Older),
        };
        let routines: Vec<&Routine> = batch.members.iter().map(|member| &member.routine).collect();
        let encoder = Encoder::new(module, &self.labels);
        let additions =
            self.statics.prepare(&encoder, &self.host, &routines, &|global| find(global).is_some())?;
        let surroundings = Surroundings {
            target: self.host.target,
            pages: &mut self.pages,
            statics: self.statics.keeper(),
            frames: self.frames,
            roots: &self.roots,
            resolve: &|symbol, reference| match *symbol {
                Symbol::Global(global) => Ok(match find(global).filter(|_| reference.is_call()) {
                    Some(Callee::Member(at)) => Definition::Member(at),
                    Some(Callee::Older(version)) => Definition::Fixed(version.address),
                    None => {
                        Definition::Fixed(self.statics.address(&additions, &encoder, &self.host, global)?)
                    }
                }),
                Symbol::Library(ref name) => self.host.routine(name).map(Definition::Fixed),
                Symbol::Stub(_) | Symbol::Instruction(_) => unreachable!("{symbol:?} needs no definition"),
            },
            variable: &|global| self.statics.variable(global).or(additions.variable(global)),
        };
        let (image, addresses) = Image::link(&batch.members, surroundings)?;
        let versions = Version::all(image, &batch.members, &addresses, find);
        if let Some(file) = &mut self.perf_map {
            file.write_all(perf_lines(&versions).as_bytes()).map_err(Error::PerfMap)?;
        }

        // The new code may run as soon as one gate leads to it, so all that it uses must be ready by then.
        self.roots.add_variables(&additions.roots);
        self.statics.commit(additions, |global| match batch.positions.get(&global) {
            Some(&at) => addresses[at],
            None => self.newest[global].as_ref().map_or(0, |version| version.address),
        });
        versions.into_iter().for_each(|version| self.replace(version.member.global, Some(version)));
        Ok(())
    }

    fn replace(&mut self, function: Global, new: Option<Version>) {
        let gate = self.statics.gate(function);
        gate.inspect(|gate| {
            gate.lead_to(
                new.as_ref().map_or((call_removed as *const ()).expose_provenance(), |it| it.address),
            )
        });
        let old = std::mem::replace(&mut self.newest[function], new);
        let [old_member, new_member] =
            [&old, &self.newest[function]].map(|version| version.as_ref().map(|it| &it.member));
        if old_member.map(Arc::as_ptr) != new_member.map(Arc::as_ptr) {
            old_member.and_then(|old| old.deferred.as_ref()).inspect(|deferred| deferred.mark_replaced());
            old_member
                .iter()
                .flat_map(|it| it.callees())
                .for_each(|callee| _ = self.callers[callee].remove(&function));
            new_member
                .iter()
                .flat_map(|it| it.callees())
                .for_each(|callee| _ = self.callers[callee].insert(function));
        }
        if let Some(old) = old.filter(|_| gate.is_some()) {
            self.epoch.retire(old);
        }
    }
}

/// Where the gate of a removed function leads.
extern "C-unwind" fn call_removed() -> ! {
    panic!("the program has called a function that was removed")
}

/// The lines of perf's map for `versions`.
fn perf_lines(versions: &[Version]) -> String {
    let line = |Version { address, member, .. }: &Version| {
        let name = String::from_utf8_lossy(&member.name).replace(char::is_control, " ");
        format!("{address:x} {:x} {name}\n", member.routine.code.bytes.len())
    };
    versions.iter().map(line).collect()
}

/// The functions of one image.
#[derive(Default)]
struct Batch {
    members: Vec<Arc<Member>>,
    positions: FxHashMap<Global, usize>,
}

impl Batch {
    /// Adds a function, unless it is there already.
    fn add(&mut self, member: &Arc<Member>) {
        self.positions.entry(member.global).or_insert_with(|| {
            self.members.push(Arc::clone(member));
            self.members.len() - 1
        });
    }
}
