//! The bytes that one run leaves for the next: items that each have a section and a key, and a checksum.

use std::io::{self, Write};
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Digest, combine, digest};

/// The optimised functions of an earlier run on some version of a module, and those of this run.
///
/// A function is reused if it and all that it depended on are unchanged, however the module's numbers have shifted. The
/// output is the same as without a cache, but observers and statistics see no passes run on such a function.
///
/// ```
/// use std::sync::Arc;
/// use midge_driver::{Cache, Optimizer, Options};
///
/// let mut saved = Vec::new();
/// for (answer, reused) in [(41, 0), (42, 2)] {
///     let text = format!("define i32 @same() {{ ret i32 0 }} define i32 @edited() {{ ret i32 {answer} }}");
///     let mut module = midge_llvm::read(text.as_bytes())?;
///     let cache = Arc::new(Cache::new(b"my compiler 1.0", std::mem::take(&mut saved)));
///     let statistics = Optimizer::new(Options::default()).with_cache(cache.clone()).optimize(&mut module)?;
///     assert_eq!(statistics.results_reused, reused);
///     cache.save(&mut saved)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Cache {
    pub(super) identity: Digest,
    earlier: Box<dyn Deref<Target = [u8]> + Send + Sync>,
    index: FxHashMap<Label, Item>,
    /// What this run has added or replaced.
    made: Mutex<FxHashMap<Label, Vec<u8>>>,
}

#[derive(Clone, Copy)]
pub(super) enum Section {
    /// What each interned handle is, under its digest.
    Definitions,
    /// What a task asked, under a digest of what it started from.
    Transcripts,
    /// What it made, under the same.
    Results,
    /// What a back end made, under a digest of what it was given.
    MachineCode,
}

/// A section and a key.
type Label = (u8, Digest);

/// An item of the earlier run.
struct Item {
    bytes: Range<usize>,
    /// How many runs have not used it, this one included.
    age: AtomicU8,
}

/// For how many saves an unused item is kept, in case an edit is undone.
const OLDEST: u8 = 3;

impl Cache {
    /// A cache of what an `earlier` one [saved](Self::save). Bytes that are damaged, or are anything else, count as none.
    ///
    /// Nothing is reused unless `identity` is the same as it was. It must tell apart the builds of your program, and any
    /// settings of an inlining policy or of added passes.
    pub fn new(identity: &[u8], earlier: impl Deref<Target = [u8]> + Send + Sync + 'static) -> Self {
        let index = index(&earlier).unwrap_or_default();
        Self { identity: digest(identity), earlier: Box::new(earlier), index, made: Mutex::default() }
    }

    /// Whether anything has been made that this did not start with.
    pub fn has_changed(&self) -> bool {
        !self.made().is_empty()
    }

    /// Writes what this run has used or made, and what the last few did.
    pub fn save(&self, out: &mut impl Write) -> io::Result<()> {
        let (made, mut checksum) = (self.made(), Xxh3Default::new());
        let earlier = self
            .index
            .iter()
            .map(|(label, item)| (label, item.age.load(Relaxed), &self.earlier[item.bytes.clone()]));
        let kept = earlier.filter(|&(label, age, _)| age <= OLDEST && !made.contains_key(label));
        let mut items: Vec<_> =
            made.iter().map(|(label, bytes)| (label, 0, &bytes[..])).chain(kept).collect();
        items.sort_unstable_by_key(|&(label, ..)| label);
        for (&(section, key), age, bytes) in items {
            for part in [&[section, age][..], &key.to_le_bytes(), &(bytes.len() as u64).to_le_bytes(), bytes]
            {
                checksum.update(part);
                out.write_all(part)?;
            }
        }
        out.write_all(&checksum.digest128().to_le_bytes())
    }

    /// The machine code that was [kept](Self::keep_machine_code) for `input`, if any.
    pub fn machine_code(&self, input: &[u8]) -> Option<&[u8]> {
        let key = combine(&[self.identity, digest(input)]);
        self.get(Section::MachineCode, key).inspect(|_| self.keep(Section::MachineCode, key))
    }

    /// Keeps the `code` that a back end made for the next run. `input` must hold all that the code depends on.
    pub fn keep_machine_code(&self, input: &[u8], code: Vec<u8>) {
        self.put(Section::MachineCode, combine(&[self.identity, digest(input)]), code);
    }

    /// An item of the earlier run.
    pub(super) fn get(&self, section: Section, key: Digest) -> Option<&[u8]> {
        Some(&self.earlier[self.index.get(&(section as u8, key))?.bytes.clone()])
    }

    /// Keeps an item of the earlier run for the next.
    pub(super) fn keep(&self, section: Section, key: Digest) {
        self.index[&(section as u8, key)].age.store(0, Relaxed);
    }

    pub(super) fn put(&self, section: Section, key: Digest, bytes: Vec<u8>) {
        if self.get(section, key) == Some(&bytes) {
            self.keep(section, key);
        } else {
            self.made().insert((section as u8, key), bytes);
        }
    }

    fn made(&self) -> MutexGuard<'_, FxHashMap<Label, Vec<u8>>> {
        self.made.lock().expect("nothing panics under the lock")
    }
}

/// Where each item is in `saved`, if that is sound.
fn index(saved: &[u8]) -> Option<FxHashMap<Label, Item>> {
    let (items, checksum) = saved.split_last_chunk()?;
    if digest(items) != Digest::from_le_bytes(*checksum) {
        return None;
    }
    let (mut index, mut rest) = (FxHashMap::default(), items);
    while let Some((&[section, age], after)) = rest.split_first_chunk() {
        let (key, after) = after.split_first_chunk()?;
        let (length, after) = after.split_first_chunk()?;
        rest = after.get(u64::from_le_bytes(*length) as usize..)?;
        let bytes = items.len() - after.len()..items.len() - rest.len();
        index.insert(
            (section, Digest::from_le_bytes(*key)),
            Item { bytes, age: age.saturating_add(1).into() },
        );
    }
    Some(index)
}
