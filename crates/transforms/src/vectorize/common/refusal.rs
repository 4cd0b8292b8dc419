//! Why a loop is not vectorised.

/// The first obstacle that was met. It is shown as a clause about the loop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Refusal {
    NotInnermost,
    Forbidden,
    SizeMatters,
    NoVectors,
    TooLarge,
    Call,
    Effect,
    Switch,
    UncountedExit,
    IrregularAccess,
    ConditionalLoad,
    ConditionalStore,
    SanitisedGaps,
    FixedStore,
    Operation,
    Recurrence,
    Dependence,
    TooManyTests,
    FewIterations,
    NoGain,
}

/// The result of a step of planning.
pub(crate) type Planned<T> = Result<T, Refusal>;

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NotInnermost => "it has a loop inside",
            Self::Forbidden => "a hint forbids it, or it is vectorised already",
            Self::SizeMatters => "the function is optimised for size",
            Self::NoVectors => "the function may use no vector registers that midge knows",
            Self::TooLarge => "it is too large",
            Self::Call => "it makes a call",
            Self::Effect => "it has an effect other than a plain load or store",
            Self::Switch => "it has a switch",
            Self::UncountedExit => "it has an exit whose iteration is not known in advance",
            Self::IrregularAccess => "an address does not move by a constant step",
            Self::ConditionalLoad => "it reads memory that some iterations do not touch",
            Self::ConditionalStore => "it writes memory that some iterations do not write",
            Self::SanitisedGaps => "a sanitiser might report the gaps that it would read",
            Self::FixedStore => "each iteration writes to the same address",
            Self::Operation => "an operation or its type has no vector form",
            Self::Recurrence => "a value depends on the previous iteration, and is no reduction",
            Self::Dependence => "an iteration uses memory that the previous one writes",
            Self::TooManyTests => "too many of its arrays may overlap",
            Self::FewIterations => "it has too few iterations",
            Self::NoGain => "the vector code would be no faster",
        })
    }
}
