//! What the two runs of one trial share: the caller's memory, the addresses of globals, and the script.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use midge_ir::{Align, Attribute, Global, GlobalKind, Int, Name, PointeeRole};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::generate::{Area, Generator};
use super::script::{Event, Outcome};
use super::subject::{Exposure, Pair, Subject};
use super::tame::{TAME_SIZE, Taming};
use crate::error::{Result, Stop, stop};
use crate::machine::{Contract, Guarantees, Machine, Surroundings, shape};
use crate::memory::{AddressRange, Byte, Kind, Memory, Object, ObjectId, State, encode_scalar};
use crate::value::{Datum, Quality, Scalar};

/// One of the two runs of a trial.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Side {
    Before,
    After,
}

/// An object that both runs have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) enum Shared {
    Input {
        base: u64,
    },
    /// By its handle in the original program.
    Variable(Global),
}

pub(crate) struct World<'a> {
    pub(super) pair: &'a Pair<'a>,
    pub(super) subject: Rc<Subject<'a>>,
    seed: u64,
    addresses: AddressRange,
    /// The addresses of the original program's globals.
    placed: FxHashMap<Global, u64>,
    /// The objects that are made up for this trial.
    inputs: Vec<Area>,
    /// Where made-up pointers may lead: the first few inputs, and the subject's variables.
    pub(super) areas: Vec<Area>,
    pub(super) taming: Taming,
    /// What the original did, in order.
    pub(super) script: Vec<Event<'a>>,
    /// What the calls that are not in the script gave, by a hash of all that they depend on.
    pub(super) answers: FxHashMap<u64, Outcome>,
    /// Whether the calls of each callee are in the script.
    pub(super) scripted: FxHashMap<u64, bool>,

    pub side: Side,
    /// How many events this run has had.
    pub(super) position: usize,
    /// The pointers that functions without a body have kept.
    pub(super) retained: Vec<Scalar>,
    /// What has been written since the last event: each byte with its stream.
    pub(super) output: Vec<(u64, u8)>,
}

impl<'a> World<'a> {
    /// The inputs that any pointer may lead to. They are few, so that pointers often alias.
    const COMMON_INPUTS: usize = 3;
    pub(super) const INPUT_SIZE: u64 = 256;

    pub(super) fn new(pair: &'a Pair<'a>, subject: Rc<Subject<'a>>, seed: u64) -> Box<Self> {
        Box::new(Self {
            pair,
            subject,
            seed,
            addresses: AddressRange { next: 0x2a00_0000, end: Memory::FIRST_FLOATING },
            placed: FxHashMap::default(),
            inputs: Vec::new(),
            areas: Vec::new(),
            taming: Taming::default(),
            script: Vec::new(),
            answers: FxHashMap::default(),
            scripted: FxHashMap::default(),
            side: Side::Before,
            position: 0,
            retained: Vec::new(),
            output: Vec::new(),
        })
    }

    /// Gets ready for another run. One of the original starts a new script.
    pub(super) fn rewind(&mut self, side: Side) {
        (self.side, self.position) = (side, 0);
        self.retained.clear();
        self.output.clear();
        if side == Side::Before {
            self.script.clear();
            self.answers.clear();
        }
    }

    /// A number that depends only on the trial and on `key`.
    pub(super) fn hash(&self, key: impl Hash) -> u64 {
        fastrand::Rng::with_seed(FxBuildHasher.hash_one((self.seed, key))).u64(..)
    }

    pub(super) fn generator(&self, key: impl Hash) -> Generator<'_> {
        Generator::new(self.hash(key), &self.subject.constants, &self.areas)
    }

    pub(super) fn add_input(&mut self, size: u64, align: Align) -> Result<Area> {
        let (size, align) = (size.max(Self::INPUT_SIZE), align.max(Align::covering(64)));
        let area = Area { base: self.addresses.take(size, align)?, size, align };
        self.inputs.push(area);
        Ok(area)
    }

    /// Where a global of the original program is. It has the room and alignment that either program needs.
    fn place(&mut self, global: Global) -> Result<Area> {
        let shape_in = |side, global| {
            shape(self.pair.program(side).module, global).map(|(_, size, align)| (size, align))
        };
        let (size, align) = shape_in(Side::Before, global).unwrap_or_default();
        let new = self
            .pair
            .counterpart(Side::Before, global)
            .and_then(|new| shape_in(Side::After, new))
            .unwrap_or_default();
        let base = match self.placed.get(&global) {
            Some(&base) => base,
            None => self.addresses.take(size.max(new.0), align.max(new.1))?,
        };
        self.placed.insert(global, base);
        Ok(Area { base, size, align })
    }

    pub(super) fn add_common_areas(&mut self) -> Result<()> {
        self.areas =
            (0..Self::COMMON_INPUTS).map(|_| self.add_input(0, Align::BYTE)).collect::<Result<_>>()?;
        for &variable in &self.subject.clone().variables {
            let area = self.place(variable)?;
            self.areas.push(area);
        }
        Ok(())
    }

    pub(super) fn invent_arguments(&mut self) -> Result<Vec<Datum>> {
        let (module, subject) = (self.pair.program(Side::Before).module, self.subject.clone());
        let is_tame = self.taming.is_on;
        let (contract, areas) =
            (Contract::new(module, subject.signature, subject.signature), self.areas.clone());
        let mut generator = Generator::new(self.hash("arguments"), &subject.constants, &areas);
        if is_tame {
            generator.tame();
        }
        let argument = |(index, &ty)| {
            let mut guarantees = Guarantees::of_attributes(contract.param(index));
            let pointee = contract.param(index).find_map(|set| module.types.size(set.pointee?.1));
            guarantees.dereferenceable = guarantees.dereferenceable.max(pointee.unwrap_or(0));
            let is_alone = is_tame
                || contract.param_has(index, Attribute::NoAlias)
                || contract.pointee(index, PointeeRole::StructReturn).is_some();
            let is_demanding = guarantees.reach() > Self::INPUT_SIZE || guarantees.align > areas[0].align;
            if !contract.is_pointer(index) || !is_alone && !is_demanding {
                return generator.argument(&module.types, ty, &guarantees);
            }
            let area =
                self.add_input(guarantees.reach().max(u64::from(is_tame) * TAME_SIZE), guarantees.align)?;
            Ok(Scalar::new(module.types.scalar_bits(ty), generator.address_in(area, &guarantees)).into())
        };
        contract.ty().params.iter().enumerate().map(argument).collect()
    }

    fn name(&self, global: Global) -> &'a Name {
        &self.pair.program(Side::Before).module.globals[global].name
    }

    /// Who can see `object`, and what both runs call it, unless it is private.
    pub(super) fn share(&self, object: &Object) -> Option<(Exposure, Shared)> {
        let global = match object.kind {
            Kind::Input => return Some((Exposure::Public, Shared::Input { base: object.base })),
            Kind::Variable(global) | Kind::Constant(global) => self.pair.original(self.side, global)?,
            _ => return None,
        };
        Some((self.pair.exposure(global), Shared::Variable(global)))
            .filter(|&(exposure, _)| exposure > Exposure::Private)
    }

    pub(super) fn describe(&self, shared: Shared) -> String {
        match shared {
            Shared::Input { base } => format!("the object at {base:#x}"),
            Shared::Variable(global) => format!("@{}", self.name(global)),
        }
    }

    /// The made-up contents of an object after event number `epoch`.
    fn contents(&self, shared: Shared, epoch: usize) -> impl Iterator<Item = u64> {
        match shared {
            Shared::Input { base } => self.generator((base, epoch)).words(),
            Shared::Variable(global) => self.generator((self.name(global), epoch)).words(),
        }
    }

    /// Whether a global of the original program holds its initialiser. Others may have written a public one.
    fn keeps_initializer(&self, global: Global, epoch: usize) -> bool {
        let module = self.pair.program(Side::Before).module;
        let data = &module.globals[global];
        let is_fixed = data.linkage.is_local() || module.constant_contents(global).is_some();
        !data.is_declaration() && (is_fixed || epoch == 0 && self.hash("initialisers").is_multiple_of(2))
    }

    pub(super) fn describe_input(&self, shared: Shared) -> String {
        let words: Vec<String> = self.contents(shared, 0).take(4).map(|word| format!("{word:#x}")).collect();
        let cells = self.taming.cells_of(shared);
        let tamed: String = cells
            .map(|(offset, value)| {
                format!(", with i{} {} at byte {offset}", value.width(), Scalar::from(value.clone()))
            })
            .collect();
        let contents = match shared {
            Shared::Variable(global) if self.keeps_initializer(global, 0) => {
                "holds its initialiser".to_owned()
            }
            _ => format!("is filled from the 64-bit words {}, ...{tamed}", words.join(", ")),
        };
        match shared {
            Shared::Variable(global) => {
                format!("@{}, at {:#x}, {contents}", self.name(global), self.placed[&global])
            }
            Shared::Input { .. } => format!("{} {contents}", self.describe(shared)),
        }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn world(&self) -> &World<'a> {
        match &self.surroundings {
            Surroundings::Trial(world) => world,
            Surroundings::Process(_) => unreachable!("only a trial has a world"),
        }
    }

    pub(super) fn world_mut(&mut self) -> &mut World<'a> {
        match &mut self.surroundings {
            Surroundings::Trial(world) => world,
            Surroundings::Process(_) => unreachable!("only a trial has a world"),
        }
    }

    /// Makes the objects that made-up pointers may lead to.
    pub(super) fn create_inputs(&mut self) -> Result<()> {
        for Area { base, size, align } in self.world().inputs.clone() {
            self.memory.create(Kind::Input, size, align, Some(base))?;
        }
        let subject = self.world().subject.clone();
        subject
            .variables
            .iter()
            .try_for_each(|&variable| self.shared_object(Shared::Variable(variable)).map(drop))
    }

    pub(super) fn shared_object(&mut self, shared: Shared) -> Result<ObjectId> {
        match (shared, self.world().side) {
            (Shared::Input { base }, _) => {
                Ok(self.memory.find(crate::memory::Origin::NONE, base).expect("both runs have the inputs").id)
            }
            (Shared::Variable(global), Side::Before) => self.global_object(global, None),
            (Shared::Variable(global), Side::After) => {
                let global = self
                    .world()
                    .pair
                    .counterpart(Side::Before, global)
                    .expect("a shared variable is in both programs");
                self.global_object(global, None)
            }
        }
    }

    pub(super) fn touched_inputs(&self) -> Vec<Shared> {
        let touched = self.memory.objects().filter(|object| object.state == State::Live || object.epoch > 0);
        touched.filter_map(|object| Some(self.world().share(object)?.1)).collect()
    }

    /// The address that `global` has in both runs of a trial, unless it floats.
    pub fn agreed_address(&mut self, global: Global) -> Result<Option<u64>> {
        let Surroundings::Trial(world) = &mut self.surroundings else { return Ok(None) };
        let original =
            world.pair.original(world.side, global).filter(|&original| !world.pair.floats(original));
        original.map(|original| Ok(world.place(original)?.base)).transpose()
    }

    /// The number of the last event that replaced the contents of an object, or zero.
    pub fn epoch_of(&self, id: ObjectId) -> usize {
        let Surroundings::Trial(world) = &self.surroundings else { return 0 };
        let Some((Exposure::Public, shared)) = world.share(&self.memory[id]) else { return 0 };
        world.script[..world.position].iter().rposition(|event| event.replaces(shared)).map_or(0, |at| at + 1)
    }

    /// Fills a pristine object if its contents are for the trial to make up, and says whether they were.
    pub fn invent_contents(&mut self, id: ObjectId) -> Result<bool> {
        let Surroundings::Trial(world) = &self.surroundings else { return Ok(false) };
        let object = &self.memory[id];
        let shared = match object.kind {
            Kind::Input => Shared::Input { base: object.base },
            Kind::Variable(global) | Kind::Constant(global) => {
                let is_defined = matches!(
                    self.module().globals[global].kind,
                    GlobalKind::Variable { initializer: Some(_), .. }
                );
                match world.pair.original(world.side, global) {
                    Some(original) if !world.keeps_initializer(original, object.epoch) => {
                        Shared::Variable(original)
                    }
                    _ if is_defined => return Ok(false),
                    _ => return stop(Stop::Inconclusive),
                }
            }
            _ => return Ok(false),
        };
        let (epoch, endian) = (object.epoch, self.types().layout().endian);
        let bytes = self.memory.materialise(id, Byte::loose(Quality::Undef))?;
        fill_with_words(endian, bytes, world.contents(shared, epoch));
        for (offset, value) in world.taming.cells_of(shared) {
            encode_scalar(endian, &value.clone().into(), &mut bytes[offset as usize..]);
        }
        Ok(true)
    }
}

pub(super) fn fill_with_words(
    endian: midge_ir::Endian,
    bytes: &mut [Byte],
    words: impl IntoIterator<Item = u64>,
) {
    for (chunk, word) in bytes.chunks_mut(8).zip(words) {
        encode_scalar(endian, &Int::new(8 * chunk.len() as u32, word).into(), chunk);
    }
}
