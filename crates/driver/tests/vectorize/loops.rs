//! Writes a module with one random loop over three arrays, and some functions that call it.

use std::fmt::Write;

use fastrand::Rng;

use crate::CALLERS;

const WIDTHS: [u32; 4] = [8, 16, 32, 64];
const PREDICATES: [&str; 6] = ["eq", "ne", "slt", "sgt", "ult", "uge"];
const ARITHMETIC: [&str; 8] = ["add", "add", "sub", "sub", "mul", "and", "or", "xor"];
const EXTREMES: [&str; 4] = ["smin", "smax", "umin", "umax"];

/// The bytes that each array has to itself. It starts in the middle of them.
const ROOM: i64 = 8192;

/// An integer: its name and its width.
type Value = (String, u32);

#[derive(Clone, Copy)]
struct Array {
    name: char,
    width: u32,
    /// In elements.
    stride: i64,
}

struct Writer {
    random: Rng,
    text: String,
    arrays: Vec<Array>,
    /// What may be used here.
    values: Vec<Value>,
    block: String,
    names: u32,
}

/// The module for `seed`.
pub fn module(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let usual = WIDTHS[random.usize(..4).min(random.usize(..4))];
    let direction = if random.u8(..6) == 0 { -1 } else { 1 };
    let array = |name| Array {
        name,
        width: if random.bool() { usual } else { WIDTHS[random.usize(..4)] },
        stride: direction * random.choice([1, 1, 1, 1, 1, 1, 1, -1, -1, 2, 3, 4, -2, 5, 0]).unwrap(),
    };
    let arrays = ['a', 'b', 'c'].map(array).into();
    let mut writer =
        Writer { random, text: String::new(), arrays, values: Vec::new(), block: "body".into(), names: 0 };
    let kernel = writer.kernel();
    let callers: String = (0..CALLERS).map(|index| writer.caller(index)).collect();
    let features = writer.pick(&["", "", "+sse4.1", "+avx2"]);
    let hint = if writer.random.u8(..4) > 0 { "vectorize.enable\", i1 true" } else { "mustprogress\"" };
    let noise = (0..251).map(|_| writer.byte()).collect::<Vec<_>>();
    let noise: String = noise.iter().map(String::as_str).cycle().take(3 * ROOM as usize).collect();
    format!(
        "target triple = \"x86_64-unknown-linux-gnu\"\n{kernel}{callers}\
         attributes #0 = {{ \"target-features\"=\"{features}\" }}\n!0 = distinct !{{!0, !1}}\n\
         !1 = !{{!\"llvm.loop.{hint}}}\n@noise = internal constant [{0} x i8] c\"{noise}\"\n\
         @memory = global [{0} x i8] zeroinitializer\ndeclare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)\n{1}",
        3 * ROOM,
        declarations()
    )
}

fn declarations() -> String {
    let of_width = |width| {
        let two = EXTREMES.iter().chain(&["uadd.sat", "ssub.sat"]);
        let two =
            two.map(move |name| format!("declare i{width} @llvm.{name}.i{width}(i{width}, i{width})\n"));
        two.chain([format!("declare i{width} @llvm.abs.i{width}(i{width}, i1)\n")])
    };
    WIDTHS.into_iter().flat_map(of_width).collect()
}

impl Writer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn byte(&mut self) -> String {
        let any = self.random.u8(..);
        format!("\\{:02X}", self.pick(&[any, any, any, 0, 0x7f, 0x80, 0xff]))
    }

    fn caller(&mut self, index: u64) -> String {
        let pointers = [0, 1, 2].map(|own| {
            let near = ROOM / 2 + self.random.i64(-9..9) * self.pick(&[0, 1, 4, 8, 16]);
            let offset = if index > 1 && self.random.u8(..4) > 0 { near } else { own * ROOM + ROOM / 2 };
            format!("ptr getelementptr (i8, ptr @memory, i64 {offset})")
        });
        let any = self.random.u32(1..90);
        let (count, limit) = (self.pick(&[any, any, any, 16, 32, 64]), self.random.u32(..200));
        format!(
            "define i64 @run{index}() {{\n  call void @llvm.memcpy.p0.p0.i64(ptr @memory, ptr @noise, i64 {}, i1 false)\n  \
             %r = call i64 @kernel({}, i64 {count}, i64 {limit}, i16 {})\n  ret i64 %r\n}}\n",
            3 * ROOM,
            pointers.join(", "),
            self.random.i16(..)
        )
    }

    fn emit(&mut self, operation: String) -> String {
        self.names += 1;
        writeln!(self.text, "  %v{} = {operation}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    fn start_block(&mut self, name: &str) {
        writeln!(self.text, "{name}:").unwrap();
        self.block = name.into();
    }

    fn resize(&mut self, (name, from): Value, to: u32) -> String {
        let op = if from > to { "trunc" } else { self.pick(&["zext", "sext"]) };
        if from == to { name } else { self.emit(format!("{op} i{from} {name} to i{to}")) }
    }

    /// A value so far, usually a recent one.
    fn operand(&mut self, width: u32) -> String {
        let at = self.random.usize(..self.values.len()).max(self.random.usize(..self.values.len()));
        self.resize(self.values[at].clone(), width)
    }

    fn operand_or_constant(&mut self, width: u32) -> String {
        let number: i64 = self.pick(&[0, 1, -1, 3, 77, 127, -128, 128, 255, 256, 32767, -32768, 65535]);
        let wrapped = number << (64 - width) >> (64 - width);
        if self.random.u8(..3) == 0 { wrapped.to_string() } else { self.operand(width) }
    }

    fn condition(&mut self) -> String {
        let (predicate, width) = (self.pick(&PREDICATES), self.pick(&WIDTHS));
        let (lhs, rhs) = (self.operand(width), self.operand_or_constant(width));
        self.emit(format!("icmp {predicate} i{width} {lhs}, {rhs}"))
    }

    fn address(&mut self, Array { name, width, stride }: Array, element: i64) -> String {
        let scaled = self.emit(format!("mul i64 %i, {stride}"));
        let index = self.emit(format!("add i64 {scaled}, {element}"));
        self.emit(format!("getelementptr i{width}, ptr %{name}, i64 {index}"))
    }

    fn load(&mut self) {
        let array = self.arrays[self.random.usize(..3).max(self.random.usize(..3))];
        let element = self.pick(&[0, 0, 0, 0, 1, 1, 2, 3, -1, -4, -8]);
        let address = self.address(array, element);
        let value = self.emit(format!("load i{}, ptr {address}, align 1", array.width));
        self.values.push((value, array.width));
    }

    /// Stores to one field of an array, or to all.
    fn store(&mut self, array: Array, fields: i64) {
        for field in 0..fields {
            let (value, address) = (self.operand(array.width), self.address(array, field));
            writeln!(self.text, "  store i{} {value}, ptr {address}, align 1", array.width).unwrap();
        }
    }

    fn compute(&mut self) {
        let width = self.pick(&[8, 16, 32, 32, 32, 64]);
        let (a, b) = (self.operand(width), self.operand_or_constant(width));
        let operation = match self.random.u8(..13) {
            0..5 => format!("{} i{width} {a}, {b}", self.pick(&ARITHMETIC)),
            5 | 6 => {
                format!("{} i{width} {a}, {}", self.pick(&["shl", "lshr", "ashr"]), self.random.u32(..width))
            }
            7 => format!(
                "{} i{width} {a}, {}",
                self.pick(&["udiv", "sdiv", "urem", "srem"]),
                self.pick(&[3, 4, -5, 127])
            ),
            8 => format!("call i{width} @llvm.{}.i{width}(i{width} {a}, i{width} {b})", self.pick(&EXTREMES)),
            9 if self.random.bool() => format!("call i{width} @llvm.abs.i{width}(i{width} {a}, i1 false)"),
            9 => format!(
                "call i{width} @llvm.{}.i{width}(i{width} {a}, i{width} {b})",
                self.pick(&["uadd.sat", "ssub.sat"])
            ),
            10 => {
                let predicate = self.pick(&PREDICATES);
                let own = self.emit(format!("icmp {predicate} i{width} {a}, {b}"));
                let (condition, arm) =
                    if self.random.bool() { (own, a) } else { (self.condition(), self.operand(width)) };
                format!("select i1 {condition}, i{width} {b}, i{width} {arm}")
            }
            11 => format!("{} i1 {} to i{width}", self.pick(&["zext", "sext"]), self.condition()),
            _ => {
                let op = self.pick(&["sitofp", "uitofp"]);
                let float = self.emit(format!("{op} i{width} {a} to float"));
                let bits = self.emit(format!("bitcast float {float} to i32"));
                return self.values.push((bits, 32));
            }
        };
        let value = self.emit(operation);
        self.values.push((value, width));
    }

    /// Two narrow values, extended.
    fn extended_pair(&mut self, op: &str, narrow: u32) -> [String; 2] {
        [self.operand(narrow), self.operand(narrow)]
            .map(|value| self.emit(format!("{op} i{narrow} {value} to i32")))
    }

    /// One of the forms that the vectoriser looks for, or something close to one.
    fn idiom(&mut self) {
        let (op, narrow, sum) =
            (self.pick(&["zext", "sext"]), self.pick(&[8, 8, 16]), self.pick(&["add", "sub"]));
        let [a, b] = self.extended_pair(op, narrow);
        let value = match self.random.u8(..4) {
            0 => {
                let (low, high) =
                    self.pick(&[(-128, 127), (0, 255), (-32768, 32767), (0, 65535), (1, 255), (0, 254)]);
                let exact = self.emit(format!("{sum} i32 {a}, {b}"));
                let (least, below) =
                    (self.pick(&["smin", "smin", "umin"]), self.pick(&["slt", "slt", "sle", "ult"]));
                let capped = self.emit(format!("call i32 @llvm.{least}.i32(i32 {exact}, i32 {high})"));
                let is_low = self.emit(format!("icmp {below} i32 {exact}, {low}"));
                let clamped = self.emit(format!("select i1 {is_low}, i32 {low}, i32 {capped}"));
                self.pick(&[capped, clamped])
            }
            1 => {
                let ([weight, _], whole) = (self.extended_pair("zext", 8), self.pick(&[254, 255, 256, 258]));
                let rest = self.emit(format!("sub i32 {whole}, {weight}"));
                let [x, y] = [(a, weight), (b, rest)]
                    .map(|(value, weight)| self.emit(format!("mul i32 {value}, {weight}")));
                let blend = self.emit(format!("add i32 {x}, {y}"));
                self.emit(format!("udiv i32 {blend}, 255"))
            }
            2 => {
                let (exact, limit) = (self.emit(format!("sub i32 {a}, {b}")), self.random.i32(-1..3));
                let negated = self.emit(format!("sub i32 0, {exact}"));
                let is_low = self.emit(format!("icmp slt i32 {exact}, {limit}"));
                self.emit(format!("select i1 {is_low}, i32 {negated}, i32 {exact}"))
            }
            _ => {
                let (tested, changed) = (self.operand(8), self.emit(format!("{sum} i32 {a}, {b}")));
                (0..2).fold(changed, |inner, _| {
                    let (predicate, limit) = (self.pick(&PREDICATES), self.random.i8(..));
                    let holds = self.emit(format!("icmp {predicate} i8 {tested}, {limit}"));
                    let (x, y) = self.pick(&[(&inner, &a), (&inner, &a), (&a, &inner)]);
                    self.emit(format!("select i1 {holds}, i32 {x}, i32 {y}"))
                })
            }
        };
        self.values.push((value, 32));
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u8(..6 >> depth) {
            match self.random.u8(..12) {
                0..3 if depth == 0 => self.load(),
                3 if depth < 2 => self.diamond(depth + 1),
                4 if depth == 0 => self.store(self.arrays[1], 1),
                5 | 6 => self.idiom(),
                _ => self.compute(),
            }
        }
    }

    fn diamond(&mut self, depth: u32) {
        let (condition, width, fields) = (self.condition(), self.pick(&WIDTHS), self.pick(&[0, 0, 1]));
        let (id, known) = (self.names, self.values.len());
        writeln!(self.text, "  br i1 {condition}, label %then{id}, label %else{id}").unwrap();
        let sources = ["then", "else"].map(|arm| {
            self.start_block(&format!("{arm}{id}"));
            self.statements(depth);
            self.store(self.arrays[0], fields);
            let source = self.operand_or_constant(width);
            writeln!(self.text, "  br label %join{id}").unwrap();
            self.values.truncate(known);
            format!("[ {source}, %{} ]", self.block)
        });
        self.start_block(&format!("join{id}"));
        let phi = self.emit(format!("phi i{width} {}", sources.join(", ")));
        self.values.push((phi, width));
    }

    /// The next value of the phi `own`.
    fn carry(&mut self, own: &str, width: u32) -> String {
        let term = self.operand(width);
        let combined = match self.random.u8(..9) {
            0 => return term,
            8 => {
                format!("select i1 {}, i{width} {}, i{width} {own}", self.condition(), self.pick(&[0, -1, 1]))
            }
            1 | 2 => format!(
                "call i{width} @llvm.{}.i{width}(i{width} {own}, i{width} {term})",
                self.pick(&EXTREMES)
            ),
            3 | 4 => format!("{} i{width} {own}, {term}", self.pick(&ARITHMETIC)),
            _ => format!("add i{width} {term}, {own}"),
        };
        let next = self.emit(combined);
        if self.random.u8(..4) > 0 {
            return next;
        }
        let condition = self.condition();
        self.emit(format!("select i1 {condition}, i{width} {next}, i{width} {own}"))
    }

    fn kernel(&mut self) -> String {
        let widths: Vec<u32> = (0..self.random.u8(..3)).map(|_| self.pick(&WIDTHS)).collect();
        self.values = vec![("%i".into(), 64), ("%x".into(), 16)];
        if let (Some(&width), 0) = (widths.first(), self.random.u8(..3)) {
            self.values.push(("%carried0".into(), width));
        }
        (0..self.random.u8(1..4)).for_each(|_| self.load());
        self.statements(0);
        let has_check = self.random.u8(..4) == 0;
        if has_check {
            self.text +=
                "  %within = icmp ult i64 %i, %limit\n  br i1 %within, label %checked, label %fail\n";
            self.start_block("checked");
        }
        self.statements(0);
        let nexts: Vec<String> = widths
            .iter()
            .enumerate()
            .map(|(at, &width)| self.carry(&format!("%carried{at}"), width))
            .collect();
        let array = self.arrays[0];
        let fields = self.pick(&[widths.is_empty().into(), 1, array.stride.abs().max(1)]);
        match (array.stride, nexts.first()) {
            (0, Some(next)) => writeln!(self.text, "  store i{} {next}, ptr %a, align 1", widths[0]).unwrap(),
            _ => self.store(array, fields),
        }

        let (tests_first, first, latch) =
            (self.random.u8(..3) == 0, self.pick(&[0, 0, 0, 1]), self.block.clone());
        let mut phis = format!("  %i = phi i64 [ {first}, %entry ], [ %next, %{latch} ]\n");
        let body = std::mem::take(&mut self.text);
        let mut result = if tests_first { "%i".into() } else { self.pick(&["%i", "%next", "0"]).to_owned() };
        for (at, (next, &width)) in nexts.iter().zip(&widths).enumerate() {
            let start = self.random.i8(..);
            writeln!(phis, "  %carried{at} = phi i{width} [ {start}, %entry ], [ {next}, %{latch} ]")
                .unwrap();
            let last =
                if tests_first || self.random.u8(..5) == 0 { format!("%carried{at}") } else { next.clone() };
            let last = self.resize((last, width), 64);
            result = self.emit(format!("xor i64 {result}, {last}"));
        }
        let (top, bottom) = match tests_first {
            true => {
                ("%more = icmp ult i64 %i, %n\n  br i1 %more, label %body, label %exit", "br label %loop")
            }
            false => {
                ("br label %body", "%more = icmp ult i64 %next, %n\n  br i1 %more, label %loop, label %exit")
            }
        };
        let bound = if self.random.u8(..4) == 0 { self.random.u8(1..90).to_string() } else { "%n".into() };
        let [top, bottom] = [top, bottom].map(|test| test.replace("%n\n", &format!("{bound}\n")));
        format!(
            "define internal i64 @kernel(ptr %a, ptr %b, ptr %c, i64 %n, i64 %limit, i16 %x) #0 {{\nentry:\n  br label %loop\n\
             loop:\n{phis}  {top}\nbody:\n{body}  %next = add i64 %i, 1\n  {bottom}, !llvm.loop !0\n\
             exit:\n{}  ret i64 {result}\n{}}}\n",
            self.text,
            if has_check { "fail:\n  ret i64 %i\n" } else { "" }
        )
    }
}
