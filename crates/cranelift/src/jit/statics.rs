//! What keeps its address for the life of a program: its variables, their sections, and the gates of its functions.
//!
//! A *gate* is what stands for a function when its address is taken: a jump to its newest version. Both are made
//! when something first mentions them. That happens in two steps, so that a failure between them changes nothing.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use midge_ir::{Global, GlobalKind, Linkage, Module, Text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::host::Host;
use super::image::{append, executable, writable};
use super::sections::{self, Bound, Members};
use super::thread_locals::Template;
use crate::chunk::{Reference, Routine, Symbol, is_emitted, linker_name, stated_align};
use crate::data::{Contents, Encoder};
use crate::error::{Error, Refusal};
use crate::target::{RESOLVER_ROOM, Target};

type Owned = Vec<Box<dyn Any + Send>>;

/// Holds the memory of the statics, which code may use after the JIT has gone.
pub(super) type Keeper = Arc<Mutex<Owned>>;

#[derive(Clone)]
enum Static {
    Variable(usize),
    /// The address of its [`Template`].
    ThreadLocal(usize),
    Gate {
        address: usize,
        target: Arc<AtomicUsize>,
    },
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
    owned: Owned,
}

impl Statics {
    pub fn keeper(&self) -> Keeper {
        Arc::clone(&self.keeper)
    }

    pub fn variable(&self, global: Global) -> Option<usize> {
        match self.known.get(&global)? {
            &Static::Variable(address) => Some(address),
            _ => None,
        }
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
        // A section is in one piece, and in the module's order.
        variables.sort_by_key(|&(global, _)| (sections::with_bounds(module, global), global));
        let mut additions = Additions::default();
        additions.add_gates(host.target, module, &functions)?;
        for (function, resolver) in indirect {
            let resolver = self.address(&additions, encoder, host, resolver)?;
            additions.add_resolving_gate(host.target, function, resolver)?;
        }
        self.add_variables(&mut additions, encoder, host, &variables)?;
        Ok(additions)
    }

    fn add_variables(
        &self,
        additions: &mut Additions,
        encoder: &Encoder,
        host: &Host,
        variables: &[(Global, Contents)],
    ) -> Result<(), Error> {
        if variables.is_empty() {
            return Ok(());
        }
        let (module, mut end) = (encoder.module, 0);
        let mut reserve = |(global, Contents { chunk, size }): &(Global, Contents)| {
            let start = u64::next_multiple_of(end, chunk.align);
            // Even an empty variable has an address of its own, unless it is part of a table in a section.
            end = start + u64::max(*size, module.globals[*global].section.is_none().into());
            start as usize
        };
        let starts: Vec<_> = variables.iter().map(&mut reserve).collect();
        let align = variables.iter().map(|(_, contents)| contents.chunk.align).fold(1, u64::max);
        let (mut memory, first) = writable(end as usize, align)?;
        let base = memory.as_mut_ptr().expose_provenance() + first;

        for ((global, contents), start) in variables.iter().zip(&starts) {
            let made = if module.globals[*global].thread_local.is_some() {
                let template = Arc::new(Template::new(base + start, contents));
                let address = Arc::as_ptr(&template).expose_provenance();
                additions.owned.push(Box::new(template));
                Static::ThreadLocal(address)
            } else {
                Static::Variable(base + start)
            };
            additions.new.insert(*global, made);
            if let Some(section) = sections::with_bounds(module, *global) {
                let extent = additions.sections.entry(section.into()).or_insert(base + start..0);
                extent.end = base + start + contents.size as usize;
            }
        }
        for ((variable, Contents { chunk, .. }), start) in variables.iter().zip(starts) {
            let bytes = &mut memory[first + start..][..chunk.bytes.len()];
            bytes.copy_from_slice(&chunk.bytes);
            for relocation in &chunk.relocations {
                let Symbol::Global(global) = relocation.symbol else {
                    unreachable!("data mentions only globals")
                };
                let address = self.address(additions, encoder, host, global)?;
                let address = address.wrapping_add_signed(relocation.addend as isize);
                let distance = address.wrapping_sub(base + start + relocation.offset) as isize;
                let hole = &mut bytes[relocation.offset..];
                match (relocation.reference, i32::try_from(distance)) {
                    (Reference::Pointer, _) => hole[..8].copy_from_slice(&address.to_le_bytes()),
                    (Reference::LongDistance, _) => hole[..8].copy_from_slice(&distance.to_le_bytes()),
                    (_, Ok(distance)) => hole[..4].copy_from_slice(&distance.to_le_bytes()),
                    (_, Err(_)) => {
                        let feature = "in the JIT, a 32-bit distance to something that is further away";
                        return Err(Refusal(feature.into()).of(module, *variable));
                    }
                }
            }
        }
        additions.owned.push(Box::new(memory));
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
                &(Static::Variable(address) | Static::Gate { address, .. } | Static::Resolving(address)),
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

    /// Sends the calls through the gate of `function`, if it has one, to `address`.
    pub fn redirect(&self, function: Global, address: usize) {
        if let Some(Static::Gate { target, .. }) = self.known.get(&function) {
            target.store(address, Ordering::Release);
        }
    }

    /// Makes `additions` part of the program. `code_of` says where their gates lead.
    pub fn commit(&mut self, mut additions: Additions, code_of: impl Fn(Global) -> usize) {
        for (global, made) in additions.new {
            self.known.insert(global, made);
            self.redirect(global, code_of(global));
        }
        self.sections.extend(additions.sections);
        self.keeper.lock().expect("nothing panics with the lock held").append(&mut additions.owned);
    }
}

impl Additions {
    fn add_gates(
        &mut self,
        machine: &dyn Target,
        module: &Module,
        functions: &[Global],
    ) -> Result<(), Error> {
        if functions.is_empty() {
            return Ok(());
        }
        let targets: Vec<Arc<AtomicUsize>> = functions.iter().map(|_| Arc::default()).collect();
        let (mut bytes, mut starts, mut greatest_align) = (Vec::new(), Vec::new(), 1);
        for (&function, target) in functions.iter().zip(&targets) {
            // A gate's address is the function's, so it has the function's alignment.
            let align = stated_align(module, function)?.unwrap_or(1).max(16);
            starts.push(append(&mut bytes, &machine.gate(target.as_ptr().expose_provenance()), align));
            greatest_align = greatest_align.max(align);
        }
        let (memory, base) = executable(&bytes, greatest_align)?;
        for ((&function, target), start) in functions.iter().zip(&targets).zip(starts) {
            self.new.insert(function, Static::Gate { address: base + start, target: Arc::clone(target) });
        }
        self.owned.push(Box::new((memory, targets)));
        Ok(())
    }

    fn add_resolving_gate(
        &mut self,
        machine: &dyn Target,
        function: Global,
        resolver: usize,
    ) -> Result<(), Error> {
        let room: Arc<[AtomicUsize; RESOLVER_ROOM]> = Arc::default();
        let slot = Arc::as_ptr(&room).expose_provenance();
        let mut bytes = machine.gate(slot);
        let first_call = append(&mut bytes, &machine.resolving_gate(slot, resolver), 16);
        let (memory, address) = executable(&bytes, 16)?;
        room[0].store(address + first_call, Ordering::Release);
        self.new.insert(function, Static::Resolving(address));
        self.owned.push(Box::new((memory, room)));
        Ok(())
    }
}
