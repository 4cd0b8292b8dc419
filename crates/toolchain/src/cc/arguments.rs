//! The command line of clang's driver, as far as midge must understand it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use midge_driver::Level;
use midge_transforms::opt_out::OptOut;

use super::options::{self, Language, Purpose, is_listed};
use super::response;
use crate::backend::Relocation;

/// How a command is carried out.
#[derive(PartialEq, Debug)]
pub enum Route {
    /// By clang alone.
    Clang,
    /// With one run of clang for each source.
    Direct,
    /// As a link with link-time optimisation, which has no source for midge.
    Link,
    /// By clang's plan, because of what this describes.
    Planned(String),
}

/// An option with its value, or an input.
pub struct Argument {
    pub words: Vec<OsString>,
    pub role: Role,
}

/// What an [`Argument`] is.
#[derive(Clone, PartialEq, Debug)]
pub enum Role {
    Option(Purpose),
    /// `-o`.
    Output,
    /// `-x`.
    LanguageName,
    /// A file, with the name of its language if `-x` has given one.
    Input(Language, Option<String>),
}

impl Argument {
    /// The option, or the name of the input.
    pub fn head(&self) -> &OsStr {
        &self.words[0]
    }

    /// The value, if this is `option`. It is the next word, or else the rest of the first.
    fn value_of(&self, option: &str) -> Option<&OsStr> {
        let rest = self.head().as_bytes().strip_prefix(option.as_bytes())?;
        Some(self.words.get(1).map_or(OsStr::from_bytes(rest), OsString::as_os_str))
    }

    /// Whether it is an input that midge would optimise.
    pub fn is_source(&self) -> bool {
        matches!(self.role, Role::Input(Language::Usual | Language::Unusual, _))
    }
}

/// A whole command line, with its response files expanded.
pub struct Arguments(pub Vec<Argument>);

impl Arguments {
    pub fn parse(words: &[OsString]) -> Self {
        let (mut arguments, mut language) = (Vec::new(), None::<String>);
        let mut words = response::expand(words).into_iter();
        while let Some(word) = words.next() {
            let head = word.to_string_lossy().into_owned();
            let is_option = head.starts_with('-') && head != "-";
            let takes_a_word = is_option && options::takes_a_word(&head);
            let mut argument = Argument { words: vec![word], role: Role::Option(Purpose::Unusual) };
            argument.words.extend(takes_a_word.then(|| words.next()).flatten());
            argument.role = match &language {
                // clang reports the missing value.
                _ if takes_a_word && argument.words.len() == 1 => Role::Option(Purpose::NoCode),
                _ if head.starts_with("-o") && !head.starts_with("-obj") => Role::Output,
                _ if let Some(name) = argument.value_of("-x") => {
                    language = (name != "none").then(|| name.to_string_lossy().into());
                    Role::LanguageName
                }
                _ if is_option => Role::Option(options::purpose(&head)),
                // A response file that is left may name any source.
                _ if head.starts_with('@') => Role::Input(Language::Unusual, None),
                Some(name) => Role::Input(Language::named(name), language.clone()),
                None => {
                    Role::Input(Language::of_extension(head.rsplit_once('.').unwrap_or_default().1), None)
                }
            };
            arguments.push(argument);
        }
        Self(arguments)
    }

    pub fn route(&self) -> Route {
        // Other spellings of `-x` could make a source of any file.
        let may_have_sources = self.sources().next().is_some() || self.has("--language*");
        if self.0.iter().any(|argument| argument.role == Role::Option(Purpose::NoCode)) {
            Route::Clang
        } else if may_have_sources {
            self.obstacle().map_or(Route::Direct, Route::Planned)
        } else if self.links() && self.wants_lto() {
            Route::Link
        } else {
            Route::Clang
        }
    }

    /// What keeps the command from the direct route, if anything does.
    fn obstacle(&self) -> Option<String> {
        /// With this, the environment edits clang's command line.
        const OVERRIDES: &str = "CCC_OVERRIDE_OPTIONS";
        let is_obstacle = |argument: &&Argument| match &argument.role {
            Role::Option(purpose) => *purpose == Purpose::Unusual,
            Role::Input(Language::Usual, name) => !can_be_read_again(argument.head(), name.is_some()),
            Role::Input(Language::Unusual, _) => true,
            Role::Input(Language::Unoptimised, name) => name.is_some() || !self.links(),
            _ => false,
        };
        Some(match self.0.iter().find(is_obstacle) {
            Some(argument) => format!("`{}`", argument.words.join(" ".as_ref()).display()),
            None if self.links() && self.has("-MD -MMD") => "`-MD` in a command that links".into(),
            None if self.value("-MF").is_some_and(|file| file == "-") => "`-MF -`".into(),
            None if !self.links() && self.output().is_some() && self.sources().count() > 1 => {
                "`-o` with several sources".into()
            }
            None => std::env::var_os(OVERRIDES).map(|_| OVERRIDES.into())?,
        })
    }

    pub fn sources(&self) -> impl Iterator<Item = &Argument> {
        self.0.iter().filter(|argument| argument.is_source())
    }

    /// The last option that is in `list`.
    pub fn last(&self, list: &str) -> Option<&str> {
        let options = self.0.iter().rev().filter(|argument| matches!(argument.role, Role::Option(_)));
        options.filter_map(|argument| argument.head().to_str()).find(|option| is_listed(list, option))
    }

    /// Whether any option is in `list`.
    pub fn has(&self, list: &str) -> bool {
        self.last(list).is_some()
    }

    /// The last value of `option`.
    pub fn value(&self, option: &str) -> Option<&OsStr> {
        self.0.iter().rev().find_map(|argument| argument.value_of(option))
    }

    /// Whether the last of the options in `list` turns something on, if there is one.
    fn switch(&self, list: &str) -> Option<bool> {
        self.last(list).map(|option| !option.starts_with("-fno-"))
    }

    pub fn output(&self) -> Option<&Path> {
        self.0.iter().rfind(|argument| argument.role == Role::Output)?.value_of("-o").map(Path::new)
    }

    pub fn links(&self) -> bool {
        !self.has("-c -S --compile --assemble")
    }

    pub fn has_lto_option(&self) -> bool {
        self.switch("-flto -flto=* -fno-lto") == Some(true)
    }

    /// Whether objects hold bitcode for midge to optimise when they are linked. Fat ones hold only machine code.
    pub fn wants_lto(&self) -> bool {
        self.has_lto_option() && self.switch("-ffat-lto-objects -fno-fat-lto-objects") != Some(true)
    }

    /// The level that the last `-O` asks for.
    pub fn level(&self) -> Option<Level> {
        self.last("-O*").and_then(level_of)
    }

    /// Whether that asks the most of LLVM's back end.
    pub fn is_aggressive(&self) -> bool {
        matches!(self.last("-O*"), Some("-O3" | "-O4" | "-Ofast"))
    }

    pub fn relocation(&self) -> Relocation {
        match self.switch("-fPIC -fPIE -fpic -fpie -fno-PIC -fno-PIE -fno-pic -fno-pie") {
            Some(false) => Relocation::Static,
            _ => Relocation::PositionIndependent,
        }
    }

    pub fn has_function_sections(&self) -> bool {
        self.switch("-ffunction-sections -fno-function-sections") == Some(true)
    }

    pub fn has_data_sections(&self) -> bool {
        self.switch("-fdata-sections -fno-data-sections") == Some(true)
    }

    /// The optimisations that are turned off by options for which clang's front end marks nothing, or not every loop.
    pub fn opt_outs(&self) -> impl Iterator<Item = OptOut> {
        [
            (OptOut::LoopVectorization, "-fvectorize -fno-vectorize -ftree-vectorize -fno-tree-vectorize"),
            (
                OptOut::Packing,
                "-fslp-vectorize -fno-slp-vectorize -ftree-slp-vectorize -fno-tree-slp-vectorize",
            ),
            (OptOut::Unrolling, "-funroll-loops -fno-unroll-loops"),
        ]
        .into_iter()
        .filter_map(|(opt_out, list)| (self.switch(list) == Some(false)).then_some(opt_out))
    }
}

/// midge's level for `option`, if that is an `-O`.
pub fn level_of(option: &str) -> Option<Level> {
    Some(match option.strip_prefix("-O")? {
        "0" => Level::O0,
        "" | "1" | "g" => Level::O1,
        _ => Level::O2,
    })
}

/// Whether `source` exists and is no pipe. Standard input can be copied, but needs to be told its language.
fn can_be_read_again(source: &OsStr, has_language: bool) -> bool {
    use std::os::unix::fs::FileTypeExt;
    if source == "-" {
        has_language
    } else {
        std::fs::metadata(source).is_ok_and(|it| !it.file_type().is_fifo())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Arguments {
        Arguments::parse(&line.split(' ').map(Into::into).collect::<Vec<_>>())
    }

    #[test]
    fn each_command_has_its_route() {
        for line in
            ["-E a.c", "a.o -o a.c -lm -fsanitize=address", "-c a.S -flto", "-x c-header a.c", "a.c -o"]
        {
            assert_eq!(parse(line).route(), Route::Clang, "{line}");
        }
        for line in [
            "-O2 -g -fno-plt -MD -c -x c /dev/null -oa.o",
            "b.S -Xlinker -E -xc++ - -x none c.o",
            "-xc - -Wp,-DA -include b.m",
        ] {
            assert_eq!(parse(line).route(), Route::Direct, "{line}");
        }
        for obstacle in [
            "-S",
            "-fno-integrated-as",
            "-Wp,-MD,a",
            "-gsplit-dwarf",
            "-Xclang -E",
            "b.ll",
            "absent.c",
            "@absent",
        ] {
            assert_eq!(
                parse(&format!("-c -xc - -xnone {obstacle}")).route(),
                Route::Planned(format!("`{obstacle}`"))
            );
        }
        assert_eq!(parse("-fno-lto -flto=thin a.o").route(), Route::Link);
    }

    #[test]
    fn the_last_option_counts() {
        let arguments =
            parse("-O3 -Og -fPIC -fno-pie -fno-vectorize -ftree-vectorize -fno-unroll-loops -o a -ob");
        assert_eq!((arguments.level(), arguments.relocation()), (Some(Level::O1), Relocation::Static));
        assert_eq!(Vec::from_iter(arguments.opt_outs()), [OptOut::Unrolling]);
        assert_eq!(arguments.output(), Some("b".as_ref()));
    }
}
