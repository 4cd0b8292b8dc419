//! Checks the meaning of each operation against LLVM's `lli`, on edge values at several widths.
//!
//! One program applies every operation to every tuple of its edge values, and prints the bits of each result.
//! It loads the operands from volatile memory, so that machine code computes them. The constant folder and the
//! interpreter must both agree with it wherever the folder says that the result is neither poison nor undefined.

use std::fmt::Write;
use std::process::Command;

use midge_interp::{Limits, run_main};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::eval::{self, Float};
use midge_ir::{
    BinaryOp, Constant, ConstantKind, Flags, FloatKind, FloatPredicate, Function, Int, Intrinsic, Module, Op,
    Predicate, Type, Value,
};

const WIDTHS: [u32; 9] = [1, 3, 8, 16, 24, 32, 64, 65, 128];
const FORMATS: [FloatKind; 5] =
    [FloatKind::Half, FloatKind::Single, FloatKind::Double, FloatKind::X87, FloatKind::Quad];

/// Instructions that compute `%r` from `%a`, `%b` and `%c`.
struct Operation {
    code: String,
    operand: Type,
    arity: usize,
    result: Type,
}

fn bits(ty: Type) -> u32 {
    ty.int_width().or(ty.float_kind().map(FloatKind::bits)).unwrap()
}

fn suffix(ty: Type) -> String {
    format!("{}{}", if ty.is_int() { 'i' } else { 'f' }, bits(ty))
}

fn intrinsic_operations(intrinsic: Intrinsic, operand: Type) -> Vec<Operation> {
    let (name, arity) = (intrinsic.keyword(), intrinsic.arity());
    let arguments = ["a", "b", "c"][..arity]
        .iter()
        .map(|name| format!("{operand:?} %{name}"))
        .collect::<Vec<_>>()
        .join(", ");
    let operation = |code, result| Operation { code, operand, arity, result };
    let call = |result: &str, types: &str, more: &str| {
        format!("call {result} @llvm.{name}.{types}({arguments}{more})")
    };
    let (own, types) = (format!("{operand:?}"), suffix(operand));
    match intrinsic {
        // Either answer is right for these.
        Intrinsic::IsConstant | Intrinsic::FMulAdd => Vec::new(),
        Intrinsic::ByteSwap if !bits(operand).is_multiple_of(16) => Vec::new(),
        // The back end goes through a wider format, and so rounds twice.
        Intrinsic::Fma if bits(operand) == 16 => Vec::new(),
        Intrinsic::SCompare | Intrinsic::UCompare => {
            vec![operation(format!("%r = {}", call("i8", &format!("i8.{types}"), "")), Type::I8)]
        }
        _ if intrinsic.overflowing().is_some() => {
            let pair = format!("{{ {own}, i1 }}");
            let part = |(at, result)| {
                operation(
                    format!("%p = {}\n%r = extractvalue {pair} %p, {at}", call(&pair, &types, "")),
                    result,
                )
            };
            [operand, Type::BOOL].into_iter().enumerate().map(part).collect()
        }
        _ => vec![operation(
            format!(
                "%r = {}",
                call(&own, &types, if intrinsic.has_edge_argument() { ", i1 false" } else { "" })
            ),
            operand,
        )],
    }
}

fn casts(from: Type, to: Type) -> &'static [&'static str] {
    match (from.is_float(), to.is_float(), bits(from).cmp(&bits(to))) {
        (false, true, _) => &["uitofp", "sitofp"],
        (true, false, _) => &["fptoui", "fptosi"],
        (_, _, std::cmp::Ordering::Equal) => &[],
        (false, false, order) => {
            if order.is_lt() {
                &["zext", "sext"]
            } else {
                &["trunc"]
            }
        }
        (true, true, order) => {
            if order.is_lt() {
                &["fpext"]
            } else {
                &["fptrunc"]
            }
        }
    }
}

fn operations() -> Vec<Operation> {
    let types: Vec<Type> = WIDTHS.map(Type::int).into_iter().chain(FORMATS.map(Type::float)).collect();
    let mut all = Vec::new();
    for &operand in &types {
        let mut add = |words: &str, rest: &str, arity, result| {
            all.push(Operation {
                code: format!("%r = {words} {operand:?} %a{rest}"),
                operand,
                arity,
                result,
            });
        };
        let binary = BinaryOp::ALL.iter().filter(|op| op.is_float() == operand.is_float());
        binary.for_each(|op| add(op.keyword(), ", %b", 2, operand));
        if operand.is_float() {
            add("fneg", "", 1, operand);
            FloatPredicate::ALL
                .iter()
                .for_each(|test| add(&format!("fcmp {}", test.keyword()), ", %b", 2, Type::BOOL));
        } else {
            Predicate::ALL
                .iter()
                .for_each(|test| add(&format!("icmp {}", test.keyword()), ", %b", 2, Type::BOOL));
        }
        for &to in &types {
            casts(operand, to).iter().for_each(|op| add(op, &format!(" to {to:?}"), 1, to));
        }
        let intrinsics = Intrinsic::ALL.iter().filter(|intrinsic| intrinsic.is_float() == operand.is_float());
        all.extend(intrinsics.flat_map(|&intrinsic| intrinsic_operations(intrinsic, operand)));
    }
    all
}

fn edge_values(ty: Type) -> Vec<Int> {
    let width = bits(ty);
    let least = Int::least(width, Signed);
    let Some(kind) = ty.float_kind() else {
        let pattern = Int::signed(width, -1).div(&Int::new(width, 0b1011), Unsigned);
        let centres = [
            Int::new(width, 0),
            least,
            Int::new(width, 1).shl(width / 2),
            Int::new(width, width.into()),
            pattern,
        ];
        let mut values: Vec<Int> =
            centres.iter().flat_map(|centre| [-1, 0, 1].map(|step| centre.offset(step))).collect();
        values.sort_by(|a, b| a.compare(b, Unsigned));
        values.dedup();
        return values;
    };
    let convert = |value: f64| {
        let double = Float::from_bits(FloatKind::Double, &Int::new(64, value.to_bits())).unwrap();
        eval::float_cast(Flags::empty(), double, kind).unwrap().unwrap().to_bits()
    };
    let numbers = [0.0, 0.1, 0.5, 1.0, 2.5, 255.5, 65504.0, 2_147_483_648.0, 1e300, f64::INFINITY, f64::NAN]
        .map(convert);
    numbers.into_iter().chain([Int::new(width, 1)]).flat_map(|number| [number.xor(&least), number]).collect()
}

fn tuples(operation: &Operation) -> Vec<Vec<Int>> {
    // Three operands would make too many tuples, so they take every other value.
    let values: Vec<Int> = edge_values(operation.operand)
        .into_iter()
        .step_by(if operation.arity == 3 { 3 } else { 1 })
        .collect();
    (0..operation.arity).fold(vec![Vec::new()], |tuples, _| {
        tuples
            .iter()
            .flat_map(|tuple| values.iter().map(move |value| [tuple, std::slice::from_ref(value)].concat()))
            .collect()
    })
}

fn define(text: &mut String, index: usize, operation: &Operation) {
    let Operation { code, operand, result, .. } = operation;
    writeln!(text, "define {result:?} @f{index}({operand:?} %a, {operand:?} %b, {operand:?} %c) noinline {{\n{code}\nret {result:?} %r\n}}").unwrap();
}

/// What the constant folder makes of `value` when the parameters have these bits.
fn fold(module: &Module, function: &Function, value: Value, arguments: &[Int]) -> Option<Constant> {
    let ty = function.ty(value);
    match *function.op(value) {
        Op::Param(index) if ty.is_float() => {
            Some(Constant { ty, kind: ConstantKind::Float(arguments[index as usize].clone()) })
        }
        Op::Param(index) => Some(arguments[index as usize].clone().into()),
        Op::Return { value } => fold(module, function, value.unwrap(), arguments),
        ref op => eval::fold(&module.types, op, ty, |operand| fold(module, function, operand, arguments)),
    }
}

/// Defines `@run{index}`, which prints the result for each row of a table. A NaN is printed as all ones.
fn define_runner(text: &mut String, index: usize, operation: &Operation, rows: &[Vec<Int>]) {
    let (operand, result, count) = (operation.operand, operation.result, rows.len());
    let cells = rows
        .iter()
        .flat_map(|row| (0..3).map(|at| format!("i128 {}", row[at % row.len()].resize(128, Unsigned))));
    let loads = ["a", "b", "c"].iter().enumerate().map(|(at, name)| {
        format!("%{name}.at = getelementptr [3 x i128], ptr @rows{index}, i64 %i, i64 {at}\n%{name} = load volatile {operand:?}, ptr %{name}.at\n")
    });
    let (cells, loads, width) =
        (cells.collect::<Vec<_>>().join(", "), loads.collect::<String>(), bits(result));
    let is_nan = if result.is_float() {
        format!("fcmp uno {result:?} %r, %r")
    } else {
        "or i1 false, false".to_owned()
    };
    let widen = if width == 128 { "bitcast" } else { "zext" };
    writeln!(
        text,
        "@rows{index} = global [{} x i128] [{cells}]
define void @run{index}() {{
entry: br label %row
row: %i = phi i64 [0, %entry], [%next, %row]
  {loads}%r = call {result:?} @f{index}({operand:?} %a, {operand:?} %b, {operand:?} %c)
  %raw = bitcast {result:?} %r to i{width}  %wide = {widen} i{width} %raw to i128
  %nan = {is_nan}  %bits = select i1 %nan, i128 -1, i128 %wide  call void @show(i128 %bits)
  %next = add i64 %i, 1  %more = icmp ult i64 %next, {count}  br i1 %more, label %row, label %end
end: ret void
}}",
        3 * count
    )
    .unwrap();
}

const SHOW: &str = r#"@format = constant [16 x i8] c"%016llx%016llx\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i128 %bits) {
  %low = trunc i128 %bits to i64  %upper = lshr i128 %bits, 64  %high = trunc i128 %upper to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %high, i64 %low)  ret void
}
"#;

/// What the program prints for a folded result, unless that is poison.
fn shown(constant: &Constant) -> Option<String> {
    let bits = match &constant.kind {
        ConstantKind::Float(bits) if Float::from_bits(constant.ty.float_kind()?, bits)?.is_nan() => {
            Int::signed(128, -1)
        }
        ConstantKind::Int(bits) | ConstantKind::Float(bits) => bits.clone(),
        _ => return None,
    };
    Some(format!("{:032x}", bits.to_big(Unsigned)))
}

fn run_with_lli(text: &str) -> String {
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let output = Command::new("lli-22").arg("-O0").arg(file.path()).output().expect("this test needs lli-22");
    assert!(output.status.success(), "lli-22 failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_folder_and_the_interpreter_agree_with_lli() {
    let (operations, mut text) = (operations(), String::new());
    operations.iter().enumerate().for_each(|(index, operation)| define(&mut text, index, operation));
    let definitions = midge_llvm::read(text.as_bytes()).unwrap();

    let (mut expected, mut calls) = (Vec::new(), String::new());
    for ((index, operation), function) in operations.iter().enumerate().zip(definitions.functions()) {
        let folded =
            |row: &[Int]| shown(&fold(&definitions, function, function.terminator(function.entry()), row)?);
        let (rows, results): (Vec<_>, Vec<_>) =
            tuples(operation).into_iter().filter_map(|row| folded(&row).map(|result| (row, result))).unzip();
        assert!(!rows.is_empty(), "nothing folds in {}", operation.code);
        define_runner(&mut text, index, operation, &rows);
        writeln!(calls, "call void @run{index}()").unwrap();
        expected.extend(rows.into_iter().zip(results).map(|(row, result)| (operation, row, result)));
    }
    write!(text, "{SHOW}define i32 @main() {{\n{calls}ret i32 0\n}}").unwrap();

    let mut interpreted = Vec::new();
    run_main(&midge_llvm::read(text.as_bytes()).unwrap(), &[], &mut interpreted, Limits::default()).unwrap();
    for (name, output) in
        [("the interpreter", String::from_utf8(interpreted).unwrap()), ("lli", run_with_lli(&text))]
    {
        assert_eq!(output.lines().count(), expected.len());
        let wrong = expected.iter().zip(output.lines()).filter(|((_, _, folded), found)| folded != found);
        let wrong: Vec<String> = wrong
            .map(|((operation, row, folded), found)| {
                format!("{} of {row:?} folds to {folded}, not {found}", operation.code)
            })
            .collect();
        assert!(wrong.is_empty(), "{name} differs {} times:\n{}", wrong.len(), wrong.join("\n"));
    }
    println!("{} results of {} operations agree", expected.len(), operations.len());
}
