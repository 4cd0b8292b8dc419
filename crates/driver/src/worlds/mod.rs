//! A long-lived program, whose functions are optimised on demand and can be redefined.
//!
//! A function has an early result, which callers consult, and a late one, which a back end gets. Each
//! [records](record) what it asked of other functions and the revision of each answer. A definition casts
//! [doubt](graph) on all that leads to it, and does nothing more. An update then goes through the doubtful functions
//! that it needs, callees first, and optimises one again only if some answer has changed. A result that comes out the
//! same keeps its revision, so the change spreads no further.
//!
//! Nothing depends on history: the functions of a cycle do not see each other in the early phase, so no order of
//! definitions or demands has to be remembered to break it.
//!
//! Time: O(what leads to a redefined function) to find the work.

mod graph;
mod record;
mod update;

use std::sync::{Arc, OnceLock};

use midge_analysis::{Analyses, VerifyError, verify_function};
use midge_ir::{EntityRef, Function, Global, LibraryFunction, Module};
use midge_transforms::ee_instrument;
use rustc_hash::FxHashMap;

pub use update::Update;

use crate::Optimizer;
use crate::pipeline::{Declared, steps};
use crate::runner::Runner;
use crate::transcript::Revision;
use graph::{Graph, State};

/// A version of the program. The definitions between one update and the next make one world.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct World(u32);

/// An optimised function, and the worlds in which it is valid.
#[derive(Clone, Debug)]
pub struct Version {
    /// The body.
    pub body: Arc<Function>,
    /// The functions whose bodies, effects or facts it consulted, in the module's order.
    pub dependencies: Vec<Global>,
    /// The first world in which it is known to be valid.
    pub first: World,
    /// The last, unless it still is.
    pub last: Option<World>,
}

/// The optimised functions of a program that changes.
///
/// Every call takes the same module, which holds the newest definitions unoptimised. New globals may be added to it at any
/// time, with or without bodies, but one that an earlier call has seen may only be changed by [`Self::define`].
///
/// Any function may be redefined or get new callers, so none gets facts from its callers, and the passes that change or
/// add globals do not run. The work is done on the current rayon pool.
///
/// ```
/// use midge_driver::{Optimizer, Options, Worlds};
///
/// let mut module = midge_llvm::read(b"
///     define i32 @limit() { ret i32 1 }
///     define i32 @user() { %limit = call i32 @limit() ret i32 %limit }
///     define i32 @bystander() { ret i32 0 }")?;
/// let [limit, user, bystander] =
///     ["limit", "user", "bystander"].map(|name| module.find_global(name.as_bytes()).unwrap());
///
/// let mut worlds = Worlds::new(Optimizer::new(Options::default()));
/// let old = worlds.update(&module, &[user, bystander])?.commit();
///
/// let mut body = module.body(limit).unwrap().clone();
/// let value = body.int(midge_ir::Type::I32, 2).into();
/// body.set_op(body.terminator(body.entry()), midge_ir::Op::Return { value });
/// worlds.define(&mut module, body)?;
///
/// let update = worlds.update(&module, &[user, bystander])?;
/// assert!(update.bodies().map(|body| body.global()).eq([user]));
/// let new = update.commit();
///
/// let text = |world| midge_llvm::function_to_string(&module, &worlds.version(user, world).unwrap().body);
/// assert!(text(old).contains("ret i32 1") && text(new).contains("ret i32 2"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Worlds {
    runner: Runner,
    graph: Graph,
    world: World,
    /// Whether an update has seen `world`, so that a definition starts another.
    is_seen: bool,
    /// How many globals the module had when they were last verified.
    verified: usize,
    /// The last revision that an early result got.
    revision: Revision,
    /// The versions that have been replaced, until they are released.
    retired: FxHashMap<Global, Vec<Version>>,
}

impl Worlds {
    /// A program in which nothing is optimised yet. It takes the passes, policy and observers of `optimizer`,
    /// but keeps its results itself and has no use for a cache.
    pub fn new(optimizer: Optimizer) -> Self {
        let mut runner = optimizer.into_runner();
        // A later definition may be the first to ask.
        runner.declared = OnceLock::from(Declared::ALL);
        Self {
            runner,
            graph: Graph::default(),
            world: World::default(),
            is_seen: false,
            verified: 0,
            revision: 0,
            retired: FxHashMap::default(),
        }
    }

    /// The newest world.
    pub fn current(&self) -> World {
        self.world
    }

    /// Verifies `body`, and makes it the definition of its function in `module` from the world that this gives on.
    ///
    /// Its attributes may differ from those that the function had, but not its type.
    pub fn define(&mut self, module: &mut Module, mut body: Function) -> Result<World, VerifyError> {
        verify_function(module, &body, &mut Analyses::default())?;
        let global = body.global();
        let data = &module.globals[global];
        let interface = |id| (module.signatures[id].ty, &module.signatures[id].convention);
        if data.signature().map(interface) != Some(interface(body.signature)) {
            let message = format!("a definition of '@{}' cannot change its type or convention", data.name);
            return Err(VerifyError { global, value: None, message });
        }
        if self.wants_hooks(module, &body) {
            ee_instrument::run(&mut body, module);
        }
        // Transcripts do not record reads of declarations, so a changed declaration makes all that depends on it stale.
        let data = &module.globals[global];
        let is_declared_alike = data.signature() == Some(body.signature) && !data.is_declaration();
        module.define(body);
        self.call_hooks_in_new_bodies(module)?;
        self.adopt(module)?;
        Ok(self.change(module, global, if is_declared_alike { State::Doubtful } else { State::Stale }))
    }

    /// Leaves only a declaration of `function` in `module`, and frees its results. It may be defined again.
    pub fn remove(&mut self, module: &mut Module, function: Global) -> Result<World, VerifyError> {
        self.adopt(module)?;
        module.undefine(function);
        let world = self.change(module, function, State::Stale);
        let node = &mut self.graph.nodes[function];
        (node.early, node.has_escaped) = (None, false);
        if let Some(late) = node.late.take() {
            self.retired.entry(function).or_default().push(late.result.version);
        }
        Ok(world)
    }

    /// Takes in the new definition of `global`, after which all that leads to it can be trusted as far as `state`.
    fn change(&mut self, module: &Module, global: Global, state: State) -> World {
        if std::mem::take(&mut self.is_seen) {
            self.world.0 += 1;
        }
        self.take_source(module, global);
        self.graph.cast_doubt(global, state, World(self.world.0.saturating_sub(1)));
        self.world
    }

    /// The code of `function` in `world`, if an update made it and it has not been released.
    pub fn version(&self, function: Global, world: World) -> Option<&Version> {
        let newest = self.graph.nodes[function].late.as_ref().map(|late| &late.result.version);
        let mut versions = newest.into_iter().chain(self.retired.get(&function).into_iter().flatten());
        versions.find(|version| (version.first..=version.last.unwrap_or(self.world)).contains(&world))
    }

    /// Frees the code that has been replaced and that only worlds before `oldest` need.
    pub fn release(&mut self, oldest: World) {
        self.retired.retain(|_, versions| {
            versions.retain(|version| version.last >= Some(oldest));
            !versions.is_empty()
        });
    }

    /// Whether `body` has yet to get calls to hooks, which may have to be declared in the module.
    fn wants_hooks(&self, module: &Module, body: &Function) -> bool {
        ee_instrument::are_wanted(module, body) && self.runner.options.pipeline.has(steps::EE_INSTRUMENT)
    }

    /// Runs the pass `ee-instrument` on the bodies that have been added to `module` directly.
    fn call_hooks_in_new_bodies(&self, module: &mut Module) -> Result<(), VerifyError> {
        for global in (self.graph.adopted..module.globals.len()).map(Global::new) {
            if let Some(mut body) = module.body(global).filter(|body| self.wants_hooks(module, body)).cloned()
            {
                verify_function(module, &body, &mut Analyses::default())?;
                ee_instrument::run(&mut body, module);
                module.define(body);
            }
        }
        Ok(())
    }

    /// Takes in the globals that have been added to `module`.
    fn adopt(&mut self, module: &Module) -> Result<(), VerifyError> {
        while self.graph.adopted < module.globals.len() {
            let global = Global::new(self.graph.adopted);
            if let Some(body) = module.body(global) {
                verify_function(module, body, &mut Analyses::default())?;
                if self.wants_hooks(module, body) {
                    let name = &module.globals[global].name;
                    let message =
                        format!("'@{name}' asks for entry or exit hooks, so it must be given to `define`");
                    return Err(VerifyError { global, value: None, message });
                }
            }
            if self.runner.options.pipeline.has(steps::INFERATTRS)
                && LibraryFunction::declared_by(module, global).is_some()
            {
                module.assumed_library.push(global);
            }
            self.take_source(module, global);
            self.graph.adopted += 1;
        }
        Ok(())
    }

    fn take_source(&mut self, module: &Module, global: Global) {
        self.graph.redefine(module, global);
        if self.runner.options.validate {
            self.runner.originals[global].clone_from(&module.bodies[global]);
        }
    }
}
