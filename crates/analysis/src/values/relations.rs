//! How two numbers may stand to each other. Integers are in both orders at once.

use std::cmp::Ordering::{Equal, Greater, Less};

use midge_ir::{FloatPredicate, Predicate};

bitflags::bitflags! {
    /// A set of the ways in which two numbers can stand to each other: five for integers, and four for floating-point
    /// numbers. Facts meet by intersection.
    ///
    /// ```
    /// use midge_analysis::Relations;
    /// use midge_ir::Predicate::{Ne, Sle, Slt, Ult};
    ///
    /// let known = Relations::of(Sle) & Relations::of(Ne);
    /// assert_eq!(known.as_predicate(), Some(Slt));
    /// assert_eq!((known.decide(Sle), known.decide(Ult)), (Some(true), None));
    /// ```
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Relations: u8 {
        /// They are equal.
        const EQUAL = 1;
        /// The first is less in both orders.
        const LESS = 1 << 1;
        /// It is greater in both orders.
        const GREATER = 1 << 2;
        /// It alone is negative: less if signed, and greater if unsigned.
        const FIRST_NEGATIVE = 1 << 3;
        /// The second alone is negative.
        const SECOND_NEGATIVE = 1 << 4;
        /// One is a NaN.
        const UNORDERED = 1 << 5;
    }
}

impl Relations {
    /// Those in which `predicate` holds.
    #[inline]
    pub fn of(predicate: Predicate) -> Self {
        let (below, above) = (Self::LESS | Self::SECOND_NEGATIVE, Self::GREATER | Self::FIRST_NEGATIVE);
        let (less, greater) = (Self::LESS | Self::FIRST_NEGATIVE, Self::GREATER | Self::SECOND_NEGATIVE);
        match predicate {
            Predicate::Eq => Self::EQUAL,
            Predicate::Ne => below | above,
            Predicate::Ult => below,
            Predicate::Ule => below | Self::EQUAL,
            Predicate::Ugt => above,
            Predicate::Uge => above | Self::EQUAL,
            Predicate::Slt => less,
            Predicate::Sle => less | Self::EQUAL,
            Predicate::Sgt => greater,
            Predicate::Sge => greater | Self::EQUAL,
        }
    }

    /// Those in which the floating-point `predicate` holds.
    pub fn of_float(predicate: FloatPredicate) -> Self {
        let orders = [
            (Self::EQUAL, Some(Equal)),
            (Self::LESS, Some(Less)),
            (Self::GREATER, Some(Greater)),
            (Self::UNORDERED, None),
        ];
        orders
            .into_iter()
            .filter(|&(_, order)| predicate.accepts(order))
            .map(|(relation, _)| relation)
            .collect()
    }

    /// The predicate that holds in just these.
    pub fn as_predicate(self) -> Option<Predicate> {
        Predicate::ALL.iter().copied().find(|&predicate| Self::of(predicate) == self)
    }

    /// The outcome of `predicate`, if it is the same in all of these.
    #[inline]
    pub fn decide(self, predicate: Predicate) -> Option<bool> {
        self.is_among(Self::of(predicate))
    }

    /// Whether these are among `others`, if all of them are or none is.
    #[inline]
    pub fn is_among(self, others: Self) -> Option<bool> {
        let accepted = self & others;
        (accepted == self || accepted.is_empty()).then_some(accepted == self)
    }
}
