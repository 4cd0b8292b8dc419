//! What stays the same over all the trials: the two programs, and what is known of the function under test.

use midge_ir::{
    ConstantKind, Function, Global, GlobalKind, Int, Module, Name, Op, SignatureId, Type, UnnamedAddress,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{RefinementOptions, Side};
use crate::Program;
use crate::machine::{Plans, shape};
use crate::memory::Kind;
use crate::value::{Datum, Scalar};

/// Who outside the function can see an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Exposure {
    /// Only those who are given a pointer to it.
    Private,
    /// The rest of the module, once the function has returned.
    Internal,
    Public,
}

/// The original and the optimised program. Arrays of two are indexed by [`Side`].
pub(super) struct Pair<'a> {
    programs: [Program<'a>; 2],
    plans: [Plans; 2],
    /// The globals by name, unless their handles correspond.
    names: Option<[FxHashMap<&'a Name, Global>; 2]>,
    pub options: &'a RefinementOptions,
}

fn exists(module: &Module, global: Global) -> bool {
    module.globals.get(global).is_some_and(|data| !matches!(data.kind, GlobalKind::Removed))
}

impl<'a> Pair<'a> {
    pub fn by_handle(programs: [Program<'a>; 2], options: &'a RefinementOptions) -> Self {
        Self { programs, plans: Default::default(), names: None, options }
    }

    pub fn by_name(programs: [Program<'a>; 2], options: &'a RefinementOptions) -> Self {
        let names = programs.map(|Program { module, .. }| {
            module
                .globals
                .iter()
                .filter(|&(global, _)| exists(module, global))
                .map(|(global, data)| (&data.name, global))
                .collect()
        });
        Self { names: Some(names), ..Self::by_handle(programs, options) }
    }

    pub fn program(&self, side: Side) -> Program<'a> {
        self.programs[side as usize]
    }

    pub fn plans(&self, side: Side) -> &Plans {
        &self.plans[side as usize]
    }

    /// What `global` of one side is on the other.
    pub fn counterpart(&self, side: Side, global: Global) -> Option<Global> {
        let other = 1 - side as usize;
        match &self.names {
            Some(names) => names[other].get(&self.program(side).module.globals[global].name).copied(),
            None => exists(self.programs[other].module, global).then_some(global),
        }
    }

    /// What `global` of `side` is in the original program.
    pub fn original(&self, side: Side, global: Global) -> Option<Global> {
        if side == Side::Before { Some(global) } else { self.counterpart(side, global) }
    }

    /// Whether an optimiser may give a global of the original program another address, by merging it.
    pub fn floats(&self, global: Global) -> bool {
        let data = &self.program(Side::Before).module.globals[global];
        let is_unnamed = data.unnamed_address == Some(UnnamedAddress::Everywhere) || data.linkage.is_local();
        is_unnamed && matches!(data.kind, GlobalKind::Variable { constant: true, .. })
    }

    /// Who can see a global of the original program. One that has lost its shape is not compared.
    pub fn exposure(&self, global: Global) -> Exposure {
        let [before, after] = self.programs.map(|program| program.module);
        let new_size =
            self.counterpart(Side::Before, global).and_then(|new| shape(after, new)).map(|(_, size, _)| size);
        match shape(before, global) {
            Some((Kind::Variable(_), size, _)) if Some(size) == new_size => {
                match before.globals[global].linkage.is_local() {
                    false => Exposure::Public,
                    true if self.options.compare_internal_variables => Exposure::Internal,
                    true => Exposure::Private,
                }
            }
            _ => Exposure::Private,
        }
    }
}

/// The function under test.
pub(super) struct Subject<'a> {
    pub name: &'a Name,
    pub function: [Global; 2],
    /// The original's signature, which the arguments must suit.
    pub signature: SignatureId,
    /// The numbers that either body mentions, since their neighbourhood is where behaviour changes.
    pub constants: Vec<Int>,
    /// Some public variables that the original mentions, which arguments may point to.
    pub variables: Vec<Global>,
}

impl<'a> Subject<'a> {
    const MAX_VARIABLES: usize = 4;

    /// There is none unless both programs have a body of one type.
    pub fn new(pair: &Pair<'a>, function: Global) -> Option<Self> {
        let functions = [function, pair.counterpart(Side::Before, function)?];
        let [before, after] = pair.programs;
        let bodies = [(before.bodies)(functions[0])?, (after.bodies)(functions[1])?];
        if scalar_types(before.module, bodies[0])? != scalar_types(after.module, bodies[1])? {
            return None;
        }
        let mut variables = Vec::new();
        bodies[0].for_each_global(|global| {
            if variables.len() < Self::MAX_VARIABLES
                && !variables.contains(&global)
                && pair.exposure(global) == Exposure::Public
            {
                variables.push(global);
            }
        });
        let (name, signature) = (&before.module.globals[function].name, bodies[0].signature);
        Some(Self { name, function: functions, signature, constants: constants(bodies), variables })
    }
}

/// The scalars that make up the result and each parameter. Unlike compound types, they compare between modules.
fn scalar_types(module: &Module, body: &Function) -> Option<Vec<Type>> {
    let (function, mut scalars) = (module.function_type(body.signature), Vec::new());
    for &ty in function.params.iter().chain([&function.result]) {
        let note = |ty| {
            scalars.push(ty);
            Ok(Scalar::new(1, 0))
        };
        Datum::build(&module.types, ty, note).ok()?;
        scalars.push(Type::VOID);
    }
    Some(scalars)
}

fn constants(bodies: [&Function; 2]) -> Vec<Int> {
    let mut numbers = Vec::new();
    for body in bodies {
        for value in body.values() {
            match *body.op(value) {
                Op::Int(_) => numbers.extend(body.as_int(value)),
                Op::Constant(id) => body.constant_data(id).walk(&mut |constant| {
                    if let ConstantKind::Int(bits) | ConstantKind::Float(bits) = &constant.kind {
                        numbers.push(bits.clone());
                    }
                }),
                _ => {}
            }
        }
    }
    let mut seen = FxHashSet::default();
    numbers.retain(|number| number.width() > 1 && seen.insert(number.clone()));
    numbers
}
