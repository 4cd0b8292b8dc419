//! Whole programs: what they print, and the undefined behaviour that is reported in them.

use midge_interp::{Error, Limits, Problem, run_main};

const LIBRARY: &str = r#"
@constant = constant i32 7
@variable = global [2 x i32] [i32 1, i32 2]
@_ZTIi = external constant ptr
@_ZTIl = external constant ptr
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare ptr @strcpy(ptr, ptr)
declare double @pow(double, double)
declare void @exit(i32)
declare i32 @_setjmp(ptr)
declare void @longjmp(ptr, i32)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
declare i32 @llvm.eh.typeid.for.p0(ptr)
declare void @llvm.va_start.p0(ptr)
declare void @llvm.assume(i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define ptr @same(ptr %p) {
  ret ptr %p
}
define ptr @dangling() {
  %slot = alloca i32
  ret ptr %slot
}
define void @throws() {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 40, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}
"#;

const LIMITS: Limits = Limits { fuel: 2_000_000, memory: 1 << 20, depth: 10_000 };

fn run_module(text: &str) -> (Result<i32, Error>, String) {
    let module = midge_llvm::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    let mut output = Vec::new();
    (run_main(&module, &[b"test", b"argument"], &mut output, LIMITS), String::from_utf8(output).unwrap())
}

/// Runs a `main` with this body, beside the library and `definitions`.
fn run(definitions: &str, body: &str) -> (Result<i32, Error>, String) {
    let header = "define i32 @main(i32 %count, ptr %arguments) personality ptr @__gxx_personality_v0";
    run_module(&format!("{LIBRARY}{definitions}\n{header} {{\n{body}\n}}"))
}

fn exit_code(definitions: &str, body: &str) -> i32 {
    run(definitions, body).0.unwrap_or_else(|error| panic!("{error} in\n{body}"))
}

fn problem(definitions: &str, body: &str) -> Problem {
    run(definitions, body).0.expect_err(body).problem
}

#[test]
fn each_kind_of_undefined_behaviour_is_reported() {
    let cases = [
        ("division by zero", "%x = udiv i32 1, 0"),
        ("division overflows", "%x = srem i8 -128, -1"),
        ("divisor is poison", "%x = udiv i32 1, poison"),
        ("divisor is undef", "%d = and i32 undef, 6  %x = udiv i32 1, %d"),
        (
            "branch is poison",
            "%x = add nsw i8 127, 1  %c = icmp eq i8 %x, 0  br i1 %c, label %a, label %a  a:",
        ),
        (
            "branch is undef",
            "%p = alloca i8  %x = load i8, ptr %p  %c = icmp eq i8 %x, 0  br i1 %c, label %a, label %a  a:",
        ),
        ("switch is poison", "%x = shl i8 1, 8  switch i8 %x, label %a []  a:"),
        ("unreachable", "unreachable  a:"),
        ("assumption is false", "call void @llvm.assume(i1 false)"),
        ("null pointer", "%x = load i8, ptr null"),
        ("no object", "%p = inttoptr i64 4096 to ptr  store i8 0, ptr %p"),
        (
            "4 bytes at offset 8 is outside",
            "%p = getelementptr i32, ptr @variable, i64 2  %x = load i32, ptr %p",
        ),
        (
            "address is poison",
            "%p = getelementptr inbounds i32, ptr @variable, i64 3  %q = getelementptr i32, ptr %p, i64 -3  store i32 0, ptr %q",
        ),
        (
            "is outside",
            "%a = alloca i8  %b = alloca i8  %x = ptrtoint ptr %a to i64  %y = ptrtoint ptr %b to i64
          %d = sub i64 %y, %x  %p = getelementptr i8, ptr %a, i64 %d  store i8 0, ptr %p",
        ),
        ("not aligned", "%p = alloca i64, align 4  store i64 0, ptr %p, align 8"),
        ("write to a constant", "store i32 7, ptr @constant"),
        ("stack slot that has died", "%p = call ptr @dangling()  store i32 0, ptr %p"),
        (
            "outside its lifetime",
            "%p = alloca i8  store i8 0, ptr %p  call void @llvm.lifetime.start.p0(ptr %p)",
        ),
        (
            "heap object that has died",
            "%p = call ptr @malloc(i64 4)  call void @free(ptr %p)  %x = load i8, ptr %p",
        ),
        (
            "release of a 4-byte heap object",
            "%p = call ptr @malloc(i64 4)  call void @free(ptr %p)  call void @free(ptr %p)",
        ),
        ("no allocator", "call void @free(ptr @variable)"),
        (
            "overlap",
            "%p = getelementptr i8, ptr @variable, i64 1  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @variable, i64 2, i1 false)",
        ),
        ("outside a 1-byte stack slot", "%p = alloca i8  call ptr @strcpy(ptr %p, ptr @constant)"),
        ("noundef value is undef", "call ptr @same(ptr noundef undef)"),
        ("noundef value is poison", "call nonnull noundef ptr @same(ptr null)"),
        ("noundef value is poison", "call ptr @same(ptr noundef align 64 @constant)"),
        ("noundef value is poison", "%x = load i32, ptr @constant, !range !{i32 0, i32 7}, !noundef !{}"),
        ("dereferenceable range of 9 bytes", "call ptr @same(ptr dereferenceable(9) @variable)"),
        ("noreturn", "call ptr @same(ptr null) noreturn"),
        ("nounwind", "call void @throws() nounwind"),
        ("convention", "call fastcc ptr @same(ptr null)"),
        ("not a function", "call void @variable()"),
    ];
    for (expected, body) in cases {
        match problem("", &format!("{body}\nret i32 0")) {
            Problem::Undefined(message) if message.contains(expected) => {}
            other => panic!("expected \"{expected}\" but got \"{other}\" for\n{body}"),
        }
    }
}

#[test]
fn an_error_names_the_function_the_instruction_and_the_source_line() {
    let text = r#"
define i32 @main() !dbg !1 {
entry:
  %quotient = sdiv i32 1, 0, !dbg !DILocation(line: 3, column: 12, scope: !1)
  ret i32 %quotient
}
!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DISubprogram(name: "main", unit: !2, spFlags: DISPFlagDefinition)
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
"#;
    assert_eq!(
        run_module(text).0.unwrap_err().to_string(),
        "undefined behaviour: a division by zero, in @main at `%quotient = sdiv`, instruction 1 of %entry (line 3, column 12)"
    );
}

#[test]
fn what_only_looks_undefined_is_not() {
    let cases = [
        "%x = select i1 true, i32 5, i32 poison",
        "%f = freeze i32 poison  %z = sub i32 %f, %f  %x = add i32 %z, 5",
        // A bit-field is written into an uninitialised word.
        "%p = alloca i32  %old = load i32, ptr %p  %kept = and i32 %old, -241  %new = or disjoint i32 %kept, 80
         store i32 %new, ptr %p  %word = load i32, ptr %p  %high = lshr i32 %word, 4  %x = and i32 %high, 15",
        // A pointer is copied as an integer.
        "%p = alloca i32  %a = alloca ptr  %b = alloca ptr  store ptr %p, ptr %a  %n = load i64, ptr %a
         store i64 %n, ptr %b  %q = load ptr, ptr %b  store i32 5, ptr %q  %x = load i32, ptr %p",
        "%far = getelementptr i8, ptr @constant, i64 999  %p = getelementptr i8, ptr %far, i64 -999
         %seven = load i32, ptr %p  %x = sub i32 %seven, 2",
        "%p = alloca i32  call void @llvm.lifetime.end.p0(ptr %p)  %dead = load i32, ptr %p  %x = add i32 2, 3",
        "%v = insertelement <2 x i16> poison, i16 5, i32 0  %b = bitcast <2 x i16> %v to <4 x i8>
         %e = extractelement <4 x i8> %b, i32 0  %x = zext i8 %e to i32",
        "%old = atomicrmw add ptr @variable, i32 3 seq_cst  %r = cmpxchg ptr @variable, i32 4, i32 5 seq_cst seq_cst
         %x = load i32, ptr @variable",
    ];
    for body in cases {
        assert_eq!(exit_code("", &format!("{body}\nret i32 %x")), 5, "{body}");
    }
}

#[test]
fn formats_are_those_of_c() {
    let cases = [
        (
            "%d|%5u|%-4x|%#o|%+.3d|%05d",
            "i32 -1, i32 2, i32 255, i32 8, i32 4, i32 -42",
            "-1|    2|ff  |010|+004|-0042",
        ),
        ("%hhd %lu %llX %c%%", "i32 200, i64 -1, i64 171, i32 65", "-56 18446744073709551615 AB A%"),
        (
            "%.2f %e %g %g %8.3G",
            "double 2.675, double 1234.5, double 1.0e-5, double 100.0, double 1.0e10",
            "2.67 1.234500e+03 1e-05 100    1E+10",
        ),
        (
            "%a %f %*.*s",
            "double 3.0, double 0x7FF0000000000000, i32 3, i32 2, ptr @format",
            "0x1.8p+1 inf  %a",
        ),
    ];
    for (format, arguments, expected) in cases {
        let definition = format!("@format = constant [{} x i8] c\"{format}\\00\"", format.len() + 1);
        let (length, output) = run(
            &definition,
            &format!("%n = call i32 (ptr, ...) @printf(ptr @format, {arguments})  ret i32 %n"),
        );
        assert_eq!((length.unwrap() as usize, &*output), (expected.len(), expected));
    }
}

#[test]
fn main_gets_its_arguments_after_the_constructors_have_run() {
    let constructors = "
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }]
  [{ i32, ptr, ptr } { i32 2, ptr @square, ptr null }, { i32, ptr, ptr } { i32 1, ptr @set, ptr null }]
@number = global double 0.0
define void @set() { store double 3.0, ptr @number  ret void }
define void @square() {
  %x = load double, ptr @number  %y = call double @pow(double %x, double 2.0)  store double %y, ptr @number  ret void
}";
    let body = "%p = getelementptr ptr, ptr %arguments, i64 1  %text = load ptr, ptr %p  %n = call i64 @strlen(ptr %text)
      %x = load double, ptr @number  %y = fptosi double %x to i64  %z = mul i64 %y, %n  %code = trunc i64 %z to i32
      call void @exit(i32 %code)  unreachable";
    assert_eq!(exit_code(constructors, body), 9 * 8);
}

#[test]
fn an_exception_runs_cleanups_and_reaches_the_handler_of_its_type() {
    let cleans_up = "define void @cleans_up() personality ptr @__gxx_personality_v0 {
  invoke void @throws() to label %never unwind label %pad
never: unreachable
pad: %e = landingpad { ptr, i32 } cleanup  store i32 2, ptr @variable  resume { ptr, i32 } %e
}";
    let body = "invoke void @cleans_up() to label %never unwind label %pad
never: unreachable
pad: %e = landingpad { ptr, i32 } catch ptr @_ZTIl catch ptr @_ZTIi
  %selector = extractvalue { ptr, i32 } %e, 1  %int = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
  %is_int = icmp eq i32 %selector, %int  br i1 %is_int, label %handler, label %never
handler: %raw = extractvalue { ptr, i32 } %e, 0  %p = call ptr @__cxa_begin_catch(ptr %raw)  %a = load i32, ptr %p
  call void @__cxa_end_catch()  %b = load i32, ptr @variable  %sum = add i32 %a, %b  ret i32 %sum";
    assert_eq!(exit_code(cleans_up, body), 42);
    assert!(matches!(problem("", "call void @throws()  ret i32 0"), Problem::Uncaught));
}

#[test]
fn variable_arguments_copies_and_long_jumps_work() {
    let definitions = "define i32 @second(ptr byval(i32) %copy, ...) {
  store i32 100, ptr %copy  %list = alloca [24 x i8], align 8  call void @llvm.va_start.p0(ptr %list)
  %skipped = va_arg ptr %list, double  %x = va_arg ptr %list, i32  ret i32 %x
}
define void @jump(ptr %buffer, i32 %code) { call void @longjmp(ptr %buffer, i32 %code)  unreachable }";
    let body = "%buffer = alloca [200 x i8]  %code = call i32 @_setjmp(ptr %buffer)  switch i32 %code, label %done [i32 0, label %first]
first: %x = call i32 (ptr, ...) @second(ptr byval(i32) @variable, double 1.0, i32 20)  call void @jump(ptr %buffer, i32 %x)  unreachable
done: %one = load i32, ptr @variable  %sum = add i32 %code, %one  ret i32 %sum";
    assert_eq!(exit_code(definitions, body), 21);
}

#[test]
fn big_endian_memory_starts_with_the_high_byte() {
    let text = "target datalayout = \"E\"\n@word = global i32 u0x01020304
define i32 @main() { %byte = load i8, ptr @word  %code = zext i8 %byte to i32  ret i32 %code }";
    assert_eq!(run_module(text).0.unwrap(), 1);
}

#[test]
fn runaway_programs_meet_a_limit() {
    let forever = |body| format!("br label %again  again: {body}  br label %again");
    // Memory that is given back is no obstacle.
    assert!(matches!(problem("", &forever("call ptr @dangling()")), Problem::OutOfFuel));
    assert!(matches!(problem("", &forever("call ptr @malloc(i64 1000)")), Problem::OutOfMemory));
    assert!(matches!(problem("", "%p = alloca i64, i64 -1  ret i32 0"), Problem::OutOfMemory));
    assert!(matches!(problem("", "%x = call i32 @main(i32 0, ptr null)  ret i32 0"), Problem::TooDeep));
    let tail = "define void @spin() { musttail call void @spin()  ret void }";
    assert!(matches!(problem(tail, "call void @spin()  ret i32 0"), Problem::OutOfFuel));
    assert!(matches!(
        problem("declare void @other()", "call void @other()  ret i32 0"),
        Problem::Unsupported(_)
    ));
}
