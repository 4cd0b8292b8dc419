//! What running calls have promised about memory: their effects, their parameters' attributes, and the alias
//! metadata on their instructions.
//!
//! An optimiser may rely on any of these, so the refinement check must notice when generated inputs break
//! one. Only a forbidden write is certainly undefined; the other checks err towards suspicion, and serve to set
//! aside a run of the original code. Each pointer argument gets a *loan*, which pointers based on it carry.

use std::ops::Range;

use midge_ir::{
    AttachmentsId, Attribute, Captures, KnownAttachment, MemoryEffects, Metadata, MetadataOperand, Node,
    Region, Touch,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Kind, Memory, Object, ObjectId, Origin};
use crate::error::{Problem, Result, fail, undefined};
use crate::machine::Contract;
use crate::value::Datum;

/// A read or write that is about to happen.
pub(crate) struct Access<'a> {
    pub object: &'a Object,
    pub origin: Origin,
    pub bytes: Range<usize>,
    pub touch: Touch,
    pub attachments: AttachmentsId,
}

/// A pointer argument, for as long as its call runs.
struct Loan {
    parent: u16,
    object: ObjectId,
    active: bool,
    allowed: Touch,
    exclusive: bool,
    captures: bool,
    dead_on_unwind: bool,
    dead_on_return: bool,
}

struct Call {
    effects: MemoryEffects,
    /// Floating objects from this address on are the call's own.
    first_address: u64,
    /// The addresses of the caller's stack slots, if this is a tail call.
    forbidden: Range<u64>,
    loans: Range<usize>,
    attachments: AttachmentsId,
}

/// What an access says of the others to the same bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claim {
    Exclusive { loan: usize, based: bool },
    Scopes(AttachmentsId),
    Type(Node),
}

/// A past access to some of eight bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Mark {
    bytes: u8,
    touch: Touch,
    claim: Claim,
}

#[derive(Default)]
pub(crate) struct Promises {
    calls: Vec<Call>,
    /// Loan number *n* is at index *n* − 1.
    loans: Vec<Loan>,
    marks: FxHashMap<(ObjectId, usize), SmallVec<[Mark; 2]>>,
    /// The objects that an `!invariant.load` has read.
    invariant: FxHashSet<ObjectId>,
}

impl Promises {
    /// Starts a call, and puts its pointer arguments on loan.
    pub fn enter(
        &mut self,
        memory: &Memory,
        contract: Contract,
        arguments: &mut [Datum],
        attachments: AttachmentsId,
    ) -> Result<()> {
        let first_loan = self.loans.len();
        for (index, argument) in arguments.iter_mut().enumerate() {
            let (Datum::Scalar(pointer), true) = (argument, contract.is_pointer(index)) else { continue };
            let has = |attribute| contract.param_has(index, attribute);
            self.loans.push(Loan {
                parent: pointer.origin.loan,
                object: memory
                    .find(pointer.origin, pointer.word())
                    .map_or(ObjectId::NONE, |object| object.id),
                active: true,
                allowed: contract.param_touch(index),
                exclusive: has(Attribute::NoAlias),
                captures: contract.param(index).all(|set| set.captures == Captures::ALL),
                dead_on_unwind: has(Attribute::DeadOnUnwind),
                dead_on_return: has(Attribute::DeadOnReturn),
            });
            let Ok(loan) = self.loans.len().try_into() else { return fail(Problem::OutOfMemory) };
            pointer.origin.loan = loan;
        }
        let (effects, first_address) = (contract.effects(), memory.addresses.next);
        let loans = first_loan..self.loans.len();
        self.calls.push(Call { effects, first_address, forbidden: 0..0, loans, attachments });
        Ok(())
    }

    /// Says that the latest call is a tail call, and so must not touch its caller's stack slots.
    pub fn forbid_callers_slots(&mut self) {
        if let [.., caller, call] = &mut self.calls[..] {
            call.forbidden = caller.first_address..call.first_address;
        }
    }

    /// Says that the objects from `first_address` on, which hold its arguments, belong to the latest call.
    pub fn adopt(&mut self, first_address: u64) {
        if let Some(call) = self.calls.last_mut() {
            call.first_address = first_address;
            call.forbidden.end = call.forbidden.end.min(first_address);
        }
    }

    /// Ends the latest call, and lists the objects whose contents no longer matter.
    pub fn leave(&mut self, unwinding: bool) -> Vec<ObjectId> {
        let loans = self.calls.pop().map_or(0..0, |call| call.loans);
        let dead = self.loans[loans].iter_mut().filter_map(|loan| {
            loan.active = false;
            (if unwinding { loan.dead_on_unwind } else { loan.dead_on_return }).then_some(loan.object)
        });
        dead.collect()
    }

    /// The effects that all the running calls allow.
    pub fn effects(&self) -> MemoryEffects {
        self.calls.iter().fold(MemoryEffects::ANY, |effects, call| effects & call.effects)
    }

    /// Whether a running call has alias metadata, which says that it keeps away from some memory.
    pub fn is_scoped(&self, metadata: &Metadata) -> bool {
        self.calls.iter().any(|call| claims_of(metadata, call.attachments).next().is_some())
    }

    /// Whether only certain pointers may reach `object` just now, or it must not change.
    pub fn is_reserved(&self, object: ObjectId) -> bool {
        self.invariant.contains(&object) || self.loans_of(object).any(|(_, loan)| loan.exclusive)
    }

    /// Whether a copy of the pointer may outlive the running calls.
    pub fn may_capture(&self, origin: Origin) -> bool {
        self.lineage(origin).all(|index| self.loans[index].captures)
    }

    fn loans_of(&self, object: ObjectId) -> impl Iterator<Item = (usize, &Loan)> {
        let active = self.calls.iter().flat_map(|call| call.loans.clone());
        active.map(|index| (index, &self.loans[index])).filter(move |(_, loan)| loan.object == object)
    }

    /// The indices of the active loans that a pointer is based on.
    fn lineage(&self, origin: Origin) -> impl Iterator<Item = usize> {
        let index = |loan: u16| usize::from(loan).checked_sub(1);
        std::iter::successors(index(origin.loan), move |&at| index(self.loans[at].parent))
            .filter(|&at| self.loans[at].active)
    }

    /// Fails if `access` certainly breaks a promise, and says whether it certainly keeps those of attributes.
    pub fn check_attributes(&self, access: &Access) -> Result<bool> {
        let Access { object, origin, touch, .. } = *access;
        let writes = touch.contains(Touch::WRITE);
        let mut kept = self.lineage(origin).all(|index| self.loans[index].allowed.contains(touch));
        if writes && !kept {
            return undefined("a write through a read-only parameter");
        }
        for call in &self.calls {
            if object.kind == Kind::Stack && call.forbidden.contains(&object.base) {
                return undefined("a tail call touches its caller's stack slot");
            }
            let is_own = object.id.floats() && object.base >= call.first_address;
            if call.effects == MemoryEffects::ANY || is_own || matches!(object.kind, Kind::Constant(_)) {
                continue;
            }
            let allows = |region| call.effects.on(region).contains(touch);
            let based = self.lineage(origin).any(|index| call.loans.contains(&index));
            if !allows(if based { Region::Arguments } else { Region::Other }) {
                // A pointer that has been through an integer no longer shows what it is based on.
                let lent = self.loans[call.loans.clone()].iter().any(|loan| loan.object == object.id);
                if writes && !(lent && allows(Region::Arguments)) {
                    return undefined("a write that the function's memory attribute forbids");
                }
                kept = false;
            }
        }
        Ok(kept)
    }

    /// Notes `access`, and says whether it is certainly compatible with what earlier ones claimed.
    pub fn check_aliasing(&mut self, metadata: &Metadata, access: &Access) -> bool {
        let object = access.object;
        if metadata.attached(access.attachments, KnownAttachment::InvariantLoad).is_some() {
            self.invariant.insert(object.id);
        }
        let changes = access.touch.contains(Touch::WRITE) || object.written || object.epoch != 0;
        if changes && self.invariant.contains(&object.id) {
            return false;
        }
        let exclusive = self.loans_of(object.id).filter(|(_, loan)| loan.exclusive).map(|(loan, _)| {
            Claim::Exclusive { loan, based: self.lineage(access.origin).any(|index| index == loan) }
        });
        let attached = self.calls.iter().map(|call| call.attachments).chain([access.attachments]);
        let described = attached.flat_map(|set| claims_of(metadata, set));
        let claims: SmallVec<[Claim; 4]> = exclusive.chain(described).collect();
        claims.into_iter().all(|claim| self.mark(metadata, access, claim))
    }

    fn mark(&mut self, metadata: &Metadata, access: &Access, claim: Claim) -> bool {
        let Range { start, end } = access.bytes;
        (start / 8..end.div_ceil(8)).all(|group| {
            let from = |offset: usize| 0xffu8.unbounded_shl(offset.saturating_sub(8 * group).min(8) as u32);
            let new = Mark { bytes: from(start) & !from(end), touch: access.touch, claim };
            let marks = self.marks.entry((access.object.id, group)).or_default();
            marks.retain(
                |old| !matches!(old.claim, Claim::Exclusive { loan, .. } if !self.loans[loan].active),
            );
            // A write gives its bytes a new type, whatever they had.
            if matches!(claim, Claim::Type(_)) && access.touch.contains(Touch::WRITE) {
                marks
                    .iter_mut()
                    .filter(|old| matches!(old.claim, Claim::Type(_)))
                    .for_each(|old| old.bytes &= !new.bytes);
                marks.retain(|old| old.bytes != 0);
            }
            let compatible = marks.iter().all(|old| !conflict(metadata, old, &new));
            if compatible && !marks.contains(&new) {
                marks.push(new);
            }
            compatible
        })
    }
}

fn claims_of(metadata: &Metadata, set: AttachmentsId) -> impl Iterator<Item = Claim> {
    use KnownAttachment::{AliasScope, NoAlias, Tbaa};
    let is_scoped = [AliasScope, NoAlias].into_iter().any(|kind| metadata.attached(set, kind).is_some());
    metadata.attached(set, Tbaa).map(Claim::Type).into_iter().chain(is_scoped.then_some(Claim::Scopes(set)))
}

fn conflict(metadata: &Metadata, a: &Mark, b: &Mark) -> bool {
    if a.bytes & b.bytes == 0 || !(a.touch | b.touch).contains(Touch::WRITE) {
        return false;
    }
    match (a.claim, b.claim) {
        (Claim::Exclusive { loan, based }, other) => other == Claim::Exclusive { loan, based: !based },
        (Claim::Scopes(a), Claim::Scopes(b)) => {
            let pair = |first, second| metadata.attached(a, first).zip(metadata.attached(b, second));
            let (scope, no_alias) = (KnownAttachment::AliasScope, KnownAttachment::NoAlias);
            [pair(scope, no_alias), pair(no_alias, scope)]
                .into_iter()
                .flatten()
                .any(|(a, b)| share_a_scope(metadata, a, b))
        }
        (Claim::Type(a), Claim::Type(b)) => !tags_alias(metadata, a, b),
        (Claim::Scopes(_) | Claim::Type(_), _) => false,
    }
}

fn share_a_scope(metadata: &Metadata, a: Node, b: Node) -> bool {
    metadata
        .operands(a)
        .zip(metadata.operands(b))
        .is_none_or(|(a, b)| a.iter().any(|scope| b.contains(scope)))
}

/// Whether two TBAA tags plainly allow their accesses to overlap: they are one tag, or going into the fields of
/// one's base type, and on to their parents, leads to the other's base type and offset.
fn tags_alias(metadata: &Metadata, a: Node, b: Node) -> bool {
    const MAX_STEPS: usize = 16;
    let position = |ty: &MetadataOperand, offset: &MetadataOperand| match offset {
        MetadataOperand::Constant(offset) => Some((ty.as_node()?, offset.as_int()?.to_u64()?)),
        _ => None,
    };
    let start = |tag| metadata.operands(tag).and_then(|tag| position(tag.first()?, tag.get(2)?));
    let inner = |&(ty, offset): &(Node, u64)| {
        let fields = metadata.operands(ty)?.get(1..)?.chunks_exact(2);
        let mut fields = fields.filter_map(|field| position(&field[0], &field[1]));
        fields.rfind(|&(_, at)| at <= offset).map(|(field, at)| (field, offset - at))
    };
    let leads =
        |from, to| std::iter::successors(start(from), inner).take(MAX_STEPS).any(|at| Some(at) == start(to));
    a == b || leads(a, b) || leads(b, a)
}
