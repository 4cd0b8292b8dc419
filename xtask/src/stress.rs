//! Random modules from `llvm-stress`, full of odd types and vectors. They mean nothing when run, so all that is
//! asked is that midge survives them and that LLVM's verifier accepts the result.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::seeds::{self, Seeds, Verdict};
use crate::{llvm, process};

/// Checks a module for each seed.
pub fn run(midge: &Path, seeds: Seeds) -> Result<()> {
    seeds::run("stress", seeds, |shell, seed| {
        let Some(module) = generate(shell, seed) else { return Ok(Verdict::Unusable("llvm-stress crashed")) };
        process::run(cmd!(shell, "{midge} opt --jobs 1 --verify-each {module} -o after.ll"))?;
        llvm::verify(shell, Path::new("after.ll"))?;
        Ok(Verdict::Passed)
    })
}

/// Makes the module for `seed` in the shell's folder, and returns its path, unless `llvm-stress` crashes.
pub fn generate(shell: &Shell, seed: u64) -> Option<&'static Path> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (seed, size) = (seed.to_string(), random.u32(20..1000).to_string());
    let scalable = (random.u8(..8) == 0).then_some("--enable-scalable-vectors");
    let generate = cmd!(shell, "llvm-stress-22 --seed={seed} --size={size} {scalable...} -o before.ll");
    process::run(generate).ok().map(|()| Path::new("before.ll"))
}
