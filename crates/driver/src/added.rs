//! Passes that an embedder adds to a pipeline.

use std::fmt;
use std::sync::Arc;

use midge_ir::Function;
use midge_transforms::{Changed, Context, edit};

use crate::pipeline::{self, PASSES, PassId, Phase, Pipeline, UnknownPass};

/// Where in a pipeline an added pass runs. Those at one position run in the order in which they were added.
#[derive(Clone, Copy, Debug)]
pub enum Position<'a> {
    /// Before all the passes of a phase.
    StartOf(Phase),
    /// After all the passes of a phase.
    EndOf(Phase),
    /// After each place where the pipeline has the standard pass of this name.
    After(&'a str),
}

/// A [`Position`] whose pass has been looked up.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Anchor {
    StartOf(Phase),
    EndOf(Phase),
    After(PassId),
}

type Run = dyn Fn(&mut Function, &mut Context) -> Changed + Send + Sync;

#[derive(Clone)]
pub(crate) struct AddedPass {
    pub name: &'static str,
    pub run: Arc<Run>,
}

impl fmt::Debug for AddedPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// One pass of a phase.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    /// With its factor.
    Standard(PassId, u32),
    Added(&'a AddedPass),
}

impl Step<'_> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard(id, _) => PASSES[id].name,
            Self::Added(pass) => pass.name,
        }
    }
}

impl Pipeline {
    /// Adds a pass of your own, which is timed, observed, verified and validated like the others.
    ///
    /// `run` gets each function, those marked `optnone` too, on any thread, and must leave it valid. If it reports a
    /// change, the function is swept and its unreachable code removed. What it does must depend on its arguments
    /// alone, or the output will depend on the threads.
    ///
    /// ```
    /// use midge_driver::{Pipeline, Position};
    /// use midge_transforms::Changed;
    ///
    /// let mut pipeline = Pipeline::default();
    /// pipeline.add(Position::After("simplify"), "count", |function, _| {
    ///     println!("{} instructions", function.all_insts().count());
    ///     Changed::No
    /// })?;
    /// # Ok::<(), midge_driver::UnknownPass>(())
    /// ```
    pub fn add(
        &mut self,
        position: Position,
        name: &'static str,
        run: impl Fn(&mut Function, &mut Context) -> Changed + Send + Sync + 'static,
    ) -> Result<(), UnknownPass> {
        let anchor = match position {
            Position::StartOf(phase) => Anchor::StartOf(phase),
            Position::EndOf(phase) => Anchor::EndOf(phase),
            Position::After(pass) => Anchor::After(pipeline::find(pass)?),
        };
        let run_and_clean = move |function: &mut Function, context: &mut Context| {
            let changed = run(function, context);
            if changed == Changed::Yes {
                edit::prune_unreachable(function, &mut context.analyses);
            }
            changed
        };
        self.added.push((anchor, AddedPass { name, run: Arc::new(run_and_clean) }));
        Ok(())
    }

    /// Calls `run` on each pass of `phase` in turn, until that fails.
    pub(crate) fn try_each_step<E>(
        &self,
        phase: Phase,
        mut run: impl FnMut(Step) -> Result<(), E>,
    ) -> Result<(), E> {
        let added_at = |anchor| {
            self.added.iter().filter(move |&&(own, _)| own == anchor).map(|(_, pass)| Step::Added(pass))
        };
        added_at(Anchor::StartOf(phase)).try_for_each(&mut run)?;
        for (position, &id) in self.phase(phase).iter().enumerate() {
            run(Step::Standard(id, self.factor(position)))?;
            added_at(Anchor::After(id)).try_for_each(&mut run)?;
        }
        added_at(Anchor::EndOf(phase)).try_for_each(run)
    }
}
