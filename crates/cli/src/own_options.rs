//! midge's own options, on a command line that is otherwise clang's or Cargo's.

use clap::Parser;

use crate::settings::Settings;

/// midge's own options.
#[derive(Parser)]
#[command(args_override_self = true)]
struct Own {
    #[command(flatten)]
    settings: Settings,
}

/// The option of `midge opt` that `word` stands for, if it is one of midge's own.
pub fn recognise(word: &str) -> Option<String> {
    word.strip_prefix("--midge-").map(|rest| format!("--{rest}"))
}

/// The settings that `options` ask for, of which the last counts. An error names `command`, and ends the process.
pub fn parse<'a>(command: &'a str, options: impl Iterator<Item = &'a str>) -> Settings {
    Own::parse_from(std::iter::once(command).chain(options)).settings
}
