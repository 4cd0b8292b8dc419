//! Starting a program as the system would: constructors, `main`, and destructors at exit.

use std::ffi::{CStr, c_char, c_int};

use midge_ir::Moment;
use midge_ir::{Global, Module, Type};

use super::{Jit, host};
use crate::error::{Error, Refusal, quoted};

impl Jit {
    /// Runs the constructors and `main` of `module`, which has been [defined](Self::define_module), and returns the
    /// exit code. `arguments` start with the program's name.
    ///
    /// The destructors run, and C's streams are flushed, when the process exits. So the program is never freed.
    ///
    /// # Safety
    /// The program can do whatever a C program can, in this process.
    pub unsafe fn run_main(self, module: &Module, arguments: &[&CStr]) -> Result<i32, Error> {
        refuse_loader_sections(module)?;
        let jit = Box::leak(Box::new(self));
        let code = |global: Global| {
            jit.code(global).ok_or_else(|| Error::Undefined(module.globals[global].name.to_string()))
        };
        let main = module.find_global(b"main").ok_or_else(|| Error::Undefined("main".into()))?;
        let listed =
            |moment| module.structors(moment).into_iter().map(|entry| code(entry.function)).collect();
        let (constructors, destructors): (Result<Vec<_>, _>, Result<Vec<_>, _>) =
            (listed(Moment::Start), listed(Moment::Exit));
        let (constructors, destructors, entry) = (constructors?, destructors?, code(main)?);
        let is_void =
            module.globals[main].signature().is_some_and(|it| module.function_type(it).result == Type::VOID);

        let words = arguments.iter().map(|&word| word.to_owned().into_raw());
        let words = words.chain([std::ptr::null_mut()]).collect::<Vec<_>>().leak();
        let environment = jit.host.routine("environ")?;
        type Main = extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
        // SAFETY: the caller vouches for the program. C lets a function ignore its arguments, and the JIT is leaked.
        unsafe {
            destructors.iter().for_each(|destructor| _ = host::atexit(destructor.as_fn()));
            let environment: *const *mut *mut c_char = std::ptr::with_exposed_provenance(environment);
            let call = |code: &super::Code| {
                code.as_fn::<Main>()(arguments.len() as c_int, words.as_ptr().cast_mut(), *environment)
            };
            constructors.iter().for_each(|constructor| _ = call(constructor));
            let status = call(&entry);
            Ok(if is_void { 0 } else { status })
        }
    }
}

/// A system's loader calls the functions that these sections point to.
fn refuse_loader_sections(module: &Module) -> Result<(), Error> {
    const SECTIONS: [&[u8]; 5] = [b".preinit_array", b".init_array", b".fini_array", b".ctors", b".dtors"];
    module.globals.iter().try_for_each(|(global, data)| match &data.section {
        Some(section) if SECTIONS.iter().any(|name| section.starts_with(name)) => {
            Err(Refusal(format!("in the JIT, the section {}", quoted(section))).of(module, global))
        }
        _ => Ok(()),
    })
}
