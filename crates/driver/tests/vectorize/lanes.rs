//! Writes a module whose kernel does nearly the same in several lanes, and some functions that call it.
//!
//! The kernel is a loop, so that lanes can be phis. The lanes' statements are shuffled together in random ways, and
//! some are put under a condition.

use fastrand::Rng;

use crate::CALLERS;

/// The elements that each array has to itself. It starts in the middle of them.
const ROOM: usize = 128;

struct Writer {
    random: Rng,
    ty: &'static str,
    /// The statements of each lane.
    lanes: Vec<Vec<String>>,
    /// The stems of the names that each lane has a value for.
    rows: Vec<String>,
    /// The text of the conditional blocks, whose values cannot be used after them.
    conditional: String,
    /// One in how many choices a lane makes for itself.
    conformity: u32,
}

/// The module for `seed`.
pub fn module(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let ty = random.choice(["i8", "i16", "i32", "i32", "i64", "float", "float", "double"]).unwrap();
    let lanes = vec![Vec::new(); random.choice([2, 3, 4, 4, 4, 6, 8, 8, 16]).unwrap()];
    let conformity = random.choice([10, 50, 1000]).unwrap();
    let mut writer =
        Writer { random, ty, lanes, rows: vec!["carried".into()], conditional: String::new(), conformity };
    let are_apart = writer.random.bool();
    let kernel = writer.kernel(if are_apart { "noalias" } else { "" });
    let callers: String = (0..CALLERS).map(|index| writer.caller(index, are_apart)).collect();
    let noise: Vec<_> = (0..3 * ROOM).map(|_| format!("{ty} {}", writer.constant())).collect();
    let features = writer.random.choice(["", "+sse4.1", "+avx2"]).unwrap();
    format!(
        "{kernel}{callers}@memory = global [{} x {ty}] [{}]\n@seen = global {ty} zeroinitializer\n\
         attributes #0 = {{ \"target-features\"=\"{features}\" }}\n",
        noise.len(),
        noise.join(", ")
    )
}

impl Writer {
    fn is_float(&self) -> bool {
        !self.ty.starts_with('i')
    }

    fn constant(&mut self) -> String {
        format!("{}{}", self.random.i8(..), if self.is_float() { ".5" } else { "" })
    }

    fn caller(&mut self, index: u64, are_apart: bool) -> String {
        let (ty, first) = (self.ty, self.constant());
        let pointers = [0, 1, 2].map(|own| {
            let offset = if are_apart || index == 0 { own * ROOM } else { self.random.usize(..6) };
            format!("ptr getelementptr ({ty}, ptr @memory, i64 {})", offset + ROOM / 2)
        });
        format!(
            "define {ty} @caller{index}() {{\n  %result = call {ty} @kernel({}, {ty} {first})\n  ret {ty} %result\n}}\n",
            pointers.join(", ")
        )
    }

    /// What `choose` gives, for each lane. Now and then a lane chooses again.
    fn choices<T: Clone>(&mut self, choose: impl Fn(&mut Self) -> T) -> Vec<T> {
        let usual = choose(self);
        let count = self.lanes.len();
        let each = |_| if self.random.u32(..self.conformity) == 0 { choose(self) } else { usual.clone() };
        (0..count).map(each).collect()
    }

    /// The address of each lane's element of some array.
    fn addresses(&mut self, stem: &str) {
        let places = self.choices(|this| {
            (this.random.choice(['a', 'b', 'c']).unwrap(), this.random.choice([0, 0, 1, 16, 16, 32]).unwrap())
        });
        let twist = self.random.choice([0, 0, 0, 0, 1, 3]).unwrap();
        for (lane, (array, start)) in places.into_iter().enumerate() {
            let index = start + (lane ^ twist);
            self.lanes[lane]
                .push(format!("%{stem}.at{lane} = getelementptr {}, ptr %{array}, i64 {index}", self.ty));
        }
    }

    /// The value that `lane` has for `row`, or another if that is out of reach.
    fn value(&self, row: &str, lane: usize) -> String {
        let name = format!("%{row}.{lane}");
        if self.conditional.contains(&format!("{name} =")) { "%x".into() } else { name }
    }

    fn operands(&mut self) -> Vec<String> {
        let rows = self.choices(|this| {
            this.random.choice(0..this.rows.len() + 2).unwrap().max(this.random.usize(..this.rows.len()))
        });
        let operand = |(lane, row): (usize, usize)| match self.rows.get(row) {
            Some(stem) => self.value(stem, lane),
            None if row == self.rows.len() => "%x".into(),
            None => self.constant(),
        };
        rows.into_iter().enumerate().map(operand).collect()
    }

    fn load(&mut self) {
        let (ty, stem) = (self.ty, format!("row{}", self.rows.len()));
        self.addresses(&stem);
        for (lane, statements) in self.lanes.iter_mut().enumerate() {
            statements.push(format!("%{stem}.{lane} = load {ty}, ptr %{stem}.at{lane}, align 1"));
        }
        self.rows.push(stem);
    }

    fn extract(&mut self) {
        let (ty, stem, count) = (self.ty, format!("row{}", self.rows.len()), self.lanes.len());
        let turn = self.random.usize(..2);
        for (lane, statements) in self.lanes.iter_mut().enumerate() {
            let index = (lane + turn) % count;
            statements.push(format!("%{stem}.{lane} = extractelement <{count} x {ty}> %vector, i64 {index}"));
        }
        self.rows.push(stem);
    }

    fn compute(&mut self) {
        let (ty, stem) = (self.ty, format!("row{}", self.rows.len()));
        let (names, less): (&[_], _) = match self.is_float() {
            true => (&["fadd", "fsub", "fmul", "select"], "fcmp olt"),
            false => (&["add", "add", "sub", "sub", "mul", "xor", "or", "add nsw", "select"], "icmp slt"),
        };
        let operations = self.choices(|this| *this.random.choice(names).unwrap());
        let (operands, others) = (self.operands(), self.operands());
        for (lane, operation) in operations.into_iter().enumerate() {
            let mut pair = [&operands[lane], &others[lane]];
            if !operation.ends_with("sub") && operation != "select" {
                self.random.shuffle(&mut pair);
            }
            let ([lhs, rhs], name) = (pair, format!("%{stem}.{lane}"));
            self.lanes[lane].push(match operation {
                "select" => format!("{name}.less = {less} {ty} {lhs}, {rhs}\n  {name} = select i1 {name}.less, {ty} {lhs}, {ty} {rhs}"),
                _ => format!("{name} = {operation} {ty} {lhs}, {rhs}"),
            });
        }
        self.rows.push(stem);
    }

    fn store(&mut self, stem: &str) {
        self.addresses(stem);
        for lane in 0..self.lanes.len() {
            let value = self.value(self.rows.last().unwrap(), lane);
            self.lanes[lane].push(format!("store {} {value}, ptr %{stem}.at{lane}, align 1", self.ty));
        }
    }

    /// Has one lane show a value to something else.
    fn spy(&mut self) {
        let (lane, row) = (self.random.usize(..self.lanes.len()), self.random.choice(&self.rows).unwrap());
        let volatile = if self.random.u8(..4) == 0 { "volatile" } else { "" };
        let statement = format!("store {volatile} {} {}, ptr @seen", self.ty, self.value(row, lane));
        self.lanes[lane].push(statement);
    }

    /// Takes the statements so far, and has all but the first few of each lane run in one iteration only.
    fn weave_conditionally(&mut self, group: u8) -> String {
        let counts = self.choices(|this| this.random.usize(..4));
        let cut =
            |(statements, count): (&mut Vec<_>, usize)| statements.split_off(count.min(statements.len()));
        let later = self.lanes.iter_mut().zip(counts).map(cut).collect();
        let before = self.weave();
        self.lanes = later;
        let arm = self.weave();
        self.conditional += &arm;
        format!(
            "{before}  br i1 %again, label %arm{group}, label %join{group}\n\
             arm{group}:\n{arm}  br label %join{group}\njoin{group}:\n"
        )
    }

    /// Takes the statements so far: in step, lane after lane, or in any order.
    fn weave(&mut self) -> String {
        let (manner, mut text) = (self.random.u8(..4), String::new());
        self.lanes.iter_mut().for_each(|statements| statements.reverse());
        loop {
            let mut unfinished = self.lanes.iter_mut().filter(|statements| !statements.is_empty());
            let next = match manner {
                0 => unfinished.next(),
                1 => self.random.choice(unfinished.collect::<Vec<_>>()),
                _ => unfinished.rev().max_by_key(|statements| statements.len()),
            };
            let Some(statement) = next.and_then(Vec::pop) else { return text };
            text += &format!("  {statement}\n");
        }
    }

    fn kernel(&mut self, promise: &str) -> String {
        let (ty, count, mut body) = (self.ty, self.lanes.len(), String::new());
        let mut latch = "loop".to_owned();
        for group in 0..self.random.u8(1..4) {
            if self.random.u8(..4) == 0 {
                self.extract();
            }
            (0..self.random.u8(u8::from(group == 0)..3)).for_each(|_| self.load());
            (0..self.random.u8(..4)).for_each(|_| self.compute());
            if self.random.u8(..4) > 0 {
                self.store(&format!("group{group}"));
            }
            if self.random.u8(..3) == 0 {
                self.spy();
            }
            match self.random.u8(..4) {
                0 => body += &self.weave(),
                1 => {
                    body += &self.weave_conditionally(group);
                    latch = format!("join{group}");
                }
                _ => {}
            }
        }
        body += &self.weave();
        let row = self.random.choice(&self.rows).unwrap().clone();
        let phi = |lane| {
            format!("  %carried.{lane} = phi {ty} [ %x, %entry ], [ {}, %{latch} ]\n", self.value(&row, lane))
        };
        let phis: String = (0..self.lanes.len()).map(phi).collect();
        match self.random.u8(..4) {
            0 => (0..count).for_each(|_| self.spy()),
            _ => self.store("last"),
        }
        let (end, result) = (self.weave(), self.operands().remove(0));
        format!(
            "define internal {ty} @kernel(ptr {promise} %a, ptr {promise} %b, ptr {promise} %c, {ty} %x) #0 {{\n\
             entry:\n  %vector = load <{count} x {ty}>, ptr %b, align 1\n  br label %loop\n\
             loop:\n  %again = phi i1 [ true, %entry ], [ false, %{latch} ]\n{phis}{body}\
             \x20 br i1 %again, label %loop, label %exit\nexit:\n{end}  ret {ty} {result}\n}}\n"
        )
    }
}
