//! Writes a result so that a file is replaced whole or not at all.
//!
//! The bytes go to a new file in the same folder, which is then renamed. What has no contents to replace (standard
//! output, a device, a pipe) is written directly.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::failure::Failure;

/// Where bytes are written.
pub type Sink<'a> = BufWriter<&'a mut (dyn Write + Send)>;

/// How the name of a file starts while it is being written.
pub const UNFINISHED: &str = ".midge-";

const BUFFER_BYTES: usize = 64 << 10;

/// Writes what `produce` makes to `path`, or to standard output for `-`.
pub fn write(path: &Path, produce: impl FnOnce(&mut Sink<'_>) -> io::Result<()>) -> Result<(), Failure> {
    let fill = |out: &mut (dyn Write + Send)| {
        let mut sink = BufWriter::with_capacity(BUFFER_BYTES, out);
        produce(&mut sink)?;
        sink.flush()
    };
    if path == Path::new("-") {
        return fill(&mut io::stdout()).map_err(|error| Failure::stdout(&error));
    }
    write_file(path, fill).map_err(|error| Failure::io("write", path, &error))
}

fn write_file(path: &Path, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
    // Opening what is there asks the system whether we may write it. A rename alone would not.
    let mut old = match File::options().append(true).open(path) {
        Ok(old) => old,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return replace(&follow_links(path).ok_or(error)?, None, fill);
        }
        Err(error) => return Err(error),
    };
    let metadata = old.metadata()?;
    match follow_links(path) {
        Some(target) if metadata.is_file() => {
            drop(old);
            replace(&target, Some(metadata.permissions()), fill)
        }
        _ => fill(&mut old),
    }
}

/// Where the symbolic links at `path` lead, which need not exist yet. There is no answer for a name such as
/// `/dev/stdout`, which stands for a file that someone has open, and must not be renamed away from under them.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path = std::path::absolute(path).ok()?;
    loop {
        let folder = path.parent()?.canonicalize().ok()?;
        if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
            return None;
        }
        // This ends, since a cycle of links would have failed to open.
        match fs::read_link(&path) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Some(path),
        }
    }
}

/// Puts a new file, which `fill` writes, in the place of `path`.
pub fn replace(
    path: &Path,
    permissions: Option<Permissions>,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    // A plain new file has the user's usual permissions, where a temporary one would be private.
    let folder = path.parent().expect("a path to a file has a parent");
    let mut new =
        tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        new.as_file().set_permissions(permissions)?;
    }
    fill(new.as_file_mut())?;
    new.persist(path)?;
    Ok(())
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
