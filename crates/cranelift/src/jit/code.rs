//! What keeps machine code alive.
//!
//! A function holds those that it calls directly, and the functions of a cycle are held as one. A call through an address may enter
//! any version that is newest meanwhile, so a [`Code`] also holds each such version that is replaced during its life.

use std::sync::{Arc, OnceLock};

use midge_analysis::CallGraph;
use midge_ir::{EntityRef, Global};

use super::image::Image;
use super::member::{Line, Member};

/// One version of a function. It can be called, with all that it calls and uses, until this is dropped.
#[derive(Clone)]
pub struct Code {
    version: Version,
    _epoch: Arc<Epoch>,
}

impl Code {
    /// The function's first instruction.
    pub fn address(&self) -> *const u8 {
        std::ptr::with_exposed_provenance(self.version.address)
    }

    /// The number of bytes in its machine code.
    pub fn size(&self) -> usize {
        self.version.member.routine.code.bytes.len()
    }

    /// Its line table, in the order of the code. That of a function without debug information is empty.
    pub fn lines(&self) -> &[Line] {
        &self.version.member.lines
    }

    /// The function as an `F`, such as `extern "C" fn(i64) -> i64`.
    ///
    /// # Safety
    /// `F` must be a function pointer with the function's type and the C convention, and is valid only while `self`
    /// or a clone lives. Calls must have defined behaviour. If the code calls through the address of another of the
    /// program's functions, the [`Jit`](super::Jit) must be alive.
    pub unsafe fn as_fn<F: Copy>(&self) -> F {
        const { assert!(size_of::<F>() == size_of::<*const u8>(), "F is a function pointer") };
        // SAFETY: the caller vouches for the type.
        unsafe { std::mem::transmute_copy(&self.address()) }
    }
}

impl std::fmt::Debug for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Code").field(&self.address()).finish()
    }
}

/// A definition where it has been linked.
#[derive(Clone)]
pub(super) struct Version {
    pub address: usize,
    pub member: Arc<Member>,
    component: Arc<Component>,
}

/// The functions of an image that lead to each other by direct calls.
struct Component {
    _image: Arc<Image>,
    _members: Vec<Arc<Member>>,
    callees: Vec<Arc<Component>>,
}

/// Releases a long chain in a loop, where dropping each link in turn would recurse.
impl Drop for Component {
    fn drop(&mut self) {
        while let Some(callee) = self.callees.pop() {
            if let Some(mut released) = Arc::into_inner(callee) {
                self.callees.append(&mut released.callees);
            }
        }
    }
}

/// What a function of an image calls.
pub(super) enum Callee<'a> {
    /// The one at this position there.
    Member(usize),
    Older(&'a Version),
}

impl Version {
    /// The versions of `members`, which are at `addresses` in `image`. `find` says what each call leads to, if that is the program's.
    pub fn all<'a>(
        image: Image,
        members: &[Arc<Member>],
        addresses: &[usize],
        find: impl Fn(Global) -> Option<Callee<'a>>,
    ) -> Vec<Self> {
        // The call graph numbers the members by their positions.
        let within = |member: &Arc<Member>| {
            let positions = member.callees().filter_map(|it| {
                if let Callee::Member(at) = find(it)? { Some(Global::new(at)) } else { None }
            });
            positions.collect::<Vec<_>>()
        };
        let edges: Vec<_> = members.iter().map(within).collect();
        let graph = CallGraph::from_callees(members.len(), |at| &edges[at.index()]);
        let (image, mut components) = (Arc::new(image), vec![None::<Arc<Component>>; members.len()]);
        for cycle in graph.bottom_up().chunk_by(|&a, &b| graph.component(a) == graph.component(b)) {
            let own: Vec<_> = cycle.iter().map(|at| Arc::clone(&members[at.index()])).collect();
            let callees =
                own.iter().flat_map(|member| member.callees()).filter_map(|callee| match find(callee)? {
                    Callee::Member(at) => components[at].clone(),
                    Callee::Older(version) => Some(Arc::clone(&version.component)),
                });
            let component =
                Arc::new(Component { _image: Arc::clone(&image), callees: callees.collect(), _members: own });
            cycle.iter().for_each(|at| components[at.index()] = Some(Arc::clone(&component)));
        }
        let versions = members.iter().zip(addresses).zip(components.into_iter().flatten());
        versions
            .map(|((member, &address), component)| Self { address, member: Arc::clone(member), component })
            .collect()
    }
}

/// The time between two replacements of a function whose address has been taken.
#[derive(Default)]
pub(super) struct Epoch {
    /// The version whose replacement ended it, and the next.
    end: OnceLock<(Version, Arc<Epoch>)>,
}

impl Epoch {
    /// A handle for `version`, which may be running from now on.
    pub fn code(self: &Arc<Self>, version: Version) -> Code {
        Code { version, _epoch: Arc::clone(self) }
    }

    /// Keeps `old` for as long as any handle from before now lives, and starts the next epoch.
    pub fn retire(self: &mut Arc<Self>, old: Version) {
        let next = Arc::default();
        _ = std::mem::replace(self, Arc::clone(&next)).end.set((old, next));
    }
}

impl Drop for Epoch {
    fn drop(&mut self) {
        let mut next = self.end.take();
        while let Some(mut released) = next.and_then(|(_, epoch)| Arc::into_inner(epoch)) {
            next = released.end.take();
        }
    }
}
