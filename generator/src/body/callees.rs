//! Calls of the module's own functions: direct, through pointers and tables, and recursive.

use super::*;

/// Roughly how many instructions one call of a function may run.
const MAX_COST: usize = 1500;

/// The arguments of one call, and what the caller looks at afterwards.
#[derive(Default)]
struct Passed {
    text: String,
    /// The new slots behind `noalias` parameters.
    lent: Vec<Object>,
    pointers: Vec<Value>,
    output: Option<Object>,
    own_arrays: Vec<Value>,
}

impl Body<'_, '_, '_> {
    /// A function that has been written already, so that no cycle forms, if `calls` of it are not too costly.
    fn earlier_function(&mut self, calls: usize) -> Option<usize> {
        let callee = self.below(self.index + 1);
        let cost = calls * self.frequency * self.module.prototypes[callee].cost;
        (callee != self.index && self.cost + cost <= MAX_COST).then(|| {
            self.cost += cost;
            self.module.prototypes[callee].called = true;
            callee
        })
    }

    fn own_depth(&self) -> Option<Value> {
        self.module.has(Features::RECURSION).then(|| self.params[0].clone())
    }

    pub(super) fn call_earlier(&mut self) {
        match self.earlier_function(1) {
            Some(callee) => self.call_function(callee, self.own_depth(), Vec::new()),
            None => self.compute(),
        }
    }

    /// Calls a function with two objects, and again with them exchanged: what `noalias` says of one call must not
    /// be believed of the other. The second call may be a later trip of a loop.
    pub(super) fn call_both_ways(&mut self) {
        let Some(callee) = self.earlier_function(2) else { return self.compute() };
        let (slots, which) = ([(); 2].map(|()| self.filled_slot()), self.condition());
        let [one, other] = slots.each_ref().map(Value::pointer);
        let [one, other] = [(&one, &other), (&other, &one)]
            .map(|(a, b)| self.temporary_pointer(format_args!("select {which:#}, {a:#}, {b:#}")));
        if self.module.wants(Features::LOOPS, 40) {
            let (exit, header) = (self.block(&[], 0), self.block(&[Type::Pointer, Type::Pointer, BOOL], 0));
            self.jump(header, &[one, other, Value::int(BOOL, 1)]);
            let params = self.enter(header);
            self.scope.values.retain(|value| !params.contains(value));
            self.call_function(callee, self.own_depth(), params[..2].to_vec());
            let exchanged = [params[1].clone(), params[0].clone(), Value::int(BOOL, 0)];
            self.branch(&params[2], [(header, &exchanged), (exit, &[])]);
            self.enter(exit);
        } else {
            self.call_function(callee, self.own_depth(), vec![one.clone(), other.clone()]);
            self.call_function(callee, self.own_depth(), vec![other, one]);
        }
        slots.iter().for_each(|slot| self.reveal(slot));
    }

    /// Goes to `otherwise` if the low bits of the depth have run out, and returns what is left of them if not.
    fn descend(&mut self, otherwise: Label) -> Value {
        self.cost += MAX_COST / 4;
        let depth = self.binary("and", &self.params[0].clone(), &Value::int(I8, 3));
        let deeper = self.compare("ne", &depth, &Value::int(I8, 0));
        self.guard(&deeper, otherwise, &[]);
        self.binary("lshr", &depth, &Value::int(I8, 1))
    }

    fn may_recurse(&self) -> bool {
        self.frequency == 1 && self.cost <= MAX_COST / 4
    }

    /// Calls this function or a later one.
    pub(super) fn recurse(&mut self) {
        if !self.may_recurse() {
            return self.compute();
        }
        let join = self.block(&[], 2);
        let depth = self.descend(join);
        let callee = self.index + self.below(self.module.functions() - self.index);
        self.call_function(callee, Some(depth), Vec::new());
        self.jump(join, &[]);
        self.merge(join);
    }

    /// Returns what this function gives for other arguments, as it is or after one more operation.
    pub(super) fn recurse_last(&mut self) {
        let result = self.module.prototypes[self.index].result;
        if !self.may_recurse() || matches!(result, Some((Type::Pointer, _))) {
            return self.compute();
        }
        let rest = self.block(&[], 0);
        let (depth, index) = (self.descend(rest), self.index);
        let output = self.param_passed(Passing::Output).map(Object::behind);
        let arguments = self.arguments(index, Some(depth), Vec::new(), output);
        let other = result.map(|(ty, trust)| self.operand_or_constant(ty, trust));
        match self.call(result, format_args!("@f{index}({})", arguments.text)).zip(other) {
            Some((value, other)) if value.ty.is_int() && self.percent(50) => {
                let op = self.pick(&["add", "mul", "xor", "sub"]);
                let total = self.binary(op, &other, &value);
                emit!(self, "ret {total:#}");
            }
            Some((value, _)) => emit!(self, "ret {value:#}"),
            None => emit!(self, "ret void"),
        }
        self.enter(rest);
    }

    /// Arguments for `callee`. The `unshared` pointers come first, and go to one parameter each.
    fn arguments(
        &mut self,
        callee: usize,
        mut depth: Option<Value>,
        mut unshared: Vec<Value>,
        output: Option<Object>,
    ) -> Passed {
        let mut made = Passed { output, ..Passed::default() };
        let params = self.module.prototypes[callee].params.clone();
        made.text = list(params.iter().map(|param| {
            let argument = match (param.passing, param.habit) {
                _ if let Some(depth) = depth.take() => depth.text,
                (Passing::Array, _) => self.array_root().text,
                (Passing::OwnArray, _) => made.own_arrays.push_mut(self.own_array_root()).text.clone(),
                (Passing::Output, _) => made
                    .output
                    .get_or_insert_with(|| self.slot(POINTEE_SIZE, Contents::Defined))
                    .address
                    .clone(),
                _ if let Some(pointer) = unshared.pop_if(|_| param.ty == Type::Pointer) => pointer.text,
                (Passing::NoAlias, _) => made.lent.push_mut(self.filled_slot()).address.clone(),
                _ if param.ty == Type::Pointer => {
                    made.pointers.push_mut(self.operand(param.ty, param.trust)).text.clone()
                }
                (_, Habit::Usually(number)) if self.percent(90) => Value::int(param.ty, number).text,
                _ => self.operand_or_constant(param.ty, param.trust).text,
            };
            format!("{param} {argument}")
        }));
        made
    }

    fn call_function(&mut self, callee: usize, depth: Option<Value>, unshared: Vec<Value>) {
        let prototype = self.module.prototypes[callee].clone();
        let arguments = self.arguments(callee, depth, unshared, None);
        let target = self.target(callee);
        let result = self.call(prototype.result, format_args!("{target}({})", arguments.text));
        if let Some(output) = &arguments.output {
            self.move_out(output);
        }
        for array in &arguments.own_arrays {
            let root = self.array_root();
            self.copy_root(&root, array);
        }
        self.scope.objects.extend(arguments.lent);
        arguments.pointers.iter().for_each(|pointer| self.observe(pointer));
        match result {
            Some(result) if prototype.interest == 0 => self.scope.values.retain(|value| *value != result),
            Some(result) if self.percent(prototype.interest) => self.observe(&result),
            _ => {}
        }
    }

    /// What to call for `callee`: its name, or a pointer that may also lead to an earlier function like it.
    fn target(&mut self, callee: usize) -> Value {
        let function = |index| Value::pointer(format_args!("@f{index}"));
        let prototypes = &self.module.prototypes;
        let twin = (0..callee.min(self.index)).find(|&twin| prototypes[twin].is_like(&prototypes[callee]));
        let (one, other) = (function(callee), function(twin.unwrap_or(callee)));
        let table = format!("@table.{callee}.{}", twin.unwrap_or(callee));
        let place = match self.below(if twin.is_some() { 8 } else { 24 }) {
            0 => {
                let slot = self.allocate(Type::Pointer, 8);
                emit!(self, "store {one:#}, {slot:#}");
                slot
            }
            1 | 2 => {
                self.module.define(format!("{table} = internal constant [2 x ptr] [{one:#}, {other:#}]"));
                let index = if self.percent(50) {
                    self.bounded(I64, 1)
                } else {
                    Value::int(I64, self.below(2) as i128)
                };
                self.temporary_pointer(format_args!("getelementptr ptr, ptr {table}, {index:#}"))
            }
            3 => {
                let hook = Value::pointer(table.replace("table", "hook"));
                self.module.define(format!("{hook} = internal global {one:#}"));
                if self.percent(30) {
                    emit!(self, "store {other:#}, {hook:#}");
                }
                hook
            }
            4 if twin.is_some() => {
                let which = self.condition();
                return self.temporary_pointer(format_args!("select {which:#}, {one:#}, {other:#}"));
            }
            _ => return one,
        };
        self.temporary_pointer(format_args!("load ptr, {place:#}"))
    }
}
