//! Whole builds: `midge cc` beside clang, and `midge cargo` beside Cargo.
//!
//! Each side builds from clean, once. The two programs must then print the same.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use xshell::{Shell, cmd};

use super::Extent;
use super::table::{self, Table};
use crate::corpus::{self, Source};
use crate::timing::{Stopwatch, Usage};
use crate::{process, workspace};

const COLUMNS: [&str; 5] = ["midge, s", "plain, s", "faster", "less CPU", "run time"];

/// Cargo's own defaults for the release profile, which an application's manifest may have changed.
const PROFILE: [(&str, &str); 5] =
    [("LTO", "false"), ("DEBUG", "false"), ("CODEGEN_UNITS", "16"), ("OPT_LEVEL", "3"), ("STRIP", "none")];

/// How to build.
#[derive(clap::Args)]
#[group(id = "builds")]
pub struct Options {
    /// midge's back end [default: that of each command]
    #[arg(long)]
    backend: Option<String>,
}

/// An entry of `applications.toml`.
#[derive(Deserialize)]
struct Application {
    #[serde(rename = "crate")]
    package: String,
    bin: String,
    /// The file that has `main`.
    main: PathBuf,
    workload: String,
}

/// One side's build.
struct Built {
    clean: Usage,
    /// The build after an edit, for an application.
    edited: Option<Usage>,
    /// A shell script that runs the program.
    workload: String,
}

/// Prints a table of the C and C++ programs, and one of the Rust applications.
pub fn run(midge: &Path, extent: &Extent, Options { backend }: &Options) -> Result<()> {
    let (corpus, (shell, _scratch)) = (extent.corpus()?, workspace::scratch()?);
    let applications: BTreeMap<String, Application> =
        toml::from_str(&shell.read_file(corpus::folder().join(extent.list("applications.toml")))?)?;
    let names = extent.choose(corpus.clang_names().chain(applications.keys().cloned()).collect())?;
    let (in_rust, in_c): (Vec<_>, Vec<_>) = names.iter().partition(|&name| applications.contains_key(name));
    shell.copy_file(workspace::root().join("rust-toolchain.toml"), ".")?;
    shell.write_file("records", records())?;
    shell.copy_file(workspace::root().join("docs/report.png"), "image.png")?;
    PROFILE.iter().for_each(|(key, value)| shell.set_var(format!("CARGO_PROFILE_RELEASE_{key}"), value));

    let option = |name| backend.iter().map(|backend| format!(" --{name}={backend}")).collect::<String>();
    let midge = format!("'{}'", midge.display());
    let compilers = [
        ["cc", "c++"].map(|it| format!("{midge} {it}{}", option("midge-backend"))),
        ["clang-22", "clang++-22"].map(Into::into),
    ];
    compare(&shell, &in_c, &COLUMNS, extent.rounds, |name, side| {
        make(&shell, &corpus.sources(name)?, &compilers[side])
    })?;
    let cargos = [format!("{midge} cargo{}", option("backend")), "cargo".into()];
    let columns = [&COLUMNS[..], &["faster edit"]].concat();
    compare(&shell, &in_rust, &columns, extent.rounds, |name, side| {
        cargo(&shell, &applications[name], &cargos[side])
    })
}

/// Prints the table for the programs `names`. `build` makes each in an empty folder, for midge's side and then the other.
fn compare(
    shell: &Shell,
    names: &[&String],
    columns: &[&str],
    rounds: u32,
    build: impl Fn(&str, usize) -> Result<Built>,
) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let (mut table, mut rows, stopwatch) =
        (Table::new("program", columns), Vec::new(), Stopwatch::new(shell)?);
    for name in names {
        let [ours, theirs] = [0, 1].map(|side| {
            let _folder = shell.push_dir(shell.create_dir(format!("{name}.{side}"))?);
            build(name, side).with_context(|| format!("building {name}"))
        });
        let (ours, theirs) = (ours?, theirs?);
        let workloads = || [&ours.workload, &theirs.workload].map(|script| cmd!(shell, "sh -ec {script}"));
        let [our_output, their_output] = workloads().map(process::read);
        ensure!(our_output? == their_output?, "the two builds of {name} print different things");
        let [our_run, their_run] = stopwatch.best(3 * rounds + 4, workloads)?;

        let mut ratios = vec![
            theirs.clean.wall_seconds / ours.clean.wall_seconds,
            theirs.clean.cpu_seconds / ours.clean.cpu_seconds,
            our_run.cpu_seconds / their_run.cpu_seconds,
        ];
        ratios.extend(
            ours.edited.zip(theirs.edited).map(|(ours, theirs)| theirs.wall_seconds / ours.wall_seconds),
        );
        table.row(
            name,
            [ours.clean.wall_seconds, theirs.clean.wall_seconds]
                .iter()
                .chain(&ratios)
                .map(|&it| table::ratio(it)),
        );
        rows.push(ratios);
    }
    table.means(&rows);
    println!();
    Ok(())
}

/// Compiles `sources` two at a time with the `compilers` for C and C++, and links them.
fn make(shell: &Shell, sources: &[Source], [c, cxx]: &[String; 2]) -> Result<Built> {
    let objects = Vec::from_iter((0..sources.len()).map(|number| format!("{number}.o"))).join(" ");
    let mut rules = format!("program: {objects}\n\t+{cxx} -O2 -fuse-ld=lld $^ -o $@\n");
    for (number, Source { path, flags }) in sources.iter().enumerate() {
        let compiler = if path.extension().is_some_and(|extension| extension == "c") { c } else { cxx };
        rules += &format!(
            "{number}.o:\n\t+{compiler} -O2 -w '{}' -c '{}' -o $@\n",
            flags.join("' '"),
            path.display()
        );
    }
    shell.write_file("Makefile", rules)?;
    let clean = Stopwatch::new(shell)?.measure(cmd!(shell, "make -j2"))?.0;
    Ok(Built { clean, edited: None, workload: format!("'{}/program'", shell.current_dir().display()) })
}

/// Builds `application` with the command `cargo`, and again after a line has been added to its `main`.
fn cargo(shell: &Shell, application: &Application, cargo: &str) -> Result<Built> {
    let Application { package, bin, main, workload } = application;
    let sources = corpus::fetch(package)?.join(".");
    process::run(cmd!(shell, "cp -r {sources} ."))?;
    shell.write_file("Cargo.toml", shell.read_file("Cargo.toml")? + "\n[workspace]\n")?;
    process::run(cmd!(shell, "cargo fetch"))?;

    let stopwatch = Stopwatch::new(shell)?;
    let line = format!("{cargo} build --release --locked --offline --target-dir target --bin {bin}");
    let clean = stopwatch.measure(cmd!(shell, "sh -c {line}"))?.0;
    let text = shell.read_file(main)?;
    let (head, rest) = text.split_once("fn main(").context("the application has no `main`")?;
    let edit = r#"{ if std::env::var_os("AN_EDIT").is_some() { eprintln!("edited"); }"#;
    shell.write_file(main, format!("{head}fn main({}", rest.replacen('{', edit, 1)))?;
    let edited = Some(stopwatch.measure(cmd!(shell, "sh -c {line}"))?.0);

    let folder = shell.current_dir().join(if cargo == "cargo" { "target" } else { "target/midge" });
    let program = format!("'{}/release/{bin}'", folder.display());
    let workload =
        workload.replace("{bin}", &program).replace("{input}", "records").replace("{image}", "image.png");
    Ok(Built { clean, edited, workload })
}

/// Lines that read as JSON, as CSV and as text.
fn records() -> String {
    let (mut random, letters) = (fastrand::Rng::with_seed(1), Vec::from_iter("etaoinshrdlucmfwypé".chars()));
    let mut word =
        || String::from_iter((0..random.usize(2..=9)).map(|_| letters[random.usize(..letters.len())]));
    let words: Vec<String> = (0..4000).map(|_| word()).collect();
    let line = |number| {
        let text = [(); 6].map(|()| &*words[random.usize(..words.len())]).join(" ");
        let (amount, tag) = (f64::from(random.u16(..10_000)) / 8.0, &words[random.usize(..200)]);
        format!("[{number},\"{text}\",{amount:?},\"{tag}\",0]\n")
    };
    (0..200_000).map(line).collect()
}
