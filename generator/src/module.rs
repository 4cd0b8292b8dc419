//! A whole module: its globals, and functions whose signatures are settled before any body is written.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::body::{Body, Contents, Object, TAGS};
use crate::debug::DebugInfo;
use crate::prototype::Prototype;
use crate::types::*;
use crate::{Choices, Features};

const LAYOUT: &str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

/// What functions may say of their processor, which decides the width of vectors.
const TARGETS: &[&str] = &[
    "",
    r#" "target-cpu"="x86-64""#,
    r#" "target-cpu"="x86-64" "target-features"="+cmov,+sse,+sse2""#,
    r#" "target-cpu"="x86-64" "target-features"="+sse,+sse2,+sse3,+ssse3,+sse4.1,+sse4.2""#,
    r#" "target-cpu"="x86-64-v3" "target-features"="+avx,+avx2,+sse,+sse2,+sse3,+ssse3,+sse4.1,+sse4.2""#,
];

/// The size of each global array.
const GLOBAL_SIZE: usize = 32;

/// The most functions that a module defines.
pub const MOST_FUNCTIONS: usize = 6;

/// A generated module.
pub struct Generated {
    /// The module, as LLVM text.
    pub text: String,
    /// How many functions it defines.
    pub functions: usize,
}

/// What the functions of a module share while they are written.
pub struct Module<'a, 'c> {
    pub choices: &'a mut Choices<'c>,
    pub features: Features,
    /// The few types that most values have, so that they meet. The first is an integer type.
    pub palette: Vec<Type>,
    /// The integer constants so far, from which later ones are derived.
    pub numbers: Vec<i128>,
    pub globals: Vec<Object>,
    pub prototypes: Vec<Prototype>,
    pub declarations: BTreeSet<String>,
    /// The variables that are only there if some body uses them.
    variables: BTreeSet<String>,
    /// The attributes that name every function's processor.
    pub target: &'static str,
    pub debug_info: Option<DebugInfo>,
}

/// A valid module that has only the given features. Nearly all its runs end, without undefined behaviour.
pub fn generate(choices: &mut Choices, features: Features) -> Generated {
    let mut module = Module {
        palette: palette(choices, features),
        target: choices.pick(TARGETS),
        variables: BTreeSet::new(),
        choices,
        features,
        numbers: vec![1],
        globals: Vec::new(),
        prototypes: Vec::new(),
        declarations: BTreeSet::new(),
        debug_info: features.contains(Features::DEBUG_INFO).then(DebugInfo::new),
    };
    let mut text =
        format!("target datalayout = \"{LAYOUT}\"\ntarget triple = \"x86_64-unknown-linux-gnu\"\n\n");
    module.write_globals(&mut text);
    let functions = 2 + module.choices.below(MOST_FUNCTIONS - 1);
    for _ in 0..functions {
        let prototype = module.prototype();
        module.prototypes.push(prototype);
    }
    let bodies: Vec<_> = (0..functions).map(|index| Body::write(&mut module, index)).collect();
    text.extend(module.variables.iter().flat_map(|variable| [variable, "\n"]));
    for (index, body) in bodies.iter().enumerate() {
        let _ = write!(text, "\ndefine {}{body}", module.linkage(index));
    }
    text.extend(module.declarations.iter().flat_map(|declaration| ["\ndeclare ", declaration, "\n"]));
    text.extend(module.has(Features::TYPED).then_some(TAGS));
    text.extend(module.debug_info.map(|info| info.text));
    Generated { text, functions }
}

fn palette(choices: &mut Choices, features: Features) -> Vec<Type> {
    let widths: &[u32] = match features.contains(Features::ODD_WIDTHS) {
        true => &[2, 3, 4, 5, 7, 8, 13, 24, 32, 33, 63, 65, 128],
        false => &[8, 8, 16, 32, 32, 64],
    };
    let [main, second, third] = [(); 3].map(|()| Type::Int(choices.pick(widths)));
    let optional = [
        (Features::MEMORY, Type::Pointer),
        (Features::FLOATS, choices.pick(&[Type::Float, Type::Double])),
        (Features::VECTORS, choices.pick(VECTORS)),
        (Features::AGGREGATES, choices.pick(AGGREGATES)),
    ];
    let optional = optional.into_iter().filter(|&(feature, _)| features.contains(feature));
    [main, main, main, second, third, BOOL].into_iter().chain(optional.flat_map(|(_, ty)| [ty; 2])).collect()
}

impl Module<'_, '_> {
    pub fn has(&self, feature: Features) -> bool {
        self.features.contains(feature)
    }

    /// Whether to use `feature` now, which is so with the given chance if it is on.
    pub fn wants(&mut self, feature: Features, chance: usize) -> bool {
        self.has(feature) && self.choices.percent(chance)
    }

    /// How many functions the module defines.
    pub fn functions(&self) -> usize {
        self.prototypes.len()
    }

    /// Adds a variable, unless it is there already.
    pub fn define(&mut self, variable: impl Into<String>) {
        self.variables.insert(variable.into());
    }

    pub fn any_type(&mut self) -> Type {
        self.choices.pick(&self.palette)
    }

    /// A type from the palette that is `wanted`, or else the main integer type.
    pub fn type_where(&mut self, wanted: impl Fn(Type) -> bool) -> Type {
        let mut draws = (0..4).map(|_| self.choices.pick(&self.palette));
        draws.find(|&ty| wanted(ty)).unwrap_or(self.palette[0])
    }

    /// An integer type wider than a bit.
    pub fn int_type(&mut self) -> Type {
        self.type_where(|ty| ty.is_int() && ty != BOOL)
    }

    /// An integer type with room to count cases or trips: one from the palette, or else `fallback`.
    pub fn counting_type(&mut self, fallback: Type) -> Type {
        let ty = self.type_where(|ty| ty.is_int() && ty.width() > 4);
        if ty.width() > 4 { ty } else { fallback }
    }

    /// What to promise of a parameter, phi or variable of type `ty`.
    pub fn trust_for(&mut self, ty: Type) -> Trust {
        if ty != Type::Pointer && self.choices.percent(30) { Trust::Doubtful } else { Trust::Defined }
    }

    fn write_globals(&mut self, text: &mut String) {
        let linkage = self.choices.maybe(50, "internal ");
        let globals = [
            ("@shared", "", "global", Contents::Defined),
            ("@own", linkage, "global", Contents::Defined),
            ("@scratch", "", "global", Contents::Doubtful),
            ("@table", linkage, "constant", Contents::Constant),
        ];
        let unwritten = ("@settings", "internal ", "global", Contents::Constant);
        for (name, linkage, kind, contents) in
            globals.into_iter().chain(self.has(Features::GLOBALS).then_some(unwritten))
        {
            let words = list((0..GLOBAL_SIZE / 8).map(|_| format!("i64 {}", self.choices.bits() as i64)));
            let _ = writeln!(text, "{name} = {linkage}{kind} [{} x i64] [{words}], align 8", GLOBAL_SIZE / 8);
            self.globals.push(Object::global(name, GLOBAL_SIZE, contents));
        }
        for number in (0..3).filter(|_| self.has(Features::ARRAYS)) {
            let _ = writeln!(text, "@array{number} = external global [{ARRAY_SIZE} x i8], align 8");
        }
        if self.has(Features::ESCAPES) {
            text.push_str("@escaped = global ptr null, align 8\n");
        }
    }

    /// A function that nothing calls stays visible, so that it is run.
    fn linkage(&mut self, index: usize) -> &'static str {
        if !self.prototypes[index].called || index + 1 == self.prototypes.len() {
            ""
        } else if self.wants(Features::ATTRIBUTES, 25) {
            self.choices.pick(&["linkonce_odr ", "weak ", "private ", "weak_odr "])
        } else {
            self.choices.maybe(60, "internal ")
        }
    }
}
