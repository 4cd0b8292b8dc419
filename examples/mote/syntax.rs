//! Tokens, types, and what the global names stand for.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use anyhow::{Context, Result, ensure};
use midge_frontend::Place;
use midge_ir::{Global, Type};

/// What has been typed and not yet compiled.
#[derive(Default)]
pub struct Tokens {
    queue: VecDeque<(String, u32)>,
    /// The line of the last token that was taken.
    pub line: u32,
}

impl Tokens {
    pub fn push_line(&mut self, line: &str, number: u32) {
        let mut rest = line.split("//").next().unwrap_or_default().trim_start();
        while let Some(first) = rest.chars().next() {
            let length = match rest.find(|c: char| !c.is_alphanumeric() && c != '_') {
                _ if ["==", "!=", "<=", ">=", ".."].iter().any(|sign| rest.starts_with(sign)) => 2,
                Some(0) => first.len_utf8(),
                end => end.unwrap_or(rest.len()),
            };
            self.queue.push_back((rest[..length].into(), number));
            rest = rest[length..].trim_start();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn is_balanced(&self) -> bool {
        let count = |sign| self.queue.iter().filter(|(text, _)| text == sign).count();
        count("{") <= count("}")
    }

    pub fn peek(&self) -> &str {
        self.queue.front().map_or("…", |(text, _)| text)
    }

    pub fn take(&mut self) -> String {
        self.queue.pop_front().inspect(|token| self.line = token.1).map_or("…".into(), |token| token.0)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        (self.peek() == text).then(|| self.take()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        let found = self.take();
        ensure!(found == text, "expected `{text}`, not `{found}`");
        Ok(())
    }

    pub fn name(&mut self) -> Result<String> {
        let found = self.take();
        ensure!(found.starts_with(char::is_alphabetic), "expected a name, not `{found}`");
        Ok(found)
    }
}

/// A struct is a value. An array is a pointer to its length and elements. Zero is false, and any other int true.
#[derive(Clone, PartialEq)]
pub enum Ty {
    Nothing,
    Int,
    Struct { name: String, fields: Vec<(String, Ty)>, layout: Type },
    Array(Box<Ty>),
}

impl Ty {
    pub fn lower(&self) -> Type {
        match self {
            Self::Nothing => Type::VOID,
            Self::Int => Type::I64,
            Self::Struct { layout, .. } => *layout,
            Self::Array(_) => Type::POINTER,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Struct { name, .. } => f.write_str(name),
            Self::Array(element) => write!(f, "[{element}]"),
            _ => f.write_str(if *self == Self::Int { "int" } else { "nothing" }),
        }
    }
}

#[derive(Clone, Default)]
pub struct Names {
    pub structs: HashMap<String, Ty>,
    /// Each function, with the types of its parameters and its result.
    pub functions: HashMap<String, (Global, Vec<Ty>, Ty)>,
    pub variables: HashMap<String, (Place, Ty)>,
}

impl Names {
    pub fn parse_type(&self, tokens: &mut Tokens) -> Result<Ty> {
        let depth = (0..8).take_while(|_| tokens.eat("[")).count();
        let innermost = match &*tokens.take() {
            "int" => Ty::Int,
            name => self.structs.get(name).with_context(|| format!("`{name}` is not a type"))?.clone(),
        };
        (0..depth).try_fold(innermost, |element, _| tokens.expect("]").map(|()| Ty::Array(element.into())))
    }

    /// Parses `name: type, ...` between two brackets.
    pub fn parse_members(&self, tokens: &mut Tokens, [open, close]: [&str; 2]) -> Result<Vec<(String, Ty)>> {
        let mut members = tokens.expect(open).map(|()| Vec::new())?;
        while !tokens.eat(close) {
            members.push((tokens.name()?, tokens.expect(":").and_then(|()| self.parse_type(tokens))?));
            tokens.eat(",");
        }
        Ok(members)
    }
}
