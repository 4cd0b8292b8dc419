//! The promises of the editing API: recycling, default definitions, compaction, edges and debug records.

use midge_ir::*;

/// A function of one `i32`, with an empty entry block.
fn start() -> (Function, Block, Value) {
    let mut module = Module::default();
    let global = module.declare_function(b"f", module.plain_signature(Type::I32, &[Type::I32]));
    let mut function = Function::new(&module, global);
    let entry = function.create_block();
    let x = function.params()[0];
    (function, entry, x)
}

fn add(function: &mut Function, block: Block, lhs: Value, rhs: Value) -> Value {
    function.append_op(block, Op::binary(BinaryOp::Add, lhs, rhs), Type::I32)
}

fn ret(function: &mut Function, block: Block, value: Value) -> Value {
    function.append_op(block, Op::Return { value: value.into() }, Type::VOID)
}

fn some_facts() -> Facts {
    Facts::range(32, 0, 7)
}

#[test]
fn an_id_is_reused_only_after_the_sweep_and_only_once() {
    let (mut f, entry, x) = start();
    let old = add(&mut f, entry, x, x);
    let user = add(&mut f, entry, old, old);
    f.set_facts(old, Some(some_facts()));
    f.replace(old, x);
    f.remove(old);
    assert_ne!(add(&mut f, entry, x, x), old);

    f.sweep();
    f.remove(old);
    f.sweep();
    assert_eq!(*f.op(user), Op::binary(BinaryOp::Add, x, x));
    assert_eq!(add(&mut f, entry, x, x), old);
    assert_eq!(f.facts(old), None);
    assert_ne!(add(&mut f, entry, x, x), old);
    assert_eq!(f.statistics(), ValueStatistics { created: 5, reused: 1, released: 1, holes_removed: 0 });
}

#[test]
fn default_definitions_outlive_release_and_compaction() {
    let (mut f, _, x) = start();
    let (given, local) = (f.declare_parameter(x, b"x"), f.declare_variable(b"local"));
    let undefined = f.default_definition(local, Type::I64);
    f.remove(x);
    f.remove(undefined);
    f.compact();
    let defaults = [f.default_definition(given, Type::I32), f.default_definition(local, Type::I64)];
    assert_eq!(defaults.map(|value| *f.op(value)), [Op::Param(0), Op::Undef]);
    assert_eq!(f.value_bound(), 2);
}

#[test]
fn compaction_closes_holes_and_keeps_the_order() {
    let (mut f, entry, x) = start();
    let (unused, one) = (f.int(Type::I32, 9), f.int(Type::I32, 1));
    let dead = add(&mut f, entry, x, unused);
    let sum = add(&mut f, entry, x, one);
    ret(&mut f, entry, sum);
    f.set_facts(sum, Some(some_facts()));
    f.remove(dead);
    f.compact();

    let [x, sum, ret, one] = [0, 1, 2, 3].map(Value::new);
    assert_eq!(f.insts(entry).collect::<Vec<_>>(), [sum, ret]);
    assert_eq!(*f.op(sum), Op::binary(BinaryOp::Add, x, one));
    assert_eq!(f.int(Type::I32, 1), one);
    assert_eq!(f.facts(sum), Some(&some_facts()));
    assert_eq!(f.statistics().holes_removed, 2);
}

#[test]
fn a_copy_keeps_the_variable_and_a_duplicate_the_facts_too() {
    let (mut f, entry, x) = start();
    let sum = add(&mut f, entry, x, x);
    let variable = f.declare_variable(b"sum");
    f.notes_mut(sum).variable = variable.into();
    f.set_facts(sum, Some(some_facts()));
    let (copy, duplicate) = (f.copy(sum), f.duplicate(sum));
    assert_eq!([copy, duplicate].map(|value| f.notes(value).variable.expand()), [Some(variable); 2]);
    assert_eq!([copy, duplicate].map(|value| f.facts(value).is_some()), [false, true]);
}

#[test]
fn phi_sources_follow_their_edges() {
    let (mut f, _, _) = start();
    let (join, elsewhere) = (f.create_block(), f.create_block());
    let phi = f.create_phi(join, Type::I32);
    let arms = [0, 1, 2, 3].map(|number| {
        let (arm, source) = (f.create_block(), f.int(Type::I32, number));
        f.append_jump(arm, join);
        f.push_source(phi, source);
        arm
    });
    f.remove_edge(arms[0], 0);
    f.redirect_edge(arms[1], 0, elsewhere);
    let middle = f.split_edge(arms[3], 0);

    let source_from = |block| f.as_u64(f.sources(phi)[f.outgoing(block)[0].index as usize]);
    assert_eq!((f.sources(phi).len(), source_from(arms[2]), source_from(middle)), (2, Some(2), Some(3)));
    assert_eq!(f.predecessors(elsewhere).collect::<Vec<_>>(), [arms[1]]);
}

#[test]
fn records_stay_in_place_and_keep_nothing_alive() {
    let (mut f, entry, x) = start();
    let (replaced, removed) = (add(&mut f, entry, x, x), add(&mut f, entry, x, x));
    let end = ret(&mut f, entry, x);
    let record = |value| DebugRecord {
        kind: RecordKind::Value,
        variable: Node::new(0),
        expression: None.into(),
        operands: [DebugOperand::Value(value)].into(),
        is_list: false,
        location: Location::new(0),
    };
    f.push_record(removed, record(replaced));
    f.push_record(end, record(removed));
    f.replace(replaced, x);
    f.remove(removed);
    f.compact();
    let operands: Vec<_> = f.records(f.terminator(entry)).map(|record| record.operands.to_vec()).collect();
    let (own, sum) = (DebugOperand::Value(x), DebugOperand::Step(DebugStep::Binary(BinaryOp::Add)));
    assert_eq!(operands, [vec![own.clone()], vec![own.clone(), own, sum]]);
}
