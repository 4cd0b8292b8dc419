//! Control flow that only goes forwards.

use super::*;

/// Whether a switch's default can be taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Otherwise {
    Possible,
    Impossible,
}

impl Body<'_, '_, '_> {
    /// Writes `arm`, which ends by going to `join`, and may do so early.
    fn arm(&mut self, arm: Label, join: Label) {
        self.enter(arm);
        self.scope.exits.push(join);
        if self.percent(30) {
            // The branch may have settled this condition, or only seem to.
            let earlier = self.operand(BOOL, Trust::Defined);
            let number = self.resize(&earlier, I8);
            self.observe(&number);
        }
        self.statements();
        self.jump(join, &[]);
    }

    /// Goes on writing in `join`, and usually observes what arrived there.
    pub(super) fn merge(&mut self, join: Label) {
        for param in self.enter(join) {
            if self.percent(60) {
                self.observe(&param);
            }
        }
    }

    /// A triangle or a diamond, and now and then an arm that nothing reaches.
    pub(super) fn conditional(&mut self) {
        let condition = self.condition();
        let join = self.block(&[], 3);
        let targets = [80, 60].map(|chance| if self.percent(chance) { self.block(&[], 0) } else { join });
        let dead = self.percent(4).then(|| self.block(&[], 0));
        self.branch(&condition, targets.map(|target| (target, &[][..])));
        for arm in targets.into_iter().filter(|&target| target != join).chain(dead) {
            self.arm(arm, join);
        }
        self.merge(join);
    }

    /// Leaves an enclosing statement or the function, under some condition.
    pub(super) fn early_exit(&mut self) {
        let condition = self.condition();
        if let Some(&exit) = self.module.choices.recent(&self.scope.exits, |_| true) {
            return self.guard(&condition, exit, &[]);
        }
        let [exit, rest] = [(); 2].map(|()| self.block(&[], 0));
        self.branch(&condition, [(exit, &[]), (rest, &[])]);
        self.enter(exit);
        match self.below(12) {
            // Only the runs that avoid this count, and the optimiser may rely on that.
            0 => {
                self.statements();
                emit!(self, "unreachable");
            }
            1..6 if self.module.has(Features::EXCEPTIONS) => self.throw(),
            _ => self.leave_function(),
        }
        self.enter(rest);
        if self.module.wants(Features::INTRINSICS, 20) {
            let holds = self.binary("xor", &condition, &Value::int(BOOL, 1));
            self.assume(holds);
        }
    }

    /// A diamond whose arms settle, or nearly settle, where the next branch or switch goes.
    pub(super) fn correlated_branches(&mut self) {
        let condition = self.condition();
        let ty = if self.percent(50) { BOOL } else { self.module.int_type() };
        let join = self.block(&[ty], 2);
        let arms = [(); 2].map(|()| if ty == BOOL && self.percent(30) { join } else { self.block(&[], 0) });
        let itself = [condition.clone()];
        self.branch(&condition, arms.map(|arm| (arm, if arm == join { &itself[..] } else { &[] })));
        for arm in arms.into_iter().filter(|&arm| arm != join) {
            self.enter(arm);
            self.statements();
            let constant = Value::int(ty, self.below(4) as i128);
            let verdict = if self.percent(80) { constant } else { self.operand(ty, Trust::Defined) };
            self.jump(join, &[verdict]);
        }
        let verdict = self.enter(join).swap_remove(0);
        if self.percent(30) {
            self.statements();
        }
        if ty != BOOL && self.module.wants(Features::SWITCHES, 50) {
            return self.switch_on(&verdict);
        }
        let (predicate, constant) = (self.pick(&["eq", "ne", "ult", "sgt"]), self.below(3) as i128);
        let test =
            if ty == BOOL { verdict } else { self.compare(predicate, &verdict, &Value::int(ty, constant)) };
        let (arm, join) = (self.block(&[], 0), self.block(&[], 2));
        self.branch(&test, [(arm, &[]), (join, &[])]);
        self.arm(arm, join);
        self.merge(join);
    }

    /// A short arm whose code is harmless only because of the test before it, and which may hold a second test.
    pub(super) fn guarded_operation(&mut self) {
        let ty = self.module.int_type();
        let [x, y] = [(); 2].map(|()| self.operand(ty, Trust::Defined));
        let (op, predicate, limit, operands) = match self.below(4) {
            0 => ("shl", "ult", ty.width().into(), [y, x.clone()]),
            1 => ("udiv", "ne", 0, [y, x.clone()]),
            _ if self.module.has(Features::FLAGS) => ("sub nuw", "ugt", 1, [x.clone(), Value::int(ty, 2)]),
            _ => ("srem", "sgt", 0, [y, x.clone()]),
        };
        let safe = self.compare(predicate, &x, &Value::int(ty, limit));
        let (join, otherwise) = (self.block(&[ty], 0), [self.operand_or_constant(ty, Trust::Defined)]);
        self.guard(&safe, join, &otherwise);
        if self.module.wants(Features::INTRINSICS, 30) {
            let implied = self.compare("ne", &x, &Value::int(ty, limit));
            self.assume(implied);
        }
        let result = self.binary(op, &operands[0], &operands[1]);
        if self.percent(50) {
            let second = self.compare("slt", &result, &otherwise[0]);
            self.guard(&second, join, &otherwise);
            self.observe(&result);
        }
        self.jump(join, &[result]);
        self.merge(join);
        self.observe(&safe);
    }

    fn assume(&mut self, condition: Value) {
        let call = self.intrinsic_call("void", "assume", &[condition]);
        emit!(self, "{call}");
    }

    /// A pointer that is null on one of two paths, and is used once that has been ruled out.
    pub(super) fn optional_pointer(&mut self) {
        let (condition, null) = (self.condition(), Value::pointer("null"));
        let join = self.block(&[Type::Pointer], 1);
        self.guard(&condition, join, &[null]);
        self.statements();
        let pointer = self.operand(Type::Pointer, Trust::Defined);
        self.jump(join, &[pointer]);
        let pointer = self.enter(join).swap_remove(0);
        self.scope.values.retain(|value| *value != pointer);
        let (absent, end) =
            (define!(self, BOOL, Trust::Defined, "icmp eq {pointer:#}, null"), self.block(&[], 2));
        let present = self.binary("xor", &absent, &Value::int(BOOL, 1));
        self.guard(&present, end, &[]);
        self.observe(&pointer);
        self.scope.values.push(pointer);
        self.statements();
        self.jump(end, &[]);
        self.merge(end);
    }

    pub(super) fn switch(&mut self) {
        let ty = self.module.int_type();
        if self.percent(20) {
            return self.exhaustive_switch(ty);
        }
        let value = if self.percent(60) { self.bounded(ty, 7) } else { self.operand(ty, Trust::Defined) };
        self.switch_on(&value);
    }

    /// A switch with a case for each value that can occur, and a default that cannot be reached.
    fn exhaustive_switch(&mut self, ty: Type) {
        let most = if ty.width() > 2 { 1 + self.below(2) } else { 1 };
        let value = self.bounded(ty, most);
        self.switch_with(
            &value,
            &Vec::from_iter((0..=most).map(|case| Value::int(ty, case as i128))),
            Otherwise::Impossible,
        );
    }

    /// A switch on some small numbers and a few others.
    fn switch_on(&mut self, value: &Value) {
        let mut cases = Vec::new();
        for _ in 0..self.below(7) {
            let number = if self.percent(75) { self.below(8) as i128 } else { self.number(value.ty.width()) };
            let case = Value::int(value.ty, number);
            if !cases.contains(&case) {
                self.relate(value, &case);
                cases.push(case);
            }
        }
        self.switch_with(value, &cases, Otherwise::Possible);
    }

    /// A switch whose cases share arms, go straight to the end, or fall through.
    fn switch_with(&mut self, value: &Value, cases: &[Value], otherwise: Otherwise) {
        let mut targets: Vec<_> = (0..1 + self.below(3)).map(|_| self.block(&[], 1)).collect();
        let join = self.block(&[], 3);
        targets.push(join);
        let mut chosen: Vec<_> = (0..=cases.len()).map(|_| self.pick(&targets)).collect();
        if otherwise == Otherwise::Impossible {
            chosen[0] = self.block(&[], 0);
        }
        chosen.iter().for_each(|&target| self.edge(target, &[]));
        let table: String =
            cases.iter().zip(&chosen[1..]).map(|(case, to)| format!("\n    {case:#}, {to}")).collect();
        emit!(self, "switch {value:#}, {} [{table}\n  ]", chosen[0]);
        if otherwise == Otherwise::Impossible {
            self.enter(chosen[0]);
            emit!(self, "unreachable");
        }
        for pair in targets.windows(2) {
            if self.is_reached(pair[0]) {
                let next = if self.percent(25) { pair[1] } else { join };
                self.arm(pair[0], next);
            }
        }
        self.merge(join);
    }
}
