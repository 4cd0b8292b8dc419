//! Reads a file on all threads, since the time goes on touching fresh memory.

use std::io;
use std::path::Path;

/// As [`std::fs::read`].
#[cfg(unix)]
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    use std::io::Read;
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;

    const PIECE: usize = 256 << 10;
    /// The plain read says so if memory is short, where zeroed memory would abort.
    const LARGEST: usize = 1 << 30;

    let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    match usize::try_from(file.metadata()?.len()) {
        Ok(size @ PIECE..=LARGEST) => {
            bytes = vec![0; size];
            bytes.par_chunks_mut(PIECE).enumerate().try_for_each(|(index, piece)| {
                let _span = tracing::trace_span!("task", name = "load").entered();
                file.read_exact_at(piece, (index * PIECE) as u64)
            })?;
        }
        _ => _ = file.read_to_end(&mut bytes)?,
    }
    Ok(bytes)
}

/// As [`std::fs::read`].
#[cfg(not(unix))]
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    std::fs::read(path)
}
