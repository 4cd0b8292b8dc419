//! `cargo xtask`: the project's test suites and benchmarks. `docs/testing.md` describes them.
//!
//! Every suite but `generated` and `native-generated` treats midge as a user does: it runs the binary.

mod behaviour;
mod bench;
mod bitcode;
mod cargo;
mod cc;
mod checks;
mod corpus;
mod csmith;
mod debug;
mod growth;
mod llvm;
mod native;
mod process;
mod programs;
mod report;
mod seeds;
mod stress;
mod timing;
mod tools;
mod workspace;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Parser, Subcommand};
use xshell::cmd;

use crate::native::{Platform, Subject};
use crate::seeds::Seeds;
use crate::workspace::Profile;

/// Tests and benchmarks midge.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    #[command(subcommand)]
    task: Task,
    /// Use this binary instead of building one
    #[arg(long, global = true, value_name = "PATH")]
    midge: Option<PathBuf>,
    /// How many cases to run at once [default: one for each core]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<usize>,
}

#[derive(Subcommand)]
enum Task {
    /// Run the tests that need only Rust, or a named suite
    Test {
        #[command(subcommand)]
        suite: Option<Suite>,
    },
    /// Compare midge with `opt -O2` on real programs, or run a named benchmark
    Bench(bench::Options),
    /// Draw a saved table of that comparison, without measuring again
    Plot {
        /// A page of Markdown, whose first table with the columns `faster` and `run time` is drawn
        #[arg(value_name = "IN.md")]
        page: PathBuf,
        /// The picture
        #[arg(value_name = "OUT.svg")]
        picture: PathBuf,
    },
}

#[derive(Subcommand)]
enum Suite {
    /// `behaviour`, `native`, `bitcode`, a few seeds of `csmith`, `native-csmith`, `native-signatures`, `bitcode-stress` and `stress`, real programs, and `lli` beside the interpreter
    Llvm,
    /// Small programs that a plausible but wrong rewrite would break
    Behaviour {
        /// Run only the cases whose names contain this
        filter: Option<String>,
    },
    /// Modules that must come out the same through bitcode as through text
    Bitcode(bitcode::Options),
    /// Random modules from llvm-stress, likewise
    BitcodeStress(Seeds),
    /// `midge cargo`, on a workspace with each kind of crate
    Cargo {
        /// Run only the checks whose names contain this
        filter: Option<String>,
    },
    /// `midge cc` and `midge c++`, on what builds ask of a compiler
    Cc {
        /// Run only the checks whose names contain this
        filter: Option<String>,
    },
    /// Debug information and coverage, as LLVM's tools, gdb and lcov see them
    Debug {
        /// Run only the checks whose names contain this
        filter: Option<String>,
    },
    /// The page that `--report` writes, as Chromium shows it
    Report,
    /// Random C programs, which must behave the same after midge
    Csmith(Seeds),
    /// Small programs, which must do the same from `midge run` and `midge build` as from clang
    Native {
        /// Run only the cases whose names contain this
        filter: Option<String>,
    },
    /// Random C programs, which must do the same natively as in the interpreter
    NativeCsmith(Seeds),
    /// Generated functions, likewise
    NativeGenerated {
        #[command(flatten)]
        seeds: Seeds,
        /// Draw each function's back end at random
        #[arg(long)]
        mixed: bool,
    },
    /// Random signatures in C and in IR, called between midge's code and LLVM's
    NativeSignatures(Seeds),
    /// `native`, `native-signatures` and `native-csmith` for AArch64, under qemu
    Aarch64 {
        /// Run only the cases whose names contain this, and no random programs
        filter: Option<String>,
        /// How many Csmith programs to run. There is one set of signatures for every five.
        #[arg(long, default_value_t = 20)]
        count: u64,
        /// The first seed
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Also build midge for AArch64, and test its JIT. This needs rustup's target for that.
        #[arg(long)]
        jit: bool,
    },
    /// Random modules from llvm-stress, for which midge must give valid output
    Stress(Seeds),
    /// Generated functions, whose optimised code must refine the original in the interpreter
    Generated(Seeds),
    /// Modules in awkward shapes, whose cost must grow in step with their size
    Growth {
        /// Measure only the shapes whose names contain this
        filter: Option<String>,
        /// Measure only in this way
        #[arg(long)]
        mode: Option<growth::Mode>,
    },
}

fn main() {
    if let Err(error) = run(Arguments::parse()) {
        eprintln!("error: {error:#}");
        std::process::exit(1);
    }
}

fn run(Arguments { task, midge, jobs }: Arguments) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).build_global()?;
    // A missing tool is reported before the build, which takes a while.
    let prepare = |needs: &[&[tools::Tool]], profile| {
        tools::require(&needs.concat())?;
        midge.as_ref().map_or_else(|| workspace::build_midge(profile), |path| Ok(path.canonicalize()?))
    };
    let suite = match task {
        Task::Bench(options) => return bench::run(&prepare(options.needs(), Profile::Release)?, &options),
        Task::Plot { page, picture } => return bench::plot::write(&process::read_lossy(&page)?, &picture),
        Task::Test { suite: None } => {
            let shell = workspace::shell()?;
            return Ok(cmd!(shell, "cargo test --workspace").run()?);
        }
        Task::Test { suite: Some(suite) } => suite,
    };
    match suite {
        Suite::Llvm => test_with_llvm(&prepare(&[tools::LLVM, tools::CSMITH], Profile::Checked)?),
        Suite::Behaviour { filter } => {
            behaviour::run(&prepare(&[tools::LLVM], Profile::Checked)?, &filter.unwrap_or_default())
        }
        Suite::Bitcode(options) => bitcode::run(&prepare(&[tools::LLVM], Profile::Checked)?, &options),
        Suite::BitcodeStress(seeds) => {
            bitcode::run_stress(&prepare(&[tools::LLVM], Profile::Checked)?, seeds)
        }
        Suite::Cargo { filter } => {
            cargo::run(&prepare(&[tools::LLVM], Profile::Checked)?, &filter.unwrap_or_default())
        }
        Suite::Cc { filter } => {
            cc::run(&prepare(&[tools::LLVM, tools::CC], Profile::Checked)?, &filter.unwrap_or_default())
        }
        Suite::Debug { filter } => {
            debug::run(&prepare(&[tools::LLVM, tools::DEBUG], Profile::Checked)?, &filter.unwrap_or_default())
        }
        Suite::Report => report::run(&prepare(&[tools::BROWSER], Profile::Checked)?),
        Suite::Csmith(seeds) => {
            csmith::run(&prepare(&[tools::LLVM, tools::CSMITH], Profile::Checked)?, seeds)
        }
        Suite::Generated(seeds) => test_generated(seeds, jobs),
        Suite::Growth { filter, mode } => {
            growth::run(&prepare(&[tools::TIME], Profile::Release)?, &filter.unwrap_or_default(), mode)
        }
        Suite::Native { filter } => native::run_cases(
            Subject::x86(&prepare(&[tools::LLVM], Profile::Checked)?),
            &filter.unwrap_or_default(),
        ),
        Suite::NativeCsmith(seeds) => native::run_csmith(
            Subject::x86(&prepare(&[tools::LLVM, tools::CSMITH], Profile::Checked)?),
            seeds,
        ),
        Suite::NativeGenerated { seeds, mixed } => native::run_generated(seeds, mixed),
        Suite::NativeSignatures(seeds) => {
            native::signatures::run(Subject::x86(&prepare(&[tools::LLVM], Profile::Checked)?), seeds)
        }
        Suite::Aarch64 { filter, count, seed, jit } => {
            let midge = &prepare(&[tools::LLVM, tools::CSMITH, tools::AARCH64], Profile::Checked)?;
            let jit = jit.then(native::build_for_aarch64).transpose()?;
            let subject = Subject { platform: Platform::AArch64, midge, jit: jit.as_deref() };
            match filter {
                Some(filter) => native::run_cases(subject, &filter),
                None => all_of([
                    native::run_cases(subject, ""),
                    native::signatures::run(subject, Seeds { seed, count: count.div_ceil(5) }),
                    native::run_csmith(subject, Seeds { seed, count }),
                ]),
            }
        }
        Suite::Stress(seeds) => stress::run(&prepare(&[tools::LLVM], Profile::Checked)?, seeds),
    }
}

/// The generator calls midge as a library, since a process for each module would cost more than the checks.
fn test_generated(seeds: Seeds, jobs: Option<usize>) -> Result<()> {
    let (shell, failures) = (workspace::shell()?, workspace::target().join("failures"));
    let (count, seed) = (seeds.count.to_string(), seeds.seed.to_string());
    let generator = cmd!(shell, "cargo run --package midge-generator --profile profiling --");
    let generator = generator.args(["--count", &count, "--seed", &seed, "--failures"]).arg(failures);
    Ok(generator.env("RAYON_NUM_THREADS", jobs.unwrap_or(0).to_string()).run()?)
}

/// Runs each of its suites, even after one has failed.
fn test_with_llvm(midge: &Path) -> Result<()> {
    let shell = workspace::shell()?;
    all_of([
        behaviour::run(midge, ""),
        programs::run(midge),
        bitcode::run(midge, &bitcode::Options::default()),
        bitcode::run_stress(midge, Seeds { seed: 1, count: 50 }),
        csmith::run(midge, Seeds { seed: 1, count: 100 }),
        native::run_cases(Subject::x86(midge), ""),
        native::run_csmith(Subject::x86(midge), Seeds { seed: 1, count: 50 }),
        native::signatures::run(Subject::x86(midge), Seeds { seed: 1, count: 8 }),
        stress::run(midge, Seeds { seed: 1, count: 200 }),
        cmd!(shell, "cargo test --workspace --test lli").run().map_err(Into::into),
        cmd!(shell, "cargo test --workspace --test native generated::")
            .env("NATIVE_MIXED", "1")
            .run()
            .map_err(Into::into),
    ])
}

/// Fails with the errors among `results`, if there are any.
fn all_of(results: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let failures: Vec<_> =
        results.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    anyhow::ensure!(failures.is_empty(), "{}", failures.join("; "));
    Ok(())
}
