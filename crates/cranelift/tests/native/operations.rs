//! Each operation on each kind of type, against the interpreter on edge values.

use std::fmt::Write;

use midge_ir::{FloatPredicate, Predicate};

use crate::agree;

const INTEGERS: &[&str] = &["i1", "i8", "i13", "i16", "i24", "i32", "i48", "i64", "i72", "i128"];
const WIDE: &[&str] = &["i136", "i256"];
const LONG_DOUBLE: &str = if cfg!(target_arch = "x86_64") { "x86_fp80" } else { "fp128" };
const FLOATS: &[&str] = &["half", "float", "double", LONG_DOUBLE, "fp128"];
const INTEGER_VECTORS: &[&str] =
    &["<4 x i1>", "<20 x i8>", "<4 x i16>", "<8 x i32>", "<3 x i64>", "<3 x i5>"];
const FLOAT_VECTORS: &[&str] = &["<2 x float>", "<8 x float>", "<3 x double>"];

/// A module of small functions, each of the parameters `%a`, `%b` and `%c`, that return `%r`.
#[derive(Default)]
struct Cases {
    text: String,
    count: u64,
}

impl Cases {
    /// Adds a function whose `body` has `;` between instructions, and `T` for the type of the parameters.
    fn add(&mut self, ty: &str, result: &str, body: &str) {
        let text =
            format!("define {result} @f{}(T %a, T %b, T %c) {{\n{body};ret {result} %r\n}}", self.count);
        writeln!(self.text, "{}", text.replace(';', "\n").replace('T', ty)).unwrap();
        self.count += 1;
    }

    /// Adds a call of an intrinsic, whose `arguments` have their types.
    fn call(&mut self, ty: &str, result: &str, name: &str, arguments: &str) {
        let types: Vec<_> = arguments.split(", ").map(|it| it.rsplit_once(' ').unwrap().0).collect();
        let name = format!("@llvm.{name}.{}", suffix(ty));
        let declaration = format!("declare {result} {name}({})\n", types.join(", ")).replace('T', ty);
        if !self.text.contains(&declaration) {
            self.text += &declaration;
        }
        self.add(ty, result, &format!("%r = call {result} {name}({arguments})"));
    }

    fn check(self) {
        let checked =
            agree::check(&crate::for_this_machine(&self.text), 12, &mut fastrand::Rng::with_seed(1));
        let coverage = checked.unwrap_or_else(|difference| panic!("{difference}"));
        assert!(coverage.conclusive > coverage.inconclusive, "{coverage:?}");
    }
}

fn lanes_of(ty: &str) -> Option<(u32, &str)> {
    let (count, lane) = ty.strip_prefix('<')?.strip_suffix('>')?.split_once(" x ")?;
    Some((count.parse().unwrap(), lane))
}

fn lane(ty: &str) -> &str {
    lanes_of(ty).map_or(ty, |(_, lane)| lane)
}

fn with_lane(ty: &str, lane: &str) -> String {
    lanes_of(ty).map_or(lane.into(), |(count, _)| format!("<{count} x {lane}>"))
}

fn width(ty: &str) -> u32 {
    match lane(ty) {
        "half" => 16,
        "float" => 32,
        "double" => 64,
        "x86_fp80" => 80,
        "fp128" => 128,
        integer => integer[1..].parse().unwrap(),
    }
}

fn suffix(ty: &str) -> String {
    let lanes = lanes_of(ty).map_or(String::new(), |(count, _)| format!("v{count}"));
    format!("{lanes}{}{}", if lane(ty).starts_with('i') { 'i' } else { 'f' }, width(ty))
}

fn constant(ty: &str, number: i64) -> String {
    let number = number << 64u32.saturating_sub(width(ty)) >> 64u32.saturating_sub(width(ty));
    lanes_of(ty).map_or(number.to_string(), |(_, lane)| format!("splat ({lane} {number})"))
}

#[test]
fn integer_arithmetic() {
    let mut cases = Cases::default();
    for ty in [INTEGERS, WIDE, INTEGER_VECTORS].concat() {
        for op in ["add", "sub", "mul", "and", "or", "xor"] {
            cases.add(ty, "T", &format!("%r = {op} T %a, %b"));
        }
        let [most, half] =
            [(1 << width(ty).ilog2()) - 1, i64::from(width(ty) / 2)].map(|it| constant(ty, it));
        for op in ["shl", "lshr", "ashr"] {
            cases.add(ty, "T", &format!("%n = and T %b, {most};%s = {op} T %a, %n;%r = {op} T %s, {half}"));
        }
        for predicate in Predicate::ALL {
            cases.add(ty, &with_lane(ty, "i1"), &format!("%r = icmp {} T %a, %b", predicate.keyword()));
        }
        cases.add(
            ty,
            "T",
            &format!("%m = icmp slt T %a, %b;%r = select {} %m, T %b, T %c", with_lane(ty, "i1")),
        );
    }
    cases.check();
}

#[test]
fn division() {
    let mut cases = Cases::default();
    for ty in ["i8", "i13", "i32", "i48", "i64", "i128", "<4 x i32>", "<9 x i16>", "<16 x i8>", "<2 x i64>"] {
        for op in ["udiv", "sdiv", "urem", "srem"] {
            cases.add(ty, "T", &format!("%r = {op} T %a, %b"));
            for divisor in [1, 4, -2, 3, 7, -10, 1_000_000_007, i64::MAX, -1 << (width(ty).min(64) - 1)] {
                cases.add(ty, "T", &format!("%r = {op} T %a, {}", constant(ty, divisor)));
            }
        }
    }
    cases.check();
}

#[test]
fn integer_intrinsics() {
    let mut cases = Cases::default();
    for ty in [INTEGERS, &INTEGER_VECTORS[1..5]].concat() {
        for name in ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"] {
            cases.call(ty, "T", name, "T %a, T %b");
        }
        ["abs", "ctlz", "cttz"].iter().for_each(|name| cases.call(ty, "T", name, "T %a, i1 false"));
        ["ctpop", "bitreverse"].iter().for_each(|name| cases.call(ty, "T", name, "T %a"));
        if width(ty).is_multiple_of(16) {
            cases.call(ty, "T", "bswap", "T %a");
        }
        for name in ["fshl", "fshr"] {
            ["T %a, T %b, T %c", "T %a, T %a, T %c"].iter().for_each(|it| cases.call(ty, "T", name, it));
        }
    }
    for ty in [INTEGERS, WIDE].concat() {
        for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
            cases.call(ty, "{ T, i1 }", &format!("{name}.with.overflow"), "T %a, T %b");
        }
    }
    for ty in INTEGERS {
        ["fshl", "fshr"]
            .iter()
            .for_each(|name| cases.call(ty, "T", name, &format!("T %a, T %b, T {}", constant(ty, 29))));
        ["scmp.i13", "ucmp.i13"].iter().for_each(|name| cases.call(ty, "i13", name, "T %a, T %b"));
    }
    cases.check();
}

#[test]
fn float_arithmetic() {
    let mut cases = Cases::default();
    for ty in [FLOATS, FLOAT_VECTORS].concat() {
        for op in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
            cases.add(ty, "T", &format!("%n = fneg T %a;%r = {op} T %n, %b"));
        }
        for predicate in FloatPredicate::ALL {
            cases.add(ty, &with_lane(ty, "i1"), &format!("%r = fcmp {} T %a, %b", predicate.keyword()));
        }
        ["fabs", "sqrt", "floor", "ceil", "trunc", "round"]
            .iter()
            .for_each(|name| cases.call(ty, "T", name, "T %a"));
        ["fma", "fmuladd"].iter().for_each(|name| cases.call(ty, "T", name, "T %a, T %b, T %c"));
        cases.call(ty, "T", "copysign", "T %a, T %b");
    }
    cases.check();
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_long_double_takes_no_padding_from_the_stack() {
    let mut cases = Cases::default();
    cases.text += "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
        define internal void @soil() {
          %p = alloca [512 x i8]
          call void @llvm.memset.p0.i64(ptr %p, i8 -1, i64 512, i1 false)
          ret void
        }
        define internal i128 @bits(x86_fp80 %a, x86_fp80 %b) {
          %sum = fadd x86_fp80 %a, %b
          %bits = bitcast x86_fp80 %sum to i80
          %r = zext i80 %bits to i128
          ret i128 %r
        }
        ";
    cases.add("x86_fp80", "i128", "call void @soil();%r = call i128 @bits(T %a, T %b)");
    cases.check();
}

#[test]
fn conversions() {
    let mut cases = Cases::default();
    let scalars = [
        "i1",
        "i8",
        "i24",
        "i32",
        "i64",
        "i72",
        "i128",
        "i136",
        "half",
        "float",
        "double",
        LONG_DOUBLE,
        "fp128",
    ];
    let vectors =
        ["i1", "i5", "i8", "i16", "i32", "i64", "float", "double"].map(|lane| format!("<7 x {lane}>"));
    for types in [&scalars[..], &vectors.each_ref().map(String::as_str)] {
        for (from, to) in
            types.iter().flat_map(|from| types.iter().map(move |to| (from, to))).filter(|(a, b)| a != b)
        {
            let ops: &[&str] =
                match (lane(from).starts_with('i'), lane(to).starts_with('i'), width(to) > width(from)) {
                    (true, true, true) => &["zext", "sext"],
                    (true, true, false) => &["trunc"],
                    (false, false, true) => &["fpext"],
                    (false, false, false) => &["fptrunc"],
                    _ if width(from).max(width(to)) > 128 => &[],
                    (true, false, _) => &["uitofp", "sitofp"],
                    (false, true, _) => &["fptoui", "fptosi"],
                };
            ops.iter().for_each(|op| cases.add(from, to, &format!("%r = {op} T %a to {to}")));
        }
    }
    for same_size in [
        &["i64", "double", "<2 x float>", "<8 x i8>", "<64 x i1>", "<16 x i4>"][..],
        &["i24", "<3 x i8>", "<24 x i1>"],
        &["i16", "<16 x i1>", "half"],
        &["i256", "<4 x double>", "<2 x i128>"],
    ] {
        for (from, to) in same_size.iter().flat_map(|from| same_size.iter().map(move |to| (from, to))) {
            cases.add(from, to, &format!("%r = bitcast T %a to {to}"));
        }
    }
    cases.check();
}

#[test]
fn across_lanes() {
    let (mut cases, mut random) = (Cases::default(), fastrand::Rng::with_seed(1));
    for ty in [INTEGER_VECTORS, FLOAT_VECTORS, &["<16 x i8>", "<32 x i1>", "<4 x i64>"]].concat() {
        let (count, lane) = lanes_of(ty).unwrap();
        for length in [1, count, 2 * count + 1] {
            let picks: Vec<_> = (0..length).map(|_| format!("i32 {}", random.u32(..2 * count))).collect();
            let body = format!("%r = shufflevector T %a, T %b, <{length} x i32> <{}>", picks.join(", "));
            cases.add(ty, &format!("<{length} x {lane}>"), &body);
        }
        let bits = format!("i{}", width(ty));
        let index =
            format!("%e = extractelement T %c, i32 0;%w = bitcast {lane} %e to {bits};%i = and {bits} %w, 1");
        let moved =
            format!("%x = extractelement T %a, {bits} %i;%r = insertelement T %b, {lane} %x, {bits} %i");
        cases.add(ty, "T", &format!("{index};{moved}"));
        let splat = format!("%r = shufflevector T %v, T poison, <{count} x i32> zeroinitializer");
        cases.add(
            ty,
            "T",
            &format!("%e = extractelement T %a, i32 1;%v = insertelement T poison, {lane} %e, i64 0;{splat}"),
        );
        if lane.starts_with('i') {
            for name in ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"] {
                cases.call(ty, lane, &format!("vector.reduce.{name}"), "T %a");
            }
        }
    }
    cases.check();
}

#[test]
fn memory_and_calls() {
    let mut cases = Cases::default();
    let aggregates =
        ["{ i8, double }", "[3 x { i1, <2 x float> }]", "{ x86_fp80, x86_fp80 }", "{ i64, i128, i3 }"];
    for ty in [INTEGERS, WIDE, FLOATS, INTEGER_VECTORS, FLOAT_VECTORS, &aggregates].concat() {
        let slots = "%p = alloca [2 x T];%q = getelementptr T, ptr %p, i64 1";
        cases.add(ty, "T", &format!("{slots};store T %a, ptr %q;store T %b, ptr %p;%r = load T, ptr %q"));
        // There are more arguments than registers.
        let (name, many) =
            (format!("@last{}", cases.count), "T %a, i8 %d, T %b, T %c, T %e, T %f, T %g, T %h, T %i, T %r");
        cases.text += &format!("define internal T {name}({many}) {{\nret T %r\n}}\n").replace('T', ty);
        cases.add(ty, "T", &format!("%r = call T {name}(T %a, i8 1{}, T %c)", ", T %b".repeat(7)));
    }
    for length in [0, 1, 3, 7, 8, 13, 16, 31, 128, 129] {
        let read =
            format!("%q = getelementptr i8, ptr %a, i64 {};%r = load [4 x i64], ptr %q", length.max(16) - 16);
        let overlapping = "%s = getelementptr i8, ptr %a, i64 2";
        let moved = format!("call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %s, i64 {length}, i1 false)");
        cases.add("ptr", "[4 x i64]", &format!("{overlapping};{moved};{read}"));
        for byte in ["%x", "7"] {
            let filled = format!("call void @llvm.memset.p0.i64(ptr %a, i8 {byte}, i64 {length}, i1 false)");
            cases.add("ptr", "[4 x i64]", &format!("%x = load i8, ptr %b;{filled};{read}"));
        }
        let (name, copy) = (format!("@copied{length}"), format!("ptr byval([{} x i8])", length + 32));
        cases.text += &format!("define internal [4 x i64] {name}({copy} %b, {copy} align 16 %a) {{\n{read};ret [4 x i64] %r\n}}\n").replace(';', "\n");
        cases.add("ptr", "[4 x i64]", &format!("%r = call [4 x i64] {name}({copy} %b, {copy} align 16 %a)"));
    }
    cases.text += "declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)\n";
    cases.text += "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)\n";
    cases.check();
}

#[test]
fn a_cold_call_in_a_loop_keeps_every_register() {
    let mut cases = Cases::default();
    for ty in ["i8", "i128", "float", "<8 x i32>", "{ double, i64 }", "[2 x i64]"] {
        let callee = format!("@other{}", cases.count);
        let scramble = "%x = sitofp i64 %n to double\n%y = frem double %x, 3.0";
        cases.text +=
            &format!("define internal T {callee}(i64 %n, T %v) cold {{\n{scramble}\nret T %v\n}}\n")
                .replace('T', ty);
        let head = "entry:;br label %head;head:;%n = phi i64 [0, %entry], [%m, %latch];%p = phi T [%a, %entry], [%q, %latch]";
        let rare = format!(
            "%odd = trunc i64 %n to i1;br i1 %odd, label %rare, label %latch;rare:;%got = call T {callee}(i64 %n, T %b)"
        );
        let latch = "br label %latch;latch:;%q = phi T [%c, %head], [%got, %rare];%m = add i64 %n, 1;%end = icmp eq i64 %m, 4";
        let pair = "%s = insertvalue [2 x T] undef, T %p, 0;%r = insertvalue [2 x T] %s, T %q, 1";
        cases.add(
            ty,
            "[2 x T]",
            &format!("{head};{rare};{latch};br i1 %end, label %exit, label %head;exit:;{pair}"),
        );
    }
    cases.check();
}

#[test]
fn atomics() {
    let mut cases = Cases::default();
    for op in midge_ir::AtomicOp::ALL.iter().map(|op| op.keyword()) {
        for ty in if op.starts_with('f') { &["float", "double"][..] } else { &["i8", "i64", "i128"] } {
            let modify = format!(
                "%old = atomicrmw {op} ptr %p, T %b seq_cst;%new = load atomic T, ptr %p acquire, align 16"
            );
            let pair = "%s = insertvalue [2 x T] undef, T %old, 0;%r = insertvalue [2 x T] %s, T %new, 1";
            cases.add(
                ty,
                "[2 x T]",
                &format!(
                    "%p = alloca T, align 16;store atomic T %a, ptr %p release, align 16;{modify};{pair}"
                ),
            );
        }
    }
    for expected in ["%a", "%b"] {
        let exchange = format!("%r = cmpxchg ptr %p, T {expected}, T %c seq_cst seq_cst;fence seq_cst");
        cases.add("i16", "{ T, i1 }", &format!("%p = alloca T;store T %a, ptr %p;{exchange}"));
    }
    cases.check();
}

#[test]
fn switches() {
    let (mut cases, mut random) = (Cases::default(), fastrand::Rng::with_seed(1));
    for ty in ["i3", "i8", "i32", "i64", "i128"] {
        for (targets, stride) in [(1, 1), (2, 1), (9, 1), (3, 2), (9, 40)] {
            let mut numbers: Vec<_> =
                (-6..12).filter(|_| random.u8(..4) > 0).map(|it| constant(ty, it * stride)).collect();
            numbers.sort();
            numbers.dedup();
            let arms: String =
                numbers.iter().map(|it| format!("T {it}, label %t{} ", random.u8(..targets))).collect();
            let blocks: String = (0..targets).map(|it| format!("t{it}:;br label %end;")).collect();
            let sources: String = (0..targets).map(|it| format!(", [{it}, %t{it}]")).collect();
            let scaled =
                format!("%n = srem T %a, {};%v = mul T %n, {}", constant(ty, 13), constant(ty, stride));
            cases.add(ty, "i8", &format!("entry:;{scaled};switch T %v, label %end [{arms}];{blocks}end:;%r = phi i8 [-1, %entry]{sources}"));
        }
    }
    cases.check();
}

/// The two phis exchange their values on each trip, and have too many sources to be in registers.
#[test]
fn phis_with_thousands_of_sources() {
    let (mut cases, each) =
        (Cases::default(), |line: &dyn Fn(u32) -> String| (0..1100).map(line).collect::<String>());
    let arms = each(&|it| format!("i32 {it}, label %t{it} "));
    let blocks = each(&|it| format!("t{it}:;%s{it} = add T %x, {it};br label %loop;"));
    let [firsts, seconds] =
        [each(&|it| format!(", [%y, %t{it}]")), each(&|it| format!(", [%s{it}, %t{it}]"))];
    let counts = each(&|it| format!(", [%next, %t{it}]"));
    let body = format!(
        "entry:;br label %loop;loop:;%x = phi T [%a, %entry]{firsts};%y = phi T [%b, %entry]{seconds};\
         %count = phi i32 [0, %entry]{counts};%next = add i32 %count, 157;switch i32 %count, label %end [{arms}];\
         {blocks}end:;%r = sub T %x, %y"
    );
    cases.add("i64", "T", &body);
    cases.check();
}
