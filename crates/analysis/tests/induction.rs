//! Checks trip counts and exact recurrences against running every small counted loop on every input.
//!
//! The loops have a four-bit counter, so that every way to wrap is met.

use midge_analysis::{Analyses, Induction, Linear, TripCount};
use midge_ir::{BinaryOp, Flags, Function, Int, Predicate, Signedness, eval};

const WIDTH: u32 = 4;
const VALUES: u64 = 1 << WIDTH;

/// `if (start guard bound) { i = start; do next = i + step; while (tested stays bound, and i = next) }`.
#[derive(Clone, Copy, Debug)]
struct Case {
    guard: Option<Predicate>,
    stays: Predicate,
    step: i64,
    flags: Flags,
    tests_next: bool,
    /// Whether there is another way out, so that the loop need not end by its test.
    may_break: bool,
    /// A constant in the place of each parameter, if any.
    fixed: [Option<u64>; 2],
}

impl Case {
    fn text(&self) -> String {
        let operand =
            |at: usize, name: &str| self.fixed[at].map_or(name.to_owned(), |number| number.to_string());
        let (start, bound) = (operand(0, "%start"), operand(1, "%bound"));
        let guard = self.guard.map_or("br label %head".to_owned(), |guard| {
            format!(
                "%go = icmp {} i4 {start}, {bound}\n br i1 %go, label %head, label %exit",
                guard.keyword()
            )
        });
        let flags = [(Flags::NUW, "nuw "), (Flags::NSW, "nsw ")]
            .map(|(flag, word)| if self.flags.contains(flag) { word } else { "" });
        let side = if self.may_break { "br i1 %other, label %exit, label %latch" } else { "br label %latch" };
        format!(
            "define void @f(i4 %start, i4 %bound, i1 %other) {{
             entry: {guard}
             head:  %i = phi i4 [ {start}, %entry ], [ %next, %latch ]
                    %next = add {}i4 %i, {}
                    {side}
             latch: %stay = icmp {} i4 {}, {bound}
                    br i1 %stay, label %head, label %exit
             exit:  ret void }}",
            flags.concat(),
            self.step,
            self.stays.keyword(),
            if self.tests_next { "%next" } else { "%i" },
        )
    }

    /// The counter in each iteration whose test has a defined outcome, and whether the last of those leaves.
    fn run(&self, start: Int, bound: &Int) -> (Vec<Int>, bool) {
        let (mut counters, mut counter) = (Vec::new(), Some(start));
        while let Some(now) = counter.filter(|_| counters.len() as u64 <= 2 * VALUES) {
            counter = eval::int_binary(BinaryOp::Add, self.flags, &now, &Int::signed(WIDTH, self.step)).ok();
            let Some(tested) = (if self.tests_next { counter.clone() } else { Some(now.clone()) }) else {
                break;
            };
            counters.push(now);
            if !holds(self.stays, &tested, bound) {
                return (counters, true);
            }
        }
        (counters, false)
    }
}

fn holds(predicate: Predicate, lhs: &Int, rhs: &Int) -> bool {
    predicate.accepts(lhs.compare(rhs, predicate.signedness()))
}

fn number(int: &Int, signedness: Signedness) -> i128 {
    int.to_big(signedness).try_into().unwrap()
}

fn evaluate(function: &Function, sum: &Linear, inputs: &[Int; 2]) -> i128 {
    let input = |value| &inputs[function.params().iter().position(|&param| param == value).unwrap()];
    let terms = sum
        .terms()
        .iter()
        .map(|&(term, factor)| i128::from(factor) * number(input(term.value), term.signedness));
    sum.constant + terms.sum::<i128>()
}

fn evaluate_count(function: &Function, count: &TripCount, inputs: &[Int; 2]) -> u64 {
    let wrapped = |sum| Int::signed(WIDTH, evaluate(function, sum, inputs) as i64);
    match &count.guard {
        Some(guard) if !holds(guard.predicate, &wrapped(&guard.lhs), &wrapped(&guard.rhs)) => 0,
        _ => (wrapped(&count.distance).to_u64().unwrap() / count.stride + count.extra) % VALUES,
    }
}

/// Returns the loop's trip count, if one is found.
fn check(case: &Case) -> Option<TripCount> {
    let module = midge_llvm::read(case.text().as_bytes()).unwrap();
    let (function, mut analyses) = (module.functions().next().unwrap(), Analyses::default());
    let (dominators, loops) = (analyses.dominators(function), analyses.loops(function));
    let id = loops.outermost_first().next().unwrap();
    let induction = Induction::new(&module, function, &dominators, &loops, id).unwrap();
    let count = induction.trip_count(function, loops.blocks(id)[1]);
    let phi = function.first_inst(loops.header(id)).unwrap();
    let exact = [Signedness::Signed, Signedness::Unsigned]
        .map(|signedness| (signedness, induction.exact(function, phi, signedness)));

    let choices = |at: usize| case.fixed[at].map_or(0..VALUES, |fixed| fixed..fixed + 1);
    for inputs in choices(0)
        .flat_map(|start| choices(1).map(move |bound| [start, bound].map(|bits| Int::new(WIDTH, bits))))
    {
        if case.guard.is_some_and(|guard| !holds(guard, &inputs[0], &inputs[1])) {
            continue;
        }
        let (counters, leaves) = case.run(inputs[0].clone(), &inputs[1]);
        if let Some(claimed) = count.as_ref().map(|count| evaluate_count(function, count, &inputs)) {
            // A loop that runs into poison may still be left by its other exit, up to then.
            let passed = counters.len() as u64 - u64::from(leaves);
            let is_undefined = !leaves && passed <= 2 * VALUES;
            let is_right =
                if is_undefined { !case.may_break || claimed >= passed } else { claimed == passed };
            assert!(
                is_right,
                "{count:?} gives {claimed} and not {passed} for {inputs:?} in\n{}",
                case.text()
            );
        }
        for (signedness, recurrence) in &exact {
            let Some(recurrence) = recurrence else { continue };
            let [start, step] =
                [&recurrence.start, &recurrence.step].map(|sum| evaluate(function, sum, &inputs));
            let is_right = counters
                .iter()
                .zip(0..)
                .all(|(counter, at)| number(counter, *signedness) == start + at * step);
            assert!(is_right, "{recurrence:?} is wrong for {inputs:?} in\n{}", case.text());
        }
    }
    count
}

#[test]
fn counts_and_recurrences_match_the_runs() {
    let mut random = fastrand::Rng::with_seed(1);
    let predicate = |random: &mut fastrand::Rng| *random.choice(Predicate::ALL).unwrap();
    let found = (0..20_000).filter_map(|_| {
        let stays = predicate(&mut random);
        check(&Case {
            guard: [None, Some(stays), Some(predicate(&mut random))][random.usize(..3)],
            stays,
            step: random.choice([1, 1, -1, -1, 2, -2, 3, -3, 4, 7, -8]).unwrap(),
            flags: random.choice([Flags::empty(), Flags::NSW, Flags::NUW, Flags::NO_WRAP]).unwrap(),
            tests_next: random.bool(),
            may_break: random.bool(),
            fixed: [(); 2].map(|()| (random.u8(..3) == 0).then(|| random.u64(..VALUES))),
        })
    });
    assert!(found.count() > 4_000, "too few of the loops have a trip count for the test to mean much");
}

#[test]
fn the_guard_of_a_rotated_loop_simplifies_its_count() {
    let rotated = Case {
        guard: Some(Predicate::Slt),
        stays: Predicate::Slt,
        step: 1,
        flags: Flags::NSW,
        tests_next: true,
        may_break: true,
        fixed: [Some(0), None],
    };
    let count = check(&rotated).unwrap();
    assert_eq!((count.guard, count.distance.constant, count.stride), (None, -1, 1));
    assert!(check(&Case { guard: None, ..rotated }).unwrap().guard.is_some());
}
