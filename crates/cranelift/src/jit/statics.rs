//! What keeps its address for the life of a program: its variables, and the gates of its functions.
//!
//! A *gate* is what stands for a function when its address is taken: a jump to its newest version. Both are made
//! when something first mentions them. That happens in two steps, so that a failure between them changes nothing.

use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use midge_ir::{Global, GlobalKind, Linkage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::host::Host;
use super::image::{append, executable, writable};
use super::thread_locals::Template;
use crate::chunk::{Chunk, Symbol, is_emitted, linker_name};
use crate::data::{Contents, Encoder};
use crate::error::{Error, Refusal};
use crate::x86;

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
}

#[derive(Default)]
pub(super) struct Statics {
    known: FxHashMap<Global, Static>,
    keeper: Keeper,
}

/// The statics that one definition adds.
#[derive(Default)]
pub(super) struct Additions {
    new: FxHashMap<Global, Static>,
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
        code: &[&Chunk],
        is_compiled: &dyn Fn(Global) -> bool,
    ) -> Result<Additions, Error> {
        let module = encoder.module;
        let relocations = code.iter().flat_map(|chunk| &chunk.relocations);
        let wanted = relocations.filter_map(|relocation| match relocation.symbol {
            Symbol::Global(global) if !relocation.reference.is_call() || !is_compiled(global) => Some(global),
            _ => None,
        });
        let (mut work, mut seen): (Vec<_>, _) = (wanted.collect(), FxHashSet::default());
        let (mut functions, mut variables) = (Vec::new(), Vec::new());
        while let Some(global) = work.pop() {
            let (global, _) = encoder.follow_aliases(global)?;
            if self.known.contains_key(&global) || !seen.insert(global) {
                continue;
            }
            match &module.globals[global].kind {
                GlobalKind::Function { .. } if is_compiled(global) => functions.push(global),
                GlobalKind::Variable { initializer: Some(value), .. } if is_emitted(module, global) => {
                    variables.push((global, encoder.contents(global, value)?));
                    value.for_each_global(|mentioned| work.push(mentioned));
                }
                _ => {}
            }
        }
        let mut additions = Additions::default();
        additions.add_gates(&functions)?;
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
        let mut end = 0;
        let mut reserve = |Contents { chunk, size }: &Contents| {
            let start = u64::next_multiple_of(end, chunk.align);
            end = start + size.max(&1);
            start as usize
        };
        let starts: Vec<_> = variables.iter().map(|(_, contents)| reserve(contents)).collect();
        let align = variables.iter().map(|(_, contents)| contents.chunk.align).fold(1, u64::max);
        let (mut memory, first) = writable(end as usize, align)?;
        let base = memory.as_mut_ptr().expose_provenance() + first;

        for ((global, contents), start) in variables.iter().zip(&starts) {
            let made = if encoder.module.globals[*global].thread_local.is_some() {
                let template = Arc::new(Template::new(base + start, contents));
                let address = Arc::as_ptr(&template).expose_provenance();
                additions.owned.push(Box::new(template));
                Static::ThreadLocal(address)
            } else {
                Static::Variable(base + start)
            };
            additions.new.insert(*global, made);
        }
        for ((_, Contents { chunk, .. }), start) in variables.iter().zip(starts) {
            let bytes = &mut memory[first + start..][..chunk.bytes.len()];
            bytes.copy_from_slice(&chunk.bytes);
            for relocation in &chunk.relocations {
                let Symbol::Global(global) = relocation.symbol else {
                    unreachable!("data mentions only globals")
                };
                let address = self.address(additions, encoder, host, global)?;
                let address = address.wrapping_add_signed(relocation.addend as isize);
                bytes[relocation.offset..][..8].copy_from_slice(&address.to_le_bytes());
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
            Some(&(Static::Variable(address) | Static::Gate { address, .. })) => address,
            Some(&Static::ThreadLocal(address)) if offset == 0 => address,
            _ if data.thread_local.is_some() => {
                return Err(
                    Refusal("in the JIT, a thread-local variable from elsewhere".into()).of(module, global)
                );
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
        self.keeper.lock().expect("nothing panics with the lock held").append(&mut additions.owned);
    }
}

impl Additions {
    fn add_gates(&mut self, functions: &[Global]) -> Result<(), Error> {
        if functions.is_empty() {
            return Ok(());
        }
        let targets: Vec<Arc<AtomicUsize>> = functions.iter().map(|_| Arc::default()).collect();
        let mut bytes = Vec::new();
        let gates = targets.iter().map(|target| x86::gate(target.as_ptr().expose_provenance()));
        let starts: Vec<_> = gates.map(|gate| append(&mut bytes, &gate, 16)).collect();
        let (memory, base) = executable(&bytes, 16)?;
        for ((&function, target), start) in functions.iter().zip(&targets).zip(starts) {
            self.new.insert(function, Static::Gate { address: base + start, target: Arc::clone(target) });
        }
        self.owned.push(Box::new((memory, targets)));
        Ok(())
    }
}
