//! Worlds make the code that `Optimizer` does, as far as that needs no pass on the whole module.

use midge_driver::{Optimizer, Options};
use midge_ir::{Function, Module, Op};

use crate::new_worlds;

const LIBRARY: &str = r#"
    target triple = "x86_64-unknown-linux-gnu"
    declare ptr @malloc(i64)
    declare ptr @calloc(i64, i64)
    declare void @free(ptr)
    declare i64 @strlen(ptr)
    declare i32 @printf(ptr, ...)
    define internal void @release(ptr %how, ptr %p) { call void %how(ptr %p) ret void }"#;

/// The functions that `body` calls, in order, and how many instructions it has.
fn outline(module: &Module, body: &Function) -> (String, usize) {
    let name = |inst| match *body.op(inst) {
        Op::Call { callee, .. } => Some(module.globals[body.as_global(callee)?].name.to_string()),
        _ => None,
    };
    (body.all_insts().filter_map(name).collect::<Vec<_>>().join(" "), body.all_insts().count())
}

/// The calls that are left in `@f`, which must come out alike in both.
fn calls_left(definition: &str) -> String {
    let mut module = midge_llvm::read([LIBRARY, definition].concat().as_bytes()).unwrap();
    let (mut whole, f, mut worlds) = (module.clone(), module.find_global(b"f").unwrap(), new_worlds());
    Optimizer::new(Options::default()).optimize(&mut whole).unwrap();
    let source = module.body(f).unwrap().clone();
    worlds.define(&mut module, source).unwrap();
    let world = worlds.update(&module, &[f]).unwrap().commit();
    let found = outline(&module, &worlds.version(f, world).unwrap().body);
    assert_eq!(found, outline(&whole, whole.body(whole.find_global(b"f").unwrap()).unwrap()));
    found.0
}

#[test]
fn library_functions_have_their_standard_effects() {
    for (code, calls) in [
        (
            "%q = call ptr @malloc(i64 8) store i64 1, ptr %q %r = load i64, ptr %q call void @free(ptr %q)",
            "",
        ),
        (
            "%q = call ptr @calloc(i64 1, i64 8) %r = load i64, ptr %q call void @release(ptr @free, ptr %q)",
            "",
        ),
        ("%a = call i64 @strlen(ptr %p) %b = call i64 @strlen(ptr %p) %r = add i64 %a, %b", "strlen"),
        ("call i32 (ptr, ...) @printf(ptr %p, ptr byval(i64) %p) %r = add i64 1, 1", "printf"),
    ] {
        assert_eq!(calls_left(&format!("define i64 @f(ptr %p) {{ {code} ret i64 %r }}")), calls, "{code}");
    }
}

#[test]
fn hooks_are_called_or_refused() {
    let hooked = r#"define void @f() "instrument-function-entry"="mcount" { ret void }"#;
    assert_eq!(calls_left(hooked), "mcount");
    let module = midge_llvm::read(hooked.as_bytes()).unwrap();
    let error = new_worlds().update(&module, &[module.find_global(b"f").unwrap()]).err().unwrap();
    assert!(error.to_string().contains("must be given to `define`"), "{error}");
}
