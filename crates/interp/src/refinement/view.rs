//! The memory that the outside world can see at one moment.
//!
//! The two runs place their own objects differently, so a view names each piece of memory by how it is reached:
//! from an argument, from a pointer that was kept, from a shared object, or through a pointer in another piece.

use midge_ir::{Align, Type};

use super::subject::Exposure;
use super::world::Shared;
use crate::error::{Problem, Result, Stop, stop};
use crate::machine::Machine;
use crate::memory::{self, Byte, ObjectId, Origin, State};
use crate::value::{Datum, Scalar};

/// How far past a pointer the outside world looks.
pub(super) const WINDOW: u64 = 256;
/// How many pieces of memory may be reached through pointers in others.
const MAX_FOLLOWED: usize = 16;

/// How a piece of memory is reached.
#[derive(Clone, Copy, Debug)]
pub(super) enum Route {
    Argument(usize),
    Retained(usize),
    Shared(Shared),
    Through { piece: usize, offset: usize },
}

#[derive(Default)]
pub(super) struct View {
    pieces: Vec<(Route, Vec<Byte>)>,
    /// The shared objects that are at least this exposed are in view. Those that are not pieces are unchanged.
    exposure: Option<Exposure>,
    /// The shared objects that the outside world has been promised to leave alone.
    pub reserved: Vec<Shared>,
}

/// `None` if the attempt broke a rule, which the outside world would not do.
pub(super) fn if_allowed<T>(attempt: Result<T>) -> Result<Option<T>> {
    match attempt {
        Err(reason) if matches!(*reason, Stop::Inconclusive | Stop::Failed(Problem::Undefined(_))) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl Machine<'_> {
    /// How many bytes there are from `pointer` to the end of its object, up to `limit`.
    pub(super) fn extent(&self, pointer: &Scalar, limit: u64) -> u64 {
        let object =
            self.memory.find(pointer.origin, pointer.word()).filter(|object| object.state != State::Dead);
        object
            .and_then(|object| Some(object.size - object.offset_of(pointer.word(), 0)? as u64))
            .unwrap_or(0)
            .min(limit)
    }

    fn add_piece(&mut self, view: &mut View, route: Route, pointer: &Scalar, limit: u64) -> Result<()> {
        let length = self.extent(pointer, limit);
        let bytes = if_allowed(self.read(pointer, length, Align::BYTE).map(<[Byte]>::to_vec))?;
        view.pieces.extend(bytes.filter(|bytes| !bytes.is_empty()).map(|bytes| (route, bytes)));
        Ok(())
    }

    /// The shared objects that are alive and at least this exposed.
    pub(super) fn shared_objects(&self, exposure: Exposure) -> Vec<(ObjectId, Shared)> {
        let shared =
            self.memory.objects().filter_map(|object| Some((object.id, self.world().share(object)?)));
        shared
            .filter(|&(_, (seen_by, _))| seen_by >= exposure)
            .map(|(id, (_, shared))| (id, shared))
            .collect()
    }

    /// Looks `window(i)` bytes past argument number *i*, and with an `exposure` at all else that is within reach.
    pub(super) fn look(
        &mut self,
        arguments: &[Datum],
        window: impl Fn(usize) -> u64,
        exposure: Option<Exposure>,
    ) -> Result<View> {
        let mut view = View { exposure, ..View::default() };
        for (index, argument) in arguments.iter().enumerate() {
            if let Datum::Scalar(pointer) = argument
                && pointer.origin != Origin::NONE
            {
                self.add_piece(&mut view, Route::Argument(index), pointer, window(index))?;
            }
        }
        for (id, shared) in self.shared_objects(exposure.unwrap_or(Exposure::Public)) {
            if self.promises.is_reserved(id) {
                view.reserved.push(shared);
            } else if exposure.is_some() && self.memory[id].written {
                self.burn_bytes(self.memory[id].size)?;
                view.pieces.push((Route::Shared(shared), self.memory[id].bytes.clone()));
            }
        }
        view.reserved.extend(self.memory.dead_inputs().map(|base| Shared::Input { base }));
        if exposure.is_some() {
            for (index, pointer) in self.world().retained.clone().iter().enumerate() {
                self.add_piece(&mut view, Route::Retained(index), pointer, WINDOW)?;
            }
            self.follow_pointers(&mut view)?;
        }
        Ok(view)
    }

    /// Adds the floating objects that the pieces point to, and those that these point to.
    fn follow_pointers(&mut self, view: &mut View) -> Result<()> {
        let (word, mut followed, mut piece) = (self.size_of(Type::POINTER)? as usize, Vec::new(), 0);
        while piece < view.pieces.len() {
            for offset in (0..view.pieces[piece].1.len() / word).map(|index| index * word) {
                let bytes = &view.pieces[piece].1[offset..];
                let object = bytes[0].origin.object();
                if object.floats() && followed.len() < MAX_FOLLOWED && !followed.contains(&object) {
                    followed.push(object);
                    let pointer = memory::decode(self.types(), bytes, Type::POINTER)?;
                    self.add_piece(view, Route::Through { piece, offset }, pointer.scalar(), WINDOW)?;
                }
            }
            piece += 1;
        }
        Ok(())
    }

    /// The pointer at the start of a route that does not lead through memory.
    pub(super) fn follow(&mut self, route: Route, arguments: &[Datum]) -> Result<Scalar> {
        match route {
            Route::Argument(index) => Ok(arguments[index].scalar().clone()),
            Route::Retained(index) => Ok(self.world().retained[index].clone()),
            Route::Shared(shared) => self.shared_object(shared).map(|id| self.pointer_to(id, Type::POINTER)),
            Route::Through { .. } => unreachable!("this route needs the pieces before it"),
        }
    }

    /// Up to `limit` bytes at `pointer`, whatever has been promised about them.
    fn peek(&mut self, pointer: &Scalar, limit: usize) -> Result<Vec<Byte>> {
        let length = self.extent(pointer, limit as u64) as usize;
        let Some(object) = self.memory.find(pointer.origin, pointer.word()).filter(|_| length > 0) else {
            return Ok(Vec::new());
        };
        let (id, offset) = (object.id, (pointer.word() - object.base) as usize);
        self.make_live(id)?;
        Ok(self.memory[id].bytes[offset..offset + length].to_vec())
    }

    /// Checks that this run's memory refines what the original's showed.
    pub(super) fn compare_view(&mut self, view: &View, arguments: &[Datum]) -> Result<()> {
        let (word, mut found) = (self.size_of(Type::POINTER)? as usize, Vec::<Vec<Byte>>::new());
        for (route, expected) in &view.pieces {
            let pointer = match *route {
                Route::Through { piece, offset } => match found[piece].get(offset..offset + word) {
                    Some(bytes) => memory::decode(self.types(), bytes, Type::POINTER)?.scalar().clone(),
                    None => return stop(Stop::Inconclusive),
                },
                route => self.follow(route, arguments)?,
            };
            found.push(self.peek(&pointer, expected.len())?);
            self.compare_piece(view, *route, expected, &found[found.len() - 1])?;
        }
        for (id, shared) in view.exposure.map_or(Vec::new(), |exposure| self.shared_objects(exposure)) {
            let is_piece = view
                .pieces
                .iter()
                .any(|(route, _)| matches!(*route, Route::Shared(other) if other == shared));
            if self.memory[id].written && !is_piece && !view.reserved.contains(&shared) {
                let found = self.memory[id].bytes.clone();
                self.memory.reset(id);
                self.make_live(id)?;
                let untouched = std::mem::replace(&mut self.memory[id].bytes, found);
                self.memory[id].written = true;
                self.compare_piece(view, Route::Shared(shared), &untouched, &self.memory[id].bytes)?;
            }
        }
        Ok(())
    }

    fn compare_piece(&self, view: &View, route: Route, expected: &[Byte], found: &[Byte]) -> Result<()> {
        let poison = Byte::loose(crate::value::Quality::Poison);
        // Where an object ends is not observable, unless nothing of it is left.
        let found_at = |at: usize| found.get(at).copied().or(found.is_empty().then_some(poison));
        let differs =
            |at: usize| found_at(at).filter(|&byte| !expected[at].admits(byte)).map(|byte| (at, byte));
        let Some((at, byte)) = (0..expected.len()).find_map(differs) else { return Ok(()) };
        let (event, place) = (self.world().expected(), self.describe_route(view, route));
        let outcome = |byte: Byte| format!("{event}, when byte {at} of {place} is {}", byte.to_scalar());
        stop(Stop::Differs(outcome(expected[at]), outcome(byte)))
    }

    fn describe_route(&self, view: &View, route: Route) -> String {
        match route {
            Route::Argument(index) => format!("what operand {index} points to"),
            Route::Retained(index) => format!("what escaped pointer {index} points to"),
            Route::Shared(shared) => self.world().describe(shared),
            Route::Through { piece, offset } => {
                format!(
                    "the target of the pointer at byte {offset} of {}",
                    self.describe_route(view, view.pieces[piece].0)
                )
            }
        }
    }
}
