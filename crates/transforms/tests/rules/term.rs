//! Expression trees. Equal subterms stand for the same value.

use midge_ir::{Constant, Flags, Type};

use crate::UNIVERSE;
use crate::universe::Operator;

/// How many inputs of each type there are.
pub const INPUTS: usize = 5;
/// The number of the input that is promised to be `noundef`, and `nonnull` if it is a pointer.
pub const PROMISED: usize = INPUTS - 1;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Term {
    Input(Type, usize),
    Constant(Constant),
    /// The operator with this index in the universe.
    Apply(usize, Flags, Vec<Term>),
}

pub fn operator(index: usize) -> &'static Operator {
    &UNIVERSE.operators[index]
}

impl Term {
    pub fn ty(&self) -> Type {
        match self {
            Self::Input(ty, _) | Self::Constant(Constant { ty, .. }) => *ty,
            Self::Apply(index, ..) => operator(*index).ty,
        }
    }

    /// This term and all those in it, each before its operands.
    pub fn parts(&self) -> Vec<&Self> {
        let mut parts = Vec::with_capacity(16);
        parts.push(self);
        let mut at = 0;
        while let Some(&part) = parts.get(at) {
            if let Self::Apply(.., operands) = part {
                parts.extend(operands);
            }
            at += 1;
        }
        parts
    }

    pub fn size(&self) -> usize {
        if let Self::Apply(.., operands) = self {
            1 + operands.iter().map(Self::size).sum::<usize>()
        } else {
            1
        }
    }

    /// A copy in which each outermost part that `replace` has an answer for is replaced.
    pub fn map(&self, replace: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        replace(self).unwrap_or_else(|| match self {
            Self::Apply(index, flags, operands) => {
                Self::Apply(*index, *flags, operands.iter().map(|operand| operand.map(replace)).collect())
            }
            leaf => leaf.clone(),
        })
    }

    /// A copy in which the very part `old`, and no equal one, is `new`.
    pub fn replace(&self, old: &Self, new: &Self) -> Self {
        self.map(&mut |part| std::ptr::eq(part, old).then(|| new.clone()))
    }

    /// The distinct inputs.
    pub fn inputs(&self) -> Vec<&Self> {
        let mut inputs = Vec::new();
        for part in self.parts() {
            if matches!(part, Self::Input(..)) && !inputs.contains(&part) {
                inputs.push(part);
            }
        }
        inputs
    }

    /// In how many ways the inputs can be given values.
    pub fn input_count(&self) -> usize {
        self.inputs()
            .iter()
            .map(|input| UNIVERSE.domains[&input.ty()].inputs.len())
            .fold(1, usize::saturating_mul)
    }

    /// How many terms differ from this one only in flags and constants.
    pub fn instance_count(&self) -> usize {
        let choices = self.parts().into_iter().map(|part| match part {
            Self::Input(..) => 1,
            Self::Constant(constant) => UNIVERSE.domains[&constant.ty].constants.len(),
            Self::Apply(index, ..) => operator(*index).flags.len(),
        });
        choices.fold(1, usize::saturating_mul)
    }

    /// One of those terms.
    pub fn instance(&self, mut number: usize) -> Self {
        self.instantiate(&mut number)
    }

    fn instantiate(&self, number: &mut usize) -> Self {
        match self {
            Self::Input(..) => self.clone(),
            Self::Constant(constant) => {
                Self::Constant(digit(number, &UNIVERSE.domains[&constant.ty].constants).clone())
            }
            Self::Apply(index, _, operands) => {
                let flags = *digit(number, &operator(*index).flags);
                Self::Apply(
                    *index,
                    flags,
                    operands.iter().map(|operand| operand.instantiate(number)).collect(),
                )
            }
        }
    }

    /// A term that `holds` of, as it does of this one, with inputs in the place of as many parts as possible.
    pub fn generalise(&self, mut holds: impl FnMut(&Self) -> bool) -> Self {
        let (mut term, mut at) = (self.clone(), 1);
        while let Some(&part) = term.parts().get(at) {
            let used = term.inputs();
            let fresh = (0..PROMISED)
                .map(|number| Self::Input(part.ty(), number))
                .find(|input| !used.contains(&input));
            let candidates = fresh.iter().flat_map(|fresh| {
                [term.replace(part, fresh), term.map(&mut |other| (other == part).then(|| fresh.clone()))]
            });
            let general = candidates.into_iter().find(|candidate| holds(candidate));
            (term, at) = (general.unwrap_or(term), at + 1);
        }
        term.renumbered()
    }

    /// The same term, with its inputs numbered in the order of their appearance.
    fn renumbered(&self) -> Self {
        let inputs = self.inputs();
        self.map(&mut |part| match *part {
            Self::Input(ty, ..PROMISED) => {
                let alike = inputs
                    .iter()
                    .filter(|input| matches!(***input, Self::Input(other, ..PROMISED) if other == ty));
                Some(Self::Input(ty, alike.take_while(|&&input| input != part).count()))
            }
            _ => None,
        })
    }
}

/// Takes the lowest digit off `number`, in the base of the number of `choices`, and returns that choice.
pub fn digit<'a, T>(number: &mut usize, choices: &'a [T]) -> &'a T {
    let choice = &choices[*number % choices.len()];
    *number /= choices.len();
    choice
}
