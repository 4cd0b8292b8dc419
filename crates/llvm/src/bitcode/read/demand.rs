//! Reading only the bodies that are needed.
//!
//! A body is read as soon as one that has been read mentions its function. Which bodies those are does not depend on
//! the order in which threads finish.

use std::sync::{Mutex, MutexGuard};

use midge_ir::{Global, Module, Reach, SecondaryMap};

use super::body::{Scratch, Start};
use crate::build::Outcome;
use crate::{ReadError, parallel};

/// The globals that are so far known to be needed.
pub struct Demand(Mutex<Reach>);

impl Demand {
    /// The demand of the module's own roots and of `roots`.
    pub fn new(module: &Module, roots: Vec<Global>) -> Self {
        let mut reach = Reach::new(module);
        roots.into_iter().for_each(|root| reach.add(root));
        while reach.advance(module).is_some() {}
        Self(Mutex::new(reach))
    }

    /// The outcome of each of the `waiting` bodies, of which `read` is given those that are needed.
    pub fn read<'a>(
        &self,
        module: &Module,
        threads: usize,
        waiting: &[&Start<'a>],
        read: impl Fn(&mut Scratch, &Start<'a>) -> Result<Outcome, Box<ReadError>> + Sync,
    ) -> Vec<Result<Outcome, Box<ReadError>>> {
        let (mut needed, mut unreached) = (Vec::new(), SecondaryMap::<Global, Option<usize>>::new());
        for (position, start) in waiting.iter().enumerate() {
            match self.lock().reached().contains(start.global) {
                true => needed.push(position),
                false => unreached[start.global] = Some(position),
            }
        }
        let are_all_needed = needed.len() == waiting.len();
        let found = parallel::explore(threads, needed, |scratch, position| {
            let (outcome, mut further) = (read(scratch, waiting[position]), Vec::new());
            if !are_all_needed && let Ok(Outcome::Done(body)) = &outcome {
                let mut mentioned = Vec::new();
                body.for_each_global(|global| mentioned.push(global));
                let mut reach = self.lock();
                mentioned.into_iter().for_each(|global| reach.add(global));
                further.extend(
                    std::iter::from_fn(|| reach.advance(module)).filter_map(|global| unreached[global]),
                );
            }
            ((position, outcome), further)
        });
        let mut outcomes: Vec<_> = waiting.iter().map(|_| Ok(Outcome::Unreached)).collect();
        found.into_iter().for_each(|(position, outcome)| outcomes[position] = outcome);
        outcomes
    }

    fn lock(&self) -> MutexGuard<'_, Reach> {
        self.0.lock().expect("nothing panics while it holds the lock")
    }
}
