//! What the entries so far have declared.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use midge_frontend::{ModuleBuilder, Place, Prototype};
use midge_ir::{Function, Global, Type};

use crate::runtime::Runtime;
use crate::syntax::{Signature, Tokens, Ty};

pub struct Program {
    pub runtime: Runtime,
    pub is_debugged: bool,
    pub structs: HashMap<String, Ty>,
    pub functions: HashMap<String, (Global, Signature)>,
    pub variables: HashMap<String, (Place, Ty)>,
    pub tuples: HashMap<Vec<Type>, Type>,
    /// The types that an `any` has held. The position of each is its tag.
    tags: Vec<Ty>,
    /// The number of the current entry, which owns the closures that it defines.
    pub entries: usize,
    /// The bodies of that entry, until it has compiled.
    pub bodies: Vec<Function>,
    /// The functions of the closures that it has declared.
    pub closures: Vec<(Global, Prototype)>,
    /// Those that have been removed, and can serve for others.
    pub spare: Vec<(Global, Prototype)>,
}

impl Program {
    pub fn new(runtime: Runtime, is_debugged: bool) -> Self {
        let (structs, functions, variables, tuples, tags, bodies, closures, spare) = Default::default();
        Self {
            runtime,
            is_debugged,
            structs,
            functions,
            variables,
            tuples,
            tags,
            entries: 0,
            bodies,
            closures,
            spare,
        }
    }

    pub fn tag_of(&mut self, ty: &Ty) -> i64 {
        let tag = self.tags.iter().position(|known| known == ty).unwrap_or(self.tags.len());
        self.tags.extend((tag == self.tags.len()).then(|| ty.clone()));
        tag as i64
    }

    pub fn declare_closure(&mut self, unit: &mut ModuleBuilder, prototype: &Prototype) -> Result<Global> {
        let global = match self.spare.iter().rposition(|(_, own)| own == prototype) {
            Some(at) => self.spare.swap_remove(at).0,
            None => unit.declare_function(&format!("closure.{}", unit.module().globals.len()), prototype)?,
        };
        Ok(self.closures.push_mut((global, prototype.clone())).0)
    }

    pub fn parse_type(&self, tokens: &mut Tokens) -> Result<Ty> {
        self.parse_type_within(tokens, 8)
    }

    fn parse_type_within(&self, tokens: &mut Tokens, depth: u32) -> Result<Ty> {
        ensure!(depth > 0, "this type is nested too deeply");
        let inner = |tokens: &mut Tokens| self.parse_type_within(tokens, depth - 1);
        Ok(match &*tokens.take() {
            "int" => Ty::Int,
            "any" => Ty::Any,
            "[" => {
                inner(tokens).and_then(|element| tokens.expect("]").map(|()| Ty::Array(element.into())))?
            }
            "fn" => {
                let params = list(tokens, ["(", ")"], inner)?;
                let result = if tokens.eat(":") { inner(tokens)? } else { Ty::Nothing };
                Ty::Function(Signature { params, result }.into())
            }
            name => self.structs.get(name).with_context(|| format!("`{name}` is not a type"))?.clone(),
        })
    }

    /// Parses `name: type, ...` between two brackets.
    pub fn parse_members(&self, tokens: &mut Tokens, brackets: [&str; 2]) -> Result<Vec<(String, Ty)>> {
        list(tokens, brackets, |tokens| {
            Ok((tokens.name()?, tokens.expect(":").and_then(|()| self.parse_type(tokens))?))
        })
    }

    /// Parses `(name: type, ...): result`, and gives the names too.
    pub fn parse_signature(&self, tokens: &mut Tokens) -> Result<(Vec<String>, Signature)> {
        let (names, params) = self.parse_members(tokens, ["(", ")"])?.into_iter().unzip();
        Ok((
            names,
            Signature {
                params,
                result: if tokens.eat(":") { self.parse_type(tokens)? } else { Ty::Nothing },
            },
        ))
    }
}

fn list<T>(
    tokens: &mut Tokens,
    [open, close]: [&str; 2],
    item: impl Fn(&mut Tokens) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = tokens.expect(open).map(|()| Vec::new())?;
    while !tokens.eat(close) {
        items.push(item(tokens)?);
        tokens.eat(",");
    }
    Ok(items)
}
