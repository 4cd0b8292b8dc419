//! Tokens and types.

use std::collections::VecDeque;
use std::fmt;

use anyhow::{Result, ensure};
use midge_frontend::Prototype;
use midge_ir::Type;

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

    pub fn next_line(&self) -> u32 {
        self.queue.front().map_or(self.line, |&(_, line)| line)
    }

    /// Whether a named function is defined next.
    pub fn is_at_definition(&self) -> bool {
        self.peek() == "fn" && self.queue.get(1).is_some_and(|(text, _)| text != "(")
    }

    /// Whether `name` is in the block that comes next.
    pub fn block_mentions(&self, name: &str) -> bool {
        let mut open = 0;
        let mut block = self.queue.iter().take_while(|(text, _)| {
            open += i32::from(text == "{") - i32::from(text == "}");
            open > 0
        });
        block.any(|(text, _)| text == name)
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

/// A struct is a value. An array, a function and an `any` are managed pointers. Zero is false, and any other int true.
#[derive(Clone, PartialEq)]
pub enum Ty {
    Nothing,
    Int,
    Struct { name: String, fields: Vec<(String, Ty)>, layout: Type },
    Array(Box<Ty>),
    Function(Box<Signature>),
    Any,
}

#[derive(Clone, PartialEq)]
pub struct Signature {
    pub params: Vec<Ty>,
    pub result: Ty,
}

impl Signature {
    /// That of a function which takes some `hidden` parameters first.
    pub fn prototype(&self, hidden: &[Type]) -> Prototype {
        let params = Vec::from_iter(hidden.iter().copied().chain(self.params.iter().map(Ty::lower)));
        Prototype::new(self.result.lower(), &params).for_tail_calls()
    }
}

impl Ty {
    pub fn lower(&self) -> Type {
        match self {
            Self::Nothing => Type::VOID,
            Self::Int => Type::I64,
            Self::Struct { layout, .. } => *layout,
            Self::Array(_) | Self::Function(_) | Self::Any => Type::MANAGED,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Struct { name, .. } => f.write_str(name),
            Self::Array(element) => write!(f, "[{element}]"),
            Self::Function(it) => write!(
                f,
                "fn({}): {}",
                Vec::from_iter(it.params.iter().map(Ty::to_string)).join(", "),
                it.result
            ),
            Self::Nothing => f.write_str("nothing"),
            Self::Int => f.write_str("int"),
            Self::Any => f.write_str("any"),
        }
    }
}
