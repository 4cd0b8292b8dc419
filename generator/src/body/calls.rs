//! Calls and exceptions. Calls to external functions are the events by which a run is judged.

use super::*;

/// Roughly how many instructions one call of a function may run.
const MAX_COST: usize = 1500;

impl Body<'_, '_, '_> {
    /// Makes `value` part of the function's behaviour, without disturbing what is known about memory.
    pub(super) fn observe(&mut self, value: &Value) {
        match value.ty {
            Type::Pointer => {
                let byte = define!(self, I8, Trust::Defined, "load i8, {value:#}");
                self.observe(&byte);
            }
            Type::Array(..) | Type::Struct(_) => {
                let member = self.extract_member(value);
                self.observe(&member);
            }
            ty => {
                let name = format!("@observe.{}", ty.suffix());
                self.declare(format!(
                    "void {name}({ty}) nounwind willreturn memory(inaccessiblemem: readwrite)"
                ));
                emit!(self, "call void {name}({value:#})");
            }
        }
    }

    /// Calls or invokes `callee`, which is given with its arguments.
    fn call(&mut self, result: Option<(Type, Trust)>, callee: Arguments) -> Option<Value> {
        let value = result.map(|(ty, trust)| self.fresh(ty, trust));
        let (name, ty) = match &value {
            Some(value) => (format!("{value} = "), value.ty.to_string()),
            None => (String::new(), "void".to_owned()),
        };
        let hint = if self.module.wants(Features::ATTRIBUTES, 8) { " noinline" } else { "" };
        let Some(handler) = self.scope.handler else {
            emit!(self, "{name}call {ty} {callee}{hint}");
            self.scope.values.extend(value.clone());
            return value;
        };
        // The result may reach a phi along the very edge that defines it.
        let passed =
            Vec::from_iter(value.clone().filter(|value| value.trust == Trust::Defined && self.percent(30)));
        let normal = self.block(&Vec::from_iter(passed.iter().map(|value| value.ty)), 0);
        self.edge(handler, &[]);
        self.edge(normal, &passed);
        emit!(self, "{name}invoke {ty} {callee}{hint} to {normal} unwind {handler}");
        let value = self.enter(normal).pop().or(value);
        self.scope.values.extend(value.clone());
        value
    }

    /// Calls a function that may unwind, and may touch any memory that has escaped.
    pub(super) fn call_external(&mut self) {
        let ty = self.module.palette[0];
        let argument = self.operand(ty, Trust::Defined);
        self.declare(format!("noundef {ty} @external({ty})"));
        self.call(Some((ty, Trust::Defined)), format_args!("@external({argument:#})"));
    }

    /// Ends the block with a call that never returns.
    pub(super) fn throw(&mut self) {
        self.declare("void @throw() noreturn");
        self.call(None, format_args!("@throw()"));
        if self.percent(70) { emit!(self, "unreachable") } else { self.leave_function() }
    }

    /// Calls a function that has been written already, so that no cycle forms.
    pub(super) fn call_earlier(&mut self) {
        let callee = self.below(self.index + 1);
        let cost = self.frequency * self.module.prototypes[callee].cost;
        if callee == self.index || self.cost + cost > MAX_COST {
            return self.compute();
        }
        self.cost += cost;
        self.module.prototypes[callee].called = true;
        let depth = self.params[0].clone();
        self.call_function(callee, self.module.has(Features::RECURSION).then_some(depth));
    }

    /// Calls this function or a later one, unless the low bits of the depth have run out.
    pub(super) fn recurse(&mut self) {
        if self.frequency > 1 || self.cost > MAX_COST / 4 {
            return self.compute();
        }
        self.cost += MAX_COST / 4;
        let depth = self.binary("and", &self.params[0].clone(), &Value::int(I8, 3));
        let (deeper, join) = (self.compare("ne", &depth, &Value::int(I8, 0)), self.block(&[], 2));
        self.guard(&deeper, join, &[]);
        let depth = self.binary("lshr", &depth, &Value::int(I8, 1));
        let callee = self.index + self.below(self.module.prototypes.len() - self.index);
        self.call_function(callee, Some(depth));
        self.jump(join, &[]);
        self.merge(join);
    }

    fn call_function(&mut self, callee: usize, mut depth: Option<Value>) {
        let prototype = self.module.prototypes[callee].clone();
        let (mut lent, mut pointers) = (Vec::new(), Vec::new());
        let arguments = list(prototype.params.iter().map(|param| {
            let argument = match depth.take() {
                Some(depth) => depth.text,
                None if param.passing == Passing::NoAlias => {
                    lent.push_mut(self.filled_slot()).address.clone()
                }
                None if param.ty == Type::Pointer => {
                    pointers.push_mut(self.operand(param.ty, param.trust)).text.clone()
                }
                None => self.operand_or_constant(param.ty, param.trust).text,
            };
            format!("{param} {argument}")
        }));
        let mut target = format!("@f{callee}");
        if self.percent(10) {
            let slot = self.allocate(Type::Pointer, 8);
            emit!(self, "store ptr {target}, ptr {slot}");
            target = self
                .temporary(Type::Pointer, Trust::Defined, format_args!("load ptr, ptr {slot}"))
                .to_string();
        }
        let result = self.call(prototype.result, format_args!("{target}({arguments})"));
        self.scope.objects.extend(lent);
        pointers.iter().for_each(|pointer| self.observe(pointer));
        if let Some(result) = result.filter(|_| self.percent(70)) {
            self.observe(&result);
        }
    }

    /// Statements whose calls share a landing pad, which catches the exception or cleans up and resumes.
    pub(super) fn try_region(&mut self) {
        let [join, pad] = [(); 2].map(|()| self.block(&[], 2));
        self.scope.handler = Some(pad);
        self.statements();
        if self.module.wants(Features::CALLS, 70) {
            self.call_earlier();
        }
        if !self.is_reached(pad) || self.percent(30) {
            self.call_external();
        }
        self.jump(join, &[]);

        let params = self.enter(pad);
        let caught = self.percent(60);
        let clause =
            if caught { self.pick(&["catch ptr null", "cleanup catch ptr null"]) } else { "cleanup" };
        let exception =
            self.temporary(I32, Trust::Defined, format_args!("landingpad {{ ptr, i32 }} {clause}"));
        if self.percent(75) {
            params.iter().for_each(|param| self.observe(param));
            self.statements();
            self.reveal_memory();
        }
        if caught {
            self.jump(join, &[])
        } else {
            emit!(self, "resume {{ ptr, i32 }} {exception}")
        }
        self.merge(join);
    }
}
