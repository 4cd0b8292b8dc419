//! A new way of calling a function, and the changes that it makes to signatures, calls and the body.

use midge_analysis::prover::{Contract, Operand, Relation, When};
use midge_ir::{
    Access, Align, Attribute, Attributes, AttributesId, Compound, Constant, Convention, Flags, Function,
    FunctionType, Int, Module, Op, Region, Signature, SignatureId, Type, Value,
};
use smallvec::SmallVec;

use crate::{Changed, edit};

/// How a function is to be called, in terms of how it was. The convention is always `fastcc`.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Interface {
    /// What becomes of each parameter.
    pub params: Box<[Passing]>,
    /// For each parameter that is only ever given constants, the greatest of them, which becomes its `range`.
    pub ceilings: Box<[Option<u64>]>,
    /// Whether it had a result, and now has none.
    pub drops_result: bool,
}

/// What becomes of one parameter.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Passing {
    /// It stays.
    Unchanged,
    /// It is removed, since it is dead.
    Dropped,
    /// It is removed, since every call passes this constant.
    Constant(Constant),
    /// It is a pointer, and the caller passes what the callee used to load from it.
    Loaded(Box<[Piece]>),
}

/// A value that is loaded from a pointer parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Piece {
    /// Its distance from the pointer, in bytes.
    pub offset: i32,
    /// Its type.
    pub ty: Type,
    /// The alignment that its address is sure to have.
    pub align: Align,
}

/// The parameter that `address` is at a constant offset from, and that offset.
#[inline]
pub(crate) fn within_param(function: &Function, address: Value) -> Option<(usize, i32)> {
    let (base, offset) = match *function.op(address) {
        Op::Address { base, scale: 0, offset, .. } => (base, offset),
        _ => (address, 0),
    };
    if let Op::Param(index) = *function.op(base) { Some((index as usize, offset)) } else { None }
}

impl Interface {
    /// Whether it changes more than the convention.
    pub fn changes_values(&self) -> bool {
        self.drops_result || self.params.iter().any(|passing| *passing != Passing::Unchanged)
    }

    /// What `old`, the signature of the function or of a call to it, becomes.
    pub(crate) fn signature(&self, module: &Module, old: SignatureId) -> SignatureId {
        let mut new = Signature { convention: Convention::Fast, ..module.signatures[old].clone() };
        self.state_ranges(module, &module.function_type(old).params, &mut new);
        if !self.changes_values() {
            return module.signatures.intern(new);
        }
        let (ty, mut params) = (module.function_type(old), Vec::new());
        for (index, (passing, &ty)) in self.params.iter().zip(&ty.params).enumerate() {
            match passing {
                Passing::Unchanged => params.push((ty, self.param_attributes(module, new.param(index)))),
                Passing::Loaded(pieces) => {
                    params.extend(pieces.iter().map(|piece| (piece.ty, AttributesId::NONE)))
                }
                Passing::Dropped | Passing::Constant(_) => {}
            }
        }
        let result;
        (result, new.result) =
            if self.drops_result { (Type::VOID, AttributesId::NONE) } else { (ty.result, new.result) };
        let types = params.iter().map(|param| param.0).collect();
        new.ty =
            module.types.intern(Compound::Function(FunctionType { result, params: types, variadic: false }));
        new.params = params.iter().map(|param| param.1).collect();
        new.function = self.function_attributes(module, new.function);
        module.signatures.intern(new)
    }

    fn state_ranges(&self, module: &Module, types: &[Type], signature: &mut Signature) {
        if self.ceilings.iter().all(Option::is_none) {
            return;
        }
        let with_range = |(index, ceiling): (usize, &Option<u64>)| {
            let Some((ceiling, width)) = ceiling.zip(types[index].int_width()) else {
                return signature.param(index);
            };
            let range = Some((Int::new(width, 0), Int::new(width, ceiling).offset(1)));
            let stated = module.attributes[signature.param(index)].clone();
            module.attributes.intern(Attributes { range: stated.range.clone().or(range), ..stated })
        };
        signature.params = self.ceilings.iter().enumerate().map(with_range).collect();
    }

    fn param_attributes(&self, module: &Module, old: AttributesId) -> AttributesId {
        if !self.drops_result || !module.attributes[old].has(Attribute::Returned) {
            return old;
        }
        let mut attributes = module.attributes[old].clone();
        attributes.flags.remove(Attribute::Returned);
        module.attributes.intern(attributes)
    }

    /// Updates the `memory` attribute. An access through a pointer argument that has become a constant is no longer to
    /// `argmem`. An access through a pointer that the callee used to load, and is now passed, becomes one to `argmem`.
    fn function_attributes(&self, module: &Module, old: AttributesId) -> AttributesId {
        let mut memory = module.attributes[old].memory;
        let either = memory.on(Region::Arguments) | memory.on(Region::Other);
        for passing in &self.params {
            match passing {
                Passing::Constant(constant) if module.types.lane(constant.ty).is_pointer() => {
                    memory = memory.with(Region::Other, either)
                }
                Passing::Loaded(pieces) if pieces.iter().any(|piece| piece.ty.is_pointer()) => {
                    memory = memory.with(Region::Arguments, either)
                }
                _ => {}
            }
        }
        module.attributes.intern(Attributes { memory, ..module.attributes[old].clone() })
    }

    /// Makes `call` pass its arguments in the new way, with the signature `new`.
    pub(super) fn adapt_call(
        &self,
        function: &mut Function,
        module: &Module,
        call: Value,
        new: SignatureId,
    ) -> Changed {
        let Op::Call { kind, flags, callee, mut operands, .. } = *function.op(call) else {
            return Changed::No;
        };
        if !self.changes_values() {
            function.set_op(call, Op::Call { kind, flags, callee, operands, signature: new });
            return Changed::No;
        }
        let mut arguments = SmallVec::<[Value; 8]>::new();
        for (index, passing) in self.params.iter().enumerate() {
            let argument = function.list(operands)[index];
            match passing {
                Passing::Unchanged => arguments.push(argument),
                Passing::Loaded(pieces) => {
                    arguments.extend(pieces.iter().map(|piece| piece.load(function, call, argument)))
                }
                Passing::Dropped | Passing::Constant(_) => {}
            }
        }
        operands = function.create_list(&arguments);
        let flags = if self.drops_result { Flags::empty() } else { flags };
        let op = Op::Call { kind, flags, callee, operands, signature: new };
        if self.drops_result {
            function.insert_op(call, op, module.function_type(new).result);
            function
                .move_records(call, function.previous_inst(call).expect("the new call is before the old"));
            edit::discard(function, call);
        } else {
            function.set_op(call, op);
        }
        Changed::Yes
    }

    /// Makes `function`, whose interface this is, take its arguments in the new way.
    pub(super) fn adapt_body(&self, function: &mut Function, module: &Module) -> Changed {
        function.signature = self.signature(module, function.signature);
        if !self.changes_values() {
            return Changed::No;
        }
        let (mut params, mut starts) = (Vec::new(), Vec::new());
        for (index, passing) in self.params.iter().enumerate() {
            starts.push(params.len());
            match passing {
                Passing::Unchanged => params.push(function.params()[index]),
                Passing::Loaded(pieces) => {
                    params.extend(pieces.iter().map(|piece| function.create(Op::Param(0), piece.ty)))
                }
                Passing::Dropped | Passing::Constant(_) => {}
            }
        }
        for inst in function.values() {
            match *function.op(inst) {
                Op::Return { .. } if self.drops_result => {
                    function.set_op(inst, Op::Return { value: None.into() })
                }
                Op::Load { address, .. }
                    if let Some((index, offset)) = within_param(function, address)
                        && let Passing::Loaded(pieces) = &self.params[index]
                        && let Some(at) = pieces.iter().position(|piece| piece.offset == offset) =>
                {
                    function.replace(inst, params[starts[index] + at]);
                }
                _ => {}
            }
        }
        for (index, passing) in self.params.iter().enumerate() {
            let param = function.params()[index];
            match passing {
                Passing::Unchanged => {}
                Passing::Constant(constant) => {
                    let constant = function.constant(constant.clone());
                    function.replace(param, constant);
                }
                Passing::Dropped | Passing::Loaded(_) => edit::discard(function, param),
            }
        }
        function.set_params(params);
        Changed::Yes
    }

    /// `relation` in terms of the new parameters, if they and the result still have all that it speaks of.
    pub fn relation(&self, relation: Relation) -> Option<Relation> {
        let width = |passing: &Passing| match passing {
            Passing::Unchanged => 1,
            Passing::Loaded(pieces) => pieces.len() as u32,
            Passing::Dropped | Passing::Constant(_) => 0,
        };
        let term = |term| match term {
            Operand::Result => (!self.drops_result).then_some(term),
            Operand::Param(index) => (self.params[index as usize] == Passing::Unchanged)
                .then(|| Operand::Param(self.params[..index as usize].iter().map(width).sum())),
        };
        Some(Relation { lhs: term(relation.lhs)?, rhs: term(relation.rhs)?, ..relation })
    }

    /// What is left of the function's `contract`.
    pub fn contract(&self, contract: &Contract) -> Contract {
        let promises =
            contract.postconditions.iter().filter(|promise| promise.0 == When::Always || !self.drops_result);
        Contract {
            result: contract.result.filter(|_| !self.drops_result),
            postconditions: promises
                .filter_map(|&(when, relation)| Some((when, self.relation(relation)?)))
                .collect(),
            preconditions: contract.preconditions.iter().filter_map(|&wish| self.relation(wish)).collect(),
        }
    }
}

impl Piece {
    fn load(self, function: &mut Function, anchor: Value, base: Value) -> Value {
        let address = match self.offset {
            0 => base,
            offset => function.insert_op(anchor, Op::offset(base, offset, Flags::empty()), function.ty(base)),
        };
        function.insert_op(anchor, Op::Load { address, access: Access::plain(self.align) }, self.ty)
    }
}
