//! One command of clang's plan, and the ways to derive another from it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};

use super::clang::{Ending, Messages, input_from};
use super::{Error, Result};

/// The actions of `clang -cc1` that go through LLVM's optimiser.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// The option of `clang -cc1` that skips LLVM's optimiser.
pub const NO_PASSES: &str = "-disable-llvm-passes";

/// The options that name a file for the front end to write.
pub const FRONT_END_FILES: &[&str] = &[
    "-dependency-file",
    "-dependency-dot",
    "-serialize-diagnostic-file",
    "-diagnostic-log-file",
    "-header-include-file",
    "-fmodule-output=",
    "-stats-file=",
    "-ftime-trace=",
];

/// The options that name a file for the back end to write.
pub const BACK_END_FILES: &[&str] = &["-o", "-split-dwarf-output", "-stack-usage-file", "-opt-record-file"];

/// The options by which the front end adds to the module what must not be added twice.
pub const ADDITIONS: &[&str] = &["-mlink-bitcode-file", "-mlink-builtin-bitcode", "-fembed-offload-object="];

/// A program and its arguments.
///
/// Where a method takes an option that has a value, the value is the rest of the word if the option ends in `=`, and
/// else the next word.
#[derive(Clone, PartialEq, Debug)]
pub struct Job(pub Vec<OsString>);

impl Job {
    /// Whether it makes code with LLVM's optimiser.
    pub fn makes_code(&self) -> bool {
        self.0.get(1).is_some_and(|word| word == "-cc1")
            && !self.mentions(NO_PASSES.as_ref())
            && self.action_position().is_some()
            && self.source_position().is_some()
    }

    /// Whether what it makes is IR.
    pub fn emits_ir(&self) -> bool {
        self.mentions("-emit-llvm".as_ref()) || self.mentions("-emit-llvm-bc".as_ref())
    }

    /// Whether it is a link with link-time optimisation.
    pub fn links_with_lto(&self) -> bool {
        self.has_prefix("-plugin-opt=") || Path::new(&self.0[0]).ends_with("ld.lld")
    }

    fn action_position(&self) -> Option<usize> {
        self.0.iter().position(|word| CODE_ACTIONS.iter().any(|action| word == action))
    }

    /// The source follows `-x` and its language.
    fn source_position(&self) -> Option<usize> {
        self.0.iter().rposition(|word| word == "-x").map(|at| at + 2).filter(|&at| at < self.0.len())
    }

    /// The file that it makes code of.
    pub fn source(&self) -> &OsStr {
        &self.0[self.source_position().expect("the job makes code")]
    }

    /// Whether its source is IR.
    pub fn reads_ir(&self) -> bool {
        self.value("-x").is_some_and(|language| language == "ir")
    }

    /// Whether `word` is one of its words.
    pub fn mentions(&self, word: &OsStr) -> bool {
        self.0.iter().any(|own| own == word)
    }

    /// Whether any of its words starts with `prefix`.
    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.0.iter().any(|word| word.as_encoded_bytes().starts_with(prefix.as_bytes()))
    }

    /// The last value of `option`.
    pub fn value(&self, option: &str) -> Option<&OsStr> {
        use std::os::unix::ffi::OsStrExt;
        if option.ends_with('=') {
            self.0
                .iter()
                .rev()
                .find_map(|word| word.as_bytes().strip_prefix(option.as_bytes()))
                .map(OsStr::from_bytes)
        } else {
            self.0.windows(2).rfind(|pair| pair[0] == option).map(|pair| &*pair[1])
        }
    }

    /// The main file that it writes.
    pub fn output(&self) -> Option<&OsStr> {
        self.value("-o")
    }

    /// All the files that it writes, each after its option.
    pub fn outputs(&self) -> impl Iterator<Item = (&'static str, &OsStr)> {
        FRONT_END_FILES.iter().chain(BACK_END_FILES).filter_map(|&option| Some((option, self.value(option)?)))
    }

    /// The same with more `words` at the end. Of two options that conflict, the later counts.
    pub fn with(mut self, words: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.0.extend(words.into_iter().map(Into::into));
        self
    }

    /// The same without `options` and their values.
    pub fn without(self, options: &[&str]) -> Self {
        let (mut kept, mut words) = (Vec::new(), self.0.into_iter());
        while let Some(word) = words.next() {
            let is_joined = |option: &&str| {
                option.ends_with('=') && word.as_encoded_bytes().starts_with(option.as_bytes())
            };
            if options.iter().any(|&option| word == option && !option.ends_with('=')) {
                words.next();
            } else if !options.iter().any(is_joined) {
                kept.push(word);
            }
        }
        Self(kept)
    }

    /// The same without the options for warnings that `is_wanted` refuses. It gets what follows `-W`.
    pub fn keeping_warnings(mut self, is_wanted: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|word| word.to_str().and_then(|word| word.strip_prefix("-W")).is_none_or(&is_wanted));
        self
    }

    /// The same, but doing `action` and writing the result to `output`.
    pub fn emitting(mut self, action: &str, output: impl AsRef<OsStr>) -> Self {
        let position = self.action_position().expect("the job makes code");
        self.0[position] = action.into();
        self.with([OsStr::new("-o"), output.as_ref()])
    }

    /// The same, but starting from the IR in `input`, after the front end has done its part.
    pub fn reading_ir(mut self, input: impl Into<OsString>) -> Self {
        let position = self.source_position().expect("the job makes code");
        self.0.splice(position - 1..=position, ["ir".into(), input.into()]);
        // RISC-V has a feature called `v`.
        let mut is_feature = false;
        self.0.retain(|word| std::mem::replace(&mut is_feature, word == "-target-feature") || word != "-v");
        self.without(FRONT_END_FILES).without(ADDITIONS).with(["-Wno-unknown-warning-option"])
    }

    /// Runs it, with the file `input`, if any, as its standard input. From a pipe, the back end would take half a module
    /// for a whole one if midge were killed.
    pub fn run(&self, input: Option<&Path>, messages: Messages) -> Result<Ending> {
        self.run_with([input_from(input)?, Stdio::inherit(), messages.stream()])
    }

    /// Runs it, and keeps all that it prints and says.
    pub fn capture(&self) -> Result<Ending> {
        self.run_with([Stdio::inherit(), Stdio::piped(), Stdio::piped()])
    }

    fn run_with(&self, [stdin, stdout, stderr]: [Stdio; 3]) -> Result<Ending> {
        let mut command = Command::new(&self.0[0]);
        let output = command.args(&self.0[1..]).stdin(stdin).stdout(stdout).stderr(stderr).output();
        Ending::of(&command, output.map_err(|error| Error::io("run", &self.0[0], &error))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_step_is_quiet_and_keeps_its_features() {
        let job = |line: &str| Job(line.split(' ').map(Into::into).collect());
        assert_eq!(
            job("clang -v -target-feature -v -dependency-file a.d -x c a.c").reading_ir("-"),
            job("clang -target-feature -v -x ir - -Wno-unknown-warning-option")
        );
    }
}
