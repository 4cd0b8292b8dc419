//! Random signatures that C cannot write, but that rustc and the optimiser can: aggregates, integers of any width,
//! vectors of any length, and other calling conventions.

use fastrand::Rng;

use super::{FUNCTIONS, Platform};

const WIDTHS: &[u32] = &[1, 1, 5, 8, 8, 16, 24, 32, 32, 40, 64, 64, 65, 100, 128, 128, 129, 192, 256];
const LANE_WIDTHS: &[u32] = &[1, 1, 4, 8, 16, 24, 32, 40, 64, 128];
const LENGTHS: &[usize] = &[1, 2, 2, 3, 4, 4, 5, 7, 8, 9, 16, 32];

/// The floating-point types, with their widths. A vector may have any but the last two.
const FLOATS: &[(&str, u32)] =
    &[("half", 16), ("float", 32), ("double", 64), ("double", 64), ("fp128", 128), ("x86_fp80", 80)];

#[derive(Clone)]
enum Type {
    Integer(u32),
    Float(&'static str, u32),
    Pointer,
    Vector(usize, Box<Type>),
    Array(usize, Box<Type>),
    Struct(Vec<Type>),
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(width) => write!(f, "i{width}"),
            Self::Float(name, _) => f.write_str(name),
            Self::Pointer => f.write_str("ptr"),
            Self::Vector(length, lane) => write!(f, "<{length} x {lane}>"),
            Self::Array(length, element) => write!(f, "[{length} x {element}]"),
            Self::Struct(fields) => {
                write!(f, "{{{}}}", fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn type_for(platform: Platform, random: &mut Rng, depth: u32) -> Type {
    let mut types = std::iter::repeat_with(|| any_type(random, depth));
    types
        .find(|ty| platform == Platform::X86 || !ty.to_string().contains("x86"))
        .expect("the supply is endless")
}

fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

fn any_type(random: &mut Rng, depth: u32) -> Type {
    let float = |(name, width)| Type::Float(name, width);
    match random.u32(..if depth == 0 { 10 } else { 15 }) {
        0..4 => Type::Integer(pick(random, WIDTHS)),
        4..7 => float(pick(random, FLOATS)),
        7 => Type::Pointer,
        8..10 => {
            let lane = match random.u8(..8) {
                0 => Type::Pointer,
                1..3 => float(pick(random, &FLOATS[..FLOATS.len() - 2])),
                _ => Type::Integer(pick(random, LANE_WIDTHS)),
            };
            Type::Vector(pick(random, LENGTHS), Box::new(lane))
        }
        10..12 => Type::Array(random.usize(..6), Box::new(any_type(random, 0))),
        _ => Type::Struct((0..random.usize(..5)).map(|_| any_type(random, depth - 1)).collect()),
    }
}

/// The code on both sides of one value: one side makes it from numbers, and the other checks them.
struct Transfer<'a> {
    random: &'a mut Rng,
    function: usize,
    names: usize,
    maker: String,
    checker: String,
}

impl Transfer<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    /// Makes a value of type `ty` and gives its name. The other side has it as `received`.
    fn value(&mut self, ty: &Type, received: &str) -> String {
        let members = match ty {
            Type::Vector(length, member) | Type::Array(length, member) => vec![(**member).clone(); *length],
            Type::Struct(fields) => fields.clone(),
            _ => return self.scalar(ty, received),
        };
        let (kind, index) = if let Type::Vector(..) = ty { ("element", "i32 ") } else { ("value", "") };
        members.iter().enumerate().fold("poison".into(), |others, (at, member)| {
            let name = self.name();
            self.checker += &format!("  {name} = extract{kind} {ty} {received}, {index}{at}\n");
            let made = self.value(member, &name);
            self.maker += &format!("  {name} = insert{kind} {ty} {others}, {member} {made}, {index}{at}\n");
            name
        })
    }

    fn scalar(&mut self, ty: &Type, received: &str) -> String {
        let (width, [to, from]) = match *ty {
            Type::Integer(width) | Type::Float(_, width) => (width, ["bitcast"; 2]),
            _ => (64, ["inttoptr", "ptrtoint"]),
        };
        let digits: String = (0..width.div_ceil(4)).map(|_| self.random.digit(16)).collect();
        let (name, integer) = (self.name(), format!("i{width}"));
        let number = match *ty {
            // The x87 stack would change a NaN, or a `long double` without its leading bit.
            Type::Float(_, 32..) => format!("u0x4000c{}", &digits[5..]),
            Type::Float(..) => format!("u0x4{}", &digits[1..]),
            _ => format!("u0x{digits}"),
        };
        self.maker += &format!("  {name} = {to} {integer} {number} to {ty}\n");
        self.checker += &format!("  {name}.bits = {from} {ty} {received} to {integer}\n");
        self.expect(&name, &integer, &format!("{name}.bits"), &number);
        name
    }

    fn expect(&mut self, name: &str, ty: &str, actual: &str, expected: &str) {
        self.checker += &format!("  {name}.same = icmp eq {ty} {actual}, {expected}\n");
        self.checker += &format!("  call void @check(i1 zeroext {name}.same, i32 {})\n", self.function);
    }

    /// As [`Self::value`], with an attribute for it. LLVM relies on `signext` or `zeroext` when it extends the value.
    fn attributed(&mut self, ty: &Type, received: &str) -> (&'static str, String) {
        let (&Type::Integer(width), Some((attribute, cast))) =
            (ty, pick(self.random, &[None, Some(("signext", "sext")), Some(("zeroext", "zext"))]))
        else {
            return ("", self.value(ty, received));
        };
        let (name, wider) = (self.name(), format!("i{}", (width + 1).next_multiple_of(32)));
        let number = if width == 1 { -1 } else { -self.random.i32(1..16) };
        self.checker += &format!("  {name}.bits = {cast} {ty} {received} to {wider}\n");
        self.checker += &format!("  {name}.wanted = {cast} {ty} {number} to {wider}\n");
        self.expect(&name, &wider, &format!("{name}.bits"), &format!("{name}.wanted"));
        (attribute, number.to_string())
    }
}

/// Adds a function to `callees`, and gives its declaration and the code that calls it.
fn add_function(
    random: &mut Rng,
    platform: Platform,
    function: usize,
    callees: &mut String,
) -> (String, String) {
    let own = if platform == Platform::X86 { "x86_64_sysvcc" } else { "ccc" };
    let convention = pick(random, &["", "", "fastcc", "fastcc", own]);
    let mut transfer = Transfer { random, function, names: 0, maker: String::new(), checker: String::new() };
    let (mut params, mut arguments) = (Vec::new(), Vec::new());
    for position in 0..transfer.random.usize(..10) {
        let (ty, name) = (type_for(platform, transfer.random, 2), format!("%a{position}"));
        let (attribute, value) = transfer.attributed(&ty, &name);
        params.push(format!("{ty} {attribute} {name}"));
        arguments.push(format!("{ty} {attribute} {value}"));
    }
    std::mem::swap(&mut transfer.maker, &mut transfer.checker);
    let before_call = std::mem::take(&mut transfer.checker);
    let depth = transfer.random.u32(..3);
    let ty = Type::Struct(
        (0..transfer.random.usize(2..6)).map(|_| type_for(platform, transfer.random, 0)).collect(),
    );
    let ty = if depth == 2 { ty } else { type_for(platform, transfer.random, depth) };
    let (attribute, value) = transfer.attributed(&ty, "%result");
    let (head, params) = (format!("{convention} {attribute} {ty} @f{function}"), params.join(", "));
    *callees += &format!("define {head}({params}) {{\n{}  ret {ty} {value}\n}}\n", transfer.maker);
    let call = format!("  %result = call {head}({})\n", arguments.join(", "));
    (format!("declare {head}({params})\n"), before_call + &call + &transfer.checker)
}

/// The modules of the callers and of the callees.
pub fn program(random: &mut Rng, platform: Platform) -> [String; 2] {
    let header = format!(
        "target triple = \"{}\"\ntarget datalayout = \"e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128\"\n",
        platform.triple()
    );
    let mut callees = format!("{header}declare void @check(i1 zeroext, i32)\n");
    let mut callers = format!(
        "{header}declare void @exit(i32)
define void @check(i1 zeroext %same, i32 %function) noinline {{
  br i1 %same, label %right, label %wrong
wrong:
  %status = add i32 %function, 1
  call void @exit(i32 %status)
  unreachable
right:
  ret void
}}\n"
    );
    let mut main = String::new();
    for function in 0..FUNCTIONS {
        let (declaration, body) = add_function(random, platform, function, &mut callees);
        callers += &format!("{declaration}define void @call{function}() noinline {{\n{body}  ret void\n}}\n");
        main += &format!("  call void @call{function}()\n");
    }
    [format!("{callers}define i32 @main() {{\n{main}  ret i32 0\n}}\n"), callees]
}
