//! Loop-carried load elimination, or predictive commoning (Callahan, Carr and Kennedy, 1990): keeps in a phi what one
//! iteration stores and the next would load again.
//!
//! ```text
//! for i in 1..n { a[i] = a[i − 1] + b[i] }   ⇒   t = a[0]; for i in 1..n { t += b[i]; a[i] = t }
//! ```
//!
//! That takes a store and a load out of the chain that limits the loop's speed, and may leave a sum that the
//! [vectoriser](crate::loop_vectorize) knows.
//!
//! Time: O(instructions), since only innermost loops with few accesses are looked at. Preserves the control flow.

use midge_analysis::{Aliases, Extent, Recurrence};
use midge_ir::{Function, Module, Op, Value};

use super::{Expander, Form, Shape, with_form};
use crate::loops::common::effects::LoopEffects;
use crate::{Changed, Context};

/// The most writes, and the most accesses of any kind, in a loop that is looked at.
const MOST_WRITERS: usize = 4;
const MOST_ACCESSES: usize = 24;

/// A load that reads what a store wrote one iteration earlier.
struct Carry<'a> {
    shape: &'a Shape,
    load: Value,
    address: Recurrence,
    stored: Value,
}

/// Turns such loads into phis.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, aliases) = (context.module, Aliases::new(context.module));
        let inner = form.shapes.iter().filter(|shape| shape.is_innermost());
        let carries: Vec<_> = inner.flat_map(|shape| find(function, module, form, &aliases, shape)).collect();
        for carry in &carries {
            context
                .remarks
                .done(function, carry.load, || "the previous iteration's store replaces a load".into());
            apply(function, module, carry);
        }
        Changed::when(!carries.is_empty())
    })
}

fn find<'a>(
    function: &Function,
    module: &Module,
    form: &Form,
    aliases: &Aliases,
    shape: &'a Shape,
) -> Vec<Carry<'a>> {
    let body = LoopEffects::of(module, function, form, shape);
    if body.writers.len() > MOST_WRITERS || body.accesses.len() > MOST_ACCESSES {
        return Vec::new();
    }
    let (induction, mut carries) = (form.induction(module, function, shape), Vec::new());
    for &store in &body.writers {
        let Op::Store { address, value: stored, access } = *function.op(store) else { continue };
        let is_sure = function.block_of(store).is_some_and(|block| induction.runs_once_an_iteration(block));
        let candidate = |&load: &Value| match *function.op(load) {
            Op::Load { address, access } if access.is_plain() && function.ty(load) == function.ty(stored) => {
                body.is_guaranteed(load).then_some((load, address))
            }
            _ => None,
        };
        if !is_sure || !access.is_plain() || body.accesses.iter().find_map(candidate).is_none() {
            continue;
        }
        let Some(written) = induction.recurrence(function, address) else { continue };
        let size = module.types.store_size(function.ty(stored)).map_or(u128::MAX, u128::from);
        if written.step.as_constant().is_none_or(|step| step.unsigned_abs() < size) {
            continue;
        }
        for (load, address) in body.accesses.iter().filter_map(candidate) {
            let trails = |read: &Recurrence| {
                read.step == written.step && written.lead_over(function, read).as_ref() == Some(&written.step)
            };
            let is_disturbed = |&other: &Value| {
                other != store && aliases.may_clobber(function, other, &Extent::new(function, address, None))
            };
            if let Some(address) = induction.recurrence(function, address).filter(trails)
                && !body.writers.iter().any(is_disturbed)
            {
                carries.push(Carry { shape, load, address, stored });
            }
        }
    }
    carries
}

fn apply(function: &mut Function, module: &Module, &Carry { shape, load, ref address, stored }: &Carry) {
    let (Op::Load { access, .. }, ty) = (*function.op(load), function.ty(load)) else { return };
    let anchor = function.terminator(shape.preheader);
    let address = Expander::new(function, module, anchor).start(address);
    let first = function.insert_op(anchor, Op::Load { address, access }, ty);
    let phi = function.create_phi(shape.header, ty);
    shape.set_sources(function, phi, first, stored);
    function.replace(load, phi);
}
