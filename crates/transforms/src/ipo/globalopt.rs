//! Global variable optimisation, by how their addresses are used.
//!
//! A local variable that is never given a new value is a constant. One that is never read need not be written,
//! except with a pointer, which keeps its object reachable for a leak checker. A global whose address is neither
//! compared nor captured becomes `unnamed_addr`.
//!
//! Time: O(instructions + globals + initialisers). Preserves each function's control-flow graph.

use midge_analysis::{Capture, Object, for_each_pointer_use, is_traceable_address};
use midge_ir::{
    Constant, EntitySet, Function, Global, GlobalData, GlobalKind, Module, Op, Pointers, SecondaryMap, Touch,
    UnnamedAddress, Value,
};

use super::{Decision, Decisions};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    struct Usage: u8 {
        const READ = 1 << 0;
        const WRITTEN = 1 << 1;
        /// Written with its initial value.
        const RESET = 1 << 2;
        const COMPARED = 1 << 3;
    }
}

/// How one body uses the addresses of globals, other than to call them.
#[derive(Debug, Default)]
pub struct Accesses(Vec<(Global, Usage)>);

impl Accesses {
    /// Whether `global` is a variable that only this module can reach, and that might turn out to be a constant.
    pub fn can_settle(data: &GlobalData) -> bool {
        let GlobalKind::Variable {
            initializer: Some(_), constant: false, externally_initialized: false, ..
        } = data.kind
        else {
            return false;
        };
        data.linkage.is_local() && data.section.is_none() && data.comdat.is_none()
    }

    /// The worst-case accesses, for a body that must not be changed and that mentions `globals`.
    pub fn unknown(globals: impl Iterator<Item = Global>) -> Self {
        Self(globals.map(|global| (global, Usage::all())).collect())
    }

    /// Surveys `function`.
    pub fn of(function: &Function, module: &Module) -> Self {
        let mut accesses = Self::default();
        function.personality.iter().for_each(|routine| accesses.give_away(routine));
        for value in function.values() {
            accesses.visit(function, module, value);
        }
        accesses
    }

    fn give_away(&mut self, constant: &Constant) {
        constant.for_each_global(|global| self.0.push((global, Usage::all())));
    }

    #[inline]
    fn visit(&mut self, function: &Function, module: &Module, value: Value) {
        // Only a plain store, copy or fill can be removed. Any other write counts as every kind of use.
        let write = match *function.op(value) {
            Op::Constant(id) => return self.give_away(function.constant_data(id)),
            Op::Address { .. } if is_traceable_address(function, value) => return,
            Op::Store { address, value, access } if access.is_plain() => {
                if resets(function, module, address, value) { Usage::RESET } else { Usage::WRITTEN }
            }
            Op::Copy { .. } | Op::Fill { .. } => Usage::WRITTEN,
            Op::Call { callee, .. } => {
                let is_data = |global| module.globals[global].signature().is_none();
                if let Object::Global(global) = Object::of(function, callee) {
                    self.0.extend(is_data(global).then_some((global, Usage::all())));
                }
                Usage::all()
            }
            _ => Usage::all(),
        };
        for_each_pointer_use(module, function, value, |used| {
            let Object::Global(global) = Object::of(function, used.pointer) else { return };
            let mut usage = match used.capture {
                Capture::None => Usage::empty(),
                Capture::Address => Usage::COMPARED,
                Capture::ForReading => Usage::COMPARED | Usage::READ,
                Capture::Full => Usage::all(),
            };
            if used.touch.contains(Touch::READ) {
                usage |= Usage::READ;
            }
            if used.touch.contains(Touch::WRITE) && may_leave_pointer(function, module, value, global) {
                usage |= Usage::READ;
            }
            self.0.push((global, if used.touch.contains(Touch::WRITE) { usage | write } else { usage }));
        });
    }
}

/// Whether `write` may put a pointer to the heap in `variable`.
fn may_leave_pointer(function: &Function, module: &Module, write: Value, variable: Global) -> bool {
    let holds_pointers = |ty| module.types.pointers_in(ty) != Pointers::None;
    let is_for_pointers =
        matches!(module.globals[variable].kind, GlobalKind::Variable { ty, .. } if holds_pointers(ty));
    match *function.op(write) {
        Op::Store { value, .. } => {
            !function.op(value).is_constant() && (is_for_pointers || holds_pointers(function.ty(value)))
        }
        Op::Copy { .. } => is_for_pointers,
        _ => false,
    }
}

/// Whether a store of `value` at `address` writes a variable's initial value.
fn resets(function: &Function, module: &Module, address: Value, value: Value) -> bool {
    let Op::Global { global, offset } = *function.op(address) else { return false };
    let GlobalKind::Variable { initializer: Some(first), .. } = &module.globals[global].kind else {
        return false;
    };
    let is_zero = |constant: &Constant| *constant == Constant::zero(constant.ty);
    function
        .as_constant(value)
        .is_some_and(|stored| offset == 0 && stored == *first || is_zero(&stored) && is_zero(first))
}

/// Runs the pass on the globals that are `surveyed`, given the `accesses` of all bodies that mention one.
pub fn run(module: &mut Module, surveyed: &EntitySet<Global>, accesses: &[Accesses]) -> Decisions {
    let mut decisions = Decisions::default();
    let mut usages = SecondaryMap::<Global, Usage>::with_capacity(module.globals.len());
    for &(global, usage) in accesses.iter().flat_map(|accesses| &accesses.0) {
        usages[global] |= usage;
    }
    for constant in module.globals.values().flat_map(GlobalData::constants) {
        constant.for_each_global(|global| usages[global] = Usage::all());
    }
    for global in surveyed.iter() {
        let (data, usage) = (&mut module.globals[global], usages[global]);
        if !usage.contains(Usage::COMPARED) {
            unname(data);
        }
        let is_idle = !usage.contains(Usage::READ | Usage::WRITTEN) && Accesses::can_settle(data);
        if let (true, GlobalKind::Variable { constant, .. }) = (is_idle, &mut data.kind) {
            *constant = true;
            if usage.intersects(Usage::WRITTEN | Usage::RESET) {
                decisions.0[global] = Some(Decision::WritesAreIdle);
            }
        }
    }
    decisions
}

/// Marks a global `unnamed_addr`, or `local_unnamed_addr` if other modules can see it.
fn unname(data: &mut GlobalData) {
    let is_definition = matches!(data.kind, GlobalKind::Function { .. } | GlobalKind::Variable { .. })
        && !data.is_declaration();
    if is_definition && data.section.is_none() && !data.name.bytes().starts_with(b"llvm.") {
        data.unnamed_address = match data.linkage.is_local() {
            true => Some(UnnamedAddress::Everywhere),
            false => data.unnamed_address.or(Some(UnnamedAddress::InModule)),
        };
    }
}
