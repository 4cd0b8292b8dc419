//! `midge cargo`, and the wrapper of rustc that it has Cargo run.

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use midge_driver::{Backend, Level};
use midge_toolchain::backend;
use midge_toolchain::cargo::{self, Build, Context, Rustc};

use crate::failure::Failure;
use crate::input::Input;
use crate::output::Outputs;
use crate::pool::{self, Workers};
use crate::settings::{Optimised, Settings};
use crate::temporary::Temporary;
use crate::threads::{Budget, Share};
use crate::{cache, native, own_options, profile};

const USAGE: &str = "\
The arguments are Cargo's, and these:
  --backend <BACKEND>    Who makes the machine code: mixed (the default), llvm or cranelift
  --remarks[=PASS,...]   Say what midge did in your own crates, and what it did not do and why
  --coverage             Count how often each line of your own crates runs
  --profile-generate     Count branches and calls, into midge.profile or $MIDGE_PROFILE
  --profile-use <FILE>   Optimise by those counts
The other options of `midge opt` are written --midge-OPTION[=VALUE].

Examples:
  cargo midge build --release
  cargo midge test --release --backend llvm
  cargo midge install ripgrep";

/// The default `--hot-share`. It is larger than for C, since rustc's front end leaves LLVM a smaller part of a build's time.
const HOT_SHARE: u8 = 25;

/// The command line of `midge cargo`.
#[derive(clap::Args)]
#[command(after_help = USAGE, arg_required_else_help = true)]
pub struct Arguments {
    /// What Cargo would be given
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    words: Vec<OsString>,
}

fn parse_settings<'a>(options: impl Iterator<Item = &'a String>) -> Settings {
    // Cargo has a progress bar of its own.
    let defaults = ["--backend=mixed", "--no-progress"];
    own_options::parse("cargo midge", defaults.into_iter().chain(options.map(String::as_str)))
        .or_hot_share(HOT_SHARE)
}

impl From<cargo::Error> for Failure {
    fn from(error: cargo::Error) -> Self {
        Self::input(error)
    }
}

/// Becomes Cargo, and so returns only if that fails.
pub fn run(Arguments { words }: Arguments) -> Result<i32, Failure> {
    let (mut own, words) = own_options::separate(words, &["--backend", "--remarks", "--coverage"]);
    let settings = parse_settings(own.iter());
    if let Some((option, _)) = settings.outputs().first() {
        return Err(Failure::usage(format_args!("every crate would write the one file of `{option}`")));
    }
    let is_local = |option: &String| option.starts_with("--remarks") || option == "--coverage";
    let mut identity = cache::identity().map_err(cannot_find_self)?;
    // rustc runs in other folders, and new counts must rebuild the crates.
    if let Some(path) = &settings.profile.file {
        identity +=
            &profile::with_profile(path, |_, bytes| format!(" {:x}", xxhash_rust::xxh3::xxh3_128(bytes)))?;
        let path = std::path::absolute(path).map_err(|error| Failure::io("find", path, &error))?;
        own.push(format!("--profile-use={}", path.display()));
    }
    let (local_options, options): (Vec<_>, Vec<_>) = own.into_iter().partition(is_local);
    let (wrapper, backend) = (&own_path()?, settings.backend());
    let build = Build {
        words: &words,
        wrapper,
        identity: &identity,
        backend,
        options: &options,
        local_options: &local_options,
    };
    Err(take_over(build.command()?))
}

fn own_path() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(cannot_find_self)
}

fn cannot_find_self(error: std::io::Error) -> Failure {
    Failure::io("find", Path::new("midge"), &error)
}

fn take_over(mut command: Command) -> Failure {
    let error = command.exec();
    Failure::io("run", Path::new(command.get_program()), &error)
}

/// Acts as rustc's wrapper or as its linker, if a build has started this process with `words` for that. Gives the exit code.
pub fn serve_build(words: &[OsString], is_subcommand: fn(&str) -> bool) -> Option<Result<i32, Failure>> {
    if let Some(error) = cargo::stand_in_for_linker(words) {
        return Some(Err(error.into()));
    }
    // A build script or a test may run this midge, or another, for its own ends.
    let first = words.get(1)?.to_string_lossy();
    let is_wrapper = std::env::var_os("RUSTC_WRAPPER").is_some_and(|wrapper| wrapper == words[0]);
    let is_program = is_wrapper && !first.starts_with('-') && first != "help" && !is_subcommand(&first);
    Context::inherit().filter(|_| is_program).map(|context| wrap(&context, words[1..].to_vec()))
}

fn wrap(context: &Context, words: Vec<OsString>) -> Result<i32, Failure> {
    let (budget, rustc) = (Budget::inherit(), Rustc::new(words)?);
    let mut command = rustc.command();
    budget.share_with(&mut command);
    let Some(name) = rustc.product() else { return Err(take_over(command)) };

    let is_edited = rustc.has_local_code();
    let mut settings =
        parse_settings(context.options.iter().chain(context.local_options.iter().filter(|_| is_edited)));
    settings.consumer = Backend::Cranelift;
    settings.level = rustc.level();
    settings.cache.default_to(context.cache.as_deref().filter(|_| is_edited));
    let is_translated = settings.level.0 != Level::O0 || settings.coverage || settings.profile.generates;
    let status = if is_translated {
        command.args(
            (settings.needs_lines() && !rustc.has_debug_information())
                .then_some("-Cdebuginfo=line-tables-only"),
        );
        let (folder, stand_in) = (rustc.links().then(Temporary::folder).transpose()?, own_path()?);
        let mut translator = Translator { name, settings, context, rustc: &rustc, budget, threads: None };
        rustc.run(command, folder.as_ref().map(|it| (it.path(), &*stand_in)), &mut |it| {
            translator.translate(it)
        })?
    } else {
        command.status().map_err(|error| Failure::io("run", Path::new(command.get_program()), &error))?
    };
    if status.success() {
        rustc.record_options(is_translated)?;
    }
    status.code().ok_or_else(|| Failure::input(format_args!("rustc was stopped ({status})")))
}

/// Turns the modules of one crate into object files.
struct Translator<'a> {
    name: &'a str,
    settings: Settings,
    context: &'a Context,
    rustc: &'a Rustc,
    budget: Budget,
    /// They start with the first module, when rustc has given its own back.
    threads: Option<(Workers, Share)>,
}

impl Translator<'_> {
    fn translate(&mut self, bitcode: &[u8]) -> Result<Vec<u8>, Failure> {
        let Self { name, settings, context, .. } = self;
        if self.threads.is_none() {
            let share = self.budget.claim(pool::threads_for(settings.jobs, bitcode.len()));
            self.threads = Some((Workers::start(share.threads())?, share));
        }
        let mut input = ManuallyDrop::new(Input::made(format!("the bitcode of `{name}`"), bitcode.into()));
        let mut options = backend::Options::new(settings.backend(), &context.llvm);
        (options.object.function_sections, options.object.data_sections) = (true, true);
        let Optimised { module, emitted, .. } =
            settings.compile(&mut input, Vec::new(), &mut Outputs::default(), &options)?;
        let object = match self.rustc.embeds_bitcode() {
            true => emitted.and_then(|object| backend::with_bitcode(object, bitcode)),
            false => emitted,
        };
        object.map_err(|error| native::explain_backend(error, settings, &mut input, &module))
    }
}
