//! Loads the input, and turns it into a verified module or an error that says where it is wrong.

use std::fs::{self, File};
use std::io::{self, Read};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use midge_analysis::{Analyses, VerifyError};
use midge_ir::{Function, Global, Module, Value};
use midge_llvm::{ReadError, Rejection};

use crate::failure::Failure;
use crate::load::Bytes;
use crate::pool::Workers;
use crate::{diagnostic, load, pool};

/// The text or the bitcode of a module.
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// The bytes.
    pub text: Bytes,
    /// The ordinary file that they came from.
    file: Option<PathBuf>,
    /// The threads that were started for it.
    workers: Option<Workers>,
}

impl Input {
    /// Loads the file at `path`, or standard input for `-`, and starts the threads that will work on it.
    pub fn load(path: &Path, jobs: Option<NonZeroU16>) -> Result<Self, Failure> {
        let piped = path == Path::new("-");
        let name = if piped { "<stdin>".into() } else { path.display().to_string() };
        let start = |bytes| Workers::start(pool::threads_for(jobs, bytes));
        let failure = |error| Failure::io("read", Path::new(&name), &error);
        if let Some(file) = fs::metadata(path).ok().filter(|found| !piped && found.is_file()) {
            let workers = Some(start(file.len() as usize)?);
            return Ok(Self {
                text: load::read(path).map_err(failure)?,
                name,
                file: Some(path.into()),
                workers,
            });
        }
        let mut text = Vec::new();
        let read = if piped {
            io::stdin().read_to_end(&mut text)
        } else {
            File::open(path).and_then(|mut file| file.read_to_end(&mut text))
        };
        Ok(Self { workers: Some(start(read.map_err(failure)?)?), ..Self::made(name, text) })
    }

    /// Text that cannot be loaded again.
    pub fn made(name: String, text: Vec<u8>) -> Self {
        Self { name, text: Bytes::Allocated(text), file: None, workers: None }
    }

    /// Leaves the current thread to go on alone.
    pub fn stop_threads(&mut self) {
        self.workers.take().into_iter().for_each(Workers::stop);
    }

    /// Frees the text for the optimiser to use its memory, if it can be had again.
    pub fn release(&mut self) {
        if self.file.is_some() {
            self.text = Bytes::default();
        }
    }

    /// Gets released text back, for a message or a reproducer.
    pub fn restore(&mut self) -> &Self {
        if let Some(file) = self.file.as_ref().filter(|_| self.text.is_empty()) {
            self.text = load::read(file).unwrap_or_default();
        }
        self
    }

    /// Reads and verifies the module.
    pub fn read(&self) -> Result<Module, Failure> {
        self.read_reachable(|module| module.globals.keys().collect())
    }

    /// The same, but [bodies that are not needed](midge_llvm::read_reachable) may be left out.
    pub fn read_reachable(&self, roots: impl FnOnce(&Module) -> Vec<Global>) -> Result<Module, Failure> {
        let module = self.read_with(roots, |module, function| {
            midge_analysis::verify_function(module, function, &mut Analyses::default())
        })?;
        midge_analysis::verify_globals(&module).map_err(|error| self.invalid(&module, &error))?;
        Ok(module)
    }

    /// Reads what is needed of the module, and calls `verify` on each body while the reader still knows where its text is.
    pub fn read_with(
        &self,
        roots: impl FnOnce(&Module) -> Vec<Global>,
        verify: impl Fn(&Module, &mut Function) -> Result<(), VerifyError> + Sync,
    ) -> Result<Module, Failure> {
        let hook = |module: &Module, function: &mut Function| {
            verify(module, function).map_err(|error| Rejection { value: error.value, message: error.message })
        };
        midge_llvm::read_reachable(&self.text, roots, hook).map_err(|error| Failure::Input(self.show(&error)))
    }

    /// Fails unless `module`, which was read from this, is a whole program.
    pub fn require_main(&self, module: &Module) -> Result<(), Failure> {
        let main = module.find_global(b"main").and_then(|main| module.body(main));
        main.map(drop).ok_or_else(|| Failure::input(format_args!("{} does not define @main", self.name)))
    }

    /// `message`, shown at the instruction `value` in the unedited body of `global`.
    ///
    /// A module does not remember its text, so this reads it again and has the reader refuse that instruction.
    pub fn show_instruction(&self, global: Global, value: Value, message: &str) -> Option<String> {
        let refuse = |_: &Module, function: &mut Function| {
            if function.global() == global {
                Err(Rejection { value: Some(value), message: message.into() })
            } else {
                Ok(())
            }
        };
        midge_llvm::read_with(&self.text, refuse).err().map(|error| self.show(&error))
    }

    fn show(&self, error: &ReadError) -> String {
        diagnostic::located(&self.name, &self.text, error)
    }

    /// The failure for an error that was found after reading, which points at the global concerned.
    pub fn invalid(&self, module: &Module, error: &VerifyError) -> Failure {
        self.at_global(module, error.global, &error.message)
    }

    /// The failure whose `message` points at `global`.
    pub fn at_global(&self, module: &Module, global: Global, message: &str) -> Failure {
        let name = &module.globals[global].name;
        match midge_llvm::locate_global(&self.text, name) {
            Some(span) => Failure::Input(self.show(&ReadError { span, message: message.into() })),
            None => Failure::input(format_args!("{}: @{name}: {message}", self.name)),
        }
    }
}
