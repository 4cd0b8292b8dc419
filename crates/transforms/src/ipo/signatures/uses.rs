//! What one body passes to the functions whose calls are all known, and how it uses its own parameters.

use midge_analysis::{Passed, TargetFeatures, is_sanitised, is_speculatable, may_write};
use midge_ir::{
    Attribute, AttributeFlags, Attributes, CallKind, Constant, Convention, EntitySet, Function, Global,
    Module, Op, PointeeRole, SignatureId, Value,
};

use crate::Piece;
use crate::tuning::signatures::MOST_PIECES;

/// A parameter of a function, or its result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Port {
    pub function: Global,
    /// The number of the parameter.
    pub param: Option<u32>,
}

/// What is passed as an argument.
#[derive(Debug)]
pub(super) enum Argument {
    Constant(Constant),
    /// Whatever a parameter of the caller is.
    Forwarded(Port),
    Unknown,
}

/// What goes between one body and the *candidates*: the functions whose interfaces may change.
#[derive(Debug, Default)]
pub struct CallUses {
    /// The candidates that must keep their interfaces after all.
    pub(super) pinned: Vec<Global>,
    pub(super) arguments: Vec<(Port, Argument)>,
    /// The ports that are used: each for its own sake, or only to be passed on to another.
    pub(super) needs: Vec<(Port, Option<Port>)>,
    /// The body's own parameters that it only loads from, with what its callers could load instead.
    pub(super) loaded: Vec<(Port, Vec<Piece>)>,
}

impl CallUses {
    /// Whether a function or a call with this signature may get another.
    pub fn can_reshape(module: &Module, signature: SignatureId) -> bool {
        let (declared, attributes) = (&module.signatures[signature], module.function_attributes(signature));
        // These name parameters by number, or tie them to registers.
        const SPECIAL: AttributeFlags = AttributeFlags::of(&[
            Attribute::AllocatedAlignment,
            Attribute::AllocatedPointer,
            Attribute::Builtin,
            Attribute::InRegister,
            Attribute::Nest,
            Attribute::SwiftAsync,
            Attribute::SwiftError,
            Attribute::SwiftSelf,
        ]);
        let is_ordinary = |attributes: &Attributes| {
            !attributes.flags.intersects(SPECIAL)
                && !matches!(attributes.pointee, Some((PointeeRole::InAlloca | PointeeRole::Preallocated, _)))
                && attributes.alloc_kind.is_empty()
                && attributes.alloc_size.is_none()
        };
        matches!(declared.convention, Convention::C | Convention::Fast)
            && declared.bundles.is_empty()
            && !module.function_type(signature).variadic
            && is_ordinary(attributes)
            && declared.params.iter().all(|&param| is_ordinary(&module.attributes[param]))
    }

    /// The worst-case uses, for a body that must not be changed. `globals` are itself and those that it mentions.
    pub fn unknown(globals: impl Iterator<Item = Global>) -> Self {
        Self { pinned: globals.collect(), ..Self::default() }
    }

    /// Surveys `function`.
    pub fn of(function: &Function, module: &Module, candidates: &EntitySet<Global>) -> Self {
        let own = Some(function.global()).filter(|&own| candidates.contains(own));
        let pointers = function
            .params()
            .iter()
            .map(|&param| (own.is_some() && function.ty(param).is_pointer()).then(Vec::new));
        let mut survey =
            Survey { function, module, candidates, own, loads: pointers.collect(), uses: Self::default() };
        function.values().for_each(|value| survey.visit(value));
        survey.find_pieces();
        survey.uses
    }
}

struct Survey<'a> {
    function: &'a Function,
    module: &'a Module,
    candidates: &'a EntitySet<Global>,
    /// The function, if it is a candidate.
    own: Option<Global>,
    /// For each pointer parameter that has no other use, the loads from it and their offsets.
    loads: Vec<Option<Vec<(Value, i32)>>>,
    uses: CallUses,
}

impl Survey<'_> {
    #[inline]
    fn visit(&mut self, inst: Value) {
        let function = self.function;
        match *function.op(inst) {
            Op::Load { address, access }
                if access.is_plain()
                    && let Some((index, offset)) = self.within_param(address) =>
            {
                self.loads[index].iter_mut().for_each(|loads| loads.push((inst, offset)));
                self.need(function.params()[index], None);
            }
            Op::Address { base, .. } if self.within_param(inst).is_some() => self.need(base, None),
            Op::Return { value } => {
                let result = self.own.map(|function| Port { function, param: None });
                value.expand().into_iter().for_each(|value| self.pass(value, result));
            }
            Op::Call { kind, callee, operands, signature, .. } => {
                if kind == CallKind::MustTail {
                    self.uses.pinned.extend(self.own);
                }
                match self.candidate(callee).filter(|&global| self.is_plain_call(global, kind, signature)) {
                    Some(global) => (0..).zip(function.list(operands)).for_each(|(index, &argument)| {
                        self.visit_argument(
                            Port { function: global, param: Some(index) },
                            argument,
                            signature,
                        )
                    }),
                    None => function.for_each_operand(inst, |operand| self.pass(operand, None)),
                }
            }
            _ => function.for_each_operand(inst, |operand| self.pass(operand, None)),
        }
    }

    fn candidate(&self, value: Value) -> Option<Global> {
        self.function.as_global(value).filter(|&global| self.candidates.contains(global))
    }

    fn is_plain_call(&self, callee: Global, kind: CallKind, signature: SignatureId) -> bool {
        let signatures = &self.module.signatures;
        let (site, declared) = (&signatures[signature], self.module.globals[callee].signature());
        !matches!(kind, CallKind::MustTail | CallKind::Branch)
            && CallUses::can_reshape(self.module, signature)
            && declared.is_some_and(|own| {
                // A new signature may pass floating-point numbers where the old one did not, or in other registers.
                let [outer, inner] =
                    [self.function.signature, own].map(|id| self.module.function_attributes(id));
                (site.ty, site.convention) == (signatures[own].ty, signatures[own].convention)
                    && (std::ptr::eq(outer, inner)
                        || TargetFeatures::pass_alike(outer, inner, Passed::Floats))
            })
    }

    fn visit_argument(&mut self, port: Port, argument: Value, site: SignatureId) {
        // The callee of a `byval` argument sees a copy at another address.
        let is_copied = |signature, index: Option<u32>| {
            let attributes = index.map(|index| self.module.param_attributes(signature, index as usize));
            matches!(attributes.and_then(|set| set.pointee), Some((PointeeRole::ByValue, _)))
        };
        let declared = self.module.globals[port.function].signature().unwrap_or(site);
        let passed = match (*self.function.op(argument), self.own) {
            _ if is_copied(site, port.param) || is_copied(declared, port.param) => Argument::Unknown,
            (Op::Param(index), Some(function)) => Argument::Forwarded(Port { function, param: Some(index) }),
            _ => self.function.as_constant(argument).map_or(Argument::Unknown, Argument::Constant),
        };
        self.uses.arguments.push((port, passed));
        self.pass(argument, Some(port));
    }

    /// Notes a use of `value`, which only hands it to `receiver` if there is one.
    #[inline]
    fn pass(&mut self, value: Value, receiver: Option<Port>) {
        match *self.function.op(value) {
            Op::Global { global, .. } if self.candidates.contains(global) => self.uses.pinned.push(global),
            Op::Param(_) | Op::Address { .. } | Op::Call { .. } => {
                self.within_param(value).into_iter().for_each(|(index, _)| self.loads[index] = None);
                self.need(value, receiver);
            }
            _ => {}
        }
    }

    fn need(&mut self, value: Value, receiver: Option<Port>) {
        let port = match *self.function.op(value) {
            Op::Param(index) => self.own.map(|function| Port { function, param: Some(index) }),
            Op::Call { callee, .. } => self.candidate(callee).map(|function| Port { function, param: None }),
            _ => None,
        };
        self.uses.needs.extend(port.map(|port| (port, receiver)));
    }

    #[inline]
    fn within_param(&self, address: Value) -> Option<(usize, i32)> {
        self.own.and_then(|_| crate::ipo::common::within_param(self.function, address))
    }

    fn find_pieces(&mut self) {
        let (function, module) = (self.function, self.module);
        if is_sanitised(module, function) {
            return;
        }
        // `opening` is the start of the entry block, which runs on every call and before any write.
        let is_idle = |&inst: &Value| match *function.op(inst) {
            Op::Load { access, .. } => access.is_plain(),
            Op::Alloca { .. } | Op::Lifetime { .. } => true,
            _ => is_speculatable(function, inst),
        };
        let opening = std::cell::LazyCell::new(|| {
            let mut opening = EntitySet::new();
            opening.extend(function.insts(function.entry()).take_while(is_idle));
            opening
        });
        let never_writes =
            std::cell::LazyCell::new(|| !function.values().any(|inst| may_write(module, function, inst)));
        for (index, loads) in self.loads.iter().enumerate() {
            let Some(loads) = loads.as_ref().filter(|loads| !loads.is_empty()) else { continue };
            let attributes = module.param_attributes(function.signature, index);
            let copied = attributes
                .pointee
                .filter(|pointee| pointee.0 == PointeeRole::ByValue)
                .map(|pointee| pointee.1);
            let readable =
                attributes.dereferenceable.max(copied.and_then(|ty| module.types.size(ty)).unwrap_or(0));
            let is_steady = |load| {
                attributes.has(Attribute::NoAlias)
                    || copied.is_some()
                    || opening.contains(load)
                    || *never_writes
            };
            let piece = |&(load, offset): &(Value, i32)| {
                let (Op::Load { access, .. }, ty) = (*function.op(load), function.ty(load)) else {
                    return None;
                };
                let (start, size) = (u64::try_from(offset).ok()?, module.types.store_size(ty)?);
                let stated = attributes.align.unwrap_or_default().at_offset(start);
                let align = match opening.contains(load) && copied.is_none() {
                    true => access.align,
                    false => (start + size <= readable && stated >= access.align).then_some(access.align)?,
                };
                (is_steady(load) && ty.is_scalar() && size <= 8).then_some(Piece { offset, ty, align })
            };
            let port = Port { function: function.global(), param: Some(index as u32) };
            self.uses.loaded.extend(distinct(loads.iter().map(piece)).map(|pieces| (port, pieces)));
        }
    }
}

/// One piece for each offset, in order, unless some is missing, two differ in type, or they are too many.
fn distinct(pieces: impl Iterator<Item = Option<Piece>>) -> Option<Vec<Piece>> {
    let mut pieces: Vec<Piece> = pieces.collect::<Option<_>>()?;
    pieces.sort_by_key(|piece| piece.offset);
    pieces.dedup_by_key(|piece| (piece.offset, piece.ty));
    (pieces.len() <= MOST_PIECES && pieces.is_sorted_by(|a, b| a.offset < b.offset)).then_some(pieces)
}
