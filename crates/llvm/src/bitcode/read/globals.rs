//! The module's own records: its target, its comdats and its globals.
//!
//! Globals and constants refer to each other. So the globals first get their handles, then the constants are read, and
//! then the globals are defined.

use midge_ir::{
    AttributesId, Clause, CodeModel, Comdat, ComdatData, ComdatSelection, Constant, ConstantKind, DataLayout,
    DllStorage, EntityRef, Global, GlobalData, GlobalKind, Module, Name, SanitizerMark, Text, TlsModel, Type,
    UnnamedAddress, Visibility,
};
use rustc_hash::FxHashSet;

use super::Context;
use super::attributes::AttributeList;
use super::constants::{Constants, Scope};
use super::outline::Outline;
use super::record::Record;
use crate::bitcode::codes::{LINKAGES, module};
use crate::build::{Result, check_type, check_value_type};
use crate::builtin::Builtin;
use crate::spelling::implies_dso_local;
use crate::target::default_layout;

/// A module with what `outline` says of its source, its target and its assembly.
pub fn empty_module(outline: &Outline) -> Result<Module> {
    let (mut source_filename, mut triple, mut layout, mut assembly) = (None, None, None, Vec::new());
    for record in outline.records.iter() {
        match record.code {
            module::VERSION if record.operands != [2] => return Err(record.invalid("version of the format")),
            module::SOURCE_FILENAME => source_filename = Some(record.text()),
            module::TRIPLE => triple = Some(record.text()),
            module::DATA_LAYOUT if !record.is_empty() => {
                let text = String::from_utf8_lossy(&record.text()).into_owned();
                let malformed =
                    |spec: &str| format!("the data layout's `{}` is malformed", spec.escape_debug());
                layout = Some(DataLayout::parse(&text).map_err(|spec| record.fault(malformed(spec)))?);
            }
            module::ASSEMBLY => {
                let text = record.text();
                assembly.extend(
                    text.strip_suffix(b"\n").unwrap_or(&text).split(|&byte| byte == b'\n').map(Text::from),
                );
            }
            module::VERSION | module::DATA_LAYOUT | module::SECTION_NAME | module::COLLECTOR_NAME => {}
            module::COMDAT | module::NAMES_OFFSET | module::HASH => {}
            code if KINDS.contains(&code) => {}
            _ => return Err(record.unknown("record of a module")),
        }
    }
    let layout = layout.unwrap_or_else(|| default_layout(triple.as_deref()));
    Ok(Module { source_filename, triple, assembly, ..Module::new(layout) })
}

/// The records of globals, in the order in which LLVM's text has them.
const KINDS: [u32; 4] = [module::VARIABLE, module::ALIAS, module::IFUNC, module::FUNCTION];

/// A function whose body is still to be read.
pub struct Definition {
    pub global: Global,
    pub personality: Option<Constant>,
}

/// The records of the globals, each with its handle, in the order of their value ids.
pub struct GlobalRecords<'a>(Vec<(Global, Record<'a>)>);

impl<'a> GlobalRecords<'a> {
    /// Gives the globals the handles that they would get from the module's text.
    pub fn new(outline: &'a Outline) -> Self {
        let records = outline.records.iter().filter(|record| KINDS.contains(&record.code));
        let mut globals: Vec<_> = records.map(|record| (Global::new(0), record)).collect();
        let mut next = 0;
        for kind in KINDS {
            for (global, _) in globals.iter_mut().filter(|entry| entry.1.code == kind) {
                (*global, next) = (Global::new(next), next + 1);
            }
        }
        Self(globals)
    }

    /// The table of constants that holds the address of each.
    pub fn addresses(&self) -> Result<Constants> {
        let address = |&(global, record): &(Global, Record<'_>)| {
            let operand = |position: usize| record.operands.get(position).copied().unwrap_or(0);
            let space = match record.code {
                module::VARIABLE => operand(3) >> 2,
                module::FUNCTION => operand(18),
                _ => operand(3),
            };
            let space = u32::try_from(space).ok().filter(|&space| space <= Type::MAX_ADDRESS_SPACE);
            let ty = Type::pointer(space.ok_or_else(|| record.invalid("address space"))?);
            Ok(Constant { ty, kind: ConstantKind::Global { global, offset: 0 } })
        };
        self.0.iter().map(address).collect()
    }

    /// Adds the comdats and the globals to `module`, and returns the functions that have bodies, in the order of those.
    pub fn define(
        &self,
        module: &mut Module,
        outline: &Outline,
        context: &Context<'_>,
    ) -> Result<Vec<Definition>> {
        let texts = |code| {
            outline.records.iter().filter(move |record| record.code == code).map(|record| record.text())
        };
        let (sections, collectors) =
            (texts(module::SECTION_NAME).collect(), texts(module::COLLECTOR_NAME).collect());
        let (mut comdats, mut comdat_names) = (Vec::new(), FxHashSet::default());
        for mut record in outline.records.iter().filter(|record| record.code == module::COMDAT) {
            let name = string(outline, context, &mut record)?;
            if !comdat_names.insert(name) {
                return Err(record.fault("a comdat is defined twice"));
            }
            let selection = record.pick_optional(ComdatSelection::ALL, "way to select a comdat")?;
            let selection = *selection.ok_or_else(|| record.invalid("way to select a comdat"))?;
            comdats.push(module.comdats.push(ComdatData { name: name.into(), selection }));
        }
        let mut decoder =
            Decoder { module, outline, context, sections, collectors, comdats, definitions: Vec::new() };

        let mut in_order: Vec<_> = self.0.iter().zip(0..).collect();
        in_order.sort_by_key(|((global, _), _)| *global);
        let (mut globals, mut unnamed, mut names) =
            (Vec::with_capacity(in_order.len()), 0.., FxHashSet::default());
        names.reserve(in_order.len());
        for (&(global, mut record), id) in in_order {
            let name = match string(outline, context, &mut record)? {
                [] => Name::Number(unnamed.next().unwrap_or(0)),
                name if names.insert(name) => Name::Text(name.into()),
                name => return Err(record.fault(format!("`@{}` is defined twice", Name::Text(name.into())))),
            };
            let pointer_type = context.scope().term(record.at, id)?.ty();
            let mut data = GlobalData { pointer_type, ..GlobalData::new(name, GlobalKind::Removed) };
            data.kind = match record.code {
                module::VARIABLE => decoder.variable(&mut record, &mut data)?,
                module::FUNCTION => decoder.function(&mut record, global, &mut data)?,
                _ => decoder.alias(&mut record, &mut data)?,
            };
            data.dso_local |= implies_dso_local(&data);
            globals.push(data);
        }
        let definitions = decoder.definitions;
        module.globals.reserve(globals.len());
        globals.into_iter().for_each(|data| _ = module.globals.push(data));
        Ok(definitions)
    }
}

/// The name in the string table whose offset and length come next, or an empty one if the record has ended.
fn string<'a>(outline: &'a Outline, context: &Context<'_>, record: &mut Record<'_>) -> Result<&'a [u8]> {
    let (offset, length) = (record.optional(), record.optional());
    let missing = || record.fault("a name is not in the string table; the file may have been cut short");
    let name =
        context.budget.copy(outline.string(offset..offset.saturating_add(length)).ok_or_else(missing)?)?;
    if name.contains(&0) { Err(record.fault("a name cannot hold a zero byte")) } else { Ok(name) }
}

struct Decoder<'a> {
    module: &'a Module,
    outline: &'a Outline,
    context: &'a Context<'a>,
    sections: Vec<Text>,
    collectors: Vec<Text>,
    comdats: Vec<Comdat>,
    definitions: Vec<Definition>,
}

impl Decoder<'_> {
    fn scope(&self) -> Scope<'_> {
        self.context.scope()
    }

    /// The constant whose id is one less than the next operand, unless that is zero.
    fn optional_constant(&self, record: &mut Record<'_>) -> Result<Option<Constant>> {
        record.optional().checked_sub(1).map(|id| self.scope().constant(record.at, id)).transpose()
    }

    fn text(&self, record: &mut Record<'_>, table: &[Text], what: &str) -> Result<Option<Text>> {
        record
            .pick_optional(table, what)?
            .map(|text| self.context.budget.copy(text).map(Text::from))
            .transpose()
    }

    fn partition(&self, record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
        let name = string(self.outline, self.context, record)?;
        data.clauses.extend((!name.is_empty()).then(|| Clause::Partition(name.into())));
        Ok(())
    }

    /// The alignment, the section and the visibility.
    fn placement(&self, record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
        let align = record.next()?;
        data.align = record.alignment(align)?;
        data.section = self.text(record, &self.sections, "section")?;
        visibility(record, data)
    }

    /// The DLL storage and the comdat.
    fn storage(&self, record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
        data.dll_storage = record.pick_optional(DllStorage::ALL, "DLL storage")?.copied();
        data.comdat = record.pick_optional(&self.comdats, "comdat")?.copied();
        Ok(())
    }

    fn variable(&self, record: &mut Record<'_>, data: &mut GlobalData) -> Result<GlobalKind> {
        let (ty, flags) = (*record.pick(&self.context.types, "type")?, record.next()?);
        check_value_type(self.module, record.at, ty)?;
        let initializer = self.optional_constant(record)?;
        initializer.iter().try_for_each(|constant| check_type(self.module, record.at, constant.ty, ty))?;
        linkage(record, data)?;
        self.placement(record, data)?;
        data.thread_local = record.pick_optional(TlsModel::ALL, "TLS model")?.copied();
        unnamed_address(record, data)?;
        let externally_initialized = record.optional() != 0;
        self.storage(record, data)?;
        let attributes = self.context.attribute_list(record)?.function;
        data.dso_local = record.optional() != 0;
        self.partition(record, data)?;
        let marks = record.optional();
        data.clauses
            .extend(record.pick_optional(CodeModel::ALL, "code model")?.copied().map(Clause::CodeModel));
        let marks = SanitizerMark::ALL.iter().filter(|&&mark| marks >> mark as u32 & 1 == 1);
        data.clauses.extend(marks.copied().map(Clause::Sanitizer));
        data.clauses.extend((attributes != AttributesId::NONE).then_some(Clause::Attributes(attributes)));
        Ok(GlobalKind::Variable { ty, initializer, constant: flags & 1 == 1, externally_initialized })
    }

    fn function(
        &mut self,
        record: &mut Record<'_>,
        global: Global,
        data: &mut GlobalData,
    ) -> Result<GlobalKind> {
        let (ty, [convention, is_declaration]) =
            (*record.pick(&self.context.types, "type")?, record.several()?);
        let count =
            self.module.types.as_function(ty).ok_or_else(|| record.invalid("function type"))?.params.len();
        self.context.budget.spend(count)?;
        linkage(record, data)?;
        let list: &AttributeList = self.context.attribute_list(record)?;
        let signature = list.signature(self.module, record, ty, convention, count)?;
        self.placement(record, data)?;
        let collector = self.text(record, &self.collectors, "collector")?;
        unnamed_address(record, data)?;
        let prologue = self.optional_constant(record)?.map(Box::new);
        self.storage(record, data)?;
        let (prefix, personality) =
            (self.optional_constant(record)?.map(Box::new), self.optional_constant(record)?);
        let (dso_local, address_space) = (record.optional(), record.optional());
        data.dso_local = dso_local != 0;
        self.partition(record, data)?;
        data.clauses.extend(collector.map(Clause::Collector));
        let is_plain = || {
            address_space == u64::from(self.module.types.layout().program_space)
                && !self.module.function_type(signature).variadic
        };
        if Builtin::from_name(data.name.bytes()).is_some() && !is_plain() {
            return Err(record.fault(format!(
                "the intrinsic `@{}` is variadic, or in the wrong address space",
                data.name
            )));
        }
        self.definitions.extend((is_declaration == 0).then_some(Definition { global, personality }));
        Ok(GlobalKind::Function { signature, defined: is_declaration == 0, prefix, prologue })
    }

    /// An alias or an ifunc.
    fn alias(&self, record: &mut Record<'_>, data: &mut GlobalData) -> Result<GlobalKind> {
        let (ty, [_address_space, id]) = (*record.pick(&self.context.types, "type")?, record.several()?);
        let target = self.scope().constant(record.at, id)?;
        check_type(self.module, record.at, target.ty, data.pointer_type)?;
        linkage(record, data)?;
        visibility(record, data)?;
        if record.code == module::ALIAS {
            data.dll_storage = record.pick_optional(DllStorage::ALL, "DLL storage")?.copied();
            data.thread_local = record.pick_optional(TlsModel::ALL, "TLS model")?.copied();
            unnamed_address(record, data)?;
        }
        data.dso_local = record.optional() != 0;
        self.partition(record, data)?;
        Ok(match record.code {
            module::ALIAS => GlobalKind::Alias { ty, target },
            _ => GlobalKind::IndirectFunction { ty, resolver: target },
        })
    }
}

fn linkage(record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
    let number = record.next()?;
    data.linkage =
        LINKAGES.iter().find(|entry| entry.0 == number).ok_or_else(|| record.invalid("linkage"))?.1;
    Ok(())
}

fn visibility(record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
    let stated = record.pick_optional(&Visibility::ALL[1..], "visibility")?;
    data.visibility = stated.copied().unwrap_or(Visibility::Default);
    Ok(())
}

fn unnamed_address(record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
    data.unnamed_address = record.pick_optional(UnnamedAddress::ALL, "`unnamed_addr`")?.copied();
    Ok(())
}
