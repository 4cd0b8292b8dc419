//! Which jobs need some of LLVM's passes.
//!
//! Sanitizers, profile counters and coroutines exist only as passes of LLVM's. Its `-O0` pipeline adds or lowers them
//! and optimises nothing, so it can run before midge. The list here is of the options that need *no* pass. An option
//! that is not on it costs one more run of clang, and so none can be dropped for being unknown.

use super::job::Job;
use super::options::is_listed;
use super::{Error, Result};

/// The options of `clang -cc1` that the front end and the back end honour by themselves, or that only steer LLVM's
/// optimiser. One that ends in `*` stands for all that start so.
const NEED_NO_PASS: &str = "
    -cc1 -D* -H -I* -M* -O* -R* -S -U* -W* -o -v -w -x -g* -i* -std=* -stdlib=* -pedantic* -pthread -pic-* -triple
    -target-* -tune-cpu -emit-* -debug-* -debugger-* -default-function-attr -dwarf-* -split-dwarf-* -compress-debug-sections* --compress-debug*
    -dependency-* -sys-header-deps -module-file-deps -serialize-diagnostic-file -header-include-* -main-file-name
    -resource-dir -dumpdir -disable-* -discard-value-names -clear-ast-before-backend -no* -undef -static-define
    -source-date-epoch -record-command-line -relaxed-aliasing -complex-range=* -vectorize-* -stack-* -opt-record-*
    -function-alignment -exception-model=* -cxx-isystem -c-isystem -objc-isystem -save-temps=* -pg

    -mconstructor-aliases -mframe-pointer=* -mrelocation-model -mrelax-* -mthread-model -mcmodel=* -menable-no-*
    -mreassociate -mrecip* -mfloat-abi -mfpmath -msoft-float -mstack* -mprefer-vector-width=* -mnoexecstack -mregparm
    -mlong-double-* -mms-bitfields -mfentry -mfunction-return=* -mindirect-branch-cs-prefix -mskip-rax-setup -mno-*
    -mlarge-data-threshold=* -mspeculative-load-hardening -msign-return-address* -mbranch-target-enforce

    -fno-* -faddrsig -falign-* -faligned-* -fansi-escape-codes -fapply-global-visibility-to-externs -fapprox-func
    -fblocks -fbracket-depth* -fc++-* -fcaret-diagnostics-* -fcf-protection* -fchar8_t -fcheck-new -fclang-abi-compat=*
    -fcolor-diagnostics -fcommon -fconst-strings -fconstexpr-* -fcoroutines -fcoverage-compilation-dir=*
    -fcoverage-prefix-map=* -fcx-* -fcxx-exceptions -fdata-sections -fdebug-compilation-dir=* -fdebug-prefix-map=*
    -fdeclspec -fdefine-target-os-macros -fdenormal-fp-math* -fdeprecated-macro -fdiagnostics-* -fdirect-access-*
    -fdollars-in-identifiers -fdwarf2-cfi-asm -femulated-tls -ferror-limit -fexceptions -ffast-math -ffile-reproducible
    -ffinite-* -ffloat16-* -fbfloat16-* -fforce-dwarf-frame -ffp-* -ffreestanding -ffunction-sections -fgnu*
    -fhalf-no-semantic-interposition -fimplicit-module* -finline-* -flax-vector-conversions=* -flto* -fmacro-* -fmath-errno
    -fmax-type-align=* -fmerge-all-constants -fmessage-length=* -fmodule* -fms-compatibility* -fms-extensions
    -fopenmp* -fpack-struct=* -fpatchable-function-entry* -fpch-* -fprebuilt-* -freciprocal-math -frounding-math
    -fsemantic-interposition -fshort-enums -fsigned-wchar -fsized-deallocation -fskip-odr-check-in-gmf -fstack-*
    -fstrict-* -ftabstop -ftemplate-* -ftime-* -ftls-model=* -ftrapv -ftrigraphs -ftrivial-auto-var-init*
    -funroll-loops -funsafe-math-optimizations -funwind-tables=* -fverbose-asm -fvisibility* -fwarn-stack-size=*
    -fwchar-type=* -fwrapv* -fzero-call-used-regs=*";

/// The starts of the names of the intrinsics that only passes lower, and that a source can ask for with no option.
const LOWERED_BY_PASSES: [&str; 3] = ["coro.", "allow.", "alloc.token."];

/// The options that LLVM honours only in the middle of its own optimiser, each with the driver's spelling.
const REFUSED: [(&str, &str); 4] = [
    ("-fprofile-instrument=csllvm", "-fcs-profile-generate"),
    ("-fprofile-instrument=sample-coldcov", "-fprofile-generate-cold-function-coverage"),
    ("-fmemory-profile-use=", "-fmemory-profile-use"),
    ("-fthinlto-index=", "-fthinlto-index"),
];

/// Fails if `job` has an option that midge cannot honour.
pub fn check(job: &Job) -> Result<()> {
    match REFUSED.iter().find(|(option, _)| job.has_prefix(option)) {
        Some((_, name)) => Err(Error::Other(format!(
            "midge cannot honour `{name}`, which works only inside LLVM's optimiser"
        ))),
        None => Ok(()),
    }
}

/// Whether LLVM's `-O0` pipeline must run on `bitcode`, which the front end has made for `job`.
pub fn needs_passes(job: &Job, bitcode: &[u8]) -> bool {
    let may_need_pass = |word: &str| word.starts_with('-') && word != "-" && !is_listed(NEED_NO_PASS, word);
    // A feature that is turned off, such as `-sse`, looks like an option.
    let Job(words) = job.clone().without(&["-target-feature"]);
    words.iter().any(|word| may_need_pass(&word.to_string_lossy())) || is_lowered_by_passes(bitcode)
}

/// Whether `bitcode` may declare an intrinsic that only passes lower. Its table of names has them as plain bytes.
pub fn is_lowered_by_passes(bitcode: &[u8]) -> bool {
    const INTRINSIC: &[u8] = b"llvm.";
    let mut names = memchr::memmem::find_iter(bitcode, INTRINSIC).map(|at| &bitcode[at + INTRINSIC.len()..]);
    names.any(|name| LOWERED_BY_PASSES.iter().any(|start| name.starts_with(start.as_bytes())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_option_gets_the_passes() {
        let needs = |line: &str, ir| needs_passes(&Job(line.split(' ').map(Into::into).collect()), ir);
        assert!(!needs("clang -cc1 -O2 -target-feature -sse -fno-plt -o - -x c a.c", b"@llvm.trap"));
        assert!(needs("clang -cc1 -fsomething-new", b""));
        assert!(needs("clang -cc1", b"@llvm.trap @llvm.coro.id"));
    }
}
