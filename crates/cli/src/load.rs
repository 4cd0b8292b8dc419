//! Reads a file. The time goes on touching fresh memory, so a large one is read on all threads.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

/// The contents of a file.
pub enum Bytes {
    Allocated(Vec<u8>),
    /// A copy in memory of its own, which goes back to the system as soon as it is dropped.
    #[cfg(unix)]
    Mapped(memmap2::MmapMut),
}

impl Default for Bytes {
    fn default() -> Self {
        Self::Allocated(Vec::new())
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Allocated(bytes) => bytes,
            #[cfg(unix)]
            Self::Mapped(bytes) => bytes,
        }
    }
}

/// All of the file at `path`.
pub fn read(path: &Path) -> io::Result<Bytes> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    #[cfg(unix)]
    if let Ok(size @ PIECE..) = file.metadata()?.len().try_into() {
        return read_in_pieces(&file, size);
    }
    file.read_to_end(&mut bytes)?;
    Ok(Bytes::Allocated(bytes))
}

/// The bytes that one thread reads at a time.
#[cfg(unix)]
const PIECE: usize = 256 << 10;

/// Huge pages are no help here: a virtual machine may take far longer to supply them than to copy the file.
#[cfg(unix)]
fn read_in_pieces(file: &File, size: usize) -> io::Result<Bytes> {
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;

    let mut bytes = memmap2::MmapMut::map_anon(size)?;
    bytes.par_chunks_mut(PIECE).enumerate().try_for_each(|(index, piece)| {
        let _span = tracing::trace_span!("task", name = "load").entered();
        file.read_exact_at(piece, (index * PIECE) as u64)
    })?;
    Ok(Bytes::Mapped(bytes))
}
