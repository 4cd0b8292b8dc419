//! From an optimised module to one object file, by Cranelift, by LLVM's back end or by both.
//!
//! LLVM only selects instructions and allocates registers. It works on one thread, so the module is cut into pieces:
//!
//! 1. Local symbols become hidden ones, which any piece can name.
//! 2. The definitions that must share an object file are put in clusters.
//! 3. Under [`Backend::Mixed`], the hottest clusters are chosen for LLVM. Cranelift tries the others, and those that it
//!    refuses go to LLVM too.
//! 4. Runs of LLVM's clusters are written as bitcode and compiled, on all the threads of the current rayon pool.
//! 5. The objects are merged, and the local symbols become local again.
//!
//! No step depends on time or on the number of threads, so neither do the bytes.

mod choice;
mod clusters;
mod debug;
mod llvm;
mod locals;
mod merge;
mod notices;
mod pieces;
mod promises;
mod structors;

use midge_cranelift::{CodeCache, ObjectOptions, Processor};
use midge_driver::{Backend, Cache, Level, Optimizer, Pipeline};
use midge_ir::{Global, Module};
use midge_transforms::remark::Remark;

use self::choice::{Assignment, Reason};
pub use self::choice::{Choice, REMARKS};
use self::clusters::Clusters;
pub use self::llvm::{Llvm, Relocation, VERSION as LLVM_VERSION};
use self::locals::Locals;
use self::merge::Input;
pub use self::merge::with_bitcode;
pub use self::notices::identify;
use self::pieces::{Cutter, Role};

/// How to make machine code.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Who makes it. The module should have been [optimised for](Pipeline::for_backend) the same.
    pub backend: Backend,
    /// LLVM's library.
    pub llvm: &'a Llvm,
    /// The level at which the module was optimised.
    pub level: Level,
    /// Whether LLVM is to try its hardest, as for clang's `-O3`.
    pub is_aggressive: bool,
    /// Whether [`Backend::Llvm`] means [`Backend::Mixed`] for a trivial module: one whose only function, if any, is a `main`
    /// without loops. Loading LLVM's library would take far longer than that will ever run.
    pub spares_llvm: bool,
    /// The processors, and which sections to make.
    pub object: ObjectOptions,
    /// How LLVM's code finds addresses. Cranelift's is always position-independent.
    pub relocation: Relocation,
    /// Which functions LLVM gets under [`Backend::Mixed`], besides those that only it can compile.
    pub choice: Choice,
    /// Where machine code is kept between runs: LLVM's for each piece, and Cranelift's for each function.
    pub cache: Option<&'a Cache>,
    /// Whether to say which back end each function went to under [`Backend::Mixed`], and why.
    pub makes_remarks: bool,
}

impl<'a> Options<'a> {
    /// The defaults for `backend`.
    pub fn new(backend: Backend, llvm: &'a Llvm) -> Self {
        Self {
            backend,
            llvm,
            level: Level::default(),
            is_aggressive: false,
            spares_llvm: false,
            object: Processor::Portable.into(),
            relocation: Relocation::default(),
            choice: Choice::default(),
            cache: None,
            makes_remarks: false,
        }
    }
}

/// What [`compile`] makes.
#[derive(Default)]
#[non_exhaustive]
pub struct Compiled {
    /// The bytes of a relocatable ELF file.
    pub object: Vec<u8>,
    /// LLVM's warnings.
    pub warnings: Vec<String>,
    /// The remarks, if they were asked for.
    pub remarks: Vec<Remark>,
}

/// Why there is no object file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Cranelift has refused something, or failed.
    #[error(transparent)]
    Cranelift(#[from] midge_cranelift::Error),
    /// LLVM's library is missing, or of another version. The message says what to do.
    #[error("{0}")]
    Library(String),
    /// LLVM has reported errors, such as in inline assembly, or cannot be given the module.
    #[error("{0}")]
    Llvm(String),
    /// A bug in midge.
    #[error("{0}")]
    Internal(String),
}

/// Whether `backend` makes code for the target `triple`.
pub fn serves(backend: Backend, triple: &str) -> bool {
    llvm::serves(triple) && (backend == Backend::Llvm || midge_cranelift::serves(triple))
}

/// Compiles `module`. Unless Cranelift does it alone, what is left of the module serves only to name its globals and to
/// place remarks.
pub fn compile(module: &mut Module, options: &Options) -> Result<Compiled, Error> {
    identify(module);
    let is_mixed = options.backend == Backend::Mixed || options.spares_llvm && choice::is_trivial(module);
    if options.backend == Backend::Cranelift {
        return Ok(Compiled {
            warnings: notices::warn_of_calls(module, |_| true),
            object: with_cranelift(module, options, |_| true)?.object_file(module)?,
            ..Compiled::default()
        });
    }
    if let Some(body) = module.functions().find(|body| midge_cranelift::has_managed_pointers(module, body)) {
        let name = &module.globals[body.global()].name;
        return Err(Error::Llvm(format!(
            "@{name} has managed pointers, and only the back end `cranelift` makes stack maps"
        )));
    }
    structors::lower(module);
    promises::withhold(module);
    let locals = Locals::expose(module);
    let clusters = Clusters::new(module);
    let cutter = Cutter::new(module, &clusters, &locals, options)?;
    let mut compiled = Compiled::default();
    let objects = match is_mixed {
        true => compile_mixed(module, &clusters, cutter, options, &mut compiled)?,
        false => cutter.compile(module, clusters.all(), Role::Main)?,
    };
    compiled.object =
        tracing::trace_span!("pass", name = "merge").in_scope(|| merge::merge(&objects, &locals))?;
    compiled.warnings.extend(objects.into_iter().flat_map(|object| object.warnings));
    Ok(compiled)
}

/// The driver's cache, as Cranelift's back end sees it.
struct MachineCode<'a>(&'a Cache);

impl CodeCache for MachineCode<'_> {
    fn get(&self, input: &[u8]) -> Option<&[u8]> {
        self.0.machine_code(input)
    }

    fn put(&self, input: &[u8], code: Vec<u8>) {
        self.0.keep_machine_code(input, code);
    }
}

fn with_cranelift(
    module: &Module,
    options: &Options,
    is_wanted: impl Fn(Global) -> bool,
) -> Result<midge_cranelift::Compiled, midge_cranelift::Error> {
    let cache = options.cache.map(MachineCode);
    midge_cranelift::Compiled::with_cache(module, options.object, is_wanted, cache.as_ref().map(|it| it as _))
}

fn compile_mixed(
    module: &mut Module,
    clusters: &Clusters,
    cutter: Cutter,
    options: &Options,
    compiled: &mut Compiled,
) -> Result<Vec<Input>, Error> {
    let mut assignment = Assignment::new(module, clusters, options.choice);
    let is_for_cranelift = |global: Global| clusters.of(global).is_none_or(|it| !assignment.is_for_llvm(it));
    let pipeline = Pipeline::lowering(options.level, Backend::Cranelift);
    let lowering = Optimizer::new(midge_driver::Options { pipeline, ..Default::default() });
    lowering.lower(module, is_for_cranelift).map_err(|error| Error::Internal(error.to_string()))?;

    // The assembly is in one of LLVM's pieces.
    module.assembly.clear();
    let (objects, own) = rayon::join(
        || cutter.compile(module, assignment.for_llvm(), Role::Other),
        || with_cranelift(module, options, is_for_cranelift),
    );
    let (mut objects, own) = (objects?, own?);
    let (mut refused, mut role) = (Vec::new(), Role::Other);
    for (global, feature) in own.refusals() {
        let concerned = match global {
            Some(global) => Vec::from_iter(clusters.of(global)),
            None if std::mem::replace(&mut role, Role::Main) == Role::Main => continue,
            None => clusters.all().collect(),
        };
        let reason = || Reason::Needs(global, feature.into());
        refused.extend(concerned.into_iter().filter(|&cluster| assignment.give_to_llvm(cluster, reason())));
    }
    refused.sort_unstable();
    objects.append(&mut cutter.compile(module, refused.into_iter(), role)?);

    compiled.warnings = notices::warn_of_calls(module, |global| {
        clusters.of(global).is_some_and(|it| !assignment.is_for_llvm(it))
    });
    if options.makes_remarks {
        compiled.remarks = assignment.remarks(module, clusters);
    }
    if role == Role::Other {
        assignment
            .for_llvm()
            .flat_map(|cluster| &clusters[cluster].members)
            .for_each(|&it| module.undefine(it));
        cutter.units.trim_to_definitions(module);
        objects.insert(0, Input::from(own.object_file(module)?));
    }
    Ok(objects)
}
