//! When the JIT's functions come and go: on their first calls, while their callers run, and on request.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use midge_cranelift::Jit;

use crate::jit::{call, code, counter, load, redefine};
use crate::read;

#[test]
fn a_deferred_function_is_compiled_once_on_its_first_call() {
    let (module, jit) = (Arc::new(counter("ret i64 3")), Arc::new(Mutex::new(Jit::new().unwrap())));
    let compilations = Arc::new(AtomicUsize::new(0));
    let compile = {
        let (module, jit, compilations) =
            (Arc::clone(&module), Arc::downgrade(&jit), Arc::clone(&compilations));
        move |step| {
            compilations.fetch_add(1, Ordering::Relaxed);
            jit.upgrade().unwrap().lock().unwrap().define(&module, module.body(step)).unwrap();
        }
    };
    jit.lock().unwrap().defer(&module, module.find_global(b"step").unwrap(), compile).unwrap();
    redefine(&mut jit.lock().unwrap(), &module, "middle").unwrap();
    let middle = code(&jit.lock().unwrap(), &module, "middle");
    assert_eq!(compilations.load(Ordering::Relaxed), 0);
    assert_eq!([call(&middle), call(&middle)], [3, 3]);
    assert_eq!(compilations.load(Ordering::Relaxed), 1);
}

#[test]
fn a_function_may_be_redefined_while_it_runs() {
    static JIT: Mutex<Option<Jit>> = Mutex::new(None);
    fn program(number: i64) -> midge_ir::Module {
        read(&format!(
            "@table = global ptr @inner
            declare void @change()
            define i64 @inner() {{\n call void @change()\n ret i64 {number}\n}}
            define i64 @outer() {{
              %f = load ptr, ptr @table
              %first = call i64 %f()
              %second = call i64 %f()
              %both = sub i64 %second, %first
              ret i64 %both
            }}"
        ))
    }
    extern "C" fn change() {
        redefine(JIT.lock().unwrap().as_mut().unwrap(), &program(50), "inner").unwrap();
    }
    let (module, mut jit) = (program(8), Jit::new().unwrap());
    jit.provide("change", change as *const u8);
    jit.define_module(&module).unwrap();
    let outer = code(JIT.lock().unwrap().insert(jit), &module, "outer");
    assert_eq!(call(&outer), 42);
}

#[test]
fn a_function_is_removed_only_with_its_callers() {
    let module = counter("ret i64 1");
    let (mut jit, functions) = (
        load(&module),
        ["step", "middle", "advance"].map(|name| module.find_global(name.as_bytes()).unwrap()),
    );
    let [held, indirect] = ["advance", "through_table"].map(|name| code(&jit, &module, name));
    let error = jit.remove(&functions[..1]).unwrap_err().to_string();
    assert!(error.contains("@step") && error.contains("@middle"), "{error}");
    jit.remove(&functions).unwrap();
    assert!(functions.iter().all(|&function| jit.code(function).is_none()));
    assert_eq!(call(&held), 101);
    // SAFETY: this is the function's type, and the code is held.
    let through_table = unsafe { indirect.as_fn::<extern "C-unwind" fn() -> i64>() };
    assert!(std::panic::catch_unwind(|| through_table()).is_err());
    redefine(&mut jit, &counter("ret i64 2"), "step").unwrap();
    assert_eq!(call(&indirect), 2);
}

#[test]
fn only_variables_can_be_written() {
    let module =
        read("@fixed = constant ptr @free\n@free = global i64 1\ndefine ptr @f() {\n ret ptr @fixed\n}");
    let (jit, maps) = (load(&module), std::fs::read_to_string("/proc/self/maps").unwrap());
    let rights = |name: &str| {
        let address = jit.variable(module.find_global(name.as_bytes()).unwrap()).unwrap().addr();
        maps.lines().find_map(|line| {
            let [start, end, rights] = *Vec::from_iter(line.splitn(3, ['-', ' '])) else { return None };
            let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).unwrap());
            (start..end).contains(&address).then(|| &rights[..2])
        })
    };
    assert_eq!([rights("fixed"), rights("free")], [Some("r-"), Some("rw")]);
}

#[test]
fn code_has_a_size_and_a_line_table() {
    let module = read(
        r#"@cell = global i64 0
        define i64 @f() !dbg !2 {
          store volatile i64 1, ptr @cell, !dbg !DILocation(line: 4, column: 2, scope: !2)
          ret i64 1, !dbg !DILocation(line: 5, column: 3, scope: !2)
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!3}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "f.c", directory: "/source")
        !2 = distinct !DISubprogram(name: "f", file: !1, line: 3, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
        !3 = !{i32 2, !"Debug Info Version", i32 3}"#,
    );
    let f = code(&load(&module), &module, "f");
    let statements = Vec::from_iter(f.lines().iter().filter(|it| it.line > 3).map(|it| (it.line, it.column)));
    assert_eq!(statements, [(4, 2), (5, 3)]);
    assert!(f.lines().iter().all(|it| (it.offset as usize) < f.size() && it.file.ends_with("source/f.c")));
}
