//! Names for a module's handles that do not depend on its numbering.
//!
//! Each handle is known by a digest of what it stands for, and of all that this leads to: a global's declaration and
//! initialiser, though not its body, or a node's operands. So equal digests mean that a pass would find the same there.
//! Globals and listed nodes can form cycles, each of which is digested as a whole. Those that are alike but not the same
//! are told apart by their order. Interned handles can be made again from their definitions, which the cache keeps.
//!
//! Most nodes of debug information are source locations, which a body copies and no pass reads. They are left out, and
//! known by their numbers in case a body does mention one.
//!
//! Time: O(globals + metadata).

use midge_analysis::CallGraph;
use midge_ir::{
    AttachmentsId, AttributesId, EntityRef, Global, GlobalData, GlobalKind, Linkage, Module, Name, Node,
    NodeData, SignatureId, Type,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::codec::{Reader, Writer};
use super::store::{Cache, Section};
use super::{Digest, combine, digest};
use crate::per_thread::PerThread;

/// A handle of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Handle {
    Global(Global),
    Node(Node),
    Attachments(AttachmentsId),
    Type(Type),
    Attributes(AttributesId),
    Signature(SignatureId),
}

impl Handle {
    /// Whether it has a place in the module's order, rather than being interned.
    pub fn is_listed(self) -> bool {
        matches!(self, Self::Global(_)) || matches!(self, Self::Node(node) if !node.is_inline())
    }

    pub fn as_global(&self) -> Option<Global> {
        if let Self::Global(global) = *self { Some(global) } else { None }
    }

    pub fn may_mention_listed(self) -> bool {
        matches!(self, Self::Global(_) | Self::Node(_) | Self::Attachments(_))
    }

    /// Writes what the handle stands for.
    pub fn define(self, writer: &mut Writer) {
        let module = writer.module();
        match self {
            Self::Node(node) => match module.metadata.node(node) {
                // A unit leads to all the debug information there is, and no pass follows it.
                NodeData::Description(unit)
                    if unit.kind == midge_ir::DescriptionKind::CompileUnit && !node.is_inline() =>
                {
                    writer.put(&6u8)
                }
                data => writer.put(&0u8).put(data),
            },
            Self::Attachments(set) => writer.put(&1u8).put(&module.metadata.attachments[set]),
            Self::Type(ty) => {
                writer.put(&2u8).put(module.types.compound(ty).expect("only a compound type is a handle"))
            }
            Self::Attributes(set) => writer.put(&3u8).put(&module.attributes[set]),
            Self::Signature(signature) => writer.put(&4u8).put(&module.signatures[signature]),
            Self::Global(global) => match &module.globals[global] {
                // Front ends number their strings, so one more would rename all the later ones.
                data @ GlobalData { linkage: Linkage::Private, kind: GlobalKind::Variable { .. }, .. } => {
                    writer.put(&5u8).put(&GlobalData { name: Name::Number(0), ..data.clone() })
                }
                data => writer.put(&5u8).put(data),
            },
        };
    }

    /// Interns what [`Self::define`] wrote.
    fn intern(reader: &mut Reader) -> Option<Self> {
        let module = reader.module;
        Some(match reader.get::<u8>()? {
            0 => Self::Node(module.metadata.intern(reader.get()?)),
            1 => Self::Attachments(module.metadata.attachments.intern(reader.get()?)),
            2 => Self::Type(module.types.intern(reader.get()?)),
            3 => Self::Attributes(module.attributes.intern(reader.get()?)),
            4 => Self::Signature(module.signatures.intern(reader.get()?)),
            _ => return None,
        })
    }
}

/// The digests of a module's handles, which hold until one of its globals changes.
pub(crate) struct Digests<'a> {
    pub module: &'a Module,
    cache: &'a Cache,
    /// The globals, and then the listed nodes other than locations.
    handles: Vec<Handle>,
    /// Where each listed node is among those.
    positions: Vec<Option<u32>>,
    /// The digest of each of those handles.
    by_position: Vec<Digest>,
    listed: FxHashMap<Digest, Handle>,
    interned: PerThread<Interned>,
}

#[derive(Default)]
struct Interned {
    digests: FxHashMap<Handle, Digest>,
    handles: FxHashMap<Digest, Handle>,
}

impl<'a> Digests<'a> {
    pub fn new(module: &'a Module, cache: &'a Cache) -> Self {
        let mut handles: Vec<_> = module.globals.keys().map(Handle::Global).collect();
        let list = |node| {
            let is_location = matches!(module.metadata.node(node), NodeData::Location(_));
            (!is_location).then(|| handles.push(Handle::Node(node))).map(|()| handles.len() as u32 - 1)
        };
        let positions = (0..module.metadata.listed_count()).map(Node::new).map(list).collect();
        let (count, (by_position, listed, interned)) = (handles.len(), Default::default());
        let mut digests = Self { module, cache, handles, positions, by_position, listed, interned };
        let describe = |writer: &mut Writer, handle: &Handle| {
            writer.edges = Some(Vec::new());
            handle.define(writer);
            let edges = writer.edges.take().into_iter().flatten();
            (
                digest(&writer.finish()),
                edges.filter_map(|handle| digests.position(handle).ok()).map(Global::new).collect::<Vec<_>>(),
            )
        };
        let (own, edges): (Vec<_>, Vec<_>) =
            digests.handles.par_iter().map_init(|| Writer::new(&digests), describe).unzip();
        digests.by_position = own;
        digests.listed.reserve(count);
        // The call graph finds the cycles, with positions in the place of globals.
        let graph = CallGraph::from_callees(count, |position| &edges[position.index()]);
        let (mut cycle, mut twins) = (Vec::new(), FxHashMap::default());
        for members in graph.bottom_up().chunk_by(|&a, &b| graph.component(a) == graph.component(b)) {
            members.clone_into(&mut cycle);
            cycle.sort_unstable();
            digests.complete(&cycle, &edges, &mut twins);
        }
        digests
    }

    /// Makes the digests of a `cycle` cover what it leads to. `twins` counts the earlier cycles with each digest.
    fn complete(&mut self, cycle: &[Global], edges: &[Vec<Global>], twins: &mut FxHashMap<Digest, Digest>) {
        let mut whole = 0;
        for member in cycle {
            whole = combine(&[whole, self.by_position[member.index()]]);
            for target in &edges[member.index()] {
                let target = cycle
                    .binary_search(target)
                    .map_or(self.by_position[target.index()], |rank| rank as Digest);
                whole = combine(&[whole, target]);
            }
        }
        let earlier = *twins.entry(whole).and_modify(|count| *count += 1).or_default();
        for (member, rank) in cycle.iter().zip(0..) {
            let digest = combine(&[whole, earlier, rank]);
            self.by_position[member.index()] = digest;
            self.listed.insert(digest, self.handles[member.index()]);
        }
    }

    /// Where `listed` is among the handles, or else the location that it is.
    fn position(&self, listed: Handle) -> Result<usize, Node> {
        match listed {
            Handle::Global(global) => Ok(global.index()),
            Handle::Node(node) => self.positions[node.index()].map(|position| position as usize).ok_or(node),
            _ => unreachable!("only globals and nodes are listed"),
        }
    }

    pub fn digest(&self, handle: Handle) -> Digest {
        if handle.is_listed() {
            return self
                .position(handle)
                .map_or_else(|location| location.index() as Digest, |at| self.by_position[at]);
        }
        if let Some(&known) = self.interned.own().digests.get(&handle) {
            return known;
        }
        let mut writer = Writer::new(self);
        handle.define(&mut writer);
        let definition = writer.finish();
        let digest = digest(&definition);
        self.cache.put(Section::Definitions, digest, definition);
        self.remember(handle, digest);
        digest
    }

    /// The handle that has `digest`, if this module has one or can make one.
    pub fn find(&self, digest: Digest) -> Option<Handle> {
        if digest < self.positions.len() as Digest {
            return Some(Handle::Node(Node::new(digest as usize)));
        }
        let known = || self.interned.own().handles.get(&digest).copied();
        self.listed.get(&digest).copied().or_else(known).or_else(|| {
            let handle =
                Handle::intern(&mut Reader::new(self, self.cache.get(Section::Definitions, digest)?)?)?;
            self.cache.keep(Section::Definitions, digest);
            self.remember(handle, digest);
            Some(handle)
        })
    }

    fn remember(&self, handle: Handle, digest: Digest) {
        let interned = &mut *self.interned.own();
        interned.digests.insert(handle, digest);
        interned.handles.insert(digest, handle);
    }
}
