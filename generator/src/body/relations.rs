//! Comparisons whose outcome nearly follows from what is known: off by one, in the other signedness, or unless
//! something wraps. A prover that is a little too eager gets one of them wrong.

use super::expressions::{NO_WRAP, PREDICATES};
use super::*;

impl Body<'_, '_, '_> {
    /// Notes that an optimiser may know something of how `a` and `b` are ordered.
    pub(super) fn relate(&mut self, a: &Value, b: &Value) {
        if a.ty.is_int() && a.ty != BOOL {
            self.scope.related.push((a.clone(), b.clone()));
        }
    }

    /// Observes a comparison of related values.
    pub(super) fn probe(&mut self) {
        let trust = self.module.trust_for(BOOL);
        let outcome = self.near_consequence(trust);
        self.observe(&outcome);
    }

    /// A defined condition to branch on.
    pub(super) fn condition(&mut self) -> Value {
        match self.below(10) {
            0..5 if self.module.has(Features::RELATIONS) => self.near_consequence(Trust::Defined),
            5 => self.operand(BOOL, Trust::Defined),
            6 => {
                let [a, b] = [(); 2].map(|()| self.near_consequence(Trust::Defined));
                match self.below(4) {
                    0 => self.binary("and", &a, &b),
                    1 => self.binary("or", &a, &b),
                    2 => self.select(&a, &b, &Value::int(BOOL, 0)),
                    _ => self.select(&a, &Value::int(BOOL, 1), &b),
                }
            }
            _ => self.expression(BOOL, Trust::Defined),
        }
    }

    fn near_consequence(&mut self, trust: Trust) -> Value {
        let Some((mut a, mut b)) = self.related_pair(trust) else {
            let ty = self.module.int_type();
            return self.comparison(ty, trust);
        };
        match self.below(8) {
            0 | 1 => a = self.nudge(&a, trust),
            2 => b = self.nudge(&b, trust),
            3 => (a, b) = (self.nudge(&a, trust), self.nudge(&b, trust)),
            4 => {
                let ty = self.module.int_type();
                (a, b) = (self.resize(&a, ty), self.resize(&b, ty));
            }
            5 => {
                let flags = self.flags(trust, NO_WRAP);
                (a, b) = (self.flagged("sub", flags, &a, &b), Value::int(a.ty, self.pick(&[-1, 0, 1])));
            }
            _ => {}
        }
        let predicate = self.pick(PREDICATES);
        self.compare(predicate, &a, &b)
    }

    /// Two values that are related directly, or through a third.
    fn related_pair(&mut self, trust: Trust) -> Option<(Value, Value)> {
        let usable = |(a, b): &(Value, Value)| a.trust.max(b.trust) <= trust;
        let (choices, related) = (&mut *self.module.choices, &self.scope.related);
        let (a, b) = choices.recent(related, usable)?;
        let (a, b) = if choices.percent(50) { (a, b) } else { (b, a) };
        let onward = choices.recent(related, |pair| usable(pair) && (pair.0 == *b || pair.1 == *b));
        let far =
            onward.map(|(c, d)| if c == b { d } else { c }).filter(|&far| far != a && choices.percent(50));
        Some((a.clone(), far.unwrap_or(b).clone()))
    }

    /// A value close to `value`, or ordered with it in some cases.
    fn nudge(&mut self, value: &Value, trust: Trust) -> Value {
        let small = Value::int(value.ty, self.pick(&[1, 1, -1, -1, 2, -2]));
        let flags = self.flags(trust, NO_WRAP);
        match self.below(8) {
            0 => {
                let op = self.pick(&["lshr", "ashr", "shl"]);
                self.binary(op, value, &Value::int(value.ty, 1))
            }
            1 => {
                let (op, other) = (self.pick(&["and", "or", "add", "sub"]), self.operand(value.ty, trust));
                self.binary(op, value, &other)
            }
            2 => self.flagged("sub", flags, value, &small),
            _ => self.flagged("add", flags, value, &small),
        }
    }
}
