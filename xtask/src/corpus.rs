//! The real programs in `benches/programs`, each built into one module on which no LLVM pass has run.
//!
//! The sources of the libraries come through Cargo. Modules are kept under `target/programs` until a workload changes.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use xshell::{Shell, cmd};

use crate::llvm::{self, Behaviour, DebugInfo, UNOPTIMISED, UNOPTIMISED_RUST};
use crate::{checks, process, workspace};

/// How to build a program: an entry of `corpus.toml`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Recipe {
    Clang(ClangRecipe),
    Cargo { cargo: PathBuf, crates: Vec<String> },
}

#[derive(Deserialize)]
struct ClangRecipe {
    workload: PathBuf,
    #[serde(rename = "crate")]
    package: Option<String>,
    #[serde(default)]
    sources: Vec<String>,
    #[serde(default)]
    include: Vec<PathBuf>,
    #[serde(default)]
    flags: Vec<String>,
}

/// A file of C or C++, and the options that clang needs for it.
pub struct Source {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

/// All the programs.
pub struct Corpus {
    recipes: BTreeMap<String, Recipe>,
    /// A hash of the workloads and recipes.
    version: u64,
    /// What Rust programs must be linked with.
    pub libraries: Vec<String>,
}

/// Where the workloads and the lists of programs are.
pub fn folder() -> PathBuf {
    workspace::root().join("benches/programs")
}

fn cache() -> PathBuf {
    workspace::target().join("programs")
}

/// The files under `folder` that match `pattern`, in order.
fn files(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    let found: Vec<_> = glob::glob(&pattern)?.flatten().filter(|path| path.is_file()).collect();
    ensure!(!found.is_empty(), "no file matches {pattern}");
    Ok(found)
}

impl Corpus {
    /// Reads the list of programs.
    pub fn load() -> Result<Self> {
        Self::read("corpus.toml")
    }

    /// Reads the list of the programs that hold the loop kernels.
    pub fn kernels() -> Result<Self> {
        Self::read("kernels.toml")
    }

    /// Reads the `list` at this path from [`folder`].
    pub fn read(list: impl AsRef<Path>) -> Result<Self> {
        let shell = workspace::shell()?;
        let recipes = toml::from_str(&shell.read_file(folder().join(list))?)?;
        let mut hasher = DefaultHasher::new();
        for file in files(&folder(), "**/*")? {
            shell.read_binary_file(file)?.hash(&mut hasher);
        }
        let rust = cmd!(shell, "rustc --print target-libdir").read()?;
        let std = files(Path::new(&rust), "libstd-*.so")?[0].display().to_string();
        Ok(Self { recipes, version: hasher.finish(), libraries: vec![std, format!("-Wl,-rpath,{rust}")] })
    }

    /// The names of the programs.
    pub fn names(&self) -> Vec<String> {
        self.recipes.keys().cloned().collect()
    }

    fn recipe(&self, name: &str) -> Result<&Recipe> {
        self.recipes.get(name).with_context(|| format!("the programs are {}", self.names().join(", ")))
    }

    /// The names of those in C or C++.
    pub fn clang_names(&self) -> impl Iterator<Item = String> {
        self.recipes
            .iter()
            .filter(|(_, recipe)| matches!(recipe, Recipe::Clang(_)))
            .map(|(name, _)| name.clone())
    }

    /// The sources of the program called `name`.
    pub fn sources(&self, name: &str) -> Result<Vec<Source>> {
        let Recipe::Clang(recipe) = self.recipe(name)? else { bail!("{name} is not in C or C++") };
        sources(recipe)
    }

    /// The one of them that is called `file`.
    pub fn source(&self, name: &str, file: &str) -> Result<Source> {
        let found = self.sources(name)?.into_iter().find(|source| source.path.ends_with(file));
        found.with_context(|| format!("{name} has no {file}"))
    }

    /// Builds the program called `name`, unless that has been done, and returns its module's path.
    pub fn module(&self, name: &str, debug: DebugInfo) -> Result<PathBuf> {
        let recipe = self.recipe(name)?;
        let module = cache().join(format!("{name}{}.ll", debug.flag().unwrap_or_default()));
        let (stamp, version) = (module.with_extension("version"), self.version.to_string());
        let (shell, _scratch) = workspace::scratch()?;
        shell.create_dir(cache())?;
        // Checks run at once, and one must not write the module again while another reads it.
        let lock = File::create(module.with_extension("lock"))?;
        lock.lock()?;
        if !module.exists() || shell.read_file(&stamp).ok().as_ref() != Some(&version) {
            let units = match recipe {
                Recipe::Clang(recipe) => clang_units(&shell, recipe, debug)?,
                Recipe::Cargo { cargo, crates } => rustc_units(&folder().join(cargo), name, crates, debug)?,
            };
            process::run(cmd!(shell, "llvm-link-22 -S {units...} -o {module}"))?;
            shell.write_file(stamp, version)?;
        }
        Ok(module)
    }

    /// What `module` does unoptimised. The files that this takes are left in the shell's folder.
    pub fn expected_behaviour(&self, shell: &Shell, module: &Path) -> Result<Behaviour> {
        // Even -O0 must inline: some `alwaysinline` bodies exist nowhere else.
        process::run(cmd!(shell, "opt-22 -O0 {module} -o plain.bc"))?;
        let expected = llvm::behaviour(shell, Path::new("plain.bc"), "-O0", &self.libraries)?;
        ensure!(expected.status.success(), "the unoptimised program gave {expected}");
        Ok(expected)
    }
}

fn sources(recipe: &ClangRecipe) -> Result<Vec<Source>> {
    let root = recipe.package.as_deref().map_or_else(|| Ok(folder()), fetch)?;
    let mut paths = Vec::new();
    for pattern in &recipe.sources {
        paths.extend(files(&root, pattern)?);
    }
    paths.push(folder().join(&recipe.workload));
    let include = recipe.include.iter().map(|include| root.join(include)).chain([folder()]);
    let mut flags: Vec<_> = include.map(|folder| format!("-I{}", folder.display())).collect();
    flags.extend_from_slice(&recipe.flags);
    Ok(paths.into_iter().map(|path| Source { path, flags: flags.clone() }).collect())
}

fn clang_units(shell: &Shell, recipe: &ClangRecipe, debug: DebugInfo) -> Result<Vec<PathBuf>> {
    let compile = |(index, Source { path, flags })| {
        let (unit, debug) = (PathBuf::from(format!("{index}.ll")), debug.flag());
        process::run(cmd!(shell, "clang-22 {UNOPTIMISED...} {flags...} {debug...} -o {unit} {path}"))?;
        Ok(unit)
    };
    sources(recipe)?.into_iter().enumerate().map(compile).collect()
}

/// Has Cargo download `name@version`, and returns the folder of its sources.
pub fn fetch(package: &str) -> Result<PathBuf> {
    let (name, version) = package.split_once('@').context("a crate is written NAME@VERSION")?;
    let (shell, _scratch) = workspace::scratch()?;
    process::run(cmd!(shell, "cargo info {package}"))?;
    let home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or(std::env::home_dir().map(|it| it.join(".cargo")));
    let pattern = format!("registry/src/*/{name}-{version}*/Cargo.toml");
    let mut folders =
        files(&home.context("Cargo has no home")?, &pattern)?.into_iter().map(|it| it.with_file_name(""));
    // A version may be followed by build metadata.
    let is_wanted =
        |folder: &PathBuf| checks::name(folder).split('+').next() == Some(&format!("{name}-{version}"));
    folders.find(is_wanted).with_context(|| format!("cargo did not fetch {package}"))
}

fn rustc_units(package: &Path, name: &str, crates: &[String], debug: DebugInfo) -> Result<Vec<PathBuf>> {
    let shell = Shell::new()?;
    shell.change_dir(package);
    let debug = debug.flag().unwrap_or_default();
    let flags = format!("{} -Cprefer-dynamic {debug}", UNOPTIMISED_RUST.join(" "));
    // Naming the target keeps the flags away from build scripts.
    let (host, target) =
        (cmd!(shell, "rustc --print host-tuple").read()?, cache().join(format!("cargo{debug}")));
    let build =
        cmd!(shell, "cargo build --locked --release --target {host} --target-dir {target} --bin {name}");
    process::run(build.env("RUSTFLAGS", flags))?;

    let newest = |name: &String| {
        let units = files(&target.join(&host).join("release/deps"), &format!("{name}-*.ll"))?;
        let modified = |unit: &PathBuf| unit.metadata().and_then(|metadata| metadata.modified()).ok();
        units.into_iter().max_by_key(modified).context("rustc emitted no IR")
    };
    [name.replace('-', "_")].iter().chain(crates).map(newest).collect()
}
