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
    let new = add(&mut f, entry, x, x);
    assert_eq!((new, f.facts(new)), (old, None));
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

#[test]
#[cfg(debug_assertions)]
fn a_handle_whose_id_has_passed_to_another_value_is_caught() {
    let uses: [fn(&mut Function, Value); 7] = [
        |f, value| _ = f.op(value),
        |f, value| _ = f.block_of(value),
        |f, value| _ = f.notes(value),
        |f, value| _ = f.facts(value),
        |f, value| _ = f.create(Op::Freeze { value }, Type::I32),
        |f, value| _ = f.create_list(&[value]),
        |f, value| f.remove(value),
    ];
    let is_caught = |f: &Function, value| {
        uses.map(|act| std::panic::catch_unwind(|| act(&mut f.clone(), value)).is_err())
    };
    let (mut f, entry, x) = start();
    let (removed, kept) = (add(&mut f, entry, x, x), add(&mut f, entry, x, x));
    let (listed, mut compacted) = (f.values().nth(1).unwrap(), f.clone());
    f.remove(removed);
    f.sweep();
    let new = add(&mut f, entry, x, x);
    assert_eq!([removed, listed].map(|value| is_caught(&f, value)), [[true; 7]; 2]);
    assert_eq!([new, kept].map(|value| is_caught(&f, value)), [[false; 7]; 2]);

    add(&mut compacted, entry, x, kept);
    compacted.remove(removed);
    compacted.compact();
    assert_eq!(
        [removed, kept, x].map(|value| is_caught(&compacted, value)),
        [[true; 7], [true; 7], [false; 7]]
    );
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "block2 is stale")]
fn a_block_that_compaction_has_renumbered_is_caught() {
    let (mut f, ..) = start();
    let [removed, kept, _] = [(); 3].map(|()| f.create_block());
    f.remove_block(removed);
    f.compact();
    f.first_inst(kept);
}

#[test]
fn facts_go_when_an_instruction_changes_and_only_then() {
    let keeps_facts = |edit: &dyn Fn(&mut Function, [Value; 3])| {
        let (mut f, entry, x) = start();
        let (phi, operand) = (f.create_phi(entry, Type::I32), add(&mut f, entry, x, x));
        f.push_source(phi, x);
        let sum = add(&mut f, entry, operand, x);
        [sum, phi].into_iter().for_each(|value| f.set_facts(value, Some(some_facts())));
        edit(&mut f, [sum, phi, operand]);
        [sum, phi].map(|value| f.facts(value).is_some())
    };
    assert_eq!(keeps_facts(&|f, [sum, _, value]| f.set_op(sum, Op::Freeze { value })), [false, true]);
    assert_eq!(keeps_facts(&|f, [sum, ..]| f.set_type(sum, Type::I64)), [false, true]);
    assert_eq!(keeps_facts(&|f, [sum, phi, _]| f.map_operands(sum, |_, _| phi)), [false, true]);
    assert_eq!(keeps_facts(&|f, [sum, phi, _]| f.push_source(phi, sum)), [true, false]);
    assert_eq!(keeps_facts(&|f, [sum, phi, _]| f.sources_mut(phi)[0] = sum), [true, false]);
    let edit_list = |f: &mut Function, [sum, phi, _]: [Value; 3]| {
        let list = f.op(phi).visit_inline(|_| {}).unwrap();
        f.list_mut(list)[0] = sum;
    };
    assert_eq!(keeps_facts(&edit_list), [true, false]);
    let keep_meaning = |f: &mut Function, [sum, phi, operand]: [Value; 3]| {
        f.set_op(sum, *f.op(sum));
        f.map_operands(phi, |_, source| source);
        f.replace(operand, f.params()[0]);
        f.resolve_operands(sum);
    };
    assert_eq!(keeps_facts(&keep_meaning), [true, true]);
}

#[test]
fn a_version_stands_for_one_state_of_one_function() {
    let ((mut f, entry, x), (other, ..)) = (start(), start());
    let (graph, ids) = (f.graph_version().clone(), f.ids_version().clone());
    for other in [&other, &f.clone()] {
        assert!(*other.graph_version() != graph && *other.ids_version() != ids);
    }
    let sum = add(&mut f, entry, x, x);
    f.remove(sum);
    assert!(*f.graph_version() == graph && *f.ids_version() == ids);
    f.sweep();
    assert!(*f.graph_version() == graph && *f.ids_version() != ids);
    f.create_block();
    assert!(*f.graph_version() != graph);
}
