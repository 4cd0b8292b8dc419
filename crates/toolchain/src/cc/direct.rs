//! The usual case: clang's front end runs once for each source, and all the rest happens in this process.
//!
//! ```text
//!   source ─ clang's front end ─ pipe ─ midge ─ back end ─ object
//! ```
//!
//! A source that turns out to need more, such as one with coroutines or one about which the back end has something to
//! say, is compiled again [by clang's plan](super::planned).

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use midge_driver::{Backend, Level};

use super::arguments::{Argument, Role};
use super::clang::{Clang, Driver, Ending, cannot_run, input_from};
use super::job::NO_PASSES;
use super::options::{Language, Purpose};
use super::planned::Attempt;
use super::{Error, Outcome, Result, Session, Unit, instrumentation, remove_stale};

/// Whether LLVM's library is worth loading while clang parses `source`. A short one without loops may well be a probe.
fn is_likely_to_need_llvm(source: &Path) -> bool {
    const LONGEST_PROBE: u64 = 8 << 10;
    let has_loop =
        |text: String| ["for (", "for(", "while (", "while("].iter().any(|start| text.contains(start));
    source.metadata().is_ok_and(|found| {
        found.is_file()
            && (found.len() >= LONGEST_PROBE || std::fs::read_to_string(source).is_ok_and(has_loop))
    })
}

impl Session<'_> {
    /// Compiles each source, and links if that is asked for.
    pub(super) fn run_directly(&mut self, driver: Driver) -> Result<Outcome> {
        let (arguments, mut objects) = (self.arguments, Vec::new());
        for (number, source) in arguments.sources().enumerate() {
            let name = Path::new(source.head()).file_name().unwrap_or_default();
            objects.push(match arguments.output() {
                _ if arguments.links() => {
                    self.temporary(Path::new(name).with_extension(format!("{number}.o")))?
                }
                Some(output) => output.into(),
                None => Path::new(name).with_extension("o"),
            });
        }
        self.check_outputs(&objects)?;
        let mut first_code = None;
        for (source, object) in arguments.sources().zip(&objects) {
            if let Err(error) = self.compile_source(driver, source, object) {
                first_code.get_or_insert(self.host.report(error));
                remove_stale(object);
            }
        }
        if first_code.is_some() || !arguments.links() {
            return Ok(Outcome::Ended(first_code.unwrap_or(0)));
        }
        let (mut words, mut objects) = (vec!["-Qunused-arguments".into()], objects.into_iter());
        for argument in arguments.0.iter().filter(|argument| argument.role != Role::LanguageName) {
            match argument.is_source() {
                true => words.extend(objects.next().map(PathBuf::into_os_string)),
                false => words.extend_from_slice(&argument.words),
            }
        }
        self.link(Clang { driver, words })
    }

    fn check_outputs(&self, objects: &[PathBuf]) -> Result<()> {
        let inputs = self.arguments.0.iter().filter(|argument| matches!(argument.role, Role::Input(..)));
        let inputs: Vec<_> =
            inputs.map(|input| Path::new(input.head())).filter(|&path| path != "-").collect();
        let program = self.arguments.links().then(|| self.arguments.output().unwrap_or("a.out".as_ref()));
        let lists: Vec<_> = objects.iter().filter_map(|object| self.dependency_file(object)).collect();
        let outputs = objects.iter().map(PathBuf::as_path).chain(program).map(|path| ("-o", path));
        self.host
            .check_outputs(&inputs, &Vec::from_iter(outputs.chain(lists.iter().map(|path| ("-MF", &**path)))))
    }

    /// The file that lists what `object` depends on, if one is asked for.
    fn dependency_file(&self, object: &Path) -> Option<PathBuf> {
        let named = self.arguments.value("-MF").map(PathBuf::from);
        self.arguments.has("-MD -MMD").then(|| named.unwrap_or_else(|| object.with_extension("d")))
    }

    /// The arguments that compile `source` alone, without an output. What clang would work out from that is spelt out.
    fn words_for(&self, source: &Argument, object: &Path) -> Vec<OsString> {
        let (arguments, mut words) = (self.arguments, Vec::new());
        for argument in &arguments.0 {
            match argument.role {
                Role::Option(Purpose::Usual) => words.extend_from_slice(&argument.words),
                // clang warns that these are unused.
                Role::Option(_) | Role::Input(Language::Linked, _) if !arguments.links() => {
                    words.extend_from_slice(&argument.words)
                }
                _ => {}
            }
        }
        if arguments.links() {
            words.extend(["-c", "-Qunused-arguments"].map(Into::into));
        }
        if let Some(file) = self.dependency_file(object) {
            words.extend(["-MF".into(), file.into()]);
            words.extend(
                (!arguments.has("-MT* -MQ*")).then(|| ["-MQ".into(), object.into()]).into_iter().flatten(),
            );
        }
        if let Role::Input(_, Some(language)) = &source.role {
            words.extend(["-x".into(), language.into()]);
        }
        words.push(source.head().into());
        words
    }

    fn compile_source(&mut self, driver: Driver, source: &Argument, object: &Path) -> Result<()> {
        let (arguments, mut words) = (self.arguments, self.words_for(source, object));
        let bitcode = self.run_front_end(driver, &words, source.head().as_ref())?;
        let (compiled, attempt) = if instrumentation::is_lowered_by_passes(&bitcode) {
            (None, Attempt::Parsed)
        } else if arguments.wants_lto() {
            (Some(bitcode), Attempt::Parsed)
        } else {
            let (name, level) = (format!("the IR of {}", source.head().display()), arguments.level());
            let unit = Unit { name, bitcode, level: level.unwrap_or(Level::O0), is_repeat: false };
            let compiled = self.compile_here(unit, |options| {
                options.relocation = arguments.relocation();
                options.object.function_sections = arguments.has_function_sections();
                options.object.data_sections = arguments.has_data_sections();
            });
            (compiled?, Attempt::Optimised)
        };
        match compiled {
            Some(bytes) => self.host.write(object, &bytes),
            None => {
                words.extend(["-o".into(), object.into()]);
                self.compile_again(Clang { driver, words }, attempt)
            }
        }
    }

    /// The bitcode that the front end makes of `source`, with no pass run.
    fn run_front_end(&mut self, driver: Driver, words: &[OsString], source: &Path) -> Result<Vec<u8>> {
        let wants_lto = self.arguments.wants_lto();
        // Unlike the driver's `-emit-llvm`, these do not ask for the order of each value's uses.
        let emit: &[&str] = if wants_lto { &["-flto=full"] } else { &["-Xclang", "-emit-llvm-bc"] };
        let mut command = Clang { driver, words: self.front_end_words() }.command(&[]);
        command.args(words).args(emit).args(["-Xclang", NO_PASSES, "-o", "-"]);
        command.stdin(input_from(self.standard_input_for(source)?.as_deref())?).stdout(Stdio::piped());
        let child = command.spawn().map_err(|error| cannot_run(&command, error))?;
        if !wants_lto
            && self.backend.map_or_else(|| is_likely_to_need_llvm(source), |backend| backend == Backend::Llvm)
        {
            // This takes about as long as clang does to start. A failure is met again if the library is needed.
            let _ = self.llvm.load();
        }
        let output =
            child.wait_with_output().map_err(|error| Error::io("wait for", command.get_program(), &error))?;
        Ending::of(&command, output)?.heed()
    }
}
