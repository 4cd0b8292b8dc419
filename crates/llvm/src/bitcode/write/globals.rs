//! The module's own records: its target, its comdats and its globals.

use midge_ir::{
    Align, AttachmentsId, Clause, Comdat, Constant, Global, GlobalData, GlobalKind, Signature, SignatureId,
    Type,
};
use rustc_hash::FxHashMap;

use super::draft::{Draft, Id, Symbol};
use super::piece::Piece;
use crate::bitcode::codes::{LINKAGES, metadata, module};

/// The drafts of all that is said of the module and its globals.
#[derive(Default)]
pub struct Globals<'a> {
    /// The records that those of the globals refer to.
    pub preamble: Draft,
    pub records: Draft,
    /// The records of metadata that are not nodes.
    pub roots: Draft,
    pub string_table: Vec<u8>,
    comdats: FxHashMap<Comdat, usize>,
    sections: FxHashMap<&'a [u8], usize>,
    collectors: FxHashMap<&'a [u8], usize>,
}

/// One more than the logarithm of `align`, or zero for none.
#[inline]
pub fn encode_alignment(align: Option<Align>) -> u32 {
    align.map_or(0, |align| align.log2() + 1)
}

impl<'a> Globals<'a> {
    /// Drafts the target and the named metadata, and `globals` in order.
    pub fn new(piece: &mut Piece<'a>, globals: &[Global]) -> Self {
        let (module, selection, mut this) = (piece.module, piece.selection, Self::default());
        module.triple.iter().for_each(|triple| this.preamble.text(triple).end(module::TRIPLE));
        this.preamble.text(module.types.layout().text().as_bytes()).end(module::DATA_LAYOUT);
        if !selection.assembly().is_empty() {
            selection
                .assembly()
                .iter()
                .fold(&mut this.preamble, |draft, line| draft.text(line).text(b"\n"))
                .end(module::ASSEMBLY);
        }
        module.source_filename.iter().for_each(|name| this.preamble.text(name).end(module::SOURCE_FILENAME));
        for (name, nodes) in selection.named() {
            this.roots.text(name).end(metadata::NAME);
            nodes
                .iter()
                .fold(&mut this.roots, |draft, &node| draft.id(piece.node(node)))
                .end(metadata::NAMED_LIST);
        }
        for &global in globals {
            let (data, body) = (selection.global(global), selection.body(global));
            match data.kind {
                GlobalKind::Function { signature, .. } => {
                    let personality = body
                        .and_then(|body| body.personality.as_ref())
                        .map(|routine| piece.constant(routine));
                    this.function(
                        piece,
                        data,
                        body.map_or(signature, |body| body.signature),
                        body.is_some(),
                        personality,
                    );
                }
                _ => this.variable_or_alias(piece, data),
            }
            if body.is_none() && data.attachments != AttachmentsId::NONE {
                if matches!(data.kind, GlobalKind::Alias { .. }) {
                    piece.refuse(format_args!("the metadata of the alias `@{}`", data.name));
                }
                this.roots.id(piece.global(global));
                piece.attachments(&mut this.roots, data.attachments);
                this.roots.end(metadata::GLOBAL_ATTACHMENT);
            }
        }
        this
    }

    /// Drafts the declaration of an intrinsic with the function type `ty`. LLVM knows its attributes.
    pub fn declare_intrinsic(&mut self, piece: &mut Piece<'a>, name: &[u8], ty: Type) {
        // After the convention and the mark of a declaration, all is zero up to the address space.
        let (unstated, space) = ([0u8; 13], piece.module.types.layout().program_space);
        self.string(name)
            .id(piece.ty(ty))
            .numbers([0u8, 1])
            .numbers(unstated)
            .number(space)
            .end(module::FUNCTION);
    }

    /// Drafts where `text` is in the string table.
    fn string(&mut self, text: &[u8]) -> &mut Draft {
        self.records.count(if text.is_empty() { 0 } else { self.string_table.len() }).count(text.len());
        self.string_table.extend_from_slice(text);
        &mut self.records
    }

    fn partition(&mut self, data: &GlobalData) -> &mut Draft {
        let name = data
            .clauses
            .iter()
            .find_map(|clause| if let Clause::Partition(name) = clause { Some(&**name) } else { None });
        self.string(name.unwrap_or_default())
    }

    /// Drafts the alignment, the section and the visibility.
    fn placement(&mut self, data: &'a GlobalData) -> &mut Draft {
        let section = data.section.as_deref().filter(|name| !name.is_empty());
        let section = name_number(&mut self.preamble, &mut self.sections, module::SECTION_NAME, section);
        self.records.number(encode_alignment(data.align)).count(section).number(data.visibility as u8)
    }

    /// Drafts the DLL storage and the comdat.
    fn storage(&mut self, piece: &Piece<'a>, data: &GlobalData) -> &mut Draft {
        let next = self.comdats.len() + 1;
        let comdat = data.comdat.map_or(0, |comdat| {
            *self.comdats.entry(comdat).or_insert_with(|| {
                let data = &piece.module.comdats[comdat];
                self.preamble.count(self.string_table.len()).count(data.name.len());
                self.preamble.number(data.selection as u8 + 1).end(module::COMDAT);
                self.string_table.extend_from_slice(&data.name);
                next
            })
        });
        self.records.number(dll_storage(data)).count(comdat)
    }

    fn function(
        &mut self,
        piece: &mut Piece<'a>,
        data: &'a GlobalData,
        id: SignatureId,
        is_defined: bool,
        personality: Option<Id>,
    ) {
        let GlobalKind::Function { prefix, prologue, .. } = &data.kind else { return };
        let [prefix, prologue] =
            [prefix, prologue].map(|data| data.as_deref().map(|data| piece.constant(data)));
        let Signature { ty, convention, .. } = piece.module.signatures[id];
        let collector = data
            .clauses
            .iter()
            .find_map(|clause| if let Clause::Collector(name) = clause { Some(&**name) } else { None });
        let collector =
            name_number(&mut self.preamble, &mut self.collectors, module::COLLECTOR_NAME, collector);
        check_clauses(piece, data, |clause| matches!(clause, Clause::Partition(_) | Clause::Collector(_)));

        self.string(data.name.bytes()).id(piece.ty(ty)).number(convention.number()).number(!is_defined);
        self.records.number(linkage(data)).id(piece.symbols.id(Symbol::Attributes(id)));
        self.placement(data).count(collector).number(unnamed_address(data)).optional(prologue);
        self.storage(piece, data)
            .optional(prefix)
            .optional(personality)
            .number(data.dso_local)
            .number(address_space(data));
        self.partition(data).end(module::FUNCTION);
    }

    fn variable_or_alias(&mut self, piece: &mut Piece<'a>, data: &'a GlobalData) {
        self.string(data.name.bytes());
        match &data.kind {
            &GlobalKind::Variable { ty, ref initializer, constant, externally_initialized } => {
                const STATES_TYPE: u32 = 2;
                self.records
                    .id(piece.ty(ty))
                    .number(address_space(data) << 2 | STATES_TYPE | u32::from(constant));
                self.records
                    .optional(initializer.as_ref().map(|contents| piece.constant(contents)))
                    .number(linkage(data));
                self.placement(data)
                    .number(thread_local(data))
                    .number(unnamed_address(data))
                    .number(externally_initialized);
                self.storage(piece, data);
                self.variable_clauses(piece, data);
            }
            GlobalKind::Alias { ty, target } => {
                self.alias(piece, data, *ty, target).numbers([
                    dll_storage(data),
                    thread_local(data),
                    unnamed_address(data),
                ]);
                self.records.number(data.dso_local);
                self.partition(data).end(module::ALIAS);
            }
            GlobalKind::IndirectFunction { ty, resolver } => {
                self.alias(piece, data, *ty, resolver).number(data.dso_local);
                self.partition(data).end(module::IFUNC);
            }
            GlobalKind::Function { .. } | GlobalKind::Removed => {
                unreachable!("only the other kinds are given")
            }
        }
    }

    /// Drafts the rest of a variable's record, from its attributes on.
    fn variable_clauses(&mut self, piece: &mut Piece<'a>, data: &GlobalData) {
        let (mut attributes, mut marks, mut model) = (midge_ir::AttributesId::NONE, 0u8, 0);
        check_clauses(piece, data, |clause| !matches!(clause, Clause::Collector(_)));
        for clause in &data.clauses {
            match *clause {
                Clause::Attributes(set) => attributes = set,
                Clause::Sanitizer(mark) => marks |= 1 << mark as u8,
                Clause::CodeModel(stated) => model = stated as u8 + 1,
                Clause::Partition(_) | Clause::Collector(_) => {}
            }
        }
        self.records.id(piece.symbols.id(Symbol::VariableAttributes(attributes))).number(data.dso_local);
        self.partition(data).numbers([marks, model]).end(module::VARIABLE);
    }

    /// Drafts what the records of an alias and of an ifunc start with.
    fn alias(&mut self, piece: &mut Piece<'a>, data: &GlobalData, ty: Type, target: &Constant) -> &mut Draft {
        check_clauses(piece, data, |clause| matches!(clause, Clause::Partition(_)));
        self.records.id(piece.ty(ty)).number(address_space(data)).id(piece.constant(target));
        self.records.number(linkage(data)).number(data.visibility as u8)
    }
}

/// Refuses the clauses of `data` that its kind of record has no place for.
fn check_clauses(piece: &mut Piece<'_>, data: &GlobalData, has_place: impl Fn(&Clause) -> bool) {
    if let Some(clause) = data.clauses.iter().find(|clause| !has_place(clause)) {
        piece.refuse(format_args!("the `{}` of `@{}`", clause.keyword(), data.name));
    }
}

/// One more than the position of `name` among the records with `code`, or zero for none.
fn name_number<'a>(
    draft: &mut Draft,
    known: &mut FxHashMap<&'a [u8], usize>,
    code: u32,
    name: Option<&'a [u8]>,
) -> usize {
    let next = known.len() + 1;
    name.map_or(0, |name| {
        *known.entry(name).or_insert_with(|| {
            draft.text(name).end(code);
            next
        })
    })
}

fn linkage(data: &GlobalData) -> u64 {
    LINKAGES.iter().find(|entry| entry.1 == data.linkage).expect("every linkage is listed").0
}

fn address_space(data: &GlobalData) -> u32 {
    data.pointer_type.address_space().unwrap_or(0)
}

fn dll_storage(data: &GlobalData) -> u8 {
    data.dll_storage.map_or(0, |storage| storage as u8 + 1)
}

fn thread_local(data: &GlobalData) -> u8 {
    data.thread_local.map_or(0, |model| model as u8 + 1)
}

fn unnamed_address(data: &GlobalData) -> u8 {
    data.unnamed_address.map_or(0, |unnamed| unnamed as u8 + 1)
}
