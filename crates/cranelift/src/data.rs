//! Constants as bytes: the contents of variables, the targets of aliases and the lists of constructors.

use std::cell::RefCell;

use midge_ir::{
    BinaryOp, CastOp, Constant, ConstantKind, ExpressionOp, Function, Global, GlobalKind, Int, Module,
    Signedness, Type,
};
use rustc_hash::FxHashMap;

use crate::chunk::{Chunk, Reference, Relocation, Symbol, stated_align};
use crate::error::{Error, Refusal, refuse};
use crate::requests;

/// Code reaches data by 32-bit offsets.
const LARGEST_VARIABLE: u64 = 1 << 31;

/// What stands for the address of a block: its number, from 1, among the labelled blocks of its function.
#[derive(Default)]
pub(crate) struct Labels(FxHashMap<(Global, midge_ir::Symbol), u64>);

impl Labels {
    pub fn add(&mut self, body: &Function) {
        let labels = body.blocks().filter_map(|block| body.label(block));
        self.0.extend(labels.map(|label| (body.global(), label)).zip(1..));
    }

    /// A block that no longer exists cannot be jumped to, so any number but zero will do for it.
    pub fn number(&self, function: Global, label: midge_ir::Symbol) -> u64 {
        self.0.get(&(function, label)).copied().unwrap_or(u32::MAX.into())
    }
}

/// A variable as it is when the program starts.
pub(crate) struct Contents {
    /// Its bytes, which are left out if they are all zero.
    pub chunk: Chunk,
    pub size: u64,
}

/// A scalar constant as a linker can express it: a number, plus the address of one global, less that of another.
#[derive(Clone)]
struct Linked {
    number: Int,
    base: Option<Global>,
    origin: Option<Global>,
    /// Whether any code that goes on to `base` will do in its place.
    is_equivalent: bool,
}

impl Linked {
    fn new(number: Int, base: Option<Global>) -> Self {
        Self { number, base, origin: None, is_equivalent: false }
    }
}

/// Turns a module's constants into bytes.
pub(crate) struct Encoder<'a> {
    pub module: &'a Module,
    labels: &'a Labels,
    /// The ends of the chains of aliases that have been followed.
    followed: RefCell<FxHashMap<Global, (Global, i64)>>,
}

impl<'a> Encoder<'a> {
    pub fn new(module: &'a Module, labels: &'a Labels) -> Self {
        Self { module, labels, followed: RefCell::default() }
    }

    /// The contents of `variable`, whose initialiser is `value`.
    pub fn contents(&self, variable: Global, value: &Constant) -> Result<Contents, Error> {
        let module = self.module;
        self.check_requests(variable)?;
        let fail = |why: Refusal| why.of(module, variable);
        let size = module.types.size(value.ty).filter(|&size| size < LARGEST_VARIABLE);
        let size = size.ok_or_else(|| fail(Refusal("a variable of this size".into())))?;
        if module.globals[variable].thread_local.is_some() && module.types.holds_managed(value.ty) {
            return Err(fail(Refusal("a managed pointer in a thread-local variable".into())));
        }
        let align = stated_align(module, variable)?.unwrap_or(module.types.align(value.ty).bytes());
        let mut chunk = Chunk { align, ..Chunk::default() };
        self.write(variable, &mut chunk, 0, value).map_err(fail)?;
        if !chunk.bytes.is_empty() {
            chunk.bytes.resize(size as usize, 0);
        }
        Ok(Contents { chunk, size })
    }

    fn check_requests(&self, global: Global) -> Result<(), Error> {
        let mut refusals = Vec::new();
        requests::of_global(self.module, global, &mut refusals);
        if refusals.is_empty() { Ok(()) } else { Err(Error::refusing(self.module, global, refusals)) }
    }

    fn write(&self, variable: Global, chunk: &mut Chunk, at: usize, value: &Constant) -> Result<(), Refusal> {
        let types = &self.module.types;
        match &value.kind {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => {}
            ConstantKind::Bytes(bytes) => room(chunk, at, bytes.len()).copy_from_slice(bytes),
            _ if let Some(count) = types.member_count(value.ty) => {
                let lane_bits =
                    types.as_vector(value.ty).map_or(0, |vector| types.scalar_bits(vector.element));
                for index in 0..count {
                    let (Some(member), Some((_, offset))) =
                        (value.member(types, index), types.member(value.ty, index))
                    else {
                        return refuse(NOT_FOR_LINKERS);
                    };
                    if lane_bits.is_multiple_of(8) {
                        self.write(variable, chunk, at + offset as usize, &member)?;
                    } else if let Some(lane) = member.as_int() {
                        write_bits(chunk, 8 * at + index as usize * lane_bits as usize, lane);
                    }
                }
            }
            _ => {
                let Linked { number, base, origin, is_equivalent } = self.link(value)?;
                let (reference, base, addend) = match (base, origin, number.width()) {
                    (None, None, _) => {
                        write_bits(chunk, 8 * at, &number);
                        return Ok(());
                    }
                    (Some(base), None, 64) => (Reference::Pointer, base, 0),
                    // A linker measures from the hole, and not from the start of the variable.
                    (Some(base), Some(origin), width @ (32 | 64)) if origin == variable => match width {
                        32 if is_equivalent => (Reference::CallDistance, base, at as i64),
                        32 => (Reference::Distance, base, at as i64),
                        _ => (Reference::LongDistance, base, at as i64),
                    },
                    _ => return refuse(NOT_FOR_LINKERS),
                };
                room(chunk, at, number.width() as usize / 8);
                let addend = addend.wrapping_add(number.to_i64().expect("it has at most 64 bits"));
                chunk.relocations.push(Relocation {
                    offset: at,
                    reference,
                    symbol: Symbol::Global(base),
                    addend,
                });
            }
        }
        Ok(())
    }

    fn link(&self, value: &Constant) -> Result<Linked, Refusal> {
        let width = self.module.types.scalar_bits(value.ty);
        let plain = |number| Ok(Linked::new(number, None));
        let expression = match &value.kind {
            _ if !value.ty.is_scalar() => return refuse(NOT_FOR_LINKERS),
            ConstantKind::Int(number) | ConstantKind::Float(number) => return plain(number.clone()),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => {
                return plain(Int::new(width, 0));
            }
            &ConstantKind::BlockAddress { function, label } => {
                return plain(Int::new(width, self.labels.number(function, label)));
            }
            &ConstantKind::Global { global, offset } if value.ty == Type::POINTER => {
                return Ok(Linked::new(Int::signed(64, offset), Some(global)));
            }
            ConstantKind::Expression(expression) => expression,
            _ => return refuse(NOT_FOR_LINKERS),
        };
        let operands = expression.operands.iter().map(|operand| self.link(operand));
        Ok(match (expression.op, &operands.collect::<Result<Vec<_>, _>>()?[..]) {
            (ExpressionOp::NoCfi, [same]) => same.clone(),
            (ExpressionOp::LocalEquivalent, [same]) => Linked { is_equivalent: true, ..same.clone() },
            (
                ExpressionOp::Cast(CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast),
                [source],
            ) if source.base.is_none() || width <= source.number.width() => {
                Linked { number: source.number.resize(width, Signedness::Unsigned), ..source.clone() }
            }
            (ExpressionOp::Offset | ExpressionOp::Binary(BinaryOp::Add, _), [lhs, rhs])
                if lhs.base.and(rhs.base).is_none() =>
            {
                let number = lhs.number.add(&rhs.number.resize(width, Signedness::Signed));
                Linked { number, ..if lhs.base.is_some() { lhs } else { rhs }.clone() }
            }
            (ExpressionOp::Binary(BinaryOp::Sub, _), [lhs, rhs]) => {
                let number = lhs.number.sub(&rhs.number);
                match (lhs.base, rhs.base, lhs.origin.or(rhs.origin)) {
                    (_, None, _) => Linked { number, ..lhs.clone() },
                    (base, origin, None) if base == origin => Linked::new(number, None),
                    (Some(_), origin, None) => Linked { number, origin, ..lhs.clone() },
                    _ => return refuse(NOT_FOR_LINKERS),
                }
            }
            _ => return refuse(NOT_FOR_LINKERS),
        })
    }

    /// The global and the offset that `address`, which `owner` holds, stands for.
    fn address_in(&self, owner: Global, address: &Constant) -> Result<(Global, i64), Error> {
        self.check_requests(owner)?;
        match self.link(address) {
            Ok(Linked { base: Some(base), origin: None, number, .. }) => {
                Ok((base, number.to_i64().unwrap_or(0)))
            }
            _ => Err(Refusal("an alias of a computed address".into()).of(self.module, owner)),
        }
    }

    /// What `global` is once aliases have been followed, and how many bytes into it.
    pub fn follow_aliases(&self, global: Global) -> Result<(Global, i64), Error> {
        let (mut followed, mut chain, mut current) = (self.followed.borrow_mut(), Vec::new(), global);
        let (end, mut offset) = loop {
            let GlobalKind::Alias { target, .. } = &self.module.globals[current].kind else {
                break (current, 0);
            };
            if let Some(&known) = followed.get(&current) {
                break known;
            }
            let (next, step) = self.address_in(current, target)?;
            chain.push((std::mem::replace(&mut current, next), step));
        };
        for (alias, step) in chain.into_iter().rev() {
            offset = offset.wrapping_add(step);
            followed.insert(alias, (end, offset));
        }
        Ok((end, offset))
    }

    /// The function that chooses `global`, if that is an `ifunc`.
    pub fn resolver_of(&self, global: Global) -> Result<Option<Global>, Error> {
        let GlobalKind::IndirectFunction { resolver, .. } = &self.module.globals[global].kind else {
            return Ok(None);
        };
        Ok(Some(self.follow_aliases(self.address_in(global, resolver)?.0)?.0))
    }
}

const NOT_FOR_LINKERS: &str =
    "an initial value that is neither an address nor the distance to one from the variable itself";

fn room(chunk: &mut Chunk, at: usize, length: usize) -> &mut [u8] {
    chunk.bytes.resize(chunk.bytes.len().max(at + length), 0);
    &mut chunk.bytes[at..at + length]
}

/// Sets the bits of `number`, from bit `start` on.
fn write_bits(chunk: &mut Chunk, start: usize, number: &Int) {
    match number.to_u64() {
        Some(0) => {}
        Some(word) if start.is_multiple_of(8) => {
            let length = (number.width().div_ceil(8) as usize).min(8);
            room(chunk, start / 8, length).copy_from_slice(&word.to_le_bytes()[..length]);
        }
        _ => {
            for at in (0..number.width()).filter(|&bit| number.bit(bit)).map(|bit| start + bit as usize) {
                room(chunk, at / 8, 1)[0] |= 1 << (at % 8);
            }
        }
    }
}
