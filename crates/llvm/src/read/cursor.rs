//! Tokens, taken straight from the bytes when the grammar asks for them.
//!
//! A cursor always stands at the start of a token, so one byte usually says what comes next.

use std::borrow::Cow;
use std::ops::Range;

use midge_ir::{Align, Name, Text};

use super::scan::{is_trivia, line_end, name_length, short_number, trivia_end};
use crate::ReadError;
use crate::build::{self, Fault};
use crate::spelling::{is_name_byte, unescape};

/// The error is boxed so that most results fit in registers.
pub type Result<T> = std::result::Result<T, Box<ReadError>>;

/// A name without its sigil. It borrows from the text unless it has escapes.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Id<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl Id<'_> {
    /// Whether this is `""`. What is defined by that name has none, and takes the next number.
    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty())
    }

    /// The name, unless this is a number or empty.
    #[inline]
    pub fn name(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }
}

impl From<Id<'_>> for Name {
    fn from(id: Id<'_>) -> Self {
        match id {
            Id::Number(number) => Self::Number(number),
            Id::Text(text) => Self::Text(text.into()),
        }
    }
}

/// A position in a text. The text is cut off at the end of the item in hand, but not at its start.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor at the first token from `at` on.
    pub fn new(text: &'a [u8], at: usize) -> Self {
        let mut cursor = Self { text, at };
        cursor.advance(0);
        cursor
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The first byte of the next token, or zero at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline(always)]
    pub fn peek_second(&self) -> u8 {
        self.byte(self.at + 1)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Passes `length` bytes, and the white space and comments after them.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        match self.window() {
            Some(&[b' ', next]) if !is_trivia(next) => self.at += 1,
            Some(&[next, _]) if !is_trivia(next) => {}
            _ => self.skip_trivia(),
        }
    }

    /// The next `N` bytes, if there are that many. One bounds check then serves for all of them.
    #[inline(always)]
    pub fn window<const N: usize>(&self) -> Option<&'a [u8; N]> {
        self.text.get(self.at..self.at.wrapping_add(N))?.try_into().ok()
    }

    #[inline]
    fn skip_trivia(&mut self) {
        match self.window() {
            Some(&[b'\n', b' ', b' ', next]) if !is_trivia(next) => self.at += 3,
            _ => self.at = trivia_end(self.text, self.at),
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected_token(&[punctuation])) }
    }

    #[inline(always)]
    fn name_end(&self, at: usize) -> usize {
        match (Self { at, ..*self }).window().map(name_length) {
            Some(length @ ..16) => at + length,
            _ => self.long_name_end(at),
        }
    }

    #[inline(never)]
    fn long_name_end(&self, at: usize) -> usize {
        let (blocks, tail) = self.text.get(at..).unwrap_or_default().as_chunks();
        let whole = blocks.iter().take_while(|block| name_length(block) == 16).count();
        let last = blocks
            .get(whole)
            .map_or_else(|| tail.iter().take_while(|&&byte| is_name_byte(byte)).count(), name_length);
        at + 16 * whole + last
    }

    /// The run of name bytes that comes next, be it a keyword, a number or a label.
    #[inline(always)]
    pub fn peek_run(&self) -> &'a [u8] {
        &self.text[self.at..self.name_end(self.at)]
    }

    /// The next token if it is a keyword or a number, and otherwise nothing.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        let run = self.peek_run();
        if self.byte(self.at + run.len()) == b':' { &[] } else { run }
    }

    /// Whether the next token is `keyword`.
    #[inline(always)]
    pub fn sees(&self, keyword: &str) -> bool {
        let end = self.at + keyword.len();
        self.text.get(self.at..end) == Some(keyword.as_bytes())
            && (self.byte(end) == b' '
                || !(is_name_byte(self.byte(end)) || matches!(self.byte(end), b':' | b'\\')))
    }

    #[inline(always)]
    pub fn eat_word(&mut self, keyword: &str) -> bool {
        let found = self.sees(keyword);
        if found {
            self.advance(keyword.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, keyword: &str) -> Result<()> {
        if self.eat_word(keyword) { Ok(()) } else { Err(self.expected_token(keyword.as_bytes())) }
    }

    /// Passes the next word if `meaning` knows it.
    #[inline(always)]
    pub fn eat_known<T>(&mut self, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        meaning(word).inspect(|_| self.advance(word.len()))
    }

    /// Passes the next word, which `meaning` must know. `what` describes such words.
    #[inline(always)]
    pub fn known<T>(&mut self, what: &str, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Result<T> {
        self.eat_known(meaning).ok_or_else(|| self.expected(what))
    }

    /// Passes a field's name and its colon, if they come next.
    #[inline]
    pub fn eat_field(&mut self) -> Option<&'a [u8]> {
        let run = self.peek_run();
        (self.byte(self.at + run.len()) == b':').then(|| self.advance(run.len() + 1)).map(|()| run)
    }

    /// The value and length of the digits that come next, if there are any and they fit.
    #[inline(always)]
    pub fn peek_digits(&self, skip: usize) -> Option<(u64, usize)> {
        let digits = Self { at: self.at + skip, ..*self };
        let (value, length) = digits.window().and_then(short_number).or_else(|| digits.long_number())?;
        Some((value, skip + length))
    }

    #[inline(never)]
    fn long_number(self) -> Option<(u64, usize)> {
        let mut digits = self.text.get(self.at..)?.iter().take_while(|byte| byte.is_ascii_digit());
        let append = |(value, length): (u64, usize), digit: &u8| {
            Some((value.checked_mul(10)?.checked_add((digit - b'0').into())?, length + 1))
        };
        digits.try_fold((0, 0), append).filter(|number| number.1 > 0)
    }

    /// Passes a sigil and a number, if that is the next token.
    #[inline(always)]
    pub fn eat_numbered(&mut self) -> Option<u32> {
        let [_, digits @ ..] = self.window::<9>()?;
        let (number, length) =
            short_number(digits).filter(|&(_, length)| !is_name_byte(digits[length & 7]))?;
        self.advance(1 + length);
        Some(number as u32)
    }

    /// A number that fits in `T`.
    #[inline(always)]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        match self.peek_digits(0) {
            Some((value, length)) if let Ok(value) = value.try_into() => {
                self.advance(length);
                Ok(value)
            }
            _ if self.peek().is_ascii_digit() => Err(self.error(self.at, "this number is too large")),
            _ => Err(self.expected("a number")),
        }
    }

    /// The number after `align`.
    #[inline]
    pub fn alignment(&mut self) -> Result<Align> {
        let start = self.at;
        Align::new(self.number()?)
            .ok_or_else(|| self.error(start, "an alignment must be a power of two, and at most 2^32"))
    }

    /// A string, without its quotes but still with its escapes.
    #[inline]
    pub fn raw_string(&mut self) -> Result<&'a [u8]> {
        let contents = self.peek_string()?;
        self.advance(contents.len() + 2);
        Ok(contents)
    }

    #[inline]
    fn peek_string(&self) -> Result<&'a [u8]> {
        let [b'"', rest @ ..] = self.rest() else { return Err(self.expected("a string")) };
        let length =
            memchr::memchr(b'"', rest).ok_or_else(|| self.error(self.at, "this string never ends"))?;
        Ok(&rest[..length])
    }

    pub fn string(&mut self) -> Result<Text> {
        Ok(unescape(self.raw_string()?).into())
    }

    /// A name or number after the sigil that comes next.
    #[inline(always)]
    pub fn id(&mut self) -> Result<Id<'a>> {
        match self.eat_numbered() {
            Some(number) => Ok(Id::Number(number)),
            None => self.spelt_id(),
        }
    }

    #[inline]
    fn spelt_id(&mut self) -> Result<Id<'a>> {
        self.at += 1;
        let id = self.bare_id()?;
        self.advance(0);
        Ok(id)
    }

    /// A name or number, leaving the cursor directly after it.
    #[inline(always)]
    pub fn bare_id(&mut self) -> Result<Id<'a>> {
        let first = self.peek();
        if first.is_ascii_digit()
            && let Some((number, length)) = self.peek_digits(0)
            && let (Ok(number), false) = (number.try_into(), is_name_byte(self.byte(self.at + length)))
        {
            self.at += length;
            return Ok(Id::Number(number));
        }
        if first == b'"' {
            return self.quoted_id();
        }
        let start = self.at;
        self.at = self.name_end(self.at);
        if self.at == start {
            return Err(self.expected("a name"));
        }
        Ok(Id::Text(self.text[start..self.at].into()))
    }

    fn quoted_id(&mut self) -> Result<Id<'a>> {
        let escaped = self.peek_string()?;
        let name = unescape(escaped);
        if memchr::memchr(0, &name).is_some() {
            return Err(self.error(self.at, "a name cannot hold a zero byte"));
        }
        self.at += escaped.len() + 2;
        Ok(Id::Text(name))
    }

    /// The name after `!`, which takes escapes but no quotes.
    #[inline]
    pub fn metadata_name(&mut self) -> Result<&'a [u8]> {
        let mut end = self.name_end(self.at + 1);
        while self.byte(end) == b'\\' {
            end = self.name_end(end + 1);
        }
        if self.peek() != b'!' || end == self.at + 1 || self.peek_second().is_ascii_digit() {
            return Err(self.expected("a metadata name"));
        }
        let name = &self.text[self.at + 1..end];
        self.advance(end - self.at);
        Ok(name)
    }

    /// The extent of the token at `start`, roughly. It is never empty before the end of the text.
    pub fn token_at(&self, start: usize) -> Range<usize> {
        let has_sigil = matches!(self.byte(start), b'%' | b'@' | b'!' | b'#' | b'$' | b'^');
        let first = start + usize::from(has_sigil);
        let end = match self.byte(first) {
            b'"' => {
                memchr::memchr(b'"', &self.text[first + 1..]).map_or(first + 1, |length| first + length + 2)
            }
            // A comment that stands where a token should is one that never ends.
            b'/' if self.byte(first + 1) == b'*' => self.text.len(),
            128.. => first + self.text[first..].iter().take_while(|byte| !byte.is_ascii()).count(),
            _ => self.name_end(first).max(start + 1),
        };
        start..end.min(self.text.len())
    }

    /// Passes any token, and returns where it ends.
    pub fn skip_token(&mut self) -> usize {
        let token = self.token_at(self.at);
        self.advance(token.len());
        token.end
    }

    /// The token at `start`, shortened and made fit to show.
    pub fn quote(&self, start: usize) -> String {
        const LONGEST: usize = 80;
        if self.text.get(start..start + 2) == Some(b"\x1b[") {
            return "a terminal's colour code".into();
        }
        let token = &self.text[self.error(start, "").span];
        let shown =
            String::from_utf8_lossy(&token[..token.len().min(LONGEST)]).replace(char::is_control, "?");
        format!("`{shown}{}`", if token.len() > LONGEST { "..." } else { "" })
    }

    /// An error at the token that starts at `start`.
    #[cold]
    pub fn error(&self, start: usize, message: impl Into<String>) -> Box<ReadError> {
        let token = self.token_at(start);
        Box::new(ReadError { span: start..line_end(&self.text[..token.end], start), message: message.into() })
    }

    /// An error that names the token at `start`, and goes on with `predicate`.
    #[cold]
    pub fn blame(&self, start: usize, predicate: &str) -> Box<ReadError> {
        self.error(start, format!("{} {predicate}", self.quote(start)))
    }

    /// `result`, with a fault that the builder found given its place in the text.
    #[inline(always)]
    pub fn placed<T>(&self, result: build::Result<T>) -> Result<T> {
        result.map_err(|fault| self.place(*fault))
    }

    #[cold]
    fn place(&self, Fault { at, subject, message }: Fault) -> Box<ReadError> {
        if subject.is_some() { self.blame(at, &message) } else { self.error(at, message) }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<ReadError> {
        if self.is_at_end() {
            let end = self.text.trim_ascii_end().len();
            return Box::new(ReadError { span: end..end, message: format!("expected {what} after this") });
        }
        self.error(self.at, format!("expected {what}, found {}", self.quote(self.at)))
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Box<ReadError> {
        self.expected(&format!("`{}`", token.escape_ascii()))
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.blame(self.at, "does not belong here")) }
    }

    /// Before each item of a list that ends with `close`: passes the comma, or else passes `close` and says no.
    #[inline(always)]
    pub fn has_item(&mut self, is_first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected_separator(close))
        }
    }

    #[cold]
    fn expected_separator(&self, close: u8) -> Box<ReadError> {
        self.expected(&format!("`,` or `{}`", char::from(close)))
    }
}
