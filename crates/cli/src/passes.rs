//! What `-O` and `--passes` ask for. The second takes midge's passes, and those of LLVM's `opt` that have an equivalent.

use std::io::Write;
use std::path::Path;

use midge_driver::{Backend, Level, PASSES, Pipeline};
use midge_transforms::size::Goal;

use crate::failure::Failure;
use crate::output;
use crate::settings::Words;

/// A standard pipeline, and the least that it makes each function care for size.
pub type Preset = (Level, Goal);

/// What may follow `-O`.
pub const PRESETS: Words<Preset> = &[
    ("0", (Level::O0, Goal::Speed)),
    ("1", (Level::O1, Goal::Speed)),
    ("2", (Level::O2, Goal::Speed)),
    ("3", (Level::O2, Goal::Speed)),
    ("s", (Level::O2, Goal::Small)),
    ("z", (Level::O2, Goal::Smallest)),
];

/// LLVM's passes whose job is part of that of one of midge's, or is shared among several.
#[rustfmt::skip]
const LLVM_PASSES: &[(&str, &str)] = &[
    ("always-inline",          "inline<always>"),
    ("argpromotion",           "prove<contracts>,signatures"),
    ("constraint-elimination", "prove"),
    ("correlated-propagation", "prove"),
    ("deadargelim",            "signatures"),
    ("early-cse",              "simplify"),
    ("gvn",                    "load-pre,phi-gvn,simplify"),
    ("gvn-hoist",              "tail-merge<arms>"),
    ("gvn-sink",               "tail-merge<arms>"),
    ("instcombine",            "simplify,aggressive-instcombine,dce"),
    ("instsimplify",           "simplify"),
    ("ipsccp",                 "simplify,prove<contracts>,signatures"),
    ("loop-bound-split",       "irce"),
    ("loop-unroll-full",       "loop-unroll<full>"),
    ("memcpyopt",              "stack-coalescing,load-pre"),
    ("newgvn",                 "load-pre,phi-gvn,simplify"),
    ("sccp",                   "simplify,prove"),
];

/// The parameters of LLVM's passes that describe what midge does anyway.
const IMPLIED_PARAMETERS: &[(&str, &[&str])] = &[
    ("early-cse", &["memssa"]),
    ("instcombine", &["no-verify-fixpoint"]),
    ("licm", &["allowspeculation"]),
    ("loop-rotate", &["header-duplication"]),
    ("loop-unroll", &["O2", "O3"]),
    ("loop-vectorize", &["no-vectorize-forced-only"]),
    ("simple-loop-unswitch", &["trivial", "nontrivial"]),
    ("sroa", &["modify-cfg"]),
];

/// What LLVM puts around passes to say what they run on. Each pass of midge's knows that itself.
const ADAPTORS: [&str; 6] = ["module", "cgscc", "function", "function<eager-inv>", "loop", "loop-mssa"];

/// One run of the optimiser over the whole module.
#[derive(Clone, PartialEq, Debug)]
pub enum Round {
    /// A standard pipeline.
    Preset(Preset),
    /// midge's passes, between commas.
    List(String),
}

impl Round {
    /// The passes, for code that `backend` will compile.
    pub fn pipeline(&self, backend: Backend) -> Pipeline {
        match self {
            &Self::Preset((level, _)) => Pipeline::for_backend(level, backend),
            Self::List(names) => {
                Pipeline::parse(names).expect("the names were checked with the command line")
            }
        }
    }

    /// The least that each function is to care for size.
    pub fn goal(&self) -> Goal {
        if let &Self::Preset((_, goal)) = self { goal } else { Goal::Speed }
    }
}

/// The value of `--passes`.
#[derive(Clone, Debug)]
pub struct Request {
    /// As it was typed.
    pub text: String,
    /// What to run. There is at least one round.
    pub rounds: Vec<Round>,
    /// Whether it names LLVM's `verify`.
    pub verifies: bool,
}

impl Request {
    /// Reads the value.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut request = Self { text: text.into(), rounds: Vec::new(), verifies: false };
        entries(text)?.into_iter().try_for_each(|entry| request.add(entry))?;
        if request.rounds.is_empty() {
            request.rounds.push(Round::List("none".into()));
        }
        Ok(request)
    }

    fn add(&mut self, entry: &str) -> Result<(), String> {
        let (name, parameters) =
            entry.strip_suffix('>').and_then(|entry| entry.split_once('<')).unwrap_or((entry, ""));
        match name {
            "verify" if parameters.is_empty() => self.verifies = true,
            "default" => {
                let preset = PRESETS.iter().find(|(word, _)| parameters.strip_prefix('O') == Some(word));
                let &(_, preset) =
                    preset.ok_or("`default` takes one of <O0>, <O1>, <O2>, <O3>, <Os> and <Oz>")?;
                self.rounds.push(Round::Preset(preset));
            }
            _ => match (own_names(entry, name, parameters)?, self.rounds.last_mut()) {
                (names, Some(Round::List(earlier))) => *earlier = format!("{earlier},{names}"),
                (names, _) => self.rounds.push(Round::List(names.into())),
            },
        }
        Ok(())
    }
}

/// The entries of a list, without the [`ADAPTORS`] around them.
fn entries(text: &str) -> Result<Vec<&str>, String> {
    let (mut entries, mut depth) = (Vec::new(), 0usize);
    for mut entry in text.split(',').map(str::trim) {
        while let Some((adaptor, inner)) = entry.split_once('(') {
            if !ADAPTORS.contains(&adaptor) {
                return Err(lacks(adaptor));
            }
            (entry, depth) = (inner.trim_start(), depth + 1);
        }
        while let Some(inner) = entry.strip_suffix(')') {
            (entry, depth) = (inner.trim_end(), depth.checked_sub(1).ok_or("a `)` has no `(`")?);
        }
        entries.push(entry);
    }
    if depth == 0 { Ok(entries) } else { Err("a `(` has no `)`".into()) }
}

/// midge's passes for `entry`, which is the pass called `name` with `parameters` between semicolons.
fn own_names<'a>(entry: &'a str, name: &'a str, parameters: &str) -> Result<&'a str, String> {
    let implied = IMPLIED_PARAMETERS.iter().find(|row| row.0 == name).map_or(&[][..], |row| row.1);
    let other = parameters.split_terminator(';').find(|parameter| !implied.contains(parameter));
    match (LLVM_PASSES.iter().find(|row| row.0 == name), other) {
        (Some(&(_, names)), None) => Ok(names),
        (Some(_), Some(other)) => Err(format!("midge's `{name}` has no option `{}`", other.escape_debug())),
        _ if name != "none" && PASSES.iter().all(|pass| pass.name != name) => Err(lacks(name)),
        (None, None) => Ok(name),
        (None, Some(_)) => Pipeline::parse(entry).map(|_| entry).map_err(|error| error.to_string()),
    }
}

fn lacks(name: &str) -> String {
    format!(
        "midge has no pass called `{}`, and no equivalent of an LLVM pass of that name; `midge passes` lists both kinds",
        name.escape_debug()
    )
}

/// Runs `midge passes`.
pub fn list() -> Result<(), Failure> {
    let own = PASSES.iter().flat_map(|pass| {
        let options = pass
            .options
            .iter()
            .map(|&(word, summary)| (format!("{}<{word}>", pass.name), summary.to_owned()));
        [(pass.name.to_owned(), pass.summary.to_owned())].into_iter().chain(options)
    });
    let llvm = LLVM_PASSES.iter().map(|&(name, names)| (name.to_owned(), format!("LLVM's name for {names}")));
    let rows: Vec<_> = own.chain(llvm).collect();
    let width = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    output::write(Path::new("-"), |out| {
        rows.iter().try_for_each(|(name, summary)| writeln!(out, "{name:width$}  {summary}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_in_llvms_syntax_becomes_rounds() {
        let text =
            "function(sroa<modify-cfg>,loop-mssa(licm)), loop-peel<first=2>,default<Os>,verify,globaldce";
        let Request { rounds, verifies, .. } = Request::parse(text).unwrap();
        let list = |names: &str| Round::List(names.into());
        let small = Round::Preset((Level::O2, Goal::Small));
        assert_eq!(rounds, [list("sroa,licm,loop-peel<first=2>"), small, list("globaldce")]);
        assert!(verifies);
    }

    #[test]
    fn what_cannot_be_done_is_named() {
        for (text, reason) in [
            ("sroa,mergefunc", "no pass called `mergefunc`, and no equivalent"),
            ("lto<O2>", "no pass called `lto`"),
            ("repeat<2>(dce)", "no pass called `repeat<2>`"),
            ("sroa<preserve-cfg>", "`sroa` has no option `preserve-cfg`"),
            ("default<O4>", "`default` takes"),
            ("gvn<pre>", "`gvn` has no option `pre`"),
            ("function(dce", "has no `)`"),
            ("dce)", "has no `(`"),
        ] {
            let error = Request::parse(text).unwrap_err();
            assert!(error.contains(reason), "{text}: {error}");
        }
    }
}
