//! Rules for the pure intrinsics.

use midge_ir::Intrinsic::{self, *};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{Flags, Int, Op, Value};

use super::{Outcome, Rewriter};
use crate::require;

impl Rewriter<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, flags: Flags, [a, b, _]: [Value; 3]) -> Outcome {
        let commutes = matches!(
            intrinsic,
            SMin | SMax | UMin | UMax | SAddOverflow | UAddOverflow | SMulOverflow | UMulOverflow
        );
        if commutes && self.op(a).is_constant() && !self.op(b).is_constant() {
            return self.becomes(Op::intrinsic(intrinsic, &[b, a]).with_flags(flags));
        }
        match intrinsic {
            Expect => self.is(a),
            SMin | SMax | UMin | UMax if a == b => self.is(a),
            SMin | SMax | UMin | UMax => {
                let bound = self.int(b)?;
                if let Op::Intrinsic { intrinsic: inner, arguments: [value, first, _], .. } = self.op(a)
                    && inner == intrinsic
                    && self.int(first).is_some()
                {
                    let tighter = self.emit(Op::intrinsic(intrinsic, &[first, b]), self.ty);
                    return self.becomes(Op::intrinsic(intrinsic, &[value, tighter]));
                }
                let signedness = if matches!(intrinsic, SMin | SMax) { Signed } else { Unsigned };
                let (least, greatest) =
                    (Int::least(bound.width(), signedness), Int::greatest(bound.width(), signedness));
                let (absorbing, neutral) =
                    if matches!(intrinsic, SMin | UMin) { (least, greatest) } else { (greatest, least) };
                require(bound == absorbing || bound == neutral)?;
                self.is(if bound == absorbing { b } else { a })
            }
            Floor | Ceil | FTrunc | Round => self.round(a),
            SAddSaturating | UAddSaturating | SSubSaturating | USubSaturating if self.int(b)?.is_zero() => {
                self.is(a)
            }
            _ => None,
        }
    }
}
