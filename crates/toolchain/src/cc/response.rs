//! Response files: an argument `@FILE` stands for the words in that file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// How many files may be read for one command. clang reports a file that names itself.
const MOST_FILES: usize = 256;

/// `words` with the contents of each response file. One that cannot be read, or could only be read once, stays as it is.
pub fn expand(words: &[OsString]) -> Vec<OsString> {
    let (mut expanded, mut files) = (Vec::with_capacity(words.len()), 0..MOST_FILES);
    let mut waiting: Vec<_> = words.iter().rev().cloned().collect();
    while let Some(word) = waiting.pop() {
        let path = word.as_bytes().strip_prefix(b"@").map(|name| Path::new(OsStr::from_bytes(name)));
        let path = path.filter(|path| path.is_file() && files.next().is_some());
        // A byte order mark calls for a conversion, which is left to clang.
        match path
            .and_then(|path| std::fs::read(path).ok())
            .filter(|text| text.first().is_none_or(u8::is_ascii))
        {
            Some(text) => waiting.extend(split(&text).into_iter().rev()),
            None => expanded.push(word),
        }
    }
    expanded
}

/// The words in `text`. Quotes of either kind protect spaces, and a backslash protects the next byte.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote, mut bytes) =
        (Vec::new(), None::<Vec<u8>>, None, text.iter().copied());
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.get_or_insert_default().push(bytes.next().unwrap_or(byte)),
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.extend(word.take()),
            (b'"' | b'\'', None) => (quote, _) = (Some(byte), word.get_or_insert_default()),
            _ if quote == Some(byte) => quote = None,
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_backslashes_protect() {
        let words = super::split(b" -DA=\"x 'y\"\r\n'b c'.o\td\\ e -DS=\\\"s\\\"");
        assert_eq!(words, ["-DA=x 'y", "b c.o", "d e", "-DS=\"s\""]);
    }
}
