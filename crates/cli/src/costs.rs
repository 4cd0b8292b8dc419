//! `midge costs`: what each statement of a function adds to the cost of inlining it.
//!
//! Callers weigh a function as the early phase leaves it, so that is what is listed.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use midge_driver::{Journal, Observer, Phase, Visit};
use midge_ir::{Function, Module};
use midge_llvm::Listing;
use midge_transforms::inline::{CostModel, Summary};
use midge_transforms::{Context, edit};

use crate::choice;
use crate::diagnostic::printable;
use crate::failure::Failure;
use crate::input::Input;
use crate::output::Outputs;
use crate::settings::Settings;

/// The command line of `midge costs`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  midge costs program.ll parse_header")]
pub struct Arguments {
    /// The module to read, or - for standard input
    #[arg(value_name = "IN.ll")]
    input: PathBuf,
    /// The function's symbol, or its name in the source
    function: String,
    #[command(flatten)]
    settings: Settings,
}

/// Keeps a copy of each function with some name, as its callers saw it.
struct Catcher {
    name: String,
    caught: Journal<Function>,
}

impl Observer for Catcher {
    fn phase_ends(&self, Visit { module, function, phase }: Visit) {
        if phase == Phase::Early && choice::is_called(module, function, &self.name) {
            self.caught.push(function.global(), function.clone());
        }
    }
}

/// Runs the command.
pub fn run(Arguments { input, function: name, settings }: &Arguments) -> Result<(), Failure> {
    let (stdout, mut outputs) = (Path::new("-"), Outputs::default());
    settings.check_outputs(&[input], Some(("the listing", stdout)), &[])?;
    let mut input = Input::load(input, settings.jobs)?;
    let catcher = Arc::new(Catcher { name: name.clone(), caught: Journal::default() });
    let list_all = |module: &mut Module, outputs: &mut Outputs| {
        let mut functions = catcher.caught.take();
        if functions.is_empty() {
            // With `--passes none` there is no early phase.
            functions
                .extend(module.functions().filter(|body| choice::is_called(module, body, name)).cloned());
        }
        if functions.is_empty() {
            return Err(choice::missing(name));
        }
        outputs.write(stdout, |out| functions.into_iter().try_for_each(|body| list(module, body, out)))
    };
    settings.optimise(&mut input, vec![catcher.clone()], &mut outputs, list_all)?;
    outputs.commit()
}

fn list(module: &Module, mut function: Function, out: &mut impl Write) -> io::Result<()> {
    let (model, mut context) = (CostModel::DEFAULT, Context::new(module));
    edit::compact(&mut function, &mut context.analyses);
    let (summary, listing) = (Summary::new(&function, &mut context), Listing::new(module, &function));
    writeln!(out, " cost   line  @{}", module.globals[function.global()].name)?;
    for block in function.blocks() {
        write!(out, "{:14}{}:", "", &listing.blocks[block][1..])?;
        if summary.leads_only_to_throw(block) {
            write!(out, "  ; an error path, whose costs are divided by {}", model.throw_discount)?;
        }
        writeln!(out)?;
        for inst in function.insts(block) {
            let line = function.notes(inst).location.map(|at| function.locations[at].line.to_string());
            let text: Vec<_> =
                listing.insts[inst].lines().map(|line| printable(line.trim().as_bytes())).collect();
            let cost = model.statement_cost(module, &function, inst);
            writeln!(out, "{cost:5} {:>6}    {}", line.unwrap_or_default(), text.join(" "))?;
        }
    }
    let total = if summary.cost == u32::MAX {
        format!(">{}", model.only_call_threshold)
    } else {
        summary.cost.to_string()
    };
    writeln!(
        out,
        "{total:>5} in all. The threshold is {}, or {} with a hint, {} on a cold path and {} for an only call.",
        model.threshold, model.hinted_threshold, model.cold_threshold, model.only_call_threshold
    )
}
