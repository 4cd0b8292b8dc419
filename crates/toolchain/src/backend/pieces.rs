//! Cutting a module into pieces, and having LLVM compile them.
//!
//! A piece is a run of clusters. Whether it ends after a cluster depends on that cluster's name and size, as in
//! content-defined chunking. An edit therefore leaves most pieces with the same bitcode, under which the cache has their code.

use std::cmp::Reverse;

use midge_ir::{
    Comdat, ComdatData, ComdatSelection, Constant, ConstantKind, EntitySet, Global, GlobalData, GlobalKind,
    Linkage, Module, Name, Text, Visibility,
};
use midge_llvm::Part;
use rayon::prelude::*;

use super::clusters::{ClusterId, Clusters, for_each_mention, is_list_of_used};
use super::debug::Units;
use super::llvm::Machine;
use super::locals::Locals;
use super::merge::{Input, OWN_SECTIONS, PRIVATE};
use super::{Error, Options};

/// Pieces have at least about this many instructions, since LLVM takes as long to start one as to compile forty.
const SMALLEST_PIECE: usize = 1024;

/// A large module has about this many pieces at most, since each repeats declarations and the types of the debug information.
const MOST_PIECES: usize = 64;

/// Whether an object file has what the module says only once, such as the options for the linker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Main,
    Other,
}

/// What all the pieces of a module have in common.
pub struct Cutter<'a> {
    clusters: &'a Clusters,
    locals: &'a Locals,
    options: &'a Options<'a>,
    machine: Machine,
    pub units: Units,
    assembly: Vec<Text>,
    lists_of_used: Vec<Global>,
    /// LLVM's C interface has no option for a section for each global, but gives one to each member of a comdat.
    own_sections: Comdat,
}

impl<'a> Cutter<'a> {
    pub fn new(
        module: &mut Module,
        clusters: &'a Clusters,
        locals: &'a Locals,
        options: &'a Options,
    ) -> Result<Self, Error> {
        let lists =
            module.globals.iter().filter(|(_, it)| is_list_of_used(it) && it.constants().next().is_some());
        Ok(Self {
            clusters,
            locals,
            options,
            machine: Machine::new(module, options)?,
            units: Units::new(module),
            assembly: module.assembly.clone(),
            lists_of_used: lists.map(|(global, _)| global).collect(),
            own_sections: module
                .comdats
                .push(ComdatData { name: OWN_SECTIONS.into(), selection: ComdatSelection::NoDeduplicate }),
        })
    }

    /// Compiles `clusters`. The first object has `role`.
    pub fn compile(
        &self,
        module: &Module,
        clusters: impl Iterator<Item = ClusterId>,
        role: Role,
    ) -> Result<Vec<Input>, Error> {
        let mut runs = self.cut(module, clusters);
        runs.resize_with(runs.len().max((role == Role::Main).into()), Vec::new);
        let mut work: Vec<_> = runs.iter().enumerate().collect();
        // The largest go first, so that no thread is left with a long tail.
        work.sort_by_cached_key(|(_, run)| {
            Reverse(run.iter().map(|&id| self.clusters[id].size).sum::<usize>())
        });
        let task = |(at, run): (usize, &Vec<_>)| {
            (at, self.compile_piece(module, run, if at == 0 { role } else { Role::Other }))
        };
        let mut objects: Vec<_> = work.into_iter().par_bridge().map(task).collect();
        objects.sort_by_key(|&(at, _)| at);
        objects.into_iter().map(|(_, object)| object).collect()
    }

    fn cut(&self, module: &Module, clusters: impl Iterator<Item = ClusterId>) -> Vec<Vec<ClusterId>> {
        let least = (self.clusters.total_size() / MOST_PIECES / 2).next_power_of_two().max(SMALLEST_PIECE);
        let (mut runs, mut run, mut size) = (Vec::new(), Vec::new(), 0);
        for id in clusters {
            let cluster = &self.clusters[id];
            run.push(id);
            size += cluster.size;
            let named = cluster.members.iter().rfind(|&&member| !self.locals.private.contains(member));
            let hash = named.map_or(0, |&it| xxhash_rust::xxh3::xxh3_64(module.globals[it].name.bytes()));
            if size >= least && hash % (least as u64 / 2) < cluster.size as u64 {
                runs.push(std::mem::take(&mut run));
                size = 0;
            }
        }
        runs.extend((!run.is_empty()).then_some(run));
        runs
    }

    fn compile_piece(&self, module: &Module, run: &[ClusterId], role: Role) -> Result<Input, Error> {
        let _span = tracing::trace_span!("task", name = "llvm").entered();
        let mut part = self.part(module, run, role);
        // Front ends number their private globals, so an edit would change those names in every later piece.
        let private = part.globals.iter_mut().filter(|&(&global, _)| self.locals.private.contains(global));
        let rename = |(number, (_, data)): (usize, (_, &mut GlobalData))| {
            let name = Name::Text(format!("{PRIVATE}{number}").as_bytes().into());
            std::mem::replace(&mut data.name, name).for_linker().into()
        };
        let private_names = private.enumerate().map(rename).collect();
        let bitcode =
            midge_llvm::bitcode_of_part(module, &part).map_err(|error| Error::Llvm(error.to_string()))?;

        let (llvm, cache) = (self.options.llvm.library()?, self.options.cache);
        let key = cache
            .map_or(Vec::new(), |_| [format!("{llvm} {:?}", self.machine).as_bytes(), &bitcode].concat());
        if let Some(bytes) = cache.and_then(|cache| cache.machine_code(&key)) {
            return Ok(Input { bytes: bytes.into(), private_names, warnings: Vec::new() });
        }
        let (bytes, warnings) = llvm.compile(&bitcode, &self.machine)?;
        if let Some(cache) = cache.filter(|_| warnings.is_empty()) {
            cache.keep_machine_code(&key, bytes.clone());
        }
        Ok(Input { bytes, private_names, warnings })
    }

    fn part(&self, module: &Module, run: &[ClusterId], role: Role) -> Part {
        let (mut part, mut defined) = (Part::default(), EntitySet::new());
        defined.extend(run.iter().flat_map(|&id| &self.clusters[id].members).copied());
        for global in defined.iter() {
            part.globals.insert(global, self.definition(module, global));
            for_each_mention(module, global, |other| {
                if !defined.contains(other) {
                    part.globals.entry(other).or_insert_with(|| self.declaration(module, other));
                }
            });
        }
        part.globals.extend(
            self.lists_of_used.iter().filter_map(|&list| Some((list, own_part_of(module, list, &defined)?))),
        );
        let is_shared = |name: &[u8]| matches!(name, b"llvm.module.flags" | b"llvm.dbg.cu");
        part.named.extend(
            module.metadata.named.iter().filter(|it| role == Role::Main || is_shared(&it.0)).cloned(),
        );
        part.nodes = self.units.for_piece(module, role, |variable| defined.contains(variable));
        if self.clusters.assembly.is_some_and(|cluster| run.contains(&cluster)) {
            part.assembly.clone_from(&self.assembly);
        }
        part
    }

    fn definition(&self, module: &Module, global: Global) -> GlobalData {
        let mut data = module.globals[global].clone();
        let wants_section = match data.kind {
            GlobalKind::Function { .. } => self.options.object.function_sections,
            GlobalKind::Variable { .. } => {
                self.options.object.data_sections && data.linkage != Linkage::Common
            }
            _ => false,
        };
        if wants_section && data.section.is_none() {
            data.comdat.get_or_insert(self.own_sections);
        }
        data
    }

    fn declaration(&self, module: &Module, global: Global) -> GlobalData {
        let mut data = module.declaration_of(global);
        // In a shared library, only the piece that defines an exported symbol can reach it without the loader's help.
        if self.machine.may_be_shared
            && data.visibility == Visibility::Default
            && self.clusters.of(global).is_some()
        {
            data.dso_local = false;
        }
        data
    }
}

/// The `list` of used globals with only those that are `defined`, unless that leaves none.
fn own_part_of(module: &Module, list: Global, defined: &EntitySet<Global>) -> Option<GlobalData> {
    let mut entries = Vec::new();
    for_each_mention(module, list, |global| {
        entries.extend(defined.contains(global).then(|| module.address_of(global)))
    });
    let ty = module.types.array(entries.first()?.ty, entries.len() as u64);
    let initializer = Some(Constant { ty, kind: ConstantKind::Aggregate(entries.into()) });
    let kind = GlobalKind::Variable { ty, initializer, constant: false, externally_initialized: false };
    Some(GlobalData { kind, ..module.globals[list].clone() })
}
