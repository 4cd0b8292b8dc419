//! Tests of the reader and the writer of bitcode that need no part of LLVM. `cargo xtask test bitcode` has the others.
//!
//! `UPDATE_EXPECT=1 cargo test -p midge-llvm` rewrites the expected texts.

use expect_test::expect_file;
use midge_ir::eval::aggregate;
use midge_ir::{GlobalData, GlobalKind, Module, Name};
use midge_llvm::{Rejection, read, read_reachable, read_with, to_string, write_bitcode};

const SAMPLES: [&str; 7] = [
    include_str!("records.ll"),
    include_str!("../text/snapshots/addresses.out.ll"),
    include_str!("../text/snapshots/debug.out.ll"),
    include_str!("../text/snapshots/globals.out.ll"),
    include_str!("../text/snapshots/instructions.out.ll"),
    include_str!("../text/snapshots/spellings.out.ll"),
    include_str!("../text/snapshots/descriptions.out.ll"),
];

const OLD: [(&str, &[u8]); 2] =
    [("llvm-15", include_bytes!("llvm-15.bc")), ("llvm-19", include_bytes!("llvm-19.bc"))];

fn write(module: &Module) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_bitcode(module, &mut bytes).unwrap();
    bytes
}

fn assemble(text: &str) -> Vec<u8> {
    write(&read(text.as_bytes()).unwrap())
}

fn fault(bytes: &[u8]) -> String {
    read(bytes).err().expect("the bytes are refused").message
}

/// The lines of the globals and of the bodies in `module`, in no particular order, each up to its metadata.
fn code(module: &Module) -> Vec<String> {
    let text = to_string(module).replace("taken.1", "b").replace("%\"\"", "%0");
    let lines = text.lines().filter(|line| !line.starts_with(['%', '!']));
    let mut lines: Vec<_> = lines
        .filter_map(|line| line.split('!').next())
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect();
    lines.sort();
    lines
}

#[test]
fn code_survives_writing_and_reading() {
    for text in SAMPLES.iter().filter(|text| !text.contains("indirectbr")) {
        let module = read(text.as_bytes()).unwrap();
        assert_eq!(code(&read(&write(&module)).unwrap()), code(&module));
    }
}

#[test]
fn every_field_of_every_debug_node_survives() {
    let mut printed = to_string(&read(&assemble(SAMPLES[6])).unwrap());
    printed.retain(|character| !character.is_ascii_digit());
    let mut original = SAMPLES[6].to_owned();
    original.retain(|character| !character.is_ascii_digit());
    let fields = |text: &str| {
        let words = text
            .split([' ', '(', ',', ')', '\n'])
            .filter(|word| word.ends_with(':') || word.starts_with(['D', '"']));
        std::collections::BTreeSet::from_iter(words.map(str::to_owned))
    };
    // These are false or zero in the sample, and so are not stated.
    let lost = Vec::from_iter(fields(&original).difference(&fields(&printed)).cloned());
    assert_eq!(lost, ["ptrAuthIsaPointer:"]);
}

#[test]
fn older_versions_are_read() {
    for (name, bytes) in OLD {
        expect_file![format!("{name}.out")].assert_eq(&to_string(&read(bytes).unwrap()));
    }
}

#[test]
fn the_number_of_threads_does_not_matter() {
    let function = |n: u32| {
        let width = n % 50 + 1;
        format!(
            "define i{width} @f{n}(i{width} %x) \"k\"=\"{}\" {{ %y = call i{width} @llvm.ctpop.i{width}(i{width} %x), !tag !{n}
               ret i{width} %y, !inline !{{i32 {n}}} }} !{n} = distinct !{{!{}, !\"{}\"}}\n",
            n % 7, n / 2, n % 100
        )
    };
    let text: String = (0..6000).map(function).collect();
    let on_threads = |count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        pool.install(|| {
            Some(assemble(&text)).map(|bytes| (to_string(&read(&bytes).unwrap()), bytes)).unwrap()
        })
    };
    let alone = on_threads(1);
    assert_eq!(alone.0.matches("call i").count(), 6000);
    assert!(on_threads(2) == alone && on_threads(5) == alone);
}

#[test]
fn only_the_bodies_that_are_reached_are_decoded() {
    let bytes = assemble(
        "$pair = comdat any
        @table = internal constant ptr @listed
        define linkonce_odr void @called() comdat($pair) { ret void }
        define linkonce_odr void @partner() comdat($pair) { ret void }
        define internal void @listed() { call void @called() ret void }
        define internal void @dead() { call void @named() call void @dead() ret void }
        define internal void @named() { ret void }
        define ptr @root() { ret ptr @table }",
    );
    let decoded = |root: &[u8]| {
        let module =
            read_reachable(&bytes, |module| Vec::from_iter(module.find_global(root)), |_, _| Ok(())).unwrap();
        Vec::from_iter(module.functions().map(|body| module.globals[body.global()].name.to_string()))
            .join(" ")
    };
    assert_eq!(decoded(b"root"), "called partner listed root");
    assert_eq!(decoded(b"named"), "called partner listed named root");
}

#[test]
fn a_wrapper_and_padding_are_passed_over() {
    let bytes = assemble(SAMPLES[0]);
    let wrap = |size: usize| {
        let header = [0x0B17_C0DE, 0, 20, size as u32, 7].map(u32::to_le_bytes);
        [header.as_flattened(), &bytes, &[0; 12]].concat()
    };
    let expected = to_string(&read(&bytes).unwrap());
    assert_eq!(to_string(&read(&wrap(bytes.len())).unwrap()), expected);
    assert_eq!(to_string(&read(&wrap(bytes.len() + 8)).unwrap()), expected);
    assert!(fault(&wrap(bytes.len() + 16)).contains("past the end"));
}

#[test]
fn what_is_not_one_whole_module_is_refused_with_the_reason() {
    let bytes = assemble("define void @f() { ret void }");
    assert!(fault(&bytes.repeat(2)).contains("several modules"));
    assert!(fault(b"\x7FELF").contains("object file is damaged"));
    assert!(fault(b"!<arch>\n").contains("archive"));
    for length in 4..bytes.len() {
        let message = fault(&bytes[..length]);
        assert!(message.contains("cut short") || length < 12, "{length}: {message}");
    }
}

#[test]
fn a_later_version_is_refused_by_its_number() {
    let bytes = assemble("");
    // One of the bits of the producer's name turns its 22 into 23.
    let flipped = (32..300).map(|bit| {
        let mut bytes = bytes.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        read(&bytes).err().map(|error| error.message)
    });
    assert!(
        flipped
            .flatten()
            .any(|message| message == "LLVM 23 wrote this, and midge reads the bitcode of LLVM 15 to 22")
    );
}

#[test]
fn a_rejection_names_its_function() {
    let reject = |_: &Module, _: &mut _| Err(Rejection { value: None, message: "no".into() });
    let bytes = assemble("define void @f() { ret void }");
    let error = read_with(&bytes, reject).err().unwrap();
    assert_eq!(error.message, "in @f: no");
    assert!((bytes.len() / 2..bytes.len()).contains(&error.span.start));
}

#[test]
fn what_bitcode_cannot_hold_is_refused_by_name() {
    for (text, name) in [
        ("!n = !{!0} !0 = !DIBasicType(line: 1)", "`line` in a `DIBasicType`"),
        ("!n = !{!0} !0 = !DIBasicType(colour: 1)", "`colour` in debug information"),
        ("!n = !{!0} !0 = !DIFuture()", "`DIFuture` in debug information"),
        ("!n = !{!0} !0 = !DIBasicType(name: 1)", "`name` in a `DIBasicType`"),
        ("declare void @f() \"a\\00b\"", "zero byte"),
        ("declare void @f() code_model \"large\"", "`code_model` of `@f`"),
    ] {
        let mut out = Vec::new();
        let error = write_bitcode(&read(text.as_bytes()).unwrap(), &mut out).unwrap_err();
        assert!(error.to_string().contains(name) && out.is_empty(), "{error}");
    }
}

#[test]
fn a_small_file_cannot_stand_for_a_huge_module() {
    let doubled = |levels| {
        let mut module = Module::default();
        let ty = (0..levels).fold(midge_ir::Type::I8, |inner, _| module.types.tuple(&[inner, inner]));
        let initializer = Some(aggregate(&module.types, ty, Vec::new()));
        let kind = GlobalKind::Variable { ty, initializer, constant: true, externally_initialized: false };
        module.globals.push(GlobalData::new(Name::Number(0), kind));
        write(&module)
    };
    assert!(read(&doubled(10)).is_ok());
    assert!(fault(&doubled(40)).contains("too often"));
}

/// Damaged samples are either refused, or can be printed.
#[test]
fn damage_never_causes_a_panic() {
    let samples: Vec<_> = SAMPLES.map(assemble).into_iter().chain(OLD.map(|old| old.1.to_vec())).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..std::env::var("MIDGE_MUTATIONS").map_or(4000, |rounds| rounds.parse().unwrap()) {
        let mut bytes = samples[random.usize(..samples.len())].clone();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(4..bytes.len());
            bytes[at] ^= 1 << random.u8(..8);
        }
        match read(&bytes) {
            Ok(module) => assert!(to_string(&module).contains("target datalayout")),
            Err(error) => assert!(bytes.get(error.span).is_some()),
        }
    }
}
