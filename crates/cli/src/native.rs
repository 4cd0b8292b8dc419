//! `midge run` and `midge build`: optimise, and compile.

use std::ffi::{CString, OsString};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::Command;

use midge_cranelift::{Error, Jit, Processor};
use midge_driver::Backend;
use midge_interp::Limits;
use midge_ir::Module;
use midge_toolchain::backend::{self, Llvm};

use crate::failure::Failure;
use crate::input::Input;
use crate::inspect::{Inspection, Views};
use crate::output::Outputs;
use crate::settings::{Optimised, Settings, one_of};
use crate::temporary::Temporary;
use crate::timing::step;
use crate::{diagnostic, interpret};

const RUN_EXAMPLES: &str = "\
Examples:
  midge run program.ll one two        Optimise, compile and run, with two arguments
  midge run --interpret program.ll    Interpret, and report undefined behaviour";

const BUILD_EXAMPLES: &str = "\
Examples:
  midge build program.ll -o program
  midge build program.ll -o program -- other.o -lz    Link with more
  midge build -c part.ll -o part.o
  midge build --backend mixed program.ll -o program   Give the hot functions to LLVM";

/// The command line of `midge run`.
#[derive(clap::Args)]
#[command(args_override_self = true, after_help = RUN_EXAMPLES)]
pub struct RunArguments {
    /// Run the module as it is in the reference interpreter, which reports undefined behaviour
    #[arg(long, conflicts_with_all = ["level", "passes", "strip_debug", "coverage", "profile_generate", "profile_use", "remarks", "remarks_json"])]
    interpret: bool,
    /// Stop the interpreter after this many steps
    #[arg(long, value_name = "N", default_value_t = Limits::default().fuel, requires = "interpret")]
    fuel: u64,
    /// Name the compiled functions in /tmp/perf-PID.map, for `perf report`
    #[arg(long, conflicts_with = "interpret")]
    perf_map: bool,
    /// The module, or - for standard input, and then the program's own arguments
    #[arg(required = true, trailing_var_arg = true, num_args = 1.., value_names = ["IN.ll", "ARGUMENTS"])]
    program: Vec<OsString>,
    #[command(flatten)]
    settings: Settings,
}

/// The command line of `midge build`.
#[derive(clap::Args)]
#[command(args_override_self = true, after_help = BUILD_EXAMPLES)]
pub struct BuildArguments {
    /// The module to read, or - for standard input
    #[arg(value_name = "IN.ll")]
    input: PathBuf,
    /// Where to write the program or object file
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write an object file, and do not link
    #[arg(short = 'c')]
    compile_only: bool,
    /// The machine to compile for, such as aarch64-linux-gnu [default: the module's, or else this one]
    #[arg(long = "target", value_name = "TRIPLE", value_parser = crate::target::parse)]
    triple: Option<String>,
    /// The processors that the code is for: any at the level x86-64-v2 or Armv8.0, or this machine's
    #[arg(long, default_value = "portable", value_parser = one_of(&[("portable", Processor::Portable), ("host", Processor::Host)]))]
    cpu: Processor,
    /// Put each function in a section of its own, which a linker can discard
    #[arg(long)]
    function_sections: bool,
    /// The same for each variable
    #[arg(long)]
    data_sections: bool,
    /// The C compiler that links [default: cc, or for another machine ARCHITECTURE-linux-gnu-gcc]
    #[arg(long, value_name = "PROGRAM", conflicts_with = "compile_only")]
    linker: Option<OsString>,
    /// More for the linker: objects, libraries and options
    #[arg(last = true, value_name = "LINKER ARGUMENTS", conflicts_with = "compile_only")]
    linker_arguments: Vec<OsString>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    views: Views,
}

/// Runs `midge run`, and returns the program's exit code.
pub fn run(
    RunArguments { interpret, fuel, perf_map, program, mut settings }: RunArguments,
) -> Result<i32, Failure> {
    if interpret {
        return interpret::run(&program, fuel);
    }
    settings.consumer = Backend::Cranelift;
    if settings.backend() == Backend::Mixed {
        return Err(Failure::usage("`run` has only Cranelift: for `--backend mixed`, use `midge build`"));
    }
    settings.check_outputs(&[program[0].as_ref()], None, &[])?;
    let mut outputs = Outputs::default();
    let mut input = ManuallyDrop::new(Input::load(Path::new(&program[0]), settings.jobs)?);
    let compile = |module: &mut Module, _: &mut Outputs| {
        Ok(Jit::new().and_then(|mut jit| {
            perf_map.then(|| jit.write_perf_map()).transpose()?;
            jit.define_module(module).map(|()| jit)
        }))
    };
    let Optimised { module, emitted: jit, .. } =
        settings.optimise(&mut input, Vec::new(), &mut outputs, compile)?;
    input.require_main(&module)?;
    outputs.commit()?;
    // A signal that the program blocks would otherwise go to one of these threads.
    input.stop_threads();
    #[cfg(unix)]
    crate::signals::stop_watching();
    jit.and_then(|jit| start(jit, &module, &program))
        .map_err(|error| explain(error, &settings, &mut input, &module))
}

#[allow(unsafe_code, reason = "this is where the program is called")]
fn start(jit: Jit, module: &Module, words: &[OsString]) -> Result<i32, Error> {
    let words =
        words.iter().map(|word| CString::new(word.as_encoded_bytes()).expect("an argument is a C string"));
    let words: Vec<_> = words.collect();
    // Rust ignores this signal, but a C program expects to die of it when its reader leaves.
    #[cfg(unix)]
    // SAFETY: no handler is installed.
    let _ =
        unsafe { nix::sys::signal::signal(nix::sys::signal::SIGPIPE, nix::sys::signal::SigHandler::SigDfl) };
    // SAFETY: running the program is what the user asked for, and the process does nothing afterwards but exit.
    unsafe { jit.run_main(module, &words.iter().map(CString::as_c_str).collect::<Vec<_>>()) }
}

/// Runs `midge build`.
pub fn build(mut arguments: BuildArguments) -> Result<(), Failure> {
    (arguments.settings.consumer, arguments.settings.target) = (Backend::Cranelift, arguments.triple.take());
    let BuildArguments { input, output, settings, views, .. } = &arguments;
    let inputs: Vec<_> = arguments.linker_arguments.iter().map(Path::new).chain([&**input]).collect();
    settings.check_outputs(&inputs, Some(("-o", output)), &views.outputs())?;
    let mut outputs = Outputs::default();
    let llvm = Llvm::from_environment();
    let mut options = backend::Options::new(settings.backend(), &llvm);
    options.object.processor = arguments.cpu;
    (options.object.function_sections, options.object.data_sections) =
        (arguments.function_sections, arguments.data_sections);
    let inspection = Inspection::start(views);
    let mut input = ManuallyDrop::new(step("load", || Input::load(input, settings.jobs))?);
    let result = settings.compile(&mut input, inspection.observers(), &mut outputs, &options);
    inspection.print_dumps();
    let Optimised { module, statistics, emitted: object } = result?;
    inspection.check_names()?;
    let object = object.map_err(|error| explain_backend(error, settings, &mut input, &module))?;
    if arguments.compile_only {
        outputs.write(output, |out| out.write_all(&object))?;
    } else {
        step("link", || link(&arguments, &module, &object, &mut outputs))?;
    }
    inspection.finish(&input.name, &statistics, &mut outputs)?;
    outputs.commit()
}

/// Links in a folder of its own, since a linker that fails removes its output.
fn link(
    arguments: &BuildArguments,
    module: &Module,
    object: &[u8],
    outputs: &mut Outputs,
) -> Result<(), Failure> {
    let BuildArguments { output, linker, linker_arguments, .. } = arguments;
    let (folder, linker) =
        (Temporary::folder()?, &linker.clone().unwrap_or_else(|| crate::target::linker(module)));
    let [part, whole] = ["module.o", "program"].map(|name| folder.path().join(name));
    std::fs::write(&part, object).map_err(|error| Failure::io("write", &part, &error))?;
    let status =
        Command::new(linker).arg(&part).args(linker_arguments).args(["-lm", "-o"]).arg(&whole).status();
    let status = status.map_err(|error| Failure::io("run the linker", Path::new(linker), &error))?;
    if !status.success() {
        return Err(Failure::input(format_args!("the linker {} failed ({status})", linker.display())));
    }
    let unreadable = |error| Failure::io("read", &whole, &error);
    let mut program = std::fs::File::open(&whole).map_err(unreadable)?;
    let permissions = program.metadata().map_err(unreadable)?.permissions();
    outputs.write_with(output, Some(permissions), |out| std::io::copy(&mut program, out).map(drop))
}

/// The failure for an `error` in compiling `module`, which came from `input`.
pub fn explain_backend(
    error: backend::Error,
    settings: &Settings,
    input: &mut Input,
    module: &Module,
) -> Failure {
    match error {
        backend::Error::Cranelift(error) => {
            let hint = "the back end `mixed` gives LLVM what Cranelift cannot compile";
            let hint =
                (settings.backend() == Backend::Cranelift).then(|| Failure::Input(diagnostic::help(hint)));
            hint.into_iter().fold(explain(error, settings, input, module), Failure::and)
        }
        backend::Error::Internal(message) => settings.internal_error(&message, input.restore()),
        other => Failure::input(format_args!("{}: {other}", input.name)),
    }
}

fn explain(error: Error, settings: &Settings, input: &mut Input, module: &Module) -> Failure {
    let message = error.to_string();
    let culprit = match error {
        Error::Several(errors) => {
            let each = errors.into_iter().map(|error| explain(error, settings, input, module));
            return each.reduce(Failure::and).expect("there are several");
        }
        Error::Internal { .. } => return settings.internal_error(&message, input.restore()),
        Error::Unsupported { global, .. } => Some(global),
        Error::Undefined(name) => module.find_global(name.as_bytes()),
        _ => None,
    };
    match culprit {
        Some(global) => input.restore().at_global(module, global, &message),
        None => Failure::input(format_args!("{}: {message}", input.name)),
    }
}
