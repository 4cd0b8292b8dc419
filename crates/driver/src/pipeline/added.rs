//! Passes that an embedder adds to a pipeline.

use std::fmt;
use std::sync::Arc;

use midge_ir::Function;
use midge_transforms::{Changed, Context, edit};

use super::{PASSES, Phase, Pipeline, UnknownPass};

/// Where in a pipeline an added pass runs. Those at one position run in the order in which they were added.
#[derive(Clone, Copy, Debug)]
pub enum Position<'a> {
    /// Before all the passes of a phase.
    StartOf(Phase),
    /// After all the passes of a phase.
    EndOf(Phase),
    /// After each place where the pipeline has the standard pass of this name, with any option, even if that is skipped.
    After(&'a str),
}

/// A [`Position`] whose pass has been looked up.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Anchor {
    StartOf(Phase),
    EndOf(Phase),
    /// After the pass at this position in [`PASSES`].
    After(usize),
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
            Position::After(name) => Anchor::After(
                PASSES.iter().position(|pass| pass.name == name).ok_or_else(|| UnknownPass(name.into()))?,
            ),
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

    pub(crate) fn has_added(&self) -> bool {
        !self.added.is_empty()
    }

    /// The passes that have been added at `anchor`.
    pub(crate) fn added_at(&self, anchor: Anchor) -> impl Iterator<Item = &AddedPass> {
        self.added.iter().filter(move |&&(own, _)| own == anchor).map(|(_, pass)| pass)
    }
}
