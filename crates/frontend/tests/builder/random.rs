//! Whatever is asked of a builder, in whatever order, it refuses or builds valid IR.

use fastrand::Rng;
use midge_driver::Level;
use midge_frontend::{
    BoundsCheck, Callee, FunctionBuilder, Label, Local, Loop, ModuleBuilder, Place, Prototype, Result,
    Temporary, ValueBlock,
};
use midge_ir::{AtomicOp, AtomicOrdering, BinaryOp, Global, Intrinsic, Predicate, Signedness, Type};

/// Everything that a builder has handed out, whether or not it may still be used.
struct Monkey {
    rng: Rng,
    types: Vec<Type>,
    globals: Vec<Global>,
    variables: Vec<Local>,
    temporaries: Vec<Temporary>,
    labels: Vec<Label>,
    loops: Vec<Loop>,
    blocks: Vec<ValueBlock>,
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// As [`pick`], favouring the last few.
fn recent<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    pick(rng, &items[items.len().saturating_sub(6)..])
}

impl Monkey {
    fn ty(&mut self) -> Type {
        pick(&mut self.rng, &self.types)
    }

    fn place(&mut self) -> Place {
        match self.rng.u32(..29) {
            0..8 => recent(&mut self.rng, &self.temporaries).into(),
            8..13 => pick(&mut self.rng, &self.variables).into(),
            13 => Place::Parameter(self.rng.u32(..4)),
            14 => Place::Static(pick(&mut self.rng, &self.globals)),
            15 => Place::Function(pick(&mut self.rng, &self.globals)),
            16 => self.place().field(pick(&mut self.rng, &["flag", "row", "value"])),
            17 => self.place().indirect(self.ty()),
            18 => {
                let check =
                    pick(&mut self.rng, &[BoundsCheck::Always, BoundsCheck::Marked, BoundsCheck::Never]);
                Place::Parameter(2).indirect(self.ty()).element_with(self.place(), check)
            }
            19 => self.place().element(1),
            20 => self.place().length(),
            21 => self.place().address(),
            22 => self.place().method(1),
            23 => Place::Zero(self.ty()),
            24 => Place::SizeOf(self.ty()),
            25 => self.place().volatile(),
            26 => self.place().atomic(pick(&mut self.rng, AtomicOrdering::ALL)),
            27 => Place::Members(self.ty(), (0..self.rng.u32(..4)).map(|_| self.place()).collect()),
            _ => Place::Int(self.ty(), self.rng.i64(-2..3)),
        }
    }

    fn compute(&mut self, body: &mut FunctionBuilder) -> Result<Temporary> {
        let places = [(); 3].map(|()| self.place());
        let ([a, b, c], some) = (&places, &places[..self.rng.usize(..=3)]);
        match self.rng.u32(..20) {
            0 | 1 => body.binary(pick(&mut self.rng, BinaryOp::ALL), a, b),
            2 => body.compare(pick(&mut self.rng, Predicate::ALL), a, b),
            3 => body.convert(a, self.ty(), Signedness::Signed),
            4 => body.select(a, b, c),
            5 => body.intrinsic(pick(&mut self.rng, Intrinsic::ALL), some),
            6 => body.call(pick(&mut self.rng, &self.globals), some),
            7 => body
                .call(Callee::Indirect(a.clone(), Prototype::new(self.ty(), &[self.ty()]).variadic()), some),
            8 => body.array_size(self.ty(), a),
            9 => body.negate(a),
            10 => body.bit_cast(a, self.ty()),
            11 => body.modify(pick(&mut self.rng, AtomicOp::ALL), a, b),
            12 => body.compare_exchange(a, b, c).map(|both| pick(&mut self.rng, &both)),
            13 => body.splat(self.ty(), a),
            14 => body.lane(a, self.rng.u32(..3)),
            15 => body.with_lane(a, self.rng.u32(..3), b),
            16 => body.shuffle(a, b, &[self.rng.u32(..5), 0]),
            _ => body.read(a),
        }
    }

    fn act(&mut self, body: &mut FunctionBuilder) -> Result {
        let (label, other) = (recent(&mut self.rng, &self.labels), recent(&mut self.rng, &self.labels));
        let (target, ty) = (recent(&mut self.rng, &self.loops), self.ty());
        let condition = if self.rng.bool() { self.place() } else { Place::Parameter(1) };
        match self.rng.u32(..60) {
            0 => self.variables.push(body.variable("v", ty)?),
            1 => self.variables.push(body.checked_variable("c", ty)?),
            2 => body.unassign(pick(&mut self.rng, &self.variables))?,
            3..6 => body.begin_if(condition)?,
            6 => {
                self.place_labels(body);
                body.begin_else()?
            }
            7..10 => self.close(body)?,
            10 => self.loops.push(body.begin_loop()),
            11 => {
                let (new, count) = body.begin_for(self.place(), self.place())?;
                self.loops.push(new);
                self.temporaries.push(count);
            }
            12 => body.break_unless(target, condition)?,
            13 => body.continue_loop(target)?,
            14 => self.labels.push(body.label()),
            15..18 => body.place_label(label)?,
            18 => body.branch(condition, label, other)?,
            19 => body.switch(self.place(), &[(0, label), (self.rng.i64(0..3), other)], label)?,
            20 => body.return_value(self.place())?,
            21 => body.set_location(self.rng.u32(..9), 1)?,
            22..30 => body.assign(self.place(), self.place())?,
            30 | 31 => body.begin_try()?,
            32 | 33 => {
                self.place_labels(body);
                if self.rng.bool() {
                    self.temporaries.push(body.begin_catch()?)
                } else {
                    body.begin_cleanup()?
                }
            }
            34 => body.throw(self.place())?,
            35 => self.blocks.push(body.begin_block(Type::I64)?),
            36 => body.leave_block(recent(&mut self.rng, &self.blocks), self.place())?,
            37 => body.tail_call(self.globals[0], &[self.place(), condition, Place::Null])?,
            38 => body.fence(pick(&mut self.rng, AtomicOrdering::ALL))?,
            _ => {
                let result = self.compute(body)?;
                self.temporaries.push(result);
            }
        }
        Ok(())
    }

    /// Ends the innermost construct, with the labels that belong to it.
    fn close(&mut self, body: &mut FunctionBuilder) -> Result {
        self.place_labels(body);
        let ended = body.end_if().or_else(|_| body.end_loop()).or_else(|_| body.end_try());
        ended.or_else(|_| body.end_block(1i64).map(|value| self.temporaries.push(value)))
    }

    fn place_labels(&self, body: &mut FunctionBuilder) {
        self.labels.iter().for_each(|&label| _ = body.place_label(label));
    }
}

fn build(seed: u64) -> Result<ModuleBuilder> {
    let mut unit = ModuleBuilder::default();
    unit.set_source_file(".", "random");
    let (row, empty) = (unit.array(Type::I64, 3)?, unit.declare_struct("empty", &[])?);
    let record = unit.declare_struct("record", &[("flag", Type::BOOL), ("row", row)])?;
    let mut types =
        vec![row, record, unit.counted_array(record)?, unit.array(empty, 2)?, unit.array(row, 99)?];
    types.extend([
        Type::I64,
        Type::I64,
        Type::I64,
        Type::BOOL,
        Type::I8,
        Type::F64,
        Type::POINTER,
        Type::MANAGED,
        unit.vector(Type::I64, 2)?,
        Type::VOID,
    ]);
    let f =
        unit.declare_function("f", &Prototype::new(Type::I64, &[Type::I64, Type::BOOL, Type::POINTER]))?;
    let g = unit.declare_function("g", &Prototype::new(record, &[]).variadic())?;
    let globals = vec![f, g, unit.declare_static("s", Place::Zero(record))?];

    let mut body = unit.function(f)?;
    let (variables, temporaries) =
        (vec![body.variable("x", Type::I64)?], vec![body.read(Place::Parameter(0))?]);
    let (labels, loops) = (vec![body.label()], vec![body.begin_loop()]);
    let blocks = vec![body.begin_block(Type::I64)?];
    let mut monkey =
        Monkey { rng: Rng::with_seed(seed), types, globals, variables, temporaries, labels, loops, blocks };
    (0..300).for_each(|_| _ = monkey.act(&mut body));
    while monkey.close(&mut body).is_ok() {}
    body.return_value(0i64)?;
    let body = body.finish()?;
    unit.define(body);
    Ok(unit)
}

#[test]
fn no_sequence_of_calls_makes_invalid_ir() {
    let mut instructions = 0;
    for seed in 0..600 {
        let unit = build(seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        midge_analysis::verify_module(unit.module()).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        instructions += unit.module().functions().flat_map(|function| function.all_insts()).count();
        crate::optimise(&unit, if seed % 2 == 0 { Level::O0 } else { Level::O2 });
    }
    assert!(instructions > 600 * 40, "only {instructions} instructions were built");
}
