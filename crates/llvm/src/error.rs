//! Why an input was refused, and where.

use std::ops::Range;

use midge_ir::Value;

use crate::spelling::BYTE_ORDER_MARK;

/// A fault in the input.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ReadError {
    /// The offending bytes. It is empty at the end of a text, and in bitcode, where it is at the start of the record.
    pub span: Range<usize>,
    /// What is wrong with them.
    pub message: String,
}

impl ReadError {
    /// Where the fault starts in `text`. Both count from one, and the column counts characters.
    pub fn line_and_column(&self, text: &[u8]) -> (usize, usize) {
        let before = &text[..self.span.start.min(text.len())];
        let before = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(before);
        let line = &before[memchr::memrchr(b'\n', before).map_or(0, |at| at + 1)..];
        (memchr::memchr_iter(b'\n', before).count() + 1, String::from_utf8_lossy(line).chars().count() + 1)
    }
}

/// Why the hook of [`read_with`](crate::read_with) refuses a body.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Rejection {
    /// The instruction at fault, by the handle that the reader gave it.
    pub value: Option<Value>,
    /// What is wrong.
    pub message: String,
}
