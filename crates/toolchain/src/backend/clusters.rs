//! The definitions that must be in one object file, and so go to one back end together.
//!
//! | These stay together | Since |
//! | --- | --- |
//! | The members of a comdat | They form one group of sections |
//! | An alias or `ifunc`, and its target | It is a symbol in the target's section |
//! | A block's function, and what holds its address | The label is local, and each back end has its own form for it |
//! | A difference of addresses, and the globals in it | A relocation can only subtract its own place |
//! | The variables of a named section | Programs rely on their order |
//! | A global and what its metadata names | `!associated` links their sections |
//! | All assembly, and what defines or uses a symbol that it names | Its labels, macros and directives hold for one file |
//!
//! A variable that only one global mentions also stays with it, so that a back end can read its contents, and a debugger
//! finds a static variable in its function.
//!
//! Time: nearly linear in the globals and the mentions of them.

use std::ops::Index;

use midge_analysis::DisjointSets;
use midge_ir::{
    Constant, ConstantKind, EntityRef, EntitySet, ExpressionOp, Function, Global, GlobalData, GlobalKind,
    MetadataOperand, Module, Op, SecondaryMap, Text,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A position in [`Clusters`], which are in the order of their first members.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClusterId(pub usize);

#[derive(Default)]
pub struct Cluster {
    /// Its definitions, in the module's order.
    pub members: Vec<Global>,
    /// What it takes to compile, in instructions.
    pub size: usize,
}

pub struct Clusters {
    list: Vec<Cluster>,
    of: SecondaryMap<Global, Option<ClusterId>>,
    /// The cluster of the assembly, if there is any. It may have no members.
    pub assembly: Option<ClusterId>,
}

/// Whether `data` is a definition that belongs in an object file.
pub fn is_definition(data: &GlobalData) -> bool {
    data.is_emitted() && !is_list_of_used(data)
}

/// Whether `data` lists globals that must be kept.
pub fn is_list_of_used(data: &GlobalData) -> bool {
    matches!(data.name.bytes(), b"llvm.used" | b"llvm.compiler.used")
}

/// Calls `visit` on each global that the definition of `global` mentions.
pub fn for_each_mention(module: &Module, global: Global, mut visit: impl FnMut(Global)) {
    module.globals[global].constants().for_each(|constant| constant.for_each_global(&mut visit));
    module.body(global).into_iter().for_each(|body| body.for_each_global(&mut visit));
}

/// What one definition needs beside it.
#[derive(Default)]
struct Needs {
    mentions: Vec<Global>,
    /// The globals that must be in its object file.
    companions: Vec<Global>,
    /// The templates of its inline assembly.
    assembly: Vec<Text>,
    size: usize,
}

impl Needs {
    fn of(module: &Module, global: Global) -> Self {
        let (data, mut needs) = (&module.globals[global], Self { size: 1, ..Self::default() });
        for_each_mention(module, global, |other| needs.mentions.push(other));
        data.constants().for_each(|constant| needs.add_constant(constant));
        if matches!(data.kind, GlobalKind::Alias { .. } | GlobalKind::IndirectFunction { .. }) {
            needs.companions.extend(&needs.mentions);
        }
        for &(_, node) in &module.metadata.attachments[data.attachments] {
            if let Some([MetadataOperand::Constant(constant)]) = module.metadata.operands(node) {
                constant.for_each_global(|other| needs.companions.push(other));
            }
        }
        match module.body(global) {
            Some(body) => needs.add_body(body),
            None => needs.size += needs.mentions.len() / 4,
        }
        needs
    }

    fn add_body(&mut self, body: &Function) {
        for value in body.values() {
            self.size += usize::from(body.block_of(value).is_some());
            if let Op::Constant(id) = *body.op(value) {
                self.add_constant(body.constant_data(id));
            }
        }
    }

    fn add_constant(&mut self, constant: &Constant) {
        constant.walk(&mut |inner| match &inner.kind {
            &ConstantKind::BlockAddress { function, .. } => self.companions.push(function),
            ConstantKind::Expression(expression) if matches!(expression.op, ExpressionOp::Binary(..)) => {
                inner.for_each_global(|other| self.companions.push(other));
            }
            ConstantKind::Assembly(assembly) if !assembly.is_blank() => {
                self.assembly.push(assembly.template.clone())
            }
            _ => {}
        });
    }
}

impl Clusters {
    /// Finds those of `module`, whose local globals have become hidden ones.
    pub fn new(module: &Module) -> Self {
        let definitions: Vec<Global> =
            module.globals.keys().filter(|&it| is_definition(&module.globals[it])).collect();
        let needs: Vec<Needs> = definitions.par_iter().map(|&global| Needs::of(module, global)).collect();
        // One more element than there are globals stands for the assembly.
        let (assembly, mut sets) = (module.globals.len(), DisjointSets::new(module.globals.len() + 1));
        let texts = || module.assembly.iter().chain(needs.iter().flat_map(|needs| &needs.assembly));
        let named = named_in_assembly(module, texts());

        let (mut comdats, mut sections) = (FxHashMap::default(), FxHashMap::default());
        let mut users = SecondaryMap::<Global, Vec<Global>>::new();
        for (&global, needs) in definitions.iter().zip(&needs) {
            let (data, own) = (&module.globals[global], global.index());
            let section = data.section.as_deref().filter(|_| data.signature().is_none());
            let companions = needs.companions.iter().filter(|&&other| is_definition(&module.globals[other]));
            let touches_assembly = !needs.assembly.is_empty()
                || needs.mentions.iter().chain([&global]).any(|&it| named.contains(it));
            (companions.map(|other| other.index()))
                .chain(data.comdat.map(|comdat| *comdats.entry(comdat).or_insert(own)))
                .chain(section.map(|section| *sections.entry(section).or_insert(own)))
                .chain(touches_assembly.then_some(assembly))
                .for_each(|other| sets.join(own, other));
            for &other in &needs.mentions {
                if users[other].len() < 2 && users[other].last() != Some(&global) {
                    users[other].push(global);
                }
            }
        }
        let is_lone_variable = |global: &&Global| {
            matches!(module.globals[**global].kind, GlobalKind::Variable { .. })
                && sets.is_alone(global.index())
        };
        for &variable in Vec::from_iter(definitions.iter().filter(is_lone_variable)) {
            if let [user] = users[variable][..] {
                sets.join(variable.index(), user.index());
            }
        }

        let (mut list, mut ids, mut of) =
            (Vec::new(), vec![None; assembly + 1], SecondaryMap::<_, Option<_>>::new());
        let mut id_of = |element, list: &mut Vec<Cluster>| {
            *ids[sets.find(element)].get_or_insert_with(|| {
                list.push(Cluster::default());
                ClusterId(list.len() - 1)
            })
        };
        for (&global, needs) in definitions.iter().zip(&needs) {
            let id = *of[global].insert(id_of(global.index(), &mut list));
            list[id.0].members.push(global);
            list[id.0].size += needs.size;
        }
        let assembly = texts().any(|text| !text.is_empty()).then(|| id_of(assembly, &mut list));
        Self { list, of, assembly }
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = ClusterId> + use<> {
        (0..self.list.len()).map(ClusterId)
    }

    /// The cluster of `global`, if it is a definition.
    pub fn of(&self, global: Global) -> Option<ClusterId> {
        self.of[global]
    }

    pub fn total_size(&self) -> usize {
        self.list.iter().map(|cluster| cluster.size).sum()
    }
}

impl Index<ClusterId> for Clusters {
    type Output = Cluster;

    fn index(&self, id: ClusterId) -> &Cluster {
        &self.list[id.0]
    }
}

/// The globals whose names are words of `texts`.
fn named_in_assembly<'a>(module: &Module, texts: impl Iterator<Item = &'a Text>) -> EntitySet<Global> {
    let words = texts.flat_map(|text| {
        // A `$` is part of some names, and elsewhere marks an immediate.
        let split = |marks: &'static [u8]| {
            text.split(move |byte| !byte.is_ascii_alphanumeric() && !marks.contains(byte))
        };
        split(b"_.$").chain(split(b"_.")).chain(text.split(|&byte| byte == b'"'))
    });
    let spellings =
        words.filter(|word| !word.is_empty()).flat_map(|word| [word.to_vec(), [b"\x01", word].concat()]);
    let mut named = EntitySet::new();
    named.extend(spellings.filter_map(|name| module.find_global(&name)));
    named
}
