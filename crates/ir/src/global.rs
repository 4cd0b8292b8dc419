//! Functions, variables and aliases, as the linker sees them.

use crate::{Align, AttachmentsId, AttributesId, Constant, SignatureId, Text, Type};

handle! {
    /// A function, variable, alias or ifunc of a module. Handles follow the module's order.
    Global, "global"
}

handle! {
    /// A group of globals that the linker keeps or discards together.
    Comdat, "comdat"
}

/// The name of a global or a struct type.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Name {
    /// A name, unescaped.
    Text(Text),
    /// No name, only a number by which the text refers to it.
    Number(u32),
}

impl Name {
    /// The bytes of the name, or none for a number.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text,
            Self::Number(_) => &[],
        }
    }

    /// The name as a linker knows it. A leading 1 only asks that the rest be left as it is.
    pub fn for_linker(&self) -> &[u8] {
        self.bytes().strip_prefix(b"\x01").unwrap_or(self.bytes())
    }
}

/// Control characters are escaped, so that a name cannot steer a terminal.
impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => {
                String::from_utf8_lossy(text).chars().try_for_each(|character| match character {
                    '\'' | '"' => write!(f, "{character}"),
                    _ => write!(f, "{}", character.escape_debug()),
                })
            }
            Self::Number(number) => number.fmt(f),
        }
    }
}

keywords! {
    /// How the linker treats a global.
    Linkage {
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other module can name the global.
    #[inline]
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the definition may be dropped when this module does not use it.
    #[inline]
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::AvailableExternally | Self::LinkOnce | Self::LinkOnceOdr)
    }
}

keywords! {
    /// Which other shared objects can see a global.
    Visibility {
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

keywords! {
    /// Where a global's address has no significance, so that it may be merged with an equal one.
    UnnamedAddress {
        Everywhere = "unnamed_addr",
        InModule = "local_unnamed_addr",
    }
}

keywords! {
    /// How code finds its thread's copy of a variable. The later models assume more, and are quicker.
    TlsModel {
        GeneralDynamic = "generaldynamic",
        LocalDynamic = "localdynamic",
        InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    /// Which way a global crosses the boundary of a Windows DLL.
    DllStorage {
        Import = "dllimport",
        Export = "dllexport",
    }
}

keywords! {
    /// How far from the code a variable may be placed.
    CodeModel {
        Tiny = "tiny",
        Small = "small",
        Kernel = "kernel",
        Medium = "medium",
        Large = "large",
    }
}

keywords! {
    /// What a sanitiser is told of a variable.
    SanitizerMark {
        NoAddress = "no_sanitize_address",
        NoHardwareAddress = "no_sanitize_hwaddress",
        MemoryTag = "sanitize_memtag",
        DynamicInitializer = "sanitize_address_dyninit",
    }
}

/// Something that is stated of few globals, and that only a back end or a linker acts on.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Clause {
    /// The loadable partition that it goes in.
    Partition(Text),
    /// A variable's own code model.
    CodeModel(CodeModel),
    /// A mark on a variable for a sanitiser.
    Sanitizer(SanitizerMark),
    /// The garbage collector that a function works with.
    Collector(Text),
    /// The attributes of a variable, such as `"bss-section"`.
    Attributes(AttributesId),
}

impl Clause {
    /// The word with which LLVM starts this, or `attributes`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Partition(_) => "partition",
            Self::CodeModel(_) => "code_model",
            Self::Sanitizer(mark) => mark.keyword(),
            Self::Collector(_) => "gc",
            Self::Attributes(_) => "attributes",
        }
    }
}

keywords! {
    /// The rule by which the linker picks one of the comdats that have one name.
    ComdatSelection {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

/// A [`Comdat`]'s name, and the rule by which the linker picks one.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ComdatData {
    /// The name.
    pub name: Text,
    /// The rule.
    pub selection: ComdatSelection,
}

/// What all kinds of [`Global`] have.
#[derive(Clone, Debug)]
pub struct GlobalData {
    /// The name.
    pub name: Name,
    /// What it is.
    pub kind: GlobalKind,
    /// The linkage.
    pub linkage: Linkage,
    /// The visibility.
    pub visibility: Visibility,
    /// Whether it is known to resolve within the same shared object.
    pub dso_local: bool,
    /// Whether its address is insignificant.
    pub unnamed_address: Option<UnnamedAddress>,
    /// The type of its address.
    pub pointer_type: Type,
    /// Whether a DLL imports or exports it.
    pub dll_storage: Option<DllStorage>,
    /// How it is found, if each thread has its own.
    pub thread_local: Option<TlsModel>,
    /// The section, unescaped.
    pub section: Option<Text>,
    /// The comdat that it belongs to.
    pub comdat: Option<Comdat>,
    /// The stated alignment.
    pub align: Option<Align>,
    /// The rarer things that are stated of it.
    pub clauses: Vec<Clause>,
    /// Its metadata. A function's `!dbg` is [in its body](crate::Function::subprogram), if it has one.
    pub attachments: AttachmentsId,
}

/// The part of a global that depends on its kind.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// A function.
    Function {
        /// Its type and attributes.
        signature: SignatureId,
        /// Whether the module has a body for it.
        defined: bool,
        /// Data that stands before its entry point.
        prefix: Option<Box<Constant>>,
        /// Code that stands at its entry point.
        prologue: Option<Box<Constant>>,
    },
    /// A variable.
    Variable {
        /// The type of its contents.
        ty: Type,
        /// Its first contents, unless another module defines it.
        initializer: Option<Constant>,
        /// Whether it is never written.
        constant: bool,
        /// Whether something else may write it before the program starts.
        externally_initialized: bool,
    },
    /// Another name for an address.
    Alias {
        /// The type of what is there.
        ty: Type,
        /// The address.
        target: Constant,
    },
    /// A function that is chosen when the program is loaded.
    IndirectFunction {
        /// Its type.
        ty: Type,
        /// The function that chooses it.
        resolver: Constant,
    },
    /// A global that was removed. Its handle is not reused.
    Removed,
}

impl GlobalData {
    /// An external global with nothing else stated.
    pub fn new(name: Name, kind: GlobalKind) -> Self {
        Self {
            name,
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_address: None,
            pointer_type: Type::POINTER,
            dll_storage: None,
            thread_local: None,
            section: None,
            comdat: None,
            align: None,
            clauses: Vec::new(),
            attachments: AttachmentsId::NONE,
        }
    }

    /// The signature, if this is a function.
    #[inline]
    pub fn signature(&self) -> Option<SignatureId> {
        match self.kind {
            GlobalKind::Function { signature, .. } => Some(signature),
            _ => None,
        }
    }

    /// Whether this module only declares the global.
    #[inline]
    pub fn is_declaration(&self) -> bool {
        matches!(
            self.kind,
            GlobalKind::Function { defined: false, .. } | GlobalKind::Variable { initializer: None, .. }
        )
    }

    /// Whether it is a definition that belongs in this module's object file, and not one for the optimiser's sake alone.
    pub fn is_emitted(&self) -> bool {
        !self.is_declaration()
            && !matches!(self.kind, GlobalKind::Removed)
            && self.linkage != Linkage::AvailableExternally
    }

    /// The constants that the global holds, outside any function body.
    pub fn constants(&self) -> impl Iterator<Item = &Constant> {
        let held = match &self.kind {
            GlobalKind::Function { prefix, prologue, .. } => [prefix.as_deref(), prologue.as_deref()],
            GlobalKind::Variable { initializer, .. } => [initializer.as_ref(), None],
            GlobalKind::Alias { target, .. } => [Some(target), None],
            GlobalKind::IndirectFunction { resolver, .. } => [Some(resolver), None],
            GlobalKind::Removed => [None, None],
        };
        held.into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_shows_its_quotes_as_they_are() {
        assert_eq!(Name::Text(b"<'a> \"b\"\x1b"[..].into()).to_string(), r#"<'a> "b"\u{1b}"#);
    }
}
