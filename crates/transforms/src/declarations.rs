//! States on the declarations of C library functions what the standard says that they do.
//!
//! A front end declares `strlen` as it would any function. With its effects among its attributes, every analysis
//! sees that it only reads its argument. A declaration is left alone if its prototype is not the library's, or if
//! it was compiled without built-in functions.
//!
//! Time: O(globals).

use midge_analysis::{Capture, ParamEffects};
use midge_ir::{
    AllocKind, Attribute, Attributes, GlobalKind, MemoryEffects, Module, Region, Signature, SignatureId,
    Touch, Type,
};
use rustc_hash::FxHashMap;

/// What a group of functions does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Conduct {
    /// Reads through its arguments, and nothing else.
    Reads,
    /// Reads and writes through its arguments, and nothing else.
    Writes,
    /// Computes a number, and may set `errno`.
    Computes,
    /// Does anything but unwind.
    Acts,
    /// Manages the heap in the way that this `allockind` says.
    Heap(AllocKind),
}

use Conduct::{Acts, Computes, Heap, Reads, Writes};

/// Each prototype is the result and then the parameters, a letter for each: `v` void, `i` an integer, `f` a
/// floating-point number, and `p` a pointer. A pointer that is not kept is `r` if it is only read through, and
/// `w` if not. A last `.` stands for variable arguments.
#[rustfmt::skip]
const LIBRARY: &[(Conduct, &str, &str)] = &[
    (Reads,    "ir",     "strlen wcslen"),
    (Reads,    "iri",    "strnlen"),
    (Reads,    "irr",    "strcmp strspn strcspn"),
    (Reads,    "irri",   "memcmp bcmp strncmp"),
    (Reads,    "ppi",    "strchr strrchr"),
    (Reads,    "ppii",   "memchr memrchr"),
    (Reads,    "ppr",    "strstr strpbrk"),
    (Writes,   "ppr",    "strcpy strcat stpcpy"),
    (Writes,   "ppri",   "strncpy strncat memcpy memmove mempcpy"),
    (Writes,   "ppii",   "memset"),
    (Writes,   "ffw",    "frexp frexpf modf modff"),
    (Computes, "ff",     "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh"),
    (Computes, "ff",     "sqrtf cbrtf expf exp2f logf log2f log10f sinf cosf tanf asinf acosf atanf tanhf"),
    (Computes, "fff",    "pow powf fmod fmodf atan2 atan2f hypot hypotf"),
    (Computes, "ffi",    "ldexp ldexpf"),
    (Acts,     "ir",     "puts atoi atol atoll"),
    (Acts,     "fr",     "atof"),
    (Acts,     "ipwi",   "strtol strtoll strtoul strtoull"),
    (Acts,     "fpw",    "strtod strtof"),
    (Acts,     "ii",     "putchar"),
    (Acts,     "ir.",    "printf"),
    (Acts,     "iwr.",   "fprintf sprintf"),
    (Acts,     "iwir.",  "snprintf"),
    (Acts,     "iwiiw",  "fread"),
    (Acts,     "iriiw",  "fwrite"),
    (Acts,     "irw",    "fputs"),
    (Acts,     "iiw",    "fputc putc"),
    (Heap(AllocKind::ALLOC.union(AllocKind::UNINITIALIZED)), "pi",  "malloc"),
    (Heap(AllocKind::ALLOC.union(AllocKind::ZEROED)),        "pii", "calloc"),
    (Heap(AllocKind::REALLOC),             "pwi", "realloc"),
    (Heap(AllocKind::FREE),                "vw",  "free"),
];

/// Runs the pass on a module's declarations.
pub fn run(module: &mut Module) {
    let entries = LIBRARY.iter().flat_map(|&(conduct, prototype, names)| {
        names.split(' ').map(move |name| (name.as_bytes(), (conduct, prototype.as_bytes())))
    });
    let library: FxHashMap<_, _> = entries.collect();
    for global in module.globals.keys() {
        let data = &module.globals[global];
        if let GlobalKind::Function { signature, defined: false, .. } = data.kind
            && let Some(&(conduct, prototype)) = library.get(data.name.bytes())
            && is_built_in(module.function_attributes(signature), data.name.bytes())
            && has_prototype(module, signature, prototype)
        {
            let described = describe(module, signature, conduct, &prototype[1..]);
            if let GlobalKind::Function { signature, .. } = &mut module.globals[global].kind {
                *signature = described;
            }
        }
    }
}

/// Whether code with these attributes takes `name` to mean the library's function.
pub(crate) fn is_built_in(attributes: &Attributes, name: &[u8]) -> bool {
    let forbids = |key: &[u8]| key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(name);
    !attributes.has(Attribute::NoBuiltin) && !attributes.strings.iter().any(|(key, _)| forbids(key))
}

fn has_prototype(module: &Module, signature: SignatureId, prototype: &[u8]) -> bool {
    let ty = module.function_type(signature);
    let letters = prototype.strip_suffix(b".").unwrap_or(prototype);
    let fits = |(letter, ty): (&u8, &Type)| match letter {
        b'v' => *ty == Type::VOID,
        b'i' => ty.is_int(),
        b'f' => ty.is_float(),
        _ => ty.is_pointer(),
    };
    ty.variadic == (letters.len() < prototype.len())
        && ty.params.len() + 1 == letters.len()
        && letters.iter().zip([&ty.result].into_iter().chain(&ty.params)).all(fits)
}

fn describe(module: &Module, signature: SignatureId, conduct: Conduct, params: &[u8]) -> SignatureId {
    let old = &module.signatures[signature];
    let only = |region, touch| MemoryEffects::NONE.with(region, touch);
    let memory = match conduct {
        Reads => only(Region::Arguments, Touch::READ),
        Writes => only(Region::Arguments, Touch::all()),
        Computes => only(Region::Errno, Touch::WRITE),
        Acts => MemoryEffects::ANY,
        Heap(_) => {
            let arguments = if params.contains(&b'w') { Touch::all() } else { Touch::empty() };
            only(Region::Inaccessible, Touch::all())
                .with(Region::Arguments, arguments)
                .with(Region::Errno, Touch::WRITE)
        }
    };
    let function = module.edit_attributes(old.function, |set| {
        set.memory = set.memory & memory;
        set.flags.insert(Attribute::NoUnwind);
        if conduct != Acts {
            set.flags.insert(Attribute::WillReturn);
        }
        if let (Heap(kind), None) = (conduct, set.string("alloc-family")) {
            set.alloc_kind = kind;
            set.set_string("alloc-family", Some(b"malloc"));
        }
    });
    let result = module.edit_attributes(old.result, |set| {
        if matches!(conduct, Heap(kind) if kind != AllocKind::FREE) {
            set.flags.insert(Attribute::NoAlias);
        }
    });
    let param = |(index, &letter): (usize, &u8)| {
        module.edit_attributes(old.param(index), |set| {
            if let b'r' | b'w' = letter {
                let touch = if letter == b'r' { Touch::READ } else { Touch::all() };
                ParamEffects { touch, capture: Capture::None }.state(set, memory.on(Region::Arguments));
                if matches!(conduct, Heap(_)) {
                    set.flags.insert(Attribute::AllocatedPointer);
                }
            }
        })
    };
    let params = params.iter().filter(|&&letter| letter != b'.').enumerate().map(param).collect();
    module.signatures.intern(Signature { function, result, params, ..old.clone() })
}
