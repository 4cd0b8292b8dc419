//! The file of counts, which `docs/profiles.md` lays out: a record for each module, in little-endian words of 64 bits.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

pub(super) const MAGIC: u64 = u64::from_le_bytes(*b"\0midge\r\n");
const VERSION: u64 = 1;

/// The words that start a record.
#[derive(Clone, Copy)]
pub(super) enum Header {
    Magic,
    Version,
    /// The bytes in the whole record.
    Length,
    /// A hash of the descriptions, which a program knows its own record by.
    Key,
    /// The bytes in the descriptions.
    Descriptions,
}

pub(super) const HEADER_WORDS: u64 = 5;

/// How many targets are kept for an indirect call. Each has two words: its identity, and its votes.
pub(super) const TARGETS: u64 = 3;
pub(super) const SITE_WORDS: u64 = 2 * TARGETS;

pub(super) const CHECKSUM_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// The checksum of a record's counts, which a program works out too.
pub(super) fn checksum(words: impl Iterator<Item = u64>) -> u64 {
    words.fold(0, |sum, word| sum.wrapping_mul(CHECKSUM_FACTOR).wrapping_add(word))
}

/// What stands for the function called `name` among the targets of a call.
pub(super) fn identity(name: &[u8]) -> u64 {
    xxh3_64(name)
}

/// What a record says of one function, apart from its counts.
pub(super) struct Description<'a> {
    pub name: &'a [u8],
    pub shape: u64,
    /// The positions of the edges that have counters.
    pub edges: Vec<u32>,
    /// The number of indirect calls.
    pub sites: u32,
}

/// All of a record that comes before its checksum and its `words` of counts, and its key.
pub(super) fn start_of_record<'a>(
    functions: impl Iterator<Item = Description<'a>>,
    words: u64,
) -> (Vec<u8>, u64) {
    let mut text = Vec::new();
    for Description { name, shape, edges, sites } in functions {
        text.extend(shape.to_le_bytes());
        text.extend(
            [name.len() as u32, edges.len() as u32, sites]
                .iter()
                .chain(&edges)
                .flat_map(|it| it.to_le_bytes()),
        );
        text.extend(name);
    }
    let (key, size) = (xxh3_64(&text), text.len() as u64);
    text.resize(text.len().next_multiple_of(8), 0);
    let length = text.len() as u64 + 8 * (HEADER_WORDS + 1 + words);
    ([[MAGIC, VERSION, length, key, size].map(u64::to_le_bytes).as_flattened(), &text].concat(), key)
}

/// Why some bytes are no profile.
#[derive(Debug, thiserror::Error)]
#[error("byte {offset}: {reason}")]
pub struct Damage {
    /// Where the record at fault starts.
    pub offset: usize,
    reason: &'static str,
}

type Word = [u8; 8];

/// The counts of one function in one record.
pub(super) struct Counts<'a> {
    pub description: Description<'a>,
    counters: &'a [Word],
    sites: &'a [Word],
}

impl Counts<'_> {
    /// The edges that have counters, each with its count.
    pub fn edges(&self) -> impl Iterator<Item = (u32, u64)> {
        self.description.edges.iter().copied().zip(self.counters.iter().copied().map(u64::from_le_bytes))
    }

    /// The [identity] of each target of indirect call number `site`, and at least how often it was that one.
    pub fn targets(&self, site: usize) -> impl Iterator<Item = [u64; 2]> {
        let pairs = self.sites.as_chunks().0.iter().skip(site * TARGETS as usize).take(TARGETS as usize);
        pairs.map(|pair| pair.map(u64::from_le_bytes))
    }
}

/// The counts that programs have written.
pub struct Profile<'a> {
    /// Several modules may have a function, and so may several versions of one.
    pub(super) functions: FxHashMap<&'a [u8], Vec<Counts<'a>>>,
}

const CUT_SHORT: &str = "this record is cut short";
const DAMAGED: &str = "this record is damaged";

impl<'a> Profile<'a> {
    /// Reads the contents of a profile, or of several that have been concatenated.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Damage> {
        let (mut profile, mut offset) = (Self { functions: FxHashMap::default() }, 0);
        while offset == 0 || offset < bytes.len() {
            offset += profile.add_record(&bytes[offset..]).map_err(|reason| Damage { offset, reason })?;
        }
        Ok(profile)
    }

    /// Adds the record that starts `bytes`, and gives its length.
    fn add_record(&mut self, bytes: &'a [u8]) -> Result<usize, &'static str> {
        let (words, _) = bytes.as_chunks();
        let header =
            |field: Header| words.get(field as usize).copied().map(u64::from_le_bytes).ok_or(CUT_SHORT);
        if header(Header::Magic) != Ok(MAGIC) {
            return Err("this is not a profile that a program of midge's wrote");
        }
        if header(Header::Version)? != VERSION {
            return Err("this record is of another version of the format: a later midge may read it");
        }
        let (length, size) = (header(Header::Length)? as usize, header(Header::Descriptions)? as usize);
        let body = words.get(..length / 8).ok_or(CUT_SHORT)?.get(HEADER_WORDS as usize..).ok_or(DAMAGED)?;
        let Some((text, [stated, counts @ ..])) = body.split_at_checked(size.div_ceil(8)) else {
            return Err(DAMAGED);
        };
        let text = &text.as_flattened()[..size];
        let sum = checksum(counts.iter().copied().map(u64::from_le_bytes));
        if length % 8 != 0 || xxh3_64(text) != header(Header::Key)? || sum.to_le_bytes() != *stated {
            return Err(DAMAGED);
        }
        self.add_functions(text, counts).ok_or(DAMAGED)?;
        Ok(length)
    }

    fn add_functions(&mut self, mut text: &'a [u8], words: &'a [Word]) -> Option<()> {
        let mut descriptions = Vec::new();
        while !text.is_empty() {
            let shape = u64::from_le_bytes(take(&mut text)?);
            let [length, counters, sites] = [(); 3].map(|()| take(&mut text).map(u32::from_le_bytes));
            let edges =
                (0..counters?).map(|_| take(&mut text).map(u32::from_le_bytes)).collect::<Option<_>>()?;
            descriptions.push(Description {
                name: text.split_off(..length? as usize)?,
                shape,
                edges,
                sites: sites?,
            });
        }
        let (mut all_counters, mut all_sites) =
            words.split_at_checked(descriptions.iter().map(|it| it.edges.len()).sum())?;
        for description in descriptions {
            let counters = all_counters.split_off(..description.edges.len())?;
            let sites = all_sites.split_off(..description.sites as usize * SITE_WORDS as usize)?;
            self.functions.entry(description.name).or_default().push(Counts { description, counters, sites });
        }
        all_sites.is_empty().then_some(())
    }
}

/// Takes the first bytes off `text`.
fn take<const COUNT: usize>(text: &mut &[u8]) -> Option<[u8; COUNT]> {
    text.split_off(..COUNT)?.try_into().ok()
}
