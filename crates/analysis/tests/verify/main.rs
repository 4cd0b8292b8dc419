//! What the verifier accepts and what it refuses.

mod edits;

use midge_analysis::verify_module;

/// The cases of a file: each one's title, and the message with which the verifier refuses it, if it does.
fn verdicts(file: &str) -> impl Iterator<Item = (&str, Result<(), String>)> {
    file.split("; case: ").skip(1).map(|case| {
        let (title, text) = case.split_once('\n').expect("a case follows its title");
        let module = midge_llvm::read(text.as_bytes()).unwrap_or_else(|error| panic!("{title}: {error}"));
        (title.trim_end(), verify_module(&module).map_err(|error| error.message))
    })
}

#[test]
fn valid_modules_are_accepted() {
    let wrong = Vec::from_iter(verdicts(include_str!("valid.ll")).filter(|(_, verdict)| verdict.is_err()));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn invalid_modules_are_refused_with_the_reason() {
    let wrong = Vec::from_iter(
        verdicts(include_str!("invalid.ll"))
            .filter(|(reason, verdict)| !verdict.as_ref().is_err_and(|message| message.contains(reason))),
    );
    assert!(wrong.is_empty(), "{wrong:#?}");
}
