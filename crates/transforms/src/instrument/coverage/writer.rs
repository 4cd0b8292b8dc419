//! The destructor that writes the counts, built as IR so that a program needs no library but C's.
//!
//! ```c
//! FILE *file = fopen(getenv("MIDGE_COVERAGE") ?: "lcov.info", "a");
//! if (!file) return;
//! setvbuf(file, buffer, _IOFBF, sizeof buffer);
//! for (row = 0; row < ROWS; row++) fprintf(file, formats + rows[row].format, counts[rows[row].counter]);
//! fclose(file);
//! ```
//!
//! The buffer holds everything, so there is one write, and processes that end together do not mix their records.

use midge_ir::{
    Access, Align, AtomicOrdering, BinaryOp, Block, CallKind, Compound, Constant, ConstantKind, Flags,
    Function, FunctionType, Global, GlobalData, GlobalKind, Int, Linkage, Module, Name, Op, Predicate,
    Signature, Type, Value,
};

use super::COUNTER_BYTES;
use super::table::Table;

/// The most digits in a count.
const DIGITS: u64 = 20;
const DESTRUCTORS: &[u8] = b"llvm.global_dtors";

/// Adds the array of counts, whose size [`add`] settles.
pub(super) fn reserve_counts(module: &mut Module) -> Global {
    let counts = add_variable(module, "counts", Constant::zero(Type::I64));
    module.globals[counts].align = Some(Align::covering(COUNTER_BYTES));
    counts
}

/// Sizes `counts` for `table`, and has them written when the program ends.
pub(super) fn add(module: &mut Module, counts: Global, table: &Table) {
    if table.len() == 0 {
        return;
    }
    module.globals[counts].kind = variable(Constant::zero(module.types.array(Type::I64, table.len() as u64)));
    let global =
        module.declare_function(&fresh_name(module, "write"), module.plain_signature(Type::VOID, &[]));
    module.globals[global].linkage = Linkage::Internal;
    let mut function = Function::new(module, global);
    let block = function.create_block();
    let mut writer = Writer { module, function, block };
    writer.build(counts, table);
    let Writer { function, .. } = writer;
    module.define(function);
    add_destructor(module, global);
}

fn variable(contents: Constant) -> GlobalKind {
    let ty = contents.ty;
    GlobalKind::Variable { ty, initializer: Some(contents), constant: false, externally_initialized: false }
}

fn fresh_name(module: &Module, role: &str) -> Vec<u8> {
    let mut names = (0..).map(|number: u32| format!("midge.coverage.{role}.{number}").into_bytes());
    names.find(|name| module.find_global(name).is_none()).expect("a module has only so many names")
}

fn add_variable(module: &mut Module, role: &str, contents: Constant) -> Global {
    let data = GlobalData::new(Name::Text(fresh_name(module, role).into()), variable(contents));
    module.globals.push(GlobalData { linkage: Linkage::Internal, dso_local: true, ..data })
}

fn array(module: &Module, element: Type, members: Vec<Constant>) -> Constant {
    Constant {
        ty: module.types.array(element, members.len() as u64),
        kind: ConstantKind::Aggregate(members.into()),
    }
}

/// Has `function` run after all of the program's own destructors.
fn add_destructor(module: &mut Module, function: Global) {
    let list = module.find_global(DESTRUCTORS).unwrap_or_else(|| {
        module.globals.push(GlobalData::new(Name::Text(DESTRUCTORS.into()), GlobalKind::Removed))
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

struct Writer<'a> {
    module: &'a mut Module,
    function: Function,
    block: Block,
}

impl Writer<'_> {
    fn build(&mut self, counts: Global, table: &Table) {
        let word = self.module.types.index_type(Type::POINTER);
        let number =
            |value: usize| Constant::from(Int::new(self.module.types.scalar_bits(word), value as u64));
        let (mut formats, mut starts, mut counters) = (Vec::new(), Vec::new(), Vec::new());
        for (counter, format) in table.formats() {
            starts.push(number(formats.len()));
            counters.push(number(counter.0 as usize));
            formats.extend(format.into_iter().chain([0]));
        }
        let size = formats.len() as u64 + DIGITS * table.len() as u64;
        let [starts, counters] =
            [starts, counters].map(|rows| self.data("rows", array(self.module, word, rows)));
        let (formats, counts) = (self.text(&formats), self.function.constant(self.module.address_of(counts)));
        let [opened, each, written, end] = [(); 4].map(|()| self.function.create_block());

        let file = self.open();
        let is_open = self.is_not_null(file);
        self.branch(is_open, opened, end);

        self.block = opened;
        let buffer = self.data("buffer", Constant::zero(self.module.types.array(Type::I8, size)));
        let (fully, size) = (self.function.int(Type::I32, 0), self.function.int(word, size.cast_signed()));
        self.call("setvbuf", Type::I32, &[file, buffer, fully, size], &[]);
        self.function.append_jump(opened, each);

        self.block = each;
        let row = self.function.create_phi(each, word);
        let [start, counter] = [starts, counters].map(|rows| self.load(rows, row, word, None));
        let count = self.load(counts, counter, Type::I64, Some(AtomicOrdering::Monotonic));
        let format = self.element(formats, start, Type::I8);
        self.call("fprintf", Type::I32, &[file, format], &[count]);
        let [zero, one, rows] = [0, 1, table.len() as i64].map(|value| self.function.int(word, value));
        let next = self.append(Op::binary(BinaryOp::Add, row, one), word);
        let has_more = self.append(Op::compare(Predicate::Ult, next, rows), Type::BOOL);
        self.branch(has_more, each, written);
        [zero, next].into_iter().for_each(|source| self.function.push_source(row, source));

        self.block = written;
        self.call("fclose", Type::I32, &[file], &[]);
        self.function.append_jump(written, end);
        self.function.append_op(end, Op::Return { value: None.into() }, Type::VOID);
    }

    fn open(&mut self) -> Value {
        let [variable, default, mode] =
            ["MIDGE_COVERAGE\0", "lcov.info\0", "a\0"].map(|text| self.text(text.as_bytes()));
        let chosen = self.call("getenv", Type::POINTER, &[variable], &[]);
        let is_chosen = self.is_not_null(chosen);
        let path = self.append(Op::select(is_chosen, chosen, default), Type::POINTER);
        self.call("fopen", Type::POINTER, &[path, mode], &[])
    }

    fn append(&mut self, op: Op, ty: Type) -> Value {
        self.function.append_op(self.block, op, ty)
    }

    fn is_not_null(&mut self, pointer: Value) -> Value {
        let null = self.function.zero(Type::POINTER);
        self.append(Op::compare(Predicate::Ne, pointer, null), Type::BOOL)
    }

    fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.append(Op::Branch { condition }, Type::VOID);
        [if_true, if_false].into_iter().for_each(|to| self.function.add_edge(self.block, to));
    }

    fn data(&mut self, role: &str, contents: Constant) -> Value {
        let global = add_variable(self.module, role, contents);
        self.function.constant(self.module.address_of(global))
    }

    fn text(&mut self, bytes: &[u8]) -> Value {
        let ty = self.module.types.array(Type::I8, bytes.len() as u64);
        self.data("text", Constant { ty, kind: ConstantKind::Bytes(bytes.into()) })
    }

    fn element(&mut self, base: Value, index: Value, ty: Type) -> Value {
        let scale = self.module.types.scalar_bits(ty) / 8;
        self.append(
            Op::Address { flags: Flags::empty(), base, index: index.into(), scale, offset: 0 },
            Type::POINTER,
        )
    }

    fn load(&mut self, base: Value, index: Value, ty: Type, ordering: Option<AtomicOrdering>) -> Value {
        let align =
            if ordering.is_some() { Align::covering(COUNTER_BYTES) } else { self.module.types.align(ty) };
        let address = self.element(base, index, ty);
        self.append(Op::Load { address, access: Access { ordering, ..Access::plain(align) } }, ty)
    }

    /// Calls the C library's function `name`, which is variadic if there are any `more` arguments.
    fn call(&mut self, name: &str, result: Type, fixed: &[Value], more: &[Value]) -> Value {
        let module = &mut *self.module;
        let params = fixed.iter().map(|&argument| self.function.ty(argument)).collect();
        let ty = module.types.intern(Compound::Function(FunctionType {
            result,
            params,
            variadic: !more.is_empty(),
        }));
        let signature = module.signatures.intern(Signature::plain(ty));
        let known = module.find_global(name.as_bytes());
        // A private function of the same name is not the library's.
        if let Some(own) = known.filter(|&global| module.globals[global].linkage.is_local()) {
            module.globals[own].name = Name::Text(fresh_name(module, name).into());
        }
        let global = module.find_global(name.as_bytes());
        let global = global.unwrap_or_else(|| module.declare_function(name.as_bytes(), signature));
        let callee = self.function.constant(module.address_of(global));
        let operands = self.function.create_list(&[fixed, more].concat());
        self.append(
            Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature },
            result,
        )
    }
}
