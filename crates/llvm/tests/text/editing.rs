//! Printing what passes leave behind, and the queries that they rely on.

use expect_test::expect;
use midge_ir::{GlobalKind, Value};
use midge_llvm::{function_to_string, to_string};

use crate::{SAMPLES, read, round_trip};

#[test]
fn clashing_names_get_suffixes() {
    let mut module = read("define i8 @f(i8 %x) { %x.1 = add i8 %x, 1 %y = add i8 %x.1, 2 ret i8 %y }");
    let global = module.find_global(b"f").unwrap();
    let mut function = module.bodies[global].take().unwrap();
    let insts: Vec<Value> = function.all_insts().collect();
    function.notes_mut(insts[1]).variable = function.notes(function.params()[0]).variable;
    expect![[r#"
        define i8 @f(i8 %x) {
          %x.1 = add i8 %x, 1
          %x.2 = add i8 %x.1, 2
          ret i8 %x.2
        }
    "#]]
    .assert_eq(&function_to_string(&module, &function));
}

#[test]
fn metadata_forgets_removed_globals() {
    let mut module = read("@g = global i8 0 !list = !{!0} !0 = !{ptr @g, i8 1}");
    let global = module.find_global(b"g").unwrap();
    module.globals[global].kind = GlobalKind::Removed;
    let printed = to_string(&module);
    assert!(printed.ends_with("!0 = !{null, i8 1}\n") && !printed.contains("@g"), "{printed}");
}

#[test]
fn phi_entries_are_printed_in_the_order_of_their_blocks() {
    let text = "define i8 @f(i1 %c) { a: br i1 %c, label %b, label %j b: br label %j j: %p = phi i8 [1, %a], [2, %b] ret i8 %p }";
    let mut module = read(text);
    let function = module.bodies.values_mut().flatten().next().unwrap();
    let (entry, join) = (function.entry(), function.blocks().last().unwrap());
    let phi = function.first_inst(join).unwrap();
    let source = function.sources(phi)[0];
    function.redirect_edge(entry, 1, join);
    function.push_source(phi, source);
    assert_ne!(function.sources(phi)[0], source);
    assert_eq!(to_string(&module), round_trip(text));
}

#[test]
fn scopes_know_their_subprograms() {
    let module = read(SAMPLES[1].1);
    let function = module.functions().next().unwrap();
    for location in function.locations.values() {
        let subprogram = module.metadata.subprogram_of(location.scope);
        assert!(subprogram.is_some());
        assert_eq!(subprogram == function.subprogram, location.inlined_at.is_none());
    }
    let cycle =
        read("!n = !{!0} !0 = distinct !DILexicalBlock(scope: !1) !1 = distinct !DILexicalBlock(scope: !0)");
    assert_eq!(cycle.metadata.subprogram_of(cycle.metadata.named[0].1[0]), None);
}
