//! The destructor that writes the counts.
//!
//! ```c
//! FILE *file = fopen(getenv("MIDGE_COVERAGE") ?: "lcov.info", "a");
//! if (!file) return;
//! setvbuf(file, buffer, _IOFBF, sizeof buffer);
//! for (row = 0; row < ROWS; row++) fprintf(file, formats + rows[row].format, total(rows[row].counter));
//! fclose(file);
//! ```
//!
//! The buffer holds everything, so there is one write, and processes that end together do not mix their records.

use midge_ir::{Constant, Int, Module, Moment, Predicate, Type};

use super::table::Table;
use crate::instrument::common::{Counts, Routine, array, bytes, run_at};

/// The most digits in a count.
const DIGITS: u64 = 20;

/// Has `counts` written when the program ends.
pub(super) fn add(module: &mut Module, counts: Counts, table: &Table) {
    if table.len() > 0 {
        let write =
            Routine::define(module, "coverage.write", [], |routine, []| write(routine, counts, table));
        run_at(module, Moment::Exit, write);
    }
}

fn write(routine: &mut Routine, counts: Counts, table: &Table) {
    let (mut formats, mut starts, mut counters) = (Vec::new(), Vec::new(), Vec::new());
    for (counter, format) in table.formats() {
        starts.push(Int::new(64, formats.len() as u64).into());
        counters.push(Int::new(64, counter.0.into()).into());
        formats.extend(format.into_iter().chain([0]));
    }
    let size = formats.len() as u64 + DIGITS * table.len() as u64;
    let [starts, counters] =
        [starts, counters].map(|rows| routine.data(array(routine.module, Type::I64, rows)));
    let (formats, total, zero) =
        (routine.data(bytes(routine.module, &formats)), routine.slot(1), routine.word(0));

    let (path, mode) = (routine.setting("MIDGE_COVERAGE", "lcov.info"), routine.string("a"));
    let file = routine.call("fopen", Type::POINTER, &[path, mode], &[]);
    let has_failed = routine.test(Predicate::Eq, file);
    routine.return_when(has_failed, |_| ());

    let buffer = routine.data(Constant::zero(routine.module.types.array(Type::I8, size)));
    let size = routine.function.int(routine.module.types.index_type(Type::POINTER), size.cast_signed());
    let fully = routine.function.zero(Type::I32);
    routine.call("setvbuf", Type::I32, &[file, buffer, fully, size], &[]);
    routine.repeat(table.len() as u64, |routine, row| {
        let [start, counter] = [starts, counters].map(|rows| routine.load_element(rows, row));
        routine.store(total, zero);
        counts.for_each_array(routine, |routine, counts| {
            let count = routine.load_element(counts, counter);
            routine.add_to(total, count);
        });
        let (format, count) = (routine.element(formats, start, 1), routine.load(total));
        routine.call("fprintf", Type::I32, &[file, format], &[count]);
    });
    routine.call("fclose", Type::I32, &[file], &[]);
}
