//! Constants as bytes: the contents of variables, the targets of aliases and the lists of constructors.

use midge_ir::{
    BinaryOp, CastOp, Constant, ConstantKind, ExpressionOp, Function, Global, GlobalKind, Int, Module,
    Signedness, Type,
};
use rustc_hash::FxHashMap;

use crate::chunk::{Chunk, Reference, Relocation, Symbol, stated_align};
use crate::error::{Error, Refusal, refuse};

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

/// A scalar constant as a linker can express it: a number, to which the address of a global may be added.
struct Linked {
    base: Option<Global>,
    number: Int,
}

/// Turns a module's constants into bytes.
pub(crate) struct Encoder<'a> {
    pub module: &'a Module,
    pub labels: &'a Labels,
}

impl Encoder<'_> {
    /// The contents of `variable`, whose initialiser is `value`.
    pub fn contents(&self, variable: Global, value: &Constant) -> Result<Contents, Error> {
        let module = self.module;
        let fail = |why: Refusal| why.of(module, variable);
        let size = module.types.size(value.ty).filter(|&size| size < LARGEST_VARIABLE);
        let size = size.ok_or_else(|| fail(Refusal("a variable of this size".into())))?;
        let align = stated_align(module, variable)?.unwrap_or(module.types.align(value.ty).bytes());
        let mut chunk = Chunk { align, ..Chunk::default() };
        self.write(&mut chunk, 0, value).map_err(fail)?;
        if !chunk.bytes.is_empty() {
            chunk.bytes.resize(size as usize, 0);
        }
        Ok(Contents { chunk, size })
    }

    fn write(&self, chunk: &mut Chunk, at: usize, value: &Constant) -> Result<(), Refusal> {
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
                        self.write(chunk, at + offset as usize, &member)?;
                    } else if let Some(lane) = member.as_int() {
                        write_bits(chunk, 8 * at + index as usize * lane_bits as usize, lane);
                    }
                }
            }
            _ => match self.link(value)? {
                Linked { base: None, number } => write_bits(chunk, 8 * at, &number),
                Linked { base: Some(global), number } => {
                    room(chunk, at, 8);
                    chunk.relocations.push(Relocation {
                        offset: at,
                        reference: Reference::Pointer,
                        symbol: Symbol::Global(global),
                        addend: number.to_i64().expect("an address has 64 bits"),
                    });
                }
            },
        }
        Ok(())
    }

    fn link(&self, value: &Constant) -> Result<Linked, Refusal> {
        let width = self.module.types.scalar_bits(value.ty);
        let plain = |number| Ok(Linked { base: None, number });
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
                return Ok(Linked { base: Some(global), number: Int::signed(64, offset) });
            }
            ConstantKind::Expression(expression) => expression,
            _ => return refuse(NOT_FOR_LINKERS),
        };
        let operands = expression.operands.iter().map(|operand| self.link(operand));
        let (base, number) = match (expression.op, &operands.collect::<Result<Vec<_>, _>>()?[..]) {
            (ExpressionOp::LocalEquivalent | ExpressionOp::NoCfi, [same]) => (same.base, same.number.clone()),
            (
                ExpressionOp::Cast(CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast),
                [source],
            ) if source.base.is_none() || width == 64 => {
                (source.base, source.number.resize(width, Signedness::Unsigned))
            }
            (ExpressionOp::Offset | ExpressionOp::Binary(BinaryOp::Add, _), [lhs, rhs])
                if lhs.base.and(rhs.base).is_none() =>
            {
                (lhs.base.or(rhs.base), lhs.number.add(&rhs.number.resize(width, Signedness::Signed)))
            }
            (ExpressionOp::Binary(BinaryOp::Sub, _), [lhs, rhs])
                if rhs.base.is_none() || rhs.base == lhs.base =>
            {
                (lhs.base.filter(|_| rhs.base.is_none()), lhs.number.sub(&rhs.number))
            }
            _ => return refuse(NOT_FOR_LINKERS),
        };
        Ok(Linked { base, number })
    }

    /// What `global` is once aliases have been followed, and how many bytes into it.
    pub fn follow_aliases(&self, global: Global) -> Result<(Global, i64), Error> {
        let (mut current, mut offset) = (global, 0i64);
        while let GlobalKind::Alias { target, .. } = &self.module.globals[current].kind {
            let Ok(Linked { base: Some(base), number }) = self.link(target) else {
                return Err(Refusal("an alias of a computed address".into()).of(self.module, global));
            };
            (current, offset) = (base, offset.wrapping_add(number.to_i64().unwrap_or(0)));
        }
        match self.module.globals[current].kind {
            GlobalKind::IndirectFunction { .. } => Err(Refusal("`ifunc`".into()).of(self.module, current)),
            _ => Ok((current, offset)),
        }
    }
}

const NOT_FOR_LINKERS: &str = "an initial value that is more than an address plus a number";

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

/// When the functions on a list are called.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Start,
    Exit,
}

/// The module's constructors or destructors, each after its priority, the lowest first.
pub(crate) fn structors(module: &Module, moment: Moment) -> Vec<(u64, Global)> {
    let name: &[u8] = match moment {
        Moment::Start => b"llvm.global_ctors",
        Moment::Exit => b"llvm.global_dtors",
    };
    let Some(list) = module.find_global(name).and_then(|list| module.globals[list].constants().next()) else {
        return Vec::new();
    };
    let types = &module.types;
    let entries = (0..).map_while(|index| list.member(types, index)).map_while(|entry| {
        let ConstantKind::Global { global, .. } = entry.member(types, 1)?.kind else { return None };
        Some((entry.member(types, 0)?.as_int()?.to_u64()?, global))
    });
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_key(|&(priority, _)| priority);
    entries
}
