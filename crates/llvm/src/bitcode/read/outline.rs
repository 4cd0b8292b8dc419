//! Finding the module in a stream, and the blocks in the module, without reading those.

use std::ops::{Range, RangeInclusive};

use super::record::Records;
use super::stream::{Entry, Extent, Stream};
use crate::bitcode::codes::{MAGIC, block, single};
use crate::build::{Result, fault};

/// The versions of LLVM whose bitcode is read.
const VERSIONS: RangeInclusive<u32> = 15..=22;

/// What a module's block holds.
pub struct Outline {
    /// The version of LLVM that wrote it, or the latest if it does not say.
    pub version: u32,
    pub records: Records,
    blocks: Vec<Extent>,
    /// The names of the globals and comdats.
    pub string_table: Box<[u8]>,
}

impl Outline {
    /// Outlines the one module in `stream`, and gives that the abbreviations that the module shares out.
    pub fn new(stream: &mut Stream<'_>) -> Result<Self> {
        let (records, blocks, string_table) = Default::default();
        let mut outline = Self { version: *VERSIONS.end(), records, blocks, string_table };
        let module = outline.read_top_level(stream)?;
        let (mut block, mut operands) = (stream.open(module), Vec::new());
        loop {
            match block.next(&mut operands)? {
                Entry::Record(record) => outline.records.push(record),
                Entry::Block(extent) => outline.blocks.push(extent),
                Entry::End => break,
            }
        }
        outline.blocks(block::INFO).try_for_each(|info| stream.define_shared(info))?;
        Ok(outline)
    }

    fn read_top_level(&mut self, stream: &Stream<'_>) -> Result<Extent> {
        let (mut top, mut operands, mut module) = (stream.top_level(), Vec::new(), None);
        // Archives and sections pad what they hold.
        while !top.rest().iter().all(|byte| matches!(byte, 0 | b'\n')) {
            let at = top.position();
            let several = || fault(at, "this holds several modules; split it with `llvm-modextract`");
            if top.rest().starts_with(MAGIC) {
                return Err(several());
            }
            let Entry::Block(extent) = top.next(&mut operands)? else {
                return Err(fault(at, "a block should start here"));
            };
            match extent.kind {
                block::IDENTIFICATION => self.identify(&stream.records(extent)?)?,
                block::MODULE if module.replace(extent).is_some() => return Err(several()),
                block::STRING_TABLE => {
                    let mut table = stream.open(extent);
                    if table
                        .next_record(&mut operands)?
                        .is_some_and(|record| record.code == single::STRING_TABLE)
                    {
                        self.string_table = table.blob.into();
                    }
                }
                _ => {}
            }
        }
        module.ok_or_else(|| fault(top.position(), "this holds no module; the file may have been cut short"))
    }

    fn identify(&mut self, records: &Records) -> Result<()> {
        for mut record in records.iter() {
            if record.code == single::EPOCH && record.next()? != 0 {
                return Err(record.fault("this is of a later epoch of bitcode than LLVM 22's"));
            } else if record.code == single::PRODUCER
                && let Some(version) = llvm_version(&record.text())
            {
                let (oldest, newest) = VERSIONS.into_inner();
                if !VERSIONS.contains(&version) {
                    let message = format!(
                        "LLVM {version} wrote this, and midge reads the bitcode of LLVM {oldest} to {newest}"
                    );
                    return Err(record.fault(message));
                }
                self.version = version;
            }
        }
        Ok(())
    }

    /// The blocks of one kind, in order.
    pub fn blocks(&self, kind: u32) -> impl Iterator<Item = Extent> {
        self.blocks.iter().copied().filter(move |extent| extent.kind == kind)
    }

    /// The block of a kind that a module has at most one of.
    pub fn only_block(&self, kind: u32) -> Result<Option<Extent>> {
        let mut blocks = self.blocks(kind);
        let first = blocks.next();
        blocks
            .next()
            .map_or(Ok(first), |second| Err(fault(second.start, "the module has two blocks of this kind")))
    }

    /// The records of that block, if there is one.
    pub fn records_of(&self, stream: &Stream<'_>, kind: u32) -> Result<Records> {
        self.only_block(kind)?.map_or(Ok(Records::default()), |extent| stream.records(extent))
    }

    /// The bytes at `range` of the string table, if it has them.
    pub fn string(&self, Range { start, end }: Range<u64>) -> Option<&[u8]> {
        self.string_table.get(start.try_into().ok()?..end.try_into().ok()?)
    }
}

/// The major version in a producer's name such as `LLVM22.1.2-rust-1.95.0-stable`.
fn llvm_version(producer: &[u8]) -> Option<u32> {
    str::from_utf8(producer).ok()?.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
}
