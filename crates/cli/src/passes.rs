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

/// LLVM's passes that midge has under other names: the name, the parameters that describe what midge does anyway, and
/// midge's passes. `adce`, `always-inline`, `dce`, `inline` and `sink` have the same name in both.
#[rustfmt::skip]
const LLVM_PASSES: &[(&str, &[&str], &str)] = &[
    ("aggressive-instcombine",    &[],                             "idioms"),
    ("argpromotion",              &[],                             "survey,signatures"),
    ("constmerge",                &[],                             "merge-constants"),
    ("constraint-elimination",    &[],                             "prove"),
    ("correlated-propagation",    &[],                             "prove"),
    ("deadargelim",               &[],                             "signatures"),
    ("dse",                       &[],                             "stores"),
    ("early-cse",                 &["memssa"],                     "simplify"),
    ("function-attrs",            &[],                             "effects"),
    ("globaldce",                 &[],                             "dead-globals"),
    ("globalopt",                 &[],                             "globals"),
    ("gvn",                       &[],                             "loads,twins,simplify"),
    ("gvn-hoist",                 &[],                             "merge-arms"),
    ("gvn-sink",                  &[],                             "merge-arms"),
    ("indvars",                   &[],                             "counters"),
    ("inferattrs",                &[],                             "declarations"),
    ("instcombine",               &["no-verify-fixpoint"],         "simplify,idioms,dce"),
    ("instsimplify",              &[],                             "simplify"),
    ("ipsccp",                    &[],                             "simplify,survey,signatures"),
    ("irce",                      &[],                             "split-loops"),
    ("jump-threading",            &[],                             "thread"),
    ("licm",                      &["allowspeculation"],           "hoist"),
    ("loop-bound-split",          &[],                             "split-loops"),
    ("loop-deletion",             &[],                             "delete-loops"),
    ("loop-idiom",                &[],                             "loop-idioms"),
    ("loop-load-elim",            &[],                             "carry"),
    ("loop-rotate",               &["header-duplication"],         "rotate"),
    ("loop-unroll",               &["O2", "O3"],                   "peel,unroll,unroll-partly"),
    ("loop-unroll-full",          &[],                             "unroll"),
    ("loop-vectorize",            &["no-vectorize-forced-only"],   "vectorize"),
    ("lower-constant-intrinsics", &[],                             "object-sizes,queries"),
    ("lower-expect",              &[],                             "convert"),
    ("mem2reg",                   &[],                             "promote"),
    ("memcpyopt",                 &[],                             "slots,loads"),
    ("newgvn",                    &[],                             "loads,twins,simplify"),
    ("sccp",                      &[],                             "simplify,prove"),
    ("simple-loop-unswitch",      &["trivial", "nontrivial"],      "unswitch"),
    ("simplifycfg",               &[],                             "tidy,switches,speculate,tidy"),
    ("slp-vectorizer",            &[],                             "pack"),
    ("sroa",                      &["modify-cfg"],                 "scalarize"),
    ("tailcallelim",              &[],                             "recursion,tail-calls"),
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
            _ => match (own_names(name, parameters)?, self.rounds.last_mut()) {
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

/// midge's passes for the pass called `name`, with LLVM's `parameters` between semicolons.
fn own_names<'a>(name: &'a str, parameters: &str) -> Result<&'a str, String> {
    let (honoured, names) = match LLVM_PASSES.iter().find(|entry| entry.0 == name) {
        Some(&(_, honoured, names)) => (honoured, names),
        None => (&[][..], name),
    };
    if let Err(error) = Pipeline::parse(names) {
        let has_bad_factor = PASSES.iter().any(|pass| name.split('=').next() == Some(pass.name));
        return Err(if has_bad_factor { error.to_string() } else { lacks(name) });
    }
    match parameters.split_terminator(';').find(|parameter| !honoured.contains(parameter)) {
        Some(parameter) => Err(format!("midge's `{name}` has no parameter `{}`", parameter.escape_debug())),
        None => Ok(names),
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
    let own = PASSES.iter().map(|pass| (pass.name, pass.summary.to_owned()));
    let llvm = LLVM_PASSES.iter().map(|&(name, _, names)| (name, format!("LLVM's name for {names}")));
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
        let text = "function(sroa<modify-cfg>,loop-mssa(licm)), peel-before=2,default<Os>,verify,globaldce";
        let Request { rounds, verifies, .. } = Request::parse(text).unwrap();
        let list = |names: &str| Round::List(names.into());
        let small = Round::Preset((Level::O2, Goal::Small));
        assert_eq!(rounds, [list("scalarize,hoist,peel-before=2"), small, list("dead-globals")]);
        assert!(verifies);
    }

    #[test]
    fn what_cannot_be_done_is_named() {
        for (text, reason) in [
            ("sroa,mergefunc", "no pass called `mergefunc`, and no equivalent"),
            ("lto<O2>", "no pass called `lto`"),
            ("repeat<2>(dce)", "no pass called `repeat<2>`"),
            ("sroa<preserve-cfg>", "`sroa` has no parameter `preserve-cfg`"),
            ("default<O4>", "`default` takes"),
            ("dce=2", "takes no factor"),
            ("function(dce", "has no `)`"),
            ("dce)", "has no `(`"),
        ] {
            let error = Request::parse(text).unwrap_err();
            assert!(error.contains(reason), "{text}: {error}");
        }
    }
}
