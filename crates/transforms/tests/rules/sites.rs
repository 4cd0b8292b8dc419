//! Finds the rules by reading their source: each call of a `#[track_caller]` method from any other ends one.

use std::ops::Range;
use std::panic::Location;

use rustc_hash::FxHashMap;

/// Which method of the rewriter applies a rule.
pub enum Group {
    Simplifier,
    Idioms,
    Lanes,
}

/// The place where a rule ends.
pub struct Site {
    file: String,
    line: usize,
    column: usize,
    /// The lines of the function that it stands in.
    function: Range<usize>,
    /// How strongly each word around the rule suggests that it looks for the operation of that name.
    pub hints: FxHashMap<String, u32>,
}

impl Site {
    /// Whether `location` is in the same function.
    pub fn is_near(&self, location: &Location) -> bool {
        self.function.contains(&(location.line() as usize - 1)) && location.file().ends_with(&self.file)
    }

    pub fn group(&self) -> Group {
        match &self.file {
            file if file.ends_with("_idioms.rs") => Group::Idioms,
            file if file.ends_with("lanes.rs") => Group::Lanes,
            _ => Group::Simplifier,
        }
    }

    pub fn is_at(&self, location: &Location) -> bool {
        (location.line() as usize, location.column() as usize) == (self.line, self.column)
            && self.is_near(location)
    }
}

impl std::fmt::Display for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A function of the source, with all the lines up to the next.
struct Function<'a> {
    file: &'a str,
    name: &'a str,
    first_line: usize,
    lines: &'a [&'a str],
    is_ending: bool,
}

impl Function<'_> {
    /// The line within this function, and the column, of each call of the method `name` on `self`.
    fn calls(&self, name: &str) -> Vec<(usize, usize)> {
        let call = format!(".{name}(");
        let code = self.lines.iter().enumerate().filter(|(_, line)| !line.trim_start().starts_with("//"));
        let calls =
            code.flat_map(|(at, line)| line.match_indices(&call).map(move |(dot, _)| (at, &line[..dot])));
        let is_on_self = |at: usize, before: &str| match before.trim() {
            "" => self.lines[at - 1].ends_with("self"),
            before => before.ends_with("self"),
        };
        calls
            .filter(|&(at, before)| is_on_self(at, before))
            .map(|(at, before)| (at, before.chars().count() + 2))
            .collect()
    }

    /// The lines that lead up to line number `at`, from the end of the last arm or statement.
    fn before(&self, at: usize) -> &[&str] {
        let ends = |line: &&str| line.trim() == "}" || line.contains("=>") && line.ends_with(',');
        &self.lines[self.lines[..at].iter().rposition(ends).map_or(0, |last| last + 1)..=at]
    }
}

/// All the rules.
pub fn find() -> Vec<Site> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/utils/rules")).unwrap();
    let read =
        |entry: std::fs::DirEntry| (entry.file_name().into_string(), std::fs::read_to_string(entry.path()));
    let files = folder.map(|entry| read(entry.unwrap()));
    let mut files: Vec<_> =
        files.map(|(name, text)| (name.unwrap(), text.expect("rules have no subfolders"))).collect();
    files.sort();
    for (name, text) in &files {
        assert!(
            name == "mod.rs" || !text.contains("Rewrite::"),
            "{name} has a rule that ends without a trace"
        );
    }
    let lines: Vec<Vec<_>> = files.iter().map(|(_, text)| text.lines().collect()).collect();
    let all: Vec<_> =
        files.iter().zip(&lines).flat_map(|((name, _), lines)| functions(name, lines)).collect();

    let mut sites = Vec::new();
    for function in all.iter().filter(|function| !function.is_ending) {
        let endings = all.iter().filter(|ending| ending.is_ending);
        sites.extend(endings.flat_map(|ending| function.calls(ending.name)).map(|(at, column)| Site {
            file: function.file.to_owned(),
            line: function.first_line + at + 1,
            column,
            function: function.first_line..function.first_line + function.lines.len(),
            hints: hints(&all, function, at),
        }));
    }
    assert!(!sites.is_empty(), "no rules were found");
    sites
}

fn functions<'a>(file: &'a str, lines: &'a [&'a str]) -> Vec<Function<'a>> {
    let name = |line: &'a str| {
        let (before, after) = line.split_once("fn ")?;
        (before.trim().is_empty() || before.trim().starts_with("pub")).then(|| words(after).next())?
    };
    let starts: Vec<_> = lines.iter().enumerate().filter_map(|(at, line)| Some((at, name(line)?))).collect();
    let ends = starts.iter().skip(1).map(|&(at, _)| at).chain([lines.len()]);
    let functions = starts.iter().zip(ends).map(|(&(first_line, name), end)| {
        let mut attributes =
            lines[..first_line].iter().rev().map(|line| line.trim()).take_while(|line| line.starts_with('#'));
        let is_ending = attributes.any(|attribute| attribute == "#[track_caller]");
        Function { file, name, first_line, lines: &lines[first_line..end], is_ending }
    });
    functions.collect()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Weighs the words of the rule that ends at line `at` of `function`, of its helpers, and of what leads to it.
fn hints(all: &[Function], function: &Function, at: usize) -> FxHashMap<String, u32> {
    let mut hints = FxHashMap::<String, u32>::default();
    let mut add = |lines: &[&str], weight: u32| {
        for word in lines.iter().flat_map(|line| words(line)) {
            let known = hints.entry(word.replace('_', "").to_lowercase()).or_default();
            *known = weight.max(*known);
        }
    };
    add(function.before(at), 200);
    add(&[function.file, function.name], 200);
    add(&function.lines[..at], 20);
    function.lines[..at]
        .chunks(1)
        .filter(|line| line[0].contains("let Op::"))
        .for_each(|line| add(line, 200));
    for other in all {
        if function.before(at).iter().any(|line| words(line).any(|word| word == other.name)) {
            add(other.lines, 60);
        }
        other.calls(function.name).into_iter().for_each(|(at, _)| add(other.before(at), 100));
    }
    hints
}
