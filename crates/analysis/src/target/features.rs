//! Target features: which instructions a function may use, and which registers its calls pass values in.

use midge_ir::{Attributes, Type, Types};
use rustc_hash::FxHashSet;

/// What each feature, or processor, brings with it. A missing entry only costs an inlining.
const IMPLIED: &[(&str, &[&str])] = &[
    ("x86-64", &["sse2", "cmov", "cx8", "fxsr", "mmx", "x87"]),
    ("x86-64-v2", &["x86-64", "sse4.2", "cx16", "popcnt", "sahf", "crc32"]),
    ("x86-64-v3", &["x86-64-v2", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"]),
    ("x86-64-v4", &["x86-64-v3", "avx512bw", "avx512cd", "avx512dq", "avx512vl"]),
    ("sse2", &["sse"]),
    ("sse3", &["sse2"]),
    ("ssse3", &["sse3"]),
    ("sse4.1", &["ssse3"]),
    ("sse4.2", &["sse4.1"]),
    ("avx", &["sse4.2"]),
    ("avx2", &["avx"]),
    ("fma", &["avx"]),
    ("f16c", &["avx"]),
    ("avx512f", &["avx2", "fma", "f16c"]),
    ("avx512bw", &["avx512f"]),
    ("avx512cd", &["avx512f"]),
    ("avx512dq", &["avx512f"]),
    ("avx512vl", &["avx512f"]),
];

/// The processors that are known to have no AVX.
#[rustfmt::skip]
const WITHOUT_AVX: &[&str] = &[
    "amdfam10", "athlon64", "atom", "barcelona", "bonnell", "btver1", "core2", "corei7", "generic", "goldmont",
    "goldmont-plus", "k8", "nehalem", "nocona", "opteron", "penryn", "silvermont", "slm", "tremont", "westmere",
    "x86-64", "x86-64-v2",
];

/// The features that imply AVX, apart from those that are named after it.
const NEEDING_AVX: &[&str] = &["f16c", "fma", "fma4", "sha512", "sm3", "sm4", "vaes", "vpclmulqdq", "xop"];

/// The features that decide where floating-point numbers and short vectors are passed, on any target.
const FLOAT_FEATURES: &[&str] = &[
    "altivec",
    "d",
    "f",
    "fp-armv8",
    "fpregs",
    "hard-float",
    "mmx",
    "neon",
    "simd128",
    "single-float",
    "soft-float",
    "spe",
    "sse",
    "sse2",
    "vector",
    "vfp2",
    "vsx",
    "x87",
];
/// Those that decide it for longer vectors.
const VECTOR_FEATURES: &[&str] = &["avx", "avx512f", "evex512", "lasx", "sve", "v"];
/// The features that are modes of the processor, and not additions to it.
const MODES: &[&str] = &["soft-float", "thumb-mode"];

/// The most demanding kind of value that some calls pass or return.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Passed {
    /// Integers and pointers, whose registers no feature changes.
    #[default]
    Integers,
    /// Floating-point numbers, and vectors of up to 128 bits.
    Floats,
    /// Longer or scalable vectors.
    WideVectors,
}

impl Passed {
    /// The kind of a value of type `ty`. An aggregate is judged by its alignment, and may hold floating-point numbers.
    #[inline]
    pub fn of(types: &Types, ty: Type) -> Self {
        match () {
            _ if ty.is_float() => Self::Floats,
            _ if ty.is_vector() && types.bits(ty).is_none_or(|bits| bits > 128) => Self::WideVectors,
            _ if ty.is_aggregate() && types.align(ty).bytes() > 16 => Self::WideVectors,
            _ if ty.is_vector() || ty.is_aggregate() => Self::Floats,
            _ => Self::Integers,
        }
    }
}

/// The features that a function may use, and those that it must not.
#[derive(PartialEq, Default)]
pub struct TargetFeatures<'a> {
    on: FxHashSet<&'a [u8]>,
    off: FxHashSet<&'a [u8]>,
}

impl<'a> TargetFeatures<'a> {
    /// Those that `"target-cpu"` and `"target-features"` state.
    pub fn of(attributes: &'a Attributes) -> Self {
        let mut features = Self::default();
        features.on.reserve(IMPLIED.len());
        attributes.string("target-cpu").into_iter().for_each(|processor| features.enable(processor));
        // An `x86-64` level is fully described by its features, so its name is dropped. Any other processor's name stays,
        // and stands for the features that are not listed here.
        features.on.retain(|name| !name.starts_with(b"x86-64"));
        for (name, is_on) in Self::listed(attributes) {
            if is_on {
                features.enable(name);
            } else {
                features.on.remove(name);
                features.off.insert(name);
            }
        }
        features
    }

    /// Each entry of `"target-features"` in order, and whether it turns its feature on, as one without a sign does.
    pub fn listed(attributes: &'a Attributes) -> impl DoubleEndedIterator<Item = (&'a [u8], bool)> {
        let list = attributes.string("target-features").unwrap_or_default().split(|&byte| byte == b',');
        list.filter_map(|entry| match entry {
            [] => None,
            [sign @ (b'+' | b'-'), name @ ..] => Some((name, *sign == b'+')),
            name => Some((name, true)),
        })
    }

    /// Whether x86's AVX may be used. Unlike [`Self::has`], this assumes so of a processor that it does not know.
    pub fn may_have_avx(attributes: &'a Attributes) -> bool {
        let is_among = |name: &[u8], names: &[&str]| names.iter().any(|known| known.as_bytes() == name);
        let by_processor = attributes.string("target-cpu").is_some_and(|name| !is_among(name, WITHOUT_AVX));
        Self::listed(attributes).fold(by_processor, |has_avx, (name, is_on)| match is_on {
            true => has_avx || name.starts_with(b"avx") || is_among(name, NEEDING_AVX),
            false => has_avx && name != b"avx",
        })
    }

    /// Whether the feature called `name` may be used.
    pub fn has(&self, name: &str) -> bool {
        self.on.contains(name.as_bytes())
    }

    /// Whether the feature called `name` is explicitly turned off.
    pub fn forbids(&self, name: &str) -> bool {
        self.off.contains(name.as_bytes())
    }

    fn enable(&mut self, name: &'a [u8]) {
        self.off.remove(name);
        if self.on.insert(name) {
            let implied = IMPLIED
                .iter()
                .filter(|(known, _)| known.as_bytes() == name)
                .flat_map(|(_, implied)| *implied);
            implied.for_each(|other| self.enable(other.as_bytes()));
        }
    }

    /// Whether a function with the `outer` attributes has every instruction that one with the `inner` ones may use.
    pub fn can_run_inside(outer: &Attributes, inner: &Attributes) -> bool {
        have_same_target(outer, inner) || {
            let (outer, inner) = (TargetFeatures::of(outer), TargetFeatures::of(inner));
            inner.on.is_subset(&outer.on) && outer.off.is_subset(&inner.off) && outer.agree(&inner, MODES)
        }
    }

    /// Whether functions with these two sets of attributes pass values of the kind `passed` in the same places.
    pub fn pass_alike(a: &Attributes, b: &Attributes, passed: Passed) -> bool {
        let agree_on = |keys: [&str; 2]| keys.iter().all(|key| a.string(key) == b.string(key));
        if passed == Passed::Integers || a.strings == b.strings {
            return true;
        } else if !agree_on(["target-abi", "use-soft-float"]) {
            return false;
        } else if passed == Passed::Floats && have_same_target(a, b) {
            return true;
        }
        let (first, second) = (TargetFeatures::of(a), TargetFeatures::of(b));
        // With AVX-512, two attributes decide whether its longest registers are used.
        let have_same_width =
            !first.has("avx512f") || agree_on(["min-legal-vector-width", "prefer-vector-width"]);
        first.agree(&second, FLOAT_FEATURES)
            && (passed == Passed::Floats || first.agree(&second, VECTOR_FEATURES) && have_same_width)
    }

    fn agree(&self, other: &TargetFeatures, names: &[&str]) -> bool {
        names
            .iter()
            .all(|name| self.has(name) == other.has(name) && self.forbids(name) == other.forbids(name))
    }
}

fn have_same_target(a: &Attributes, b: &Attributes) -> bool {
    ["target-cpu", "target-features"].iter().all(|key| a.string(key) == b.string(key))
}
