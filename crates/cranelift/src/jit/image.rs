//! Functions that were linked together into one piece of executable memory.
//!
//! An image may be mapped anywhere. It reaches what lies outside it through jumps and addresses at its end, and
//! holds the images that it calls. Those are always older, so nothing holds itself. The system's unwinder knows its
//! frames for as long as it lives.

use std::sync::Arc;

use memmap2::{Mmap, MmapMut};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Code;
use super::host::FrameRegistry;
use super::statics::Keeper;
use crate::chunk::{Chunk, Constants, Reference, Relocation, Routine, Symbol};
use crate::error::Error;
use crate::target::Target;
use crate::unwind::{Referent, frame_table};

pub(super) struct Image {
    /// This comes first, so that it is dropped before the memory.
    _frames: RegisteredFrames,
    _memory: Mmap,
    callees: Vec<Arc<Image>>,
    _statics: Keeper,
}

/// A table of frames that the unwinder knows until this is dropped.
struct RegisteredFrames {
    table: usize,
    deregister: unsafe extern "C" fn(*const u8),
}

impl Drop for RegisteredFrames {
    fn drop(&mut self) {
        // SAFETY: the table was registered once, and is still mapped.
        unsafe { (self.deregister)(std::ptr::with_exposed_provenance(self.table)) }
    }
}

/// What a global or a library's routine turns out to be.
pub(super) enum Definition {
    /// The function at this position in the image itself.
    Member(usize),
    /// A function in another image.
    Code(Code),
    /// An address that stays valid.
    Fixed(usize),
}

impl Image {
    /// An image of `functions`, and the address of each.
    pub fn link(
        target: &dyn Target,
        functions: &[&Routine],
        statics: Keeper,
        [register, deregister]: FrameRegistry,
        resolve: &dyn Fn(&Symbol, Reference) -> Result<Definition, Error>,
    ) -> Result<(Arc<Self>, Vec<usize>), Error> {
        let mut seen = FxHashSet::default();
        let stubs = functions.iter().flat_map(|routine| routine.references()).filter_map(|key| match key.0 {
            Symbol::Stub(stub) if seen.insert(stub) => Some((key.0, stub.routine())),
            _ => None,
        });
        let stubs: Vec<_> = stubs.collect();
        let routines: Vec<_> = functions.iter().copied().chain(stubs.iter().map(|(_, stub)| stub)).collect();

        let mut bytes = Vec::new();
        let starts: Vec<_> =
            routines.iter().map(|it| append(&mut bytes, &it.code.bytes, it.code.align)).collect();
        let places = stubs.iter().zip(&starts[functions.len()..]).map(|((stub, _), &at)| ((*stub, true), at));
        let mut linker =
            Linker { target, bytes, starts: &starts, places: places.collect(), callees: Vec::new(), resolve };
        routines.iter().zip(&starts).try_for_each(|(routine, &start)| linker.fill(&routine.code, start))?;
        routines
            .iter()
            .zip(&starts)
            .for_each(|(routine, &start)| linker.add_constants(&routine.constants, start));
        let frames = linker.add_frames(&routines)?;

        let (memory, base) =
            executable(&linker.bytes, routines.iter().map(|it| it.code.align).fold(16, u64::max))?;
        // SAFETY: the table is complete, and is deregistered before it is unmapped.
        unsafe { register(std::ptr::with_exposed_provenance(base + frames)) };
        let frames = RegisteredFrames { table: base + frames, deregister };
        let image = Self { _frames: frames, _memory: memory, callees: linker.callees, _statics: statics };
        Ok((Arc::new(image), starts[..functions.len()].iter().map(|start| base + start).collect()))
    }
}

/// An image while its holes are filled.
struct Linker<'a> {
    target: &'a dyn Target,
    bytes: Vec<u8>,
    starts: &'a [usize],
    /// For a symbol and whether it is called, the code to call or else the word that holds its address.
    places: FxHashMap<(&'a Symbol, bool), usize>,
    callees: Vec<Arc<Image>>,
    resolve: &'a dyn Fn(&Symbol, Reference) -> Result<Definition, Error>,
}

impl<'a> Linker<'a> {
    fn fill(&mut self, chunk: &'a Chunk, start: usize) -> Result<(), Error> {
        for Relocation { offset, reference, symbol, addend } in &chunk.relocations {
            let place = self.place_of(symbol, *reference)?;
            self.target.point_at(
                &mut self.bytes,
                start + offset,
                *reference,
                place.wrapping_add_signed(*addend as isize),
            );
        }
        Ok(())
    }

    /// Adds the `constants` of the routine that is at `code`.
    fn add_constants(&mut self, constants: &Constants, code: usize) {
        let data = append(&mut self.bytes, &constants.bytes, constants.align);
        for (distances, from, to) in [(&constants.uses, code, data), (&constants.entries, data, code)] {
            for &(offset, addend) in distances {
                let place = to.wrapping_add_signed(addend as isize);
                self.target.point_at(&mut self.bytes, from + offset, Reference::Distance, place);
            }
        }
    }

    fn place_of(&mut self, symbol: &'a Symbol, reference: Reference) -> Result<usize, Error> {
        let key = (symbol, reference.is_call());
        if let Some(&known) = self.places.get(&key) {
            return Ok(known);
        }
        let place = match (self.resolve)(symbol, reference)? {
            Definition::Member(position) => self.starts[position],
            Definition::Code(Code { address, image }) => {
                self.callees.push(image);
                append(&mut self.bytes, &self.target.far_jump(address), 16)
            }
            Definition::Fixed(address) if reference.is_call() => {
                append(&mut self.bytes, &self.target.far_jump(address), 16)
            }
            Definition::Fixed(address) => append(&mut self.bytes, &address.to_le_bytes(), 8),
        };
        Ok(*self.places.entry(key).or_insert(place))
    }

    /// Adds the unwind tables of `routines`, and says where that of their frames starts.
    fn add_frames(&mut self, routines: &[&'a Routine]) -> Result<usize, Error> {
        let (mut table, holes) = frame_table(self.target, routines.iter().copied());
        // An entry of no length ends the table.
        table.extend([0; 4]);
        let start = append(&mut self.bytes, &table, 8);
        for (offset, referent) in holes {
            let place = match referent {
                Referent::Code(at) => self.starts[at],
                Referent::Handlers(at) => {
                    let (_, table) = routines[at].handlers.as_ref().expect("the routine has handlers");
                    let start = append(&mut self.bytes, &table.bytes, table.align);
                    self.fill(table, start).map(|()| start)?
                }
                Referent::Personality(symbol) => self.place_of(symbol, Reference::IndirectDistance)?,
            };
            self.target.point_at(&mut self.bytes, start + offset, Reference::Distance, place);
        }
        Ok(start)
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
    let start = bytes.len().next_multiple_of(align.max(1) as usize);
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
