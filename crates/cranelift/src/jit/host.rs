//! The symbols that the process around the JIT supplies.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use libloading::Library;
use rustc_hash::FxHashMap;

use super::thread_locals;
use crate::chunk::THREAD_LOCAL_FINDER;
use crate::error::Error;
use crate::target::Target;

/// What a C compiler links every program with, and this process need not have loaded.
const LIBRARIES: [&str; 2] = ["libm.so.6", "libgcc_s.so.1"];

/// What a C++ compiler adds, and how its symbols start. It is slow to load, so it waits until one is wanted.
const CXX_LIBRARY: &str = "libstdc++.so.6";
const CXX_PREFIXES: [&[u8]; 4] = [b"_Z", b"__cxa_", b"__gxx_", b"__dynamic_cast"];

/// The unwinder's routines that add and remove a table of frames.
pub(super) type FrameRegistry = [unsafe extern "C" fn(*const u8); 2];

unsafe extern "C" {
    // These are linked into each program, so the C library does not export them.
    pub(super) fn atexit(handler: extern "C" fn()) -> c_int;
    #[cfg(target_os = "linux")]
    fn pthread_atfork(prepare: *const u8, parent: *const u8, child: *const u8) -> c_int;
    #[cfg(target_os = "linux")]
    static __dso_handle: u8;
}

pub(super) struct Host {
    provided: FxHashMap<Vec<u8>, usize>,
    /// They are never closed, since code may outlive the JIT.
    libraries: Vec<ManuallyDrop<Library>>,
    cxx_library: OnceLock<Option<ManuallyDrop<Library>>>,
    pub target: &'static dyn Target,
}

impl Host {
    pub fn new(target: &'static dyn Target) -> Result<Self, Error> {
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
            process.map(Ok).into_iter().chain(others).map(|library| library.map(ManuallyDrop::new));
        let mut host = Self {
            provided: FxHashMap::default(),
            libraries: libraries.collect::<Result<_, _>>()?,
            cxx_library: OnceLock::new(),
            target,
        };
        host.provide("atexit", (atexit as *const ()).expose_provenance());
        #[cfg(target_os = "linux")]
        host.provide("pthread_atfork", (pthread_atfork as *const ()).expose_provenance());
        #[cfg(target_os = "linux")]
        host.provide("__dso_handle", (&raw const __dso_handle).expose_provenance());
        Ok(host)
    }

    pub fn provide(&mut self, name: &str, address: usize) {
        self.provided.insert(name.into(), address);
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.provided.get(name).copied().or_else(|| self.find_in_libraries(name))
    }

    /// Whether `name` has been provided as something other than what the system has.
    pub fn overrides(&self, name: &[u8]) -> bool {
        self.provided.get(name).is_some_and(|&address| Some(address) != self.find_in_libraries(name))
    }

    fn find_in_libraries(&self, name: &[u8]) -> Option<usize> {
        // SAFETY: the symbol is read as nothing more than an address.
        let look_up =
            |library: &Library| Some(unsafe { library.get::<*mut c_void>(name) }.ok()?.expose_provenance());
        self.libraries
            .iter()
            .find_map(|library| look_up(library))
            .or_else(|| look_up(self.cxx_library_for(name)?))
    }

    fn cxx_library_for(&self, name: &[u8]) -> Option<&Library> {
        CXX_PREFIXES.iter().find(|prefix| name.starts_with(prefix))?;
        // SAFETY: as for the other libraries of the system.
        let load = || unsafe { Library::new(CXX_LIBRARY) }.ok().map(ManuallyDrop::new);
        self.cxx_library.get_or_init(load).as_deref()
    }

    pub fn frame_registry(&self) -> Result<FrameRegistry, Error> {
        // SAFETY: this is the type of both.
        unsafe { Ok([self.typed_routine("__register_frame")?, self.typed_routine("__deregister_frame")?]) }
    }

    /// The system's routine `name`.
    ///
    /// # Safety
    /// `F` must be its type, as a function pointer.
    pub unsafe fn typed_routine<F: Copy>(&self, name: &str) -> Result<F, Error> {
        let address = std::ptr::with_exposed_provenance::<()>(self.routine(name)?);
        // SAFETY: the caller vouches for the type.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }

    /// The address of a routine that the compiler itself has chosen to call.
    pub fn routine(&self, name: &str) -> Result<usize, Error> {
        if name == THREAD_LOCAL_FINDER {
            return Ok((thread_locals::find as *const ()).expose_provenance());
        }
        // What is provided under such a name, like `memcpy`, need not do what the system's does.
        self.find_in_libraries(name.as_bytes())
            .or_else(|| self.find(name.as_bytes()))
            .ok_or_else(|| Error::Undefined(name.into()))
    }
}
