//! The inequality graph on random systems, against a list of all their solutions.

use fastrand::Rng;
use midge_analysis::{Inequalities, Sum, Unknown};

const UNKNOWNS: usize = 4;
const LEAST: i128 = -2;
const GREATEST: i128 = 3;
const SYSTEMS: u64 = 1000;

type Point = [i128; UNKNOWNS];

struct System {
    random: Rng,
    /// The reason of each edge is the edge itself.
    graph: Inequalities<Sum>,
    unknowns: [Unknown; UNKNOWNS],
    solutions: Vec<Point>,
}

fn holds_at(sum: &Sum, point: &Point) -> bool {
    let terms =
        sum.terms().iter().map(|&(unknown, coefficient)| point[unknown.index()] * i128::from(coefficient));
    sum.constant + terms.sum::<i128>() >= 0
}

fn all_points() -> Vec<Point> {
    let side = GREATEST - LEAST + 1;
    let point = |number: i128| std::array::from_fn(|at| LEAST + number / side.pow(at as u32) % side);
    (0..side.pow(UNKNOWNS as u32)).map(point).collect()
}

impl System {
    fn new(seed: u64) -> Self {
        let mut graph = Inequalities::default();
        let unknowns = [(); UNKNOWNS].map(|()| graph.unknown(LEAST, GREATEST));
        Self { random: Rng::with_seed(seed), graph, unknowns, solutions: all_points() }
    }

    /// A sum of different unknowns with these coefficients, and a small constant.
    fn sum(&mut self, coefficients: &[i128]) -> Sum {
        self.random.shuffle(&mut self.unknowns);
        let terms = self.unknowns.iter().zip(coefficients);
        terms.fold(Sum::from(self.random.i128(-2..=3)), |sum, (&unknown, &coefficient)| {
            sum.plus(&Sum::from(unknown).times(coefficient).unwrap()).unwrap()
        })
    }

    fn difference(&mut self) -> Sum {
        self.sum(&[1, -1])
    }

    fn any_sum(&mut self) -> Sum {
        let coefficients: Vec<_> =
            (0..self.random.usize(1..=UNKNOWNS)).map(|_| self.random.i128(-3..=3)).collect();
        if self.random.bool() { self.difference() } else { self.sum(&coefficients) }
    }

    fn assume(&mut self, sum: Sum) {
        self.graph.assume(sum, sum);
        self.solutions.retain(|point| holds_at(&sum, point));
    }

    fn is_true(&self, sum: &Sum) -> bool {
        self.solutions.iter().all(|point| holds_at(sum, point))
    }

    /// Asks questions, before and after each of two scopes with more assumptions. Gives the number of proofs by edges.
    fn explore(&mut self, depth: u32) -> usize {
        let goals = [(); 8].map(|()| self.any_sum());
        let answers = goals.map(|goal| self.ask(goal));
        let mut proofs = answers.iter().filter(|&&edges| edges > Some(0)).count();
        for _ in 0..if depth == 0 { 0 } else { 2 } {
            let (scope, solutions) = (self.graph.enter(), self.solutions.clone());
            for sum in [(); 2].map(|()| self.any_sum()) {
                self.assume(sum);
            }
            proofs += self.explore(depth - 1);
            self.graph.leave(scope);
            self.solutions = solutions;
            assert_eq!(goals.map(|goal| self.ask(goal)), answers, "a scope left something behind");
        }
        proofs
    }

    /// The number of edges in the proof of `goal`, if there is one. Those edges and the bounds must imply it.
    fn ask(&mut self, goal: Sum) -> Option<usize> {
        self.graph.proves(goal).then_some(())?;
        assert!(self.is_true(&goal), "{goal:?} is false");
        let reasons: Vec<_> = self.graph.reasons().collect();
        let bounds = self.unknowns.map(|unknown| (unknown.index(), self.graph.bounds(&unknown.into())));
        let is_allowed = |point: &Point| {
            bounds.iter().all(|&(at, (least, greatest))| (least..=greatest).contains(&point[at]))
                && reasons.iter().all(|reason| holds_at(reason, point))
        };
        let suffice = || all_points().into_iter().filter(is_allowed).all(|point| holds_at(&goal, &point));
        assert!(reasons.is_empty() || suffice(), "{reasons:?} do not give {goal:?}");
        Some(reasons.len())
    }
}

#[test]
fn what_is_proved_follows_from_its_reasons_within_its_scope() {
    let proofs: usize = (0..SYSTEMS / 4).map(|seed| System::new(seed).explore(3)).sum();
    assert!(proofs as u64 > SYSTEMS, "only {proofs} proofs used an edge");
}

#[test]
fn every_true_difference_is_proved_from_differences() {
    for seed in 0..SYSTEMS {
        let mut system = System::new(seed);
        for _ in 0..8 {
            let known = system.difference();
            system.assume(known);
            if system.solutions.is_empty() {
                break;
            }
            for goal in [(); 4].map(|()| system.difference()) {
                assert_eq!(system.graph.proves(goal), system.is_true(&goal), "seed {seed}: {goal:?}");
            }
        }
    }
}

#[test]
fn the_largest_numbers_do_not_overflow() {
    let mut random = Rng::with_seed(0);
    for _ in 0..SYSTEMS {
        let mut graph = Inequalities::default();
        let unknowns = [(); Sum::MOST_TERMS].map(|()| graph.unknown(-1 << 65, 1 << 65));
        // Each sum holds where all the unknowns are zero, so none of their negations may be proved.
        let mut sum = || {
            let constant = Sum::from(random.choice([0, 1, 1 << 64, 1 << 99]).unwrap());
            unknowns.iter().fold(constant, |sum, &unknown| {
                let coefficient = random.choice([0, 0, 1, -1, 2, 1 << 15, i32::MAX, -i32::MAX]).unwrap();
                sum.combine(1, &unknown.into(), coefficient).unwrap()
            })
        };
        (0..6).for_each(|_| graph.assume(sum(), ()));
        assert!(!graph.proves(sum().times(-1).unwrap().offset(-1)));
    }
}
