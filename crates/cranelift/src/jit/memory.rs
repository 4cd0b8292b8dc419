//! The memory that a program's code, variables and constants are in.

use std::ops::Range;
use std::sync::Arc;

use memmap2::{MmapMut, MmapOptions};

use crate::error::Error;

/// The bytes that are mapped at a time, unless more are asked for.
const CHUNK: usize = 64 << 10;

fn page_size() -> usize {
    cfg_select! {
        // SAFETY: this only reads a setting.
        unix => unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize },
        _ => CHUNK,
    }
}

/// Makes the instructions that have been written at `addresses` the ones that run.
fn flush_instructions(addresses: Range<usize>) {
    cfg_select! {
        all(target_arch = "aarch64", unix) => {
            unsafe extern "C" {
                fn __clear_cache(start: usize, end: usize);
            }
            // SAFETY: the memory is mapped, and its contents do not change.
            unsafe { __clear_cache(addresses.start, addresses.end) }
        }
        _ => _ = addresses,
    }
}

/// Adds `more` to `bytes`, and says where it starts.
pub(super) fn append(bytes: &mut Vec<u8>, more: &[u8], align: u64) -> usize {
    let start = bytes.len().next_multiple_of(align.max(1) as usize);
    bytes.resize(start, 0);
    bytes.extend_from_slice(more);
    start
}

/// What may be done with some pages.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Rights {
    None,
    Read,
    Write,
    Run,
}

/// Gives the pages at `addresses` these `rights`. With none, they also go back to the system.
///
/// # Safety
/// They must be part of an anonymous mapping, and nothing may need a right that they lose.
unsafe fn protect(addresses: Range<usize>, rights: Rights) -> std::io::Result<()> {
    cfg_select! {
        unix => {
            let flags = match rights {
                Rights::None => libc::PROT_NONE,
                Rights::Read => libc::PROT_READ,
                Rights::Write => libc::PROT_READ | libc::PROT_WRITE,
                Rights::Run => libc::PROT_READ | libc::PROT_EXEC,
            };
            let (start, size) = (std::ptr::with_exposed_provenance_mut(addresses.start), addresses.len());
            // SAFETY: the caller vouches for the pages.
            let has_failed = unsafe {
                libc::mprotect(start, size, flags) != 0
                    || rights == Rights::None && libc::madvise(start, size, libc::MADV_DONTNEED) != 0
            };
            if has_failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
        }
        _ => unreachable!("there is no JIT here to give {addresses:?} {rights:?}"),
    }
}

/// Pages of code, which go back to the system when this is dropped.
pub(super) struct Executable {
    pub address: usize,
    pages: Range<usize>,
    _chunk: Arc<MmapMut>,
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: no other code is in these pages, and they are never handed out again.
        _ = unsafe { protect(self.pages.clone(), Rights::None) };
    }
}

/// Hands out the pages for code. They are mapped a chunk at a time, since a mapping costs as much as a small function does.
#[derive(Default)]
pub(super) struct Pages {
    /// The latest chunk, and the addresses in it that are free.
    chunk: Option<(Arc<MmapMut>, Range<usize>)>,
}

impl Pages {
    /// A copy of `bytes` that can be run and not written, at a multiple of `align`.
    pub fn executable(&mut self, bytes: &[u8], align: u64) -> Result<Executable, Error> {
        let page = page_size();
        let (size, align) = (bytes.len().next_multiple_of(page), page.max(align as usize));
        let (chunk, free) = match &mut self.chunk {
            Some(latest) if latest.1.len() >= size + align - page => latest,
            latest => {
                let mut chunk =
                    MmapOptions::new().len(CHUNK.max(size + align - page)).populate().map_anon()?;
                let start = chunk.as_mut_ptr().expose_provenance();
                let free = start..start + chunk.len();
                latest.insert((Arc::new(chunk), free))
            }
        };
        let address = free.start.next_multiple_of(align);
        free.start = address + size;
        // SAFETY: these pages were free, so they are writable and nothing else refers to them.
        unsafe {
            std::ptr::with_exposed_provenance_mut::<u8>(address)
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            protect(address..free.start, Rights::Run)?;
        }
        flush_instructions(address..address + bytes.len());
        Ok(Executable { address, pages: address..free.start, _chunk: Arc::clone(chunk) })
    }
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
        let start = chunk.as_mut_ptr().expose_provenance();
        // SAFETY: the chunk is mapped, and nothing but `write` writes to it.
        let protect = |rights| unsafe { protect(start..start + chunk.len(), rights) };
        protect(Rights::Write)?;
        let result = write();
        protect(Rights::Read)?;
        Ok(result)
    }
}
