//! Making the vector code for the chosen packs.

use midge_ir::{
    Access, Constant, Flags, Function, Int, Module, Op, PackedOption, SecondaryMap, Type, Value, eval,
};
use smallvec::SmallVec;

use super::choice::{Choice, Fate};
use super::packs::{Lanes, Pack, PackId, Packs, Recipe};
use super::prices::is_splat;
use crate::vectorize::common::operation::{Kind, bits};

/// Adds the packs of `choice`, and removes its stores. The other scalars that go are left dead.
pub(super) fn build(function: &mut Function, module: &Module, packs: &Packs, choice: &Choice) {
    let mut vectors = SecondaryMap::<PackId, PackedOption<Value>>::new();
    let mut extractions = Vec::new();
    for &id in &choice.packs {
        let (pack, mut emitter) = (&packs[id], Emitter { function, module, pack: &packs[id] });
        let operands = pack.operands.iter().filter_map(|&operand| vectors[operand].expand());
        let vector = emitter.make(&operands.collect::<SmallVec<[_; 3]>>(), packs);
        vectors[id] = vector.into();
        for (&lane, at) in
            pack.lanes.iter().zip(0..).filter(|&(&lane, _)| choice.fates[lane] == Fate::Extracted(id))
        {
            let index = emitter.function.int(Type::I64, at);
            extractions
                .push((lane, emitter.emit(Op::ExtractElement { vector, index }, emitter.function.ty(lane))));
        }
    }
    for &id in choice.packs.iter().filter(|&&id| packs[id].recipe == Recipe::Phi) {
        packs[id]
            .operands
            .iter()
            .for_each(|&source| function.push_source(vectors[id].unwrap(), vectors[source].unwrap()));
    }
    extractions.into_iter().for_each(|(lane, extraction)| function.replace(lane, extraction));
    let stores =
        choice.roots.iter().map(|&root| &packs[root]).filter(|root| matches!(root.recipe, Recipe::Store(_)));
    stores.flat_map(|pack| &pack.lanes).for_each(|&store| function.remove(store));
}

/// Adds the instructions of one pack. They are not simplified, since that might revive scalars that are to go.
struct Emitter<'a> {
    function: &'a mut Function,
    module: &'a Module,
    pack: &'a Pack,
}

impl Emitter<'_> {
    fn make(&mut self, operands: &[Value], packs: &Packs) -> Value {
        let lanes = &self.pack.lanes;
        match self.pack.recipe {
            Recipe::Gather => self.gather(),
            Recipe::Shuffle([lhs, rhs]) => {
                let count =
                    self.module.types.member_count(self.function.ty(lhs)).expect("it is a fixed vector");
                let pick = |&lane: &Value| match *self.function.op(lane) {
                    Op::ExtractElement { vector, index } => {
                        Some(self.function.as_u64(index)? + if vector == lhs { 0 } else { count })
                    }
                    _ => None,
                };
                self.shuffle(lhs, rhs, lanes.iter().filter_map(pick).collect())
            }
            Recipe::Permute => {
                let source = &packs[self.pack.operands[0]].lanes;
                self.shuffle(
                    operands[0],
                    operands[0],
                    lanes.iter().map(|&lane| index_in(source, lane)).collect(),
                )
            }
            Recipe::Load(first) => {
                let (address, access) = self.access(first, self.function.ty(first));
                self.emit(Op::Load { address, access }, self.ty())
            }
            Recipe::Store(first) => {
                let (address, access) =
                    self.access(first, self.module.types.lane(self.function.ty(operands[0])));
                self.emit(Op::Store { address, value: operands[0], access }, Type::VOID)
            }
            Recipe::Operation(kind) => self.operation(kind, operands),
            Recipe::Alternation(kinds) => {
                let [lhs, rhs] = kinds.map(|kind| self.operation(kind, operands));
                let pick = |(&lane, at)| if self.does(lane, kinds[0]) { at } else { at + lanes.len() as u64 };
                self.shuffle(lhs, rhs, lanes.iter().zip(0..).map(pick).collect())
            }
            Recipe::Phi => self
                .function
                .create_phi(self.function.block_of(lanes[0]).expect("a phi is in a block"), self.ty()),
        }
    }

    /// The type of the pack's vector.
    fn ty(&self) -> Type {
        self.module.types.vector(self.function.ty(self.pack.lanes[0]), self.pack.lanes.len() as u32)
    }

    fn emit(&mut self, op: Op, ty: Type) -> Value {
        let inst = self.function.insert_op(self.pack.anchor, op, ty);
        if self.pack.recipe != Recipe::Gather {
            self.function.notes_mut(inst).location = self.function.notes(self.pack.lanes[0]).location;
        }
        inst
    }

    fn does(&self, lane: Value, kind: Kind) -> bool {
        Kind::of(*self.function.op(lane)).is_some_and(|(own, _)| own == kind)
    }

    /// `kind` on vectors, with the flags that all the lanes which do it have.
    fn operation(&mut self, kind: Kind, operands: &[Value]) -> Value {
        let lanes = self.pack.lanes.iter().filter(|&&lane| self.does(lane, kind));
        let flags = lanes.fold(Flags::all(), |flags, &lane| flags & self.function.op(lane).flags());
        self.emit(kind.applied_to(operands).with_flags(flags), self.ty())
    }

    fn shuffle(&mut self, lhs: Value, rhs: Value, picks: Vec<u64>) -> Value {
        let types = &self.module.types;
        if self.function.ty(lhs) == self.ty() && picks.iter().copied().eq(0..picks.len() as u64) {
            return lhs;
        }
        let (ty, picks) = (
            types.vector(Type::I32, picks.len() as u32),
            picks.into_iter().map(|pick| Int::new(32, pick).into()),
        );
        let mask = self.function.constant(eval::aggregate(types, ty, picks.collect()));
        self.emit(Op::Shuffle { lhs, rhs, mask }, self.ty())
    }

    fn gather(&mut self) -> Value {
        let (lanes, ty) = (&self.pack.lanes, self.ty());
        let constant = |&lane: &Value| {
            self.function.as_constant(lane).unwrap_or(Constant::poison(self.function.ty(lane)))
        };
        let mut vector = self.function.constant(eval::aggregate(
            &self.module.types,
            ty,
            lanes.iter().map(constant).collect(),
        ));
        for (&element, at) in lanes.iter().zip(0..) {
            if !self.function.op(element).is_constant() {
                let index = self.function.int(Type::I64, at);
                vector = self.emit(Op::InsertElement { vector, element, index }, ty);
                if is_splat(lanes) {
                    return self.shuffle(vector, vector, vec![0; lanes.len()]);
                }
            }
        }
        vector
    }

    /// The address and alignment of lane zero. Only the address of `first` is sure to have been computed.
    fn access(&mut self, first: Value, lane: Type) -> (Value, Access) {
        let [(mut address, _), (_, access)] =
            [first, self.pack.lanes[0]].map(|inst| match *self.function.op(inst) {
                Op::Load { address, access } | Op::Store { address, access, .. } => (address, access),
                _ => unreachable!("the lanes are accesses"),
            });
        let distance = index_in(&self.pack.lanes, first) as i32 * (bits(lane) / 8) as i32;
        if distance != 0 {
            address = self.emit(Op::offset(address, -distance, Flags::empty()), self.function.ty(address));
        }
        (address, access)
    }
}

fn index_in(lanes: &Lanes, lane: Value) -> u64 {
    lanes.iter().position(|&own| own == lane).expect("it is one of the lanes") as u64
}
