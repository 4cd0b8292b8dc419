//! Mistakes that a pass can make, but that no text can express.

use midge_analysis::{Analyses, verify_function, verify_module};
use midge_ir::*;

/// `f(x)`: the entry computes `x + x`, and branches to a join both directly and through a side block.
struct Diamond {
    module: Module,
    f: Function,
    side: Block,
    join: Block,
    x: Value,
    sum: Value,
    phi: Value,
}

impl Diamond {
    fn new() -> Self {
        let mut module = Module::default();
        let global = module.declare_function(b"f", module.plain_signature(Type::I32, &[Type::I32]));
        let mut f = Function::new(&module, global);
        let [entry, side, join] = [(); 3].map(|()| f.create_block());
        let x = f.params()[0];
        let sum = f.append_op(entry, Op::binary(BinaryOp::Add, x, x), Type::I32);
        let condition = f.bool(true);
        f.append_op(entry, Op::Branch { condition }, Type::VOID);
        f.add_edge(entry, side);
        f.add_edge(entry, join);
        f.append_jump(side, join);
        let phi = f.create_phi(join, Type::I32);
        f.push_source(phi, x);
        f.push_source(phi, sum);
        f.append_op(join, Op::Return { value: phi.into() }, Type::VOID);
        Self { module, f, side, join, x, sum, phi }
    }

    fn insert(&mut self, op: Op, ty: Type) {
        self.f.insert_op(self.f.terminator(self.side), op, ty);
    }

    fn freeze(&mut self, constant: Constant) {
        let (ty, value) = (constant.ty, self.f.constant(constant));
        self.insert(Op::Freeze { value }, ty);
    }

    fn location(&mut self, inlined_at: Option<Location>) -> Location {
        let (scope, inlined_at) = (self.module.metadata.add_tuple([].into()), inlined_at.into());
        self.f.locations.push(LocationData {
            line: 1,
            column: 1,
            implicit: false,
            distinct: false,
            scope,
            inlined_at,
        })
    }

    fn record(&mut self, before: Value, value: Value) {
        let location = self.location(None);
        let node = self.f.locations[location].scope;
        let record = DebugRecord {
            kind: RecordKind::Value,
            variable: node,
            expression: node.into(),
            operands: [DebugOperand::Value(value)].into(),
            is_list: false,
            location,
        };
        self.f.push_record(before, record);
    }
}

#[track_caller]
fn rejects<T>(expected: &str, edit: impl FnOnce(&mut Diamond) -> T) {
    let mut diamond = Diamond::new();
    edit(&mut diamond);
    let error = verify_function(&diamond.module, &diamond.f, &mut Analyses::default()).unwrap_err();
    assert!(error.message.contains(expected), "{error}");
}

#[test]
fn an_error_points_at_the_instruction_and_names_the_variable() {
    let Diamond { module, mut f, side, sum, phi, .. } = Diamond::new();
    f.move_before(f.terminator(side), sum);
    assert_eq!(verify_function(&module, &f, &mut Analyses::default()), Ok(()));

    f.notes_mut(sum).variable = f.declare_variable(b"sum").into();
    f.sources_mut(phi).swap(0, 1);
    let error = verify_function(&module, &f, &mut Analyses::default()).unwrap_err();
    assert_eq!((error.global, error.value), (f.global(), Some(phi)));
    assert!(error.message.contains("'%sum' does not dominate"), "{error}");
}

#[test]
fn operands_must_exist() {
    rejects("not defined", |d| d.f.remove(d.sum));
    rejects("not defined", |d| d.f.unlink(d.sum));
    rejects("replaced", |d| d.f.replace(d.sum, d.x));
    rejects("another function", |d| d.f.sources_mut(d.phi)[0] = Value::new(99));
    rejects("yields no value", |d| d.f.sources_mut(d.phi)[1] = d.f.terminator(d.side));
    rejects("'@g', which has been removed", |d| {
        let removed = d.module.globals.push(GlobalData::new(Name::Text((*b"g").into()), GlobalKind::Removed));
        d.freeze(d.module.address_of(removed));
    });
}

#[test]
fn edges_must_match_terminators_and_phis() {
    rejects("cannot have 2 successors", |d| d.f.add_edge(d.side, d.side));
    rejects("must end with a terminator", |d| d.f.create_block());
    rejects("in the middle", |d| d.insert(Op::Unreachable, Type::VOID));
    rejects("removed block", |d| d.f.remove_block(d.side));
    rejects("entry block", |d| d.f.redirect_edge(d.side, 0, d.f.entry()));
    rejects("this has 2 for 3", |d| d.f.redirect_edge(d.f.entry(), 0, d.join));
    rejects("different values for the same predecessor", |d| {
        d.f.redirect_edge(d.f.entry(), 0, d.join);
        d.f.push_source(d.phi, d.sum);
    });
    rejects("grouped at the top", |d| d.f.move_before(d.phi, d.sum));
    rejects("only instructions", |d| d.insert(Op::Param(0), Type::I32));
}

#[test]
fn types_and_flags_must_suit_the_operation() {
    let address = |d: &mut Diamond, flags, index: Option<Value>, scale| {
        let base = d.f.zero(Type::POINTER);
        d.insert(Op::Address { flags, base, index: index.into(), scale, offset: 0 }, Type::POINTER);
    };
    rejects("type 'i64', not 'i32'", |d| address(d, Flags::empty(), Some(d.x), 4));
    rejects("scale", |d| address(d, Flags::empty(), None, 4));
    rejects("'nusw'", |d| address(d, Flags::IN_BOUNDS, None, 0));
    rejects("'add' cannot have the flag 'exact'", |d| {
        d.f.set_op(d.sum, d.f.op(d.sum).with_flags(Flags::EXACT))
    });
    rejects("type 'i8', not 'i32'", |d| d.f.set_type(d.sum, Type::I8));
    rejects("one 'i1'", |d| d.insert(Op::compare(Predicate::Eq, d.x, d.x), Type::I32));
    rejects("cannot return 'i32'", |d| {
        d.insert(Op::intrinsic(Intrinsic::UAddOverflow, &[d.x, d.x]), Type::I32)
    });
    rejects("does not match its type", |d| d.freeze(Constant { ty: Type::I32, kind: ConstantKind::Zero }));
    rejects("signature", |d| d.f.signature = d.module.plain_signature(Type::I32, &[Type::I8]));
}

#[test]
fn arguments_must_match_the_signature_of_the_call() {
    let call = |d: &mut Diamond, params: &[Type]| {
        let (callee, operands) = (d.f.zero(Type::POINTER), d.f.create_list(&[d.x]));
        let signature = d.module.plain_signature(Type::VOID, params);
        d.insert(
            Op::Call { kind: CallKind::Plain, flags: Flags::empty(), callee, operands, signature },
            Type::VOID,
        );
    };
    rejects("argument 1 must have type 'i8', not 'i32'", |d| call(d, &[Type::I8]));
    rejects("wrong number of arguments: 1 instead of 0", |d| call(d, &[]));
}

#[test]
fn debug_information_must_be_in_order() {
    rejects("another function", |d| d.f.notes_mut(d.sum).location = Location::new(0).into());
    rejects("inlined at", |d| d.location(Some(Location::new(0))));
    rejects("another function", |d| d.f.set_loop_id(d.side, Some(LoopId::new(0))));
    rejects("before a phi", |d| d.record(d.phi, d.x));
    rejects("not defined", |d| d.record(d.sum, Value::new(99)));
}

#[test]
fn a_module_must_agree_with_its_bodies() {
    let Diamond { mut module, f, .. } = Diamond::new();
    let (global, signature) = (f.global(), f.signature);
    module.define(f);
    assert_eq!(verify_module(&module), Ok(()));
    let twin = module.declare_function(b"f", signature);
    assert_eq!(verify_module(&module).unwrap_err().global, twin);
    module.bodies[global] = None;
    assert_eq!(verify_module(&module).unwrap_err().global, global);
}
