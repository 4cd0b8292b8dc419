//! The memory that a program's code, variables and constants are in.

use memmap2::{Mmap, MmapMut};

use crate::error::Error;

/// The bytes that an [`Arena`] maps at a time, unless it is asked for more.
const CHUNK: usize = 64 << 10;

/// Adds `more` to `bytes`, and says where it starts.
pub(super) fn append(bytes: &mut Vec<u8>, more: &[u8], align: u64) -> usize {
    let start = bytes.len().next_multiple_of(align.max(1) as usize);
    bytes.resize(start, 0);
    bytes.extend_from_slice(more);
    start
}

/// A copy of `bytes` that can be run and not written, and its address, which is a multiple of `align`.
pub(super) fn executable(bytes: &[u8], align: u64) -> Result<(Mmap, usize), Error> {
    const LEAST_PAGE: u64 = 4096;
    let mut memory = MmapMut::map_anon(bytes.len() + align.saturating_sub(LEAST_PAGE) as usize)?;
    let start = memory.as_ptr().align_offset(align as usize);
    memory[start..][..bytes.len()].copy_from_slice(bytes);
    let memory = memory.make_exec()?;
    let address = memory.as_ptr().expose_provenance() + start;
    Ok((memory, address))
}

/// Memory that is handed out in order, and freed all at once.
#[derive(Default)]
pub(super) struct Arena {
    chunks: Vec<MmapMut>,
    /// The bytes of the last chunk that are taken.
    used: usize,
}

impl Arena {
    /// The address of `size` bytes of zeros, which is a multiple of `align`.
    pub fn allocate(&mut self, size: usize, align: u64) -> Result<usize, Error> {
        let needed = size + align as usize;
        if self.chunks.last().is_none_or(|chunk| chunk.len() - self.used < needed) {
            self.chunks.push(MmapMut::map_anon(needed.max(CHUNK))?);
            self.used = 0;
        }
        let base = self.chunks.last_mut().expect("there is a chunk").as_mut_ptr().expose_provenance();
        let address = (base + self.used).next_multiple_of(align as usize);
        self.used = address + size - base;
        Ok(address)
    }

    /// Runs `write`, and leaves the chunk of the latest allocation read-only. Other threads can read it throughout.
    pub fn initialise<T>(&mut self, write: impl FnOnce() -> T) -> Result<T, Error> {
        let chunk = self.chunks.last_mut().expect("something has been allocated");
        let mut protect = |is_writable| -> std::io::Result<()> {
            cfg_select! {
                unix => {
                    let rights = libc::PROT_READ | if is_writable { libc::PROT_WRITE } else { 0 };
                    // SAFETY: the chunk is mapped, and nothing but `write` writes to it.
                    match unsafe { libc::mprotect(chunk.as_mut_ptr().cast(), chunk.len(), rights) } {
                        0 => Ok(()),
                        _ => Err(std::io::Error::last_os_error()),
                    }
                }
                _ => unreachable!("there is no JIT here to make {chunk:?} {is_writable}"),
            }
        };
        protect(true)?;
        let result = write();
        protect(false)?;
        Ok(result)
    }
}
