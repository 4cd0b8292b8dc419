//! midge's own options, on a command line that is otherwise clang's or Cargo's.

use std::ffi::OsString;

use clap::Parser;

use crate::settings::Settings;

/// midge's own options.
#[derive(Parser)]
#[command(args_override_self = true)]
struct Own {
    #[command(flatten)]
    settings: Settings,
}

/// Takes midge's own options out of `words`, each as one word that [`Settings`] know. Those are the ones that start with
/// `--midge-`, those on profiles, and the `plain` ones. Nothing after `--` counts.
pub fn separate(words: Vec<OsString>, plain: &[&str]) -> (Vec<String>, Vec<OsString>) {
    const TAKE_A_WORD: [&str; 2] = ["--backend", "--profile-use"];
    let is_plain =
        |name: &str| ["--profile-generate", "--profile-use"].iter().chain(plain).any(|it| *it == name);
    let (mut own, mut others, mut words) = (Vec::new(), Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        match text.split('=').next().unwrap_or_default() {
            "--" => others.extend([word].into_iter().chain(&mut words)),
            _ if let Some(rest) = text.strip_prefix("--midge-") => own.push(format!("--{rest}")),
            name if !is_plain(name) => others.push(word),
            _ if TAKE_A_WORD.contains(&&*text) => {
                own.push(format!("{text}={}", words.next().unwrap_or_default().display()))
            }
            _ => own.push(text.into()),
        }
    }
    (own, others)
}

/// The settings that `options` ask for, of which the last counts. An error names `command`, and ends the process.
pub fn parse<'a>(command: &'a str, options: impl Iterator<Item = &'a str>) -> Settings {
    Own::parse_from(std::iter::once(command).chain(options)).settings
}
