//! Terms that share so many parts that they are hardly ever drawn. The search for a rule's first term starts with them.
//!
//! A term is `(operator operands…)`, where a cast's name ends in the width of its result. A leaf is `x`, `y` or `promised`
//! and a width; a width, a colon and a number; `pointer`; or `null`.

use midge_ir::{Constant, Flags, Int, Op, Type};

use crate::UNIVERSE;
use crate::term::{PROMISED, Term};
use crate::universe::Operator;

const EXAMPLES: &[&str] = &[
    // Saturating sums.
    "(select (uge (add x3 y3) x3) (add x3 y3) 3:-1)",
    "(select (extractvalue1 (uaddoverflow x3 y3)) 3:-1 (extractvalue0 (uaddoverflow x3 y3)))",
    // A value that is held to a range by a select, and a wide sum that is held to that of its operands.
    "(select (slt x4 4:3) (smax x4 4:0) 4:3)",
    "(smin (smax (add (sext4 x2) (sext4 y2)) 4:-2) 4:1)",
    "(sub (or x3 y3) (and x3 y3))",
    "(ugt y3 (udiv 3:-1 x3))",
    "(ne (udiv (mul x3 y3) x3) y3)",
    "(select x1 (xor y1 1:-1) y1)",
    "(select (ne pointer null) pointer null)",
    "(select (eq pointer null) null pointer)",
    "(uge (add x3 3:-1) x3)",
    "(select (eq promised3 3:0) y3 (add promised3 y3))",
    "(select (ne x3 3:3) (select (ne promised3 3:3) (eq x3 promised3) 1:0) (eq promised3 3:3))",
    "(sub (zext3 (sgt x2 y2)) (zext3 (slt x2 y2)))",
    "(select (slt (srem x4 4:4) 4:0) (add (srem x4 4:4) 4:4) (srem x4 4:4))",
    "(and (eq (and x4 4:3) 4:1) (ne (and (lshr x4 4:2) 4:1) 4:0))",
    "(select (ne (and x3 3:2) 3:0) (or y3 3:2) y3)",
    "(mul (add (mul (add x3 3:1) 3:3) 3:1) 3:3)",
    "(eq (or (shl (zext3 x1) 3:1) 3:1) 3:1)",
    "(select (trunc1 (and x3 3:1)) (and x3 3:1) 3:0)",
    "(mul (sub 3:0 x3) (sub 3:0 y3))",
    "(eq (udiv x4 4:3) 4:2)",
    "(xor (slt x3 3:0) (slt y3 3:0))",
    "(and (or (and x3 3:6) (and y3 3:1)) 3:5)",
    // Cases that need no select.
    "(select (eq x3 3:0) 3:3 (trailingzeros x3))",
    "(select (eq (and x3 3:1) 3:0) x3 (add x3 (sub 3:2 (and x3 3:1))))",
    "(select (slt (srem x4 4:4) 4:0) (add (sdiv x4 4:4) 4:-1) (sdiv x4 4:4))",
];

pub fn all() -> Vec<Term> {
    let spaced = EXAMPLES.iter().map(|text| text.replace('(', "( ").replace(')', " )"));
    spaced.map(|text| parse(&mut text.split(' ')).expect("an example is a term")).collect()
}

/// The next term, or `None` at a closing bracket.
fn parse<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Term> {
    let number = |text: &str| text.parse::<i64>().expect("a leaf has a number there");
    let word = words.next().filter(|&word| word != ")")?;
    if word == "(" {
        let name = words.next()?;
        let operands: Vec<Term> = std::iter::from_fn(|| parse(words)).collect();
        let fits = |operator: &Operator| operator.operands.iter().copied().eq(operands.iter().map(Term::ty));
        let index =
            UNIVERSE.operators.iter().position(|operator| fits(operator) && full_name(operator) == name);
        return Some(Term::Apply(index.expect("the universe has the operator"), Flags::empty(), operands));
    }
    match word {
        "pointer" => return Some(Term::Input(Type::POINTER, 0)),
        "null" => return Some(Term::Constant(Constant::zero(Type::POINTER))),
        _ => {}
    }
    if let Some((width, value)) = word.split_once(':') {
        return Some(Term::Constant(Int::signed(number(width) as u32, number(value)).into()));
    }
    let (name, width) = word.split_at(word.len() - 1);
    let input = [("x", 0), ("y", 1), ("promised", PROMISED)].into_iter().find(|input| input.0 == name)?.1;
    Some(Term::Input(Type::int(number(width) as u32), input))
}

fn full_name(operator: &Operator) -> String {
    match operator.op {
        Op::Compare { predicate, .. } => format!("{predicate:?}").to_lowercase(),
        Op::Cast { .. } => format!("{}{}", operator.name(), operator.ty.int_width().unwrap_or(0)),
        Op::ExtractValue { index, .. } => format!("{}{index}", operator.name()),
        _ => operator.name(),
    }
}
