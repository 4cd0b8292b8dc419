//! Reads a file. The time goes on touching fresh memory, so a large one is read on all threads, into huge pages.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

/// The contents of a file.
pub enum Bytes {
    Allocated(Vec<u8>),
    /// A copy in memory of its own, which goes back to the system as soon as it is dropped.
    #[cfg(target_os = "linux")]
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
            #[cfg(target_os = "linux")]
            Self::Mapped(bytes) => bytes,
        }
    }
}

/// All of the file at `path`.
pub fn read(path: &Path) -> io::Result<Bytes> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    #[cfg(target_os = "linux")]
    if let Ok(size @ SMALLEST_MAPPED..) = file.metadata()?.len().try_into() {
        return read_in_pieces(&file, size);
    }
    file.read_to_end(&mut bytes)?;
    Ok(Bytes::Allocated(bytes))
}

#[cfg(target_os = "linux")]
const SMALLEST_MAPPED: usize = 1 << 20;

#[cfg(target_os = "linux")]
fn read_in_pieces(file: &File, size: usize) -> io::Result<Bytes> {
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;

    const HUGE_PAGE: usize = 2 << 20;

    let mut bytes = memmap2::MmapMut::map_anon(size)?;
    // Small pages will do if the system has no others.
    _ = bytes.advise(memmap2::Advice::HugePage);
    let lead = bytes.as_ptr().align_offset(HUGE_PAGE).min(size);
    let (first, rest) = bytes.split_at_mut(lead);
    let pages =
        rest.par_chunks_mut(HUGE_PAGE).enumerate().map(|(index, page)| (lead + index * HUGE_PAGE, page));
    pages.chain([(0, first)]).try_for_each(|(start, piece)| {
        let _span = tracing::trace_span!("task", name = "load").entered();
        file.read_exact_at(piece, start as u64)
    })?;
    Ok(Bytes::Mapped(bytes))
}
