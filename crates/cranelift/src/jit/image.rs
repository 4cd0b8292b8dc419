//! Functions that were linked together into one piece of executable memory.
//!
//! An image may be mapped anywhere, and reaches what lies outside it through jumps and addresses at its end. The system's unwinder,
//! a debugger and a collector know its functions for as long as it lives.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::debugger::{self, Symbols};
use super::host::FrameRegistry;
use super::member::Member;
use super::memory::{Executable, Pages, append};
use super::roots::{self, Roots};
use super::statics::Keeper;
use crate::chunk::{Chunk, Constants, Reference, Relocation, Routine, Symbol};
use crate::error::Error;
use crate::target::Target;
use crate::unwind::{Referent, frame_table};

pub(super) struct Image {
    /// These come first, so that they are dropped before the memory.
    _frames: RegisteredFrames,
    _symbols: debugger::Registration,
    _roots: roots::Registration,
    _memory: Executable,
    _statics: Keeper,
}

/// What an image becomes part of.
pub(super) struct Surroundings<'a> {
    pub target: &'a dyn Target,
    pub pages: &'a mut Pages,
    pub statics: Keeper,
    pub frames: FrameRegistry,
    pub roots: &'a Roots,
    pub resolve: &'a dyn Fn(&Symbol, Reference) -> Result<Definition, Error>,
    /// The address of a variable, for a debugger.
    pub variable: &'a dyn Fn(midge_ir::Global) -> Option<usize>,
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
    /// An address that stays valid for as long as the image's code can run.
    Fixed(usize),
}

impl Image {
    /// An image of `members`, and the address of each.
    pub fn link(members: &[Arc<Member>], surroundings: Surroundings) -> Result<(Self, Vec<usize>), Error> {
        let Surroundings { target, pages, statics, frames: [register, deregister], roots, resolve, variable } =
            surroundings;
        let functions: Vec<&Routine> = members.iter().map(|member| &member.routine).collect();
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
        let code_size = bytes.len();
        let places = stubs.iter().zip(&starts[functions.len()..]).map(|((stub, _), &at)| ((*stub, true), at));
        let mut linker = Linker { target, bytes, starts: &starts, places: places.collect(), resolve };
        routines.iter().zip(&starts).try_for_each(|(routine, &start)| linker.fill(&routine.code, start))?;
        routines
            .iter()
            .zip(&starts)
            .for_each(|(routine, &start)| linker.add_constants(&routine.constants, start));
        let frames = linker.add_frames(&routines)?;

        let memory =
            pages.executable(&linker.bytes, routines.iter().map(|it| it.code.align).fold(16, u64::max))?;
        let base = memory.address;
        let addresses: Vec<_> = starts[..members.len()].iter().map(|start| base + start).collect();
        let symbols = Symbols {
            code: base..base + code_size,
            frames: (base + frames.start, &linker.bytes[frames.clone()]),
            functions: members.iter().map(|member| &**member).zip(addresses.iter().copied()).collect(),
            variable,
        };
        // SAFETY: the table is complete, and is deregistered before it is unmapped.
        unsafe { register(std::ptr::with_exposed_provenance(base + frames.start)) };
        let image = Self {
            _frames: RegisteredFrames { table: base + frames.start, deregister },
            _symbols: debugger::Registration::new(symbols.file(target)),
            _roots: roots.register(addresses.iter().copied().zip(members)),
            _memory: memory,
            _statics: statics,
        };
        Ok((image, addresses))
    }
}

/// An image while its holes are filled.
struct Linker<'a> {
    target: &'a dyn Target,
    bytes: Vec<u8>,
    starts: &'a [usize],
    /// For a symbol and whether it is called, the code to call or else the word that holds its address.
    places: FxHashMap<(&'a Symbol, bool), usize>,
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
        if self.bytes.len().next_multiple_of(16) >= self.target.largest_image() {
            return Err(Error::Target("so much code at once in the JIT".into()));
        }
        let place = match (self.resolve)(symbol, reference)? {
            Definition::Member(position) => self.starts[position],
            Definition::Fixed(address) if reference.is_call() => {
                append(&mut self.bytes, &self.target.far_jump(address), 16)
            }
            Definition::Fixed(address) => append(&mut self.bytes, &address.to_le_bytes(), 8),
        };
        Ok(*self.places.entry(key).or_insert(place))
    }

    /// Adds the unwind tables of `routines`, and says where that of their frames is.
    fn add_frames(&mut self, routines: &[&'a Routine]) -> Result<std::ops::Range<usize>, Error> {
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
        Ok(start..start + table.len())
    }
}
