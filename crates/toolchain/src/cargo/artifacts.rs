//! Putting machine code in the place of the bitcode that rustc has written.
//!
//! A file is replaced by a rename. rustc's incremental cache and a wrapper's may hold links to the old one.

use std::fs;
use std::io::{self, BufWriter};
use std::path::Path;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::read::archive::ArchiveFile;

use super::{Error, Translate};
use crate::is_plain_bitcode;

/// How rustc ends the names of the files that its code generator makes.
const SUFFIX: &[u8] = b".rcgu.o";

/// Translates the file at `path`, if it is such a file and holds bitcode.
pub fn translate_file<E: From<Error>>(path: &Path, translate: &mut Translate<E>) -> Result<(), E> {
    if path.as_os_str().as_encoded_bytes().ends_with(SUFFIX)
        && let bytes = fs::read(path).map_err(Error::io("read", path))?
        && is_plain_bitcode(&bytes)
    {
        let object = translate(&bytes)?;
        replace(path, |file| io::Write::write_all(file, &object))?;
    }
    Ok(())
}

/// Translates those members of the archive at `path` that are such files, and indexes it again.
pub fn translate_archive<E: From<Error>>(path: &Path, translate: &mut Translate<E>) -> Result<(), E> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    let damaged = |error| Error(format!("cannot read {}: {error}", path.display()));
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&*bytes).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let (name, contents) =
            (String::from_utf8_lossy(member.name()).into(), member.data(&*bytes).map_err(damaged)?);
        members.push(match member.name().ends_with(SUFFIX) && is_plain_bitcode(contents) {
            true => NewArchiveMember::new(translate(contents)?, &DEFAULT_OBJECT_READER, name),
            false => NewArchiveMember::new(contents, &DEFAULT_OBJECT_READER, name),
        });
    }
    Ok(replace(path, |file| write_archive_to_stream(file, &members, ArchiveKind::Gnu, false, None))?)
}

fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&fs::File>) -> io::Result<()>,
) -> Result<(), Error> {
    let attempt = || {
        let temporary = tempfile::Builder::new()
            .permissions(path.metadata()?.permissions())
            .tempfile_in(path.parent().unwrap_or(path))?;
        let mut file = BufWriter::new(temporary.as_file());
        write(&mut file)?;
        file.into_inner()?;
        Ok(temporary.persist(path).map(drop)?)
    };
    attempt().map_err(Error::io("write", path))
}
