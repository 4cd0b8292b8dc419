//! Variables, aliases and the headers of functions.

use midge_ir::{
    AttachmentKind, Attributes, AttributesId, Clause, CodeModel, Compound, Constant, Convention, DllStorage,
    FunctionType, GlobalData, GlobalKind, Linkage, Node, SanitizerMark, Signature, SignatureId, TlsModel,
    Type, UnnamedAddress, Visibility,
};
use smallvec::SmallVec;

use super::attributes::Owner;
use super::cursor::{Id, Result};
use super::outline::GlobalItem;
use super::parser::Parser;
use crate::build::intern_attributes;
use crate::spelling::implies_dso_local;

/// What a function's header says that belongs to its body.
#[derive(Default)]
pub struct Header {
    /// Where the name of each parameter is, if it has one.
    pub param_names: Vec<Option<usize>>,
    pub personality: Option<Constant>,
    pub subprogram: Option<Node>,
}

/// A [`Signature`] in a form that can be looked up without allocating: the result, then the function
/// as a whole, then each parameter or argument.
pub type Shape = SmallVec<[(Type, AttributesId); 12]>;

type Attached = SmallVec<[(AttachmentKind, Node); 2]>;

impl Parser<'_> {
    /// Everything in `item` but its body.
    pub fn global_item(&mut self, item: &GlobalItem<'_>) -> Result<(GlobalData, Header)> {
        let mut data = GlobalData::new(item.name.clone().into(), GlobalKind::Removed);
        let (mut header, mut attached) = (Header::default(), Attached::new());
        self.within(&item.header, |parser| match parser.peek() {
            b'@' => parser.variable_or_alias(item, &mut data, &mut attached),
            _ => parser.function_header(item, &mut data, &mut header, &mut attached),
        })?;
        data.attachments = self.intern_attachments(&attached);
        data.dso_local |= implies_dso_local(&data);
        Ok((data, header))
    }

    /// The linkage and what goes with it. Says whether a linkage was stated.
    fn linkage(&mut self, data: &mut GlobalData) -> bool {
        let linkage = self.eat_known(Linkage::from_keyword);
        data.linkage = linkage.unwrap_or(Linkage::External);
        data.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        data.visibility = self.eat_known(Visibility::from_keyword).unwrap_or(Visibility::Default);
        data.dll_storage = self.eat_known(DllStorage::from_keyword);
        linkage.is_some()
    }

    fn variable_or_alias(
        &mut self,
        item: &GlobalItem<'_>,
        data: &mut GlobalData,
        attached: &mut Attached,
    ) -> Result<()> {
        self.id()?;
        self.expect(b'=')?;
        let is_declaration =
            self.linkage(data) && matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
        if self.eat_word("thread_local") {
            data.thread_local = Some(match self.peek() {
                b'(' => self.parenthesised(|parser| parser.known("a TLS model", TlsModel::from_keyword))?,
                _ => TlsModel::GeneralDynamic,
            });
        }
        data.unnamed_address = self.eat_known(UnnamedAddress::from_keyword);
        data.pointer_type = self.address_space()?.unwrap_or(Type::POINTER);
        let externally_initialized = self.eat_word("externally_initialized");
        let keyword = self.known("`global`, `constant`, `alias` or `ifunc`", |word| {
            matches!(word, b"global" | b"constant" | b"alias" | b"ifunc").then_some(word)
        })?;
        data.kind = if let b"alias" | b"ifunc" = keyword {
            let ty = self.ty()?;
            let target = self.alias_target()?;
            data.pointer_type = target.ty;
            match keyword {
                b"alias" => GlobalKind::Alias { ty, target },
                _ => GlobalKind::IndirectFunction { ty, resolver: target },
            }
        } else {
            let ty = self.value_type()?;
            let initializer = if is_declaration { None } else { Some(self.constant(ty)?) };
            GlobalKind::Variable { ty, initializer, constant: keyword == b"constant", externally_initialized }
        };
        while self.eat(b',') {
            if self.peek() == b'!' {
                self.global_attachment(attached)?;
            } else if !self.clause(item, data)? {
                return Err(self.expected("a property of a global"));
            }
        }
        let mut attributes = Attributes::default();
        while matches!(self.peek(), b'#' | b'"' | b'a'..=b'z') {
            self.attribute(Owner::Function, &mut attributes)?;
        }
        let attributes = intern_attributes(self.module, attributes);
        data.clauses.extend((attributes != AttributesId::NONE).then_some(Clause::Attributes(attributes)));
        Ok(())
    }

    /// The comma and the address after an alias's type. An expression there is written without its own type.
    fn alias_target(&mut self) -> Result<Constant> {
        self.expect(b',')?;
        let start = self.at;
        let target = match self.peek_word() {
            b"getelementptr" | b"bitcast" | b"addrspacecast" | b"inttoptr" => {
                let term = self.constant_expression(Type::POINTER)?;
                self.placed(term.into_constant(start))?
            }
            _ => self.typed_constant()?,
        };
        if target.ty.is_pointer() { Ok(target) } else { Err(self.error(start, "this is not a pointer")) }
    }

    fn global_attachment(&mut self, attached: &mut Attached) -> Result<()> {
        let name = self.metadata_name()?;
        attached.push((self.attachment_kind(name), self.node()?));
        Ok(())
    }

    /// Takes one of the clauses that may end a global, if one comes next.
    fn clause(&mut self, item: &GlobalItem<'_>, data: &mut GlobalData) -> Result<bool> {
        let (start, word) = (self.at, self.peek_word());
        let mut ahead = self.cursor;
        ahead.advance(word.len());
        match word {
            b"align" => data.align = Some(ahead.alignment()?),
            b"section" => data.section = Some(ahead.string()?),
            b"comdat" => {
                let mut name: Option<Id<'_>> = None;
                if ahead.eat(b'(') {
                    name = Some(if ahead.peek() == b'$' {
                        ahead.id()?
                    } else {
                        return Err(ahead.expected("a comdat"));
                    });
                    ahead.expect(b')')?;
                }
                let comdat = self.index.comdats.get(name.as_ref().unwrap_or(&item.name));
                data.comdat = Some(*comdat.ok_or_else(|| self.error(start, "this comdat is not defined"))?);
            }
            b"partition" => data.clauses.push(Clause::Partition(ahead.string()?)),
            b"gc" => data.clauses.push(Clause::Collector(ahead.string()?)),
            b"code_model" => {
                let (name_at, model) = (ahead.at, CodeModel::from_keyword(ahead.raw_string()?));
                let model = model.ok_or_else(|| self.blame(name_at, "is not a code model"))?;
                data.clauses.push(Clause::CodeModel(model));
            }
            _ if let Some(mark) = SanitizerMark::from_keyword(word) => {
                data.clauses.push(Clause::Sanitizer(mark))
            }
            _ => return Ok(false),
        }
        self.cursor = ahead;
        Ok(true)
    }

    fn function_header(
        &mut self,
        item: &GlobalItem<'_>,
        data: &mut GlobalData,
        header: &mut Header,
        attached: &mut Attached,
    ) -> Result<()> {
        let defined = self.sees("define");
        self.skip_token();
        while !defined && self.peek() == b'!' {
            self.global_attachment(attached)?;
        }
        self.linkage(data);
        let convention = self.convention()?;
        let result_attributes = self.attributes(Owner::Value)?;
        let (start, result) = (self.at, self.ty()?);
        self.check_result_type(start, result)?;
        if self.at != item.name_at {
            return Err(self.expected("the function's name"));
        }
        self.id()?;
        let mut shape = Shape::from_slice(&[(result, result_attributes), (Type::VOID, AttributesId::NONE)]);
        let variadic = self.parameters(&mut shape, header)?;
        data.unnamed_address = self.eat_known(UnnamedAddress::from_keyword);
        data.pointer_type = self.code_pointer_type()?;
        shape[1].1 = self.attributes(Owner::Function)?;
        // LLVM lets `align` stand among the attributes.
        if self.sees("align") && self.clause(item, data)? {
            let more = self.attributes(Owner::Function)?;
            shape[1].1 = self.merge_attributes(shape[1].1, more);
        }
        while self.clause(item, data)? {}
        if self.module.attributes[shape[1].1].align.is_some() {
            let mut attributes = self.module.attributes[shape[1].1].clone();
            data.align = attributes.align.take();
            shape[1].1 = intern_attributes(self.module, attributes);
        }
        let mut constant_after = |keyword| self.eat_word(keyword).then(|| self.typed_constant()).transpose();
        let (prefix, prologue) =
            (constant_after("prefix")?.map(Box::new), constant_after("prologue")?.map(Box::new));
        header.personality = constant_after("personality")?;
        while defined && self.peek() == b'!' {
            match self.eat_word("!dbg") {
                true => header.subprogram = Some(self.node()?),
                false => self.global_attachment(attached)?,
            }
        }
        if defined && item.body.is_none() {
            return Err(self.expected("`{`"));
        }
        if variadic {
            shape[1].0 = self.shape_type(&shape, true);
        }
        data.kind =
            GlobalKind::Function { signature: self.signature(&shape, convention), defined, prefix, prologue };
        Ok(())
    }

    /// The parameter list. Says whether it is variadic.
    fn parameters(&mut self, shape: &mut Shape, header: &mut Header) -> Result<bool> {
        self.expect(b'(')?;
        while self.has_item(header.param_names.is_empty(), b')')? {
            if self.eat_ellipsis()? {
                return Ok(true);
            }
            shape.push((self.argument_type()?, self.attributes(Owner::Value)?));
            header.param_names.push((self.peek() == b'%').then_some(self.at));
            if self.peek() == b'%' {
                self.id()?;
            }
        }
        Ok(false)
    }

    /// The type of a function's address: that which `addrspace` states, or else the target's.
    #[inline]
    pub fn code_pointer_type(&mut self) -> Result<Type> {
        let default = self.module.types.layout().program_space.min(Type::MAX_ADDRESS_SPACE);
        Ok(self.address_space()?.unwrap_or(Type::pointer(default)))
    }

    fn shape_type(&self, shape: &Shape, variadic: bool) -> Type {
        let params = shape[2..].iter().map(|param| param.0).collect();
        self.module.types.intern(Compound::Function(FunctionType { result: shape[0].0, params, variadic }))
    }

    /// The signature for `shape`, whose second type is the function type, or void if that follows from the rest.
    #[inline]
    pub fn signature(&mut self, shape: &Shape, convention: Convention) -> SignatureId {
        let cached = self.caches.signatures.get(&shape[..]).copied();
        cached.filter(|&known| self.module.signatures[known].convention == convention).unwrap_or_else(|| {
            let mut params: Vec<_> = shape[2..].iter().map(|param| param.1).collect();
            while params.pop_if(|last| *last == AttributesId::NONE).is_some() {}
            let ty = if shape[1].0 == Type::VOID { self.shape_type(shape, false) } else { shape[1].0 };
            let (result, function, params) = (shape[0].1, shape[1].1, params.into());
            let id = self.module.signatures.intern(Signature {
                convention,
                function,
                result,
                params,
                ..Signature::plain(ty)
            });
            self.caches.signatures.insert(shape[..].into(), id);
            id
        })
    }
}
