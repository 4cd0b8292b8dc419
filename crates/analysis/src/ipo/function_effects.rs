//! What a call to a function may do, as its body shows.
//!
//! One scan gathers what the instructions read, write and capture, and whether they throw or run for ever. A call
//! counts by its attributes. Calls that may be part of a recursion are also set aside, so that
//! [`FunctionEffects::through_recursion`] can answer for the whole cycle at once.
//!
//! Time: O(instructions + operands).

use midge_ir::{
    Attribute, AttributeFlags, Attributes, Function, Global, MemoryEffects, Module, Op, PointeeRole, Region,
    Signature, SignatureId, Touch, Value,
};
use smallvec::{SmallVec, smallvec};

use crate::memory::alias::hides_pointers;
use crate::memory::effects::is_volatile_call;
use crate::memory::pointer_uses::{EXTENT, stated_touch};
use crate::values::evident;
use crate::{
    BlockOrder, CallEffects, Capture, Object, Place, PointerUse, PointsTo, for_each_pointer_use, is_non_null,
    may_unwind_out,
};

/// The most functions that a recursion may involve and still be followed.
const LONGEST_CYCLE: usize = 8;

/// The most returns that are examined, and the most parameters for which the scan checks whether it can stop early.
const MOST_RETURNS: usize = 8;
const MOST_PARAMS: usize = 16;

type Extents = SmallVec<[Option<u32>; 6]>;

/// What a function does with one of its parameters.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct ParamEffects {
    /// Whether the function reads or writes through the parameter.
    pub touch: Touch,
    /// How far the function captures the parameter.
    pub capture: Capture,
}

/// What some instructions may do.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Behaviour {
    memory: MemoryEffects,
    unwinds: bool,
}

impl Behaviour {
    const NOTHING: Self = Self { memory: MemoryEffects::NONE, unwinds: false };
    const ANYTHING: Self = Self { memory: MemoryEffects::ANY, unwinds: true };

    fn touch(&mut self, region: Region, touch: Touch) {
        let touched = match region {
            // The rare regions go along with the rest of memory, so that the attribute need not list them.
            Region::Other => MemoryEffects::everywhere(touch)
                .with(Region::Arguments, Touch::empty())
                .with(Region::Inaccessible, Touch::empty()),
            _ => MemoryEffects::NONE.with(region, touch),
        };
        self.memory = self.memory | touched;
    }

    /// Adds a `touch` through a pointer that may lead anywhere.
    fn touch_anywhere(&mut self, touch: Touch) {
        [Region::Arguments, Region::Other].into_iter().for_each(|region| self.touch(region, touch));
    }

    /// Adds a callee's effects on memory other than its arguments. They may reach this function's arguments, if those
    /// were captured.
    fn call(&mut self, memory: MemoryEffects) {
        self.memory = self.memory | memory.with(Region::Arguments, memory.on(Region::Other));
    }
}

/// The effects of a function.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FunctionEffects {
    /// Those of `nounwind`, `noreturn` and `willreturn` that hold.
    pub flags: AttributeFlags,
    /// What it may do to memory.
    pub memory: MemoryEffects,
    /// What it does with each parameter that is a pointer.
    pub params: SmallVec<[ParamEffects; 6]>,
    /// Those of `nonnull` and `noalias` that hold of its result.
    pub result: AttributeFlags,
    /// For each parameter, how many bytes from there on it may touch, if that is bounded.
    extents: Extents,
    /// What it does apart from the calls to `unknown`.
    own: Behaviour,
    /// The callees in this module whose attributes allow any effect on memory.
    unknown: SmallVec<[Global; 4]>,
}

impl FunctionEffects {
    /// The effects of `function`, unless the linker may replace its body or that is not what will run.
    pub fn of_definition(module: &Module, function: &Function) -> Option<Self> {
        let attributes = module.function_attributes(function.signature);
        let is_exact = module.has_exact_definition(function.global()) && !attributes.make_body_opaque();
        is_exact.then(|| Self::new(module, function))
    }

    /// The effects of the body at hand. They hold of calls only if that [is the one that will
    /// run](Module::has_exact_definition).
    pub fn new(module: &Module, function: &Function) -> Self {
        let result = |block| {
            if let Op::Return { value } = *function.op(function.terminator(block)) {
                Some(value.expand())
            } else {
                None
            }
        };
        let mut scan = Scan {
            module,
            function,
            points_to: PointsTo::new(function),
            own: Behaviour::NOTHING,
            unknown: SmallVec::new(),
            params: smallvec![ParamEffects::default(); function.params().len()],
            extents: smallvec![Some(0); function.params().len()],
            results: function.blocks().filter_map(result).collect(),
            captured_calls: SmallVec::new(),
            may_stall: false,
        };
        let may_allocate = scan.all_results(|value| scan.is_allocation(value));
        for inst in function.instructions() {
            scan.visit(inst);
            if scan.own == Behaviour::ANYTHING && !may_allocate && scan.has_nothing_to_lose() {
                break;
            }
        }
        scan.finish()
    }

    /// More precise effects, if the callees with unknown effects form a small closed set, as in a recursion. `of` gives
    /// the effects of each.
    pub fn through_recursion<'a>(&self, of: impl Fn(Global) -> Option<&'a Self>) -> Option<Self> {
        if self.unknown.is_empty() {
            return None;
        }
        let (mut all, mut cycle, mut at) =
            (self.own, SmallVec::<[Global; LONGEST_CYCLE]>::from_slice(&self.unknown), 0);
        while let Some(&global) = cycle.get(at) {
            let other = of(global).filter(|_| cycle.len() <= LONGEST_CYCLE && all != Behaviour::ANYTHING)?;
            all.call(other.own.memory);
            all.touch_anywhere(other.own.memory.on(Region::Arguments));
            all.unwinds |= other.own.unwinds;
            other
                .unknown
                .iter()
                .for_each(|next| cycle.extend(Some(*next).filter(|next| !cycle.contains(next))));
            at += 1;
        }
        let mut better = Self { memory: all.memory, unknown: SmallVec::new(), ..self.clone() };
        if !all.unwinds {
            better.flags.insert(Attribute::NoUnwind);
        }
        Some(better)
    }

    /// `signature`, of the function or of a call to it, with these effects among its attributes.
    pub fn state(&self, module: &Module, signature: SignatureId) -> SignatureId {
        let old = &module.signatures[signature];
        let memory = module.attributes[old.function].memory & self.memory;
        let function = module
            .edit_attributes(old.function, |set| (set.flags, set.memory) = (set.flags | self.flags, memory));
        let result = module.edit_attributes(old.result, |set| set.flags = set.flags | self.result);
        let types = &module.function_type(signature).params;
        let param = |index: usize| match self.params.get(index).filter(|_| types[index].is_pointer()) {
            Some(effects) => module
                .edit_attributes(old.param(index), |set| effects.state(set, memory.on(Region::Arguments))),
            None => old.param(index),
        };
        let params = (0..old.params.len().max(types.len())).map(param).collect::<Box<[_]>>();
        let is_same = |(index, &id): (usize, _)| id == old.param(index);
        if (function, result) == (old.function, old.result) && params.iter().enumerate().all(is_same) {
            return signature;
        }
        module.signatures.intern(Signature { function, result, params, ..old.clone() })
    }

    /// The `signature` of a call, with a mark on each argument through which only a few bytes are written. The rest of
    /// that object, such as the length of a vector that grows, then need not be loaded again.
    pub fn state_extents(&self, module: &Module, signature: SignatureId) -> SignatureId {
        let extent = |index: usize| {
            let is_written =
                |it: &&ParamEffects| it.touch.contains(Touch::WRITE) && it.capture <= Capture::Address;
            self.params.get(index).filter(is_written).and(self.extents.get(index).copied()?)
        };
        let old = &module.signatures[signature];
        // An argument with a pointee type, such as `sret`, is written in full, so it needs no mark.
        let is_marked =
            |index| extent(index).is_some() && module.attributes[old.param(index)].pointee.is_none();
        if !(0..self.params.len()).any(is_marked) {
            return signature;
        }
        let param = |index| match extent(index).filter(|_| is_marked(index)) {
            Some(bytes) => module.edit_attributes(old.param(index), |set| {
                set.set_string(EXTENT, Some(bytes.to_string().as_bytes()))
            }),
            None => old.param(index),
        };
        let params = (0..old.params.len().max(self.params.len())).map(param).collect();
        module.signatures.intern(Signature { params, ..old.clone() })
    }
}

impl ParamEffects {
    /// Adds these effects to `attributes`, in a function that does at most `limit` through its arguments.
    pub fn state(self, attributes: &mut Attributes, limit: Touch) {
        use Attribute::{ReadNone, ReadOnly, Writable, WriteOnly};
        if matches!(attributes.pointee, Some((PointeeRole::InAlloca | PointeeRole::Preallocated, _))) {
            return;
        }
        self.capture.state(attributes);
        let touch = self.touch & stated_touch(attributes);
        [ReadNone, ReadOnly, WriteOnly].into_iter().for_each(|flag| attributes.flags.remove(flag));
        if let Some(&flag) = [ReadNone, ReadOnly, WriteOnly].get(usize::from(touch.bits())) {
            attributes.flags.insert(flag);
        }
        if !(touch & limit).contains(Touch::WRITE) {
            attributes.flags.remove(Writable);
        }
    }
}

struct Scan<'a> {
    module: &'a Module,
    function: &'a Function,
    points_to: PointsTo,
    own: Behaviour,
    unknown: SmallVec<[Global; 4]>,
    params: SmallVec<[ParamEffects; 6]>,
    extents: Extents,
    /// What each return gives.
    results: SmallVec<[Option<Value>; 2]>,
    /// The calls whose fresh results are captured other than by being returned.
    captured_calls: SmallVec<[Value; 4]>,
    /// Whether some instruction may never finish.
    may_stall: bool,
}

impl Scan<'_> {
    fn visit(&mut self, inst: Value) {
        let (module, function) = (self.module, self.function);
        match *function.op(inst) {
            Op::Binary { .. } | Op::Alloca { .. } | Op::Lifetime { .. } | Op::Jump | Op::Branch { .. } => {
                return;
            }
            Op::Address { .. } | Op::Phi { .. } | Op::Select { .. }
                if self.points_to.follows(function, inst) =>
            {
                return;
            }
            Op::Call { callee, operands, signature, .. } if !is_volatile_call(module, function, inst) => {
                let effects = CallEffects::of(module, function, callee, signature);
                self.may_stall |= !effects.flags.has(Attribute::WillReturn);
                if let Some(global) = function.as_global(callee)
                    && effects.memory == MemoryEffects::ANY
                    && self.can_wait_for(global, signature)
                {
                    return self.set_aside(inst, global);
                }
                self.own.call(effects.memory);
                if function.list(operands).iter().any(|&operand| hides_pointers(function, operand)) {
                    self.own.touch_anywhere(effects.memory.on(Region::Arguments));
                }
            }
            Op::Load { access, .. } | Op::Store { access, .. } if access.is_plain() => {}
            Op::Load { .. }
            | Op::Store { .. }
            | Op::Call { .. }
            | Op::Atomic { .. }
            | Op::CompareExchange { .. }
            | Op::Fence { .. } => {
                (self.own.memory, self.may_stall) = (MemoryEffects::ANY, true);
            }
            Op::NextArgument { .. } | Op::Funclet { .. } => self.own.memory = MemoryEffects::ANY,
            _ => {}
        }
        self.own.unwinds = self.own.unwinds || may_unwind_out(module, function, inst);
        for_each_pointer_use(module, function, inst, |used| self.count(inst, used, Counted::Everywhere));
    }

    fn can_wait_for(&self, callee: Global, signature: SignatureId) -> bool {
        let (module, site) = (self.module, &self.module.signatures[signature]);
        self.unknown.len() < LONGEST_CYCLE
            && site.bundles.is_empty()
            && site.params.iter().all(|&param| {
                module.attributes[param].pointee.is_none_or(|(role, _)| role != PointeeRole::ByValue)
            })
            && module.globals[callee]
                .signature()
                .is_some_and(|declared| module.signatures[declared].ty == site.ty)
            && module.has_exact_definition(callee)
    }

    fn set_aside(&mut self, call: Value, callee: Global) {
        let (module, function) = (self.module, self.function);
        self.unknown.extend(Some(callee).filter(|callee| !self.unknown.contains(callee)));
        let Op::Call { operands, .. } = *function.op(call) else { return };
        for_each_pointer_use(module, function, call, |used| {
            // A recursive call that passes a parameter in its own position adds no effects on that parameter.
            let is_handed_on = |(index, &operand): (usize, &Value)| {
                operand != used.pointer
                    || function
                        .params()
                        .get(index)
                        .is_some_and(|&own| Object::of(function, operand) == Object::Value(own))
            };
            if callee != function.global()
                || operands.len() > MOST_PARAMS
                || !function.list(operands).iter().enumerate().all(is_handed_on)
            {
                self.count(call, used, Counted::ForParams);
            } else if let Object::Value(own) = Object::of(function, used.pointer)
                && let Op::Param(index) = *function.op(own)
            {
                // The pointer may have been offset, however, so its extent is unbounded.
                self.extents[index as usize] = None;
            }
        });
    }

    fn count(&mut self, inst: Value, used: PointerUse, counted: Counted) {
        let (module, function) = (self.module, self.function);
        let touch = if counted == Counted::Everywhere { used.touch } else { Touch::empty() };
        for &object in self.points_to.objects(function, used.pointer).iter() {
            match object {
                Object::Global(global) if module.constant_contents(global).is_some() => {}
                Object::Global(_) => self.own.touch(Region::Other, touch),
                Object::Value(value) if matches!(function.op(value), Op::Alloca { .. }) => {}
                Object::Value(value) if let Op::Param(index) = *function.op(value) => {
                    let param = &mut self.params[index as usize];
                    (param.touch, param.capture) =
                        (param.touch | used.touch, param.capture.max(used.capture));
                    self.own.touch(Region::Arguments, touch);
                    let extent = &mut self.extents[index as usize];
                    if let Some(so_far) = extent.filter(|_| !used.touch.is_empty()) {
                        *extent = end_of(function, value, used).map(|end| end.max(so_far));
                    }
                }
                Object::Value(value) if self.is_fresh(value) => {
                    self.own.touch(Region::Other, touch);
                    if used.capture > Capture::Address && !matches!(function.op(inst), Op::Return { .. }) {
                        self.captured_calls.push(value);
                    }
                }
                _ => self.own.touch_anywhere(touch),
            }
        }
    }

    fn is_fresh(&self, value: Value) -> bool {
        matches!(self.function.op(value), Op::Call { .. })
            && evident::attributes(self.module, self.function, value).any(|set| set.has(Attribute::NoAlias))
    }

    fn has_nothing_to_lose(&self) -> bool {
        let is_lost = |(&param, effects): (&Value, &ParamEffects)| {
            effects.capture == Capture::Full || !self.function.ty(param).is_pointer()
        };
        self.may_stall
            && self.params.len() <= MOST_PARAMS
            && self.function.params().iter().zip(&self.params).all(is_lost)
    }

    /// Whether the function has a few returns, and each gives a pointer that passes `test`.
    fn all_results(&self, test: impl Fn(Value) -> bool) -> bool {
        let passes = |result: &Option<Value>| {
            result.is_some_and(|value| self.function.ty(value).is_pointer() && test(value))
        };
        (1..=MOST_RETURNS).contains(&self.results.len()) && self.results.iter().all(passes)
    }

    /// Whether `pointer` is null, or leads into fresh memory that has not been seen to be captured.
    fn is_allocation(&self, pointer: Value) -> bool {
        let is_new = |object: &Object| match *object {
            Object::Value(value) => {
                *self.function.op(value) == Op::Zero
                    || self.is_fresh(value) && !self.captured_calls.contains(&value)
            }
            _ => false,
        };
        self.points_to.objects(self.function, pointer).iter().all(is_new)
    }

    fn finish(mut self) -> FunctionEffects {
        let (module, function) = (self.module, self.function);
        for param in &mut self.params {
            param.touch |= match param.capture {
                Capture::Full => Touch::all(),
                Capture::ForReading => Touch::READ,
                _ => Touch::empty(),
            };
        }
        let all = if self.unknown.is_empty() { self.own } else { Behaviour::ANYTHING };
        let is_bound_to_end = module.function_attributes(function.signature).has(Attribute::MustProgress)
            && !all.memory.writes();
        let returns = !self.results.is_empty();
        let ends = is_bound_to_end || !self.may_stall && !has_cycle(function);
        let flags = [
            (Attribute::NoUnwind, !all.unwinds),
            (Attribute::NoReturn, !returns),
            (Attribute::WillReturn, returns && ends),
        ];

        let result = [
            (Attribute::NonNull, self.all_results(|value| is_non_null(module, function, value, |_| false))),
            (Attribute::NoAlias, self.all_results(|value| self.is_allocation(value))),
        ];
        let (flags, result) = (those_that_hold(&flags), those_that_hold(&result));
        if self.own == Behaviour::ANYTHING {
            self.unknown.clear();
        }
        FunctionEffects {
            flags,
            memory: all.memory,
            params: self.params,
            extents: self.extents,
            result,
            own: self.own,
            unknown: self.unknown,
        }
    }
}

/// How far from `start` the bytes that are `used` end, if they lie at a fixed place after it.
fn end_of(function: &Function, start: Value, used: PointerUse) -> Option<u32> {
    let (size, place) = (used.size?, Place::of(function, used.pointer));
    let offset = u64::try_from(place.offset)
        .ok()
        .filter(|_| (place.start, place.index) == (Object::Value(start), None))?;
    offset.checked_add(size)?.try_into().ok()
}

/// Where a use of a pointer is recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Counted {
    Everywhere,
    /// Only for the parameter that the pointer comes from. The effect on memory is counted with the callee's effects.
    ForParams,
}

fn has_cycle(function: &Function) -> bool {
    function.blocks().any(|from| function.successors(from).any(|to| to <= from))
        && !BlockOrder::new(function).retreating_edges().is_empty()
}

fn those_that_hold(claims: &[(Attribute, bool)]) -> AttributeFlags {
    let mut flags = AttributeFlags::default();
    claims.iter().filter(|(_, holds)| *holds).for_each(|&(attribute, _)| flags.insert(attribute));
    flags
}
