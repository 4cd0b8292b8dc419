//! Remarks: what a pass did, or did not do and why, at a place in the source.
//!
//! A pass calls [`Remarks::done`] or [`Remarks::missed`] with a closure that makes the message. Unless someone is
//! listening the closure never runs, so a remark costs one test of a flag. Work that serves only a remark goes in
//! the closure, or behind [`Remarks::are_wanted`]. Remarks never change what a pass does.
//!
//! ```
//! use midge_transforms::Context;
//! use midge_transforms::remark::Outcome;
//!
//! let module = midge_llvm::read(b"define void @f() { ret void }")?;
//! let function = module.functions().next().unwrap();
//! let mut context = Context::new(&module);
//! context.remarks.done(function, function.entry(), || unreachable!("nobody is listening"));
//!
//! context.remarks.listen_to("loop-unroll");
//! context.remarks.missed(function, function.entry(), || format!("not unrolled: it runs {} times", 900));
//! let [remark] = &context.remarks.finish()[..] else { panic!() };
//! assert_eq!((remark.pass, remark.outcome), ("loop-unroll", Outcome::Missed));
//! # Ok::<(), midge_llvm::ReadError>(())
//! ```

mod words;

use std::cell::RefCell;

use midge_ir::{Block, Function, Global, Location, Node, Value};

pub(crate) use words::Words;
pub use words::source_name;

/// One thing that a pass has to say.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Remark {
    /// The name of the pass.
    pub pass: &'static str,
    /// Whether the pass did what it speaks of.
    pub outcome: Outcome,
    /// The function that the pass was working on.
    pub function: Global,
    /// The place in the source, and then each call through which it was inlined. Empty without debug information.
    pub frames: Vec<Frame>,
    /// What happened and why, in lower case and without a full stop.
    pub message: String,
}

/// Whether an optimisation was made.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Outcome {
    /// It was.
    Done,
    /// It was considered, and not made.
    Missed,
}

/// A place in the source. Unlike a [`Location`], it outlives its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Frame {
    /// The lexical block or subprogram, which names the file.
    pub scope: Node,
    /// The line, or zero for none.
    pub line: u32,
    /// The column, or zero for none.
    pub column: u16,
}

/// What a remark is about. An instruction or a block can be passed wherever one of these is wanted.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// An instruction.
    Inst(Value),
    /// A block, or the loop that it heads.
    Block(Block),
}

impl From<Value> for Subject {
    fn from(inst: Value) -> Self {
        Self::Inst(inst)
    }
}

impl From<Block> for Subject {
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}

impl Subject {
    fn location(self, function: &Function) -> Option<Location> {
        let on_a_line =
            |inst| function.notes(inst).location.expand().filter(|&at| function.locations[at].line != 0);
        match self {
            Self::Inst(inst) => on_a_line(inst),
            Self::Block(block) => {
                let loop_start = |latch| function.loop_hints[function.loop_id(latch)?].range.first().copied();
                let stated = function.predecessors(block).find_map(loop_start);
                stated.or_else(|| function.insts(block).find_map(on_a_line))
            }
        }
    }
}

/// The remarks of the pass that is running.
#[derive(Default)]
pub struct Remarks {
    /// The pass's name, if its remarks are wanted.
    pass: Option<&'static str>,
    made: RefCell<Vec<Remark>>,
}

impl Remarks {
    /// Whether anyone is listening.
    #[inline]
    pub fn are_wanted(&self) -> bool {
        self.pass.is_some()
    }

    /// Says what is being done to `subject`, which must still be in `function`.
    #[inline]
    pub fn done(&self, function: &Function, subject: impl Into<Subject>, message: impl FnOnce() -> String) {
        if let Some(pass) = self.pass {
            self.add(pass, Outcome::Done, function, subject.into(), message());
        }
    }

    /// Says what was not done to `subject`, and why.
    #[inline]
    pub fn missed(&self, function: &Function, subject: impl Into<Subject>, message: impl FnOnce() -> String) {
        if let Some(pass) = self.pass {
            self.add(pass, Outcome::Missed, function, subject.into(), message());
        }
    }

    #[cold]
    fn add(&self, pass: &'static str, outcome: Outcome, function: &Function, at: Subject, message: String) {
        let chain =
            std::iter::successors(at.location(function), |&at| function.locations[at].inlined_at.expand());
        let frames = chain
            .map(|at| function.locations[at])
            .map(|data| Frame { scope: data.scope, line: data.line, column: data.column })
            .collect();
        self.made.borrow_mut().push(Remark { pass, outcome, function: function.global(), frames, message });
    }

    /// Starts to keep remarks, in the name of `pass`.
    pub fn listen_to(&mut self, pass: &'static str) {
        self.pass = Some(pass);
    }

    /// Stops listening, and gives the remarks in the order in which they were made.
    pub fn finish(&mut self) -> Vec<Remark> {
        std::mem::take(self).made.into_inner()
    }
}
