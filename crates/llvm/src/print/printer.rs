//! One thread's output buffer, and the things that are printed everywhere: types, names and flags.

use std::collections::BTreeMap;

use midge_ir::{
    AttachmentsId, AttributesId, Compound, Flags, Global, Int, Module, Name, Signedness, StructType,
    TargetType, Text, Type,
};
use rustc_hash::FxHashMap;

use super::attributes::Groups;
use crate::builtin::Builtin;
use crate::lower::is_declared_on_demand;
use crate::spelling::{FLAGS, Number, Spell};

/// The line that declares each intrinsic, by name.
pub type Declarations = BTreeMap<Text, Vec<u8>>;

/// Appends text to `out`. Each method returns the printer, so that a line reads as one chain of calls.
pub struct Printer<'a> {
    pub module: &'a Module,
    /// The number of each listed node. Those past the end go by their handles.
    pub node_numbers: &'a [u32],
    /// The attribute groups, if any are printed.
    pub groups: Option<&'a Groups<'a>>,
    pub out: Vec<u8>,
    pub declarations: Declarations,
    /// The start of a call of each builtin, by the types of its result and arguments.
    pub builtin_calls: FxHashMap<(Builtin, [Type; 4]), Text>,
    pub attribute_texts: FxHashMap<AttributesId, Text>,
    pub attachment_texts: FxHashMap<AttachmentsId, Text>,
}

impl<'a> Printer<'a> {
    /// A printer of pieces of `module`, to which the numbers of a whole module may then be given.
    pub fn new(module: &'a Module) -> Self {
        let (out, declarations, builtin_calls, attribute_texts, attachment_texts) = Default::default();
        Self {
            module,
            node_numbers: &[],
            groups: None,
            out,
            declarations,
            builtin_calls,
            attribute_texts,
            attachment_texts,
        }
    }

    #[inline(always)]
    pub fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.out.put(text);
        self
    }

    #[inline(always)]
    pub fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.put(text) } else { self }
    }

    /// A keyword and a space.
    #[inline]
    pub fn word(&mut self, word: impl AsRef<[u8]>) -> &mut Self {
        self.put(word).put(" ")
    }

    #[inline]
    pub fn number(&mut self, number: impl Number) -> &mut Self {
        self.out.number(number);
        self
    }

    pub fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.string(bytes);
        self
    }

    /// Each of `items`, with commas between them.
    #[inline]
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        print: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (position, item) in items.into_iter().enumerate() {
            print(self.put_if(position > 0, ", "), item);
        }
        self
    }

    /// What `print` prints, taken back out of the buffer.
    pub fn capture(&mut self, print: impl FnOnce(&mut Self) -> &mut Self) -> Vec<u8> {
        let start = self.out.len();
        print(self).out.split_off(start)
    }

    #[inline]
    pub fn name(&mut self, sigil: &str, name: &Name) -> &mut Self {
        match name {
            Name::Text(text) => self.out.put(sigil).name(text),
            Name::Number(number) => self.out.put(sigil).number(*number),
        };
        self
    }

    /// A mention of `global`.
    pub fn global_name(&mut self, global: Global) -> &mut Self {
        let (module, data) = (self.module, &self.module.globals[global]);
        if is_declared_on_demand(data)
            && let Some(signature) = data.signature()
        {
            let function = module.function_type(signature);
            self.declare(&data.name, function.result, &function.params, function.variadic);
        }
        self.name("@", &data.name)
    }

    /// Notes that the intrinsic `name` is used. LLVM knows its attributes.
    pub fn declare(&mut self, name: &Name, result: Type, params: &[Type], variadic: bool) {
        if !self.declarations.contains_key(name.bytes()) {
            let line = self.capture(|printer| {
                printer.put("declare ").ty(result).name(" @", name).put("(").types(params);
                printer.ellipsis(variadic, params.len()).put(")\n")
            });
            self.declarations.insert(name.bytes().into(), line);
        }
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        let text = match ty {
            Type::POINTER => b"ptr",
            Type::I64 => b"i64",
            Type::I32 => b"i32",
            _ => return self.rarer_type(ty),
        };
        self.put(text)
    }

    pub fn types(&mut self, types: &[Type]) -> &mut Self {
        self.list(types.iter().copied(), Self::ty)
    }

    fn rarer_type(&mut self, ty: Type) -> &mut Self {
        match self.module.types.compound(ty) {
            None => match ty {
                Type::VOID => self.put("void"),
                Type::I8 => self.put("i8"),
                Type::BOOL => self.put("i1"),
                _ if let Some(width) = ty.int_width() => self.put("i").number(width),
                _ if let Some(kind) = ty.float_kind() => self.put(kind.keyword()),
                _ => self.put(format!("{ty:?}")),
            },
            Some(&Compound::Array { element, length }) => {
                self.put("[").number(length).put(" x ").ty(element).put("]")
            }
            Some(Compound::Vector(vector)) => {
                self.put("<").put_if(vector.scalable, "vscale x ").number(vector.lanes);
                self.put(" x ").ty(vector.element).put(">")
            }
            Some(Compound::Struct(StructType { name: Some(name), .. })) => self.name("%", name),
            Some(Compound::Struct(shape)) => self.struct_body(shape),
            Some(Compound::Function(function)) => {
                self.ty(function.result).put(" (").types(&function.params);
                self.ellipsis(function.variadic, function.params.len()).put(")")
            }
            Some(Compound::Target(tile @ TargetType::Tile)) => self.put(tile.name()),
            Some(Compound::Target(TargetType::Extension { name, types, numbers })) => {
                self.put("target(").string(name).put_if(!types.is_empty(), ", ").types(types);
                numbers.iter().fold(self, |printer, &number| printer.put(", ").number(number)).put(")")
            }
        }
    }

    /// The `...` after `count` parameters, if there are to be more.
    pub fn ellipsis(&mut self, variadic: bool, count: usize) -> &mut Self {
        self.put_if(variadic && count > 0, ", ").put_if(variadic, "...")
    }

    pub fn struct_body(&mut self, shape: &StructType) -> &mut Self {
        match shape {
            StructType { opaque: true, .. } => self.put("opaque"),
            _ => self.braces(shape.packed, shape.fields.is_empty(), |printer| printer.types(&shape.fields)),
        }
    }

    /// The brackets around the fields of a struct.
    pub fn braces(
        &mut self,
        packed: bool,
        is_empty: bool,
        fields: impl FnOnce(&mut Self) -> &mut Self,
    ) -> &mut Self {
        self.put_if(packed, "<").put("{").put_if(!is_empty, " ");
        fields(self).put_if(!is_empty, " ").put("}").put_if(packed, ">")
    }

    /// ` addrspace(N)` for the pointer type `ty`, unless that goes without saying where `default` is the default.
    pub fn address_space(&mut self, ty: Type, default: u32) -> &mut Self {
        match ty.address_space() {
            Some(space) if space != 0 || default != 0 => self.put(" addrspace(").number(space).put(")"),
            _ => self,
        }
    }

    pub fn int(&mut self, int: &Int) -> &mut Self {
        match int.to_i64() {
            Some(small) => self.number(small),
            None => self.put(int.to_big(Signedness::Signed).to_string()),
        }
    }

    /// Each of `flags`, and a space after each.
    #[inline]
    pub fn flags(&mut self, mut flags: Flags) -> &mut Self {
        for &(keyword, flag) in &FLAGS {
            if flags.is_empty() {
                break;
            } else if flags.contains(flag) {
                self.word(keyword);
                flags -= flag;
            }
        }
        self
    }
}
