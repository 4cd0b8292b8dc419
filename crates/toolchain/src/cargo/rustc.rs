//! One run of rustc, as Cargo asks for it.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use midge_driver::Level;
use midge_transforms::size::Goal;

use super::build::{FOR_ALL_CRATES, FOR_LOCAL_CRATES, USERS_WRAPPER};
use super::{Error, artifacts, linker, option, options};

/// Optimises a module of bitcode, and gives its object file.
pub type Translate<'a, E> = dyn FnMut(&[u8]) -> Result<Vec<u8>, E> + 'a;

/// The options of rustc's code generator that only LLVM's optimiser, or its back end inside rustc, can honour.
const UNSERVED: [&str; 8] = [
    "instrument-coverage",
    "llvm-args",
    "no-vectorize-loops",
    "no-vectorize-slp",
    "passes",
    "profile-generate",
    "profile-use",
    "remark",
];

/// A command line of rustc's.
pub struct Rustc {
    /// The program and its arguments. The program may itself be a wrapper, such as Clippy's.
    words: Vec<OsString>,
    /// The same as text, with the files of arguments read in.
    texts: Vec<String>,
}

impl Rustc {
    /// The run that `words`, which start with the program, ask for.
    pub fn new(words: Vec<OsString>) -> Result<Self, Error> {
        let mut texts = Vec::new();
        for word in words.iter().map(|word| word.to_string_lossy()) {
            match word.strip_prefix('@') {
                Some(path) => {
                    texts.extend(
                        std::fs::read_to_string(path)
                            .map_err(Error::io("read", path))?
                            .lines()
                            .map(String::from),
                    );
                }
                None => texts.push(word.into()),
            }
        }
        Ok(Self { words, texts })
    }

    /// The last value of the code generator's option `name`. One that is only named has an empty value.
    fn codegen(&self, name: &str) -> Option<&str> {
        let all = options(&self.texts, "-C").chain(options(&self.texts, "--codegen"));
        let pairs = all.map(|setting| setting.split_once('=').unwrap_or((setting, "")));
        pairs.filter(|(key, _)| key.replace('_', "-") == name).map(|(_, value)| value).last()
    }

    fn is_on(&self, name: &str) -> bool {
        self.codegen(name).is_some_and(|value| !matches!(value, "no" | "n" | "off" | "false"))
    }

    fn emits(&self) -> impl Iterator<Item = &str> {
        options(&self.texts, "--emit")
            .flat_map(|list| list.split(','))
            .filter_map(|kind| kind.split('=').next())
    }

    fn has_type(&self, kinds: &[&str]) -> bool {
        options(&self.texts, "--crate-type")
            .flat_map(|list| list.split(','))
            .any(|kind| kinds.contains(&kind))
    }

    /// The crate's name, unless this run is not Cargo's, or makes no code, or makes code that runs only in the build.
    pub fn product(&self) -> Option<&str> {
        let name = option(&self.texts, "--crate-name")?;
        let is_built_by_cargo = ["dep-info", "link"].iter().all(|kind| self.emits().any(|it| it == *kind));
        let is_for_the_build = name.starts_with("build_script_") || self.has_type(&["proc-macro"]);
        (is_built_by_cargo && !is_for_the_build && option(&self.texts, "--out-dir").is_some()).then_some(name)
    }

    /// Whether the crate is the user's own, or merges others that may be. Only then do the
    /// [local options](super::Build::local_options) count.
    pub fn has_local_code(&self) -> bool {
        // Cargo caps the lints of the crates from a registry or from Git.
        option(&self.texts, "--cap-lints").is_none() || self.merges_crates()
    }

    /// Whether this run merges the crates that it links.
    fn merges_crates(&self) -> bool {
        self.is_on("lto")
    }

    /// How much the profile asks to optimise.
    pub fn level(&self) -> (Level, Goal) {
        let implied = if self.texts.iter().any(|word| word == "-O") { "3" } else { "0" };
        match self.codegen("opt-level").unwrap_or(implied) {
            "0" => (Level::O0, Goal::Speed),
            "1" => (Level::O1, Goal::Speed),
            "s" => (Level::O2, Goal::Small),
            "z" => (Level::O2, Goal::Smallest),
            _ => (Level::O2, Goal::Speed),
        }
    }

    /// Whether the profile asks for any debug information.
    pub fn has_debug_information(&self) -> bool {
        self.codegen("debuginfo").is_some_and(|level| !matches!(level, "0" | "none"))
            || self.texts.iter().any(|it| it == "-g")
    }

    /// Whether the object must also hold its bitcode, since one crate that uses this one merges it and another links it.
    pub fn embeds_bitcode(&self) -> bool {
        self.has_type(&["lib", "rlib"])
            && (self.is_on("embed-bitcode") || self.codegen("embed-bitcode").is_none())
    }

    /// The command as Cargo would have run it.
    pub fn command(&self) -> Command {
        let wrapper = std::env::var_os(USERS_WRAPPER).filter(|wrapper| !wrapper.is_empty());
        let mut words = wrapper.iter().chain(&self.words);
        let mut command = Command::new(words.next().expect("the words start with a program"));
        command.args(words);
        command
    }

    /// The output with this `prefix` and `extension`.
    fn output(&self, prefix: &str, extension: &str) -> PathBuf {
        let (name, suffix) =
            (self.product().unwrap_or_default(), self.codegen("extra-filename").unwrap_or_default());
        Path::new(option(&self.texts, "--out-dir").unwrap_or_default())
            .join(format!("{prefix}{name}{suffix}.{extension}"))
    }

    /// Whether rustc will run a linker, for which [`Self::run`] needs a folder.
    pub fn links(&self) -> bool {
        self.has_type(&["bin", "cdylib", "dylib"]) || option(&self.texts, "--crate-type").is_none()
    }

    /// Runs `command`, which is [this run's](Self::command), and has `translate` make its machine code. If it
    /// [links](Self::links), `linking` is an empty folder and the program that calls [`stand_in_for_linker`](super::stand_in_for_linker).
    pub fn run<E: From<Error>>(
        &self,
        mut command: Command,
        linking: Option<(&Path, &Path)>,
        translate: &mut Translate<E>,
    ) -> Result<ExitStatus, E> {
        self.check()?;
        // One module lets midge inline across the crate, and costs rustc no more than sixteen.
        command.args(["-Cno-prepopulate-passes", "-Clinker-plugin-lto", "-Ccodegen-units=1"]);
        command.args(self.merges_crates().then_some("-Clto=fat"));
        // A crate of several types has the same module in each of its outputs.
        let mut done: Vec<(u128, Vec<u8>)> = Vec::new();
        let translate: &mut Translate<E> = &mut |bitcode| {
            let digest = xxhash_rust::xxh3::xxh3_128(bitcode);
            if let Some((_, object)) = done.iter().find(|entry| entry.0 == digest) {
                return Ok(object.clone());
            }
            translate(bitcode).inspect(|object| done.push((digest, object.clone())))
        };
        let status = match linking {
            Some((folder, stand_in)) => {
                linker::run(command, self.codegen("linker").unwrap_or("cc"), folder, stand_in, translate)?
            }
            None => command.status().map_err(Error::io("run", command.get_program()))?,
        };
        // Under the profile's `lto`, Cargo itself asks for bitcode, and a later crate merges it.
        if status.success() && self.has_type(&["lib", "rlib"]) && !self.is_on("linker-plugin-lto") {
            artifacts::translate_archive(&self.output("lib", "rlib"), translate)?;
        }
        if status.success() && self.has_type(&["staticlib"]) {
            artifacts::translate_archive(&self.output("lib", "a"), translate)?;
        }
        Ok(status)
    }

    /// Refuses what would otherwise be dropped.
    fn check(&self) -> Result<(), Error> {
        let refuse = |what: String| {
            Err(Error(format!("midge cannot honour {what}: build without it, or with plain Cargo")))
        };
        let is_final = self.links() || self.has_type(&["staticlib"]);
        let splits = self.has_debug_information() && self.is_on("split-debuginfo");
        let others =
            [(splits, "split-debuginfo"), (is_final && self.is_on("linker-plugin-lto"), "linker-plugin-lto")];
        if let Some((_, name)) =
            UNSERVED.map(|name| (self.is_on(name), name)).into_iter().chain(others).find(|it| it.0)
        {
            refuse(format!("`-C{name}`"))
        } else if let Some(option) = options(&self.texts, "-Z")
            .find(|it| it.starts_with("sanitizer") || it.starts_with("codegen-backend"))
        {
            refuse(format!("`-Z{option}`"))
        } else if let Some(kind) =
            self.emits().find(|kind| matches!(*kind, "asm" | "obj" | "llvm-ir" | "llvm-bc"))
        {
            refuse(format!("`--emit={kind}`"))
        } else {
            Ok(())
        }
    }

    /// Has Cargo build the crate again when midge or its options change, as if the source had read them with `env!`.
    /// `is_translated` says whether midge has had a part in it this time.
    pub fn record_options(&self, is_translated: bool) -> Result<(), Error> {
        let names = [(is_translated, FOR_ALL_CRATES), (self.has_local_code(), FOR_LOCAL_CRATES)];
        let line = |(_, name)| {
            format!("\n# env-dep:{name}={}\n", std::env::var(name).unwrap_or_default().replace('\\', r"\\"))
        };
        let (path, lines) =
            (self.output("", "d"), String::from_iter(names.into_iter().filter(|it| it.0).map(line)));
        let file = std::fs::File::options().append(true).open(&path);
        file.and_then(|mut file| file.write_all(lines.as_bytes())).map_err(Error::io("write", &path))
    }
}
