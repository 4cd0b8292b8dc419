//! Writes a function over one integer type for each seed. It has few values, so that its comparisons bear on each other.

use std::collections::BTreeSet;

use fastrand::Rng;
use midge_ir::{BinaryOp, Intrinsic, Predicate};

/// What a function is built around.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Shape {
    Straight,
    Join,
    Loop,
}

/// The text of a module with one function, `@f`, and the width of its parameters.
pub fn function(shape: Shape, seed: u64) -> (String, u32) {
    let mut random = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ shape as u64);
    let (width, count) = match random.u8(..16) {
        0 => (64, 2),
        1 => (3, 3),
        2..5 => (4, 2),
        _ => (3, 2),
    };
    let values: Vec<_> = (0..count).map(|at| format!("%p{at}")).collect();
    let params = values.iter().map(|name| format!("i{width} {name}")).collect::<Vec<_>>().join(", ");
    let mut writer = Writer {
        random,
        width,
        ty: format!("i{width}"),
        values,
        lines: vec!["entry:".into()],
        block: "entry".into(),
        names: 0,
        declarations: BTreeSet::new(),
    };
    writer.statements(2);
    match shape {
        Shape::Straight => writer.statements(5),
        Shape::Join => (0..writer.random.u8(1..=2)).for_each(|_| writer.join()),
        Shape::Loop => writer.repeat(),
    }
    writer.statements(2);
    (0..3).for_each(|_| writer.question());
    let (body, declarations) = (writer.lines.join("\n"), String::from_iter(writer.declarations));
    (format!("{declarations}define void @f({params}) {{\n{body}\n  ret void\nout:\n  ret void\n}}\n"), width)
}

struct Writer {
    random: Rng,
    width: u32,
    ty: String,
    /// The values that dominate the end of `block`.
    values: Vec<String>,
    lines: Vec<String>,
    block: String,
    names: u32,
    declarations: BTreeSet<String>,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn define(&mut self, definition: String) -> String {
        let name = self.name("%v");
        self.lines.push(format!("  {name} = {definition}"));
        name
    }

    /// Ends the current block with `terminator`, starts `next`, and gives the name of the block that ended.
    fn end_block(&mut self, terminator: String, next: &str) -> String {
        self.lines.push(format!("  {terminator}\n{next}:"));
        std::mem::replace(&mut self.block, next.into())
    }

    fn call(&mut self, result: &str, callee: &str, arguments: &[(&str, &str)]) -> String {
        let types: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        self.declarations.insert(format!("declare {result} @{callee}({})\n", types.join(", ")));
        let arguments: Vec<_> = arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        format!("call {result} @{callee}({})", arguments.join(", "))
    }

    /// A value, more often a recent one.
    fn value(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.random.usize(..self.values.len()));
        self.values[if self.random.bool() { a } else { a.max(b) }].clone()
    }

    fn constant(&mut self) -> String {
        let bits = match self.random.u8(..4) {
            0 => self.random.i64(-2..=2).wrapping_add(1 << (self.width - 1)),
            1 => self.random.i64(-4..=4),
            _ => self.pick(&[-1, 0, 1, 1, 2, 3]),
        };
        (bits << (64 - self.width) >> (64 - self.width)).to_string()
    }

    /// A constant in `share` cases out of four, or else a value.
    fn operand(&mut self, share: u8) -> String {
        if self.random.u8(..4) < share { self.constant() } else { self.value() }
    }

    fn no_wrap(&mut self) -> &'static str {
        self.pick(&["", "", "nuw", "nsw", "nsw", "nuw nsw"])
    }

    fn arithmetic(&mut self, op: BinaryOp, ty: &str, lhs: &str, rhs: &str) -> String {
        let flags = match op.allowed_flags() {
            midge_ir::Flags::NO_WRAP => self.no_wrap(),
            midge_ir::Flags::EXACT => self.pick(&["", "", "exact"]),
            midge_ir::Flags::DISJOINT => self.pick(&["", "disjoint"]),
            _ => "",
        };
        self.define(format!("{} {flags} {ty} {lhs}, {rhs}", op.keyword()))
    }

    fn comparison(&mut self, lhs: &str) -> String {
        let (predicate, flags) = (self.pick(Predicate::ALL), self.pick(&["", "", "", "", "", "samesign"]));
        let rhs = Some(self.operand(1)).filter(|rhs| rhs != lhs).unwrap_or_else(|| self.operand(1));
        self.define(format!("icmp {flags} {} {} {lhs}, {rhs}", predicate.keyword(), self.ty))
    }

    fn condition(&mut self) -> String {
        let lhs = self.value();
        let first = self.comparison(&lhs);
        if self.random.u8(..8) > 0 {
            return first;
        }
        let second = self.condition();
        let definition = match self.random.u8(..3) {
            0 => format!("select i1 {first}, i1 {second}, i1 false"),
            1 => format!("select i1 {first}, i1 true, i1 {second}"),
            _ => format!("{} i1 {first}, {second}", self.pick(&["and", "or", "xor"])),
        };
        self.define(definition)
    }

    fn operation(&mut self) {
        let (ty, lhs, rhs) = (self.ty.clone(), self.value(), self.operand(2));
        let result = match self.random.u8(..12) {
            0..4 => {
                let op = self.pick(&[BinaryOp::Add, BinaryOp::Add, BinaryOp::Sub]);
                self.arithmetic(op, &ty, &lhs, &rhs)
            }
            4..8 => {
                let op = self.pick(&BinaryOp::ALL[..BinaryOp::FAdd as usize]);
                self.arithmetic(op, &ty, &lhs, &rhs)
            }
            8 => self.select(&lhs, &rhs),
            9 => self.resize(&lhs, &rhs),
            _ => self.intrinsic(&lhs, &rhs),
        };
        self.values.push(result);
    }

    fn select(&mut self, if_true: &str, if_false: &str) -> String {
        let condition = self.condition();
        self.define(format!("select i1 {condition}, {0} {if_true}, {0} {if_false}", self.ty))
    }

    /// Goes through a narrower type, through `i1`, or through a sum in a wider type.
    fn resize(&mut self, lhs: &str, rhs: &str) -> String {
        let (ty, flags) = (self.ty.clone(), self.no_wrap());
        let extend = self.pick(&["zext", "zext nneg", "sext"]);
        let (narrow, wide) = (format!("i{}", self.width - 1), format!("i{}", self.width + 1));
        let definition = match self.random.u8(..3) {
            0 => format!("{extend} i1 {} to {ty}", self.condition()),
            1 => {
                let low = self.define(format!("trunc {flags} {ty} {lhs} to {narrow}"));
                format!("{extend} {narrow} {low} to {ty}")
            }
            _ => {
                let [lhs, rhs] =
                    [lhs, rhs].map(|value| self.define(format!("{extend} {ty} {value} to {wide}")));
                let op = self.pick(&[BinaryOp::Add, BinaryOp::Sub]);
                format!("trunc {flags} {wide} {} to {ty}", self.arithmetic(op, &wide, &lhs, &rhs))
            }
        };
        self.define(definition)
    }

    fn intrinsic(&mut self, lhs: &str, rhs: &str) -> String {
        let last = self.pick(&[Intrinsic::UMax, Intrinsic::USubSaturating, Intrinsic::USubSaturating]);
        let intrinsic = match self.pick(&Intrinsic::ALL[..=last as usize]) {
            Intrinsic::ByteSwap | Intrinsic::FunnelLeft | Intrinsic::FunnelRight => Intrinsic::USubSaturating,
            intrinsic => intrinsic,
        };
        let ty = self.ty.clone();
        let mut arguments = [(&*ty, lhs), (&*ty, rhs)][..intrinsic.arity()].to_vec();
        if intrinsic.has_edge_argument() {
            arguments.push(("i1", self.pick(&["true", "false"])));
        }
        let result = if intrinsic.overflowing().is_some() { format!("{{ {ty}, i1 }}") } else { ty.clone() };
        let call = self.call(&result, &format!("llvm.{}.{ty}", intrinsic.keyword()), &arguments);
        let value = self.define(call);
        if result == ty {
            return value;
        }
        let wrapped = self.define(format!("extractvalue {result} {value}, 1"));
        if self.random.bool() {
            self.leave_if(&wrapped, "out");
        }
        self.define(format!("extractvalue {result} {value}, 0"))
    }

    fn leave_if(&mut self, condition: &str, exit: &str) {
        let next = self.name("b");
        self.end_block(format!("br i1 {condition}, label %{exit}, label %{next}"), &next);
    }

    fn show(&mut self, ty: &str, value: &str) {
        let call = self.call("void", &format!("show.{ty}"), &[(ty, value)]);
        self.lines.push(format!("  {call}"));
    }

    /// Shows a comparison. Nothing is learnt from it, and it may be poison.
    fn question(&mut self) {
        let condition = self.condition();
        self.show("i1", &condition);
    }

    fn statements(&mut self, most: u8) {
        for _ in 0..self.random.u8(..=most) {
            match self.random.u8(..16) {
                0..7 => self.operation(),
                7..11 => {
                    let condition = self.condition();
                    self.leave_if(&condition, "out");
                }
                11 => {
                    let condition = self.condition();
                    let call = self.call("void", "llvm.assume", &[("i1", &condition)]);
                    self.lines.push(format!("  {call}"));
                }
                12 => {
                    let value = self.value();
                    self.show(&self.ty.clone(), &value);
                }
                _ => self.question(),
            }
        }
    }

    /// Two arms that meet, with phis.
    fn join(&mut self) {
        let [first, second, join] = ["first", "second", "join"].map(|prefix| self.name(prefix));
        let (ty, count) = (self.ty.clone(), self.values.len());
        let fork = if self.random.u8(..6) == 0 {
            let cases = BTreeSet::from([(); 3].map(|()| self.constant()));
            let cases: String = cases.iter().map(|case| format!("{ty} {case}, label %{first} ")).collect();
            format!("switch {ty} {}, label %{second} [ {cases}]", self.value())
        } else {
            format!("br i1 {}, label %{first}, label %{second}", self.condition())
        };
        self.end_block(fork, &first);
        let arms = [&second, &join].map(|next| {
            self.statements(3);
            let sources = [(); 2].map(|()| self.operand(1));
            self.values.truncate(count);
            (sources, self.end_block(format!("br label %{join}"), next))
        });
        for at in 0..self.random.usize(1..=2) {
            let [a, b] = arms.each_ref().map(|(sources, from)| format!("[ {}, %{from} ]", sources[at]));
            let phi = self.define(format!("phi {ty} {a}, {b}"));
            self.values.push(phi);
        }
    }

    /// A loop that is tested at its top or at its bottom.
    fn repeat(&mut self) {
        let [header, exit] = ["header", "exit"].map(|prefix| self.name(prefix));
        let phis: Vec<_> = (0..self.random.u8(1..=3)).map(|_| (self.name("%i"), self.operand(2))).collect();
        let entry = self.end_block(format!("br label %{header}"), &header);
        let top = self.lines.len();
        self.values.extend(phis.iter().map(|phi| phi.0.clone()));
        let (count, is_tested_first) = (self.values.len(), self.random.bool());
        if is_tested_first {
            let condition = self.comparison(&phis[0].0);
            self.leave_if(&condition, &exit);
        }
        self.statements(3);
        match self.random.u8(..10) {
            0 => self.repeat(),
            1..4 => self.join(),
            _ => {}
        }
        (0..2).for_each(|_| self.question());
        let nexts: Vec<_> = phis.iter().map(|phi| self.step(&phi.0)).collect();
        let latch = if is_tested_first {
            self.values.truncate(count);
            self.end_block(format!("br label %{header}"), &exit)
        } else {
            let tested = self.pick(&[&nexts[0], &nexts[0], &phis[0].0]);
            let condition = self.comparison(tested);
            self.end_block(format!("br i1 {condition}, label %{header}, label %{exit}"), &exit)
        };
        for ((phi, start), next) in phis.iter().zip(nexts) {
            self.lines.insert(
                top,
                format!("  {phi} = phi {} [ {start}, %{entry} ], [ {next}, %{latch} ]", self.ty),
            );
        }
    }

    /// The value of `phi` on the next trip.
    fn step(&mut self, phi: &str) -> String {
        let (ty, amount) = (self.ty.clone(), self.pick(&["1", "1", "1", "-1", "-1", "2", "-2", "3"]));
        let other = self.operand(1);
        match self.random.u8(..12) {
            0 => other,
            1 => self.arithmetic(BinaryOp::Add, &ty, phi, &other),
            2 => self.select(phi, &other),
            3 | 4 => {
                let moved = self.step(phi);
                self.select(&moved, phi)
            }
            5 => {
                let moved = self.step(phi);
                self.arithmetic(BinaryOp::Add, &ty, &moved, amount)
            }
            _ => self.arithmetic(BinaryOp::Add, &ty, phi, amount),
        }
    }
}
