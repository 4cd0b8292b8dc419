//! Functions that were linked together into one piece of executable memory.
//!
//! An image may be mapped anywhere. It reaches what lies outside it through jumps and addresses at its end, and
//! holds the images that it calls. Those are always older, so nothing holds itself.

use std::sync::Arc;

use memmap2::{Mmap, MmapMut};
use rustc_hash::FxHashMap;

use super::Code;
use super::statics::Keeper;
use crate::chunk::{Chunk, Reference, Symbol};
use crate::error::Error;
use crate::x86::{self, Stub};

pub(super) struct Image {
    _memory: Mmap,
    callees: Vec<Arc<Image>>,
    _statics: Keeper,
}

/// What a symbol turns out to be.
pub(super) enum Target {
    /// The function at this position in the image itself.
    Member(usize),
    /// A function in another image.
    Code(Code),
    /// An address that stays valid.
    Fixed(usize),
    Stub(Stub),
}

impl Image {
    /// An image of `chunks`, and the address of each.
    pub fn link(
        chunks: &[&Chunk],
        statics: Keeper,
        resolve: impl Fn(&Symbol, Reference) -> Result<Target, Error>,
    ) -> Result<(Arc<Self>, Vec<usize>), Error> {
        let mut bytes = Vec::new();
        let starts: Vec<_> =
            chunks.iter().map(|chunk| append(&mut bytes, &chunk.bytes, chunk.align)).collect();
        let (mut callees, mut places) = (Vec::new(), FxHashMap::default());
        for (chunk, start) in chunks.iter().zip(&starts) {
            for relocation in &chunk.relocations {
                let key @ (symbol, reference) = (&relocation.symbol, relocation.reference);
                let place = match places.get(&key) {
                    Some(&known) => known,
                    None => *places.entry(key).or_insert(match resolve(symbol, reference)? {
                        Target::Member(position) => starts[position],
                        Target::Stub(stub) => append(&mut bytes, &stub.code(), 1),
                        Target::Code(Code { address, image }) => {
                            callees.push(image);
                            append(&mut bytes, &x86::far_jump(address), 16)
                        }
                        Target::Fixed(address) if reference.is_call() => {
                            append(&mut bytes, &x86::far_jump(address), 16)
                        }
                        Target::Fixed(address) => append(&mut bytes, &address.to_le_bytes(), 8),
                    }),
                };
                if !reference.is_call() {
                    x86::load_address_instead(&mut bytes, start + relocation.offset);
                }
                x86::point_at(&mut bytes, start + relocation.offset, place, relocation.addend);
            }
        }
        let (memory, base) = executable(&bytes, chunks.iter().map(|chunk| chunk.align).fold(16, u64::max))?;
        let addresses = starts.into_iter().map(|start| base + start).collect();
        Ok((Arc::new(Self { _memory: memory, callees, _statics: statics }), addresses))
    }
}

/// Releases a long chain of images in a loop, where dropping each in turn would recurse.
impl Drop for Image {
    fn drop(&mut self) {
        while let Some(callee) = self.callees.pop() {
            if let Some(mut released) = Arc::into_inner(callee) {
                self.callees.append(&mut released.callees);
            }
        }
    }
}

/// Adds `more` to `bytes`, and says where it starts.
pub(super) fn append(bytes: &mut Vec<u8>, more: &[u8], align: u64) -> usize {
    let start = bytes.len().next_multiple_of(align as usize);
    bytes.resize(start, 0);
    bytes.extend_from_slice(more);
    start
}

/// Zeroed memory with room for `size` bytes at some multiple of `align`, and the offset of that room.
pub(super) fn writable(size: usize, align: u64) -> Result<(MmapMut, usize), Error> {
    let memory = MmapMut::map_anon(size + align as usize)?;
    let start = memory.as_ptr().align_offset(align as usize);
    Ok((memory, start))
}

/// A copy of `bytes` that can be run and not written, and its address.
pub(super) fn executable(bytes: &[u8], align: u64) -> Result<(Mmap, usize), Error> {
    let (mut memory, start) = writable(bytes.len(), align)?;
    memory[start..][..bytes.len()].copy_from_slice(bytes);
    let memory = memory.make_exec()?;
    let address = memory.as_ptr().expose_provenance() + start;
    Ok((memory, address))
}
