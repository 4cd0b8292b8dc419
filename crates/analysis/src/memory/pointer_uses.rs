//! What one instruction does with each pointer that it is given.

use midge_ir::{
    Attribute, Attributes, Captures, Function, Module, Op, PointeeRole, PointerParts, Region, Signature,
    Touch, Value,
};

use crate::CallEffects;
use crate::memory::effects::is_volatile_call;

/// How much of a pointer outlasts an instruction or a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Capture {
    /// Nothing.
    #[default]
    None,
    /// Something about its numeric address, but no right to access memory.
    Address,
    /// A copy through which memory may be read.
    ForReading,
    /// A copy that is as good as the pointer.
    Full,
}

impl Capture {
    /// What a parameter's attributes allow.
    #[inline]
    fn stated(attributes: &Attributes) -> Self {
        let parts = attributes.captures.other | attributes.captures.result;
        [Self::None, Self::Address, Self::ForReading]
            .into_iter()
            .find(|capture| capture.parts().contains(parts))
            .unwrap_or(Self::Full)
    }

    /// Records this capture in `attributes`, unless they already state one that is at least as strict.
    pub(crate) fn state(self, attributes: &mut Attributes) {
        if self < Self::stated(attributes) {
            attributes.captures = Captures::anywhere(self.parts());
        }
    }

    #[inline]
    fn parts(self) -> PointerParts {
        match self {
            Self::None => PointerParts::empty(),
            Self::Address => PointerParts::ADDRESS,
            Self::ForReading => PointerParts::ADDRESS | PointerParts::READ_PROVENANCE,
            Self::Full => PointerParts::all(),
        }
    }
}

/// What a parameter's attributes allow to be done through it.
#[inline]
pub(crate) fn stated_touch(attributes: &Attributes) -> Touch {
    let mut touch = if attributes.has(Attribute::ReadNone) { Touch::empty() } else { Touch::all() };
    touch.set(Touch::WRITE, touch.contains(Touch::WRITE) && !attributes.has(Attribute::ReadOnly));
    touch.set(Touch::READ, touch.contains(Touch::READ) && !attributes.has(Attribute::WriteOnly));
    touch
}

/// The attribute of an argument by which a call says that it touches only so many bytes from there on.
pub(crate) const EXTENT: &str = "midge.extent";

#[inline]
fn stated_extent(attributes: &Attributes) -> Option<u64> {
    str::from_utf8(attributes.string(EXTENT)?).ok()?.parse().ok()
}

/// One use of a pointer.
#[derive(Clone, Copy, Debug)]
pub struct PointerUse {
    /// The pointer.
    pub pointer: Value,
    /// What may be done through it meanwhile.
    pub touch: Touch,
    /// How many bytes may be touched from there on. With no size, they may be any in its object.
    pub size: Option<u64>,
    /// How far the instruction captures the pointer.
    pub capture: Capture,
}

impl PointerUse {
    /// This use as argument number `index`, narrowed by what the `signatures` of the call and its callee say of that.
    #[inline]
    fn narrowed(mut self, module: &Module, signatures: [Option<&Signature>; 2], index: usize) -> Self {
        let mut dies = false;
        for signature in signatures {
            let Some(signature) = signature else { break };
            let attributes = &module.attributes[signature.param(index)];
            if let Some((PointeeRole::ByValue, ty)) = attributes.pointee {
                return Self {
                    touch: Touch::READ,
                    size: module.types.size(ty),
                    capture: Capture::None,
                    ..self
                };
            }
            self.touch &= stated_touch(attributes);
            self.capture = self.capture.min(Capture::stated(attributes));
            self.size = self.size.or_else(|| stated_extent(attributes));
            dies |= attributes.has(Attribute::DeadOnReturn);
        }
        self.size = self.size.filter(|_| !dies);
        self.touch.set(Touch::WRITE, dies || self.touch.contains(Touch::WRITE));
        self
    }
}

/// Visits each use that `inst` makes of a scalar pointer. Making another pointer from it counts as a capture.
#[inline]
pub fn for_each_pointer_use(
    module: &Module,
    function: &Function,
    inst: Value,
    mut visit: impl FnMut(PointerUse),
) {
    let kept = |pointer, capture| PointerUse { pointer, touch: Touch::empty(), size: None, capture };
    let accessed = |pointer, touch, size| PointerUse { pointer, touch, size, capture: Capture::None };
    let is_pointer = |value| function.ty(value).is_pointer();
    match *function.op(inst) {
        Op::Load { address, access } if access.is_plain() => {
            visit(accessed(address, Touch::READ, module.types.store_size(function.ty(inst))));
        }
        Op::Store { address, value, access } if access.is_plain() => {
            visit(accessed(address, Touch::WRITE, module.types.store_size(function.ty(value))));
            if is_pointer(value) {
                visit(kept(value, Capture::Full));
            }
        }
        Op::Copy { destination, source, length, .. } => {
            let size = function.as_u64(function.resolve(length));
            visit(accessed(source, Touch::READ, size));
            visit(accessed(destination, Touch::WRITE, size));
        }
        Op::Fill { destination, length, .. } => {
            visit(accessed(destination, Touch::WRITE, function.as_u64(function.resolve(length))));
        }
        Op::Lifetime { .. } | Op::Binary { .. } | Op::Jump | Op::Branch { .. } => {}
        Op::Compare { lhs, rhs, .. } => {
            [lhs, rhs]
                .into_iter()
                .filter(|&side| is_pointer(side))
                .for_each(|side| visit(kept(side, Capture::Address)));
        }
        Op::Call { callee, operands, signature, .. } if !is_volatile_call(module, function, inst) => {
            let arguments = function.list(operands);
            if arguments.iter().any(|&argument| is_pointer(argument)) {
                let touch = CallEffects::of(module, function, callee, signature).memory.on(Region::Arguments);
                let site = &module.signatures[signature];
                let declared =
                    function.as_global(callee).and_then(|global| module.globals[global].signature());
                let declared =
                    declared.map(|declared| &module.signatures[declared]).filter(|own| own.ty == site.ty);
                for (index, &pointer) in arguments.iter().enumerate() {
                    if is_pointer(pointer) {
                        let most = PointerUse { touch, ..kept(pointer, Capture::Full) };
                        visit(most.narrowed(module, [Some(site), declared], index));
                    }
                }
            }
            if !function.op(callee).is_constant() {
                visit(PointerUse { touch: Touch::READ, ..kept(callee, Capture::Address) });
            }
        }
        ref op => {
            let is_passive = op.is_pure() || op.is_phi() || op.is_terminator();
            let touch = if is_passive { Touch::empty() } else { Touch::all() };
            function.for_each_operand(inst, |operand| {
                if is_pointer(operand) {
                    visit(PointerUse { touch, ..kept(operand, Capture::Full) });
                }
            });
        }
    }
}
