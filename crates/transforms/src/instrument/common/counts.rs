//! The counters of a running program, which must be exact however many threads it has.
//!
//! Atomic additions make a program over ten times as slow. So on Linux each thread counts in an array of its own, and the arrays
//! are added up at exit. A function asks for its thread's array once, by a call that passes may merge and hoist:
//!
//! ```c
//! struct array { struct array *next; void *owner; long counts[WORDS]; } first;
//! _Thread_local struct array *own;
//!
//! struct array *find(void) {
//!     if (!is_loaded) return &first;          // an `ifunc` is resolved before there are thread-local variables
//!     if (!own) claim();
//!     return own;
//! }
//!
//! void claim(void) {
//!     own = &first;                           // until another is found, and if none can be made
//!     for (struct array *it = &first; it; it = it->next) {
//!         compare_and_swap(&it->owner, NULL, &own);
//!         if (it->owner == &own) { own = it; return; }
//!         if (!it->next) compare_and_swap(&it->next, NULL, mmap(...));
//!     }
//! }
//! ```
//!
//! No two live threads have `own` at one address. The C library reuses that memory, so a new thread takes over the array of one
//! that has ended, and nothing need run when a thread ends. The first thread calls no library, and none calls `malloc`, which may be
//! instrumented itself.

use midge_ir::Predicate::{Eq, Ne};
use midge_ir::{
    AtomicOp, AtomicOrdering, Attribute, BinaryOp, CastOp, Constant, Flags, Function, Global, Int,
    MemoryEffects, Module, Moment, Op, TlsModel, Type, Value,
};

use super::{COUNTER_BYTES, Routine, add_variable, call, run_at, shared, variable};
use crate::edit;

/// The words before an array's counters: the next array, and the owner.
const HEADER_WORDS: u64 = 2;

/// `PROT_READ | PROT_WRITE`, and `MAP_PRIVATE | MAP_ANONYMOUS`.
const PROTECTION: i64 = 3;
const MAPPING: i64 = 0x22;

/// Whether `module` is for 64-bit little-endian Linux on x86-64 or AArch64, whose C library the routines know.
pub fn is_for_known_linux(module: &Module) -> bool {
    let is_known = (module.triple_has("x86_64")
        || module.triple_has("aarch64") && !module.triple_has("aarch64_"))
        && module.triple_has("linux");
    (is_known || module.triple.as_deref().unwrap_or_default().is_empty())
        && module.types.index_type(Type::POINTER) == Type::I64
}

/// A module's counters.
#[derive(Clone, Copy)]
pub struct Counts {
    first: Global,
    sharing: Sharing,
}

#[derive(Clone, Copy)]
enum Sharing {
    /// All threads add to the first array.
    Atomic,
    /// `find` gives a thread's array, and the variable `size` holds its bytes.
    PerThread { find: Global, size: Global },
}

impl Counts {
    /// Adds the variables and routines. There is no room for counters until [`Self::set_length`].
    pub fn new(module: &mut Module, role: &str) -> Self {
        let first = add_variable(module, &format!("{role}.counts"), Constant::zero(Type::I64));
        if !is_for_known_linux(module) {
            return Self { first, sharing: Sharing::Atomic };
        }
        let name = |part| format!("{role}.{part}");
        let [size, is_loaded] =
            ["size", "loaded"].map(|part| add_variable(module, &name(part), Constant::zero(Type::I64)));
        let own = add_variable(module, &name("own"), Constant::zero(Type::POINTER));
        module.globals[own].thread_local = Some(TlsModel::GeneralDynamic);
        let load = Routine::define(module, &name("load"), [], |routine, []| {
            let (is_loaded, one) = (routine.address(is_loaded), routine.word(1));
            routine.store(is_loaded, one);
        });
        run_at(module, Moment::Start, load);
        let claim =
            Routine::define(module, &name("claim"), [], |routine, []| claim(routine, [first, own, size]));
        let find = Routine::define_with_result(module, &name("find"), Type::POINTER, [], |routine, []| {
            Some(find(routine, [first, own, is_loaded], claim))
        });
        Self { first, sharing: Sharing::PerThread { find, size } }
    }

    /// Gives each array room for this many `counters`.
    pub fn set_length(self, module: &mut Module, counters: u64) {
        let words = HEADER_WORDS + counters;
        module.globals[self.first].kind = variable(Constant::zero(module.types.array(Type::I64, words)));
        if let Sharing::PerThread { size, .. } = self.sharing {
            module.globals[size].kind = variable(Int::new(64, words * COUNTER_BYTES).into());
        }
    }

    /// Prepares `function` to count.
    pub fn enter(self, module: &Module, function: &mut Function) -> OwnCounts {
        let (start, sharing) = (edit::first_free_place(function, function.entry()), self.sharing);
        let array = match sharing {
            Sharing::Atomic => function.constant(module.address_of(self.first)),
            Sharing::PerThread { find, .. } => {
                // The program cannot tell when or how often `find` is called.
                let signature =
                    module.edit_function_attributes(module.plain_signature(Type::POINTER, &[]), |it| {
                        it.memory = MemoryEffects::NONE;
                        [Attribute::NoUnwind, Attribute::WillReturn]
                            .into_iter()
                            .for_each(|flag| it.flags.insert(flag));
                    });
                let op = call(module, function, find, signature, &[]);
                function.insert_op(start, op, Type::POINTER)
            }
        };
        OwnCounts { array, start, sharing, index_type: module.types.index_type(Type::POINTER) }
    }

    /// Has `routine` run `body` with the address of the first counter of each array.
    pub fn for_each_array(self, routine: &mut Routine, body: impl FnOnce(&mut Routine, Value)) {
        let first = routine.address(self.first);
        routine.follow_list(first, |routine, array| {
            let counters = routine.field(array, HEADER_WORDS);
            body(routine, counters);
        });
    }
}

/// The array in which one function counts.
#[derive(Clone, Copy)]
pub struct OwnCounts {
    /// Its address. No counter may stand before the instruction that gives this.
    pub array: Value,
    /// The first instruction before which the array is known.
    pub start: Value,
    sharing: Sharing,
    index_type: Type,
}

impl OwnCounts {
    /// Computes the address of counter number `index` before `anchor`.
    pub fn address(self, function: &mut Function, anchor: Value, index: u64) -> Value {
        let index = function.int(self.index_type, (HEADER_WORDS + index).cast_signed()).into();
        let op = Op::Address {
            flags: Flags::empty(),
            base: self.array,
            index,
            scale: COUNTER_BYTES as u32,
            offset: 0,
        };
        function.insert_op(anchor, op, Type::POINTER)
    }

    /// Adds `amount` to counter number `index` before `anchor`.
    pub fn add(self, function: &mut Function, anchor: Value, index: u64, amount: Value) {
        let (address, access) = (self.address(function, anchor, index), shared());
        if let Sharing::Atomic = self.sharing {
            function.insert_op(
                anchor,
                Op::Atomic { op: AtomicOp::Add, address, value: amount, access },
                Type::I64,
            );
        } else {
            let count = function.insert_op(anchor, Op::Load { address, access }, Type::I64);
            let value = function.insert_op(anchor, Op::binary(BinaryOp::Add, count, amount), Type::I64);
            function.insert_op(anchor, Op::Store { address, value, access }, Type::VOID);
        }
    }
}

fn find(routine: &mut Routine, globals: [Global; 3], claim: Global) -> Value {
    let [first, own, is_loaded] = globals.map(|global| routine.address(global));
    let is_loaded = routine.load(is_loaded);
    let is_early = routine.test(Eq, is_loaded);
    routine.return_value_when(is_early, first);
    let array = routine.load_pointer(own);
    let is_known = routine.test(Ne, array);
    routine.return_value_when(is_known, array);
    routine.call_routine(claim, &[]);
    routine.load_pointer(own)
}

fn claim(routine: &mut Routine, globals: [Global; 3]) {
    let [first, own, size] = globals.map(|global| routine.address(global));
    routine.store(own, first);
    routine.follow_list(first, |routine, array| {
        let owner = routine.field(array, 1);
        set_if_null(routine, owner, own);
        let owner = routine.load_pointer(owner);
        let is_own = routine.compare(Eq, owner, own);
        routine.return_when(is_own, |routine| routine.store(own, array));

        let next = routine.load_pointer(array);
        let is_last = routine.test(Eq, next);
        routine.when(is_last, |routine| append_array(routine, array, size));
    });
}

/// Links a new array after `last`, unless another thread does so first.
fn append_array(routine: &mut Routine, last: Value, size: Value) {
    let (anywhere, size, zero) = (routine.function.zero(Type::POINTER), routine.load(size), routine.word(0));
    let [protection, mapping, no_file] =
        [PROTECTION, MAPPING, -1].map(|it| routine.function.int(Type::I32, it));
    let new = routine.call("mmap", Type::POINTER, &[anywhere, size, protection, mapping, no_file, zero], &[]);
    let (number, failure) =
        (routine.append(Op::cast(CastOp::PtrToInt, new), Type::I64), routine.word(u64::MAX));
    let has_failed = routine.compare(Eq, number, failure);
    routine.return_when(has_failed, |_| ());

    set_if_null(routine, last, new);
    let next = routine.load_pointer(last);
    let is_spare = routine.compare(Ne, next, new);
    routine.when(is_spare, |routine| _ = routine.call("munmap", Type::I32, &[new, size], &[]));
}

fn set_if_null(routine: &mut Routine, address: Value, replacement: Value) {
    let (expected, failure) = (routine.function.zero(Type::POINTER), AtomicOrdering::Monotonic);
    let op = Op::CompareExchange { address, expected, replacement, access: shared(), failure, weak: false };
    routine.append(op, routine.module.types.tuple(&[Type::POINTER, Type::BOOL]));
}
