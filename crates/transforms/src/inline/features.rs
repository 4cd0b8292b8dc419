//! Target features: a callee may be inlined only where every instruction that it may use is available.

use midge_ir::Attributes;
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

/// The features that a function may use, and those that it must not.
#[derive(PartialEq, Default)]
pub(crate) struct Features<'a> {
    on: FxHashSet<&'a [u8]>,
    off: FxHashSet<&'a [u8]>,
}

impl<'a> Features<'a> {
    pub fn of(attributes: &'a Attributes) -> Self {
        let mut features = Self::default();
        attributes.string("target-cpu").into_iter().for_each(|processor| features.enable(processor));
        for entry in attributes.string("target-features").unwrap_or_default().split(|&byte| byte == b',') {
            match entry {
                [b'+', name @ ..] => features.enable(name),
                [b'-', name @ ..] => {
                    features.on.remove(name);
                    features.off.insert(name);
                }
                _ => {}
            }
        }
        features
    }

    /// Whether the feature called `name` may be used.
    pub fn has(&self, name: &str) -> bool {
        self.on.contains(name.as_bytes())
    }

    /// Whether it is turned off in so many words.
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
}

/// Whether code for the `inner` function's target may stand in the `outer` one. With more features, vectors
/// are passed in other registers, so a function that `passes_vectors` needs exactly its own.
pub(super) fn can_run_inside(outer: &Attributes, inner: &Attributes, passes_vectors: bool) -> bool {
    if ["target-cpu", "target-features"].iter().all(|key| outer.string(key) == inner.string(key)) {
        return true;
    }
    let (outer, inner) = (Features::of(outer), Features::of(inner));
    outer == inner
        || !passes_vectors
            && inner.on.is_subset(&outer.on)
            && outer.off.is_subset(&inner.off)
            && !inner.changes_mode(&outer)
}

impl Features<'_> {
    /// Whether the two differ in a feature that is a mode of the processor, and not an addition to it.
    fn changes_mode(&self, other: &Self) -> bool {
        [&b"thumb-mode"[..], b"soft-float"]
            .iter()
            .any(|mode| self.on.contains(mode) != other.on.contains(mode))
    }
}
