//! The symbols that the process around the JIT supplies.

use std::ffi::{c_int, c_void};

use libloading::Library;
use rustc_hash::FxHashMap;

use super::thread_locals;
use crate::error::Error;
use crate::x86;

/// What a C compiler links every program with, and this process need not have loaded.
const LIBRARIES: [&str; 2] = ["libm.so.6", "libgcc_s.so.1"];

unsafe extern "C" {
    /// This is linked into each program, so the C library does not export it.
    pub(super) fn atexit(handler: extern "C" fn()) -> c_int;
    #[cfg(target_os = "linux")]
    static __dso_handle: u8;
}

pub(super) struct Host {
    provided: FxHashMap<Vec<u8>, usize>,
    /// They are never closed, since code may outlive the JIT.
    libraries: Vec<std::mem::ManuallyDrop<Library>>,
}

impl Host {
    pub fn new() -> Result<Self, Error> {
        // SAFETY: the system's own libraries do nothing harmful when they are loaded.
        let others = LIBRARIES.into_iter().map(|name| {
            unsafe { Library::new(name) }.map_err(|_| Error::Target(format!("a system without {name}")))
        });
        // No JIT gets this far on another system, but the crate must build there for the sake of the rest.
        let process: Option<Library> = cfg_select! {
            unix => Some(libloading::os::unix::Library::this().into()),
            _ => None,
        };
        let libraries =
            process.map(Ok).into_iter().chain(others).map(|library| library.map(std::mem::ManuallyDrop::new));
        let mut host =
            Self { provided: FxHashMap::default(), libraries: libraries.collect::<Result<_, _>>()? };
        host.provide("atexit", (atexit as *const ()).expose_provenance());
        #[cfg(target_os = "linux")]
        host.provide("__dso_handle", (&raw const __dso_handle).expose_provenance());
        Ok(host)
    }

    pub fn provide(&mut self, name: &str, address: usize) {
        self.provided.insert(name.into(), address);
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        // SAFETY: the symbol is read as nothing more than an address.
        let look_up =
            |library: &Library| Some(unsafe { library.get::<*mut c_void>(name) }.ok()?.expose_provenance());
        self.provided
            .get(name)
            .copied()
            .or_else(|| self.libraries.iter().find_map(|library| look_up(library)))
    }

    /// The address of a routine that the compiler itself has chosen to call.
    pub fn routine(&self, name: &str) -> Result<usize, Error> {
        if name == x86::FIND_THREAD_LOCAL {
            return Ok((thread_locals::find as *const ()).expose_provenance());
        }
        self.find(name.as_bytes()).ok_or_else(|| Error::Undefined(name.into()))
    }
}
