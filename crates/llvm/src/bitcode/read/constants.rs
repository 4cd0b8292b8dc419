//! Tables of constants: the module's, which starts with the addresses of its globals, and each function's.

use midge_ir::eval::aggregate;
use midge_ir::{
    Compound, Constant, ConstantKind, ExpressionOp, Flags, FloatKind, Global, Int, Module, Symbol, Type,
};

use super::Context;
use super::budget::{Budget, Bulk, check_nesting};
use super::operators::{Comparison, binary_op, comparison};
use super::record::{Record, Records};
use super::stream::Extent;
use crate::bitcode::codes::{CAST_OPS, constant, decode_flags, decode_signed};
use crate::build::{Operator, Result, Term, byte_string, check_type, check_value_type, expression, fault};
use crate::limits;
use crate::spelling::assembly_with;

/// About how many bits the record of a small integer takes.
const BITS_PER_CONSTANT: usize = 16;

#[derive(Clone)]
enum Entry {
    Known(Term, Bulk),
    /// One that is made of others, which may come later: its type, and the position of its record.
    Waiting(Type, usize),
}

/// The constants that have a run of value ids.
#[derive(Default)]
pub struct Constants {
    first: usize,
    entries: Vec<Entry>,
    /// The blocks whose addresses are among them, each by its function and its position, after that of the record.
    pub block_addresses: Vec<(usize, Global, u32)>,
}

impl FromIterator<Constant> for Constants {
    fn from_iter<I: IntoIterator<Item = Constant>>(constants: I) -> Self {
        let entries =
            constants.into_iter().map(|constant| Entry::Known(constant.into(), Bulk::LEAF)).collect();
        Self { entries, ..Self::default() }
    }
}

/// The symbol by which constants refer to the block at `position`.
pub fn label_symbol(module: &Module, position: u32) -> Symbol {
    module.symbols.intern(format!("taken.{position}").into_bytes().into())
}

/// The constants that one function, or the module, can refer to.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub module: &'a Constants,
    pub own: &'a Constants,
    pub budget: &'a Budget,
}

impl<'a> Scope<'a> {
    /// The constant with this id, if there is one. A copy of it is paid for.
    #[inline(always)]
    pub fn find(&self, id: u64) -> Result<Option<&'a Term>> {
        match self.module.entry(id).or_else(|| self.own.entry(id)) {
            Some(Entry::Known(term, bulk)) => self.budget.spend(bulk.words).map(|()| Some(term)),
            _ => Ok(None),
        }
    }

    /// The same for the record at `at`, which needs there to be one.
    #[inline(always)]
    pub fn term(&self, at: usize, id: u64) -> Result<&'a Term> {
        self.find(id)?.ok_or_else(|| fault(at, "a record needs a constant, and names something else"))
    }

    /// The same, for a place where no instruction can stand.
    pub fn constant(&self, at: usize, id: u64) -> Result<Constant> {
        refuse_assembly(at, self.term(at, id)?)?.clone().into_constant(at)
    }
}

/// Inline assembly is among the constants, but only a call can use it. This checks a use at `at` that is no call.
#[inline]
pub fn refuse_assembly(at: usize, term: &Term) -> Result<&Term> {
    match term {
        Term::Constant(Constant { kind: ConstantKind::Assembly(_), .. }) => {
            Err(fault(at, "inline assembly can only be called"))
        }
        _ => Ok(term),
    }
}

impl Constants {
    /// An empty table whose first id will be `first`.
    pub fn starting_at(first: usize) -> Self {
        Self { first, ..Self::default() }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The id after the last.
    #[inline]
    pub fn end(&self) -> usize {
        self.first + self.entries.len()
    }

    #[inline(always)]
    fn entry(&self, id: u64) -> Option<&Entry> {
        self.entries.get(usize::try_from(id).ok()?.wrapping_sub(self.first))
    }

    /// Adds the constants in the block at `extent`, which may also refer to those of `context`.
    pub fn read(
        &mut self,
        module: &Module,
        context: &Context<'_>,
        extent: Extent,
        operands: &mut Vec<u64>,
    ) -> Result<()> {
        let (mut block, mut waiting, mut ty) = (context.stream.open(extent), Records::default(), Type::I32);
        let before = self.entries.len();
        self.entries.reserve((block.bits_left() / BITS_PER_CONSTANT).min(1 << 12));
        while let Some(mut record) = block.next_record(operands)? {
            if record.code == constant::SET_TYPE {
                ty = *record.pick(&context.types, "type")?;
                check_value_type(module, record.at, ty)?;
            } else if let Some(constant) = leaf(module, record, ty)? {
                let bulk = Bulk {
                    words: 1 + record.operands.len().max(ty.int_width().unwrap_or(0) as usize / 64),
                    levels: 0,
                };
                context.budget.spend(bulk.words)?;
                self.entries.push(Entry::Known(constant.into(), bulk));
            } else {
                self.entries.push(Entry::Waiting(ty, waiting.len()));
                waiting.push(record);
            }
        }
        let mut resolver = Resolver { module, context, table: self, waiting: &waiting };
        (before..resolver.table.entries.len()).try_for_each(|position| resolver.resolve(position, 0))
    }
}

/// The constant of type `ty` that `record` defines, unless that is made of other constants.
#[inline]
fn leaf(module: &Module, mut record: Record<'_>, ty: Type) -> Result<Option<Constant>> {
    let (types, at) = (&module.types, record.at);
    let misfit = || fault(at, "a constant does not fit its type");
    let lane = types.lane(ty);
    let scalar = match record.code {
        constant::NULL => return Ok(Some(Constant::zero(ty))),
        constant::UNDEF => return Ok(Some(Constant::undef(ty))),
        constant::POISON => return Ok(Some(Constant::poison(ty))),
        constant::INTEGER => {
            Int::signed(lane.int_width().ok_or_else(misfit)?, decode_signed(record.next()?)).into()
        }
        constant::WIDE_INTEGER => record.wide_int(lane.int_width().ok_or_else(misfit)?).into(),
        constant::FLOAT => {
            let kind = lane.float_kind().ok_or_else(misfit)?;
            let [first, second] = [record.next()?, record.optional()].map(u128::from);
            let bits =
                if kind == FloatKind::X87 { first << 16 | second & 0xffff } else { second << 64 | first };
            Constant { ty: lane, kind: ConstantKind::Float(Int::from_big(kind.bits(), &bits.into())) }
        }
        constant::STRING | constant::C_STRING | constant::DATA => {
            return sequence(module, record, ty).map(Some).ok_or_else(misfit);
        }
        constant::ASSEMBLY if ty.is_pointer() => {
            let [_function_type, flags, length] = record.several()?;
            let flags = [1, 2, 4, 8].map(|bit| flags & bit != 0);
            let (template, length) = (record.take(length)?.text(), record.next()?);
            let assembly = assembly_with(flags, template, record.take(length)?.text());
            Constant { ty, kind: ConstantKind::Assembly(assembly.into()) }
        }
        _ => return Ok(None),
    };
    Ok(Some(if ty.is_vector() { aggregate(types, ty, vec![scalar]) } else { scalar }))
}

/// The array or vector of type `ty` whose elements are the operands of `record`, if they fit it.
fn sequence(module: &Module, record: Record<'_>, ty: Type) -> Option<Constant> {
    let types = &module.types;
    let terminator = (record.code == constant::C_STRING).then_some(0);
    let elements = record.operands.iter().copied().chain(terminator);
    (types.member_count(ty)? == (record.operands.len() + usize::from(terminator.is_some())) as u64)
        .then_some(())?;
    let element = match *types.compound(ty)? {
        Compound::Array { element: Type::I8, .. } => {
            return Some(byte_string(ty, &elements.map(|byte| byte as u8).collect::<Vec<_>>()));
        }
        Compound::Array { element, .. } => element,
        _ => types.lane(ty),
    };
    let width =
        element.int_width().or(element.float_kind().map(FloatKind::bits)).filter(|&width| width <= 64)?;
    let kind = if element.is_int() { ConstantKind::Int } else { ConstantKind::Float };
    Some(aggregate(
        types,
        ty,
        elements.map(|bits| Constant { ty: element, kind: kind(Int::new(width, bits)) }).collect(),
    ))
}

/// Puts together the constants that are made of others.
struct Resolver<'a> {
    module: &'a Module,
    context: &'a Context<'a>,
    table: &'a mut Constants,
    waiting: &'a Records,
}

impl Resolver<'_> {
    #[inline]
    fn resolve(&mut self, position: usize, depth: u32) -> Result<()> {
        match self.table.entries[position] {
            Entry::Known(..) => Ok(()),
            Entry::Waiting(ty, record) => self.compose(position, ty, self.waiting.get(record), depth),
        }
    }

    fn compose(&mut self, position: usize, ty: Type, record: Record<'_>, depth: u32) -> Result<()> {
        check_nesting(record.at, depth)?;
        let (recipe, ids) = self.decode(record, ty)?;
        let (mut operands, mut bulk) = (Vec::with_capacity(ids.len()), Bulk::LEAF);
        for id in ids {
            if self.table.entry(id).is_some() {
                self.resolve(id as usize - self.table.first, depth + 1)?;
            }
            let Some(Entry::Known(term, part)) = self.table.entry(id).or(self.context.constants.entry(id))
            else {
                return Err(record.invalid("constant"));
            };
            refuse_assembly(record.at, term)?;
            bulk.include(*part);
            operands.push(term.clone());
        }
        check_nesting(record.at, bulk.levels)?;
        self.context.budget.spend(bulk.words)?;
        let term = self.combine(record, recipe, ty, operands)?;
        check_type(self.module, record.at, term.ty(), ty)?;
        self.table.entries[position] = Entry::Known(term, bulk);
        Ok(())
    }

    /// What `record` does, and the ids of the constants that it does that to.
    fn decode(&self, mut record: Record<'_>, ty: Type) -> Result<(Recipe, Vec<u64>)> {
        let all = record.operands;
        // Most records give the types of some operands between the ids.
        let at = |positions: &[usize]| {
            let ids = positions.iter().map(|&position| all.get(position).copied()).collect::<Option<_>>();
            ids.ok_or_else(|| fault(record.at, "a record has too few operands"))
        };
        let (operator, ids) = match record.code {
            constant::AGGREGATE => (Operator::Aggregate(ty), all.to_vec()),
            constant::BINARY => {
                let (ids, op) = (at(&[1, 2])?, binary_op(&mut record, self.module.types.lane(ty))?);
                let flags = all.get(3).map_or(Flags::empty(), |&bits| decode_flags(op.allowed_flags(), bits));
                (Operator::Binary(op, flags), ids)
            }
            constant::CAST => {
                let ids = at(&[2])?;
                (Operator::Cast(*record.pick(&CAST_OPS, "conversion")?, ty), ids)
            }
            constant::COMPARE => {
                let ids = at(&[1, 2])?;
                record.take(3)?;
                match comparison(&mut record)? {
                    Comparison::Integers(predicate) => (Operator::Compare(predicate), ids),
                    Comparison::Floats(predicate) => (Operator::FloatCompare(predicate), ids),
                }
            }
            constant::NEGATE => (Operator::Negate, at(&[1])?),
            constant::SELECT => (Operator::Select, at(&[0, 1, 2])?),
            constant::EXTRACT_ELEMENT => (Operator::ExtractElement, at(&[1, 3])?),
            constant::INSERT_ELEMENT => (Operator::InsertElement, at(&[0, 1, 3])?),
            constant::SHUFFLE => (Operator::Shuffle, at(&[0, 1, 2])?),
            constant::RESIZING_SHUFFLE => (Operator::Shuffle, at(&[1, 2, 3])?),
            constant::ADDRESS
            | constant::ADDRESS_IN_RANGE
            | constant::OLD_ADDRESS
            | constant::OLD_ADDRESS_IN_BOUNDS
            | constant::OLD_ADDRESS_IN_RANGE => self.address(record)?,
            constant::BLOCK_ADDRESS => {
                let ids = at(&[1])?;
                record.take(2)?;
                return Ok((Recipe::BlockAddress(record.number("block")?), ids));
            }
            constant::LOCAL_EQUIVALENT => {
                return Ok((Recipe::Keep(ExpressionOp::LocalEquivalent), at(&[1])?));
            }
            constant::NO_CFI => return Ok((Recipe::Keep(ExpressionOp::NoCfi), at(&[1])?)),
            constant::SIGNED_POINTER | constant::OLD_SIGNED_POINTER if matches!(all.len(), 4 | 5) => {
                return Ok((Recipe::Keep(ExpressionOp::PointerAuthentication), all.to_vec()));
            }
            _ => return Err(record.unknown("constant")),
        };
        Ok((Recipe::Apply(operator), ids))
    }

    fn address(&self, mut record: Record<'_>) -> Result<(Operator, Vec<u64>)> {
        let source = *record.pick(&self.context.types, "type")?;
        if !matches!(record.code, constant::OLD_ADDRESS | constant::OLD_ADDRESS_IN_BOUNDS) {
            let _flags = record.next()?;
        }
        if record.code == constant::ADDRESS_IN_RANGE {
            let width @ 1..=limits::INT_WIDTH = record.number("width")? else {
                return Err(record.invalid("width"));
            };
            record.range(width)?;
        }
        Ok((Operator::Address(source), record.operands.iter().copied().skip(1).step_by(2).collect()))
    }

    fn combine(&mut self, record: Record<'_>, recipe: Recipe, ty: Type, operands: Vec<Term>) -> Result<Term> {
        let types = &self.module.types;
        match recipe {
            Recipe::Apply(operator) => {
                let fits = |(member, at): (&Term, u64)| {
                    types.member(ty, at).is_some_and(|wanted| wanted.0 == member.ty())
                };
                if matches!(operator, Operator::Aggregate(_))
                    && (types.member_count(ty) != Some(operands.len() as u64)
                        || !operands.iter().zip(0..).all(fits))
                {
                    return Err(record.fault("the members of a constant do not fit its type"));
                }
                Term::apply(self.module, record.at, operator, operands)
            }
            Recipe::Keep(op) => {
                let constants = operands.into_iter().map(|operand| operand.into_constant(record.at));
                let mut constants = constants.collect::<Result<Vec<_>>>()?;
                // Text leaves out the last operands of a signed pointer while they are zero.
                while constants.len() > 2
                    && constants.pop_if(|last| *last == Constant::zero(last.ty)).is_some()
                {}
                let pointer = Some(constants[0].ty).filter(|ty| ty.is_pointer());
                Ok(expression(pointer.ok_or_else(|| record.invalid("pointer"))?, op, constants).into())
            }
            Recipe::BlockAddress(block) => {
                let Some(&Constant { ty, kind: ConstantKind::Global { global, offset: 0 } }) =
                    operands[0].as_constant()
                else {
                    return Err(record.invalid("function"));
                };
                self.table.block_addresses.push((record.at, global, block));
                let label = label_symbol(self.module, block);
                Ok(Constant { ty, kind: ConstantKind::BlockAddress { function: global, label } }.into())
            }
        }
    }
}

/// How a constant is made of others.
enum Recipe {
    Apply(Operator),
    /// An expression on a pointer that nothing folds.
    Keep(ExpressionOp),
    /// The address of the block at this position.
    BlockAddress(u32),
}
