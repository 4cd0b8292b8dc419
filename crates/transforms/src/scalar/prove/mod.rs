//! Removal of the comparisons, bounds checks and overflow checks that the [prover](midge_analysis::prover) decides.
//!
//! This does the work of LLVM's `correlated-propagation` and `constraint-elimination`. Nothing is edited until the
//! prover has finished. What it has shown of the phis of loops stays on them as [facts](Function::facts), for the passes that
//! follow.
//!
//! Time: O(instructions). Only removes edges and blocks.

mod apply;
mod contracts;
mod remarks;

use midge_analysis::Analyses;
use midge_analysis::prover::{CalleeContracts, Prover};
pub use midge_analysis::prover::{Contract, Explanation, Findings, Inequality, Verdict};
use midge_ir::{Function, Global, SignatureId};

pub use apply::Tally;
pub use contracts::{Contracts, infer_contracts};

use crate::{Callees, Changed, Context};

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if context.remarks.are_wanted() {
        remarks::make(function, context);
    }
    let conclusions = with_prover(function, context, |prover, analyses| prover.conclusions(analyses));
    apply::apply(function, context, conclusions)
}

/// Explains each comparison that a branch of `function` tests, without changing anything.
///
/// ```
/// use midge_transforms::Context;
/// use midge_transforms::prove::{Verdict, explain};
///
/// let module = midge_llvm::read(b"
///     define void @f(i64 %i, i64 %n) {
///       %below = icmp ult i64 %i, %n
///       br i1 %below, label %body, label %out
///     body:
///       %next = add i64 %i, 1
///       %fits = icmp ule i64 %next, %n
///       br i1 %fits, label %out, label %fail
///     fail:
///       unreachable
///     out:
///       ret void
///     }")?;
/// let function = module.functions().next().unwrap();
/// let [below, fits] = &explain(function, &mut Context::new(&module))[..] else { panic!() };
///
/// assert!(matches!(below.verdict, Verdict::Open { .. }));
/// assert_eq!(fits.verdict, Verdict::Decided { holds: true, because: vec![below.check] });
/// # Ok::<(), midge_llvm::ReadError>(())
/// ```
pub fn explain(function: &Function, context: &mut Context) -> Vec<Explanation> {
    with_prover(function, context, |prover, analyses| prover.explain(analyses)).0
}

/// What the prover knows on its way through `function`, without changing anything.
pub fn findings(function: &Function, context: &mut Context) -> Findings {
    with_prover(function, context, |prover, analyses| prover.explain(analyses)).1
}

/// Calls `work` with a prover that has the contracts of the function's callees and the preconditions that its callers satisfy.
fn with_prover<T>(
    function: &Function,
    context: &mut Context,
    work: impl FnOnce(Prover, &mut Analyses) -> T,
) -> T {
    let prover = Prover::new(context.module, function).assuming(&context.contracts.of(function).given);
    work(
        context.callees.as_ref().map_or(prover, |callees| prover.with_callees(callees)),
        &mut context.analyses,
    )
}

impl CalleeContracts for &dyn Callees {
    fn contract(&self, callee: Global) -> Option<(&Contract, SignatureId)> {
        self.get(callee).map(|callee| (&callee.summary.contract, callee.body.signature))
    }
}
