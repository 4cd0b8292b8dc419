//! Replacing a switch whose cases only give constants to the phis of one join.
//!
//! ```text
//!   switch x ─ cases ─ join      x - least < count ─ lookups ─ join
//!      └─ default                        └─ default
//! ```

use midge_ir::Signedness::Unsigned;
use midge_ir::{
    BinaryOp, Block, Constant, ConstantKind, Function, Intrinsic, Module, Op, Predicate, Successor, Type,
    Value, eval,
};

use crate::expand::Expander;
use crate::tuning::switches::{ENTRIES_PER_CASE, FEWEST_CASES, LARGEST_TABLE};
use crate::{Context, edit, require};

/// A join with more phis than this is left alone.
const MOST_PHIS: usize = 8;

/// What may take the place of a switch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Means {
    Arithmetic,
    Tables,
}

/// How one phi's value follows from the index.
enum Formula {
    Same(Value),
    Linear {
        step: u64,
        first: u64,
    },
    /// Field number `index` of `word`.
    Packed {
        word: u64,
        field: u32,
    },
    Table(Constant),
}

/// Replaces the switch that ends `block`, if `means` suffice. Blocks may become unreachable.
pub(super) fn replace(function: &mut Function, context: &Context, block: Block, means: Means) -> Option<()> {
    let (module, switch) = (context.module, function.terminator(block));
    let Op::Switch { value, cases } = *function.op(switch) else { return None };
    let width = function.ty(value).int_width().filter(|&width| width <= 64 && cases.len() >= FEWEST_CASES)?;
    let edges = function.outgoing(block);
    let join = arrival(function, edges[1]).block;
    let reaches_join = |&edge: &Successor| arrival(function, edge).block == join;
    if !edges[1..].iter().all(reaches_join) || function.phis(join).nth(MOST_PHIS).is_some() {
        return None;
    }
    let labels: Vec<u64> = function.list(cases).iter().filter_map(|&case| function.as_u64(case)).collect();
    // Low bits that are the same in all labels are left out of the index.
    let shift = labels.iter().fold(0, |differences, label| differences | label ^ labels[0]).trailing_zeros();
    let (least, count) = span(&labels, width, shift)?;
    let mask = u64::MAX >> (64 - width);

    // For each index, the position of its source among those of a phi, unless it cannot occur.
    let position = |edge| Some(arrival(function, edge).index as usize);
    let has_default = !edit::is_dead_end(function, edges[0].block);
    let has_holes = count > labels.len() as u64;
    require(!has_default || !has_holes || reaches_join(&edges[0]))?;
    let mut rows = vec![position(edges[0]).filter(|_| has_default); count as usize];
    for (label, &edge) in labels.iter().zip(&edges[1..]) {
        rows[((label.wrapping_sub(least) & mask) >> shift) as usize] = position(edge);
    }
    let is_dense = count <= ENTRIES_PER_CASE * labels.len() as u64 && labels.len() > FEWEST_CASES;
    let means = if is_dense { means } else { Means::Arithmetic };
    let formula = |phi| {
        let column: Vec<_> =
            rows.iter().map(|row| Some(function.resolve(function.sources(phi)[(*row)?]))).collect();
        Some((phi, Formula::find(function, module, &column, means)?))
    };
    let formulas: Vec<_> = function.phis(join).map(formula).collect::<Option<_>>()?;
    require(function.loop_id(block).is_none())?;
    context
        .remarks
        .done(function, switch, || format!("replaced a switch of {} cases by a lookup", labels.len()));

    let (lookup, ty) = (function.create_block(), function.ty(value));
    let end = function.append_jump(lookup, join);
    function.notes_mut(end).location = function.notes(switch).location;
    let mut expander = Expander::new(function, module, switch);
    let mut index = expander.with_constant(BinaryOp::Add, value, least.wrapping_neg().into());
    if shift > 0 {
        // The rotation moves those low bits to the top, so a value between two labels gets an index that is out of range.
        let shift = expander.constant(shift.into(), ty);
        index = expander.emit(Op::intrinsic(Intrinsic::FunnelRight, &[index, index, shift]), ty);
    }
    for (phi, formula) in formulas {
        let ty = function.ty(phi);
        let source = formula.emit(function, module, end, (index, count), ty);
        function.push_source(phi, source);
    }
    edit::keep_only_edge(function, block, 0);
    function.add_edge(block, lookup);
    if has_default && count <= mask {
        let count = function.int(ty, count as i64);
        let condition = function.insert_op(switch, Op::compare(Predicate::Ult, index, count), Type::BOOL);
        function.swap_edges(block, 0, 1);
        function.set_op(switch, Op::Branch { condition });
    } else {
        edit::keep_only_edge(function, block, 1);
    }
    Some(())
}

/// `edge`, or the one after it if it leads to a block that only jumps on.
fn arrival(function: &Function, edge: Successor) -> Successor {
    let only_jumps = function.first_inst(edge.block).is_some_and(|first| *function.op(first) == Op::Jump);
    if only_jumps && function.loop_id(edge.block).is_none() { function.outgoing(edge.block)[0] } else { edge }
}

/// The first value and the length of a short run in steps of 2^`shift` that holds all the `labels`, read as signed or as
/// unsigned.
fn span(labels: &[u64], width: u32, shift: u32) -> Option<(u64, u64)> {
    let in_order = |bias: u64| {
        let biased = labels.iter().map(|label| label ^ bias);
        let (least, greatest) = (biased.clone().min()?, biased.max()?);
        Some((least ^ bias, ((greatest - least) >> shift).checked_add(1)?))
    };
    let longest = LARGEST_TABLE.min(64.max(ENTRIES_PER_CASE * labels.len() as u64));
    [0, 1 << (width - 1)]
        .into_iter()
        .filter_map(in_order)
        .min_by_key(|span| span.1)
        .filter(|span| span.1 <= longest)
}

impl Formula {
    /// A formula for `column`, which has the value for each index that can occur.
    fn find(function: &Function, module: &Module, column: &[Option<Value>], means: Means) -> Option<Self> {
        let first = column[0]?;
        if column.iter().flatten().all(|&value| value == first) {
            return Some(Self::Same(first));
        }
        let number =
            |entry: &Option<Value>| entry.map_or(Some(None), |value| function.as_u64(value).map(Some));
        let numbers: Option<Vec<_>> = column.iter().map(number).collect();
        let (ty, entry) =
            (function.ty(first), |value: &Option<Value>| function.as_constant(value.unwrap_or(first)));
        let arithmetic =
            |numbers: Vec<_>| Self::linear(&numbers, ty).or_else(|| Self::packed(module, &numbers));
        numbers.and_then(arithmetic).or_else(|| {
            require(means == Means::Tables && ty.is_scalar())?;
            let entries: Vec<_> = column.iter().map(entry).collect::<Option<_>>()?;
            require(entries.iter().all(|entry| is_fixed_on_loading(module, entry)))?;
            Some(Self::Table(eval::aggregate(
                &module.types,
                module.types.vector(ty, entries.len() as u32),
                entries,
            )))
        })
    }

    fn linear(numbers: &[Option<u64>], ty: Type) -> Option<Self> {
        let (first, mask) = (numbers[0]?, u64::MAX >> (64 - ty.int_width()?));
        let step = numbers[1]?.wrapping_sub(first);
        let fits = |(index, number): (u64, &Option<u64>)| {
            number.is_none_or(|number| number == step.wrapping_mul(index).wrapping_add(first) & mask)
        };
        (0..).zip(numbers).all(fits).then_some(Self::Linear { step, first })
    }

    fn packed(module: &Module, numbers: &[Option<u64>]) -> Option<Self> {
        let field = (numbers.iter().flatten().max()?.checked_ilog2()? + 1).next_power_of_two();
        let room = if module.types.layout().is_native_width(64) { 64 } else { 32 };
        (numbers.len() * field as usize <= room).then(|| {
            let word = numbers.iter().rev().fold(0, |word, number| word << field | number.unwrap_or(0));
            Self::Packed { word, field }
        })
    }
}

/// Whether `constant` is one that an initialiser can hold.
fn is_fixed_on_loading(module: &Module, constant: &Constant) -> bool {
    match constant.kind {
        ConstantKind::Global { global, .. } => {
            let data = &module.globals[global];
            data.thread_local.is_none() && data.dll_storage.is_none()
        }
        ConstantKind::Expression(_) => constant.as_address_number().is_some(),
        ConstantKind::BlockAddress { .. } => false,
        _ => true,
    }
}

impl Formula {
    /// Computes its value before `anchor`, as a `ty`, for an `index` below `count`.
    fn emit(
        self,
        function: &mut Function,
        module: &Module,
        anchor: Value,
        (index, count): (Value, u64),
        ty: Type,
    ) -> Value {
        let mut expander = Expander::new(function, module, anchor);
        match self {
            Self::Same(value) => value,
            Self::Linear { step, first } => {
                let index = expander.resize(index, Unsigned, ty);
                let product = expander.with_constant(BinaryOp::Mul, index, step.into());
                expander.with_constant(BinaryOp::Add, product, first.into())
            }
            Self::Packed { word, field } => {
                let wide = if count * u64::from(field) <= 32 { Type::I32 } else { Type::I64 };
                let (index, word) =
                    (expander.resize(index, Unsigned, wide), expander.constant(word.into(), wide));
                let shift = expander.with_constant(BinaryOp::Mul, index, field.into());
                let shifted = expander.binary(BinaryOp::LShr, word, shift);
                let bits = expander.with_constant(BinaryOp::And, shifted, (1 << field) - 1);
                expander.resize(bits, Unsigned, ty)
            }
            Self::Table(entries) => {
                let index = expander.resize(index, Unsigned, module.types.index_type(Type::POINTER));
                super::Table::look_up(function, anchor, entries, index, count, ty)
            }
        }
    }
}
