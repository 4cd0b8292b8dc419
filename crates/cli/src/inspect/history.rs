//! What the chosen functions looked like after each pass, as the data of a report.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, OnceLock, PoisonError};

use midge_driver::{Observer, PassRun, Visit};
use midge_ir::{Facts, Function, Global, Module, Signedness, Type};
use midge_llvm::Listing;
use midge_transforms::remark::source_name;
use midge_transforms::{Changed, Context, edit, prove};
use serde_json::{Value as Json, json};

use super::identities::Identities;
use crate::{choice, remarks};

/// How many exported functions are shown if none is chosen.
const DEFAULT_COUNT: usize = 8;

/// An observer that keeps each version of some functions.
pub struct History {
    names: Vec<String>,
    defaults: OnceLock<Vec<Global>>,
    functions: Mutex<BTreeMap<Global, Record>>,
}

#[derive(Default)]
struct Record {
    name: String,
    identities: Identities,
    steps: Vec<Json>,
    remarks: Vec<Json>,
    /// The same remarks, by which those that a later pass repeats are left out.
    known_remarks: HashSet<Json>,
}

impl History {
    /// A history of the functions with these `names`, or if there are none, of `main` and the first exported ones.
    pub fn new(names: Vec<String>) -> Self {
        Self { names, defaults: OnceLock::new(), functions: Mutex::default() }
    }

    /// Each function with its versions and remarks, in the module's order.
    pub fn take(&self) -> Json {
        let functions = std::mem::take(&mut *self.functions.lock().unwrap_or_else(PoisonError::into_inner));
        let one =
            |Record { name, steps, remarks, .. }| json!({ "name": name, "steps": steps, "remarks": remarks });
        functions.into_values().map(one).collect()
    }

    fn is_chosen(&self, Visit { module, function, .. }: Visit) -> bool {
        match &self.names[..] {
            [] => self.defaults.get_or_init(|| first_exported(module)).contains(&function.global()),
            names => names.iter().any(|name| choice::is_called(module, function, name)),
        }
    }

    fn update(&self, visit: Visit, edit: impl FnOnce(&mut Record)) {
        if self.is_chosen(visit) {
            let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
            edit(functions.entry(visit.function.global()).or_default());
        }
    }
}

fn first_exported(module: &Module) -> Vec<Global> {
    let defined =
        module.globals.iter().filter(|(_, data)| data.signature().is_some() && !data.is_declaration());
    let mut defined: Vec<_> = defined.collect();
    defined.sort_by_key(|(_, data)| (data.name.bytes() != b"main", data.linkage.is_discardable()));
    defined.into_iter().take(DEFAULT_COUNT).map(|(global, _)| global).collect()
}

impl Observer for History {
    fn wants_remarks(&self, visit: Visit, _: &str) -> bool {
        self.is_chosen(visit)
    }

    fn phase_starts(&self, visit: Visit) {
        self.update(visit, |record| {
            if record.steps.is_empty() {
                record.name = source_name(visit.module, visit.function);
                record.add_step(visit, "input");
            }
        });
    }

    fn pass_ran(&self, visit: Visit, PassRun { pass, changed, remarks }: PassRun) {
        self.update(visit, |record| {
            if changed == Changed::Yes {
                record.add_step(visit, pass);
            }
            for remark in remarks.iter().map(|remark| remarks::to_json(visit.module, remark)) {
                if record.known_remarks.insert(remark.clone()) {
                    record.remarks.push(remark);
                }
            }
        });
    }

    fn phase_ends(&self, visit: Visit) {
        self.update(visit, |record| record.identities.follow_renumbering(visit.function));
    }
}

impl Record {
    fn add_step(&mut self, Visit { module, function, phase }: Visit, pass: &str) {
        let (function, order) = &self.identities.name(function);
        let listing = Listing::new(module, function);
        let block = |&block| {
            json!({
                "name": listing.blocks[block],
                "insts": function.insts(block).map(|inst| &*listing.insts[inst]).collect::<Json>(),
                "successors": function.successors(block).map(|to| &*listing.blocks[to]).collect::<Json>(),
            })
        };
        let param = |&param| {
            format!("{} {}", midge_llvm::type_to_string(module, function.ty(param)), listing.values[param])
        };
        self.steps.push(json!({
            "pass": pass,
            "phase": phase.to_string(),
            "params": function.params().iter().map(param).collect::<Json>(),
            "blocks": order.iter().map(block).collect::<Json>(),
            "facts": facts(module, function.clone(), &listing),
        }));
    }
}

/// What the prover knows of each value, by its name.
fn facts(module: &Module, mut function: Function, listing: &Listing) -> Json {
    let mut context = Context::new(module);
    edit::prune_unreachable(&mut function, &mut context.analyses);
    let found = prove::findings(&function, &mut context).facts.into_iter();
    found.map(|(value, facts)| (&*listing.values[value], in_words(facts, function.ty(value)))).collect()
}

fn in_words(facts: Facts, ty: Type) -> String {
    if let Some(bits) = facts.as_constant() {
        return format!("always {bits}");
    }
    let range = |signedness| {
        Some(facts.bounds(signedness)).filter(|&range| range != Facts::limits(facts.width(), signedness))
    };
    let narrowest = [Signedness::Unsigned, Signedness::Signed].into_iter().filter_map(range);
    let (count, residue) = facts.congruence();
    let parts = [
        match narrowest.min_by_key(|(least, greatest)| greatest - least) {
            _ if ty.is_pointer() => (!facts.contains(0)).then(|| "not null".into()),
            Some((least, greatest)) => Some(format!("from {least} to {greatest}")),
            None => Some(facts.stretch())
                .filter(|&(first, last)| first > last)
                .map(|(first, last)| format!("not from {} to {}", last + 1, first - 1)),
        },
        (count > 0).then(|| format!("{residue} modulo {}", 1u128 << count)),
        (facts.zeros() != 0).then(|| format!("bits {:#x} are clear", facts.zeros())),
        (facts.ones() != 0).then(|| format!("bits {:#x} are set", facts.ones())),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
