//! `midge opt`: read, optimise, write.

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use crate::failure::Failure;
use crate::input::Input;
use crate::inspect::{Inspection, Views};
use crate::output::{self, Outputs};
use crate::settings::Settings;
use crate::timing::step;

const EXAMPLES: &str = "\
Examples:
  clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm a.c -o a.ll
  midge opt a.ll -o b.ll                      Optimise
  midge opt a.bc -o b.bc                      The same, from bitcode to bitcode
  midge opt a.ll -o b.ll --remarks=inline     Say what was inlined, and why the rest was not
  midge opt a.ll -o b.ll --report a.html      Show each pass's work on a page
  midge opt a.ll --passes mem2reg,simplify    Run two passes, and print the result
  midge opt -S -passes='default<Os>' a.ll     Take the place of LLVM's opt, whose options may have one dash";

/// The command line of `midge opt`.
#[derive(clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub struct Arguments {
    /// The module to read, as text or bitcode, or - for standard input
    #[arg(default_value = "-", value_name = "IN")]
    input: PathBuf,
    /// Where to write the result, or - for standard output
    #[arg(short, long, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// The form of the result [default: bitcode if OUT ends in .bc, and else text]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// The same as --emit text
    #[arg(short = 'S', conflicts_with = "emit")]
    text: bool,
    /// Write no module
    #[arg(long)]
    disable_output: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    views: Views,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    Text,
    Bitcode,
}

impl Arguments {
    /// The form that the result is written in, if it is written.
    fn form(&self) -> Result<Option<Form>, Failure> {
        let is_named_bitcode =
            !self.text && self.output.extension().is_some_and(|extension| extension == "bc");
        match self.emit.unwrap_or(if is_named_bitcode { Form::Bitcode } else { Form::Text }) {
            _ if self.disable_output => Ok(None),
            Form::Bitcode if output::is_terminal(&self.output) => {
                Err(Failure::usage(format_args!("bitcode is not written to a terminal; name a file with -o")))
            }
            form => Ok(Some(form)),
        }
    }
}

/// Gives each option among `words` the dashes that midge's has. LLVM's `opt` takes any option with one or with two.
pub fn respell(words: &mut [OsString]) {
    for word in words.iter_mut().take_while(|word| *word != "--") {
        let Some(option) = word.to_str().and_then(|word| word.strip_prefix("--").or(word.strip_prefix('-')))
        else {
            continue;
        };
        let name = option.split('=').next().unwrap_or(option);
        // A letter may have its value attached, as in `-O2`, `-j4` and `-oout.ll`.
        let is_short = name.len() <= 1
            || name.starts_with('O')
            || name.starts_with('o') && name.contains(['.', '/'])
            || name.strip_prefix('j').is_some_and(|count| count.parse::<u64>().is_ok());
        *word = format!("{}{option}", if is_short { "-" } else { "--" }).into();
    }
}

/// Runs the command.
pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { input, output, settings, views, .. } = arguments;
    let form = arguments.form()?;
    settings.check_outputs(&[input], form.map(|_| ("-o", &**output)), &views.outputs())?;
    let mut outputs = Outputs::default();
    let inspection = Inspection::start(views);
    // The process is about to end, so nothing large is freed.
    let mut input = ManuallyDrop::new(step("load", || Input::load(input, settings.jobs))?);
    let result = settings.optimise(&mut input, inspection.observers(), &mut outputs, |module, outputs| {
        inspection.check_names()?;
        step("print", || match form {
            Some(Form::Text) => outputs.write(output, |out| midge_llvm::print(module, out)),
            Some(Form::Bitcode) => outputs.write(output, |out| midge_llvm::write_bitcode(module, out)),
            None => Ok(()),
        })
    });
    inspection.print_dumps();
    inspection.finish(&input.name, &result?.statistics, &mut outputs)?;
    outputs.commit()
}
