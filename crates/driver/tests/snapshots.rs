//! Snapshot tests: `passes/PASS/NAME.ll` holds an input, and below `; expected:`, what that pass makes of it.
//!
//! A line `; passes: a,b` names other passes than the folder's, and the folder `pipeline` runs all of `-O2`. Every
//! pass run is verified, and checked in the interpreter. `MIDGE_BLESS=1` rewrites the expected parts.

use std::fs;
use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use midge_driver::{Optimizer, Options, PASSES, Pipeline};

const MARKER: &str = "; expected:\n";

fn main() -> std::io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let mut trials = Vec::new();
    for folder in PASSES.iter().map(|pass| pass.name).chain(["pipeline"]) {
        let files = fs::read_dir(root.join(folder))
            .map_err(|error| std::io::Error::other(format!("{folder} has no tests: {error}")))?;
        for file in files {
            let path = file?.path();
            let name = format!("{folder}/{}", path.file_stem().unwrap_or_default().display());
            trials.push(Trial::test(name, move || check(&path, folder)));
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(path: &Path, folder: &str) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?.replace("\r\n", "\n");
    let (input, expected) = text.split_once(MARKER).unwrap_or((&text, ""));
    let pipeline =
        match input.lines().find_map(|line| line.strip_prefix("; passes:")).map_or(folder, str::trim) {
            "pipeline" => Pipeline::default(),
            names => Pipeline::parse(names)?,
        };
    let mut module = midge_llvm::read(input.as_bytes())?;
    Optimizer::new(Options { pipeline, validate: true, ..Options::default() }).optimize(&mut module)?;

    let output = midge_llvm::to_string(&module);
    midge_llvm::read(output.as_bytes())?;
    let lines = output.lines().filter(|line| !line.is_empty() && !line.starts_with("target "));
    let found: String = lines.map(|line| format!("; {line}\n")).collect();
    if found == expected {
        Ok(())
    } else if std::env::var_os("MIDGE_BLESS").is_some() {
        Ok(fs::write(path, [input, MARKER, &found].concat())?)
    } else {
        Err(format!("expected\n{expected}but found\n{found}").into())
    }
}
