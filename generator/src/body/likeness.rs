//! Arms that are so much alike that they could be a table, or share their code.

use super::*;

impl Body<'_, '_, '_> {
    /// A switch that only chooses constants: in a line, at random, or with holes and a stray variable.
    pub(super) fn tabular_switch(&mut self) {
        let ty = self.module.counting_type(I8);
        let (count, lowest) = (3 + self.below(7), if self.percent(60) { 0 } else { self.number(ty.width()) });
        let mut value =
            if self.percent(60) { self.bounded(ty, count + 1) } else { self.operand(ty, Trust::Defined) };
        if lowest != 0 {
            value = self.binary("add", &value, &Value::int(ty, lowest.wrapping_sub(1)));
        }
        let types = Vec::from_iter((0..1 + self.below(2)).map(|_| self.module.any_type()));
        let (join, otherwise) = (self.block(&types, 0), self.block(&[], 0));
        let (line, holes) =
            (self.percent(35).then(|| self.module.choices.between(-3, 70)), self.pick(&[0, 0, 25]));
        let mut cases = Vec::new();
        for at in 0..count as i128 {
            if !self.percent(holes) {
                cases.push((at, self.block(&[], 0)));
            }
        }
        let table = cases
            .iter()
            .map(|&(at, arm)| format!("\n    {:#}, {arm}", Value::int(ty, lowest.wrapping_add(at))));
        emit!(self, "switch {value:#}, {otherwise} [{}\n  ]", String::from_iter(table));
        for (at, arm) in cases.into_iter().chain([(-1, otherwise)]) {
            self.enter(arm);
            let results = Vec::from_iter(types.iter().map(|&ty| match line {
                _ if self.percent(if arm == otherwise { 30 } else { 2 }) => self.operand(ty, Trust::Defined),
                Some(slope) if ty.is_int() => Value::int(ty, 1 + slope * at),
                _ => self.constant(ty, Trust::Defined),
            }));
            self.jump(join, &results);
        }
        self.enter(join).iter().for_each(|result| self.observe(result));
    }

    /// A diamond whose arms are written from the same decisions, though one value in them may differ.
    pub(super) fn twin_arms(&mut self) {
        let (condition, ty) = (self.condition(), self.module.int_type());
        let (join, arms) = (self.block(&[], 2), [(); 2].map(|()| self.block(&[], 0)));
        let seeds = [(); 2].map(|()| self.operand_or_constant(ty, Trust::Defined));
        self.branch(&condition, arms.map(|arm| (arm, &[][..])));
        let (start, numbers) = (self.module.choices.clone(), self.module.numbers.len());
        let differ_first = self.percent(50);
        for (arm, seed) in arms.into_iter().zip(seeds) {
            self.enter(arm);
            if differ_first {
                self.observe(&seed);
            }
            self.scope.values.push(seed);
            self.module.numbers.truncate(numbers);
            *self.module.choices = start.clone();
            for _ in 0..1 + self.below(3) {
                match self.below(4) {
                    0 | 1 if self.module.has(Features::MEMORY) => self.access_memory(),
                    2 if self.module.has(Features::CALLS) => self.call_earlier(),
                    _ => self.compute(),
                }
            }
            self.jump(join, &[]);
        }
        self.merge(join);
    }
}
