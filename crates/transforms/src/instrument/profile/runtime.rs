//! The profiling run-time, which is added to each instrumented module as IR.
//!
//! An indirect call keeps its most frequent targets by the algorithm of Misra and Gries (1982). At exit the module locks the
//! file, adds its counts to those of its record there, and writes the record back:
//!
//! ```c
//! int file = open(getenv("MIDGE_PROFILE") ?: "midge.profile", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
//! flock(file, LOCK_EX);
//! off_t place = find_record(file) ?: end;     // and read it into `record`
//! for (the counts of each thread) {
//!     for (i = 0; i < COUNTERS; i++) record.counts[i] += counts[i];
//!     for (each target of each site) vote(record.sites[site], identity(target), votes);
//! }
//! pwrite(file, &record, sizeof record, place);
//! ```
//!
//! A file that holds anything else is left as it is. The child of a `fork` starts again from zero.

use midge_ir::BinaryOp::{Add, Mul, Or, Sub};
use midge_ir::Predicate::{Eq, Ne, Slt, Ult};
use midge_ir::{
    Align, Constant, ConstantKind, EntitySet, Global, Int, Intrinsic, Linkage, Module, Moment, Op, Type,
    Value,
};

use super::file::{CHECKSUM_FACTOR, HEADER_WORDS, Header, MAGIC, SITE_WORDS, TARGETS, identity};
use crate::instrument::common::{COUNTER_BYTES, Counts, Routine, array, bytes, run_at};

/// `O_RDWR | O_CREAT | O_CLOEXEC`, `LOCK_EX` and `SEEK_END`, on Linux.
const OPEN_FLAGS: i64 = 0o2_000_102;
const EXCLUSIVE: i64 = 2;
const FROM_END: i64 = 2;

/// What a module counts.
pub(super) struct Layout {
    /// All its counters, and then all its sites.
    pub counts: Counts,
    pub counters: u64,
    pub sites: u64,
    /// Its record, up to the checksum.
    pub record: Vec<u8>,
    pub key: u64,
}

impl Layout {
    fn words(&self) -> u64 {
        self.counters + self.sites * SITE_WORDS
    }
}

/// Adds the routines. Gives `vote(site, target, votes)`.
pub(super) fn add(module: &mut Module, layout: &Layout) -> Global {
    let targets = possible_targets(module, layout);
    let vote = Routine::define(module, "profile.vote", [Type::POINTER, Type::I64, Type::I64], vote);
    let forget = Routine::define(module, "profile.forget", [], |routine, []| {
        let (byte, length) = (routine.function.zero(Type::I8), routine.word(layout.words() * COUNTER_BYTES));
        layout.counts.for_each_array(routine, |routine, destination| {
            routine.append(Op::Fill { destination, byte, length, align: Align::BYTE }, Type::VOID);
        });
    });
    let start = Routine::define(module, "profile.start", [], |routine, []| {
        let (none, forget) = (routine.function.zero(Type::POINTER), routine.address(forget));
        routine.call("pthread_atfork", Type::I32, &[none, none, forget], &[]);
    });
    let merge = Routine::define(module, "profile.merge", [Type::POINTER], |routine, [stored]| {
        layout.counts.for_each_array(routine, |routine, counts| {
            merge_counters(routine, layout, [counts, stored]);
            merge_sites(routine, layout, [counts, stored], vote, &targets);
        });
    });
    let write = Routine::define(module, "profile.write", [], |routine, []| write(routine, layout, merge));
    run_at(module, Moment::Start, start);
    run_at(module, Moment::Exit, write);
    vote
}

/// The functions of `module` that its indirect calls may reach. Only those could be inlined.
fn possible_targets(module: &Module, layout: &Layout) -> Vec<Global> {
    let mut addressed = EntitySet::new();
    let mut note = |constant: &Constant| constant.for_each_global(|global| _ = addressed.insert(global));
    module.globals.values().flat_map(|data| data.constants()).for_each(&mut note);
    for function in module.functions().filter(|_| layout.sites > 0) {
        for inst in function.instructions() {
            let mut visit = |operand| function.as_constant(operand).iter().for_each(&mut note);
            match *function.op(inst) {
                Op::Call { operands, .. } => function.list(operands).iter().copied().for_each(&mut visit),
                _ => function.for_each_operand(inst, visit),
            }
        }
    }
    let may_be_listed = |&global: &Global| {
        let data = &module.globals[global];
        // A linker may discard a comdat, and nothing outside one may then name its local members.
        (addressed.contains(global) || data.linkage == Linkage::External)
            && !(data.linkage.is_local() && data.comdat.is_some())
    };
    module
        .functions()
        .map(|function| function.global())
        .filter(|_| layout.sites > 0)
        .filter(may_be_listed)
        .collect()
}

/// Gives `votes` to `target`. If `site` has no entry for it and none is free, all entries lose votes instead, until one
/// reaches zero or `votes` is used up.
fn vote(routine: &mut Routine, [site, target, votes]: [Value; 3]) {
    let slots =
        Vec::from_iter((0..TARGETS).map(|slot| [0, 1].map(|word| routine.field(site, 2 * slot + word))));
    for &[owner, tally] in &slots {
        let owner = routine.load(owner);
        let is_own = routine.compare(Eq, owner, target);
        routine.return_when(is_own, |routine| routine.add_to(tally, votes));
    }
    let (mut least, mut tallies) = (votes, Vec::new());
    for &[owner, tally] in &slots {
        let so_far = routine.load(tally);
        let is_free = routine.test(Eq, so_far);
        routine.return_when(is_free, |routine| {
            routine.store(owner, target);
            routine.store(tally, votes);
        });
        least = routine.append(Op::intrinsic(Intrinsic::UMin, &[least, so_far]), Type::I64);
        tallies.push((tally, so_far));
    }
    for (tally, so_far) in tallies {
        let rest = routine.binary(Sub, so_far, least);
        routine.store(tally, rest);
    }
}

fn merge_counters(routine: &mut Routine, layout: &Layout, [counts, stored]: [Value; 2]) {
    routine.repeat(layout.counters, |routine, index| {
        let (count, total) =
            (routine.load_element(counts, index), routine.element(stored, index, COUNTER_BYTES));
        routine.add_to(total, count);
    });
}

/// In memory a target is known by its address, and in the file by its identity.
fn merge_sites(
    routine: &mut Routine,
    layout: &Layout,
    [counts, stored]: [Value; 2],
    vote: Global,
    targets: &[Global],
) {
    let module = &*routine.module;
    let addresses = array(module, Type::POINTER, targets.iter().map(|&it| module.address_of(it)).collect());
    let identities = targets.iter().map(|&it| Int::new(64, identity(module.globals[it].name.bytes())).into());
    let [addresses, identities] =
        [addresses, array(module, Type::I64, identities.collect())].map(|it| routine.data(it));
    let [own_sites, stored_sites] = [counts, stored].map(|words| routine.field(words, layout.counters));
    routine.repeat(layout.sites, |routine, index| {
        let [own, stored] =
            [own_sites, stored_sites].map(|it| routine.element(it, index, SITE_WORDS * COUNTER_BYTES));
        routine.repeat(TARGETS, |routine, slot| {
            let slot = routine.element(own, slot, 2 * COUNTER_BYTES);
            let tally = routine.field(slot, 1);
            let [target, votes] = [slot, tally].map(|word| routine.load(word));
            let has_votes = routine.test(Ne, votes);
            routine.when(has_votes, |routine| {
                routine.repeat(targets.len() as u64, |routine, candidate| {
                    let address = routine.load_element(addresses, candidate);
                    let is_target = routine.compare(Eq, address, target);
                    routine.when(is_target, |routine| {
                        let identity = routine.load_element(identities, candidate);
                        routine.call_routine(vote, &[stored, identity, votes]);
                    });
                });
            });
        });
    });
}

fn checksum(routine: &mut Routine, layout: &Layout, words: Value) -> Value {
    let (sum, [zero, factor]) = (routine.slot(1), [0, CHECKSUM_FACTOR].map(|number| routine.word(number)));
    routine.store(sum, zero);
    routine.repeat(layout.words(), |routine, index| {
        let (so_far, word) = (routine.load(sum), routine.load_element(words, index));
        let product = routine.binary(Mul, so_far, factor);
        let next = routine.binary(Add, product, word);
        routine.store(sum, next);
    });
    routine.load(sum)
}

/// The profile, once it is open and locked.
#[derive(Clone, Copy)]
struct File {
    path: Value,
    descriptor: Value,
}

impl File {
    fn open(routine: &mut Routine) -> Self {
        let path = routine.setting("MIDGE_PROFILE", "midge.profile");
        let [flags, mode, exclusive] =
            [OPEN_FLAGS, 0o666, EXCLUSIVE].map(|it| routine.function.int(Type::I32, it));
        let file = Self { path, descriptor: routine.call("open", Type::I32, &[path, flags], &[mode]) };
        // Locking also fails if opening has, but would then hide the reason.
        let is_closed = routine.test(Slt, file.descriptor);
        file.give_up_when(routine, is_closed, "%m");
        let status = routine.call("flock", Type::I32, &[file.descriptor, exclusive], &[]);
        let is_unlocked = routine.test(Slt, status);
        file.give_up_when(routine, is_unlocked, "%m");
        file
    }

    fn give_up_when(self, routine: &mut Routine, condition: Value, reason: &str) {
        routine.return_when(condition, |routine| {
            let format = routine.string(&format!("midge: no counts were added to %s: {reason}\n"));
            let standard_error = routine.function.int(Type::I32, 2);
            routine.call("dprintf", Type::I32, &[standard_error, format], &[self.path]);
            self.close(routine);
        });
    }

    fn close(self, routine: &mut Routine) {
        routine.call("close", Type::I32, &[self.descriptor], &[]);
    }

    /// Calls `pread` or `pwrite`, and says whether that fell short.
    fn transfer(self, routine: &mut Routine, name: &str, buffer: Value, size: u64, offset: Value) -> Value {
        let size = routine.word(size);
        let done = routine.call(name, Type::I64, &[self.descriptor, buffer, size, offset], &[]);
        routine.compare(Ne, done, size)
    }

    /// The offset of the record with `key` or else that of the file's end, and whether there is such a record.
    fn find(self, routine: &mut Routine, key: u64) -> (Value, Value) {
        let (header, found) = (routine.slot(HEADER_WORDS), routine.slot(1));
        let [zero, magic, key, least] =
            [0, MAGIC, key, HEADER_WORDS * COUNTER_BYTES].map(|number| routine.word(number));
        let from_end = routine.function.int(Type::I32, FROM_END);
        let end = routine.call("lseek", Type::I64, &[self.descriptor, zero, from_end], &[]);
        routine.store(found, end);
        routine.walk(end, |routine, at| {
            let is_short = self.transfer(routine, "pread", header, HEADER_WORDS * COUNTER_BYTES, at);
            self.give_up_when(routine, is_short, FOREIGN);
            let [own_magic, length, own_key] = [Header::Magic, Header::Length, Header::Key].map(|field| {
                let address = routine.field(header, field as u64);
                routine.load(address)
            });
            let room = routine.binary(Sub, end, at);
            let faults = [(Ne, own_magic, magic), (Ult, length, least), (Ult, room, length)];
            let faults = faults.map(|(predicate, lhs, rhs)| routine.compare(predicate, lhs, rhs));
            let is_foreign =
                faults.into_iter().reduce(|a, b| routine.binary(Or, a, b)).expect("there are some");
            self.give_up_when(routine, is_foreign, FOREIGN);
            let is_own = routine.compare(Eq, own_key, key);
            routine.when(is_own, |routine| routine.store(found, at));
            length
        });
        let place = routine.load(found);
        (place, routine.compare(Ne, place, end))
    }
}

const FOREIGN: &str = "it is damaged, or is no profile";

fn write(routine: &mut Routine, layout: &Layout, merge: Global) {
    let (types, start) = (&routine.module.types, layout.record.len() as u64);
    let parts =
        [bytes(routine.module, &layout.record), Constant::zero(types.array(Type::I64, 1 + layout.words()))];
    let ty = types.tuple(&parts.each_ref().map(|part| part.ty));
    let record = routine.data(Constant { ty, kind: ConstantKind::Aggregate(parts.into()) });
    let [stated, stored] = [0, 1].map(|word| routine.field(record, start / COUNTER_BYTES + word));
    let size = start + (1 + layout.words()) * COUNTER_BYTES;

    let file = File::open(routine);
    let (place, is_there) = file.find(routine, layout.key);
    routine.when(is_there, |routine| {
        let is_short = file.transfer(routine, "pread", record, size, place);
        let (sum, stated) = (checksum(routine, layout, stored), routine.load(stated));
        let is_wrong = routine.compare(Ne, sum, stated);
        let is_damaged = routine.binary(Or, is_short, is_wrong);
        file.give_up_when(routine, is_damaged, FOREIGN);
    });
    routine.call_routine(merge, &[stored]);
    let sum = checksum(routine, layout, stored);
    routine.store(stated, sum);
    let is_short = file.transfer(routine, "pwrite", record, size, place);
    file.give_up_when(routine, is_short, "it cannot be written in full");
    file.close(routine);
}
