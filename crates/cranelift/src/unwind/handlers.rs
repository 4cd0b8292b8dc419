//! A function's language-specific data area, which tells its personality function where each call's exceptions land.
//!
//! The personalities of C, C++ and Rust all read the format that GCC defined: a table of call sites, chains of actions,
//! the types that are caught, and the lists of types that filters let through.

use gimli::leb128::write::Leb128;
use gimli::{DW_EH_PE_omit, DW_EH_PE_uleb128};
use midge_ir::Global;
use rustc_hash::FxHashMap;

use super::frames::INDIRECT_DISTANCE;
use crate::chunk::{CallSite, Chunk, Reference, Relocation, Symbol};

/// The bytes of an entry in the table of types.
const TYPE_SIZE: usize = 4;

/// One reason to stop at a landing pad. A type is its descriptor, and `None` stands for every type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Clause {
    /// The exception is of this type.
    Catch(Option<Global>),
    /// The exception is of none of these types.
    Filter(Vec<Option<Global>>),
    /// Any exception, on its way to a handler further up.
    Cleanup,
}

/// The actions and types of one function, gathered as its landing pads are met.
#[derive(Default)]
pub(crate) struct Handlers {
    types: Vec<Option<Global>>,
    selectors: FxHashMap<Option<Global>, u32>,
    filters: Vec<u8>,
    actions: Vec<u8>,
    chains: FxHashMap<Vec<Clause>, u32>,
}

impl Handlers {
    /// What a landing pad is told when it has caught the type `ty`.
    pub fn selector(&mut self, ty: Option<Global>) -> u32 {
        *self.selectors.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() as u32
        })
    }

    /// The number by which a call site names the chain of actions that tries `clauses` in order.
    pub fn action(&mut self, clauses: Vec<Clause>) -> u32 {
        if clauses == [Clause::Cleanup] {
            return 0;
        }
        if let Some(&known) = self.chains.get(&clauses) {
            return known;
        }
        let action = self.actions.len() as u32 + 1;
        for (at, clause) in clauses.iter().enumerate() {
            let selector = match clause {
                &Clause::Catch(ty) => self.selector(ty).into(),
                Clause::Filter(types) => self.add_filter(types),
                Clause::Cleanup => 0,
            };
            self.actions.extend(Leb128::signed(selector).bytes());
            // The distance from this byte to the next action, or zero at the end.
            self.actions.push((at + 1 < clauses.len()).into());
        }
        *self.chains.entry(clauses).or_insert(action)
    }

    fn add_filter(&mut self, types: &[Option<Global>]) -> i64 {
        let selector = -1 - self.filters.len() as i64;
        for &ty in types {
            let entry = self.selector(ty);
            push_unsigned(&mut self.filters, entry as usize);
        }
        self.filters.push(0);
        selector
    }

    /// The table for a function of `length` bytes that makes `calls`.
    pub fn table(&self, calls: &[CallSite], length: usize) -> Chunk {
        let sites = call_site_table(calls, length);
        let mut body = vec![DW_EH_PE_uleb128.0];
        push_unsigned(&mut body, sites.len());
        body.extend(sites.iter().chain(&self.actions));

        // Landing pads are counted from the start of the function.
        let mut chunk = Chunk { bytes: vec![DW_EH_PE_omit.0], align: 1, relocations: Vec::new() };
        if self.types.is_empty() && self.filters.is_empty() {
            chunk.bytes.push(DW_EH_PE_omit.0);
        } else {
            chunk.bytes.push(INDIRECT_DISTANCE.0);
            push_unsigned(&mut chunk.bytes, body.len() + TYPE_SIZE * self.types.len());
        }
        chunk.bytes.extend(body);
        // Types are counted backwards from where the filters start.
        for ty in self.types.iter().rev() {
            chunk.relocations.extend(ty.map(|descriptor| Relocation {
                offset: chunk.bytes.len(),
                reference: Reference::IndirectDistance,
                symbol: Symbol::Global(descriptor),
                addend: 0,
            }));
            chunk.bytes.extend([0; TYPE_SIZE]);
        }
        chunk.bytes.extend(&self.filters);
        chunk
    }
}

/// A call that is missing from this table ends the program if it throws, so those without a landing pad are covered
/// too. One with a pad covers only its own last byte, since the pad expects the registers as they are at the call.
fn call_site_table(calls: &[CallSite], length: usize) -> Vec<u8> {
    let (mut table, mut covered, mut is_gap_needed) = (Vec::new(), 0, false);
    let mut cover = |start: usize, end: usize, (pad, action): (u32, u32)| {
        [start, end - start, pad as usize, action as usize]
            .into_iter()
            .for_each(|it| push_unsigned(&mut table, it));
    };
    for call in calls {
        let (end, Some(handler)) = (call.return_address as usize, call.handler) else {
            is_gap_needed = true;
            continue;
        };
        if std::mem::take(&mut is_gap_needed) {
            cover(covered, end - 1, (0, 0));
        }
        cover(end - 1, end, (handler.landing_pad, handler.action));
        covered = end;
    }
    cover(covered, length, (0, 0));
    table
}

fn push_unsigned(bytes: &mut Vec<u8>, number: usize) {
    bytes.extend(Leb128::unsigned(number as u64).bytes());
}
