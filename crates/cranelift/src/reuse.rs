//! Reusing Cranelift's work on a function from an earlier run.
//!
//! The key is all that Cranelift is given: the lowered function, in which symbols are only numbers, and the processor's
//! settings. So no entry can be stale, and functions that differ only in their symbols share one.

use std::hash::{Hash, Hasher};

use cranelift_codegen::ir;
use cranelift_codegen::isa::TargetIsa;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Where the machine code of functions is kept between runs. Its entries are trusted, and must come from the same build.
pub trait CodeCache: Sync {
    /// The code that was kept for `input`, if any.
    fn get(&self, input: &[u8]) -> Option<&[u8]>;

    /// Keeps `code`, which was made from `input`.
    fn put(&self, input: &[u8], code: Vec<u8>);
}

/// What `compile` makes of `clif` for `isa`. It is not called if `cache` has the result.
pub(crate) fn unless_cached<Code: Serialize + DeserializeOwned, Error>(
    cache: Option<&dyn CodeCache>,
    isa: &dyn TargetIsa,
    clif: &ir::Function,
    compile: impl FnOnce() -> Result<Code, Error>,
) -> Result<Code, Error> {
    let Some(cache) = cache else { return compile() };
    let mut key = Key::default();
    (isa.name(), isa.flags(), isa.isa_flags_hash_key(), &clif.stencil).hash(&mut key);
    if let Some(code) = cache.get(&key.0).and_then(|bytes| postcard::from_bytes(bytes).ok()) {
        return Ok(code);
    }
    compile().inspect(|code| cache.put(&key.0, postcard::to_allocvec(code).expect("the code is plain data")))
}

/// The bytes that a value gives to a hasher. The cache makes the digest of them.
#[derive(Default)]
struct Key(Vec<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are used")
    }
}
