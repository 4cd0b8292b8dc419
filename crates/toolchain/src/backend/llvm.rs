//! LLVM's back end, through the C interface of its shared library.

#![allow(unsafe_code, reason = "these are calls of C functions")]

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use midge_cranelift::Processor;
use midge_driver::Level;
use midge_ir::Module;

use super::{Error, Options};

/// The version of LLVM whose bitcode midge writes, and whose library it therefore needs.
pub const VERSION: c_uint = 22;

/// The variable that names the library, and the name that distributions give it.
const VARIABLE: &str = "MIDGE_LIBLLVM";
const USUAL_NAME: &str = "libLLVM.so.22.1";

/// The architectures that are served, each as a triple starts and as LLVM's functions name it.
const TARGETS: [(&str, &str); 2] = [("x86_64", "X86"), ("aarch64", "AArch64")];

/// Whether the target `triple` has one of those architectures, and 64-bit ELF files as Linux has.
pub fn serves(triple: &str) -> bool {
    let parts: Vec<&str> = triple.split('-').collect();
    TARGETS.iter().any(|(name, _)| parts[0] == *name) && parts.contains(&"linux") && !triple.ends_with("32")
}

/// LLVM's shared library, which is loaded when it is first needed.
pub struct Llvm {
    path: OsString,
    library: OnceLock<Result<Library, String>>,
}

impl Llvm {
    /// The library at `path`, or by that name wherever the system's loader looks.
    pub fn new(path: impl Into<OsString>) -> Self {
        Self { path: path.into(), library: OnceLock::new() }
    }

    /// The library that `MIDGE_LIBLLVM` names, or else the system's.
    pub fn from_environment() -> Self {
        Self::from_environment_or(USUAL_NAME)
    }

    /// The library that `MIDGE_LIBLLVM` names, or else the one at `path`.
    pub fn from_environment_or(path: impl Into<OsString>) -> Self {
        Self::new(std::env::var_os(VARIABLE).unwrap_or_else(|| path.into()))
    }

    /// Where it is, or its name.
    pub fn path(&self) -> &OsStr {
        &self.path
    }

    /// Loads it now, for a caller that has time to spare or wants to fail early.
    pub fn load(&self) -> Result<(), Error> {
        self.library().map(drop)
    }

    pub(super) fn library(&self) -> Result<&Library, Error> {
        self.library.get_or_init(|| Library::open(&self.path)).as_ref().map_err(|why| {
            Error::Library(format!(
                "cannot use LLVM's back end: {why}. Install LLVM {VERSION}'s library (`libllvm{VERSION}` on Debian), set {VARIABLE} \
                 to its path, or choose the back end `cranelift`"
            ))
        })
    }
}

/// How code finds addresses.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Relocation {
    /// The linker fixes them.
    Static = 1,
    /// It runs wherever it is loaded. The module's flags say whether it is part of a program or of a library.
    #[default]
    PositionIndependent = 2,
}

/// All that LLVM is told besides the bitcode, in the numbers of its interface.
#[derive(Debug)]
pub struct Machine {
    triple: CString,
    /// The processor and its features, for the functions that state none.
    processor: [CString; 2],
    effort: c_int,
    relocation: Relocation,
    code_model: c_int,
    /// Whether the code may become part of a shared library.
    pub may_be_shared: bool,
}

impl Machine {
    pub fn new(module: &Module, options: &Options) -> Result<Self, Error> {
        let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
        let triple = module.triple.as_deref().filter(|triple| !triple.is_empty()).unwrap_or(host.as_bytes());
        let is_served = serves(&String::from_utf8_lossy(triple));
        let refusal = || {
            Error::Llvm(format!(
                "cannot compile the module: the target `{}` is not supported",
                triple.escape_ascii()
            ))
        };
        Ok(Self {
            triple: CString::new(triple).ok().filter(|_| is_served).ok_or_else(refusal)?,
            processor: match options.object.processor {
                Processor::Host => options.llvm.library()?.host(),
                _ => Default::default(),
            },
            effort: match options.level {
                Level::O0 => 0,
                Level::O1 => 1,
                Level::O2 => 2 + c_int::from(options.is_aggressive),
            },
            relocation: options.relocation,
            // The interface counts two defaults before the models that the flag counts.
            code_model: module.flag("Code Model").map_or(0, |model| model.min(4) as c_int + 2),
            may_be_shared: options.relocation != Relocation::Static && module.flag("PIE Level").is_none(),
        })
    }
}

/// Any of LLVM's objects.
type Handle = *mut c_void;

/// Declares [`Functions`], with the names and types that `llvm-c` gives them.
macro_rules! functions {
    ($($name:ident($($param:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case, reason = "these are LLVM's names")]
        struct Functions {
            $($name: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        impl Functions {
            fn find(library: &libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: each has this type in LLVM's headers.
                Ok(Self { $($name: *unsafe { library.get(stringify!($name)) }?,)* })
            }
        }
    };
}

functions! {
    LLVMGetVersion(&mut c_uint, &mut c_uint, &mut c_uint);
    LLVMParseCommandLineOptions(c_int, *const *const c_char, *const c_char);
    LLVMInstallFatalErrorHandler(extern "C" fn(*const c_char));
    LLVMDisposeMessage(*mut c_char);
    LLVMGetHostCPUName() -> *mut c_char;
    LLVMGetHostCPUFeatures() -> *mut c_char;
    LLVMContextCreate() -> Handle;
    LLVMContextDispose(Handle);
    LLVMContextSetDiagnosticHandler(Handle, extern "C" fn(Handle, *mut c_void), *mut c_void);
    LLVMGetDiagInfoDescription(Handle) -> *mut c_char;
    LLVMGetDiagInfoSeverity(Handle) -> c_int;
    LLVMCreateMemoryBufferWithMemoryRange(*const u8, usize, *const c_char, c_int) -> Handle;
    LLVMGetBufferStart(Handle) -> *const u8;
    LLVMGetBufferSize(Handle) -> usize;
    LLVMDisposeMemoryBuffer(Handle);
    LLVMParseBitcodeInContext2(Handle, Handle, &mut Handle) -> c_int;
    LLVMSetTarget(Handle, *const c_char);
    LLVMGetTargetFromTriple(*const c_char, &mut Handle, &mut *mut c_char) -> c_int;
    LLVMCreateTargetMachine(Handle, *const c_char, *const c_char, *const c_char, c_int, c_int, c_int) -> Handle;
    LLVMDisposeTargetMachine(Handle);
    LLVMTargetMachineEmitToMemoryBuffer(Handle, Handle, c_int, &mut *mut c_char, &mut Handle) -> c_int;
}

/// The library, once it is loaded. It is never unloaded, since it registers destructors.
pub struct Library {
    call: Functions,
    /// What tells it from other builds of LLVM.
    identity: String,
}

impl std::fmt::Display for Library {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.identity)
    }
}

/// What LLVM reports while it compiles one piece.
struct Diagnostics<'a> {
    library: &'a Library,
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl Library {
    fn open(path: &OsString) -> Result<Self, String> {
        let explain = |error: libloading::Error| match std::error::Error::source(&error) {
            Some(cause) => cause.to_string(),
            None => error.to_string(),
        };
        // SAFETY: the user vouches for the library by installing or naming it.
        let library = Box::leak(Box::new(unsafe { libloading::Library::new(path) }.map_err(explain)?));
        let (call, [mut major, mut minor, mut patch]) = (Functions::find(library).map_err(explain)?, [0; 3]);
        // SAFETY: it only writes the three numbers.
        unsafe { (call.LLVMGetVersion)(&mut major, &mut minor, &mut patch) };
        if major != VERSION {
            return Err(format!("{} is of LLVM {major}", path.display()));
        }
        for (_, target) in TARGETS {
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
                // SAFETY: these take nothing. A build without the target lacks them, and then reports the triple.
                if let Ok(start) =
                    unsafe { library.get::<extern "C" fn()>(format!("LLVMInitialize{target}{part}")) }
                {
                    start();
                }
            }
        }
        // Reading bitcode that has debug information would otherwise verify it all again.
        let words = [c"midge".as_ptr(), c"-disable-auto-upgrade-debug-info".as_ptr()];
        // SAFETY: the words are static strings, and the handler does not return.
        unsafe {
            (call.LLVMParseCommandLineOptions)(words.len() as c_int, words.as_ptr(), c"".as_ptr());
            (call.LLVMInstallFatalErrorHandler)(end_process);
        }
        Ok(Self { call, identity: format!("{} {major}.{minor}.{patch}", path.display()) })
    }

    /// Takes over a string that LLVM has allocated.
    ///
    /// # Safety
    /// `message` must be such a string, which nothing uses afterwards.
    unsafe fn take(&self, message: *mut c_char) -> CString {
        // SAFETY: the caller has promised that.
        unsafe {
            let text = CStr::from_ptr(message).to_owned();
            (self.call.LLVMDisposeMessage)(message);
            text
        }
    }

    /// This machine's processor and its features.
    fn host(&self) -> [CString; 2] {
        // SAFETY: each returns a new string.
        [self.call.LLVMGetHostCPUName, self.call.LLVMGetHostCPUFeatures]
            .map(|ask| unsafe { self.take(ask()) })
    }

    /// The object file for `bitcode`, and any warnings. No pass of LLVM's middle end runs.
    pub fn compile(&self, bitcode: &[u8], machine: &Machine) -> Result<(Vec<u8>, Vec<String>), Error> {
        let mut diagnostics = Diagnostics { library: self, errors: Vec::new(), warnings: Vec::new() };
        // SAFETY: the context belongs to this thread, and `bitcode` and `diagnostics` outlive it.
        let object = unsafe {
            let context = (self.call.LLVMContextCreate)();
            (self.call.LLVMContextSetDiagnosticHandler)(
                context,
                note_diagnostic,
                (&raw mut diagnostics).cast(),
            );
            let object = self.compile_in(context, bitcode, machine);
            (self.call.LLVMContextDispose)(context);
            object
        };
        match object {
            Ok(bytes) if diagnostics.errors.is_empty() => Ok((bytes, diagnostics.warnings)),
            Err(message) if diagnostics.errors.is_empty() => {
                Err(Error::Llvm(message.to_string_lossy().into()))
            }
            _ => Err(Error::Llvm(diagnostics.errors.join("\n"))),
        }
    }

    /// # Safety
    /// No other thread may use `context`. It owns the module that this makes.
    unsafe fn compile_in(
        &self,
        context: Handle,
        bitcode: &[u8],
        machine: &Machine,
    ) -> Result<Vec<u8>, CString> {
        const OBJECT_FILE: c_int = 1;
        let (call, triple, [processor, features]) = (&self.call, machine.triple.as_ptr(), &machine.processor);
        let (mut module, mut target, mut output, mut message) =
            (null_mut(), null_mut(), null_mut(), null_mut());
        // SAFETY: each handle is used only after the call that makes it has succeeded, and is disposed of once.
        unsafe {
            let input = (call.LLVMCreateMemoryBufferWithMemoryRange)(
                bitcode.as_ptr(),
                bitcode.len(),
                c"".as_ptr(),
                0,
            );
            let is_unreadable = (call.LLVMParseBitcodeInContext2)(context, input, &mut module) != 0;
            (call.LLVMDisposeMemoryBuffer)(input);
            if is_unreadable {
                return Err(c"LLVM cannot read the bitcode".into());
            } else if (call.LLVMGetTargetFromTriple)(triple, &mut target, &mut message) != 0 {
                return Err(self.take(message));
            }
            (call.LLVMSetTarget)(module, triple);
            let (effort, relocation, model) =
                (machine.effort, machine.relocation as c_int, machine.code_model);
            let generator = (call.LLVMCreateTargetMachine)(
                target,
                triple,
                processor.as_ptr(),
                features.as_ptr(),
                effort,
                relocation,
                model,
            );
            let has_failed = (call.LLVMTargetMachineEmitToMemoryBuffer)(
                generator,
                module,
                OBJECT_FILE,
                &mut message,
                &mut output,
            ) != 0;
            let bytes = std::slice::from_raw_parts(
                (call.LLVMGetBufferStart)(output),
                (call.LLVMGetBufferSize)(output),
            )
            .to_vec();
            (call.LLVMDisposeMemoryBuffer)(output);
            (call.LLVMDisposeTargetMachine)(generator);
            if has_failed { Err(self.take(message)) } else { Ok(bytes) }
        }
    }
}

extern "C" fn note_diagnostic(diagnostic: Handle, diagnostics: *mut c_void) {
    const ERROR: c_int = 0;
    const WARNING: c_int = 1;
    // SAFETY: `Library::compile` has registered this pointer, and does not use it meanwhile.
    unsafe {
        let Diagnostics { library, errors, warnings } = &mut *diagnostics.cast::<Diagnostics>();
        let list = match (library.call.LLVMGetDiagInfoSeverity)(diagnostic) {
            ERROR => errors,
            WARNING => warnings,
            _ => return,
        };
        let text = library.take((library.call.LLVMGetDiagInfoDescription)(diagnostic));
        list.push(text.to_string_lossy().trim_end().into());
    }
}

/// LLVM cannot go on after some errors, such as an instruction that the processor lacks.
extern "C" fn end_process(reason: *const c_char) {
    unsafe extern "C" {
        safe fn _exit(code: c_int) -> !;
    }
    // SAFETY: LLVM passes a string.
    eprintln!("error: LLVM's back end cannot go on: {}", unsafe { CStr::from_ptr(reason) }.to_string_lossy());
    // Other threads are still in LLVM, whose destructors `exit` would run.
    _exit(1)
}
