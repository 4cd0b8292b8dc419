//! Writes the outputs of a command, so that all its files are replaced whole, or none is.
//!
//! The bytes go to new files in the same folders, which are renamed together at the end. What has no contents to
//! replace (standard output, a device, a pipe) is written directly, and a reader that leaves ends only that stream.

mod place;

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use self::place::{Destination, Identity};
use crate::failure::Failure;
use crate::temporary::{self, Temporary};

/// Where bytes are written.
pub type Sink<'a> = BufWriter<&'a mut (dyn Write + Send)>;

const BUFFER_BYTES: usize = 64 << 10;

/// The path of an output, after the option that gave it.
pub type Named<'a> = (&'a str, &'a Path);

/// The files that a command has written. Unless they are [committed](Self::commit), they replace nothing.
#[derive(Default)]
pub struct Outputs(Vec<Staged>);

struct Staged {
    file: File,
    temporary: Temporary,
    target: PathBuf,
}

/// Refuses, before any work is done, outputs that cannot be written or would overwrite each other.
///
/// The `result` may replace one of the `inputs`, but the `others`, such as a report, may not.
pub fn check(inputs: &[&Path], result: Option<Named>, others: &[Named]) -> Result<(), Failure> {
    let all = || result.iter().chain(others);
    for (position, &(option, path)) in all().enumerate() {
        Destination::of(path).map_err(|error| Failure::io("write", path, &error))?;
        let is_same = |other: &Path| {
            let both_print = path == Path::new("-") && other == path;
            both_print || Identity::of_output(path).is_some_and(|own| Identity::of_output(other) == Some(own))
        };
        if let Some((first, _)) = all().take(position).find(|(_, other)| is_same(other)) {
            let message = format_args!("{first} and {option} would both write {}", shown(path).display());
            return Err(Failure::usage(message));
        }
    }
    for &(option, path) in others {
        let Some(own) = Identity::of_output(path) else { continue };
        if inputs.iter().any(|input| Identity::of_input(input).as_ref() == Some(&own)) {
            return Err(Failure::usage(format_args!(
                "{option} would overwrite the input {}",
                shown(path).display()
            )));
        }
    }
    Ok(())
}

/// Whether what is written to `path` would appear on a terminal.
pub fn is_terminal(path: &Path) -> bool {
    match Destination::of(path) {
        Ok(Destination::Stdout) => io::stdout().is_terminal(),
        // Only a device is opened, since closing a pipe would tell its reader that nothing more will come.
        #[cfg(unix)]
        Ok(Destination::Stream) => {
            use std::os::unix::fs::FileTypeExt;
            fs::metadata(path).is_ok_and(|found| found.file_type().is_char_device())
                && File::options().append(true).open(path).is_ok_and(|device| device.is_terminal())
        }
        _ => false,
    }
}

fn shown(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("<stdout>") } else { path }
}

/// Writes what `produce` makes to `path`, or to standard output for `-`, as a command's only output.
pub fn write(path: &Path, produce: impl FnOnce(&mut Sink<'_>) -> io::Result<()>) -> Result<(), Failure> {
    let mut outputs = Outputs::default();
    outputs.write(path, produce)?;
    outputs.commit()
}

impl Outputs {
    /// Adds what `produce` makes to the output `path`, or to standard output for `-`.
    pub fn write(
        &mut self,
        path: &Path,
        produce: impl FnOnce(&mut Sink<'_>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        self.write_with(path, fs::metadata(path).ok().map(|old| old.permissions()), produce)
    }

    /// As [`Self::write`], but a file gets these `permissions`, if any, whatever the old one had.
    pub fn write_with(
        &mut self,
        path: &Path,
        permissions: Option<Permissions>,
        produce: impl FnOnce(&mut Sink<'_>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let fill = |out: &mut (dyn Write + Send)| {
            let mut sink = BufWriter::with_capacity(BUFFER_BYTES, out);
            produce(&mut sink)?;
            sink.flush()
        };
        let written = Destination::of(path).and_then(|destination| match destination {
            Destination::Stdout => fill(&mut io::stdout()),
            Destination::Stream => fill(&mut File::options().append(true).open(path)?),
            Destination::Replaced(target) => fill(self.stage(target, permissions)?),
        });
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::io("write", shown(path), &error))
            }
            _ => Ok(()),
        }
    }

    /// The new file that will become `target`.
    fn stage(&mut self, target: PathBuf, permissions: Option<Permissions>) -> io::Result<&mut File> {
        let position = self.0.iter().position(|staged| staged.target == target).unwrap_or(self.0.len());
        if position == self.0.len() {
            let (file, temporary) = Temporary::file_in(target.parent().expect("a file is in a folder"))?;
            permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
            self.0.push(Staged { file, temporary, target });
        }
        Ok(&mut self.0[position].file)
    }

    /// Puts the new files in their places.
    pub fn commit(self) -> Result<(), Failure> {
        temporary::persist(self.0.iter().map(|staged| (&staged.temporary, &*staged.target)))
            .map_err(|(path, error)| Failure::io("write", path, &error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_halfway_leaves_no_trace() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.ll");
        fs::write(&path, "old").unwrap();
        let result = write(&path, |out| {
            out.write_all(&vec![b'x'; 2 * BUFFER_BYTES])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(matches!(result, Err(Failure::Input(_))));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
