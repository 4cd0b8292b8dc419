//! Random C programs from Csmith, which have no undefined behaviour and print a checksum of their state.
//!
//! Starting LLVM's tools is most of a case's cost, so there are few of them: the header is precompiled, `llc`
//! doubles as the verifier, and a program is linked as a shared object with no libraries, for a runner to load.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::llvm::{self, Behaviour, DebugInfo, UNOPTIMISED};
use crate::native::Platform;
use crate::seeds::{self, Seeds, Verdict};
use crate::{process, workspace};

const INCLUDE: &str = "-I/usr/include/csmith";

/// A shorter source file is little more than a `return`.
const SMALLEST_PROGRAM: usize = 4000;

/// The processor milliseconds that a program gets unoptimised. Nearly all that end at all need less than one.
const LIMIT_BEFORE: &str = "30";

/// What it gets after midge: enough that only a program that has become endless runs out.
const LIMIT_AFTER: &str = "3000";

/// The features of which each program lacks a few. Leaving some out makes the rest meet more often.
const FEATURES: &[&str] = &[
    "--no-arrays",
    "--no-bitfields",
    "--no-comma-operators",
    "--no-consts",
    "--no-divs",
    "--no-jumps",
    "--no-packed-struct",
    "--no-pointers",
    "--no-structs",
    "--no-unions",
    "--no-volatiles",
];

/// What all cases share.
struct Harness<'a> {
    midge: &'a Path,
    header: Header,
    runner: PathBuf,
}

/// Checks a program for each seed.
pub fn run(midge: &Path, seeds: Seeds) -> Result<()> {
    let (shell, folder) = workspace::scratch()?;
    let (header, runner) = (Header::precompile(&shell, Platform::X86)?, folder.path().join("runner"));
    shell.write_file("runner.c", include_str!("csmith_runner.c"))?;
    process::run(cmd!(shell, "clang-22 runner.c -o {runner}"))?;
    let harness = Harness { midge, header, runner };
    seeds::run("csmith", seeds, |shell, seed| harness.check(shell, seed))
}

/// Csmith's header, compiled for one platform.
pub struct Header {
    path: PathBuf,
    platform: Platform,
}

impl Header {
    /// Compiles it into the shell's folder.
    pub fn precompile(shell: &Shell, platform: Platform) -> Result<Self> {
        let (path, target) = (shell.current_dir().join("all.pch"), platform.flags());
        shell.write_file("all.h", "#include \"csmith.h\"\n")?;
        process::run(cmd!(shell, "clang-22 {target...} -O2 -w {INCLUDE} -x c-header all.h -o {path}"))?;
        Ok(Self { path, platform })
    }
}

/// Writes the program for `seed` to `before.ll`, and says whether it has debug info, or else why there is none.
pub fn generate(
    shell: &Shell,
    Header { path, platform }: &Header,
    seed: u64,
    random: &mut fastrand::Rng,
) -> Result<Result<DebugInfo, &'static str>> {
    let (seed, options) = (seed.to_string(), options(random));
    if process::run(cmd!(shell, "csmith --seed {seed} {options...} -o program.c")).is_err() {
        return Ok(Err("Csmith crashed"));
    }
    if shell.read_file("program.c")?.len() < SMALLEST_PROGRAM {
        return Ok(Err("trivial"));
    }
    let debug = if random.u8(..10) == 0 { DebugInfo::With } else { DebugInfo::Without };
    let clang = cmd!(shell, "clang-22 {UNOPTIMISED...} {INCLUDE} -include-pch {path} program.c -o before.ll")
        .args(platform.flags());
    process::run(clang.args(debug.flag()))?;
    Ok(Ok(debug))
}

impl Harness<'_> {
    fn check(&self, shell: &Shell, seed: u64) -> Result<Verdict> {
        let Self { midge, header, .. } = self;
        let mut random = fastrand::Rng::with_seed(seed);
        let debug = match generate(shell, header, seed, &mut random)? {
            Ok(debug) => debug,
            Err(reason) => return Ok(Verdict::Unusable(reason)),
        };
        let [before, after] = ["before.ll", "after.ll"].map(Path::new);
        process::run(cmd!(shell, "{midge} opt --jobs 1 --verify-each {before} -o {after}"))?;
        if debug == DebugInfo::With {
            llvm::verify(shell, after)?;
        }

        let expected = self.observe(shell, before, LIMIT_BEFORE)?;
        if expected.status.code().is_none() {
            return Ok(Verdict::Unusable("timed out or crashed unoptimised"));
        }
        ensure!(expected.printed.starts_with(b"checksum"), "the unoptimised program gave {expected}");
        let observe = |module: &Path| self.observe(shell, module, LIMIT_AFTER);
        observe(after)?.must_be(&expected)?;
        if random.u8(..5) == 0 {
            llvm::check_believed(shell, [before, after], &expected, observe)?;
        }
        Ok(Verdict::Passed)
    }

    fn observe(&self, shell: &Shell, module: &Path, milliseconds: &str) -> Result<Behaviour> {
        let (runner, object) = (&self.runner, llvm::compile(shell, module, "-O0")?);
        process::run(cmd!(shell, "ld -shared -Bsymbolic {object} -o program.so"))?;
        Ok(process::output(cmd!(shell, "{runner} ./program.so {milliseconds}"), process::TOOL_LIMIT)?.into())
    }
}

/// A shape and a set of features for one program.
fn options(random: &mut fastrand::Rng) -> Vec<String> {
    let limits = [
        ("--max-funcs", 2..=6),
        ("--max-block-depth", 2..=4),
        ("--max-block-size", 3..=4),
        ("--max-expr-complexity", 3..=9),
        ("--max-array-dim", 1..=2),
        ("--max-array-len-per-dim", 3..=8),
        ("--max-struct-fields", 3..=8),
    ];
    let mut options = vec!["--concise".to_owned()];
    options
        .extend(limits.into_iter().flat_map(|(name, range)| [name.to_owned(), random.u8(range).to_string()]));
    options.extend(FEATURES.iter().filter(|_| random.u8(..6) == 0).map(|&feature| feature.to_owned()));
    options
}
