//! The outside programs that the suites need. A missing one is an error, never a reason to skip.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

/// A program on the `PATH` or a file with an absolute path, and the Debian package that has it.
pub type Tool = (&'static str, &'static str);

/// What it takes to make, check, compile and run LLVM IR.
pub const LLVM: &[Tool] = &[
    ("clang-22", "clang-22"),
    ("clang++-22", "clang-22"),
    ("ld.lld-22", "lld-22"),
    ("llc-22", "llvm-22"),
    ("lli-22", "llvm-22"),
    ("llvm-ar-22", "llvm-22"),
    ("llvm-as-22", "llvm-22"),
    ("llvm-dis-22", "llvm-22"),
    ("llvm-link-22", "llvm-22"),
    ("llvm-objcopy-22", "llvm-22"),
    ("llvm-objdump-22", "llvm-22"),
    ("llvm-readelf-22", "llvm-22"),
    ("ld", "binutils"),
    ("llvm-size-22", "llvm-22"),
    ("llvm-stress-22", "llvm-22"),
    ("opt-22", "llvm-22"),
    ("timeout", "coreutils"),
];

/// What the Csmith suite needs besides.
pub const CSMITH: &[Tool] = &[("csmith", "csmith"), ("/usr/include/csmith/csmith.h", "libcsmith-dev")];

/// What it takes to link and run programs for AArch64.
pub const AARCH64: &[Tool] =
    &[("qemu-aarch64", "qemu-user"), ("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu")];

/// What the checks of `midge cc` need besides.
pub const CC: &[Tool] = &[
    ("make", "make"),
    ("ccache", "ccache"),
    ("distcc", "distcc"),
    ("distccd", "distcc"),
    ("/usr/lib/llvm-22/lib/clang/22/include/sanitizer", "libclang-rt-22-dev"),
];

/// What those of debug information and coverage do.
pub const DEBUG: &[Tool] = &[("llvm-dwarfdump-22", "llvm-22"), ("gdb", "gdb"), ("genhtml", "lcov")];

/// What it takes to open a report.
pub const BROWSER: &[Tool] = &[("chromium", "chromium"), ("timeout", "coreutils")];

/// What it takes to measure a command.
pub const TIME: &[Tool] = &[("/usr/bin/time", "time"), ("timeout", "coreutils")];

/// What the comparison with `opt` needs besides.
pub const BENCH: &[Tool] = &[
    ("/usr/include/nlohmann/json.hpp", "nlohmann-json3-dev"),
    ("/usr/include/stb/stb_image.h", "libstb-dev"),
    ("/usr/include/toml++/toml.h", "libtomlplusplus-dev"),
    ("/usr/share/duktape/duktape.c", "duktape-dev"),
    ("/usr/include/fmt/format.h", "libfmt-dev"),
    ("/usr/include/eigen3/Eigen/Dense", "libeigen3-dev"),
    ("curl", "curl"),
];

/// Fails, with the command that installs them, if any of `tools` are missing.
pub fn require(tools: &[Tool]) -> Result<()> {
    let (names, packages): (Vec<_>, BTreeSet<_>) =
        tools.iter().copied().filter(|(name, _)| !exists(name)).unzip();
    if names.is_empty() {
        return Ok(());
    }
    bail!(
        "cannot find {}\nOn Debian or Ubuntu, run: sudo apt-get install {}\n\
         If your release has no LLVM 22, https://apt.llvm.org has the same packages.",
        names.join(", "),
        Vec::from_iter(packages).join(" "),
    )
}

fn exists(name: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    // Joining an absolute path gives just that path.
    std::env::split_paths(&path).any(|folder| folder.join(name).exists())
}

#[cfg(test)]
mod tests {
    #[test]
    fn missing_tools_name_their_packages_once() {
        let tools = [("midge-absent-a", "pack"), ("/midge/absent.h", "pack"), (env!("CARGO"), "cargo")];
        let message = super::require(&tools).unwrap_err().to_string();
        assert!(message.starts_with("cannot find midge-absent-a, /midge/absent.h\n"), "{message}");
        assert!(message.contains("apt-get install pack\n"), "{message}");
    }
}
