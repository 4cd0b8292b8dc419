//! Random signatures in C and in [IR](ir), called from midge's code into LLVM's and the other way round.
//!
//! A caller gives every scalar in the arguments a number of its own. The callee checks them and does the same for
//! the result.

mod ir;

use std::fmt::Write;
use std::process::Output;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use xshell::{Shell, cmd};

use super::{Platform, Subject};
use crate::behaviour::PIPELINES;
use crate::llvm::UNOPTIMISED;
use crate::process;
use crate::seeds::{self, Seeds, Verdict};

/// The functions in one case.
const FUNCTIONS: usize = 24;

/// The scalars that a variadic call promotes to another type.
const NARROW: &[&str] =
    &["_Bool", "signed char", "unsigned char", "short", "unsigned short", "float", "_Float16"];
const OTHERS: &[&str] = &[
    "int",
    "unsigned",
    "long",
    "__int128",
    "_BitInt(40)",
    "_BitInt(100)",
    "double",
    "long double",
    "__float128",
];
const COMPLEX: &[&str] = &["_Float16", "float", "double", "long double", "int"];

/// The types of lanes, with their sizes.
const LANES: &[(&str, u32)] = &[
    ("signed char", 1),
    ("short", 2),
    ("_Float16", 2),
    ("int", 4),
    ("float", 4),
    ("long", 8),
    ("double", 8),
];

/// A C type.
struct Type {
    name: String,
    /// An expression for each scalar in it, in which `@` stands for the whole, and the greatest number that fits.
    scalars: Vec<(String, i32)>,
}

/// The source of one case.
struct Program {
    random: Rng,
    types: usize,
    header: String,
    callers: String,
    callees: String,
}

impl Program {
    fn new(seed: u64) -> Self {
        let header = "#include <stdarg.h>\nvoid wrong(int function);\n".into();
        let callers =
            "#include <stdlib.h>\nvoid wrong(int function) { exit(1 + function); }\nint main(void) {\n"
                .into();
        let mut program =
            Self { random: Rng::with_seed(seed), types: 0, header, callers, callees: String::new() };
        (0..FUNCTIONS).for_each(|index| program.add_function(index));
        program.callers.push_str("}\n");
        program
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    fn name_type(&mut self, definition: &str, scalars: Vec<(String, i32)>) -> Type {
        self.types += 1;
        writeln!(self.header, "typedef {definition} t{};", self.types).expect("a string takes any text");
        Type { name: format!("t{}", self.types), scalars }
    }

    fn vector(&mut self, sizes: &[u32]) -> Type {
        let (lane, size) = self.pick(LANES);
        let bytes = self.pick(sizes).max(size);
        let scalars = (0..bytes / size).map(|index| (format!("@[{index}]"), 100)).collect();
        self.name_type(&format!("{lane} __attribute__((vector_size({bytes})))"), scalars)
    }

    fn any_type(&mut self, depth: u32) -> Type {
        let scalar = |name: &str| Type {
            name: name.into(),
            scalars: vec![("@".into(), if name == "_Bool" { 1 } else { 100 })],
        };
        match self.random.u32(..if depth == 0 { 10 } else { 16 }) {
            0..5 => scalar(self.pick(NARROW)),
            5..8 => scalar(self.pick(OTHERS)),
            8 => self.vector(&[4, 8, 16]),
            9 => Type {
                name: format!("_Complex {}", self.pick(COMPLEX)),
                scalars: ["(__real__ @)", "(__imag__ @)"].map(|part| (part.into(), 100)).into(),
            },
            kind => self.record(if kind == 10 { "union" } else { "struct" }, depth - 1),
        }
    }

    fn record(&mut self, keyword: &str, depth: u32) -> Type {
        let (mut fields, mut scalars) = (String::new(), Vec::new());
        for field in 0..self.random.u32(1..4) {
            let (ty, length) = (self.any_type(depth), self.pick(&[1, 1, 1, 1, 2, 3]));
            fields += &format!("{} f{field}[{length}]; ", ty.name);
            // Only one member of a union has a value.
            if keyword == "union" {
                scalars.clear();
            }
            for element in (0..length).map(|index| format!("@.f{field}[{index}]")) {
                scalars.extend(ty.scalars.iter().map(|(path, most)| (path.replace('@', &element), *most)));
            }
        }
        let packing =
            self.pick(&["", "", "", "", "", "__attribute__((packed))", "__attribute__((aligned(16)))"]);
        self.name_type(&format!("{keyword} {packing} {{ {fields}}}"), scalars)
    }

    /// The statements that declare and fill the variable `name`, and those that check it.
    fn value(&mut self, function: usize, name: &str, ty: &Type) -> (String, String) {
        let (mut fill, mut check) = (format!("  {} {name};\n", ty.name), String::new());
        for (path, most) in &ty.scalars {
            let (place, number) = (path.replace('@', name), self.random.i32(-most..=*most));
            fill += &format!("  {place} = {number};\n");
            check += &format!("  if ({place} != (__typeof__({place})){number}) wrong({function});\n");
        }
        (fill, check)
    }

    fn add_function(&mut self, index: usize) {
        let result = if self.random.u8(..8) == 0 { self.vector(&[32, 64]) } else { self.any_type(2) };
        let count = self.random.usize(1..14);
        let named = if self.random.u8(..4) == 0 { self.random.usize(1..=count) } else { count };
        let (mut params, mut names, mut caller, mut callee) =
            (Vec::new(), Vec::new(), String::new(), String::new());
        for position in 0..count {
            let is_usable =
                |ty: &Type| named == count || position + 1 < named || !NARROW.contains(&&*ty.name);
            let ty =
                std::iter::repeat_with(|| self.any_type(2)).find(is_usable).expect("the supply is endless");
            let name = format!("a{position}");
            if position == named {
                params.push("...".into());
                callee += &format!("  va_list list;\n  va_start(list, a{});\n", named - 1);
            }
            if position < named {
                params.push(format!("{} {name}", ty.name));
            } else {
                callee += &format!("  {0} {name} = va_arg(list, {0});\n", ty.name);
            }
            let (fill, check) = self.value(index, &name, &ty);
            (caller, callee) = (caller + &fill, callee + &check);
            names.push(name);
        }
        let (fill, check) = self.value(index, "r", &result);
        let (prototype, names) =
            (format!("{} f{index}({})", result.name, params.join(", ")), names.join(", "));
        self.header += &format!("{prototype};\n");
        self.callees += &format!("{prototype} {{\n{callee}{fill}  return r;\n}}\n");
        self.callers += &format!("{{\n{caller}  {} r = f{index}({names});\n{check}}}\n", result.name);
    }
}

/// Checks a program in each language for each seed.
pub fn run(subject: Subject, seeds: Seeds) -> Result<()> {
    let target = subject.platform.flags();
    seeds::run("native-signatures", seeds, |shell, seed| {
        let Program { header, callers, callees, mut random, .. } = Program::new(seed);
        for (side, source) in [("callers", callers), ("callees", callees)] {
            shell.write_file(format!("{side}.c"), format!("{header}{source}"))?;
            process::run(cmd!(shell, "clang-22 {target...} {UNOPTIMISED...} {side}.c -o {side}.ll"))?;
        }
        compare(shell, subject, &mut random)
    })?;
    seeds::run("native-signatures in IR", seeds, |shell, seed| {
        let mut random = Rng::with_seed(seed);
        let [callers, callees] = ir::program(&mut random, subject.platform);
        shell.write_file("callers.ll", callers)?;
        shell.write_file("callees.ll", callees)?;
        compare(shell, subject, &mut random)
    })
}

/// Compiles each of `callers.ll` and `callees.ll` with midge, and runs it with `llc`'s code for the other.
fn compare(shell: &Shell, Subject { platform, midge, .. }: Subject, random: &mut Rng) -> Result<Verdict> {
    for side in ["callers", "callees"] {
        let pipeline = PIPELINES[random.usize(..PIPELINES.len())];
        process::run(cmd!(shell, "{midge} build -c {pipeline...} {side}.ll -o {side}.midge.o"))?;
        let llc = cmd!(shell, "llc-22 -O1 -relocation-model=pic -filetype=obj {side}.ll -o {side}.o");
        let Output { status, stderr, .. } = process::output(llc, super::LIMIT)?;
        if status.code().is_none() {
            return Ok(Verdict::Unusable("llc crashed"));
        }
        ensure!(status.success(), "llc failed ({status})\n{}", process::excerpt(&stderr));
    }
    if link_and_run(shell, platform, ["callers.o", "callees.o"]).is_err() {
        return Ok(Verdict::Unusable("LLVM disagrees with itself"));
    }
    link_and_run(shell, platform, ["callers.midge.o", "callees.o"]).context("with midge's callers")?;
    link_and_run(shell, platform, ["callers.o", "callees.midge.o"]).context("with midge's callees")?;
    Ok(Verdict::Passed)
}

fn link_and_run(shell: &Shell, platform: Platform, objects: [&str; 2]) -> Result<()> {
    process::run(cmd!(shell, "clang-22 -fuse-ld=lld {objects...} -o program").args(platform.flags()))?;
    let status = process::output(platform.start(shell, "./program", None), super::LIMIT)?.status;
    ensure!(status.success(), "a wrong value in the function before this number: {status}");
    Ok(())
}
