//! The functions of the C library that midge knows, with their prototypes.
//!
//! A declaration is one of them only if its name, its convention and every type in it are the library's. Anything
//! else, such as `i1 @strspn(ptr, ptr)` or a declaration marked `nobuiltin`, is the program's own function.

use crate::{
    AllocKind, Attribute, Attributes, AttributesId, Compound, Convention, FunctionType, Global, GlobalKind,
    Module, Signature, SignatureId, Touch, Type,
};

/// What a function of the library may do.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LibraryEffects {
    /// It reads through its arguments, and does nothing else.
    Reads,
    /// It reads and writes through its arguments, and does nothing else.
    Writes,
    /// It does the same, or ends the program because a buffer is too small.
    WritesOrAborts,
    /// It computes a number, and may set `errno`.
    Computes,
    /// It may do anything but unwind.
    Any,
    /// It manages the heap in this way.
    Heap(AllocKind),
}

/// A function of the C library.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct LibraryFunction {
    /// What it may do.
    pub effects: LibraryEffects,
    /// The result and then the parameters, a letter for each: `v` void, `i` int, `l` long, `q` long long, `z` size_t,
    /// `f` float, `d` double, and `p` a pointer. A pointer that is not captured is `r` if it is only read through,
    /// and `w` if not. A last `.` stands for variable arguments.
    prototype: &'static str,
}

impl LibraryFunction {
    /// The function called `name`.
    #[rustfmt::skip]
    pub fn named(name: &[u8]) -> Option<Self> {
        use LibraryEffects::*;
        let (effects, prototype) = match name {
            b"abs" | b"isdigit"                             => (Reads, "ii"),
            b"labs"                                         => (Reads, "ll"),
            b"llabs"                                        => (Reads, "qq"),
            b"strlen" | b"wcslen"                           => (Reads, "zr"),
            b"strnlen"                                      => (Reads, "zrz"),
            b"strcmp"                                       => (Reads, "irr"),
            b"strspn" | b"strcspn"                          => (Reads, "zrr"),
            b"memcmp" | b"bcmp" | b"strncmp"                => (Reads, "irrz"),
            b"strchr" | b"strrchr"                          => (Reads, "ppi"),
            b"memchr" | b"memrchr"                          => (Reads, "ppiz"),
            b"strstr" | b"strpbrk"                          => (Reads, "ppr"),
            b"strcpy" | b"strcat" | b"stpcpy"               => (Writes, "ppr"),
            b"strncpy" | b"strncat" | b"stpncpy"
            | b"memcpy" | b"memmove" | b"mempcpy"           => (Writes, "pprz"),
            b"memset"                                       => (Writes, "ppiz"),
            b"frexp" | b"modf"                              => (Writes, "ddw"),
            b"frexpf" | b"modff"                            => (Writes, "ffw"),
            b"__strcpy_chk" | b"__strcat_chk"
            | b"__stpcpy_chk"                               => (WritesOrAborts, "pprz"),
            b"__strncpy_chk" | b"__strncat_chk"
            | b"__stpncpy_chk" | b"__memcpy_chk"
            | b"__memmove_chk" | b"__mempcpy_chk"           => (WritesOrAborts, "pprzz"),
            b"__memset_chk"                                 => (WritesOrAborts, "ppizz"),
            b"sqrt" | b"cbrt" | b"exp" | b"exp2" | b"expm1"
            | b"log" | b"log2" | b"log10" | b"log1p"
            | b"sin" | b"cos" | b"tan" | b"asin" | b"acos"
            | b"atan" | b"sinh" | b"cosh" | b"tanh"         => (Computes, "dd"),
            b"sqrtf" | b"cbrtf" | b"expf" | b"exp2f"
            | b"logf" | b"log2f" | b"log10f" | b"sinf"
            | b"cosf" | b"tanf" | b"asinf" | b"acosf"
            | b"atanf" | b"tanhf"                           => (Computes, "ff"),
            b"pow" | b"fmod" | b"atan2" | b"hypot"          => (Computes, "ddd"),
            b"powf" | b"fmodf" | b"atan2f" | b"hypotf"      => (Computes, "fff"),
            b"ldexp"                                        => (Computes, "ddi"),
            b"ldexpf"                                       => (Computes, "ffi"),
            b"puts" | b"atoi"                               => (Any, "ir"),
            b"atol"                                         => (Any, "lr"),
            b"atoll"                                        => (Any, "qr"),
            b"atof"                                         => (Any, "dr"),
            b"strtol" | b"strtoul"                          => (Any, "lpwi"),
            b"strtoll" | b"strtoull"                        => (Any, "qpwi"),
            b"strtod"                                       => (Any, "dpw"),
            b"strtof"                                       => (Any, "fpw"),
            b"putchar"                                      => (Any, "ii"),
            b"printf"                                       => (Any, "ir."),
            b"fprintf" | b"sprintf"                         => (Any, "iwr."),
            b"snprintf"                                     => (Any, "iwzr."),
            b"vsprintf"                                     => (Any, "iwrp"),
            b"vsnprintf"                                    => (Any, "iwzrp"),
            b"__sprintf_chk"                                => (Any, "iwizr."),
            b"__snprintf_chk"                               => (Any, "iwzizr."),
            b"__vsprintf_chk"                               => (Any, "iwizrp"),
            b"__vsnprintf_chk"                              => (Any, "iwzizrp"),
            b"fread"                                        => (Any, "zwzzw"),
            b"fwrite"                                       => (Any, "zrzzw"),
            b"fputs"                                        => (Any, "irw"),
            b"fputc" | b"putc"                              => (Any, "iiw"),
            b"strdup"                                       => (Any, "pr"),
            b"strndup"                                      => (Any, "prz"),
            b"valloc"                                       => (Any, "pz"),
            b"aligned_alloc" | b"memalign"                  => (Any, "pzz"),
            b"reallocarray"                                 => (Any, "ppzz"),
            b"posix_memalign"                               => (Any, "iwzz"),
            b"malloc"  => (Heap(AllocKind::ALLOC | AllocKind::UNINITIALIZED), "pz"),
            b"calloc"  => (Heap(AllocKind::ALLOC | AllocKind::ZEROED), "pzz"),
            b"realloc" => (Heap(AllocKind::REALLOC), "pwz"),
            b"free"    => (Heap(AllocKind::FREE), "vw"),
            _ => return None,
        };
        Some(Self { effects, prototype })
    }

    /// The function that `global` declares, if it is the library's.
    pub fn declared_by(module: &Module, global: Global) -> Option<Self> {
        let data = &module.globals[global];
        let GlobalKind::Function { signature, defined: false, .. } = data.kind else { return None };
        let (function, declared) = (Self::named(data.name.bytes())?, &module.signatures[signature]);
        let ty = module.function_type(signature);
        let is_standard = function.types(module).eq([ty.result].into_iter().chain(ty.params.iter().copied()))
            && ty.variadic == function.is_variadic()
            && declared.convention == Convention::C
            && declared.params.iter().all(|&param| module.attributes[param].pointee.is_none())
            && module.attributes[declared.function].allows_builtin(data.name.bytes());
        is_standard.then_some(function)
    }

    /// For each parameter: if it is a pointer that is not captured, what may be done through it.
    pub fn uncaptured_params(self) -> impl Iterator<Item = Option<Touch>> {
        self.letters().skip(1).map(|letter| match letter {
            b'r' => Some(Touch::READ),
            b'w' => Some(Touch::all()),
            _ => None,
        })
    }

    /// The signature with which to declare the function on the target of `module`.
    pub fn signature(self, module: &Module) -> SignatureId {
        let mut types = self.types(module);
        let result = types.next().expect("a prototype starts with its result");
        let ty = FunctionType { result, params: types.collect(), variadic: self.is_variadic() };
        // Some targets want an `int` extended to a whole register, and the others do not mind.
        let mut extended = Attributes::default();
        extended.flags.insert(Attribute::SignExtend);
        let attributes = |letter| {
            if letter == b'i' { module.attributes.intern(extended.clone()) } else { AttributesId::NONE }
        };
        module.signatures.intern(Signature {
            params: self.letters().skip(1).map(attributes).collect(),
            ..Signature::plain(module.types.intern(Compound::Function(ty)))
        })
    }

    fn is_variadic(self) -> bool {
        self.prototype.ends_with('.')
    }

    fn letters(self) -> impl Iterator<Item = u8> {
        self.prototype.trim_end_matches('.').bytes()
    }

    fn types(self, module: &Module) -> impl Iterator<Item = Type> {
        let size = module.types.index_type(Type::POINTER);
        self.letters().map(move |letter| match letter {
            b'v' => Type::VOID,
            b'i' if size == Type::I16 => Type::I16,
            b'i' => Type::I32,
            b'l' if size == Type::I64 && !module.triple_has("win") => Type::I64,
            b'l' => Type::I32,
            b'q' => Type::I64,
            b'z' => size,
            b'f' => Type::F32,
            b'd' => Type::F64,
            _ => Type::POINTER,
        })
    }
}

/// How a function of `_FORTIFY_SOURCE`, such as `__memcpy_chk`, differs from the one that it checks. It takes the size
/// of the destination too, which is −1 if that is unknown, and ends the program if it would write more.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fortified {
    /// The name of the function without the check.
    pub plain: &'static str,
    /// The index of the argument that is the size of the destination.
    pub room: usize,
    /// The index of the argument that asks for checks of a format, unless it is zero.
    pub flag: Option<usize>,
    /// What the size of the destination is compared with.
    pub demand: Demand,
}

/// How many bytes a [`Fortified`] function needs in its destination.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Demand {
    /// As many as the argument with this index says.
    Length(usize),
    /// As many as the string at this index has, with its terminator.
    String(usize),
    /// A number that only running it shows.
    Unknown,
}

impl Fortified {
    /// The function called `name`.
    pub fn named(name: &[u8]) -> Option<Self> {
        use Demand::*;
        let (plain, room, flag, demand) = match name.strip_suffix(b"_chk")? {
            b"__memcpy" => ("memcpy", 3, None, Length(2)),
            b"__memmove" => ("memmove", 3, None, Length(2)),
            b"__mempcpy" => ("mempcpy", 3, None, Length(2)),
            b"__memset" => ("memset", 3, None, Length(2)),
            b"__strncpy" => ("strncpy", 3, None, Length(2)),
            b"__stpncpy" => ("stpncpy", 3, None, Length(2)),
            b"__strcpy" => ("strcpy", 2, None, String(1)),
            b"__stpcpy" => ("stpcpy", 2, None, String(1)),
            b"__strcat" => ("strcat", 2, None, Unknown),
            b"__strncat" => ("strncat", 3, None, Unknown),
            b"__sprintf" => ("sprintf", 2, Some(1), Unknown),
            b"__vsprintf" => ("vsprintf", 2, Some(1), Unknown),
            b"__snprintf" => ("snprintf", 3, Some(2), Length(1)),
            b"__vsnprintf" => ("vsnprintf", 3, Some(2), Length(1)),
            _ => return None,
        };
        Some(Self { plain, room, flag, demand })
    }

    /// Those of `arguments` that the plain function takes too.
    pub fn plain_arguments<T>(self, arguments: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        let is_kept = move |&(index, _): &(usize, T)| index != self.room && Some(index) != self.flag;
        arguments.into_iter().enumerate().filter(is_kept).map(|(_, argument)| argument)
    }
}
