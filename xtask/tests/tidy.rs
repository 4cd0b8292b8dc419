//! Rules of the repository that the compiler does not enforce.

use std::path::PathBuf;

use regex_lite::{Captures, Regex};

/// The crates that each may use, other than in its tests.
const LAYERS: &[(&str, &[&str])] = &[
    ("midge-ir", &[]),
    ("midge-analysis", &["midge-ir"]),
    ("midge-transforms", &["midge-ir", "midge-analysis"]),
    ("midge-frontend", &["midge-ir"]),
    ("midge-interp", &["midge-ir"]),
    ("midge-llvm", &["midge-ir"]),
    ("midge-cranelift", &["midge-ir", "midge-analysis"]),
    ("midge-driver", &["midge-ir", "midge-analysis", "midge-transforms", "midge-interp"]),
    (
        "midge-toolchain",
        &["midge-ir", "midge-analysis", "midge-transforms", "midge-llvm", "midge-cranelift", "midge-driver"],
    ),
];

/// The crates that know nothing of files or threads.
const CORE: &[&str] = &["ir", "analysis", "transforms", "frontend", "interp"];

/// The files that match `pattern` from the root of the repository, with their contents.
fn files(pattern: &str) -> Vec<(PathBuf, String)> {
    let root = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    let paths = glob::glob(&format!("{root}/../{pattern}")).unwrap().map(Result::unwrap);
    let files: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty(), "nothing matches {pattern}");
    files
}

#[test]
fn crates_use_only_the_layers_below_them() {
    for (path, text) in files("crates/*/Cargo.toml") {
        let manifest: toml::Table = toml::from_str(&text).unwrap();
        let package = &manifest["package"];
        let name = package["name"].as_str().unwrap();
        // The binary stands on top, and so does what exists only for tests.
        if name == "midge" || package.get("publish").and_then(toml::Value::as_bool) == Some(false) {
            continue;
        }
        let layer = LAYERS.iter().find(|(layer, _)| *layer == name);
        let (_, allowed) = layer.unwrap_or_else(|| panic!("{} has no place in LAYERS", path.display()));
        for used in
            manifest["dependencies"].as_table().unwrap().keys().filter(|used| used.starts_with("midge"))
        {
            assert!(allowed.contains(&used.as_str()), "{name} may not depend on {used}");
        }
    }
}

/// The packages that `package` needs to be built.
fn closure(package: &str) -> Vec<String> {
    let arguments = ["tree", "--edges", "normal,build", "--prefix", "none", "--package", package];
    let output = std::process::Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let names = str::from_utf8(&output.stdout).unwrap().lines().filter_map(|line| line.split(' ').next());
    names.map(str::to_owned).collect()
}

#[test]
fn core_crates_pull_in_no_threads_and_no_code_generator() {
    for name in CORE {
        let needed = closure(&format!("midge-{name}"));
        assert!(needed.iter().any(|package| package == "midge-ir"), "{needed:?}");
        for banned in ["rayon", "cranelift-codegen"] {
            assert!(!needed.iter().any(|package| package == banned), "midge-{name} needs {banned}");
        }
    }
}

#[test]
fn core_crates_know_nothing_of_files_or_threads() {
    for (path, text) in CORE.iter().flat_map(|name| files(&format!("crates/{name}/src/**/*.rs"))) {
        let (code, _tests) = text.split_once("#[cfg(test)]").unwrap_or((&text, ""));
        for banned in ["std::fs", "std::thread", "rayon::"] {
            assert!(!code.contains(banned), "{} uses {banned}", path.display());
        }
    }
}

/// Each source file of a pass, with the module of that pass. A pass is a file or folder in one of the groups.
fn files_of_passes() -> Vec<(String, PathBuf, String)> {
    let pass_of = |path: &PathBuf| {
        let mut parts =
            path.iter().skip_while(|&part| part != "transforms").skip(2).map(|part| part.to_str().unwrap());
        let (group, entry) = (parts.next()?, parts.next()?.trim_end_matches(".rs"));
        (group != "utils" && !["mod", "common"].contains(&entry)).then(|| entry.to_owned())
    };
    let sources = files("crates/transforms/src/**/*.rs").into_iter();
    sources.map(|(path, text)| (pass_of(&path).unwrap_or_default(), path, text)).collect()
}

#[test]
fn no_pass_and_no_utility_imports_a_pass() {
    let sources = files_of_passes();
    let passes: Vec<&str> = sources.iter().map(|source| &*source.0).filter(|pass| !pass.is_empty()).collect();
    assert!(passes.contains(&"sroa") && passes.contains(&"licm"), "the passes have moved: {passes:?}");
    // `Context` holds what some passes exchange with the driver, and the roots of the groups only list their passes.
    let is_checked = |(pass, path, _): &&(String, PathBuf, String)| {
        !pass.is_empty() || path.iter().any(|part| part == "utils" || part == "common")
    };
    for (own, path, text) in sources.iter().filter(is_checked) {
        let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for after in code.split("crate::").skip(1).chain(code.split("super::").skip(1)) {
            let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
            let is_in_path = |c: char| !is_separator(c) || ":{}, ".contains(c);
            let mut names = after.split(|c| !is_in_path(c)).next().unwrap_or_default().split(is_separator);
            let other = names.find(|name| name != own && passes.contains(name));
            assert!(other.is_none(), "{} imports the pass {other:?}", path.display());
        }
    }
}

#[test]
fn every_module_opens_with_its_documentation() {
    let sources = ["crates/*/src/**/*.rs", "xtask/src/**/*.rs"].into_iter().flat_map(files);
    let bare: Vec<_> = sources.filter(|(_, text)| !text.starts_with("//!")).map(|(path, _)| path).collect();
    assert!(bare.is_empty(), "these files do not start with `//!`: {bare:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let (_, readme) = &files("README.md")[0];
    for (path, _) in files("docs/*.md") {
        let link = format!("(docs/{})", path.file_name().unwrap().display());
        assert!(readme.contains(&link), "the README lacks the link {link}");
    }
}

/// The manual gives a constant as a link to its definition, such as `[256](../crates/ir/src/lib.rs#NAME)`. `MIDGE_BLESS=1` rewrites
/// the figures.
#[test]
fn the_manual_has_the_values_of_the_constants() {
    let link = Regex::new(r"\[[^\[\]]*\]\(\.\./(\S+\.rs)#(\w+)\)").unwrap();
    for (path, text) in files("docs/*.md") {
        let current = link.replace_all(&text, |found: &Captures| {
            let (file, name) = (&found[1], &found[2]);
            format!("[{}](../{file}#{name})", figure(constant(file, name)))
        });
        if current != text && std::env::var_os("MIDGE_BLESS").is_some() {
            std::fs::write(path, &*current).unwrap();
        } else {
            text.lines().zip(current.lines()).for_each(|(shown, current)| assert_eq!(shown, current));
        }
    }
}

/// The value of the constant `name` in `file`, which is a number or a shift of one.
fn constant(file: &str, name: &str) -> u64 {
    let definition = Regex::new(&format!(r"const {name}: \w+ = (\d+)(?: << (\d+))?;")).unwrap();
    let source = &files(file)[0].1;
    let found = definition.captures(source).unwrap_or_else(|| panic!("{file} has no number {name}"));
    let part = |index| found.get(index).map_or(0, |digits| digits.as_str().parse::<u64>().unwrap());
    part(1) << part(2)
}

fn figure(number: u64) -> String {
    match number {
        1.. if number.is_multiple_of(1 << 30) => format!("{} GiB", number >> 30),
        1000.. => format!("{},{:03}", figure(number / 1000), number % 1000),
        _ => number.to_string(),
    }
}
