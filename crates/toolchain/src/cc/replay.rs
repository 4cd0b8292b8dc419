//! Gives the back end's diagnostics their places in the source.
//!
//! IR refers to a place by a number that means something only to a clang that has parsed the source, and only that
//! clang knows which pragmas are in force there. So when the back end has something to say, it is *replayed*: clang
//! parses the source again but skips the function bodies, links midge's module in their stead, and makes code that is
//! thrown away. What it says while it makes the code is what the user sees.

use std::path::Path;

use memchr::memmem;
use midge_ir::{GlobalKind, Linkage, Module, Name};

use super::job::{ADDITIONS, Job, NO_PASSES};

/// The groups of the back end's warnings.
const GROUPS: [&str; 6] =
    ["attribute-warning", "backend-plugin", "frame-larger-than", "inline-asm", "pass-failed", "source-mgr"];

/// The options that are about warnings of every group, without their `-W`.
const GENERAL: [&str; 7] = [
    "error",
    "no-error",
    "fatal-errors",
    "no-fatal-errors",
    "system-headers",
    "no-system-headers",
    "no-everything",
];

/// How the line starts that `-mdebug-pass Arguments` prints when the back end starts.
const MARK: &[u8] = b"Pass Arguments: ";

/// What ends the name of each of midge's functions in a replay. The front end cannot skip a body that is `constexpr` or
/// has an `auto` result, and its version of such a function must not take the place of midge's.
const SUFFIX: &str = ".replayed";

const SEVERITIES: [&str; 3] = ["error: ", "warning: ", "remark: "];

/// Whether what the back end `said` includes a diagnostic.
pub fn has_diagnostic(said: &[u8]) -> bool {
    SEVERITIES.iter().any(|severity| memmem::find(said, severity.as_bytes()).is_some())
}

/// Makes `module` fit to be linked into what the front end still emits, such as variables and file-scope assembly.
pub fn make_linkable(module: &mut Module) {
    module.assembly.clear();
    for data in module.globals.values_mut() {
        let is_defined = !matches!(data.kind, GlobalKind::Removed) && !data.is_declaration();
        // A weak definition is linked even if nothing mentions it, and gives way to a strong one without an error.
        if is_defined && !matches!(data.linkage, Linkage::Appending | Linkage::AvailableExternally) {
            (data.linkage, data.comdat) = (Linkage::WeakOdr, None);
            if let (GlobalKind::Function { .. }, Name::Text(name)) = (&data.kind, &data.name) {
                data.name = Name::Text([name, SUFFIX.as_bytes()].concat().into());
            }
        }
    }
}

/// The replay of `job`, which writes no files, on the module in `bitcode`.
pub fn job(job: &Job, bitcode: &Path) -> Job {
    // midge's functions state their limit on the stack already, and the front end's are not to have one.
    let quiet = job.clone().without(ADDITIONS).without(&["-fwarn-stack-size="]);
    let mut replay = quiet.keeping_warnings(|option| {
        GENERAL.contains(&option) || GROUPS.iter().any(|group| option.contains(group))
    });
    // The front end has given its warnings, and would find false ones without the bodies. The user's options follow.
    let defaults = ["no-everything"].iter().chain(&GROUPS).map(|group| format!("-W{group}").into());
    replay.0.splice(2..2, defaults);
    replay
        .with([NO_PASSES, "-skip-function-bodies", "-mdebug-pass", "Arguments", "-o", "/dev/null"])
        .with(["-mlink-bitcode-file".as_ref(), bitcode])
}

/// The back end's part of what a replay `said`. There is none if the replay did not get that far.
pub fn diagnostics(said: &[u8]) -> Option<Vec<u8>> {
    let lines = said[memmem::find(said, MARK)?..].split_inclusive(|&byte| byte == b'\n');
    let said: Vec<_> = lines.filter(|line| !line.starts_with(MARK)).flat_map(place_first).collect();
    // A demangled name has its suffix in brackets.
    Some(String::from_utf8_lossy(&said).replace(&format!(" ({SUFFIX})"), "").replace(SUFFIX, "").into())
}

/// Turns `warning: FILE:LINE:0: ...`, which is how clang reports on a function whose body it has skipped, into the
/// usual `FILE:LINE: warning: ...`.
fn place_first(line: &[u8]) -> Vec<u8> {
    const NO_COLUMN: &[u8] = b":0: ";
    let plain = anstream::adapter::strip_bytes(line).into_vec();
    let rest = SEVERITIES.iter().find_map(|severity| plain.strip_prefix(severity.as_bytes()));
    let place = rest.and_then(|rest| Some(&rest[..memmem::find(rest, NO_COLUMN)?]));
    match place.and_then(|place| Some((place, memmem::find(line, &[place, NO_COLUMN].concat())?))) {
        Some((place, at)) => {
            [place, b": ", &line[..at], &line[at + place.len() + NO_COLUMN.len()..]].concat()
        }
        None => line.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_back_end_is_heard_and_places_come_first() {
        let said = b"a.c:1:1: warning: early\nPass Arguments: -tti\n\x1b[35mwarning: \x1b[0ma.c:9:0: stack\n 1 | x:0: y\n";
        assert_eq!(diagnostics(said).unwrap(), b"a.c:9: \x1b[35mwarning: \x1b[0mstack\n 1 | x:0: y\n");
        assert_eq!(diagnostics(b"a.c:1:1: error: early\n"), None);
    }
}
