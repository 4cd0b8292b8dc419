//! Temporary files and folders, which are removed when they are dropped, and also when a signal ends the process.
//!
//! A signal is sent to the whole process, so the list of what it must remove is a static.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::failure::Failure;

/// How the name of a file starts while it is being written.
pub const UNFINISHED: &str = ".midge-";

/// The temporary paths that exist. Whoever creates, renames or removes one holds the lock meanwhile.
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary file or folder.
pub struct Temporary(PathBuf);

impl Temporary {
    /// A new file in `folder`. It has the user's usual permissions, since it is to become an output.
    pub fn file_in(folder: &Path) -> io::Result<(File, Self)> {
        Self::create(|| {
            let file =
                tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |path| File::create_new(path));
            Ok(file?.keep()?)
        })
    }

    /// A new folder in the system's temporary folder.
    pub fn folder() -> Result<Self, Failure> {
        let created = Self::create(|| Ok(((), tempfile::Builder::new().prefix("midge-").tempdir()?.keep())));
        Ok(created.map_err(|error| Failure::io("write in", &std::env::temp_dir(), &error))?.1)
    }

    fn create<T>(create: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        #[cfg(unix)]
        crate::signals::watch()?;
        let mut live = live();
        let (handle, path) = create()?;
        live.push(path.clone());
        Ok((handle, Self(path)))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        live().extract_if(.., |path| *path == self.0).for_each(|path| remove(&path));
    }
}

/// Gives each file the name beside it, with no signal acted on in between. An error comes with the name that failed.
pub fn persist<'a>(
    files: impl IntoIterator<Item = (&'a Temporary, &'a Path)>,
) -> Result<(), (&'a Path, io::Error)> {
    let mut live = live();
    for (file, name) in files {
        fs::rename(file.path(), name).map_err(|error| (name, error))?;
        live.retain(|path| path != file.path());
    }
    Ok(())
}

/// Removes all temporary paths, for a process that is about to end. Any thread that then touches one waits for good.
#[cfg(unix)]
pub fn remove_all() {
    let live = live();
    live.iter().for_each(|path| remove(path));
    std::mem::forget(live);
}

fn remove(path: &Path) {
    if fs::remove_file(path).is_err() {
        // A child process may add a file while the folder is being emptied.
        while fs::remove_dir_all(path).is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty) {}
    }
}
