//! The script of a trial: what the outside world sees of the original's run, and what it does in return.
//!
//! An *event* is a call that cannot be removed, a volatile access, or the end of the run. The original's run
//! appends its events, and each event of the optimised run must refine the next in the script.

use std::fmt;
use std::rc::Rc;

use midge_ir::{Align, MemoryEffects, Name, Region, Touch};
use smallvec::SmallVec;

use super::subject::Exposure;
use super::view::{Route, View, WINDOW};
use super::world::{Shared, Side, World};
use crate::error::{Ending, Result, Stop, stop};
use crate::machine::Machine;
use crate::value::{Datum, Scalar, list};

/// What kind of event it is, in terms that both programs share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Act<'a> {
    Call(&'a Name),
    IndirectCall(u64),
    Volatile { operation: &'static str, size: u64 },
    End(&'static str),
}

impl Act<'_> {
    /// Which accesses a volatile `memcpy` or the like makes is not specified, so it may be split.
    fn may_become(self, other: Self) -> bool {
        matches!(
            (self, other),
            (Self::Volatile { operation: "memcpy" | "memmove" | "memset", .. }, Self::Volatile { .. })
        )
    }
}

/// How a call ends.
#[derive(Clone, Default)]
pub(super) enum Outcome {
    Value(Datum),
    Argument(usize),
    /// It returns a new object of this size and alignment.
    Fresh(u64, Align),
    Throw(SmallVec<[i32; 2]>),
    #[default]
    Halt,
}

/// What the outside world does in a call.
#[derive(Clone, Default)]
pub(super) struct Response {
    /// The arguments that it keeps.
    pub retains: Vec<usize>,
    /// Where it writes, and how many bytes.
    pub writes: Vec<(Route, u64)>,
    /// Whether it overwrites all the public objects that are not reserved.
    pub replaces_memory: bool,
    pub outcome: Outcome,
}

pub(super) struct Event<'a> {
    act: Act<'a>,
    operands: Vec<Datum>,
    /// What was written since the event before.
    output: Vec<(u64, u8)>,
    view: Rc<View>,
    pub response: Response,
}

impl Event<'_> {
    pub fn replaces(&self, shared: Shared) -> bool {
        self.response.replaces_memory && !self.view.reserved.contains(&shared)
    }
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.output.is_empty() {
            let text: Vec<u8> = self.output.iter().map(|&(_, byte)| byte).collect();
            write!(f, "prints \"{}\" and ", text.escape_ascii())?;
        }
        let operands = list(&self.operands);
        match self.act {
            Act::Call(name) => write!(f, "calls @{name}({operands})"),
            Act::IndirectCall(address) => write!(f, "calls {address:#x}({operands})"),
            Act::Volatile { operation, size } => {
                write!(f, "makes a volatile {operation}({operands}) of {size} bytes")
            }
            Act::End(verb) => f.write_str(format!("{verb} {operands}").trim_end()),
        }
    }
}

impl World<'_> {
    fn describe_event(&self, event: &Event) -> String {
        match self.position {
            0 => event.to_string(),
            1 => format!("after 1 event, {event}"),
            count => format!("after {count} events, {event}"),
        }
    }

    /// What the original did next.
    pub(super) fn expected(&self) -> String {
        self.describe_event(&self.script[self.position])
    }
}

impl<'a> Machine<'a> {
    /// Adds an event to the script, or checks it against the script. `look` is asked what the original shows.
    pub(super) fn observe(
        &mut self,
        act: Act<'a>,
        operands: Vec<Datum>,
        arguments: &[Datum],
        look: impl FnOnce(&mut Self) -> Result<View>,
    ) -> Result<()> {
        let output = std::mem::take(&mut self.world_mut().output);
        let mut event = Event { act, operands, output, view: Rc::default(), response: Response::default() };
        let world = self.world();
        if world.side == Side::Before {
            event.view = look(self)?.into();
            self.world_mut().script.push(event);
        } else {
            let expected = &world.script[world.position];
            let operands_match = expected.operands.len() == event.operands.len()
                && expected.operands.iter().zip(&event.operands).all(|(old, new)| old.admits(new));
            if (expected.act != act || !operands_match) && expected.act.may_become(act) {
                return stop(Stop::Inconclusive);
            } else if expected.act != act || expected.output != event.output || !operands_match {
                return stop(Stop::Differs(world.expected(), world.describe_event(&event)));
            }
            self.compare_view(&expected.view.clone(), arguments)?;
        }
        self.world_mut().position += 1;
        Ok(())
    }

    pub(super) fn observe_ending(&mut self, ending: Ending) -> Result<()> {
        let (verb, mut scalars) = match ending {
            Ending::Returned(_) => ("returns", Vec::new()),
            Ending::Unwound => ("unwinds", Vec::new()),
            Ending::Exited(code) => ("exits with", vec![Scalar::new(32, code as u64)]),
            Ending::Aborted => ("aborts", Vec::new()),
            Ending::Halted => ("does not come back", Vec::new()),
        };
        if let Ending::Returned(result) = &ending {
            result.flatten(&mut scalars);
        }
        let results: Vec<Datum> = scalars.into_iter().map(Datum::from).collect();
        self.observe(Act::End(verb), results.clone(), &results, |machine| match ending {
            Ending::Returned(_) | Ending::Unwound => {
                machine.look(&results, |_| WINDOW, Some(Exposure::Internal))
            }
            _ => Ok(View::default()),
        })
    }

    /// Code that has promised not to have `effects` may be removed along with them.
    pub(super) fn check_allowed(&self, effects: MemoryEffects) -> Result<()> {
        let beyond_arguments = effects.with(Region::Arguments, Touch::empty());
        if beyond_arguments & self.promises.effects() == beyond_arguments { Ok(()) } else { self.choose() }
    }

    fn check_side_effect(&self) -> Result<()> {
        self.check_allowed(MemoryEffects::NONE.with(Region::Inaccessible, Touch::WRITE))
    }

    /// Notes a volatile access that has just been made.
    pub fn volatile(&mut self, operation: &'static str, operands: &[Datum], size: u64) -> Result<()> {
        if self.side().is_none() {
            return Ok(());
        }
        self.check_side_effect()?;
        self.observe(Act::Volatile { operation, size }, operands.to_vec(), &[], |_| Ok(View::default()))
    }

    /// How output is cut into calls does not matter, so it is saved up for the next event.
    pub fn note_output(&mut self, stream: u64, text: &[u8]) -> Result<()> {
        self.world_mut().output.extend(text.iter().map(|&byte| (stream, byte)));
        self.check_side_effect()
    }
}
