//! Improves the machine code that Cranelift has emitted, and finishes it.
//!
//! Cranelift's encoder makes one pass: every jump has a 32-bit offset, tables and constants lie among the instructions,
//! and nothing looks at the code after registers have been allocated. So the bytes are read back into a
//! [listing](listing::Listing), rewritten, and [assembled](assemble) again. No step depends on debug information.
//!
//! Time: O(n log n), for finding the instructions that jumps lead to. The other steps make a fixed number of passes.

mod assemble;
mod duplicates;
mod effects;
mod frame;
mod instruction;
mod layout;
mod listing;
mod liveness;
mod peephole;
mod read;
mod reloads;
mod shrink_wrap;

use midge_ir::Function;

pub(super) use self::assemble::FRAME_SETUP;
use self::frame::Frame;
use crate::target::{Emitted, Finished};
use crate::unit::Unit;

pub(super) fn finish(unit: &Unit, function: &Function, emitted: Emitted) -> Finished {
    let attributes = unit.module.function_attributes(function.signature);
    let mut listing = read::listing(unit, &emitted);
    let mut frame = Frame::extract(&mut listing, &emitted, attributes);
    reloads::remove(&mut listing, &frame);
    if !attributes.prefer_small_code() {
        frame.early_exit = shrink_wrap::extract(&mut listing, &frame);
    }
    peephole::run(&mut listing, &frame);
    duplicates::merge(&mut listing);
    assemble::routine(unit, function, &listing, &frame)
}
