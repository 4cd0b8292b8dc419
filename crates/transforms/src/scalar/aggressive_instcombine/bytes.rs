//! Numbers that are put together from bytes: byte swaps, and wide loads in either byte order.
//!
//! Each byte of the result is traced back through shifts, masks and extensions to a byte of some other value.

use crate::require;
use crate::rules::Rewrite;

use midge_analysis::{Place, may_write};
use midge_ir::BinaryOp::{Add, And, LShr, Or, Shl, Xor};
use midge_ir::{Access, CastOp, Endian, Function, Intrinsic, Module, Op, Type, Value};

/// How many operations one expression may have.
const BUDGET: u32 = 48;
/// How far before their last user the loads may stand.
const FURTHEST_LOAD: usize = 64;

/// For each byte of a number, lowest first: the value that it comes from and its place there. `None` is zero.
type Origins = [Option<(Value, u8)>; 8];

/// The byte swap or wide load that `inst`, which combines two `parts`, is equal to. This inserts the instructions for it.
pub(super) fn assembled(
    function: &mut Function,
    module: &Module,
    inst: Value,
    parts: [Value; 2],
) -> Option<Rewrite> {
    let is_moved = |&part: &Value| matches!(function.op(part), Op::Binary { op: Shl | LShr | And, .. });
    require(size(function, inst)? > 1 && parts.iter().any(is_moved))?;
    let origins = Tracer { function, budget: BUDGET }.take_apart(inst)?;
    let count = origins.iter().take_while(|origin| origin.is_some()).count();
    require(matches!(count, 2 | 4 | 8) && origins[count..].iter().all(Option::is_none))?;
    let bytes: Vec<_> = origins.into_iter().flatten().collect();
    let ty = Type::int(8 * count as u32);
    let narrow = swap(function, inst, &bytes, ty)
        .map(Rewrite::Op)
        .or_else(|| wide_load(function, module, inst, &bytes, ty))?;
    Some(match narrow {
        _ if ty == function.ty(inst) => narrow,
        Rewrite::Value(value) => Rewrite::Op(Op::cast(CastOp::ZExt, value)),
        Rewrite::Op(op) => Rewrite::Op(Op::cast(CastOp::ZExt, function.insert_op(inst, op, ty))),
    })
}

/// The number of bytes in `value`, if it is an integer of at most eight whole ones.
fn size(function: &Function, value: Value) -> Option<usize> {
    function
        .ty(value)
        .int_width()
        .filter(|width| width % 8 == 0 && *width <= 64)
        .map(|width| width as usize / 8)
}

struct Tracer<'a> {
    function: &'a Function,
    budget: u32,
}

impl Tracer<'_> {
    fn trace(&mut self, value: Value) -> Option<Origins> {
        let size = size(self.function, value)?;
        let own = || std::array::from_fn(|at| (at < size).then_some((value, at as u8)));
        Some(self.take_apart(value).unwrap_or_else(own))
    }

    /// The origins of `value`, if it only rearranges the bytes of its operands.
    fn take_apart(&mut self, value: Value) -> Option<Origins> {
        let (function, size) = (self.function, size(self.function, value)?);
        self.budget = self.budget.checked_sub(1)?;
        let whole_bytes = |bits| {
            function.as_u64(bits).filter(|bits| bits % 8 == 0 && *bits < 64).map(|bits| bits as usize / 8)
        };
        let mut moved = |operand, from: &dyn Fn(usize) -> Option<usize>| {
            let origins = self.trace(operand)?;
            Some(std::array::from_fn(|at| *origins.get(from(at).filter(|_| at < size)?)?))
        };
        match *function.op(value) {
            Op::Cast { op: CastOp::ZExt | CastOp::Trunc, value, .. } => moved(value, &Some),
            Op::Binary { op: Shl, lhs, rhs, .. } if let Some(by) = whole_bytes(rhs) => {
                moved(lhs, &|at| at.checked_sub(by))
            }
            Op::Binary { op: LShr, lhs, rhs, .. } if let Some(by) = whole_bytes(rhs) => {
                moved(lhs, &|at| Some(at + by))
            }
            Op::Binary { op: And, lhs, rhs, .. } => {
                let mask = function.as_u64(rhs)?.to_le_bytes();
                require(mask.iter().all(|byte| matches!(byte, 0 | 0xff)))?;
                moved(lhs, &|at| (mask[at] != 0).then_some(at))
            }
            Op::Intrinsic { intrinsic: Intrinsic::ByteSwap, arguments: [value, ..], .. } => {
                moved(value, &|at| (size - 1).checked_sub(at))
            }
            Op::Intrinsic { intrinsic: Intrinsic::FunnelLeft, arguments: [value, same, by], .. }
                if value == same
                    && let Some(by) = whole_bytes(by) =>
            {
                moved(value, &|at| Some((at + size - by % size) % size))
            }
            Op::Binary { op: Or | Add | Xor, lhs, rhs, .. } => {
                let (a, b) = (self.trace(lhs)?, self.trace(rhs)?);
                (0..8)
                    .all(|at| a[at].is_none() || b[at].is_none())
                    .then(|| std::array::from_fn(|at| a[at].or(b[at])))
            }
            _ => None,
        }
    }
}

/// The swap that gives `bytes`, if they are the low bytes of one value in reverse.
fn swap(function: &mut Function, inst: Value, bytes: &[(Value, u8)], ty: Type) -> Option<Op> {
    let mut source = bytes[0].0;
    require(bytes.iter().rev().zip(0..).all(|(&byte, at)| byte == (source, at)))?;
    if function.ty(source) != ty {
        source = function.insert_op(inst, Op::cast(CastOp::Trunc, source), ty);
    }
    Some(Op::intrinsic(Intrinsic::ByteSwap, &[source]))
}

/// The load, or swapped load, that gives `bytes`, if they were loaded from consecutive addresses.
fn wide_load(
    function: &mut Function,
    module: &Module,
    inst: Value,
    bytes: &[(Value, u8)],
    ty: Type,
) -> Option<Rewrite> {
    let plus = |place: Place, distance| Place { offset: place.offset + distance, ..place };
    let is_big = module.types.layout().endian == Endian::Big;
    let place = |&(load, at): &(Value, u8)| {
        let Op::Load { address, access } = *function.op(load) else { return None };
        let within = if is_big { size(function, load)? as i64 - 1 - i64::from(at) } else { at.into() };
        access.is_plain().then(|| (plus(Place::of(function, address), within), address, access.align, within))
    };
    let places: Vec<_> = bytes.iter().map(place).collect::<Option<_>>()?;
    let descends = places[0].0.offset > places[1].0.offset;
    let (start, address, align, within) = places[if descends { places.len() - 1 } else { 0 }];
    let expected = |at: usize| plus(start, if descends { places.len() - 1 - at } else { at } as i64);
    require(within == 0 && places.iter().enumerate().all(|(at, place)| place.0 == expected(at)))?;
    require(bytes.iter().any(|byte| byte.0 != bytes[0].0))?;

    let last = last_of_undisturbed(function, module, inst, bytes)?;
    let load = function.insert_op(last, Op::Load { address, access: Access::plain(align) }, ty);
    Some(match descends == is_big {
        true => Rewrite::Value(load),
        false => Rewrite::Op(Op::intrinsic(Intrinsic::ByteSwap, &[load])),
    })
}

/// The last of the loads of `bytes`, if all stand shortly before `inst` with no write between them.
fn last_of_undisturbed(
    function: &Function,
    module: &Module,
    inst: Value,
    bytes: &[(Value, u8)],
) -> Option<Value> {
    let (mut missing, mut last) = (bytes.len(), None);
    for earlier in function.insts_before(inst).take(FURTHEST_LOAD) {
        match bytes.iter().filter(|byte| byte.0 == earlier).count() {
            0 if last.is_some() && may_write(module, function, earlier) => break,
            0 => {}
            found if found == missing => return last,
            found => (missing, last) = (missing - found, last.or(Some(earlier))),
        }
    }
    None
}
