//! The start of a module, its variables and aliases, and the headers of its functions.

use midge_ir::{
    Clause, Compound, Constant, ConstantKind, EntitySet, ExpressionOp, Global, GlobalData, GlobalKind,
    Linkage, Name, SignatureId, TlsModel, Visibility,
};

use super::printer::Printer;
use crate::spelling::{Spell, implies_dso_local};

impl Printer<'_> {
    /// The target, the named types, and the comdats of `globals`.
    pub fn prelude(&mut self, globals: &[Global]) {
        let module = self.module;
        if let Some(name) = &module.source_filename {
            self.put("source_filename = ").string(name).put("\n");
        }
        self.put("target datalayout = ").string(module.types.layout().text().as_bytes()).put("\n");
        if let Some(triple) = &module.triple {
            self.put("target triple = ").string(triple).put("\n");
        }
        self.put_if(!module.assembly.is_empty(), "\n");
        for line in &module.assembly {
            self.put("module asm ").string(line).put("\n");
        }

        let mut structs = Vec::new();
        for (_, compound) in module.types.compounds() {
            if let Compound::Struct(shape) = compound {
                structs.extend(shape.name.as_ref().map(|name| (name, shape)));
            }
        }
        structs.sort_unstable_by_key(|entry| entry.0);
        self.put_if(!structs.is_empty(), "\n");
        for (name, shape) in structs {
            self.name("%", name).put(" = type ").struct_body(shape).put("\n");
        }

        let mut comdats = EntitySet::new();
        comdats.extend(globals.iter().filter_map(|&global| module.globals[global].comdat));
        self.put_if(!comdats.is_empty(), "\n");
        for (_, data) in module.comdats.iter().filter(|entry| comdats.contains(entry.0)) {
            self.out.put("$").name(&data.name).put(" = comdat ").put(data.selection.keyword()).put("\n");
        }
    }

    /// A global that has no body.
    pub fn global(&mut self, data: &GlobalData) {
        match &data.kind {
            &GlobalKind::Function { signature, .. } => {
                self.put("declare").attachments(" ", data.attachments);
                self.header(data, signature, |_, _| {});
            }
            GlobalKind::Variable { ty, initializer, constant, externally_initialized } => {
                self.name("@", &data.name).put(" =");
                self.put_if(initializer.is_none() && data.linkage == Linkage::External, " external");
                self.linkage(data).unnamed_address(data).address_space(data.pointer_type, 0);
                self.put_if(*externally_initialized, " externally_initialized");
                self.put(if *constant { " constant " } else { " global " }).ty(*ty);
                if let Some(initializer) = initializer {
                    self.put(" ").constant(initializer);
                }
                self.clauses(", ", data).attachments(", ", data.attachments);
                for clause in &data.clauses {
                    if let &Clause::Attributes(set) = clause {
                        self.attributes(set);
                    }
                }
            }
            GlobalKind::Alias { ty, target } | GlobalKind::IndirectFunction { ty, resolver: target } => {
                self.name("@", &data.name).put(" =").linkage(data).unnamed_address(data);
                self.put(if matches!(data.kind, GlobalKind::Alias { .. }) { " alias " } else { " ifunc " });
                self.ty(*ty)
                    .put(", ")
                    .alias_target(target)
                    .clauses(", ", data)
                    .attachments(", ", data.attachments);
            }
            GlobalKind::Removed => return,
        }
        self.put("\n");
    }

    /// An address or a conversion stands here without its type.
    fn alias_target(&mut self, target: &Constant) -> &mut Self {
        let is_bare = match &target.kind {
            ConstantKind::Global { offset, .. } => *offset != 0,
            ConstantKind::Expression(expression) => {
                matches!(expression.op, ExpressionOp::Cast(_) | ExpressionOp::Offset)
            }
            _ => false,
        };
        if is_bare { self.constant(target) } else { self.typed_constant(target) }
    }

    fn linkage(&mut self, data: &GlobalData) -> &mut Self {
        let keywords = [
            (data.linkage != Linkage::External).then(|| data.linkage.keyword().as_bytes()),
            (data.dso_local && !implies_dso_local(data)).then_some(b"dso_local".as_slice()),
            (data.visibility != Visibility::Default).then(|| data.visibility.keyword().as_bytes()),
            data.dll_storage.map(|storage| storage.keyword().as_bytes()),
        ];
        keywords.into_iter().flatten().for_each(|keyword| _ = self.put(" ").put(keyword));
        match data.thread_local {
            None => self,
            Some(TlsModel::GeneralDynamic) => self.put(" thread_local"),
            Some(model) => self.put(" thread_local(").put(model.keyword()).put(")"),
        }
    }

    fn unnamed_address(&mut self, data: &GlobalData) -> &mut Self {
        data.unnamed_address.iter().fold(self, |printer, unnamed| printer.put(" ").put(unnamed.keyword()))
    }

    /// The section, comdat and their like, each after `separator`, in the order that a function needs.
    fn clauses(&mut self, separator: &str, data: &GlobalData) -> &mut Self {
        if let Some(section) = &data.section {
            self.put(separator).put("section ").string(section);
        }
        for clause in &data.clauses {
            match clause {
                Clause::Partition(name) => self.put(separator).word(clause.keyword()).string(name),
                Clause::CodeModel(model) => {
                    self.put(separator).word(clause.keyword()).string(model.keyword().as_bytes())
                }
                Clause::Sanitizer(mark) => self.put(separator).put(mark.keyword()),
                Clause::Collector(_) | Clause::Attributes(_) => continue,
            };
        }
        if let Some(comdat) = data.comdat {
            let name = &self.module.comdats[comdat].name;
            self.put(separator).put("comdat");
            if !matches!(&data.name, Name::Text(own) if own == name) {
                self.out.put("($").name(name).put(")");
            }
        }
        if let Some(align) = data.align {
            self.put(separator).put("align ").number(align.bytes());
        }
        data.clauses.iter().fold(self, |printer, clause| match clause {
            Clause::Collector(name) => printer.put(separator).word(clause.keyword()).string(name),
            _ => printer,
        })
    }

    /// A function's header, from its linkage to its prologue. `name_param` ends each parameter.
    pub fn header(&mut self, data: &GlobalData, id: SignatureId, name_param: impl Fn(&mut Self, usize)) {
        let module = self.module;
        let (signature, ty) = (&module.signatures[id], module.function_type(id));
        self.linkage(data).convention(&signature.convention).attributes(signature.result);
        self.put(" ").ty(ty.result).name(" @", &data.name).put("(");
        self.list(ty.params.iter().enumerate(), |printer, (position, &param)| {
            name_param(printer.ty(param).attributes(signature.param(position)), position);
            printer
        });
        self.ellipsis(ty.variadic, ty.params.len()).put(")").unnamed_address(data);
        self.address_space(data.pointer_type, module.types.layout().program_space);
        self.function_attributes(signature.function).clauses(" ", data);
        if let GlobalKind::Function { prefix, prologue, .. } = &data.kind {
            for (keyword, constant) in [(" prefix ", prefix), (" prologue ", prologue)] {
                if let Some(constant) = constant {
                    self.put(keyword).typed_constant(constant);
                }
            }
        }
    }
}
