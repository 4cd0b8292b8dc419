//! Exceptions, as the Itanium ABI's personality routines deliver them.
//!
//! A type is known by its *selector*, a number made from the name of its type information, so that it is the
//! same in every function and in both runs of the refinement check.

use std::hash::BuildHasher;

use midge_ir::{Attribute, CallKind, Constant, ConstantKind, Global, GlobalKind, Op, Type, Value};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Machine;
use crate::error::{Ending, Result, Stop, stop, undefined, unsupported};
use crate::value::{Datum, Quality, Scalar};

/// An exception that has been thrown, and not yet finished with.
#[derive(Clone, Debug)]
pub(crate) struct Exception {
    pub pointer: Scalar,
    /// The selectors of the types that catch it.
    pub selectors: SmallVec<[i32; 2]>,
    pub destructor: Option<Scalar>,
    /// Whether what was thrown is a pointer, which a handler gets by value.
    pub holds_pointer: bool,
}

const CLEANUP: i32 = 0;
const CATCH_ALL: i32 = 1;
const FILTER: i32 = -1;

impl Machine<'_> {
    /// The selector of a catch clause that names `type_info`, or null.
    pub fn selector(&self, type_info: Option<Global>) -> i32 {
        type_info.map_or(CATCH_ALL, |global| {
            FxBuildHasher.hash_one(&self.module().globals[global].name) as i32 & i32::MAX | 2
        })
    }

    /// The selectors of a class and of its chain of single bases.
    pub fn selectors_with_bases(&self, type_info: Global) -> SmallVec<[i32; 2]> {
        const MAX_BASES: usize = 64;
        let base = |&class: &Global| match &self.module().globals[class].kind {
            GlobalKind::Variable { initializer: Some(fields), .. } => {
                named_global(&fields.member(self.types(), 2)?)
            }
            _ => None,
        };
        std::iter::successors(Some(type_info), base)
            .take(MAX_BASES)
            .map(|class| self.selector(Some(class)))
            .collect()
    }

    /// The landing pad that the running instruction unwinds to, if it is an invoke.
    fn landing_pad(&self) -> Option<Value> {
        let (body, inst) = (self.frame().body, self.frame().inst);
        let invokes = matches!(body.op(inst), Op::Call { kind: CallKind::Invoke, .. });
        Some(body.first_non_phi(body.successors(body.block_of(inst)?).nth(1).filter(|_| invokes)?))
    }

    pub fn is_invoking(&self) -> bool {
        self.landing_pad().is_some()
    }

    /// The selectors of the types that the running invoke's pad names.
    pub fn awaited_selectors(&self) -> Vec<i32> {
        let body = self.frame().body;
        let Some(&Op::LandingPad { clauses, .. }) = self.landing_pad().map(|pad| body.op(pad)) else {
            return Vec::new();
        };
        body.list(clauses)
            .iter()
            .filter_map(|&clause| Some(self.selector(Some(body.as_global(clause)?))))
            .collect()
    }

    /// The selector with which one of `clauses` takes `exception`.
    fn match_clauses(&self, clauses: &[Value], exception: &Exception) -> Option<i32> {
        let catches = |clause: &Constant| {
            Some(self.selector(named_global(clause)))
                .filter(|selector| *selector == CATCH_ALL || exception.selectors.contains(selector))
        };
        clauses.iter().filter_map(|&clause| self.frame().body.as_constant(clause)).find_map(|clause| {
            if !clause.ty.is_aggregate() {
                return catches(&clause);
            }
            let mut allowed = (0..).map_while(|at| clause.member(self.types(), at));
            allowed.all(|ty| catches(&ty).is_none()).then_some(FILTER)
        })
    }

    /// Throws `exception` out of the running instruction.
    pub fn throw(&mut self, exception: Exception) -> Result<()> {
        self.exceptions.retain(|known| known.pointer.bits != exception.pointer.bits);
        self.exceptions.push(exception.clone());
        while let Some(frame) = self.frames.last() {
            let (body, contract) = (frame.body, frame.contract);
            if let Some(pad) = self.landing_pad() {
                let Op::LandingPad { cleanup, clauses } = *body.op(pad) else {
                    return unsupported("funclets");
                };
                if let Some(selector) =
                    self.match_clauses(body.list(clauses), &exception).or(cleanup.then_some(CLEANUP))
                {
                    // Inlining adds the caller's clauses to a pad, which changes a selector that it had no use for.
                    let quality = if clauses.is_empty() { Quality::Chosen } else { Quality::Exact };
                    return self.land(
                        body.ty(pad),
                        exception.pointer,
                        Scalar::new(32, selector as u64).loosened(quality),
                    );
                }
                // For the same reason the pad may be entered after all.
                self.choose()?;
            }
            if contract.has(Attribute::NoUnwind) {
                return undefined("an exception leaves a nounwind function");
            }
            self.leave(true)?;
        }
        stop(Stop::Ended(Ending::Unwound))
    }

    fn land(&mut self, ty: Type, pointer: Scalar, selector: Scalar) -> Result<()> {
        let fields = [0, 1, 2].map(|at| self.types().member(ty, at).map(|(ty, _)| ty));
        let value = match fields {
            [Some(Type::POINTER), Some(Type::I32), None] => {
                [pointer, selector].map(Datum::from).into_iter().collect()
            }
            _ => Datum::filled(self.types(), ty, Quality::Chosen)?,
        };
        self.take_edge(1)?;
        self.finish(value)
    }

    pub(super) fn resume(&mut self, value: Value) -> Result<()> {
        let value = self.operand(value)?;
        let [Datum::Scalar(pointer), Datum::Scalar(selector)] = value.members() else {
            return unsupported("exceptions that are not a pointer and a selector");
        };
        self.require(pointer, "a resumed exception")?;
        // After inlining, the caller's pad gets this selector and not one of its own.
        if !selector.bits.is_zero() || selector.quality > Quality::Chosen {
            self.choose()?;
        }
        let exception = self.exception_at(pointer)?;
        self.throw(exception)
    }

    pub fn exception_at(&self, pointer: &Scalar) -> Result<Exception> {
        let known = self.exceptions.iter().rfind(|known| known.pointer.bits == pointer.bits);
        known.cloned().map_or_else(|| undefined("a pointer is used as an exception but was not thrown"), Ok)
    }
}

fn named_global(constant: &Constant) -> Option<Global> {
    match constant.kind {
        ConstantKind::Global { global, offset: 0 } => Some(global),
        _ => None,
    }
}
