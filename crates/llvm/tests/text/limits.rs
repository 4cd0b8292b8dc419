//! Each limit admits what is just inside it, and refuses what is far outside.

use midge_llvm::limits::*;

use crate::{fault, round_trip};

/// Checks a text that `make` builds for `inside`, and one for `outside`, of which the fault says `message`.
fn check(make: impl Fn(usize) -> String, inside: usize, outside: usize, message: &str) {
    let printed = round_trip(make(inside));
    assert!(round_trip(&printed) == printed);
    let fault = fault(make(outside));
    assert!(fault.contains(message), "{fault}");
}

#[test]
fn nesting() {
    let nest = |before: &'static str, open: &'static str, core: &'static str, close: &'static str| {
        move |depth| format!("{before}{}{core}{}", open.repeat(depth), close.repeat(depth))
    };
    let (inside, message) = (NESTING as usize - 2, "levels deep");
    check(nest("@g = external global ", "[1 x ", "i8", "]"), inside, 100_000, message);
    check(nest("@g = global i8 ", "xor (i8 1, i8 ", "undef", ")"), inside, 100_000, message);
    check(nest("!n = !{!0} !0 = ", "!{", "null", "}"), inside, 100_000, message);
    check(nest("!n = !{!0} !0 = ", "!DIDerivedType(baseType: ", "null", ")"), inside, 100_000, message);
    let link = |n| format!("%t{} = type {{ %t{n} }}\n", n + 1);
    check(|count| (0..count).map(link).collect::<String>() + "%t0 = type {}", inside / 2, 10_000, message);
    check(
        |count| (0..count).rev().map(link).collect::<String>() + "%t0 = type {}",
        inside / 2,
        10_000,
        message,
    );
}

#[test]
fn sizes() {
    let (width, lanes) = (INT_WIDTH as usize, VECTOR_LANES as usize);
    check(|width| format!("@g = global i{width} -1"), width, width + 1, "bits");
    check(|lanes| format!("@g = global <{lanes} x i8> splat (i8 1)"), lanes, lanes + 1, "lanes");
    check(|digits| format!("@g = global i8 {}", "9".repeat(digits)), DIGITS, DIGITS + 1, "digits");
    let fence = |n| format!("fence syncscope(\"{n}\") acquire\n");
    let fences =
        |count| format!("define void @f() {{ {} ret void }}", (1..count).map(fence).collect::<String>());
    check(fences, SYNC_SCOPES, SYNC_SCOPES + 1, "scopes");
}

#[test]
fn repetition() {
    let doubling = |n| format!("%t{} = type [1 x {{ %t{n}, %t{n} }}]\n", n + 1);
    check(|count| (0..count).map(doubling).collect::<String>() + "%t0 = type i8", 5, 60, "bytes long");
    let group = format!("attributes #0 = {{ \"{}\" }}", "k".repeat(1000));
    check(
        |count| format!("declare void @f() {} {group}", "#0 ".repeat(count)),
        10,
        100_000,
        "attributes take",
    );
}
