//! Checks that a module's functions do natively what the interpreter says that they may.
//!
//! Each function gets a *step*, which calls it on one row of a table of arguments and reports every number that
//! comes out. What the native step reported is then written as a function that only reports the same, and that must
//! refine the interpreted step. So poison, undef and the payloads of NaNs match whatever the processor made of them.

use std::cell::RefCell;

use fastrand::Rng;
use midge_cranelift::Jit;
use midge_interp::{Coverage, Limits, Program, RefinementOptions, refines};
use midge_ir::*;

const REPORT: &str = "\ndeclare void @report(i64) nounwind willreturn memory(inaccessiblemem: readwrite)\n";

/// What throws C++ exceptions for the generator's `throw` and `external`, and what catches those that leave a step.
const EXCEPTIONS: &str = "
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
@thrown.type = constant [2 x ptr] zeroinitializer
@thrown.calls = global i64 0
define internal void @throw.always() {
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @thrown.type, ptr null)
  unreachable
}
define internal void @throw.in_turn() {
  %before = load i64, ptr @thrown.calls
  %calls = add i64 %before, 1
  store i64 %calls, ptr @thrown.calls
  %throws = trunc i64 %calls to i1
  br i1 %throws, label %throw, label %return
throw:
  call void @throw.always()
  unreachable
return:
  ret void
}
define internal void @catch(ptr %step, i64 %row) personality ptr @__gxx_personality_v0 {
  invoke void %step(i64 %row) to label %return unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr null
  call void @report(i64 -77)
  br label %return
return:
  ret void
}
";

/// What reports the arrays of bytes, which are too long to be taken apart by straight code.
const REPORT_WORDS: &str = "
define internal void @report.words(ptr %words, i64 %count) {
entry:
  br label %next
next:
  %index = phi i64 [ 0, %entry ], [ %following, %next ]
  %address = getelementptr i64, ptr %words, i64 %index
  %word = load i64, ptr %address, align 1
  call void @report(i64 %word)
  %following = add i64 %index, 1
  %is_last = icmp eq i64 %following, %count
  br i1 %is_last, label %done, label %next
done:
  ret void
}
";

const PERSONALITY: &str = "declare i32 @__gxx_personality_v0(...)\n";

/// The bytes behind each pointer that is passed.
const POINTEE_WORDS: u64 = 64;

thread_local! {
    static REPORTED: RefCell<Vec<i64>> = const { RefCell::new(Vec::new()) };
}

pub extern "C" fn report(word: i64) {
    REPORTED.with_borrow_mut(|words| words.push(word));
}

/// Runs each visible function of the module `text` on `rows` sets of arguments.
pub fn check(text: &str, rows: u64, random: &mut Rng) -> Result<Coverage, String> {
    check_with(text, rows, random, in_memory)
}

/// Finds the code of a function, which lasts as long as this does.
pub type Addresses = Box<dyn Fn(Global) -> *const u8>;

pub fn in_memory(module: &Module) -> Result<Addresses, String> {
    let mut jit = Jit::new().unwrap();
    jit.provide("report", report as *const u8);
    jit.define_module(module).map_err(|error| error.to_string())?;
    Ok(Box::new(move |function| jit.code(function).unwrap().address()))
}

/// As [`check`], with the machine code that `compile` makes.
pub fn check_with(
    text: &str,
    rows: u64,
    random: &mut Rng,
    compile: impl FnOnce(&Module) -> Result<Addresses, String>,
) -> Result<Coverage, String> {
    let personality = if text.contains("@__gxx_personality_v0(") { "" } else { PERSONALITY };
    let mut module = crate::read(&format!("{text}{REPORT}{REPORT_WORDS}{personality}{EXCEPTIONS}"));
    let [sink, catch] = ["report", "catch"].map(|name| module.find_global(name.as_bytes()).unwrap());
    let subjects: Vec<_> = module
        .functions()
        .map(Function::global)
        .filter(|&it| !module.globals[it].linkage.is_local())
        .collect();
    define_declarations(&mut module, sink);
    let helpers = Helpers::add(&mut module, sink);
    let steps: Vec<_> =
        subjects.iter().map(|&subject| add_step(&mut module, subject, helpers, rows, random)).collect();
    let code_of = compile(&module)?;

    let trial = close_off(&mut module, sink);
    let mut coverage = Coverage::default();
    for (&subject, step) in subjects.iter().zip(steps) {
        for row in 0..rows as i64 {
            let interpreted = Writer::new(&module, trial).catching(catch, step, row);
            // Only a run without undefined behaviour is safe to repeat natively.
            let silent = Writer::new(&module, trial).finish(None);
            if compare(&module, &interpreted, &silent).is_ok_and(|runs| runs.conclusive == 0) {
                coverage.inconclusive += 1;
                continue;
            }
            // SAFETY: this is the type of `catch`, and its code is alive.
            let run: extern "C" fn(*const u8, i64) = unsafe { std::mem::transmute(code_of(catch)) };
            run(code_of(step), row);
            let native = Writer::new(&module, trial).calling(sink, &REPORTED.take());
            coverage += compare(&module, &interpreted, &native).map_err(|difference| {
                let arguments =
                    module.find_global(format!("{}.rows", module.globals[subject].name).as_bytes());
                let arguments =
                    module.constant_contents(arguments.unwrap()).unwrap().member(&module.types, row as u64);
                let body = midge_llvm::function_to_string(&module, module.body(subject).unwrap());
                format!("{difference}\n{body}\non {arguments:?}")
            })?;
        }
    }
    Ok(coverage)
}

fn compare(module: &Module, before: &Function, after: &Function) -> Result<Coverage, String> {
    let with =
        |trial| move |global| if global == before.global() { Some(trial) } else { module.body(global) };
    let (old, new) = (with(before), with(after));
    let limits = Limits { fuel: 200_000, memory: 1 << 22, depth: 64 };
    let options = RefinementOptions { runs: 1, seed: 0, limits, compare_internal_variables: false };
    refines(Program { module, bodies: &old }, Program { module, bodies: &new }, before.global(), &options)
        .map_err(|counterexample| counterexample.to_string())
}

/// Leaves reports as all that can be seen of `module`, and adds the function that trials are versions of.
fn close_off(module: &mut Module, sink: Global) -> Global {
    for (global, data) in module.globals.iter_mut() {
        if global != sink && !data.is_declaration() {
            data.linkage = Linkage::Internal;
        }
    }
    for body in module.bodies.values_mut().flatten() {
        for inst in body.values() {
            let mut op = *body.op(inst);
            if let Op::Call { callee, operands, .. } = op
                && body
                    .as_global(callee)
                    .is_some_and(|it| module.globals[it].name.bytes().starts_with(b"llvm.mem"))
            {
                body.list_mut(operands)[3] = body.bool(false);
            }
            if let Op::Load { access, .. } | Op::Store { access, .. } | Op::Atomic { access, .. } = &mut op {
                access.volatile = false;
                body.set_op(inst, op);
            }
        }
    }
    let trial = module.declare_function(b"trial", module.plain_signature(Type::VOID, &[]));
    module.define(Writer::new(module, trial).finish(None));
    trial
}

/// Makes each function that is only declared report its arguments and return zero, and each such variable zero. `throw` throws, and
/// so does every other call of `external`. The C++ runtime is left as it is.
fn define_declarations(module: &mut Module, sink: Global) {
    for global in module.globals.keys().filter(|&global| global != sink) {
        if let GlobalKind::Variable { ty, initializer, .. } = &mut module.globals[global].kind {
            initializer.get_or_insert(Constant::zero(*ty));
        }
        let data = &module.globals[global];
        let is_provided =
            ["llvm.", "__cxa_", "__gxx_"].iter().any(|it| data.name.bytes().starts_with(it.as_bytes()));
        if let Some(signature) = data.signature().filter(|_| data.is_declaration() && !is_provided) {
            let (mut writer, result) = (Writer::new(module, global), module.function_type(signature).result);
            if data.name.bytes().starts_with(b"observe") || data.name.bytes() == b"external" {
                writer.body.params().to_vec().into_iter().for_each(|param| writer.report(sink, param));
            }
            let thrower = match data.name.bytes() {
                b"throw" => module.find_global(b"throw.always"),
                b"external" => module.find_global(b"throw.in_turn"),
                _ => None,
            };
            thrower.into_iter().for_each(|thrower| _ = writer.call(thrower, &[]));
            let zero = (result != Type::VOID).then(|| writer.body.zero(result));
            let body = writer.finish(zero);
            module.define(body);
        }
    }
}

/// The functions that every step calls.
#[derive(Clone, Copy)]
struct Helpers {
    /// Takes one reported word.
    sink: Global,
    /// Gives each variable its first value.
    reset: Global,
    /// Reports each variable.
    show: Global,
}

impl Helpers {
    fn add(module: &mut Module, sink: Global) -> Self {
        let [reset, show] = ["variables.reset", "variables.show"]
            .map(|name| module.declare_function(name.as_bytes(), module.plain_signature(Type::VOID, &[])));
        let [mut resetter, mut shower] = [reset, show].map(|global| Writer::new(module, global));
        for (global, data) in module.globals.iter() {
            if let GlobalKind::Variable { initializer: Some(first), constant: false, .. } = &data.kind {
                resetter.assign(global, first);
                let address = shower.body.constant(module.address_of(global));
                shower.report_at(sink, address, first.ty);
            }
        }
        [resetter, shower].map(|writer| writer.finish(None)).into_iter().for_each(|body| module.define(body));
        Self { sink, reset, show }
    }
}

fn add_step(module: &mut Module, subject: Global, helpers: Helpers, rows: u64, random: &mut Rng) -> Global {
    let types = &module.types;
    let params = module.function_type(module.globals[subject].signature().unwrap()).params.to_vec();
    let pointee = types.array(Type::I64, POINTEE_WORDS);
    let row =
        types.tuple(&params.iter().map(|&ty| if ty.is_pointer() { pointee } else { ty }).collect::<Vec<_>>());
    let (name, contents) =
        (module.globals[subject].name.clone(), any_constant(types, types.array(row, rows), random));
    let kind = GlobalKind::Variable {
        ty: contents.ty,
        initializer: Some(contents),
        constant: true,
        externally_initialized: false,
    };
    let table =
        module.globals.push(GlobalData::new(Name::Text(format!("{name}.rows").as_bytes().into()), kind));
    let step = module.declare_function(
        format!("{name}.step").as_bytes(),
        module.plain_signature(Type::VOID, &[Type::I64]),
    );
    let body = Writer::new(module, step).step(subject, table, row, helpers);
    module.define(body);
    step
}

fn any_constant(types: &Types, ty: Type, random: &mut Rng) -> Constant {
    let kind = if let Some(count) = types.member_count(ty) {
        let members = (0..count).map(|index| any_constant(types, types.member(ty, index).unwrap().0, random));
        ConstantKind::Aggregate(members.collect())
    } else if let Some(kind) = ty.float_kind() {
        ConstantKind::Float(any_float(kind, random))
    } else if let Some(width) = ty.int_width() {
        ConstantKind::Int(any_integer(width, random))
    } else {
        ConstantKind::Zero
    };
    Constant { ty, kind }
}

fn any_integer(width: u32, random: &mut Rng) -> Int {
    let noise = (0..width.div_ceil(64)).fold(Int::new(width, 0), |high, _| {
        high.shl(64.min(width - 1)).xor(&Int::new(width, random.u64(..)))
    });
    match random.u8(..8) {
        0 | 1 => Int::signed(width, random.i64(-3..9)),
        2 => Int::least(width, Signedness::Signed).offset(random.i64(-2..2)),
        3 => Int::new(width, 1).shl(random.u32(..width)).offset(random.i64(-1..2)),
        4 => noise.shr(random.u32(..width), Signedness::Signed),
        _ => noise,
    }
}

fn any_float(kind: FloatKind, random: &mut Rng) -> Int {
    let edges = [0.0, 1.0, 0.5, 1.5, 2.5, 1e-40, 1e-310, 4e9, 1e19, 1e30, f64::INFINITY, f64::NAN];
    let magnitude = if random.bool() { edges[random.usize(..edges.len())] } else { random.f64() * 300.0 };
    let number = if random.bool() { magnitude } else { -magnitude };
    let double = eval::Float::from_bits(FloatKind::Double, &Int::new(64, number.to_bits())).unwrap();
    eval::float_cast(Flags::empty(), double, kind).unwrap().unwrap().to_bits()
}

/// Writes a function of one block.
struct Writer<'a> {
    module: &'a Module,
    body: Function,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, global: Global) -> Self {
        let mut body = Function::new(module, global);
        body.create_block();
        Self { module, body }
    }

    fn add(&mut self, op: Op, ty: Type) -> Value {
        self.body.append_op(self.body.entry(), op, ty)
    }

    fn finish(mut self, result: Option<Value>) -> Function {
        self.add(Op::Return { value: result.into() }, Type::VOID);
        self.body
    }

    fn call(&mut self, callee: Global, arguments: &[Value]) -> Value {
        let signature = self.module.globals[callee].signature().unwrap();
        let (callee, operands) =
            (self.body.constant(self.module.address_of(callee)), self.body.create_list(arguments));
        let op = Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature };
        self.add(op, self.module.function_type(signature).result)
    }

    /// A function that calls `callee` on each of `words`.
    fn calling(mut self, callee: Global, words: &[i64]) -> Function {
        for &word in words {
            let word = self.body.int(Type::I64, word);
            self.call(callee, &[word]);
        }
        self.finish(None)
    }

    /// A function that has `catch` run `step` on `row`.
    fn catching(mut self, catch: Global, step: Global, row: i64) -> Function {
        let arguments = [self.body.constant(self.module.address_of(step)), self.body.int(Type::I64, row)];
        self.call(catch, &arguments);
        self.finish(None)
    }

    fn step(
        mut self,
        subject: Global,
        table: Global,
        row: Type,
        Helpers { sink, reset, show }: Helpers,
    ) -> Function {
        let (module, types, access) = (self.module, &self.module.types, Access::plain(Align::BYTE));
        let mut shown = Vec::new();
        self.call(reset, &[]);
        let (base, index) = (self.body.constant(module.address_of(table)), self.body.params()[0].into());
        let (params, scale) = (
            &module.function_type(module.globals[subject].signature().unwrap()).params,
            types.size(row).unwrap() as u32,
        );
        let arguments = params.iter().zip(0..).map(|(param, at)| {
            let (ty, offset) = types.member(row, at).unwrap();
            let address = self.add(
                Op::Address { flags: Flags::empty(), base, index, scale, offset: offset as i32 },
                Type::POINTER,
            );
            if !param.is_pointer() {
                return self.add(Op::Load { address, access }, ty);
            }
            let [count, length] =
                [1, 8 * POINTEE_WORDS as i64].map(|number| self.body.int(Type::I64, number));
            let (align, overlap) = (Align::covering(16), Overlap::Forbidden);
            let destination =
                self.add(Op::Alloca { element: ty, count, align, kind: SlotKind::Plain }, Type::POINTER);
            let copy = Op::Copy {
                destination,
                source: address,
                length,
                destination_align: align,
                source_align: Align::BYTE,
                overlap,
            };
            self.add(copy, Type::VOID);
            shown.push(destination);
            destination
        });
        let arguments: Vec<_> = arguments.collect();
        let result = self.call(subject, &arguments);
        self.report(sink, result);
        shown.into_iter().for_each(|address| self.report_at(sink, address, types.array(Type::I8, 32)));
        self.call(show, &[]);
        self.finish(None)
    }

    fn assign(&mut self, variable: Global, value: &Constant) {
        let (address, align) = (self.body.constant(self.module.address_of(variable)), Align::BYTE);
        let op = if value.kind == ConstantKind::Zero {
            let length = self.body.int(Type::I64, self.module.types.size(value.ty).unwrap() as i64);
            Op::Fill { destination: address, byte: self.body.zero(Type::I8), length, align }
        } else {
            Op::Store { address, value: self.body.constant(value.clone()), access: Access::plain(align) }
        };
        self.add(op, Type::VOID);
    }

    /// Reports the value of type `ty` at `address`.
    fn report_at(&mut self, sink: Global, address: Value, ty: Type) {
        let (types, size) = (&self.module.types, self.module.types.size(ty).unwrap());
        if size > 0 && size.is_multiple_of(8) && ty == types.array(Type::I8, size) {
            let count = self.body.int(Type::I64, size as i64 / 8);
            self.call(self.module.find_global(b"report.words").unwrap(), &[address, count]);
        } else {
            let contents = self.add(Op::Load { address, access: Access::plain(Align::BYTE) }, ty);
            self.report(sink, contents);
        }
    }

    /// Reports all the numbers in `value`, 64 bits at a time. Addresses differ from run to run.
    fn report(&mut self, sink: Global, value: Value) {
        let (types, ty) = (&self.module.types, self.body.ty(value));
        for at in 0..types.member_count(ty).unwrap_or(0) {
            let op = match ty.is_vector() {
                true => Op::ExtractElement { vector: value, index: self.body.int(Type::I32, at as i64) },
                false => Op::ExtractValue { aggregate: value, index: at as u32 },
            };
            let member = self.add(op, types.member(ty, at).unwrap().0);
            self.report(sink, member);
        }
        let width = if ty.is_pointer() { 0 } else { types.scalar_bits(ty) };
        for low in (0..width).step_by(64) {
            let mut word = self.add(Op::cast(CastOp::Bitcast, value), Type::int(width));
            let amount = self.body.int(Type::int(width), low.into());
            word = self.add(Op::binary(BinaryOp::LShr, word, amount), Type::int(width));
            if width != 64 {
                word = self
                    .add(Op::cast(if width < 64 { CastOp::ZExt } else { CastOp::Trunc }, word), Type::I64);
            }
            self.call(sink, &[word]);
        }
    }
}
