//! Writing the run-time's routines as IR, so that a program needs no library but C's.

use midge_ir::{
    Align, Attribute, BinaryOp, Block, CastOp, Compound, Constant, Flags, Function, FunctionType, Global,
    Linkage, Module, Name, Op, Predicate, Signature, Type, Value,
};

use super::{COUNTER_BYTES, add_variable, bytes, call, fresh_name, shared};
use crate::edit;

/// Writes the body of a routine, statement by statement. Its variables are stack slots.
pub struct Routine<'a> {
    pub module: &'a mut Module,
    pub function: Function,
    block: Block,
}

impl Routine<'_> {
    /// Adds an internal function without a result, whose statements `write` makes from its parameters.
    pub fn define<const COUNT: usize>(
        module: &mut Module,
        role: &str,
        params: [Type; COUNT],
        write: impl FnOnce(&mut Routine, [Value; COUNT]),
    ) -> Global {
        Self::define_with_result(module, role, Type::VOID, params, |routine, params| {
            write(routine, params);
            None
        })
    }

    /// The same for a function that returns what `write` gives.
    pub fn define_with_result<const COUNT: usize>(
        module: &mut Module,
        role: &str,
        result: Type,
        params: [Type; COUNT],
        write: impl FnOnce(&mut Routine, [Value; COUNT]) -> Option<Value>,
    ) -> Global {
        let signature =
            module.edit_function_attributes(module.plain_signature(result, &params), |attributes| {
                [Attribute::NoInline, Attribute::NoUnwind, Attribute::SkipProfile]
                    .into_iter()
                    .for_each(|flag| attributes.flags.insert(flag));
            });
        let global = module.declare_function(&fresh_name(module, role), signature);
        module.globals[global].linkage = Linkage::Internal;
        let mut function = Function::new(module, global);
        let [entry, block] = [(); 2].map(|()| function.create_block());
        function.append_jump(entry, block);
        let params = std::array::from_fn(|at| function.params()[at]);
        let mut routine = Routine { module, function, block };
        let value = write(&mut routine, params).into();
        routine.append(Op::Return { value }, Type::VOID);
        let Routine { function, .. } = routine;
        module.define(function);
        global
    }

    pub fn append(&mut self, op: Op, ty: Type) -> Value {
        self.function.append_op(self.block, op, ty)
    }

    pub fn word(&mut self, number: u64) -> Value {
        self.function.int(Type::I64, number.cast_signed())
    }

    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.append(Op::binary(op, lhs, rhs), self.function.ty(lhs))
    }

    pub fn compare(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Value {
        self.append(Op::compare(predicate, lhs, rhs), Type::BOOL)
    }

    /// Compares `value` with zero, or with null.
    pub fn test(&mut self, predicate: Predicate, value: Value) -> Value {
        let zero = self.function.zero(self.function.ty(value));
        self.compare(predicate, value, zero)
    }

    /// Branches to two new blocks, goes on in the one where `condition` holds, and gives the other.
    fn fork(&mut self, condition: Value) -> Block {
        let ways @ [if_true, if_false] = [(); 2].map(|()| self.function.create_block());
        self.append(Op::Branch { condition }, Type::VOID);
        ways.into_iter().for_each(|to| self.function.add_edge(self.block, to));
        self.block = if_true;
        if_false
    }

    /// `if (condition) { then }`
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let after = self.fork(condition);
        then(self);
        self.function.append_jump(std::mem::replace(&mut self.block, after), after);
    }

    /// `if (condition) { then; return; }`
    pub fn return_when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let after = self.fork(condition);
        then(self);
        self.append(Op::Return { value: None.into() }, Type::VOID);
        self.block = after;
    }

    /// `if (condition) return value;`
    pub fn return_value_when(&mut self, condition: Value, value: Value) {
        let after = self.fork(condition);
        self.append(Op::Return { value: value.into() }, Type::VOID);
        self.block = after;
    }

    /// `for (at = 0; at < end; at += body(at))`, which gives the last `at`.
    pub fn walk(&mut self, end: Value, body: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let zero = self.word(0);
        self.iterate(zero, Predicate::Ult, end, |routine, at| {
            let step = body(routine, at);
            routine.binary(BinaryOp::Add, at, step)
        })
    }

    /// `for (node = first; node; node = *node)`
    pub fn follow_list(&mut self, first: Value, body: impl FnOnce(&mut Self, Value)) {
        let null = self.function.zero(Type::POINTER);
        self.iterate(first, Predicate::Ne, null, |routine, node| {
            body(routine, node);
            routine.load_pointer(node)
        });
    }

    /// `for (at = first; predicate(at, end); at = body(at))`, which gives the last `at`.
    fn iterate(
        &mut self,
        first: Value,
        predicate: Predicate,
        end: Value,
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let header = self.function.create_block();
        self.function.append_jump(std::mem::replace(&mut self.block, header), header);
        let at = self.function.create_phi(header, self.function.ty(first));
        let has_more = self.compare(predicate, at, end);
        let after = self.fork(has_more);
        let next = body(self, at);
        self.function.append_jump(std::mem::replace(&mut self.block, after), header);
        [first, next].into_iter().for_each(|source| self.function.push_source(at, source));
        at
    }

    /// `for (index = 0; index < count; index++)`
    pub fn repeat(&mut self, count: u64, body: impl FnOnce(&mut Self, Value)) {
        let [count, one] = [count, 1].map(|number| self.word(number));
        self.walk(count, |routine, index| {
            body(routine, index);
            one
        });
    }

    /// The address of a new slot for `count` words.
    pub fn slot(&mut self, count: u64) -> Value {
        let ty = self.module.types.array(Type::I64, count);
        edit::create_slot(&mut self.function, self.module, ty, Align::covering(COUNTER_BYTES))
    }

    pub fn address(&mut self, global: Global) -> Value {
        self.function.constant(self.module.address_of(global))
    }

    /// The address of a new variable.
    pub fn data(&mut self, contents: Constant) -> Value {
        let global = add_variable(self.module, "data", contents);
        self.address(global)
    }

    pub fn string(&mut self, text: &str) -> Value {
        self.data(bytes(self.module, &[text.as_bytes(), &[0]].concat()))
    }

    /// `base + index × scale`
    pub fn element(&mut self, base: Value, index: Value, scale: u64) -> Value {
        let (flags, scale, ty) = (Flags::empty(), scale as u32, self.module.types.index_type(Type::POINTER));
        let index = if ty == Type::I64 { index } else { self.append(Op::cast(CastOp::Trunc, index), ty) };
        self.append(Op::Address { flags, base, index: index.into(), scale, offset: 0 }, Type::POINTER)
    }

    /// The address of the word that is `words` after `base`.
    pub fn field(&mut self, base: Value, words: u64) -> Value {
        let index = self.word(words);
        self.element(base, index, COUNTER_BYTES)
    }

    /// Loads a word that threads may share.
    pub fn load(&mut self, address: Value) -> Value {
        self.append(Op::Load { address, access: shared() }, Type::I64)
    }

    pub fn load_pointer(&mut self, address: Value) -> Value {
        self.append(Op::Load { address, access: shared() }, Type::POINTER)
    }

    pub fn load_element(&mut self, base: Value, index: Value) -> Value {
        let address = self.element(base, index, COUNTER_BYTES);
        self.load(address)
    }

    pub fn store(&mut self, address: Value, value: Value) {
        self.append(Op::Store { address, value, access: shared() }, Type::VOID);
    }

    /// Adds to a word that no other thread writes.
    pub fn add_to(&mut self, address: Value, amount: Value) {
        let so_far = self.load(address);
        let sum = self.binary(BinaryOp::Add, so_far, amount);
        self.store(address, sum);
    }

    /// Calls another routine.
    pub fn call_routine(&mut self, routine: Global, arguments: &[Value]) {
        let signature = self.module.globals[routine].signature().expect("a routine is a function");
        let op = call(self.module, &mut self.function, routine, signature, arguments);
        self.append(op, Type::VOID);
    }

    /// Calls the C library's function `name`, which is variadic if there are any `more` arguments.
    pub fn call(&mut self, name: &str, result: Type, fixed: &[Value], more: &[Value]) -> Value {
        let module = &mut *self.module;
        let params = fixed.iter().map(|&argument| self.function.ty(argument)).collect();
        let ty = module.types.intern(Compound::Function(FunctionType {
            result,
            params,
            variadic: !more.is_empty(),
        }));
        let signature = module.signatures.intern(Signature::plain(ty));
        // A private function of the same name is not the library's.
        if let Some(own) =
            module.find_global(name.as_bytes()).filter(|&it| module.globals[it].linkage.is_local())
        {
            module.globals[own].name = Name::Text(fresh_name(module, name).into());
        }
        let callee = module.find_global(name.as_bytes());
        let callee = callee.unwrap_or_else(|| module.declare_function(name.as_bytes(), signature));
        let op = call(module, &mut self.function, callee, signature, &[fixed, more].concat());
        self.append(op, result)
    }

    /// The value of the environment's `variable`, or else `default`.
    pub fn setting(&mut self, variable: &str, default: &str) -> Value {
        let [variable, default] = [variable, default].map(|text| self.string(text));
        let chosen = self.call("getenv", Type::POINTER, &[variable], &[]);
        let is_chosen = self.test(Predicate::Ne, chosen);
        self.append(Op::select(is_chosen, chosen, default), Type::POINTER)
    }
}
