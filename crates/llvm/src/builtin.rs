//! The intrinsics that are not calls in the IR, and how to recognise their names.

use midge_ir::{Intrinsic, LifetimeMarker, Overlap};

/// An intrinsic that the reader turns into an operation or a debug record.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Builtin {
    Pure(Intrinsic),
    Copy(Overlap),
    Fill,
    Lifetime(LifetimeMarker),
    Assume,
    StackSave,
    StackRestore,
    /// One of the `llvm.dbg.*` calls that LLVM wrote before it had debug records.
    Debug,
}

const STEMS: [(&str, Builtin); 12] = [
    ("lifetime.start", Builtin::Lifetime(LifetimeMarker::Start)),
    ("lifetime.end", Builtin::Lifetime(LifetimeMarker::End)),
    ("memcpy", Builtin::Copy(Overlap::Forbidden)),
    ("memmove", Builtin::Copy(Overlap::Allowed)),
    ("memset", Builtin::Fill),
    ("assume", Builtin::Assume),
    ("stacksave", Builtin::StackSave),
    ("stackrestore", Builtin::StackRestore),
    ("dbg.value", Builtin::Debug),
    ("dbg.declare", Builtin::Debug),
    ("dbg.assign", Builtin::Debug),
    ("dbg.label", Builtin::Debug),
];

impl Builtin {
    /// The intrinsic called `name`, whatever types its suffixes name.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let mut stem = name.strip_prefix(b"llvm.")?;
        // Each type suffix has a digit in it, and no part of these stems does.
        while let Some(dot) = memchr::memrchr(b'.', stem)
            && stem[dot..].iter().any(u8::is_ascii_digit)
        {
            stem = &stem[..dot];
        }
        let listed = STEMS.iter().find(|entry| entry.0.as_bytes() == stem).map(|entry| entry.1);
        listed.or_else(|| Intrinsic::from_keyword(stem).map(Self::Pure))
    }

    /// The name between `llvm.` and the type suffixes.
    pub fn stem(self) -> &'static str {
        match self {
            Self::Pure(intrinsic) => intrinsic.keyword(),
            _ => STEMS.iter().find(|entry| entry.1 == self).expect("every other builtin is listed").0,
        }
    }
}
