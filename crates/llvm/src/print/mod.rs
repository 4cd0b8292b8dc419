//! Printing a module.
//!
//! A survey first numbers the metadata that is in use. After that nothing that one function
//! prints depends on another: a call's attributes are written in place, and intrinsics are declared at the end.
//! So batches are formatted in parallel, and each is written as soon as those before it have been.

mod attributes;
mod calls;
mod constants;
mod descriptions;
mod function;
mod globals;
mod in_order;
mod instructions;
mod listing;
mod metadata;
mod names;
mod printer;
mod records;

use std::io::{self, Write};
use std::iter::once;
use std::ops::Range;

use midge_ir::{Function, Module, Type};

use self::attributes::Groups;
use self::in_order::InOrder;
pub use self::listing::Listing;
use self::names::Names;
use self::printer::{Declarations, Printer};
use crate::lower::{Contents, LocalNodes, Survey, UNUSED, node_runs};
use crate::parallel;

/// Writes `module` as LLVM 22 text.
pub fn print(module: &Module, out: &mut (impl Write + Send)) -> io::Result<()> {
    print_module(module, out)
}

/// `module` as LLVM 22 text.
pub fn to_string(module: &Module) -> String {
    let mut text = Vec::new();
    print_module(module, &mut text).expect("a vector takes any bytes");
    into_string(text)
}

/// The definition of `function`, which need not be in [`Module::bodies`].
///
/// This is for people to read: metadata has the numbers of its handles, and nothing is declared.
pub fn function_to_string(module: &Module, function: &Function) -> String {
    let mut printer = Printer::new(module);
    let mut nodes = LocalNodes::find(function, |_| {});
    nodes.first = module.metadata.listed_count() as u32;
    printer.definition(function, &nodes, &mut Names::default());
    into_string(printer.out)
}

/// `ty` as LLVM spells it.
pub fn type_to_string(module: &Module, ty: Type) -> String {
    let mut printer = Printer::new(module);
    printer.ty(ty);
    into_string(printer.out)
}

fn into_string(text: Vec<u8>) -> String {
    String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// A run of the output that one thread formats.
enum Batch {
    /// The target, the types and the comdats.
    Prelude,
    /// Positions in the list of globals to print.
    Globals(Range<usize>),
    /// The attribute groups and the named metadata.
    NamedLists,
    /// Handles of listed nodes.
    Nodes(Range<usize>),
}

fn print_module(module: &Module, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let contents = Contents::new(module.into());
    let survey = Survey::new(module.into(), &contents.globals, &contents.global_runs, contents.threads);
    let job =
        Job { module, contents: &contents, survey: &survey, groups: Groups::new(module, &contents.globals) };

    let globals = contents.global_runs.iter().cloned().map(Batch::Globals);
    let batches: Vec<_> = once(Batch::Prelude).chain(globals).collect();
    let declarations = job.write(&batches, out)?;
    let mut text = if declarations.is_empty() { Vec::new() } else { b"\n".to_vec() };
    text.extend(declarations.values().flatten());
    out.write_all(&text)?;
    let batches: Vec<_> =
        once(Batch::NamedLists).chain(node_runs(&survey.numbers).into_iter().map(Batch::Nodes)).collect();
    // Metadata may name an intrinsic that nothing calls.
    let mut late = job.write(&batches, out)?.into_iter().filter(|(name, _)| !declarations.contains_key(name));
    late.try_for_each(|(_, line)| out.write_all(&line))
}

/// What all batches of one module share.
struct Job<'a> {
    module: &'a Module,
    contents: &'a Contents,
    survey: &'a Survey,
    groups: Groups<'a>,
}

impl Job<'_> {
    /// Writes `batches` in order, and returns the declarations that they need.
    fn write(&self, batches: &[Batch], out: &mut (dyn Write + Send)) -> io::Result<Declarations> {
        let new_state = || {
            (
                Printer {
                    node_numbers: &self.survey.numbers,
                    groups: Some(&self.groups),
                    ..Printer::new(self.module)
                },
                Names::default(),
            )
        };
        let (out, batches) = (InOrder::new(out), Vec::from_iter(batches.iter().enumerate()));
        let needed =
            parallel::map(self.contents.threads, &batches, new_state, |(printer, names), &(at, batch)| {
                self.format(printer, names, batch);
                out.put(at, &mut printer.out);
                std::mem::take(&mut printer.declarations)
            });
        out.finish().map(|()| needed.into_iter().flatten().collect())
    }

    fn format(&self, printer: &mut Printer<'_>, names: &mut Names, batch: &Batch) {
        let _span = tracing::trace_span!("task", name = "format").entered();
        match batch {
            Batch::Prelude => printer.prelude(&self.contents.globals),
            Batch::Globals(run) => run.clone().for_each(|at| self.global(printer, names, at)),
            Batch::NamedLists => printer.attribute_groups().named_lists(),
            Batch::Nodes(run) => run
                .clone()
                .filter(|&at| self.survey.numbers[at] != UNUSED)
                .for_each(|at| printer.listed_node(at)),
        }
    }

    fn global(&self, printer: &mut Printer<'_>, names: &mut Names, at: usize) {
        let (module, global) = (self.module, self.contents.globals[at]);
        // Declarations stand together, as do variables. Each definition stands alone.
        let group =
            |global| module.body(global).is_none().then(|| module.globals[global].signature().is_some());
        if at == 0 || group(global).is_none() || group(global) != group(self.contents.globals[at - 1]) {
            printer.put("\n");
        }
        match module.body(global) {
            Some(function) => printer.definition(function, &self.survey.local_nodes[at], names),
            None => printer.global(&module.globals[global]),
        }
    }
}
