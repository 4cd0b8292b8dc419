//! What coverage and profiling share: the counters themselves, and a writer for the few routines that store them.
//!
//! Those routines are made as IR, so that a program needs no library but C's.

use midge_analysis::intrinsic_name;
use midge_ir::{
    Access, Align, AtomicOp, AtomicOrdering, Attribute, BinaryOp, Block, CallKind, Compound, Constant,
    ConstantKind, Flags, Function, FunctionType, Global, GlobalData, GlobalKind, Int, Linkage, MemoryEffects,
    Module, Moment, Name, Op, Predicate, Signature, SignatureId, Type, Value, eval,
};

use crate::edit;

pub(super) const COUNTER_BYTES: u64 = 8;

/// The access to a counter, which is atomic since threads share it.
pub(super) fn shared() -> Access {
    Access { ordering: Some(AtomicOrdering::Monotonic), ..Access::plain(Align::covering(COUNTER_BYTES)) }
}

/// The address of counter number `index` in the array `counters`.
pub(super) fn counter(function: &mut Function, counters: Global, index: u64) -> Value {
    let kind = ConstantKind::Global { global: counters, offset: (index * COUNTER_BYTES).cast_signed() };
    function.constant(Constant { ty: Type::POINTER, kind })
}

/// The operation that adds `value` to the counter at `address`.
pub(super) fn increment(address: Value, value: Value) -> Op {
    Op::Atomic { op: AtomicOp::Add, address, value, access: shared() }
}

/// Removes from each function and call the attributes that counters would make false: `memory` and `speculatable`.
/// Declarations lose them too, since their definitions may be instrumented in other modules.
pub(super) fn allow_counting(module: &mut Module) {
    let with_effects = |module: &Module, signature: SignatureId| {
        module.edit_function_attributes(signature, |attributes| {
            attributes.memory = MemoryEffects::ANY;
            attributes.flags.remove(Attribute::Speculatable);
        })
    };
    for global in module.globals.keys() {
        let data = &module.globals[global];
        let Some(old) = data.signature().filter(|_| !data.name.bytes().starts_with(b"llvm.")) else {
            continue;
        };
        let new = with_effects(module, old);
        if let GlobalKind::Function { signature, .. } = &mut module.globals[global].kind {
            *signature = new;
        }
    }
    module.edit_bodies(|module, bodies| {
        for function in bodies {
            function.signature = with_effects(module, function.signature);
            for inst in function.values() {
                let mut op = *function.op(inst);
                if let Op::Call { callee, signature, .. } = &mut op
                    && intrinsic_name(module, function, *callee).is_none()
                {
                    *signature = with_effects(module, *signature);
                    function.set_op(inst, op);
                }
            }
        }
    });
}

pub(super) fn variable(contents: Constant) -> GlobalKind {
    let ty = contents.ty;
    GlobalKind::Variable { ty, initializer: Some(contents), constant: false, externally_initialized: false }
}

fn fresh_name(module: &Module, role: &str) -> Vec<u8> {
    let mut names = (0..).map(|number: u32| format!("midge.{role}.{number}").into_bytes());
    names.find(|name| module.find_global(name).is_none()).expect("a module has only so many names")
}

/// Adds an internal variable, which is aligned for counters.
pub(super) fn add_variable(module: &mut Module, role: &str, contents: Constant) -> Global {
    let data = GlobalData::new(Name::Text(fresh_name(module, role).into()), variable(contents));
    let align = Some(Align::covering(COUNTER_BYTES));
    module.globals.push(GlobalData { linkage: Linkage::Internal, dso_local: true, align, ..data })
}

pub(super) fn array(module: &Module, element: Type, members: Vec<Constant>) -> Constant {
    eval::aggregate(&module.types, module.types.array(element, members.len() as u64), members)
}

pub(super) fn bytes(module: &Module, bytes: &[u8]) -> Constant {
    Constant { ty: module.types.array(Type::I8, bytes.len() as u64), kind: ConstantKind::Bytes(bytes.into()) }
}

/// Has `function` run before all of the program's own constructors, or after all of its destructors.
pub(super) fn run_at(module: &mut Module, moment: Moment, function: Global) {
    let list = module.find_global(moment.list()).unwrap_or_else(|| {
        module.globals.push(GlobalData::new(Name::Text(moment.list().into()), GlobalKind::Removed))
    });
    let earlier = module.globals[list].constants().next();
    let mut entries: Vec<_> = (0..).map_while(|index| earlier?.member(&module.types, index)).collect();
    let fields = [Int::new(32, 0).into(), module.address_of(function), Constant::zero(Type::POINTER)];
    let plain = || module.types.tuple(&fields.each_ref().map(|field| field.ty));
    let ty = entries.first().map_or_else(plain, |entry| entry.ty);
    entries.push(Constant { ty, kind: ConstantKind::Aggregate(fields.into()) });
    module.globals[list].kind = variable(array(module, ty, entries));
    module.globals[list].linkage = Linkage::Appending;
}

/// The operation by which `function` calls `callee`, as if that had `signature`.
pub(super) fn call(
    module: &Module,
    function: &mut Function,
    callee: Global,
    signature: SignatureId,
    arguments: &[Value],
) -> Op {
    let (callee, operands) = (function.constant(module.address_of(callee)), function.create_list(arguments));
    Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature }
}

/// Writes the body of a routine, statement by statement. Its variables are stack slots.
pub(super) struct Routine<'a> {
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
        let signature =
            module.edit_function_attributes(module.plain_signature(Type::VOID, &params), |attributes| {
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
        write(&mut routine, params);
        routine.append(Op::Return { value: None.into() }, Type::VOID);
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

    /// `for (at = 0; at < end; at += body(at))`, which gives the last `at`.
    pub fn walk(&mut self, end: Value, body: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let header = self.function.create_block();
        self.function.append_jump(std::mem::replace(&mut self.block, header), header);
        let (at, zero) = (self.function.create_phi(header, Type::I64), self.word(0));
        let has_more = self.compare(Predicate::Ult, at, end);
        let after = self.fork(has_more);
        let step = body(self, at);
        let next = self.binary(BinaryOp::Add, at, step);
        self.function.append_jump(std::mem::replace(&mut self.block, after), header);
        [zero, next].into_iter().for_each(|source| self.function.push_source(at, source));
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
        let (flags, scale) = (Flags::empty(), scale as u32);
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

    pub fn load_element(&mut self, base: Value, index: Value) -> Value {
        let address = self.element(base, index, COUNTER_BYTES);
        self.load(address)
    }

    pub fn store(&mut self, address: Value, value: Value) {
        self.append(Op::Store { address, value, access: shared() }, Type::VOID);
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
