//! The loop passes, and what they share.
//!
//! A loop pass runs inside [`with_form`], and works in three steps, so that it needs no analysis to be updated:
//!
//! 1. It picks likely loops among [`Form::shapes`], and [closes](Form::close) them if it may copy them.
//! 2. It plans, with [`Form::induction`] and [`Hints`], for loops of which none lies in another.
//! 3. It edits, with an [`Expander`] and [`RegionCopy`](crate::region::RegionCopy). The analyses are then out of date,
//!    but editing a closed loop and its preheader leaves the [`Shape`] and the plan of any disjoint loop right.

mod common;
pub mod deletion;
pub mod idiom;
pub mod indvars;
pub mod irce;
pub mod licm;
pub mod load_elim;
pub mod peel;
pub mod reduce;
pub mod rotate;
pub mod unroll;
pub mod unswitch;

pub use crate::utils::expand::Expander;
pub use common::form::{Exit, Form, FormCache, Shape, with_form};
pub use common::hints::{Hints, Transformation};
