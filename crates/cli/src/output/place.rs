//! What a path leads to, so that two spellings of one file are known to be the same.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// How bytes get to a path.
pub enum Destination {
    /// Through a new file, which is renamed to this path. The path has no symbolic link in it.
    Replaced(PathBuf),
    /// Directly, since there are no contents to replace: a device, a pipe, or a name for an open file.
    Stream,
    /// Through standard output.
    Stdout,
}

impl Destination {
    /// How to write `path`, or why that cannot be done.
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        match fs::metadata(path) {
            Ok(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(old) if !old.is_file() => return Ok(Self::Stream),
            // Opening what is there asks the system whether we may write it. A rename alone would not.
            Ok(_) => drop(File::options().append(true).open(path)?),
            Err(error) if error.kind() != io::ErrorKind::NotFound || !ends_in_name(path) => {
                return Err(error);
            }
            Err(_) => {}
        }
        follow_links(path)
    }
}

/// Whether `path` can name a file, as `out/` cannot.
fn ends_in_name(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()))
}

/// Where the symbolic links at `path` lead, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<Destination> {
    let mut path = std::path::absolute(path)?;
    loop {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let folder = folder.canonicalize()?;
        // A name such as `/dev/stdout` stands for a file that someone has open, which must not be renamed away.
        if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
            return Ok(Destination::Stream);
        }
        // This ends, since a cycle of links has no metadata.
        match fs::read_link(&path) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(Destination::Replaced(folder.join(name))),
        }
    }
}

/// What is equal for all the names of one file or pipe.
#[derive(PartialEq, Eq)]
pub enum Identity {
    /// The device and the inode of one that exists.
    #[cfg(unix)]
    Inode(u64, u64),
    /// The path, free of links, of one that has no inode.
    Path(PathBuf),
}

impl Identity {
    /// That of the output `path`. A terminal or `/dev/null` has none, since outputs may share it.
    pub fn of_output(path: &Path) -> Option<Self> {
        Self::of(path, "/dev/stdout")
    }

    /// That of the input `path`.
    pub fn of_input(path: &Path) -> Option<Self> {
        Self::of(path, "/dev/stdin")
    }

    fn of(path: &Path, dash: &str) -> Option<Self> {
        let path = if path == Path::new("-") { Path::new(dash) } else { path };
        #[cfg(unix)]
        if let Ok(metadata) = fs::metadata(path) {
            use std::os::unix::fs::{FileTypeExt, MetadataExt};
            let is_device = metadata.file_type().is_char_device();
            return (!is_device).then(|| Self::Inode(metadata.dev(), metadata.ino()));
        }
        match Destination::of(path) {
            Ok(Destination::Replaced(path)) => Some(Self::Path(path)),
            _ => None,
        }
    }
}
