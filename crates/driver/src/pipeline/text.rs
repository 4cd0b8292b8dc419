//! Pipelines as text: reading a list of passes, and showing the stages.

use std::fmt::{self, Display, Formatter};

use super::passes::{Action, PASSES, VARIANTS, VariantId};
use super::{Level, Pipeline, Place, Skipping, Stage, Step};

/// A name that no pass has, or a name with an option that its pass cannot take.
#[derive(Debug, thiserror::Error)]
pub struct UnknownPass(pub String);

impl Display for UnknownPass {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (name, option) = split_option(&self.0);
        let Some(pass) = PASSES.iter().find(|pass| pass.name == name) else {
            return write!(f, "there is no pass called `{}`", name.escape_debug());
        };
        match option.split_once('=') {
            Some((word, count)) if parse_step(&format!("{name}<{word}=0>")).is_some() => {
                write!(
                    f,
                    "the count in `{name}<{word}=N>` must be from 0 to {}, not `{}`",
                    u32::MAX,
                    count.escape_debug()
                )
            }
            _ => {
                write!(f, "`{name}` has no option `{}`", option.escape_debug())?;
                let words: Vec<_> = pass.options.iter().map(|(word, _)| format!("`{word}`")).collect();
                if words.is_empty() { Ok(()) } else { write!(f, ", only {}", words.join(", ")) }
            }
        }
    }
}

/// The name in `entry`, and what follows it between `<` and `>`.
fn split_option(entry: &str) -> (&str, &str) {
    entry.strip_suffix('>').and_then(|entry| entry.split_once('<')).unwrap_or((entry, ""))
}

fn parse_step(entry: &str) -> Option<Step> {
    let find = |label: &str| VARIANTS.iter().position(|variant| variant.label == label);
    let (name, option) = split_option(entry);
    let Some((word, count)) = option.split_once('=') else { return find(entry).map(Step::run) };
    let variant = VariantId(find(&format!("{name}<{word}>"))?);
    matches!(variant.get().action, Action::Counted(_)).then_some(Step::Run(variant, count.parse().ok()?))
}

impl Pipeline {
    /// The passes that `names` lists between commas, or no passes for `none`. An option follows its pass, as in
    /// `inline<always>` and `loop-peel<first=3>`.
    ///
    /// Each function goes through all of them after its callees have, and one is skipped only if it has already found
    /// nothing to do in the function as it is. A pass on the whole module runs where `-O2` runs it.
    pub fn parse(names: &str) -> Result<Self, UnknownPass> {
        let entries = names.split(',').map(str::trim).filter(|&entry| entry != "none");
        let steps = entries.map(|entry| parse_step(entry).ok_or_else(|| UnknownPass(entry.to_owned())));
        let (on_module, on_functions): (Vec<_>, Vec<_>) =
            steps.collect::<Result<Vec<_>, _>>()?.into_iter().partition(|step| step.module_pass().is_some());
        let mut stages = Self::for_level(Level::O2).stages;
        stages.iter_mut().for_each(|stage| stage.steps.retain(|step| on_module.contains(step)));
        stages.push(Stage { place: Place::Early, name: "listed", steps: on_functions });
        stages.retain(|stage| !stage.steps.is_empty());
        Ok(Self::new(stages, Skipping::Unchanged))
    }
}

/// One line for each stage, without the passes that have been [added](Pipeline::add).
impl Display for Pipeline {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.stages.iter().try_for_each(|Stage { place, name, steps }| {
            writeln!(f, "{:12} {:12} {}", format!("{place:?}"), format!("{name}:"), List(steps))
        })
    }
}

struct List<'a>(&'a [Step]);

impl Display for List<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Step::to_string).collect::<Vec<_>>().join(" "))
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Run(variant, 1) => f.write_str(variant.get().label),
            Self::Run(variant, count) => write!(f, "{}={count}>", variant.get().label.trim_end_matches('>')),
            Self::OnlyIf(condition) => write!(f, "{condition:?}?"),
            Self::Repeat(1, steps) => write!(f, "({})", List(steps)),
            Self::Repeat(rounds, steps) => write!(f, "{rounds}×({})", List(steps)),
        }
    }
}
