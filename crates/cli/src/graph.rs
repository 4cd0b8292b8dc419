//! `midge graph`: a module's graphs in Graphviz's language.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use midge_analysis::{CallGraph, Dominators};
use midge_ir::{Block, Function, Module, Op, Signedness, Value};
use midge_llvm::Listing;
use midge_transforms::prove::{self, Inequality};
use midge_transforms::{Context, edit};

use crate::diagnostic::printable;
use crate::failure::Failure;
use crate::input::Input;
use crate::{choice, output};

const EXAMPLES: &str = "\
Examples:
  midge graph calls program.ll | dot -Tsvg -o calls.svg
  midge opt program.ll | midge graph cfg - main | dot -Tsvg -o main.svg";

/// The command line of `midge graph`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The graph to draw
    kind: Kind,
    /// The module, which is drawn as it is, or - for standard input
    #[arg(value_name = "IN.ll")]
    input: PathBuf,
    /// The symbol or source name of the function to draw [default: all]
    function: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// The blocks with their instructions, and the edges between them
    Cfg,
    /// The dominator tree
    Dominators,
    /// The direct calls that the functions make
    Calls,
    /// The relations between integers that the prover finds
    Inequalities,
}

/// Runs the command.
pub fn run(Arguments { kind, input, function: name }: &Arguments) -> Result<(), Failure> {
    let module = &Input::load(input, None)?.read()?;
    let is_chosen =
        |function: &&Function| name.as_ref().is_none_or(|name| choice::is_called(module, function, name));
    let functions: Vec<_> = module.functions().filter(is_chosen).collect();
    if let (Some(name), []) = (name, &functions[..]) {
        return Err(choice::missing(name));
    }
    output::write(Path::new("-"), |out| {
        let mut graph = |title: &str, draw: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            writeln!(out, "digraph {} {{\n  node [shape=box, fontname=monospace]", quoted(title))?;
            draw(out)?;
            writeln!(out, "}}")
        };
        let draw = match kind {
            Kind::Calls => return graph("calls", &|out| calls(module, &functions, out)),
            Kind::Cfg => control_flow,
            Kind::Dominators => dominators,
            Kind::Inequalities => inequalities,
        };
        functions.iter().try_for_each(|function| {
            graph(&module.globals[function.global()].name.to_string(), &|out| draw(module, function, out))
        })
    })
}

/// `text` as a string of Graphviz's that shows just that, with each line set to the left.
fn quoted(text: &str) -> String {
    let escape = |line: &str| {
        printable(line.as_bytes()).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    let end = if text.contains('\n') { r"\l" } else { "" };
    format!("\"{}\"", text.lines().map(|line| escape(line) + end).collect::<String>())
}

fn control_flow(module: &Module, function: &Function, out: &mut dyn Write) -> io::Result<()> {
    let listing = Listing::new(module, function);
    for block in function.blocks() {
        let insts: String =
            function.insts(block).map(|inst| format!("  {}\n", listing.insts[inst])).collect();
        writeln!(out, "  {block} [label={}]", quoted(&format!("{}:\n{insts}", &listing.blocks[block][1..])))?;
        for (index, to) in function.successors(block).enumerate() {
            writeln!(out, "  {block} -> {to} [label={}]", quoted(&edge_label(function, block, index)))?;
        }
    }
    Ok(())
}

/// When edge number `index` out of `block` is taken.
fn edge_label(function: &Function, block: Block, index: usize) -> String {
    match (*function.op(function.terminator(block)), index) {
        (Op::Branch { .. }, _) => (index == 0).to_string(),
        (Op::Switch { .. }, 0) => "default".into(),
        (Op::Switch { cases, .. }, _) => {
            let case = function.as_int(function.list(cases)[index - 1]);
            case.map(|case| case.to_big(Signedness::Signed).to_string()).unwrap_or_default()
        }
        (Op::Call { kind: midge_ir::CallKind::Invoke, .. }, 1) => "unwind".into(),
        _ => String::new(),
    }
}

fn dominators(module: &Module, function: &Function, out: &mut dyn Write) -> io::Result<()> {
    let (listing, tree) = (Listing::new(module, function), Dominators::new(function));
    for &block in tree.preorder() {
        writeln!(out, "  {block} [label={}]", quoted(&listing.blocks[block]))?;
        tree.children(block).try_for_each(|child| writeln!(out, "  {block} -> {child}"))?;
    }
    Ok(())
}

fn calls(module: &Module, callers: &[&Function], out: &mut dyn Write) -> io::Result<()> {
    let (graph, mut shown) = (CallGraph::new(module), BTreeSet::new());
    for caller in callers.iter().map(|function| function.global()) {
        let callees = graph.callees(caller).iter().copied();
        shown.insert(caller);
        for callee in callees.filter(|&callee| !module.globals[callee].name.bytes().starts_with(b"llvm.")) {
            shown.insert(callee);
            writeln!(out, "  {caller} -> {callee}")?;
        }
    }
    shown.into_iter().try_for_each(|global| {
        let style = if module.body(global).is_some() { "solid" } else { "dashed" };
        writeln!(
            out,
            "  {global} [label={}, style={style}]",
            quoted(&module.globals[global].name.to_string())
        )
    })
}

/// An arrow runs from the lesser side to the greater. A longer sum is a node of its own between its values.
fn inequalities(module: &Module, function: &Function, out: &mut dyn Write) -> io::Result<()> {
    let (mut function, mut context) = (function.clone(), Context::new(module));
    let listing = Listing::new(module, &function);
    edit::prune_unreachable(&mut function, &mut context.analyses);
    let mut shown = BTreeSet::<Value>::new();
    for (number, (block, inequality)) in
        prove::findings(&function, &mut context).inequalities.iter().enumerate()
    {
        let label = quoted(&format!("{}\nin {}", spell(inequality, &listing), listing.blocks[*block]));
        shown.extend(inequality.terms.iter().map(|&(value, ..)| value));
        if let [(lesser, _, -1), (greater, _, 1)] | [(greater, _, 1), (lesser, _, -1)] = inequality.terms[..]
        {
            writeln!(out, "  {lesser} -> {greater} [label={label}]")?;
            continue;
        }
        writeln!(out, "  sum{number} [label={label}, shape=plain]")?;
        inequality.terms.iter().try_for_each(|&(value, _, coefficient)| match coefficient {
            ..0 => writeln!(out, "  {value} -> sum{number}"),
            _ => writeln!(out, "  sum{number} -> {value}"),
        })?;
    }
    shown
        .into_iter()
        .try_for_each(|value| writeln!(out, "  {value} [label={}]", quoted(&listing.values[value])))
}

/// As `a + 1 ≤ b`, with no negative term on either side.
fn spell(Inequality { terms, constant }: &Inequality, listing: &Listing) -> String {
    let side = |sign: i32| {
        let own = terms.iter().filter(|&&(_, _, coefficient)| coefficient.signum() == sign);
        let mut parts: Vec<_> = own
            .map(|&(value, signedness, coefficient)| {
                let factor = Some(coefficient.unsigned_abs()).filter(|&factor| factor != 1);
                let (factor, name) = (factor.map(|factor| format!("{factor} × ")), &listing.values[value]);
                let name =
                    if signedness == Signedness::Signed { format!("signed({name})") } else { name.clone() };
                factor.unwrap_or_default() + &name
            })
            .collect();
        if constant.signum() == sign.into() {
            parts.push(constant.unsigned_abs().to_string());
        }
        if parts.is_empty() { "0".into() } else { parts.join(" + ") }
    };
    format!("{} ≤ {}", side(-1), side(1))
}
