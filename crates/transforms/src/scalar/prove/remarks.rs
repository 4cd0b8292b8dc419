//! The prover's [explanations](super::explain()), as remarks.

use midge_analysis::guards_failure;
use midge_ir::{Function, Op, Value};

use super::{Explanation, Verdict, explain};
use crate::Context;
use crate::remark::Words;

/// How many reasons or values one remark lists.
const MOST_LISTED: usize = 4;

/// Says which tests the prover is about to decide, and which of those that guard a failure it cannot.
#[cold]
pub(super) fn make(function: &Function, context: &mut Context) {
    let words = Words::new(context.module, function);
    let phrase = |value: Value| match *function.op(value) {
        Op::Compare { predicate, lhs, rhs, .. } => format!("`{}`", words.comparison(lhs, predicate, rhs)),
        _ => format!("`{}`", words.value(value)),
    };
    let reason = |&value: &Value| match function.op(value) {
        Op::Compare { .. } if let Some(line) = words.line(value) => {
            format!("the test {} on line {line}", phrase(value))
        }
        Op::Compare { .. } => format!("the test {}", phrase(value)),
        Op::Phi { .. } => format!("what {} can be", phrase(value)),
        _ => format!("how {} is computed", phrase(value)),
    };
    for Explanation { check, verdict } in explain(function, context) {
        match verdict {
            Verdict::Decided { holds, because } => context.remarks.done(function, check, || {
                let because = listed(", from ", because.iter().map(reason));
                format!("proved that {} is always {holds}{because}", phrase(check))
            }),
            Verdict::Open { missing: (lhs, predicate, rhs), stuck_at }
                if function.block_of(check).is_some_and(|block| guards_failure(function, block)) =>
            {
                context.remarks.missed(function, check, || {
                    let stuck_at = listed("; too little is known of ", stuck_at.iter().copied().map(phrase));
                    format!(
                        "kept a check: nothing shows that `{}`{stuck_at}",
                        words.comparison(lhs, predicate, rhs)
                    )
                })
            }
            Verdict::Open { .. } => {}
        }
    }
}

/// The first few `items` after `lead`, or nothing if there are none.
fn listed(lead: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<_> = items.take(MOST_LISTED).collect();
    if items.is_empty() { String::new() } else { format!("{lead}{}", items.join(" and ")) }
}
