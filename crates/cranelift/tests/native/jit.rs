//! Programs that change while they run, and what only shows from outside: the C convention, threads, object files.

use midge_cranelift::{Code, Error, Jit, Processor, object_file};
use midge_ir::Module;

use crate::read;

pub fn load(module: &Module) -> Jit {
    let mut jit = Jit::new().unwrap();
    jit.define_module(module).unwrap();
    jit
}

pub fn code(jit: &Jit, module: &Module, name: &str) -> Code {
    jit.code(module.find_global(name.as_bytes()).unwrap()).unwrap()
}

pub fn call(code: &Code) -> i64 {
    // SAFETY: every function that these tests call has this type.
    unsafe { code.as_fn::<extern "C" fn() -> i64>()() }
}

pub fn redefine(jit: &mut Jit, module: &Module, name: &str) -> Result<(), Error> {
    jit.define(module, module.body(module.find_global(name.as_bytes()).unwrap()))
}

pub fn counter(step: &str) -> Module {
    read(&format!(
        "@count = global i64 100
        @table = global ptr @step
        declare i64 @missing()
        define i64 @step() {{\n {step} \n}}
        define i64 @middle() {{\n %n = call i64 @step()\n ret i64 %n\n}}
        define i64 @advance() {{
          %n = call i64 @middle()
          %old = atomicrmw add ptr @count, i64 %n monotonic
          %new = add i64 %old, %n
          ret i64 %new
        }}
        define i64 @through_table() {{\n %f = load ptr, ptr @table\n %n = call i64 %f()\n ret i64 %n\n}}"
    ))
}

#[test]
fn old_code_keeps_its_callees_and_shares_the_variables() {
    let module = counter("ret i64 1");
    let mut jit = load(&module);
    let [old, indirect] = ["advance", "through_table"].map(|name| code(&jit, &module, name));
    redefine(&mut jit, &counter("ret i64 10"), "step").unwrap();
    let new = code(&jit, &module, "advance");
    assert_eq!([call(&old), call(&new), call(&old), call(&indirect)], [101, 111, 112, 10]);
    assert_eq!(code(&jit, &module, "through_table").address(), indirect.address());

    let count = jit.variable(module.find_global(b"count").unwrap()).unwrap();
    // SAFETY: the variable is an aligned `i64`, and the program is alive.
    assert_eq!(unsafe { *count.cast::<i64>() }, 112);
    drop(jit);
    assert_eq!([call(&old), call(&new)], [113, 123]);
}

#[test]
fn a_failed_definition_changes_nothing() {
    let module = counter("ret i64 1");
    let mut jit = load(&module);
    let broken = counter("%n = call i64 @missing()\n ret i64 %n");
    assert_eq!(redefine(&mut jit, &broken, "step").unwrap_err().to_string(), "nothing defines @missing");
    assert_eq!(call(&code(&jit, &module, "advance")), 101);

    extern "C" fn seven() -> i64 {
        7
    }
    jit.provide("missing", seven as *const u8);
    redefine(&mut jit, &broken, "step").unwrap();
    assert_eq!(call(&code(&jit, &module, "advance")), 108);
}

#[test]
fn a_function_without_code_is_not_taken_from_the_library() {
    let module = read(
        "define i64 @rand() {\n ret i64 4\n}\ndefine i64 @f() {\n %n = call i64 @rand()\n ret i64 %n\n}",
    );
    assert_eq!(
        redefine(&mut Jit::new().unwrap(), &module, "f").unwrap_err().to_string(),
        "nothing defines @rand"
    );
}

#[test]
fn each_thread_has_its_own_thread_locals() {
    let module = read(
        "@own = thread_local global i64 5
        define i64 @next() {\n %old = atomicrmw add ptr @own, i64 1 monotonic\n ret i64 %old\n}",
    );
    let next = code(&load(&module), &module, "next");
    assert_eq!([call(&next), call(&next)], [5, 6]);
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| call(&next)).join().unwrap()), 5);
    assert_eq!(call(&code(&load(&module), &module, "next")), 5);
}

#[test]
fn variable_arguments_pass_to_and_from_the_library() {
    let module = read(&crate::for_this_machine(
        r#"
        declare i32 @vsnprintf(ptr, i64, ptr, ptr)
        declare void @llvm.va_start.p0(ptr)
        define i32 @print(ptr %buffer, ptr %format, ...) {
          %list = alloca [32 x i8], align 8
          call void @llvm.va_start.p0(ptr %list)
          %n = call i32 @vsnprintf(ptr %buffer, i64 99, ptr %format, ptr %list)
          ret i32 %n
        }
        declare i32 @sprintf(ptr, ptr, ...)
        define void @both(ptr %a, ptr %b, ptr %format, ptr %word) {
          %long = fpext double 3.5 to x86_fp80
          call i32 (ptr, ptr, ...) @print(ptr %a, ptr %format, i32 1, ptr %word, double 2.5, x86_fp80 %long, i32 4, i32 5, i32 6, i64 -7, double 8.5)
          call i32 (ptr, ptr, ...) @sprintf(ptr %b, ptr %format, i32 1, ptr %word, double 2.5, x86_fp80 %long, i32 4, i32 5, i32 6, i64 -7, double 8.5)
          ret void
        }"#,
    ));
    let (both, [mut own, mut library]) = (code(&load(&module), &module, "both"), [[0u8; 100]; 2]);
    type Both = extern "C" fn(*mut u8, *mut u8, *const std::ffi::c_char, *const std::ffi::c_char);
    let format = c"%d %s %.1f %.1Lf %d %d %d %ld %.1f";
    // SAFETY: this is the function's type, and the buffers are long enough.
    unsafe { both.as_fn::<Both>()(own.as_mut_ptr(), library.as_mut_ptr(), format.as_ptr(), c"two".as_ptr()) };
    for buffer in [own, library] {
        assert_eq!(std::ffi::CStr::from_bytes_until_nul(&buffer).unwrap(), c"1 two 2.5 3.5 4 5 6 -7 8.5");
    }
}

#[test]
fn an_object_file_is_the_same_for_any_number_of_threads() {
    let mut choices = midge_generator::Choices::from_seed(1);
    let features = midge_generator::Features::all();
    let text = midge_generator::generate(&mut choices, features).text;
    let [one, many] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| object_file(&read(&text), Processor::Portable).unwrap())
    });
    assert!(one == many);
}

#[test]
fn a_panic_passes_through_compiled_code_and_runs_its_cleanups() {
    let module = read(
        "@cleaned = global i64 0
        declare void @fail()
        declare i32 @__gcc_personality_v0(...)
        define void @inner() {\n call void @fail()\n ret void\n}
        define void @outer() personality ptr @__gcc_personality_v0 {
          invoke void @inner() to label %done unwind label %pad
        done:
          ret void
        pad:
          %exception = landingpad { ptr, i32 } cleanup
          atomicrmw add ptr @cleaned, i64 1 monotonic
          resume { ptr, i32 } %exception
        }
        define i64 @count() {\n %n = load i64, ptr @cleaned\n ret i64 %n\n}",
    );
    extern "C-unwind" fn fail() {
        std::panic::resume_unwind(Box::new(7));
    }
    let mut jit = Jit::new().unwrap();
    jit.provide("fail", fail as *const u8);
    jit.define_module(&module).unwrap();
    let old = code(&jit, &module, "outer");
    redefine(&mut jit, &module, "inner").unwrap();
    for version in [old, code(&jit, &module, "outer")] {
        // SAFETY: this is the function's type, and the code is held.
        let outer = unsafe { version.as_fn::<extern "C-unwind" fn()>() };
        assert_eq!(std::panic::catch_unwind(|| outer()).unwrap_err().downcast_ref(), Some(&7));
    }
    assert_eq!(call(&code(&jit, &module, "count")), 2);
}

#[test]
fn a_tail_call_may_swap_the_arguments_that_are_copied() {
    let module = read(
        "define i64 @swap(i64 %left, ptr byval([20 x i64]) %a, ptr byval([20 x i64]) %b) {
          %is_done = icmp eq i64 %left, 0
          br i1 %is_done, label %done, label %again
        again:
          %rest = sub i64 %left, 1
          %result = musttail call i64 @swap(i64 %rest, ptr byval([20 x i64]) %b, ptr byval([20 x i64]) %a)
          ret i64 %result
        done:
          %first = load i64, ptr %a
          %second = load i64, ptr %b
          %difference = sub i64 %first, %second
          ret i64 %difference
        }
        @one = global { i64, [19 x i64] } { i64 1, [19 x i64] zeroinitializer }
        @ten = global { i64, [19 x i64] } { i64 10, [19 x i64] zeroinitializer }
        define i64 @f() {
          %result = call i64 @swap(i64 100001, ptr byval([20 x i64]) @one, ptr byval([20 x i64]) @ten)
          ret i64 %result
        }",
    );
    assert_eq!(call(&code(&load(&module), &module, "f")), 9);
}

#[test]
fn a_crowd_of_long_lived_values_keeps_its_contents() {
    let count = 600;
    let each = |line: &dyn Fn(i64) -> String| (1..=count).map(line).collect::<String>();
    let definitions = each(&|i| {
        format!("%v{i} = atomicrmw add ptr @next, i64 1 monotonic\n br label %make{i}\nmake{i}:\n")
    });
    let uses = each(&|i| {
        format!(
            "%t{i} = mul i64 %v{i}, {i}\n %s{i} = add i64 %s{}, %t{i}\n br label %use{i}\nuse{i}:\n",
            i - 1
        )
    });
    let module = read(&format!(
        "@next = global i64 1\ndefine i64 @f() {{\n %s0 = add i64 0, 0\n{definitions}{uses} ret i64 %s{count}\n}}"
    ));
    assert_eq!(call(&code(&load(&module), &module, "f")), (1..=count).map(|i| i * i).sum::<i64>());
}

#[test]
fn object_sizes_are_answered_without_the_optimiser() {
    let query = |pointer: &str, least: bool| {
        format!("%size = call i64 @llvm.objectsize.i64.p0(ptr {pointer}, i1 {least}, i1 true, i1 false)")
    };
    for (pointer, least, expected) in [("%inside", false, 32), ("%far", false, -1), ("%far", true, 0)] {
        let module = read(&format!(
            "@unknown = global ptr null
            define i64 @f() {{
              %line = alloca [40 x i8]
              %inside = getelementptr i8, ptr %line, i64 8
              %far = load volatile ptr, ptr @unknown
              {}
              ret i64 %size
            }}",
            query(pointer, least)
        ));
        assert_eq!(call(&code(&load(&module), &module, "f")), expected);
    }
}
