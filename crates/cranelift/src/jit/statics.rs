//! What keeps its address for the life of a program: its variables, their sections, and the [gates](super::gates) of its functions.
//!
//! Each is made when something first mentions it. That happens in two steps, so that a failure between them changes nothing.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use midge_ir::{Global, GlobalKind, Linkage, Module, Text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::gates::{Gate, Gates};
use super::host::Host;
use super::memory::Arena;
use super::sections::{self, Bound, Members};
use super::thread_locals::Template;
use crate::chunk::{Reference, Routine, Symbol, is_emitted, linker_name, stated_align};
use crate::data::{Contents, Encoder};
use crate::error::{Error, Refusal};

/// The memory of the statics.
#[derive(Default)]
pub(super) struct Owned {
    variables: Arena,
    constants: Arena,
    gates: Gates,
    templates: Vec<Arc<Template>>,
}

/// Holds that memory, which code may use after the JIT has gone.
pub(super) type Keeper = Arc<Mutex<Owned>>;

enum Static {
    Variable(usize),
    /// The address of its [`Template`].
    ThreadLocal(usize),
    Gate(Gate),
    /// The gate of an `ifunc`, which asks its resolver on the first call.
    Resolving(usize),
}

#[derive(Default)]
pub(super) struct Statics {
    known: FxHashMap<Global, Static>,
    /// The addresses that each section with bounds takes up.
    sections: FxHashMap<Text, Range<usize>>,
    keeper: Keeper,
}

/// The statics that one definition adds.
#[derive(Default)]
pub(super) struct Additions {
    new: FxHashMap<Global, Static>,
    sections: FxHashMap<Text, Range<usize>>,
    /// The address of each managed pointer in the new variables.
    pub roots: Vec<usize>,
}

/// A variable with its first contents.
type Variable = (Global, Contents);

/// Whether `variable` is a constant that need not stay next to variables.
fn is_read_only(module: &Module, variable: Global) -> bool {
    matches!(module.globals[variable].kind, GlobalKind::Variable { constant: true, .. })
        && sections::with_bounds(module, variable).is_none()
}

impl Statics {
    pub fn keeper(&self) -> Keeper {
        Arc::clone(&self.keeper)
    }

    fn owned(&self) -> MutexGuard<'_, Owned> {
        self.keeper.lock().expect("nothing panics with the lock held")
    }

    pub fn variable(&self, global: Global) -> Option<usize> {
        self.known.get(&global)?.as_variable()
    }

    /// Makes the statics that `code` needs and that do not exist yet.
    pub fn prepare(
        &self,
        encoder: &Encoder,
        host: &Host,
        code: &[&Routine],
        is_compiled: &dyn Fn(Global) -> bool,
    ) -> Result<Additions, Error> {
        let module = encoder.module;
        let wanted = code.iter().flat_map(|routine| routine.references()).filter_map(|key| match key {
            (&Symbol::Global(global), reference) if !reference.is_call() || !is_compiled(global) => {
                Some(global)
            }
            _ => None,
        });
        let (mut work, mut seen): (Vec<_>, _) = (wanted.collect(), FxHashSet::default());
        let (mut functions, mut indirect, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        let mut members = Members::new(module);
        while let Some(global) = work.pop() {
            let (global, _) = encoder.follow_aliases(global)?;
            if self.known.contains_key(&global) || !seen.insert(global) {
                continue;
            }
            match &module.globals[global].kind {
                GlobalKind::Function { .. } if is_compiled(global) => functions.push(global),
                GlobalKind::Variable { initializer: Some(value), .. } if is_emitted(module, global) => {
                    if let Some(section) = sections::with_bounds(module, global) {
                        if self.sections.contains_key(section) {
                            let feature = "in the JIT, adding to a section that has been laid out";
                            return Err(Refusal(feature.into()).of(module, global));
                        }
                        work.extend(members.take_variables(section));
                    }
                    variables.push((global, encoder.contents(global, value)?));
                    value.for_each_global(|mentioned| work.push(mentioned));
                }
                _ if let Some(resolver) = encoder.resolver_of(global)? => {
                    indirect.push((global, resolver));
                    work.push(resolver);
                }
                _ if let Some((_, section)) = Bound::named_by(module, global) => {
                    members.check_bounds(section)?;
                    work.extend(members.take_variables(section));
                }
                _ => {}
            }
        }
        let (mut additions, owned) = (Additions::default(), &mut *self.owned());
        for function in functions {
            let gate = owned.gates.take(host.target, stated_align(module, function)?.unwrap_or(1))?;
            additions.new.insert(function, Static::Gate(gate));
        }
        for (function, resolver) in indirect {
            let resolver = self.address(&additions, encoder, host, resolver)?;
            additions.new.insert(function, Static::Resolving(owned.gates.resolving(host.target, resolver)?));
        }
        // A section is in one piece, and in the module's order.
        variables.sort_by_key(|&(global, _)| (sections::with_bounds(module, global), global));
        let (constants, variables): (Vec<_>, Vec<_>) =
            variables.into_iter().partition(|it| is_read_only(module, it.0));
        let constants_at = additions.place(module, &constants, &mut owned.constants, &mut owned.templates)?;
        let variables_at = additions.place(module, &variables, &mut owned.variables, &mut owned.templates)?;
        let fill = |group: &[Variable], addresses: &[usize]| {
            group
                .iter()
                .zip(addresses)
                .try_for_each(|(variable, &at)| self.fill(&additions, encoder, host, variable, at))
        };
        fill(&variables, &variables_at)?;
        if !constants.is_empty() {
            owned.constants.initialise(|| fill(&constants, &constants_at))??;
        }
        Ok(additions)
    }

    /// Writes the first contents of `variable` at `start`.
    fn fill(
        &self,
        additions: &Additions,
        encoder: &Encoder,
        host: &Host,
        variable: &Variable,
        start: usize,
    ) -> Result<(), Error> {
        let (variable, Contents { chunk, .. }) = variable;
        // SAFETY: the room has just been allocated for these contents, and no code knows of it yet.
        let bytes = unsafe {
            std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(start), chunk.bytes.len())
        };
        bytes.copy_from_slice(&chunk.bytes);
        for relocation in &chunk.relocations {
            let Symbol::Global(global) = relocation.symbol else {
                unreachable!("data mentions only globals")
            };
            let address = self.address(additions, encoder, host, global)?;
            let address = address.wrapping_add_signed(relocation.addend as isize);
            let distance = address.wrapping_sub(start + relocation.offset) as isize;
            let hole = &mut bytes[relocation.offset..];
            match (relocation.reference, i32::try_from(distance)) {
                (Reference::Pointer, _) => hole[..8].copy_from_slice(&address.to_le_bytes()),
                (Reference::LongDistance, _) => hole[..8].copy_from_slice(&distance.to_le_bytes()),
                (_, Ok(distance)) => hole[..4].copy_from_slice(&distance.to_le_bytes()),
                (_, Err(_)) => {
                    let feature = "in the JIT, a 32-bit distance to something that is further away";
                    return Err(Refusal(feature.into()).of(encoder.module, *variable));
                }
            }
        }
        Ok(())
    }

    /// The address of `global`, whether the program or the host defines it.
    pub fn address(
        &self,
        additions: &Additions,
        encoder: &Encoder,
        host: &Host,
        global: Global,
    ) -> Result<usize, Error> {
        let (global, offset) = encoder.follow_aliases(global)?;
        let (module, data) = (encoder.module, &encoder.module.globals[global]);
        let address = match self.known.get(&global).or(additions.new.get(&global)) {
            Some(
                &(Static::Variable(address)
                | Static::Gate(Gate { address, .. })
                | Static::Resolving(address)),
            ) => address,
            Some(&Static::ThreadLocal(address)) if offset == 0 => address,
            _ if data.thread_local.is_some() => {
                return Err(
                    Refusal("in the JIT, a thread-local variable from elsewhere".into()).of(module, global)
                );
            }
            _ if let Some((bound, section)) = Bound::named_by(module, global)
                && let Some(extent) = self.sections.get(section).or(additions.sections.get(section)) =>
            {
                if bound == Bound::Start {
                    extent.start
                } else {
                    extent.end
                }
            }
            // A function of the program that has no code yet must not be taken for a namesake in the host.
            _ => Some(global)
                .filter(|&global| !is_emitted(module, global))
                .and_then(|global| host.find(linker_name(module, global)))
                .or((data.linkage == Linkage::ExternWeak).then_some(0))
                .ok_or_else(|| Error::Undefined(data.name.to_string()))?,
        };
        Ok(address.wrapping_add_signed(offset as isize))
    }

    /// The gate of `function`, if it has one.
    pub fn gate(&self, function: Global) -> Option<&Gate> {
        match self.known.get(&function)? {
            Static::Gate(gate) => Some(gate),
            _ => None,
        }
    }

    /// Makes `additions` part of the program. `code_of` says where their gates lead.
    pub fn commit(&mut self, additions: Additions, code_of: impl Fn(Global) -> usize) {
        for (global, made) in additions.new {
            if let Static::Gate(gate) = &made {
                gate.lead_to(code_of(global));
            }
            self.known.insert(global, made);
        }
        self.sections.extend(additions.sections);
    }
}

impl Additions {
    /// Finds room for `variables` in one piece of `arena`, and gives the address of each.
    fn place(
        &mut self,
        module: &Module,
        variables: &[Variable],
        arena: &mut Arena,
        templates: &mut Vec<Arc<Template>>,
    ) -> Result<Vec<usize>, Error> {
        let Some(align) = variables.iter().map(|(_, contents)| contents.chunk.align).max() else {
            return Ok(Vec::new());
        };
        let mut end = 0;
        let reserve = |(global, Contents { chunk, size }): &Variable| {
            let start = u64::next_multiple_of(end, chunk.align);
            // Even an empty variable has an address of its own, unless it is part of a table in a section.
            end = start + u64::max(*size, module.globals[*global].section.is_none().into());
            start as usize
        };
        let mut addresses: Vec<_> = variables.iter().map(reserve).collect();
        let base = arena.allocate(end as usize, align)?;
        for ((global, contents), address) in variables.iter().zip(&mut addresses) {
            *address += base;
            let made = match module.globals[*global].thread_local {
                Some(_) => Static::ThreadLocal(
                    Arc::as_ptr(templates.push_mut(Arc::new(Template::new(*address, contents))))
                        .expose_provenance(),
                ),
                None => Static::Variable(*address),
            };
            self.new.insert(*global, made);
            if let Some(section) = sections::with_bounds(module, *global) {
                self.sections.entry(section.into()).or_insert(*address..0).end =
                    *address + contents.size as usize;
            }
            if let GlobalKind::Variable { ty, constant: false, .. } = module.globals[*global].kind {
                self.roots.extend(
                    module.types.managed_offsets(ty).into_iter().map(|offset| *address + offset as usize),
                );
            }
        }
        Ok(addresses)
    }

    /// The address of `variable`, if it is new and shared among threads.
    pub fn variable(&self, variable: Global) -> Option<usize> {
        self.new.get(&variable)?.as_variable()
    }
}

impl Static {
    fn as_variable(&self) -> Option<usize> {
        if let &Self::Variable(address) = self { Some(address) } else { None }
    }
}
