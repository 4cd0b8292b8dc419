//! What midge knows of the options of clang's driver.
//!
//! The back end in this process is told only the level, the relocation model and the sections. So an option is *usual*
//! only if it is one of those, or if all that it does to the code is stated in the IR. Any option that is not listed here
//! is left to clang's own back end, and so none can be dropped for being unknown.

/// What an option is for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    /// It keeps clang from making code.
    NoCode,
    /// It is usual, and a link may have it too.
    Usual,
    /// It is for the link alone.
    Linker,
    /// It may need clang's own back end, one of LLVM's passes, or the name of the output.
    Unusual,
}

/// The options whose value is the next word.
const TAKE_A_WORD: &str = "
    -B -D -F -I -L -MF -MJ -MQ -MT -T -U -Xanalyzer -Xassembler -Xclang -Xlinker -Xpreprocessor -arch -e -idirafter -imacros
    -include -include-pch -iprefix -iquote -isysroot -isystem -iwithprefix -iwithprefixbefore -l -mllvm -o -rpath -target
    -u -x -z --param --sysroot";

const NO_CODE: &str = "-E -M -MM -fsyntax-only -### --version --help -help --precompile --analyze";

const LINKER: &str = "
    -L* -T* -Wl,* -Xlinker -e -fuse-ld=* --ld-path=* -l* -no-pie -nodefaultlibs -nolibc -nostartfiles -nostdlib -nostdlib++
    -pie -r -rdynamic -rpath -rtlib=* --rtlib=* -s -shared -shared-libgcc -static-* -u -unwindlib=* --unwindlib=* -z";

/// Options that [`USUAL`] would otherwise cover. Only clang's back end can give these warnings their places.
const UNUSUAL: &str = "-Wa,* -Wp,* -Wframe-larger-than* -Wstack-usage*";

/// The usual options. Each of those that start with `-f`, `-g` or `-m` also stands for its negation.
const USUAL: &str = "
    -B* -D* -H -I* -MD -MF* -MMD -MP -MQ* -MT* -O -O0 -O1 -O2 -O3 -Ofast -Og -Os -Oz -Qn -Qunused-arguments -Qy -U* -W* -ansi
    -c -idirafter* -imacros* -include* -iprefix* -iquote* -isysroot* -isystem* -iwithprefix* -nobuiltininc -nostdinc
    -nostdinc++ -nostdlibinc -pedantic -pedantic-errors -pg -pipe -pthread -static -std=* --std=* -stdlib=* -trigraphs
    -undef -v -w --gcc-install-dir=* --gcc-toolchain=* --param* --sysroot* --start-no-unused-arguments
    --end-no-unused-arguments

    -g -g0 -g1 -g2 -g3 -gcolumn-info -gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 -ggdb -ggdb0 -ggdb1 -ggdb2 -ggdb3
    -gline-tables-only -gmlt -fdebug-compilation-dir=* -fdebug-default-version=* -fdebug-prefix-map=* -ffile-prefix-map=*
    -flimit-debug-info -fmacro-prefix-map=* -fstandalone-debug

    -m64 -madx -maes -march=* -mavx* -mbmi -mbmi2 -mbranch-protection=* -mcpu=* -mcrc32 -mcx16 -mf16c -mfma -mfpmath=sse
    -mlzcnt -mmmx -momit-leaf-frame-pointer -mpclmul -mpopcnt -mprefer-vector-width=* -mrdrnd -mrdseed -msha -msse -msse2
    -msse3 -msse4 -msse4.1 -msse4.2 -mssse3 -mtune=* -mvaes -mvpclmulqdq -mxsave

    -fPIC -fPIE -fpic -fpie -fdata-sections -ffunction-sections -flto -flto=* -fslp-vectorize -ftree-slp-vectorize
    -ftree-vectorize -funroll-loops -fvectorize

    -faccess-control -falign-functions* -faligned-allocation -faligned-new -fansi-escape-codes -fasm -fassociative-math
    -fasynchronous-unwind-tables -fblocks -fbracket-depth=* -fbuiltin* -fcaret-diagnostics -fcf-protection* -fchar8_t
    -fcheck-new -fcolor-diagnostics -fcommon -fconstexpr-* -fcoroutines -fcxx-exceptions -fdeclspec
    -fdelete-null-pointer-checks -fdiagnostics-* -fdirect-access-external-data -fdollars-in-identifiers
    -felide-constructors -ferror-limit=* -fexceptions -fexcess-precision=* -ffast-math -ffinite-loops -ffinite-math-only
    -ffp-contract=* -ffreestanding -fgnu-keywords -fgnu89-inline -fhosted -fident -finline -finline-functions
    -finput-charset=* -fjump-tables -flax-vector-conversions* -fmacro-backtrace-limit=* -fmath-errno
    -fmerge-all-constants -fmessage-length=* -fms-extensions -fomit-frame-pointer -fopenmp -fopenmp-simd -fopenmp=*
    -foperator-names -foptimize-sibling-calls -fpack-struct* -fpch-* -fpermissive -fplt -freciprocal-math -frounding-math
    -frtti -fsemantic-interposition -fshort-enums -fshort-wchar -fshow-column -fsigned-char -fsigned-zeros
    -fsized-deallocation -fstack-clash-protection -fstack-protector -fstack-protector-all -fstack-protector-strong
    -fstrict-aliasing -fstrict-enums -fstrict-flex-arrays=* -fstrict-overflow -ftemplate-* -fthreadsafe-statics
    -ftls-model=* -ftrapping-math -ftrapv -ftrivial-auto-var-init=* -funsafe-math-optimizations -funsigned-char
    -funwind-tables -fuse-cxa-atexit -fvisibility* -fwrapv -fwrapv-pointer -fzero-call-used-regs=*";

/// Options that are usual although [`UNUSUAL`] covers them, or that are usual only in this form: each asks for what
/// the back end in this process does anyway.
const HARMLESS: &str = "
    -Wa,--noexecstack -Wp,-D* -Wp,-U* -fintegrated-as -fno-addrsig -fno-sanitize=* -fuse-init-array -gdwarf32
    -gno-record-command-line -gno-record-gcc-switches -gno-split-dwarf -mcmodel=small -mtls-dialect=gnu";

/// Whether `word` is in `list`, where an entry that ends in `*` stands for all that start so.
pub fn is_listed(list: &str, word: &str) -> bool {
    let fits = |entry: &str| entry.strip_suffix('*').map_or(word == entry, |start| word.starts_with(start));
    list.split_ascii_whitespace().any(fits)
}

/// Whether the word after `option` is its value.
pub fn takes_a_word(option: &str) -> bool {
    is_listed(TAKE_A_WORD, option)
}

/// What `option` is for.
pub fn purpose(option: &str) -> Purpose {
    let affirmed = match option.split_at_checked(2) {
        Some((family @ ("-f" | "-g" | "-m"), rest)) => {
            rest.strip_prefix("no-").map(|name| [family, name].concat())
        }
        _ => None,
    };
    match option {
        _ if is_listed(NO_CODE, option) => Purpose::NoCode,
        _ if is_listed(LINKER, option) => Purpose::Linker,
        _ if is_listed(HARMLESS, option) => Purpose::Usual,
        _ if is_listed(UNUSUAL, option) => Purpose::Unusual,
        _ if is_listed(USUAL, affirmed.as_deref().unwrap_or(option)) => Purpose::Usual,
        _ => Purpose::Unusual,
    }
}

/// What clang does with an input.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Language {
    /// C or C++.
    Usual,
    /// Something else that it makes code of with LLVM's optimiser, such as Objective-C or IR.
    Unusual,
    /// Assembly, or a header to precompile.
    Unoptimised,
    /// It is passed to the linker.
    Linked,
}

impl Language {
    /// The language that `-x` calls `name`.
    pub fn named(name: &str) -> Self {
        match name {
            "c" | "c++" | "cpp-output" | "c++-cpp-output" => Self::Usual,
            _ if name.starts_with("assembler") || name.ends_with("-header") => Self::Unoptimised,
            _ => Self::Unusual,
        }
    }

    /// The language of a file whose name has this `extension`.
    pub fn of_extension(extension: &str) -> Self {
        const UNUSUAL: &str =
            "M ast bc c++m ccm cl clcpp cppm cu cui cxxm gch hip hipi hlsl iim ll m mi mii mm pch pcm";
        match extension {
            _ if is_listed("C C++ CC CPP CXX c c++ cc cp cpp cxx i ii", extension) => Self::Usual,
            _ if is_listed(UNUSUAL, extension) => Self::Unusual,
            _ if is_listed("H S asm h hh hpp hxx s sx", extension) => Self::Unoptimised,
            _ => Self::Linked,
        }
    }
}
