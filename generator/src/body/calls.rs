//! Calls and exceptions. Calls to external functions are the events by which a run is judged.

use super::*;

impl Body<'_, '_, '_> {
    /// From now on, what is observed goes into the function's result.
    pub(super) fn keep_quiet(&mut self) {
        let digest = self.allocate(I64, 8);
        emit!(self, "store i64 0, {digest:#}");
        self.digest = Some(digest);
    }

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
            ty if let Some(digest) = self.digest.clone() => {
                if ty.is_int() && value.trust == Trust::Defined {
                    let word = self.cast("zext", value, I64, Trust::Defined);
                    let old = self.temporary(I64, Trust::Defined, format_args!("load i64, {digest:#}"));
                    let mixed = self.temporary(I64, Trust::Defined, format_args!("mul {old:#}, 31"));
                    let new = self.temporary(I64, Trust::Defined, format_args!("add {mixed:#}, {word}"));
                    emit!(self, "store {new:#}, {digest:#}");
                }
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
    pub(super) fn call(&mut self, result: Option<(Type, Trust)>, callee: Arguments) -> Option<Value> {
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
