//! Calls between the builder's functions and real C, through the JIT.

#![allow(unsafe_code, reason = "these tests load and call machine code")]

use std::fmt::Write;
use std::process::Command;

use midge_cranelift::Jit;
use midge_driver::{Level, Optimizer, Options};
use midge_frontend::{Callee, FunctionBuilder, Inlining, ModuleBuilder, Place, Prototype, Result, Returns};
use midge_ir::{BinaryOp, Global, Predicate, Signedness, Type};

use crate::{define, define_main, optimise, output, printf, show};

/// What the function `entry`, which takes nothing, returns at every level, with `provided` for the declarations.
fn run_natively(unit: &ModuleBuilder, provided: &[(String, *const u8)]) -> [i64; 3] {
    [Level::O0, Level::O1, Level::O2].map(|level| {
        let (module, mut jit) = (optimise(unit, level), Jit::new().unwrap());
        provided.iter().for_each(|(name, address)| jit.provide(name, *address));
        jit.define_module(&module).unwrap();
        let code = jit.code(module.find_global(b"entry").unwrap()).unwrap();
        // SAFETY: `define_entry` gave it this type, and `code` outlives the call.
        unsafe { code.as_fn::<extern "C" fn() -> i64>()() }
    })
}

fn define_entry(
    unit: &mut ModuleBuilder,
    build: impl FnOnce(&mut FunctionBuilder) -> Result<Place>,
) -> Result<Global> {
    define(unit, "entry", Prototype::new(Type::I64, &[]), |body| {
        let result = build(body)?;
        let result = body.convert(result, Type::I64, Signedness::Signed)?;
        body.return_value(result)
    })
}

fn show_result_of(unit: &mut ModuleBuilder, function: Global) -> Result {
    define_main(unit, |body| body.call(function, &[]).and_then(|result| show(body, result)))
}

#[test]
fn the_c_library_returns_a_struct() -> Result {
    let unit = &mut ModuleBuilder::default();
    let pair = unit.declare_struct("div_t", &[("quot", Type::I32), ("rem", Type::I32)])?;
    let div = unit.declare_function("div", &Prototype::new(pair, &[Type::I32; 2]))?;
    define_entry(unit, |body| Ok(Place::from(body.call(div, &[17.into(), 5.into()])?).field("rem")))?;
    assert_eq!(run_natively(unit, &[]), [2; 3]);
    Ok(())
}

#[test]
fn a_provided_function_is_called_whatever_its_name() -> Result {
    extern "C" fn own_length(_: *const u8) -> i64 {
        42
    }
    let provided = [("strlen".to_owned(), own_length as *const u8)];
    let measure = |unit: &mut ModuleBuilder, strlen| {
        define_entry(unit, |body| Ok(body.call(strlen, &[Place::String(b"abc"[..].into())])?.into()))
    };
    let unit = &mut ModuleBuilder::default();
    let strlen = unit.declare_function("strlen", &Prototype::new(Type::I64, &[Type::POINTER]))?;
    measure(unit, strlen)?;
    assert_eq!(run_natively(unit, &provided), [42; 3]);

    let unit = &mut ModuleBuilder::default();
    let strlen = unit.declare_library_function("strlen")?;
    measure(unit, strlen)?;
    assert_eq!(run_natively(unit, &[]), [3; 3]);
    let mut jit = Jit::new().unwrap();
    jit.provide("strlen", provided[0].1);
    Optimizer::new(Options::default()).optimize(unit.module_mut()).unwrap();
    let refusal = jit.define_module(unit.module()).unwrap_err().to_string();
    assert!(refusal.starts_with("@strlen is provided, but was optimised as"), "{refusal}");
    Ok(())
}

#[test]
fn narrow_integers_fill_their_registers() -> Result {
    extern "C" fn whole_register(register: i32) -> i32 {
        register
    }
    let signed = |ty| Prototype::new(Type::I32, &[ty]);
    let cases = [
        (Type::I8, signed(Type::I8), -128),
        (Type::I8, signed(Type::I8).with_unsigned_parameter(0), 0x80),
        (Type::I16, signed(Type::I16), -0x7880),
        (Type::I16, signed(Type::I16).with_unsigned_parameter(0), 0x8780),
        (Type::BOOL, signed(Type::BOOL), 0),
    ];
    for (ty, prototype, expected) in cases {
        let unit = &mut ModuleBuilder::default();
        let (probe, wide) =
            (unit.declare_function("probe", &prototype)?, unit.declare_static("wide", 0x1234_8780)?);
        define_entry(unit, |body| {
            let narrow = body.convert(Place::Static(wide), ty, Signedness::Signed)?;
            Ok(body.call(probe, &[narrow.into()])?.into())
        })?;
        assert_eq!(run_natively(unit, &[("probe".into(), whole_register as *const u8)]), [expected; 3]);
    }
    Ok(())
}

#[test]
fn variadic_arguments_are_promoted() {
    let arguments = [
        Place::string("%d %d %d %.1f"),
        true.into(),
        Place::Int(Type::I8, -2),
        Place::Int(Type::I16, -3),
        1.5f32.into(),
    ];
    assert_eq!(crate::run(|body| printf(body, &arguments)), "1 -2 -3 1.5");
}

#[test]
fn variables_keep_their_latest_values_on_a_second_return() -> Result {
    let unit = &mut ModuleBuilder::default();
    let setjmp = unit.declare_function(
        "_setjmp",
        &Prototype::new(Type::I32, &[Type::POINTER]).returning(Returns::Twice),
    )?;
    let leaves = Prototype::new(Type::VOID, &[Type::POINTER, Type::I32]).returning(Returns::Never);
    let (longjmp, buffer) = (unit.declare_function("longjmp", &leaves)?, unit.array(Type::I64, 32)?);
    let set = define(unit, "set", Prototype::new(Type::VOID, &[Type::POINTER]), |body| {
        body.assign(Place::Parameter(0).indirect(Type::I32), 300)
    })?;
    let resumes = define(unit, "resumes", Prototype::new(Type::I32, &[Type::I32]), |body| {
        let buffer = Place::from(body.variable("buffer", buffer)?).address();
        let (plain, pointed) = (body.variable("plain", Type::I32)?, body.variable("pointed", Type::I32)?);
        let checked = body.checked_variable("checked", Type::I32)?;
        let returned = body.call(setjmp, std::slice::from_ref(&buffer))?;
        let is_first = body.compare(Predicate::Eq, returned, 0)?;
        body.begin_if(is_first)?;
        body.assign(plain, 1)?;
        body.assign(checked, 20)?;
        body.call(set, &[Place::from(pointed).address()])?;
        body.assign(Place::Parameter(0), 4000)?;
        body.call(longjmp, &[buffer, 1.into()])?;
        body.end_if()?;
        let others = [checked.into(), pointed.into(), Place::Parameter(0)];
        let sum =
            others.iter().try_fold(body.read(plain)?, |sum, other| body.binary(BinaryOp::Add, sum, other))?;
        body.return_value(sum)
    })?;
    let entry = define_entry(unit, |body| Ok(body.call(resumes, &[0.into()])?.into()))?;
    show_result_of(unit, entry)?;
    assert_eq!(output(unit), "4321");
    assert_eq!(run_natively(unit, &[]), [4321; 3]);
    Ok(())
}

/// A type as both languages have it.
struct Shape {
    ty: Type,
    in_c: String,
    leaves: Vec<Leaf>,
}

/// A scalar within a [`Shape`], with the value that the test gives it.
struct Leaf {
    path: Vec<Step>,
    ty: Type,
    value: i64,
}

enum Step {
    Field(String),
    Element(i32),
}

impl Leaf {
    fn within(&self, whole: &Place) -> Place {
        self.path.iter().fold(whole.clone(), |place, step| match step {
            Step::Field(name) => place.field(name),
            Step::Element(index) => place.element(*index),
        })
    }

    fn within_c(&self, whole: &str) -> String {
        self.path.iter().fold(whole.into(), |text, step| match step {
            Step::Field(name) => format!("{text}.{name}"),
            Step::Element(index) => format!("{text}[{index}]"),
        })
    }
}

const SCALARS: [(Type, &str); 10] = [
    (Type::BOOL, "_Bool"),
    (Type::I8, "signed char"),
    (Type::I16, "short"),
    (Type::I32, "int"),
    (Type::I64, "long"),
    (Type::int(128), "__int128"),
    (Type::F32, "float"),
    (Type::F32, "float"),
    (Type::F64, "double"),
    (Type::POINTER, "void *"),
];

/// Makes the two halves of a program. Each counts the scalars that arrive with the right value.
struct Generator {
    random: fastrand::Rng,
    unit: ModuleBuilder,
    c: String,
    structs: usize,
    /// The builder's count.
    right: Global,
}

impl Generator {
    fn shape(&mut self, depth: u32) -> Shape {
        if depth == 0 || self.random.u8(..3) == 0 {
            // Compilers disagree about a lone `__int128` that meets the last register, so it stands only in structs.
            let choices: Vec<_> =
                SCALARS.into_iter().filter(|scalar| depth < 2 || scalar.0 != Type::int(128)).collect();
            let (ty, in_c) = self.random.choice(choices).unwrap();
            let value = if ty == Type::BOOL { self.random.i64(0..2) } else { self.random.i64(-100..100) };
            return Shape { ty, in_c: in_c.into(), leaves: vec![Leaf { path: Vec::new(), ty, value }] };
        }
        let (mut fields, mut members, mut leaves) = (Vec::new(), String::new(), Vec::new());
        for index in 0..self.random.usize(0..4) {
            let (member, name) = (self.shape(depth - 1), format!("m{index}"));
            let length = (member.ty.is_scalar() && self.random.u8(..4) == 0).then(|| self.random.i32(1..4));
            fields.push((
                name.clone(),
                length.map_or(member.ty, |n| self.unit.array(member.ty, n as u64).unwrap()),
            ));
            write!(members, "{} {name}{};", member.in_c, length.map_or(String::new(), |n| format!("[{n}]")))
                .unwrap();
            for Leaf { path, ty, value } in member.leaves {
                let Some(length) = length else {
                    leaves.push(Leaf {
                        path: [Step::Field(name.clone())].into_iter().chain(path).collect(),
                        ty,
                        value,
                    });
                    continue;
                };
                let element = |at| vec![Step::Field(name.clone()), Step::Element(at)];
                leaves.extend((0..length).map(|at| Leaf {
                    path: element(at),
                    ty,
                    value: value ^ i64::from(at & 1),
                }));
            }
        }
        self.structs += 1;
        let name = format!("s{}", self.structs);
        writeln!(self.c, "struct {name} {{ {members} }};").unwrap();
        let fields: Vec<_> = fields.iter().map(|(name, ty)| (name.as_str(), *ty)).collect();
        Shape {
            ty: self.unit.declare_struct(&name, &fields).unwrap(),
            in_c: format!("struct {name}"),
            leaves,
        }
    }

    /// Adds the C function `theirs`, which checks its arguments, hands them to the builder's function, checks that one's
    /// result and returns it. The last `further` arguments are variadic.
    fn add_c(&mut self, theirs: &str, result: &Shape, params: &[Shape], further: usize) {
        let count = |shape: &Shape, name: &str| -> String {
            shape
                .leaves
                .iter()
                .map(|leaf| format!("right += (long){} == {};", leaf.within_c(name), leaf.value))
                .collect()
        };
        let (fixed, mut head, mut body) = (params.len() - further, String::new(), String::new());
        for (index, param) in params.iter().enumerate() {
            let promoted = match param.ty {
                Type::BOOL | Type::I8 | Type::I16 => "int",
                Type::F32 => "double",
                _ => &param.in_c,
            };
            match index < fixed {
                true => write!(head, "{} a{index}, ", param.in_c),
                false => write!(body, "{} a{index} = __builtin_va_arg(list, {promoted});", param.in_c),
            }
            .unwrap();
            body += &count(param, &format!("a{index}"));
        }
        let types: Vec<_> = params.iter().map(|param| param.in_c.as_str()).collect();
        let names: Vec<_> = (0..params.len()).map(|index| format!("a{index}")).collect();
        let (in_c, types, names, check) =
            (&result.in_c, types.join(","), names.join(","), count(result, "r"));
        writeln!(
            self.c,
            "{in_c} {theirs}({head}{in_c} (*ours)({types}), ...) {{ __builtin_va_list list; __builtin_va_start(list, ours);\
             {body} {in_c} r = ours({names}); {check} return r; }}"
        )
        .unwrap();
    }

    /// Adds a random signature. Gives a function that calls the builder's side of it, one that calls C's, and the number
    /// of scalars in the signature.
    fn add_case(&mut self, theirs: &str) -> Result<([Global; 2], i64)> {
        let result = self.shape(2);
        let params: Vec<_> = (0..self.random.usize(1..12)).map(|_| self.shape(2)).collect();
        let fixed = if self.random.bool() { params.len() } else { self.random.usize(..params.len()) };
        self.add_c(theirs, &result, &params, params.len() - fixed);

        let (unit, right) = (&mut self.unit, self.right);
        let types: Vec<_> = params.iter().map(|param| param.ty).collect();
        let prototype = Prototype::new(result.ty, &types);
        let inlining = if self.random.bool() { Inlining::Always } else { Inlining::Never };
        let ours = define(unit, &format!("{theirs}_back"), prototype.clone(), |body| {
            body.set_inlining(inlining);
            params
                .iter()
                .zip(0..)
                .try_for_each(|(param, index)| count(body, right, param, Place::Parameter(index)))?;
            make(body, &result).and_then(|result| body.return_value(result))
        })?;
        let in_c = Prototype::new(result.ty, &[&types[..fixed], &[Type::POINTER]].concat()).variadic();
        let in_c = unit.declare_function(theirs, &in_c)?;
        let mut caller = |name: &str, callee: Callee, callback: Option<Place>| {
            define(unit, &format!("{theirs}_{name}"), Prototype::new(Type::VOID, &[]), |body| {
                let mut arguments: Vec<_> =
                    params.iter().map(|param| make(body, param)).collect::<Result<_>>()?;
                arguments.splice(fixed..fixed, callback);
                let returned = body.call(callee, &arguments)?;
                count(body, right, &result, returned.into())
            })
        };
        let inside = caller("inside", Callee::Indirect(Place::Function(ours), prototype), None)?;
        let outside = caller("outside", in_c.into(), Some(Place::Function(ours)))?;
        Ok(([inside, outside], params.iter().chain([&result]).map(|shape| shape.leaves.len() as i64).sum()))
    }
}

/// A variable with the test's value for `shape`.
fn make(body: &mut FunctionBuilder, shape: &Shape) -> Result<Place> {
    let whole = body.variable("made", shape.ty)?.into();
    for leaf in &shape.leaves {
        let value = body.convert(leaf.value, leaf.ty, Signedness::Signed)?;
        body.assign(leaf.within(&whole), value)?;
    }
    Ok(whole)
}

/// Adds to `right` the number of scalars in `whole` that have the test's values for `shape`.
fn count(body: &mut FunctionBuilder, right: Global, shape: &Shape, whole: Place) -> Result {
    shape.leaves.iter().try_for_each(|leaf| {
        let signedness = if leaf.ty == Type::BOOL { Signedness::Unsigned } else { Signedness::Signed };
        let found = body.convert(leaf.within(&whole), Type::I64, signedness)?;
        let is_right = body.compare(Predicate::Eq, found, leaf.value)?;
        let point = body.convert(is_right, Type::I64, Signedness::Unsigned)?;
        let sum = body.binary(BinaryOp::Add, Place::Static(right), point)?;
        body.assign(Place::Static(right), sum)
    })
}

#[test]
fn random_signatures_agree_with_the_c_compiler_both_ways() -> Result {
    let mut unit = ModuleBuilder::default();
    let right = unit.declare_static("right", 0i64)?;
    let c = "static long right; long take_count(void) { long n = right; right = 0; return n; }\n".into();
    let mut generator = Generator { random: fastrand::Rng::with_seed(1), unit, c, structs: 0, right };
    let mut names: Vec<_> = (0..60).map(|index| format!("case{index}")).collect();
    let cases: Vec<_> = names.iter().map(|name| generator.add_case(name)).collect::<Result<_>>()?;
    let scalars: i64 = cases.iter().map(|case| case.1).sum();

    let Generator { mut unit, c, .. } = generator;
    let call_all = |body: &mut FunctionBuilder, side: usize| {
        cases.iter().try_for_each(|case| body.call(case.0[side], &[]).map(drop))
    };
    define_main(&mut unit, |body| call_all(body, 0).and_then(|()| show(body, Place::Static(right))))?;
    assert_eq!(output(&unit), scalars.to_string());

    let take_count = unit.declare_function("take_count", &Prototype::new(Type::I64, &[]))?;
    define_entry(&mut unit, |body| {
        call_all(body, 1)?;
        let theirs = body.call(take_count, &[])?;
        Ok(body.binary(BinaryOp::Add, theirs, Place::Static(right))?.into())
    })?;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cases.c"), c).unwrap();
    let compiled = Command::new("cc")
        .args(["-w", "-shared", "-fPIC", "cases.c", "-o", "cases.so"])
        .current_dir(&folder)
        .status();
    assert!(compiled.unwrap().success());
    // SAFETY: the library has no initialisers.
    let library = unsafe { libloading::Library::new(folder.path().join("cases.so")) }.unwrap();
    names.push("take_count".into());
    // SAFETY: each symbol is taken only as an address.
    let address = |name: &str| *unsafe { library.get::<*const u8>(name) }.unwrap();
    let provided: Vec<_> = names.iter().map(|name| (name.clone(), address(name))).collect();
    assert_eq!(run_natively(&unit, &provided), [2 * scalars; 3]);
    Ok(())
}
