//! Line coverage: a counter wherever control comes to a source line from another.
//!
//! The counters go in before any pass has run. They are additions to memory that the program writes out when it
//! ends, so they are ordinary effects: every pass must keep them, and the counts are those of the unoptimised program.
//! A line that code was inlined at counts too, when control enters it.
//!
//! Time: O(instructions + edges), and sorting the lines.

mod table;
mod writer;

use midge_analysis::BlockOrder;
use midge_ir::{Attribute, Block, CallKind, Function, Linkage, Module, Op, Type, Value};
use smallvec::SmallVec;

use self::table::{Counter, Table};
use super::common::{Counts, OwnCounts, allow_counting};

/// How many levels of inlining that the front end has done are counted.
const DEEPEST: usize = 32;

/// Where control is: the counter of a line, after those of the lines that it was inlined at.
type Position = SmallVec<[Counter; 2]>;

/// Adds the counters, and the code that appends them to an lcov file. Gives their number, which is zero, with the
/// module unchanged, if no function has debug information.
///
/// ```
/// let mut module = midge_llvm::read(br#"
///     define void @f() !dbg !0 {
///       ret void, !dbg !DILocation(line: 2, scope: !0)
///     }
///     !0 = distinct !DISubprogram(name: "f", line: 1, file: !DIFile(filename: "f.c", directory: "/src"))"#)?;
/// assert_eq!(midge_transforms::coverage::instrument(&mut module), 2);
/// assert!(midge_llvm::to_string(&module).contains("SF:/src/f.c"));
/// # Ok::<(), midge_llvm::ReadError>(())
/// ```
pub fn instrument(module: &mut Module) -> usize {
    if module.functions().all(|function| function.subprogram.is_none()) {
        return 0;
    }
    allow_counting(module);
    let (counts, mut table) = (Counts::new(module, "coverage"), Table::default());
    module.edit_bodies(|module, bodies| {
        for function in bodies {
            let has = |flag| module.function_attributes(function.signature).has(flag);
            let is_naked = has(Attribute::Naked);
            // Whether another module's definition counts must not depend on whether its copy here is inlined.
            if module.globals[function.global()].linkage == Linkage::AvailableExternally
                && !has(Attribute::AlwaysInline)
            {
                function.signature = module
                    .edit_function_attributes(function.signature, |it| it.flags.insert(Attribute::NoInline));
            }
            if !is_naked && let Some(entry) = table.function(module, function) {
                let counts = counts.enter(module, function);
                Instrumenter { module, function, table: &mut table, counts }.run(entry);
            }
        }
    });
    counts.set_length(module, table.len() as u64);
    writer::add(module, counts, &table);
    table.len()
}

struct Instrumenter<'a> {
    module: &'a Module,
    function: &'a mut Function,
    table: &'a mut Table,
    counts: OwnCounts,
}

impl Instrumenter<'_> {
    /// `entry` counts the calls.
    fn run(mut self, entry: Counter) {
        let order = BlockOrder::new(self.function);
        let (mut ends, mut starts) = (self.function.block_table::<Position>(), Vec::new());
        for &block in order.reverse_postorder() {
            let mut steps = self.positions(block).into_iter();
            let Some((first, mut last)) = steps.next() else {
                let mut before = self.function.predecessors(block).map(|from| &ends[from]);
                let shared = before.next().filter(|&first| before.all(|other| other == first));
                ends[block] = shared.cloned().unwrap_or_default();
                continue;
            };
            starts.push((block, first, last.clone()));
            for (inst, position) in steps {
                self.count_arrival(block, inst, &position, &[&last]);
                last = position;
            }
            ends[block] = last;
        }
        for (block, inst, position) in starts {
            let before: Vec<_> = self.function.predecessors(block).map(|from| &ends[from]).collect();
            self.count_arrival(block, inst, &position, &before);
        }
        let one = self.function.int(Type::I64, 1);
        self.add(self.counts.start, entry, one);
    }

    /// The instructions of `block` that are on a line, and that a counter may stand before.
    fn positions(&mut self, block: Block) -> Vec<(Value, Position)> {
        let (function, mut found) = (&*self.function, Vec::new());
        // The jump out of an empty join is no statement, but has the line of the `if` that it ends.
        let first = function.predecessors(block).next();
        let is_join = function.predecessors(block).any(|from| Some(from) != first);
        if is_join && *function.op(function.first_non_phi(block)) == Op::Jump {
            return found;
        }
        for inst in function.insts(block).filter(|&inst| inst != self.counts.array) {
            let op = function.op(inst);
            let chain = std::iter::successors(function.notes(inst).location.expand(), |&location| {
                function.locations[location].inlined_at.expand()
            });
            if !op.is_pad() && !matches!(op, Op::Phi { .. } | Op::Alloca { .. } | Op::Lifetime { .. }) {
                let lines = chain.take(DEEPEST).map(|location| &function.locations[location]);
                let mut position: Position =
                    lines.filter_map(|at| self.table.line(self.module, at)).collect();
                position.reverse();
                found.extend((!position.is_empty()).then_some((inst, position)));
            }
            if matches!(op, Op::Call { kind: CallKind::MustTail, .. }) {
                break;
            }
        }
        found
    }

    /// Counts each line of `position` that is new at `inst`. Control was at one of `before`: if there are several,
    /// the one for the edge that it came by.
    fn count_arrival(&mut self, block: Block, inst: Value, position: &Position, before: &[&Position]) {
        for (level, &counter) in position.iter().enumerate() {
            let is_new = |earlier: &&Position| !earlier.starts_with(&position[..=level]);
            let amount = if before.iter().all(is_new) {
                self.function.int(Type::I64, 1)
            } else if before.iter().any(is_new) {
                let phi = self.function.create_phi(block, Type::I64);
                for earlier in before {
                    let amount = self.function.int(Type::I64, is_new(earlier).into());
                    self.function.push_source(phi, amount);
                }
                phi
            } else {
                continue;
            };
            self.add(inst, counter, amount);
        }
    }

    fn add(&mut self, anchor: Value, Counter(index): Counter, value: Value) {
        self.counts.add(self.function, anchor, index.into(), value);
    }
}
