//! Starting Cargo, once it is sure that midge can serve the toolchain and the targets.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_config2::Config;
use midge_driver::Backend;

use super::{Error, option, options};
use crate::backend::{self, Llvm};

/// The variables through which the wrapper learns of the build. Cargo rebuilds a crate when one of the first two changes.
pub(super) const FOR_ALL_CRATES: &str = "MIDGE_CARGO";
pub(super) const FOR_LOCAL_CRATES: &str = "MIDGE_CARGO_LOCAL";
const LIBRARY: &str = "MIDGE_CARGO_LIBLLVM";
const CACHE: &str = "MIDGE_CARGO_CACHE";
pub(super) const USERS_WRAPPER: &str = "MIDGE_CARGO_WRAPPER";

/// The folder of midge's artifacts, within Cargo's.
const FOLDER: &str = "midge";

/// A run of Cargo.
pub struct Build<'a> {
    /// Cargo's arguments.
    pub words: &'a [OsString],
    /// The program that Cargo is to run in the place of rustc. It should ask for its [`Context`].
    pub wrapper: &'a Path,
    /// What tells this build of that program from any other.
    pub identity: &'a str,
    /// Who makes the machine code.
    pub backend: Backend,
    /// The wrapper's options for every crate.
    pub options: &'a [String],
    /// Those that it gets only for the user's own crates.
    pub local_options: &'a [String],
}

/// What the wrapper is told of a [`Build`].
pub struct Context {
    /// [`Build::options`].
    pub options: Vec<String>,
    /// [`Build::local_options`].
    pub local_options: Vec<String>,
    /// The toolchain's LLVM.
    pub llvm: Llvm,
    /// A folder that lasts from one build to the next, if there is one.
    pub cache: Option<PathBuf>,
}

impl Context {
    /// The context of this process, if it runs under a [`Build`].
    pub fn inherit() -> Option<Self> {
        let read = |name| serde_json::from_str::<Vec<String>>(&env::var(name).ok()?).ok();
        Some(Self {
            options: read(FOR_ALL_CRATES)?.into_iter().skip(1).collect(),
            local_options: read(FOR_LOCAL_CRATES)?,
            llvm: Llvm::new(env::var_os(LIBRARY)?),
            cache: env::var_os(CACHE).map(PathBuf::from),
        })
    }
}

impl Build<'_> {
    /// The command that runs Cargo.
    pub fn command(&self) -> Result<Command, Error> {
        let toolchain = self.words.first().and_then(|word| word.to_str()?.strip_prefix('+'));
        let words = &self.words[toolchain.iter().count()..];
        let (own, rest) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
        let texts: Vec<String> = own.iter().map(|word| word.to_string_lossy().into()).collect();
        let config =
            Config::load().map_err(|error| Error(format!("cannot read Cargo's configuration: {error}")))?;
        let tools = Tools { toolchain, config: &config };
        check_overrides(&texts)?;

        let (llvm, folders) = std::thread::scope(|scope| {
            let mut metadata = tools.cargo();
            let (texts, stated) = (&texts, config.build.target_dir.clone());
            let folders = scope.spawn(move || Folders::find(&mut metadata, texts, stated));
            (self.check_toolchain(&tools, texts), folders.join().expect("finding the folders does not panic"))
        });
        let (llvm, mut cargo) = (llvm?, tools.cargo());
        if let Some(Folders { target, build }) = folders {
            cargo
                .env("CARGO_TARGET_DIR", target.join(FOLDER))
                .env("CARGO_BUILD_BUILD_DIR", build.join(FOLDER));
            cargo.env(CACHE, build.join(FOLDER).join("cache"));
        }
        // Under an outer build, the wrapper in the configuration is already this one.
        if Context::inherit().is_none() {
            cargo.env(USERS_WRAPPER, config.build.rustc_wrapper.as_deref().unwrap_or(Path::new("")));
        }
        let identity = format!("{} {}", self.identity, llvm.path().display());
        let as_json = |words: &[String]| serde_json::Value::from(words).to_string();
        cargo.env(FOR_ALL_CRATES, as_json(&[&[identity], self.options].concat()));
        cargo.env(FOR_LOCAL_CRATES, as_json(self.local_options)).env(LIBRARY, llvm.path());
        cargo.env("RUSTC_WRAPPER", self.wrapper).args(without_target_dir(own)).args(rest);
        Ok(cargo)
    }

    /// Returns the library that the back end will use.
    fn check_toolchain(&self, tools: &Tools, words: &[String]) -> Result<Llvm, Error> {
        let version = tools.ask_rustc(&["-vV"])?;
        let field = |name| version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let (release, llvm_version) = (field("release: "), field("LLVM version: "));
        if llvm_version.split('.').next() != Some(&backend::LLVM_VERSION.to_string()) {
            return Err(Error(format!(
                "midge needs a Rust toolchain with LLVM {}, such as {}, and rustc {release} has LLVM {llvm_version}",
                backend::LLVM_VERSION,
                env!("CARGO_PKG_RUST_VERSION"),
            )));
        }
        let mut targets: Vec<&str> = options(words, "--target").collect();
        if targets.is_empty() {
            targets.extend(tools.config.build.target.iter().flatten().map(|target| target.triple()));
        }
        targets.resize(targets.len().max(1), "host-tuple");
        for target in
            targets.into_iter().map(|name| if name == "host-tuple" { field("host: ") } else { name })
        {
            if !backend::serves(self.backend, target) {
                return Err(Error(format!(
                    "midge cannot make code for `{}` with this back end",
                    target.escape_debug()
                )));
            }
        }

        let folder = Path::new(tools.ask_rustc(&["--print", "sysroot"])?.trim_end()).join("lib");
        let files = folder.read_dir().into_iter().flatten().flatten();
        let own = files.filter(|file| file.file_name().as_encoded_bytes().starts_with(b"libLLVM.so."));
        let llvm =
            own.map(|file| file.path()).min().map_or_else(Llvm::from_environment, Llvm::from_environment_or);
        if self.backend != Backend::Cranelift {
            llvm.load().map_err(|error| Error(error.to_string()))?;
        }
        Ok(llvm)
    }
}

/// The programs of the toolchain.
struct Tools<'a> {
    /// What followed `+` on the command line.
    toolchain: Option<&'a str>,
    config: &'a Config,
}

impl Tools<'_> {
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.toolchain.map(|name| ("RUSTUP_TOOLCHAIN", name)));
        command
    }

    fn cargo(&self) -> Command {
        self.command(if self.toolchain.is_some() { "cargo".as_ref() } else { self.config.cargo() })
    }

    fn ask_rustc(&self, words: &[&str]) -> Result<String, Error> {
        let rustc = self.config.build.rustc.as_deref().unwrap_or(Path::new("rustc"));
        let output = self.command(rustc).args(words).stderr(Stdio::inherit()).output();
        let output = output.map_err(Error::io("run", rustc))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(Error(format!("{} failed ({})", rustc.display(), output.status))),
        }
    }
}

/// Where plain Cargo would put its final artifacts and the others.
struct Folders {
    target: PathBuf,
    build: PathBuf,
}

impl Folders {
    /// There are none for an installation from a registry, which Cargo builds in a temporary folder, or outside a workspace.
    fn find(cargo: &mut Command, words: &[String], configured: Option<PathBuf>) -> Option<Self> {
        let stated = option(words, "--target-dir").and_then(|folder| std::path::absolute(folder).ok());
        let installs = words.iter().find(|word| !word.starts_with('-')).is_some_and(|word| word == "install");
        let manifest = match (installs, option(words, "--path")) {
            (true, None) => {
                return stated.or(configured).map(|target| Self { build: target.clone(), target });
            }
            (true, Some(package)) => Some(Path::new(package).join("Cargo.toml")),
            (false, _) => option(words, "--manifest-path").map(PathBuf::from),
        };
        cargo
            .args(["metadata", "--no-deps", "--format-version=1"])
            .envs(stated.map(|it| ("CARGO_TARGET_DIR", it)));
        cargo.args(manifest.iter().flat_map(|path| ["--manifest-path".as_ref(), path.as_os_str()]));
        cargo.args(options(words, "--config").flat_map(|setting| ["--config", setting]));
        // The build itself will report whatever is wrong with the manifest.
        let metadata: serde_json::Value = serde_json::from_slice(&cargo.output().ok()?.stdout).ok()?;
        let folder = |name: &str| metadata[name].as_str().map(PathBuf::from);
        Some(Self { target: folder("target_directory")?, build: folder("build_directory")? })
    }
}

/// Refuses what `--config` would set, and the variables for midge would either hide or be hidden by.
fn check_overrides(words: &[String]) -> Result<(), Error> {
    for setting in options(words, "--config") {
        let text = std::fs::read_to_string(setting).unwrap_or(setting.into());
        let variables = [
            ("rustc-wrapper", "RUSTC_WRAPPER"),
            ("target-dir", "CARGO_TARGET_DIR"),
            ("build-dir", "CARGO_BUILD_BUILD_DIR"),
        ];
        if let Some((key, variable)) = variables.into_iter().find(|(key, _)| text.contains(key)) {
            return Err(Error(format!("midge cannot honour `{key}` in `--config`: set {variable} instead")));
        }
    }
    Ok(())
}

/// `words` without `--target-dir`, which would hide the variable.
fn without_target_dir(words: &[OsString]) -> impl Iterator<Item = &OsString> {
    let is_part = |at: usize| {
        words[at] == "--target-dir"
            || words[at].as_encoded_bytes().starts_with(b"--target-dir=")
            || at > 0 && words[at - 1] == "--target-dir"
    };
    (0..words.len()).filter(move |&at| !is_part(at)).map(|at| &words[at])
}
