//! What the callers of a function know of it, and the habits that they all share.

use crate::Features;
use crate::module::Module;
use crate::types::*;

/// How a pointer argument is passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Plain,
    ByValue,
    NoAlias,
    /// The callee only loads through it, though no attribute says so.
    Input,
    /// A return slot, which the callee fills before it returns.
    Output,
    /// [`ARRAY_SIZE`] bytes for array loops.
    Array,
    /// The same, and `noalias`.
    OwnArray,
}

/// What whole-module passes may find out about a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Habit {
    None,
    /// The body never uses it.
    Dead,
    /// Nearly all callers pass this number.
    Usually(i128),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub trust: Trust,
    pub passing: Passing,
    pub habit: Habit,
}

impl Param {
    fn plain(ty: Type) -> Self {
        Self { ty, trust: Trust::Defined, passing: Passing::Plain, habit: Habit::None }
    }

    fn pointer(passing: Passing) -> Self {
        Self { passing, ..Self::plain(Type::Pointer) }
    }

    /// Whether the body may use it as any other value of its type.
    pub fn is_ordinary(&self) -> bool {
        matches!(self.passing, Passing::Plain | Passing::ByValue | Passing::NoAlias)
            && self.habit != Habit::Dead
    }
}

impl std::fmt::Display for Param {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.ty, if self.trust == Trust::Defined { " noundef" } else { "" })?;
        let (size, align) = (POINTEE_SIZE, POINTEE_ALIGN);
        match self.passing {
            _ if self.ty != Type::Pointer => Ok(()),
            Passing::Plain | Passing::Input => write!(f, " align {align} dereferenceable({size})"),
            Passing::NoAlias => write!(f, " noalias align {align} dereferenceable({size})"),
            Passing::ByValue => write!(f, " byval([{size} x i8]) align {align}"),
            Passing::Output => write!(
                f,
                " dead_on_unwind noalias writable sret([{size} x i8]) align {align} dereferenceable({size})"
            ),
            Passing::Array => write!(f, " align 8 dereferenceable({ARRAY_SIZE})"),
            Passing::OwnArray => write!(f, " noalias align 8 dereferenceable({ARRAY_SIZE})"),
        }
    }
}

/// What callers know of a function. With [`Features::RECURSION`], its first parameter bounds the depth.
#[derive(Clone)]
pub struct Prototype {
    pub params: Vec<Param>,
    pub result: Option<(Type, Trust)>,
    /// The chance that a caller looks at the result.
    pub interest: usize,
    /// Roughly how many instructions a call runs.
    pub cost: usize,
    pub called: bool,
}

impl Prototype {
    pub fn result_type(&self) -> String {
        self.result.map_or("void".to_owned(), |(ty, _)| ty.to_string())
    }

    /// Whether one indirect call may reach both functions.
    pub fn is_like(&self, other: &Self) -> bool {
        self.params == other.params && self.result == other.result
    }
}

impl Module<'_, '_> {
    /// The prototype of the next function.
    pub fn prototype(&mut self) -> Prototype {
        if let Some(twin) = self.prototypes.last().cloned().filter(|_| self.wants(Features::CALLS, 20)) {
            return twin;
        }
        let mut params = Vec::from_iter(self.has(Features::RECURSION).then_some(Param::plain(I8)));
        let returns_in_memory = self.wants(Features::ATTRIBUTES | Features::COPIES, 30);
        params.extend(returns_in_memory.then_some(Param::pointer(Passing::Output)));
        params.push(Param::plain(self.palette[0]));
        for _ in 0..1 + self.choices.below(4) {
            params.push(self.param());
        }
        while self.wants(Features::ARRAYS, 30) {
            let is_own = self.wants(Features::ATTRIBUTES, 40);
            params.push(Param::pointer(if is_own { Passing::OwnArray } else { Passing::Array }));
        }
        let ty = self.any_type();
        let result = (!returns_in_memory && self.choices.percent(85)).then(|| (ty, self.trust_for(ty)));
        Prototype { params, result, interest: self.choices.pick(&[0, 70, 90, 90]), cost: 0, called: false }
    }

    fn param(&mut self) -> Param {
        let ty =
            if self.wants(Features::MEMORY | Features::CALLS, 20) { Type::Pointer } else { self.any_type() };
        let passing = match ty {
            Type::Pointer if self.choices.percent(20) => Passing::Input,
            Type::Pointer if self.wants(Features::ATTRIBUTES, 60) => {
                self.choices.pick(&[Passing::ByValue, Passing::NoAlias, Passing::NoAlias])
            }
            _ => Passing::Plain,
        };
        let habit = match self.choices.below(8) {
            0 => Habit::Dead,
            1 | 2 if ty.is_int() => Habit::Usually(self.choices.between(-1, 5)),
            _ => Habit::None,
        };
        Param { ty, trust: self.trust_for(ty), passing, habit }
    }
}
