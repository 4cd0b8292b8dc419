//! Link-time optimisation.
//!
//! With `-flto`, an object holds the front end's bitcode. The link then has three steps.
//!
//! 1. lld resolves the symbols, takes what it needs from archives, and writes the merged module, in which all that no other
//!    file uses is internal.
//! 2. midge optimises and compiles that module.
//! 3. lld runs again, with the result in the place of the bitcode. It is told to remap each file that held any, so it does
//!    not matter whether an argument, `-l` or a linker script named that file.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{Cursor, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use midge_driver::Level;
use object::read::archive::ArchiveFile;

use super::clang::{Clang, Messages};
use super::job::Job;
use super::options::is_listed;
use super::{Error, Result, Session, Unit, load};
use crate::backend::Relocation;
use crate::is_plain_bitcode;

/// The linker's options that keep LLVM's optimiser out of a link.
const NO_OPTIMISER: [&str; 2] = ["--lto-O0", "--disable-verify"];

/// The linker's options that concern LLVM's back end.
const FOR_BACK_END: &str = "-plugin-opt* --plugin-opt* -mllvm* --mllvm* --lto-*";

/// Those of them that the back end in this process can do without. Each function states its own processor.
const DISPENSABLE: &str = "
    -plugin-opt=O* -plugin-opt=jobs=* -plugin-opt=mcpu=* -plugin-opt=-data-sections* -plugin-opt=-function-sections*
    -plugin-opt=-debugger-tune=gdb --lto-O* --lto-partitions*";

impl Session<'_> {
    /// Makes `clang` link with lld, which alone can hand over the merged module.
    pub(super) fn choose_lld(&self, clang: &mut Clang) {
        let chosen = self.arguments.last("--ld-path=*").or(self.arguments.last("-fuse-ld=*"));
        if let Some(option) = chosen {
            if option.rsplit(['/', '=']).next().is_some_and(|name| name.contains("lld")) {
                return;
            }
            self.host.warn(&format!("`-flto` needs lld, so `{option}` is ignored"));
        }
        clang.add("-fuse-ld=lld");
        if self.arguments.has("--ld-path=*") {
            clang.add("--ld-path=ld.lld");
        }
    }

    /// Does what the linker's `job` would, with midge in the place of LLVM's optimiser.
    pub(super) fn link_bitcode(&mut self, job: &Job) -> Result<()> {
        let merged = self.temporary("merged.bc")?;
        let merging =
            job.clone().with(NO_OPTIMISER).with(["--lto-emit-llvm", "--trace", "-o"]).with([&merged]);
        let trace = merging.capture()?.require_success()?;
        let inputs = Inputs::find(&trace)?;
        let link = |job: Job| job.run(None, Messages::Shown)?.heed().map(drop);
        if let Some(name) = &inputs.thin {
            let advice = "compile it with midge or with `-flto=full`";
            return Err(Error::Other(format!(
                "{name} was compiled for ThinLTO, which needs LLVM's optimiser: {advice}"
            )));
        } else if inputs.remapped.is_empty() {
            return link(job.clone());
        }
        let (program, remapping) = (self.compile_merged(job, &merged)?, self.remapping(&inputs)?);
        let mut last = job.clone().with(NO_OPTIMISER).with([remapping]);
        // Its definitions have prevailed, so they must come before any archive that has others. The files that start a
        // program come before the first `-L`.
        let first = last.0.iter().position(|word| word.as_bytes().starts_with(b"-L")).unwrap_or(1);
        last.0.insert(first, program.into());
        // lld would otherwise take the level of its back end from that of its optimiser.
        link(last.with([match self.arguments.level() {
            Some(Level::O0 | Level::O1) => "--lto-CGO1",
            _ if self.arguments.is_aggressive() => "--lto-CGO3",
            _ => "--lto-CGO2",
        }]))
    }

    /// A file with the `merged` module, optimised: machine code, or bitcode where only lld's own back end will do.
    fn compile_merged(&mut self, job: &Job, merged: &Path) -> Result<PathBuf> {
        let level = self.arguments.level().unwrap_or(Level::O2);
        let unit =
            |is_repeat| Ok(Unit { name: "the merged IR".into(), bitcode: load(merged)?, level, is_repeat });
        let mut options = job.0.iter().map(|word| word.to_string_lossy());
        let obstacle = options.find(|word| is_listed(FOR_BACK_END, word) && !is_listed(DISPENSABLE, word));
        let has_any = |list| job.0.iter().any(|word| is_listed(list, &word.to_string_lossy()));
        let compiled = match &obstacle {
            Some(option) => self.require_llvm(&format!("the linker's `{option}`")).map(|()| None)?,
            None => self.compile_here(unit(false)?, |options| {
                if !has_any("-pie --pie -shared --shared -Bshareable -r --relocatable") {
                    options.relocation = Relocation::Static;
                }
                let sections =
                    has_any("--gc-sections -gc-sections --icf* --symbol-ordering-file* -T* --script* -r");
                (options.object.function_sections, options.object.data_sections) = (sections, sections);
            })?,
        };
        let bytes = match compiled {
            Some(object) => object,
            None => self.host.optimise(unit(obstacle.is_none())?)?,
        };
        self.save("lto.o", &bytes)
    }

    /// The option that tells lld what to read instead of each of `inputs`.
    fn remapping(&mut self, inputs: &Inputs) -> Result<OsString> {
        let mut lines = Vec::new();
        for (number, (path, rest)) in inputs.remapped.iter().enumerate() {
            let replacement = match rest {
                Some(archive) => self.save(format!("{number}.a"), archive)?,
                None => "/dev/null".into(),
            };
            // The first name is a pattern, in which a question mark stands for any byte.
            let harmless = |&byte: &u8| if b"#*=?[\\]{}\n ".contains(&byte) { b'?' } else { byte };
            lines.extend(path.as_os_str().as_bytes().iter().map(harmless));
            lines.extend([b"=", replacement.as_os_str().as_bytes(), b"\n"].concat());
        }
        let mut option = OsString::from("--remap-inputs-file=");
        option.push(self.save("remapping", &lines)?);
        Ok(option)
    }
}

/// The files from which the linker has taken bitcode.
#[derive(Default)]
struct Inputs {
    /// Each of them. One that also has machine code comes with an archive of that.
    remapped: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// The name of a module for ThinLTO, which lld would not merge with the others.
    thin: Option<String>,
}

impl Inputs {
    /// Looks through the files in the linker's `trace`, each line of which is `FILE` or `ARCHIVE(MEMBER)`.
    fn find(trace: &[u8]) -> Result<Self> {
        let file_in = |line: &[u8]| {
            let ends = std::iter::once(line.len()).chain(memchr::memchr_iter(b'(', line));
            ends.map(|end| PathBuf::from(OsStr::from_bytes(&line[..end]))).find(|path| path.is_file())
        };
        let mut inputs = Self::default();
        for path in trace.split(|&byte| byte == b'\n').filter_map(file_in).collect::<BTreeSet<_>>() {
            let mut magic = [0; 4];
            _ = std::fs::File::open(&path).and_then(|mut file| file.read_exact(&mut magic));
            if is_plain_bitcode(&magic) {
                inputs.note(&load(&path)?, || path.display().to_string());
                inputs.remapped.push((path, None));
            } else if magic.starts_with(b"!<") {
                inputs.add_archive(path)?;
            }
        }
        Ok(inputs)
    }

    fn note(&mut self, bitcode: &[u8], name: impl FnOnce() -> String) {
        if self.thin.is_none() && midge_llvm::is_for_thin_lto(bitcode) {
            self.thin = Some(name());
        }
    }

    fn add_archive(&mut self, path: PathBuf) -> Result<()> {
        let damaged = |error| Error::Other(format!("cannot read {}: {error}", path.display()));
        let bytes = load(&path)?;
        let (mut others, mut has_bitcode) = (Vec::new(), false);
        for member in ArchiveFile::parse(&*bytes).map_err(damaged)?.members() {
            let member = member.map_err(damaged)?;
            let name = OsStr::from_bytes(member.name());
            let contents = match member.is_thin() {
                true => load(&path.with_file_name(name))?.into(),
                false => std::borrow::Cow::from(member.data(&*bytes).map_err(damaged)?),
            };
            if is_plain_bitcode(&contents) {
                has_bitcode = true;
                self.note(&contents, || format!("{}({})", path.display(), name.display()));
            } else {
                others.push(NewArchiveMember::new(
                    contents,
                    &DEFAULT_OBJECT_READER,
                    name.display().to_string(),
                ));
            }
        }
        if has_bitcode {
            let mut rest = Cursor::new(Vec::new());
            write_archive_to_stream(&mut rest, &others, ArchiveKind::Gnu, false, None)
                .map_err(|error| Error::io("copy", &path, &error))?;
            self.remapped.push((path, (!others.is_empty()).then(|| rest.into_inner())));
        }
        Ok(())
    }
}
