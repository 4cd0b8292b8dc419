//! What must hold of any text, and what must hold besides of a generated module.

use std::fmt;

use midge_analysis::verify_module;
use midge_driver::{Optimizer, Options, PASSES, Pass, Pipeline};
use midge_interp::{Coverage, Limits, RefinementOptions, module_refines};
use midge_ir::Module;
use midge_transforms::profile::{self, Profile};
use midge_transforms::remark::Remarks;

use crate::{Choices, Features, Generated, generate};

/// How many inputs each visible function is run on.
const RUNS: u32 = 10;

/// How many steps a run may take, which is enough for several loops over arrays.
const FUEL: u64 = 12_000;

/// A fault in midge, or in the generator.
#[derive(Debug, thiserror::Error)]
#[error("{what}: {detail}")]
pub struct Failure {
    what: &'static str,
    detail: String,
}

fn failure<E: fmt::Display>(what: &'static str) -> impl FnOnce(E) -> Failure {
    move |error| Failure { what, detail: error.to_string() }
}

/// A generated module, and the passes to try on it. It prints as LLVM text that says how to repeat the run.
pub struct Case {
    /// The module.
    pub module: Generated,
    /// The names of the passes, or `None` for the default pipeline.
    passes: Option<String>,
    /// The same module without its debug info, if it has any.
    plain: Option<Generated>,
    /// Decides the inputs that the functions are run on, and whether and how the module has a profile.
    inputs: u64,
}

impl Case {
    /// A case with some of the `allowed` features.
    pub fn new(choices: Choices, allowed: Features) -> Self {
        Self::focused(choices, allowed, Features::empty())
    }

    /// A case with all the `required` features, and some of the `allowed` ones.
    pub fn focused(mut choices: Choices, allowed: Features, required: Features) -> Self {
        // Debug info doubles the cost of a case.
        let allowed = if choices.percent(30) { allowed } else { allowed - Features::DEBUG_INFO };
        let (features, inputs) = (allowed.subset(&mut choices) | required, choices.bits() as u64);
        let passes = choices.percent(40).then(|| {
            let names = (0..=choices.below(10)).map(|_| {
                let Pass { name, options, .. } = &PASSES[choices.below(PASSES.len())];
                match options.get(choices.below(options.len() + 1)) {
                    Some(&(end @ ("first" | "last"), _)) => format!("{name}<{end}={}>", choices.below(5)),
                    Some((option, _)) => format!("{name}<{option}>"),
                    None => name.to_string(),
                }
            });
            names.collect::<Vec<_>>().join(",")
        });
        let has_debug_info = features.contains(Features::DEBUG_INFO);
        let plain = has_debug_info.then(|| generate(&mut choices.clone(), features - Features::DEBUG_INFO));
        Self { module: generate(&mut choices, features), passes, plain, inputs }
    }

    /// The same module, to go through `passes`, which are written as for `--passes`.
    pub fn with_passes(self, passes: &str) -> Self {
        Self { passes: Some(passes.to_owned()), ..self }
    }

    /// Checks that the optimised module verifies after each pass, survives printing and reading, refines the
    /// original, and is the same code with or without debug info. Returns how many runs were conclusive.
    pub fn check(&self) -> Result<Coverage, Failure> {
        let original =
            read_valid(self.module.text.as_bytes()).map_err(failure("the generated module is not valid"))?;
        let printed = midge_llvm::to_string(&self.optimise(original.clone())?);
        // What is run is what a back end would get, so the printer is under test too.
        let optimised = read_back(&printed)?;
        if let Some(plain) = &self.plain {
            let plain =
                read_valid(plain.text.as_bytes()).map_err(failure("the generated module is not valid"))?;
            let plain = midge_llvm::to_string(&self.optimise(plain)?);
            same_lines(&code_of(&plain), &code_of(&printed))
                .map_err(failure("debug info changes the code"))?;
        }
        let options = RefinementOptions {
            runs: RUNS,
            seed: self.inputs,
            compare_internal_variables: false,
            limits: Limits { fuel: FUEL, ..RefinementOptions::default().limits },
        };
        module_refines(&original, &optimised, &options).map_err(failure("the module is miscompiled"))
    }

    /// Whether the module is given an invented profile first.
    fn has_profile(&self) -> bool {
        self.inputs.is_multiple_of(4)
    }

    fn optimise(&self, mut module: Module) -> Result<Module, Failure> {
        if self.has_profile() {
            let mut choices = Choices::from_seed(self.inputs);
            let bytes = profile::invent(&module, || {
                (choices.bits() as u64).unbounded_shr(choices.pick(&[0, 40, 50, 60, 64]))
            });
            Profile::read(&bytes)
                .map_err(failure("the profile is not valid"))?
                .apply(&mut module, &Remarks::default());
        }
        let pipeline = self.passes.as_deref().map(Pipeline::parse).transpose();
        optimise(module, pipeline.map_err(failure("the passes are not valid"))?.unwrap_or_default())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passes = self.passes.as_ref().map(|names| format!(" --passes {names}"));
        let profile =
            if self.has_profile() { ", after a profile that only the seed gives again" } else { "" };
        write!(f, "; midge opt --validate{}{profile}\n{}", passes.unwrap_or_default(), self.module.text)
    }
}

/// Checks that `text` is refused with an error that points into it, or else is optimised to a valid module.
pub fn check_any_text(text: &[u8]) -> Result<(), Failure> {
    match midge_llvm::read(text) {
        Err(error) if text.get(error.span.clone()).is_none() => {
            Err(failure("an error points outside the text")(error))
        }
        Ok(module) if verify_module(&module).is_ok() => {
            let printed = midge_llvm::to_string(&optimise(module, Pipeline::default())?);
            read_valid(printed.as_bytes()).map(drop).map_err(failure("the printed module is not valid"))
        }
        _ => Ok(()),
    }
}

/// As [`check_any_text`]. A valid module must also be optimised the same if the bodies that are not needed are left out,
/// and be written as bitcode that is valid, unless it is refused by name.
pub fn check_any_bitcode(bytes: &[u8]) -> Result<(), Failure> {
    check_any_text(bytes)?;
    let Ok(whole) = read_valid(bytes) else { return Ok(()) };
    let mut written = Vec::new();
    if midge_llvm::write_bitcode(&whole, &mut written).is_ok() {
        read_valid(&written).map_err(failure("the written module is not valid"))?;
    }
    let roots = |module: &Module| Optimizer::new(Options::default()).roots(module);
    let needed =
        midge_llvm::read_reachable(bytes, roots, |_, _| Ok(())).map_err(failure("a part is refused"))?;
    if needed.functions().count() == whole.functions().count() {
        return Ok(());
    }
    let printed = |module| optimise(module, Pipeline::default()).map(|module| midge_llvm::to_string(&module));
    same_lines(&printed(whole)?, &printed(needed)?).map_err(failure("leaving out bodies changes the result"))
}

/// Checks that `text`, if it is a valid module, is printed as one that prints the same again.
pub fn check_round_trip(text: &[u8]) -> Result<(), Failure> {
    read_valid(text).map_or(Ok(()), |module| read_back(&midge_llvm::to_string(&module)).map(drop))
}

fn read_valid(text: &[u8]) -> Result<Module, String> {
    let module = midge_llvm::read(text).map_err(|error| {
        let line = text.split(|&byte| byte == b'\n').nth(error.line_and_column(text).0 - 1);
        format!("{error}, in `{}`", String::from_utf8_lossy(line.unwrap_or_default()).trim())
    })?;
    verify_module(&module).map_err(|error| format!("{error}, in @{}", module.globals[error.global].name))?;
    Ok(module)
}

fn optimise(mut module: Module, pipeline: Pipeline) -> Result<Module, Failure> {
    let optimizer = Optimizer::new(Options { pipeline, verify_each: true, ..Options::default() });
    optimizer.optimize(&mut module).map_err(failure("the optimiser failed"))?;
    Ok(module)
}

/// The module that was printed as `printed`, which must be valid and print the same again.
fn read_back(printed: &str) -> Result<Module, Failure> {
    let module = read_valid(printed.as_bytes()).map_err(failure("the printed module is not valid"))?;
    same_lines(printed, &midge_llvm::to_string(&module))
        .map_err(failure("the module prints differently once read back"))?;
    Ok(module)
}

fn same_lines(first: &str, second: &str) -> Result<(), String> {
    if first == second {
        return Ok(());
    }
    let [first, second] = [first, second].map(|text| text.lines().chain(["the end"]));
    let (one, other) = first.zip(second).find(|(one, other)| one != other).unwrap_or_default();
    Err(format!("`{}` becomes `{}`", one.trim(), other.trim()))
}

/// A printed module without its metadata, attachments and debug records.
fn code_of(printed: &str) -> String {
    let code = printed.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with(['!', '#']));
    code.flat_map(|line| [line.split(" !").next().unwrap_or(line).trim_end_matches([',', ' ', '{']), "\n"])
        .collect()
}
